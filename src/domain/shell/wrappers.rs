//! Programs that run other programs, and flags that come before a subcommand.

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use super::inner::{Inner, join};
use super::options::{Arguments, Names};
use super::tools::Tool;
use super::windows;
use super::word::{UNKNOWN, Word};

struct Wrapper {
    programs: Names,
    /// One of these must follow the program and its global flags, as in `uv run`. A `/` joins two words.
    subcommands: Names,
    /// The flags that take a value.
    valued: Names,
    /// How many operands come before the command, such as the duration of `timeout`.
    operands: usize,
    /// The flags whose value is a script.
    scripts: &'static str,
    /// The flags with which nothing is run.
    inert: &'static str,
    /// The command follows `--`, if there is one.
    follows_dashes: bool,
    /// What follows may be a script of the project's that only shares a program's name.
    is_unsure: bool,
}

const fn wrapper(programs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper {
        programs: Names(programs),
        subcommands: Names::NONE,
        valued: Names(valued),
        operands: 0,
        scripts: "",
        inert: "",
        follows_dashes: false,
        is_unsure: false,
    }
}

const fn launcher(
    programs: &'static str,
    subcommands: &'static str,
    valued: &'static str,
) -> Wrapper {
    Wrapper {
        subcommands: Names(subcommands),
        ..wrapper(programs, valued)
    }
}

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    wrapper("builtin busybox toybox nohup setsid unbuffer chronic noglob nocorrect", ""),
    // The grammar leaves these keywords as words in some places.
    wrapper("! { coproc if then elif else while until do", ""),
    Wrapper { inert: "-v -V", ..wrapper("command", "") },
    Wrapper { inert: "-l --list", ..wrapper("sudo doas pkexec run0",
        "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --close-from --chdir
         --chroot --command-timeout --other-user --role --type") },
    Wrapper { scripts: "-S --split-string", ..wrapper("env", "-u -C -P -S -a --unset --chdir --split-string --argv0") },
    Wrapper { operands: 1, ..wrapper("timeout gtimeout", "-k -s --kill-after --signal") },
    Wrapper { operands: 1, ..wrapper("chroot taskset chrt gosu su-exec", "--userspec --groups") },
    Wrapper { operands: 1, scripts: "-c --command", ..wrapper("flock", "-c -w -E --command --timeout --conflict-exit-code") },
    Wrapper { scripts: "-c --command", ..wrapper("su runuser script", "-c -s -g -G -u --command --shell --group --user") },
    Wrapper { scripts: "-c --call", ..wrapper("npx pnpx bunx uvx", "-c -p -w --call --package --from --with --python --workspace") },
    wrapper("exec", "-a"),
    wrapper("time", "-f -o --format --output"),
    wrapper("nice ionice", "-n -c --adjustment --class --classdata"),
    wrapper("stdbuf", "-i -o -e --input --output --error"),
    wrapper("strace ltrace", "-e -o -p -s -u -E -P"),
    wrapper("caffeinate", "-t -w"),
    wrapper("sshpass", "-p -f -d -P"),
    wrapper("unshare nsenter fakeroot proxychains torsocks xvfb-run", "-t -f --target"),
    wrapper("corepack cross-env winpty gsudo", ""),
    wrapper("xcrun", "-sdk --sdk --toolchain"),
    wrapper("wsl", "-d -u --distribution --user --cd --shell-type"),
    Wrapper { follows_dashes: true, ..wrapper("dotenv env-cmd", "-e -f -v -c") },
    Wrapper { scripts: "--run --command", ..wrapper("nix-shell", "-p -A -I --run --command") },
    launcher("askfirst uv poetry pipenv pdm conda mamba micromamba hatch rye pixi pipx volta devbox", "run tool/run",
        "-n -p -e --name --url --key --session --with --python --project --directory --package --extra --group
         --only-group --env-file --from --spec --prefix --environment --node"),
    Wrapper { scripts: "-c --call", ..launcher("npm", "exec x", "-c -p -w --call --package --workspace") },
    launcher("pnpm yarn bun", "exec dlx x", "-p -F -C --package --filter --dir --resume-from"),
    launcher("bundle composer asdf rbenv pyenv nodenv fnm", "exec", "--gemfile --using"),
    launcher("go dotnet", "tool/run tool", ""),
    Wrapper { operands: 1, ..launcher("rustup direnv nvm", "run exec", "") },
    Wrapper { follows_dashes: true, ..launcher("mise lerna aws-vault chamber", "exec x", "--scope") },
    Wrapper { follows_dashes: true, ..launcher("doppler op infisical dotenvx railway", "run", "-p -c -f --project --config --env-file") },
    Wrapper { is_unsure: true, ..launcher("rtk", "proxy test err summary", "") },
    Wrapper { is_unsure: true, ..wrapper("rtk", "") },
    Wrapper { is_unsure: true, operands: 1, ..launcher("yarn", "workspace", "") },
    Wrapper { is_unsure: true, ..launcher("pnpm yarn bun", "run", "-F --filter") },
    Wrapper { is_unsure: true, inert: "-e -p --eval --print", ..wrapper("pnpm yarn bun", "-C -F --filter --dir --cwd") },
    Wrapper { is_unsure: true, inert: "-c", ..wrapper("python python2 python3 py", "-W -X") },
    Wrapper { is_unsure: true, inert: "-e -E -p -r --eval --print --test --check", ..wrapper("node tsx ruby perl php", "") },
];

/// The wrappers of each program, in the table's order.
static INDEX: LazyLock<HashMap<&str, Vec<&Wrapper>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for wrapper in WRAPPERS {
        for program in wrapper.programs.iter() {
            index.entry(program).or_default().push(wrapper);
        }
    }
    index
});

/// Subcommands of package managers that share their names with programs.
const OWN_SUBCOMMANDS: Names = Names(
    "add audit cache config create help i info init install link list ls outdated pack patch pm prune publish
     remove rm set store test un uninstall unlink up update upgrade version view why",
);

const SHELLS: Names = Names("sh bash dash ash zsh ksh mksh fish csh tcsh");

const XARGS_VALUED: Names = Names(
    "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-chars --jobs",
);

/// What the command `words`, whose program is `program`, would run in its turn.
pub(crate) fn inner<'a>(program: &str, words: &'a [Word]) -> Vec<Inner<'a>> {
    let Some((first, arguments)) = words.split_first() else {
        return Vec::new();
    };
    let after_flags = |valued| Arguments::leading(arguments, valued).1;
    match program {
        _ if first.is_assignment() => {
            let prefix = words.iter().take_while(|word| word.is_assignment()).count();
            vec![Inner::Command(&words[prefix..])]
        }
        _ if SHELLS.has(program) => shell(arguments).into_iter().collect(),
        "arch" => vec![Inner::Command(after_architectures(arguments))],
        "eval" => vec![Inner::Evaluated(join(after_flags(Names::NONE)))],
        "watch" => vec![Inner::Script(join(after_flags(Names("-n --interval"))))],
        "trap" => (after_flags(Names::NONE).iter().take(1))
            .map(|action| Inner::Evaluated(action.value.clone()))
            .collect(),
        "alias" => (arguments
            .iter()
            .filter_map(|word| word.value.split_once('=')))
        .map(|(_, script)| Inner::Evaluated(script.to_owned()))
        .collect(),
        "xargs" | "parallel" => vec![Inner::CommandWithInput(after_flags(XARGS_VALUED))],
        "find" => actions(arguments, Names("-exec -execdir -ok -okdir")),
        "fd" | "fdfind" => actions(arguments, Names("-x -X --exec --exec-batch")),
        "source" | "." => arguments
            .first()
            .map(|_| script_file(arguments))
            .into_iter()
            .collect(),
        _ => {
            // As in `python3.12`.
            let family = if program.starts_with("python3.") {
                "python"
            } else {
                program
            };
            let mut wrappers = INDEX.get(family).into_iter().flatten();
            let inner = wrappers.find_map(|wrapper| wrapper.inner(program, arguments));
            inner.map_or_else(|| windows::inner(program, arguments), |it| vec![it])
        }
    }
}

/// What a shell runs when `words` are a file and its arguments.
fn script_file(words: &[Word]) -> Inner<'_> {
    match &*words[0].value {
        UNKNOWN | "/dev/stdin" => Inner::Input,
        _ => Inner::Perhaps(words),
    }
}

/// Whether `program` is a shell, or exists to run the command that follows it.
pub(crate) fn runs_other_programs(program: &str) -> bool {
    SHELLS.has(program)
        || Names("arch eval watch trap alias xargs parallel source .").has(program)
        || (INDEX.get(program).into_iter().flatten())
            .any(|it| it.subcommands.0.is_empty() && !it.is_unsure)
}

impl Wrapper {
    fn inner<'a>(&self, program: &str, mut words: &'a [Word]) -> Option<Inner<'a>> {
        if !self.subcommands.0.is_empty() {
            let later = subcommand(program, words).unwrap_or(words);
            words = self.subcommands.iter().find_map(|names| {
                names.split('/').try_fold(later, |rest, name| {
                    rest.split_first()
                        .filter(|it| it.0.value == name)
                        .map(|it| it.1)
                })
            })?;
        }
        if self.follows_dashes
            && let Some(at) = words.iter().position(|word| word.value == "--")
        {
            return Some(Inner::Command(&words[at + 1..]));
        }
        // To `env` and `su`, a lone dash is a flag.
        if words.first()?.value == "-" {
            words = &words[1..];
        }
        let (flags, rest) = Arguments::leading(words, self.valued);
        if flags.has(self.inert) {
            return None;
        }
        if let Some(script) = flags.values(self.scripts).next() {
            return Some(Inner::Script(format!("{script} {}", join(rest))));
        }
        // As in `su root -c …` and `flock file -c …`.
        let (later_flags, _) = Arguments::leading(rest.get(1..)?, self.valued);
        let takes_operand = self.operands > 0 || self.programs.has("su");
        match later_flags.values(self.scripts).next() {
            Some(script) if takes_operand => Some(Inner::Script(script.to_owned())),
            _ if self.is_unsure => {
                let command = rest.get(self.operands..)?;
                let command = &command[usize::from(command.first()?.value == "run")..];
                let is_own =
                    has_subcommands(program) && OWN_SUBCOMMANDS.has(&command.first()?.value);
                (!is_own).then_some(Inner::Perhaps(command))
            }
            _ => rest.get(self.operands..).map(Inner::Command),
        }
    }
}

/// The flags of macOS's `arch` are whole words after one dash, such as `-arm64e`.
fn after_architectures(mut words: &[Word]) -> &[Word] {
    while let [flag, rest @ ..] = words
        && flag.value.starts_with('-')
    {
        let takes_value = Names("-arch -d -e").has(&flag.value);
        words = rest.get(usize::from(takes_value)..).unwrap_or_default();
    }
    words
}

fn shell(arguments: &[Word]) -> Option<Inner<'_>> {
    let (mut rest, mut has_script, mut reads_input) = (arguments, false, false);
    loop {
        let (flags, after) = Arguments::leading(rest, Names("-o -O --rcfile --init-file"));
        if flags.has("-n --version --help") {
            return None;
        }
        has_script |= flags.has("-c --command");
        reads_input |= flags.has("-s");
        rest = match after.first().map(|word| &*word.value) {
            Some("+o" | "+O") => after.get(2..)?,
            Some(word) if word.starts_with('+') || word == "-" => &after[1..],
            // `xargs` and its kin put the script in.
            Some("{}" | "%") if has_script => return Some(Inner::Input),
            Some(script) if has_script => return Some(Inner::Script(script.to_owned())),
            Some(_) if !reads_input => return Some(script_file(after)),
            _ => return Some(Inner::Input),
        };
    }
}

/// The commands that `find` and its kin run, each from one of `flags` to its `;` or `+`.
fn actions(arguments: &[Word], flags: Names) -> Vec<Inner<'_>> {
    arguments
        .split(|word| matches!(&*word.value, ";" | "+"))
        .filter_map(|words| {
            let flag = words.iter().position(|word| flags.has(&word.value))?;
            Some(Inner::Command(&words[flag + 1..]))
        })
        .collect()
}

/// The `arguments` of `program` from its subcommand on, if it is known to have subcommands.
pub(crate) fn subcommand<'a>(program: &str, arguments: &'a [Word]) -> Option<&'a [Word]> {
    let valued = Tool::of(program)?.global_flags?;
    let has_toolchain = arguments.first()?.value.starts_with('+');
    Some(Arguments::leading(&arguments[usize::from(has_toolchain)..], valued).1)
}

pub(crate) fn has_subcommands(program: &str) -> bool {
    Tool::of(program).is_some_and(|it| it.global_flags.is_some())
}
