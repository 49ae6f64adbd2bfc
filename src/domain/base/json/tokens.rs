//! Splits text that is already known to be JSON into its tokens.

use std::borrow::Cow;

/// The tokens of well-formed JSON, each as written: a bracket, `,`, `:`, a string or a scalar.
pub(super) struct Tokens<'a>(pub &'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_ascii_start();
        let bytes = text.as_bytes();
        let length = match bytes.first()? {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            b'"' => {
                let mut at = 1;
                while *bytes.get(at)? != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at + 1
            }
            _ => bytes
                .iter()
                .position(|byte| b",]}".contains(byte) || byte.is_ascii_whitespace())
                .unwrap_or(bytes.len()),
        };
        let (token, rest) = text.split_at(length);
        self.0 = rest;
        Some(token)
    }
}

impl<'a> Tokens<'a> {
    /// Takes one whole value from compact JSON, however much is nested in it.
    pub fn value(&mut self) -> &'a str {
        let start = self.0;
        let mut depth = 0;
        for token in self.by_ref() {
            match token {
                "{" | "[" => depth += 1,
                "}" | "]" => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
        &start[..start.len() - self.0.len()]
    }

    /// Moves to the next member of a compact array or object, or past its closing bracket.
    pub(crate) fn next_member(&mut self) -> bool {
        match self.0.as_bytes().first() {
            Some(b',') => self.next().is_some(),
            Some(b']' | b'}') | None => {
                self.next();
                false
            }
            Some(_) => true,
        }
    }
}

/// The text that a string token stands for; `None` if an escape in it is half a surrogate pair.
pub(super) fn unquote(token: &str) -> Option<Cow<'_, str>> {
    if token.contains('\\') {
        serde_json::from_str(token).ok().map(Cow::Owned)
    } else {
        token.get(1..token.len() - 1).map(Cow::Borrowed)
    }
}
