//! Reads all that deciding a call needs. Most calls take one statement.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::idempotency;
use super::submission::{Matched, Submission};
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::answer::Reservation;
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::{AskId, RatingId};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Action, Call};
use crate::domain::policy::spending::Spent;
use crate::service::asks::counting::tally_of;
use crate::service::policy::forecast::read_spent;
use crate::service::{Config, Error, Result, access};
use crate::store::{CallRows, Db, Rating, Replay};

/// What this request has already waited for.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::service) struct Progress {
    pub waited_on: Option<AskId>,
    pub rating: Option<RatingId>,
}

pub(super) struct Snapshot {
    pub agent: Agent,
    pub now: Timestamp,
    pub matched: Arc<Matched>,
    pub replay: Option<Replay>,
    pub reservation: Option<Reservation>,
    /// The call's ask that is open or has an answer waiting.
    pub live: Option<Ask>,
    /// The other asks that the request names or has been held on, the named one first.
    pub awaited: Vec<Ask>,
    /// The live ask to enable the MCP server whose tool this is.
    pub enabling: Option<Ask>,
    pub spent: Vec<Spent>,
    /// The connection that the call was prepared for has been revoked since.
    pub revoked: bool,
    /// How many open asks the call's user has. They are counted only if they could be too many.
    pub open_of_user: u32,
    /// A rating of this command that has a ruling for it, or soon will.
    pub rating: Option<Rating>,
}

/// What must be brought up to date before the call can be decided.
pub(super) enum Outdated {
    /// The policy has changed, or a person's edit has not been matched yet.
    Matching(Box<Agent>, Option<Json>),
    /// Time, or a change of its voters, has moved this ask, and that is not written down yet.
    Ask(AskId),
}

pub(super) fn read_snapshot<'a>(
    config: &'a Config,
    db: &'a Db,
    submission: &'a Submission,
    progress: Progress,
    now: Timestamp,
) -> BoxFuture<'a, Result<Result<Snapshot, Outdated>>> {
    Box::pin(async move {
        let (analysed, handling) = (&submission.analysed, &submission.handling);
        let (id, key) = (submission.agent.id, handling.idempotency_key.as_deref());
        let rows = db.call_rows(id, analysed, key, now).await?;
        let CallRows {
            agent,
            replay,
            reservation,
            mut live,
        } = rows.ok_or(Error::Unauthorized)?;
        access::check_still_admitted(db, &submission.agent, &agent, now).await?;
        access::check_not_paused(&agent)?;

        let mut awaited = Vec::new();
        // A final reply is repeated whatever has become of its ask.
        let is_replayed = replay.as_ref().is_some_and(|it| it.outcome.is_some());
        let named = [handling.ask_id, progress.waited_on].into_iter().flatten();
        for named in named.filter(|_| !is_replayed) {
            if live.iter().chain(&awaited).all(|it| it.id != named) {
                let ask = db.ask(named).await?.filter(|it| it.agent == id);
                awaited.push(ask.ok_or(Error::NotFound("ask"))?);
            }
        }
        // Naming an ask reaches it from another session.
        let is_reached = |it: &Ask| {
            Some(it.id) == handling.ask_id && it.due_at().is_some() && it.is_about(analysed)
        };
        if awaited.first().is_some_and(is_reached) {
            live = Some(awaited.remove(0));
        }
        let enabling = match analysed.call.tool().and_then(|it| it.server.as_deref()) {
            Some(server) => db.call_rows(id, &enabling(server), None, now).await?,
            None => None,
        };
        let enabling = enabling.and_then(|it| it.live);
        for ask in live.iter().chain(&awaited).chain(&enabling) {
            if is_outdated(db, &agent, ask, now).await? {
                return Ok(Err(Outdated::Ask(ask.id)));
            }
        }
        if let Some(key) = key {
            let asks = handling
                .ask_id
                .into_iter()
                .chain(live.as_ref().map(|it| it.id));
            idempotency::check_key(db, id, asks.collect(), key).await?;
        }

        let edit = match replay.as_ref().and_then(|it| it.outcome.as_ref()) {
            Some(given) => given.edited_args.as_ref(),
            None => live
                .as_ref()
                .and_then(Ask::waiting_yes)
                .and_then(|it| it.args.as_ref()),
        };
        let matched = submission.matched();
        if !matched.holds(&agent, edit, now) {
            return Ok(Err(Outdated::Matching(agent.into(), edit.cloned())));
        }
        let mut snapshot = Snapshot {
            revoked: was_revoked(db, &analysed.call).await?,
            spent: Vec::new(),
            open_of_user: 0,
            rating: None,
            agent,
            now,
            matched,
            replay,
            reservation,
            live,
            awaited,
            enabling,
        };
        if snapshot.live.is_none() && !is_replayed {
            read_for_a_new_call(config, db, analysed, progress, &mut snapshot).await?;
        }
        Ok(Ok(snapshot))
    })
}

async fn read_for_a_new_call(
    config: &Config,
    db: &Db,
    analysed: &AnalysedCall,
    progress: Progress,
    snapshot: &mut Snapshot,
) -> Result<()> {
    let (agent, found, now) = (&snapshot.agent, &snapshot.matched.findings, snapshot.now);
    snapshot.spent = read_spent(db, agent.id, found, now).await?;
    if let Some(user) = &analysed.call.user
        && agent.open_asks >= config.limits.open_asks_of_a_user()
    {
        snapshot.open_of_user = db.open_asks_of_user(agent.id, user).await?;
    }
    if analysed.shell.is_some() && agent.mode.uses_rater() && config.has_rater() {
        if let Some(id) = progress.rating {
            snapshot.rating = db.rating(id).await?.filter(|it| it.ruling.is_some());
        }
        if snapshot.rating.is_none() {
            snapshot.rating = db.joinable_rating(agent.id, analysed, now).await?;
        }
    }
    Ok(())
}

/// Whether the connection that the call was prepared for has been revoked since.
async fn was_revoked(db: &Db, call: &Call) -> Result<bool> {
    match &call.connection {
        Some(facts) => Ok(db.connection(facts.id).await?.is_none()),
        None => Ok(false),
    }
}

async fn is_outdated(db: &Db, agent: &Agent, ask: &Ask, now: Timestamp) -> Result<bool> {
    let tally = match ask.waiting_yes() {
        Some(_) => tally_of(db, agent, ask, now).await?,
        None => None,
    };
    Ok(ask.lapse(now).is_some() || tally.is_some_and(|it| ask.recount(&it, now).is_some()))
}

/// The call that asks to enable `server`.
pub(super) fn enabling(server: &str) -> AnalysedCall {
    AnalysedCall::new(Call::new(Action::McpServer {
        server: server.to_owned(),
        config: None,
    }))
}
