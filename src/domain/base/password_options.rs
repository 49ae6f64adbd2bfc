//! Finds the passwords that programs take under a short option, such as `docker login -p`.
//!
//! `-p` is a port or a package to most programs, so it counts only after one that is listed here.
//! Quotes are not followed, because such a command is often inside another's quotes, or in prose.

use std::ops::Range;

/// Programs, and their options that take a password. One that ends in `*` always has it joined on,
/// and one that ends in a space never does.
const PROGRAMS: &[(&[&str], &[&str])] = &[
    (
        &[
            "cqlsh",
            "mongo",
            "mongodump",
            "mongoexport",
            "mongoimport",
            "mongorestore",
            "mongosh",
            "cypher-shell",
            "twine",
            "unlock-keychain",
        ],
        &["-p"],
    ),
    (
        &[
            "7z",
            "7za",
            "mariadb",
            "mariadb-admin",
            "mariadb-dump",
            "rar",
            "unrar",
        ],
        &["-p*"],
    ),
    (
        &[
            "bcp",
            "ipmitool",
            "mosquitto_pub",
            "mosquitto_sub",
            "sqlcmd",
            "unzip",
            "zip",
        ],
        &["-P"],
    ),
    (&["redis-cli", "valkey-cli"], &["-a"]),
    (
        &[
            "add-generic-password",
            "add-internet-password",
            "ldapadd",
            "ldapdelete",
            "ldapmodify",
            "ldapsearch",
            "ldapwhoami",
        ],
        &["-w"],
    ),
    (&["influx"], &["-password"]),
    (&["jarsigner", "keytool"], &["-storepass", "-keypass"]),
    (&["openssl"], &["-k "]),
];

/// Programs whose `login` takes a password under `-p`.
const WITH_LOGIN: &[&str] = &[
    "az", "buildah", "cf", "cosign", "crane", "docker", "finch", "fly", "helm", "ibmcloud",
    "nerdctl", "oc", "oras", "podman", "regctl", "skopeo",
];

/// Where in `text` those passwords are, in order.
pub(super) fn passwords(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains('-') {
        return found;
    }
    let (mut options, mut may_log_in, mut is_next) = (Vec::<&str>::new(), false, false);
    let mut end = 0;
    for piece in text.split_inclusive(|c: char| c.is_ascii_whitespace()) {
        let (start, word) = (end, piece.trim_ascii_end());
        end += piece.len();
        if word == "\\" || (word.is_empty() && piece != "\n") {
            continue;
        }
        let bare = word.trim_matches(['"', '\'']);
        let joined = |option: &&str| word.strip_prefix(option.trim_end_matches('*'));
        if std::mem::take(&mut is_next) {
            found.extend(value_at(text, start));
        } else if options.iter().any(|it| it.trim_end() == bare) {
            is_next = true;
        } else if let Some(rest) = options.iter().find_map(joined) {
            let rest = rest.strip_prefix('=').unwrap_or(rest);
            found.extend(value_at(text, start + word.len() - rest.len()));
        } else {
            let mut names = bare.rsplit(['/', '\\', '(', '`', '"', '\'', ';', '&', '|']);
            let name = names.next().unwrap_or_default().trim_end_matches(".exe");
            let listed = PROGRAMS.iter().find(|(names, _)| names.contains(&name));
            let more = match (name, listed) {
                ("login", _) if may_log_in => &["-p"][..],
                (_, Some((_, more))) => *more,
                _ => &[],
            };
            options.retain(|it| !more.contains(it));
            options.extend(more);
            may_log_in = WITH_LOGIN.contains(&name)
                || (may_log_in && !["run", "create", "compose"].contains(&name));
        }
        if piece.ends_with('\n') || word.ends_with([';', '&', '|']) {
            (options, may_log_in, is_next) = (Vec::new(), false, false);
        }
    }
    found
}

/// The value that starts there, unless it is a variable, an option, a path or a pair of ports.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let quote = rest.chars().next().filter(|it| "\"'".contains(*it));
    let rest = &rest[usize::from(quote.is_some())..];
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_ascii_whitespace() || "\"'`;&|".contains(c),
    };
    let value = rest.split(ends).next().filter(|it| !it.is_empty())?;
    let is_ports = value.contains(':') && value.chars().all(|c| "0123456789:.".contains(c));
    let is_other = value.starts_with(['$', '`', '-', '/', '<']) && quote != Some('\'');
    let start = text.len() - rest.len();
    (!is_ports && !is_other && !value.starts_with("[secret]")).then(|| start..start + value.len())
}
