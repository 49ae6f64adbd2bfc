//! Commands that use the network, and how a credential file's contents can reach them.

use std::net::Ipv4Addr;

use super::options::{Arguments, Names};
use super::paths::Directory;
use super::word::Word;
use crate::domain::base::secrets;

/// Programs that send their input and their arguments to another machine.
const SENDERS: Names =
    Names("curl wget nc ncat netcat socat telnet ssh ftp sftp http https xh mail sendmail");

/// Other programs whose operand is a host.
const LOOKERS: Names = Names("ping ping6 dig host nslookup whois traceroute mtr nmap mosh aria2c");

const COPIERS: Names = Names("scp rsync");

/// Programs whose output holds their input or the files they name, as they are or encoded.
const RELAYS: Names = Names(
    "cat tac head tail tee tr rev sort uniq cut nl strings base32 base64 xxd od hexdump dd
     gzip bzip2 xz zstd tar zip openssl gpg",
);

/// Relays whose first operand is a pattern or a program.
const FILTERS: Names = Names("grep egrep rg sed awk jq yq");

/// Whether the command gives a host to a network program, or holds a URL or an address.
pub(crate) fn names_host(program: &str, words: &[Word]) -> bool {
    let takes_host = SENDERS.has(program) || LOOKERS.has(program);
    let arguments = words.get(1..).unwrap_or_default();
    arguments.iter().any(|word| {
        let value = &*word.value;
        let before_colon = value.split(':').next().unwrap_or_default();
        (takes_host && !value.starts_with('-'))
            || holds_url(value)
            || before_colon
                .rsplit(['@', '='])
                .next()
                .is_some_and(|host| host.parse::<Ipv4Addr>().is_ok())
            || (is_remote(value) && (COPIERS.has(program) || is_login(before_colon)))
    })
}

pub(crate) fn holds_url(text: &str) -> bool {
    text.match_indices("://")
        .any(|(at, _)| !text[..at].ends_with("file"))
}

/// Whether `operand` has the form `host:path`.
fn is_remote(operand: &str) -> bool {
    operand
        .split_once(':')
        .is_some_and(|(host, _)| !host.is_empty() && !host.contains('/'))
}

/// Whether `text` has the form `user@host.example`.
fn is_login(text: &str) -> bool {
    let host = text.split_once('@').map(|(_, host)| host);
    host.is_some_and(|host| host.contains('.') && !host.contains(' '))
}

/// The ways in which a credential file's contents reach a command.
#[derive(Debug, Clone, Copy, Default)]
pub struct Credentials {
    pub in_input: bool,
    pub in_arguments: bool,
}

/// Whether the command's output holds a credential file's contents.
pub(crate) fn prints_credentials(
    program: &str,
    arguments: &[Word],
    given: Credentials,
    cwd: &Directory,
) -> bool {
    if matches!(program, "echo" | "printf") {
        return given.in_arguments;
    }
    let is_filter = FILTERS.has(program);
    if !is_filter && !RELAYS.has(program) {
        return false;
    }
    let arguments = Arguments::of(
        arguments,
        Names("--exclude -X -x -inkey -key -signkey -sign"),
    );
    if is_filter && arguments.has("-q -l -L --count") {
        return false;
    }
    let mut files = arguments.operands.iter().skip(usize::from(is_filter));
    given.in_input
        || given.in_arguments
        || files.any(|file| is_credential(file.value.trim_start_matches("if="), cwd))
}

/// Whether the command sends a credential file's contents to another machine.
pub(crate) fn sends_credentials(
    program: &str,
    arguments: &[Word],
    given: Credentials,
    cwd: &Directory,
) -> bool {
    if LOOKERS.has(program) {
        return given.in_arguments;
    }
    if !SENDERS.has(program) && !COPIERS.has(program) {
        return false;
    }
    // With `ssh -i <(…)` a key signs, and is not sent.
    let signs = matches!(program, "ssh" | "scp" | "sftp")
        && arguments.iter().any(|word| word.value == "-i");
    (given.in_input && SENDERS.has(program))
        || (given.in_arguments && !signs)
        || uploads(program, arguments)
            .into_iter()
            .any(|file| is_credential(file, cwd))
}

/// The local files that a network program is told to send.
fn uploads<'a>(program: &str, arguments: &'a [Word]) -> Vec<&'a str> {
    const CURL_FILES: &str = "-T --upload-file";
    const CURL_DATA: &str =
        "-d -F -H --data --data-ascii --data-binary --data-urlencode --json --form --header";
    const CURL_VALUED: Names = Names(
        "-T --upload-file -d -F -H --data --data-ascii --data-binary --data-urlencode --json --form
         --header -X -o -u -A -e -b -c -K -E",
    );
    const WGET_FILES: &str = "--post-file --body-file";
    let after_mark = |value: &'a str| value.split_once(['@', '<'])?.1.split(';').next();
    match program {
        "curl" => {
            let arguments = Arguments::of(arguments, CURL_VALUED);
            let marked = arguments.values(CURL_DATA).filter_map(after_mark);
            arguments.values(CURL_FILES).chain(marked).collect()
        }
        "wget" => Arguments::of(arguments, Names(WGET_FILES))
            .values(WGET_FILES)
            .collect(),
        "http" | "https" | "xh" => arguments
            .iter()
            .filter_map(|word| after_mark(&word.value))
            .collect(),
        "scp" | "rsync" => {
            let valued = Names(match program {
                "scp" => "-i -F -o -P -J -c -l -S",
                _ => "-e -f --rsh --filter --exclude --exclude-from --include --password-file",
            });
            match Arguments::of(arguments, valued).operands.split_last() {
                Some((to, from)) if is_remote(&to.value) => {
                    let from = from.iter().map(|file| &*file.value);
                    from.filter(|file| !is_remote(file)).collect()
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

pub(crate) fn is_credential(path: &str, cwd: &Directory) -> bool {
    path != "-" && secrets::is_credential_file(&cwd.resolve(path))
}
