//! The little languages that some readers take, any of which could otherwise write or run a program.

use std::sync::LazyLock;

use regex::Regex;

use super::table::{FIND_BARE, FIND_VALUED};
use crate::domain::shell::word::Word;

/// Whether a sed script only selects lines and substitutes text: no `w`, `r` or `e`.
pub(crate) fn sed_only_prints(script: &str) -> bool {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        // Versions of sed disagree on a delimiter inside brackets, so none is accepted there.
        let text = |end: char| {
            format!(r"(?:[^{end}\\\[\n]|\\.|\[\^?(?:\[:[a-z]+:\]|[^{end}\]\[\\^\n])+\])*")
        };
        let address = format!(r"(?:\+?[0-9]+|\$|/{}/)", text('/'));
        let substitute = ['/', '|', '#']
            .map(|end| format!("s[{end}]{0}[{end}]{0}[{end}][gpI0-9]*", text(end)))
            .join("|");
        let command = format!("(?:{address}(?:,{address})?)? *!?(?:[pdq=]|{substitute})");
        Regex::new(&format!("^ *{command}(?: *; *{command})*;? *$")).expect("the pattern is valid")
    });
    SCRIPT.is_match(script)
}

/// Whether an awk program has no way to run a command, open a file or read the environment.
pub(crate) fn awk_only_prints(program: &str) -> bool {
    const REACHING_OUT: &[&str] = &["system", "getline", "ENVIRON", "ARG", "SYMTAB", "@", "\\\n"];
    // Before the first action, `>` can only compare.
    let actions = program.split_once('{').map_or("", |(_, actions)| actions);
    !actions.contains(['>', '|']) && !REACHING_OUT.iter().any(|word| program.contains(word))
}

/// Whether a jq filter reads neither the environment nor another file.
pub fn jq_only_prints(filter: &str) -> bool {
    filter
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
        .map(|path| path.split('.').next().unwrap_or_default())
        .all(|name| !matches!(name, "env" | "ENV" | "import" | "include"))
        && !filter.contains("..env")
}

/// Whether `printf` with this format only prints. `%n` assigns to a variable.
pub(crate) fn printf_only_prints(format: &str) -> bool {
    let is_modifier = |c: char| !c.is_ascii_alphabetic() || "hjlLtz".contains(c);
    let mut conversions = format.split('%').skip(1);
    conversions.all(|conversion| !conversion.trim_start_matches(is_modifier).starts_with('n'))
}

/// The directories that `find` starts from, if its expression only tests and prints.
pub(crate) fn find_roots(words: &[Word]) -> Option<Vec<&Word>> {
    let mut roots = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if FIND_VALUED.has(&word.value) {
            words.next()?;
        } else if !word.value.starts_with('-') {
            roots.push(word);
        } else if !FIND_BARE.has(&word.value) {
            return None;
        }
    }
    Some(roots)
}
