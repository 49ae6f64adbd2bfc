//! An agent's callback: setting it, and queueing what it is told.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Error, Result, access};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, AskId, DeliveryId};
use crate::domain::connections::connection::vault::{self, Binding};
use crate::domain::notify::callback::{Callback, RETRIED_FOR, without_credentials};
use crate::domain::notify::channel::{ChannelType, Endpoint};
use crate::outbound::egress::EgressClient;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::alarm::Alarm;
use crate::service::{Clock, Config};
use crate::store::{Db, Store, Tx};
use crate::wire::{CallbackView, DeliveryView, NewCallback};

#[derive(Clone)]
pub struct Callbacks {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) alarm: Arc<Alarm>,
    pub(super) egress: Arc<EgressClient>,
    pub(super) locks: Arc<AgentLocks>,
}

impl Callbacks {
    pub(crate) async fn callback(
        &self,
        person: &Person,
        agent: AgentId,
    ) -> Result<Option<CallbackView>> {
        access::check_agent_manager(
            person,
            &access::agent_seen_by(&self.store, person, agent).await?,
        )?;
        match self.store.callback(agent).await? {
            Some(callback) => self
                .describe_callback(&self.store, callback)
                .await
                .map(Some),
            None => Ok(None),
        }
    }

    /// How many of the messages that are still kept have failed to arrive.
    pub(crate) async fn undelivered(&self, agent: AgentId) -> Result<u32> {
        Ok(self.store.failed_deliveries(agent).await?.1)
    }

    /// Whether word of `ask` has failed to arrive, or is yet to be sent where the latest attempt failed.
    pub(crate) async fn is_failing(&self, agent: AgentId, ask: AskId) -> Result<bool> {
        let latest = self.store.latest_deliveries(agent).await?;
        let own = latest.iter().find(|it| it.ask == Some(ask));
        let telling = own
            .filter(|it| it.attempted_at.is_some())
            .or_else(|| latest.iter().max_by_key(|it| (it.attempted_at, &it.id)));
        Ok(telling.is_some_and(|it| it.error.is_some()))
    }

    /// The view holds a new signing secret, which is never shown again. Any earlier one stops signing.
    pub(crate) async fn set_callback(
        &self,
        person: &Person,
        agent: AgentId,
        new: NewCallback,
    ) -> Result<CallbackView> {
        let this = self.clone();
        let set = self
            .locks
            .as_person(person, agent, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                let tx = &locked.tx;
                let endpoint = Endpoint::new(ChannelType::Webhook, &new.url.0, None)?;
                (this.egress.check(endpoint.url()))
                    .map_err(|why| Error::invalid("url", format!("cannot be used: {why}")))?;
                let callback = Callback {
                    agent,
                    address: endpoint.address(),
                    endpoint: vault::seal(&this.config.keys, &Binding::callback(agent), &endpoint),
                    created_at: locked.now,
                };
                let before = tx.callback(agent).await?;
                tx.save_callback(&callback, person.id).await?;
                let (before, after) = (on_record(before.as_ref()), on_record(Some(&callback)));
                locked.record_change(
                    &person,
                    "set the callback, with a new secret",
                    before,
                    after,
                );
                let mut view = this.describe_callback(tx, callback).await?;
                if let Endpoint::Webhook { secret, .. } = endpoint {
                    view.secret = Some(secret);
                }
                Ok(view)
            });
        set.await.inspect(|_| self.alarm.ring(agent))
    }

    /// What it had still to send is dropped.
    pub(crate) async fn remove_callback(&self, person: &Person, agent: AgentId) -> Result<()> {
        self.locks
            .as_person(person, agent, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                if let Some(callback) = locked.tx.callback(agent).await? {
                    locked.tx.delete_callback(agent).await?;
                    let before = on_record(Some(&callback));
                    locked.record_change(&person, "removed the callback", before, Value::Null);
                }
                Ok(())
            })
            .await
    }

    /// Sends a message now, whatever became of it, and tries for another day.
    pub(crate) async fn resend_callback(
        &self,
        person: &Person,
        agent: AgentId,
        id: DeliveryId,
    ) -> Result<()> {
        let queued = self
            .locks
            .as_person(person, agent, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                if !locked
                    .tx
                    .requeue_delivery(agent, id, locked.now + RETRIED_FOR)
                    .await?
                {
                    return Err(Error::NotFound("delivery"));
                }
                let which = json!({ "delivery": id });
                locked.record_change(&person, "sent a callback again", Value::Null, which);
                Ok(())
            });
        queued.await.inspect(|()| self.alarm.ring(agent))
    }

    /// Encrypts every callback under the current secret, so that earlier ones can be dropped.
    pub(super) async fn reseal_callbacks(&self) -> Result<()> {
        for callback in self.store.all_callbacks().await? {
            match vault::reseal(&self.config.keys, &callback.binding(), &callback.endpoint) {
                Ok(None) => {}
                Ok(Some(sealed)) => {
                    let save =
                        move |tx: Tx| async move { tx.reseal_callback(&callback, &sealed).await };
                    self.store.write(save).await?;
                }
                Err(_) => tracing::warn!(agent = %callback.agent, "a callback cannot be decrypted"),
            }
        }
        Ok(())
    }

    async fn describe_callback(&self, db: &Db, callback: Callback) -> Result<CallbackView> {
        let mut deliveries = db.latest_deliveries(callback.agent).await?;
        let (mut failed, undelivered) = db.failed_deliveries(callback.agent).await?;
        failed.retain(|it| deliveries.last().is_some_and(|oldest| it.id < oldest.id));
        deliveries.append(&mut failed);
        let deliveries = deliveries.into_iter();
        let endpoint =
            vault::open::<Endpoint>(&self.config.keys, &callback.binding(), &callback.endpoint);
        let now = self.clock.now();
        Ok(CallbackView {
            url: endpoint.map_or(callback.address, |it| without_credentials(it.url())),
            created_at: callback.created_at,
            secret: None,
            undelivered,
            deliveries: (deliveries.map(|it| DeliveryView::new(it, now).map_err(Error::Internal)))
                .collect::<Result<_>>()?,
        })
    }
}

fn on_record(callback: Option<&Callback>) -> Value {
    callback.map_or(Value::Null, |it| json!({ "callback": it.address }))
}
