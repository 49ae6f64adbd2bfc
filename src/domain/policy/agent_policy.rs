//! Everything that people have set for one agent, and what it says about a call.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::decided_by::{DecidedBy, Stage};
use super::packs::Pack;
use super::rating::Verdict;
use super::rules::{Effect, Entry, EntryType, RuleSet, Rules, Side};
use super::standing::StandingAnswer;
use crate::domain::accounts::agent::Mode;
use crate::domain::asks::ballot::Term;
use crate::domain::base::id::ApprovalId;
use crate::domain::base::input::Invalid;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::call::analysed::AnalysedCall;

/// A rater's `attack` verdict, in force until a person lifts it.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Halt {
    /// Calls with no session count as one session.
    pub session: Option<String>,
    pub verdict: Verdict,
    pub halted_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Policy {
    pub mode: Mode,
    pub remember: bool,
    pub halts: Vec<Halt>,
    /// If so, an allow rule or a standing yes applies only if it begins with a name.
    forbids_bypass: bool,
    /// The rules for all agents, then this agent's own.
    pub(super) rules: [Arc<Rules>; 2],
    standing: Vec<StandingAnswer>,
    /// The entries of `standing`, in the same order.
    pub(super) standing_entries: Arc<RuleSet>,
}

/// The rule or standing answer that matched.
#[derive(Debug, Clone, Copy)]
pub enum PolicyMatch<'a> {
    Rule(&'a Entry),
    Standing(&'a StandingAnswer),
    Pack(Pack, &'a Entry),
}

/// Whether an MCP server's tools may be considered at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ServerTrust {
    NotEnabled,
    Enabled,
    /// Enabled, and its read-only marks are believed.
    Trusted,
}

impl Policy {
    pub fn new(
        mode: Mode,
        remember: bool,
        rules: [Arc<Rules>; 2],
        standing: Vec<StandingAnswer>,
        halts: Vec<Halt>,
    ) -> Result<Self, Invalid> {
        let standing_entries = compile(&standing)?;
        Ok(Self {
            mode,
            remember,
            halts,
            forbids_bypass: false,
            rules,
            standing,
            standing_entries,
        })
    }

    pub(crate) fn forbidding_bypass(self, forbids_bypass: bool) -> Self {
        Self {
            forbids_bypass,
            ..self
        }
    }

    /// Whether the entry of `set` at this position applies.
    pub(super) fn applies(&self, set: &RuleSet, at: usize) -> bool {
        !self.forbids_bypass || set.nameless().binary_search(&at).is_err()
    }

    pub(crate) fn with_rules_for_all(mut self, rules: Arc<Rules>) -> Self {
        self.rules[0] = rules;
        self
    }

    pub(crate) fn with_own_rules(mut self, rules: Arc<Rules>) -> Self {
        self.rules[1] = rules;
        self
    }

    /// This policy without these standing answers.
    pub(crate) fn without_standing(&self, ids: &[ApprovalId]) -> Result<Self, Invalid> {
        let mut policy = self.clone();
        policy.standing.retain(|it| !ids.contains(&it.id));
        policy.standing_entries = compile(&policy.standing)?;
        Ok(policy)
    }

    /// How many entries people have written for it.
    pub(crate) fn size(&self) -> usize {
        let lists = self.rules.iter().flat_map(|it| it.sets());
        lists.map(|it| it.entries().len()).sum::<usize>() + self.standing.len()
    }

    /// Every standing answer, including any whose time is up.
    pub(crate) fn standing(&self) -> &[StandingAnswer] {
        &self.standing
    }

    pub(crate) fn halt(&self, call: &Call) -> Option<&Halt> {
        self.halts.iter().find(|halt| halt.session == call.session)
    }

    /// The deny rule or standing no that stops the call, or its MCP server. So does a rule that needs
    /// the yes of the call's user, if it names none.
    pub(crate) fn denial(
        &self,
        analysed: &AnalysedCall,
        now: Timestamp,
    ) -> Option<PolicyMatch<'_>> {
        let search = |set: &RuleSet| set.stopping(analysed);
        self.rules(|rules| &rules.deny, search, &analysed.call)
            .next()
            .map(PolicyMatch::Rule)
            .or_else(|| self.pack_entry(|rules| &rules.deny, |set| set.plainly_stopping(analysed)))
            .or_else(|| {
                self.standing_answers(Effect::Deny, search, &analysed.call, now)
                    .next()
                    .map(PolicyMatch::Standing)
            })
            .or_else(|| {
                let has_no_user = analysed.call.user.is_none();
                let mut rules = has_no_user.then(|| self.approving(analysed))?.into_iter();
                rules.find(|it| it.needs_user()).map(PolicyMatch::Rule)
            })
    }

    /// The escalate rule or Ask every time switch that sends the call to a person.
    pub(crate) fn escalation(
        &self,
        analysed: &AnalysedCall,
        now: Timestamp,
    ) -> Option<PolicyMatch<'_>> {
        let search = |set: &RuleSet| set.escalating(analysed);
        let rule = (self.rules(|rules| &rules.escalate, search, &analysed.call)).next();
        let switch = || match analysed.shell {
            // A standing yes also passes its command as one part of many, so look at each.
            Some(_) => {
                let search = |set: &RuleSet| set.stopping(analysed);
                self.standing_answers(Effect::Allow, search, &analysed.call, now)
                    .find(|standing| standing.ask_every_time)
            }
            None => self.asks_every_time(&analysed.call, now),
        };
        let plainly = |set: &RuleSet| set.plainly_stopping(analysed);
        rule.map(PolicyMatch::Rule)
            .or_else(|| self.pack_entry(|rules| &rules.escalate, plainly))
            .or_else(|| switch().map(PolicyMatch::Standing))
    }

    /// The approvals that a yes to the call must meet. Enabling a server needs none, since it lets no tool go.
    pub(crate) fn terms(&self, analysed: &AnalysedCall) -> Vec<Term> {
        if analysed.call.answered_by.is_some() {
            return vec![Term::of_user()];
        }
        Term::distinct(self.approving(analysed).into_iter().filter_map(Term::of))
    }

    /// The escalate rules that match the call, of those lists in which any says who must approve.
    fn approving(&self, analysed: &AnalysedCall) -> Vec<&Entry> {
        let search = |set: &RuleSet| match set.has_approvals() && analysed.call.subject().is_some()
        {
            true => set.escalating(analysed),
            false => Vec::new(),
        };
        (self.rules(|rules| &rules.escalate, search, &analysed.call)).collect()
    }

    /// The standing yes for this tool whose Ask every time switch is on.
    pub(crate) fn asks_every_time(&self, call: &Call, now: Timestamp) -> Option<&StandingAnswer> {
        self.standing_answers(Effect::Allow, |set| set.naming(call, Side::Stop), call, now)
            .find(|standing| standing.ask_every_time)
    }

    /// The standing yes that lets the agent dry-run and publish against `vendor`.
    pub(crate) fn acquisition(&self, vendor: &str, now: Timestamp) -> Option<&StandingAnswer> {
        let entry = Entry::exact(EntryType::Acquire, vendor);
        self.standing
            .iter()
            .find(|it| it.effect == Effect::Allow && it.entry == entry && it.is_live(now))
    }

    pub(crate) fn server_trust(&self, server: &str, call: &Call, now: Timestamp) -> ServerTrust {
        let search = |set: &RuleSet| set.fitting(EntryType::McpServer, server);
        let by_rule = self
            .rules(|rules| &rules.allow, search, call)
            .map(|_| ServerTrust::Enabled);
        let by_person = self
            .standing_answers(Effect::Allow, search, call, now)
            .map(|standing| {
                if standing.trust_read_only {
                    ServerTrust::Trusted
                } else {
                    ServerTrust::Enabled
                }
            });
        by_rule
            .chain(by_person)
            .max()
            .unwrap_or(ServerTrust::NotEnabled)
    }

    /// Whether the call's own annotations may count in its favour.
    pub(crate) fn believes_marks(&self, call: &Call, now: Timestamp) -> bool {
        call.tool()
            .and_then(|tool| tool.server.as_deref())
            .is_none_or(|server| self.server_trust(server, call, now) == ServerTrust::Trusted)
    }

    /// Whether a `when`, a budget or an escalate rule names the tool, so that a standing answer given
    /// in passing would override what a person wrote with care.
    pub(crate) fn sets_terms_for(&self, call: &Call) -> bool {
        let search = |set: &RuleSet| set.naming(call, Side::Stop);
        let standing = search(&self.standing_entries).into_iter();
        let standing = standing.map(|at| &self.standing[at].entry);
        let mut plain = self
            .rules(|rules| &rules.allow, search, call)
            .chain(self.rules(|rules| &rules.deny, search, call))
            .chain(standing.filter(|entry| entry.has_user_of(call)));
        plain.any(|entry| !entry.when.is_empty() || entry.budget.is_some())
            || self
                .rules(|rules| &rules.escalate, search, call)
                .next()
                .is_some()
    }

    /// The packs that apply: those for all agents, and this agent's own.
    pub(crate) fn packs(&self) -> impl Iterator<Item = Pack> {
        let is_chosen = |pack: &Pack| {
            self.rules
                .iter()
                .any(|it| it.packs.iter().flatten().any(|it| it == pack))
        };
        Pack::ALL.iter().copied().filter(is_chosen)
    }

    pub(super) fn pack_entry(
        &self,
        list: fn(&Rules) -> &RuleSet,
        search: impl Fn(&RuleSet) -> Vec<usize>,
    ) -> Option<PolicyMatch<'static>> {
        self.packs().find_map(|pack| {
            let set = Some(list(pack.rules())).filter(|set| !set.entries().is_empty())?;
            Some(PolicyMatch::Pack(
                pack,
                &set.entries()[*search(set).first()?],
            ))
        })
    }

    pub(super) fn rules(
        &self,
        list: fn(&Rules) -> &RuleSet,
        search: impl Fn(&RuleSet) -> Vec<usize>,
        call: &Call,
    ) -> impl Iterator<Item = &Entry> {
        self.rules
            .iter()
            .map(move |rules| list(rules))
            .flat_map(move |set| {
                let found = search(set).into_iter();
                found
                    .filter(move |&at| self.applies(set, at) && set.is_for_user(at, call))
                    .map(|at| &set.entries()[at])
            })
    }

    pub(super) fn standing_answers<'a>(
        &'a self,
        effect: Effect,
        search: impl Fn(&RuleSet) -> Vec<usize>,
        call: &Call,
        now: Timestamp,
    ) -> impl Iterator<Item = &'a StandingAnswer> {
        search(&self.standing_entries)
            .into_iter()
            .filter(move |&at| effect != Effect::Allow || self.applies(&self.standing_entries, at))
            .map(|at| &self.standing[at])
            .filter(move |standing| standing.effect == effect && standing.holds_for(call, now))
    }
}

fn compile(standing: &[StandingAnswer]) -> Result<Arc<RuleSet>, Invalid> {
    let entries = standing.iter().map(|it| it.entry.clone()).collect();
    RuleSet::of_standing(entries).map(Arc::new)
}

impl<'a> PolicyMatch<'a> {
    pub fn entry(self) -> &'a Entry {
        match self {
            Self::Rule(entry) | Self::Pack(_, entry) => entry,
            Self::Standing(standing) => &standing.entry,
        }
    }

    pub(crate) fn standing(self) -> Option<&'a StandingAnswer> {
        match self {
            Self::Rule(_) | Self::Pack(..) => None,
            Self::Standing(standing) => Some(standing),
        }
    }

    pub(crate) fn decided_by(self) -> DecidedBy {
        let (stage, person, pack) = match self {
            Self::Rule(_) => (Stage::Rule, None, None),
            Self::Pack(pack, _) => (Stage::Rule, None, Some(pack)),
            Self::Standing(it) => (Stage::Standing, Some(it.decided_by.clone()), None),
        };
        DecidedBy {
            entry: Some(self.entry().clone().into()),
            person,
            pack,
            ..stage.into()
        }
    }
}
