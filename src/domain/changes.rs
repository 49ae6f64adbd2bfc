//! What a decision changes about one agent, as a list that the store applies whole or not at all.

use super::accounts::agent::Agent;
use super::asks::ask::{Ask, AskState, State};
use super::audit::decision::{Report, Unasked};
use super::audit::event::{Event, EventType};
use super::audit::kept::{Recordable, search_word};
use super::base::id::{AgentId, DecisionId, RatingId};
use super::base::time::Timestamp;
use super::call::analysed::AnalysedCall;
use super::call::{Call, Fingerprint};
use super::notify::callback::CallbackDelivery;
use super::policy::outcome::{Outcome, Status};
use super::policy::rating::Ruling;
use super::policy::spending::Spend;

pub(crate) enum Change {
    /// With the text that a search finds it by.
    OpenAsk(Box<Ask>, String),
    /// The ask in its new state, and the state that it was in.
    MoveAsk(Box<Ask>, State),
    /// Puts a call that no ask holds on the record.
    RecordUnasked {
        id: DecisionId,
        status: Status,
        unasked: Box<Unasked>,
        search: String,
        report: Option<Report>,
    },
    /// Binds an `Idempotency-Key` to a call, and to its final reply if it has one.
    SaveReplay {
        key: String,
        call: Box<Call>,
        fingerprint: Fingerprint,
        outcome: Option<Box<Outcome>>,
        until: Timestamp,
    },
    Spend(Spend),
    /// Saves the ask's ballot, and has its voters told.
    SaveBallot(Box<Ask>),
    QueueCallback(CallbackDelivery),
    /// Forgets that a person declined or edited this call, or undid an answer to it.
    ClearObjections(Fingerprint),
    StartRating {
        id: RatingId,
        fingerprint: Fingerprint,
        session: Option<String>,
        lease_until: Timestamp,
    },
    /// Keeps later copies of the call from joining this rating.
    CloseRating(RatingId, Box<Ruling>),
    /// Ends this session's run of rejections by the rater.
    EndStreak(Option<String>),
    /// Forgets this session's rounds with the rater.
    EndNegotiation(Option<String>),
}

pub(crate) struct Changes {
    pub agent: AgentId,
    /// The agent's revision when it was read.
    pub revision: i64,
    pub now: Timestamp,
    pub list: Vec<Change>,
    pub events: Vec<Event>,
    /// How the agent's count of open asks changes.
    pub opened: i64,
    /// The size of the call that it stores, if it stores one.
    pub stored_bytes: Option<usize>,
    /// It rests on something that the agent's revision does not cover, such as who may vote.
    pub needs_lock: bool,
    has_callback: bool,
    agent_name: String,
}

impl Changes {
    pub fn new(agent: &Agent, now: Timestamp) -> Self {
        Self {
            agent: agent.id,
            revision: agent.revision,
            now,
            list: Vec::new(),
            events: Vec::new(),
            opened: 0,
            stored_bytes: None,
            needs_lock: false,
            has_callback: agent.has_callback,
            agent_name: agent.name.clone(),
        }
    }

    pub fn push(&mut self, change: Change) {
        self.list.push(change);
    }

    pub(crate) fn open_ask(&mut self, ask: &Ask, search: String) {
        self.opened += 1;
        self.stored_bytes = Some(ask.call.size());
        self.events.push(Event::of_ask(ask, ask.created_at));
        let search = search + search_word(&self.agent_name).as_str();
        self.push(Change::OpenAsk(ask.clone().into(), search));
    }

    /// Moves `ask` to the state `to`, with its event, its callback and, if that ends it, its decision.
    pub(crate) fn move_ask(&mut self, ask: &mut Ask, to: AskState) {
        let from = std::mem::replace(&mut ask.state, to).name();
        ask.decision = ask.final_status().map(|_| DecisionId::at(self.now));
        self.opened += i64::from(ask.state.name() == State::Open) - i64::from(from == State::Open);
        self.events.push(Event::of_ask(ask, self.now));
        self.push(Change::MoveAsk(ask.clone().into(), from));
        if self.has_callback {
            let delivery = CallbackDelivery::of(ask, self.now);
            self.list.extend(delivery.map(Change::QueueCallback));
        }
    }

    /// Puts a call that no ask holds on the record, and gives its outcome with the decision's id.
    pub(crate) fn record_unasked(
        &mut self,
        analysed: &AnalysedCall,
        recordable: &Recordable,
        outcome: Outcome,
    ) -> Outcome {
        let (id, status) = (DecisionId::at(self.now), outcome.status);
        let mut event = Event::of_call(EventType::CallDecided, self.agent, analysed, self.now);
        (event.detail.outcome, event.detail.decision_id) = (Some(status), Some(id));
        event.detail.stage = outcome.decided_by.as_ref().map(|by| by.stage);
        self.events.push(event);
        self.stored_bytes = Some(recordable.kept.call.size().max(recordable.search.len()));
        self.push(Change::RecordUnasked {
            id,
            status,
            unasked: Unasked::new(recordable.kept.clone(), &outcome).into(),
            search: recordable.search.clone() + search_word(&self.agent_name).as_str(),
            report: Report::at_first(&analysed.call, status, self.now),
        });
        outcome.recorded_as(Some(id))
    }

    /// Names who made the changes.
    pub(crate) fn made_by(mut self, actor: &str) -> Self {
        for event in &mut self.events {
            event.attribute(Some(actor));
        }
        self
    }
}
