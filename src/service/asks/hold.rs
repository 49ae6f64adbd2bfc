//! Holds a request while its ask is open.

use tokio::time::Instant;

use super::Asks;
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::State;
use crate::domain::base::id::AskId;
use crate::service::{Error, Result, access};

impl Asks {
    /// Drops `waiting` as soon as the agent's key ends, it is suspended or deleted, or the server is paused.
    pub(in crate::service) async fn unless_stopped<T>(
        &self,
        agent: &Agent,
        waiting: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let stopped = async {
            let mut settings = self.store.wakeups().on_settings(agent.id);
            loop {
                if let Err(refusal) = Box::pin(self.check_not_stopped(agent)).await {
                    return refusal;
                }
                tokio::select! {
                    _ = settings.changed() => {}
                    () = self.clock.reaches(agent.key.and_then(|it| it.expires_at)) => {}
                }
            }
        };
        tokio::select! {
            biased;
            done = waiting => done,
            refusal = stopped => Err(refusal),
        }
    }

    pub(in crate::service) async fn check_not_stopped(&self, arrived: &Agent) -> Result<()> {
        self.store.check_schema()?;
        let current = self.store.live_agent(arrived.id).await?;
        let current = current.ok_or(Error::Unauthorized)?;
        access::check_still_admitted(&self.store, arrived, &current, self.clock.now()).await?;
        access::check_not_paused(&current)
    }

    /// Waits until the ask is no longer open. `false` means that the deadline or a shutdown came first.
    pub(in crate::service) async fn hold(&self, ask: AskId, deadline: Instant) -> Result<bool> {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        let mut subscription = self.store.wakeups().on_ask(ask);
        while let Some((_, State::Open)) = self.store.ask_head(ask).await? {
            tokio::select! {
                () = subscription.changed() => {}
                () = tokio::time::sleep_until(deadline) => return Ok(false),
                () = self.shutdown.cancelled() => return Ok(false),
            }
        }
        Ok(true)
    }
}
