//! Puts on the record what was stored before there was one, newest first.

use std::time::{Duration, Instant};

use super::Record;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::Ask;
use crate::domain::audit::decision::Unasked;
use crate::domain::audit::event::{Event, EventType};
use crate::domain::audit::kept::{HASH_PURPOSE, KeptCall, answer_search_text};
use crate::domain::base::id::DecisionId;
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::json::Json;
use crate::domain::base::keys::Key;
use crate::domain::call::{Action, Call, Kind, ShellCall, ToolCall};
use crate::domain::policy::decided_by::DecidedBy;
use crate::service::{EventFilter, Result};
use crate::store::{AT_ONCE, Tx};

/// Names the number of the last event that is still to be looked at.
pub(super) const PLACE: &str = "unrecorded through";
/// How long the first start spends on it. A job does the rest.
const AT_START: Duration = Duration::from_secs(3);
/// A transaction ends early once it has read this many bytes, to let other writers in.
pub(super) const BATCH_BYTES: u32 = 1 << 20;

impl Record {
    pub(in crate::service) async fn begin_backfill(&self) -> Result<()> {
        let started = Instant::now();
        while self.backfill_some().await? {
            if started.elapsed() > AT_START {
                let schedule = |tx: Tx| async move {
                    tx.schedule(&Job::new(JobKind::Backfill, ""), AT_ONCE).await
                };
                return Ok(self.store.write(schedule).await?);
            }
        }
        Ok(())
    }

    pub(in crate::service) async fn finish_backfill(&self) -> Result<()> {
        while self.backfill_some().await? {}
        Ok(())
    }

    /// Says whether there may be more to do.
    async fn backfill_some(&self) -> Result<bool> {
        if self.store.meta(PLACE).await?.is_none() {
            return self.mask_some().await;
        }
        let key = self.config.keys.current(HASH_PURPOSE);
        let batch = move |tx: Tx| async move {
            let through: i64 = tx.lock_meta(PLACE, "0").await?.parse().unwrap_or(0);
            let filter = EventFilter {
                before: Some(through + 1),
                newest_first: true,
                ..EventFilter::new(Viewer::Admin)
            };
            let (mut place, mut bytes) = (through, 0_u32);
            for logged in tx.events(&filter).await? {
                place = logged.seq - 1;
                bytes = bytes.saturating_add(backfill(&tx, logged.event, &key).await?);
                if bytes >= BATCH_BYTES {
                    break;
                }
            }
            match place < through {
                true => tx.set_meta(PLACE, &place.to_string()).await?,
                false => tx.delete_meta(PLACE).await?,
            }
            Ok(true)
        };
        self.store.write(batch).await
    }
}

/// Gives the size of the ask that it read.
async fn backfill(tx: &Tx, event: Event, key: &Key) -> Result<u32> {
    if let (EventType::CallDecided, Some(agent), Some(status)) =
        (event.kind, event.agent, event.detail.outcome)
    {
        let unasked = unasked_of(&event, key);
        tx.record_earlier_call(DecisionId::at(event.at), agent, status, &unasked)
            .await?;
    }
    let Some(id) = event
        .ask
        .filter(|_| event.kind.opens_ask() || event.kind.ends_ask())
    else {
        return Ok(0);
    };
    let mut ask = match tx.ask(id).await {
        Ok(Some(ask)) => ask,
        Ok(None) => return Ok(0),
        Err(crate::store::StoreError::Unexpected(_)) => {
            tracing::warn!(ask = %id, "an ask cannot be read, so it is left off the record");
            return Ok(0);
        }
        Err(error) => return Err(error.into()),
    };
    let is_unrecorded = event.kind.ends_ask() && ask.decision.is_none();
    if is_unrecorded {
        ask.decision = Some(DecisionId::at(event.at));
    }
    tx.index_earlier_ask(&ask, &search_text(&ask, key)).await?;
    if is_unrecorded {
        tx.record_earlier_ask(&ask).await?;
    }
    Ok(tx.ask_size(id).await?)
}

pub(super) fn search_text(ask: &Ask, key: &Key) -> String {
    let answer = ask.state.answer().map(answer_search_text);
    KeptCall::whole(&ask.call, key).search_text() + &answer.unwrap_or_default()
}

/// The event holds a tool's name, or the start of a command, and no more.
fn unasked_of(event: &Event, key: &Key) -> Unasked {
    let detail = &event.detail;
    let named = |start: &str| {
        detail
            .summary
            .strip_prefix(start)
            .unwrap_or(&detail.summary)
            .to_owned()
    };
    let action = match detail.kind {
        Some(Kind::Shell) => Action::Shell(ShellCall {
            command: detail.command.clone().unwrap_or_default(),
            cwd: None,
        }),
        Some(Kind::Question) => Action::Question {
            question: String::new(),
            choices: Vec::new(),
        },
        Some(Kind::McpServer) => Action::McpServer {
            server: named("enable the MCP server "),
            config: None,
        },
        Some(Kind::Acquire) => Action::Acquire {
            connection: named("acquire a tool against "),
            goal: None,
        },
        Some(Kind::Tool | Kind::Connect | Kind::Credential) | None => {
            Action::Tool(ToolCall::new(named("run "), Json::empty_object()))
        }
    };
    let kept = KeptCall {
        bytes: None,
        hash: None,
        // Its line breaks were not kept either, so even a short command is not the whole.
        cut: detail.command.is_some(),
        removed: detail.command.is_none(),
        ..KeptCall::whole(&Call::new(action), key)
    };
    Unasked {
        kept,
        decided_by: detail.stage.map(DecidedBy::from),
        note: None,
        reason: None,
    }
}
