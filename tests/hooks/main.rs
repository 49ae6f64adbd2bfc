//! `askfirst run` and `askfirst hook`: the real binary, against the real server.
#![cfg(unix)]

#[path = "../gate/scripted.rs"]
pub mod scripted;
#[path = "../support/mod.rs"]
pub mod support;

mod answers;
mod desk;
mod files;
mod install;
mod machine;
mod mappings;
mod questions;
mod run;
mod silence;
mod waiting;
