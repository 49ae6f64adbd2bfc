//! What askfirst decides, as pure code: no I/O, and time is an argument.

pub mod aap;
pub mod accounts;
pub mod asks;
pub mod audit;
pub mod base;
pub mod call;
pub(crate) mod changes;
pub mod connections;
pub(crate) mod notify;
pub mod policy;
pub mod shell;
