//! `askfirst service`: keeps a server running for this user.

mod manager;

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use self::manager::Manager;
use super::data::{DataArgs, lock_for_serving};
use super::service_settings::{ServiceArgs, Settings};
use super::terminal::say;
use crate::client::argv::to_shell;
use crate::client::program::Program;
use crate::client::{Client, Deadline, atomic_file, block_on};
use crate::http::peer::FORWARDING_HEADER;

/// Upgrading a large database takes a while.
const TIME_TO_START: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Start the server now, and whenever you log in. Installing again restarts it
    Install(ServiceArgs),
    /// Say whether it is installed and running
    Status,
    /// Stop the server, and leave its data
    Uninstall,
    /// Print the file that `install` would write
    Print {
        /// systemd or launchd [default: this system's]
        manager: Option<Manager>,
        #[command(flatten)]
        service: ServiceArgs,
    },
}

/// What is at the service's port.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Occupant {
    Nothing,
    TheService,
    /// An askfirst server that was started in another way.
    AnotherServer,
    AnotherProgram,
}

pub fn run(action: Action) -> anyhow::Result<ExitCode> {
    match action {
        Action::Install(args) => install(&args.settings()?)?,
        Action::Uninstall => uninstall()?,
        Action::Status => {
            let status = status()?.unwrap_or(Err("No service is installed.".to_owned()));
            let (Ok(words) | Err(words)) = &status;
            say(words);
            return Ok(ExitCode::from(u8::from(status.is_err())));
        }
        Action::Print { manager, service } => {
            let (manager, program) = (manager.unwrap_or_else(Manager::usual), Program::lasting()?);
            let text = manager.definition(&program.path, &service.settings()?)?;
            io::stdout().write_all(text.as_bytes())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// How the installed service is, in words that are an error unless it serves.
pub(super) fn status() -> anyhow::Result<Option<Result<String, String>>> {
    let Some(settings) = Settings::installed()? else {
        return Ok(None);
    };
    let (manager, url) = (Manager::usual(), settings.local_url());
    Ok(Some(match occupant(&settings)? {
        Occupant::TheService => Ok(format!("The {manager} service is running at {url}.")),
        Occupant::Nothing => Err(format!(
            "The {manager} service is installed, but nothing answers at {url}. Its log is in {}.",
            manager.log(&settings)
        )),
        Occupant::AnotherServer | Occupant::AnotherProgram => Err(format!(
            "The {manager} service is installed, but something else answers at {url}."
        )),
    }))
}

pub(super) fn occupant(settings: &Settings) -> anyhow::Result<Occupant> {
    let address = (Ipv4Addr::LOCALHOST, settings.port).into();
    if TcpStream::connect_timeout(&address, Duration::from_secs(2)).is_err() {
        return Ok(Occupant::Nothing);
    }
    let server = Client::without_key(&format!("http://{address}"))?;
    let health = server.request(reqwest::Method::GET, "/healthz");
    let health = health.timeout(Duration::from_secs(5));
    let reply = block_on(async { health.send().await })?;
    let is_installed = Settings::installed()?.is_some_and(|it| it.port == settings.port);
    Ok(
        match reply.is_ok_and(|it| it.headers().contains_key(FORWARDING_HEADER)) {
            true if is_installed && Manager::usual().is_running() => Occupant::TheService,
            true => Occupant::AnotherServer,
            false => Occupant::AnotherProgram,
        },
    )
}

/// Whether the installed service runs this program, with these settings.
pub(super) fn is_current(settings: &Settings) -> anyhow::Result<bool> {
    let manager = Manager::usual();
    let wanted = manager.definition(&Program::lasting()?.path, settings)?;
    Ok(std::fs::read_to_string(manager.file()?).is_ok_and(|it| it == wanted))
}

/// Refuses, before anything is changed, a service that could not start.
pub(super) fn check_can_install(settings: &Settings) -> anyhow::Result<()> {
    let (manager, port) = (Manager::usual(), settings.port);
    match occupant(settings)? {
        Occupant::Nothing | Occupant::TheService => {}
        Occupant::AnotherServer => bail!(
            "an askfirst server is already running at {}, and it is not the service. Stop it, or \
             choose another port with --port",
            settings.local_url()
        ),
        Occupant::AnotherProgram => {
            bail!("port {port} is in use by another program. Choose another with --port")
        }
    }
    ensure!(
        manager.is_there(),
        "this machine has no service manager for your user, such as systemd or launchd. Keep the \
         server running yourself, with this command, and then run `askfirst setup`:\n  {}",
        to_shell(&settings.argv(&std::env::current_exe()?))
    );
    if !manager.is_running() && is_being_served(settings) {
        bail!(
            "another askfirst server is already using the data in {}. Stop it, or give its address \
             to `askfirst setup --url`",
            settings.data_dir.display()
        );
    }
    Ok(())
}

/// Whether a server has the database in the service's data directory open.
pub(super) fn is_being_served(settings: &Settings) -> bool {
    let location = DataArgs::of(settings).named_location();
    settings.data_dir.join("askfirst.db").exists()
        && location.is_ok_and(|it| lock_for_serving(&it).is_err())
}

pub(super) fn install(settings: &Settings) -> anyhow::Result<()> {
    check_can_install(settings)?;
    let (manager, program) = (Manager::usual(), Program::lasting()?);
    let (file, url) = (manager.file()?, settings.local_url());
    ensure!(
        !file.exists() || Settings::installed()?.is_some(),
        "{} was not written by askfirst, and was left as it is. Start that service yourself, or \
         remove the file",
        file.display()
    );
    DataArgs::of(settings).directory()?;
    program.put_in_place()?;
    settings.save()?;
    Settings::make_variables_private()?;
    let written = atomic_file::write(&file, &manager.definition(&program.path, settings)?);
    written.with_context(|| format!("cannot write {}", file.display()))?;
    manager.start()?;
    let deadline = Deadline::after(TIME_TO_START);
    while !matches!(
        occupant(settings)?,
        Occupant::TheService | Occupant::AnotherServer
    ) {
        ensure!(
            !deadline.has_passed(),
            "the service is installed, but nothing answers at {url}. Its log is in {}",
            manager.log(settings)
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    say(format!(
        "The server is running at {url}, and {manager} starts it whenever you log in.\n\
         The service is in {}, and its data is in {}.\nTo undo this: askfirst service uninstall",
        file.display(),
        settings.data_dir.display()
    ));
    Ok(())
}

pub(super) fn uninstall() -> anyhow::Result<()> {
    let Some(settings) = Settings::installed()? else {
        say("No service is installed.");
        return Ok(());
    };
    let manager = Manager::usual();
    if settings.tailscale {
        super::tailscale::stop_serving();
    }
    if manager.file()?.exists() {
        manager.remove()?;
    }
    Settings::forget()?;
    say(format!(
        "Stopped the server, and removed {}. Its data is still in {}.\n\
         To undo this: askfirst service install",
        manager.file()?.display(),
        settings.data_dir.display()
    ));
    Ok(())
}
