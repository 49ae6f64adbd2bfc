//! Pending actions, the page that a link opens, and the card on both.

pub mod card;
pub mod link;
pub(crate) mod live;
pub(crate) mod pass;
pub mod pending;
mod review;
pub(crate) mod several;
pub(crate) mod take_back;
