//! The use cases, as one type for each feature. Each reads from the store, asks the domain, and writes.
//!
//! A feature holds only what it uses, and only features that `open.rs` makes before it.

mod aap;
pub(crate) mod access;
mod accounts;
mod agents;
mod asks;
mod audit;
mod base;
mod call;
mod callbacks;
pub(crate) mod checkup;
mod connections;
mod forms;
mod jobs;
mod notify;
mod open;
mod passes;
mod passkeys;
mod pickups;
mod policy;
mod receipts;
mod stored_key;
mod toolbox;
pub mod vendor_sign_in;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::aap::Aap;
pub use self::aap::Idempotent;
pub use self::access::Caller;
pub(crate) use self::accounts::Accounts;
pub use self::accounts::account_links::{Admitted, Enrolment};
pub use self::accounts::attempts::Source;
pub(crate) use self::accounts::devices::DeadCode;
pub(crate) use self::accounts::groups::GroupChange;
pub(crate) use self::accounts::left_behind::LeftBehind;
pub(crate) use self::accounts::oidc::{
    Arrival, Departure, Linking, OIDC_CALLBACK_PATH, TRIP_LASTS,
};
pub use self::accounts::people::People;
pub(crate) use self::accounts::removal::Belongings;
pub use self::accounts::sign_in::SESSION_LASTS;
use self::agents::Agents;
use self::asks::Asks;
pub use self::asks::answer::Answered;
pub(crate) use self::asks::for_user::UsersAsk;
pub(crate) use self::asks::inbox::{Inbox, OnScreen, Whose, WhyGone};
pub use self::asks::show::{AskDetails, Reader, Related};
pub(crate) use self::asks::undo::Undone;
use self::audit::Record;
use self::audit::metrics::Metrics;
pub(crate) use self::audit::record::DayCount;
pub use self::audit::verdict::Verdict;
pub use self::audit::verify::{Checkpoint, Verification};
use self::base::alarm::Alarm;
pub use self::base::clock::Clock;
pub use self::base::config::{Config, MetricsAccess, PublicUrl};
pub use self::base::error::{Error, Result};
pub(crate) use self::base::fair_semaphore::{Claim, FairSemaphore, Holder};
pub(crate) use self::base::shares::SMALL;
use self::base::shares::Shares;
use self::call::Calls;
use self::callbacks::Callbacks;
use self::connections::Connections;
use self::forms::Forms;
use self::notify::Notices;
pub use self::notify::OutboxLag;
pub(crate) use self::notify::{ChatLink, LinkCode};
use self::passes::Passes;
pub(crate) use self::passes::Voucher;
pub(crate) use self::passkeys::{Challenge, Passkeys, Readiness};
use self::pickups::Pickups;
use self::policy::Policies;
pub(crate) use self::policy::budget_use::BudgetUse;
pub(crate) use self::policy::outlook::Outlook;
use self::receipts::Receipts;
use self::toolbox::Toolbox;
use self::vendor_sign_in::VendorSignIns;
use crate::domain::accounts::person::Viewer;
pub(crate) use crate::store::{
    AgentName, AskRow, DecisionFilter, Passed, RulesOwner, Save, Thread, WhichAgents,
};
pub use crate::store::{AskFilter, EventFilter, Listing, Location, Page, backup};
use crate::store::{Store, StoreError};

const READY_WITHIN: Duration = Duration::from_secs(5);

/// A handle on the running service, which the doors share. It is cheap to clone.
#[derive(Clone)]
pub struct Service(Arc<Features>);

pub struct Features {
    pub calls: Arc<Calls>,
    pub pickups: Pickups,
    pub(crate) passes: Passes,
    pub(crate) receipts: Arc<Receipts>,
    pub asks: Arc<Asks>,
    pub policies: Arc<Policies>,
    pub agents: Arc<Agents>,
    pub accounts: Accounts,
    pub people: People,
    pub(crate) passkeys: Arc<Passkeys>,
    pub connections: Arc<Connections>,
    pub vendor_sign_ins: VendorSignIns,
    pub toolbox: Arc<Toolbox>,
    pub notices: Arc<Notices>,
    pub callbacks: Callbacks,
    pub record: Record,
    pub aap: Aap,
    pub forms: Forms,
    pub config: Arc<Config>,
    pub clock: Clock,
    /// Cancelled when the server starts to shut down.
    pub shutdown: CancellationToken,
    pub(crate) shares: Arc<Shares>,
    store: Store,
    metrics: Metrics,
    alarm: Arc<Alarm>,
    /// Work that shutting down waits for.
    tasks: TaskTracker,
}

impl Service {
    /// Fails unless a write and the reads of a page work, and the server is not shutting down.
    pub(crate) async fn check_ready(&self) -> Result<()> {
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
    type Target = Features;

    fn deref(&self) -> &Features {
        &self.0
    }
}
