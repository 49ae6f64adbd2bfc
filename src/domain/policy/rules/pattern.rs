//! Turns globs and regular expressions into one kind of automaton.

use globset::GlobBuilder;
use regex::bytes::{RegexSet, RegexSetBuilder};

use crate::domain::base::regex_size::states;

/// The most states, by our estimate, of one pattern and of a whole list. They are counted before
/// anything is compiled, since even reading thousands of large patterns takes gigabytes.
const STATES_OF_ONE: u64 = 250_000;
const STATES_OF_ALL: u64 = 8_000_000;
/// The most classes such as `\w` in one pattern. Each takes kilobytes as soon as it is read.
const MAX_CLASSES: usize = 2000;
/// The most memory that a whole list may compile to.
const SIZE_OF_ALL: usize = 64 << 20;
/// What a list's patterns may remember while they match, and what a glob of one test may.
const CACHE_OF_ALL: usize = 16 << 20;
const CACHE_OF_ONE: usize = 64 << 10;

const TOO_LARGE: &str = "is too large to compile";

/// What an automaton of its own costs, in states, however small its pattern.
const STATES_OF_AN_AUTOMATON: u64 = 150;

/// The patterns of one list. Each is counted as it comes, so a list that is too large is refused
/// before the rest of it is read.
#[derive(Default)]
pub(super) struct Patterns {
    regexps: Vec<String>,
    /// The position of each one's entry.
    positions: Vec<usize>,
    states: u64,
}

impl Patterns {
    pub(crate) fn add_glob(&mut self, at: usize, glob: &str) -> Result<(), String> {
        let regexp = from_glob(glob)?;
        self.states += weigh(&regexp)?;
        self.regexps.push(regexp);
        self.positions.push(at);
        Ok(())
    }

    /// Adds `regexp`, anchored at both ends.
    pub(crate) fn add_regexp(&mut self, at: usize, regexp: &str) -> Result<(), String> {
        // It is tried alone first, since `a)|(b` would slip out of the anchors.
        let anchored = format!(r"\A(?:{regexp})\z");
        let states = weigh(regexp)?.max(weigh(&anchored)?);
        if states > STATES_OF_ONE {
            return Err(TOO_LARGE.to_owned());
        }
        self.states += states;
        self.regexps.push(anchored);
        self.positions.push(at);
        Ok(())
    }

    /// Compiles a glob by itself, and counts it with the list.
    pub(crate) fn glob_alone(&mut self, glob: &str) -> Result<RegexSet, String> {
        let regexp = from_glob(glob)?;
        self.states += STATES_OF_AN_AUTOMATON + weigh(&regexp)?;
        self.check_size()?;
        build(&[regexp], CACHE_OF_ONE)
    }

    pub(crate) fn check_size(&self) -> Result<(), String> {
        match self.states > STATES_OF_ALL {
            true => Err(TOO_LARGE.to_owned()),
            false => Ok(()),
        }
    }

    /// All of them as one automaton, with their entries' positions, if there are any.
    pub fn compile(self) -> Result<Option<(RegexSet, Vec<usize>)>, String> {
        if self.regexps.is_empty() {
            return Ok(None);
        }
        Ok(Some((build(&self.regexps, CACHE_OF_ALL)?, self.positions)))
    }
}

/// The anchored regular expression that means the same as `glob`.
pub(super) fn from_glob(glob: &str) -> Result<String, String> {
    let built = GlobBuilder::new(glob)
        .literal_separator(false)
        .backslash_escape(true)
        .build();
    match built {
        Ok(glob) => Ok(glob.regex().to_owned()),
        Err(error) => Err(format!("is not a glob: {}", error.kind())),
    }
}

/// About how many states `regexp` compiles to, if it is well formed.
fn weigh(regexp: &str) -> Result<u64, String> {
    let is_class = |it: &&[u8]| it[0] == b'\\' && b"pPwWdD".contains(&it[1]);
    if regexp.as_bytes().windows(2).filter(is_class).count() > MAX_CLASSES {
        return Err(TOO_LARGE.to_owned());
    }
    Ok(states(&parse(regexp)?))
}

pub(super) fn parse(regexp: &str) -> Result<regex_syntax::hir::Hir, String> {
    let mut parser = regex_syntax::ParserBuilder::new()
        .utf8(false)
        .dot_matches_new_line(true)
        .build();
    parser
        .parse(regexp)
        .map_err(|it| malformed(&it.to_string()))
}

fn build(regexps: &[String], cache: usize) -> Result<RegexSet, String> {
    RegexSetBuilder::new(regexps)
        .dot_matches_new_line(true)
        .size_limit(SIZE_OF_ALL)
        .dfa_size_limit(cache)
        .build()
        .map_err(|error| match error {
            regex::Error::Syntax(report) => malformed(&report),
            _ => TOO_LARGE.to_owned(),
        })
}

fn malformed(report: &str) -> String {
    let cause = report.lines().last().unwrap_or_default();
    format!(
        "is not a regular expression: {}",
        cause.trim_start_matches("error: ")
    )
}
