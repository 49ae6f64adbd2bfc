//! The first start on a database that has come from a backup.

use super::Record;
use super::chain::Chain;
use crate::domain::accounts::pause::Pause;
use crate::domain::asks::ask::CloseReason;
use crate::domain::audit::event::{Event, actor};
use crate::domain::policy::outcome::Outcome;
use crate::service::Result;
use crate::store::{AskSelector, Tx};

impl Record {
    /// Ends whatever may be used only once, since it may have been used after the backup was made,
    /// and pauses the server, since keys and yeses that were taken away since then are back.
    /// It is one transaction, so of replicas that start together none serves before it is done.
    pub(in crate::service) async fn finish_restore(&self) -> Result<()> {
        let this = self.clone();
        let closed = self.store.write(move |tx| async move {
            match tx.take_restore_mark().await? {
                true => this.close_uncollected(&tx).await.map(Some),
                false => Ok(None),
            }
        });
        if let Some(closed) = closed.await? {
            tracing::warn!(
                closed,
                "restored from a backup; uncollected answers were closed, and the server is paused until an admin resumes it in the console"
            );
        }
        Ok(())
    }

    async fn close_uncollected(&self, tx: &Tx) -> Result<u32> {
        tx.act_as(actor::ASKFIRST);
        let (mut closed, reason) = (0, CloseReason::Restored);
        for locked in self.locks.lock_agents(tx, None).await? {
            let agent = &locked.agent;
            for id in locked.uncollected(&AskSelector::All).await? {
                let mut ask = locked.ask(id).await?;
                if ask.state.waiting().is_some() {
                    locked.close(&mut ask, reason).await?;
                    closed += 1;
                }
            }
            let instead = Outcome::closed(None, reason.in_words());
            tx.void_replays(agent.id, &AskSelector::All, &instead)
                .await?;
        }
        tx.delete_approved_aap_requests().await?;
        tx.end_all_sign_ins().await?;
        let at = self.clock.now();
        tx.set_pause(Some(&Pause { at, by: None })).await?;
        let summary = "The database was restored from a backup, and all agents are paused";
        let mut event = Event::setting(None, "", summary, at);
        event.detail.person = None;
        tx.record(event);
        let mut chain = Chain::lock(tx, &self.config.keys, at).await?;
        chain.mark_restore(at).await?;
        Ok(closed)
    }
}
