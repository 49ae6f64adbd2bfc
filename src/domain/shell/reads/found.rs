//! A reading program that is given the files that `find` finds, by `-exec` or through `xargs`.

use super::places::SOURCE_EXTENSIONS;
use super::{Operands, Places, find, is_read, programs, table};
use crate::domain::shell::options::Names;
use crate::domain::shell::word::Word;

/// A search for more names than this, in all its directories, is not followed.
const MOST_GLOBS: usize = 32;

/// Whether `find … -exec PROGRAM … {} +` only reads.
pub(crate) fn only_reads_each(command: &[Word], places: &Places) -> bool {
    let Some(at) = command.iter().position(|word| word.value == "-exec") else {
        return false;
    };
    let (search, action) = (&command[..at], &command[at + 1..]);
    matches!(action, [reader @ .., found, end]
        if found.value == "{}"
            && Names("; +").has(&end.value)
            && !reader.iter().any(|word| word.value.contains("{}") || Names("; +").has(&word.value))
            && reads_files(reader, search, places))
}

/// Whether `xargs PROGRAM …`, given the output of the command `source`, only reads.
pub fn reads_what_is_found(command: &[Word], source: &[Word], places: &Places) -> bool {
    let [xargs, rest @ ..] = command else {
        return false;
    };
    let flags = rest
        .iter()
        .take_while(|word| Names("-0 -r -n1").has(&word.value));
    xargs.value == "xargs" && reads_files(&rest[flags.count()..], source, places)
}

fn reads_files(reader: &[Word], search: &[Word], places: &Places) -> bool {
    let ([program, ..], [finder, expression @ ..]) = (reader, search) else {
        return false;
    };
    // A file's name could pass for a flag, so no flag of the program may write.
    let Some(row) = find(table::PROGRAMS, &program.value).filter(|row| !row.can_write) else {
        return false;
    };
    let prints_names = !expression
        .iter()
        .any(|word| Names("-printf -ls").has(&word.value));
    if finder.value != "find" || !prints_names || !is_read(search, false, places) {
        return false;
    }
    let names = match (names_sought(expression), row.operands) {
        (Some(names), _) => names,
        (None, Operands::Names | Operands::Text) => vec!["file"],
        (None, _) => return false,
    };
    let roots = programs::find_roots(expression).unwrap_or_default();
    let roots = roots.iter().filter(|root| !Names("( ) !").has(&root.value));
    let roots: Option<Vec<String>> = roots
        .map(|root| root.path().filter(|it| places.may_sweep(it)))
        .collect();
    let Some(roots) = roots.filter(|it| (1..=MOST_GLOBS).contains(&(it.len() * names.len())))
    else {
        return false;
    };
    let files = roots.iter().flat_map(|root| {
        names
            .iter()
            .map(move |name| Word::glob(&format!("{root}/{name}")))
    });
    let command: Vec<Word> = reader.iter().cloned().chain(files).collect();
    is_read(&command, false, places)
}

/// The extensions, such as `*.rs`, of which everything that `expression` prints has one.
fn names_sought(expression: &[Word]) -> Option<Vec<&str>> {
    let words: Vec<&str> = expression.iter().map(|word| &*word.value).collect();
    let is_name = |at: usize| matches!(words.get(at), Some(&("-name" | "-iname")));
    let mut names = Vec::new();
    let mut at = 0;
    while let Some(&word) = words.get(at) {
        match word {
            "!" | "-not" if table::FIND_VALUED.has(words.get(at + 1)?) => at += 2,
            "-o" | "-or"
                if is_name(at.checked_sub(2)?)
                    && is_name(at + 1)
                    && names.last() == words.get(at - 1) => {}
            "-print" | "-print0" if at + 1 == words.len() => {}
            "!" | "-not" | "-o" | "-or" | "," | "-print" | "-print0" => return None,
            _ if table::FIND_VALUED.has(word) => {
                names.extend(words.get(at + 1).filter(|_| is_name(at)));
                at += 1;
            }
            _ => {}
        }
        at += 1;
    }
    // Unlike the shell's, find's `*` matches a leading dot, as in `.credentials.json`.
    let is_source = |name: &&str| {
        name.strip_prefix("*.")
            .is_some_and(|it| SOURCE_EXTENSIONS.has(it))
    };
    Some(names).filter(|names| !names.is_empty() && names.iter().all(is_source))
}
