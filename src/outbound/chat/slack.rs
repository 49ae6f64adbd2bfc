//! Slack's Web API.

use serde_json::{Value, json};
use url::Url;

use super::http::{Http, base_url};
use super::socket::Socket;
use super::{ReplyTo, Result};
use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::keys::Secret;
use crate::domain::notify::chat::MessagePlace;
use crate::domain::notify::chat_message::{Button, ChatMessage};
use crate::domain::notify::press::Says;
use crate::outbound::notify::{TIME_LIMIT, Undelivered, escape_for_slack};

/// After these errors a message cannot be posted there, or changed, however often it is tried.
const GONE: [&str; 4] = [
    "is_archived",
    "message_not_found",
    "cant_update_message",
    "edit_window_closed",
];

#[derive(Debug, Clone)]
pub struct SlackConfig {
    url: Url,
    bot_token: Secret,
    app_token: Secret,
}

impl SlackConfig {
    pub(crate) const DEFAULT_URL: &str = "https://slack.com/api";

    pub fn new(url: &str, bot_token: &str, app_token: &str) -> std::result::Result<Self, Invalid> {
        let token = |name: &str, text: &str, what: &str, prefix: &str| {
            let text = trim(text);
            match text.starts_with(prefix) && text.chars().all(|c| c.is_ascii_graphic()) {
                true => Ok(Secret(text.to_owned())),
                false => Err(Invalid::new(
                    name,
                    format!("must be the Slack app's {what}, which starts with {prefix}"),
                )),
            }
        };
        Ok(Self {
            url: base_url("--slack-api-url", url)?,
            bot_token: token("ASKFIRST_SLACK_BOT_TOKEN", bot_token, "bot token", "xoxb-")?,
            app_token: token(
                "ASKFIRST_SLACK_APP_TOKEN",
                app_token,
                "app-level token",
                "xapp-",
            )?,
        })
    }
}

pub(crate) struct Slack {
    config: SlackConfig,
    http: Http,
}

impl Slack {
    pub(super) fn new(config: SlackConfig) -> Self {
        let http = Http::new("Slack", config.url.clone());
        Self { config, http }
    }

    pub(super) async fn post(&self, to: &str, message: &ChatMessage) -> Result<MessagePlace> {
        let body = json!({
            "channel": to,
            "text": escape_for_slack(&message.title),
            "blocks": blocks(message),
            "mrkdwn": false,
            "parse": "none",
            "unfurl_links": false,
            "unfurl_media": false,
        });
        let reply = self
            .call("chat.postMessage", &self.config.bot_token, &body)
            .await?;
        // A message to a user is in a conversation with an id of its own.
        match (reply["channel"].as_str(), reply["ts"].as_str()) {
            (Some(conversation), Some(id)) => Ok(MessagePlace {
                conversation: conversation.to_owned(),
                id: id.to_owned(),
            }),
            _ => Err(Undelivered::because(
                "Slack did not say where it put the message",
            )),
        }
    }

    pub(super) async fn update(&self, place: &MessagePlace, message: &ChatMessage) -> Result<()> {
        let body = json!({
            "channel": place.conversation,
            "ts": place.id,
            "text": escape_for_slack(&message.title),
            "blocks": blocks(message),
            "parse": "none",
        });
        self.call("chat.update", &self.config.bot_token, &body)
            .await
            .map(drop)
    }

    pub(super) async fn reply(&self, to: &ReplyTo, text: &str) -> Result<()> {
        let body = json!({
            "response_type": "ephemeral",
            "replace_original": false,
            "text": escape_for_slack(text),
            "mrkdwn": false,
        });
        let request = self.http.post(&to.address.0, &body).await?;
        let reply = self.http.exchange(request, TIME_LIMIT).await?;
        match reply.status.is_success() {
            true => Ok(()),
            false => Err(Undelivered {
                retry_after: reply.retry_after,
                ..Undelivered::because(format!("Slack replied {}", reply.status))
            }),
        }
    }

    /// The socket's address is asked for and never opened.
    pub(super) async fn check(&self) -> Result<()> {
        self.call("auth.test", &self.config.bot_token, &json!({}))
            .await?;
        self.call("apps.connections.open", &self.config.app_token, &json!({}))
            .await
            .map(drop)
    }

    pub(super) async fn connect(&self) -> Result<Socket> {
        let reply = self
            .call("apps.connections.open", &self.config.app_token, &json!({}))
            .await?;
        Socket::open(&self.http, reply["url"].as_str().unwrap_or_default()).await
    }

    async fn call(&self, method: &str, token: &Secret, body: &Value) -> Result<Value> {
        let request = self.http.post(&self.http.url(method), body).await?;
        let reply = self
            .http
            .exchange(request.bearer_auth(&token.0), TIME_LIMIT)
            .await?;
        if reply.status.is_success() && reply.json["ok"] == true {
            return Ok(reply.json);
        }
        let is_code =
            |it: &&str| it.len() < 64 && it.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let code = reply.json["error"].as_str().filter(is_code);
        let advice = match code {
            Some("not_in_channel" | "channel_not_found") => {
                ", so check the ID and invite the app to that channel"
            }
            Some("invalid_auth" | "token_revoked" | "account_inactive") => {
                ", so the server needs a new token"
            }
            _ => "",
        };
        let said = code.map_or_else(|| reply.status.to_string(), str::to_owned);
        Err(Undelivered {
            error: format!("Slack replied {said}{advice}"),
            is_gone: code.is_some_and(|it| GONE.contains(&it)),
            retry_after: reply.retry_after,
        })
    }
}

/// Slack reads no markup, mention or link into a `text` element of rich text.
fn blocks(message: &ChatMessage) -> Vec<Value> {
    let plain = |text: &str| json!({ "type": "text", "text": text });
    let part = |kind: &str, element: Value| json!({ "type": kind, "elements": [element] });
    let line = |element| part("rich_text_section", element);

    let mut parts = vec![line(
        json!({ "type": "text", "text": message.title, "style": { "bold": true } }),
    )];
    for quote in &message.quotes {
        parts.push(line(plain(quote.label)));
        parts.push(part("rich_text_preformatted", plain(&quote.text)));
    }
    parts.extend(message.notes.iter().map(|it| line(plain(it))));
    parts.push(line(
        json!({ "type": "link", "url": message.url, "text": message.link_words }),
    ));

    let mut blocks = vec![json!({ "type": "rich_text", "elements": parts })];
    if !message.buttons.is_empty() {
        let buttons = Vec::from_iter(message.buttons.iter().enumerate().map(button));
        blocks.push(json!({ "type": "actions", "elements": buttons }));
    }
    blocks
}

fn button((at, button): (usize, &Button)) -> Value {
    let mut element = json!({
        "type": "button",
        "action_id": format!("answer-{at}"),
        "text": { "type": "plain_text", "text": button.words },
        "value": button.value,
    });
    match button.says {
        Says::Yes => element["style"] = "primary".into(),
        Says::No => element["style"] = "danger".into(),
        Says::Choice(_) => {}
    }
    element
}
