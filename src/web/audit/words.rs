//! How a call was decided and how it went, in words.

use crate::domain::call::Kind;
use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::outcome::Status;
use crate::wire::{DecisionView, RunEnding};

/// The word and tone of a badge.
pub type Badge = (&'static str, &'static str);

pub(crate) fn status_badge(status: &Status) -> Badge {
    match status {
        Status::Approved => ("Approved", "good"),
        Status::Answered => ("Answered", "good"),
        Status::AwaitingApproval => ("Waiting", "info"),
        Status::Declined => ("Declined", "bad"),
        Status::Rejected => ("Rejected", "bad"),
        Status::Halted => ("Halted", "bad"),
        Status::Expired => ("Expired", "neutral"),
        Status::Closed => ("Closed", "neutral"),
        Status::NoOpinion => ("Not stopped", "neutral"),
    }
}

pub(crate) fn badge_of(decision: &DecisionView) -> Badge {
    match (decision.status, decision.kind) {
        (Status::Approved, Kind::McpServer) => ("Enabled", "good"),
        (status, _) => status_badge(&status),
    }
}

pub(crate) fn ending_badge(ending: &RunEnding) -> Badge {
    match ending {
        RunEnding::Succeeded => ("Succeeded", "good"),
        RunEnding::Failed => ("Failed", "bad"),
        RunEnding::NotSent => ("Not sent", "bad"),
        RunEnding::Unknown => ("Outcome unknown", "warn"),
    }
}

/// Who or what decides at `stage`. It reads on from "by".
pub(crate) fn decider(stage: &Stage) -> &'static str {
    match stage {
        Stage::Person => "a person",
        Stage::User => "the user",
        Stage::Standing => "a standing answer",
        Stage::Rule => "a rule",
        Stage::ReadOnly => "default, since it only reads",
        Stage::Bypass => "bypass mode",
        Stage::Rater => "the rater",
        Stage::Floor => "the floor",
        Stage::Unattended => "default, since the run is unattended",
        Stage::Harness => "someone at the desk",
    }
}

/// Such as "by the standing answer of kim@example.org".
pub(crate) fn by_whom(by: &DecidedBy) -> String {
    let name = by.entry.as_ref().and_then(|it| it.name.as_ref());
    match (by.stage, by.people(), by.pack, name) {
        (Stage::Person, Some(person), ..) if by.passkey => format!("by {person}, with a passkey"),
        (Stage::Person | Stage::User, Some(person), ..) => format!("by {person}"),
        (Stage::Standing, Some(person), ..) => format!("by the standing answer of {person}"),
        (Stage::Rule, _, Some(pack), _) => format!("by the pack “{pack}”"),
        (Stage::Rule, _, _, Some(name)) => format!("by the rule “{name}”"),
        (stage, ..) => format!("by {}", decider(&stage)),
    }
}

/// What became of the call, and whose doing that was.
pub fn verdict(decision: &DecisionView) -> String {
    let (word, _) = badge_of(decision);
    match (decision.status, &decision.decided_by, &decision.reason) {
        (Status::Expired, ..) => "Nobody answered in time".to_owned(),
        (Status::NoOpinion, ..) => {
            "No rule stopped it, so it went on to its harness's own permission check".to_owned()
        }
        (Status::Closed, _, Some(reason)) if decision.asked.ask_id.is_some() => {
            format!("Closed, because {reason}")
        }
        // Of several who approved, only one edited.
        (_, Some(by), _) if decision.call.edited && by.people() == by.person => {
            format!("Edited and approved {}", by_whom(by))
        }
        (_, Some(by), _) => format!("{word} {}", by_whom(by)),
        (_, None, _) => word.to_owned(),
    }
}
