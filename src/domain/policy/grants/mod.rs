//! What "always" could store for a call, narrowest first.

mod prefixes;

use serde::{Deserialize, Serialize};

pub(super) use self::prefixes::goes_further;
use super::rules::{
    Budget, Condition, Effect, Entry, EntryType, Matcher, RuleLists, RuleSet, Rules, summary,
};
use super::{Policy, packs};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::project::EDITING_TOOLS;
use crate::domain::call::{Badge, Call};

/// A command with more uncovered parts than this is offered only as it stands.
const MOST_PREFIXES: usize = 6;

/// One way to approve always.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Grant {
    /// What an answer's `grant` names.
    pub id: String,
    /// All that it stores, as a sentence without its full stop.
    pub summary: String,
    pub entries: Vec<Entry>,
}

/// Which grant an answer stores, and how it is bounded.
#[derive(Debug, Clone, Default)]
pub struct GrantChoice {
    /// The narrowest, if absent.
    pub id: Option<String>,
    pub when: Vec<Condition>,
    pub budget: Option<Budget>,
}

impl Grant {
    /// The grant of an ask's `grant_preview`.
    pub(crate) fn exact(entry: Entry) -> Self {
        Self {
            id: if entry.budget.is_some() {
                "raise"
            } else {
                "exact"
            }
            .to_owned(),
            summary: summary(Effect::Allow, &entry),
            entries: vec![entry],
        }
    }

    /// The grants that reach beyond `grant_preview`. Each covers the call, with what `policy` already does.
    pub(crate) fn wider(analysed: &AnalysedCall, policy: &Policy, now: Timestamp) -> Vec<Self> {
        let wider = Self::prefixes(analysed, policy, now).or_else(|| Self::edits(&analysed.call));
        let for_its_user = |mut grant: Self| {
            if let Some(user) = &analysed.call.user {
                grant.summary += &format!(", for the user “{user}”");
            }
            let entries = grant.entries.into_iter();
            grant.entries = entries.map(|it| it.for_user_of(&analysed.call)).collect();
            grant
        };
        wider.into_iter().map(for_its_user).collect()
    }

    fn prefixes(analysed: &AnalysedCall, policy: &Policy, now: Timestamp) -> Option<Self> {
        let (call, project) = (&analysed.call, analysed.call.project()?);
        let mut patterns: Vec<String> = Vec::new();
        for part in analysed.shell.as_ref()?.parts() {
            if part.is_read() || policy.part_allowance(part, call, now).is_some() {
                continue;
            }
            let effects = part.effects.as_ref()?;
            for file in &effects.writes {
                policy.write_allowance(file, call, now)?;
            }
            for run in effects
                .runs
                .iter()
                .filter(|run| !run.is_read && policy.run_allowance(run, call, now).is_none())
            {
                let is_inside = !run.directories.is_empty()
                    && run.directories.iter().all(|it| project.holds(it));
                let pattern = prefixes::of(run).filter(|_| is_inside)?;
                if !patterns.contains(&pattern) {
                    patterns.push(pattern);
                }
                (patterns.len() <= MOST_PREFIXES).then_some(())?;
            }
        }
        let quoted: Vec<String> = patterns.iter().map(|it| format!("“{it}”")).collect();
        let entry = |pattern: &String| Entry {
            matcher: Matcher::Prefix,
            within: Some(project.directory().to_owned()),
            ..Entry::exact(EntryType::Shell, pattern)
        };
        (!patterns.is_empty()).then(|| Self {
            id: "prefix".to_owned(),
            summary: format!(
                "Approve any shell command that starts with {}, in {}",
                quoted.join(" or "),
                project.directory()
            ),
            entries: patterns.iter().map(entry).collect(),
        })
    }

    fn edits(call: &Call) -> Option<Self> {
        let (tool, project) = (call.tool()?, call.project()?);
        let is_edit = EDITING_TOOLS.contains(&&*tool.tool)
            && (tool.server.is_none() && tool.version.is_none() && tool.connection.is_none())
            && tool.badge() == Badge::Write
            && !tool.files.is_empty();
        is_edit.then(|| Self {
            id: "edits".to_owned(),
            summary: format!(
                "Approve edits by any editing tool, for files in {}",
                project.directory()
            ),
            entries: vec![Entry {
                within: Some(project.directory().to_owned()),
                ..packs::editing_tools()
            }],
        })
    }
}

impl GrantChoice {
    /// The first field of the answer that says anything about it.
    pub(crate) fn field(&self) -> Option<&'static str> {
        self.id.as_ref().map(|_| "grant").or(self.bound())
    }

    fn bound(&self) -> Option<&'static str> {
        let when = (!self.when.is_empty()).then_some("when");
        when.or(self.budget.as_ref().map(|_| "budget"))
    }

    /// The entries to store, which must still cover `call`.
    pub(crate) fn entries(&self, offered: &[Grant], call: &Call) -> Result<Vec<Entry>, Invalid> {
        let grant = match &self.id {
            None => offered.first(),
            Some(id) => {
                let named = offered
                    .iter()
                    .find(|it| it.id.eq_ignore_ascii_case(input::trim(id)));
                let ids: Vec<&str> = offered.iter().map(|it| &*it.id).collect();
                let problem = format!("must be one that this ask offers: {}", ids.join(", "));
                Some(named.ok_or_else(|| Invalid::new("grant", problem))?)
            }
        };
        let entries = grant.map(|it| it.entries.clone()).unwrap_or_default();
        let Some(bound) = self.bound() else {
            return Ok(entries);
        };
        let tool = call
            .tool()
            .ok_or_else(|| Invalid::new(bound, "applies only to a tool"))?;
        let bounded = entries.into_iter().map(|entry| Entry {
            when: [entry.when, self.when.clone()].concat(),
            budget: self.budget.clone().or(entry.budget),
            ..entry
        });
        let lists = RuleLists {
            allow: bounded.collect(),
            ..RuleLists::default()
        };
        let rules = Rules::compile(lists).map_err(|fault| {
            let field = fault
                .field
                .split_once('.')
                .map_or(bound, |(_, field)| field);
            Invalid::new(field, &fault.problem)
        })?;
        let entries = rules.lists().allow;
        let problem = match self.when.iter().any(Condition::is_about_recipients) {
            true => "must hold for the call that is being approved, and for all of its recipients",
            false => "must hold for the call that is being approved",
        };
        match RuleSet::of_standing(entries.clone())?.conditions_hold(&tool.args) {
            true => Ok(entries),
            false => Err(Invalid::new("when", problem)),
        }
    }
}
