//! The integration tests, one folder for each feature. They are one binary, so they link once.

mod aap;
mod asks;
mod callbacks;
mod channels;
mod connections;
mod devices;
mod embedding;
mod gate;
#[cfg(unix)]
mod hooks;
mod mcp;
mod operations;
mod pages;
mod people;
mod record;
mod sql;
pub mod support;
mod votes;
