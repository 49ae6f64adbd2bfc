//! The gate: the one function that decides every call, from every door.

use super::agent_policy::{Policy, PolicyMatch};
use super::decided_by::Stage;
use super::findings::Findings;
use super::outcome::{Outcome, Status};
use super::rating;
use super::spending::{Ledger, Spent, spending};
use crate::domain::accounts::agent::Mode;
use crate::domain::asks::answer::{Answer, Choice, Reservation};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::asks::cause::Cause;
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Call, Kind, Relay};
use crate::domain::shell::{Analysis, Floor};

/// What is on record about this very call.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// The state of its ask, if one is open or has an answer waiting.
    pub ask: Option<&'a AskState>,
    /// A person declined or edited it within the last day.
    pub objected: bool,
    /// A person took back their answer to it within the last day.
    pub undone: bool,
    /// What has been spent of the budgets that [bind it](Policy::charges).
    pub ledger: Ledger<'a>,
    pub has_rater: bool,
    pub now: Timestamp,
}

impl<'a> Situation<'a> {
    /// `live` is the call's ask. What a person did to an earlier one counts only if there is none.
    pub(crate) fn of(
        live: Option<&'a Ask>,
        reservation: Option<&Reservation>,
        spent: &'a [Spent],
        has_rater: bool,
        now: Timestamp,
    ) -> Self {
        let reservation = reservation.filter(|_| live.is_none());
        Self {
            ask: live.map(|ask| &ask.state),
            objected: matches!(reservation, Some(Reservation::Objection(_))),
            undone: matches!(reservation, Some(Reservation::Undone)),
            ledger: Ledger::Spent(spent),
            has_rater,
            now,
        }
    }

    /// Nothing is on record, and there is no rater.
    pub fn at(now: Timestamp) -> Self {
        Self {
            ask: None,
            objected: false,
            undone: false,
            ledger: Ledger::Spent(&[]),
            has_rater: false,
            now,
        }
    }
}

#[derive(Debug, Clone)]
#[expect(
    clippy::large_enum_variant,
    reason = "one is made for each call, and its variants are public"
)]
pub enum Judgement<'a> {
    /// Approved, declined or halted, with no person needed.
    Final(Box<Outcome>),
    /// Take the answer that is waiting.
    PickUp(&'a Answer),
    /// Its ask is still open.
    Wait,
    /// A person must first enable this MCP server.
    EnableServer(&'a str),
    Ask(Cause),
    Rate,
}

impl From<Outcome> for Judgement<'_> {
    fn from(outcome: Outcome) -> Self {
        Self::Final(Box::new(outcome))
    }
}

pub fn decide<'a>(
    analysed: &'a AnalysedCall,
    policy: &Policy,
    situation: Situation<'a>,
) -> Judgement<'a> {
    let found = Findings::of(analysed, policy, situation.now);
    decide_by(&found, analysed, policy, situation)
}

/// Decides with the matching already done.
pub(crate) fn decide_by<'a>(
    found: &Findings,
    analysed: &'a AnalysedCall,
    policy: &Policy,
    situation: Situation<'a>,
) -> Judgement<'a> {
    let (call, now) = (&analysed.call, situation.now);
    let waiting = situation.ask.and_then(AskState::waiting);

    if let Some(floor) = analysed.any_shell().and_then(Analysis::floor) {
        return Outcome::floored(floor).into();
    }
    if let Some(halt) = policy.halt(call) {
        return Outcome::halted(halt.verdict.clone()).into();
    }
    if let Some(denial) = &found.denial {
        return match waiting.filter(|answer| answer.decision == Choice::Decline) {
            Some(own_no) => Judgement::PickUp(own_no),
            None => Judgement::Final(denial.clone()),
        };
    }
    if let Some(server) = call.tool().and_then(|tool| tool.server.as_deref())
        && policy.mode != Mode::Bypass
        && call.relay.is_none()
        && found.needs_server
    {
        return Judgement::EnableServer(server);
    }
    if let Some(answer) = waiting {
        return match found.refusal_of_edit(call, answer.args.as_ref(), policy, now) {
            Some(refusal) => refusal.into(),
            None => Judgement::PickUp(answer),
        };
    }
    if situation.ask.is_some() {
        return Judgement::Wait;
    }
    // Before a relayed tool, askfirst adds no prompt that a person has not set.
    let protected = analysed
        .protected_file()
        .filter(|_| call.relay != Some(Relay::Before));
    match (found.escalation.as_deref(), protected) {
        (None | Some(Cause::AskEveryTime(_)), Some(path)) => {
            return Judgement::Ask(Cause::ProtectedFile(path.clone()));
        }
        (Some(cause), _) => return Judgement::Ask(cause.clone()),
        (None, None) if situation.undone => return Judgement::Ask(Cause::Undone),
        (None, None) => {}
    }
    // The floor has not seen all of such a command, so no mode may pass it.
    if analysed.any_shell().is_some_and(Analysis::was_cut_short) {
        return Judgement::Ask(Cause::Unresolved);
    }
    match call.relay {
        Some(Relay::Before) => return Outcome::no_opinion().into(),
        Some(Relay::LeavingSandbox) => return Judgement::Ask(Cause::LeavesSandbox),
        Some(Relay::PlanMode) => return Judgement::Ask(Cause::PlanMode),
        Some(Relay::Refused) => return Judgement::Ask(Cause::RefusedByHarness),
        Some(Relay::Prompt) | None => {}
    }
    if policy.mode == Mode::Bypass
        && matches!(call.kind(), Kind::Tool | Kind::Shell | Kind::McpServer)
    {
        return Outcome::approved(Stage::Bypass.into()).into();
    }
    if situation.objected {
        return Judgement::Ask(Cause::Objected);
    }
    let spends = match spending(&found.charges, situation.ledger) {
        Ok(spends) => spends,
        Err(overrun) => return Judgement::Ask(Cause::OverBudget(overrun)),
    };
    let allowance = found.allowance.as_deref().cloned();
    if let Some(by) = allowance.or_else(|| found.is_read.then(|| Stage::ReadOnly.into())) {
        return Outcome {
            spends,
            ..Outcome::approved(by)
        }
        .into();
    }
    if let Some(path) = analysed.changed_workflow() {
        return Judgement::Ask(Cause::ProtectedFile(path.clone()));
    }
    match &analysed.shell {
        Some(shell) if policy.mode.uses_rater() && situation.has_rater => {
            // Masking the secret could hide part of what runs, so the rater sees none of it.
            if shell.holds_secret() {
                let why = "it seems to hold a secret, which the rater is never sent";
                return Judgement::Ask(Cause::Rater(rating::Escalation::Unrated(why.to_owned())));
            }
            Judgement::Rate
        }
        Some(shell) if !shell.is_resolved() => Judgement::Ask(Cause::Unresolved),
        _ => Judgement::Ask((found.unjudged.clone()).map_or(Cause::Uncovered, Cause::Unjudged)),
    }
}

/// Whether a yes that was given a moment ago may be given again to a caller that lost it.
pub fn still_goes(
    found: &Findings,
    given: &Outcome,
    analysed: &AnalysedCall,
    policy: &Policy,
    now: Timestamp,
) -> bool {
    let judged = given
        .decided_by
        .as_ref()
        .is_some_and(|by| by.stage.is_an_answer() || by.stage == Stage::Rater);
    let situation = Situation {
        ledger: Ledger::Paid,
        ..Situation::at(now)
    };
    let passes = match decide_by(found, analysed, policy, situation) {
        Judgement::Final(outcome) => outcome.status == Status::Approved,
        Judgement::Ask(_) | Judgement::Rate => judged,
        Judgement::EnableServer(_) | Judgement::PickUp(_) | Judgement::Wait => false,
    };
    passes
        && found
            .refusal_of_edit(&analysed.call, given.edited_args.as_ref(), policy, now)
            .is_none()
}

/// Why a call cannot go as a person edited it. `Display` is a clause.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum EditRefusal<'a> {
    #[error("{0}")]
    Floor(Floor),
    #[error("a rule or standing answer declines {}", .0.entry())]
    Denial(PolicyMatch<'a>),
    #[error("the edited arguments cannot be read")]
    Unreadable,
}

impl From<EditRefusal<'_>> for Outcome {
    fn from(refusal: EditRefusal<'_>) -> Self {
        match refusal {
            EditRefusal::Floor(floor) => Self::floored(floor),
            EditRefusal::Denial(hit) => Self::denied(hit),
            EditRefusal::Unreadable => Self::closed(None, &refusal.to_string()),
        }
    }
}

/// What stops `call` with the `edited` arguments, if it was edited and anything does.
pub(super) fn refusal_of_edit<'a>(
    call: &Call,
    edited: Option<&Json>,
    policy: &'a Policy,
    now: Timestamp,
) -> Option<EditRefusal<'a>> {
    let Ok(edited) = call.with_args(edited?).map(AnalysedCall::new) else {
        return Some(EditRefusal::Unreadable);
    };
    refusal_of_edited(&edited, policy, now)
}

/// What stops a call that already has the edited arguments.
pub(crate) fn refusal_of_edited<'a>(
    edited: &AnalysedCall,
    policy: &'a Policy,
    now: Timestamp,
) -> Option<EditRefusal<'a>> {
    let floor = edited.any_shell().and_then(Analysis::floor);
    floor
        .map(EditRefusal::Floor)
        .or_else(|| policy.denial(edited, now).map(EditRefusal::Denial))
}
