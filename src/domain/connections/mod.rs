//! Vendors' credentials, and the tools that use them.

pub(crate) mod authority;
pub(crate) mod complaint;
pub mod connection;
pub(crate) mod toolbox;
