//! What the inbox reads: rows, what passed by itself, and what a retry follows.

use super::Asks;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::Ask;
use crate::domain::asks::brief::Brief;
use crate::domain::asks::retry::Retry;
use crate::domain::asks::tally::Tally;
use crate::domain::base::id::AskId;
use crate::domain::base::time::Timestamp;
use crate::service::{AskFilter, AskRow, Page, Passed, Result};
use std::collections::HashMap;

/// Larger calls are not compared with each other.
const MOST_COMPARED: u32 = 64 << 10;

/// One page of the inbox.
pub(crate) struct Inbox {
    pub rows: Page<AskRow>,
    /// The newest asks that fit the filter, on any page.
    pub matching: Page<AskId>,
    /// For the rows that take votes.
    pub tallies: HashMap<AskId, Tally>,
}

impl Asks {
    /// `most` bounds the asks that are `matching`.
    pub(crate) async fn inbox(
        &self,
        viewer: Viewer,
        filter: &AskFilter,
        most: u32,
    ) -> Result<Inbox> {
        let (now, limit) = (self.clock.now(), filter.limit as usize);
        let from_start = AskFilter {
            cursor: None,
            limit: most,
            ..filter.clone()
        };
        let matching = self.store.ids_of_asks(viewer, &from_start, now).await?;
        let page = match filter.cursor {
            Some(_) => self.store.ids_of_asks(viewer, filter, now).await?,
            None if matching.items.len() <= limit => matching.clone(),
            None => Page {
                items: matching.items[..limit].to_vec(),
                next: matching.items[..limit].last().copied(),
            },
        };
        let mut items = self.store.ask_rows(&page.items).await?;
        let tallies = self.open_tallies(viewer, Some(&page.items)).await?;
        for row in &mut items {
            // A yes is for the call as a voter has edited it.
            if tallies.get(&row.id).is_some_and(|it| it.is_edited)
                && let Some(ask) = self.store.ask(row.id).await?
            {
                row.brief = Brief::of(&ask.proposed_call());
            }
        }
        Ok(Inbox {
            tallies,
            rows: Page {
                items,
                next: page.next,
            },
            matching,
        })
    }

    /// Masks the secrets in `rows`. A row's text has been cut, perhaps through a secret, so it is
    /// written again from the whole call.
    pub(crate) async fn mask_rows(&self, rows: &mut [AskRow]) -> Result<()> {
        for row in rows {
            if let Some(mut ask) = self.store.ask(row.id).await? {
                ask.mask_secrets();
                row.brief = Brief::of(&ask.proposed_call());
            }
        }
        Ok(())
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
