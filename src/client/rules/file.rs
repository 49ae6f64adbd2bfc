//! A rules file: the body of a `PUT` of rules, which may name its agent and hold examples.

use std::path::Path;
use std::sync::Arc;

use anyhow::anyhow;
use serde::Deserialize;
use time::OffsetDateTime;

use super::source::{Source, offset_of, without_comments};
use crate::domain::accounts::agent::Mode;
use crate::domain::base::input::Invalid;
use crate::domain::base::word::word_enum;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::Policy;
use crate::domain::policy::gate::{self, Judgement, Situation};
use crate::domain::policy::outcome::Status;
use crate::domain::policy::packs::Pack;
use crate::domain::policy::rules::{Entry, Remark, RuleLists, Rules};
use crate::domain::policy::spending::{Ledger, Spent, Usage};
use crate::wire::{AskRequest, BodyError, Limits, read_json};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    agent: Option<String>,
    allow: Vec<Entry>,
    deny: Vec<Entry>,
    escalate: Vec<Entry>,
    packs: Option<Vec<Pack>>,
    examples: Vec<Example>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    call: AskRequest,
    expect: Expected,
}

word_enum! {
    pub enum Expected {
        Approve = "approve",
        Ask = "ask",
        Decline = "decline",
    }
}

/// Checked as the server would check it.
pub struct RulesFile {
    source: Source,
    agent: Option<String>,
    rules: Arc<Rules>,
    remarks: Vec<Remark>,
    examples: Vec<(AnalysedCall, Expected)>,
}

impl RulesFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let source = Source::read(path)?;
        source.json()?;
        let plain = without_comments(&source.text).map_err(|fault| source.unreadable(&fault))?;
        let at_fault = |fault: Invalid| anyhow!("{}: {fault}", place(&source, &fault.field));
        let written: Written = read_json(plain.as_bytes()).map_err(|fault| match fault {
            BodyError::Invalid(fault) => at_fault(fault),
            BodyError::Syntax(fault) => {
                // Taking the comments out has kept the lines, and moved the columns.
                let (fault, at) = fault.rsplit_once(" at line ").unwrap_or((&fault, "1"));
                let line = at.split(' ').next().unwrap_or_default();
                anyhow!("{}:{line}: this is not JSON: {fault}", path.display())
            }
        })?;
        let mut lists = RuleLists {
            allow: written.allow,
            deny: written.deny,
            escalate: written.escalate,
            packs: written.packs,
        };
        let remarks = lists.repair();
        let rules = Arc::new(Rules::compile(lists).map_err(at_fault)?);
        let examples = written.examples.into_iter().enumerate().map(|(at, it)| {
            let call = it.call.into_call(&Limits::DEFAULT);
            let (call, _) =
                call.map_err(|it| at_fault(it.inside(format!("examples[{at}].call"))))?;
            Ok((AnalysedCall::new(call), it.expect))
        });
        let examples = examples.collect::<anyhow::Result<_>>()?;
        Ok(Self {
            source,
            agent: written.agent,
            rules,
            remarks,
            examples,
        })
    }

    pub fn agent(&self) -> Option<&str> {
        self.agent.as_deref()
    }

    /// The rules as the server would store them.
    pub fn lists(&self) -> RuleLists {
        self.rules.lists()
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let warning = |it: &Remark| self.warning(&it.position, &it.message);
        self.remarks.iter().map(warning).collect()
    }

    pub(crate) fn warning(&self, position: &str, message: &str) -> String {
        format!("{}: warning: {message}", place(&self.source, position))
    }

    pub(crate) fn mistake(&self, field: Option<&str>, problem: &str) -> anyhow::Error {
        anyhow!(
            "{}: {problem}",
            place(&self.source, field.unwrap_or_default())
        )
    }

    /// Puts each example to the gate, for an agent in manual mode that has these rules and no
    /// others, and whose budgets are unspent. Gives how many there are, and a line for each that fails.
    pub(crate) fn try_examples(&self) -> anyhow::Result<(usize, Vec<String>)> {
        let rules = [Arc::default(), Arc::clone(&self.rules)];
        let policy = Policy::new(Mode::Manual, true, rules, Vec::new(), Vec::new())?;
        let situation = Situation::at(OffsetDateTime::now_utc().into());
        let json = self.source.json()?;
        let failure = |(at, (call, expected)): (usize, &(AnalysedCall, Expected))| {
            let charges = policy.charges(call, situation.now).into_iter();
            let unspent = Vec::from_iter(charges.map(|it| Spent {
                account: it.account,
                per: it.per,
                usage: Usage::default(),
            }));
            let situation = Situation {
                ledger: Ledger::Spent(&unspent),
                ..situation
            };
            let (decided, why) = in_words(gate::decide(call, &policy, situation));
            let place = self
                .source
                .place(offset_of(&json, &format!("examples[{at}]")));
            (decided != *expected)
                .then(|| format!("{place}: expected {expected}, and got {decided}. {why}"))
        };
        let failures = self.examples.iter().enumerate().filter_map(failure);
        Ok((self.examples.len(), failures.collect()))
    }
}

fn place(source: &Source, field: &str) -> String {
    source.place(source.json().map_or(0, |json| offset_of(&json, field)))
}

fn in_words(decision: Judgement<'_>) -> (Expected, String) {
    match decision {
        Judgement::Final(outcome) => {
            let why = match outcome.decided_by {
                Some(by) => match by.entry {
                    Some(entry) => format!("An entry covers {entry}."),
                    None => format!("The gate's step {} decides it.", by.stage),
                },
                None => outcome.message,
            };
            match outcome.status {
                Status::Approved => (Expected::Approve, why),
                _ => (Expected::Decline, why),
            }
        }
        Judgement::Ask(cause) => (Expected::Ask, cause.in_words()),
        Judgement::EnableServer(server) => (
            Expected::Ask,
            format!("No entry enables the MCP server {server}."),
        ),
        Judgement::PickUp(_) | Judgement::Wait | Judgement::Rate => (Expected::Ask, String::new()),
    }
}
