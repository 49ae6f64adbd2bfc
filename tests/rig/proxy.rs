//! Stands between a server and its PostgreSQL, to count round trips and to make each take longer.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use super::Postgres;

/// How PostgreSQL ends each reply, but for one more byte: `T` inside a transaction.
const READY_FOR_QUERY: &[u8] = b"Z\0\0\0\x05";

/// It lasts as long as the process.
pub struct Proxy {
    address: SocketAddr,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    all: AtomicU64,
    in_transaction: AtomicU64,
}

impl Proxy {
    /// Half of `added` is spent each way. Threads keep that time more exactly than tokio's timers.
    pub fn start(postgres: &Postgres, added: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, socket) = (listener.local_addr().unwrap(), postgres.socket());
        let counts = Arc::<Counts>::default();
        let shared = counts.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                client.set_nodelay(true).unwrap();
                let Ok(database) = UnixStream::connect(&socket) else {
                    continue;
                };
                let (from, to) = (client.try_clone().unwrap(), database.try_clone().unwrap());
                thread::spawn(move || {
                    relay(&from, &to, added / 2, |_| {});
                    let _ = to.shutdown(Shutdown::Both);
                });
                let counts = shared.clone();
                thread::spawn(move || {
                    relay(&database, &client, added / 2, |reply| counts.note(reply));
                    let _ = client.shutdown(Shutdown::Both);
                });
            }
        });
        Self { address, counts }
    }

    pub fn url(&self) -> String {
        format!(
            "postgres://postgres@{}/postgres?sslmode=disable",
            self.address
        )
    }

    /// Apart from the pool's pings.
    pub fn round_trips(&self) -> u64 {
        self.counts.all.load(SeqCst)
    }

    /// Those that left a transaction open.
    pub fn round_trips_before_commits(&self) -> u64 {
        self.counts.in_transaction.load(SeqCst)
    }
}

impl Counts {
    fn note(&self, reply: &[u8]) {
        if let Some((status, _)) = reply
            .split_last()
            .filter(|it| it.1.ends_with(READY_FOR_QUERY) && it.1 != READY_FOR_QUERY)
        {
            self.all.fetch_add(1, SeqCst);
            self.in_transaction
                .fetch_add((*status == b'T').into(), SeqCst);
        }
    }
}

fn relay(mut from: impl Read, mut to: impl Write, delay: Duration, see: impl Fn(&[u8])) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        see(&buffer[..length]);
        thread::sleep(delay);
        if to.write_all(&buffer[..length]).is_err() {
            return;
        }
    }
}
