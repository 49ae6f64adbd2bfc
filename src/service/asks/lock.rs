//! A transaction on one ask, under its agent's lock.

use futures_util::future::BoxFuture;

use super::Asks;
use super::counting::tally_of;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::AskId;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result, access};

impl Asks {
    /// Runs `work` on an ask that `viewer` may see, under its agent's lock.
    pub(in crate::service) fn with_ask<'a, T, F>(
        &'a self,
        viewer: Viewer,
        id: AskId,
        work: impl FnOnce(AgentTx, Ask) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let (agent, _) = self
                .store
                .ask_head(id)
                .await?
                .ok_or(Error::NotFound("ask"))?;
            // A member may see the ask without seeing its agent.
            let locker = match viewer {
                Viewer::Member(_) => Viewer::Admin,
                _ => viewer,
            };
            let on_ask = move |locked: AgentTx| async move {
                let ask = locked.ask_seen_by(viewer, id).await?;
                work(locked, ask).await
            };
            match self.locks.with_agent(locker, agent, on_ask).await {
                // The ask is not the viewer's, or its agent was deleted, which ended it.
                Err(Error::NotFound("agent")) => {
                    let refusal = self.show(viewer, id).await?.ask.state.refusal();
                    Err(refusal.map_or(Error::NotFound("ask"), Error::from))
                }
                done => done,
            }
        })
    }
}

impl AgentTx {
    fn ask_seen_by(&self, viewer: Viewer, id: AskId) -> BoxFuture<'_, Result<Ask>> {
        Box::pin(async move {
            let ask = self.ask(id).await?;
            let tally = tally_of(&self.tx, &self.agent, &ask, self.now).await?;
            match access::may_see_ask(&self.tx, viewer, &self.agent, tally.as_ref()).await? {
                true => Ok(ask),
                false => Err(Error::NotFound("ask")),
            }
        })
    }
}
