//! The `user` of an entry: a glob over the ids that an application gives its own users.

use regex::bytes::RegexSet;

use super::pattern::Patterns;

const SPECIAL: &str = r"\*?[]{}";

/// The glob that fits `user` and nobody else.
pub(super) fn only(user: &str) -> String {
    let mut glob = String::new();
    for c in user.chars() {
        if SPECIAL.contains(c) {
            glob.push('\\');
        }
        glob.push(c);
    }
    glob
}

/// The one user that `glob` fits, if it has no wildcard.
pub(super) fn named_by(glob: &str) -> Option<String> {
    let (mut user, mut chars) = (String::new(), glob.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => user.push(chars.next()?),
            _ if SPECIAL.contains(c) => return None,
            _ => user.push(c),
        }
    }
    Some(user)
}

#[derive(Debug)]
pub(super) enum Users {
    /// An agent may have a standing answer for each of its users, so one user takes no automaton.
    One(String),
    Fitting(RegexSet),
}

impl Users {
    pub fn compile(glob: &str, patterns: &mut Patterns) -> Result<Self, String> {
        match named_by(glob) {
            Some(user) => Ok(Self::One(user)),
            None => patterns.glob_alone(glob).map(Self::Fitting),
        }
    }

    pub(crate) fn include(&self, user: &str) -> bool {
        match self {
            Self::One(only) => only == user,
            Self::Fitting(glob) => glob.is_match(user.as_bytes()),
        }
    }
}
