//! What connections add to asking and answering.

use super::{Connections, Error, Result, spec_to_enter};
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::Ask;
use crate::domain::call::{Action, Call, Kind};
use crate::domain::connections::connection::{Connection, Scheme};
use crate::domain::connections::toolbox::VERSION_PREFIX;
use crate::service::access;
use crate::service::base::agent_tx::AgentTx;
use crate::wire::{CredentialInput, Handling};

impl Connections {
    /// Checks what a call says about connections, and adds what askfirst knows of them.
    pub(in crate::service) async fn prepare(
        &self,
        agent: &Agent,
        mut call: Call,
        handling: &Handling,
    ) -> Result<Call> {
        // No door can set these facts, so askfirst made this call itself.
        if call.connection.is_some() {
            return Ok(call);
        }
        let version = call.tool().and_then(|it| it.version.as_ref());
        if version.is_some_and(|it| it.starts_with(VERSION_PREFIX)) {
            let problem = format!(
                "must not start with {VERSION_PREFIX}. A tool of the toolbox runs through POST /v1/tools/{{name}}/run"
            );
            return Err(Error::invalid("version", problem));
        }
        let Some(vendor) = call.vendor() else {
            return Ok(call);
        };
        let existing = self.store.connection_to(agent.owner, vendor).await?;
        // A request that is pinned to an ask opens no other, and is owed that ask's ending.
        let may_open = handling.ask_id.is_none();
        match (&mut call.action, &existing) {
            (Action::Connect(proposal), _) => {
                let spec = proposal.check()?;
                if may_open {
                    self.check_spec(&spec, existing.as_ref())?;
                }
                *proposal = spec.proposal();
            }
            (Action::Acquire { .. } | Action::Credential { .. }, None) if may_open => {
                return Err(Error::NotConnected);
            }
            (Action::Credential { .. }, Some(it)) if it.spec.auth.scheme() == Scheme::None => {
                return Err(Error::invalid(
                    "connection",
                    "has no credential: its scheme is none",
                ));
            }
            _ => {}
        }
        call.connection = existing.as_ref().map(Connection::facts);
        Ok(call)
    }

    /// Does what a yes to `ask` means for a connection, in the answer's transaction.
    pub(in crate::service) async fn on_approve(
        &self,
        locked: &AgentTx,
        person: &Person,
        ask: &Ask,
        credential: Option<CredentialInput>,
    ) -> Result<()> {
        if !matches!(ask.call.kind(), Kind::Connect | Kind::Credential) {
            return match credential {
                Some(_) => Err(Error::invalid(
                    "credential",
                    "applies only to connecting a vendor",
                )),
                None => Ok(()),
            };
        }
        let owner = locked.agent.owner;
        access::check_connection_manager(person, owner)?;
        let spec = spec_to_enter(&locked.tx, owner, &ask.call).await?;
        self.enter(&locked.tx, owner, spec, person, credential, Some(ask.id))
            .await
            .map(drop)
    }
}
