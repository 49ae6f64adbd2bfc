//! `askfirst serve` as a child process.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::{printed, scratch};

pub const OWNER: &str = "owner@example.org";
pub const PASSWORD: &str = "correct horse battery";

/// Where a server is listening, while it is. Each start takes a fresh port.
#[derive(Debug, Clone, Default)]
pub struct Address(Arc<Mutex<Option<SocketAddr>>>);

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self(Arc::new(Mutex::new(Some(address))))
    }
}

impl Address {
    pub fn get(&self) -> Option<SocketAddr> {
        *self.0.lock().unwrap()
    }

    fn set(&self, address: Option<SocketAddr>) {
        *self.0.lock().unwrap() = address;
    }
}

pub struct Server {
    pub address: Address,
    /// Shell commands to run first in the server's process, such as `ulimit`.
    pub prelude: Option<String>,
    pub binary: PathBuf,
    directory: TempDir,
    database_url: Option<String>,
    running: Option<(Child, BufReader<ChildStdout>)>,
}

impl Server {
    /// A server that is not yet started. With no URL, it has a SQLite file of its own.
    pub fn new(database_url: Option<String>) -> Self {
        Self {
            address: Address::default(),
            prelude: None,
            binary: binary(),
            directory: scratch(),
            database_url,
            running: None,
        }
    }

    /// The binary, with this server's data and none of the caller's settings.
    pub fn command(&self) -> Command {
        self.with_settings(Command::new(&self.binary))
    }

    fn with_settings(&self, mut command: Command) -> Command {
        command
            .env_clear()
            .env("ASKFIRST_DATA_DIR", self.directory())
            .env("ASKFIRST_SECRET", "a secret that all the replicas share")
            .envs(
                self.database_url
                    .iter()
                    .map(|url| ("ASKFIRST_DATABASE_URL", url)),
            );
        command
    }

    /// Returns once it is listening.
    pub fn start(&mut self) {
        let mut command = match &self.prelude {
            None => self.command(),
            Some(prelude) => {
                let mut shell = self.with_settings(Command::new("/bin/sh"));
                let script = format!("set -e; {prelude}; exec \"$0\" \"$@\"");
                shell.args(["-c", &script]).arg(&self.binary);
                shell
            }
        };
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.log_file());
        let mut child = command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(log.unwrap())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let address = (&mut output)
            .lines()
            .map_while(Result::ok)
            .find_map(|line| {
                let (_, address) = line.split_once("listening on http://")?;
                address.trim().parse().ok()
            });
        self.running = Some((child, output));
        assert!(address.is_some(), "it did not start: {}", self.log());
        self.address.set(address);
    }

    /// `kill -9`. The server must not have died by itself.
    pub fn kill(&mut self) {
        let died = self
            .running
            .as_mut()
            .and_then(|it| it.0.try_wait().unwrap());
        self.end();
        assert_eq!(died, None, "the server died: {}", self.log());
    }

    /// Stops the process where it is, with its connections open.
    pub fn freeze(&self) {
        self.signal("STOP");
    }

    pub fn resume(&self) {
        self.signal("CONT");
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.pid());
        printed(Command::new("/bin/sh").args(["-c", &kill]).output());
    }

    fn end(&mut self) {
        self.address.set(None);
        if let Some((mut child, _)) = self.running.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    /// Adds an admin, and gives a personal token of theirs.
    pub fn add_admin(&self, email: &str) -> String {
        let mut adding = self
            .command()
            .args(["person", "add", email, "--password-stdin", "--admin"])
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        writeln!(adding.stdin.take().unwrap(), "{PASSWORD}").unwrap();
        printed(adding.wait_with_output());
        printed(self.command().args(["person", "token", email]).output())
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.directory().join("askfirst.db")
    }

    pub fn pid(&self) -> u32 {
        self.running.as_ref().expect("it is running").0.id()
    }

    /// A figure of Linux's about the process, such as `VmRSS`, in millions of bytes.
    pub fn megabytes(&self, figure: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find(|it| it.starts_with(figure)).unwrap();
        let kibibytes: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
        kibibytes * 1024.0 / 1e6
    }

    /// All that it has logged, over all its starts.
    pub fn log(&self) -> String {
        fs::read_to_string(self.log_file()).unwrap_or_default()
    }

    fn log_file(&self) -> PathBuf {
        self.directory().join("log")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end();
    }
}

fn binary() -> PathBuf {
    let built = env!("CARGO_BIN_EXE_askfirst");
    let named = ["ASKFIRST_BENCH_BINARY", "ASKFIRST_TEST_BINARY"]
        .into_iter()
        .find_map(std::env::var_os);
    named.map_or(built.into(), PathBuf::from)
}
