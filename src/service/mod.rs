//! The use cases. Each reads from the store, asks the domain, and writes. Every door calls these.

mod aap;
pub(crate) mod access;
mod accounts;
mod asks;
mod audit;
mod base;
mod call;
mod callbacks;
pub(crate) mod checkup;
pub mod connections;
mod jobs;
mod notify;
mod policy;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::aap::Idempotent;
pub use self::accounts::account_links::{Admitted, Enrolment};
pub use self::accounts::attempts::Source;
pub(crate) use self::accounts::groups::GroupChange;
use self::accounts::key_uses::KeyUses;
pub(crate) use self::accounts::left_behind::LeftBehind;
pub(crate) use self::accounts::oidc::{
    Arrival, Departure, Linking, OIDC_CALLBACK_PATH, TRIP_LASTS,
};
pub use self::accounts::people::People;
pub(crate) use self::accounts::removal::Belongings;
pub use self::accounts::sign_in::SESSION_LASTS;
pub use self::asks::answer::Answered;
pub(crate) use self::asks::inbox::Inbox;
pub use self::asks::show::{AskDetails, Reader, Related};
pub(crate) use self::asks::undo::Undone;
use self::audit::metrics::Metrics;
pub use self::audit::metrics::MetricsAccess;
pub(crate) use self::audit::record::DayCount;
use self::base::agent_queue::AgentQueues;
pub use self::base::clock::Clock;
pub use self::base::config::{Config, PublicUrl};
pub use self::base::error::{Error, Result};
pub(crate) use self::base::room::{Claim, Holder, Room};
pub(crate) use self::base::shares::SMALL;
use self::base::shares::Shares;
use self::callbacks::Alarm;
pub use self::notify::OutboxLag;
pub(crate) use self::notify::{ChatLink, LinkCode};
pub(crate) use self::policy::budget_use::BudgetUse;
use self::policy::cache::Policies;
pub(crate) use self::policy::outlook::Outlook;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, PersonalToken, Viewer};
use crate::domain::base::keys::{self, Keyring};
use crate::outbound::chat::Chat;
use crate::outbound::egress::EgressClient;
use crate::outbound::oidc::Provider;
use crate::outbound::rater::Rater;
pub use crate::store::backup;
pub use crate::store::{AskFilter, EventFilter, Listing, Location, Page};
pub(crate) use crate::store::{AskRow, DecisionFilter, Passed, RulesOwner};
use crate::store::{Store, StoreError};

/// Names the stored value by which a database knows its secret.
const SECRET_CHECK: &str = "secret check";

const READY_WITHIN: Duration = Duration::from_secs(5);

/// A handle on the running service. It is cheap to clone.
#[derive(Clone)]
pub struct Service(Arc<Shared>);

pub struct Shared {
    pub config: Config,
    pub clock: Clock,
    pub people: People,
    /// Cancelled when the server starts to shut down.
    pub shutdown: CancellationToken,
    store: Store,
    queues: AgentQueues,
    policies: Policies,
    key_uses: KeyUses,
    pub(crate) shares: Shares,
    metrics: Metrics,
    alarm: Arc<Alarm>,
    stream_turns: Semaphore,
    rater: Option<Rater>,
    provider: Option<Provider>,
    chats: Vec<Chat>,
    /// The one client that reaches vendors and channels.
    guard: EgressClient,
    /// Work that shutting down waits for.
    tasks: TaskTracker,
}

/// Whoever holds a valid bearer key.
#[derive(Debug, Clone)]
pub enum Caller {
    Agent(Agent),
    Person(Person),
}

impl Service {
    pub async fn open(location: &Location, config: Config, clock: Clock) -> anyhow::Result<Self> {
        let store = Store::open(location).await?;
        check_secret(&store, config.keys.clone()).await?;
        let service = Self(Arc::new(Shared {
            rater: config.rater.clone().map(Rater::new).transpose()?,
            chats: Chat::all(config.slack.clone(), config.telegram.clone()),
            guard: EgressClient::new(config.private_hosts.clone()),
            provider: accounts::oidc::provider(&config)?,
            people: People::new(store.clone(), clock.clone()),
            shutdown: CancellationToken::new(),
            queues: AgentQueues::new(store.writes_per_agent(), config.limits.queued_calls),
            policies: Policies::default(),
            key_uses: KeyUses::default(),
            shares: Shares::new(config.limits),
            metrics: Metrics::new(),
            alarm: Arc::default(),
            stream_turns: Semaphore::new(audit::events::STREAM_TURNS),
            tasks: TaskTracker::new(),
            config,
            clock,
            store,
        }));
        let (metrics, alarm) = (service.metrics.clone(), service.alarm.clone());
        service.store.wakeups().observe(move |event| {
            metrics.observe(event);
            alarm.observe(event);
        });
        service.finish_restore().await?;
        service.begin_backfill().await?;
        service.reseal_callbacks().await?;
        service.reseal_credentials().await?;
        service.reseal_channels().await?;
        service.reseal_receipts().await?;
        Ok(service)
    }

    /// Who holds `bearer`: an agent's key or a personal token.
    pub async fn authenticate(&self, bearer: &str) -> Result<Caller> {
        Ok(self.authenticate_with_token(bearer).await?.0)
    }

    /// The same, and for a person the token, whose scope the caller must respect.
    pub(crate) async fn authenticate_with_token(
        &self,
        bearer: &str,
    ) -> Result<(Caller, Option<PersonalToken>)> {
        self.store.check_schema()?;
        let (hash, now) = (keys::digest(bearer), self.clock.now());
        if bearer.starts_with(keys::AGENT_KEY_PREFIX) {
            let found = self.store.agent_by_key(&hash).await?;
            let (agent, last_used) = found.ok_or(Error::Unauthorized)?;
            let key = agent.key.filter(|it| !it.has_expired(now));
            self.key_uses
                .note(key.ok_or(Error::Unauthorized)?.id, last_used, now);
            access::check_agent_not_suspended(&agent)?;
            self.shares.admit_call(agent.id, now)?;
            return Ok((Caller::Agent(agent), None));
        }
        match self.store.token_by_hash(&hash).await? {
            Some((person, token)) if !person.suspended && token.is_live(now) => {
                Ok((Caller::Person(person), Some(token)))
            }
            _ => {
                self.check_not_restored().await?;
                Err(Error::Unauthorized)
            }
        }
    }

    /// Fails unless a write and the reads of a page work, and the server is not shutting down.
    pub async fn check_ready(&self) -> Result<()> {
        if self.shutdown.is_cancelled() {
            return Err(Error::ShuttingDown);
        }
        let mut latest = EventFilter::new(Viewer::Admin);
        (latest.newest_first, latest.limit) = (true, 1);
        let mut waiting = AskFilter::new(Listing::Open);
        waiting.limit = 1;
        let checks = async {
            self.store.inspect_schema().await?;
            self.store.try_a_write().await?;
            self.store.events(&latest).await?;
            let now = self.clock.now();
            self.store.ids_of_asks(Viewer::Admin, &waiting, now).await
        };
        let checked = tokio::time::timeout(READY_WITHIN, checks).await;
        let late = |_| StoreError::Unavailable("a write or a read did not finish in time".into());
        Ok(checked.map_err(late)?.map(drop)?)
    }

    /// Releases held requests, waits for background work, and closes the database.
    pub async fn close(&self) {
        self.shutdown.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.store.close().await;
    }
}

impl Deref for Service {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Caller {
    pub fn viewer(&self) -> Viewer {
        match self {
            Self::Agent(agent) => Viewer::Agent(agent.id),
            Self::Person(person) => person.viewer(),
        }
    }
}

/// Refuses secrets that do not include the one that this database was last served with, and then
/// remembers the one that now signs.
async fn check_secret(store: &Store, keys: Keyring) -> anyhow::Result<()> {
    store
        .write(move |tx| async move {
            let current = hex::encode(keys.current(SECRET_CHECK));
            let stored = tx.lock_meta(SECRET_CHECK, &current).await?;
            anyhow::ensure!(
                keys.all(SECRET_CHECK).any(|key| hex::encode(key) == stored),
                "this database was set up with a different secret. Set ASKFIRST_SECRET to the one \
                 that the other replicas use, or restore the file `secret` in the data directory. \
                 To change the secret, give both: ASKFIRST_SECRET=new,old"
            );
            Ok(tx.set_meta(SECRET_CHECK, &current).await?)
        })
        .await
}
