//! The words that make a command more than its name says: a secret file, or a flag that runs another
//! program or destroys data.

use super::options::{Arguments, Names, spells_flag};
use super::reads::{self, Places};
use super::word::{Expansion, Word};
use super::wrappers::{self, Inner};
use super::{Invocation, tools};
use crate::domain::base::secrets;
use crate::domain::call::files;

/// Programs, their subcommands (any, if there are none), and flags.
pub type FlagTable = &'static [(&'static str, &'static str, &'static str)];

#[rustfmt::skip]
const FLAGS: FlagTable = &[
    ("git", "", "--upload-pack --receive-pack --exec --exec-path --config-env --git-dir --work-tree --output
                 --ext-diff --no-index --open-files-in-pager --template --extcmd --pathspec-from-file"),
    ("git", "push", "-f -d --force --force-with-lease --delete --mirror --prune"),
    ("git", "fetch pull", "-f -u -P --force --update-head-ok --refmap"),
    ("git", "clone", "-u -c --config"),
    ("git", "ls-remote", "-u"),
    ("git", "rebase", "-x"),
    ("git", "grep", "-O"),
    ("git", "difftool", "-x"),
    ("git", "reset", "--hard --merge"),
    ("git", "checkout", "-f -B -p --force --ours --theirs --patch"),
    ("git", "switch", "-f -C --force --force-create --discard-changes"),
    ("git", "restore", "-W --worktree --no-staged"),
    ("git", "rm", "--no-cached"),
    ("git", "branch", "-D -M -C -f --force"),
    ("git", "tag", "-d -f --delete --force"),
    ("git", "mv rm clean submodule", "-f --force"),
    ("git", "worktree", "-f -B --force"),
    ("git", "gc", "--prune"),
    ("gh", "api", "-X --method"),
    ("gh", "auth", "-t --show-token"),
    ("go", "", "-exec -toolexec -vettool -fixtool -overlay -compiler -gccgoflags"),
    ("go", "env", "-w -u"),
    ("cargo", "", "--config -Z"),
    ("npm pnpm yarn bun npx bunx", "", "--script-shell --node-options --shell --userconfig --call --package --preload"),
    ("npx bunx", "", "-c -p"),
    ("node", "", "-e -p -r --eval --print --require --import --loader"),
    ("make gmake", "", "-f -E --file --makefile --eval"),
    ("just", "", "-c -f --command --justfile --shell --set"),
    ("gradle gradlew", "", "-I --init-script"),
    ("cmake", "", "-E -P"),
    ("helm", "", "--post-renderer"),
    ("pytest", "", "--basetemp"),
    ("find", "", "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls"),
    ("fd fdfind", "", "-x -X --exec --exec-batch"),
    ("rg", "", "--pre --hostname-bin"),
    ("sed", "", "-i -f --in-place --file"),
    ("awk gawk", "", "-f -i --file --include"),
    ("sort", "", "-o --output --compress-program"),
    ("tree", "", "-o"),
    ("tar", "", "-I -F --to-command --use-compress-program --checkpoint-action --remove-files --rsh-command --info-script"),
    ("zip", "", "-m -TT --unzip-command"),
    ("rsync", "", "-e --rsh --rsync-path --delete --delete-after --delete-before --delete-during --delete-excluded --remove-source-files"),
    ("ssh scp sftp", "", "-o -F -S"),
    ("man", "", "-P -H --pager --html"),
    ("docker podman", "run create", "--privileged"),
    ("docker docker-compose", "compose down", "--volumes"),
    ("bash sh zsh dash", "", "-c"),
];

/// Flags of any program whose value is prose or a pattern, and never a file.
const TEXT_FLAGS: Names = Names(
    "-m -am -run -skip -bench -k --message --title --body --grep --search --jq --json --filter
     --testNamePattern --test-name-pattern --exclude --exclude-dir",
);

/// Variables of make's that say which program runs.
const PROGRAM_VARIABLES: Names =
    Names("SHELL .SHELLFLAGS MAKE CC CXX CPP LD AR AS RM GO CARGO PYTHON");

/// Programs that change the files that they name.
const FILE_WRITERS: Names = Names("cp mv tee touch sed chmod ln install truncate rm");

pub(crate) fn writes_its_operands(invocation: &Invocation) -> bool {
    let in_place = || {
        invocation
            .arguments
            .iter()
            .any(|it| spells_flag(it, "-i") || spells_flag(it, "--in-place"))
    };
    FILE_WRITERS.has(&invocation.program) && (invocation.program != "sed" || in_place())
}

pub fn of(words: &[Word], has_input: bool, places: &Places) -> Vec<String> {
    let mut found = Vec::new();
    gather(words, has_input, places, 0, &mut found);
    found
}

fn gather(words: &[Word], has_input: bool, places: &Places, depth: usize, found: &mut Vec<String>) {
    const DEEPEST: usize = 4;
    let Some((first, arguments)) = words.split_first() else {
        return;
    };
    let program = first.program();
    let inner = wrappers::inner(&program, words);
    let own = match inner[..] {
        [Inner::Command(inner)] if program != "find" => {
            &arguments[..arguments.len().saturating_sub(inner.len())]
        }
        _ => arguments,
    };
    found.extend(dangerous_flags(&program, own).map(str::to_owned));
    if let Some(later) = wrappers::subcommand(&program, own) {
        found.extend(
            tools::destructive_words(&program, later)
                .into_iter()
                .map(str::to_owned),
        );
    }
    let mut add = |word: &Word| found.push(word.value.clone());
    (words
        .iter()
        .filter(|word| word.expansion == Expansion::Unknown))
    .for_each(&mut add);
    dangerous_operands(&program, arguments)
        .into_iter()
        .for_each(&mut add);
    match reads::unsafe_operands(words, has_input, places) {
        Some(operands) => operands.into_iter().for_each(&mut add),
        None if program == "find"
            && reads::hunts_for_secrets(
                arguments,
                &arguments.iter().take(1).collect::<Vec<_>>(),
                places,
            ) =>
        {
            arguments.iter().for_each(&mut add)
        }
        None => (file_words(words).filter(|word| is_secret(word, places))).for_each(&mut add),
    }
    let moves_files = program == "git" && arguments.first().is_some_and(|it| it.value == "mv");
    if FILE_WRITERS.has(&program) || moves_files {
        let is_guarded = |word: &&Word| {
            located(word, places)
                .iter()
                .any(|it| files::always_asks(it))
        };
        file_words(words).filter(is_guarded).for_each(&mut add);
    }
    // A program that is not known may be a wrapper, if the name of one that is known follows it.
    let is_listed = |word: &Word| {
        FLAGS
            .iter()
            .any(|(programs, ..)| Names(programs).has(&word.value))
    };
    if inner.is_empty() && !is_listed(first) && arguments.first().is_some_and(is_listed) {
        gather(arguments, has_input, places, depth + 1, found);
    }
    for inner in inner {
        match inner {
            Inner::Command(words) | Inner::CommandWithInput(words) | Inner::Perhaps(words)
                if depth < DEEPEST =>
            {
                gather(words, true, places, depth + 1, found);
            }
            Inner::Command(words) | Inner::CommandWithInput(words) | Inner::Perhaps(words) => {
                found.push(wrappers::join(words))
            }
            Inner::Script(_) | Inner::Evaluated(_) | Inner::Input => {}
        }
    }
}

/// The table's spelling of each dangerous flag among `arguments`.
fn dangerous_flags<'a>(
    program: &'a str,
    arguments: &'a [Word],
) -> impl Iterator<Item = &'static str> + 'a {
    let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
    let before = &arguments[..arguments.len() - later.len()];
    let configures = program == "git" && before.iter().any(|word| word.value.starts_with("-c"));
    listed_flags(FLAGS, program, arguments).chain(configures.then_some("-c"))
}

/// The flags of `table` that are among `arguments`.
pub(crate) fn listed_flags<'a>(
    table: FlagTable,
    program: &'a str,
    arguments: &'a [Word],
) -> impl Iterator<Item = &'static str> + 'a {
    let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
    let subcommand = later.first().map_or("", |word| &*word.value);
    let rows = table.iter().filter(move |(programs, subcommands, _)| {
        Names(programs).has(program)
            && (subcommands.is_empty() || Names(subcommands).has(subcommand))
    });
    let flags = rows.flat_map(|(.., flags)| Names(flags).iter());
    flags.filter(move |flag| arguments.iter().any(|word| spells_flag(&word.value, flag)))
}

fn dangerous_operands<'a>(program: &str, arguments: &'a [Word]) -> Vec<&'a Word> {
    let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
    let subcommand = later.first().map_or("", |word| &*word.value);
    let is_dangerous = |(at, word): &(usize, &Word)| {
        let text = &*word.value;
        match (program, subcommand) {
            ("git", "push") => text.starts_with(['+', ':']),
            ("git", "fetch" | "pull") => {
                text.starts_with('+') || text.contains("::") || text == "--prune-tags"
            }
            ("git", "checkout") => {
                matches!(text, "--" | ".") || (*at == 0 && checks_out_files(&later[1..]))
            }
            ("git", "restore") => {
                *at == 0 && !Arguments::of(later, Names("-s --source")).has("-S --staged")
            }
            ("go", _) => text.contains("-extld"),
            ("gh", _) => {
                let is_filter = *at > 0 && Names("-q --jq").has(&later[at - 1].value);
                (subcommand == "api" && text.contains("://"))
                    || ((is_filter || text.starts_with('-')) && !reads::jq_only_prints(text))
            }
            ("make" | "gmake", _) => (text.split_once('=')).is_some_and(|(name, _)| {
                PROGRAM_VARIABLES.has(name.trim_end_matches([':', '+', '?'])) || name.ends_with('!')
            }),
            _ => false,
        }
    };
    later
        .iter()
        .enumerate()
        .filter(is_dangerous)
        .map(|(_, word)| word)
        .collect()
}

/// Whether `git checkout` is given a path, whose changes it would discard, and not only a branch.
fn checks_out_files(words: &[Word]) -> bool {
    let is_file = |name: &str| {
        let extension = name.rsplit_once('.').map(|(_, it)| it);
        name.ends_with('/')
            || extension.is_some_and(|it| {
                it != "x" && !it.is_empty() && it.bytes().all(|c| c.is_ascii_lowercase())
            })
    };
    // `--` and `.` are dangerous words by themselves.
    !words.iter().any(|word| matches!(&*word.value, "--" | "."))
        && match Arguments::of(words, Names("-b -B --orphan")).operands[..] {
            [] => false,
            [only] => only.is_glob || is_file(&only.value),
            _ => true,
        }
}

/// The arguments that may name a file.
fn file_words(words: &[Word]) -> impl Iterator<Item = &Word> {
    let is_printed = Names("echo printf").has(&words[0].value);
    // `-m` and `-k` take no value in the programs that write files.
    let has_text = !FILE_WRITERS.has(&words[0].program());
    let is_text = move |before: &Word, word: &Word| {
        let flag = word
            .value
            .split_once('=')
            .map_or(&*before.value, |(flag, _)| flag);
        let takes_text = |flag: &str| flag.starts_with('-') && TEXT_FLAGS.has(flag);
        word.value.contains('\n') || (has_text && (takes_text(&before.value) || takes_text(flag)))
    };
    let pairs = words
        .windows(2)
        .filter(move |pair| !is_printed && !is_text(&pair[0], &pair[1]));
    pairs.map(|pair| &pair[1])
}

/// The files that `word` may mean: itself, or the value in `--out=file`, `-o/file` and `@file`.
fn located(word: &Word, places: &Places) -> Vec<String> {
    let Some(path) = word.path() else {
        return Vec::new();
    };
    let value = match path.split_once(['=', '@']) {
        Some((_, value)) => Some(value),
        None if path.starts_with('-') => path.get(2..).filter(|it| it.starts_with(['/', '.', '~'])),
        None => None,
    };
    let whole = Some(&*path).filter(|path| !path.starts_with('-'));
    whole
        .into_iter()
        .chain(value)
        .flat_map(|path| places.locate(path))
        .collect()
}

fn is_secret(word: &Word, places: &Places) -> bool {
    let is_loose = word.is_glob && word.value != "*" && reads::glob_reaches_secret(&word.value);
    is_loose
        || (word.value.split_once(':')).is_some_and(|(_, path)| secrets::is_named_as_a_secret(path))
        || located(word, places)
            .iter()
            .any(|path| secrets::is_named_as_a_secret(path))
}

/// Every file that an argument of the command may name.
pub(crate) fn paths(words: &[Word], places: &Places) -> Vec<String> {
    // What looks like a path to `gh api` is part of a URL.
    if words[0].value == "gh" {
        return Vec::new();
    }
    let paths = file_words(words).flat_map(|word| match word.path() {
        Some(_) => located(word, places),
        // Left relative, it is within no directory.
        None => vec![word.value.clone()],
    });
    paths.collect()
}
