//! A person, or an application's own user, answers an ask.

use super::Asks;
use crate::domain::asks::answer::{Answer, Choice, Scope};
use crate::domain::asks::answerer::{Answerer, Who};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::asks::ballot::Term;
use crate::domain::asks::cause::Cause;
use crate::domain::asks::draft::Draft;
use crate::domain::asks::offers::Offers;
use crate::domain::audit::event::actor;
use crate::domain::base::id::{ApprovalId, AskId};
use crate::domain::base::time::Timestamp;
use crate::domain::changes::{Change, Changes};
use crate::domain::policy::Policy;
use crate::domain::policy::rules::{Effect, Entry, Matcher};
use crate::domain::policy::standing::StandingAnswer;
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::shares::{SMALL, Shares};
use crate::service::connections::Connections;
use crate::service::policy::screening::{EditFindings, Screening};
use crate::service::{AskDetails, Error, Result, access};
use crate::store::{AnswerRows, Applied, Db};
use crate::wire::{AnswerRequest, CredentialInput};

#[derive(Debug, Clone)]
pub struct Answered {
    pub shown: AskDetails,
    /// A request was being held on the ask by this replica, so the agent needs no telling.
    pub was_awaited: bool,
}

impl Asks {
    /// Every way of answering goes through this. The first answer wins.
    pub async fn answer(
        &self,
        by: &Answerer,
        id: AskId,
        request: AnswerRequest,
    ) -> Result<Answered> {
        match self.answer_with(by, id, request, Vec::new()).await {
            Err(Error::Refused(why)) if by.account().is_none() => {
                Err(why.as_its_user_sees_it().into())
            }
            answered => Ok(answered?.0),
        }
    }

    /// Answers the ask, and in the same transaction gives the agent's `others` that decision, note and time
    /// limit, each for its own call alone. Counts those of them that were still open.
    pub(crate) async fn answer_with(
        &self,
        by: &Answerer,
        id: AskId,
        request: AnswerRequest,
        others: Vec<AskId>,
    ) -> Result<(Answered, usize)> {
        if let Who::User(pass) = &by.who {
            Box::pin(self.check_users_answer(pass, id, &request)).await?;
        }
        let alike = AnswerRequest {
            scope: Some(Scope::Once),
            note: request.note.clone(),
            seconds: request.seconds,
            ..AnswerRequest::new(request.decision)
        };
        let (alike, _) = alike.into_draft(&self.config.limits)?;
        let (draft, credential) = request.into_draft(&self.config.limits)?;
        if others.is_empty()
            && credential.is_none()
            && let Some(answered) = self.answer_without_lock(by, id, &draft).await?
        {
            return Ok((answered, 0));
        }
        self.check_against_schemas(by, id, &draft).await?;
        let mut later = Vec::new();
        let screening = match (draft.decision, draft.scope, &draft.args) {
            (Choice::Approve, _, None) | (Choice::Decline, Some(Scope::Once), _) => Screening::None,
            (Choice::Approve, _, Some(args)) => {
                let ask = self.show(by.viewer(), id).await?.ask;
                self.policies.screen_edit(ask, args.clone()).await?
            }
            (Choice::Decline, ..) => {
                let AskDetails { ask, offers, .. } = self.show(by.viewer(), id).await?;
                let deny = offers.previews.deny.as_ref();
                self.policies.screen_for_no(&ask, deny, &mut later).await?
            }
        };
        let (this, answerer) = (self.clone(), by.clone());
        let work = move |mut locked: AgentTx, ask: Ask| async move {
            locked.admit_answerer(&answerer, id).await?;
            locked.screening = screening;
            let (was_awaited, mut count) = (this.is_awaited(id), 0);
            // They go first, or a standing no would decline them unread.
            for other in others.into_iter().filter(|other| *other != id) {
                let other = locked.ask(other).await?;
                if other.state.refusal().is_none() && ask.ballot().or(other.ballot()).is_none() {
                    locked.tx.set_answered_with(other.id, id).await?;
                    locked
                        .answer(&this.connections, &answerer, other, &alike, None)
                        .await?;
                    count += 1;
                }
            }
            let ask = locked
                .answer(&this.connections, &answerer, ask, &draft, credential)
                .await?;
            let shown = locked.show(ask).await?;
            Ok((Answered { shown, was_awaited }, count))
        };
        let (answered, count) = self.with_ask(by.viewer(), id, work).await?;
        let ask = &answered.shown.ask;
        let standing = ask.state.answer().and_then(|it| it.approval);
        if let Some(no) = standing.filter(|_| !later.is_empty()) {
            // In a task, so that it goes on even if this client has gone.
            let (policies, agent) = (self.policies.clone(), ask.agent);
            tokio::spawn(async move { policies.decline_later(agent, no, later).await }).await?;
        }
        if let Some(person) = by.account() {
            self.connections.settle_alike(person, ask).await;
        }
        Ok((answered, count))
    }

    /// Reads, decides and applies the usual answer, which covers one small call and changes nothing
    /// else. `None` for any other, or if the agent has changed meanwhile. That takes the agent's lock.
    async fn answer_without_lock(
        &self,
        by: &Answerer,
        id: AskId,
        draft: &Draft,
    ) -> Result<Option<Answered>> {
        let Some(account) = by.account().map(|it| it.id) else {
            return Ok(None);
        };
        let stands =
            draft.scope.is_some_and(|it| it != Scope::Once) || draft.ask_every_time.is_some();
        if stands || draft.args.is_some() || draft.values.is_some() {
            return Ok(None);
        }
        let (this, by, draft) = (self.clone(), by.clone(), draft.clone());
        let read_and_decide = move |db: Db| async move {
            let rows = db.answer_rows(id, account, SMALL as u32).await?;
            let policy = rows
                .as_ref()
                .and_then(|it| this.compiled.if_compiled(&it.agent));
            let Some((mut rows, policy)) = rows.zip(policy) else {
                return Ok((None, None));
            };
            let changes = decide_once(&mut rows, &by, &draft, &policy, this.clock.now())?;
            changes.iter().try_for_each(|it| this.locks.admit(it))?;
            let answered = changes
                .is_some()
                .then(|| (rows, policy, this.is_awaited(id)));
            Ok::<_, Error>((answered, changes))
        };
        let Applied::Done(Some((rows, policy, was_awaited))) =
            self.store.decide_and_apply(read_and_decide).await?
        else {
            return Ok(None);
        };
        let shown = self
            .locks
            .details(&self.store, rows.ask, &rows.agent, &policy)
            .await?;
        Ok(Some(Answered { shown, was_awaited }))
    }

    /// The agent wrote the schema, so this runs under no lock. An ask's call never changes meanwhile.
    async fn check_against_schemas(&self, by: &Answerer, id: AskId, draft: &Draft) -> Result<()> {
        let (args, values) = (draft.args.clone(), draft.values.clone());
        if draft.decision == Choice::Decline || (args.is_none() && values.is_none()) {
            return Ok(());
        }
        let Ask { call, state, .. } = self.show(by.viewer(), id).await?.ask;
        match state.refusal() {
            _ if !call.has_schema() => return Ok(()),
            Some(refusal) => return Err(refusal.into()),
            None => {}
        }
        let check = move || {
            values.iter().try_for_each(|it| call.check_values(it))?;
            args.iter().try_for_each(|it| call.check_edited(it))
        };
        Ok(self.shares.compute(None, Shares::COSTLY, check).await??)
    }
}

/// `None` unless `by` may answer an open ask that takes no votes, and their answer is for that call alone.
fn decide_once(
    rows: &mut AnswerRows,
    by: &Answerer,
    draft: &Draft,
    policy: &Policy,
    now: Timestamp,
) -> Result<Option<Changes>> {
    let (agent, person, ask) = (&rows.agent, &rows.person, &rows.ask);
    let answers_for = |arrived| access::answers_for(arrived, person, agent, rows.is_approver);
    let is_usual = by.account().is_some_and(answers_for)
        && ask.call.kind().has_user()
        && ask.state.refusal().is_none()
        && ask.lapse(now).is_none()
        && ask.ballot().is_none();
    if !is_usual {
        return Ok(None);
    }
    let offers = Offers::of(&ask.call, &ask.grounds.previews, policy, agent.always_first);
    let answer = draft.check(&ask.call, &offers, by, now)?;
    if answer.scope != Scope::Once {
        return Ok(None);
    }
    let mut changes = Changes::new(agent, now);
    give(&mut changes, &mut rows.ask, answer, rows.has_negotiations);
    Ok(Some(changes.made_by(&rows.person.email)))
}

/// Adds what every answer changes.
fn give(changes: &mut Changes, ask: &mut Ask, answer: Answer, may_negotiate: bool) {
    let was_held_back = ask.grounds.earlier.is_some()
        || matches!(ask.grounds.cause, Cause::Objected | Cause::Undone);
    if was_held_back && !answer.is_objection() {
        changes.push(Change::ClearObjections(ask.fingerprint.clone()));
    }
    if may_negotiate {
        changes.push(Change::EndNegotiation(ask.call.session.clone()));
    }
    changes.move_ask(ask, AskState::Answered(answer));
}

impl AgentTx {
    /// Refuses someone who has lost the right to answer since their request arrived.
    async fn admit_answerer(&self, by: &Answerer, ask: AskId) -> Result<()> {
        match &by.who {
            Who::Person(person) => {
                access::check_still_acts(&self.tx, person).await?;
                self.tx.act_as(&person.email);
            }
            Who::User(pass) => {
                access::live_pass(&self.tx, &pass.token, self.now).await?;
                access::check_pass_reaches(&self.tx, pass, ask).await?;
                self.tx.act_as(actor::USER);
            }
        }
        Ok(())
    }

    async fn answer(
        &mut self,
        connections: &Connections,
        by: &Answerer,
        mut ask: Ask,
        draft: &Draft,
        credential: Option<CredentialInput>,
    ) -> Result<Ask> {
        if let Some(refusal) = ask.state.refusal() {
            return Err(refusal.into());
        }
        let (previews, always_first) = (&ask.grounds.previews, self.agent.always_first);
        let offers = Offers::of(&ask.call, previews, &self.policy, always_first);
        let mut answer = draft.check(&ask.call, &offers, by, self.now)?;
        let edit_terms = self.check_edit(&ask, &answer)?;
        if ask.ballot().is_some() || !edit_terms.is_empty() {
            if draft.ask_every_time.is_some() {
                return Err(Error::invalid(
                    "ask_every_time",
                    "does not apply to a call that takes votes",
                ));
            }
            if answer.decision == Choice::Approve {
                match Box::pin(self.vote(by, &mut ask, draft, answer, edit_terms)).await? {
                    Some(of_all) => answer = of_all,
                    None => return Ok(ask),
                }
            }
        }
        if let (Choice::Approve, Some(person)) = (answer.decision, by.account()) {
            connections
                .on_approve(self, person, &ask, credential)
                .await?;
        }
        let was_on = self.policy.asks_every_time(&ask.call, self.now).is_some();
        for (at, entry) in draft.entries(&ask.call, &offers)?.iter().enumerate() {
            let Some((id, person)) = answer.approval.zip(by.account()) else {
                break;
            };
            let approves = answer.decision == Choice::Approve;
            let switch = draft
                .ask_every_time
                .filter(|_| entry.matcher != Matcher::Exact);
            let session = ask.call.session.clone();
            let standing = StandingAnswer {
                // The answer names the first entry of a grant that has several.
                id: if at == 0 { id } else { ApprovalId::generate() },
                agent: ask.agent,
                effect: if approves {
                    Effect::Allow
                } else {
                    Effect::Deny
                },
                entry: entry.clone(),
                session: session.filter(|_| answer.scope == Scope::Session),
                ask_every_time: approves && switch.unwrap_or(was_on),
                trust_read_only: approves && draft.trust_read_only,
                note: answer.note.clone().filter(|_| !approves),
                vendor: ask.call.vendor().map(str::to_owned),
                decided_by: person.email.clone(),
                decided_at: self.now,
                expires_at: answer.expires_at,
            };
            answer.also_declined = self.make_stand(standing, ask.id).await?;
        }
        if let (Some(on), Some(entry)) = (draft.ask_every_time, Entry::naming(&ask.call)) {
            let moved = self.set_switch(&entry, on).await?;
            if !moved.is_empty() {
                let before: Vec<_> = moved.into_iter().map(|id| (id, !on)).collect();
                self.tx.set_switched(ask.id, &before).await?;
            }
        }
        let mut changes = self.changes();
        give(&mut changes, &mut ask, answer, true);
        self.apply(changes).await.map(|()| ask)
    }

    /// Gives the approvals that the call must meet as `answer` has edited it.
    fn check_edit(&self, ask: &Ask, answer: &Answer) -> Result<Vec<Term>> {
        let Some(args) = &answer.args else {
            return Ok(Vec::new());
        };
        let found = match &self.screening {
            Screening::Edit(version, found) if *version == self.agent.policy_version => {
                found.clone()
            }
            _ => EditFindings::of(&ask.call, args, &self.policy, self.now),
        };
        match found.refusal {
            Some(why) => Err(Error::invalid(
                "args",
                format!("would not go as edited: {why}"),
            )),
            None => Ok(found.terms),
        }
    }
}
