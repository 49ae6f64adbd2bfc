//! The inbox's list. Every row, count and box in it is worked out here, both for a new page and for
//! one that is open, whose script asks for the list again whenever an ask may have changed.

use std::collections::HashMap;

use askama::Template;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, header};
use serde::Deserialize;

use super::card::CardEnding;
use super::excerpt::{excerpt, short};
use super::quiet::QuietDay;
use super::several::{MAX_TICKED, ids_in};
use crate::domain::audit::kept::SEARCHED_BYTES;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::word::word_enum;
use crate::domain::call::Kind;
use crate::domain::notify::channel::Outage;
use crate::http::decisions::search_text;
use crate::service::{
    AgentName, AskFilter, AskRow, Inbox, Listing, OnScreen, Result, Service, Thread, WhichAgents,
    Whose, WhyGone,
};
use crate::web::base::fields::{filled, ticked};
use crate::web::base::text::Marked;
use crate::web::base::words::{age, badge_tone, kind_name};
use crate::web::base::{Fields, PageContext, Reply, Visitor, render};
use crate::wire::ChannelView;

const ROWS: usize = 50;
/// The most agents that the filter offers.
const AGENTS: usize = 100;
/// The most ids that the boxes of a page's groups hold between them, which keeps the page small.
const IDS_IN_GROUPS: usize = 3000;
/// Names the selected asks. With the rows on the screen, they would make an address too long for a proxy.
const TICKED_HEADER: &str = "askfirst-ticked";

word_enum! {
    pub enum Grouping {
        Agent = "agent",
        Conversation = "conversation",
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ListQuery {
    pub q: Option<String>,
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
    /// List what waits only for the application's own users, which is otherwise left out.
    #[serde(deserialize_with = "ticked")]
    for_users: bool,
    /// The ask whose card is wanted.
    #[serde(deserialize_with = "filled")]
    pub ask: Option<AskId>,
    /// The ask that was answered just now.
    #[serde(deserialize_with = "filled")]
    pub answered: Option<AskId>,
    /// From a page that is open: its rows, its card, and the newest ask that there was when it was loaded.
    shown: String,
    #[serde(deserialize_with = "filled")]
    card: Option<AskId>,
    #[serde(deserialize_with = "filled")]
    newest: Option<AskId>,
}

#[derive(Template)]
#[template(path = "asks/list.html")]
pub(super) struct List<'a> {
    context: &'a PageContext,
    query: &'a ListQuery,
    /// The query without what names one ask.
    pub filters: Fields,
    inbox: Inbox,
    groups: Vec<Group>,
    agents: Vec<AgentName>,
    failing: Vec<ChannelView>,
    outages: Vec<Outage>,
    /// Present when nothing at all is waiting.
    quiet: Option<QuietDay>,
}

/// Rows that belong together. Without grouping there is one, with no heading.
struct Group {
    heading: Option<String>,
    rows: Vec<AskRow>,
    /// How many asks it has on all pages, and the newest of them, which its box selects.
    size: usize,
    selects: Vec<AskId>,
}

impl<'a> List<'a> {
    pub(super) async fn load(
        service: &Service,
        visitor: &'a Visitor<ListQuery>,
        ticked: Vec<AskId>,
    ) -> Result<Self> {
        let (person, context, query) = (&visitor.person, &visitor.context, &visitor.query);
        let filter = AskFilter {
            limit: ROWS as u32,
            text: search_text(query.q.as_deref())?,
            agent: query.agent,
            kind: query.kind,
            cursor: query.cursor,
            ..AskFilter::new(Listing::Open)
        };
        let whose = match (query.for_users, query.for_me) {
            (true, _) => Whose::Users,
            (false, true) => Whose::Mine,
            (false, false) => Whose::Staff,
        };
        let is_filtered = whose != Whose::Staff
            || filter.text.is_some()
            || filter.agent.is_some()
            || filter.kind.is_some()
            || filter.cursor.is_some();
        let screen = OnScreen {
            rows: ids_in(&query.shown).take(ROWS).collect(),
            card: query.card,
            ticked,
        };
        let inbox = (service.asks).inbox(person, filter, whose, &screen, MAX_TICKED as u32);
        let (inbox, viewer) = (Box::pin(inbox).await?, person.viewer());
        let threads = match query.group {
            Some(_) => service.asks.threads_in(viewer, &inbox).await?,
            None => Vec::new(),
        };

        let record = &service.record;
        let asking = (record.agent_names(viewer, WhichAgents::Asking, AGENTS)).await?;
        let agents = (record.with_chosen_agent(viewer, asking, query.agent)).await?;
        let mut failing = service.notices.channels(person).await?;
        failing.retain(|it| it.disabled || it.last_error.is_some());
        let mut filters = context.query();
        filters.remove(&["ask", "answered", "shown", "card", "newest"]);
        Ok(Self {
            quiet: match inbox.rows.items.is_empty() && !is_filtered {
                true => Some(QuietDay::load(service, person).await?),
                false => None,
            },
            groups: grouped(&inbox.rows.items, threads, query.group),
            outages: service.notices.outages(person).await?,
            context,
            query,
            filters,
            inbox,
            agents,
            failing,
        })
    }

    /// In the order in which they are shown.
    pub(super) fn rows(&self) -> Vec<&AskRow> {
        self.groups.iter().flat_map(|it| &it.rows).collect()
    }

    pub(super) fn chosen(&self) -> Option<AskId> {
        let first = self.groups.first().map(|it| it.rows[0].id);
        self.query.ask.or(first)
    }

    fn is_chosen(&self, row: &AskRow) -> bool {
        self.chosen() == Some(row.id)
    }

    /// This list, with `name` set in its query.
    fn address(&self, name: &str, value: &AskId) -> String {
        let query = self.filters.with(name, value);
        format!("{}/pending?{query}", self.context.base)
    }

    fn first_page(&self, for_users: bool) -> String {
        let mut filters = self.filters.clone();
        filters.set("cursor", None);
        if for_users {
            filters.set("for_me", None);
            filters.set("for_users", Some("true"));
        }
        format!("{}/pending?{}", self.context.base, filters.encoded())
    }

    /// An ask with a later id is one that the page has not seen.
    fn newest(&self) -> Option<AskId> {
        match self.query.shown.is_empty() {
            true => self.inbox.matching.items.first().copied(),
            false => self.query.newest,
        }
    }

    /// The page that has an ask which fits the filter and has come since this one was loaded.
    fn page_with_news(&self) -> Option<String> {
        let here = || format!("{}/pending?{}", self.context.base, self.filters.encoded());
        match self.inbox.matching.items.first().copied() > self.newest() {
            true => Some(self.first_page(false)),
            false => self.inbox.has_unshown.then(here),
        }
    }

    fn is_gone(&self, row: &AskRow) -> bool {
        self.inbox.gone.contains_key(&row.id)
    }

    /// Whether the row takes votes, and the reader's would add nothing.
    fn is_for_others(&self, row: &AskRow) -> bool {
        let (tally, reader) = (self.inbox.tallies.get(&row.id), &self.context.email);
        tally.is_some_and(|it| !it.waiting_for().contains(reader.as_str()))
    }

    /// The words and tone of a row's badge.
    fn badge(&self, row: &AskRow) -> (String, &'static str) {
        let (gone, tally) = (&self.inbox.gone, self.inbox.tallies.get(&row.id));
        match (gone.get(&row.id), tally, row.brief.badge) {
            (Some(WhyGone::Ended(Some(ask))), ..) => {
                let ending = CardEnding::of(ask);
                (ending.word.to_owned(), ending.tone)
            }
            (Some(WhyGone::Ended(None)), ..) => ("Ended".to_owned(), "neutral"),
            (None, ..) if row.is_agent_suspended => ("agent suspended".to_owned(), "bad"),
            (_, Some(tally), _) => {
                let edited = if tally.is_edited { "edited · " } else { "" };
                let (whose, tone) = match self.is_for_others(row) {
                    _ if tally.waits_only_for_user() => (" · for its user", ""),
                    true => (" · for others", ""),
                    false => ("", "info"),
                };
                (format!("{edited}{}{whose}", tally.in_words()), tone)
            }
            (Some(WhyGone::Elsewhere), ..) => ("Not in this list".to_owned(), "neutral"),
            (None, None, Some(badge)) => (badge.to_string(), badge_tone(badge)),
            (None, None, None) => (kind_name(&row.brief.kind).to_owned(), ""),
        }
    }

    fn select_all(&self) -> String {
        let matching = &self.inbox.matching;
        select(matching.items.len(), matching.next.is_none())
    }

    fn select_group(&self, group: &Group) -> String {
        let words = select(group.selects.len(), group.selects.len() == group.size);
        format!("{words} of {}", group.heading.as_deref().unwrap_or(""))
    }

    /// How many of the group's asks have no row on this page.
    fn elsewhere(&self, group: &Group) -> usize {
        let here = group.rows.iter().filter(|it| !self.is_gone(it)).count();
        group.size.saturating_sub(here)
    }

    fn link_to_users(&self) -> Option<String> {
        match self.inbox.for_users {
            0 => None,
            1 => Some("1 ask waits only for its user".to_owned()),
            many => Some(format!("{many} asks wait only for their users")),
        }
    }
}

fn select(number: usize, is_all: bool) -> String {
    format!("Select {} {number}", if is_all { "all" } else { "newest" })
}

fn joined(ids: &[AskId]) -> String {
    Vec::from_iter(ids.iter().map(AskId::to_string)).join(",")
}

/// `threads` are the asks on all pages, newest first.
fn grouped(rows: &[AskRow], threads: Vec<(AskId, Thread)>, by: Option<Grouping>) -> Vec<Group> {
    let key_of = |mut thread: Thread| {
        if by? == Grouping::Agent || thread.session.is_none() {
            (thread.session, thread.user) = (None, None);
        }
        Some(thread)
    };
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    for row in rows {
        let key = key_of(Thread {
            agent: row.agent,
            session: row.brief.session.clone(),
            user: row.brief.user.clone(),
        });
        let heading = key.as_ref().map(|it| match &it.session {
            Some(session) => {
                let title = row.brief.session_title.as_ref().unwrap_or(session);
                format!("{} · {}", short(&row.agent_name), short(title))
            }
            None => short(&row.agent_name),
        });
        let at = *places.entry(key).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Group {
                heading,
                rows: Vec::new(),
                size: 0,
                selects: Vec::new(),
            });
        }
        groups[at].rows.push(row.clone());
    }
    let most = match threads.len() <= IDS_IN_GROUPS {
        true => MAX_TICKED,
        false => MAX_TICKED.min(IDS_IN_GROUPS / groups.len().max(1)),
    };
    for (id, thread) in threads {
        if let Some(&at) = places.get(&key_of(thread)) {
            let group = &mut groups[at];
            group.size += 1;
            if group.selects.len() < most {
                group.selects.push(id);
            }
        }
    }
    groups
}

/// The list without the page around it, for the script.
pub(super) async fn alone(
    State(service): State<Service>,
    headers: HeaderMap,
    visitor: Visitor<ListQuery>,
) -> Reply {
    let ticked = headers.get(TICKED_HEADER).and_then(|it| it.to_str().ok());
    let ticked = ids_in(ticked.unwrap_or_default())
        .take(MAX_TICKED)
        .collect();
    let mut reply = render(&List::load(&service, &visitor, ticked).await?)?;
    // A reply that counts as a page would use up a notice that is meant for the next real one.
    let text = HeaderValue::from_static("text/plain; charset=utf-8");
    reply.headers_mut().insert(header::CONTENT_TYPE, text);
    Ok(reply)
}
