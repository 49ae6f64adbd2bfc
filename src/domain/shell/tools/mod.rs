//! What is known of each command-line tool: which of its commands only ask, and which do harm.
//!
//! A list holds commands with commas between them, each without the program's name. In a command,
//! `|` separates the choices for one word, and `*` stands for any text, or alone for any words.
//! After `with` come flags, of which the command must have one.

mod cloud;
mod clusters;
mod databases;
mod development;
mod machine;
mod query;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use self::query::query;
use super::options::{Names, fits_word, spells_flag};
use super::word::Word;

/// Programs that take the same commands.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tool {
    pub programs: Names,
    /// If it has subcommands: the flags that may stand before one and take a value.
    pub(super) global_flags: Option<Names>,
    /// Its operands are a project's own names, such as tests and branches, and no verbs.
    pub(super) is_for_projects: bool,
    /// Commands that change nothing. Here a lone `*` is one word, `**` is up to four, and `$` ends
    /// the command. `HELP` stands for the usual ways to ask for help or a version.
    pub queries: &'static str,
    /// Those among them that print a secret after all, or write.
    except: &'static str,
    /// Flags that make a query run a program, write a file, show a token or send one elsewhere.
    unsafe_flags: Names,
    /// Commands that lose data or work. No allow pattern stretches to one.
    pub destroys: &'static str,
    /// Commands that change a live system, or this machine.
    pub changes: &'static str,
    pub publishes: &'static str,
    pub installs: &'static str,
    /// A regular expression for what destroys data in the statements or code that it is given.
    pub statements: &'static str,
}

/// Programs with no subcommands.
const fn program(programs: &'static str) -> Tool {
    Tool {
        programs: Names(programs),
        global_flags: None,
        is_for_projects: false,
        queries: "",
        except: "",
        unsafe_flags: Names::NONE,
        destroys: "",
        changes: "",
        publishes: "",
        installs: "",
        statements: "",
    }
}

const fn tool(programs: &'static str, global_flags: &'static str) -> Tool {
    Tool {
        global_flags: Some(Names(global_flags)),
        ..program(programs)
    }
}

impl Tool {
    const fn for_projects(mut self) -> Self {
        self.is_for_projects = true;
        self
    }

    const fn queries(mut self, commands: &'static str) -> Self {
        self.queries = commands;
        self
    }

    const fn except(mut self, commands: &'static str) -> Self {
        self.except = commands;
        self
    }

    const fn unless(mut self, flags: &'static str) -> Self {
        self.unsafe_flags = Names(flags);
        self
    }

    const fn destroys(mut self, commands: &'static str) -> Self {
        self.destroys = commands;
        self
    }

    const fn changes(mut self, commands: &'static str) -> Self {
        self.changes = commands;
        self
    }

    const fn publishes(mut self, commands: &'static str) -> Self {
        self.publishes = commands;
        self
    }

    const fn installs(mut self, commands: &'static str) -> Self {
        self.installs = commands;
        self
    }

    const fn statements(mut self, regexp: &'static str) -> Self {
        self.statements = regexp;
        self
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        let tables = [
            development::TOOLS,
            clusters::TOOLS,
            cloud::TOOLS,
            databases::TOOLS,
            machine::TOOLS,
        ];
        tables.into_iter().flatten()
    }

    pub fn of(program: &str) -> Option<&'static Self> {
        INDEX.get(program).map(|it| it.tool)
    }
}

/// A tool, with the lists that are matched for each call already taken apart.
struct Indexed {
    tool: &'static Tool,
    destroys: Vec<Line>,
    except: Vec<Line>,
}

static INDEX: LazyLock<HashMap<&str, Indexed>> = LazyLock::new(|| {
    let index = |tool: &'static Tool| {
        tool.programs.iter().map(move |program| {
            let indexed = Indexed {
                tool,
                destroys: Line::all(tool.destroys).collect(),
                except: Line::all(tool.except).collect(),
            };
            (program, indexed)
        })
    };
    Tool::all().flat_map(index).collect()
});

/// One command of a list.
pub(crate) struct Line {
    /// The choices for each word.
    pub words: Vec<Vec<&'static str>>,
    pub flags: Names,
}

impl Line {
    pub fn all(list: &'static str) -> impl Iterator<Item = Self> {
        let lines = list.split(',').filter(|it| !it.trim().is_empty());
        lines.map(|line| {
            let words = line.split_whitespace().take_while(|it| *it != "with");
            Self {
                words: words.map(|it| it.split('|').collect()).collect(),
                flags: Names(line.split_once("with ").map_or("", |(_, flags)| flags)),
            }
        })
    }

    /// The flag or the verb that makes `arguments` this command, if they are.
    fn found_in<'a>(&self, arguments: &'a [Word]) -> Option<&'a str> {
        let mut given = arguments.iter().map(|word| &*word.value);
        let (mut verb, mut is_open) = (None, false);
        for choices in &self.words {
            if choices[..] == ["*"] {
                is_open = true;
                continue;
            }
            // A word after a flag may be that flag's value.
            let mut follows_flag = false;
            verb = loop {
                let word = given.next()?;
                let is_flag = word.starts_with('-');
                if !is_flag && choices.iter().any(|it| fits_word(it, word)) {
                    break Some(word);
                }
                (is_flag || follows_flag || is_open).then_some(())?;
                follows_flag = is_flag && !word.contains('=');
            };
            is_open = false;
        }
        let is_given = |flag: &&str| arguments.iter().any(|it| spells_flag(&it.value, flag));
        match self.flags.0.is_empty() {
            true => verb,
            false => self.flags.iter().find(is_given),
        }
    }
}

/// The verbs and flags with which a program that has subcommands would lose data or work.
pub(crate) fn destructive_words<'a>(program: &str, arguments: &'a [Word]) -> Vec<&'a str> {
    let known = INDEX.get(program);
    let known = known.filter(|it| it.tool.global_flags.is_some());
    let lines = known.into_iter().flat_map(|it| &it.destroys);
    lines.filter_map(|it| it.found_in(arguments)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_program_is_described_in_one_place() {
        let programs = Tool::all().flat_map(|tool| tool.programs.iter());
        assert_eq!(programs.count(), INDEX.len());
    }
}
