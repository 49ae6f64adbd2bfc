//! Sends the calls of one event to askfirst.

use std::cell::RefCell;

use super::event::Event;
use super::{Hook, context};
use crate::client::{Client, Deadline, Error, Progress};
use crate::domain::base::id::AskId;
use crate::domain::base::time::DAY;
use crate::domain::call::Relay;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, Reply};

pub struct Asker<'a> {
    pub hook: Hook,
    pub client: &'a Client,
    pub event: &'a Event,
    relay: Option<Relay>,
    /// The asks that have been waited on.
    pub asks: RefCell<Vec<AskId>>,
}

impl<'a> Asker<'a> {
    pub fn new(hook: Hook, client: &'a Client, event: &'a Event, relay: Option<Relay>) -> Self {
        Self {
            hook,
            client,
            event,
            relay,
            asks: RefCell::default(),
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

    pub async fn ask(&self, execution: &str, call: AskRequest) -> Result<Reply, Error> {
        let (call, deadline) = (self.request(call), self.hook.deadline);
        let link_is_due = self.hook.harness.dialect().link_is_due_within(self.event);
        if let Some(soon) = link_is_due.filter(|soon| *soon < deadline.remaining()) {
            let early = Deadline::after(soon);
            let reply = self.decide(execution, call.clone(), early).await?;
            // If the ask was open before, the model has its link and this is the retry.
            if reply.status != Status::AwaitingApproval || reply.opened {
                return Ok(reply);
            }
        }
        self.decide(execution, call, deadline).await
    }

    async fn decide(
        &self,
        execution: &str,
        mut call: AskRequest,
        deadline: Deadline,
    ) -> Result<Reply, Error> {
        let note = |progress: Progress<'_>| {
            if let Progress::Asked(ask) = progress {
                self.asks.borrow_mut().push(ask.id);
            }
        };
        loop {
            match self
                .client
                .decide_as(execution, call.clone(), deadline, note)
                .await
            {
                Err(Error::Refused(problem)) if do_without(problem.field.as_deref(), &mut call) => {
                }
                reply => return reply,
            }
        }
    }
}

/// Takes `field` out of `call`, if it is there and is one that a server of release 0.1.0 refuses.
fn do_without(field: Option<&str>, call: &mut AskRequest) -> bool {
    match field {
        Some("context") => call.context.take().is_some(),
        Some("project") if call.command.is_some() => call.project.take().is_some(),
        _ => false,
    }
}
