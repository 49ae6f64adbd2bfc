//! The groups that a person joins by an invitation, or through the sign-in provider.

use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

statements! {
    JOINABLE_GROUPS = "SELECT name FROM person_groups ORDER BY name";
    MEMBERSHIPS_OF = "SELECT group_name FROM group_members
        WHERE person_id = $1 AND (lapses_at IS NULL OR lapses_at > $2) ORDER BY group_name";
    DELETE_PROVIDED_MEMBERSHIPS = "DELETE FROM group_members WHERE person_id = $1 AND lapses_at IS NOT NULL";
    ADD_MEMBERSHIP = "INSERT INTO group_members (group_name, person_id, lapses_at)
        SELECT name, CAST($2 AS TEXT), CAST($3 AS BIGINT) FROM person_groups WHERE name = $1
        ON CONFLICT DO NOTHING";
}

impl Db {
    /// In order.
    pub(crate) async fn joinable_groups(&self) -> Result<Vec<String>> {
        self.all(JOINABLE_GROUPS, args![], Row::take).await
    }

    /// The names of the groups that the person is in, in order.
    pub(crate) async fn memberships_of(
        &self,
        person: PersonId,
        now: Timestamp,
    ) -> Result<Vec<String>> {
        self.all(MEMBERSHIPS_OF, args![person, now], Row::take)
            .await
    }
}

impl Tx {
    /// Those that an admin gave stay.
    pub(crate) async fn delete_provided_memberships(&self, person: PersonId) -> Result<()> {
        self.execute(DELETE_PROVIDED_MEMBERSHIPS, args![person])
            .await
    }

    /// Does nothing if there is no such group, or the person is in it already.
    pub(crate) async fn add_membership(
        &self,
        person: PersonId,
        group: &str,
        lapses_at: Option<Timestamp>,
    ) -> Result<()> {
        self.execute(ADD_MEMBERSHIP, args![group, person, lapses_at])
            .await
    }
}
