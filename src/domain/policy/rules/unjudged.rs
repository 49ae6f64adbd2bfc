//! Why a test of an argument can be neither passed nor failed.

use std::fmt;

use super::recipients::Recipient;

/// It names arguments and never quotes their values, so it is safe on the record.
#[derive(Clone, Copy)]
pub(super) enum Unjudged<'a> {
    Missing,
    /// It is not of the type that the test compares it with.
    OtherType,
    Climbs,
    SeveralAddresses,
    LongList,
    NoRecipient,
    UnreadableRecipient(&'a Recipient),
}

/// A test's result.
pub(super) type Judged<'a> = Result<bool, Unjudged<'a>>;

/// Settles a test of each of several things. One result decides, if any is `decisive`.
pub(super) fn settle<'a>(results: impl Iterator<Item = Judged<'a>>, decisive: bool) -> Judged<'a> {
    let mut settled = Ok(!decisive);
    for result in results {
        match result {
            Ok(held) if held == decisive => return result,
            Ok(_) => {}
            Err(_) => settled = settled.and(result),
        }
    }
    settled
}

impl Unjudged<'_> {
    /// A sentence about the test of `arg`.
    pub fn in_words(self, arg: &str) -> String {
        match self {
            Self::NoRecipient | Self::UnreadableRecipient(_) => {
                format!("The recipients could not be judged, because {self}.")
            }
            _ => format!("The argument {arg} could not be judged, because {self}."),
        }
    }
}

impl fmt::Display for Unjudged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "it is missing or empty",
            Self::OtherType => "it is not of the type that it is compared with",
            Self::Climbs => "it is a path with “..” in it",
            Self::SeveralAddresses => "it holds several addresses in one text",
            Self::LongList => "it is too long a list",
            Self::NoRecipient => "the call names none",
            Self::UnreadableRecipient(recipient) => {
                let name = recipient.argument();
                return write!(f, "one in “{name}” cannot be read as a mail address");
            }
        })
    }
}

/// Which way a match leans when it cannot be sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The entry must surely cover all of the call.
    Allow,
    /// It is enough that the entry may cover some of it.
    Stop,
}

impl Side {
    /// Settles a test; `None` is one that cannot be decided.
    pub(super) fn accepts(self, test: Option<bool>) -> bool {
        test.unwrap_or(self == Self::Stop)
    }

    /// Settles a test of each of several things. With none to test, it is a miss.
    pub(super) fn accepts_each(self, tests: impl Iterator<Item = Option<bool>>) -> bool {
        let mut tests = tests.map(|test| self.accepts(test)).peekable();
        match self {
            Self::Allow => tests.peek().is_some() && tests.all(|held| held),
            Self::Stop => tests.any(|held| held),
        }
    }
}
