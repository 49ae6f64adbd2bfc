//! Reads a shell command without running it.
//!
//! `parse` gets a tree from tree-sitter-bash, `syntax` flattens it into simple commands, and
//! `survey` follows each through its `wrappers` to learn what would run. What is found serves two
//! sides that err in opposite directions: [`Analysis::parts`] sees through only what is harmless,
//! for allowing, and [`Analysis::spellings`] sees through all that it can, for refusing.

mod budget;
mod command;
mod floor;
mod hazards;
mod inner;
mod launchers;
mod network;
mod options;
mod parse;
mod parts;
mod paths;
mod reach;
mod reads;
mod survey;
mod suspects;
mod syntax;
mod tools;
mod whereabouts;
mod windows;
mod word;
mod wrappers;

pub use floor::Floor;
pub(crate) use hazards::writes_its_operands;
pub(crate) use options::{Names, fits_word, spells_flag};
pub(crate) use parts::{Effects, Run};
pub(crate) use reach::TASK_RUNNERS;
pub(crate) use suspects::{Suspect, is_running_word};
pub(crate) use tools::{Line, Tool};
pub(crate) use word::program_name;
pub(crate) use wrappers::runs_other_programs;

/// What is known about a command.
#[derive(Debug, Clone, Default)]
pub struct Analysis {
    floor: Option<Floor>,
    resolved: bool,
    cut_short: bool,
    parts: Vec<Part>,
    spellings: Vec<String>,
    invocations: Vec<Invocation>,
    written: Vec<String>,
    hides_a_program: bool,
    runs_unseen_script: bool,
    suspects: Vec<Suspect>,
    may_hit_floor: bool,
    holds_secret: bool,
    names_network_host: bool,
    expands_secret_variable: bool,
}

/// One simple command that would run.
#[derive(Debug, Clone)]
pub struct Part {
    text: String,
    plain: bool,
    read: bool,
    /// Where it may run; empty if that cannot be told.
    pub(crate) directories: Vec<String>,
    /// Absent if something around the program changes what runs.
    pub(crate) effects: Option<Effects>,
}

/// A program that may run, however deep in wrappers, as deny and escalate entries see it.
#[derive(Debug, Clone)]
pub(crate) struct Invocation {
    /// Without its path, in lower case.
    pub program: String,
    /// From its subcommand on, then the flags that stood before that.
    pub arguments: Vec<String>,
    /// Its first argument is left to a variable or to its input.
    pub hides_subcommand: bool,
    /// Its name is left to a variable or a wildcard.
    pub is_hidden: bool,
    /// A word such as `delete` among its operands is likely to be an order.
    pub takes_verbs: bool,
    /// Equal for the programs of one pipeline.
    pub pipeline: usize,
    /// Where it may run; empty if that cannot be told.
    pub directories: Vec<String>,
}

impl Invocation {
    /// `program` with these arguments, by itself and in any directory.
    fn of(program: &str, arguments: &[word::Word]) -> Self {
        let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
        let before = &arguments[..arguments.len() - later.len()];
        Self {
            program: program.to_owned(),
            arguments: later
                .iter()
                .chain(before)
                .map(|it| it.value.clone())
                .collect(),
            hides_subcommand: false,
            is_hidden: false,
            takes_verbs: false,
            pipeline: 0,
            directories: Vec::new(),
        }
    }

    /// Whether it is a program that prints the files that it names.
    pub(crate) fn prints_files(&self) -> bool {
        reads::prints_files(&self.program)
    }

    /// Every file that an argument may name.
    pub(crate) fn paths(&self) -> impl Iterator<Item = String> {
        self.directories.iter().flat_map(|directory| {
            let directory = paths::Directory::new(Some(directory));
            let operands = self.arguments.iter().filter(|it| !it.starts_with('-'));
            operands.map(move |operand| directory.resolve(operand))
        })
    }
}

/// Reads `command` as bash would if it were started in `cwd`, with a bounded amount of work.
pub fn analyse(command: &str, cwd: Option<&str>) -> Analysis {
    survey::survey(command, cwd)
}

impl Analysis {
    /// The certain harm that the command would do, if any.
    pub fn floor(&self) -> Option<Floor> {
        self.floor
    }

    /// Whether [`parts`](Self::parts) is the whole story. A resolved command has at least one part.
    pub fn is_resolved(&self) -> bool {
        self.resolved
    }

    /// Whether the command was too large or too deep to read to its end, so that the floor may
    /// have missed something. Such a command is also unresolved, and hides a program.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short
    }

    /// The simple commands that would run, as they were typed.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Every text that a deny or escalate rule is tried against: the whole command, and each part
    /// with and without its wrappers, prefixes, quoting, path and global flags.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    pub(crate) fn invocations(&self) -> &[Invocation] {
        &self.invocations
    }

    /// The files that its redirects are known to write.
    pub(crate) fn written(&self) -> &[String] {
        &self.written
    }

    /// Whether some program would run whose name cannot be known.
    pub fn hides_a_program(&self) -> bool {
        self.hides_a_program
    }

    /// Whether a shell would run a script that only running the command would give, as in `curl … | sh`.
    pub(crate) fn runs_unseen_script(&self) -> bool {
        self.runs_unseen_script
    }

    /// The words that a program which askfirst does not know may run as a command.
    pub(crate) fn suspects(&self) -> &[Suspect] {
        &self.suspects
    }

    /// Whether something that may run, and is not certain to, is on the floor.
    pub(crate) fn may_hit_floor(&self) -> bool {
        self.may_hit_floor
    }

    /// Whether it may run more than its [spellings](Self::spellings) show.
    pub(crate) fn leaves_doubt(&self) -> bool {
        self.hides_a_program
            || self.runs_unseen_script
            || self.may_hit_floor
            || !self.suspects.is_empty()
    }

    /// Whether the text holds an apparent secret.
    pub(crate) fn holds_secret(&self) -> bool {
        self.holds_secret
    }

    /// Whether the command holds a URL or an address, or gives a host to a network program.
    pub fn names_network_host(&self) -> bool {
        self.names_network_host
    }

    /// Whether the command expands a variable that is named like a secret.
    pub fn expands_secret_variable(&self) -> bool {
        self.expands_secret_variable
    }
}

impl Part {
    /// Whether it starts with another word than the program that it runs, as with `timeout`.
    pub(crate) fn is_wrapped(&self) -> bool {
        let first = self.effects.as_ref().and_then(|it| it.runs.first());
        first.is_some_and(|run| self.text.split(' ').next() != Some(&run.words[0]))
    }

    /// The words as typed, joined by single spaces, then every redirect that is not harmless.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether this is a program and its arguments, with nothing around them that changes what
    /// runs or writes a file.
    pub fn is_plain(&self) -> bool {
        self.plain
    }

    /// Whether it runs nothing but commands from the read-only table, and touches no secret file.
    pub fn is_read(&self) -> bool {
        self.read
    }
}
