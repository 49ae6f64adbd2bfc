//! Splits work on many asks, so that no one transaction keeps the writer or an agent's lock for long.

use crate::domain::base::id::AskId;

const MOST_ASKS: usize = 32;
/// A transaction takes no further ask once it has this many bytes of them.
const MOST_BYTES: u32 = 1 << 20;

/// Takes each ask with its size, and keeps their order.
pub(in crate::service) fn in_parts(asks: Vec<(AskId, u32)>) -> Vec<Vec<AskId>> {
    let (mut parts, mut bytes) = (Vec::<Vec<AskId>>::new(), 0_u32);
    for (id, size) in asks {
        match parts.last_mut() {
            Some(part) if part.len() < MOST_ASKS && bytes < MOST_BYTES => part.push(id),
            _ => {
                parts.push(vec![id]);
                bytes = 0;
            }
        }
        bytes = bytes.saturating_add(size);
    }
    parts
}
