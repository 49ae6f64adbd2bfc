//! Sorts a program's arguments into flags and operands, as `getopt_long` would.

use super::word::Word;

/// Names separated by white space, such as `"-n --lines"`.
#[derive(Debug, Clone, Copy)]
pub struct Names(pub &'static str);

impl Names {
    pub(crate) const NONE: Self = Self("");

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub(crate) fn has(self, name: &str) -> bool {
        // Most names are absent, which a search of the whole text shows sooner.
        self.0.contains(name) && self.iter().any(|known| known == name)
    }

    /// Whether `flag` is one of these, or a long one cut short, which most programs accept.
    pub(crate) fn has_abbreviated(self, flag: &str) -> bool {
        let is_long = flag.len() > 2 && flag.starts_with("--");
        self.iter()
            .any(|known| known == flag || (is_long && known.starts_with(flag)))
    }
}

pub struct Flag<'a> {
    /// With its dashes. `-rf` is two flags.
    pub name: String,
    pub value: Option<&'a str>,
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Word>,
}

impl<'a> Arguments<'a> {
    /// Sorts all of `words`, where flags may follow operands and those in `valued` take a value.
    pub fn of(mut words: &'a [Word], valued: Names) -> Self {
        let mut arguments = Self::default();
        loop {
            let (rest, ended) = arguments.take_flags(words, valued);
            match rest.split_first() {
                Some((operand, later)) if !ended => {
                    arguments.operands.push(operand);
                    words = later;
                }
                _ => {
                    arguments.operands.extend(rest);
                    return arguments;
                }
            }
        }
    }

    /// The flags that open `words`, and the words from the first operand on.
    pub(crate) fn leading(words: &'a [Word], valued: Names) -> (Self, &'a [Word]) {
        let mut arguments = Self::default();
        let (rest, _) = arguments.take_flags(words, valued);
        (arguments, rest)
    }

    /// Returns what follows the flags, and whether `--` ended them.
    fn take_flags(&mut self, mut words: &'a [Word], valued: Names) -> (&'a [Word], bool) {
        while let Some((word, rest)) = words.split_first()
            && word.value.starts_with('-')
            && word.value != "-"
        {
            words = rest;
            if word.value == "--" {
                return (words, true);
            }
            if self.take_word(&word.value, valued)
                && let Some(flag) = self.flags.last_mut()
                && let Some((value, rest)) = words.split_first()
            {
                flag.value = Some(&value.value);
                words = rest;
            }
        }
        (words, false)
    }

    /// Adds the flags in one word, and says whether the last takes the next word as its value.
    fn take_word(&mut self, word: &'a str, valued: Names) -> bool {
        if word.starts_with("--") || valued.has(word) {
            let (name, value) = word
                .split_once('=')
                .map_or((word, None), |(n, v)| (n, Some(v)));
            let name = name.to_owned();
            self.flags.push(Flag { name, value });
            return value.is_none() && valued.has(word);
        }
        let first = self.flags.len();
        for (at, letter) in word.char_indices().skip(1).take(MOST_LETTERS) {
            let name = format!("-{letter}");
            let rest = &word[at + letter.len_utf8()..];
            let takes_value = valued.has(&name);
            let value = Some(rest).filter(|rest| takes_value && !rest.is_empty());
            self.flags.push(Flag { name, value });
            if takes_value {
                return rest.is_empty();
            }
        }
        if self.flags.len() - first == MOST_LETTERS {
            let name = word.to_owned();
            self.flags.push(Flag { name, value: None });
        }
        false
    }

    pub(crate) fn has(&self, names: &'static str) -> bool {
        self.flags
            .iter()
            .any(|flag| Names(names).has_abbreviated(&flag.name))
    }

    /// The values given to any of the flags in `names`.
    pub fn values(&self, names: &'static str) -> impl Iterator<Item = &'a str> {
        let named = self
            .flags
            .iter()
            .filter(move |flag| Names(names).has(&flag.name));
        named.filter_map(|flag| flag.value)
    }
}

/// What follows the listed flags that open `words`. It stops at any other flag, since the word after
/// that may be its value.
pub(crate) fn after_listed_flags(mut words: &[Word], bare: Names, valued: Names) -> &[Word] {
    let has_value = |flag: &str| flag.split_once('=').is_some_and(|it| valued.has(it.0));
    loop {
        words = match words {
            [flag, _, rest @ ..] if valued.has(&flag.value) => rest,
            [flag, rest @ ..] if bare.has(&flag.value) || has_value(&flag.value) => rest,
            _ => return words,
        };
    }
}

/// A longer run of letters after one dash is also kept whole, as a flag that no table knows.
pub(crate) const MOST_LETTERS: usize = 24;

/// Whether `word` fits `pattern`, in which `*` stands for any text.
pub(crate) fn fits_word(pattern: &str, word: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == word;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = word.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after = |text| {
        middle
            .split('*')
            .try_fold(text, |text: &str, piece| Some(text.split_once(piece)?.1))
    };
    inside.and_then(after).is_some()
}

/// Whether `word` gives `flag`: whole, with a value, cut short, or bundled with other letters.
pub(crate) fn spells_flag(word: &str, flag: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default();
    match (flag.strip_prefix("--"), name.strip_prefix("--")) {
        (Some(long), Some(given)) => given == long || (given.len() >= 2 && long.starts_with(given)),
        (Some(_), None) => false,
        // Go's programs take one dash or two.
        (None, Some(_)) => flag.len() > 2 && name[1..] == *flag,
        (None, None) if flag.len() == 2 && flag.starts_with('-') => {
            name.strip_prefix('-').is_some_and(|rest| {
                let mut letters = rest.chars().take_while(char::is_ascii_alphanumeric);
                letters.any(|letter| flag.ends_with(letter))
            })
        }
        (None, None) => name == flag || (flag == "+" && word.starts_with('+')),
    }
}
