//! The votes on a card, and what its reader can do about them.

use crate::domain::asks::ballot::Vote;
use crate::domain::asks::tally::{Count, Tally};
use crate::service::AskDetails;
use crate::web::base::words::count;

/// The most people that the card names as still able to vote.
const NAMED: usize = 8;

/// The reader's part in an ask that takes votes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    MayVote,
    HasVoted,
    MustSignIn,
    NotNamed,
}

impl Part {
    /// Anyone who sees an ask that takes no votes may approve it.
    pub fn of(details: &AskDetails, email: &str) -> Self {
        match &details.tally {
            Some(tally) if tally.has_counted(email) => Self::HasVoted,
            Some(tally) if !tally.is_eligible(email) && tally.has_lapsed(email) => Self::MustSignIn,
            Some(tally) if !tally.is_eligible(email) => Self::NotNamed,
            _ => Self::MayVote,
        }
    }
}

/// Whether one more yes could leave the ask open.
pub(crate) fn takes_several(tally: &Tally) -> bool {
    tally.counts.len() > 1 || tally.counts.iter().any(|it| it.term.approval.needed() > 1)
}

/// Each vote, and whether it counts. Once the ask has ended, they are as they were then.
pub fn votes(details: &AskDetails) -> Vec<(&Vote, bool)> {
    let live = details
        .tally
        .as_ref()
        .filter(|_| details.ask.due_at().is_some());
    let counts =
        |vote: &Vote| live.is_none_or(|it| it.votes.iter().any(|it| it.person == vote.person));
    let all = details.ask.ballot().into_iter().flat_map(|it| &it.votes);
    all.map(|it| (it, counts(it))).collect()
}

/// Who still may vote for one term, with the reader first unless they `are_barred`. Empty if nobody may.
pub(crate) fn still_may(term: &Count, reader: &str, are_barred: bool) -> String {
    let people = term.waiting_for().filter(|it| !are_barred || *it != reader);
    in_a_line(people.collect(), reader)
}

pub(crate) fn must_sign_in(term: &Count, reader: &str) -> String {
    in_a_line(term.lapsed.iter().map(String::as_str).collect(), reader)
}

fn in_a_line(mut people: Vec<&str>, reader: &str) -> String {
    people.sort_by_key(|it| *it != reader);
    let more = people.len().saturating_sub(NAMED);
    let names = people
        .into_iter()
        .take(NAMED)
        .map(|it| if it == reader { "you" } else { it });
    let names = Vec::from_iter(names).join(", ");
    match more {
        0 => names,
        more => format!("{names} and {}", count(more, "other")),
    }
}

/// A mark for each yes that the term needs: whether it has come.
pub(crate) fn marks(term: &Count) -> Vec<bool> {
    (0..term.term.approval.needed())
        .map(|at| at < term.counted)
        .collect()
}
