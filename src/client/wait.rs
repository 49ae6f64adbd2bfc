//! Waits for the decision on one call, through restarts of the server and sleep of the machine.

use std::time::Duration;

use time::OffsetDateTime;

use super::{Client, Deadline, Error, GRACE};
use crate::domain::base::keys::random_word;
use crate::domain::base::time::{HOUR, Timestamp};
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, AskView, Reply};

/// The longest that one request is held: less than proxies allow an idle connection.
const HOLD: Duration = Duration::from_secs(25);
const LEAST_PATIENCE: Duration = Duration::from_millis(1500);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// What happens on the way to a decision.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// A person is asked. An MCP tool asks twice if its server must be enabled first.
    Asked(&'a AskView),
    /// Contact is lost, and is being tried again. Told once per outage.
    Reconnecting(&'a Error),
}

impl Client {
    /// Sends `call` and waits for its decision. If `deadline` comes first, the reply is
    /// `awaiting_approval`, the ask stays open, and the same call picks the answer up later.
    ///
    /// Each use is one execution: a yes whose reply was lost is replayed to it, and to no other.
    pub async fn decide(
        &self,
        call: AskRequest,
        deadline: Deadline,
        tell: impl FnMut(Progress<'_>),
    ) -> Result<Reply, Error> {
        self.decide_as(&random_word(), call, deadline, tell).await
    }

    /// Waits for a decision on the execution whose idempotency key is `execution`.
    pub(super) async fn decide_as(
        &self,
        execution: &str,
        mut call: AskRequest,
        deadline: Deadline,
        mut tell: impl FnMut(Progress<'_>),
    ) -> Result<Reply, Error> {
        let first_contact = Deadline::after(patience_at_first(deadline));
        let mut open: Option<Box<AskView>> = None;
        let (mut failures, mut opened) = (0, false);
        loop {
            // The first request returns at once, so that the link can be shown.
            let hold = open.as_ref().map(|_| deadline.remaining().min(HOLD));
            call.wait = Some(hold.unwrap_or_default().as_secs_f64());
            let pause = SHORTEST_PAUSE.saturating_mul(1 << failures.min(8));
            let next_try = Deadline::after(pause.min(LONGEST_PAUSE).min(deadline.remaining()));
            let result = tokio::select! {
                biased;
                result = self.ask(&call, execution) => result,
                () = deadline.extended(GRACE).passed() => Err(self.slow()),
            };
            match (result, &open) {
                (Ok(reply), _) => {
                    let awaited = reply.ask.as_ref();
                    let Some(ask) = awaited.filter(|_| reply.status == Status::AwaitingApproval)
                    else {
                        return Ok(reply);
                    };
                    let is_new = open.as_ref().is_none_or(|known| known.id != ask.id);
                    if is_new {
                        tell(Progress::Asked(ask));
                    }
                    opened |= reply.opened;
                    if deadline.has_passed() {
                        return Ok(Reply { opened, ..reply });
                    }
                    (call.ask_id, open, failures) = (Some(ask.id), reply.ask, 0);
                    if is_new {
                        continue;
                    }
                }
                (Err(error), _) if !error.may_pass() => return Err(error),
                (Err(error), None) if first_contact.has_passed() || deadline.has_passed() => {
                    return Err(error);
                }
                (Err(error), Some(ask)) if deadline.has_passed() || is_long_over(ask) => {
                    let (cause, link) = (Box::new(error), ask.url.clone());
                    return Err(Error::Lost { cause, link });
                }
                (Err(error), _) => {
                    if failures == 0 && open.is_some() {
                        tell(Progress::Reconnecting(&error));
                    }
                    failures += 1;
                }
            }
            next_try.passed().await;
        }
    }
}

/// How long a server that has not replied at all is tried. It is likelier off than restarting, so
/// only a caller that set out to wait for hours gives it minutes.
pub(super) fn patience_at_first(deadline: Deadline) -> Duration {
    match deadline.is_never() {
        true => LEAST_PATIENCE,
        false => LEAST_PATIENCE.max(deadline.remaining() / 100),
    }
}

/// Whether even an answer given at the last moment could no longer be picked up.
fn is_long_over(ask: &AskView) -> bool {
    Timestamp::from(OffsetDateTime::now_utc()) > ask.expires_at + HOUR
}
