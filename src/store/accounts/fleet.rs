//! Pages of people and of groups, and what the lists show beside each item, read for a page at once.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::people::read_person;
use crate::domain::accounts::group::Member;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::{AgentId, KeyId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::{Conditions, at_most};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result};

statements! {
    LINKED_PEOPLE = "SELECT id FROM people CROSS JOIN identities
        WHERE person_id = id AND issuer = $1 AND email >= $2 AND email <= $3";
    GROUPS_OF_PEOPLE = "SELECT id, group_name FROM people CROSS JOIN group_members
        WHERE person_id = id AND (lapses_at IS NULL OR lapses_at > $1) AND email >= $2 AND email <= $3
        ORDER BY group_name";
    UNLINKED_PEOPLE = "SELECT id, email, admin, auditor, suspended_at FROM people
        WHERE suspended_at IS NULL AND COALESCE(linkable_until, 0) <= $2
          AND id NOT IN (SELECT person_id FROM identities WHERE issuer = $1)";
}

/// Keeps the rows of those `agents` that `viewer` may see.
fn of_agents(viewer: Viewer, agents: &RangeInclusive<AgentId>) -> Conditions {
    Conditions::new("TRUE")
        .and("agent_id >= ?", Some(agents.start()))
        .and("agent_id <= ?", Some(agents.end()))
        .seen_by(viewer)
}

impl Db {
    /// By address. Each has each of `words` in their address, or in the name of a group of theirs.
    pub(crate) async fn people_after(
        &self,
        words: &[&str],
        after: Option<&str>,
        most: Option<usize>,
    ) -> Result<Vec<Person>> {
        let only = Conditions::new("TRUE").and("email > ?", after);
        let has_word = "(replace(email, ?, '') <> email OR id IN (SELECT person_id FROM group_members
            WHERE group_name IN (SELECT name FROM person_groups WHERE replace(name, ?, '') <> name)))";
        let only = (words.iter()).fold(only, |only, word| only.and(has_word, Some(word)));
        let sql = format!(
            "SELECT id, email, admin, auditor, suspended_at FROM people WHERE {} ORDER BY email {}",
            only.sql,
            at_most(most)
        );
        self.all(sql, only.args, read_person).await
    }

    /// The groups of each person whose address is among `emails`, in order.
    pub(crate) async fn groups_of_people(
        &self,
        emails: &RangeInclusive<String>,
        now: Timestamp,
    ) -> Result<HashMap<PersonId, Vec<String>>> {
        let args = args![now, emails.start(), emails.end()];
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        let mut all = HashMap::<PersonId, Vec<String>>::new();
        for (person, group) in self.all(GROUPS_OF_PEOPLE, args, read).await? {
            all.entry(person).or_default().push(group);
        }
        Ok(all)
    }

    /// The name and the number of members of each group, or of each that `member` is in, by name.
    pub(crate) async fn groups_after(
        &self,
        member: Option<PersonId>,
        after: Option<&str>,
        most: Option<usize>,
        now: Timestamp,
    ) -> Result<Vec<(String, u32)>> {
        let members =
            "FROM group_members WHERE group_name = name AND (lapses_at IS NULL OR lapses_at > $1)";
        let mut only = Conditions::new("TRUE");
        only.args = args![now];
        let only = only.and("name > ?", after).and(
            "name IN (SELECT group_name FROM group_members
                WHERE person_id = ? AND (lapses_at IS NULL OR lapses_at > $1))",
            member,
        );
        let sql = format!(
            "SELECT name, (SELECT COUNT(*) {members}) FROM person_groups WHERE {} ORDER BY name {}",
            only.sql,
            at_most(most)
        );
        self.all(sql, only.args, Row::take_two).await
    }

    /// By address, without those who have lapsed.
    pub(crate) async fn members_after(
        &self,
        group: &str,
        after: Option<&str>,
        most: Option<usize>,
        now: Timestamp,
    ) -> Result<Vec<Member>> {
        let only = Conditions::new("person_id = id")
            .and("group_name = ?", Some(group))
            .and("(lapses_at IS NULL OR lapses_at > ?)", Some(now))
            .and("email > ?", after);
        // A cross join makes SQLite go through people in order, and stop once the page is full.
        let sql = format!(
            "SELECT id, email, admin, auditor, suspended_at, lapses_at FROM people CROSS JOIN group_members
             WHERE {} ORDER BY email {}",
            only.sql,
            at_most(most)
        );
        self.all(sql, only.args, |row| {
            Ok(Member {
                person: read_person(row)?,
                is_from_provider: row.take::<Option<Timestamp>>()?.is_some(),
            })
        })
        .await
    }

    /// The addresses of each agent's approvers, in order.
    pub(crate) async fn approvers_seen_by(
        &self,
        viewer: Viewer,
        agents: &RangeInclusive<AgentId>,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
        let select = "SELECT agent_id, email FROM approvers JOIN people ON people.id = person_id";
        self.texts_by_agent(select, of_agents(viewer, agents)).await
    }

    pub(crate) async fn embed_origins_seen_by(
        &self,
        viewer: Viewer,
        agents: &RangeInclusive<AgentId>,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
        let select = "SELECT agent_id, origin FROM embed_origins";
        self.texts_by_agent(select, of_agents(viewer, agents)).await
    }

    async fn texts_by_agent(
        &self,
        select: &'static str,
        only: Conditions,
    ) -> Result<HashMap<AgentId, Vec<String>>> {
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
        agents: &RangeInclusive<AgentId>,
    ) -> Result<Vec<(KeyId, AgentId, Option<Timestamp>)>> {
        let only = of_agents(viewer, agents);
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

    /// Those whose address is among `emails`.
    pub(crate) async fn linked_people(
        &self,
        issuer: &str,
        emails: &RangeInclusive<String>,
    ) -> Result<HashSet<PersonId>> {
        let args = args![issuer, emails.start(), emails.end()];
        let linked = self.all(LINKED_PEOPLE, args, Row::take).await?;
        Ok(linked.into_iter().collect())
    }
}
