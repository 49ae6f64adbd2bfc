//! Sends the calls of one event to askfirst.

use std::cell::RefCell;
use std::time::Duration;

use tokio::time::sleep;

use super::event::Event;
use super::untold::Untold;
use super::{Hook, context};
use crate::client::signals::interruption;
use crate::client::{Client, Deadline, Error, Progress};
use crate::domain::base::id::AskId;
use crate::domain::base::time::DAY;
use crate::domain::call::Relay;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, Reply};

/// How often the turn is looked at.
const GLANCE: Duration = Duration::from_millis(500);

pub struct Asker<'a> {
    pub hook: Hook,
    pub client: &'a Client,
    pub event: &'a Event,
    relay: Option<Relay>,
    /// See [`Hook::link_is_due`].
    pub link_is_due: Option<Duration>,
    /// The asks that have been waited on.
    pub asks: RefCell<Vec<AskId>>,
    untold: Untold<'a>,
}

impl<'a> Asker<'a> {
    pub fn new(hook: Hook, client: &'a Client, event: &'a Event, relay: Option<Relay>) -> Self {
        Self {
            hook,
            client,
            event,
            relay,
            link_is_due: hook.link_is_due(event.call_id().as_deref()),
            asks: RefCell::default(),
            untold: Untold::of(client, event),
        }
    }

    /// `call`, with what the hook says of every call.
    pub fn request(&self, call: AskRequest) -> AskRequest {
        let wait = self.hook.deadline.remaining();
        let facts = context::of(self.hook.harness, self.event, &call);
        AskRequest {
            context: Some(facts).filter(|it| !it.is_empty()),
            harness: Some(self.hook.harness.to_string()),
            session: self.event.session(),
            session_title: context::title(self.hook.harness, self.event, &call),
            // The same question in another conversation is about something else.
            any_session: call.question.is_none().then_some(true),
            call_id: self.event.call_id(),
            unattended: self.hook.unattended.then_some(true),
            relay: self.relay,
            // An ask must not expire while the hook is still willing to wait for it.
            ttl: (wait > DAY).then_some(wait.as_secs_f64()),
            ..call
        }
    }

    /// Stops waiting when the call's turn ends or the hook is interrupted, since no model would see
    /// what the call did. After an interruption, the ask stays open only if a model has its link.
    pub async fn ask(&self, execution: &str, call: AskRequest) -> Result<Reply, Error> {
        let dialect = self.hook.harness.dialect();
        let too_late = || match self.asks.borrow().is_empty() {
            true => None,
            false => dialect.end_of_turn(self.event),
        };
        let end_of_turn = async {
            loop {
                match too_late() {
                    Some(why) => return why,
                    None => sleep(GLANCE).await,
                }
            }
        };
        let result = tokio::select! {
            biased;
            Ok(_) = interruption() => Err(Error::Interrupted),
            reply = self.wait(execution, self.request(call)) => too_late().map_or(reply, Err),
            why = end_of_turn => Err(why),
        };
        let mut asks = self.asks.borrow().clone();
        let gives_link = match &result {
            Ok(reply) => reply.status == Status::AwaitingApproval,
            Err(error) => matches!(error, Error::Lost { .. }),
        };
        if let Some(ask) = asks.pop_if(|_| gives_link) {
            self.untold.note_told(ask);
        }
        match &result {
            Err(Error::Interrupted) => self.untold.close(asks).await,
            // The end of the conversation closes what this leaves open.
            Err(_) => {}
            Ok(_) => {
                for ask in asks {
                    self.untold.forget(ask);
                }
            }
        }
        result
    }

    async fn wait(&self, execution: &str, call: AskRequest) -> Result<Reply, Error> {
        if let Some(soon) = self.link_is_due {
            let early = Deadline::after(soon);
            let reply = self.decide(execution, call.clone(), early).await?;
            // If the ask was open before, the model has its link and this is the retry.
            if reply.status != Status::AwaitingApproval || reply.opened {
                return Ok(reply);
            }
        }
        self.decide(execution, call, self.hook.deadline).await
    }

    async fn decide(
        &self,
        execution: &str,
        call: AskRequest,
        deadline: Deadline,
    ) -> Result<Reply, Error> {
        let note = |progress: Progress<'_>| {
            if let Progress::Asked(ask) = progress {
                self.asks.borrow_mut().push(ask.id);
                self.untold.add(ask.id);
            }
        };
        self.client.decide_as(execution, call, deadline, note).await
    }
}

impl Hook {
    /// How soon a new ask's link must reach the model, if that is before the wait is over.
    pub(super) fn link_is_due(self, call_id: Option<&str>) -> Option<Duration> {
        let soon = self.harness.dialect().link_is_due_within(call_id?);
        soon.filter(|soon| *soon < self.deadline.remaining())
    }
}
