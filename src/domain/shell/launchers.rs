//! Launchers that only find a project's own copy of a tool, which a pack sees through.

use super::options::{Names, after_listed_flags};
use super::word::Word;

struct Launcher {
    programs: Names,
    /// The words between the program and the command, apart from flags.
    words: &'static [&'static str],
    flags: Names,
    valued: Names,
    /// The programs that it runs just as they are typed. Any, if there are none.
    only: Names,
}

const fn launcher(programs: &'static str, words: &'static [&'static str]) -> Launcher {
    Launcher {
        programs: Names(programs),
        words,
        flags: Names::NONE,
        valued: Names::NONE,
        only: Names::NONE,
    }
}

#[rustfmt::skip]
const LAUNCHERS: &[Launcher] = &[
    Launcher {
        flags: Names("-q --quiet --frozen --locked --no-sync --offline --dev --no-dev --all-extras --all-groups --all-packages"),
        valued: Names("--package --extra --group --only-group"),
        ..launcher("uv", &["run"])
    },
    launcher("poetry pdm pipenv", &["run"]),
    launcher("bundle", &["exec"]),
    Launcher { flags: Names("-r --recursive -s --silent"), valued: Names("-F --filter"), ..launcher("pnpm", &["exec"]) },
    launcher("mise", &["exec", "--"]),
    launcher("mise", &["x", "--"]),
    Launcher { only: Names("npm pnpm yarn"), ..launcher("corepack", &[]) },
    // It shortens a command's output. Its other subcommands are its own.
    Launcher { only: Names("git gh cargo go npm pnpm bun npx pytest ruff tsc"), ..launcher("rtk", &[]) },
];

/// The command that `words` launch, if all that stands before it is harmless.
pub(crate) fn launched(words: &[Word]) -> Option<&[Word]> {
    let (program, arguments) = words.split_first()?;
    let mut known = LAUNCHERS
        .iter()
        .filter(|it| it.programs.has(&program.value));
    known.find_map(|launcher| {
        let mut rest = after_listed_flags(arguments, launcher.flags, launcher.valued);
        for expected in launcher.words {
            let (word, later) = rest.split_first()?;
            (word.value == *expected).then_some(())?;
            rest = after_listed_flags(later, launcher.flags, launcher.valued);
        }
        let name = &rest.first()?.value;
        (launcher.only.0.is_empty() || launcher.only.has(name)).then_some(rest)
    })
}

pub(crate) fn is_one(program: &str) -> bool {
    LAUNCHERS.iter().any(|it| it.programs.has(program))
}
