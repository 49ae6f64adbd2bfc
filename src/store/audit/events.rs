//! The events log. No event appears in it with a lower number than one that is already there.

use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::event::{Event, EventType, Logged};
use crate::domain::base::id::{AgentId, AskId};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    END_OF_LOG = "SELECT seq FROM events ORDER BY seq DESC LIMIT 1";
    ASKS_CHANGED = "SELECT ask_id FROM events WHERE seq > $1 AND seq <= $2 AND ask_id IS NOT NULL";
    SETTINGS_CHANGED = "SELECT DISTINCT agent_id FROM events
        WHERE seq > $1 AND seq <= $2 AND type = 'setting.changed' AND person_id IS NULL";
    APPEND_EVENTS = "INSERT INTO events (type, at, agent_id, ask_id, detail, person_id, agent_name)
        VALUES ($1, $2, $3, $4, $5, $6, (SELECT name FROM agents WHERE id = $3))";
}

#[derive(Debug, Clone)]
pub struct EventFilter {
    pub viewer: Viewer,
    pub agent: Option<AgentId>,
    /// Every type, if empty.
    pub types: Vec<EventType>,
    /// Only events numbered above this.
    pub after: Option<i64>,
    /// Only events numbered below this.
    pub before: Option<i64>,
    pub newest_first: bool,
    pub limit: u32,
    /// Keeps only the events of the asks that this pass reaches.
    pub pass: Option<Pass>,
}

impl EventFilter {
    /// The first page of what `viewer` may see, oldest first.
    pub fn new(viewer: Viewer) -> Self {
        Self {
            viewer,
            agent: None,
            types: Vec::new(),
            after: None,
            before: None,
            newest_first: false,
            limit: 200,
            pass: None,
        }
    }
}

impl Db {
    /// The number of the latest event; 0 if there is none.
    pub async fn last_event(&self) -> Result<i64> {
        self.number_events().await?;
        self.end_of_log().await
    }

    /// The latest event's number, leaving out events that are committed and still to be numbered. It is for those who
    /// follow the log, and are woken when it grows.
    pub(crate) async fn end_of_log(&self) -> Result<i64> {
        Ok(self.cell(END_OF_LOG, args![]).await?.unwrap_or(0))
    }

    pub async fn events(&self, filter: &EventFilter) -> Result<Vec<Logged>> {
        if filter.before.is_none() {
            self.number_events().await?;
        }
        let only = Conditions::new("TRUE");
        let is_named = self.is_named(filter.viewer).await?;
        // No event of an ask is about a person, and the stream's query is simpler without that.
        let only = match !filter.types.is_empty() && filter.types.iter().all(|it| it.is_of_ask()) {
            _ if is_named => only.seen_by_about_or_naming(filter.viewer),
            true => only.seen_by(filter.viewer),
            false => only.seen_by_or_about(filter.viewer),
        };
        let pass = filter.pass.as_ref();
        let mut only = only
            .and(
                "EXISTS (SELECT 1 FROM asks JOIN ask_voters ON ask_voters.ask_id = asks.id AND who = 'user'
                    WHERE asks.id = events.ask_id AND end_user = ?)",
                pass.map(|it| &it.user),
            )
            .and("ask_id = ?", pass.and_then(|it| it.ask))
            .and("agent_id = ?", filter.agent)
            .and("seq > ?", filter.after)
            .and("seq < ?", filter.before);
        if !filter.types.is_empty() {
            only = only.and_among("type", &filter.types);
        }
        let sql = format!(
            "SELECT seq, agent_name, type, at, agent_id, ask_id, detail, person_id
             FROM events WHERE {} ORDER BY seq {} LIMIT {}",
            only.sql,
            if filter.newest_first { "DESC" } else { "ASC" },
            filter.limit,
        );
        self.all(sql, only.args, read_event).await
    }

    /// The asks that events above `after` and up to `through` were about.
    pub(in crate::store) async fn asks_changed(
        &self,
        after: i64,
        through: i64,
    ) -> Result<Vec<AskId>> {
        self.all(ASKS_CHANGED, args![after, through], Row::take)
            .await
    }

    /// The agents whose settings those events changed. `None` stands for the whole server.
    pub(in crate::store) async fn settings_changed(
        &self,
        after: i64,
        through: i64,
    ) -> Result<Vec<Option<AgentId>>> {
        self.all(SETTINGS_CHANGED, args![after, through], Row::take)
            .await
    }
}

impl Tx {
    pub(in crate::store) async fn append_events(&self, events: &[Event]) -> Result<()> {
        for it in events {
            let detail = json(&it.detail)?;
            let args = args![it.kind, it.at, it.agent, it.ask, detail, it.about];
            self.execute(APPEND_EVENTS, args).await?;
        }
        Ok(())
    }
}

fn read_event(row: &mut Row) -> Result<Logged> {
    let mut logged = Logged {
        seq: row.take()?,
        agent_name: row.take()?,
        event: Event {
            kind: row.take()?,
            at: row.take()?,
            agent: row.take()?,
            ask: row.take()?,
            detail: row.take_json()?,
            about: row.take()?,
        },
    };
    // The earliest events were stored without their actor.
    logged.event.attribute(None);
    Ok(logged)
}
