//! Requests that askfirst sends: to the rater, notification channels and vendors.

pub mod chat;
pub mod egress;
pub mod mail;
pub mod notify;
pub mod oauth;
pub(crate) mod oidc;
pub mod rater;
pub mod vendor;
