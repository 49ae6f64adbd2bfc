//! The form for one rule: a control for everything that an entry can say.

use serde::Deserialize;

use super::condition_form::{number, ungrouped};
use super::samples::{SampleArgument, Samples};
use super::{approval_form, condition_form};
use crate::domain::base::input::{self, Invalid, required};
use crate::domain::policy::rules::{Budget, Each, Effect, Entry, EntryType, Matcher, Period, Sum};
use crate::web::base::Fields;
use crate::web::base::fields::filled;

pub(crate) const FORM: &str = "add rule";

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
    #[serde(deserialize_with = "crate::web::base::fields::ticked")]
    in_project: bool,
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
    /// The arguments that recent calls of its tool had.
    pub(crate) fn known_arguments(&self, samples: &Samples) -> Vec<SampleArgument> {
        samples.arguments(input::trim(&self.pattern), self.server.as_deref())
    }

    /// The entry that was meant, without its conditions. Compiling it finds any other fault.
    /// `earlier` is the one that is being edited.
    pub fn read(
        &self,
        samples: &Samples,
        earlier: Option<&Entry>,
    ) -> Result<(Effect, Entry), Invalid> {
        let (mut kind, pattern) = (required("type", self.kind)?, input::trim(&self.pattern));
        let effect = required("effect", self.effect)?;
        // `git add *` is a command, so a person who chooses to allow exactly that is believed.
        let keeps_its_star = match earlier {
            Some(earlier) if earlier.pattern == pattern => true,
            Some(earlier) => kind == EntryType::Shell && earlier.pattern.contains('*'),
            None => kind == EntryType::Shell && effect == Effect::Allow,
        };
        let matcher = match self.matcher {
            Some(Matcher::Exact) if pattern.contains('*') && !keeps_its_star => Matcher::Glob,
            Some(chosen) => chosen,
            None => usual_matcher(kind, pattern),
        };
        let mut server = self.server.clone();
        // To allow, the type Tool covers no MCP tool, and so would not cover the calls that were meant.
        if (kind, effect) == (EntryType::Tool, Effect::Allow)
            && earlier.is_none()
            && server.is_none()
            && let Some(only) = samples.only_server(pattern)
        {
            (kind, server) = (EntryType::McpTool, Some(only.to_owned()));
        }
        let known = self.known_arguments(samples);
        let flags = self.flags.split(|it: char| it == ',' || it.is_whitespace());
        let entry = Entry {
            matcher,
            flags: flags.filter(|it| !it.is_empty()).map(Into::into).collect(),
            within: self.within.clone(),
            server,
            host: self.host.clone(),
            user: self.user.clone(),
            in_project: self.in_project,
            version: self.tool_version.clone(),
            name: self.rule_name.clone(),
            description: self.description.clone(),
            budget: self.budget(
                ("calls", &self.calls),
                ("max", &self.max),
                self.each,
                &known,
            )?,
            ..Entry::exact(kind, pattern)
        };
        Ok((effect, entry))
    }

    /// A second rule for the same calls as `entry`, which limits all users together. The agent says
    /// who its user is, so a budget for each user alone would not bound an agent that makes users up.
    pub(crate) fn total_beside(
        &self,
        entry: &Entry,
        known: &[SampleArgument],
    ) -> Result<Option<Entry>, Invalid> {
        if self.all_calls.is_none() && self.all_max.is_none() {
            return Ok(None);
        }
        let (calls, max) = (("all_calls", &self.all_calls), ("all_max", &self.all_max));
        Ok(Some(Entry {
            budget: self.budget(calls, max, None, known)?,
            ..entry.clone()
        }))
    }

    /// Each limit comes with the name of its control.
    fn budget(
        &self,
        (calls_field, calls): (&str, &Option<String>),
        (max_field, max): (&str, &Option<String>),
        each: Option<Each>,
        known: &[SampleArgument],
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
                arg: condition_form::pointer(arg, known),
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

/// The matcher that a pattern gets unless another is chosen.
fn usual_matcher(kind: EntryType, pattern: &str) -> Matcher {
    match kind {
        _ if pattern.contains('*') => Matcher::Glob,
        EntryType::Shell => Matcher::Prefix,
        _ => Matcher::Exact,
    }
}

/// The controls as they are filled in to edit `entry`, which the rules know as `handle`.
pub(crate) fn fields_of(effect: Effect, entry: &Entry, handle: &str) -> Fields {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let (budget, flags) = (entry.budget.as_ref(), entry.flags.join(" "));
    let calls = budget.and_then(|it| it.calls).map(|it| it.to_string());
    let sum = budget.and_then(|it| it.sum.as_ref());
    let unusual_matcher =
        Some(entry.matcher).filter(|it| *it != usual_matcher(entry.kind, &entry.pattern));
    let controls = [
        ("replaces", Some(handle)),
        ("effect", Some(effect.as_str())),
        ("type", Some(entry.kind.as_str())),
        ("matcher", unusual_matcher.map(Matcher::as_str)),
        ("pattern", Some(&entry.pattern)),
        ("flags", Some(&flags)),
        ("within", entry.within.as_deref()),
        ("in_project", entry.in_project.then_some("on")),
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
    form.extend_pairs(condition_form::controls(&entry.when));
    Fields::read(form.finish().as_bytes())
}

/// The controls as they are filled in to start a rule for a tool that was called lately.
pub(crate) fn fields_for(tool: &str, server: Option<&str>) -> Fields {
    let kind = server.map_or(EntryType::Tool, |_| EntryType::McpTool);
    let mut fields = Fields::default();
    fields.set("type", Some(kind.as_str()));
    fields.set("pattern", Some(tool));
    fields.set("server", server);
    fields.set("started", Some("true"));
    fields
}
