//! The events log as a file, for the API and the console alike.

use axum::response::Response;
use futures_util::TryStreamExt;
use serde::Deserialize;
use utoipa::IntoParams;

use super::export::{Column, Format, download, foreign, json, plain};
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::EventType;
use crate::domain::base::id::AgentId;
use crate::service::{EventFilter, Result, Service};
use crate::wire::EventView;

const COLUMNS: [Column<EventView>; 19] = [
    ("seq", |it| plain(Some(it.seq))),
    ("at", |it| plain(Some(it.at))),
    ("type", |it| plain(Some(it.event_type))),
    ("agent_id", |it| plain(it.agent_id)),
    ("agent_name", |it| foreign(it.agent_name.as_deref())),
    ("ask_id", |it| plain(it.ask_id)),
    ("summary", |it| foreign(Some(&it.detail.summary))),
    ("kind", |it| plain(it.detail.kind)),
    ("decision", |it| plain(it.detail.decision)),
    ("outcome", |it| plain(it.detail.outcome)),
    ("stage", |it| plain(it.detail.stage)),
    ("person", |it| foreign(it.detail.person.as_deref())),
    ("waited_ms", |it| plain(it.detail.waited_ms)),
    ("action", |it| plain(it.detail.action)),
    ("command", |it| foreign(it.detail.command.as_deref())),
    ("reason", |it| foreign(it.detail.reason.as_deref())),
    ("actor", |it| foreign(it.detail.actor.as_deref())),
    ("before", |it| json(it.detail.before.as_ref())),
    ("after", |it| json(it.detail.after.as_ref())),
];

/// Which events to export.
#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Selection {
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentId>,
    #[serde(rename = "type")]
    #[param(inline)]
    pub event_type: Option<EventType>,
    /// Only events whose `seq` is above this.
    pub after: Option<i64>,
}

/// The events that `person` may see, oldest first.
pub(crate) async fn export(
    service: &Service,
    person: &Person,
    selection: Selection,
    format: Format,
) -> Result<Response> {
    let filter = EventFilter {
        agent: selection.agent,
        types: selection.event_type.into_iter().collect(),
        after: selection.after,
        ..EventFilter::new(person.viewer())
    };
    let pages = service.record.events_so_far(filter).await?;
    let pages = pages.map_ok(|page| page.into_iter().map(EventView::from).collect());
    Ok(download("activity", format, &COLUMNS, pages))
}
