//! Bounds the work spent on one command. Work is counted, not timed, so that a command gets the
//! same answer on every machine.

use std::cell::Cell;

/// How deep groups, substitutions, wrappers and scripts within scripts are followed.
const DEEPEST: usize = 48;

/// The work allowed for one command, in units of about one byte read or copied.
const ALLOWANCE: usize = 48 << 20;

/// The work that is left. Once it has run out, it stays so.
pub struct Budget {
    left: Cell<Option<usize>>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            left: Cell::new(Some(ALLOWANCE)),
        }
    }

    /// Takes `work` from the budget, and says whether it was there to take.
    pub(crate) fn spend(&self, work: usize) -> bool {
        self.left
            .set(self.left.get().and_then(|left| left.checked_sub(work)));
        !self.is_spent()
    }

    /// Says whether reading may go on at `depth`. Going too deep spends everything.
    pub(crate) fn reaches(&self, depth: usize) -> bool {
        self.spend(if depth > DEEPEST { usize::MAX } else { 0 })
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}
