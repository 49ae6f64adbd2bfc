//! What the clients did and saw, and what the server holds at the end.

use std::collections::{HashMap, HashSet};

/// A reading of one counter that every client shares. It orders events, whatever the clocks say.
pub type Tick = u64;

/// What a standing answer covers, for the user that it was given for: one tool of one agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tool {
    pub agent: usize,
    pub number: u64,
}

impl Tool {
    /// Every second tool uses the one connection.
    pub fn uses_connection(self) -> bool {
        self.number.is_multiple_of(2)
    }

    /// The calls of every third tool differ only in their user and session.
    pub fn has_users(self) -> bool {
        self.number.is_multiple_of(3)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    pub tool: Tool,
    pub order: u64,
    pub user: Option<u8>,
    pub session: Option<u8>,
}

/// One request. Those that were refused changed nothing, and are left out.
#[derive(Debug, Clone)]
pub struct Operation {
    pub sent: Tick,
    /// `None` if its reply was lost or was a 503: it may have taken effect, at any later time.
    pub acknowledged: Option<Tick>,
    pub action: Action,
}

#[derive(Debug, Clone)]
pub enum Action {
    Call {
        call: Call,
        key: Option<u64>,
        /// Known only if it was acknowledged.
        outcome: Option<Outcome>,
        /// The record that a final reply named.
        decision: Option<String>,
    },
    Answer {
        ask: String,
        /// Sent as the note, so that the stored answer says which request gave it.
        mark: u64,
        yes: bool,
        stands: bool,
    },
    Undo {
        ask: String,
    },
    Withdraw {
        tool: Tool,
        user: Option<u8>,
        approval: String,
        yes: bool,
    },
    Revoke,
}

#[derive(Debug, Clone)]
pub enum Outcome {
    Waiting {
        ask: String,
    },
    /// Approved by a person's answer to this ask.
    PickedUpYes {
        ask: String,
        replayed: bool,
    },
    PickedUpNo {
        ask: String,
    },
    /// Approved by a standing yes.
    Passed,
    /// Approved by a rule, all of which have a budget.
    WithinBudget,
    /// Declined by a standing no, or closed.
    Stopped,
}

#[derive(Debug, Clone)]
pub struct StoredAsk {
    pub call: Call,
    pub state: String,
    /// The mark of the person's answer.
    pub mark: Option<u64>,
    /// The standing answer that it made.
    pub approval: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Record {
    pub call: Call,
    pub ask: Option<String>,
    pub approved: bool,
    pub by_rule: bool,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    pub operations: Vec<Operation>,
    /// Every ask, read once the faults are over.
    pub asks: HashMap<String, StoredAsk>,
    /// The standing answers that are left.
    pub approvals: HashSet<String>,
    /// Every decision on the record, by its id.
    pub records: HashMap<String, Record>,
}

impl Operation {
    /// Whether it was certainly over before `tick`.
    pub fn ended_before(&self, tick: Tick) -> bool {
        self.acknowledged.is_some_and(|end| end < tick)
    }
}

impl History {
    /// How many operations there were of each sort, including the sorts of which there were none.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        const SORTS: [&str; 11] = [
            "unknown",
            "waiting",
            "answers",
            "yeses picked up",
            "replays",
            "standing passes",
            "budget passes",
            "stopped",
            "undone",
            "withdrawn",
            "revoked",
        ];
        let sort = |it: &Operation| match &it.action {
            _ if it.acknowledged.is_none() => "unknown",
            Action::Call { outcome, .. } => match outcome {
                Some(Outcome::Waiting { .. }) => "waiting",
                Some(Outcome::PickedUpYes { replayed: true, .. }) => "replays",
                Some(Outcome::PickedUpYes { .. }) => "yeses picked up",
                Some(Outcome::Passed) => "standing passes",
                Some(Outcome::WithinBudget) => "budget passes",
                Some(Outcome::PickedUpNo { .. } | Outcome::Stopped) | None => "stopped",
            },
            Action::Answer { .. } => "answers",
            Action::Undo { .. } => "undone",
            Action::Withdraw { .. } => "withdrawn",
            Action::Revoke => "revoked",
        };
        let count = |name| self.operations.iter().filter(|it| sort(it) == name).count();
        SORTS.map(|name| (name, count(name))).into()
    }
}
