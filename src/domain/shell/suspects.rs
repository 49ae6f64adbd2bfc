//! The words that a program is given and may run as a command, for all that askfirst knows of it.

use super::options::Names;
use super::reach::TASK_RUNNERS;
use super::tools::Tool;
use super::word::{Word, program_name};
use super::{Invocation, reads, wrappers};

/// A suspected command is read no further than this many words.
const MOST_WORDS: usize = 24;

/// Programs, beside those that read, whose operands are files, patterns or text, and never a command.
const RUN_NOTHING: Names = Names(
    "mkdir rmdir touch cp mv rm ln tee chmod chown chgrp truncate unlink kill pkill killall curl wget
     man info help tldr apropos whatis less more bat ag ack yq export unset set local declare readonly read
     pytest unittest jest vitest mocha playwright rspec phpunit tsc eslint prettier biome ruff mypy pyright black
     gofmt rustfmt shellcheck write-host write-output select-string get-content set-content add-content get-help",
);

/// After one of these subcommands or flags, a tool that is known may be given a command.
const RUNNING_WORDS: Names = Names(
    "run exec x dlx ssh shell sh debug watch foreach explore execute-command send-command run-command
     new new-session new-window split-window send send-keys run-shell --command --commands --entrypoint",
);

const GIT_RUNNERS: Names =
    Names("submodule bisect rebase filter-branch difftool mergetool for-each-repo");

/// Words with no separator between them. A command may start at any of them.
#[derive(Debug, Clone)]
pub(crate) struct Suspect {
    /// With one space after each but the last.
    text: String,
    starts: Vec<usize>,
}

/// A command that may start at one word of a [`Suspect`].
pub(crate) struct Candidate<'a> {
    pub program: String,
    pub text: &'a str,
}

impl Suspect {
    /// Reads `text` as a command line, a script, or code in any language, so quotes and the brackets
    /// and commas of a list only separate words.
    pub(super) fn all_in(text: &str) -> Vec<Self> {
        let text = text
            .replace("${HOME}", "~")
            .replace("$HOME", "~")
            .replace("\\\n", " ");
        let is_gap = |c: char| c.is_whitespace() || "'\"[]{},".contains(c);
        let fragments = text.split([';', '&', '|', '\n', '(', ')', '`']);
        let suspects = fragments.filter_map(|fragment| {
            let (mut text, mut starts) = (String::new(), Vec::new());
            for word in fragment.split(is_gap).filter(|it| !it.is_empty()) {
                text.extend((!text.is_empty()).then_some(' '));
                starts.push(text.len());
                text.push_str(word);
            }
            (!starts.is_empty()).then_some(Self { text, starts })
        });
        suspects.collect()
    }

    pub(crate) fn candidates(&self) -> impl Iterator<Item = Candidate<'_>> {
        self.starts.iter().enumerate().filter_map(|(at, &start)| {
            let end = (self.starts.get(at + MOST_WORDS)).map_or(self.text.len(), |next| next - 1);
            let text = &self.text[start..end];
            let word = text.split(' ').next()?;
            // As in `--run=git push`, `!git push` and `/usr/bin/git push`.
            let after = |mark: &str| word.rfind(mark).map_or(0, |at| at + mark.len());
            let skipped = after("=").max(after("!")).max(after("bin/"));
            let word = &word[skipped..];
            let is_file = word.contains('/') && !word.starts_with("./") && !word.ends_with(".sh");
            (!word.is_empty() && !word.starts_with('-') && !is_file).then(|| Candidate {
                program: program_name(word),
                text: &text[skipped..],
            })
        })
    }
}

impl Candidate<'_> {
    pub(super) fn words(&self) -> Vec<Word> {
        self.text.split(' ').map(Word::glob).collect()
    }

    pub(crate) fn invocation(&self) -> Invocation {
        Invocation::of(&self.program, &self.words()[1..])
    }
}

/// Those of `arguments` that may hold a command for `program` to run; `None` if it runs none.
pub(crate) fn suspected<'a>(program: &str, arguments: &'a [Word]) -> Option<&'a [Word]> {
    if TASK_RUNNERS.has(program) {
        return Some(arguments);
    }
    let Some(later) = wrappers::subcommand(program, arguments) else {
        let reaches_out = matches!(program, "awk" | "gawk" | "mawk")
            && (arguments.iter()).any(|it| it.value.contains("system") || it.value.contains('|'));
        return (reaches_out || !runs_nothing(program)).then_some(arguments);
    };
    if program == "git" {
        let before = &arguments[..arguments.len() - later.len()];
        return match later.first().is_some_and(|it| GIT_RUNNERS.has(&it.value)) {
            true => Some(arguments),
            false => before.iter().any(|it| it.value == "-c").then_some(before),
        };
    }
    let evaluates = |it: &Word| Names("-e -p --eval --print eval").has(&it.value);
    if matches!(program, "bun" | "deno") && arguments.iter().any(evaluates) {
        return Some(arguments);
    }
    let at = later.iter().position(|it| is_running_word(&it.value))?;
    Some(&later[at..])
}

/// Whether a tool takes the words after `word` for a command to run.
pub(crate) fn is_running_word(word: &str) -> bool {
    RUNNING_WORDS.has(word.split('=').next().unwrap_or_default())
}

fn runs_nothing(program: &str) -> bool {
    RUN_NOTHING.has(program) || reads::is_listed(program)
}

/// Whether a word such as `delete` among the operands of `program` is likely to be an order.
pub(crate) fn takes_verbs(program: &str) -> bool {
    match Tool::of(program) {
        Some(tool) if tool.global_flags.is_some() => !tool.is_for_projects,
        _ => !runs_nothing(program),
    }
}
