//! The admins' switch that stops every agent at once.

use serde_json::json;

use super::Agents;
use crate::domain::accounts::pause::Pause;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::service::{Result, access};
use crate::wire::SettingsChanges;

impl Agents {
    pub(crate) async fn pause(&self) -> Result<Option<Pause>> {
        self.store.check_schema()?;
        Ok(self.store.pause().await?)
    }

    /// A pause comes first and a resume last, so that no call slips between two changes.
    pub(crate) async fn change_settings(
        &self,
        by: &Person,
        changes: SettingsChanges,
    ) -> Result<()> {
        access::check_admin(by)?;
        if changes.paused == Some(true) {
            self.set_paused(by, true).await?;
        }
        if let Some(forbidden) = changes.forbid_bypass {
            self.set_forbids_bypass(by, forbidden).await?;
        }
        if changes.paused == Some(false) {
            self.set_paused(by, false).await?;
        }
        Ok(())
    }

    /// Pausing again changes nothing, so it cannot lift what a restore's pause refuses besides.
    pub(crate) async fn set_paused(&self, by: &Person, paused: bool) -> Result<()> {
        access::check_admin(by)?;
        let (by, clock) = (by.clone(), self.clock.clone());
        self.store
            .write(move |tx| async move {
                tx.lock_rules_for_all().await?;
                access::check_still_acts(&tx, &by).await?;
                if tx.pause().await?.is_some() == paused {
                    return Ok(());
                }
                let now = clock.now();
                let pause = paused.then(|| Pause {
                    at: now,
                    by: Some(by.email.clone()),
                });
                tx.set_pause(pause.as_ref()).await?;
                let said = match paused {
                    true => "paused all agents",
                    false => "resumed all agents",
                };
                let event = Event::setting(None, &by.email, said, now);
                tx.record(
                    event.changing(json!({ "paused": !paused }), json!({ "paused": paused })),
                );
                Ok(())
            })
            .await
    }
}
