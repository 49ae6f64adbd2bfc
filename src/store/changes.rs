//! Applies the changes of a decision: in a transaction, or on PostgreSQL in a batch that needs no lock.

use futures_util::future::BoxFuture;

use super::asks::ask::{self, ANSWER_ASK, END_ASK, OPEN_ASK};
use super::asks::rows::{self, KEEP_BRIEF};
use super::audit::decisions::{self, RECORD};
use super::call::replays::{self, SAVE_REPLAY};
use super::engine::postgres::batch::{Member, Write};
use super::engine::value::Value;
use super::{AT_ONCE, Db, Named, Result, Store, StoreError, Tx, Writer};
use crate::domain::audit::decision::Report;
use crate::domain::base::job::{Job, JobKind};
use crate::domain::changes::{Change, Changes};

/// A call larger than this keeps to a transaction of its own, where it delays nobody.
const LARGEST_IN_A_BATCH: usize = 64 << 10;

/// What became of changes that were decided without the agent's lock.
pub(crate) enum Applied<T> {
    Done(T),
    /// The agent has changed since it was read, or is locked. Nothing was applied.
    Stale,
    /// Nothing was applied, and trying again without the lock would be no use.
    NeedsLock,
}

impl Write {
    /// The statement that makes one such write. `batch::APPLY` makes many.
    fn sql(self) -> Named {
        match self {
            Self::OpenAsk => OPEN_ASK,
            Self::KeepBrief => KEEP_BRIEF,
            Self::Record => RECORD,
            Self::AnswerAsk => ANSWER_ASK,
            Self::EndAsk => END_ASK,
            Self::SaveReplay => SAVE_REPLAY,
        }
    }
}

/// The writes that make one of the usual changes. Any other has none.
fn writes_of(change: &Change, of: &Changes) -> Result<Vec<(Write, Vec<Value>)>> {
    let mut writes = Vec::new();
    match change {
        Change::OpenAsk(ask, search) => {
            let (row, size) = ask::new_row(ask, search)?;
            writes.push((Write::OpenAsk, row));
            writes.extend(rows::brief_row(ask, size)?.map(|row| (Write::KeepBrief, row)));
        }
        Change::MoveAsk(ask, from) => {
            let (write, row, search) = ask::moved_row(ask, *from)?;
            // The record copies the search text from the ask's row, so it goes first.
            if let Some(status) = ask.final_status() {
                let report = Report::at_first(&ask.call, status, of.now);
                let record = decisions::asked_row(ask, report.as_ref(), &search)?;
                writes.push((Write::Record, record));
            }
            writes.push((write, row));
        }
        Change::RecordUnasked {
            id,
            status,
            unasked,
            search,
            report,
        } => {
            let row =
                decisions::unasked_row(*id, of.agent, *status, unasked, search, report.as_ref());
            writes.push((Write::Record, row?));
        }
        Change::SaveReplay {
            key,
            call,
            fingerprint,
            outcome,
            until,
        } => {
            let row = replays::row(of.agent, key, call, fingerprint, outcome.as_deref(), *until);
            writes.push((Write::SaveReplay, row?));
        }
        _ => {}
    }
    Ok(writes)
}

/// `None` unless they are small, usual, and about one ask at most. The parts of a batch's statement
/// run in no fixed order, so it cannot end one ask and open another for the same call.
fn for_a_batch(changes: Changes) -> Result<Option<Member>> {
    let (mut writes, mut asks) = (Vec::new(), 0);
    for change in &changes.list {
        if let Change::OpenAsk(ask, _) | Change::MoveAsk(ask, _) = change {
            asks += 1;
            if asks > 1 || ask.call.size() > LARGEST_IN_A_BATCH {
                return Ok(None);
            }
        }
        match writes_of(change, &changes)? {
            none if none.is_empty() => return Ok(None),
            some => writes.extend(some),
        }
    }
    Ok((!changes.needs_lock).then_some(Member {
        agent: changes.agent,
        revision: changes.revision,
        opened: changes.opened,
        writes,
        events: changes.events,
    }))
}

impl Store {
    /// Runs `decide`, which reads and gives a reply and changes, and applies those if what it read
    /// still holds. On SQLite it always does, since `decide` runs on the writer. So it must await
    /// nothing but its reads.
    pub(crate) fn decide_and_apply<'a, T, E, F>(
        &'a self,
        decide: impl FnOnce(Db) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<Applied<T>, E>>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<(T, Option<Changes>), E>> + Send + 'static,
    {
        let Writer::Postgres(postgres) = &self.writer else {
            // It waits here until `commit`, in `sqlite/writer.rs`, has synced its group.
            return self.write(move |tx| async move {
                let (reply, changes) = decide(Db::clone(&tx)).await?;
                if let Some(changes) = changes {
                    tx.apply(changes).await?;
                }
                Ok(Applied::Done(reply))
            });
        };
        Box::pin(async move {
            let (reply, changes) = decide(self.db.clone()).await?;
            let Some(changes) = changes.filter(|it| !it.list.is_empty()) else {
                return Ok(Applied::Done(reply));
            };
            let Some(member) = for_a_batch(changes)? else {
                return Ok(Applied::NeedsLock);
            };
            // It waits here until `serve`, in `postgres/batch.rs`, has sent its batch.
            Ok(match postgres.apply(member).await? {
                true => Applied::Done(reply),
                false => Applied::Stale,
            })
        })
    }
}

impl Tx {
    /// The caller decided the changes under the agent's lock, or on SQLite's writer.
    pub(crate) fn apply(&self, changes: Changes) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            for change in &changes.list {
                self.apply_one(change, &changes).await?;
            }
            if changes.opened != 0 {
                self.count_open_asks(changes.agent, changes.opened).await?;
            }
            changes.events.into_iter().for_each(|it| self.record(it));
            Ok(())
        })
    }

    async fn apply_one(&self, change: &Change, of: &Changes) -> Result<()> {
        match change {
            Change::OpenAsk(..)
            | Change::MoveAsk(..)
            | Change::RecordUnasked { .. }
            | Change::SaveReplay { .. } => {
                for (write, row) in writes_of(change, of)? {
                    if self.count_changed(write.sql(), row).await? != 1 {
                        return Err(StoreError::changed_meanwhile());
                    }
                }
                Ok(())
            }
            Change::Spend(spend) => self.spend(of.agent, spend, of.now).await,
            Change::SaveBallot(ask) => {
                self.save_ballot(ask).await?;
                self.schedule(&Job::new(JobKind::Canvass, ask.id), AT_ONCE)
                    .await
            }
            Change::QueueCallback(delivery) => self.queue_delivery(delivery).await,
            Change::ClearObjections(call) => self.clear_objections(of.agent, call).await,
            Change::StartRating {
                id,
                fingerprint,
                session,
                lease_until,
            } => {
                self.insert_rating(*id, of.agent, fingerprint, session.as_deref(), *lease_until)
                    .await
            }
            Change::CloseRating(id, ruling) => self.set_ruling(*id, ruling, false).await,
            Change::EndStreak(session) => self.end_streak(of.agent, session.as_deref()).await,
            Change::EndNegotiation(session) => {
                self.delete_negotiation(of.agent, session.as_deref()).await
            }
        }
    }
}
