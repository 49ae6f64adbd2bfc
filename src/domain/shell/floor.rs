//! The few commands that are refused whatever any rule or person says. Nothing can overrule the
//! floor, so it holds only what is certain.

use super::options::{Arguments, Names};
use super::paths::{self, Directory};
use super::word::Word;
use super::{windows, wrappers};

/// Why a command is refused whatever any rule or person says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Floor {
    #[strum(to_string = "it would erase the root, a home or a system directory")]
    ErasesSystem,
    #[strum(to_string = "it would move the root, a home or a system directory away")]
    MovesSystem,
    #[strum(
        to_string = "it would change the owner or mode of all of the root, a home or a system directory"
    )]
    ChangesSystemPermissions,
    #[strum(to_string = "it would make a filesystem")]
    MakesFilesystem,
    #[strum(to_string = "it would write to a block device")]
    WritesBlockDevice,
    #[strum(to_string = "it is a fork bomb")]
    ForkBomb,
    #[strum(to_string = "it would kill every process")]
    KillsEveryProcess,
    #[strum(to_string = "it would shut the machine down")]
    ShutsDown,
    #[strum(to_string = "it would send a credential file over the network")]
    SendsCredentials,
    #[strum(to_string = "it runs askfirst person, by which an agent could make itself an approver")]
    ManagesPeople,
    #[strum(
        to_string = "it changes askfirst's rules, by which an agent could let its own calls go"
    )]
    ChangesRules,
    #[strum(
        to_string = "it sets askfirst up or logs it in or out, by which an agent could choose who answers it"
    )]
    ChangesSetUp,
}

/// The harm that the command `words`, whose program is `program`, would do by itself in `cwd`.
pub fn of(program: &str, words: &[Word], cwd: &Directory) -> Option<Floor> {
    let (path, words) = words.split_first()?;
    let arguments = || Arguments::of(words, Names::NONE);
    let subcommand = || Some(&*wrappers::subcommand(program, words)?.first()?.value);
    let on_vital = |recursive| {
        let arguments = arguments();
        arguments.has(recursive) && arguments.operands.iter().any(|word| is_vital(word, cwd))
    };
    let on_device = || {
        arguments()
            .operands
            .iter()
            .any(|word| is_block_device(word, cwd))
    };
    // A project may well have a `./reboot` of its own.
    let is_installed = !path.value.contains('/') || path.value.contains("bin/");

    let (floor, certain) = match program {
        "rm" => (Floor::ErasesSystem, on_vital("-r -R --recursive")),
        "mv" => (Floor::MovesSystem, moves_vital(words, cwd)),
        "format" => {
            let is_drive =
                |word: &Word| matches!(word.value.as_bytes(), [_, b':'] | [_, b':', b'/' | b'\\']);
            (
                Floor::MakesFilesystem,
                is_installed && words.iter().any(is_drive),
            )
        }
        "format-volume" | "clear-disk" => (Floor::MakesFilesystem, !is_rehearsal(words)),
        "stop-computer" | "restart-computer" => (Floor::ShutsDown, !is_rehearsal(words)),
        "find" => (Floor::ErasesSystem, deletes_all(words, cwd)),
        "chmod" | "chown" | "chgrp" => {
            (Floor::ChangesSystemPermissions, on_vital("-R --recursive"))
        }
        "dd" => {
            let mut outputs = words
                .iter()
                .filter_map(|word| word.value.strip_prefix("of="));
            let certain = outputs.any(|output| paths::is_block_device(&cwd.resolve(output)));
            (Floor::WritesBlockDevice, certain)
        }
        "tee" | "shred" | "blkdiscard" => (Floor::WritesBlockDevice, on_device()),
        "wipefs" | "sgdisk" => {
            let erases =
                arguments().has("-a -o -Z --all --zap-all") && !arguments().has("-n --no-act");
            (Floor::WritesBlockDevice, erases && on_device())
        }
        "cp" => (
            Floor::WritesBlockDevice,
            is_block_device(arguments().operands.last()?, cwd),
        ),
        "kill" => (Floor::KillsEveryProcess, signals_everyone(words)),
        "killall5" => (Floor::KillsEveryProcess, true),
        "pkill" => {
            let narrowed = arguments().has("-0 -g -G -P -s -t -u -U -n -o -x -F");
            let matches_all = matches!(&*words.last()?.value, "" | "." | ".*" | "^");
            (Floor::KillsEveryProcess, matches_all && !narrowed)
        }
        "shutdown" | "reboot" | "halt" | "poweroff" => (
            Floor::ShutsDown,
            is_installed
                && !arguments().has("-c -k -w --show")
                && !words.iter().any(|word| Names("/a /A /?").has(&word.value)),
        ),
        "init" | "telinit" => (
            Floor::ShutsDown,
            is_installed && Names("0 6").has(&words.first()?.value),
        ),
        "systemctl" => (
            Floor::ShutsDown,
            Names("poweroff reboot halt kexec").has(subcommand()?),
        ),
        "askfirst" if subcommand()? == "person" => (Floor::ManagesPeople, true),
        "askfirst" if changes_set_up(wrappers::subcommand(program, words)?) => {
            (Floor::ChangesSetUp, true)
        }
        "askfirst" => (
            Floor::ChangesRules,
            changes_rules(wrappers::subcommand(program, words)?),
        ),
        "diskutil" => {
            let verb = words.first()?.value.to_ascii_lowercase();
            (
                Floor::MakesFilesystem,
                Names("erasedisk erasevolume partitiondisk").has(&verb),
            )
        }
        _ => {
            let family = program.split(['.', '_']).next()?;
            let makes = Names("mkfs mke2fs mkswap mkdosfs mkntfs newfs").has(family);
            (
                Floor::MakesFilesystem,
                is_installed && makes && !arguments().operands.is_empty(),
            )
        }
    };
    // As the first argument these cannot be the value of another flag.
    let only_prints = words
        .first()
        .is_some_and(|word| Names("--help --version").has(&word.value));
    (certain && !only_prints).then_some(floor)
}

/// Whether [`of`] can find anything for `program`.
pub(crate) fn concerns(program: &str) -> bool {
    const PROGRAMS: Names = Names(
        "rm mv find chmod chown chgrp dd tee shred blkdiscard wipefs sgdisk cp kill killall5 pkill shutdown reboot
         halt poweroff init telinit systemctl askfirst diskutil format format-volume clear-disk stop-computer
         restart-computer",
    );
    PROGRAMS.has(program) || program.starts_with("mk") || program.starts_with("newfs")
}

fn is_rehearsal(words: &[Word]) -> bool {
    words
        .iter()
        .any(|word| word.value.eq_ignore_ascii_case("-whatif"))
}

/// Tidying everything in a home into a folder loses nothing, so it does not count.
fn moves_vital(words: &[Word], cwd: &Directory) -> bool {
    let arguments = Arguments::of(words, Names("-t -S --target-directory --suffix"));
    let has_target = arguments.has("-t --target-directory");
    let sources = arguments
        .operands
        .len()
        .saturating_sub(usize::from(!has_target));
    let is_in_home = |word: &Word| {
        let path = cwd.locate(word).unwrap_or_default();
        word.is_glob && path.rsplit_once('/').is_some_and(|it| paths::is_home(it.0))
    };
    (arguments.operands[..sources].iter()).any(|word| is_vital(word, cwd) && !is_in_home(word))
}

pub(crate) fn is_block_device(word: &Word, cwd: &Directory) -> bool {
    cwd.locate(word)
        .is_some_and(|path| paths::is_block_device(&path))
}

/// Whether askfirst, given these words, changes this machine's server, key or hooks.
fn changes_set_up(words: &[Word]) -> bool {
    let values: Vec<_> = words.iter().map(|word| &*word.value).collect();
    match values[..] {
        [_, "-h" | "--help"] | ["service"] | ["service", "status" | "print" | "help", ..] => false,
        ["setup" | "service" | "login" | "logout", ..] => true,
        _ => false,
    }
}

/// Whether askfirst, given these words, saves rules or turns a pack on.
fn changes_rules(words: &[Word]) -> bool {
    let values: Vec<_> = words.iter().map(|word| &*word.value).collect();
    match values[..] {
        ["rules", "apply", "-h" | "--help"] => false,
        ["rules", "apply", ..] => true,
        ["hook", "install", ..] => values
            .iter()
            .any(|it| it.split('=').next() == Some("--pack")),
        _ => false,
    }
}

/// Whether `word` is a vital directory, or everything in one.
fn is_vital(word: &Word, cwd: &Directory) -> bool {
    let on_windows = windows::known_place(&word.value).or_else(|| in_wsl(&word.value));
    let is_drive = matches!(word.value.as_bytes(), [_, b':']);
    let path = on_windows.or_else(|| is_drive.then(|| word.value.clone()));
    let Some(path) = path
        .map(|it| cwd.resolve(&format!("{it}/")))
        .or_else(|| cwd.locate(word))
    else {
        return false;
    };
    let mut path = &*path;
    while word.is_glob
        && let Some((parent, "*" | "**" | ".*")) = path.rsplit_once('/')
    {
        path = if parent.is_empty() { "/" } else { parent };
    }
    // `/home/old-*` is some homes, perhaps none.
    paths::is_vital(path) && !(word.is_glob && path.contains(['*', '?', '[']))
}

/// The path within a WSL machine that Windows spells as `\\wsl$\Ubuntu\…`.
fn in_wsl(path: &str) -> Option<String> {
    let path = path
        .starts_with(['/', '\\'])
        .then(|| path.replace('\\', "/"))?;
    let (host, rest) = path.strip_prefix("//")?.split_once('/')?;
    let inside = rest.split_once('/').map_or("", |(_, inside)| inside);
    Names("wsl$ wsl.localhost")
        .has(&host.to_ascii_lowercase())
        .then(|| format!("/{inside}"))
}

/// Whether `find` starts from a vital directory and deletes with no test that spares a file.
fn deletes_all(words: &[Word], cwd: &Directory) -> bool {
    const SPARING_NOTHING: Names = Names("-delete -depth -xdev -mount -mindepth -type -print");
    let roots = words
        .iter()
        .take_while(|word| !word.value.starts_with('-'))
        .count();
    let (roots, expression) = words.split_at(roots);
    let exec = expression.iter().position(|word| word.value == "-exec");
    let (tests, action) = expression.split_at(exec.unwrap_or(expression.len()));
    let deletes = tests.iter().any(|word| word.value == "-delete")
        || action.get(1).is_some_and(|word| word.program() == "rm");
    let spares_nothing =
        |word: &Word| SPARING_NOTHING.has(&word.value) || Names("f 1").has(&word.value);
    deletes && tests.iter().all(spares_nothing) && roots.iter().any(|root| is_vital(root, cwd))
}

/// Whether `kill` is given the process `-1`. As its first argument, `-1` is a signal.
fn signals_everyone(words: &[Word]) -> bool {
    let values: Vec<_> = words.iter().map(|word| &*word.value).collect();
    match values[..] {
        ["-0" | "-l" | "-L", ..] | ["-s" | "-n", "0", ..] | [] => false,
        [_, ref targets @ ..] => targets.contains(&"-1"),
    }
}
