//! The card's buttons, and how far each reaches.

use super::votes::takes_several;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::call::Kind;
use crate::domain::policy::Grant;
use crate::domain::policy::rules::{Effect, summary};
use crate::service::AskDetails;

/// The time limits on offer, as seconds and in words.
pub(crate) const TIME_LIMITS: [(&str, &str); 6] = [
    ("", "None"),
    ("900", "15 minutes"),
    ("3600", "1 hour"),
    ("28800", "8 hours"),
    ("86400", "1 day"),
    ("604800", "7 days"),
];

/// Longer words than these would fill a phone's screen if they stayed in view with the buttons.
const SHORT_WORDS: usize = 320;

pub struct Buttons {
    /// The words of the plain yes.
    pub approve: &'static str,
    /// The plain pair answers this one call, and leaves nothing standing.
    pub are_once: bool,
    /// What Always approve could store, narrowest first. Empty if it is not offered.
    pub grants: Vec<Grant>,
    /// What Always decline would store, if it is offered.
    pub denial: Option<String>,
    /// The answers that are also offered for the session alone.
    for_session: Vec<Choice>,
    /// Always approve would only raise a budget that is spent.
    pub raises: bool,
    /// The standing pair is the main one.
    pub always_first: bool,
}

impl Buttons {
    /// The application's own user knows of no yes but for once, so theirs does not say that.
    pub fn of(details: &AskDetails, is_for_user: bool) -> Self {
        let (call, offers) = (&details.ask.call, &details.offers);
        let are_once = call.subject().is_some();
        let grants = if are_once {
            offers.previews.grants()
        } else {
            Vec::new()
        };
        let denial = offers.entry(Choice::Decline).filter(|_| are_once);
        let raises = offers.previews.raise_a_budget();
        let is_of_toolbox =
            call.vendor_request().is_some() && offers.approve.default == Scope::Always;
        let is_vote = details.tally.as_ref().is_some_and(takes_several);
        Self {
            approve: match call.kind() {
                _ if is_vote => "Vote to approve",
                Kind::Question if call.is_confirmation() => "Confirm",
                Kind::Tool | Kind::Shell if is_for_user => "Approve",
                Kind::Tool | Kind::Shell => "Approve once",
                Kind::Acquire => "Approve",
                Kind::Question => "Send answer",
                Kind::McpServer => "Enable",
                Kind::Connect => "Connect",
                Kind::Credential if call.needs_sign_in() => "Reconnect",
                Kind::Credential => "Save credential",
            },
            always_first: !grants.is_empty() && !raises && (is_of_toolbox || details.always_first),
            raises,
            denial: denial.map(|it| summary(Effect::Deny, it)),
            for_session: (Choice::ALL.iter().copied())
                .filter(|it| offers.scopes(*it).offered.contains(&Scope::Session))
                .collect(),
            are_once,
            grants,
        }
    }

    pub(crate) fn has_session(&self, decision: &str) -> bool {
        self.for_session.iter().any(|it| it.as_str() == decision)
    }

    /// Whether the main pair can stay in view while the call scrolls.
    pub(crate) fn stay_in_view(&self) -> bool {
        let words = self.grants.iter().map(|it| &it.summary).chain(&self.denial);
        !self.always_first || words.map(String::len).sum::<usize>() <= SHORT_WORDS
    }
}
