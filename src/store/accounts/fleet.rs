//! What the lists of agents and people show beside each, read for all of them at once.

use std::collections::{HashMap, HashSet};

use super::people::read_person;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::{AgentId, KeyId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result};

statements! {
    LINKED_PEOPLE = "SELECT person_id FROM identities WHERE issuer = $1";
    UNLINKED_PEOPLE = "SELECT id, email, admin, auditor, suspended_at FROM people
        WHERE suspended_at IS NULL AND COALESCE(linkable_until, 0) <= $2
          AND id NOT IN (SELECT person_id FROM identities WHERE issuer = $1)";
}

impl Db {
    /// The addresses of each agent's approvers, in order.
    pub(crate) async fn approvers_seen_by(
        &self,
        viewer: Viewer,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
        let select = "SELECT agent_id, email FROM approvers JOIN people ON people.id = person_id";
        self.texts_by_agent(select, viewer).await
    }

    pub(crate) async fn embed_origins_seen_by(
        &self,
        viewer: Viewer,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
        self.texts_by_agent("SELECT agent_id, origin FROM embed_origins", viewer)
            .await
    }

    async fn texts_by_agent(
        &self,
        select: &'static str,
        viewer: Viewer,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
        let only = Conditions::new("TRUE").seen_by(viewer);
        let sql = format!("{select} WHERE {} ORDER BY 2", only.sql);
        let mut all = HashMap::<AgentId, Vec<String>>::new();
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        for (agent, text) in self.all(sql, only.args, read).await? {
            all.entry(agent).or_default().push(text);
        }
        Ok(all)
    }

    /// Each key, with its agent and its last use that has been saved.
    pub(crate) async fn key_uses(
        &self,
        viewer: Viewer,
    ) -> Result<Vec<(KeyId, AgentId, Option<Timestamp>)>> {
        let only = Conditions::new("TRUE").seen_by(viewer);
        let sql = format!(
            "SELECT id, agent_id, last_used_at FROM agent_keys WHERE {}",
            only.sql
        );
        let read = |row: &mut Row| Ok((row.take()?, row.take()?, row.take()?));
        self.all(sql, only.args, read).await
    }

    pub(crate) async fn unlinked_people(
        &self,
        issuer: &str,
        now: Timestamp,
    ) -> Result<Vec<Person>> {
        self.all(UNLINKED_PEOPLE, args![issuer, now], read_person)
            .await
    }

    pub(crate) async fn linked_people(&self, issuer: &str) -> Result<HashSet<PersonId>> {
        let linked = self.all(LINKED_PEOPLE, args![issuer], Row::take).await?;
        Ok(linked.into_iter().collect())
    }
}
