//! The form that changes an agent's settings.

use axum::extract::State;
use serde::Deserialize;

use super::page::Tab;
use super::settings::Settings;
use super::settings_tab::refuse;
use crate::domain::accounts::agent::Mode;
use crate::domain::base::id::AgentId;
use crate::domain::base::input::Invalid;
use crate::service::{Error, Service};
use crate::web::base::fields::{filled, ticked};
use crate::web::base::{Path, Posted, Reply};
use crate::wire::AgentChanges;

const FORM: &str = "settings";
const SAVED: &str = "The settings are saved.";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    version: Option<String>,
    name: Option<String>,
    #[serde(deserialize_with = "filled")]
    mode: Option<Mode>,
    approvers: Option<String>,
    #[serde(deserialize_with = "ticked")]
    remember: bool,
    #[serde(deserialize_with = "ticked")]
    always_first: bool,
}

impl SettingsForm {
    /// The settings as they were when the form was shown.
    fn seen(&self) -> Result<Option<Settings>, Invalid> {
        let seen = self
            .version
            .as_deref()
            .map(serde_json::from_str)
            .transpose();
        seen.map_err(|_| Invalid::new("version", "is not one that a page gave"))
    }

    fn changes(&self) -> AgentChanges {
        let addresses = |text: &str| {
            let words = text.split(|it: char| it.is_whitespace() || matches!(it, ',' | ';'));
            let mut addresses: Vec<_> = words
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect();
            addresses.sort();
            addresses
        };
        AgentChanges {
            name: self.name.clone(),
            mode: self.mode,
            approvers: self.approvers.as_deref().map(addresses),
            remember: Some(self.remember),
            always_first: Some(self.always_first),
            ..AgentChanges::default()
        }
    }
}

pub async fn submit(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    mut posted: Posted<SettingsForm>,
) -> Reply {
    let mut changes = posted.form.changes();
    let mut expected = None;
    if let Some(seen) = posted.form.seen()? {
        // What was left as it was shown is not sent, so it cannot undo anyone's change.
        changes = seen.narrow(changes);
        let agent = service.agents.agent(&posted.person, id).await?;
        let agent = service.agents.describe_agent(agent).await?;
        expected = Some(agent.version());
        let current = Settings::of(&agent);
        if current != seen {
            if current.narrow(posted.form.changes()) == AgentChanges::default() {
                return Tab::Settings.done(&posted.context, id, SAVED);
            }
            current.refresh(&mut posted.fields, &changes);
            let problem = format!(
                "Nothing was saved, because the settings have changed since you opened them. Now {}. \
                 The form shows that together with your own changes: check it, and save again.",
                current.differences_from(&seen)
            );
            return refuse(&service, posted, id, FORM, Error::Conflict(problem)).await;
        }
    }
    match service
        .agents
        .change_agent_from(&posted.person, id, changes, expected)
        .await
    {
        Ok(_) => Tab::Settings.done(&posted.context, id, SAVED),
        Err(error) => refuse(&service, posted, id, FORM, error).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnerForm {
    owner: String,
}

pub(crate) async fn hand_over(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<OwnerForm>,
) -> Reply {
    let changes = AgentChanges {
        owner: Some(posted.form.owner.clone()),
        ..AgentChanges::default()
    };
    match service
        .agents
        .change_agent(&posted.person, id, changes)
        .await
    {
        Ok(agent) => {
            let said = format!("{} now owns the agent.", agent.owner);
            Tab::Settings.done(&posted.context, id, said)
        }
        Err(error) => refuse(&service, posted, id, "owner", error).await,
    }
}
