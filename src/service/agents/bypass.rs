//! The admins' switch that forbids `bypass` mode.

use serde_json::json;

use super::Agents;
use crate::domain::accounts::agent::Mode;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::service::{Result, access};

impl Agents {
    pub(crate) async fn forbids_bypass(&self) -> Result<bool> {
        Ok(self.store.forbids_bypass().await?)
    }

    /// The names of the agents that are in bypass mode.
    pub(crate) async fn in_bypass(&self, by: &Person) -> Result<Vec<String>> {
        access::check_admin(by)?;
        Ok(self.store.names_of_agents_in(Mode::Bypass).await?)
    }

    /// Forbidding it puts the agents that are in it into manual mode, and counts them. So the mode
    /// that an agent shows is always the one that holds.
    pub(crate) async fn set_forbids_bypass(&self, by: &Person, forbidden: bool) -> Result<usize> {
        access::check_admin(by)?;
        let (by, now) = (by.clone(), self.clock.now());
        self.locks
            .with_agents(None, move |tx, mut agents| async move {
                if tx.forbids_bypass().await? != forbidden {
                    tx.set_forbids_bypass(forbidden).await?;
                    let summary = if forbidden {
                        "forbade bypass mode"
                    } else {
                        "allowed bypass mode"
                    };
                    tx.record(Event::setting(None, &by.email, summary, now).changing(
                        json!({ "forbid_bypass": !forbidden }),
                        json!({ "forbid_bypass": forbidden }),
                    ));
                }
                let mut moved = 0;
                for locked in &mut agents {
                    if forbidden && locked.agent.mode == Mode::Bypass {
                        locked.agent.mode = Mode::Manual;
                        locked.record_change(
                            &by,
                            "set the mode to manual, by forbidding bypass",
                            json!({ "mode": Mode::Bypass }),
                            json!({ "mode": Mode::Manual }),
                        );
                        moved += 1;
                    }
                    // The switch decides which of its allow rules apply.
                    locked.policy_changed().await?;
                }
                Ok(moved)
            })
            .await
    }
}
