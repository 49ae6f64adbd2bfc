//! Sends a request that may go, and asks for a new credential if the vendor refuses the stored one.

use std::sync::OnceLock;
use std::time::Duration;

use super::Toolbox;
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::CloseReason;
use crate::domain::audit::decision::Report;
use crate::domain::base::id::{ConnectionId, DecisionId};
use crate::domain::call::{Action, Call};
use crate::domain::connections::connection::{
    Blanker, Connection, ConnectionFacts, Credential, Scheme,
};
use crate::domain::connections::toolbox::{VendorRequest, VendorResult};
use crate::domain::policy::outcome::Status;
use crate::outbound::vendor::{self, VendorError};
use crate::service::connections::tokens::Blocked;
use crate::service::{Claim, Error, Result, SMALL};
use crate::store::Tx;
use crate::wire::{AskView, Handling, Reply};

pub(super) struct Sending {
    pub agent: Agent,
    /// The connection that the request was shown with. It goes with no other's credential.
    pub connection: ConnectionId,
    pub request: VendorRequest,
    pub unattended: bool,
    /// The `Idempotency-Key` to keep the result under.
    pub key: Option<String>,
    /// The decision that let it go.
    pub decision: Option<DecisionId>,
}

pub(super) struct Sent {
    pub result: VendorResult,
    pub message: String,
    pub credential_ask: Option<Box<AskView>>,
    /// The room that a long reply takes.
    _room: Option<Claim>,
}

impl From<VendorResult> for Sent {
    fn from(result: VendorResult) -> Self {
        Self {
            message: result.message(),
            result,
            credential_ask: None,
            _room: None,
        }
    }
}

impl Toolbox {
    /// It runs to its end even if the caller goes away, so that no new token and no result is lost.
    pub(super) async fn send(&self, sending: Sending) -> Result<Sent> {
        let this = self.clone();
        Ok(self
            .tasks
            .spawn(async move { this.send_and_record(sending).await })
            .await?)
    }

    /// Once the request has gone, a failure here is only logged: an error would invite a retry.
    async fn send_and_record(&self, sending: Sending) -> Sent {
        let (room, began) = (OnceLock::new(), self.clock.now());
        let (result, refusing) = self.exchange(&sending, &room).await;
        if let Some(why) = result.failure() {
            let id = sending.connection;
            let noted = self
                .store
                .write(move |tx| async move { Ok(tx.set_failure(id, began, &why).await?) });
            noted.await.unwrap_or_else(|error: Error| error.log());
        }
        let (agent, key, decision) = (sending.agent.id, sending.key.clone(), sending.decision);
        let (report, kept) = (Report::of_vendor(&result, self.clock.now()), result.clone());
        let saved = self.store.write(move |tx| async move {
            if let Some(decision) = decision {
                tx.set_report(decision, &report).await?;
            }
            if let Some(key) = key {
                tx.save_run_result(agent, &key, &kept).await?;
            }
            Ok(())
        });
        saved.await.unwrap_or_else(|error: Error| error.log());
        let mut sent = Sent {
            _room: room.into_inner(),
            ..Sent::from(result)
        };
        if let Some(connection) = refusing {
            match self
                .ask_for_credential(&sending, connection, sent.result.gist())
                .await
            {
                Ok(reply) => sent.add(reply),
                Err(error) => error.log(),
            }
        }
        sent
    }

    /// What came of the request, and the connection if its credential needs a person.
    async fn exchange(
        &self,
        sending: &Sending,
        room: &OnceLock<Claim>,
    ) -> (VendorResult, Option<Connection>) {
        let mut blanker = Blanker::default();
        let mut refusal: Option<(i64, VendorResult)> = None;
        loop {
            let refused = refusal.as_ref().map(|(generation, _)| *generation);
            let (connection, credential) =
                match self.connections.usable(sending.connection, refused).await {
                    Ok(usable) => usable,
                    Err(blocked) => {
                        let (why, refusing) = match blocked {
                            Blocked::Revoked => (CloseReason::Revoked.in_words().to_owned(), None),
                            Blocked::NeedsPerson(connection, why) => (why, Some(*connection)),
                            Blocked::ForNow(why) => (why, None),
                        };
                        let result = refusal.map_or_else(|| VendorResult::not_sent(why), |it| it.1);
                        return (result, refusing);
                    }
                };
            let result = self
                .attempt(sending, &connection, &credential, &mut blanker, room)
                .await;
            let auth = &connection.spec.auth;
            if !result.refuses_credential() || auth.scheme() == Scheme::None {
                if result.succeeded()
                    && (connection.refused_at.is_some() || connection.worked_at.is_none())
                {
                    self.note_success(connection)
                        .await
                        .unwrap_or_else(|error| error.log());
                }
                return (result, None);
            }
            if auth.token_endpoint().is_none() || refusal.is_some() {
                return (result, Some(connection));
            }
            // The vendor did not act on it, so once more with a new token is still one request.
            refusal = Some((connection.generation, result));
        }
    }

    async fn attempt(
        &self,
        sending: &Sending,
        connection: &Connection,
        credential: &Credential,
        blanker: &mut Blanker,
        room: &OnceLock<Claim>,
    ) -> VendorResult {
        blanker.learn(credential.secrets());
        let bounds = self.config.vendor_bounds;
        let make_room = async {
            let claiming = self.shares.room_for_reply(sending.agent.id, bounds.bytes);
            room.get().is_some()
                || (tokio::time::timeout(bounds.time, claiming).await)
                    .is_ok_and(|it| room.set(it).is_ok())
        };
        match vendor::send(
            &self.egress,
            &sending.request,
            &connection.spec.auth,
            credential,
            bounds,
            (SMALL, make_room),
        )
        .await
        {
            Ok(reply) => {
                let blanker = blanker.clone();
                let read = move || {
                    let body = vendor::text_of(&reply, &blanker);
                    VendorResult::replied(reply.status.as_u16(), &body, reply.truncated)
                };
                let result = tokio::task::spawn_blocking(read).await;
                result.unwrap_or_else(|_| {
                    VendorResult::unknown("the vendor's reply could not be read")
                })
            }
            Err(VendorError::Send(why)) if why.outcome_is_unknown() => VendorResult::unknown(why),
            Err(why) => VendorResult::not_sent(why),
        }
    }

    async fn note_success(&self, connection: Connection) -> Result<()> {
        let now = self.clock.now();
        self.store
            .write(move |tx| async move { Ok(tx.set_working(&connection, now).await?) })
            .await
    }

    /// `None` if the credential has been replaced in the meantime.
    async fn ask_for_credential(
        &self,
        sending: &Sending,
        connection: Connection,
        reason: String,
    ) -> Result<Option<Reply>> {
        let call = Call {
            connection: Some(ConnectionFacts {
                refusal_seen: true,
                ..connection.facts()
            }),
            ..Call::new(Action::Credential {
                connection: connection.spec.vendor.clone(),
                reason,
            })
        };
        let now = self.clock.now();
        let note = move |tx: Tx| async move { tx.set_refused(&connection, now).await };
        if !self.store.write(note).await? {
            return Ok(None);
        }
        let handling = Handling {
            wait: Duration::ZERO,
            unattended: sending.unattended,
            ..Handling::default()
        };
        let (calls, agent) = (&self.calls, &sending.agent);
        let mut reply = calls.submit(agent, call.clone(), handling.clone()).await?;
        // That was the answer to an earlier refusal, which the agent never picked up.
        if reply.status == Status::Approved {
            reply = calls.submit(agent, call, handling).await?;
        }
        Ok(Some(reply))
    }
}

impl Sent {
    /// Adds what came of asking for a new credential.
    fn add(&mut self, reply: Option<Reply>) {
        let next = match &reply {
            None => "The credential has been renewed since, so send the call again.".to_owned(),
            Some(Reply { ask: Some(ask), .. }) => format!(
                "A person must renew the credential. Give them this link, and send the call again once they have: {}",
                ask.url
            ),
            Some(reply) => format!("The credential was not renewed. {}", reply.message),
        };
        self.message = format!("{} {next}", self.message);
        self.credential_ask = reply.and_then(|it| it.ask);
    }
}
