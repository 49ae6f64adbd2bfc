//! Tries a condition on a call's arguments.

use std::cmp::Ordering;
use std::collections::HashSet;

use regex::bytes::RegexSet;

use super::addresses::AddressTest;
use super::arguments::{Argument, Arguments, Loosely};
use super::pattern::Patterns;
use super::unjudged::{Judged, Unjudged, settle};
use super::{Condition, Op, Side};
use crate::domain::base::input::Invalid;
use crate::domain::base::json::decimal::Decimal;
use crate::domain::base::json::{Json, Node, View};

/// A condition, ready to be tried.
#[derive(Debug)]
pub(super) struct Test {
    pub arg: String,
    check: Check,
    is_optional: bool,
    /// It is a standing yes's, which covers no other shape of argument than the one that was shown.
    is_literal: bool,
    addresses: Option<AddressTest>,
}

#[derive(Debug)]
enum Check {
    Among {
        texts: HashSet<String>,
        lower: HashSet<String>,
        /// The values that are not text.
        others: Vec<Json>,
    },
    /// Holds unless the argument is on this side of the bound.
    Bound { bound: Json, beyond: Ordering },
    Glob {
        written: RegexSet,
        lower: RegexSet,
        /// It has `*` at both ends, so it fits a list if it fits any item.
        is_open: bool,
        /// It is like `*@example.org`, whose `*` must not swallow a second address.
        is_one_address: bool,
    },
}

impl Check {
    fn among(values: Vec<Node<'_>>) -> Result<Self, Invalid> {
        let (mut texts, mut others) = (HashSet::new(), Vec::new());
        for value in values {
            match value.as_str() {
                Some(text) => texts.extend([text.into_owned()]),
                None => {
                    others.push(Json::parse(value.text()).map_err(|it| Invalid::new("value", it))?);
                }
            }
        }
        let lower = texts.iter().map(|it| it.to_lowercase()).collect();
        Ok(Self::Among {
            texts,
            lower,
            others,
        })
    }

    fn is_of_text(&self) -> bool {
        match self {
            Self::Among { texts, .. } => !texts.is_empty(),
            Self::Bound { .. } => false,
            Self::Glob { .. } => true,
        }
    }
}

impl Test {
    /// `tested` has the [recipients](Condition::tested_recipients) of each condition of the entry.
    pub fn compile(
        condition: &Condition,
        tested: &[&str],
        is_literal: bool,
        patterns: &mut Patterns,
    ) -> Result<Self, Invalid> {
        let (op, value) = (condition.op, &condition.value);
        let arg = condition.arg.trim().to_owned();
        if !arg.starts_with('/') {
            return Err(Invalid::new(
                "arg",
                "must be a JSON pointer, such as /amount",
            ));
        }
        let needs = |what| Err(Invalid::new("value", format!("must be {what} for {op}")));
        let of_value = |problem: String| Invalid::new("value", problem);
        let check = match (op, value.root().view()) {
            (Op::Eq, _) => Check::among(vec![value.root()])?,
            (Op::In, View::Array(items)) if !items.is_empty() => Check::among(items)?,
            (Op::In, _) => return needs("a list with something in it"),
            (Op::Lte, View::Number(_)) => Check::Bound {
                bound: value.clone(),
                beyond: Ordering::Greater,
            },
            (Op::Gte, View::Number(_)) => Check::Bound {
                bound: value.clone(),
                beyond: Ordering::Less,
            },
            (Op::Lte | Op::Gte, _) => return needs("a number"),
            (Op::Glob, View::String(glob)) => {
                let written = patterns.glob_alone(&glob).map_err(of_value)?;
                let lower = Some(glob.to_lowercase())
                    .filter(|lower| *lower != glob)
                    .and_then(|it| patterns.glob_alone(&it).ok());
                Check::Glob {
                    lower: lower.unwrap_or_else(|| written.clone()),
                    written,
                    is_open: glob.starts_with('*') && glob.ends_with('*'),
                    is_one_address: glob.contains("*@") && !glob.ends_with('*'),
                }
            }
            (Op::Glob, _) => return needs("a string"),
        };
        Ok(Self {
            addresses: AddressTest::compile(condition, tested, patterns).map_err(of_value)?,
            is_optional: condition.optional,
            is_literal,
            arg,
            check,
        })
    }

    pub(crate) fn is_of_addresses(&self) -> bool {
        self.addresses.is_some()
    }

    pub fn holds<'a>(&self, arguments: &'a Arguments, side: Side) -> Judged<'a> {
        let Some(addresses) = &self.addresses else {
            return self.holds_for_its_argument(arguments, side);
        };
        let held = addresses.holds(arguments.recipients(), side);
        // A whole list or object as the value says more than which addresses may be in it.
        let is_literal = self.is_literal || !self.check.is_of_text();
        match (held, side) {
            (Ok(true), Side::Allow) if is_literal => self.holds_for_its_argument(arguments, side),
            _ => held,
        }
    }

    fn holds_for_its_argument(&self, arguments: &Arguments, side: Side) -> Judged<'static> {
        if self.is_optional && arguments.lacks(&self.arg) {
            return Ok(side == Side::Allow);
        }
        let arg = arguments.at(&self.arg).ok_or(Unjudged::Missing)?;
        let whole = self.holds_for(&arg, side);
        if arg.is_empty() {
            let is_asked_for = matches!((&self.check, whole), (Check::Among { .. }, Ok(true)));
            return is_asked_for.then_some(true).ok_or(Unjudged::Missing);
        }
        let looks_inside = arg.is_list() && self.check.is_of_text() && !self.is_literal;
        if !looks_inside || matches!(whole, Ok(true)) {
            return whole;
        }
        let items = arg.items().ok_or(Unjudged::LongList)?;
        let results = items.iter().map(|item| match item.text() {
            Some(_) => self.holds_for(item, side),
            None => Err(Unjudged::OtherType),
        });
        settle(results, side == Side::Stop)
    }

    fn holds_for(&self, arg: &Argument, side: Side) -> Judged<'static> {
        let held = self.holds_as_written(arg)?;
        match (side, &self.check) {
            (Side::Stop, _) => Ok(held || arg.loosely().is_some_and(|it| self.holds_loosely(it))),
            (Side::Allow, Check::Glob { is_one_address, .. })
                if held && *is_one_address && self.addresses.is_none() =>
            {
                let mut marks = arg.text().unwrap_or_default().matches('@');
                marks
                    .nth(1)
                    .map_or(Ok(true), |_| Err(Unjudged::SeveralAddresses))
            }
            (Side::Allow, _) => Ok(held),
        }
    }

    /// In any letter case, and for any one item of a text that is a list.
    fn holds_loosely(&self, Loosely { whole, items }: &Loosely) -> bool {
        match &self.check {
            Check::Among { lower, .. } => lower.contains(whole) || !lower.is_disjoint(items),
            Check::Glob { lower, is_open, .. } => {
                let fits = |text: &String| lower.is_match(text.as_bytes());
                fits(whole) || (!is_open && items.iter().any(fits))
            }
            Check::Bound { .. } => false,
        }
    }

    fn holds_as_written(&self, arg: &Argument) -> Judged<'static> {
        let held = match (&self.check, arg.text()) {
            (Check::Among { texts, .. }, Some(text)) => {
                (!texts.is_empty()).then(|| texts.contains(text))
            }
            // `true` if one is equal, else `false` if one could be compared.
            (Check::Among { others, .. }, None) => {
                others.iter().filter_map(|it| equals(arg, it.root())).max()
            }
            (Check::Bound { bound, beyond }, _) => (arg.number())
                .zip(Decimal::parse(bound.text()))
                .map(|(number, bound)| number.compare(&bound) != *beyond),
            // `/srv/app/../../etc` fits `/srv/app/*` as text, and not as a path.
            (Check::Glob { .. }, Some(_)) if arg.climbs() => return Err(Unjudged::Climbs),
            (Check::Glob { written, .. }, text) => text.map(|it| written.is_match(it.as_bytes())),
        };
        held.ok_or(Unjudged::OtherType)
    }
}

fn equals(arg: &Argument, value: Node<'_>) -> Option<bool> {
    match value.view() {
        _ if kind_of(value) != kind_of(arg.node) => None,
        View::Number(other) => Some(arg.number()?.compare(&Decimal::parse(other)?).is_eq()),
        _ => Some(value.canonical() == arg.canonical()),
    }
}

/// A byte that is the same for two values just when their type is.
fn kind_of(value: Node<'_>) -> u8 {
    match value.text().as_bytes()[0] {
        b't' | b'f' => b't',
        b'-' | b'0'..=b'9' => b'0',
        other => other,
    }
}
