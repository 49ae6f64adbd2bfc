//! A list of texts, or of recipients, as a person edits it: one on each line.

use std::borrow::Cow;

use crate::domain::base::input::trim;
use crate::domain::base::json::{Node, View, quote};
use crate::domain::base::text::prose_runs;

/// The list that the call was sent with.
#[derive(Default)]
pub(super) struct Lines<'a>(Vec<Item<'a>>);

struct Item<'a> {
    json: Node<'a>,
    line: Cow<'a, str>,
    /// The keys that lead to its address, innermost first. A plain text has none.
    keys: Vec<Cow<'a, str>>,
}

impl<'a> Item<'a> {
    /// A text, or an object that holds nothing but an address and perhaps a name.
    fn of(json: Node<'a>) -> Option<Self> {
        match json.view() {
            View::String(line) => {
                let is_plain = !line.is_empty()
                    && trim(&line) == line
                    && !line.contains(['\n', '\r'])
                    && prose_runs(&line).next().is_none();
                let keys = Vec::new();
                is_plain.then_some(Self { json, line, keys })
            }
            View::Object(mut fields) => {
                fields.retain(|(key, _)| !key.to_ascii_lowercase().ends_with("name"));
                let (key, inner) = fields.pop().filter(|_| fields.is_empty())?;
                let mut item = Self::of(inner).filter(|it| it.line.contains('@'))?;
                item.keys.push(key);
                Some(Self { json, ..item })
            }
            _ => None,
        }
    }
}

impl<'a> Lines<'a> {
    /// `None` unless `list` holds items of one shape, each of which a line can stand for.
    pub(super) fn of(list: Node<'a>) -> Option<Self> {
        let View::Array(items) = list.view() else {
            return None;
        };
        let items: Vec<_> = items.into_iter().map(Item::of).collect::<Option<_>>()?;
        let are_alike = items.iter().all(|it| it.keys == items[0].keys);
        are_alike.then_some(Self(items))
    }

    pub(super) fn text(&self) -> String {
        Vec::from_iter(self.0.iter().map(|it| &*it.line)).join("\n")
    }

    /// The list that `typed` amounts to, as JSON. An item whose line is unchanged stays to the letter.
    pub(super) fn read(&self, typed: &str) -> String {
        let holds_addresses = self.0.iter().all(|it| it.line.contains('@'));
        let sent = |line: &str| self.0.iter().find(|it| it.line == line);
        let mut items = Vec::new();
        for line in typed.lines().map(trim) {
            // People write addresses with commas between them, and those must not become one.
            let parts = line.split([',', ';']).map(trim).filter(|it| !it.is_empty());
            let mut parts = Vec::from_iter(parts);
            if !holds_addresses || sent(line).is_some() || parts.iter().any(|it| !it.contains('@'))
            {
                parts = vec![line];
            }
            items.extend(parts.into_iter().filter(|it| !it.is_empty()).map(|part| {
                sent(part).map_or_else(|| self.new_item(part), |it| it.json.text().to_owned())
            }));
        }
        format!("[{}]", items.join(","))
    }

    fn new_item(&self, line: &str) -> String {
        let keys = self.0.first().into_iter().flat_map(|it| &it.keys);
        keys.fold(quote(line), |inner, key| {
            format!("{{{}:{inner}}}", quote(key))
        })
    }
}
