//! Which secret files the globs of a search may choose.

use globset::GlobBuilder;

use super::secrets::is_secret_file;

/// Braces that stand for more globs than this are taken to reach a secret.
const MOST_ALTERNATIVES: usize = 256;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

/// The secret files that a project is likeliest to hold.
const USUAL_SECRETS: &[&str] = &[
    ".env",
    ".env.local",
    ".env.dev",
    ".env.development",
    ".env.staging",
    ".env.prod",
    ".env.production",
    ".env.bak",
    ".env.backup",
    ".env.old",
    ".env~",
    ".envrc",
    ".dev.vars",
    ".netrc",
    ".npmrc",
    "id_rsa",
    "id_ed25519",
];

/// A secret file for each glob in `list` that may choose one. Harnesses take several globs in one
/// text, with spaces or commas between them.
pub(crate) fn secrets_among(list: &str) -> Vec<String> {
    let Some(lists) = alternatives(list) else {
        return vec![USUAL_SECRETS[0].to_owned()];
    };
    let is_gap = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
    let globs = lists.iter().flat_map(|it| it.split(is_gap));
    let choosing = globs.filter(|glob| !glob.starts_with('!'));
    let mut found: Vec<String> = choosing.filter_map(secret_chosen_by).collect();
    found.sort_unstable();
    found.dedup();
    found
}

/// The globs that `*.{ts,tsx}` stands for, unless they are too many.
pub(crate) fn alternatives(glob: &str) -> Option<Vec<String>> {
    let (mut open, mut done) = (vec![glob.to_owned()], Vec::new());
    for _ in 0..MOST_ALTERNATIVES {
        let Some(glob) = open.pop() else {
            return Some(done);
        };
        let innermost = glob.split_once('}').and_then(|(start, after)| {
            let (before, list) = start.rsplit_once('{')?;
            Some((before, list, after))
        });
        match innermost {
            Some((before, list, after)) if list.matches(',').count() < MOST_ALTERNATIVES => {
                open.extend(list.split(',').map(|it| format!("{before}{it}{after}")));
            }
            Some(_) => return None,
            None => done.push(glob),
        }
        if open.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    None
}

/// Unlike the shell's, the wildcards of a search match a leading dot.
fn secret_chosen_by(glob: &str) -> Option<String> {
    let bare = glob.trim_matches(['"', '\'']).trim_end_matches('*');
    if is_secret_file(bare) {
        return Some(bare.to_owned());
    }
    let (directory, name) = glob.rsplit_once('/').unwrap_or(("", glob));
    // Everything in a directory that is named, as in `src/**`, is like a search of that directory.
    if name.bytes().all(|it| it == b'*') && directory.contains(char::is_alphanumeric) {
        return None;
    }
    let name = name.to_ascii_lowercase();
    let (start, end) = (
        name.split_once(WILDCARDS)?.0,
        name.rsplit_once(WILDCARDS)?.1,
    );
    let mut near = (USUAL_SECRETS.iter())
        .filter(|it| it.starts_with(start) && it.ends_with(end))
        .peekable();
    near.peek()?;
    let matcher = GlobBuilder::new(&name).build().ok()?.compile_matcher();
    let chosen = near.find(|it| matcher.is_match(it))?;
    Some((*chosen).to_owned())
}
