//! Writes down the asks that time has ended, which wakes those who wait on them.
//!
//! Nothing relies on it being prompt: whoever reads an ask checks its time too.

use super::Asks;
use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::job::{Job, JobKind};
use crate::service::base::parts::in_parts;
use crate::service::{Error, Result};
use crate::store::AT_ONCE;

impl Asks {
    /// Does now what the jobs would do within a second. An ask that cannot be read is logged.
    pub async fn end_due_asks(&self) -> Result<()> {
        for agent in self.store.agents(Viewer::Admin).await? {
            match self.end_due_asks_of(agent.id).await {
                Err(error @ Error::Internal(_)) => error.log(),
                other => other?,
            }
        }
        Ok(())
    }

    /// An ask's own row holds its due time, so making one writes no job. This finds those that are needed.
    pub(in crate::service) async fn schedule_expiry(&self) -> Result<()> {
        for agent in self.store.agents_with_due_asks(self.clock.now()).await? {
            let job = Job::new(JobKind::Expire, agent);
            self.store
                .write(move |tx| async move {
                    tx.hold_briefly().await?;
                    tx.schedule(&job, AT_ONCE).await
                })
                .await?;
        }
        Ok(())
    }

    /// An ask that cannot be ended holds up no other. Its error is given once they are done.
    pub(in crate::service) async fn end_due_asks_of(&self, agent: AgentId) -> Result<()> {
        let mut result = Ok(());
        let due = self.store.due_asks_of(agent, self.clock.now()).await?;
        for batch in in_parts(due) {
            match self.end_asks(agent, batch.clone()).await {
                Err(Error::Internal(_)) => {
                    for ask in batch {
                        result = result.and(self.end_asks(agent, vec![ask]).await);
                    }
                }
                other => other?,
            }
        }
        result
    }

    async fn end_asks(&self, agent: AgentId, asks: Vec<AskId>) -> Result<()> {
        self.locks
            .with_agent(Viewer::Admin, agent, move |locked| async move {
                for ask in asks {
                    locked.ask(ask).await?;
                }
                Ok(())
            })
            .await
    }
}
