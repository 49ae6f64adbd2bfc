//! Connections to vendors, and the tools that use them.

mod asks;
mod hand_over;
pub(super) mod manage;
mod revoke;
mod settle;
pub(super) mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use super::{Caller, Error, Result};
use crate::domain::accounts::person::{self, Person};
use crate::domain::base::id::{ConnectionId, PersonId};
use crate::domain::base::keys::digest;
use crate::domain::base::search::Search;
use crate::domain::call::{Action, Call};
use crate::domain::connections::connection::{self, Connection, Credential, Spec, vault};
use crate::domain::connections::toolbox::{Tool, ToolName};
use crate::domain::policy::standing::StandingAnswer;
use crate::outbound::egress::EgressClient;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::{Clock, Config, access};
use crate::store::{Db, Store};
use crate::wire::ConnectionView;

#[derive(Clone)]
pub struct Connections {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) egress: Arc<EgressClient>,
    pub(super) locks: Arc<AgentLocks>,
}

impl Connections {
    /// An agent's owner's connections, a member's own, or for an admin everyone's.
    pub async fn connections(&self, caller: &Caller) -> Result<Vec<ConnectionView>> {
        let policy = match caller {
            Caller::Agent(agent) => Some(self.compiled.of(&self.store, agent).await?),
            Caller::Person(_) => None,
        };
        let view = |it: Connection| ConnectionView {
            acquired: policy.as_ref().map(|policy| {
                policy
                    .acquisition(&it.spec.vendor, self.clock.now())
                    .is_some()
            }),
            ..it.into()
        };
        let owner = access::owner_seen_by(caller);
        let found = self.store.connections(owner).await?;
        Ok(found.into_iter().map(view).collect())
    }

    /// One page of the connections that `person` sees, and the cursor of the next.
    pub(crate) async fn find_connections(
        &self,
        person: &Person,
        search: &Search,
    ) -> Result<(Vec<Connection>, Option<String>)> {
        let owner = access::owner_seen_by(&Caller::Person(person.clone()));
        let mut found = self.store.connections(owner).await?;
        found.retain(|it| {
            let hosts = it.spec.hosts.join(" ");
            search.finds(&[&it.spec.name, &it.spec.vendor, &hosts, &it.owner_email])
        });
        let next = search.sort_and_keep_page(&mut found, |it| {
            format!("{} {}", it.spec.vendor, it.id).to_lowercase()
        });
        Ok((found, next))
    }

    /// One page of the tools that `person` sees, and the cursor of the next. A definition can be
    /// large, so only those of that page are read.
    pub(crate) async fn find_tools(
        &self,
        person: &Person,
        search: &Search,
    ) -> Result<(Vec<(Tool, Option<Connection>)>, Option<String>)> {
        let owner = access::owner_seen_by(&Caller::Person(person.clone()));
        let mut names = self.store.tool_names(owner).await?;
        names.retain(|(_, email, name)| search.finds(&[name, email]));
        // A cursor has no case, and two names may differ in nothing else.
        let next = search.sort_and_keep_page(&mut names, |(owner, _, name)| {
            format!("{name} {owner} {}", &digest(name)[..8]).to_lowercase()
        });
        let mut tools = Vec::new();
        for (owner, _, name) in names {
            match self.tool(person, owner, &name).await {
                Err(Error::NotFound(_)) => {}
                found => tools.push(found?),
            }
        }
        Ok((tools, next))
    }

    pub(crate) async fn tools_of(&self, connection: &Connection) -> Result<Vec<Tool>> {
        let mut tools = self.store.tools(Some(connection.owner)).await?;
        tools.retain(|it| it.name.vendor == connection.spec.vendor);
        Ok(tools)
    }

    pub async fn connection(&self, person: &Person, id: ConnectionId) -> Result<Connection> {
        let found = self.store.connection(id).await?;
        found
            .filter(|it| access::may_see_connections(person, it.owner))
            .ok_or(Error::NotFound("connection"))
    }

    pub(crate) async fn connection_to(
        &self,
        person: &Person,
        owner: PersonId,
        vendor: &str,
    ) -> Result<Connection> {
        let vendor =
            connection::vendor_name("vendor", vendor).map_err(|_| Error::NotFound("connection"))?;
        managed(person, self.store.connection_to(owner, &vendor).await?)
    }

    /// Whether `person` has any connection or tool to see, or an agent has asked them for a connection.
    pub(crate) async fn are_used_by(&self, person: &Person) -> Result<bool> {
        let owner = access::owner_seen_by(&Caller::Person(person.clone()));
        Ok(self.store.uses_connections(owner).await?)
    }

    /// Whose connections and tools `person` means: their own, or as an admin those of `email`.
    pub(crate) async fn owner_named(
        &self,
        person: &Person,
        email: Option<&str>,
    ) -> Result<PersonId> {
        let Some(email) = email else {
            return Ok(person.id);
        };
        let found = self
            .store
            .person_by_email(&person::email("owner", email)?)
            .await?;
        let owner = found.map(|(owner, _)| owner.id);
        owner
            .filter(|owner| access::may_manage_connections(person, *owner))
            .ok_or(Error::NotFound("owner"))
    }

    /// The agents that may dry-run and publish against `connection`, by name, with their approvals.
    pub(crate) async fn acquirers(
        &self,
        connection: &Connection,
    ) -> Result<Vec<(String, StandingAnswer)>> {
        let mut found = Vec::new();
        for agent in self.store.agents_of(connection.owner).await? {
            let policy = self.compiled.of(&self.store, &agent).await?;
            let approval = policy.acquisition(&connection.spec.vendor, self.clock.now());
            found.extend(approval.map(|it| (agent.name, it.clone())));
        }
        Ok(found)
    }

    /// Each tool with its connection. An agent is shown only those that have one.
    pub async fn tools(&self, caller: &Caller) -> Result<Vec<(Tool, Option<Connection>)>> {
        let owner = access::owner_seen_by(caller);
        let connections = self.store.connections(owner).await?;
        let by_vendor: HashMap<_, _> = connections
            .iter()
            .map(|it| ((it.owner, it.spec.vendor.clone()), it))
            .collect();
        let tools = self.store.tools(owner).await?.into_iter().map(|tool| {
            let connection = by_vendor.get(&(tool.owner, tool.name.vendor.clone()));
            (tool, connection.copied().cloned())
        });
        Ok(tools
            .filter(|(_, connection)| connection.is_some() || matches!(caller, Caller::Person(_)))
            .collect())
    }

    pub async fn tool(
        &self,
        person: &Person,
        owner: PersonId,
        name: &str,
    ) -> Result<(Tool, Option<Connection>)> {
        let name = ToolName::parse(name)
            .ok()
            .filter(|_| access::may_see_connections(person, owner));
        let name = name.ok_or(Error::NotFound("tool"))?;
        let tool = self.store.tool(owner, &name).await?;
        let tool = tool.ok_or(Error::NotFound("tool"))?;
        let connection = self.store.connection_to(owner, &tool.name.vendor).await?;
        Ok((tool, connection))
    }

    pub(in crate::service) fn credential_of(
        &self,
        connection: &Connection,
    ) -> Result<Credential, vault::Unreadable> {
        vault::open(
            &self.config.keys,
            &connection.binding(),
            &connection.credential,
        )
    }
}

pub(super) fn managed(person: &Person, found: Option<Connection>) -> Result<Connection> {
    found
        .filter(|it| access::may_manage_connections(person, it.owner))
        .ok_or(Error::NotFound("connection"))
}

/// The connection that a yes to `call` gives a credential to.
pub(super) async fn spec_to_enter(db: &Db, owner: PersonId, call: &Call) -> Result<Spec> {
    match &call.action {
        Action::Connect(proposal) => Ok(proposal.check()?),
        Action::Credential { connection, .. } => Ok(connected(db, owner, connection).await?.spec),
        _ => Err(Error::NotFound("connection")),
    }
}

/// The connection that an agent names.
pub(super) async fn connected(db: &Db, owner: PersonId, vendor: &str) -> Result<Connection> {
    let found = match connection::vendor_name("connection", vendor) {
        Ok(vendor) => db.connection_to(owner, &vendor).await?,
        Err(_) => None,
    };
    found.ok_or(Error::NotConnected)
}
