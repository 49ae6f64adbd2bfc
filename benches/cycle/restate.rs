//! The peer: Restate's server and a workflow that waits on a durable promise, both on loopback.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tempfile::TempDir;
use uuid::Uuid;

use crate::rig::{Address, Client, printed, scratch};

const JSON: &str = "Content-Type: application/json\r\n";

pub struct Restate {
    ingress: Address,
    processes: [Child; 2],
    _data: TempDir,
}

impl Restate {
    pub async fn start() -> Self {
        let (installed, data) = (install(), scratch());
        let mut workflow = Command::new("node")
            .arg(installed.join("approval.mjs"))
            .env("RESTATE_LOGGING", "ERROR")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut port = String::new();
        let mut said = BufReader::new(workflow.stdout.as_mut().unwrap());
        said.read_line(&mut port).unwrap();

        let [node, ingress, admin] = [(); 3].map(|()| free_address());
        let arch = std::env::consts::ARCH.replace("x86_64", "x64");
        let package = format!("restate-server-linux-{}", arch.replace("aarch64", "arm64"));
        let package = installed.join("node_modules/@restatedev").join(package);
        let server = Command::new(package.join("bin/restate-server"))
            .arg("--no-logo")
            .env("RESTATE_DISABLE_TELEMETRY", "true")
            .env("RESTATE_LOG_FILTER", "error")
            .env("RESTATE_BASE_DIR", data.path())
            .env("RESTATE_LISTEN_MODE", "tcp")
            .env("RESTATE_ADVERTISED_HOST", "127.0.0.1")
            .env("RESTATE_BIND_ADDRESS", node.to_string())
            .env("RESTATE_INGRESS__BIND_ADDRESS", ingress.to_string())
            .env("RESTATE_ADMIN__BIND_ADDRESS", admin.to_string())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let restate = Self {
            ingress: ingress.into(),
            processes: [workflow, server],
            _data: data,
        };

        let deployment = format!(r#"{{"uri":"http://127.0.0.1:{}"}}"#, port.trim());
        let (mut admin, start) = (client(&admin.into()), Instant::now());
        while !(admin.send("POST /deployments", JSON, &deployment).await)
            .is_ok_and(|it| it.code < 300)
        {
            assert!(start.elapsed().as_secs() < 60, "Restate does not start");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        restate
    }

    /// Cycles a second, with `clients` at work for `round`.
    pub async fn rate(&self, clients: usize, round: Duration) -> f64 {
        let start = Instant::now();
        let counts = join_all((0..clients).map(async |_| {
            let (mut client, mut cycles) = (client(&self.ingress), 0.0);
            while start.elapsed() < round {
                cycle(&mut client).await;
                cycles += 1.0;
            }
            cycles
        }));
        counts.await.iter().sum::<f64>() / start.elapsed().as_secs_f64()
    }
}

impl Drop for Restate {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// Starts a workflow, resolves its promise, and reads its result.
async fn cycle(client: &mut Client) {
    let id = Uuid::new_v4().simple();
    let call = r#"{"tool":"refund","args":{"order":1,"amount":5000}}"#;
    for (route, body) in [
        (format!("POST /Approval/{id}/run/send"), call),
        (format!("POST /Approval/{id}/answer"), r#""approved""#),
    ] {
        let reply = client.send(&route, JSON, body).await.unwrap();
        assert!(reply.code < 300, "{route}: {reply:?}");
    }
    let route = format!("GET /restate/workflow/Approval/{id}/attach");
    assert_eq!(client.must(&route, "").await.body, r#""approved""#);
}

fn client(address: &Address) -> Client {
    Client::with_headers(address, String::new())
}

fn free_address() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap()
}

/// Puts the workflow and its packages under `target/`. Their install scripts only report the install.
fn install() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/cycle/restate");
    let place = Path::new(env!("CARGO_TARGET_TMPDIR")).join("restate");
    std::fs::create_dir_all(&place).unwrap();
    for name in ["package.json", "approval.mjs"] {
        std::fs::copy(source.join(name), place.join(name)).unwrap();
    }
    let flags = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
    printed(Command::new("npm").args(flags).current_dir(&place).output());
    place
}
