//! Pending actions: the list of open asks, and the chosen one's card.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::card::{Card, Place, can_be_undone};
use super::list::{self, List, ListQuery};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AskId;
use crate::service::{AskDetails, Error, Result, Service};
use crate::web::base::{FormState, PageContext, Reply, Visitor, render};

/// The page holds the card of an ask up to this size, if that makes no more than this much HTML.
/// The script fetches any other, so that no call can make the list slow.
const EMBEDDED_ASK: u32 = 8 << 10;
const EMBEDDED_HTML: usize = 32 << 10;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/pending", get(pending))
        .route("/pending/list", get(list::alone))
}

#[derive(Template)]
#[template(path = "asks/pending.html")]
struct PendingPage<'a> {
    context: &'a PageContext,
    query: &'a ListQuery,
    list: List<'a>,
    /// The chosen ask's card, as HTML.
    card: Option<String>,
    answered: Option<AskDetails>,
}

/// An address may name an ask that has gone, and the list is shown all the same.
async fn find(service: &Service, person: &Person, id: Option<AskId>) -> Result<Option<AskDetails>> {
    let Some(id) = id else {
        return Ok(None);
    };
    match service.asks.show(person.viewer(), id).await {
        Err(Error::NotFound(_)) => Ok(None),
        found => found.map(Some),
    }
}

/// The card of the chosen ask, unless it is too large for the page. Answering it leads to its neighbour.
async fn embedded_card(
    service: &Service,
    person: &Person,
    context: &PageContext,
    list: &List<'_>,
) -> Result<Option<String>> {
    let (rows, chosen, filters) = (list.rows(), list.chosen(), &list.filters);
    let at = rows.iter().position(|it| Some(it.id) == chosen);
    let chosen = chosen.filter(|_| at.is_none_or(|at| rows[at].size <= EMBEDDED_ASK));
    let Some(details) = find(service, person, chosen).await? else {
        return Ok(None);
    };
    let next = at.and_then(|at| rows.get(at + 1).or(rows[..at].last()));
    let query = next.map_or_else(|| filters.encoded(), |it| filters.with("ask", it.id));
    let (untouched, back) = (FormState::default(), format!("/pending?{query}"));
    let place = Place::Listed { back };
    let card = Card::load(service, person, context, &details, &untouched, place).await?;
    let html = card
        .render()
        .map_err(|fault| Error::Internal(fault.into()))?;
    Ok(Some(html).filter(|it| it.len() <= EMBEDDED_HTML))
}

async fn pending(State(service): State<Service>, visitor: Visitor<ListQuery>) -> Reply {
    let (person, context, query) = (&visitor.person, &visitor.context, &visitor.query);
    let list = List::load(&service, &visitor, Vec::new()).await?;
    let answered = query.answered.filter(|_| context.notice.is_some());
    render(&PendingPage {
        card: embedded_card(&service, person, context, &list).await?,
        answered: find(&service, person, answered).await?,
        context,
        query,
        list,
    })
}
