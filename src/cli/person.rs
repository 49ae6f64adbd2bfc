//! `askfirst person`: adds people and gives out tokens, beside a running server or without one.

use std::io::BufRead;
use std::process::ExitCode;

use anyhow::Context;

use super::data::DataArgs;
use crate::domain::accounts::person::{Role, TokenScope};
use crate::domain::audit::event::actor;
use crate::domain::base::time::DAY;
use crate::service::{People, PublicUrl};
use crate::wire::NewToken;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Add a person
    Add {
        email: String,
        #[command(flatten)]
        password: PasswordSource,
        /// Let them see every agent, and manage people
        #[arg(long, env = "ASKFIRST_ADMIN", value_parser = clap::builder::BoolishValueParser::new())]
        admin: bool,
        /// Let them read everything, and change and answer nothing
        #[arg(long, env = "ASKFIRST_AUDITOR", conflicts_with = "admin", value_parser = clap::builder::BoolishValueParser::new())]
        auditor: bool,
    },
    /// Change a person's role
    Role {
        email: String,
        /// admin, member or auditor
        role: Role,
    },
    /// Set a person's password
    Password {
        email: String,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// Print a link that signs a person in for 12 hours, even if passwords are off or the provider is
    /// down. It works once, within 15 minutes
    SignIn {
        email: String,
        /// Where people reach the server
        #[arg(
            long,
            env = "ASKFIRST_PUBLIC_URL",
            default_value = "http://127.0.0.1:8080",
            value_name = "URL"
        )]
        public_url: PublicUrl,
    },
    /// Remove all of a person's passkeys, so that they can add a new one
    ResetPasskeys { email: String },
    /// Print a new personal API token
    Token {
        email: String,
        /// What the token is for
        #[arg(long, env = "ASKFIRST_TOKEN_NAME", default_value = "command line")]
        name: String,
        /// What it may do: all, read, answer or rules
        #[arg(long, env = "ASKFIRST_TOKEN_SCOPE", default_value = "all")]
        scope: TokenScope,
        /// Let it expire after this many days [default: never]
        #[arg(long, env = "ASKFIRST_TOKEN_DAYS", value_parser = clap::value_parser!(u32).range(1..=3650))]
        days: Option<u32>,
    },
}

#[derive(Debug, clap::Args)]
struct PasswordSource {
    /// Read the password from the first line of standard input
    #[arg(long, env = "ASKFIRST_PASSWORD_STDIN", required = true, value_parser = clap::builder::BoolishValueParser::new())]
    password_stdin: bool,
}

impl PasswordSource {
    fn read(&self) -> anyhow::Result<String> {
        anyhow::ensure!(
            self.password_stdin,
            "give the password with --password-stdin"
        );
        let line = std::io::stdin()
            .lock()
            .lines()
            .next()
            .context("standard input held no password")?;
        Ok(line
            .context("cannot read the password")?
            .trim_start_matches('\u{feff}')
            // A form cannot send a carriage return, so a password that held one would never work.
            .split('\r')
            .next()
            .unwrap_or_default()
            .to_owned())
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.data.refuse_emptied_database()?;
    let people = People::open(&args.data.location()?).await?;
    match args.action {
        Action::Add {
            email,
            password,
            admin,
            auditor,
        } => {
            let role = Role::of(admin, auditor);
            let person = people.add_as(&email, &password.read()?, role).await?;
            eprintln!("Added {} as {}.", person.email, role.with_article());
        }
        Action::Role { email, role } => {
            let person = people.by_email(&email).await?;
            people
                .set_role(actor::COMMAND_LINE, person.id, role)
                .await?;
            eprintln!("{} is now {}.", person.email, role.with_article());
        }
        Action::SignIn { email, public_url } => {
            println!("{}", people.recovery_link(&email, public_url).await?);
            eprintln!("The link works once, within 15 minutes.");
        }
        Action::ResetPasskeys { email } => {
            let person = people.by_email(&email).await?;
            let removed = people
                .reset_passkeys(actor::COMMAND_LINE, person.id)
                .await?;
            eprintln!("Reset the passkeys of {}, who had {removed}.", person.email);
        }
        Action::Password { email, password } => {
            let person = people.by_email(&email).await?;
            people.set_password(person.id, &password.read()?).await?;
            eprintln!("Set the password of {}.", person.email);
        }
        Action::Token {
            email,
            name,
            scope,
            days,
        } => {
            let person = people.by_email(&email).await?;
            let new = NewToken {
                name,
                scope: Some(scope),
                seconds: days.map(|days| (DAY * days).as_secs_f64()),
                expires_at: None,
            };
            let (_, token) = people.issue_token(&person, new, None).await?;
            println!("{}", token.0);
        }
    }
    Ok(ExitCode::SUCCESS)
}
