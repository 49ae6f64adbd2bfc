//! The latest versions of the rules.

use super::RulesOwner;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::RuleLists;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    RULE_VERSIONS = "SELECT number, at, actor, lists FROM rule_versions WHERE owner = $1 AND number < $2 ORDER BY number DESC LIMIT $3";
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

impl Db {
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
        actor: &str,
        at: Timestamp,
    ) -> Result<u32> {
        let number = self.cell(KEEP_RULES, args![owner.key(), at, actor, json(lists)?]);
        let number: u32 = number.await?.unwrap_or(1);
        let dropped = args![owner.key(), number.saturating_sub(KEPT_VERSIONS)];
        self.execute(DELETE_EARLY_VERSIONS, dropped).await?;
        Ok(number)
    }

    /// Drops the versions that had been replaced before `time`.
    pub(crate) async fn delete_rule_versions_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_REPLACED_VERSIONS, args![time])
            .await
            .map(drop)
    }
}
