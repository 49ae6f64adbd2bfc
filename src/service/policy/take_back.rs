//! Keeps open asks and uncollected answers in step with a changing policy.
//!
//! Taken back means taken back at once: each of these runs in the transaction that makes the change.

use super::Policies;
use super::entry_matcher::EntryMatcher;
use super::screening::{AskFindings, Screening};
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::asks::ask::{Ask, AskState, CloseReason, State};
use crate::domain::base::id::{AgentId, ApprovalId, AskId};
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::PolicyMatch;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Outcome;
use crate::domain::policy::rules::{Effect, Entry};
use crate::domain::policy::standing::StandingAnswer;
use crate::service::Result;
use crate::service::base::agent_tx::AgentTx;
use crate::store::AskSelector;

impl Policies {
    /// Declines the asks that the standing no `id` left for later. That no holds whatever happens
    /// here, so a failure is only logged.
    pub(in crate::service) async fn decline_later(
        &self,
        agent: AgentId,
        id: ApprovalId,
        later: Vec<Vec<AskId>>,
    ) {
        for part in later {
            let decline = move |locked: AgentTx| async move {
                let Some(no) = locked.policy.standing().iter().find(|it| it.id == id) else {
                    return Ok(());
                };
                for ask in part {
                    let mut ask = locked.ask(ask).await?;
                    if ask.state.name() == State::Open && no.holds_for(&ask.call, locked.now) {
                        let no = Answer::from_denial(PolicyMatch::Standing(no), locked.now);
                        locked.decline(&mut ask, no).await?;
                    }
                }
                Ok(())
            };
            let declined = self.locks.with_agent(Viewer::Admin, agent, decline);
            declined.await.unwrap_or_else(|error| error.log());
        }
    }
}

impl AgentTx {
    pub async fn close(&self, ask: &mut Ask, reason: CloseReason) -> Result<()> {
        let closed = ask.state.close(reason, self.now)?;
        self.move_ask(ask, closed).await
    }

    /// Gives `ask` a no that may have been worked out earlier, as of now.
    pub(in crate::service) async fn decline(&self, ask: &mut Ask, mut no: Answer) -> Result<()> {
        no.decided_at = self.now;
        self.move_ask(ask, AskState::Answered(no)).await
    }

    /// Closes every ask `among` these that is open or uncollected, and stops their replays.
    pub(crate) async fn close_all(&self, among: &AskSelector, reason: CloseReason) -> Result<()> {
        self.close_all_but(None, among, reason).await
    }

    /// [`Self::close_all`], leaving the ask `spared` as it is.
    pub(crate) async fn close_all_but(
        &self,
        spared: Option<AskId>,
        among: &AskSelector,
        reason: CloseReason,
    ) -> Result<()> {
        for (id, _) in self.tx.live_asks(self.agent.id, among).await? {
            let mut ask = self.ask(id).await?;
            if ask.due_at().is_some() && Some(id) != spared {
                self.close(&mut ask, reason).await?;
            }
        }
        self.void_replays(among).await
    }

    /// Stores a standing answer given on the card of `ask`, in place of any that it replaces.
    /// Gives the number of other open asks that it declined.
    pub(crate) async fn make_stand(&mut self, standing: StandingAnswer, ask: AskId) -> Result<u32> {
        let all = self.policy.standing().iter();
        for earlier in all.filter(|it| standing.replaces(it)) {
            self.tx
                .set_replaced(earlier.id, Some(ask), self.now)
                .await?;
        }
        self.tx.insert_standing(&standing).await?;
        self.tx.set_standing_ask(standing.id, ask).await?;
        self.policy_changed().await?;
        match standing.effect {
            Effect::Deny => {
                let among = EntryMatcher::of(&standing.entry, None)?.among();
                self.enforce_denials(&among, Some((ask, &standing))).await
            }
            Effect::Allow | Effect::Escalate => Ok(0),
        }
    }

    /// Removes a standing answer, and closes the uncollected answers that say the same.
    pub async fn withdraw(&mut self, standing: &StandingAnswer) -> Result<()> {
        self.tx
            .delete_replaced_by(self.agent.id, standing.id)
            .await?;
        self.tx.delete_standing(standing.id).await?;
        self.policy_changed().await?;
        let decision = match standing.effect {
            Effect::Deny => Choice::Decline,
            Effect::Allow | Effect::Escalate => Choice::Approve,
        };
        let reach = EntryMatcher::of(&standing.entry, standing.session.as_deref())?;
        self.void_answers(&reach, decision).await
    }

    /// Sets Ask every time on each approval of the tool that `entry` names, and gives those that it moved.
    pub(crate) async fn set_switch(&mut self, entry: &Entry, on: bool) -> Result<Vec<ApprovalId>> {
        let policy = self.policy.clone();
        let mut moved = Vec::new();
        for it in policy.standing() {
            if it.effect == Effect::Allow && it.entry.shares_name(entry) && it.ask_every_time != on
            {
                self.tx.set_ask_every_time(it.id, on).await?;
                moved.push(it.id);
            }
        }
        if !moved.is_empty() {
            self.policy_changed().await?;
            if on {
                let reach = EntryMatcher::of(&entry.widened(), None)?;
                self.void_answers(&reach, Choice::Approve).await?;
            }
        }
        Ok(moved)
    }

    /// What today's policy says of a live ask. `new_no` is all that has changed, if given.
    pub(in crate::service) fn findings_of(
        &self,
        ask: &Ask,
        new_no: Option<&StandingAnswer>,
    ) -> AskFindings {
        let known = match (&self.screening, new_no) {
            (Screening::Rules(_, found), None) => {
                found.get(&ask.id).filter(|it| it.hold_for(ask)).cloned()
            }
            (Screening::StandingNo(found, _), Some(new_no)) if ask.live_edit().is_none() => {
                found.get(&ask.id).map(|covers| AskFindings {
                    denial: (*covers && new_no.holds_for(&ask.call, self.now))
                        .then(|| Answer::from_denial(PolicyMatch::Standing(new_no), self.now)),
                    terms: Vec::new(),
                    edit: None,
                    untouched_in: None,
                })
            }
            _ => None,
        };
        known.unwrap_or_else(|| AskFindings::of(ask, &self.policy, self.now))
    }

    /// Applies today's policy to the live asks: an open ask that is stopped is declined, such a yes
    /// is closed, so is a no whose rule has gone, and the rest must meet today's approvals. Counts the declined.
    /// `new_no` is a
    /// standing no that has just been given, and the ask that it was given on, which is left alone.
    pub(crate) async fn enforce_denials(
        &self,
        among: &AskSelector,
        new_no: Option<(AskId, &StandingAnswer)>,
    ) -> Result<u32> {
        let (except, new_no) = new_no.unzip();
        let mut declined = 0;
        let live = self.tx.live_asks(self.agent.id, among).await?;
        let with_ballots = self.tx.live_ballots_of(self.agent.id).await?;
        // Reading an ask costs what its call does, so those that are known to stay are left unread.
        let stays = |id: &AskId, state: &State| match &self.screening {
            _ if with_ballots.contains(id) => false,
            Screening::Rules(_, found) => found
                .get(id)
                .is_some_and(|it| it.untouched_in == Some(*state)),
            Screening::StandingNo(found, _) => {
                *state == State::Open && found.get(id) == Some(&false)
            }
            _ => false,
        };
        let touched = Vec::from_iter(
            live.into_iter()
                .filter(|(id, state)| Some(*id) != except && !stays(id, state)),
        );
        for (id, state) in touched {
            if let (Screening::StandingNo(_, later), State::Open) = (&self.screening, state)
                && later.contains(&id)
            {
                declined += 1;
                continue;
            }
            let mut ask = self.ask(id).await?;
            let AskFindings {
                denial,
                terms,
                edit,
                ..
            } = self.findings_of(&ask, new_no);
            let (edit_refusal, edit_terms) = edit
                .map(|(_, it)| (it.refusal, it.terms))
                .unwrap_or_default();
            let is_void = |answer: &Answer| match answer.decision {
                Choice::Approve => denial.is_some() || edit_refusal.is_some(),
                Choice::Decline => {
                    new_no.is_none() && denial.is_none() && answer.decided_by.stage == Stage::Rule
                }
            };
            match (&ask.state, &denial) {
                (AskState::Open, Some(no)) => {
                    self.decline(&mut ask, no.clone()).await?;
                    declined += 1;
                }
                (AskState::Answered(answer), _) if is_void(answer) => {
                    self.close(&mut ask, CloseReason::Withdrawn).await?
                }
                // A no is among them, since Undo may open its ask again.
                (AskState::Open | AskState::Answered(_), _) if new_no.is_none() => {
                    self.apply_terms(&mut ask, terms, edit_terms).await?
                }
                _ => {}
            }
        }
        Ok(declined)
    }

    /// The asks `among` these whose answers wait to be picked up.
    pub(in crate::service) async fn uncollected(&self, among: &AskSelector) -> Result<Vec<AskId>> {
        let mut live = self.tx.live_asks(self.agent.id, among).await?;
        live.retain(|(_, state)| *state == State::Answered);
        Ok(live.into_iter().map(|(id, _)| id).collect())
    }

    /// Makes the finished calls `among` these replay that their answers were taken back.
    async fn void_replays(&self, among: &AskSelector) -> Result<()> {
        let instead = Outcome::taken_back();
        Ok(self.tx.void_replays(self.agent.id, among, &instead).await?)
    }

    async fn void_answers(&self, reach: &EntryMatcher, decision: Choice) -> Result<()> {
        for id in self.uncollected(&reach.among()).await? {
            let is_covered = match &self.screening {
                Screening::Answers(entry, session, found)
                    if (&**entry, session) == (&reach.entry, &reach.session) =>
                {
                    found.get(&id).copied()
                }
                _ => None,
            };
            if is_covered == Some(false) {
                continue;
            }
            let mut ask = self.ask(id).await?;
            if ask.state.waiting().map(|it| it.decision) == Some(decision)
                && is_covered.unwrap_or_else(|| reach.covers(&AnalysedCall::new(ask.call.clone())))
            {
                self.close(&mut ask, CloseReason::Withdrawn).await?;
            }
        }
        self.void_replays(&reach.named()).await
    }
}
