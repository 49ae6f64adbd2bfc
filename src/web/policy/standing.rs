//! An agent's standing answers, as its page lists them.

use crate::domain::policy::rules::{Effect, EntryType};
use crate::domain::policy::standing::StandingAnswer;

const ROWS: usize = 50;

pub struct Approvals {
    pub rows: Vec<StandingAnswer>,
    /// From 1.
    pub page: usize,
    pub pages: usize,
    /// How many of them, on all pages, let calls go unasked.
    pub yeses: usize,
}

impl Approvals {
    pub(crate) fn page(all: Vec<StandingAnswer>, wanted: usize) -> Self {
        let pages = all.len().div_ceil(ROWS).max(1);
        let page = wanted.clamp(1, pages);
        Self {
            yeses: all.iter().filter(|it| lets_calls_go(it)).count(),
            rows: all.into_iter().skip((page - 1) * ROWS).take(ROWS).collect(),
            page,
            pages,
        }
    }
}

pub(crate) fn has_switch(approval: &StandingAnswer) -> bool {
    approval.effect == Effect::Allow && approval.entry.kind != EntryType::McpServer
}

/// Whether it is a remembered yes for a tool or a command.
pub(crate) fn lets_calls_go(approval: &StandingAnswer) -> bool {
    has_switch(approval) && !approval.ask_every_time
}
