//! The agents that a list's filter offers. There may be thousands, so only a few are read.

use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::AgentId;
use crate::store::engine::listing::containing;
use crate::store::engine::query::Conditions;
use crate::store::engine::value::Row;
use crate::store::{Db, Result};

#[derive(Debug, Clone)]
pub(crate) struct AgentName {
    pub id: AgentId,
    pub name: String,
    pub deleted: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum WhichAgents<'a> {
    /// Even deleted ones.
    Ever,
    Live,
    One(AgentId),
    /// Those with open asks, the busiest first.
    Asking,
    /// Those whose names hold this text, the closest first.
    Named(&'a str),
}

impl Db {
    pub(crate) async fn agent_names(
        &self,
        viewer: Viewer,
        which: WhichAgents<'_>,
        limit: usize,
    ) -> Result<Vec<AgentName>> {
        let all = Conditions::new("TRUE");
        let (only, order) = match which {
            WhichAgents::Ever => (all, "id"),
            WhichAgents::Live => (Conditions::new("deleted = 0"), "id"),
            WhichAgents::One(id) => (all.and("id = ?", Some(id)), "id"),
            WhichAgents::Asking => (Conditions::new("open_asks > 0"), "open_asks DESC, id"),
            WhichAgents::Named(part) => (
                all.and(
                    r"lower(name) LIKE lower(?) ESCAPE '\'",
                    Some(containing(part)),
                ),
                "length(name), id",
            ),
        };
        let only = only.seen_by(viewer);
        let sql = format!(
            "SELECT id, name, deleted FROM (SELECT *, id AS agent_id FROM agents) AS agents
             WHERE {} ORDER BY {order} LIMIT {limit}",
            only.sql
        );
        let read = |row: &mut Row| {
            Ok(AgentName {
                id: row.take()?,
                name: row.take()?,
                deleted: row.take()?,
            })
        };
        self.all(sql, only.args, read).await
    }
}
