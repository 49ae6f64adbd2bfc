//! Gives a collector the decisions in the order of their seals, in which none comes late.

use super::Record;
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::seal::{Position, Topic};
use crate::domain::base::id::DecisionId;
use crate::service::{DecisionFilter, Error, Result};
use crate::wire::DecisionList;

const PAGE_BYTES: u32 = 4 << 20;
const LOOKED_UP_AT_ONCE: usize = 200;
/// A request passes over only so many stretches of decisions that are deleted or are not for it.
const MOST_LOOKS: usize = 100;

impl Record {
    pub(super) async fn decisions_from(
        &self,
        viewer: Viewer,
        filter: &DecisionFilter,
        mut at: Position,
    ) -> Result<DecisionList> {
        // What is sealed already can be served even while nothing can be written.
        self.seal_for_a_request()
            .await
            .unwrap_or_else(|it| it.log());
        if self.head().await?.is_some_and(|it| at.seal > it.seal + 1) {
            let problem =
                "is beyond the end of this record, so it is another database's. Start again from 0";
            return Err(Error::invalid("after", problem));
        }
        let (mut page, mut bytes) = (Vec::new(), 0_u32);
        'filling: for _ in 0..MOST_LOOKS {
            let (sealed, end) = self.sealed_from(at).await?;
            if end == at {
                break;
            }
            let ids = Vec::from_iter(sealed.iter().map(|it| it.0));
            let sizes = self.store.sizes_among(viewer, filter, &ids).await?;
            for (id, next) in sealed {
                let Some(size) = sizes.get(&id) else { continue };
                page.push(id);
                (at, bytes) = (next, bytes.saturating_add(*size));
                if page.len() >= filter.limit as usize || bytes >= PAGE_BYTES {
                    break 'filling;
                }
            }
            at = end;
        }
        let mut found = self.store.decisions_by_id(viewer, &page).await?;
        found.sort_by_cached_key(|it| page.iter().position(|id| *id == it.id));
        Ok(DecisionList {
            decisions: self.views(found).await?,
            next: Some(at.to_string()),
        })
    }

    /// The next few decisions, each with the position after it, and how far that has read.
    async fn sealed_from(
        &self,
        start: Position,
    ) -> Result<(Vec<(DecisionId, Position)>, Position)> {
        let (mut found, mut end) = (Vec::new(), start);
        for seal in self.store.seals_from(start.seal, 20).await? {
            let read = if seal.number == start.seal {
                start.link
            } else {
                0
            };
            for (at, link) in seal.links().enumerate().skip(read) {
                if link.item.topic == Topic::Decision && !link.is_cleared {
                    let next = Position {
                        seal: seal.number,
                        link: at + 1,
                    };
                    found.push((link.item.decision(), next));
                    if found.len() == LOOKED_UP_AT_ONCE {
                        return Ok((found, next));
                    }
                }
            }
            end = Position {
                seal: seal.number + 1,
                link: 0,
            };
        }
        Ok((found, end))
    }
}
