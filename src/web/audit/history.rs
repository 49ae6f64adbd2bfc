//! History: a row for each decided call, with search, filters and exports.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::agent_filter::{AgentFilter, NAME_FIELD};
use super::words::{badge_of, decider, ending_badge, status_badge, verdict};
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::State as AskState;
use crate::domain::audit::kept::SEARCHED_BYTES;
use crate::domain::base::time::{HOUR, Timestamp};
use crate::domain::call::Relay;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::http::decisions::DecisionQuery;
use crate::http::export::Format;
use crate::service::{AskDetails, AskFilter, DecisionFilter, Listing, Reader, Result, Service};
use crate::web::asks::card::CardEnding;
use crate::web::asks::excerpt::excerpt;
use crate::web::base::arguments::{arguments_in_brief, in_brief};
use crate::web::base::fields::decode;
use crate::web::base::text::Marked;
use crate::web::base::{FormState, PageContext, Reply, Visitor};
use crate::wire::{DecisionList, DecisionView, RunEnding};

pub(crate) const PATH: &str = "/history";
const FORM: &str = "filter";
/// The filters that are typed and seldom needed, with their labels.
const TYPED: [(&str, &str); 5] = [
    ("user", "User"),
    ("tool", "Tool"),
    ("person", "Person"),
    ("ref", "Reference"),
    ("session", "Conversation"),
];
const UNCOLLECTED: u32 = 20;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(PATH, get(show))
        .route(
            "/history.csv",
            get(|service, visitor| download(service, visitor, Format::Csv)),
        )
        .route(
            "/history.jsonl",
            get(|service, visitor| download(service, visitor, Format::JsonLines)),
        )
        .route("/pending/history", get(moved))
        .route("/pending/history.csv", get(moved))
        .route("/pending/history.jsonl", get(moved))
        .route("/pending/history/{id}", get(moved))
}

/// Bookmarks and tickets hold the addresses that History had as a tab of Pending actions.
async fn moved(Visitor { context, .. }: Visitor) -> Reply {
    Ok(context.redirect(context.here.strip_prefix("/pending").unwrap_or(PATH)))
}

/// The path of History with these filters.
pub(crate) fn path_with(filters: &[(&str, &str)]) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    format!("{PATH}?{}", query.extend_pairs(filters).finish())
}

#[derive(Template)]
#[template(path = "audit/history.html")]
struct HistoryPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    agents: AgentFilter,
    found: Found,
    sealed_up_to: Option<Timestamp>,
}

#[derive(Default)]
struct Found {
    /// Answers that the agent has yet to pick up. Their calls are not on the record until then.
    uncollected: Vec<AskDetails>,
    decisions: Vec<DecisionView>,
    /// The query of the next, older page.
    older: Option<String>,
    /// They are one conversation, and so come oldest first.
    is_timeline: bool,
}

impl HistoryPage<'_> {
    fn typed(&self, name: &str) -> String {
        self.context.query().get(name).unwrap_or("").to_owned()
    }

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| !self.typed(name).is_empty())
    }

    /// When the call was asked, if its row's own time would mislead.
    fn asked_earlier(&self, decision: &DecisionView) -> Option<Timestamp> {
        let asked_at = decision.asked.asked_at?;
        (self.has_any(&["until"]) || asked_at + HOUR < decision.at).then_some(asked_at)
    }

    /// A date picker would lose a time that came in the address.
    fn date_type(&self, name: &str) -> &'static str {
        match self.typed(name).len() {
            0 | 10 => "date",
            _ => "text",
        }
    }
}

/// The page's filters. The script adds `zone`, so that a day is the reader's own.
fn read(context: &PageContext) -> Result<DecisionQuery> {
    let mut fields = context.query();
    let zone = fields.get("zone").unwrap_or("").to_owned();
    // Bookmarks may hold `kind` and `state`, which are filters of the lists of asks.
    fields.remove(&["zone", "after", "kind", "state", NAME_FIELD]);
    let mut query: DecisionQuery = decode(fields.encoded().as_bytes())?;
    for date in [&mut query.since, &mut query.until].into_iter().flatten() {
        if !date.contains(':') {
            date.push_str(&zone);
        }
    }
    Ok(query)
}

async fn find(service: &Service, person: &Person, context: &PageContext) -> Result<Found> {
    let filter = read(context)?.filter()?;
    let DecisionList {
        mut decisions,
        next,
    } = service.record.decisions(person.viewer(), &filter).await?;
    fold_relayed(&mut decisions);
    let is_timeline = filter.session.is_some();
    if is_timeline {
        decisions.reverse();
    }
    Ok(Found {
        uncollected: uncollected(service, person, filter).await?,
        decisions,
        older: next.map(|next| context.query().with("cursor", next)),
        is_timeline,
    })
}

/// A hook sends a relayed call twice: for the rules that stop calls, and again when its harness wants a
/// yes. The answer tells the whole story, so the check before it needs no row. `decisions` are newest first.
fn fold_relayed(decisions: &mut Vec<DecisionView>) {
    let mut prompted = Vec::new();
    decisions.retain(|it| {
        let call = &it.call.fields;
        let (Some(relay), Some(hash)) = (call.relay, call.args_hash.clone()) else {
            return true;
        };
        let same = (it.agent_id, call.session.clone(), it.summary.clone(), hash);
        if relay != Relay::Before {
            prompted.push(same);
        } else if it.status == Status::NoOpinion
            && let Some(at) = prompted.iter().position(|it| *it == same)
        {
            prompted.swap_remove(at);
            return it.outcome.is_some();
        }
        true
    });
}

/// None, if a filter is set that only the record has.
async fn uncollected(
    service: &Service,
    person: &Person,
    filter: DecisionFilter,
) -> Result<Vec<AskDetails>> {
    let DecisionFilter {
        text,
        agent,
        span,
        user,
        tool: None,
        status: None,
        stage: None,
        outcome: None,
        person: None,
        session: None,
        reference: None,
        cursor: None,
        after: None,
        limit: _,
    } = filter
    else {
        return Ok(Vec::new());
    };
    let asks = AskFilter {
        user,
        text,
        agent,
        span,
        limit: UNCOLLECTED,
        ..AskFilter::new(Listing::History(Some(AskState::Answered)))
    };
    Ok(service.asks.asks(Reader::of(person), &asks).await?.items)
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    let (person, context) = (&visitor.person, &visitor.context);
    let agents = AgentFilter::load(&service, person.viewer(), context).await?;
    if let Some(reply) = agents.redirect(context, PATH) {
        return Ok(reply);
    }
    let (found, form_state) = match find(&service, person, context).await {
        Ok(found) => (found, FormState::default()),
        Err(error) => (
            Found::default(),
            FormState::refused(FORM, context.query(), error)?,
        ),
    };
    form_state.render(&HistoryPage {
        context,
        form_state: &form_state,
        agents,
        found,
        sealed_up_to: service.record.sealed_up_to().await?,
    })
}

async fn download(State(service): State<Service>, visitor: Visitor, format: Format) -> Reply {
    let query = DecisionQuery {
        cursor: None,
        ..read(&visitor.context)?
    };
    Ok(query.export(&service, &visitor.person, format)?)
}

/// The start of what was called.
fn call_in_brief(decision: &DecisionView) -> String {
    let call = &decision.call.fields;
    let text = call.command.as_deref().or(call.question.as_deref());
    match &call.args {
        Some(args) if text.is_none() => arguments_in_brief(args, call.original_args.as_ref()),
        _ => in_brief(text, None),
    }
}
