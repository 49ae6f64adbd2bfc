//! Edits the hooks in a harness's settings, and leaves every other character where it was.

use std::time::Duration;

use anyhow::{Context, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde::de::IgnoredAny;

use crate::client::hook::harness::{Hooked, Layout, Profile};

const BOM: &str = "\u{feff}";

pub struct Document {
    profile: &'static Profile,
    has_bom: bool,
    root: CstRootNode,
    top: CstObject,
}

impl Document {
    /// Refuses what the harness itself could not read, or could read in two ways.
    pub fn parse(text: &str, profile: &'static Profile) -> anyhow::Result<Self> {
        let options = ParseOptions {
            allow_comments: true,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let json = Some(text.trim_start_matches(BOM)).filter(|json| !json.trim().is_empty());
        let json = json.unwrap_or("{}\n");
        if !profile.allows_comments {
            // The syntax tree lets comments through, whatever its options say.
            serde_json::from_str::<IgnoredAny>(json).context("it is not valid JSON")?;
        }
        let root = CstRootNode::parse(json, &options).context("it is not valid JSON")?;
        let top = root
            .object_value_or_create()
            .context("it is not a JSON object")?;
        ensure_at_most_one(&top, "hooks")?;
        if let Some(hooks) = top.object_value("hooks") {
            for event in profile.events {
                ensure_at_most_one(&hooks, event.name)?;
            }
        }
        Ok(Self {
            profile,
            has_bom: text.starts_with(BOM),
            root,
            top,
        })
    }

    /// The command of every handler of the events that askfirst hooks.
    pub fn commands(&self) -> Vec<String> {
        let entries = self.lists().into_iter().flat_map(|list| list.elements());
        entries
            .flat_map(|entry| handlers(&entry))
            .filter_map(|it| command(&it))
            .collect()
    }

    /// Adds a handler that runs `command`, and kills it after `timeout`.
    pub fn add(
        &self,
        event: Hooked,
        command: &str,
        timeout: Duration,
        fail_closed: Option<(&str, CstInputValue)>,
    ) -> anyhow::Result<()> {
        let layout = self.profile.layout;
        if layout == Layout::Flat && self.top.get("version").is_none() {
            self.top
                .insert(0, "version", CstInputValue::Number("1".to_owned()));
        }
        let hooks = self
            .top
            .object_value_or_create("hooks")
            .context("its `hooks` is not an object")?;
        let list = hooks.array_value_or_create(event.name);
        let list = list.with_context(|| format!("its `hooks.{}` is not a list", event.name))?;
        let matcher = event.matcher.map(|matcher| ("matcher", matcher.into()));
        let timeout = timeout.as_millis() / self.profile.timeout_unit.as_millis();
        let timeout = CstInputValue::Number(timeout.to_string());
        let fields = [("command", command.into()), ("timeout", timeout)];
        let fields = fields.into_iter().chain(fail_closed);
        list.append(match layout {
            Layout::Flat => object(fields.chain(matcher)),
            Layout::Grouped => {
                let handler = object([("type", "command".into())].into_iter().chain(fields));
                let group = ("hooks", CstInputValue::Array(vec![handler]));
                object(matcher.into_iter().chain([group]))
            }
        });
        Ok(())
    }

    /// Removes the handlers whose command `is_ours`, and the groups that held nothing else.
    pub fn remove(&self, is_ours: impl Fn(&str) -> bool) {
        for entry in self.lists().into_iter().flat_map(|list| list.elements()) {
            let (ours, others): (Vec<_>, Vec<_>) = handlers(&entry)
                .into_iter()
                .partition(|handler| command(handler).is_some_and(|it| is_ours(&it)));
            if others.is_empty() && !ours.is_empty() {
                entry.remove();
            } else {
                ours.into_iter().for_each(CstNode::remove);
            }
        }
    }

    /// Removes the events that list nothing, and then `hooks` if it is empty and may be left out.
    pub fn tidy(&self) {
        let Some(hooks) = self.top.object_value("hooks") else {
            return;
        };
        let events = self.profile.events.iter();
        for event in events.filter_map(|event| hooks.get(event.name)) {
            let list = event.array_value();
            if list.is_some_and(|list| list.elements().is_empty()) {
                event.remove();
            }
        }
        if hooks.properties().is_empty()
            && self.profile.layout == Layout::Grouped
            && let Some(property) = self.top.get("hooks")
        {
            property.remove();
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", if self.has_bom { BOM } else { "" }, self.root)
    }

    fn lists(&self) -> Vec<CstArray> {
        let (hooks, events) = (self.top.object_value("hooks"), self.profile.events);
        events
            .iter()
            .filter_map(|event| hooks.as_ref()?.array_value(event.name))
            .collect()
    }
}

/// The handlers of a group, or the entry itself if it is one.
fn handlers(entry: &CstNode) -> Vec<CstNode> {
    let group = entry
        .as_object()
        .and_then(|entry| entry.array_value("hooks"));
    group.map_or_else(|| vec![entry.clone()], |group| group.elements())
}

fn command(handler: &CstNode) -> Option<String> {
    let value = handler.as_object()?.get("command")?.value()?;
    value.as_string_lit()?.decoded_value().ok()
}

fn object<'a>(fields: impl Iterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn ensure_at_most_one(object: &CstObject, key: &str) -> anyhow::Result<()> {
    let names = object
        .properties()
        .into_iter()
        .filter_map(|it| it.decoded_name());
    ensure!(
        names.filter(|name| name == key).count() <= 1,
        "it holds `{key}` twice"
    );
    Ok(())
}
