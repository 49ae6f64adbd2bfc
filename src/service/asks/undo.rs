//! Cancelling an ask, and Undo, which puts things back as they were before its answer.

use std::time::Duration;

use serde_json::{Value, json};

use super::Asks;
use super::counting::tally_of;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, AskState, CloseReason, State};
use crate::domain::asks::tally::Tally;
use crate::domain::asks::undo::UndoEffect;
use crate::domain::audit::event::actor;
use crate::domain::base::id::{ApprovalId, AskId};
use crate::domain::base::time::{DAY, Timestamp};
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::rules::Effect;
use crate::domain::policy::standing::StandingAnswer;
use crate::service::base::agent_tx::AgentTx;
use crate::service::policy::screening::Screening;
use crate::service::{AskDetails, Caller, Error, Result, access};
use crate::store::{AskSelector, Db};

/// How long Undo can bring back a standing answer that another has replaced.
pub(in crate::service) const REPLACED_LASTS: Duration = DAY.saturating_mul(30);

/// What an Undo did besides opening or closing its ask.
#[derive(Debug, Clone, Default)]
pub(crate) struct Undone {
    /// The standing answers of that card, which are gone, and those that hold again.
    pub removed: Vec<StandingAnswer>,
    pub restored: Vec<StandingAnswer>,
    /// The other asks that were answered with it: taken back, or already picked up.
    pub taken_back: u32,
    pub too_late: u64,
    /// The asks that its standing no had declined unread, and that are open again.
    pub reopened: u32,
    /// The ask had no answer, so nothing was done.
    pub found_nothing: bool,
    /// It concerned only the person's own vote.
    pub only_vote: bool,
    /// The answer had made a connection, which is revoked.
    pub revoked: bool,
}

async fn effect_of_undo(
    db: &Db,
    ask: &Ask,
    tally: Option<&Tally>,
    person: &Person,
    now: Timestamp,
) -> Result<UndoEffect> {
    // In AAP a status never changes once it has been shown, so nobody would wait for a second answer.
    let was_heard = ask.waiting_yes().is_some() && db.aap_has_shown_yes(ask).await?;
    Ok(UndoEffect::of(ask, tally, person, was_heard, now))
}

impl Asks {
    /// Closes an ask that has not been picked up. For a person that is also Undo.
    pub async fn cancel(&self, caller: &Caller, id: AskId) -> Result<AskDetails> {
        if let Caller::Person(person) = caller {
            return Ok(self.undo_or_cancel(person, id, true).await?.0);
        }
        self.with_ask(caller.viewer(), id, |locked, mut ask| async move {
            locked.tx.act_as(actor::AGENT);
            if ask.state.name() != State::Closed {
                locked.close(&mut ask, CloseReason::Cancelled).await?;
            }
            locked.show(ask).await
        })
        .await
    }

    /// Takes back the answer to an ask. Doing so again changes nothing.
    pub(crate) async fn undo(&self, person: &Person, id: AskId) -> Result<(AskDetails, Undone)> {
        self.undo_or_cancel(person, id, false).await
    }

    /// What [`Self::undo`] would do now.
    pub(crate) async fn undo_effect(
        &self,
        person: &Person,
        details: &AskDetails,
    ) -> Result<UndoEffect> {
        let (tally, now) = (details.tally.as_ref(), self.clock.now());
        effect_of_undo(&self.store, &details.ask, tally, person, now).await
    }

    async fn undo_or_cancel(
        &self,
        person: &Person,
        id: AskId,
        may_cancel: bool,
    ) -> Result<(AskDetails, Undone)> {
        let ask = self.show(person.viewer(), id).await?.ask;
        if self.connections.undo_connecting(person, &ask).await? {
            let undone = Undone {
                revoked: true,
                ..Undone::default()
            };
            return Ok((self.show(person.viewer(), id).await?, undone));
        }
        let screening = self.policies.screen_for_undo(&ask).await?;
        let person = person.clone();
        self.with_ask(person.viewer(), id, move |mut locked, mut ask| async move {
            access::check_still_acts(&locked.tx, &person).await?;
            locked.tx.act_as(&person.email);
            if matches!(screening, Screening::Rules(version, _) if version == locked.agent.policy_version) {
                locked.screening = screening;
            }
            let mut undone = Undone::default();
            match locked.undo_effect(&person, &ask).await? {
                UndoEffect::Refused => {
                    let why = "This call has been declined, and that no is not yours to take back.";
                    return Err(Error::Conflict(why.to_owned()));
                }
                UndoEffect::Vote => {
                    locked.take_back_vote(&person.email, &mut ask).await?;
                    undone.only_vote = true;
                }
                UndoEffect::Cancel if may_cancel => {
                    locked.close(&mut ask, CloseReason::Cancelled).await?
                }
                UndoEffect::Cancel | UndoEffect::Nothing => undone.found_nothing = true,
                UndoEffect::Reopen => {
                    undone = locked.put_back(&person, &ask).await?;
                    ask = locked.ask(id).await?;
                    locked.take_answer_back(&person, &mut ask).await?;
                }
                UndoEffect::Close => {
                    if ask.state.name() != State::Closed {
                        locked.close(&mut ask, CloseReason::Undone).await?;
                    }
                    undone = locked.put_back(&person, &ask).await?;
                }
            }
            Ok((locked.show(ask).await?, undone))
        })
        .await
    }
}

impl AgentTx {
    async fn undo_effect(&self, person: &Person, ask: &Ask) -> Result<UndoEffect> {
        let tally = tally_of(&self.tx, &self.agent, ask, self.now).await?;
        effect_of_undo(&self.tx, ask, tally.as_ref(), person, self.now).await
    }

    /// Takes a waiting answer off its ask, which opens again if it was the person's own and closes
    /// otherwise. `false` if the answer stays.
    pub(in crate::service) async fn take_answer_back(
        &self,
        person: &Person,
        ask: &mut Ask,
    ) -> Result<bool> {
        let Some(answer) = ask.state.waiting().cloned() else {
            return Ok(false);
        };
        match self.undo_effect(person, ask).await? {
            UndoEffect::Reopen => {}
            UndoEffect::Vote => return self.take_back_vote(&person.email, ask).await,
            UndoEffect::Close => {
                self.close(ask, CloseReason::Undone).await?;
                self.tx.mark_undone(ask.id, self.now).await?;
                return Ok(true);
            }
            UndoEffect::Cancel | UndoEffect::Nothing | UndoEffect::Refused => return Ok(false),
        }
        if !ask.grounds.reopened_by.contains(&person.id) {
            ask.grounds.reopened_by.push(person.id);
        }
        self.tx.save_ballot(ask).await?;
        // The ask no longer holds the answer, so only this says that there was one to take back.
        let before = json!({ "ask": ask.id, "answer": answer.decision });
        let summary = format!("undid their answer to the ask to {}", ask.call.headline());
        self.record_change(person, summary, before, Value::Null);
        self.open_again(ask).await?;
        self.tx.mark_reopened(ask.id, self.now).await?;
        Ok(true)
    }

    /// Opens an answered ask. `false` if a rule or a standing no then declines it.
    async fn open_again(&self, ask: &mut Ask) -> Result<bool> {
        if self.agent.has_callback {
            self.tx.delete_unsent_deliveries(ask.agent, ask.id).await?;
        }
        self.move_ask(ask, AskState::Open).await?;
        if let Some(ballot) = ask.ballot().cloned() {
            self.save_ballot(ask, ballot).await?;
        }
        let Some(no) = self.findings_of(ask, None).denial else {
            return Ok(true);
        };
        self.decline(ask, no).await?;
        Ok(false)
    }

    /// Puts back all that a person's answer changed besides its own ask.
    async fn put_back(&mut self, person: &Person, ask: &Ask) -> Result<Undone> {
        let (mut undone, answer, ask) = (Undone::default(), ask.state.answer(), ask.id);
        let Some(answer) = answer.filter(|it| it.decided_by.stage == Stage::Person) else {
            return Ok(undone);
        };
        let Some(switches) = self.tx.mark_undone(ask, self.now).await? else {
            return Ok(undone);
        };
        undone.too_late = self.tx.take_picked_up_with(self.agent.id, ask).await?;
        let others = self.tx.answered_with(self.agent.id, ask).await?;
        self.put_policy_back(person, ask, answer, switches, &mut undone)
            .await?;
        // They go last, or the standing no that is being undone would decline them again.
        for other in others {
            let mut other = self.ask(other).await?;
            undone.taken_back += u32::from(self.take_answer_back(person, &mut other).await?);
        }
        Ok(undone)
    }

    async fn put_policy_back(
        &mut self,
        person: &Person,
        ask: AskId,
        answer: &Answer,
        switches: Vec<(ApprovalId, bool)>,
        undone: &mut Undone,
    ) -> Result<()> {
        if answer.approval.is_none() && switches.is_empty() {
            return Ok(());
        }
        for (id, was_on) in switches {
            self.tx.set_ask_every_time(id, was_on).await?;
        }
        let given = self.put_standing_back(ask, answer, undone).await?;
        self.policy_changed().await?;
        // What was found beforehand did not reckon with an earlier answer coming back.
        if !undone.restored.is_empty() {
            self.screening = Screening::None;
        }
        undone.reopened = self.reopen_declined_by(&given).await?;
        // A no that holds again stops what has been asked since.
        if undone.restored.iter().any(|it| it.effect == Effect::Deny) {
            self.enforce_denials(&AskSelector::All, None).await?;
        }
        if !undone.removed.is_empty() || !undone.restored.is_empty() {
            let (before, after) = (in_words(&undone.removed), in_words(&undone.restored));
            self.record_change(person, "undid a standing answer", before, after);
        }
        Ok(())
    }

    /// Removes the standing answers that were given on the card of `ask`, and gives their ids.
    async fn put_standing_back(
        &self,
        ask: AskId,
        answer: &Answer,
        undone: &mut Undone,
    ) -> Result<Vec<ApprovalId>> {
        let standing = self.policy.standing();
        let mut given = self.tx.standing_from(self.agent.id, ask).await?;
        if given.is_empty() {
            // Release 0.1.0 kept no link to the card, nor what was replaced. An approval of its that
            // asks every time stays, since it grants nothing and the switch would go with it.
            let is_own =
                |it: &&StandingAnswer| Some(it.id) == answer.approval && !it.ask_every_time;
            given.extend(standing.iter().filter(is_own).map(|it| (it.id, None)));
        }
        let ids: Vec<_> = given.iter().map(|(id, _)| *id).collect();
        for id in &ids {
            self.tx.delete_standing(*id).await?;
        }
        let is_given = |it: &StandingAnswer| ids.contains(&it.id);
        let (removed, staying): (Vec<_>, Vec<_>) = standing.iter().cloned().partition(is_given);
        undone.removed = removed;
        // If a later answer has replaced this one, undoing that is what brings the earlier one back.
        let later = given.iter().find_map(|(_, later)| *later);
        let replaced = self.tx.replaced_standing(self.agent.id).await?;
        for (earlier, _) in replaced.into_iter().filter(|(_, by)| *by == ask) {
            let is_superseded = staying
                .iter()
                .any(|it| it.is_live(self.now) && it.replaces(&earlier));
            match (is_superseded, later) {
                (true, Some(_)) => self.tx.set_replaced(earlier.id, later, self.now).await?,
                (false, _) if earlier.is_live(self.now) => {
                    self.tx.set_replaced(earlier.id, None, self.now).await?;
                    undone.restored.push(earlier);
                }
                _ => self.tx.delete_standing(earlier.id).await?,
            }
        }
        Ok(ids)
    }

    /// Opens again the asks that the standing noes `removed` declined unread, unless the agent has
    /// heard or something else stops them. Counts those that it opened.
    async fn reopen_declined_by(&self, removed: &[ApprovalId]) -> Result<u32> {
        let mut reopened = 0;
        let was_declined = |no: &Answer| {
            no.decided_by.stage == Stage::Standing
                && no.approval.is_some_and(|id| removed.contains(&id))
        };
        for id in self.uncollected(&AskSelector::All).await? {
            let mut ask = self.ask(id).await?;
            if !ask.state.waiting().is_some_and(was_declined) {
                continue;
            }
            if ask.expires_at <= self.now {
                self.close(&mut ask, CloseReason::Undone).await?;
                continue;
            }
            reopened += u32::from(self.open_again(&mut ask).await?);
        }
        Ok(reopened)
    }
}

fn in_words(answers: &[StandingAnswer]) -> Value {
    let summaries: Vec<_> = answers.iter().map(StandingAnswer::summary).collect();
    json!({ "standing": summaries })
}
