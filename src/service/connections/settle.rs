//! Once a credential has been entered, no agent of its owner still waits for it.

use super::{Connections, Result};
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::answer::Choice;
use crate::domain::asks::answerer::Answerer;
use crate::domain::asks::ask::{Ask, AskState, State};
use crate::domain::asks::offers::Offers;
use crate::domain::base::id::PersonId;
use crate::domain::call::{Action, Kind};
use crate::domain::connections::connection::Connection;
use crate::service::access;
use crate::service::base::agent_tx::AgentTx;
use crate::store::AskSelector;
use crate::wire::AnswerRequest;

impl Connections {
    /// Follows a yes that entered a credential. That yes holds whatever happens here, so a failure
    /// is only logged, and leaves the other asks open.
    pub(in crate::service) async fn settle_alike(&self, person: &Person, answered: &Ask) {
        let is_yes = answered
            .state
            .answer()
            .is_some_and(|it| it.decision == Choice::Approve);
        if is_yes && matches!(answered.call.kind(), Kind::Connect | Kind::Credential) {
            let settled = self.settle_after(person, answered).await;
            settled.unwrap_or_else(|error| error.log());
        }
    }

    async fn settle_after(&self, person: &Person, answered: &Ask) -> Result<()> {
        let Some(agent) = self.store.agent(Viewer::Admin, answered.agent).await? else {
            return Ok(());
        };
        let vendor = answered.call.vendor().unwrap_or_default().to_owned();
        let person = person.clone();
        self.locks
            .with_agents(Some(agent.owner), move |tx, agents| async move {
                match tx.connection_to(agent.owner, &vendor).await? {
                    Some(connection) => settle(&agents, &person, &connection).await,
                    None => Ok(()),
                }
            })
            .await
    }

    /// The email address of the owner of the agent that made `ask`, if a yes to it takes a
    /// credential that `person` may neither enter nor take back.
    pub(crate) async fn who_must_enter(
        &self,
        person: &Person,
        ask: &Ask,
    ) -> Result<Option<String>> {
        if (ask.state.refusal().is_some() && ask.waiting_yes().is_none())
            || ask.call.auth_to_enter().is_none()
        {
            return Ok(None);
        }
        let agent = self.store.agent(Viewer::Admin, ask.agent).await?;
        let may_not = |owner: &PersonId| !access::may_manage_connections(person, *owner);
        let Some(owner) = agent.map(|it| it.owner).filter(may_not) else {
            return Ok(None);
        };
        Ok(self.store.person(owner).await?.map(|it| it.email))
    }
}

/// Gives `person`'s yes to each open ask of `agents` for the credential that they have entered.
pub(super) async fn settle(
    agents: &[AgentTx],
    person: &Person,
    connection: &Connection,
) -> Result<()> {
    let of_vendor = AskSelector::Vendor(connection.spec.vendor.clone());
    for locked in agents {
        locked.tx.act_as(&person.email);
        let (yes, _) =
            AnswerRequest::new(Choice::Approve).into_draft(&locked.locks.config.limits)?;
        let live = locked.tx.live_asks(locked.agent.id, &of_vendor).await?;
        for (id, _) in live.into_iter().filter(|(_, state)| *state == State::Open) {
            let mut ask = locked.ask(id).await?;
            if ask.state.refusal().is_none() && is_met_by(&ask, connection) {
                let offers = Offers::of(&ask.call, &ask.grounds.previews, &locked.policy, false);
                let answer =
                    yes.check(&ask.call, &offers, &Answerer::implied(person), locked.now)?;
                locked
                    .move_ask(&mut ask, AskState::Answered(answer))
                    .await?;
            }
        }
    }
    Ok(())
}

/// An ask that was made after the credential was entered wants another one.
fn is_met_by(ask: &Ask, connection: &Connection) -> bool {
    let wants_it = match &ask.call.action {
        Action::Connect(proposal) => proposal
            .check()
            .is_ok_and(|it| it.leads_as(&connection.spec)),
        Action::Credential { .. } => true,
        _ => false,
    };
    wants_it && ask.created_at <= connection.entered_at && connection.refused_at.is_none()
}
