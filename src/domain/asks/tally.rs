//! Whose votes count, and whether they are enough. Voting, the pickup, cards and reminders all go by this.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::answer::{Answer, Scope};
use super::ballot::{Ballot, Term, Vote};
use super::fit::Fit;
use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::rules::{Approval, names_in_words};

/// One person whom a name stands for now. Auditors and suspended people are never among them.
#[derive(Debug, Clone)]
pub(crate) struct Named {
    pub name: String,
    pub id: PersonId,
    pub email: String,
    pub joined_at: Timestamp,
    /// The name is a group that they had from the sign-in provider, which must confirm it before they vote.
    pub has_lapsed: bool,
}

/// How a ballot stands.
#[derive(Debug, Clone)]
pub struct Tally {
    pub counts: Vec<Count>,
    /// The votes that count, oldest first.
    pub votes: Vec<Vote>,
    pub revision: u32,
    /// The votes are for a voter's edit, and not for the agent's own call.
    pub is_edited: bool,
    /// Everyone whom the ballot names, whether or not they may vote.
    named: Vec<PersonId>,
}

/// How one of its terms stands.
#[derive(Debug, Clone)]
pub struct Count {
    pub term: Term,
    /// The email addresses of those who may vote.
    eligible: BTreeSet<String>,
    /// Those who could too, once they have signed in through the provider again.
    pub lapsed: BTreeSet<String>,
    /// Those who may vote and whose yes would bring the ask nearer.
    wanted: BTreeSet<String>,
    /// The yeses that are assigned to it, up to the number that it needs.
    pub counted: usize,
    /// When more people may vote, and who they are, in words.
    pub widens: Option<(Timestamp, String)>,
    /// What `counted` would be if everyone voted once that has happened.
    at_most: usize,
}

/// The email addresses of those who may vote for `approval` after `waited` seconds.
pub(crate) fn eligible(
    approval: &Approval,
    people: &[Named],
    owners: &[PersonId],
    waited: u64,
) -> BTreeSet<String> {
    let names = Vec::from_iter(approval.names(waited));
    let may_vote = |it: &&Named| {
        names.contains(&it.name.as_str()) && !(approval.bars_owner() && owners.contains(&it.id))
    };
    people
        .iter()
        .filter(may_vote)
        .map(|it| it.email.clone())
        .collect()
}

/// Each person in `eligible`, with the positions of the terms that they may vote for.
fn terms_by_person(eligible: &[BTreeSet<String>]) -> BTreeMap<&str, Vec<usize>> {
    let mut terms = BTreeMap::<&str, Vec<usize>>::new();
    for (at, people) in eligible.iter().enumerate() {
        for email in people {
            terms.entry(email).or_default().push(at);
        }
    }
    terms
}

impl Tally {
    /// `people` are those whom the ballot ever names, and `owner` owns the agent now. Only an open
    /// ask goes on waiting, and so comes to take in more people.
    pub(crate) fn of(
        ballot: &Ballot,
        people: &[Named],
        owner: PersonId,
        is_open: bool,
        now: Timestamp,
    ) -> Self {
        let waited = if is_open {
            ballot.waited_by(now)
        } else {
            ballot.waited
        };
        let owners = [ballot.owner, owner];
        let terms = ballot.terms();
        let eligible_after = |people: &[Named], waited| {
            let of_term = |it: &Term| eligible(&it.approval, people, &owners, waited);
            Vec::from_iter(terms.iter().map(of_term))
        };
        let confirmed = Vec::from_iter(people.iter().filter(|it| !it.has_lapsed).cloned());
        let (eligible_now, with_lapsed) = (
            eligible_after(&confirmed, waited),
            eligible_after(people, waited),
        );
        let eligible_ever = eligible_after(people, u64::MAX);
        let mut others = terms_by_person(&eligible_now);
        let mut votes = ballot.votes.clone();
        // The user votes for their own terms, for which no person may.
        let of_user =
            Vec::from_iter((0..terms.len()).filter(|at| terms[*at].approval.is_by_user()));
        let needs_passkey =
            |of: &Vec<usize>| of.iter().any(|at| terms[*at].approval.needs_passkey());
        votes.retain(|vote| match &vote.person {
            Some(email) => {
                vote.expires_at.is_none_or(|end| now < end)
                    && (others.get(email.as_str()))
                        .is_some_and(|of| vote.passkey || !needs_passkey(of))
                    && people.iter().any(|it| vote.is_by(it))
            }
            None => !of_user.is_empty(),
        });
        let voters = Vec::from_iter(votes.iter().filter_map(|it| match &it.person {
            Some(email) => others.remove(email.as_str()),
            None => Some(of_user.clone()),
        }));
        let fit = Fit::of(&terms, voters);
        let everyone = terms_by_person(&eligible_ever).into_values();
        let at_most = Fit::of(&terms, everyone.chain([of_user]));
        let kinds_of_voter = BTreeSet::from_iter(others.values());
        let helped =
            BTreeMap::from_iter(kinds_of_voter.into_iter().map(|it| (it, fit.helped_by(it))));
        let count = |(at, term): (usize, &Term)| {
            let ahead = term.approval.after.as_ref();
            let wanted = others.iter().filter(|it| helped[it.1].contains(&at));
            Count {
                term: term.clone(),
                eligible: eligible_now[at].clone(),
                lapsed: &with_lapsed[at] - &eligible_now[at],
                wanted: wanted.map(|it| (*it.0).to_owned()).collect(),
                counted: fit.best()[at],
                at_most: at_most.best()[at],
                widens: ahead.filter(|it| it.seconds > waited).map(|it| {
                    let at = ballot.asked_at + Duration::from_secs(it.seconds);
                    (at, names_in_words(&it.add))
                }),
            }
        };
        let counts = Vec::from_iter(terms.iter().enumerate().map(count));
        let names = ballot.names(waited);
        let named = people
            .iter()
            .filter(|it| names.contains(&it.name) && (is_open || !it.has_lapsed));
        Self {
            counts,
            votes,
            revision: ballot.revision,
            is_edited: ballot.edit.is_some(),
            named: named.map(|it| it.id).collect(),
        }
    }

    pub(crate) fn is_met(&self) -> bool {
        self.counts.iter().all(Count::is_met)
    }

    pub(crate) fn names(&self, person: PersonId) -> bool {
        self.named.contains(&person)
    }

    pub(crate) fn is_eligible(&self, email: &str) -> bool {
        self.counts.iter().any(|it| it.eligible.contains(email))
    }

    /// Whether they may vote for a term that asks for a passkey. Then no yes of theirs counts without one.
    pub(crate) fn needs_passkey_of(&self, email: &str) -> bool {
        (self.counts.iter())
            .any(|it| it.term.approval.needs_passkey() && it.eligible.contains(email))
    }

    /// Those who are needed, and must sign in through the provider again before they vote.
    pub(crate) fn lapsed(&self) -> impl Iterator<Item = &str> {
        let unmet = self.counts.iter().filter(|it| !it.is_met());
        unmet.flat_map(|it| &it.lapsed).map(String::as_str)
    }

    pub(crate) fn has_lapsed(&self, email: &str) -> bool {
        self.lapsed().any(|it| it == email)
    }

    /// Whether another yes of theirs would add nothing. Votes that have come to be enough by a
    /// change of people or rules are never a yes by themselves, so any voter may then confirm.
    pub(crate) fn has_counted(&self, email: &str) -> bool {
        !self.is_met() && self.votes.iter().any(|it| it.is_of(email))
    }

    /// Whether the yes of the call's own user would bring it nearer, or is the only one that could confirm it.
    pub(crate) fn waits_for_user(&self) -> bool {
        let mut own = self
            .counts
            .iter()
            .filter(|it| it.term.approval.is_by_user());
        own.any(|it| !it.is_met() || self.is_only_for_user())
    }

    pub(crate) fn waits_only_for_user(&self) -> bool {
        let is_settled = |it: &Count| it.is_met() || it.term.approval.is_by_user();
        self.waits_for_user() && self.counts.iter().all(is_settled)
    }

    /// Whether no person's yes could ever count.
    pub(crate) fn is_only_for_user(&self) -> bool {
        self.counts.iter().all(|it| it.term.approval.is_by_user())
    }

    /// Those whose yes would bring it nearer.
    pub(crate) fn waiting_for(&self) -> BTreeSet<&str> {
        match self.is_met() {
            true => (self.votes.iter().filter_map(|it| it.person.as_deref())).collect(),
            false => self.counts.iter().flat_map(Count::waiting_for).collect(),
        }
    }

    /// Whether some two of its terms cannot share a voter.
    pub(crate) fn needs_different_people(&self) -> bool {
        let all = self.counts.iter().map(|it| &it.term.approval);
        let approvals = || all.clone().filter(|it| !it.is_by_user());
        approvals().any(|one| approvals().any(|other| !one.shares_a_name_with(other)))
    }

    /// Such as "1 of 2", for all of its terms together.
    pub(crate) fn in_words(&self) -> String {
        let counted: usize = self.counts.iter().map(|it| it.counted).sum();
        let needed: usize = self.counts.iter().map(|it| it.term.approval.needed()).sum();
        format!("{counted} of {needed}")
    }

    /// What a voter is told whose yes has left the ask open.
    pub(crate) fn word_to_voter(&self) -> String {
        let (rules, score) = (self.counts.len(), self.in_words());
        if rules == 1 {
            return format!("Your vote is counted: {score}.");
        }
        let lack = |it: &Count| {
            let names = names_in_words(it.term.approval.names(0));
            match it.term.approval.needed() - it.counted {
                1 => format!("a yes from {names}"),
                more => format!("{more} yeses from {names}"),
            }
        };
        let lacking = Vec::from_iter(self.counts.iter().filter(|it| !it.is_met()).map(lack));
        format!(
            "Your vote is counted. Over its {rules} rules the call has {score}, and still needs {}.",
            lacking.join(", and ")
        )
    }
}

impl Count {
    pub(crate) fn is_met(&self) -> bool {
        self.counted >= self.term.approval.needed()
    }

    /// Whether enough people could ever vote, as the groups are now.
    pub(crate) fn can_be_met(&self) -> bool {
        self.at_most >= self.term.approval.needed()
    }

    pub(crate) fn waiting_for(&self) -> impl Iterator<Item = &str> {
        self.wanted.iter().map(String::as_str)
    }

    pub(crate) fn in_words(&self) -> String {
        format!("{} of {}", self.counted, self.term.approval.needed())
    }
}

impl Vote {
    /// An address can pass to a new account, which must not inherit the old one's votes.
    pub(crate) fn is_by(&self, person: &Named) -> bool {
        match self.account {
            Some(account) => account == person.id,
            None => self.is_of(&person.email) && person.joined_at <= self.at,
        }
    }
}

impl Ballot {
    /// The yes that the votes add up to, if they do. Those that did not count are dropped.
    /// `last` is the yes that has just been counted.
    pub(crate) fn conclude(&mut self, tally: &Tally, last: Answer) -> Option<Answer> {
        if !tally.is_met() {
            return None;
        }
        self.votes = tally.votes.clone();
        let voters = Vec::from_iter(self.votes.iter().filter_map(|it| it.person.clone()));
        let stage = match voters.is_empty() {
            true => Stage::User,
            false => Stage::Person,
        };
        let notes = Vec::from_iter(self.votes.iter().filter_map(|it| it.note.as_deref()));
        Some(Answer {
            decided_by: DecidedBy {
                person: voters.last().cloned(),
                voters: if voters.len() > 1 { voters } else { Vec::new() },
                user: self.votes.iter().find_map(|it| it.user.clone()),
                passkey: self.votes.iter().any(|it| it.passkey),
                ..stage.into()
            },
            expires_at: self.votes.iter().filter_map(|it| it.expires_at).min(),
            note: (!notes.is_empty()).then(|| notes.join("\n")),
            args: self.edited_args().cloned(),
            edited_by: self.edit.as_ref().map(|it| it.by.clone()),
            scope: Scope::Once,
            approval: None,
            ..last
        })
    }
}
