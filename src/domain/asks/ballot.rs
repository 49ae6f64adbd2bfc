//! The votes on an ask whose rules say who must approve it.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::answer::{Answer, Choice};
use super::answerer::Via;
use crate::domain::base::id::PersonId;
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::{Approval, Entry, OWN_USER};

/// An ask that this many reminders have not moved is left in peace.
const MAX_REMINDERS: u32 = 12;

/// One approval that an ask must meet.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    /// The name of its entry.
    pub rule: Option<String>,
    pub approval: Approval,
}

/// The yes of one person, or of the call's own user.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Vote {
    /// The person's email address.
    pub person: Option<String>,
    /// In place of `person`: the application's own user.
    pub user: Option<String>,
    /// If it is absent, the vote belongs to the account that had the address at the time.
    #[schema(ignore)]
    pub account: Option<PersonId>,
    pub at: Timestamp,
    /// The end of its own time limit.
    pub expires_at: Option<Timestamp>,
    pub note: Option<String>,
    pub via: Option<Via>,
    /// The network address that it came from. Only the record shows it.
    #[schema(value_type = Option<String>)]
    pub address: Option<IpAddr>,
    /// A passkey confirmed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passkey: bool,
}

/// The arguments that a voter put in place of the agent's. Every vote is for these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edit {
    pub by: String,
    pub args: Json,
    /// What the edited call had to meet when the edit was made.
    pub terms: Vec<Term>,
}

/// It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ballot {
    /// What the call had to meet when it was asked.
    pub first: Vec<Term>,
    /// What the rules ask of it now, and of its edited form.
    pub current: Vec<Term>,
    pub current_of_edit: Vec<Term>,
    /// Who owned the agent when the ballot began. Handing the agent on does not give them a vote.
    pub owner: PersonId,
    pub asked_at: Timestamp,
    /// The seconds that it had been open when it was last written down.
    pub waited: u64,
    /// Rises with each edit.
    pub revision: u32,
    pub edit: Option<Edit>,
    pub votes: Vec<Vote>,
    /// Everyone who has voted at any time.
    pub took_part: BTreeSet<String>,
    /// The names that have been told of it as it is now.
    pub told: BTreeSet<String>,
    /// How many times anyone has been told.
    pub announcements: u32,
    pub reminders: u32,
    pub reminded_at: Timestamp,
}

impl Term {
    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        Some(Self {
            approval: entry.approval.as_deref()?.clone(),
            rule: entry.name.clone(),
        })
    }

    /// The term of a question that is for the application's own user.
    pub(crate) fn of_user() -> Self {
        let approval = Approval {
            by: vec![OWN_USER.to_owned()],
            ..Approval::default()
        };
        Self {
            rule: None,
            approval,
        }
    }

    pub(crate) fn distinct(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut terms = Vec::<Self>::new();
        for term in all {
            if terms.iter().all(|it| it.approval != term.approval) {
                terms.push(term);
            }
        }
        terms
    }
}

impl Vote {
    /// `None` unless `answer` is the yes of one person, or of the user.
    pub(crate) fn of(answer: &Answer, account: Option<PersonId>) -> Option<Self> {
        let by = &answer.decided_by;
        (answer.decision == Choice::Approve && by.stage.is_an_answer()).then(|| Self {
            person: by.person.clone(),
            user: by.user.clone(),
            account,
            at: answer.decided_at,
            expires_at: answer.expires_at,
            note: answer.note.clone(),
            via: answer.via,
            address: answer.address,
            passkey: by.passkey,
        })
    }

    pub(crate) fn is_of(&self, email: &str) -> bool {
        self.person.as_deref() == Some(email)
    }

    /// Who gave it, in words.
    pub(crate) fn voter(&self) -> &str {
        self.person.as_deref().unwrap_or("the user")
    }

    /// As the record shows it. Notes reach the agent with the answer.
    pub(crate) fn without_note(&self) -> Self {
        Self {
            note: None,
            account: None,
            ..self.clone()
        }
    }
}

impl Ballot {
    pub(crate) fn new(first: Vec<Term>, owner: PersonId, asked_at: Timestamp) -> Self {
        Self {
            first,
            current: Vec::new(),
            current_of_edit: Vec::new(),
            owner,
            asked_at,
            waited: 0,
            revision: 1,
            edit: None,
            votes: Vec::new(),
            took_part: BTreeSet::new(),
            told: BTreeSet::new(),
            announcements: 0,
            reminders: 0,
            reminded_at: asked_at,
        }
    }

    /// All that must be met. If no rule says anything any longer, it takes one usual yes.
    pub(crate) fn terms(&self) -> Vec<Term> {
        let of_edit = self.edit.iter().flat_map(|it| &it.terms);
        let current = self.current.iter().chain(&self.current_of_edit);
        let terms = Term::distinct(self.first.iter().chain(of_edit).chain(current).cloned());
        match terms.is_empty() {
            true => vec![Term::default()],
            false => terms,
        }
    }

    /// Whether anyone's yes does.
    pub(crate) fn needs_passkey(&self) -> bool {
        self.terms().iter().any(|it| it.approval.needs_passkey())
    }

    /// Whom its terms name once it has waited this many seconds.
    pub(crate) fn names(&self, waited: u64) -> BTreeSet<String> {
        let terms = self.terms();
        let names = terms.iter().flat_map(|it| it.approval.names(waited));
        names.map(str::to_owned).collect()
    }

    /// The seconds that it has been open, if it still is at `now`.
    pub(crate) fn waited_by(&self, now: Timestamp) -> u64 {
        self.waited.max(now.since(self.asked_at).as_secs())
    }

    pub(crate) fn edited_args(&self) -> Option<&Json> {
        self.edit.as_ref().map(|it| &it.args)
    }

    /// Puts `edit`, or the agent's own call, up for the vote. No earlier vote was for that.
    pub(crate) fn revise(&mut self, edit: Option<Edit>) {
        self.edit = edit;
        self.revision += 1;
        self.votes.clear();
        self.current_of_edit.clear();
        self.told.clear();
    }

    pub(crate) fn cast(&mut self, vote: Vote) {
        self.votes.retain(|it| it.person != vote.person);
        self.took_part.extend(vote.person.clone());
        self.votes.push(vote);
    }

    /// `false` if they have no vote. An edit that nobody votes for any longer goes too.
    pub(crate) fn take_back(&mut self, person: &str) -> bool {
        let before = self.votes.len();
        self.votes.retain(|it| !it.is_of(person));
        let had_one = self.votes.len() < before;
        if had_one && self.votes.is_empty() && self.edit.is_some() {
            self.revise(None);
        }
        had_one
    }

    /// Whether it holds a vote or an edit of the person at `email`.
    pub(crate) fn rests_on(&self, email: &str) -> bool {
        self.votes.iter().any(|it| it.is_of(email))
            || self.edit.as_ref().is_some_and(|it| it.by == email)
    }

    /// Drops the vote and the edit of someone who has left. The votes for that edit go with it.
    pub(crate) fn forget(&mut self, email: &str) {
        self.take_back(email);
        self.took_part.remove(email);
        if self.edit.as_ref().is_some_and(|it| it.by == email) {
            self.revise(None);
        }
    }

    pub(crate) fn next_reminder(&self) -> Option<Timestamp> {
        let terms = self.terms();
        let every = terms
            .iter()
            .filter_map(|it| it.approval.remind_seconds)
            .min()?;
        (self.reminders < MAX_REMINDERS).then(|| self.reminded_at + Duration::from_secs(every))
    }

    /// When more people next may vote.
    pub(crate) fn next_widening(&self) -> Option<Timestamp> {
        let afters = self.terms().into_iter().filter_map(|it| it.approval.after);
        let next = afters
            .map(|it| it.seconds)
            .filter(|it| *it > self.waited)
            .min()?;
        Some(self.asked_at + Duration::from_secs(next))
    }

    /// Who voted and when stays.
    pub(crate) fn remove_arguments(&mut self) {
        if let Some(edit) = &mut self.edit {
            edit.args = Json::empty_object();
        }
        self.votes = self.votes.iter().map(Vote::without_note).collect();
    }
}
