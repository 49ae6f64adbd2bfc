//! What one command hands on to be run.

use super::word::Word;

/// What a command hands on to be run.
pub enum Inner<'a> {
    Command(&'a [Word]),
    /// A script, a module or a package's program that may be the command of that name.
    Perhaps(&'a [Word]),
    /// A command that gets more arguments from its input.
    CommandWithInput(&'a [Word]),
    Script(String),
    /// A script that the shell builds as it runs, as `eval` does.
    Evaluated(String),
    /// A shell that reads its script from its input, or from another command's output.
    Input,
}

pub fn join(words: &[Word]) -> String {
    let values: Vec<_> = words.iter().map(|word| &*word.value).collect();
    values.join(" ")
}
