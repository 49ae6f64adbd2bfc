//! Databases as operators really have them: behind PgBouncer, behind TLS, and lost.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use sqlx::Executor;

use crate::rig::{Client, Postgres, Server, printed};
use crate::steps::{approve, ask, call, cycle, eventually, set_up};

const GUIDE: &str = include_str!("../../docs/guides/production.md");

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    let mut files = places.map(|it| it.join(name));
    files.find(|it| it.exists()).expect(name)
}

/// Why `serve` will not start; `None` if it does.
fn refusal(mut command: Command) -> Option<String> {
    let serve = command.args(["serve", "--listen", "127.0.0.1:0"]);
    let piped = serve.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let has_started = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .next()
        .is_some();
    let _ = child.kill();
    let complaint = child.wait_with_output().unwrap().stderr;
    (!has_started).then(|| String::from_utf8(complaint).unwrap())
}

struct PgBouncer(Child);

impl PgBouncer {
    /// Gives its URL too. `settings` is the whole of its file, with the manual's addresses.
    async fn start(postgres: &Postgres, settings: &str) -> (Self, String) {
        let (port, directory) = (free_port(), postgres.directory());
        let place = directory.display();
        let settings = settings
            .replace(
                "db.example.org dbname=askfirst",
                &format!("{place} dbname=postgres"),
            )
            .replace("6432", &port.to_string())
            .replace("/etc/pgbouncer", &place.to_string());
        fs::write(directory.join("userlist.txt"), r#""postgres" "sesame""#).unwrap();
        fs::write(
            directory.join("pgbouncer.ini"),
            settings + "unix_socket_dir =\n",
        )
        .unwrap();
        let mut command = postgres.command(program("pgbouncer"));
        let running = Self(command.arg("pgbouncer.ini").spawn().unwrap());
        let is_up = async || TcpStream::connect(("127.0.0.1", port)).is_ok();
        eventually("PgBouncer listens", is_up).await;
        let url = format!("postgres://postgres:sesame@127.0.0.1:{port}/askfirst");
        (running, url)
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn replicas_work_through_pgbouncer_with_the_manuals_settings_and_with_its_defaults() {
    let postgres = Postgres::fresh();
    let (_, block) = GUIDE.split_once("```ini\n").unwrap();
    let (manual, _) = block.split_once("```").unwrap();
    let (defaults, _) = manual.split_once("default_pool_size").unwrap();
    for (number, settings) in [manual, defaults].into_iter().enumerate() {
        let (_pgbouncer, url) = PgBouncer::start(&postgres, settings).await;
        let [mut one, mut other] = [(); 2].map(|()| Server::new(Some(url.clone())));
        let token = one.add_admin(&format!("admin-{number}@example.org"));
        one.start();
        // The defaults have room for one replica.
        let other = match settings == manual {
            true => {
                other.start();
                &other
            }
            false => &one,
        };
        let mut person = Client::new(&other.address, &token);
        let (_, key) = person.makes_agent("bot").await;
        let mut agent = Client::new(&one.address, &key);
        cycle(&mut agent, &mut person, "refund").await;

        let id = ask(&mut agent, "deploy").await;
        let (held, ()) = tokio::join!(call(&mut agent, "deploy", 300), approve(&mut person, &id));
        assert_eq!(held.json()["status"], "approved");
        for replica in [&one, other] {
            Client::new(&replica.address, "")
                .must("GET /readyz", "")
                .await;
            assert_eq!(replica.log(), "");
        }
    }
}

#[tokio::test]
async fn a_pooler_in_transaction_mode_is_refused_by_name() {
    let postgres = Postgres::fresh();
    let (_, block) = GUIDE.split_once("```ini\n").unwrap();
    let (start, _) = block.split_once("default_pool_size").unwrap();
    let settings = start.replace("pool_mode = session\n", "") + "pool_mode = transaction\n";
    let (_pgbouncer, url) = PgBouncer::start(&postgres, &settings).await;
    let server = Server::new(Some(url));
    let said = refusal(server.command()).unwrap();
    assert!(said.contains("pool_mode = session"), "{said}");
}

#[test]
fn the_databases_certificate_is_checked_as_psql_checks_it() {
    let (postgres, port) = (Postgres::fresh(), free_port());
    let make = |name: &str, more: &str| {
        let flags = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {more}"
        );
        let mut openssl = postgres.command(program("openssl"));
        printed(openssl.args(flags.split_whitespace()).output());
        format!("{}/{name}", postgres.directory().display())
    };
    let (right, wrong) = (make("right", "") + ".pem", make("wrong", "") + ".pem");
    let own = make(
        "database",
        "-CA right.pem -CAkey right.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost",
    );
    postgres.crash();
    postgres.start_with(&format!(
        "-h 127.0.0.1 -p {port} -c ssl=on -c ssl_cert_file={own}.pem -c ssl_key_file={own}.key"
    ));

    // The host, the URL's query, what the system trusts, and the words of the refusal.
    let require = |root: &str| format!("sslmode=require&sslrootcert={root}");
    let full = |root: &str| format!("sslmode=verify-full&sslrootcert={root}");
    let system = || "sslrootcert=system".to_owned();
    for (host, query, trusted, expected) in [
        ("127.0.0.1", "sslmode=require".to_owned(), &wrong, None),
        ("127.0.0.1", require(&right), &wrong, None),
        ("localhost", require(&wrong), &wrong, Some("certificate")),
        ("localhost", require(&wrong), &right, Some("certificate")),
        ("localhost", full(&wrong), &right, Some("certificate")),
        ("localhost", full(&right), &wrong, None),
        (
            "127.0.0.1",
            full(&right),
            &wrong,
            Some("not valid for name"),
        ),
        (
            "localhost",
            require("missing.pem"),
            &wrong,
            Some("sslrootcert missing.pem"),
        ),
        ("localhost", system(), &right, None),
        ("localhost", system(), &wrong, Some("certificate")),
        ("127.0.0.1", system(), &right, Some("not valid for name")),
        (
            "localhost",
            require("system"),
            &right,
            Some("sslmode=verify-full"),
        ),
    ] {
        let url = format!("postgres://postgres@{host}:{port}/postgres?{query}");
        let server = Server::new(Some(url.clone()));
        let mut command = server.command();
        command.env("SSL_CERT_FILE", trusted);
        match (refusal(command), expected) {
            (None, None) => {}
            (Some(said), Some(words)) if said.contains(words) => {}
            (said, _) => panic!("{url}: {said:?}"),
        }
    }
}

#[test]
fn a_database_cut_to_nothing_beside_its_secret_is_not_taken_for_a_new_one() {
    let server = Server::new(None);
    let command = || {
        let mut command = server.command();
        command.env_remove("ASKFIRST_SECRET");
        command
    };
    let cut = || fs::write(server.sqlite_file(), "").unwrap();
    // With no secret, an empty file is one that was made ready for a first start.
    cut();
    assert_eq!(refusal(command()), None);
    let backup = server.directory().join("backup");
    printed(command().arg("backup").arg(&backup).output());

    cut();
    let said = refusal(command()).unwrap();
    assert!(said.contains("askfirst.db is empty"), "{said}");
    let token = command()
        .args(["person", "token", "a@example.org"])
        .output();
    assert!(
        String::from_utf8(token.unwrap().stderr)
            .unwrap()
            .contains("is empty")
    );
    assert_eq!(fs::metadata(server.sqlite_file()).unwrap().len(), 0);

    // Both ways on that it names do work.
    let _ = fs::remove_file(server.directory().join("askfirst.db-wal"));
    printed(command().arg("restore").arg(&backup).output());
    assert_eq!(refusal(command()), None);
    fs::remove_file(server.sqlite_file()).unwrap();
    assert_eq!(refusal(command()), None);
}

#[tokio::test]
async fn a_database_that_only_reads_is_not_ready() {
    let postgres = Postgres::fresh();
    let mut server = Server::new(Some(postgres.url()));
    let mut person = Client::new(&server.address.clone(), &set_up(&mut server));
    person.must("GET /readyz", "").await;
    postgres.crash();
    postgres.start_with("-c default_transaction_read_only=on");
    // Its dead connections cost no request an error.
    person.must("GET /v1/asks", "").await;
    assert_eq!(person.send("GET /readyz", "", "").await.unwrap().code, 503);
}

#[tokio::test]
async fn connections_to_a_database_that_only_read_for_a_while_are_let_go() {
    let postgres = Postgres::fresh();
    let mut server = Server::new(Some(postgres.url()));
    let mut person = Client::new(&server.address.clone(), &set_up(&mut server));
    let mut agent = Client::new(&server.address, &person.makes_agent("bot").await.1);
    let mut session = postgres.session().await;
    // A session keeps the setting that it started with, as one to the old primary keeps its server.
    for step in [
        "ALTER DATABASE postgres SET default_transaction_read_only = on",
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'askfirst'",
    ] {
        session.execute(step).await.unwrap();
    }
    for _ in 0..5 {
        assert_eq!(call(&mut agent, "refund", 0).await.code, 503);
    }
    let mend = "ALTER DATABASE postgres RESET default_transaction_read_only";
    session.execute(mend).await.unwrap();

    let is_asked = async || call(&mut agent, "refund", 0).await.code == 200;
    eventually("a call is taken", is_asked).await;
    let is_ready = async || person.send("GET /readyz", "", "").await.unwrap().code == 200;
    eventually("the server is ready", is_ready).await;
}
