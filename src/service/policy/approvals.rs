//! An agent's standing answers and halts, as people manage them.

use serde_json::{Value, json};

use super::Policies;
use super::screening::Screening;
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::text::shorten;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::{Effect, EntryType};
use crate::domain::policy::standing::StandingAnswer;
use crate::domain::policy::{Halt, Policy};
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result, access};

impl Policies {
    /// Newest first.
    pub async fn approvals(&self, person: &Person, agent: AgentId) -> Result<Vec<StandingAnswer>> {
        Ok(self.approvals_and_acquires(person, agent).await?.0)
    }

    /// The agent's standing answers, and apart from those the yeses that let the agent use a connection.
    pub(crate) async fn approvals_and_acquires(
        &self,
        person: &Person,
        agent: AgentId,
    ) -> Result<(Vec<StandingAnswer>, Vec<StandingAnswer>)> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        let standing = self.store.standing(agent.id).await?.into_iter();
        let live = standing.filter(|it| it.is_live(self.clock.now()));
        Ok(live.partition(|it| it.entry.kind != EntryType::Acquire))
    }

    pub async fn withdraw(&self, person: &Person, agent: AgentId, id: ApprovalId) -> Result<()> {
        self.withdraw_standing(person, agent, id).await.map(drop)
    }

    /// Withdraws a standing answer, and gives what was withdrawn.
    pub(crate) async fn withdraw_standing(
        &self,
        person: &Person,
        agent: AgentId,
        id: ApprovalId,
    ) -> Result<StandingAnswer> {
        let found = self.find_standing(person, agent, id).await?;
        let session = found.session.as_deref();
        let screening = self.screen_answers(agent, &found.entry, session).await?;
        self.locks
            .as_person(person, agent, move |mut locked, person| async move {
                locked.screening = screening;
                let standing = locked.approval(id)?;
                locked.withdraw_as(&person, &standing).await?;
                Ok(standing)
            })
            .await
    }

    async fn find_standing(
        &self,
        person: &Person,
        agent: AgentId,
        id: ApprovalId,
    ) -> Result<StandingAnswer> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        let policy = self.compiled.of(&self.store, &agent).await?;
        live_standing(&policy, id, self.clock.now())
    }

    /// The standing answers that were given on the card of `ask`, and still hold.
    pub(crate) async fn standing_of(&self, ask: &Ask) -> Result<Vec<StandingAnswer>> {
        let Some(own) = ask.state.answer().and_then(|it| it.approval) else {
            return Ok(Vec::new());
        };
        let given = self.store.standing_from(ask.agent, ask.id).await?;
        let mut standing = self.store.standing(ask.agent).await?;
        standing.retain(|it| {
            it.is_live(self.clock.now())
                && (it.id == own || given.iter().any(|(id, _)| *id == it.id))
        });
        Ok(standing)
    }

    pub(crate) async fn set_ask_every_time(
        &self,
        person: &Person,
        agent: AgentId,
        id: ApprovalId,
        on: bool,
    ) -> Result<StandingAnswer> {
        let entry = self.find_standing(person, agent, id).await?.entry;
        let screening = match on {
            true => self.screen_answers(agent, &entry.widened(), None).await?,
            false => Screening::None,
        };
        self.locks
            .as_person(person, agent, move |mut locked, person| async move {
                locked.screening = screening;
                let before = locked.approval(id)?;
                if before.effect != Effect::Allow
                    || matches!(entry.kind, EntryType::McpServer | EntryType::Acquire)
                {
                    return Err(Error::invalid(
                        "ask_every_time",
                        "applies only to an approved tool or command",
                    ));
                }
                let position = if on { "on" } else { "off" };
                let name = shorten(&entry.pattern, 200);
                locked.record_change(
                    &person,
                    format!("turned Ask every time {position} for {name}"),
                    json!({ "ask_every_time": before.ask_every_time }),
                    json!({ "ask_every_time": on }),
                );
                locked.set_switch(&entry, on).await?;
                locked.approval(id)
            })
            .await
    }

    pub(crate) async fn halts(&self, person: &Person, agent: AgentId) -> Result<Vec<Halt>> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        Ok(self.store.halts(agent.id).await?)
    }

    pub(crate) async fn lift_halts(&self, person: &Person, agent: AgentId) -> Result<()> {
        self.locks
            .as_person(person, agent, move |mut locked, person| async move {
                if locked.tx.delete_halts(agent).await? > 0 {
                    locked.record_change(
                        &person,
                        "lifted the halts",
                        json!({ "halted": true }),
                        json!({ "halted": false }),
                    );
                    locked.policy_changed().await?;
                }
                Ok(())
            })
            .await
    }
}

impl AgentTx {
    /// Withdraws `standing`, and records that `person` did.
    pub(crate) async fn withdraw_as(
        &mut self,
        person: &Person,
        standing: &StandingAnswer,
    ) -> Result<()> {
        let words = shorten(&standing.summary(), 200);
        let before = json!({ "standing": [words], "given_by": standing.decided_by });
        self.record_change(person, format!("withdrew: {words}"), before, Value::Null);
        self.withdraw(standing).await
    }

    fn approval(&self, id: ApprovalId) -> Result<StandingAnswer> {
        live_standing(&self.policy, id, self.now)
    }
}

fn live_standing(policy: &Policy, id: ApprovalId, now: Timestamp) -> Result<StandingAnswer> {
    let mut standing = policy.standing().iter();
    let found = standing.find(|it| it.id == id && it.is_live(now));
    found.cloned().ok_or(Error::NotFound("standing answer"))
}
