//! What a new version of a tool means for the asks to run it.

use super::Toolbox;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{Ask, CloseReason, State};
use crate::domain::base::id::PersonId;
use crate::domain::connections::toolbox::{ToolChange, ToolName};
use crate::domain::policy::rules::{Entry, EntryType};
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result};
use crate::store::AskSelector;

impl Toolbox {
    /// Closes the asks for earlier versions of a tool, since no run could pick their answers up.
    /// It locks one agent at a time, so that publishing holds up none that has no such ask.
    pub(super) async fn close_outdated(&self, owner: PersonId, name: &ToolName) -> Result<()> {
        let family = Entry::exact(EntryType::Tool, &name.to_string()).family();
        for agent in self.store.agents_asking(owner, &family).await? {
            let (name, among) = (name.clone(), AskSelector::Family(family.clone()));
            let close = move |locked: AgentTx| async move {
                let Some(tool) = locked.tx.tool(locked.agent.owner, &name).await? else {
                    return Ok(());
                };
                for (id, _) in locked.tx.live_asks(agent, &among).await? {
                    let mut ask = locked.ask(id).await?;
                    if ask.due_at().is_some() && tool.has_replaced(&ask.call) {
                        locked.close(&mut ask, CloseReason::ToolChanged).await?;
                    }
                }
                Ok(())
            };
            match self.locks.with_agent(Viewer::Admin, agent, close).await {
                Ok(()) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// How the tool that an open ask would run differs from its version before, if it had one.
    pub(crate) async fn change_behind(&self, ask: &Ask) -> Result<Option<ToolChange>> {
        let is_of_toolbox = ask.state.name() == State::Open && ask.call.vendor_request().is_some();
        let called = ask.call.tool().filter(|_| is_of_toolbox);
        let Some(name) = called.and_then(|it| ToolName::parse(&it.tool).ok()) else {
            return Ok(None);
        };
        let Some(agent) = self.store.live_agent(ask.agent).await? else {
            return Ok(None);
        };
        let tool = self.store.tool(agent.owner, &name).await?;
        let tool = tool.filter(|it| !it.has_replaced(&ask.call));
        let earlier = self.store.earlier_definition(agent.owner, &name).await?;
        Ok(tool
            .zip(earlier)
            .map(|(tool, earlier)| ToolChange::of(&earlier, &tool)))
    }
}
