//! Blanks the secrets that a vendor echoes, however it has written them.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use memchr::memmem;
use regex::bytes::Regex;

use crate::domain::base::keys::Secret;

/// What stands where a secret was.
pub const BLANK: &str = "[redacted]";

/// How many escapings deep a secret is looked for: a URL in JSON is two.
const LAYERS: usize = 2;

/// A shorter piece of base64 would turn up by chance.
const MIN_PIECE: usize = 6;

/// The most bytes that escaping makes of one byte, as `\u0041` does.
const MAX_GROWTH: usize = 6;

/// Knows some secrets in each of their spellings.
#[derive(Clone, Default)]
pub struct Blanker {
    spellings: Vec<String>,
}

impl Blanker {
    pub(crate) fn learn(&mut self, secrets: impl IntoIterator<Item = Secret>) {
        for Secret(secret) in secrets {
            let base64 = (0..3)
                .map(|offset| base64_piece(&secret, offset))
                .filter(|piece| piece.len() >= MIN_PIECE)
                .chain([BASE64_STANDARD.encode(&secret)]);
            for standard in base64 {
                let url_safe = standard.replace('+', "-").replace('/', "_");
                self.spellings.extend([standard, url_safe]);
            }
            let (hex, upper_hex) = (hex::encode(&secret), hex::encode_upper(&secret));
            let in_a_form = secret.replace(' ', "+");
            self.spellings.extend([hex, upper_hex, in_a_form, secret]);
        }
        self.spellings.retain(|spelling| !spelling.is_empty());
        self.spellings.sort();
        self.spellings.dedup();
    }

    /// `body` as text, without the secrets. A body that was cut short may end in the start of one,
    /// so it loses its end too.
    pub(crate) fn blank(&self, body: &[u8], was_cut: bool) -> String {
        String::from_utf8_lossy(&self.blank_bytes(body, was_cut)).into_owned()
    }

    /// [`blank`](Self::blank), for a body that has still to be decoded.
    pub(crate) fn blank_bytes(&self, body: &[u8], was_cut: bool) -> Vec<u8> {
        let mut found = self.find(body, LAYERS);
        found.sort_by_key(|span| span.start);
        let longest = self.spellings.iter().map(String::len).max();
        let end = match longest.filter(|_| was_cut) {
            Some(longest) => body.len().saturating_sub(longest * MAX_GROWTH),
            None => body.len(),
        };
        let (mut out, mut at) = (Vec::with_capacity(end), 0);
        for span in found.into_iter().take_while(|span| span.start < end) {
            if span.start >= at {
                out.extend_from_slice(&body[at..span.start]);
                out.extend_from_slice(BLANK.as_bytes());
            }
            at = at.max(span.end);
        }
        out.extend_from_slice(body.get(at..end).unwrap_or_default());
        out
    }

    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for spelling in &self.spellings {
            found.extend(memmem::find_iter(text, spelling).map(|at| at..at + spelling.len()));
        }
        for escaping in ESCAPINGS.iter().filter(|_| layers > 0) {
            if let Some((plain, origins)) = escaping.undo(text) {
                let inner = self.find(&plain, layers - 1).into_iter();
                found.extend(inner.map(|span| origins[span.start]..origins[span.end]));
            }
        }
        found
    }
}

/// The part of `secret`'s base64 that is the same in any longer text that has `offset` bytes (or
/// a multiple of three more) before it.
fn base64_piece(secret: &str, offset: usize) -> String {
    let padded = [&[0; 2][..offset], secret.as_bytes()].concat();
    let whole = BASE64_STANDARD_NO_PAD.encode(&padded);
    let own = (offset * 4).div_ceil(3)..padded.len() * 4 / 3;
    whole.get(own).unwrap_or_default().to_owned()
}

struct Escaping {
    escape: Regex,
    meaning: fn(&str) -> Option<Vec<u8>>,
}

static ESCAPINGS: LazyLock<[Escaping; 4]> = LazyLock::new(|| {
    let escaping = |pattern, meaning| Escaping {
        escape: Regex::new(pattern).expect("the pattern is well formed"),
        meaning,
    };
    [
        escaping("%[[:xdigit:]]{2}", |url| hex::decode(&url[1..]).ok()),
        escaping(
            r#"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\["\\/]"#,
            json_escape,
        ),
        escaping("&#?[[:alnum:]]{2,7};", html_entity),
        // UTF-16 puts one beside each ASCII character.
        escaping(r"\x00", |_| Some(Vec::new())),
    ]
});

impl Escaping {
    /// `text` unescaped, with the place in `text` of each byte and of the end; `None` if nothing
    /// in it is escaped this way.
    fn undo(&self, text: &[u8]) -> Option<(Vec<u8>, Vec<usize>)> {
        let (mut plain, mut origins, mut at) = (Vec::new(), Vec::new(), 0);
        for escape in self.escape.find_iter(text) {
            let Some(bytes) = str::from_utf8(escape.as_bytes())
                .ok()
                .and_then(self.meaning)
            else {
                continue;
            };
            plain.extend_from_slice(&text[at..escape.start()]);
            plain.extend(bytes);
            origins.extend(at..escape.start());
            origins.resize(plain.len(), escape.start());
            at = escape.end();
        }
        (at > 0).then(|| {
            plain.extend_from_slice(&text[at..]);
            origins.extend(at..=text.len());
            (plain, origins)
        })
    }
}

fn json_escape(escape: &str) -> Option<Vec<u8>> {
    let text: String = serde_json::from_str(&format!("\"{escape}\"")).ok()?;
    Some(text.into_bytes())
}

fn html_entity(entity: &str) -> Option<Vec<u8>> {
    let meant = match entity.trim_matches(['&', ';']) {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        other => {
            let number = other.strip_prefix('#')?;
            char::from_u32(match number.strip_prefix(['x', 'X']) {
                Some(hex) => u32::from_str_radix(hex, 16).ok()?,
                None => number.parse().ok()?,
            })?
        }
    };
    Some(meant.to_string().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "k3y/é+\"a b&%41>>>???";

    fn blanker(secret: &str) -> Blanker {
        let mut blanker = Blanker::default();
        blanker.learn([Secret(secret.into())]);
        blanker
    }

    #[test]
    fn an_echo_is_blanked_in_each_of_its_spellings() {
        let in_form: String = url::form_urlencoded::byte_serialize(SECRET.as_bytes()).collect();
        for echo in [
            SECRET,
            r#"k3y\/\u00e9+\"a b\u0026%41\u003E>>???"#,
            r#"k3y/é+\\\"a b&%41>>>???"#,
            "k3y&#x2F;&#233;+&quot;a b&amp;%41&gt;&gt;&gt;???",
            "k3y%2f%c3%a9%2b%22a%20b%26%2541%3e%3e%3e???",
            &in_form,
            &in_form.replace('%', "%25"),
            &hex::encode(SECRET),
            &BASE64_STANDARD.encode(SECRET),
        ] {
            let body = format!("got <{echo}>, twice: {echo}");
            let blanked = blanker(SECRET).blank(body.as_bytes(), false);
            assert_eq!(blanked, "got <[redacted]>, twice: [redacted]", "{echo}");
        }
    }

    #[test]
    fn it_is_found_inside_longer_base64_and_in_utf16() {
        for before in ["", "a", "ab", "Bearer "] {
            let body = base64::prelude::BASE64_URL_SAFE.encode(format!("{before}{SECRET}!"));
            let blanked = blanker(SECRET).blank(body.as_bytes(), false);
            assert!(blanked.len() < BLANK.len() + 15, "{blanked}");
        }
        let wide: Vec<u8> = "sk-123".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(blanker("sk-123").blank(&wide, false), BLANK);
    }

    #[test]
    fn a_body_that_is_cut_inside_a_secret_keeps_none_of_it() {
        let body = format!("{}sk-12", "x".repeat(200));
        let blanked = blanker("sk-123").blank(body.as_bytes(), true);
        assert_eq!(blanked.trim_matches('x'), "");
        assert!(blanked.len() > 100);
    }

    #[test]
    fn a_body_without_the_secret_is_left_as_it_is() {
        let body = r#"{"n":9007199254740993,"s":"a%20b \u00e9 &amp; 日本語"}"#;
        assert_eq!(blanker(SECRET).blank(body.as_bytes(), false), body);
    }
}
