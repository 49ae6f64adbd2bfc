//! Why a person is asked.

use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::base::json::{Json, Node};
use crate::domain::call::files::is_workflow;
use crate::domain::policy::outcome::COUNTS_AS_A_MATCH;
use crate::domain::policy::rating::{Escalation, Risk, Verdict, attempts};
use crate::domain::policy::rules::Entry;
use crate::domain::policy::spending::Overrun;

/// Why the gate sent a call to a person.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Nothing that a person set covers it.
    Uncovered,
    /// Something might have, but an argument could not be judged. This sentence says why.
    Unjudged(String),
    /// Nothing covers it, and the parser could not tell all that the command would run.
    Unresolved,
    EscalateRule(FiredRule),
    /// The command may run something that this entry stops.
    MayBeStopped(Entry),
    /// The command may run something that is on the floor.
    MayHitFloor,
    AskEveryTime(Entry),
    ProtectedFile(String),
    /// A person declined or edited the same call lately.
    Objected,
    /// A person took back their answer to the same call lately.
    Undone,
    OverBudget(Box<Overrun>),
    /// This tool of the server is waiting.
    ServerNeeded(String),
    Rater(Escalation),
    /// A yes to the harness's prompt may let the command out of its sandbox.
    LeavesSandbox,
    /// The harness prompts because it is only meant to plan.
    PlanMode,
    /// The harness refused it without asking anyone.
    RefusedByHarness,
    /// The application's own user is to answer it.
    ForUser,
    /// It is no longer known: it went with the arguments of an old ask.
    Removed,
}

/// The escalate rule that sent a call to a person.
#[derive(Debug, Clone, Serialize)]
pub struct FiredRule {
    pub entry: Entry,
    /// Why an argument could not be judged, if the rule fired for that reason alone.
    pub unjudged: Option<String>,
}

/// Earlier releases stored the entry by itself.
impl<'de> Deserialize<'de> for FiredRule {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let stored = Json::deserialize(from)?;
        let entry = stored.root().get("entry").unwrap_or(stored.root());
        let unjudged = stored.root().get("unjudged").and_then(Node::as_str);
        Ok(Self {
            entry: serde_json::from_str(entry.text()).map_err(serde::de::Error::custom)?,
            unjudged: unjudged.map(String::from),
        })
    }
}

impl FiredRule {
    fn in_words(&self) -> String {
        let entry = &self.entry;
        let rule = match &entry.name {
            Some(name) => format!("The rule “{name}” says to ask about {entry}."),
            None => format!("A rule says to ask about {entry}."),
        };
        match &self.unjudged {
            Some(why) => format!("{rule} {why} {COUNTS_AS_A_MATCH}"),
            None => rule,
        }
    }
}

impl Cause {
    /// The entry that fired.
    pub(crate) fn escalated_by(&self) -> Option<&Entry> {
        match self {
            Self::EscalateRule(FiredRule { entry, .. }) | Self::AskEveryTime(entry) => Some(entry),
            Self::OverBudget(overrun) => Some(&overrun.entry),
            _ => None,
        }
    }

    pub(crate) fn escalation(&self) -> Option<&Escalation> {
        match self {
            Self::Rater(escalation) => Some(escalation),
            _ => None,
        }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.escalation()?.verdict()
    }

    /// Why a person is asked, as a sentence.
    pub fn in_words(&self) -> String {
        match self {
            Self::Uncovered => "No rule or standing answer covers this.".to_owned(),
            Self::Unjudged(why) => format!("No rule or standing answer covers this. {why}"),
            Self::Unresolved => {
                "askfirst cannot tell everything that this command would run.".to_owned()
            }
            Self::EscalateRule(fired) => fired.in_words(),
            Self::MayBeStopped(entry) => format!(
                "askfirst cannot tell everything that this command would run, and part of it may be \
                 something that is stopped: {entry}."
            ),
            Self::MayHitFloor => {
                "askfirst cannot tell everything that this command would run, and \
                                  part of it looks like a command that it always refuses."
                    .to_owned()
            }
            Self::AskEveryTime(_) => "Ask every time is on for this tool.".to_owned(),
            Self::ProtectedFile(path) if is_workflow(path) => {
                format!("{path} says what CI runs, so no pack or standing answer covers it.")
            }
            Self::ProtectedFile(path) => {
                format!("{path} holds settings, hooks or secrets, so it always asks.")
            }
            Self::Removed => "The arguments of this ask, and what was written about them, have \
                              been removed because of their age."
                .to_owned(),
            Self::ForUser => "It is for its own user to answer.".to_owned(),
            Self::Objected => {
                "A person declined or edited this same call within the last day.".to_owned()
            }
            Self::Undone => {
                "A person took back their answer to this same call within the last day.".to_owned()
            }
            Self::OverBudget(overrun) => overrun.in_words(),
            Self::LeavesSandbox => {
                "The harness asks for a yes, and may then run this outside its sandbox.".to_owned()
            }
            Self::RefusedByHarness => {
                "The harness's auto mode refused this, so only a person can let it go.".to_owned()
            }
            Self::PlanMode => {
                "The harness is in plan mode, so only a person can let this go.".to_owned()
            }
            Self::ServerNeeded(tool) => {
                format!("The agent wants to run this server's tool {tool}.")
            }
            Self::Rater(Escalation::Unrated(why)) => format!("This command is unrated: {why}."),
            Self::Rater(Escalation::Negotiated { rounds, .. }) => {
                format!(
                    "The rater rejected {} attempts, so a person decides.",
                    attempts(rounds)
                )
            }
            Self::Rater(Escalation::Rated(verdict)) if verdict.outcome == Risk::Safe => {
                "The rater judged it safe, but it names a network host or expands a secret."
                    .to_owned()
            }
            Self::Rater(Escalation::Rated(verdict)) => {
                format!("The rater judged it {}.", verdict.outcome)
            }
        }
    }
}
