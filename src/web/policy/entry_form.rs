//! The form for one rule: a control for everything that an entry can say.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::approval_form;
use crate::domain::base::input::{self, Invalid, required};
use crate::domain::base::json::{Json, View};
use crate::domain::policy::rules::{
    Budget, Condition, Each, Effect, Entry, EntryType, Matcher, Op, Period, Sum,
};
use crate::web::base::Fields;
use crate::web::base::fields::filled;

pub const FORM: &str = "add rule";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EntryForm {
    #[serde(deserialize_with = "filled")]
    effect: Option<Effect>,
    #[serde(rename = "type", deserialize_with = "filled")]
    kind: Option<EntryType>,
    /// If absent, it follows from the pattern and the type.
    #[serde(deserialize_with = "filled")]
    matcher: Option<Matcher>,
    pattern: String,
    flags: String,
    #[serde(deserialize_with = "filled")]
    within: Option<String>,
    #[serde(deserialize_with = "filled")]
    server: Option<String>,
    #[serde(deserialize_with = "filled")]
    host: Option<String>,
    #[serde(deserialize_with = "filled")]
    user: Option<String>,
    #[serde(deserialize_with = "filled")]
    each: Option<Each>,
    #[serde(deserialize_with = "filled")]
    tool_version: Option<String>,
    #[serde(deserialize_with = "filled")]
    rule_name: Option<String>,
    #[serde(deserialize_with = "filled")]
    description: Option<String>,
    /// One of each for every row of conditions.
    when_arg: Vec<String>,
    when_op: Vec<Op>,
    when_value: Vec<String>,
    #[serde(deserialize_with = "filled")]
    calls: Option<String>,
    #[serde(deserialize_with = "filled")]
    sum_arg: Option<String>,
    #[serde(deserialize_with = "filled")]
    max: Option<String>,
    #[serde(deserialize_with = "filled")]
    per: Option<Period>,
    /// Limits for all users together, beside a budget for each.
    #[serde(deserialize_with = "filled")]
    all_calls: Option<String>,
    #[serde(deserialize_with = "filled")]
    all_max: Option<String>,
}

impl EntryForm {
    /// The entry as it was typed. Compiling it finds any other fault.
    pub fn read(&self) -> Result<(Effect, Entry), Invalid> {
        let (kind, pattern) = (required("type", self.kind)?, input::trim(&self.pattern));
        let matcher = self.matcher.unwrap_or(match kind {
            _ if pattern.contains('*') => Matcher::Glob,
            EntryType::Shell => Matcher::Prefix,
            _ => Matcher::Exact,
        });
        let flags = self.flags.split(|it: char| it == ',' || it.is_whitespace());
        let entry = Entry {
            matcher,
            flags: flags.filter(|it| !it.is_empty()).map(Into::into).collect(),
            within: self.within.clone(),
            server: self.server.clone(),
            host: self.host.clone(),
            user: self.user.clone(),
            version: self.tool_version.clone(),
            name: self.rule_name.clone(),
            description: self.description.clone(),
            when: self.conditions()?,
            budget: self.budget(("calls", &self.calls), ("max", &self.max), self.each)?,
            ..Entry::exact(kind, pattern)
        };
        Ok((required("effect", self.effect)?, entry))
    }

    fn conditions(&self) -> Result<Vec<Condition>, Invalid> {
        if [self.when_op.len(), self.when_value.len()] != [self.when_arg.len(); 2] {
            return Err(Invalid::new("when", "must each have three parts"));
        }
        let mut conditions = Vec::new();
        for ((arg, op), value) in self
            .when_arg
            .iter()
            .zip(&self.when_op)
            .zip(&self.when_value)
        {
            match (input::trim(arg), input::trim(value)) {
                ("", "") => {}
                ("", _) | (_, "") => {
                    return Err(Invalid::new(
                        "when",
                        "must each have an argument and a value",
                    ));
                }
                (arg, value) => conditions.push(Condition {
                    arg: pointer(arg),
                    op: *op,
                    value: operand(*op, value)?,
                }),
            }
        }
        Ok(conditions)
    }

    /// A second rule for the same calls as `entry`, which limits all users together. The agent says
    /// who its user is, so a budget for each user alone would not bound an agent that makes users up.
    pub fn total_beside(&self, entry: &Entry) -> Result<Option<Entry>, Invalid> {
        if self.all_calls.is_none() && self.all_max.is_none() {
            return Ok(None);
        }
        let (calls, max) = (("all_calls", &self.all_calls), ("all_max", &self.all_max));
        Ok(Some(Entry {
            budget: self.budget(calls, max, None)?,
            ..entry.clone()
        }))
    }

    /// Each limit comes with the name of its control.
    fn budget(
        &self,
        (calls_field, calls): (&str, &Option<String>),
        (max_field, max): (&str, &Option<String>),
        each: Option<Each>,
    ) -> Result<Option<Budget>, Invalid> {
        let calls = calls.as_deref().map(|it| ungrouped(it).parse()).transpose();
        let calls = calls.map_err(|_| Invalid::new(calls_field, "must be a whole number"))?;
        let sum = match (&self.sum_arg, max) {
            (None, None) => None,
            (Some(_), None) if self.max.is_some() || self.all_max.is_some() => None,
            (None, Some(_)) => {
                return Err(Invalid::new("sum_arg", "must name the argument to add up"));
            }
            (Some(arg), max) => Some(Sum {
                arg: pointer(arg),
                max: number(max_field, max.as_deref().unwrap_or(""))?,
            }),
        };
        let per = self.per.unwrap_or(Period::Day);
        Ok((calls.is_some() || sum.is_some()).then_some(Budget {
            per,
            calls,
            sum,
            each,
        }))
    }
}

/// `cents` is `/cents`.
fn pointer(arg: &str) -> String {
    format!("/{}", arg.strip_prefix('/').unwrap_or(arg))
}

/// `100,000` is `100000`.
fn ungrouped(text: &str) -> String {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-?[1-9][0-9]{0,2}([,_\s][0-9]{3})+(\.[0-9]+)?$")
            .expect("the pattern is valid")
    });
    match GROUPED.is_match(text) {
        true => text.replace(|it: char| matches!(it, ',' | '_') || it.is_whitespace(), ""),
        false => text.to_owned(),
    }
}

fn number(field: &str, text: &str) -> Result<Json, Invalid> {
    let json = Json::parse(&ungrouped(text)).ok();
    json.filter(|it| matches!(it.root().view(), View::Number(_)))
        .ok_or_else(|| Invalid::new(field, "must be a number, such as 5000 or 49.99"))
}

/// What is not JSON is text.
fn operand(op: Op, text: &str) -> Result<Json, Invalid> {
    let bad = |fault| Invalid::new("value", fault);
    let one = |text: &str| Json::parse(text).or_else(|_| Json::of(&text)).map_err(bad);
    match op {
        Op::Lte | Op::Gte => number("value", text),
        Op::In if !text.starts_with('[') => {
            let items = text.split(',').map(input::trim).filter(|it| !it.is_empty());
            Json::of(&items.map(one).collect::<Result<Vec<_>, _>>()?).map_err(bad)
        }
        Op::Glob if !text.starts_with('"') => Json::of(&text).map_err(bad),
        Op::Eq | Op::In | Op::Glob => one(text),
    }
}

/// The controls as they are filled in to edit `entry`, which the rules know as `handle`.
pub fn fields_of(effect: Effect, entry: &Entry, handle: &str) -> Fields {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let (budget, flags) = (entry.budget.as_ref(), entry.flags.join(" "));
    let calls = budget.and_then(|it| it.calls).map(|it| it.to_string());
    let sum = budget.and_then(|it| it.sum.as_ref());
    let controls = [
        ("replaces", Some(handle)),
        ("effect", Some(effect.as_str())),
        ("type", Some(entry.kind.as_str())),
        ("matcher", Some(entry.matcher.as_str())),
        ("pattern", Some(&entry.pattern)),
        ("flags", Some(&flags)),
        ("within", entry.within.as_deref()),
        ("server", entry.server.as_deref()),
        ("host", entry.host.as_deref()),
        ("user", entry.user.as_deref()),
        ("each", budget.and_then(|it| it.each).map(Each::as_str)),
        ("tool_version", entry.version.as_deref()),
        ("rule_name", entry.name.as_deref()),
        ("description", entry.description.as_deref()),
        ("calls", calls.as_deref()),
        ("sum_arg", sum.map(|it| it.arg.as_str())),
        ("max", sum.map(|it| it.max.text())),
        ("per", budget.map(|it| it.per.as_str())),
    ];
    form.extend_pairs(
        controls
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    form.extend_pairs(
        entry
            .approval
            .iter()
            .flat_map(|it| approval_form::controls(it)),
    );
    for Condition { arg, op, value } in &entry.when {
        // Text goes without its quotes only if it would be read back as the same text.
        let reads_back = |text: &str| {
            !text.is_empty()
                && input::trim(text) == text
                && !text.contains(char::is_control)
                && operand(*op, text).is_ok_and(|it| it == *value)
        };
        let plain = value.root().as_str().filter(|it| reads_back(it));
        let value = plain.as_deref().unwrap_or(value.text());
        form.extend_pairs([
            ("when_arg", arg.as_str()),
            ("when_op", op.as_str()),
            ("when_value", value),
        ]);
    }
    Fields::read(form.finish().as_bytes())
}
