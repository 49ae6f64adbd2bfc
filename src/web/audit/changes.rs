//! What a change found, and what it left.

use serde_json::Value;

use crate::domain::audit::event::Detail;

/// One thing that was changed. A side is empty where there was, or is, nothing.
pub struct Change {
    pub name: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

pub(crate) fn changes(detail: &Detail) -> Vec<Change> {
    let [before, after] = [&detail.before, &detail.after].map(|it| it.as_ref()?.as_object());
    let mut names: Vec<_> = before.into_iter().chain(after).flatten().collect();
    names.sort_by_key(|(name, _)| *name);
    names.dedup_by_key(|(name, _)| *name);
    let change = |name: &String| {
        let [before, after] = [before, after].map(|side| side?.get(name));
        Change {
            name: match name.as_str() {
                "always_first" => "put Always first".to_owned(),
                "remember" => "offer to remember answers".to_owned(),
                "standing" => "standing answers".to_owned(),
                other => other.replace('_', " "),
            },
            before: before.map(in_words).unwrap_or_default(),
            after: after.map(in_words).unwrap_or_default(),
        }
    };
    let changes = names.into_iter().map(|(name, _)| change(name));
    changes.filter(|it| it.before != it.after).collect()
}

fn in_words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Bool(true) => vec!["yes".to_owned()],
        Value::Bool(false) => vec!["no".to_owned()],
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(in_words).collect(),
        other => vec![other.to_string()],
    }
}
