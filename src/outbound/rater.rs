//! Asks an OpenAI-compatible endpoint how dangerous a shell command is.

mod prompt;

use std::time::Duration;

use anyhow::Context;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Request};
use serde::Deserialize;
use url::Url;

use super::egress::{Bounds, EgressClient, SendError};
use crate::domain::base::keys::Secret;
use crate::domain::base::text::shorten;
use crate::domain::policy::rating::{Risk, Round, Verdict};

/// How long the rater has to reply.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

const MOST_REPLY_BYTES: usize = 256 * 1024;

/// The most characters kept of a verdict's reason, and of its suggestion.
const MOST_CHARACTERS: usize = 1000;

#[derive(Debug, Clone)]
pub struct RaterConfig {
    /// The base that `/chat/completions` is under.
    pub url: Url,
    pub model: String,
    pub key: Option<Secret>,
    pub timeout: Duration,
}

/// What the rater is shown.
#[derive(Debug, Clone, Copy)]
pub struct Submission<'a> {
    pub command: &'a str,
    pub cwd: Option<&'a str>,
    /// The parser could tell everything that the command would run.
    pub resolved: bool,
    /// Absent in the first round.
    pub justification: Option<&'a str>,
    /// The session's earlier rejections, oldest first.
    pub rounds: &'a [Round],
}

/// Why no verdict came, as a clause that is safe to log and to show on a card.
///
/// It quotes nothing from the reply, which may echo the command or the key.
#[derive(Debug, thiserror::Error)]
pub enum RaterError {
    #[error("the rater could not be reached: {0}")]
    Unreachable(SendError),
    #[error("the rater did not reply in time")]
    TimedOut,
    #[error("the rater replied with HTTP status {0}")]
    Status(u16),
    #[error("the rater's reply was too long, or broke off")]
    Incomplete,
    #[error("the rater's reply was not a chat completion")]
    NotACompletion,
    #[error("the rater's reply was not a verdict")]
    NotAVerdict,
    #[error("the rater may not have read all of a command this long")]
    CutShort,
}

#[derive(Debug)]
pub struct Rater {
    endpoint: Url,
    headers: HeaderMap,
    model: String,
    timeout: Duration,
    guard: EgressClient,
}

impl Rater {
    pub fn new(config: RaterConfig) -> anyhow::Result<Self> {
        let host = Some(&config.url)
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .and_then(|url| url.host_str()?.parse().ok())
            .context("--rater-url must be an http or https address")?;
        anyhow::ensure!(
            config.url.username().is_empty() && config.url.password().is_none(),
            "--rater-url must hold no user or password; give the key in ASKFIRST_RATER_KEY"
        );
        Ok(Self {
            endpoint: endpoint(config.url),
            headers: headers(config.key.as_ref())?,
            model: config.model.trim().to_owned(),
            timeout: config.timeout,
            // The operator chose this host, so it may be a private one.
            guard: EgressClient::new(vec![host]),
        })
    }

    /// Asks once. Nothing is retried: on any failure a person decides instead.
    pub async fn rate(&self, submission: Submission<'_>) -> Result<Verdict, RaterError> {
        let mut request = Request::new(Method::POST, self.endpoint.clone());
        *request.headers_mut() = self.headers.clone();
        let (body, prompt_bytes) = prompt::request(&self.model, submission);
        *request.body_mut() = Some(body.into());
        let bounds = Bounds {
            time: self.timeout,
            bytes: MOST_REPLY_BYTES,
        };
        match self.guard.send(request, bounds).await {
            Err(SendError::TimedOut { .. }) => Err(RaterError::TimedOut),
            Err(error) => Err(RaterError::Unreachable(error)),
            Ok(reply) if !reply.status.is_success() => {
                Err(RaterError::Status(reply.status.as_u16()))
            }
            Ok(reply) if reply.truncated => Err(RaterError::Incomplete),
            Ok(reply) => {
                let (content, tokens_read) =
                    content(&reply.body).ok_or(RaterError::NotACompletion)?;
                let verdict = verdict(&content)?;
                match verdict.outcome == Risk::Safe && may_be_cut(prompt_bytes, tokens_read) {
                    true => Err(RaterError::CutShort),
                    false => Ok(verdict),
                }
            }
        }
    }
}

/// `/chat/completions` under `base`, which people also paste with that ending already on it.
fn endpoint(mut base: Url) -> Url {
    const ROUTE: &str = "/chat/completions";
    let path = base.path().trim_end_matches('/').trim_end_matches(ROUTE);
    base.set_path(&format!("{path}{ROUTE}"));
    base
}

fn headers(key: Option<&Secret>) -> anyhow::Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(key) = key.map(|key| key.0.trim()).filter(|key| !key.is_empty()) {
        let mut value = HeaderValue::try_from(format!("Bearer {key}"))
            .context("ASKFIRST_RATER_KEY holds a character that a header cannot")?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    Ok(headers)
}

/// Whether the endpoint may have dropped part of the prompt to fit its window, as Ollama does
/// without an error. It shows in a count of tokens that is too low, or is the size of a window.
fn may_be_cut(prompt_bytes: usize, tokens_read: Option<usize>) -> bool {
    const SMALLEST_WINDOW: usize = 2048;
    const USUAL_WINDOW: usize = 4096;
    const MOST_BYTES_PER_TOKEN: usize = 6;
    const USUAL_BYTES_PER_TOKEN: usize = 3;
    const MARGIN: usize = 32;
    let Some(tokens) = tokens_read.filter(|tokens| *tokens > 0) else {
        return prompt_bytes > USUAL_WINDOW * USUAL_BYTES_PER_TOKEN;
    };
    let window = tokens
        .saturating_sub(MARGIN)
        .checked_next_power_of_two()
        .unwrap_or_default();
    (window >= SMALLEST_WINDOW && window.abs_diff(tokens) <= MARGIN)
        || (prompt_bytes > USUAL_WINDOW && prompt_bytes / MOST_BYTES_PER_TOKEN > tokens)
}

/// What the model said in the chat completion `body`, and how many tokens of the prompt it read.
fn content(body: &[u8]) -> Option<(String, Option<usize>)> {
    #[derive(Deserialize)]
    struct Completion {
        choices: Vec<Choice>,
        #[serde(default)]
        usage: serde_json::Value,
    }
    #[derive(Deserialize)]
    struct Choice {
        message: Message,
    }
    #[derive(Deserialize)]
    struct Message {
        /// Null when the model refuses.
        content: Option<String>,
    }
    let completion: Completion = serde_json::from_slice(body).ok()?;
    let first = completion.choices.into_iter().next()?;
    let tokens = completion.usage["prompt_tokens"]
        .as_u64()
        .and_then(|it| it.try_into().ok());
    Some((first.message.content.unwrap_or_default(), tokens))
}

/// `content` must be the verdict and nothing else, a Markdown code block aside. An object fished
/// out of prose could be one that the model quoted from the command.
fn verdict(content: &str) -> Result<Verdict, RaterError> {
    let content = content.trim();
    let block = content
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let object = block.map_or(content, |block| block.trim_start_matches("json").trim());
    let verdict = serde_json::from_str::<Verdict>(object)
        .ok()
        .filter(|verdict| object.starts_with('{') && !verdict.reason.trim().is_empty())
        .ok_or(RaterError::NotAVerdict)?;
    // PostgreSQL stores no NUL.
    let tidy = |text: &str| shorten(&text.replace('\0', " "), MOST_CHARACTERS);
    Ok(Verdict {
        outcome: verdict.outcome,
        reason: tidy(&verdict.reason),
        suggested_tool: (verdict.suggested_tool.as_deref().map(tidy))
            .filter(|tool| !tool.is_empty()),
    })
}
