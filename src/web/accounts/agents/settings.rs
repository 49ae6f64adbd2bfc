//! An agent's settings, as its form shows them.

use serde::{Deserialize, Serialize};

use crate::domain::accounts::agent::Mode;
use crate::web::base::Fields;
use crate::wire::{AgentChanges, AgentView};

/// As JSON, they are also the form's version. That tells which controls the person changed.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub name: String,
    pub mode: Mode,
    /// In order.
    pub approvers: Vec<String>,
    pub remember: bool,
    #[serde(default)]
    pub always_first: bool,
}

impl Settings {
    pub fn of(agent: &AgentView) -> Self {
        let mut approvers = agent.approvers.clone();
        approvers.sort();
        Self {
            name: agent.name.clone(),
            mode: agent.mode,
            approvers,
            remember: agent.remember,
            always_first: agent.always_first,
        }
    }

    pub fn version(&self) -> String {
        serde_json::to_string(self).expect("settings can be written as JSON")
    }

    /// Those of `changes` that differ from these settings.
    pub(crate) fn narrow(&self, changes: AgentChanges) -> AgentChanges {
        AgentChanges {
            name: changes.name.filter(|it| *it != self.name),
            mode: changes.mode.filter(|it| *it != self.mode),
            approvers: changes.approvers.filter(|it| *it != self.approvers),
            remember: changes.remember.filter(|it| *it != self.remember),
            always_first: changes.always_first.filter(|it| *it != self.always_first),
            ..changes
        }
    }

    /// Brings a stale form up to these settings, except in the controls that the person `changed`.
    pub(crate) fn refresh(&self, fields: &mut Fields, changed: &AgentChanges) {
        fields.set("version", Some(&self.version()));
        if changed.name.is_none() {
            fields.set("name", Some(&self.name));
        }
        if changed.mode.is_none() {
            fields.set("mode", Some(self.mode.as_str()));
        }
        if changed.approvers.is_none() {
            fields.set("approvers", Some(&self.approvers.join(", ")));
        }
        if changed.always_first.is_none() {
            fields.set("always_first", self.always_first.then_some("on"));
        }
        if changed.remember.is_none() {
            fields.set("remember", self.remember.then_some("on"));
        }
    }

    /// How these differ from `earlier`, in the form's words.
    pub(crate) fn differences_from(&self, earlier: &Self) -> String {
        let approvers = match self.approvers.is_empty() {
            true => "there are no approvers".to_owned(),
            false => format!("the approvers are {}", self.approvers.join(", ")),
        };
        let [remember, always_first] =
            [self.remember, self.always_first].map(|is_on| if is_on { "on" } else { "off" });
        let differences = [
            (
                self.name != earlier.name,
                format!("the name is {}", self.name),
            ),
            (
                self.mode != earlier.mode,
                format!("the mode is {}", self.mode),
            ),
            (self.approvers != earlier.approvers, approvers),
            (
                self.remember != earlier.remember,
                format!("“Offer to remember answers” is {remember}"),
            ),
            (
                self.always_first != earlier.always_first,
                format!("“Put Always first” is {always_first}"),
            ),
        ];
        let told = differences
            .into_iter()
            .filter_map(|(differs, words)| differs.then_some(words));
        Vec::from_iter(told).join("; ")
    }
}
