//! What becomes of connections when their owner leaves, or an agent gets another owner.

use serde_json::json;

use super::Connections;
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::CloseReason;
use crate::domain::audit::event::Event;
use crate::domain::connections::connection::vault::{self, Binding};
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result};
use crate::store::{AskSelector, Tx};

impl Connections {
    /// Gives `heir` the connections of `leaver` with their tools, and names the vendors. Where `heir`
    /// has a connection of the same name already, theirs stays as it is.
    pub(in crate::service) async fn hand_on_connections(
        &self,
        tx: &Tx,
        by: &Person,
        leaver: &Person,
        heir: &Person,
    ) -> Result<Vec<String>> {
        let (mut moved, now) = (Vec::new(), self.clock.now());
        for connection in tx.connections(Some(leaver.id)).await? {
            let spec = &connection.spec;
            if tx.connection_to(heir.id, &spec.vendor).await?.is_some() {
                continue;
            }
            // A credential is sealed for its owner. One that no longer opens must be entered again anyway.
            let binding = Binding::connection(connection.id, heir.id, spec);
            let sealed = match self.credential_of(&connection) {
                Ok(credential) => vault::seal(&self.config.keys, &binding, &credential),
                Err(_) => connection.credential.clone(),
            };
            if !tx
                .move_connection(&connection, heir.id, &sealed, now)
                .await?
            {
                return Err(Error::Conflict(format!(
                    "The credential of {} is being renewed, so nothing was changed. Try again in a moment.",
                    spec.name
                )));
            }
            let summary = format!("gave the connection {} to {}", spec.name, heir.email);
            let event = Event::setting(None, &by.email, summary, now).about(heir.id);
            tx.record(event.changing(
                json!({ "owner": leaver.email }),
                json!({ "owner": heir.email }),
            ));
            moved.push(spec.vendor.clone());
        }
        for tool in tx.tools(Some(leaver.id)).await? {
            if moved.contains(&tool.name.vendor) {
                tx.move_tool(&tool, heir.id).await?;
            }
        }
        Ok(moved)
    }
}

impl AgentTx {
    /// Ends the agent's yeses and asks for its owner's connections, but for the vendors in `kept`.
    /// They were given for one account at the vendor, and must not reach the next owner's.
    pub(in crate::service) async fn leave_connections(&mut self, kept: &[String]) -> Result<()> {
        self.drop_yeses(|it| {
            it.vendor
                .as_ref()
                .is_some_and(|vendor| !kept.contains(vendor))
        })
        .await?;
        for connection in self.tx.connections(Some(self.agent.owner)).await? {
            let vendor = connection.spec.vendor;
            if !kept.contains(&vendor) {
                self.close_all(&AskSelector::Vendor(vendor), CloseReason::Revoked)
                    .await?;
            }
        }
        Ok(())
    }
}
