//! Connections to vendors, and their tools.

pub(super) mod connection;
mod in_use;
pub(super) mod toolbox;
