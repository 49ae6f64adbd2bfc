//! What lets an application's own user see and answer their asks, with no account.

use std::time::Duration;

use url::Url;

use crate::domain::base::id::{AgentId, AskId, TokenId};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::keys::Secret;
use crate::domain::base::time::{DAY, HOUR, Timestamp};

const MOST_ORIGINS: usize = 20;

#[derive(Debug, Clone)]
pub struct Pass {
    pub(crate) id: TokenId,
    pub(crate) token: Secret,
    pub(crate) agent: AgentId,
    pub(crate) user: String,
    /// The only ask that it reaches, if it was made for one.
    pub(crate) ask: Option<AskId>,
    pub(crate) expires_at: Timestamp,
}

impl Pass {
    /// How long a new pass lasts. One for a single ask may wait in a mailbox for as long as that can stay open.
    pub(crate) fn life(seconds: Option<f64>, ask: Option<AskId>) -> Result<Duration, Invalid> {
        let longest = if ask.is_some() { 7 * DAY } else { HOUR };
        seconds.map_or(Ok(HOUR), |it| {
            input::seconds("seconds", it, 1..=longest.as_secs())
        })
    }

    /// The page of `ask`, or else the pass's own, from the site's root.
    pub(crate) fn path(&self, ask: Option<AskId>) -> String {
        match ask {
            Some(ask) => format!("/pass/{}/{ask}", self.token.0),
            None => format!("/pass/{}", self.token.0),
        }
    }
}

/// The sites that may frame a pass's page, in order and spelled as browsers spell them.
pub(crate) fn embed_origins(typed: &[String]) -> Result<Vec<String>, Invalid> {
    if typed.len() > MOST_ORIGINS {
        let problem = format!("must hold at most {MOST_ORIGINS} origins");
        return Err(Invalid::new("embed_origins", problem));
    }
    let mut origins = Vec::new();
    for (at, text) in typed.iter().enumerate() {
        origins.push(origin(text).ok_or_else(|| {
            Invalid::new(
                format!("embed_origins[{at}]"),
                "must name each site as in https://app.example.org, with no path and no *",
            )
        })?);
    }
    origins.sort();
    origins.dedup();
    Ok(origins)
}

fn origin(text: &str) -> Option<String> {
    let url = Url::parse(&input::name("origin", text).ok()?).ok()?;
    let origin = url.origin().ascii_serialization();
    // A URL's host may hold `*` and `;`, which mean something in a Content-Security-Policy.
    let is_plain = |it: char| it.is_ascii_alphanumeric() || matches!(it, '.' | '-');
    let is_origin = matches!(url.scheme(), "http" | "https")
        && url.host_str()?.chars().all(is_plain)
        && url.as_str() == format!("{origin}/");
    is_origin.then_some(origin)
}
