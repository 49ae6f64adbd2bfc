//! The call by which `askfirst hook install` tries the hook that it has written.
//!
//! The hook blocks it and says how far it got. It opens no ask and leaves no record.

use super::Ruling;
use super::event::Event;
use super::stops::Stops;
use crate::client::Client;

/// No harness has a tool of this name.
pub(crate) const TOOL: &str = "askfirst-install-check";
/// The reason that the hook gives if all is well.
pub(crate) const PASSED: &str = "The hook runs, and the server accepts its key.";

pub(crate) fn is_for(event: &Event) -> bool {
    event.text("/tool_name").as_deref() == Some(TOOL)
}

pub(crate) async fn rule(client: &Client) -> anyhow::Result<Ruling> {
    client.introduce().await?;
    // That leaves a copy of the rules, should the server be down at the first real call.
    Stops::current(client).await?;
    Ok(Ruling::Block(PASSED.to_owned()))
}
