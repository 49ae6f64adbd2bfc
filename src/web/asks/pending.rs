//! Pending actions: a row for each open ask, and the chosen one's card.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::card::{Card, CardEnding, Place, can_be_undone};
use super::several::MAX_TICKED;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::text::{shorten, visible};
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::call::{Action, Kind};
use crate::domain::notify::channel::Outage;
use crate::http::decisions::search_text;
use crate::service::{
    AskDetails, AskFilter, AskRow, Error, Inbox, Listing, Passed, Reader, Result, Service,
};
use crate::web::base::arguments::in_brief;
use crate::web::base::fields::{filled, ticked};
use crate::web::base::text::Marked;
use crate::web::base::words::{age, badge_tone, count, kind_name};
use crate::web::base::{Fields, FormState, PageContext, Reply, Visitor, render};
use crate::wire::ChannelView;

const ROWS: u32 = 50;
const RECENT: u32 = 5;
/// The most agents that the filter offers, and the most lines about what passed by itself.
const AGENTS: usize = 100;
const PASSED: usize = 6;
/// The characters of a name in the list.
const NAME: usize = 32;
/// The page holds the card of an ask up to this size, if that makes no more than this much HTML.
/// The script fetches any other, so that no call can make the list slow.
const EMBEDDED_ASK: u32 = 8 << 10;
const EMBEDDED_HTML: usize = 32 << 10;

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/pending", get(pending))
}

word_enum! {
    pub enum Grouping {
        Agent = "agent",
        Conversation = "conversation",
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PendingQuery {
    q: Option<String>,
    #[serde(deserialize_with = "filled")]
    agent: Option<AgentId>,
    #[serde(deserialize_with = "filled")]
    kind: Option<Kind>,
    #[serde(deserialize_with = "filled")]
    group: Option<Grouping>,
    #[serde(deserialize_with = "filled")]
    cursor: Option<AskId>,
    /// Leave out what waits only for other people.
    #[serde(deserialize_with = "ticked")]
    for_me: bool,
    /// The ask whose card is shown.
    #[serde(deserialize_with = "filled")]
    ask: Option<AskId>,
    /// The ask that was answered just now.
    #[serde(deserialize_with = "filled")]
    answered: Option<AskId>,
}

#[derive(Template)]
#[template(path = "asks/pending.html")]
struct PendingPage<'a> {
    context: &'a PageContext,
    query: &'a PendingQuery,
    /// The query without what names one ask.
    filters: Fields,
    agents: Vec<Agent>,
    groups: Vec<Group<'a>>,
    inbox: &'a Inbox,
    chosen: Option<AskId>,
    /// The chosen ask's card, as HTML.
    card: Option<String>,
    answered: Option<AskDetails>,
    failing: Vec<ChannelView>,
    outages: Vec<Outage>,
    /// Present when nothing at all is waiting.
    quiet: Option<QuietDay>,
    /// An ask with a later id is one that this page has not seen.
    newest: String,
}

/// Rows that belong together. Without grouping there is one, with no heading.
struct Group<'a> {
    heading: Option<String>,
    rows: Vec<&'a AskRow>,
}

/// What an empty inbox says.
struct QuietDay {
    has_agents: bool,
    start: Timestamp,
    passed: Vec<Passed>,
    recent: Vec<AskDetails>,
}

impl PendingPage<'_> {
    /// This list, with `name` set in its query.
    fn address(&self, name: &str, value: &AskId) -> String {
        format!(
            "{}/pending?{}",
            self.context.base,
            self.filters.with(name, value)
        )
    }

    fn is_chosen(&self, row: &AskRow) -> bool {
        self.chosen == Some(row.id)
    }

    /// For a row that takes votes: how it stands, and whether it waits for the reader.
    fn votes_of(&self, row: &AskRow) -> Option<(String, bool)> {
        let tally = self.inbox.tallies.get(&row.id)?;
        let is_mine = tally.waiting_for().contains(self.context.email.as_str());
        let edited = if tally.is_edited { "edited · " } else { "" };
        Some((format!("{edited}{}", tally.in_words()), is_mine))
    }

    fn first_page(&self) -> String {
        let mut filters = self.filters.clone();
        filters.set("cursor", None);
        format!("{}/pending?{}", self.context.base, filters.encoded())
    }

    fn matching_ids(&self) -> String {
        Vec::from_iter(self.inbox.matching.items.iter().map(AskId::to_string)).join(",")
    }

    fn select_all(&self) -> String {
        let matching = &self.inbox.matching;
        let which = if matching.next.is_some() {
            "newest"
        } else {
            "all"
        };
        format!("Select {which} {}", matching.items.len())
    }
}

impl QuietDay {
    async fn load(service: &Service, person: &Person, has_agents: bool) -> Result<Self> {
        let start = Timestamp::from(service.clock.now().utc().replace_time(time::Time::MIDNIGHT));
        let recent = AskFilter {
            limit: RECENT,
            ..AskFilter::new(Listing::History(None))
        };
        Ok(Self {
            passed: service.asks.passed_since(person.viewer(), start).await?,
            recent: service.asks.asks(Reader::of(person), &recent).await?.items,
            has_agents,
            start,
        })
    }

    fn most_frequent(&self) -> &[Passed] {
        &self.passed[..self.passed.len().min(PASSED)]
    }

    fn total(&self) -> String {
        match self.passed.iter().map(|it| it.calls).sum() {
            0 => "No call has passed by itself today".to_owned(),
            1 => "1 call passed by itself today".to_owned(),
            all @ Passed::MOST.. => format!(
                "At least {} passed by themselves today",
                count(all as usize, "call")
            ),
            all => format!("{} passed by themselves today", count(all as usize, "call")),
        }
    }

    /// The query of History that has these calls.
    fn history_of(&self, passed: &Passed) -> String {
        let mut query = Fields::default();
        query.set("agent", Some(&passed.agent.to_string()));
        query.set("tool", passed.tool.as_deref());
        query.with("since", self.start.utc().date())
    }
}

fn times(passed: &Passed) -> String {
    count(passed.calls as usize, "time")
}

/// A name that somebody else chose, at a bounded length.
fn short(name: &str) -> String {
    shorten(&visible(name), NAME)
}

fn grouped(rows: &[AskRow], by: Option<Grouping>) -> Vec<Group<'_>> {
    let key = |row: &AskRow| {
        let session = row
            .brief
            .session
            .clone()
            .filter(|_| by == Some(Grouping::Conversation));
        let user = row.brief.user.clone().filter(|_| session.is_some());
        by.map(|_| (row.agent, session, user))
    };
    let mut groups = Vec::<Group>::new();
    for row in rows {
        match groups.iter_mut().find(|it| key(it.rows[0]) == key(row)) {
            Some(group) => group.rows.push(row),
            None => groups.push(Group {
                heading: key(row).map(|(_, session, _)| match session {
                    Some(session) => {
                        let title = row.brief.session_title.as_ref().unwrap_or(&session);
                        format!("{} · {}", short(&row.agent_name), short(title))
                    }
                    None => short(&row.agent_name),
                }),
                rows: vec![row],
            }),
        }
    }
    groups
}

/// The start of what was asked or, after an edit, of what was approved.
pub fn excerpt(details: &AskDetails) -> String {
    let edited = details.ask.edited_args();
    match &details.ask.call.action {
        Action::Tool(tool) => in_brief(None, edited.or(Some(&tool.args))),
        Action::Shell(shell) if edited.is_none() => in_brief(Some(&shell.command), None),
        Action::Question { question, .. } => in_brief(Some(question), None),
        _ => in_brief(None, edited),
    }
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

/// The card of `chosen`, unless it is too large for the page. Answering it leads to its neighbour.
async fn embedded_card(
    service: &Service,
    visitor: &Visitor<PendingQuery>,
    filters: &Fields,
    rows: &[&AskRow],
    chosen: Option<AskId>,
) -> Result<Option<String>> {
    let at = rows.iter().position(|it| Some(it.id) == chosen);
    let chosen = chosen.filter(|_| at.is_none_or(|at| rows[at].size <= EMBEDDED_ASK));
    let Some(details) = find(service, &visitor.person, chosen).await? else {
        return Ok(None);
    };
    let next = at.and_then(|at| rows.get(at + 1).or(rows[..at].last()));
    let query = next.map_or_else(|| filters.encoded(), |it| filters.with("ask", it.id));
    let (untouched, place) = (
        FormState::default(),
        Place::Listed {
            back: format!("/pending?{query}"),
        },
    );
    let card = Card::load(
        service,
        &visitor.person,
        &visitor.context,
        &details,
        &untouched,
        place,
    )
    .await?;
    let html = card
        .render()
        .map_err(|fault| Error::Internal(fault.into()))?;
    Ok(Some(html).filter(|it| it.len() <= EMBEDDED_HTML))
}

async fn pending(State(service): State<Service>, visitor: Visitor<PendingQuery>) -> Reply {
    let Visitor {
        person,
        context,
        query,
        ..
    } = &visitor;
    let filter = AskFilter {
        limit: ROWS,
        text: search_text(query.q.as_deref())?,
        agent: query.agent,
        kind: query.kind,
        cursor: query.cursor,
        except: match query.for_me {
            true => service.asks.waiting_for_others(person).await?,
            false => Vec::new(),
        },
        ..AskFilter::new(Listing::Open)
    };
    let is_filtered = query.for_me
        || filter.text.is_some()
        || filter.agent.is_some()
        || filter.kind.is_some()
        || filter.cursor.is_some();
    let newest = service.asks.newest_open(person.viewer()).await?;
    let mut inbox = service
        .asks
        .inbox(person.viewer(), &filter, MAX_TICKED as u32)
        .await?;
    if context.read_only {
        service.asks.mask_rows(&mut inbox.rows.items).await?;
    }
    let groups = grouped(&inbox.rows.items, query.group);
    let rows = Vec::from_iter(groups.iter().flat_map(|it| it.rows.iter().copied()));
    let chosen = query.ask.or(rows.first().map(|it| it.id));
    let mut filters = context.query();
    filters.remove(&["ask", "answered"]);

    let mut agents = service.agents.agents(person).await?;
    let quiet = match rows.is_empty() && !is_filtered {
        true => Some(QuietDay::load(&service, person, !agents.is_empty()).await?),
        false => None,
    };
    agents.retain(|it| it.open_asks > 0 || Some(it.id) == query.agent);
    agents.sort_by_key(|it| (Some(it.id) != query.agent, std::cmp::Reverse(it.open_asks)));
    agents.truncate(AGENTS);
    agents.sort_by_key(|it| it.name.to_lowercase());
    let mut failing = service.notices.channels(person).await?;
    failing.retain(|it| it.disabled || it.last_error.is_some());

    render(&PendingPage {
        card: embedded_card(&service, &visitor, &filters, &rows, chosen).await?,
        answered: find(
            &service,
            person,
            query.answered.filter(|_| context.notice.is_some()),
        )
        .await?,
        newest: newest.map(|id| id.to_string()).unwrap_or_default(),
        inbox: &inbox,
        context,
        query,
        filters,
        agents,
        groups,
        chosen,
        failing,
        outages: service.notices.outages(person).await?,
        quiet,
    })
}
