//! What an allow entry is tried against: each command of a script, seen through what is harmless.

use super::budget::Budget;
use super::command::{Command, Flow, Script, Step};
use super::options::Names;
use super::paths::{Directory, Move};
use super::reads::{self, Places};
use super::whereabouts::{self, Whereabouts};
use super::word::{Expansion, Word, installed};
use super::{Part, hazards, launchers, reach, syntax, tools, windows};

/// How many shells within shells are seen through.
const DEEPEST: usize = 3;

/// Variables that change how a program reports or what it builds for, and never what it runs.
const HARMLESS_VARIABLES: Names = Names(
    "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM COLUMNS LINES LANG LC_ALL TZ DEBUG VERBOSE
     LOG_LEVEL NODE_ENV NODE_NO_WARNINGS RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS CARGO_TERM_COLOR
     CARGO_INCREMENTAL CARGO_BUILD_JOBS GOOS GOARCH CGO_ENABLED GOMAXPROCS GOWORK PYTHONUNBUFFERED
     PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUTF8 GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS",
);

/// Variables that are harmless while they name a directory in the temporary one, or beneath this one.
const DIRECTORY_VARIABLES: Names = Names(
    "GOCACHE GOMODCACHE GOTMPDIR GOLANGCI_LINT_CACHE CARGO_TARGET_DIR UV_CACHE_DIR XDG_CACHE_HOME TMPDIR PYTHONPATH",
);

/// Programs that take text on their input as text, and never as a script.
const TAKE_TEXT: Names = Names("cat tee git gh");

/// All that one part does, when nothing around its program changes what runs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Effects {
    /// One for each round of a loop, and for each command of a `bash -c`.
    pub runs: Vec<Run>,
    /// The files that its redirects write.
    pub writes: Vec<String>,
}

/// A program and its arguments, without the harmless wrappers and variables around them.
#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub words: Vec<String>,
    /// The words on one line, with quotes around any that holds white space.
    pub text: String,
    /// The words as they were typed, if that differs and nothing was taken from around them.
    pub typed: Option<String>,
    pub is_read: bool,
    /// The words that make it dangerous. A pattern covers it only by naming each.
    pub hazards: Vec<String>,
    /// It may do more than everyday work, so only a rule that a person wrote covers it.
    pub goes_far: bool,
    /// Where it may run; empty if that cannot be told.
    pub directories: Vec<String>,
    /// Every file that an argument may name.
    pub paths: Vec<String>,
    /// The command without its global flags, if nothing in it rules out that it is a tool's query.
    pub query: Option<String>,
    /// This command without the harmless launcher or the directory before its program.
    pub launched: Option<Box<Run>>,
}

/// `top` is where the whole command starts, and `start` where this script within it does.
pub fn parts(
    script: &Script,
    start: Vec<Directory>,
    top: &Directory,
    budget: &Budget,
    depth: usize,
) -> Vec<Part> {
    let mut whereabouts = Whereabouts::new(if script.wanders { Vec::new() } else { start });
    let mut parts = Vec::new();
    for step in &script.steps {
        let size = whereabouts.now().iter().map(|it| it.as_str().len());
        if !budget.spend(size.sum()) {
            break;
        }
        whereabouts.pass(step);
        let Step::Run(command) = step else { continue };
        let here = whereabouts.now();
        let source = match &script.steps[command.piped_from.clone()] {
            [Step::Enter, Step::Run(source), Step::Leave]
                if source.filled.is_empty()
                    && command.redirects.iter().all(|it| it.flow == Flow::ToFile) =>
            {
                &source.words[..]
            }
            _ => &[],
        };
        let effects = Reader {
            command,
            source,
            here,
            top,
            budget,
            depth,
        }
        .effects();
        parts.push(Part {
            text: command.text(),
            plain: command.is_plain(),
            read: (effects.as_ref())
                .is_some_and(|it| it.writes.is_empty() && it.runs.iter().all(|run| run.is_read)),
            directories: names(here),
            effects,
        });
        let moves = command.rounds().filter_map(|words| {
            // Behind `timeout` or `env`, a `cd` is a program of its own and moves nothing.
            Move::of(words).or_else(|| Move::of(unwrapped(words)).map(|_| Move::Unknown))
        });
        let moves: Vec<Move> = moves.collect();
        if !moves.is_empty() {
            whereabouts.go(&moves);
        }
    }
    parts
}

pub fn names(directories: &[Directory]) -> Vec<String> {
    directories
        .iter()
        .map(|it| it.as_str().to_owned())
        .collect()
}

struct Reader<'a> {
    command: &'a Command,
    /// The words of the command whose output is its input, if that is one simple command.
    source: &'a [Word],
    here: &'a [Directory],
    top: &'a Directory,
    budget: &'a Budget,
    depth: usize,
}

impl Reader<'_> {
    fn effects(&self) -> Option<Effects> {
        let command = self.command;
        let is_spelled_out = |it: &Word| it.is_assignment() && it.expansion != Expansion::Unknown;
        let sets_for_program = !command.assignments.is_empty()
            && command.assignments.iter().all(is_spelled_out)
            && command
                .words
                .first()
                .is_some_and(|it| !syntax::SETTERS.has(&it.value));
        if command.defines && !command.sets_scratch_variable && !sets_for_program {
            let words = command
                .words
                .split_first()
                .filter(|(it, _)| it.value == "export");
            let exported = words.map_or(&[][..], |(_, rest)| rest);
            let mut set = command.assignments.iter().chain(exported).peekable();
            if set.peek().is_none() || !set.all(is_harmless_assignment) {
                return None;
            }
            if words.is_some() && command.redirects.is_empty() {
                return Some(Effects::default());
            }
        }
        let places = Places::new(self.here.to_vec(), self.top, self.budget);
        let (mut effects, mut secrets) = (Effects::default(), Vec::new());
        for redirect in &command.redirects {
            let takes_text = |words| {
                unwrapped(words)
                    .first()
                    .is_some_and(|it| TAKE_TEXT.has(&it.value))
            };
            if redirect.is_socket() {
                return None;
            }
            for target in redirect.targets() {
                match redirect.flow {
                    Flow::Text if redirect.is_literal && takes_text(&command.words) => {}
                    Flow::Text => return None,
                    Flow::FromFile if places.may_print(target) => {}
                    Flow::FromFile if command.words.is_empty() => return None,
                    Flow::FromFile => secrets.push(target.value.clone()),
                    Flow::ToFile if target.is_glob || self.here.is_empty() => return None,
                    Flow::ToFile => effects.writes.extend(places.locate(&target.path()?)),
                }
            }
        }
        for words in command.rounds().filter(|words| !words.is_empty()) {
            let bare = unwrapped(words);
            let variables = command
                .assignments
                .iter()
                .filter(|it| !is_harmless_assignment(it));
            let variables: Vec<&Word> = variables.collect();
            match variables
                .is_empty()
                .then(|| self.inner_shell(bare))
                .flatten()
            {
                Some(inner) => {
                    effects.runs.extend(inner.runs);
                    effects.writes.extend(inner.writes);
                }
                None => {
                    let run = self.run(bare, self.here, bare.len() == words.len())?;
                    effects.runs.push(run.with_variables(&variables));
                }
            }
        }
        for run in effects.runs.iter_mut().filter(|_| !secrets.is_empty()) {
            (run.is_read, run.query) = (false, None);
            run.hazards.extend(secrets.iter().cloned());
        }
        Some(effects)
    }

    /// What `bash -c SCRIPT` or `powershell -Command SCRIPT` does, if all of the script can be seen.
    fn inner_shell(&self, words: &[Word]) -> Option<Effects> {
        let script = bash_script(words).or_else(|| windows::plain_script(words));
        let script = syntax::read(&script.filter(|_| self.depth < DEEPEST)?, self.budget);
        if script.unresolved || script.misread {
            return None;
        }
        let mut all = Effects::default();
        for part in parts(
            &script,
            self.here.to_vec(),
            self.top,
            self.budget,
            self.depth + 1,
        ) {
            let effects = part.effects?;
            all.runs.extend(effects.runs);
            all.writes.extend(effects.writes);
        }
        Some(all).filter(|all| !all.runs.is_empty())
    }

    fn run(&self, words: &[Word], start: &[Directory], is_as_typed: bool) -> Option<Run> {
        let (program, mut arguments) = words.split_first()?;
        let mut directories = start.to_vec();
        let has_input = !self.command.piped_from.is_empty();
        let places = Places::new(directories.clone(), self.top, self.budget);
        let is_read = reads::is_read(words, has_input, &places)
            || reads::reads_what_is_found(words, self.source, &places);
        loop {
            arguments = match arguments {
                [flag, rest @ ..] if program.value == "git" && flag.value == "--no-pager" => rest,
                [flag, value, rest @ ..] => {
                    match whereabouts::move_by_flag(&program.value, flag, value) {
                        Some(change) => {
                            directories = whereabouts::moved(&directories, &[change]);
                            rest
                        }
                        None => break,
                    }
                }
                _ => break,
            };
        }
        let bare: Vec<Word> = [program].into_iter().chain(arguments).cloned().collect();
        let text = on_one_line(&bare);
        let typed = Some(&self.command.typed).filter(|typed| is_as_typed && **typed != text);
        self.budget.spend(4 * text.len()).then_some(())?;
        let places = Places::new(directories, self.top, self.budget);
        let harmless_paths = match is_read {
            true => Some(Vec::new()),
            false => reads::searched(&bare, has_input, &places),
        };
        let (hazards, goes_far, paths) = match harmless_paths {
            Some(paths) => (Vec::new(), false, paths),
            None => (
                hazards::of(&bare, has_input, &places),
                // A search with a flag that the table of reads lacks may do anything.
                reach::goes_far(&bare) || reads::searches(&program.value),
                hazards::paths(&bare, &places),
            ),
        };
        let is_plain = !is_read && hazards.is_empty();
        let launched = is_plain.then(|| self.launched(&bare, places.directories()));
        Some(Run {
            query: is_plain.then(|| tools::query(&bare)).flatten(),
            launched: launched.flatten().map(Box::new),
            typed: typed.cloned(),
            goes_far,
            text,
            is_read,
            hazards,
            paths,
            directories: names(places.directories()),
            words: bare.into_iter().map(|word| word.value).collect(),
        })
    }

    fn launched(&self, words: &[Word], directories: &[Directory]) -> Option<Run> {
        let name = installed(&words[0].value);
        if name != words[0].value {
            let words = [&[Word::literal(name)], &words[1..]].concat();
            return self.run(&words, directories, false);
        }
        let launched = launchers::launched(words)?;
        // A long chain of launchers would otherwise be followed to any depth.
        let launchers = launched
            .iter()
            .filter(|it| launchers::is_one(installed(&it.value)));
        (launchers.count() < DEEPEST).then(|| self.run(launched, directories, false))?
    }
}

impl Run {
    /// This command with variables that may change what it does. Only a pattern that names each covers it.
    fn with_variables(mut self, variables: &[&Word]) -> Self {
        if variables.is_empty() {
            return self;
        }
        let names = variables
            .iter()
            .filter_map(|it| it.value.split_inclusive('=').next());
        self.hazards.extend(names.map(str::to_owned));
        Self {
            text: format!("{} {}", on_one_line(variables.iter().copied()), self.text),
            is_read: false,
            goes_far: true,
            query: None,
            launched: None,
            ..self
        }
    }
}

fn on_one_line<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    let quoted = words.into_iter().map(|word| {
        match word.value.is_empty() || word.value.contains(char::is_whitespace) {
            true => format!("'{}'", word.value),
            false => word.value.clone(),
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// The literal script that `words` give to bash or one of its kin.
fn bash_script(words: &[Word]) -> Option<String> {
    let [shell, flags @ .., script] = words else {
        return None;
    };
    let is_usual = |flag: &Word| Names("-c -lc -l -e -ec -eu -euc -u").has(&flag.value);
    (Names("bash sh zsh dash").has(installed(&shell.value))
        && flags.iter().all(is_usual)
        && flags.last()?.value.ends_with('c')
        && script.expansion == Expansion::None
        && !script.is_glob)
        .then(|| script.value.clone())
}

/// `words` without the wrappers that only time a command or set harmless variables for it.
fn unwrapped(mut words: &[Word]) -> &[Word] {
    let is_span = |word: &Word| {
        let number = word.value.trim_end_matches(['s', 'm', 'h']);
        !number.is_empty() && number.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    while let Some((first, rest)) = words.split_first() {
        let inner = match (installed(&first.value), rest) {
            ("time", [flag, inner @ ..]) if flag.value == "-p" => inner,
            ("time" | "nice" | "command" | "builtin", inner) => inner,
            ("timeout" | "gtimeout", [span, inner @ ..]) if is_span(span) => inner,
            ("timeout", [flag, grace, span, inner @ ..])
                if flag.value == "-k" && is_span(grace) && is_span(span) =>
            {
                inner
            }
            ("env", _) => {
                &rest[rest
                    .iter()
                    .take_while(|it| is_harmless_assignment(it))
                    .count()..]
            }
            _ => break,
        };
        match inner.first() {
            Some(next) if !next.value.starts_with('-') && !next.value.contains('=') => {
                words = inner
            }
            _ => break,
        }
    }
    words
}

fn is_harmless_assignment(word: &Word) -> bool {
    let Some((name, value)) = word.value.split_once('=') else {
        return false;
    };
    let is_near = (value.starts_with("/tmp/") || !value.starts_with(['/', '~']))
        && !value.contains("..")
        && !value.contains(':');
    word.expansion == Expansion::None
        && (HARMLESS_VARIABLES.has(name)
            || (DIRECTORY_VARIABLES.has(name) && is_near)
            || matches!(
                (name, value),
                ("PAGER" | "GIT_PAGER" | "GH_PAGER", "cat" | "") | ("GIT_EDITOR", "true")
            ))
}
