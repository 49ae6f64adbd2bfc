//! The conditions of the form for one rule, read as the person meant them.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::samples::{SampleArgument, ValueType};
use crate::domain::base::hosts;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::{Json, View};
use crate::domain::policy::rules::{Condition, Op, recipient_argument};

const GLOB_MARKS: [char; 7] = ['?', '[', ']', '{', '}', '\\', ','];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConditionsForm {
    /// Domains and addresses.
    mail_to: String,
    /// One of each for every row.
    when_arg: Vec<String>,
    when_op: Vec<Op>,
    when_value: Vec<String>,
    /// The numbers of the rows that are ticked, from 0.
    when_optional: Vec<usize>,
}

impl ConditionsForm {
    /// `known` are the arguments of recent calls, and `earlier` the conditions of the rule being edited.
    pub fn read(
        &self,
        known: &[SampleArgument],
        earlier: &[Condition],
    ) -> Result<Vec<Condition>, Invalid> {
        if [self.when_op.len(), self.when_value.len()] != [self.when_arg.len(); 2] {
            return Err(Invalid::new("when", "must each have three parts"));
        }
        let mut conditions = Vec::from_iter(mail_to(&self.mail_to)?);
        for (row, &op) in self.when_op.iter().enumerate() {
            let arg = input::trim(&self.when_arg[row]);
            let value = input::trim(&self.when_value[row]);
            if arg.is_empty() && value.is_empty() {
                continue;
            }
            if arg.is_empty() || value.is_empty() {
                return Err(Invalid::new(
                    "when",
                    "must each have an argument and a value",
                ));
            }
            let is_untouched =
                |it: &&Condition| it.arg.trim() == arg && it.op == op && shown(&it.value) == value;
            let condition = match earlier.iter().find(is_untouched) {
                Some(untouched) => untouched.clone(),
                None => meant(pointer(arg, known), op, value, known)?,
            };
            conditions.push(Condition {
                optional: self.when_optional.contains(&row),
                ..condition
            });
        }
        Ok(conditions)
    }
}

/// `order.total`, `order/total` and `items[0].price` as pointers, in the letter case that calls use.
pub fn pointer(arg: &str, known: &[SampleArgument]) -> String {
    let as_typed = format!("/{}", arg.strip_prefix('/').unwrap_or(arg));
    let steps = arg.split(['.', '/', '[', ']']).map(input::trim);
    let stepped = match arg.starts_with('/') {
        true => as_typed.clone(),
        false => steps
            .filter(|it| !it.is_empty())
            .fold(String::new(), |path, step| path + "/" + step),
    };
    let pointers = || known.iter().map(|it| &it.pointer);
    let found = (pointers().find(|it| **it == as_typed || **it == stepped))
        .or_else(|| pointers().find(|it| it.eq_ignore_ascii_case(&stepped)));
    found.cloned().unwrap_or(stepped)
}

fn json(value: &impl serde::Serialize) -> Result<Json, Invalid> {
    Json::of(value).map_err(|fault| Invalid::new("value", fault))
}

fn meant(arg: String, op: Op, text: &str, known: &[SampleArgument]) -> Result<Condition, Invalid> {
    let kind = known.iter().find(|it| it.pointer == arg).map(|it| it.kind);
    let is_json = text.starts_with(['"', '[']) || (op != Op::Glob && text.starts_with('{'));
    let is_domain = |it: &str| {
        it.contains('.')
            && (it.starts_with('@') || (kind == Some(ValueType::Recipients) && !it.contains('@')))
    };
    let items = match op == Op::In || kind == Some(ValueType::Recipients) {
        true => Vec::from_iter(text.split(',').map(input::trim).filter(|it| !it.is_empty())),
        false => vec![text],
    };
    let written = Json::parse(text).ok().filter(|_| is_json);
    let (op, value) = match (op, written) {
        (Op::Lte | Op::Gte, _) if kind == Some(ValueType::Text) => {
            let problem = format!(
                "cannot be compared with {arg}, which calls send as text. Have the agent send it as a number, or list the values that may pass"
            );
            return Err(Invalid::new("value", problem));
        }
        (Op::Lte | Op::Gte, _) => (op, number("value", text)?),
        (Op::In, Some(one)) if !text.starts_with('[') => (op, json(&[one])?),
        (Op::Glob, Some(_)) if !text.starts_with('"') => (op, json(&text)?),
        (_, Some(written)) => (op, written),
        _ if recipient_argument(&arg).is_some() && items.iter().any(|it| is_domain(it)) => {
            addresses("value", text)?
        }
        (Op::Glob, None) => (op, json(&text)?),
        _ if text.contains('*') => (Op::Glob, json(&any_of(&items))?),
        _ => {
            let mut values = Vec::new();
            for item in items {
                values.extend(readings(item, kind)?);
            }
            match (op, values.len()) {
                (Op::Eq, 1) => (op, values.remove(0)),
                _ => (Op::In, json(&values)?),
            }
        }
    };
    Ok(Condition {
        arg,
        op,
        value,
        optional: false,
    })
}

/// `text` in the type that calls send. A number whose type no call shows is taken both ways.
fn readings(text: &str, kind: Option<ValueType>) -> Result<Vec<Json>, Invalid> {
    let as_text = json(&text)?;
    let typed = match kind {
        Some(ValueType::Number) => Json::parse(&ungrouped(text)),
        _ => Json::parse(text),
    };
    let Ok(typed) = typed else {
        return Ok(vec![as_text]);
    };
    let is_number = matches!(typed.root().view(), View::Number(_));
    Ok(match kind {
        _ if text.starts_with('"') => vec![typed],
        Some(ValueType::Text | ValueType::Recipients) => vec![as_text],
        Some(ValueType::Number) => vec![typed],
        _ if is_number => vec![typed, as_text],
        _ => vec![typed],
    })
}

/// The glob that fits any of `items`, in which only `*` is special.
fn any_of(items: &[impl AsRef<str>]) -> String {
    let escaped = |item: &str| {
        let mut glob = String::new();
        for c in item.chars() {
            glob.extend(GLOB_MARKS.contains(&c).then_some('\\'));
            glob.push(c);
        }
        glob
    };
    match Vec::from_iter(items.iter().map(|it| escaped(it.as_ref()))).as_slice() {
        [one] => one.clone(),
        several => format!("{{{}}}", several.join(",")),
    }
}

/// The test for a list of domains and addresses, as typed into the control `field`.
fn addresses(field: &str, text: &str) -> Result<(Op, Json), Invalid> {
    let mut items = Vec::new();
    for part in text.split([',', ';']) {
        let bare = part.rsplit_once('<').map_or(part, |it| it.1);
        for word in bare.split(|c: char| c == '>' || c.is_whitespace()) {
            let word = input::trim(word).to_lowercase();
            let (user, domain) = word.split_once('@').unwrap_or(("", word.as_str()));
            if domain.contains('.') && hosts::normal_pattern(domain).is_some() {
                let user = if user.is_empty() { "*" } else { user };
                items.push(format!("{user}@{}", domain.trim_end_matches('.')));
            } else if !matches!(word.as_str(), "" | "or" | "and") {
                return Err(not_addresses(field));
            }
        }
    }
    match items.as_slice() {
        [] => Err(not_addresses(field)),
        _ if items.iter().any(|it| it.contains('*')) => Ok((Op::Glob, json(&any_of(&items))?)),
        [one] => Ok((Op::Eq, json(one)?)),
        _ => Ok((Op::In, json(&items)?)),
    }
}

fn not_addresses(field: &str) -> Invalid {
    let problem = "must be domains or addresses, such as acme.example, kim@partner.example";
    Invalid::new(field, problem)
}

/// A test of addresses is about all recipients, so `/to` serves whatever the tool calls them.
fn mail_to(text: &str) -> Result<Option<Condition>, Invalid> {
    if input::trim(text).is_empty() {
        return Ok(None);
    }
    let (op, value) = addresses("mail_to", text)?;
    Ok(Some(Condition {
        arg: "/to".to_owned(),
        op,
        value,
        optional: false,
    }))
}

/// A value as its control shows it. Text keeps its quotes if it could be taken for something else.
fn shown(value: &Json) -> String {
    let is_plain = |text: &str| {
        !text.is_empty()
            && input::trim(text) == text
            && !text.contains(char::is_control)
            && Json::parse(text).is_err()
    };
    let plain = value.root().as_str().filter(|it| is_plain(it));
    plain.as_deref().unwrap_or(value.text()).to_owned()
}

/// What would be typed into Mail to for `condition`, if anything gives just that.
fn as_mail_to(condition: &Condition) -> Option<String> {
    let texts = Vec::from_iter(condition.value.root().strings()).join(",");
    let items = texts.trim_matches(['{', '}']).split(',');
    let text = Vec::from_iter(items.map(|it| it.strip_prefix("*@").unwrap_or(it))).join(", ");
    (mail_to(&text).ok()?.as_ref() == Some(condition)).then_some(text)
}

/// The controls as they are filled in to edit `conditions`.
pub(crate) fn controls(conditions: &[Condition]) -> Vec<(&'static str, String)> {
    let mail = conditions.first().and_then(as_mail_to);
    let rows = conditions.iter().skip(usize::from(mail.is_some()));
    let mut controls = Vec::from_iter(mail.map(|it| ("mail_to", it)));
    for (row, condition) in rows.enumerate() {
        controls.extend([
            ("when_arg", condition.arg.clone()),
            ("when_op", condition.op.to_string()),
            ("when_value", shown(&condition.value)),
        ]);
        controls.extend((condition.optional).then(|| ("when_optional", row.to_string())));
    }
    controls
}

pub fn number(field: &str, text: &str) -> Result<Json, Invalid> {
    let json = Json::parse(&ungrouped(text)).ok();
    json.filter(|it| matches!(it.root().view(), View::Number(_)))
        .ok_or_else(|| Invalid::new(field, "must be a number, such as 5000 or 49.99"))
}

/// `100,000` is `100000`.
pub(crate) fn ungrouped(text: &str) -> String {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-?[1-9][0-9]{0,2}([,_\s][0-9]{3})+(\.[0-9]+)?$")
            .expect("the pattern is valid")
    });
    match GROUPED.is_match(text) {
        true => text.replace(|it: char| matches!(it, ',' | '_') || it.is_whitespace(), ""),
        false => text.to_owned(),
    }
}
