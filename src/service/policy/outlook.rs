//! What happens next to calls like one that was answered, withdrawn or ruled on.

use super::Policies;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::AgentId;
use crate::domain::call::Call;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::rules::{Effect, Entry, Rules, Side};
use crate::domain::policy::standing::StandingAnswer;
use crate::service::{Result, access};
use crate::store::RulesOwner;
use crate::wire::{Explanation, Forecast, Warning};

/// The gate's word on the next such call.
#[derive(Debug, Clone)]
pub(crate) struct Outlook {
    pub explanation: Explanation,
    /// If it would ask: the rules and standing yeses that let some calls of that name go all the same.
    pub exceptions: Vec<Entry>,
}

impl Policies {
    /// What happens when the agent next sends the very call of `ask`, after whatever answer waits.
    /// `None` if the agent is deleted or the arguments have been removed.
    pub(crate) async fn outlook_for_ask(
        &self,
        person: &Person,
        ask: &Ask,
    ) -> Result<Option<Explanation>> {
        let agent = self.store.agent(person.viewer(), ask.agent).await?;
        let Some(agent) = agent.filter(|it| !it.deleted && !ask.arguments_were_removed()) else {
            return Ok(None);
        };
        let analysed = self.shares.analyse(ask.call.clone()).await?;
        // A later ask for the same call may be open, or have its answer waiting.
        self.forecast(&agent, &analysed, |live| live.id != ask.id, false)
            .await
            .map(Some)
    }

    /// What happens to the calls that `standing` covers, or covered.
    pub(crate) async fn outlook_for_standing(
        &self,
        person: &Person,
        standing: &StandingAnswer,
    ) -> Result<Outlook> {
        let agent = access::agent_seen_by(&self.store, person, standing.agent).await?;
        let call = standing.example();
        let explanation = self.forecast_afresh(&agent, call.clone()).await?;
        let mut exceptions = Vec::new();
        if matches!(explanation.decision, Forecast::Ask | Forecast::Rate)
            && explanation.entry.is_none()
        {
            for owner in [RulesOwner::All, RulesOwner::Agent(agent.id)] {
                let rules = self.compiled.rules_of(&self.store, owner).await?;
                exceptions.extend(limits_on(&rules, &call).into_iter().map(|(_, it)| it));
            }
            let policy = self.compiled.of(&self.store, &agent).await?;
            let passes_some = |it: &&StandingAnswer| {
                it.effect == Effect::Allow
                    && it.is_live(self.clock.now())
                    && it.entry.shares_name(&standing.entry)
                    && !it.ask_every_time
            };
            let others = policy.standing().iter().filter(passes_some);
            exceptions.extend(others.map(|it| it.entry.clone()));
        }
        Ok(Outlook {
            explanation,
            exceptions,
        })
    }

    /// What would happen to `call` if it had no ask.
    async fn forecast_afresh(&self, agent: &Agent, call: Call) -> Result<Explanation> {
        let analysed = self.shares.analyse(call).await?;
        self.forecast(agent, &analysed, |_| false, false).await
    }

    /// The standing yeses that pass what a limit in the owner's `rules` would not.
    pub(in crate::service) async fn useless_limits(
        &self,
        rules: &Rules,
        owner: RulesOwner,
    ) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        let narrows = |it: &Entry| !it.when.is_empty() || it.budget.is_some();
        if !(rules.allow.entries().iter()).any(|it| narrows(it) || it.host.is_some()) {
            return Ok(warnings);
        }
        for yes in self.store.standing_yeses(owner).await? {
            let call = yes.example();
            let is_limit = |(_, it): &(usize, Entry)| {
                narrows(it) || (it.host.is_some() && yes.entry.host.is_none())
            };
            let Some((at, _)) = limits_on(rules, &call).into_iter().find(is_limit) else {
                continue;
            };
            let Some(agent) = self.store.live_agent(yes.agent).await? else {
                continue;
            };
            let next = self.forecast_afresh(&agent, call).await?;
            if (next.decision, next.stage) == (Forecast::Approve, Stage::Standing) {
                warnings.push(useless_limit(at, agent.id, &agent.name, &yes));
            }
        }
        Ok(warnings)
    }
}

/// The allow rules that name what `call` runs, with their positions.
fn limits_on(rules: &Rules, call: &Call) -> Vec<(usize, Entry)> {
    let named = rules.allow.naming(call, Side::Allow).into_iter();
    named
        .map(|at| (at, rules.allow.entries()[at].clone()))
        .collect()
}

fn useless_limit(at: usize, agent: AgentId, name: &str, yes: &StandingAnswer) -> Warning {
    Warning {
        position: format!("allow[{at}]"),
        message: format!(
            "This limit does not hold for {name}: {} gave a standing yes for {}, so calls beyond the limit pass too. Withdraw that yes to make the limit count.",
            yes.decided_by, yes.entry
        ),
        agent_id: Some(agent),
        approval_id: Some(yes.id),
    }
}
