//! Requests that askfirst sends: to the rater, notification channels and vendors.

pub mod guard;
pub mod notify;
pub mod oauth;
pub mod rater;
pub mod vendor;
