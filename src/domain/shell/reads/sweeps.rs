//! Searches of whole directories, which print lines from files that their words do not name.

use super::{Operands, Places, Row, scripts_and_files};
use crate::domain::base::{globs, secrets};
use crate::domain::shell::options::Arguments;
use crate::domain::shell::word::Word;

/// What a command goes through.
pub struct Sweep<'a> {
    patterns: Vec<&'a str>,
    /// The working directory, if there are none.
    pub roots: &'a [&'a Word],
    /// It opens hidden files, and no filter keeps it to others.
    opens_hidden: bool,
    /// A filter keeps it to files of some kinds.
    is_narrowed: bool,
    is_inverted: bool,
}

impl<'a> Sweep<'a> {
    pub fn of(row: &Row, arguments: &'a Arguments, has_input: bool) -> Option<Self> {
        let recursive_with = match row.operands {
            Operands::Search { recursive_with } => recursive_with,
            Operands::Trees => return Self::of_comparison(arguments),
            _ => return None,
        };
        let (patterns, roots) = scripts_and_files(arguments, "-e --regexp");
        let recursive = recursive_with.map_or(!has_input || !roots.is_empty(), |flags| {
            arguments.has(flags)
        });
        // These types of ripgrep's have `.env` in them, and a type overrides the hiding.
        let has_wide_type = arguments
            .values("-t --type")
            .any(|it| matches!(it, "sh" | "all"));
        // If GNU grep's first filter is an `--exclude`, it opens every file that no filter matches.
        let mut filters = arguments.flags.iter().map(|flag| &*flag.name);
        let is_narrowed = !has_wide_type
            && (filters.find(|it| matches!(*it, "--include" | "--exclude")) == Some("--include")
                || arguments.values("-t --type").next().is_some()
                || (arguments.values("-g --glob --iglob")).any(|it| !it.starts_with('!')));
        let sees_hidden = recursive_with.is_some() || has_wide_type || arguments.has("-u --hidden");
        recursive.then(|| Self {
            patterns,
            roots,
            opens_hidden: sees_hidden && !is_narrowed && !arguments.has("--files"),
            is_narrowed,
            is_inverted: arguments.has("-v --invert-match"),
        })
    }

    /// Even without `-r`, `diff` compares the files at the top of two directories.
    fn of_comparison(arguments: &'a Arguments) -> Option<Self> {
        let roots = &arguments.operands[..];
        let is_directory = |it: &&Word| it.value.ends_with(['.', '/']);
        (arguments.has("-r --recursive") || roots.iter().any(is_directory)).then(|| Self {
            patterns: Vec::new(),
            roots,
            opens_hidden: !arguments.has("-q --brief"),
            is_narrowed: false,
            is_inverted: false,
        })
    }

    /// Whether it may print a line of a `.env`.
    pub(crate) fn may_reach_env(&self, places: &Places) -> bool {
        self.opens_hidden && self.may_pass_env(places)
    }

    fn may_pass_env(&self, places: &Places) -> bool {
        let may_hold_env = |root: &&Word| root.path().is_none_or(|it| places.may_hold_env(&it));
        self.roots.iter().any(may_hold_env) || (self.roots.is_empty() && places.may_hold_env("."))
    }

    /// Whether it is not out to find a secret. It must stay out of homes and system directories.
    /// Where it passes over a `.env`, it must look for a particular word, and not for one such as
    /// `password`.
    pub(crate) fn is_innocent(&self, places: &Places) -> bool {
        let may_sweep = |root: &&Word| root.path().is_some_and(|it| places.may_sweep(&it));
        if !self.roots.iter().all(may_sweep) || (self.roots.is_empty() && !places.may_sweep(".")) {
            return false;
        }
        // A key may as well be in a file that is not hidden, such as `config.yml`.
        let hunts = self.patterns.iter().any(|it| secrets::is_name_of_a_key(it));
        let is_particular = |pattern: &&str| {
            let has_word = |choice: &str| {
                let mut words = choice.split(|c: char| !c.is_alphanumeric());
                words.any(|word| word.len() >= 2)
            };
            pattern.split(['|', '\n']).all(has_word) && !secrets::is_secret_name(pattern) && !hunts
        };
        (!self.opens_hidden && !hunts)
            || self.is_narrowed
            || (!self.opens_hidden && self.names_only_subdirectories())
            || !self.may_pass_env(places)
            || (self.patterns.iter().all(is_particular) && !self.is_inverted)
    }

    fn names_only_subdirectories(&self) -> bool {
        let is_subdirectory = |root: &&Word| {
            root.path().is_some_and(|path| {
                !path.starts_with(['/', '~'])
                    && !path.contains("..")
                    && path.contains(char::is_alphanumeric)
            })
        };
        !self.roots.is_empty() && self.roots.iter().all(is_subdirectory)
    }
}

/// Whether the filter `glob`, as in `--include=*.rs`, chooses no secret file.
pub(crate) fn chooses_no_secret(glob: &str, places: &Places) -> bool {
    let may_print = |all: Vec<String>| all.iter().all(|it| places.may_print_path(it, true));
    glob.starts_with('!')
        || (globs::alternatives(glob).is_some_and(may_print)
            && globs::secrets_among(glob).is_empty())
}
