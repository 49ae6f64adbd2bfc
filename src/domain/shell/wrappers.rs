//! Programs that run other programs, and flags that come before a subcommand.

use super::options::{Arguments, Names};
use super::word::Word;

/// What a command hands on to be run.
pub enum Inner<'a> {
    Command(&'a [Word]),
    /// A command that gets more arguments from its input.
    CommandWithInput(&'a [Word]),
    Script(String),
    /// A script that the shell builds as it runs, as `eval` does.
    Evaluated(String),
    /// A shell that reads its script from its input.
    Input,
}

struct Wrapper {
    programs: Names,
    /// The word that must follow the program, as in `uv run`.
    subcommand: Option<&'static str>,
    /// The flags that take a value.
    valued: Names,
    /// How many operands come before the command, such as the duration of `timeout`.
    operands: usize,
    /// The flags whose value is a script.
    scripts: &'static str,
    /// The flags with which nothing is run.
    inert: &'static str,
}

const fn wrapper(programs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper {
        programs: Names(programs),
        subcommand: None,
        valued: Names(valued),
        operands: 0,
        scripts: "",
        inert: "",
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
    Wrapper { scripts: "-c --call", ..wrapper("npx bunx uvx", "-c -p --call --package --from --with") },
    wrapper("exec", "-a"),
    wrapper("time", "-f -o --format --output"),
    wrapper("nice ionice", "-n -c --adjustment --class --classdata"),
    wrapper("stdbuf", "-i -o -e --input --output --error"),
    wrapper("strace ltrace", "-e -o -p -s -u -E -P"),
    wrapper("caffeinate", "-t -w"),
    wrapper("sshpass", "-p -f -d -P"),
    wrapper("unshare nsenter fakeroot proxychains torsocks xvfb-run", "-t -f --target"),
    Wrapper { subcommand: Some("run"), ..wrapper("askfirst uv poetry pipenv pdm conda",
        "-n -p --name --url --key --session --with --python --project --directory --package --extra --group") },
    Wrapper { subcommand: Some("exec"), ..wrapper("bundle npm pnpm yarn mise", "-w --package --workspace") },
];

const SHELLS: Names = Names("sh bash dash ash zsh ksh mksh fish csh tcsh");

const XARGS_VALUED: Names = Names(
    "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-chars --jobs",
);

/// What the command `words`, whose program is `program`, would run in its turn.
pub fn inner<'a>(program: &str, words: &'a [Word]) -> Vec<Inner<'a>> {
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
        _ => (WRAPPERS
            .iter()
            .filter(|wrapper| wrapper.programs.has(program)))
        .find_map(|wrapper| wrapper.inner(arguments))
        .into_iter()
        .collect(),
    }
}

/// Whether `program` is a shell, or exists to run the command that follows it.
pub fn runs_other_programs(program: &str) -> bool {
    SHELLS.has(program)
        || Names("arch eval watch trap alias xargs parallel source .").has(program)
        || (WRAPPERS.iter()).any(|it| it.subcommand.is_none() && it.programs.has(program))
}

impl Wrapper {
    fn inner<'a>(&self, mut words: &'a [Word]) -> Option<Inner<'a>> {
        if let Some(subcommand) = self.subcommand {
            words = words
                .split_first()
                .filter(|(first, _)| first.value == subcommand)?
                .1;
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
            Some(script) if has_script => return Some(Inner::Script(script.to_owned())),
            Some(file) if !reads_input && file != "/dev/stdin" => return None,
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

pub fn join(words: &[Word]) -> String {
    let values: Vec<_> = words.iter().map(|word| &*word.value).collect();
    values.join(" ")
}

/// Programs that have subcommands, each with those of its global flags that take a value.
#[rustfmt::skip]
const GLOBAL_FLAGS: &[(Names, Names)] = &[
    (Names("git"), Names("-C -c --git-dir --work-tree --namespace --config-env --attr-source")),
    (Names("docker podman docker-compose"), Names("-H -c -l -f -p --host --context --config --log-level --file")),
    (Names("kubectl oc helm"), Names("-n -s -v --namespace --context --kube-context --kubeconfig --cluster --user --server --token --as")),
    (Names("npm pnpm yarn bun"), Names("-C -w -F --prefix --workspace --filter --dir --cwd --registry --loglevel --userconfig")),
    (Names("cargo rustup"), Names("-C -Z --color --config")),
    (Names("aws gcloud az"), Names("--profile --region --output --endpoint-url --project --account --configuration")),
    (Names("gh glab"), Names("-R --repo")),
    (Names("make just"), Names("-C -f --directory --file --justfile")),
    (Names("systemctl"), Names("-H -M --host --machine")),
    (Names("apt apt-get"), Names("-o -c -t")),
    (Names("askfirst"), Names("--data-dir --database-url")),
    (Names("pip pip3 uv poetry"), Names("-C --python --proxy --cache-dir --directory --project")),
    (Names("terraform tofu pulumi go brew dnf yum hg svn"), Names("-C -R --cwd")),
];

/// The `arguments` of `program` from its subcommand on, if it is known to have subcommands.
pub fn subcommand<'a>(program: &str, arguments: &'a [Word]) -> Option<&'a [Word]> {
    let (_, valued) = GLOBAL_FLAGS
        .iter()
        .find(|(programs, _)| programs.has(program))?;
    let has_toolchain = arguments.first()?.value.starts_with('+');
    Some(Arguments::leading(&arguments[usize::from(has_toolchain)..], *valued).1)
}

pub fn has_subcommands(program: &str) -> bool {
    GLOBAL_FLAGS
        .iter()
        .any(|(programs, _)| programs.has(program))
}
