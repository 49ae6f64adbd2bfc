//! Connections and the toolbox, against vendors that the tests start themselves.

mod connecting;
mod guide;
mod habits;
mod headers;
mod lists;
mod oauth_habits;
mod pages;
mod revoking;
mod running;
pub mod scene;
mod secrets;
mod sharing;
mod tokens;
mod versions;
mod writes;
