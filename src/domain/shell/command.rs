//! A script as a flat list of simple commands.

use std::ops::Range;
use std::rc::Rc;

use super::word::Word;

/// What [`syntax`](super::syntax) makes of a text.
#[derive(Debug, Default)]
pub struct Script {
    /// In the order they would start.
    pub steps: Vec<Step>,
    /// More may run than the steps show.
    pub unresolved: bool,
    /// The parser failed, or read the text otherwise than bash would.
    pub misread: bool,
    pub expands_secret: bool,
    /// A loop changes directory, so where its commands run cannot be told.
    pub wanders: bool,
    pub defines_fork_bomb: bool,
}

#[derive(Debug)]
pub enum Step {
    Run(Command),
    /// A substitution that has yet to be parsed.
    Script(String),
    /// A subshell starts: a `cd` inside it ends with it.
    Enter,
    Leave,
    /// What follows runs even if the commands before it failed.
    Regardless,
}

impl Step {
    pub fn command(&self) -> Option<&Command> {
        match self {
            Self::Run(command) => Some(command),
            Self::Script(_) | Self::Enter | Self::Leave | Self::Regardless => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Command {
    /// The assignments and words as typed, joined by single spaces.
    pub typed: String,
    /// The program and its arguments.
    pub words: Vec<Word>,
    /// Its words in each round of the loops around it, with the values that the script spells out
    /// filled in. It is empty if none are.
    pub filled: Vec<Vec<Word>>,
    /// The `NAME=value` words before the program.
    pub assignments: Vec<Word>,
    /// All that it does is to set a variable that no program heeds.
    pub sets_scratch_variable: bool,
    /// It sets a variable or defines a function.
    pub defines: bool,
    /// Its own, and those of the groups and loops around it.
    pub redirects: Vec<Rc<Redirect>>,
    /// The steps whose output is piped into it.
    pub piped_from: Range<usize>,
    /// The steps whose output is substituted into its words and redirects.
    pub substituted_from: Range<usize>,
    /// It runs beside others: in a pipeline, or in the background.
    pub forked: bool,
}

/// A redirect that matters. Those that only silence or merge output are never kept.
#[derive(Debug)]
pub struct Redirect {
    pub typed: String,
    pub flow: Flow,
    /// The file, or for [`Flow::Text`] the text.
    pub target: Word,
    /// The target in each round, if values that the script spells out were filled in.
    pub filled: Vec<Word>,
    /// It is a here-document with a quoted delimiter.
    pub is_literal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    FromFile,
    ToFile,
    /// A here-document or here-string.
    Text,
}

impl Redirect {
    /// The redirect that `operator` makes with `target`, unless it is harmless.
    pub fn new(operator: &str, typed_target: &str, target: Word) -> Option<Self> {
        let is_descriptor = typed_target == "-" || typed_target.parse::<u8>().is_ok();
        let flow = match operator.trim_start_matches(|c: char| c.is_ascii_digit()) {
            "<<<" => Flow::Text,
            "<&" | ">&" if is_descriptor => return None,
            _ if target.value == "/dev/null" => return None,
            "<" => Flow::FromFile,
            _ if matches!(&*target.value, "/dev/stdout" | "/dev/stderr") => return None,
            _ => Flow::ToFile,
        };
        Some(Self {
            typed: format!("{operator} {typed_target}"),
            flow,
            target,
            filled: Vec::new(),
            is_literal: false,
        })
    }

    pub(crate) fn targets(&self) -> &[Word] {
        match self.filled.is_empty() {
            true => std::slice::from_ref(&self.target),
            false => &self.filled,
        }
    }

    /// Whether bash would open a network connection for it.
    pub(crate) fn is_socket(&self) -> bool {
        let is_socket = |path: &str| path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/");
        self.flow != Flow::Text && self.targets().iter().any(|it| is_socket(&it.value))
    }
}

impl Command {
    pub fn text(&self) -> String {
        let redirects = self.redirects.iter().map(|redirect| &*redirect.typed);
        let pieces = [&*self.typed].into_iter().chain(redirects);
        pieces
            .filter(|piece| !piece.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Its words in each round, as far as they are known.
    pub fn rounds(&self) -> impl Iterator<Item = &[Word]> {
        let as_typed = self.filled.is_empty().then_some(&self.words);
        as_typed.into_iter().chain(&self.filled).map(Vec::as_slice)
    }

    pub fn is_plain(&self) -> bool {
        !self.defines
            && !self.words.is_empty()
            && (self.redirects.iter())
                .all(|redirect| redirect.flow == Flow::FromFile && !redirect.is_socket())
    }

    /// The targets of its redirects that go the way of `flow`.
    pub(crate) fn targets(&self, flow: Flow) -> impl Iterator<Item = &Word> {
        let matching = self
            .redirects
            .iter()
            .filter(move |redirect| redirect.flow == flow);
        matching.map(|redirect| &redirect.target)
    }
}
