//! A test of addresses, which is about all of a call's recipients and not only one argument.

use std::collections::HashSet;

use regex::bytes::RegexSet;

use super::pattern::Patterns;
use super::recipients::{Recipient, address_of, glob_of_addresses, mailboxes, recipient_argument};
use super::unjudged::{Judged, Unjudged, settle};
use super::{Condition, Op, Side};

#[derive(Debug)]
pub(super) struct AddressTest {
    /// The pointers to the other recipient arguments that have a test in the same entry.
    others: Vec<String>,
    wanted: Wanted,
    is_optional: bool,
}

#[derive(Debug)]
enum Wanted {
    Among(HashSet<String>),
    Fitting(RegexSet),
}

impl Condition {
    /// The addresses that its value spells out.
    fn addresses(&self) -> HashSet<String> {
        let mut addresses = HashSet::new();
        for text in self.value.root().strings().filter(|it| it.contains('@')) {
            addresses.extend(mailboxes(&text).filter_map(address_of));
        }
        addresses
    }

    /// Whether it is a test of addresses. A chat handle such as `@kim` is none.
    pub(crate) fn is_about_recipients(&self) -> bool {
        self.value.text().contains(['@', '\\'])
            && recipient_argument(self.arg.trim()).is_some()
            && match self.op {
                Op::Glob => (self.value.root().as_str())
                    .is_some_and(|it| it.contains('@') && !it.starts_with('@')),
                Op::Eq | Op::In => !self.addresses().is_empty(),
                Op::Lte | Op::Gte => false,
            }
    }

    /// The pointer to the recipients that it tests, if it tests any.
    pub(super) fn tested_recipients(&self) -> Option<&str> {
        let arg = self.arg.trim();
        // A test of `/to/0/name` says nothing about where the mail goes.
        match recipient_argument(arg) {
            Some(place) => (place == arg || self.is_about_recipients()).then_some(place),
            None => self.value.text().contains('@').then_some(arg),
        }
    }
}

impl AddressTest {
    /// `tested` has the [recipients](Condition::tested_recipients) of each condition of the entry.
    pub fn compile(
        condition: &Condition,
        tested: &[&str],
        patterns: &mut Patterns,
    ) -> Result<Option<Self>, String> {
        let place = condition.tested_recipients();
        let Some(place) = place.filter(|_| condition.is_about_recipients()) else {
            return Ok(None);
        };
        let wanted = match (condition.op, condition.value.root().as_str()) {
            (Op::Glob, Some(glob)) => {
                Wanted::Fitting(patterns.glob_alone(&glob_of_addresses(&glob))?)
            }
            _ => Wanted::Among(condition.addresses()),
        };
        let others = tested.iter().filter(|it| !is_inside(place, it));
        Ok(Some(Self {
            others: others.map(|it| (*it).to_owned()).collect(),
            wanted,
            is_optional: condition.optional,
        }))
    }

    pub fn holds<'a>(&self, recipients: &'a [Recipient], side: Side) -> Judged<'a> {
        let is_its_own = |recipient: &&Recipient| {
            side == Side::Stop || !self.others.iter().any(|it| is_inside(&recipient.place, it))
        };
        let mut own = recipients.iter().filter(is_its_own).peekable();
        if own.peek().is_none() {
            return match (side, self.is_optional, recipients.is_empty()) {
                (Side::Stop, true, _) => Ok(false),
                (_, _, true) => Err(Unjudged::NoRecipient),
                (_, true, false) => Ok(true),
                (_, false, false) => Err(Unjudged::Missing),
            };
        }
        let results = own.map(|recipient| match &recipient.address {
            Some(address) => {
                Ok(self.wants(address) || (side == Side::Stop && self.wants(&untagged(address))))
            }
            None => Err(Unjudged::UnreadableRecipient(recipient)),
        });
        settle(results, side == Side::Stop)
    }

    fn wants(&self, address: &str) -> bool {
        match &self.wanted {
            Wanted::Among(addresses) => addresses.contains(address),
            Wanted::Fitting(glob) => glob.is_match(address.as_bytes()),
        }
    }
}

fn is_inside(pointer: &str, outer: &str) -> bool {
    let rest = pointer.strip_prefix(outer);
    rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

/// `kim+news@example.org` reaches `kim@example.org`.
fn untagged(address: &str) -> String {
    let (user, domain) = address.split_once('@').unwrap_or_default();
    format!("{}@{domain}", user.split('+').next().unwrap_or(user))
}
