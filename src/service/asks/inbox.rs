//! What the inbox reads: its rows and counts, what passed by itself, and what a retry follows.

use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};

use super::Asks;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::ask::Ask;
use crate::domain::asks::brief::Brief;
use crate::domain::asks::retry::Retry;
use crate::domain::asks::tally::{Named, Tally};
use crate::domain::base::id::AskId;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::USUAL_PEOPLE;
use crate::service::{AskFilter, AskRow, Listing, Page, Passed, Result, Thread, access};

/// Larger calls are not compared with each other, and not read for the row of an ask that has ended.
const MOST_COMPARED: u32 = 64 << 10;
/// The limit of a list that is read to be counted.
const MOST_COUNTED: u32 = 1_000_000;

/// Whom the asks in a list wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Whose {
    /// Anyone with an account. These are the asks that count as waiting.
    Staff,
    /// The reader, and not only other people's votes.
    Mine,
    /// Only the application's own users.
    Users,
}

/// What a page that is already open shows.
#[derive(Debug, Default)]
pub(crate) struct OnScreen {
    /// These stay the page's rows, whatever has become of them.
    pub rows: Vec<AskId>,
    pub card: Option<AskId>,
    pub ticked: Vec<AskId>,
}

/// Why a row on the screen is no longer part of the list.
pub(crate) enum WhyGone {
    /// It is open, and no longer fits the filter.
    Elsewhere,
    /// A very large ask is not read.
    Ended(Option<Box<Ask>>),
}

/// One page of the inbox.
pub(crate) struct Inbox {
    pub rows: Page<AskRow>,
    /// Those of the rows that have left the list.
    pub gone: HashMap<AskId, WhyGone>,
    /// For the rows that take votes.
    pub tallies: HashMap<AskId, Tally>,
    /// The newest asks that fit the filter, on any page.
    pub matching: Page<AskId>,
    /// An ask belongs among the rows, and is not on the screen.
    pub has_unshown: bool,
    /// What is on the screen and no longer open.
    pub ended: Vec<AskId>,
    /// What is ticked and no longer in the list.
    pub unticked: Vec<AskId>,
    /// How many more asks fit the filter, and wait only for their users.
    pub for_users: usize,
    /// The filter, with all that it leaves out.
    filter: AskFilter,
}

impl Asks {
    /// How many asks wait for staff, of those that `viewer` sees. It is the length of the inbox with no filter.
    pub(crate) async fn waiting_count(&self, viewer: Viewer) -> Result<u32> {
        let open = self.store.open_count(viewer).await?;
        if open == 0 {
            return Ok(0);
        }
        let overdue = self.store.overdue_count(viewer, self.clock.now()).await?;
        let for_users = Box::pin(self.waiting_for_users(viewer)).await?.len() as u32;
        Ok(open.saturating_sub(overdue + for_users))
    }

    /// The open asks that `viewer` sees, and that wait only for the application's own users.
    async fn waiting_for_users(&self, viewer: Viewer) -> Result<HashSet<AskId>> {
        let found = self.store.open_asks_for_users(viewer, self.clock.now());
        let (unsure, sure): (Vec<_>, Vec<_>) = found.await?.into_iter().partition(|it| it.1);
        let mut ids = HashSet::from_iter(sure.iter().map(|it| it.0));
        for part in Vec::from_iter(unsure.iter().map(|it| it.0)).chunks(500) {
            let mut tallies = self.open_tallies(viewer, "", Some(part)).await?;
            tallies.retain(|_, it| it.waits_only_for_user());
            ids.extend(tallies.into_keys());
        }
        Ok(ids)
    }

    /// The open asks that `person` sees, and that wait for other people's votes only.
    pub(crate) async fn waiting_for_others(&self, person: &Person) -> Result<HashSet<AskId>> {
        let email = person.email.as_str();
        let mut tallies = self.open_tallies(person.viewer(), email, None).await?;
        tallies.retain(|_, it| !it.waiting_for().contains(email));
        Ok(tallies.into_keys().collect())
    }

    /// How the open asks stand that take votes and that `viewer` may see, or those of them among `ids`.
    /// A group may be large, so the tallies know only of those who have voted, and of `reader`.
    async fn open_tallies(
        &self,
        viewer: Viewer,
        reader: &str,
        ids: Option<&[AskId]>,
    ) -> Result<HashMap<AskId, Tally>> {
        let (mut tallies, mut known, now) = (HashMap::new(), HashMap::new(), self.clock.now());
        for open in self.store.open_ballots(viewer, ids).await? {
            let names = Vec::from_iter(open.ballot.names(u64::MAX));
            // Only the name for an agent's usual people means different ones for each agent.
            let agent = names
                .iter()
                .any(|it| it == USUAL_PEOPLE)
                .then_some(open.agent);
            let everyone = match known.entry((agent, names)) {
                Slot::Occupied(slot) => slot.into_mut(),
                Slot::Vacant(slot) => {
                    let mut by_email = HashMap::<String, Vec<Named>>::new();
                    for it in self.store.people_named(&slot.key().1, agent, now).await? {
                        by_email.entry(it.email.clone()).or_default().push(it);
                    }
                    slot.insert(by_email)
                }
            };
            let mut people = everyone.get(reader).cloned().unwrap_or_default();
            for vote in open.ballot.votes.iter().filter(|it| !it.is_of(reader)) {
                people.extend(everyone.get(vote.voter()).cloned().unwrap_or_default());
            }
            let tally = Tally::of(&open.ballot, &people, open.owner, true, now);
            tallies.insert(open.ask, tally);
        }
        Ok(tallies)
    }

    /// Those of `ids` that `filter` finds, on any of its pages.
    async fn found_among(
        &self,
        viewer: Viewer,
        filter: &AskFilter,
        mut ids: HashSet<AskId>,
    ) -> Result<Vec<AskId>> {
        ids.retain(|id| filter.among.as_ref().is_none_or(|it| it.contains(id)));
        let filter = AskFilter {
            among: Some(ids),
            cursor: None,
            limit: MOST_COUNTED,
            ..filter.clone()
        };
        let found = self.store.ids_of_asks(viewer, &filter, self.clock.now());
        Ok(found.await?.items)
    }

    /// `most` bounds the asks that are `matching`.
    pub(crate) async fn inbox(
        &self,
        person: &Person,
        mut filter: AskFilter,
        whose: Whose,
        screen: &OnScreen,
        most: u32,
    ) -> Result<Inbox> {
        let (viewer, now, limit) = (person.viewer(), self.clock.now(), filter.limit as usize);
        let (of_users, mut for_users) = (self.waiting_for_users(viewer).await?, 0);
        if whose == Whose::Users {
            filter.among = Some(of_users);
        } else {
            for_users = (self.found_among(viewer, &filter, of_users.clone()).await?).len();
            filter.except = of_users;
        }
        if whose == Whose::Mine {
            filter.except.extend(self.waiting_for_others(person).await?);
        }
        let from = |cursor, limit| AskFilter {
            cursor,
            limit,
            ..filter.clone()
        };
        let matching = (self.store.ids_of_asks(viewer, &from(None, most), now)).await?;
        let mut page = match filter.cursor {
            Some(_) => self.store.ids_of_asks(viewer, &filter, now).await?,
            None if matching.items.len() <= limit => matching.clone(),
            None => Page {
                items: matching.items[..limit].to_vec(),
                next: matching.items[..limit].last().copied(),
            },
        };

        let shown = HashSet::from_iter(screen.rows.iter().copied().chain(screen.card));
        let asked = HashSet::from_iter(shown.iter().chain(&screen.ticked).copied());
        let fitting = self.found_among(viewer, &filter, asked).await?;
        let (all, open) = (AskFilter::new(Listing::All), AskFilter::new(Listing::Open));
        let open = self.found_among(viewer, &open, shown.clone()).await?;
        let visible = self.found_among(viewer, &all, shown).await?;
        let mut has_unshown = false;
        if let Some(&oldest) = screen.rows.iter().min() {
            has_unshown = (page.items.iter()).any(|it| *it > oldest && !screen.rows.contains(it));
            let older = (self.store.ids_of_asks(viewer, &from(Some(oldest), 1), now)).await?;
            page.next = (!older.items.is_empty() || older.next.is_some()).then_some(oldest);
            page.items.clone_from(&screen.rows);
            page.items.retain(|it| visible.contains(it));
        }

        let mut inbox = Inbox {
            tallies: (self.open_tallies(viewer, &person.email, Some(&page.items))).await?,
            rows: Page {
                items: self.store.ask_rows(&page.items).await?,
                next: page.next,
            },
            ended: Vec::from_iter(visible.into_iter().filter(|it| !open.contains(it))),
            unticked: screen.ticked.clone(),
            gone: HashMap::new(),
            matching,
            has_unshown,
            for_users,
            filter,
        };
        inbox.unticked.retain(|it| !fitting.contains(it));
        for id in screen.rows.iter().filter(|it| !fitting.contains(it)) {
            inbox.gone.insert(*id, WhyGone::Elsewhere);
        }
        self.write_rows(&mut inbox, access::may_act(person)).await?;
        Ok(inbox)
    }

    /// Writes again, from its whole ask, each row that must show an edit or mask a secret. A row's text has
    /// been cut, perhaps through the secret.
    async fn write_rows(&self, inbox: &mut Inbox, may_answer: bool) -> Result<()> {
        for row in &mut inbox.rows.items {
            let has_ended = inbox.ended.contains(&row.id);
            if has_ended && row.size > MOST_COMPARED {
                row.brief.forget_texts();
                inbox.gone.insert(row.id, WhyGone::Ended(None));
                continue;
            }
            let is_masked = has_ended || !may_answer;
            if (is_masked || inbox.tallies.get(&row.id).is_some_and(|it| it.is_edited))
                && let Some(ask) = self.store.ask(row.id).await?
            {
                let mut ask = ask.at(self.clock.now());
                if is_masked {
                    ask.mask_secrets();
                }
                row.brief = Brief::of_ask(&ask);
                if has_ended {
                    inbox.gone.insert(row.id, WhyGone::Ended(Some(ask.into())));
                }
            }
        }
        Ok(())
    }

    /// The asks on any page of `inbox` whose agents have a row on this one, newest first.
    pub(crate) async fn threads_in(
        &self,
        viewer: Viewer,
        inbox: &Inbox,
    ) -> Result<Vec<(AskId, Thread)>> {
        let agents = Vec::from_iter(inbox.rows.items.iter().map(|it| it.agent));
        let mut threads = HashMap::<_, _>::from_iter(self.store.open_threads(&agents).await?);
        let ids = HashSet::from_iter(threads.keys().copied());
        let found = self.found_among(viewer, &inbox.filter, ids).await?;
        Ok(Vec::from_iter(
            found.iter().filter_map(|id| threads.remove_entry(id)),
        ))
    }

    /// The calls that were approved unasked since `since`.
    pub(crate) async fn passed_since(
        &self,
        viewer: Viewer,
        since: Timestamp,
    ) -> Result<Vec<Passed>> {
        Ok(self.store.passed_since(viewer, since).await?)
    }

    /// The no or the edit that `ask` follows, if any.
    pub(crate) async fn retry_of(&self, ask: &Ask) -> Result<Option<Retry>> {
        if let Some(retry) = Retry::of_same_call(ask) {
            return Ok(Some(retry.masked()));
        }
        // A voter may not see the agent's other calls.
        if ask.call.subject().is_none()
            || ask.ballot().is_some()
            || ask.call.size() > MOST_COMPARED as usize
            || ask.state.refusal().is_some()
        {
            return Ok(None);
        }
        for id in self
            .store
            .objections_before(ask.agent, ask.id, MOST_COMPARED)
            .await?
        {
            if let Some(retry) = (self.store.ask(id).await?).and_then(|it| Retry::after(&it, ask)) {
                return Ok(Some(retry.masked()));
            }
        }
        Ok(None)
    }
}
