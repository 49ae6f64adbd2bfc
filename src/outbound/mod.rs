//! Requests that askfirst sends: to the rater, notification channels and vendors.

pub mod chat;
pub(crate) mod egress;
pub(crate) mod mail;
pub(crate) mod notify;
pub mod oauth;
pub(crate) mod oidc;
pub mod rater;
pub mod vendor;
