//! Commands that look like everyday work and may be more: they deploy, publish, or change files
//! that their words do not name. No pack or grant covers one. A rule that a person wrote may.

use super::hazards::{FlagTable, listed_flags};
use super::options::Names;
use super::word::Word;
use super::wrappers::{self, Inner};

/// Programs that run each task that they are given by name.
pub(crate) const TASK_RUNNERS: Names =
    Names("make gmake just task rake mise gradle gradlew mvn mvnw sbt nx turbo tox nox ninja");

/// Words in the name of a task that sends something away or destroys it.
const OUTWARD_TASKS: Names = Names("deploy publish release push upload destroy prod production");

#[rustfmt::skip]
const FLAGS: FlagTable = &[
    ("git", "add", "-f --force"),
    ("gh", "api", "-f -F --field --raw-field --input --hostname"),
    ("gh", "", "--web"),
    ("npm pnpm yarn bun npx bunx", "", "--global --registry"),
    ("npm pnpm yarn bun", "install add i", "-g"),
    ("uv uvx", "", "--with --from --index --index-url --with-requirements"),
    ("cmake", "", "--install"),
    ("docker podman docker-compose", "build buildx compose", "-o --push --output --secret --ssh"),
    ("cp", "", "-r -R -a -s -l -t --recursive --archive --symbolic-link --link --target-directory --parents"),
];

pub(crate) fn goes_far(mut words: &[Word]) -> bool {
    const DEEPEST: usize = 4;
    for _ in 0..DEEPEST {
        let Some((first, arguments)) = words.split_first() else {
            return false;
        };
        let program = first.program();
        let inner = match wrappers::inner(&program, words)[..] {
            [Inner::Command(inner)] => inner,
            _ => &[],
        };
        let own = &arguments[..arguments.len().saturating_sub(inner.len())];
        if listed_flags(FLAGS, &program, own).next().is_some() || names_outward_task(&program, own)
        {
            return true;
        }
        words = inner;
    }
    true
}

fn names_outward_task(program: &str, arguments: &[Word]) -> bool {
    let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
    let words = || later.iter().map(|word| &*word.value);
    let mut operands = words().filter(|word| !word.starts_with('-'));
    match program {
        "npm" | "pnpm" | "yarn" | "bun" => {
            // A package's name may stand before the script's.
            let names_package = words().any(|word| Names("-F --filter workspace").has(word));
            let mut scripts = operands
                .filter(|word| *word != "run")
                .take(if names_package { usize::MAX } else { 1 });
            scripts.any(|script| !script.contains('/') && is_outward(script))
        }
        "cmake" => {
            operands.any(|word| word == "install" || (word != "Release" && is_outward(word)))
        }
        "node" => words().any(|word| word == "--run") && operands.any(is_outward),
        // MSBuild takes its targets as flags.
        "dotnet" => words().any(|word| {
            let word = word.to_ascii_lowercase();
            word.starts_with(['-', '/']) && (word.contains("publish") || word.contains("deploy"))
        }),
        // A task's variables can change what it runs.
        _ if TASK_RUNNERS.has(program) => {
            operands.any(|word| is_outward(word) || word.contains('='))
        }
        _ => false,
    }
}

fn is_outward(task: &str) -> bool {
    let task = task.to_ascii_lowercase();
    let mut words = task.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| OUTWARD_TASKS.has(word))
        || ["publish", "deploy", "upload"]
            .iter()
            .any(|it| task.contains(it))
}
