//! Guards the rules that ask for a passkey, and warns of those that nobody could meet.

use super::Policies;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::tally::eligible;
use crate::domain::policy::rules::{Approval, RuleLists};
use crate::service::{Result, RulesOwner};

impl Policies {
    /// Refuses a change that loosens such a rule, as it drops `removed` and leaves `after`, unless `reply` confirms just that.
    pub(super) async fn check_loosening(
        &self,
        person: &Person,
        owner: RulesOwner,
        (removed, after): (&RuleLists, &RuleLists),
        reply: &str,
    ) -> Result<()> {
        if removed.passkey_rules_lost_in(after).next().is_none() {
            return Ok(());
        }
        let since = self.store.passkey_rules_since(Some(owner)).await?;
        let text = format!(
            "change the rules of {} without {} to {}",
            owner.key(),
            removed.tag(),
            after.tag()
        );
        self.passkeys
            .check_loosening(person, since, text, reply)
            .await
    }

    pub(super) async fn problem_with_passkeys(
        &self,
        approval: &Approval,
        agents: &[Agent],
    ) -> Result<Option<String>> {
        if !approval.needs_passkey() {
            return Ok(None);
        }
        let Some(host) = self.passkeys.host() else {
            return Ok(Some(
                "A rule asks for a passkey, so no such call can be approved: passkeys need a public URL with a host name, over https or at localhost.".to_owned(),
            ));
        };
        // Rules for all agents are checked for the admins and those whom they name.
        let agent = agents.first().filter(|_| agents.len() == 1);
        let names = Vec::from_iter(approval.names(u64::MAX).map(str::to_owned));
        let people = self
            .store
            .people_named(&names, agent.map(|it| it.id), self.clock.now())
            .await?;
        let voters = eligible(
            approval,
            &people,
            &Vec::from_iter(agent.map(|it| it.owner)),
            u64::MAX,
        );
        let holders = self.store.passkey_holders(host).await?;
        let holders = voters.iter().filter(|it| holders.contains(*it)).count();
        let who = match (holders, agent.is_none() && approval.by.is_empty()) {
            (0, false) => "nobody who may vote has one",
            (0, true) => "no admin has one",
            (_, false) => "too few of those who may vote have one",
            (_, true) => "too few admins have one",
        };
        Ok((holders < approval.needed()).then(|| {
            format!(
                "A rule asks for a passkey, and {who}. They add one under Settings, then Devices. It counts after a day, or once an admin with an older one confirms it."
            )
        }))
    }
}
