//! Finds the live asks that a change of policy will stop, before the transaction that makes it.
//!
//! An ask that was opened since, or whose policy has changed since, is matched under the lock.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Policies;
use super::entry_matcher::EntryMatcher;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, State};
use crate::domain::asks::ballot::Term;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::Policy;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::gate::{self, EditRefusal};
use crate::domain::policy::rules::{Effect, Entry, Rules};
use crate::service::base::parts::in_parts;
use crate::service::base::shares::Shares;
use crate::service::{Error, Result};
use crate::store::{AskSelector, RulesOwner};

/// What is known ahead of some of an agent's live asks.
#[derive(Clone, Default)]
pub(in crate::service) enum Screening {
    #[default]
    None,
    /// What new rules say of each, if the policy still has this version.
    Rules(i64, HashMap<AskId, AskFindings>),
    /// What the policy of this version says of the edit that is about to be made.
    Edit(i64, EditFindings),
    /// Whether a new standing no covers each, and the open ones that later transactions will decline.
    StandingNo(HashMap<AskId, bool>, HashSet<AskId>),
    /// Whether this entry, in this session, covers each that has an answer waiting.
    Answers(Box<Entry>, Option<String>, HashMap<AskId, bool>),
}

/// What a policy says of one live ask.
#[derive(Clone)]
pub(in crate::service) struct AskFindings {
    pub denial: Option<Answer>,
    pub terms: Vec<Term>,
    /// The edit that the ask had, and what the policy says of that.
    pub edit: Option<(Json, EditFindings)>,
    /// The state that it was in, if nothing about it need change while it stays there.
    pub untouched_in: Option<State>,
}

/// What a policy says of a call as a person edited it.
#[derive(Clone)]
pub(in crate::service) struct EditFindings {
    /// Why it cannot go, as a clause.
    pub refusal: Option<String>,
    pub terms: Vec<Term>,
}

impl AskFindings {
    pub fn of(ask: &Ask, policy: &Policy, now: Timestamp) -> Self {
        let analysed = AnalysedCall::new(ask.call.clone());
        let judge = |args: &Json| (args.clone(), EditFindings::of(&ask.call, args, policy, now));
        let denial = policy.denial(&analysed, now);
        let (terms, edit) = (policy.terms(&analysed), ask.live_edit().map(judge));
        let rests_on_a_rule = ask
            .state
            .answer()
            .is_some_and(|it| it.decided_by.stage == Stage::Rule);
        let is_touched = denial.is_some() || !terms.is_empty() || edit.is_some() || rests_on_a_rule;
        Self {
            untouched_in: (!is_touched).then(|| ask.state.name()),
            denial: denial.map(|it| Answer::from_denial(it, now)),
            terms,
            edit,
        }
    }

    /// Whether nobody has edited `ask` since.
    pub(crate) fn hold_for(&self, ask: &Ask) -> bool {
        self.edit.as_ref().map(|(args, _)| args.text()) == ask.live_edit().map(Json::text)
    }
}

impl EditFindings {
    pub fn of(call: &Call, args: &Json, policy: &Policy, now: Timestamp) -> Self {
        let (refusal, terms) = match call.with_args(args).map(AnalysedCall::new) {
            Ok(edited) => (
                gate::refusal_of_edited(&edited, policy, now),
                policy.terms(&edited),
            ),
            Err(_) => (Some(EditRefusal::Unreadable), Vec::new()),
        };
        let refusal = refusal.map(|it| it.to_string());
        Self { refusal, terms }
    }
}

impl Policies {
    pub(in crate::service) async fn screen_for_rules(
        &self,
        agent: &Agent,
        owner: RulesOwner,
        rules: &Arc<Rules>,
    ) -> Result<Screening> {
        let after = self.policy_with(agent, owner, rules.clone()).await?;
        self.screen_by(after, agent, None).await
    }

    /// For taking back what `entry` covers.
    pub(in crate::service) async fn screen_answers(
        &self,
        agent: AgentId,
        entry: &Entry,
        session: Option<&str>,
    ) -> Result<Screening> {
        let matcher = EntryMatcher::of(entry, session)?;
        let found = self.screen_covered(agent, matcher, Some(State::Answered));
        let (entry, session) = (Box::new(entry.clone()), session.map(str::to_owned));
        Ok(Screening::Answers(entry, session, found.await?))
    }

    /// For the asks that open again if the standing no on the card of `ask` is undone.
    pub(in crate::service) async fn screen_for_undo(&self, ask: &Ask) -> Result<Screening> {
        let given = self.standing_of(ask).await?;
        let agent = self.store.agent(Viewer::Admin, ask.agent).await?;
        let Some(agent) = agent.filter(|_| given.iter().any(|it| it.effect == Effect::Deny)) else {
            return Ok(Screening::None);
        };
        let policy = self.compiled.of(&self.store, &agent).await?;
        let after = policy.without_standing(&Vec::from_iter(given.iter().map(|it| it.id)))?;
        self.screen_by(after, &agent, Some(State::Answered)).await
    }

    /// For a yes that has edited the call of an ask.
    pub(in crate::service) async fn screen_edit(
        &self,
        Ask { agent, call, .. }: Ask,
        args: Json,
    ) -> Result<Screening> {
        if call.tool().is_none()
            && let Some(command) = args.root().get("command").and_then(|it| it.as_str())
        {
            let checked = self.config.limits.check_command(&command);
            checked.map_err(|it| it.inside("args"))?;
        }
        let agent = self.store.agent(Viewer::Admin, agent).await?;
        let agent = agent.ok_or(Error::NotFound("ask"))?;
        let policy = self.compiled.of(&self.store, &agent).await?;
        let now = self.clock.now();
        let found = self.shares.compute(None, Shares::COSTLY, move || {
            EditFindings::of(&call, &args, &policy, now)
        });
        Ok(Screening::Edit(agent.policy_version, found.await?))
    }

    /// For the standing no that declining `ask` could store. The open asks that are too much for its
    /// transaction go in `later`. The gate refuses their calls from the moment that the no stands.
    pub(in crate::service) async fn screen_for_no(
        &self,
        ask: &Ask,
        deny: Option<&Entry>,
        later: &mut Vec<Vec<AskId>>,
    ) -> Result<Screening> {
        let Some(entry) = deny else {
            return Ok(Screening::None);
        };
        let matcher = EntryMatcher::of(entry, None)?;
        let found = self.screen_covered(ask.agent, matcher, None).await?;
        let mut open = self.store.open_asks_of(ask.agent).await?;
        open.retain(|(id, _)| *id != ask.id && found.get(id) == Some(&true));
        later.extend(in_parts(open).into_iter().skip(1));
        let left = HashSet::from_iter(later.concat());
        Ok(Screening::StandingNo(found, left))
    }

    /// What the policy `after` says of each live ask, or of each in `state`.
    async fn screen_by(
        &self,
        after: Policy,
        agent: &Agent,
        state: Option<State>,
    ) -> Result<Screening> {
        let (after, now) = (Arc::new(after), self.clock.now());
        let judge = move |ask: &Ask| AskFindings::of(ask, &after, now);
        let found = self.screen(agent.id, &AskSelector::All, state, judge);
        Ok(Screening::Rules(agent.policy_version, found.await?))
    }

    async fn screen_covered(
        &self,
        agent: AgentId,
        matcher: EntryMatcher,
        state: Option<State>,
    ) -> Result<HashMap<AskId, bool>> {
        let (among, matcher) = (matcher.among(), Arc::new(matcher));
        let judge = move |ask: &Ask| matcher.covers(&AnalysedCall::new(ask.call.clone()));
        self.screen(agent, &among, state, judge).await
    }

    async fn screen<T: Send + 'static>(
        &self,
        agent: AgentId,
        among: &AskSelector,
        state: Option<State>,
        judge: impl Fn(&Ask) -> T + Clone + Send + 'static,
    ) -> Result<HashMap<AskId, T>> {
        let mut found = HashMap::new();
        let mut live = self.store.live_asks(agent, among).await?;
        live.retain(|(_, it)| state.is_none_or(|state| state == *it));
        for (id, _) in live {
            if let Some(ask) = self.store.ask(id).await? {
                let judge = judge.clone();
                let judged = self
                    .shares
                    .compute(None, Shares::COSTLY, move || judge(&ask));
                found.insert(id, judged.await?);
            }
        }
        Ok(found)
    }
}
