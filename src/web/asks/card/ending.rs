//! What became of an ask, and what its answer means, in words.

use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::asks::ask::{Ask, AskState, CloseReason};
use crate::domain::call::Kind;
use crate::domain::policy::standing::StandingAnswer;
use crate::service::{Result, Service};
use crate::web::base::words::{count, sentences};
use crate::web::policy::outlook::what_happens;
use crate::wire::Explanation;

pub struct CardEnding {
    pub word: &'static str,
    pub tone: &'static str,
    pub icon: &'static str,
    pub sentence: String,
}

impl CardEnding {
    pub fn of(ask: &Ask) -> Self {
        let answered = |answer: &Answer| match (answer.decision, ask.call.kind()) {
            (Choice::Decline, _) => ("Declined", "bad", "cross"),
            (Choice::Approve, Kind::Question) => ("Answered", "good", "check"),
            (Choice::Approve, Kind::McpServer) => ("Enabled", "good", "check"),
            (Choice::Approve, Kind::Connect | Kind::Credential) if ask.call.needs_sign_in() => {
                ("Connected", "good", "check")
            }
            // Nothing has shown yet that the vendor accepts what was typed.
            (Choice::Approve, Kind::Connect | Kind::Credential) => ("Saved", "info", "check"),
            (Choice::Approve, Kind::Tool | Kind::Shell | Kind::Acquire) => {
                ("Approved", "good", "check")
            }
        };
        let is_enabled = ask.call.kind() == Kind::McpServer
            && (ask.state.answer()).is_some_and(|it| it.decision == Choice::Approve);
        let ((word, tone, icon), sentence) = match &ask.state {
            // Enabling takes effect at once, so there is nothing for the agent to pick up.
            AskState::Answered(answer)
            | AskState::PickedUp { answer, .. }
            | AskState::Closed {
                answer: Some(answer),
                reason: CloseReason::Uncollected,
                ..
            } if is_enabled => (answered(answer), "Its tools can now be asked for.".into()),
            AskState::Open if ask.ballot().is_some_and(|it| !it.votes.is_empty()) => (
                ("Partly approved", "info", "clock"),
                "It needs more votes.".into(),
            ),
            AskState::Open => (
                ("Waiting", "info", "clock"),
                "Nobody has answered yet.".into(),
            ),
            AskState::Answered(answer) => (
                answered(answer),
                "The agent has not picked the answer up yet.".into(),
            ),
            AskState::PickedUp { answer, .. } => (
                answered(answer),
                "The agent has picked the answer up.".into(),
            ),
            AskState::Expired => (
                ("Expired", "neutral", "clock"),
                "Nobody answered in time, so it was neither approved nor declined.".into(),
            ),
            AskState::Closed { reason, .. } => (
                ("Closed", "neutral", "info"),
                format!("This ask was closed: {}.", reason.in_words()),
            ),
        };
        Self {
            word,
            tone,
            icon,
            sentence,
        }
    }
}

/// What is left of an answer, as the gate sees it now.
#[derive(Default)]
pub struct Aftermath {
    /// The standing answers that were given on the card, and still hold.
    pub standing: Vec<StandingAnswer>,
    /// What happens to the same call, once any waiting answer has been picked up.
    next: Option<Explanation>,
}

impl Aftermath {
    pub async fn of(service: &Service, person: &Person, ask: &Ask) -> Result<Self> {
        if ask.state.refusal().is_none() {
            return Ok(Self::default());
        }
        let next = match ask.call.subject() {
            Some(_) => service.policies.outlook_for_ask(person, ask).await?,
            None => None,
        };
        let standing = service.policies.standing_of(ask).await?;
        Ok(Self { standing, next })
    }

    /// How far `answer` reaches. Empty where there is nothing to add.
    pub(crate) fn meaning(&self, ask: &Ask, answer: &Answer) -> String {
        let is_closed = matches!(ask.state, AskState::Closed { .. });
        let noun = match answer.decision {
            Choice::Approve => "yes",
            Choice::Decline => "no",
        };
        let entries = Vec::from_iter(self.standing.iter().map(|it| it.entry.to_string()));
        let entries = entries.join("; and for ");
        let reach = match (&answer.decided_by.entry, self.standing.first()) {
            (_, Some(_)) if ask.call.kind() == Kind::Acquire => {
                "The agent may read this connection and publish tools against it, until that is withdrawn or revoked.".into()
            }
            (_, Some(standing)) if standing.session.is_some() => {
                format!("In this conversation, the {noun} stands for {entries}, until it is withdrawn.")
            }
            (_, Some(_)) => format!("The {noun} stands for {entries}, until it is withdrawn."),
            _ if is_closed || ask.arguments_were_removed() => return String::new(),
            (Some(denial), _) => format!("It follows from a no for {denial}."),
            _ if answer.decision == Choice::Approve && ask.call.auth_to_enter().is_some() => {
                "askfirst holds the credential, and the agent does not get it.".into()
            }
            _ if answer.approval.is_some() => {
                format!("The standing {noun} that was given here no longer holds.")
            }
            _ if ask.call.subject().is_some() => format!("The {noun} covers this one call, once."),
            _ => String::new(),
        };
        let also = match answer.also_declined as usize {
            0 => String::new(),
            others => format!("It also declined {}.", count(others, "other open ask")),
        };
        sentences([reach, also])
    }

    /// What the gate would do with the same call.
    pub(crate) fn next_call(&self, ask: &Ask) -> Option<String> {
        let call = match ask.state.waiting() {
            Some(_) => "Once this answer is picked up, the same call",
            None => "If it is sent again, the same call",
        };
        Some(what_happens(call, self.next.as_ref()?))
    }
}
