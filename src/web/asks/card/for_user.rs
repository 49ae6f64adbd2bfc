//! The card's words for an application's own user, who knows nothing of askfirst.

use super::ending::CardEnding;
use crate::domain::asks::answer::Choice;
use crate::domain::asks::ask::AskState;
use crate::domain::call::{Action, Call, Kind};
use crate::domain::policy::decided_by::Stage;
use crate::service::AskDetails;

/// A line that tells the ask from the user's others.
pub(crate) fn headline(call: &Call) -> &str {
    match (&call.title, &call.action) {
        (Some(title), _) => title,
        (None, Action::Question { question, .. }) => question,
        (None, Action::Tool(tool)) => &tool.tool,
        (None, _) => "Run a command",
    }
}

/// How an ask stands that does not wait for its user.
pub(crate) fn standing(details: &AskDetails) -> CardEnding {
    let ask = &details.ask;
    let (word, tone, icon, sentence) = match &ask.state {
        AskState::Open => (
            "You approved this",
            "info",
            "clock",
            "It now waits for someone else to approve it too.",
        ),
        AskState::Answered(answer) | AskState::PickedUp { answer, .. } => {
            let is_own = answer.decided_by.stage == Stage::User;
            match (answer.decision, ask.call.kind(), is_own) {
                (Choice::Approve, Kind::Question, _) => ("Answered", "good", "check", "Thank you."),
                (Choice::Approve, ..) => {
                    ("Approved", "good", "check", "There is nothing more to do.")
                }
                (Choice::Decline, Kind::Question, true) => {
                    ("You chose not to answer", "neutral", "cross", "")
                }
                (Choice::Decline, _, true) => (
                    "You declined this",
                    "neutral",
                    "cross",
                    "It will not go ahead.",
                ),
                (Choice::Decline, _, false) => (
                    "This was turned down",
                    "bad",
                    "cross",
                    "It will not go ahead.",
                ),
            }
        }
        AskState::Expired => (
            "Expired",
            "neutral",
            "clock",
            "It was not approved in time.",
        ),
        AskState::Closed { .. } => ("Closed", "neutral", "info", "It needs no answer any more."),
    };
    CardEnding {
        word,
        tone,
        icon,
        sentence: sentence.to_owned(),
    }
}

/// How the ask stands, as the word that `<askfirst-card>` passes on.
pub(crate) fn status(details: &AskDetails) -> &'static str {
    let ask = &details.ask;
    match &ask.state {
        AskState::Open if details.waits_for_user => "waiting_for_user",
        AskState::Open => "waiting_for_others",
        AskState::Answered(answer) | AskState::PickedUp { answer, .. } => {
            answer.status_of(ask.call.kind()).as_str()
        }
        AskState::Expired => "expired",
        AskState::Closed { .. } => "closed",
    }
}
