//! Going back to rules that were saved before.

use super::Policies;
use crate::domain::accounts::person::Person;
use crate::domain::policy::rules::RuleLists;
use crate::service::{Error, Result, access};
use crate::store::RulesOwner;
use crate::wire::SavedRules;

/// How many versions back a removed rule is looked for.
const RECENT_VERSIONS: u32 = 10;

impl Policies {
    /// Saves the kept version `number` as a new one, with every check that saving makes, if the
    /// present rules are as `expected`.
    pub(crate) async fn restore_rules(
        &self,
        person: &Person,
        owner: RulesOwner,
        number: u32,
        passkey: &str,
        expected: impl Fn(&RuleLists) -> bool,
    ) -> Result<SavedRules> {
        let before = number.saturating_add(1);
        let mut kept = self.store.rule_versions(owner, before, 1).await?;
        let kept = kept.pop().filter(|it| it.number == number);
        // `edit_rules` checks access first, so a stranger cannot learn which versions there are.
        let restore = |current: RuleLists| {
            let kept = kept.as_ref().ok_or(Error::NotFound("version"))?;
            if !expected(&current) {
                return Err(Error::Stale);
            }
            let mut lists = kept.lists.clone();
            // Saving rules with no `packs` would leave today's on.
            lists.packs = lists.packs.or(current.packs.map(|_| Vec::new()));
            Ok(lists)
        };
        self.edit_rules(person, owner, passkey, restore).await
    }

    /// The latest few versions of the rules as they would be shown, newest first.
    pub(crate) async fn recent_rules(
        &self,
        person: &Person,
        owner: RulesOwner,
    ) -> Result<Vec<RuleLists>> {
        if let RulesOwner::Agent(id) = owner {
            access::agent_seen_by(&self.store, person, id).await?;
        }
        let kept = self.store.rule_versions(owner, u32::MAX, RECENT_VERSIONS);
        let tidied = kept.await?.into_iter().map(|it| it.lists.tidied());
        Ok(tidied.flatten().collect())
    }
}
