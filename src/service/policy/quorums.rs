//! Checks the approvals of rules against the people and groups that there are.

use super::Policies;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::group;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::tally::eligible;
use crate::domain::policy::rules::{Approval, RuleLists, Rules, USUAL_PEOPLE};
use crate::service::{Error, Result, RulesOwner};
use crate::wire::Warning;

impl Policies {
    /// Refuses an approval that names no group there is, if it is among those `added` to `lists`.
    /// One that was saved before its group went is only warned of, so the rules can still be changed.
    pub(super) async fn check_groups(&self, lists: &RuleLists, added: &RuleLists) -> Result<()> {
        let is_new = |(_, it): &(usize, &Approval)| added.approvals().any(|(_, new)| new == *it);
        let new = Vec::from_iter(lists.approvals().filter(is_new));
        if new.is_empty() {
            return Ok(());
        }
        let groups = self.store.groups(self.clock.now()).await?;
        for (at, approval) in new {
            let is_unknown = |(_, name): &(&str, &str)| groups.iter().all(|it| it.name != *name);
            if let Some((field, name)) = approval.groups().find(is_unknown) {
                return Err(Error::invalid(
                    format!("escalate[{at}].approval.{field}"),
                    format!(
                        "names the group “{name}”, which does not exist. Make it first, in Settings, under Groups"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The approvals in the owner's `rules` that name nobody, or that too few could vote for, for any agent.
    pub(super) async fn unmeetable(
        &self,
        rules: &Rules,
        owner: RulesOwner,
    ) -> Result<Vec<Warning>> {
        let first_agents: Vec<Agent> = match owner {
            RulesOwner::All => {
                let first = self
                    .store
                    .agents_after(Viewer::Admin, None, &[], None, Some(2));
                first.await?.into_iter().map(|it| it.0).collect()
            }
            RulesOwner::Agent(_) => self.agents_bound_by(owner).await?,
        };
        let mut known: Vec<(&Approval, [Option<String>; 2])> = Vec::new();
        let mut warnings = Vec::new();
        for (at, entry) in rules.escalate.entries().iter().enumerate() {
            let Some(approval) = entry.approval.as_deref().filter(|it| !it.is_by_user()) else {
                continue;
            };
            let found = known.iter().find(|it| it.0 == approval);
            let problems = match found.map(|it| it.1.clone()) {
                Some(problems) => problems,
                None => {
                    let problems = [
                        self.problem_with(approval, owner).await?,
                        self.problem_with_passkeys(approval, &first_agents).await?,
                    ];
                    known.push((approval, problems.clone()));
                    problems
                }
            };
            for message in problems.into_iter().flatten() {
                warnings.push(Warning::new(format!("escalate[{at}]"), message));
            }
        }
        Ok(warnings)
    }

    async fn problem_with(&self, approval: &Approval, owner: RulesOwner) -> Result<Option<String>> {
        let (now, needed) = (self.clock.now(), approval.needed());
        let names = Vec::from_iter(approval.names(u64::MAX).map(str::to_owned));
        let mut people = self.store.people_named(&names, None, now).await?;
        let is_empty =
            |name: &&String| *name != USUAL_PEOPLE && people.iter().all(|it| it.name != **name);
        let nobody =
            names
                .iter()
                .find(is_empty)
                .map(|name| match name.strip_prefix(group::PREFIX) {
                    Some(name) => format!(
                        "Nobody in the group “{name}” can vote: it is empty, or has been deleted."
                    ),
                    None => format!(
                        "{name} cannot vote: they have no account, or are suspended or an auditor."
                    ),
                });
        // An agent can only add voters, or take away its owner.
        if eligible(approval, &people, &[], 0).len() >= needed + usize::from(approval.bars_owner())
        {
            return Ok(nobody);
        }
        let agents = self.agents_bound_by(owner).await?;
        // Rules for all agents are checked even while there is no agent.
        let for_none = (agents.is_empty() && !approval.by.is_empty()).then_some(None);
        for agent in Vec::from_iter(agents.iter().map(Some).chain(for_none)) {
            if approval.by.is_empty() {
                people = self
                    .store
                    .people_named(&names, agent.map(|it| it.id), now)
                    .await?;
            }
            let owners = Vec::from_iter(agent.map(|it| it.owner));
            let could = |waited| eligible(approval, &people, &owners, waited).len();
            if could(0) < needed {
                let whose = agent
                    .map(|it| format!(" for {}", it.name))
                    .unwrap_or_default();
                let effect = match could(u64::MAX) < needed {
                    true => "so no such call can be approved",
                    false => "so each such call must wait until more people are added",
                };
                let few = format!(
                    "A rule needs {approval}, but {} can vote{whose}, {effect}.",
                    could(0)
                );
                let nobody = nobody.map(|it| format!(" {it}")).unwrap_or_default();
                return Ok(Some(format!("{few}{nobody}")));
            }
        }
        Ok(nobody)
    }
}
