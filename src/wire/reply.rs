//! What an agent gets back for a call.

use serde::{Deserialize, Serialize};

use super::{AskView, explanation, is_false};
use crate::domain::asks::tally::Tally;
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::word::word_enum;
use crate::domain::call::{Call, Kind};
use crate::domain::connections::toolbox::VendorResult;
use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::domain::policy::rating::Verdict;
use crate::domain::policy::rules::Entry;

/// A decision. Only `approved` is a go.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Reply {
    pub status: Status,
    /// Written for the agent's model: what to do next.
    pub message: String,
    /// The open ask, with the link to relay.
    pub ask: Option<Box<AskView>>,
    /// The ask that a final status came from.
    pub ask_id: Option<AskId>,
    /// Names a final status on the record. Report how the call went under this id.
    pub decision_id: Option<DecisionId>,
    #[serde(default, deserialize_with = "explanation::decided_by")]
    pub decided_by: Option<DecidedBy>,
    /// In the reply to a pickup: what was asked.
    pub kind: Option<Kind>,
    /// In the reply to a pickup: the tool that was asked about. A yes covers no other.
    pub tool: Option<String>,
    /// The user that the call is for. A yes covers no other.
    pub user: Option<String>,
    /// What to run with. For a shell command, `{command, cwd}`.
    pub args: Option<Json>,
    /// For a yes to a call with an `audience`: an ES256 JWT, which that service checks against `/.well-known/jwks.json`.
    pub receipt: Option<String>,
    /// The person changed `args`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub edited: bool,
    pub note: Option<String>,
    /// The answer to a question.
    pub answer: Option<String>,
    /// The answer to a question that has a `form`.
    pub values: Option<Json>,
    /// The call's own, echoed.
    pub metadata: Option<Json>,
    pub verdict: Option<Verdict>,
    /// What came of the request that askfirst sent, for a tool of the toolbox.
    pub result: Option<VendorResult>,
    /// This repeats the reply that the same `Idempotency-Key` got before.
    #[serde(default, skip_serializing_if = "is_false")]
    pub replayed: bool,
    /// This very request made the ask, so nobody has been given its link yet.
    #[serde(default, skip_serializing_if = "is_false")]
    pub opened: bool,
}

impl Reply {
    pub(crate) fn awaiting(ask: AskView, tally: Option<&Tally>, opened: bool) -> Self {
        const BY_USER: &str =
            "This needs the user's own answer, which the application asks them for.";
        let message = match tally.filter(|it| it.waits_for_user()) {
            Some(tally) if tally.waits_only_for_user() => {
                format!("{BY_USER} Send the same call again once they have answered.")
            }
            Some(_) => format!(
                "{BY_USER} It needs a yes from staff too, and this link is only for them. Send the same call again once both have answered: {}",
                ask.url
            ),
            None => format!(
                "This needs a person's answer. Give them this link, then send the same call again: {}",
                ask.url
            ),
        };
        Self {
            status: Status::AwaitingApproval,
            message,
            user: ask.user.clone(),
            ask: Some(Box::new(ask)),
            ask_id: None,
            decision_id: None,
            decided_by: None,
            kind: None,
            tool: None,
            args: None,
            receipt: None,
            edited: false,
            note: None,
            answer: None,
            values: None,
            metadata: None,
            verdict: None,
            result: None,
            replayed: false,
            opened,
        }
    }

    pub fn decided(outcome: Outcome, call: &Call, replayed: bool) -> Self {
        let goes = outcome.status == Status::Approved;
        Self {
            status: outcome.status,
            message: outcome.message,
            user: call.user.clone(),
            ask: None,
            ask_id: outcome.ask,
            decision_id: outcome.decision,
            decided_by: outcome.decided_by.map(|by| DecidedBy {
                rule: by.entry.clone(),
                ..by
            }),
            kind: None,
            tool: None,
            edited: outcome.edited_args.is_some(),
            args: outcome.edited_args.or_else(|| call.args().filter(|_| goes)),
            receipt: None,
            note: outcome.note,
            answer: outcome.answer,
            values: outcome.values,
            metadata: call.metadata.clone(),
            verdict: outcome.verdict,
            result: None,
            replayed,
            opened: false,
        }
    }
}

word_enum! {
    /// What the gate would do with a call.
    pub enum Forecast {
        Approve = "approve",
        Ask = "ask",
        Decline = "decline",
        Rate = "rate",
        Halt = "halt",
        /// Only for a call with `relay`.
        NoOpinion = "no_opinion",
    }
}

/// The reply of `explain`, which records nothing.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Explanation {
    pub decision: Forecast,
    pub stage: Stage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<Entry>,
    /// Why, as a sentence.
    pub reason: String,
}
