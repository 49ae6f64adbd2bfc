//! What a policy says of one call. This is the costly part of deciding, and it needs no lock.

use super::agent_policy::{Policy, PolicyMatch, ServerTrust};
use super::decided_by::DecidedBy;
use super::outcome::Outcome;
use super::spending::Charge;
use crate::domain::asks::ballot::Term;
use crate::domain::asks::cause::{Cause, FiredRule};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Badge, Call};
use crate::domain::shell::{Analysis, Part};

/// The entries that match a call. Those of the gate's later steps are not looked for once an
/// earlier step is sure to decide.
#[derive(Debug, Default)]
pub struct Findings {
    pub(super) denial: Option<Box<Outcome>>,
    /// It is a tool of an MCP server that is not enabled.
    pub(super) needs_server: bool,
    /// Why it must go to a person, whatever allows it.
    pub(super) escalation: Option<Box<Cause>>,
    pub charges: Vec<Charge>,
    /// The approvals that its ask must meet.
    pub(crate) terms: Vec<Term>,
    /// A person's edit of the call, and how the call ends if it cannot go as edited.
    edit: Option<(Json, Option<Box<Outcome>>)>,
    pub(super) allowance: Option<Box<DecidedBy>>,
    pub(super) is_read: bool,
    /// Why an argument could not be judged, if that is why it is left uncovered.
    pub(super) unjudged: Option<String>,
    /// When the next standing answer lapses, which may change all of this.
    until: Option<Timestamp>,
}

impl Findings {
    pub fn of(analysed: &AnalysedCall, policy: &Policy, now: Timestamp) -> Self {
        let call = &analysed.call;
        let ends = policy.standing().iter().filter_map(|it| it.expires_at);
        let mut found = Self {
            until: ends.filter(|end| *end > now).min(),
            ..Self::default()
        };
        if let Some(denial) = policy.denial(analysed, now) {
            found.denial = Some(Box::new(
                match analysed.any_shell().is_some_and(Analysis::hides_a_program) {
                    true => Outcome::denied_unseen(denial),
                    false => Outcome::denied(denial)
                        .with_unjudged(policy.why_it_stops(denial.entry(), analysed)),
                },
            ));
            return found;
        }
        let server = call.tool().and_then(|tool| tool.server.as_deref());
        found.needs_server =
            server.is_some_and(|it| policy.server_trust(it, call, now) == ServerTrust::NotEnabled);
        found.escalation = escalation(analysed, policy, now).map(Box::new);
        if found.escalation.is_none() {
            found.charges = policy.charges(analysed, now);
            let allowance = policy.allowance(analysed, now);
            found.allowance = allowance.map(|it| Box::new(it.decided_by()));
            found.is_read = is_read(analysed, policy, now);
            if found.leave_it_uncovered() {
                found.unjudged = policy.why_none_allows(analysed, now);
            }
        } else {
            found.terms = policy.terms(analysed);
        }
        found
    }

    /// These findings, with what the policy says of the call as a person has edited it.
    pub(crate) fn with_edit(
        self,
        call: &Call,
        edit: Option<&Json>,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let refusal = self.refusal_of_edit(call, edit, policy, now).map(Box::new);
        Self {
            edit: edit.map(|args| (args.clone(), refusal)),
            ..self
        }
    }

    pub(crate) fn cover_edit(&self, args: &Json) -> bool {
        self.edit
            .as_ref()
            .is_some_and(|(known, _)| known.text() == args.text())
    }

    /// How the call ends if it cannot go with the `edit`. One that was not matched beforehand is matched now.
    pub(super) fn refusal_of_edit(
        &self,
        call: &Call,
        edit: Option<&Json>,
        policy: &Policy,
        now: Timestamp,
    ) -> Option<Outcome> {
        match &self.edit {
            Some((_, refusal)) if self.cover_edit(edit?) => refusal.as_deref().cloned(),
            _ => super::gate::refusal_of_edit(call, edit, policy, now).map(Outcome::from),
        }
    }

    /// Whether they are still what the same policy would say.
    pub(crate) fn hold_at(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|end| now < end)
    }

    /// Whether no entry decides the call, and it is no read.
    pub(crate) fn leave_it_uncovered(&self) -> bool {
        self.denial.is_none()
            && self.escalation.is_none()
            && self.allowance.is_none()
            && !self.is_read
    }
}

fn escalation(analysed: &AnalysedCall, policy: &Policy, now: Timestamp) -> Option<Cause> {
    if analysed.call.answered_by.is_some() {
        return Some(Cause::ForUser);
    }
    let doubt = || policy.doubt(analysed, now);
    match policy.escalation(analysed, now) {
        Some(PolicyMatch::Standing(yes)) => {
            doubt().or_else(|| Some(Cause::AskEveryTime(yes.entry.clone())))
        }
        Some(rule) => Some(Cause::EscalateRule(FiredRule {
            entry: rule.entry().clone(),
            unjudged: policy.why_it_stops(rule.entry(), analysed),
        })),
        None => doubt(),
    }
}

fn is_read(analysed: &AnalysedCall, policy: &Policy, now: Timestamp) -> bool {
    match (&analysed.shell, analysed.call.tool()) {
        // A harness that prompts for a read has a reason of its own.
        _ if analysed.call.relay.is_some() => false,
        (Some(shell), _) => {
            shell.is_resolved()
                && !shell.parts().is_empty()
                && shell.parts().iter().all(Part::is_read)
        }
        (None, Some(tool)) => {
            // A vendor's data is open only to an agent that was allowed to acquire tools against it.
            let vendor = analysed.call.vendor_request().and(analysed.call.vendor());
            tool.badge() == Badge::Read
                && policy.believes_marks(&analysed.call, now)
                && vendor.is_none_or(|vendor| policy.acquisition(vendor, now).is_some())
        }
        (None, None) => false,
    }
}
