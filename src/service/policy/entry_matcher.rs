//! Which calls one entry may bear on.

use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::rules::{Effect, Entry, EntryType, Matcher, RuleSet};
use crate::service::{Error, Result};
use crate::store::AskSelector;

/// The calls that one entry may bear on.
pub(in crate::service) struct EntryMatcher {
    pub entry: Entry,
    set: RuleSet,
    pub session: Option<String>,
}

impl EntryMatcher {
    pub fn of(entry: &Entry, session: Option<&str>) -> Result<Self> {
        let set = RuleSet::compile(Effect::Deny, vec![entry.clone()])
            .map_err(|it| Error::Internal(it.into()))?;
        Ok(Self {
            entry: entry.clone(),
            set,
            session: session.map(str::to_owned),
        })
    }

    /// Where to look. A command may be part of any other, and a server has any number of tools.
    pub(crate) fn among(&self) -> AskSelector {
        match self.entry.kind {
            EntryType::Shell | EntryType::McpServer => AskSelector::All,
            EntryType::Tool | EntryType::McpTool | EntryType::Acquire => self.named(),
        }
    }

    /// The calls that it names. One that is not exact has no one name for them.
    pub fn named(&self) -> AskSelector {
        match self.entry.matcher {
            Matcher::Exact => {
                AskSelector::FamilyOfUser(self.entry.family(), self.entry.only_user())
            }
            _ => AskSelector::All,
        }
    }

    pub(crate) fn covers(&self, analysed: &AnalysedCall) -> bool {
        (self.session.is_none() || self.session == analysed.call.session)
            && self.entry.has_user_of(&analysed.call)
            && !self.set.stopping(analysed).is_empty()
    }
}
