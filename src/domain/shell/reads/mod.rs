//! Decides whether a plain command only reads, and reads nothing secret.

mod found;
mod places;
mod programs;
mod sweeps;
mod table;

pub use self::found::reads_what_is_found;
pub use self::places::{Places, glob_reaches_secret};
pub use self::programs::jq_only_prints;
use self::sweeps::Sweep;
use super::options::{Arguments, MOST_LETTERS, Names};
use super::word::{Expansion, Word, installed};
use crate::domain::base::secrets;

/// Commands that read, and on what terms.
struct Row {
    commands: Names,
    flags: Flags,
    /// The flags that take a value.
    valued: Names,
    operands: Operands,
    /// Whether some flag that is left out would write a file or run a program.
    can_write: bool,
}

enum Flags {
    /// These, the valued ones, and a count such as `-5`.
    Only(Names),
    Except(Names),
}

/// What a command makes of its operands.
#[derive(Clone, Copy)]
enum Operands {
    /// It must have none.
    None,
    /// It must have none, and no column for a process's environment.
    Processes,
    /// Text, never opened as a file.
    Text,
    /// Text when one of these flags is given. Without one, an operand makes it do something.
    TextWith(&'static str),
    /// A format for `printf`, then text.
    Format,
    /// `+%F` prints the date; any other operand sets it.
    DateFormat,
    /// Files, of which only names, sizes and the like are printed.
    Names,
    /// Files whose contents are printed.
    Contents,
    /// One such file at most.
    OneFile,
    /// Files or whole directories whose contents are printed.
    Trees,
    /// Git's revisions and paths, as in `HEAD:README.md`.
    Revisions,
    /// A pattern, then files. Directories are searched with one of these flags, or always.
    Search {
        recursive_with: Option<&'static str>,
    },
    /// A script in the program's own language, then files.
    Sed,
    Awk,
    Jq,
    Find,
    /// A pattern of names, then directories.
    Fd,
    /// Names of things on a forge or in a registry, which are no URL.
    Remote,
    /// The name of one of git's settings that holds no credential.
    Setting,
}

pub fn is_read(command: &[Word], has_input: bool, places: &Places) -> bool {
    let Some((first, words)) = command.split_first() else {
        return false;
    };
    let program = installed(&first.value);
    let is_spelled = |exact: &&str| exact.split(' ').eq(command.iter().map(|word| &*word.value));
    if table::EXACT.iter().any(is_spelled)
        || (table::VERSIONED.has(program) && matches!(words, [flag] if flag.value == "--version"))
    {
        return true;
    }
    if program == "git" {
        return is_git_query(words, places);
    }
    if program == "find" && found::only_reads_each(command, places) {
        return true;
    }
    match find(table::PROGRAMS, program) {
        Some(row) => {
            row.accepts(words, places, has_input) && !row.may_reach_env(words, places, has_input)
        }
        None => find_query(command).is_some_and(|(row, words)| row.accepts(words, places, false)),
    }
}

/// The directories that `command` searches, if it would be a read but for the `.env` that may be in one.
pub(crate) fn searched(command: &[Word], has_input: bool, places: &Places) -> Option<Vec<String>> {
    let (first, words) = command.split_first()?;
    let row = find(table::PROGRAMS, installed(&first.value))
        .filter(|row| row.searches() && row.accepts(words, places, has_input))?;
    let arguments = Arguments::of(words, row.valued);
    let roots = Sweep::of(row, &arguments, has_input)?.roots;
    let paths = roots.iter().filter_map(|root| root.path());
    Some(paths.flat_map(|path| places.locate(&path)).collect())
}

pub(crate) fn is_listed(program: &str) -> bool {
    find(table::PROGRAMS, program).is_some()
}

pub(crate) fn searches(program: &str) -> bool {
    find(table::PROGRAMS, program).is_some_and(Row::searches)
}

/// For a program that prints files: the operands that may reach a secret, or run or write something.
pub(crate) fn unsafe_operands<'a>(
    command: &'a [Word],
    has_input: bool,
    places: &Places,
) -> Option<Vec<&'a Word>> {
    let (first, words) = command.split_first()?;
    let (row, words) = match (&*first.program(), words) {
        ("git", [subcommand, rest @ ..]) => (find(table::GIT, &subcommand.value)?, rest),
        (program, _) => (find(table::PROGRAMS, program)?, words),
    };
    if !row.prints_files() {
        return None;
    }
    // BSD's `sed -i ''` has an empty operand before the script.
    let kept: Vec<Word> = (words
        .iter()
        .filter(|it| !matches!(row.operands, Operands::Sed) || !it.value.is_empty()))
    .cloned()
    .collect();
    let arguments = Arguments::of(&kept, row.valued);
    let is_safe = row.accepts_flag_values(&arguments, places)
        && row.accepts_operands(&kept, &arguments, places, has_input);
    let operands = words
        .iter()
        .filter(|it| !it.value.starts_with('-') || it.value.contains('='));
    let operands: Vec<_> = operands.filter(|_| !is_safe).collect();
    Some(if !is_safe && operands.is_empty() {
        words.iter().collect()
    } else {
        operands
    })
}

pub(crate) fn prints_files(program: &str) -> bool {
    find(table::PROGRAMS, program).is_some_and(Row::prints_files)
}

/// The row for a program with its one or two subcommands, and the words after them.
fn find_query(command: &[Word]) -> Option<(&'static Row, &[Word])> {
    [3, 2].into_iter().find_map(|length| {
        let (name, rest) = command.split_at_checked(length)?;
        let name: Vec<&str> = name.iter().map(|word| &*word.value).collect();
        if name.iter().any(|word| word.contains('/')) {
            return None;
        }
        Some((find(table::QUERIES, &name.join("/"))?, rest))
    })
}

fn find<'a>(rows: &'a [Row], command: &str) -> Option<&'a Row> {
    rows.iter().find(|row| row.commands.has(command))
}

fn is_git_query(mut words: &[Word], places: &Places) -> bool {
    let mut places = places.clone();
    loop {
        match words {
            [flag, directory, rest @ ..] if flag.value == "-C" => {
                match directory.path() {
                    Some(path) if !directory.is_glob && places.may_name(directory) => {
                        places.enter(path)
                    }
                    _ => return false,
                }
                words = rest;
            }
            [flag, rest @ ..] if table::GIT_GLOBAL.has(&flag.value) => words = rest,
            [subcommand, rest @ ..] if !subcommand.value.contains('/') => {
                let nested = rest.split_first().and_then(|(second, rest)| {
                    Some((
                        find(
                            table::GIT,
                            &format!("{}/{}", subcommand.value, second.value),
                        )?,
                        rest,
                    ))
                });
                let found = nested.or_else(|| Some((find(table::GIT, &subcommand.value)?, rest)));
                return found.is_some_and(|(row, words)| row.accepts(words, &places, false));
            }
            _ => return false,
        }
    }
}

impl Row {
    fn prints_files(&self) -> bool {
        use Operands::{Awk, Contents, Jq, Revisions, Search, Sed, Trees};
        matches!(
            self.operands,
            Contents | Trees | Revisions | Search { .. } | Sed | Awk | Jq
        )
    }

    fn searches(&self) -> bool {
        matches!(self.operands, Operands::Search { .. })
    }

    fn may_reach_env(&self, words: &[Word], places: &Places, has_input: bool) -> bool {
        matches!(self.operands, Operands::Search { .. } | Operands::Trees)
            && Sweep::of(self, &Arguments::of(words, self.valued), has_input)
                .is_some_and(|sweep| sweep.may_reach_env(places))
    }

    fn accepts(&self, words: &[Word], places: &Places, has_input: bool) -> bool {
        let arguments = Arguments::of(words, self.valued);
        words.iter().all(|word| self.accepts_word(word, &arguments))
            && self.accepts_flags(words, &arguments)
            && self.accepts_flag_values(&arguments, places)
            && self.accepts_operands(words, &arguments, places, has_input)
    }

    /// A variable can turn into any flag or file, and a wildcard into a file named like a flag.
    fn accepts_word(&self, word: &Word, arguments: &Arguments) -> bool {
        let loosest = match self.operands {
            Operands::Text if !self.can_write => Expansion::Familiar,
            _ => Expansion::None,
        };
        let start = word.value.split(['*', '?', '[']).next().unwrap_or_default();
        let may_become_flag = start.is_empty() || (start.starts_with('-') && !start.contains('='));
        // Operands are in the order of the words.
        let follows_script = || {
            let files = arguments.operands.get(1..).unwrap_or_default();
            files
                .binary_search_by_key(&std::ptr::from_ref(word), |it| std::ptr::from_ref(*it))
                .is_ok()
        };
        let may_become_script = || match self.operands {
            Operands::Sed | Operands::Awk => !follows_script(),
            Operands::Format => true,
            _ => false,
        };
        word.expansion <= loosest
            && !(self.can_write && word.is_glob && (may_become_flag || may_become_script()))
    }

    fn accepts_flags(&self, words: &[Word], arguments: &Arguments) -> bool {
        match self.flags {
            Flags::Only(bare) => arguments.flags.iter().all(|flag| {
                let is_count = matches!(flag.name.as_bytes(), [b'-', b'0'..=b'9']);
                let is_listed = |name: &str| bare.has(name) || self.valued.has(name);
                // Where a value is optional, as with `lsof -i`, the next word may be a flag.
                let hides_flag = matches!(self.operands, Operands::Text | Operands::Remote)
                    && (flag.value).is_some_and(|it| {
                        it.starts_with('-') && !it.contains(':') && !is_listed(it)
                    });
                is_count || (is_listed(&flag.name) && !hides_flag)
            }),
            // Not every flag is known, so any word may be one: even after `--`, which may be a value.
            Flags::Except(refused) => words.chunks(1).all(|word| {
                Arguments::of(word, self.valued).flags.iter().all(|flag| {
                    let is_overlong =
                        !flag.name.starts_with("--") && flag.name.len() > MOST_LETTERS;
                    !refused.has_abbreviated(&flag.name) && (refused.0.is_empty() || !is_overlong)
                })
            }),
        }
    }

    /// A flag's value may name a file, as in `--include=.env` or `-L1,9:.env`.
    fn accepts_flag_values(&self, arguments: &Arguments, places: &Places) -> bool {
        const NO_FILE: Names = Names("-e --regexp --expression --exclude --exclude-dir --grep");
        const GLOBS: Names = Names("-g --glob --iglob --include");
        let lists_names = arguments.flags.iter().any(|flag| flag.name == "--files");
        arguments.flags.iter().all(|flag| match flag.value {
            Some(value) if GLOBS.has(&flag.name) => {
                lists_names || sweeps::chooses_no_secret(value, places)
            }
            Some(value) if !NO_FILE.has(&flag.name) => {
                !value.split(':').any(secrets::is_secret_file)
            }
            _ => true,
        })
    }

    fn accepts_operands(
        &self,
        words: &[Word],
        arguments: &Arguments,
        places: &Places,
        has_input: bool,
    ) -> bool {
        let operands = &arguments.operands[..];
        let printable = |files: &[&Word]| files.iter().all(|file| places.may_print(file));
        let runs = |script_flags, only_prints: fn(&str) -> bool| {
            let (scripts, files) = scripts_and_files(arguments, script_flags);
            scripts.into_iter().all(only_prints) && printable(files)
        };
        match self.operands {
            Operands::None => operands.is_empty(),
            Operands::Processes => {
                operands.is_empty() && !arguments.values("-o").any(|it| it.contains("env"))
            }
            Operands::Text => true,
            Operands::Setting => {
                let section = |name: &Word| {
                    name.value
                        .split_once('.')
                        .is_some_and(|(it, _)| table::GIT_SECTIONS.has(it))
                };
                matches!(operands, [name] if section(name) && !name.is_glob)
            }
            Operands::Remote => {
                let is_elsewhere =
                    |it: &str| it.contains("://") && !it.starts_with("https://github.com/");
                !words.iter().any(|word| is_elsewhere(&word.value))
                    && arguments
                        .values("-R --repo")
                        .all(|it| it.matches('/').count() == 1)
                    && arguments.values("-q --jq").all(programs::jq_only_prints)
            }
            Operands::TextWith(flags) => operands.is_empty() || arguments.has(flags),
            Operands::Format => words
                .iter()
                .all(|word| programs::printf_only_prints(&word.value)),
            // On BSD, `-d 1` sets the kernel's daylight saving time.
            Operands::DateFormat => {
                operands.iter().all(|word| word.value.starts_with('+'))
                    && arguments.values("-d").all(|it| it.parse::<i16>().is_err())
            }
            Operands::Names => operands.iter().all(|file| places.may_name(file)),
            Operands::Fd => {
                operands.iter().all(|file| places.may_name(file))
                    && !hunts_for_secrets(words, operands.get(1..).unwrap_or_default(), places)
            }
            Operands::Contents => printable(operands),
            Operands::OneFile => {
                // Some versions take whatever follows the first operand for the second.
                let after_flags = Arguments::leading(words, self.valued).1;
                // `xxd` reads only a flag's first letter, so in `-ps in out` the `s` takes no value.
                let hides_a_file = |word: &Word| {
                    let letters = word.value.strip_prefix('-').unwrap_or_default();
                    let last = letters.get(1..).and_then(|it| it.chars().last());
                    last.is_some_and(|it| self.valued.has(&format!("-{it}")))
                        && !letters.starts_with('-')
                };
                after_flags.len() <= 1
                    && !words.iter().any(hides_a_file)
                    && !words.iter().any(|word| word.is_glob)
                    && printable(operands)
            }
            Operands::Trees => {
                printable(operands) && operands.iter().all(|tree| may_sweep(tree, places))
            }
            Operands::Revisions => operands.iter().all(|word| {
                // Git expands wildcards itself, quoted or not.
                let path = word.path().unwrap_or_default();
                path.split([':', ')'])
                    .all(|path| places.may_print_path(path, true))
            }),
            Operands::Search { .. } => {
                let (_, files) = scripts_and_files(arguments, "-e --regexp");
                printable(files)
                    && !files
                        .iter()
                        .any(|file| file.value.split(':').any(secrets::is_secret_file))
                    && Sweep::of(self, arguments, has_input).is_none_or(|it| it.is_innocent(places))
            }
            Operands::Sed => runs("-e --expression", programs::sed_only_prints),
            Operands::Awk => runs("", programs::awk_only_prints),
            Operands::Jq => runs("", programs::jq_only_prints),
            Operands::Find => programs::find_roots(words).is_some_and(|roots| {
                roots.iter().all(|root| places.may_name(root))
                    && !hunts_for_secrets(words, &roots, places)
            }),
        }
    }
}

/// The scripts or patterns, given by `flags` or else as the first operand, and the files after them.
fn scripts_and_files<'a>(
    arguments: &'a Arguments,
    flags: &'static str,
) -> (Vec<&'a str>, &'a [&'a Word]) {
    let scripts: Vec<_> = arguments.values(flags).collect();
    match arguments.operands.split_first() {
        // A wildcard there may become a script and several files.
        Some((script, _)) if scripts.is_empty() && script.is_glob => {
            (vec![&script.value], &arguments.operands)
        }
        Some((script, files)) if scripts.is_empty() && !arguments.has("--files") => {
            (vec![&script.value], files)
        }
        _ => (scripts, &arguments.operands),
    }
}

fn may_sweep(tree: &Word, places: &Places) -> bool {
    tree.path().is_some_and(|path| places.may_sweep(&path))
}

/// Whether a search by name goes through a home or the system for files that hold secrets.
pub(crate) fn hunts_for_secrets(words: &[Word], roots: &[&Word], places: &Places) -> bool {
    let is_wide = roots.iter().any(|root| !may_sweep(root, places))
        || (roots.is_empty() && !places.may_sweep("."));
    let names_a_secret = |word: &Word| {
        let name = word.value.trim_matches(['*', '^', '$']).replace('\\', "");
        !name.starts_with('-')
            && (secrets::is_secret_file(&name)
                || secrets::is_secret_file(&format!("a.{name}"))
                || secrets::is_secret_name(&name)
                || name.starts_with("id_"))
    };
    is_wide && words.iter().any(names_a_secret)
}
