//! Opens the database, and gives each feature what it uses.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::accounts::oidc;
use super::audit::events::STREAM_TURNS;
use super::base::agent_queue::AgentQueues;
use super::base::agent_tx::AgentLocks;
use super::base::policy_cache::PolicyCache;
use super::passes::Passes;
use super::passkeys::Passkeys;
use super::receipts::Receipts;
use super::stored_key::StoredKey;
use super::{
    Aap, Accounts, Agents, Alarm, Asks, Callbacks, Calls, Clock, Config, Connections, Features,
    Forms, Location, Metrics, Notices, People, Pickups, Policies, Record, Service, Shares, Toolbox,
    VendorSignIns,
};
use crate::domain::base::keys::Keyring;
use crate::outbound::chat::Chat;
use crate::outbound::egress::EgressClient;
use crate::outbound::rater::Rater;
use crate::store::Store;

/// Names the stored value by which a database knows its secret.
pub(super) const SECRET_CHECK: &str = "secret check";

impl Service {
    pub async fn open(location: &Location, config: Config, clock: Clock) -> anyhow::Result<Self> {
        let store = Store::open(location).await?;
        check_secret(&store, config.keys.clone()).await?;
        let service = Self(Arc::new(features(store, config.into(), clock)?));
        let (metrics, alarm) = (service.metrics.clone(), service.alarm.clone());
        service.store.wakeups().observe(move |event| {
            metrics.observe(event);
            alarm.observe(event);
        });
        service.record.finish_restore().await?;
        service.receipts.prepare().await?;
        service.record.begin_backfill().await?;
        service.accounts.warn_of_stranded().await?;
        service.callbacks.reseal_callbacks().await?;
        service.connections.reseal_credentials().await?;
        service.notices.reseal_channels().await?;
        service.aap.reseal_replies().await?;
        Ok(service)
    }
}

fn features(store: Store, config: Arc<Config>, clock: Clock) -> anyhow::Result<Features> {
    let (shutdown, tasks) = (CancellationToken::new(), TaskTracker::new());
    let (compiled, alarm) = (Arc::<PolicyCache>::default(), Arc::<Alarm>::default());
    let shares = Arc::new(Shares::new(config.limits));
    let egress = Arc::new(EgressClient::new(config.private_hosts.clone()));
    let locks = Arc::new(AgentLocks {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        queues: Arc::new(AgentQueues::new(
            store.writes_per_agent(),
            config.limits.queued_calls,
        )),
        compiled: compiled.clone(),
        shares: shares.clone(),
        alarm: alarm.clone(),
    });
    let passkeys = Arc::new(Passkeys {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
    });
    let policies = Arc::new(Policies {
        passkeys: passkeys.clone(),
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        compiled: compiled.clone(),
        shares: shares.clone(),
        locks: locks.clone(),
    });
    let connections = Arc::new(Connections {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        compiled: compiled.clone(),
        egress: egress.clone(),
        locks: locks.clone(),
    });
    let asks = Arc::new(Asks {
        passkeys: passkeys.clone(),
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shutdown: shutdown.clone(),
        compiled: compiled.clone(),
        shares: shares.clone(),
        locks: locks.clone(),
        policies: policies.clone(),
        connections: connections.clone(),
    });
    let receipts = Arc::new(Receipts {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        remembered: Arc::default(),
    });
    let calls = Arc::new(Calls {
        receipts: receipts.clone(),
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shutdown: shutdown.clone(),
        tasks: tasks.clone(),
        compiled: compiled.clone(),
        shares: shares.clone(),
        rater: config
            .rater
            .clone()
            .map(Rater::new)
            .transpose()?
            .map(Arc::new),
        locks: locks.clone(),
        policies: policies.clone(),
        connections: connections.clone(),
        asks: asks.clone(),
    });
    let toolbox = Arc::new(Toolbox {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shutdown: shutdown.clone(),
        tasks: tasks.clone(),
        compiled: compiled.clone(),
        shares: shares.clone(),
        egress: egress.clone(),
        locks: locks.clone(),
        connections: connections.clone(),
        asks: asks.clone(),
        calls: calls.clone(),
    });
    let pickups = Pickups {
        store: store.clone(),
        shutdown: shutdown.clone(),
        shares: shares.clone(),
        asks: asks.clone(),
        calls: calls.clone(),
        toolbox: toolbox.clone(),
    };
    let vendor_sign_ins = VendorSignIns {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        egress: egress.clone(),
        connections: connections.clone(),
        asks: asks.clone(),
    };
    let notices = Arc::new(Notices {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shutdown: shutdown.clone(),
        tasks: tasks.clone(),
        alarm: alarm.clone(),
        chats: Chat::all(config.slack.clone(), config.telegram.clone()).into(),
        push_key: Arc::default(),
        egress: egress.clone(),
        asks: asks.clone(),
    });
    let callbacks = Callbacks {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        alarm: alarm.clone(),
        egress: egress.clone(),
        locks: locks.clone(),
    };
    let agents = Arc::new(Agents {
        clock: clock.clone(),
        store: store.clone(),
        compiled: compiled.clone(),
        key_uses: Arc::default(),
        shares: shares.clone(),
        locks: locks.clone(),
    });
    let accounts = Accounts {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        tasks: tasks.clone(),
        provider: oidc::provider(&config)?.map(Arc::new),
        locks: locks.clone(),
        connections: connections.clone(),
        notices: notices.clone(),
        passkeys: passkeys.clone(),
        agents: agents.clone(),
    };
    let passes = Passes {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        key_uses: agents.key_uses.clone(),
        locks: locks.clone(),
    };
    let forms = Forms {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        tasks: tasks.clone(),
    };
    let aap = Aap {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shares: shares.clone(),
        locks: locks.clone(),
        calls: calls.clone(),
        agents: agents.clone(),
    };
    let record = Record {
        config: config.clone(),
        clock: clock.clone(),
        store: store.clone(),
        shutdown: shutdown.clone(),
        stream_turns: Arc::new(Semaphore::new(STREAM_TURNS)),
        locks: locks.clone(),
    };
    Ok(Features {
        people: People::new(store.clone(), clock.clone()),
        metrics: Metrics::new(),
        calls,
        pickups,
        passes,
        receipts,
        asks,
        policies,
        agents,
        accounts,
        passkeys,
        connections,
        vendor_sign_ins,
        toolbox,
        notices,
        callbacks,
        record,
        aap,
        forms,
        config,
        clock,
        shutdown,
        shares,
        store,
        alarm,
        tasks,
    })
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
            super::audit::chain::prepare(&tx, &keys).await?;
            StoredKey::Push.keep(&tx, &keys).await?;
            Ok(tx.set_meta(SECRET_CHECK, &current).await?)
        })
        .await
}
