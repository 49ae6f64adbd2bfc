//! A SQLite database has one server.

use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

fn askfirst(directory: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_askfirst"));
    command.args(args).arg("--data-dir").arg(directory);
    command.env_remove("ASKFIRST_DATABASE_URL");
    command.kill_on_drop(true);
    command
}

const SERVE: &[&str] = &["serve", "--listen", "127.0.0.1:0"];

/// Its output must be kept, or it would fail to write the rest.
async fn serving(directory: &Path) -> (Child, Lines<BufReader<ChildStdout>>) {
    let server = askfirst(directory, SERVE).stdout(Stdio::piped()).spawn();
    let mut server = server.unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let first = lines.next_line().await.unwrap().unwrap();
    assert!(first.contains("is listening"), "{first}");
    (server, lines)
}

#[tokio::test]
async fn a_second_server_is_refused_until_the_first_has_died_and_other_commands_are_not() {
    let directory = tempfile::tempdir().unwrap();
    let data = directory.path();
    let (mut first, _output) = serving(data).await;

    let second = askfirst(data, SERVE).output().await.unwrap();

    let said = String::from_utf8_lossy(&second.stderr);
    assert!(!second.status.success());
    assert!(said.contains("another askfirst server") && said.contains("askfirst.db"));
    let (copy, password) = (data.join("copy.db"), data.join("password"));
    std::fs::write(&password, "correct horse battery").unwrap();
    let add = ["person", "add", "kim@example.org", "--password-stdin"];
    for args in [&add[..], &["backup", copy.to_str().unwrap()]] {
        let input = std::fs::File::open(&password).unwrap();
        let beside = askfirst(data, args).stdin(input).output().await.unwrap();
        assert!(beside.status.success(), "{beside:?}");
    }
    first.kill().await.unwrap();
    drop(serving(data).await);
}
