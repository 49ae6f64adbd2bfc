//! Groups, and the votes on an ask.

use serde::{Deserialize, Serialize};

pub use crate::domain::accounts::group::Group;
use crate::domain::asks::ask::Ask;
pub use crate::domain::asks::ballot::Vote;
use crate::domain::asks::tally::{Count, Tally};

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGroup {
    pub name: String,
    /// The email addresses of people who have an account.
    #[serde(default)]
    pub members: Vec<String>,
}

/// What `GET` gave can be sent back.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupMembers {
    pub members: Vec<String>,
    /// It must be the group's own, since rules name a group by it.
    pub name: Option<String>,
    /// It is ignored.
    pub from_provider: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct GroupList {
    /// By name.
    pub groups: Vec<Group>,
}

optional_fields! {
    /// What an ask has if rules say who must approve it.
    #[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
    pub struct BallotView {
        /// The yeses that count, oldest first.
        votes: Vec<Vote>,
        /// It starts at 1, and rises with each edit. After an edit, a yes must name it.
        revision: u32,
        /// Each of these must be met.
        quorums: Vec<Quorum>,
    }
}

/// How one rule's approval stands.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Quorum {
    /// The rule's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whose yes it takes, in words.
    pub summary: String,
    pub needed: usize,
    pub counted: usize,
    /// The email addresses of those who may still vote.
    pub waiting_for: Vec<String>,
    /// Whether enough people could ever vote, as the groups are now.
    pub can_be_met: bool,
}

impl BallotView {
    /// Once an ask has ended, its votes are history and are not counted again.
    pub(crate) fn new(ask: &Ask, tally: Option<&Tally>) -> Self {
        let Some(ballot) = ask.ballot() else {
            return Self::default();
        };
        let tally = tally.filter(|_| ask.due_at().is_some());
        let votes = tally.map_or(&ballot.votes, |it| &it.votes);
        let shown = |vote: &Vote| Vote {
            address: None,
            ..vote.without_note()
        };
        Self {
            votes: Some(votes.iter().map(shown).collect()),
            revision: Some(ballot.revision),
            quorums: tally.map(|it| it.counts.iter().map(Quorum::of).collect()),
        }
    }
}

impl Quorum {
    fn of(count: &Count) -> Self {
        Self {
            rule: count.term.rule.clone(),
            summary: count.term.approval.to_string(),
            needed: count.term.approval.needed(),
            counted: count.counted,
            waiting_for: count.waiting_for().map(str::to_owned).collect(),
            can_be_met: count.can_be_met(),
        }
    }
}
