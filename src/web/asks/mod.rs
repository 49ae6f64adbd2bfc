//! Pending actions, the page that a link opens, and the card on both.

pub mod card;
pub(crate) mod excerpt;
pub mod link;
mod list;
pub(crate) mod live;
pub(crate) mod pass;
pub mod pending;
mod quiet;
mod review;
pub(crate) mod several;
pub(crate) mod take_back;
