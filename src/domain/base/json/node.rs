//! Reads inside a [`Json`](super::Json) one level at a time.

use std::borrow::Cow;

use super::tokens::{Tokens, unquote};

/// A value inside a [`Json`](super::Json).
#[derive(Debug, Clone, Copy)]
pub struct Node<'a>(pub(super) &'a str);

/// A node, opened one level.
#[derive(Debug, Clone)]
pub enum View<'a> {
    Null,
    Bool(bool),
    /// Every digit, as written.
    Number(&'a str),
    String(Cow<'a, str>),
    Array(Vec<Node<'a>>),
    /// In the order written.
    Object(Vec<(Cow<'a, str>, Node<'a>)>),
}

impl<'a> Node<'a> {
    /// This value as compact JSON.
    pub fn text(self) -> &'a str {
        self.0
    }

    pub(crate) fn view(self) -> View<'a> {
        let mut tokens = Tokens(self.0);
        match tokens.next().unwrap_or("null") {
            "null" => View::Null,
            "true" => View::Bool(true),
            "false" => View::Bool(false),
            "[" => {
                let mut items = Vec::new();
                while tokens.next_member() {
                    items.push(Node(tokens.value()));
                }
                View::Array(items)
            }
            "{" => {
                let mut fields = Vec::new();
                while tokens.next_member() {
                    let key = take_key(&mut tokens);
                    fields.push((key, Node(tokens.value())));
                }
                View::Object(fields)
            }
            string if string.starts_with('"') => View::String(unquote(string).unwrap_or_default()),
            number => View::Number(number),
        }
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.0.starts_with('"').then(|| unquote(self.0))?
    }

    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    /// The fields of an object, in the order written. Any other value has none.
    pub(crate) fn fields(self) -> Vec<(Cow<'a, str>, Self)> {
        match self.view() {
            View::Object(fields) => fields,
            _ => Vec::new(),
        }
    }

    /// The field of an object, or the item of an array, that `key` names.
    pub fn get(self, key: &str) -> Option<Self> {
        match self.view() {
            View::Object(fields) => fields
                .into_iter()
                .find_map(|(name, node)| (name == key).then_some(node)),
            View::Array(items) => items.get(key.parse::<usize>().ok()?).copied(),
            _ => None,
        }
    }

    /// Follows a JSON pointer (RFC 6901).
    pub fn pointer(self, pointer: &str) -> Option<Self> {
        pointer.split('/').skip(1).try_fold(self, |node, step| {
            node.get(&step.replace("~1", "/").replace("~0", "~"))
        })
    }

    /// Every string that is a value, at any depth. Keys are left out.
    pub(crate) fn strings(self) -> impl Iterator<Item = Cow<'a, str>> {
        let mut tokens = Tokens(self.0);
        std::iter::from_fn(move || {
            loop {
                let token = tokens.next()?;
                if token.starts_with('"') && !tokens.0.starts_with(':') {
                    return unquote(token);
                }
            }
        })
    }

    /// This value as compact JSON, without needless escapes: `請`, and not `\u8acb`.
    pub(crate) fn readable(self) -> String {
        let plain = |token: &'a str| match token.contains('\\') {
            true => Cow::Owned(super::quote(&unquote(token).unwrap_or_default())),
            false => token.into(),
        };
        Tokens(self.0).map(plain).collect()
    }

    /// One spelling per value: keys sorted and strings escaped one way. Numbers stay as written.
    pub fn canonical(self) -> String {
        let mut out = String::with_capacity(self.0.len());
        write_canonical(&mut Tokens(self.0), &mut out);
        out
    }
}

fn take_key<'a>(tokens: &mut Tokens<'a>) -> Cow<'a, str> {
    let key = tokens.next().and_then(unquote).unwrap_or_default();
    tokens.next();
    key
}

fn write_canonical(tokens: &mut Tokens<'_>, out: &mut String) {
    match tokens.next().unwrap_or_default() {
        "[" => {
            out.push('[');
            let start = out.len();
            while tokens.next_member() {
                if out.len() > start {
                    out.push(',');
                }
                write_canonical(tokens, out);
            }
            out.push(']');
        }
        "{" => {
            let mut fields = Vec::new();
            while tokens.next_member() {
                let mut field = super::quote(&take_key(tokens));
                field.push(':');
                write_canonical(tokens, &mut field);
                fields.push(field);
            }
            fields.sort_unstable();
            out.push('{');
            out.push_str(&fields.join(","));
            out.push('}');
        }
        escaped if escaped.contains('\\') => {
            out.push_str(&super::quote(&unquote(escaped).unwrap_or_default()));
        }
        plain => out.push_str(plain),
    }
}
