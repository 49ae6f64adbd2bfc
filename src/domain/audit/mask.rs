//! Hides what looks like a secret, for the record and its search.

use std::borrow::Cow;

use crate::domain::base::harmless_names::{only_sounds_secret, words_of};
use crate::domain::base::json::{Json, Scalar};
use crate::domain::base::secret_text::secret_spans;
use crate::domain::base::secrets::is_secret_name;

/// What stands where a secret was.
pub(crate) const MASK: &str = "[secret]";
/// Under a name such as `key` or `issue_key`, anything shorter is taken for an identifier.
const SHORTEST_KEY: usize = 20;

pub(crate) fn mask_text(text: &str) -> Cow<'_, str> {
    let (mut out, mut at) = (String::new(), 0);
    for span in secret_spans(text) {
        if span.start >= at {
            out.push_str(&text[at..span.start]);
            out.push_str(MASK);
        }
        at = at.max(span.end);
    }
    match at {
        0 => text.into(),
        _ => (out + &text[at..]).into(),
    }
}

pub(crate) fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask_text(text) {
        *text = masked;
    }
}

/// The masked copy, and whether anything was masked.
pub(crate) fn mask_json(json: &Json) -> (Json, bool) {
    let (mut masked, mut after_flag) = (false, false);
    let mut words = Words::of(json);
    let copy = json.rewritten(|value| {
        let is_password = words.next_is_secret(value.text);
        // As in `["--token", "…"]`.
        let is_flag = value.text.starts_with("--") && !value.text.contains(['=', ' ']);
        let takes_one = is_flag && is_secret_name(value.text) && !only_sounds_secret(value.text);
        let is_flags_value = std::mem::replace(&mut after_flag, takes_one);
        let new = match is_password || is_secret_value(&value) || (is_flags_value && !is_flag) {
            true => MASK.to_owned(),
            false => match mask_text(value.text) {
                Cow::Owned(text) => text,
                Cow::Borrowed(_) => return None,
            },
        };
        masked = true;
        Some(new)
    });
    (copy, masked)
}

/// The latest values, read as the words of a command, as in `["docker", "login", "-p", "…"]`.
struct Words {
    line: String,
    follows_option: bool,
}

impl Words {
    /// In bytes.
    const REMEMBERED: usize = 256;

    /// The field that names the program may come after its arguments.
    fn of(json: &Json) -> Self {
        let fields = ["command", "cmd", "program", "executable"].into_iter();
        let mut programs = fields.filter_map(|it| json.root().get(it)?.as_str());
        Self {
            line: programs.next().unwrap_or_default().into_owned(),
            follows_option: false,
        }
    }

    fn next_is_secret(&mut self, word: &str) -> bool {
        let is_option = word.starts_with('-');
        let may_be = std::mem::replace(&mut self.follows_option, is_option) || is_option;
        if word.len() > Self::REMEMBERED {
            self.line.clear();
            return false;
        }
        let forgotten = self.line.len().saturating_sub(Self::REMEMBERED);
        self.line.drain(..self.line.floor_char_boundary(forgotten));
        self.line.push(' ');
        let start = self.line.len();
        self.line.push_str(word);
        // A word that gives its own secret away loses only that part.
        may_be
            && secret_spans(&self.line).iter().any(|it| it.start >= start)
            && secret_spans(word).is_empty()
    }
}

fn is_secret_value(value: &Scalar<'_>) -> bool {
    // Only the nearest names count, which keeps the work linear in deep arguments.
    let mut near = value
        .fields
        .iter()
        .rev()
        .take(2)
        .filter(|name| name.len() <= SHORTEST_KEY * 4);
    let sounds_secret = |given: &str| {
        let name = given.to_ascii_lowercase();
        let is_password = ["passw", "passphrase", "secret"]
            .iter()
            .any(|it| name.contains(it));
        let is_mere_key = name.ends_with("key")
            && !["api", "access", "private"]
                .iter()
                .any(|it| name.contains(it));
        match () {
            _ if value.text.is_empty() => false,
            _ if is_password => true,
            // Such as `max_tokens`.
            _ if value.is_number => false,
            _ if is_mere_key => {
                value.text.len() >= SHORTEST_KEY
                    && is_secret_name(&words_of(given).join("_"))
                    && !value.text.contains(['/', ' '])
            }
            _ => is_secret_name(&name) || name == "authorization" || name.ends_with("key"),
        }
    };
    near.any(|name| sounds_secret(name) && !only_sounds_secret(name))
}
