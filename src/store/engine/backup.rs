//! Backups: a SQLite file, or a PostgreSQL dump as SQL.
//!
//! Every backup carries a mark, and a server that finds the mark closes the uncollected answers
//! before it serves. So a backup is safe however it is put back, even by hand.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use percent_encoding::percent_decode_str;
use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;
use url::Url;

use super::statement::statements;
use super::value::args;
use crate::store::{Location, Result, Tx};

const MARK: &str =
    "INSERT INTO meta (name, value) VALUES ('restored', '') ON CONFLICT DO NOTHING;\n";
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

statements! {
    TAKE_RESTORE_MARK = "DELETE FROM meta WHERE name = 'restored'";
}

impl Tx {
    /// Says whether the database has come from a backup, and removes the mark that says so.
    pub(crate) async fn take_restore_mark(&self) -> Result<bool> {
        Ok(self.count_changed(TAKE_RESTORE_MARK, args![]).await? > 0)
    }
}

/// Writes the database as it is at one moment to a new file. Servers may go on using it.
pub(crate) fn save(location: &Location, file: &Path) -> anyhow::Result<()> {
    ensure!(!file.exists(), "the file exists; give a new name");
    write_whole(file, |copy| match location {
        Location::Sqlite(database) => copy_sqlite(database, copy.path()),
        Location::Postgres(url) => {
            ensure_has_data(postgres_has_data(url)?)?;
            let mut dump = postgres_tool("pg_dump", url)?;
            run(dump
                .args(["--no-owner", "--no-privileges"])
                .stdout(copy.as_file().try_clone()?))?;
            // A dump leaves the search path empty.
            Ok(write!(copy, "RESET search_path;\n{MARK}")?)
        }
    })
}

/// Puts a backup into a database that is empty, whole or not at all.
pub(crate) fn restore(file: &Path, location: &Location) -> anyhow::Result<()> {
    let is_sqlite = part_of(file, SeekFrom::Start(0), SQLITE_HEADER.len())? == SQLITE_HEADER;
    match location {
        Location::Sqlite(database) => {
            ensure!(
                is_sqlite,
                "it is not a SQLite backup; a PostgreSQL one needs --database-url"
            );
            let mut log = database.clone().into_os_string();
            log.push("-wal");
            for old in [database, Path::new(&log)] {
                let is_in_use = fs::metadata(old).is_ok_and(|it| it.len() > 0);
                ensure!(
                    !is_in_use,
                    "{} holds data; stop the server and move it away",
                    old.display()
                );
            }
            write_whole(database, |copy| copy_sqlite(file, copy.path()))
        }
        Location::Postgres(url) => {
            ensure!(
                !is_sqlite,
                "it is a SQLite backup, which PostgreSQL cannot load"
            );
            let ending = part_of(file, SeekFrom::End(-(MARK.len() as i64)), MARK.len());
            let is_whole = ending.is_ok_and(|it| it == MARK.as_bytes());
            ensure!(
                is_whole,
                "it is cut short, or `askfirst backup` did not make it"
            );
            let is_in_use = postgres_has_data(url)?;
            ensure!(
                !is_in_use,
                "the database holds data; restore into a new one"
            );
            let mut load = psql(url)?;
            run(load
                .args(["--single-transaction", "--file=-"])
                .stdin(File::open(file)?))
            .map(drop)
        }
    }
}

/// Marks a database that was put back by other means, such as a snapshot.
pub(crate) fn mark_restored(location: &Location) -> anyhow::Result<()> {
    match location {
        Location::Sqlite(database) => mark_sqlite(database),
        Location::Postgres(url) => {
            ensure_has_data(postgres_has_data(url)?)?;
            run(psql(url)?.args(["--command", MARK])).map(drop)
        }
    }
}

fn ensure_has_data(has_data: bool) -> anyhow::Result<()> {
    ensure!(has_data, "it holds no askfirst data");
    Ok(())
}

fn open_sqlite(file: &Path, flags: OpenFlags) -> anyhow::Result<Connection> {
    let connection = Connection::open_with_flags(file, flags)?;
    ensure_has_data(connection.table_exists(None, "asks")?)?;
    Ok(connection)
}

/// The copy is rebuilt row by row, so it has no free pages with deleted text in them.
fn copy_sqlite(from: &Path, to: &Path) -> anyhow::Result<()> {
    let name = to.to_str().context("the path is not UTF-8")?;
    open_sqlite(from, OpenFlags::SQLITE_OPEN_READ_ONLY)?.execute("VACUUM INTO $1", [name])?;
    mark_sqlite(to)
}

fn mark_sqlite(file: &Path) -> anyhow::Result<()> {
    Ok(open_sqlite(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?.execute_batch(MARK)?)
}

/// Makes a file that only its owner can read. It has its name only once it is whole and on disk.
fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut NamedTempFile) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let path = std::path::absolute(path)?;
    let directory = path.parent().context("it is not a file's name")?;
    let mut file = NamedTempFile::new_in(directory)?;
    fill(&mut file)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    if cfg!(unix) {
        File::open(directory)?.sync_all()?;
    }
    Ok(())
}

fn part_of(path: &Path, start: SeekFrom, length: usize) -> std::io::Result<Vec<u8>> {
    let (mut file, mut part) = (File::open(path)?, Vec::new());
    file.seek(start)?;
    file.take(length as u64).read_to_end(&mut part)?;
    Ok(part)
}

fn postgres_has_data(url: &str) -> anyhow::Result<bool> {
    let sql = "SELECT to_regclass('asks') IS NOT NULL";
    Ok(run(psql(url)?.args(["--command", sql]))? == "t")
}

fn psql(url: &str) -> anyhow::Result<Command> {
    let mut command = postgres_tool("psql", url)?;
    command.args([
        "--no-psqlrc",
        "--quiet",
        "--tuples-only",
        "--set=ON_ERROR_STOP=1",
        "--set=VERBOSITY=terse",
    ]);
    Ok(command)
}

/// The password goes in the environment, since any user can read a process's arguments.
fn postgres_tool(program: &str, url: &str) -> anyhow::Result<Command> {
    let mut url = Url::parse(url).context("--database-url is not a URL")?;
    let mut command = Command::new(program);
    if let Some(password) = url.password() {
        command.env(
            "PGPASSWORD",
            &*percent_decode_str(password).decode_utf8_lossy(),
        );
        // Only a URL with no host refuses, and that has no password.
        let _ = url.set_password(None);
    }
    command
        .arg("--no-password")
        .arg(format!("--dbname={url}"))
        .stdin(Stdio::null());
    Ok(command)
}

/// What the program printed, if it succeeded.
fn run(command: &mut Command) -> anyhow::Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run PostgreSQL's {program}; is it on PATH?"))?;
    if !output.status.success() {
        bail!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
