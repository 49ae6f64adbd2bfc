//! What was typed into the search of asks or of History.

use super::kept::searchable;

/// A phone's keyboard types curly ones.
const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];

/// A call is found if its text has every one of them, in any order.
#[derive(Debug, Default)]
pub(crate) struct Terms {
    /// These may be parts of words.
    loose: Vec<String>,
    /// These were in quotes, and must begin and end with whole words.
    quoted: Vec<String>,
}

impl Terms {
    pub(crate) fn of(typed: &str) -> Self {
        let (typed, mut terms) = (searchable(typed), Self::default());
        let parts = Vec::from_iter(typed.split(QUOTES).map(str::trim));
        for (at, part) in parts.iter().enumerate() {
            // A quote that is never closed is still being typed.
            if at % 2 == 1 && at + 1 < parts.len() {
                terms.quoted.push((*part).to_owned());
            } else {
                // As in `order: 1042, cents: 700`, copied from a row.
                let words = part.split(' ').map(|it| it.trim_end_matches([':', ',']));
                terms.loose.extend(words.map(str::to_owned));
            }
        }
        terms.loose.retain(|it| !it.is_empty());
        terms.quoted.retain(|it| !it.is_empty());
        if terms.all().next().is_none() && !typed.is_empty() {
            terms.loose.push(typed);
        }
        terms
    }

    /// What a text must hold somewhere. A database can test that much.
    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.quoted.iter().chain(&self.loose).map(String::as_str)
    }

    pub(crate) fn has_quotes(&self) -> bool {
        !self.quoted.is_empty()
    }

    /// Whether `text`, which is searchable, has each quotation as whole words.
    pub(crate) fn are_whole_in(&self, text: &str) -> bool {
        self.quoted.iter().all(|it| is_whole_in(it, text))
    }
}

fn is_whole_in(words: &str, text: &str) -> bool {
    let is_of_a_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut from = 0;
    while let Some(start) = text[from..].find(words).map(|at| from + at) {
        let (before, after) = (&text[..start], &text[start + words.len()..]);
        let runs_on = (words.starts_with(is_of_a_word) && before.ends_with(is_of_a_word))
            || (words.ends_with(is_of_a_word) && after.starts_with(is_of_a_word));
        if !runs_on {
            return true;
        }
        // The next match may overlap this one.
        from = start + words.chars().next().map_or(1, char::len_utf8);
    }
    false
}
