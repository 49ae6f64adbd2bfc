//! The checks of the database, and of what is stored in it.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;

use super::finding::{Finding, Report};
use crate::cli::data::DataArgs;
use crate::domain::base::keys::Keyring;
use crate::service::checkup::{Ailment, Checkup, Defect, Examined, Tables};
use crate::service::{Config, Location, Verification};

/// Checking this many of the record's links takes well under a second.
const LATEST_LINKS: u64 = 20_000;

const RESTORE: &str =
    "Stop the server, move the file away, and run `askfirst restore` with a backup.";
const NOT_YET: &str = "`askfirst serve` sets it up. If it has already run, give the same \
                       --data-dir or --database-url as it has.";

/// Each step needs the one before it, so the first fault ends them.
pub(crate) async fn examine(
    data: &DataArgs,
    keys: &anyhow::Result<Option<Keyring>>,
    config: &Config,
    report: &mut Report,
) {
    let checkup = match open(data).await {
        Ok((checkup, name)) => {
            report.add(
                "Database",
                [tables(&checkup, &name)]
                    .into_iter()
                    .chain(checkup.defect().map(defect)),
            );
            Some(checkup).filter(|it| it.tables() != Tables::None)
        }
        Err(finding) => {
            report.add("Database", [finding]);
            None
        }
    };
    let secret = secret(keys, checkup.as_ref()).await;
    let can_decrypt = secret.as_ref().is_some_and(|it| !it.is_fault());
    report.add("Secret", secret);
    if let Some(checkup) = checkup.filter(|it| can_decrypt && it.tables() == Tables::Current) {
        report.add("People", people(&checkup).await);
        report.add("History", seals(data, config).await);
        report.add("Channels", channels(&checkup, config).await);
        report.add("Connections", connections(&checkup, config).await);
    }
}

/// The database, and what to call it. PostgreSQL's URL may hold a password, so it is never shown.
async fn open(data: &DataArgs) -> Result<(Checkup, String), Finding> {
    let location = data.named_location();
    let location =
        location.map_err(|why| Finding::fault(format!("{why}."), "Mend that setting."))?;
    let (name, mend) = match &location {
        Location::Sqlite(path) => {
            file(path)?;
            (
                path.display().to_string(),
                format!("If another program has locked it, try again. Otherwise: {RESTORE}"),
            )
        }
        Location::Postgres(_) => (
            "PostgreSQL".to_owned(),
            "Check the host, user, password, database and sslmode in --database-url, and that \
             PostgreSQL is running."
                .to_owned(),
        ),
    };
    match Checkup::of(&location).await {
        Ok(checkup) => Ok((checkup, name)),
        Err(why) => Err(Finding::fault(
            format!("{name} cannot be read: {why}."),
            mend,
        )),
    }
}

fn file(path: &Path) -> Result<(), Finding> {
    let name = path.display();
    let opened = OpenOptions::new().read(true).write(true).open(path);
    match opened.and_then(|it| it.metadata()) {
        Ok(it) if it.len() == 0 => Err(Finding::fault(
            format!("{name} is empty, so its data is lost."),
            RESTORE,
        )),
        Ok(_) => Ok(()),
        Err(why) if why.kind() == ErrorKind::NotFound => Err(Finding::warning(
            format!("{name} does not exist yet."),
            NOT_YET,
        )),
        Err(why) => Err(Finding::fault(
            format!("{name} cannot be opened for writing: {why}."),
            "Run this as the server's user, who must own the file and its directory.",
        )),
    }
}

fn tables(checkup: &Checkup, name: &str) -> Finding {
    match checkup.tables() {
        Tables::Current => {
            Finding::fine(format!("{name} opens, and its tables are this release's."))
        }
        Tables::None => Finding::warning(format!("{name} holds no askfirst data yet."), NOT_YET),
        Tables::Older => Finding::warning(
            format!("{name} has an earlier release's tables, so what they hold is not checked."),
            "Back it up. This release's `askfirst serve` migrates it at start-up.",
        ),
        Tables::Newer => Finding::fault(
            format!("A newer askfirst has upgraded {name}."),
            "Run that release, or restore a backup from before the upgrade.",
        ),
    }
}

fn defect(defect: Defect) -> Finding {
    match defect {
        Defect::Damaged => Finding::fault("SQLite's own check finds the file damaged.", RESTORE),
        Defect::ReadOnly => Finding::fault(
            "It takes no writes, as on a standby.",
            "Point --database-url at the primary, with a user who may write.",
        ),
        Defect::NotSynced => Finding::warning(
            "Its fsync is off, so after a power cut a yes could be picked up twice.",
            "Set fsync = on in postgresql.conf.",
        ),
    }
}

async fn secret(
    keys: &anyhow::Result<Option<Keyring>>,
    checkup: Option<&Checkup>,
) -> Option<Finding> {
    let keys = match keys {
        Ok(keys) => keys.as_ref(),
        Err(why) => {
            let mend =
                "Give a secret of at least 32 characters, where the server's user can read it.";
            return Some(Finding::fault(format!("{why:#}."), mend));
        }
    };
    let mend = "Set ASKFIRST_SECRET to the one that the database was set up with, or restore the \
                file `secret` in the data directory.";
    Some(match checkup?.accepts(keys).await {
        Ok(true) => Finding::fine("The database accepts it."),
        Ok(false) if keys.is_none() => {
            Finding::fault("There is none, and the database needs its own.", mend)
        }
        Ok(false) => Finding::fault("The database was set up with a different one.", mend),
        Err(why) => unreadable(why),
    })
}

async fn people(checkup: &Checkup) -> Option<Finding> {
    match checkup.has_people().await {
        Ok(true) => None,
        Ok(false) => Some(Finding::warning(
            "Nobody has an account, so nobody can answer.",
            "Open the link that `askfirst serve` prints, or run `askfirst person add`.",
        )),
        Err(why) => Some(unreadable(why)),
    }
}

async fn seals(data: &DataArgs, config: &Config) -> Vec<Finding> {
    let Ok(location) = data.named_location() else {
        return Vec::new();
    };
    let latest = Verification {
        latest: Some(LATEST_LINKS),
        ..Verification::default()
    };
    let mend =
        "Run `askfirst record verify` for all of it, and find out who can write to the database.";
    match latest.run(&location, &config.keys).await {
        Ok(verdict) if verdict.faults.is_empty() => vec![Finding::fine(
            "Its latest seals hold. `askfirst record verify` checks them all.",
        )],
        Ok(verdict) => vec![Finding::fault(verdict.faults.join(" "), mend)],
        Err(why) => vec![unreadable(why)],
    }
}

async fn channels(checkup: &Checkup, config: &Config) -> Vec<Finding> {
    match checkup.channels(config).await {
        Ok(all) if all.is_empty() => vec![Finding::warning(
            "There is none, so nobody is notified when an agent asks.",
            "Add one under Settings.",
        )],
        Ok(all) => each(
            all,
            "Its owner can test it under Settings, or remove it and add it again.",
        ),
        Err(why) => vec![unreadable(why)],
    }
}

async fn connections(checkup: &Checkup, config: &Config) -> Vec<Finding> {
    match checkup.connections(config).await {
        Ok(all) if all.is_empty() => Vec::new(),
        Ok(all) => each(all, "Its owner can renew the credential under Connections."),
        Err(why) => vec![unreadable(why)],
    }
}

/// A fault for each that ails, or else one line for all.
fn each(all: Vec<Examined>, mend: &str) -> Vec<Finding> {
    let count = all.len();
    let fault = |Examined { name, ailment }| {
        Some(match ailment? {
            Ailment::Undecryptable => Finding::fault(
                format!("{name} cannot be decrypted with this secret."),
                mend,
            ),
            Ailment::Failing(why) => Finding::fault(format!("{name} is failing: {why}."), mend),
            Ailment::Guarded(why) => Finding::fault(
                format!("{name} cannot be reached: {why}."),
                "Give the server that flag, and this command too.",
            ),
        })
    };
    let faults: Vec<_> = all.into_iter().filter_map(fault).collect();
    match faults.is_empty() {
        true => vec![Finding::fine(format!(
            "{count} stored, and none failed when it was last used."
        ))],
        false => faults,
    }
}

fn unreadable(why: impl std::fmt::Display) -> Finding {
    Finding::fault(
        format!("This could not be read: {why}."),
        "Check that the database's user owns its tables. If it does, restore a backup.",
    )
}
