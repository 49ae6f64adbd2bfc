//! Writes a program and its arguments as the shell command that would run exactly them.

use std::borrow::Cow;

/// Words that mean something else to a shell when they come first.
const RESERVED: &[&str] = &[
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in",
    "select", "then", "time", "until", "while",
];

/// Quotes only what needs it, so that people and rules see a plain command as it was typed.
pub fn to_shell(argv: &[impl AsRef<str>]) -> String {
    let words = argv
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(|(at, word)| {
            let names_no_program = || word.contains(['=', '%']) || RESERVED.contains(&word);
            match is_plain(word) && !(at == 0 && names_no_program()) {
                true => Cow::Borrowed(word),
                false => Cow::Owned(quoted(word)),
            }
        });
    words.collect::<Vec<_>>().join(" ")
}

fn is_plain(word: &str) -> bool {
    let expands = word.starts_with(['~', '^', '=']) || word.contains("=~") || word.contains(":~");
    let is_literal = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=@^_~".contains(c);
    !word.is_empty() && !expands && word.chars().all(is_literal)
}

fn quoted(word: &str) -> String {
    if word.contains('\'') && !word.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_commands_look_plain() {
        let argv = ["git", "log", "--format=%h", "HEAD~2", "a@example.org:x/y"];
        assert_eq!(to_shell(&argv), argv.join(" "));
    }

    #[test]
    fn syntax_inside_a_word_stays_text() {
        assert_eq!(
            to_shell(&["echo", "a; b", "", "*", "~", "it's", "it's $x"]),
            r#"echo 'a; b' '' '*' '~' "it's" 'it'\''s $x'"#
        );
    }

    #[test]
    fn the_first_word_always_names_a_program() {
        assert_eq!(to_shell(&["A=1", "ls", "B=2"]), "'A=1' ls B=2");
        assert_eq!(to_shell(&["time", "ls"]), "'time' ls");
    }
}
