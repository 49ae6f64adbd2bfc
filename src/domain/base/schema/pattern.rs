//! Weighs a schema's regular expressions before they are compiled.

use std::collections::HashMap;

use regex_syntax::hir::{Hir, HirKind, Look};

use crate::domain::base::regex_size::{copies, states};

const MAX_BYTES_OF_ONE: usize = 4 << 10;
const MAX_BYTES_OF_ALL: usize = 64 << 10;
/// The most memory that a schema's patterns may take, by our estimate.
const MAX_MEMORY: u64 = 32 << 20;
/// What each pattern may remember while it matches.
pub(super) const CACHE_BYTES: usize = 128 << 10;

const MEMORY_PER_PATTERN: u64 = 64 << 10;
const MEMORY_PER_STATE: u64 = 64;
/// While it matches, each state has room for the place of each group.
const MEMORY_PER_STATE_AND_GROUP: u64 = 32;
/// A pattern with groups also gets a table with a row for each state, up to a size.
const MEMORY_PER_ROW: u64 = 1 << 10;
const MAX_MEMORY_OF_ROWS: u64 = 1 << 20;
/// Ignoring case goes through every character of a class. That takes as long as compiling this much.
const MEMORY_PER_FOLDED_CLASS: u64 = 128 << 10;

const TOO_LARGE: &str = "makes the schema's patterns too large to compile: use fewer patterns, and \
                         `maxLength` in place of a large count such as `{200}`";

/// The patterns of one schema. The validator compiles each once, however often it is used.
#[derive(Default)]
pub(super) struct Patterns {
    widths: HashMap<String, u64>,
    bytes: usize,
    memory: u64,
}

impl Patterns {
    /// Adds `pattern` if there is room, and gives the most states that it can be in at once.
    pub(crate) fn admit(&mut self, pattern: &str) -> Result<u64, String> {
        if let Some(width) = self.widths.get(pattern) {
            return Ok(*width);
        }
        if pattern.len() > MAX_BYTES_OF_ONE {
            return Err(format!(
                "is a pattern of more than {MAX_BYTES_OF_ONE} bytes"
            ));
        }
        self.bytes += pattern.len();
        self.take(MEMORY_PER_PATTERN + folded_classes(pattern) * MEMORY_PER_FOLDED_CLASS)?;
        let hir = parse(pattern)?;
        self.take(memory(&hir))?;
        let anchored = hir.properties().look_set_prefix().contains(Look::Start);
        let width = width(&hir, anchored).max(1);
        self.widths.insert(pattern.to_owned(), width);
        Ok(width)
    }

    fn take(&mut self, memory: u64) -> Result<(), String> {
        self.memory = self.memory.saturating_add(memory);
        match self.memory > MAX_MEMORY || self.bytes > MAX_BYTES_OF_ALL {
            true => Err(TOO_LARGE.to_owned()),
            false => Ok(()),
        }
    }
}

/// The test for `"format": "regex"`.
pub(super) fn is_well_formed(pattern: &str) -> bool {
    pattern.len() <= MAX_BYTES_OF_ONE && jsonschema_regex::is_valid_ecma_regex(pattern)
}

/// Reads `pattern` as the validator will.
fn parse(pattern: &str) -> Result<Hir, String> {
    let translated = jsonschema_regex::to_rust_regex(pattern).ok();
    let hir = translated.and_then(|it| regex_syntax::parse(&it).ok());
    hir.ok_or_else(|| {
        "is not a regular expression, or uses look-around or a back-reference".to_owned()
    })
}

/// At least as many as the classes whose case `pattern` ignores.
fn folded_classes(pattern: &str) -> u64 {
    let ignores_case = pattern.split("(?").skip(1).any(|group| {
        let mut flags = group.chars().take_while(char::is_ascii_alphabetic);
        flags.any(|flag| flag == 'i')
    });
    match ignores_case {
        true => pattern.matches(['[', '\\']).count() as u64,
        false => 0,
    }
}

fn memory(hir: &Hir) -> u64 {
    let (states, groups) = (states(hir), hir.properties().explicit_captures_len() as u64);
    let rows = match groups {
        0 => 0,
        _ => states.saturating_mul(MEMORY_PER_ROW),
    };
    states
        .saturating_mul(MEMORY_PER_STATE + (groups + 1) * MEMORY_PER_STATE_AND_GROUP)
        .saturating_add(rows.min(MAX_MEMORY_OF_ROWS))
}

/// The most places in `hir` that a search can be at for one character, which is what it costs.
/// With `one_start`, the search enters `hir` at a single place in the text.
fn width(hir: &Hir, mut one_start: bool) -> u64 {
    match hir.kind() {
        HirKind::Literal(bytes) if !one_start => bytes.0.len() as u64,
        HirKind::Empty | HirKind::Look(_) | HirKind::Literal(_) | HirKind::Class(_) => 1,
        HirKind::Capture(group) => 1 + width(&group.sub, one_start),
        HirKind::Repetition(it) if one_start && length(&it.sub).is_some_and(|it| it > 0) => {
            width(&it.sub, true)
        }
        HirKind::Repetition(it) => width(&it.sub, one_start && it.max == Some(1)) * copies(it),
        HirKind::Alternation(all) => all.iter().map(|it| width(it, one_start)).sum(),
        HirKind::Concat(all) => {
            // Parts of one length take turns, until one of no fixed length lets them overlap.
            let (mut in_turn, mut overlapping) = (0, 0);
            for part in all {
                let width = width(part, one_start);
                one_start &= length(part).is_some();
                match one_start && length(part) != Some(0) {
                    true => in_turn = in_turn.max(width),
                    false => overlapping += width,
                }
            }
            in_turn + overlapping
        }
    }
}

/// How many characters `hir` matches, if that is always the same.
fn length(hir: &Hir) -> Option<u64> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(0),
        HirKind::Literal(bytes) => Some(str::from_utf8(&bytes.0).ok()?.chars().count() as u64),
        HirKind::Class(_) => Some(1),
        HirKind::Capture(group) => length(&group.sub),
        HirKind::Repetition(it) if it.max == Some(it.min) => Some(length(&it.sub)? * copies(it)),
        HirKind::Repetition(_) => None,
        HirKind::Concat(all) => all.iter().map(length).sum(),
        HirKind::Alternation(all) => {
            let mut lengths = all.iter().map(length);
            let first = lengths.next()??;
            lengths.all(|it| it == Some(first)).then_some(first)
        }
    }
}
