//! `askfirst backup` and `askfirst restore`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::data::DataArgs;
use crate::service::backup;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The file to make: a SQLite database, or SQL for PostgreSQL
    file: PathBuf,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `askfirst backup` made
    #[arg(required_unless_present = "in_place", conflicts_with = "in_place")]
    file: Option<PathBuf>,
    /// The database has already been put back by other means, such as a snapshot
    #[arg(long, env = "ASKFIRST_IN_PLACE", value_parser = clap::builder::BoolishValueParser::new())]
    in_place: bool,
    #[command(flatten)]
    data: DataArgs,
}

pub(crate) fn save(BackupArgs { file, data }: &BackupArgs) -> anyhow::Result<ExitCode> {
    let name = file.display();
    backup::save(&data.location()?, file)
        .with_context(|| format!("cannot back the database up to {name}"))?;
    eprintln!("Saved {name}. It does not hold the server's secret, so keep a copy of that too.");
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn restore(args: &RestoreArgs) -> anyhow::Result<ExitCode> {
    let location = args.data.location()?;
    match &args.file {
        Some(file) => backup::restore(file, &location)
            .with_context(|| format!("cannot restore {}", file.display())),
        None => backup::mark_restored(&location).context("cannot mark the database as restored"),
    }?;
    eprintln!(
        "Restored. Start the server with the secret that it had. It will be paused, because whatever \
         was withdrawn, revoked, replaced or removed after the backup is back.\nAn admin resumes it in \
         the console, which lists what to check first."
    );
    Ok(ExitCode::SUCCESS)
}
