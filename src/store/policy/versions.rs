//! The latest versions of the rules.

use super::RulesOwner;
use crate::domain::audit::rule_changes::RuleChanges;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::RuleLists;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    RULE_VERSIONS = "SELECT number, at, actor, lists FROM rule_versions WHERE owner = $1 AND number < $2 ORDER BY number DESC LIMIT $3";
    SAVES_OF_RULES = "SELECT number, at, actor, words FROM rule_versions LEFT JOIN rule_changes USING (owner, number)
        WHERE owner = $1 AND number < $2 ORDER BY number DESC LIMIT $3";
    KEEP_RULE_CHANGES = "INSERT INTO rule_changes (owner, number, words) VALUES ($1, $2, $3)";
    DELETE_EARLY_RULE_CHANGES = "DELETE FROM rule_changes WHERE EXISTS (SELECT 1 FROM rule_versions AS it
        WHERE it.owner = rule_changes.owner AND it.number = rule_changes.number AND it.at < $1)";
    KEEP_RULES = "INSERT INTO rule_versions (owner, number, at, actor, lists)
        SELECT $1, COALESCE(MAX(number), 0) + 1, $2, $3, $4 FROM rule_versions WHERE owner = $1 RETURNING number";
    DELETE_EARLY_VERSIONS =
        "DELETE FROM rule_versions WHERE owner = $1 AND number <= $2";
    DELETE_REPLACED_VERSIONS = "DELETE FROM rule_versions WHERE EXISTS
        (SELECT 1 FROM rule_versions AS later WHERE later.owner = rule_versions.owner
            AND later.number = rule_versions.number + 1 AND later.at < $1)";
}

/// How many versions of one set of rules are kept.
const KEPT_VERSIONS: u32 = 100;

pub(crate) struct KeptRules {
    pub number: u32,
    pub at: Option<Timestamp>,
    pub actor: Option<String>,
    pub lists: RuleLists,
}

/// A version, without its rules.
pub(crate) struct Save {
    pub number: u32,
    pub at: Option<Timestamp>,
    pub actor: Option<String>,
    /// `None` if that was not kept, or is as old as the versions that have been dropped.
    pub changes: Option<RuleChanges>,
}

impl Db {
    /// Up to `limit` saves that are numbered below `before`, newest first.
    pub(crate) async fn saves_of_rules(
        &self,
        owner: RulesOwner,
        before: u32,
        limit: u32,
    ) -> Result<Vec<Save>> {
        let read = |row: &mut Row| {
            Ok(Save {
                number: row.take()?,
                at: row.take()?,
                actor: row.take()?,
                changes: (row.take::<Option<String>>()?)
                    .and_then(|it| serde_json::from_str(&it).ok()),
            })
        };
        self.all(SAVES_OF_RULES, args![owner.key(), before, limit], read)
            .await
    }

    /// Up to `limit` versions that are numbered below `before`, newest first.
    pub(crate) async fn rule_versions(
        &self,
        owner: RulesOwner,
        before: u32,
        limit: u32,
    ) -> Result<Vec<KeptRules>> {
        let read = |row: &mut Row| {
            Ok(KeptRules {
                number: row.take()?,
                at: row.take()?,
                actor: row.take()?,
                lists: row.take_json()?,
            })
        };
        self.all(RULE_VERSIONS, args![owner.key(), before, limit], read)
            .await
    }
}

impl Tx {
    /// Keeps `lists` as the owner's next version, and gives its number.
    pub(crate) async fn keep_rules(
        &self,
        owner: RulesOwner,
        lists: &RuleLists,
        changes: &RuleChanges,
        actor: &str,
        at: Timestamp,
    ) -> Result<u32> {
        let number = self.cell(KEEP_RULES, args![owner.key(), at, actor, json(lists)?]);
        let number: u32 = number.await?.unwrap_or(1);
        let words = args![owner.key(), number, json(changes)?];
        self.execute(KEEP_RULE_CHANGES, words).await?;
        let dropped = args![owner.key(), number.saturating_sub(KEPT_VERSIONS)];
        self.execute(DELETE_EARLY_VERSIONS, dropped).await?;
        Ok(number)
    }

    /// Drops the versions that had been replaced before `time`.
    pub(crate) async fn delete_rule_versions_before(&self, time: Timestamp) -> Result<()> {
        // What a version removed is part of the one before it.
        self.execute(DELETE_EARLY_RULE_CHANGES, args![time]).await?;
        self.execute(DELETE_REPLACED_VERSIONS, args![time]).await
    }
}
