//! The real server on a loopback port, with a fresh database and a clock that tests move.

mod accounts;
pub mod browser;
mod database;
pub mod mock;
pub mod scripted;
mod template;
mod users;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use askfirst::domain::base::keys::Keyring;
use askfirst::server;
use askfirst::service::{Clock, Config, Service};
use askfirst::wire::NewToken;
use serde_json::json;
use tokio::task::JoinHandle;

pub use self::browser::{Browser, Page};
pub use self::database::Database;
pub use self::users::{Caller, Response, TestAgent, TestPerson, question, shell, tool};

pub const SECRET: &str = "a secret that is long enough for the tests";
pub const PASSWORD: &str = "correct horse battery";

pub struct TestApp {
    pub service: Service,
    /// Where it listens, such as `http://127.0.0.1:4321`.
    pub url: String,
    /// An admin, who owns the agents that [`agent`](Self::agent) makes.
    pub owner: TestPerson,
    pub database: Arc<Database>,
    address: SocketAddr,
    millis: Arc<AtomicI64>,
    server: JoinHandle<()>,
}

impl TestApp {
    pub async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    pub async fn start_with(configure: impl FnOnce(&mut Config)) -> Self {
        let mut app = Self::without_people(configure).await;
        app.owner = app.person("owner@example.org", true).await;
        app
    }

    /// A server on which nobody has an account, so `owner` is nobody.
    pub async fn empty() -> Self {
        Self::without_people(|_| {}).await
    }

    async fn without_people(configure: impl FnOnce(&mut Config)) -> Self {
        Self::on(Database::fresh().await, Clock::System.now().0, configure).await
    }

    /// A server on `database`, with its clock at `millis`. Its `owner` is nobody.
    pub async fn on(database: Database, millis: i64, configure: impl FnOnce(&mut Config)) -> Self {
        Self::serve(
            Arc::new(database),
            Arc::new(AtomicI64::new(millis)),
            any_port(),
            configure,
        )
        .await
    }

    /// A second server on the same database, clock and settings.
    pub async fn replica(&self) -> Self {
        let config = (*self.service.config).clone();
        let mut replica = Self::serve(
            self.database.clone(),
            self.millis.clone(),
            any_port(),
            |it| *it = config,
        )
        .await;
        replica.owner = self.owner.via(&replica);
        replica
    }

    /// Shuts down gracefully, and starts again on the same port with changed settings.
    pub async fn restart_with(&mut self, configure: impl FnOnce(&mut Config)) {
        self.stop().await;
        let mut config = (*self.service.config).clone();
        configure(&mut config);
        let again = Self::serve(
            self.database.clone(),
            self.millis.clone(),
            self.address,
            |it| *it = config,
        )
        .await;
        (self.service, self.server) = (again.service, again.server);
    }

    pub async fn restart(&mut self) {
        self.restart_with(|_| {}).await;
    }

    pub async fn stop(&mut self) {
        self.service.shutdown.cancel();
        if !self.server.is_finished() {
            (&mut self.server).await.unwrap();
        }
    }

    async fn serve(
        database: Arc<Database>,
        millis: Arc<AtomicI64>,
        address: SocketAddr,
        configure: impl FnOnce(&mut Config),
    ) -> Self {
        let listener = server::bind(address).unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("http://{address}");
        let mut config = Config::new(url.parse().unwrap(), Keyring::parse(SECRET).unwrap());
        configure(&mut config);
        let service = Service::open(&database.location, config, Clock::Set(millis.clone()))
            .await
            .unwrap();
        let server = tokio::spawn(server::run(listener, service.clone()));
        let owner = TestPerson {
            email: String::new(),
            caller: Caller::new(&url, ""),
        };
        Self {
            service,
            url,
            owner,
            database,
            address,
            millis,
            server,
        }
    }

    /// Moves the clock on, and lets the sweep see it.
    pub async fn advance(&self, by: Duration) {
        self.millis
            .fetch_add(by.as_millis().try_into().unwrap(), Ordering::SeqCst);
        self.service.asks.end_due_asks().await.unwrap();
    }

    /// A person who is not an admin. Their password is [`PASSWORD`].
    pub async fn member(&self, email: &str) -> TestPerson {
        self.person(email, false).await
    }

    pub async fn admin(&self, email: &str) -> TestPerson {
        self.person(email, true).await
    }

    async fn person(&self, email: &str, admin: bool) -> TestPerson {
        let person = accounts::add(self, email, admin).await;
        let people = &self.service.people;
        let new = NewToken {
            name: "tests".to_owned(),
            ..NewToken::default()
        };
        let (_, token) = people.issue_token(&person, new, None).await.unwrap();
        TestPerson {
            email: person.email,
            caller: Caller::new(&self.url, &token.0),
        }
    }

    /// A browser in which `person` is signed in.
    pub async fn browser(&self, person: &TestPerson) -> Browser {
        let browser = Browser::new(&self.url);
        browser
            .sign_in(&person.email, PASSWORD)
            .await
            .assert_status(200);
        browser
    }

    pub async fn agent(&self, name: &str) -> TestAgent {
        self.owner.makes_agent(json!({ "name": name })).await
    }

    /// Returns once a request is being held on the ask by this server.
    pub async fn until_held(&self, ask: &str) {
        eventually("a request is held", async || {
            self.service.asks.is_awaited(ask.parse().unwrap())
        })
        .await;
    }
}

/// Returns as soon as `holds` does. The time limit only keeps a failing test from hanging.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(60), waiting).await;
    assert!(waited.is_ok(), "it never happened that {what}");
}

fn any_port() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}
