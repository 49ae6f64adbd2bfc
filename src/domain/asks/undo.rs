//! What one person's Undo does to an ask. The use case and the card both go by this.

use super::answer::{Answer, Choice};
use super::ask::{Ask, AskState};
use super::tally::Tally;
use crate::domain::accounts::person::Person;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::decided_by::Stage;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UndoEffect {
    /// Takes back their vote, if they have one, and nobody else's.
    Vote,
    /// Takes back their own answer, and lets the ask be answered again.
    Reopen,
    /// Takes back the answer and what it made stand. The ask is closed, if it was not before.
    Close,
    /// There is no answer to take back, so a request through the API cancels the ask.
    Cancel,
    /// They have undone their answer before, so this is a second tap or a retry.
    Nothing,
    /// The answer is someone else's no, which they may not remove.
    Refused,
}

impl UndoEffect {
    /// `was_heard` says that the agent has been shown the answer, without picking it up.
    pub fn of(
        ask: &Ask,
        tally: Option<&Tally>,
        person: &Person,
        was_heard: bool,
        now: Timestamp,
    ) -> Self {
        let has_voted = (ask.ballot()).is_some_and(|it| it.took_part.contains(&person.email));
        let has_undone = ask.grounds.reopened_by.contains(&person.id);
        let is_voter = has_voted || tally.is_some_and(|it| it.names(person.id));
        let is_own = |it: &Answer| {
            it.decided_by.stage == Stage::Person
                && it.decided_by.person.as_ref() == Some(&person.email)
        };
        let is_others_no =
            (ask.state.answer()).is_some_and(|it| it.decision == Choice::Decline && !is_own(it));
        match &ask.state {
            _ if is_others_no && (is_voter || has_undone) => Self::Refused,
            AskState::Open if has_voted => Self::Vote,
            AskState::Open if has_undone => Self::Nothing,
            AskState::Open => Self::Cancel,
            AskState::Answered(answer) if has_voted && answer.decision == Choice::Approve => {
                Self::Vote
            }
            AskState::Answered(answer) if is_own(answer) && !was_heard && now < ask.expires_at => {
                Self::Reopen
            }
            _ => Self::Close,
        }
    }
}
