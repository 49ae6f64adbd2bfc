//! `askfirst record verify`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::data::DataArgs;
use crate::client::block_on;
use crate::service::checkup::{Checkup, Tables};
use crate::service::{Checkpoint, Error, Location, Verdict, Verification};

/// A checkpoint is under a kilobyte.
const MAX_CHECKPOINT_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Check History against its seals. It exits with 1 if anything was changed, removed or inserted
    Verify {
        /// A saved reply of GET /v1/record/checkpoint, which History must still lead up to
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
}

pub(crate) fn run(Args { command, data }: Args) -> anyhow::Result<ExitCode> {
    let Command::Verify { checkpoint } = command;
    let checkpoint = checkpoint.as_deref().map(read_checkpoint).transpose()?;
    let has_checkpoint = checkpoint.is_some();
    let verdict = block_on(verify(&data, checkpoint))??;
    for line in verdict.faults.iter().chain(&verdict.notes) {
        println!("{line}");
    }
    if !verdict.faults.is_empty() {
        println!("The record is NOT as it was sealed.");
        return Ok(ExitCode::FAILURE);
    }
    match verdict.sealed_up_to {
        Some(time) => println!(
            "The record is whole, and sealed up to {time}. Decisions checked: {}.",
            verdict.decisions
        ),
        None => println!(
            "No fault was found. Decisions checked: {}.",
            verdict.decisions
        ),
    }
    if verdict.unsealed > 0 {
        println!("Not sealed yet, and so not checked: {}.", verdict.unsealed);
    }
    match has_checkpoint {
        true => println!("It holds all that the checkpoint covers."),
        false => println!("Only --checkpoint can show that it was not cut short or sealed anew."),
    }
    Ok(ExitCode::SUCCESS)
}

fn read_checkpoint(file: &Path) -> anyhow::Result<Checkpoint> {
    let (name, mut bytes) = (file.display(), Vec::new());
    std::fs::File::open(file)
        .and_then(|it| it.take(MAX_CHECKPOINT_BYTES).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the checkpoint {name}"))?;
    // This goes by a byte order mark, since PowerShell's `>` writes UTF-16.
    Checkpoint::read(&encoding_rs::UTF_8.decode(&bytes).0).with_context(|| {
        format!("the checkpoint {name} is malformed. It must hold one reply of GET /v1/record/checkpoint, or the token in it")
    })
}

async fn verify(data: &DataArgs, checkpoint: Option<Checkpoint>) -> anyhow::Result<Verdict> {
    let location = data.named_location()?;
    if let Location::Sqlite(file) = &location {
        let name = file.display();
        ensure!(
            file.exists(),
            "there is no database at {name}. Give the server's --data-dir or --database-url"
        );
    }
    let (keys, checkup) = (data.existing_keys()?, Checkup::unchecked(&location).await?);
    ensure!(
        checkup.tables() == Tables::Current,
        "the database is not this release's. Run the release that serves it, or start this one's server first"
    );
    let is_accepted = checkup.accepts(keys.as_ref()).await?;
    let keys = keys.filter(|_| is_accepted).context(
        "the seals are checked with the server's secret, which is missing or is another. Set ASKFIRST_SECRET, or give the server's --data-dir",
    )?;
    let style = ProgressStyle::with_template("Verifying {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let verification = Verification {
        checkpoint,
        latest: None,
        progress: Some(&|done, total| {
            bar.set_length(total);
            bar.set_position(done);
        }),
    };
    let verdict = verification.run(&location, &keys).await;
    bar.finish_and_clear();
    verdict.map_err(|error| match error {
        Error::Internal(cause) => cause.context("the record cannot be read"),
        other => other.into(),
    })
}
