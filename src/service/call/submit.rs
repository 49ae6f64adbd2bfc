//! An agent's call, from its arrival to its reply: decide, wait, and decide again.

use std::sync::Arc;

use tokio::time::Instant;

use super::decide::{Progress, Step, Submission};
use super::matching::{LastMatch, Matched};
use super::packed_reply::PackedReply;
use super::recording::Recording;
use super::wait::Tried;
use crate::domain::accounts::agent::Agent;
use crate::domain::audit::kept::{HASH_PURPOSE, Recordable};
use crate::domain::call::Call;
use crate::domain::call::analysed::AnalysedCall;
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::shares::{Shares, cost};
use crate::service::{Result, Service};
use crate::wire::{Handling, Reply};

impl Service {
    /// Decides `call`, holding it for up to `handling.wait` while a person is asked.
    ///
    /// Dropping the future, as a door does when its client has gone, picks nothing up.
    pub fn submit(
        &self,
        agent: &Agent,
        call: Call,
        handling: Handling,
    ) -> impl Future<Output = Result<Reply>> + Send {
        // An `async fn` would keep the room for its arguments and its steps while it is held.
        let (wait, receiving) = (handling.wait, Box::pin(self.receive(agent, call, handling)));
        async move {
            let deadline = Instant::now() + wait;
            let submission = Arc::new(receiving.await?);
            let attempt = |progress| Box::pin(self.try_call(submission.clone(), progress));
            let reply = self
                .until_decided(&submission.agent, deadline, attempt)
                .await?;
            reply.unpack(&submission.analysed.call.metadata)
        }
    }

    async fn try_call(
        &self,
        submission: Arc<Submission>,
        progress: Progress,
    ) -> Result<Tried<PackedReply>> {
        let shared = submission.clone();
        let decide = move |locked: AgentTx| async move { locked.decide(&shared, progress).await };
        Ok(match self.with_matched(&submission, decide).await? {
            Step::Decided { outcome, replayed } => {
                Tried::Done(Reply::decided(*outcome, &submission.analysed.call, replayed).into())
            }
            Step::Waiting { details, opened } => {
                submission.let_go_of_recording();
                Tried::Waiting {
                    ask: details.ask.id,
                    meanwhile: PackedReply::awaiting(
                        details.view(),
                        opened,
                        !submission.handling.wait.is_zero(),
                    )?,
                    again_at: None,
                }
            }
            Step::Rating { rating, ours } => Tried::Rating {
                submission,
                rating,
                ours,
            },
        })
    }

    /// Does the slow parts of deciding that need no lock.
    pub(in crate::service) async fn receive(
        &self,
        agent: &Agent,
        call: Call,
        handling: Handling,
    ) -> Result<Submission> {
        let call = self.prepare(agent, call, &handling).await?;
        let call = match call.has_schema() {
            true => {
                let check = || call.check_schemas().map(|()| call);
                self.shares
                    .compute(Some(agent.id), Shares::COSTLY, check)
                    .await??
            }
            false => call,
        };
        let policy = self.policies.of(&self.store, agent).await?;
        let (version, now) = (agent.policy_version, self.clock.now());
        let key = self.config.keys.current(HASH_PURPOSE);
        let cost = cost(call.size(), policy.size());
        let read = move || {
            let recordable = Recordable::of(&call, &key);
            let analysed = AnalysedCall::new(call);
            let matched = LastMatch::new(Matched::new(&analysed, &policy, version, now));
            (recordable, analysed, matched)
        };
        let (recordable, analysed, matched) =
            self.shares.compute(Some(agent.id), cost, read).await?;
        Ok(Submission {
            agent: agent.clone(),
            analysed,
            recording: Recording::new(recordable),
            matched,
            handling,
        })
    }
}
