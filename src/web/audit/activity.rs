//! Activity: the events log, newest first.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::agent_filter::AgentFilter;
use super::changes::changes;
use super::words::{by_whom, status_badge};
use crate::domain::asks::answer::Choice;
use crate::domain::audit::event::{EventType, Logged, actor};
use crate::domain::base::id::AgentId;
use crate::domain::call::Kind;
use crate::domain::policy::decided_by::DecidedBy;
use crate::domain::policy::outcome::Status;
use crate::http::activity::{Selection, export};
use crate::http::export::Format;
use crate::service::{EventFilter, Service};
use crate::web::base::fields::filled;
use crate::web::base::text::Marked;
use crate::web::base::{PageContext, Reply, Visitor, render};

const ROWS: usize = 50;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/activity", get(show))
        .route(
            "/activity.csv",
            get(|service, visitor| download(service, visitor, Format::Csv)),
        )
        .route(
            "/activity.jsonl",
            get(|service, visitor| download(service, visitor, Format::JsonLines)),
        )
}

#[derive(Template)]
#[template(path = "audit/activity.html")]
struct ActivityPage<'a> {
    context: &'a PageContext,
    agents: AgentFilter,
    events: Vec<Logged>,
    /// The number that the next page starts below.
    older: Option<i64>,
}

#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
struct ActivityQuery {
    agent: Option<AgentId>,
    #[serde(rename = "type")]
    event_type: Option<EventType>,
    before: Option<i64>,
    after: Option<i64>,
}

async fn show(
    State(service): State<Service>,
    Visitor {
        person,
        context,
        query,
        ..
    }: Visitor<ActivityQuery>,
) -> Reply {
    let agents = AgentFilter::load(&service, person.viewer(), &context).await?;
    if let Some(reply) = agents.redirect(&context, "/activity") {
        return Ok(reply);
    }
    let filter = EventFilter {
        agent: query.agent,
        types: query.event_type.into_iter().collect(),
        before: query.before,
        newest_first: true,
        limit: ROWS as u32 + 1,
        ..EventFilter::new(person.viewer())
    };
    let mut events = service.record.events(&filter).await?;
    let older = (events.len() > ROWS).then(|| events[ROWS - 1].seq);
    events.truncate(ROWS);
    render(&ActivityPage {
        context: &context,
        agents,
        events,
        older,
    })
}

async fn download(
    State(service): State<Service>,
    visitor: Visitor<ActivityQuery>,
    format: Format,
) -> Reply {
    let selection = Selection {
        agent: visitor.query.agent,
        event_type: visitor.query.event_type,
        after: visitor.query.after,
    };
    Ok(export(&service, &visitor.person, selection, format).await?)
}

fn type_name(kind: &EventType) -> &'static str {
    match kind {
        EventType::PermissionRequired => "Asked",
        EventType::AskUserRequired => "Asked a question",
        EventType::McpApprovalRequired => "Asked for a server",
        EventType::AskAnswered => "Answered",
        EventType::AskPickedUp => "Picked up",
        EventType::AskExpired => "Expired",
        EventType::AskClosed => "Closed",
        EventType::AskVoted => "Voted",
        EventType::AskVoteTakenBack => "Vote withdrawn",
        EventType::AskReminded => "Reminded",
        EventType::AskEscalated => "More people asked",
        EventType::CallDecided => "Decided without asking",
        EventType::CallRated => "Rated",
        EventType::SettingChanged => "Changed",
        EventType::SignedIn => "Signed in",
        EventType::SignInFailed => "Failed sign-in",
    }
}

/// The word and tone of an event's badge.
fn badge(logged: &Logged) -> (&'static str, &'static str) {
    let (kind, detail) = (logged.event.kind, &logged.event.detail);
    match (kind, detail.decision, detail.outcome) {
        _ if kind.opens_ask() => ("Asked", "info"),
        (EventType::AskAnswered, Some(Choice::Approve), _)
            if detail.kind == Some(Kind::Question) =>
        {
            ("Answered", "good")
        }
        (EventType::AskAnswered, Some(Choice::Approve), _) => status_badge(&Status::Approved),
        (EventType::AskAnswered, ..) => status_badge(&Status::Declined),
        (EventType::CallDecided, _, Some(status)) => status_badge(&status),
        (EventType::SignInFailed, ..) => (type_name(&kind), "warn"),
        _ => (type_name(&kind), "neutral"),
    }
}

/// Who or what did it, and why.
fn cause(logged: &Logged) -> String {
    let detail = &logged.event.detail;
    let by = match (logged.event.kind, detail.stage) {
        (EventType::AskAnswered | EventType::CallDecided | EventType::CallRated, Some(stage)) => {
            Some(by_whom(&DecidedBy {
                person: detail.person.clone(),
                ..stage.into()
            }))
        }
        // A call that was only not stopped has no stage, and nobody decided it.
        (EventType::AskPickedUp | EventType::CallDecided, _) => None,
        // Release 0.1.0 kept no actor, and named whoever had answered a closed ask.
        (EventType::AskClosed, _) if detail.actor.is_none() => None,
        (kind, _) => match detail.actor.as_deref().or(detail.person.as_deref()) {
            None | Some(actor::UNKNOWN) => None,
            Some(actor::AGENT) if kind.opens_ask() => None,
            Some(name @ (actor::AGENT | actor::USER | actor::COMMAND_LINE)) => {
                Some(format!("by the {name}"))
            }
            Some(name) => Some(format!("by {name}")),
        },
    };
    let action = detail.action.map(|it| format!("the ruling is to {it}"));
    by.or(action)
        .into_iter()
        .chain(detail.reason.clone())
        .collect::<Vec<_>>()
        .join(": ")
}
