//! People, their groups and their sign-ins.

pub(super) mod account_links;
mod directory;

pub(super) mod attempts;

pub(super) mod devices;
mod forgotten;

pub(super) mod groups;

pub(super) mod left_behind;
mod logins;
pub(super) mod oidc;
mod passkey_sign_in;
pub(super) mod passwords;

pub(super) mod people;
pub(super) mod removal;
mod roles;
pub(super) mod sign_in;
pub(super) mod tokens;

use std::sync::Arc;

use tokio_util::task::TaskTracker;

use crate::outbound::oidc::Provider;
use crate::service::agents::Agents;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::connections::Connections;
use crate::service::notify::Notices;
use crate::service::passkeys::Passkeys;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Accounts {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) tasks: TaskTracker,
    pub(super) provider: Option<Arc<Provider>>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) connections: Arc<Connections>,
    pub(super) notices: Arc<Notices>,
    pub(super) passkeys: Arc<Passkeys>,
    pub(super) agents: Arc<Agents>,
}
