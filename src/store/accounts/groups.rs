//! Groups, and the people whom the names in an approval stand for.

use crate::domain::accounts::group::Group;
use crate::domain::asks::tally::Named;
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::time::{DAY, Timestamp};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

statements! {
    GROUPS = "SELECT person_groups.name, email, lapses_at FROM person_groups
        LEFT JOIN group_members ON group_name = person_groups.name AND (lapses_at IS NULL OR lapses_at > $1)
        LEFT JOIN people ON people.id = person_id ORDER BY person_groups.name, email";
    INSERT_GROUP = "INSERT INTO person_groups (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    DELETE_GROUP = "DELETE FROM person_groups WHERE name = $1";
    ADD_MEMBER = "INSERT INTO group_members (group_name, person_id) VALUES ($1, $2)
        ON CONFLICT (group_name, person_id) DO UPDATE SET lapses_at = NULL, has_lapsed = 0";
    REMOVE_MEMBER = "DELETE FROM group_members
        WHERE group_name = $1 AND person_id = (SELECT id FROM people WHERE email = $2)";
    MARK_LAPSED_MEMBERS = "UPDATE group_members SET has_lapsed = 1 WHERE lapses_at <= $1 AND has_lapsed = 0";
    DELETE_LAPSED_MEMBERS = "DELETE FROM group_members WHERE lapses_at <= $1";
}

impl Db {
    /// By name, without the members who have lapsed.
    pub(crate) async fn groups(&self, now: Timestamp) -> Result<Vec<Group>> {
        let read = |row: &mut Row| Ok((row.take()?, row.take()?, row.take()?));
        let rows: Vec<(String, Option<String>, Option<Timestamp>)> =
            self.all(GROUPS, args![now], read).await?;
        let group = |rows: &[(String, Option<String>, Option<Timestamp>)]| Group {
            name: rows[0].0.clone(),
            members: rows.iter().filter_map(|it| it.1.clone()).collect(),
            from_provider: rows
                .iter()
                .filter_map(|it| it.2.and(it.1.clone()))
                .collect(),
        };
        Ok(rows
            .chunk_by(|one, other| one.0 == other.0)
            .map(group)
            .collect())
    }

    /// Who can vote under each of `names` for an ask of `agent`, or could after signing in again.
    pub(crate) async fn people_named(
        &self,
        names: &[String],
        agent: Option<AgentId>,
        now: Timestamp,
    ) -> Result<Vec<Named>> {
        let only = Conditions::new("auditor = 0 AND suspended_at IS NULL")
            .and(
                "of_agent IN ('', ?)",
                Some(agent.map(|it| it.to_string()).unwrap_or_default()),
            )
            .and_among("who", names);
        let sql = format!(
            "SELECT who, id, email, created_at, lapses_at FROM (
                SELECT 'group:' || group_name AS who, person_id, lapses_at, '' AS of_agent FROM group_members
                UNION ALL SELECT email, id, NULL, '' FROM people
                UNION ALL SELECT '*', id, NULL, '' FROM people WHERE admin = 1
                UNION ALL SELECT '*', owner_id, NULL, id FROM agents
                UNION ALL SELECT '*', person_id, NULL, agent_id FROM approvers
            ) AS names JOIN people ON id = person_id WHERE {}",
            only.sql
        );
        self.all(sql, only.args, |row| {
            Ok(Named {
                name: row.take()?,
                id: row.take()?,
                email: row.take()?,
                joined_at: row.take()?,
                has_lapsed: row.take::<Option<Timestamp>>()?.is_some_and(|it| it <= now),
            })
        })
        .await
    }
}

impl Tx {
    /// `false` if the name is taken.
    pub(crate) async fn insert_group(&self, name: &str, now: Timestamp) -> Result<bool> {
        Ok(self.count_changed(INSERT_GROUP, args![name, now]).await? == 1)
    }

    pub(crate) async fn delete_group(&self, name: &str) -> Result<()> {
        self.execute(DELETE_GROUP, args![name]).await
    }

    /// Makes `person` a member until an admin says otherwise.
    pub(crate) async fn add_member(&self, group: &str, person: PersonId) -> Result<()> {
        self.execute(ADD_MEMBER, args![group, person]).await
    }

    pub(crate) async fn remove_member(&self, group: &str, email: &str) -> Result<()> {
        self.execute(REMOVE_MEMBER, args![group, email]).await
    }

    /// Says whether any had newly lapsed. After a month without a sign-in they are forgotten.
    pub(crate) async fn mark_lapsed_members(&self, now: Timestamp) -> Result<bool> {
        let marked = self.count_changed(MARK_LAPSED_MEMBERS, args![now]).await?;
        self.execute(DELETE_LAPSED_MEMBERS, args![now - 30 * DAY])
            .await?;
        Ok(marked > 0)
    }
}
