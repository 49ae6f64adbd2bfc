//! Finds who holds a bearer key.

use super::Agents;
use crate::domain::accounts::person::PersonalToken;
use crate::domain::base::keys;
use crate::service::{Caller, Error, Result, access};

impl Agents {
    /// Who holds `bearer`. For a person it gives their token too, whose scope the caller must respect.
    pub async fn authenticate(&self, bearer: &str) -> Result<(Caller, Option<PersonalToken>)> {
        self.store.check_schema()?;
        let (hash, now) = (keys::digest(bearer), self.clock.now());
        if bearer.starts_with(keys::AGENT_KEY_PREFIX) {
            let found = self.store.agent_by_key(&hash).await?;
            let (agent, last_used) = found.ok_or(Error::Unauthorized)?;
            let key = agent.key.filter(|it| !it.has_expired(now));
            self.key_uses
                .note(key.ok_or(Error::Unauthorized)?.id, last_used, now);
            access::check_agent_not_suspended(&agent)?;
            self.shares.admit_call(agent.id, now)?;
            return Ok((Caller::Agent(agent), None));
        }
        match self.store.token_by_hash(&hash).await? {
            Some((person, token)) if !person.suspended && token.is_live(now) => {
                Ok((Caller::Person(person), Some(token)))
            }
            _ => {
                access::check_not_for_users(bearer)?;
                access::check_not_restored(&self.store).await?;
                Err(Error::Unauthorized)
            }
        }
    }
}
