//! How much of each of an agent's budgets is used.

use std::collections::HashMap;

use super::Policies;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::domain::policy::rules::{Entry, Period};
use crate::domain::policy::spending::Usage;
use crate::service::{Result, access};
use crate::store::RulesOwner;

/// An account does not say whose it is, so this many of the latest users are tried.
const MOST_USERS: u32 = 2000;

/// What one agent has spent.
#[derive(Default)]
pub(crate) struct BudgetUse {
    spent: HashMap<Period, HashMap<String, Usage>>,
    users: Vec<String>,
    /// The rules for all agents that have a budget.
    pub shared: Vec<Entry>,
}

impl BudgetUse {
    /// What the calls of `user`, or of no user, have taken from the budget of `entry`.
    pub fn of(&self, entry: &Entry, user: Option<&str>) -> Usage {
        let accounts = entry.budget.as_ref().and_then(|it| self.spent.get(&it.per));
        let usage = accounts.and_then(|it| it.get(&entry.account(user)));
        usage.copied().unwrap_or_default()
    }

    /// Each user who has taken from a budget that is counted for each. `None` is the calls with no user.
    pub(crate) fn by_user(&self, entry: &Entry) -> Vec<(Option<&str>, Usage)> {
        let users = self.users.iter().map(|it| Some(it.as_str())).chain([None]);
        let used = users.map(|user| (user, self.of(entry, user)));
        used.filter(|it| it.1.calls > 0).collect()
    }
}

impl Policies {
    pub(crate) async fn budget_use(&self, person: &Person, agent: AgentId) -> Result<BudgetUse> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        let now = self.clock.now();
        let policy = self.compiled.of(&self.store, &agent).await?;
        let for_all = self.compiled.rules_of(&self.store, RulesOwner::All).await?;
        let own = RulesOwner::Agent(agent.id);
        let own = self.compiled.rules_of(&self.store, own).await?;
        let entries = (for_all.allow.budgeted())
            .chain(own.allow.budgeted())
            .chain(policy.standing().iter().map(|it| &it.entry));
        let budgets = Vec::from_iter(entries.filter_map(|it| it.budget.as_ref()));

        let mut used = BudgetUse::default();
        for &per in Period::ALL {
            if budgets.iter().any(|it| it.per == per) {
                let spent = self.store.spent_by_account(agent.id, now - per.duration());
                used.spent.insert(per, spent.await?.into_iter().collect());
            }
        }
        let for_each = budgets.iter().filter(|it| it.each.is_some());
        let longest = for_each.map(|it| it.per.duration()).max();
        if let Some(span) = longest {
            let users = self.store.latest_users(agent.id, now - span, MOST_USERS);
            used.users = users.await?;
        }
        used.shared = for_all.allow.budgeted().cloned().collect();
        Ok(used)
    }
}
