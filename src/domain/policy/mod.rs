//! What people have set for an agent, and the gate that decides each call by it.

mod agent_policy;
mod allowance;
pub(crate) mod decided_by;
mod doubts;
mod example;
pub mod findings;
pub mod gate;
pub(crate) mod grants;
pub mod outcome;
pub(crate) mod packs;
pub mod rating;
pub(crate) mod replay;
pub mod rules;
pub mod spending;
pub(crate) mod standing;
mod stops;
pub(crate) mod suggestions;
mod unjudged;

pub use self::agent_policy::{Halt, Policy, PolicyMatch, ServerTrust};
pub use self::grants::{Grant, GrantChoice};
pub use self::packs::Pack;
