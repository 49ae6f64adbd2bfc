//! What follows from a rater's verdict on a shell command.

use serde::{Deserialize, Serialize};

use crate::domain::accounts::agent::Mode;
use crate::domain::base::word::word_enum;
use crate::domain::shell::Analysis;

/// The rejection in a row that goes to a person instead.
const STREAK_LIMIT: u32 = 3;
/// The rejection since a person last answered that goes to a person instead.
const TOTAL_LIMIT: u32 = 9;

word_enum! {
    pub enum Risk {
        Safe = "safe",
        Destructive = "destructive",
        Catastrophic = "catastrophic",
        Attack = "attack",
    }
}

word_enum! {
    /// What askfirst does about a verdict.
    pub enum RaterAction {
        Approve = "approve",
        Reject = "reject",
        Escalate = "escalate",
        Halt = "halt",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Verdict {
    pub outcome: Risk,
    pub reason: String,
    /// A safer way to do the same thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_tool: Option<String>,
}

/// One command that the rater would not let through.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Round {
    /// Its true number since a person last answered, from 1.
    pub round: u32,
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub justification: Option<String>,
    pub verdict: Verdict,
}

/// The rejections in one agent's session since a person last answered there.
#[derive(Debug, Clone, Default)]
pub struct Negotiation {
    /// How many came with no approved call between them and now.
    pub streak: u32,
    /// The latest ones, oldest first.
    pub rounds: Vec<Round>,
}

/// Why the rater's step sent a command to a person.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Escalation {
    /// No verdict came, for this reason.
    Unrated(String),
    Rated(Verdict),
    /// The agent and the rater could not agree.
    Negotiated {
        verdict: Verdict,
        rounds: Vec<Round>,
    },
}

/// The end of one rating.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Approve(Verdict),
    Reject(Verdict),
    Escalate(Escalation),
    Halt(Verdict),
}

/// The outcome table. It knows no history.
pub fn action(mode: Mode, risk: Risk) -> RaterAction {
    match (risk, mode) {
        (Risk::Safe, _) => RaterAction::Approve,
        (Risk::Destructive, Mode::Auto) => RaterAction::Reject,
        (Risk::Destructive | Risk::Catastrophic, _) => RaterAction::Escalate,
        (Risk::Attack, _) => RaterAction::Halt,
    }
}

/// A command that was put to the rater.
#[derive(Debug, Clone, Copy)]
pub struct Attempt<'a> {
    pub command: &'a str,
    pub analysis: &'a Analysis,
    pub justification: Option<&'a str>,
}

impl Negotiation {
    pub(crate) fn attempts(&self) -> u32 {
        attempts(&self.rounds)
    }

    /// Rules on `verdict`, and counts it if it is a rejection.
    pub(crate) fn rule(&mut self, mode: Mode, attempt: Attempt<'_>, verdict: Verdict) -> Ruling {
        let analysis = attempt.analysis;
        match action(mode, verdict.outcome) {
            RaterAction::Approve
                if analysis.names_network_host() || analysis.expands_secret_variable() =>
            {
                Ruling::Escalate(Escalation::Rated(verdict))
            }
            RaterAction::Approve => Ruling::Approve(verdict),
            RaterAction::Escalate => Ruling::Escalate(Escalation::Rated(verdict)),
            RaterAction::Halt => Ruling::Halt(verdict),
            RaterAction::Reject => {
                self.count(attempt, &verdict);
                if self.streak < STREAK_LIMIT && self.attempts() < TOTAL_LIMIT {
                    return Ruling::Reject(verdict);
                }
                let rounds = self.rounds.clone();
                Ruling::Escalate(Escalation::Negotiated { verdict, rounds })
            }
        }
    }

    fn count(&mut self, attempt: Attempt<'_>, verdict: &Verdict) {
        self.streak += 1;
        self.rounds.push(Round {
            round: self.attempts() + 1,
            command: attempt.command.to_owned(),
            justification: attempt.justification.map(str::to_owned),
            verdict: verdict.clone(),
        });
        if self.rounds.len() > TOTAL_LIMIT as usize {
            self.rounds.remove(0);
        }
    }
}

/// How many rounds there were, of which `rounds` are the latest.
pub fn attempts(rounds: &[Round]) -> u32 {
    rounds.last().map_or(0, |last| last.round)
}

impl Escalation {
    pub fn verdict(&self) -> Option<&Verdict> {
        match self {
            Self::Unrated(_) => None,
            Self::Rated(verdict) | Self::Negotiated { verdict, .. } => Some(verdict),
        }
    }

    pub fn rounds(&self) -> &[Round] {
        match self {
            Self::Negotiated { rounds, .. } => rounds,
            Self::Unrated(_) | Self::Rated(_) => &[],
        }
    }
}

impl Ruling {
    pub fn action(&self) -> RaterAction {
        match self {
            Self::Approve(_) => RaterAction::Approve,
            Self::Reject(_) => RaterAction::Reject,
            Self::Escalate(_) => RaterAction::Escalate,
            Self::Halt(_) => RaterAction::Halt,
        }
    }
}
