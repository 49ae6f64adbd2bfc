//! Looking at asks. Nothing here changes one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::Asks;
use super::counting::tally_of;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::{Person, TokenScope, Viewer};
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, State};
use crate::domain::asks::offers::{Offers, Previews};
use crate::domain::asks::tally::Tally;
use crate::domain::audit::mask::mask_in_place;
use crate::domain::base::id::AskId;
use crate::domain::call::Kind;
use crate::domain::policy::Policy;
use crate::service::base::agent_tx::{AgentLocks, AgentTx};
use crate::service::policy::entry_matcher::EntryMatcher;
use crate::service::{AskFilter, Caller, Error, Page, Result, access};
use crate::store::{AskSelector, Db};
use crate::wire::{AskRecord, AskView, BallotView};

/// The most other asks that a card lists.
const MAX_RELATED: usize = 10;

/// An ask as it stands, with all that a card needs.
#[derive(Debug, Clone)]
pub struct AskDetails {
    pub ask: Ask,
    pub agent_name: String,
    pub offers: Offers,
    /// Whether the tool's Ask every time switch is on.
    pub asks_every_time: bool,
    /// Whether the agent's cards put the standing answers first.
    pub always_first: bool,
    /// Whether askfirst tells the agent of an answer.
    pub has_callback: bool,
    /// Either keeps the agent from picking an answer up, and from calling again.
    pub agent_is_suspended: bool,
    pub agent_is_deleted: bool,
    /// The signed link.
    pub url: String,
    /// How its votes stand, if it takes votes.
    pub tally: Option<Tally>,
    /// It is open, and takes the answer of the application's own user.
    pub waits_for_user: bool,
}

/// The agent's other open asks that bear on one ask.
#[derive(Debug, Clone, Default)]
pub struct Related {
    /// The newest few for the same tool.
    pub same_tool: Vec<AskDetails>,
    /// How many a standing no would decline.
    pub declined_by_no: usize,
}

/// Who is shown an ask. Its secrets are masked unless it is open and they may answer it.
#[derive(Debug, Clone, Copy)]
pub struct Reader {
    pub viewer: Viewer,
    may_answer: bool,
}

impl Reader {
    /// Someone who is signed in.
    pub fn of(person: &Person) -> Self {
        Self {
            viewer: person.viewer(),
            may_answer: access::may_act(person),
        }
    }

    pub(super) fn of_pass(pass: &Pass) -> Self {
        Self {
            viewer: Viewer::Agent(pass.agent),
            may_answer: true,
        }
    }

    /// A caller of the API. A person has the `scope` of their token.
    pub(crate) fn of_caller(caller: &Caller, scope: Option<TokenScope>) -> Self {
        let is_in_scope = matches!(scope, None | Some(TokenScope::All | TokenScope::Answer));
        match caller {
            Caller::Person(person) if is_in_scope => Self::of(person),
            _ => Self {
                viewer: caller.viewer(),
                may_answer: false,
            },
        }
    }
}

impl AskDetails {
    /// The ask as `reader` may see it.
    pub(crate) fn shown_to(&self, reader: Reader) -> Cow<'_, Self> {
        if reader.may_answer && self.ask.state.name() == State::Open {
            return Cow::Borrowed(self);
        }
        let mut shown = self.clone();
        if shown.ask.mask_secrets() && shown.ask.call.kind() == Kind::Shell {
            shown.offers.previews = Previews::default();
        }
        let votes = shown.tally.iter_mut().flat_map(|it| &mut it.votes);
        votes.flat_map(|it| &mut it.note).for_each(mask_in_place);
        Cow::Owned(shown)
    }

    pub(crate) fn view(&self) -> AskView {
        AskView {
            ballot: BallotView::new(&self.ask, self.tally.as_ref()),
            waits_for_user: self.waits_for_user,
            ..AskView::new(&self.ask, &self.agent_name, &self.offers, self.url.clone())
        }
    }

    /// With its call, and for a person its answer. An agent gets that only by picking it up.
    pub fn record(&self, reader: Reader) -> AskRecord {
        let shown = self.shown_to(reader);
        let mut view = shown.view();
        if !matches!(reader.viewer, Viewer::Agent(_)) {
            view.answer = shown.ask.state.answer().map(Answer::without_address);
            view.edited_args = shown.ask.ballot().and_then(|it| it.edited_args()).cloned();
        }
        AskRecord::new(view, &shown.ask)
    }
}

impl AgentTx {
    pub async fn show(&self, ask: Ask) -> Result<AskDetails> {
        self.locks
            .details(&self.tx, ask, &self.agent, &self.policy)
            .await
    }
}

impl Asks {
    pub async fn show(&self, viewer: Viewer, id: AskId) -> Result<AskDetails> {
        let ask = self.store.ask(id).await?.ok_or(Error::NotFound("ask"))?;
        let agent = self
            .store
            .agent(Viewer::Admin, ask.agent)
            .await?
            .ok_or(Error::NotFound("ask"))?;
        let policy = self.compiled.of(&self.store, &agent).await?;
        let ask = ask.at(self.clock.now());
        let details = self
            .locks
            .details(&self.store, ask, &agent, &policy)
            .await?;
        match access::may_see_ask(&self.store, viewer, &agent, details.tally.as_ref()).await? {
            true => Ok(details),
            false => Err(Error::NotFound("ask")),
        }
    }

    /// Shows the ask once it is no longer open, or after `wait`. It never picks an answer up.
    pub async fn watch(&self, caller: &Caller, id: AskId, wait: Duration) -> Result<AskDetails> {
        let (viewer, deadline) = (caller.viewer(), Instant::now() + wait);
        let holder = match caller {
            Caller::Agent(agent) => Some(agent.id),
            Caller::Person(_) => None,
        };
        let load = |viewer| async move {
            let _turn = self.shares.turn_to_load(holder).await;
            self.show(viewer, id).await
        };
        match Box::pin(load(viewer)).await? {
            details if wait.is_zero() || details.ask.state.name() != State::Open => {
                return Ok(details);
            }
            open => drop(open),
        }
        let viewer = match caller {
            Caller::Agent(agent) => {
                self.unless_stopped(agent, self.hold(id, deadline)).await?;
                self.check_not_stopped(agent).await?;
                viewer
            }
            Caller::Person(person) => {
                self.hold(id, deadline).await?;
                // They may have been removed, suspended or given another role meanwhile.
                let current = self.store.person(person.id).await?;
                let current = current.filter(|it| !it.suspended);
                current.ok_or(Error::Unauthorized)?.viewer()
            }
        };
        Box::pin(load(viewer)).await
    }

    pub async fn asks(&self, reader: Reader, filter: &AskFilter) -> Result<Page<AskDetails>> {
        let now = self.clock.now();
        let page = self.store.asks(reader.viewer, filter, now).await?;
        let (mut agents, mut items) = (HashMap::new(), Vec::new());
        for ask in page.items {
            let (agent, policy) = match agents.entry(ask.agent) {
                Slot::Occupied(known) => known.into_mut(),
                Slot::Vacant(slot) => {
                    let agent = self
                        .store
                        .agent(Viewer::Admin, ask.agent)
                        .await?
                        .ok_or(Error::NotFound("agent"))?;
                    let policy = self.compiled.of(&self.store, &agent).await?;
                    slot.insert((agent, policy))
                }
            };
            let details = self.locks.details(&self.store, ask.at(now), agent, policy);
            items.push(details.await?.shown_to(reader).into_owned());
        }
        Ok(Page {
            items,
            next: page.next,
        })
    }

    /// Whether a request is being held on the ask by this replica.
    pub fn is_awaited(&self, ask: AskId) -> bool {
        self.store.wakeups().is_awaited(ask)
    }

    /// The cost grows with the agent's open asks, so this is for one card and not for a list.
    pub(crate) async fn related(&self, details: &AskDetails) -> Result<Related> {
        let (ask, mut related) = (&details.ask, Related::default());
        // It is answered alone, perhaps by someone who may not see the agent's other asks.
        if ask.ballot().is_some() {
            return Ok(related);
        }
        let open_others = async |among: &AskSelector| {
            let live = self
                .store
                .live_asks(ask.agent, among)
                .await?
                .into_iter()
                .rev();
            let others = live.filter(|(id, state)| *id != ask.id && *state == State::Open);
            Ok::<Vec<AskId>, Error>(others.map(|(id, _)| id).collect())
        };
        let deny = details.offers.previews.deny.as_ref();
        if ask.call.kind() == Kind::Tool {
            let among = AskSelector::FamilyOfUser(ask.call.family(), ask.call.user.clone());
            let others = open_others(&among).await?;
            related.declined_by_no = deny.map_or(0, |_| others.len());
            for id in others.into_iter().take(MAX_RELATED) {
                let other = self.show(Viewer::Admin, id).await?;
                related
                    .same_tool
                    .extend(other.tally.is_none().then_some(other));
            }
        } else if let Some(deny) = deny {
            let reach = EntryMatcher::of(deny, None)?;
            for id in open_others(&reach.among()).await? {
                if let Some(other) = self.store.ask(id).await? {
                    related.declined_by_no +=
                        usize::from(reach.covers(&self.shares.analyse(other.call).await?));
                }
            }
        }
        Ok(related)
    }
}

impl AgentLocks {
    /// `ask`, with all that a card needs.
    pub(in crate::service) fn details<'a>(
        &'a self,
        db: &'a Db,
        mut ask: Ask,
        agent: &'a Agent,
        policy: &'a Policy,
    ) -> BoxFuture<'a, Result<AskDetails>> {
        Box::pin(async move {
            let now = self.clock.now();
            let tally = tally_of(db, agent, &ask, now).await?;
            if let Some(state) = tally.as_ref().and_then(|it| ask.recount(it, now)) {
                ask.state = state;
            }
            Ok(AskDetails {
                waits_for_user: ask.state.name() == State::Open
                    && tally.as_ref().is_some_and(Tally::waits_for_user),
                tally,
                agent_name: agent.name.clone(),
                always_first: agent.always_first,
                has_callback: agent.has_callback,
                agent_is_suspended: agent.suspended,
                agent_is_deleted: agent.deleted,
                offers: Offers::of(&ask.call, &ask.grounds.previews, policy, agent.always_first),
                asks_every_time: ask.ballot().is_none()
                    && policy.asks_every_time(&ask.call, now).is_some(),
                url: self.config.link_to(&ask),
                ask,
            })
        })
    }
}
