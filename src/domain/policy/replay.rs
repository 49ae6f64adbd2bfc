//! Puts recorded calls to the gate twice, under today's rules and under a draft, and counts the differences.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Policy;
use super::decided_by::Stage;
use super::findings::Findings;
use super::gate::{self, Situation};
use super::outcome::Status;
use super::spending::{Charge, Ledger, Spent, Usage};
use crate::domain::asks::answer::Answer;
use crate::domain::audit::decision::{Decision, Subject};
use crate::domain::base::id::DecisionId;
use crate::domain::base::json::{Json, cut_text};
use crate::domain::base::keys::Key;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::call::analysed::AnalysedCall;

/// How many examples are given of each sort of change, and how much of each call.
const EXAMPLES: usize = 3;
const EXAMPLE_BYTES: usize = 1024;

word_enum! {
    /// What becomes of a call before any person sees it.
    pub enum Route {
        Pass = "pass",
        Ask = "ask",
        Decline = "decline",
    }
}

/// What draft rules would change.
#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = RulesReplay)]
pub struct Replay {
    /// How many recorded calls were looked at.
    pub calls: u32,
    /// The calls that would pass unasked, ask, or be declined unasked, and do not under today's rules.
    pub would_pass: u32,
    pub would_ask: u32,
    pub would_decline: u32,
    /// Those of `would_pass` that a person declined or edited.
    pub overruled: u32,
    /// The calls that cannot be judged, because their arguments were removed, or a rule reads a part that was masked or cut.
    pub unknown: u32,
    /// The latest few of each sort, the overruled ones first.
    pub examples: Vec<ReplayExample>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ReplayExample {
    pub decision_id: DecisionId,
    /// Finishes "*agent* asked to …".
    pub summary: String,
    pub tool: Option<String>,
    pub command: Option<String>,
    /// Up to 1 KiB of them.
    pub args: Option<Json>,
    /// Under today's rules, and under the draft.
    pub today: Route,
    pub would: Route,
    pub overruled: bool,
}

impl Replay {
    fn count(&mut self, example: ReplayExample) {
        *match example.would {
            Route::Pass => &mut self.would_pass,
            Route::Ask => &mut self.would_ask,
            Route::Decline => &mut self.would_decline,
        } += 1;
        self.overruled += u32::from(example.overruled);
        let sort = |it: &ReplayExample| (!it.overruled, it.would as u8);
        let first = self
            .examples
            .partition_point(|it| sort(it) < sort(&example));
        let oldest = self.examples.get(first + EXAMPLES - 1);
        if oldest.is_some_and(|it| sort(it) == sort(&example)) {
            self.examples.remove(first + EXAMPLES - 1);
        }
        self.examples.insert(first, example);
    }
}

/// One agent's replay. Give it the decisions oldest first, so that budgets fill as they would have.
pub(crate) struct Replayer {
    today: Rehearsal,
    draft: Rehearsal,
    pub result: Replay,
}

/// A policy, and the running totals of what its budgets would have let go.
struct Rehearsal {
    policy: Arc<Policy>,
    situation: Situation<'static>,
    totals: HashMap<String, Vec<(Timestamp, Usage)>>,
}

impl Replayer {
    /// Adds to `result`. `situation` gives the time, and says whether there is a rater.
    pub fn new(
        [today, draft]: [Arc<Policy>; 2],
        situation: Situation<'static>,
        result: Replay,
    ) -> Self {
        let [today, draft] = [today, draft].map(|policy| Rehearsal {
            policy,
            situation,
            totals: HashMap::new(),
        });
        Self {
            today,
            draft,
            result,
        }
    }

    pub fn add(&mut self, decision: &Decision, key: &Key) {
        self.result.calls += 1;
        let kept = decision.call(key);
        let analysed = AnalysedCall::new(kept.call);
        let is_blind = |it: &Rehearsal| it.policy.reads_what_is_hidden(&analysed, kept.cut);
        let is_partial = kept.cut || kept.masked;
        if kept.removed || (is_partial && (is_blind(&self.today) || is_blind(&self.draft))) {
            self.result.unknown += 1;
            return;
        }
        let today = self.today.route(&analysed, decision);
        let would = self.draft.route(&analysed, decision);
        if today != would {
            let call = &analysed.call;
            self.result.count(ReplayExample {
                decision_id: decision.id,
                summary: call.headline(),
                tool: call.tool().map(|it| it.tool.clone()),
                command: analysed.command().map(|it| cut_text(it.0, EXAMPLE_BYTES)),
                args: call.args().map(|it| it.cut_to(EXAMPLE_BYTES)),
                today,
                would,
                overruled: would == Route::Pass && decision.was_objected_to(),
            });
        }
    }
}

impl Decision {
    /// Whether a person declined or edited the call, on its card or at the desk.
    pub(super) fn was_objected_to(&self) -> bool {
        let at_the_desk = self
            .decided_by()
            .is_some_and(|it| it.stage == Stage::Harness);
        (at_the_desk && self.status == Status::Declined)
            || matches!(&self.subject, Subject::Asked(ask) if ask.state.answer().is_some_and(Answer::is_objection))
    }
}

impl Rehearsal {
    fn route(&mut self, analysed: &AnalysedCall, recorded: &Decision) -> Route {
        let at = recorded.id.time();
        let found = Findings::of(analysed, &self.policy, self.situation.now);
        let spent = Vec::from_iter(found.charges.iter().map(|it| self.spent(it, at)));
        let situation = Situation {
            ledger: Ledger::Spent(&spent),
            ..self.situation
        };
        let stage = recorded.decided_by().map(|it| it.stage);
        let status = match gate::decide_by(&found, analysed, &self.policy, situation) {
            gate::Judgement::Final(outcome) => {
                for spend in outcome.spends {
                    let totals = self.totals.entry(spend.account).or_default();
                    let before = totals.last().map(|it| it.1).unwrap_or_default();
                    let after = Usage {
                        calls: before.calls + spend.usage.calls,
                        sum: [before.sum, spend.usage.sum].into_iter().sum(),
                    };
                    totals.push((at, after));
                }
                outcome.status
            }
            // The rater is not asked again.
            gate::Judgement::Rate if stage == Some(Stage::Rater) => recorded.status,
            _ if stage == Some(Stage::Unattended) => Status::Declined,
            _ => return Route::Ask,
        };
        match status {
            Status::Declined | Status::Rejected | Status::Halted | Status::Closed => Route::Decline,
            _ => Route::Pass,
        }
    }

    fn spent(&self, charge: &Charge, at: Timestamp) -> Spent {
        let totals = self.totals.get(&charge.account).map_or(&[][..], |it| it);
        let earlier = totals.partition_point(|it| it.0 <= at - charge.per.duration());
        let [before, after] =
            [&totals[..earlier], totals].map(|it| it.last().map(|it| it.1).unwrap_or_default());
        Spent {
            account: charge.account.clone(),
            per: charge.per,
            usage: Usage {
                calls: after.calls - before.calls,
                sum: after.sum.saturating_sub(before.sum),
            },
        }
    }
}
