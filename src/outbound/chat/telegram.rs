//! Telegram's Bot API. The token is in every URL, so no URL may reach an error.

use std::collections::VecDeque;
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};
use url::Url;

use super::http::{Http, base_url, wait_of};
use super::{Act, Incoming, ReplyTo, Result};
use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::keys::Secret;
use crate::domain::base::text::{shorten, visible};
use crate::domain::notify::chat::{ChatUser, Command, MessagePlace};
use crate::domain::notify::chat_message::ChatMessage;
use crate::outbound::notify::{TIME_LIMIT, Undelivered};

/// How long Telegram holds a poll that has nothing to bring.
const POLL: Duration = Duration::from_secs(25);
/// The most characters in the reply to a press.
const MAX_ALERT: usize = 200;
const BUTTONS_IN_A_ROW: usize = 3;

#[derive(Debug, Clone)]
pub struct TelegramConfig {
    url: Url,
    bot_id: u64,
    /// The token's part after the colon.
    key: Secret,
}

impl TelegramConfig {
    pub(crate) const DEFAULT_URL: &str = "https://api.telegram.org";

    pub fn new(url: &str, token: &str) -> std::result::Result<Self, Invalid> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let parts = trim(token).split_once(':');
        let (bot_id, key) = parts
            .filter(|(_, key)| !key.is_empty() && key.chars().all(is_plain))
            .and_then(|(id, key)| Some((id.parse().ok()?, Secret(key.to_owned()))))
            .ok_or_else(|| {
                Invalid::new(
                    "ASKFIRST_TELEGRAM_TOKEN",
                    "must be a token from BotFather: digits, a colon, and then letters and digits",
                )
            })?;
        let url = base_url("--telegram-api-url", url)?;
        Ok(Self { url, bot_id, key })
    }
}

pub(crate) struct Telegram {
    config: TelegramConfig,
    http: Http,
}

impl Telegram {
    pub(super) fn new(config: TelegramConfig) -> Self {
        let http = Http::new("Telegram", config.url.clone());
        Self { config, http }
    }

    pub(super) async fn post(&self, to: &str, message: &ChatMessage) -> Result<MessagePlace> {
        let sent = self
            .call("sendMessage", &body(to, message), TIME_LIMIT)
            .await?;
        let unnamed = || Undelivered::because("Telegram did not say where it put the message");
        Ok(MessagePlace {
            conversation: to.to_owned(),
            id: sent["message_id"].as_i64().ok_or_else(unnamed)?.to_string(),
        })
    }

    pub(super) async fn update(&self, place: &MessagePlace, message: &ChatMessage) -> Result<()> {
        let mut body = body(&place.conversation, message);
        body["message_id"] = place.id.parse::<i64>().ok().into();
        // Telegram has only its words to tell these errors apart by.
        let says = |it: &Undelivered, words: &str| it.error.contains(words);
        match self.call("editMessageText", &body, TIME_LIMIT).await {
            Err(it) if !says(&it, "is not modified") => Err(Undelivered {
                is_gone: it.is_gone
                    || says(&it, "to edit not found")
                    || says(&it, "can't be edited"),
                ..it
            }),
            _ => Ok(()),
        }
    }

    pub(super) async fn reply(&self, to: &ReplyTo, text: &str) -> Result<()> {
        let (method, body) = match to.is_press {
            true => (
                "answerCallbackQuery",
                json!({ "callback_query_id": to.address, "text": shorten(text, MAX_ALERT), "show_alert": true }),
            ),
            false => (
                "sendMessage",
                json!({ "chat_id": to.address, "text": text, "link_preview_options": { "is_disabled": true } }),
            ),
        };
        self.call(method, &body, TIME_LIMIT).await.map(drop)
    }

    pub(super) async fn check(&self) -> Result<()> {
        let webhook = self.call("getWebhookInfo", &json!({}), TIME_LIMIT).await?;
        match webhook["url"].as_str().is_none_or(str::is_empty) {
            true => Ok(()),
            false => Err(Undelivered::because(
                "the bot has a webhook, so its buttons cannot reach askfirst",
            )),
        }
    }

    pub(super) async fn link_that_sends(&self, code: &Secret) -> Option<String> {
        let bot = self.call("getMe", &json!({}), TIME_LIMIT).await.ok()?;
        Some(format!(
            "https://t.me/{}?start={}",
            bot["username"].as_str()?,
            code.0
        ))
    }

    async fn call(&self, method: &str, body: &Value, limit: Duration) -> Result<Value> {
        let TelegramConfig { bot_id, key, .. } = &self.config;
        let url = self.http.url(&format!("bot{bot_id}:{}/{method}", key.0));
        let request = self.http.post(&url, body).await?;
        let mut reply = self.http.exchange(request, limit).await?;
        if reply.status.is_success() && reply.json["ok"] == true {
            return Ok(reply.json["result"].take());
        }
        let said = match reply.json["description"].as_str() {
            Some(words) => format!("“{}”", shorten(&visible(&words.replace(&key.0, "…")), 160)),
            None => reply.status.to_string(),
        };
        let wait = reply.json["parameters"]["retry_after"]
            .as_u64()
            .map(wait_of);
        Err(Undelivered {
            error: format!("Telegram replied {said}"),
            // The person has blocked the bot. A proxy's 403 has no such body.
            is_gone: reply.status == StatusCode::FORBIDDEN && reply.json["ok"] == false,
            retry_after: wait.or(reply.retry_after),
        })
    }
}

/// Formatting is given by position, so no text is read as markup. Inside `code` and `pre`,
/// Telegram also finds no link, mention or command.
fn body(chat: &str, message: &ChatMessage) -> Value {
    let (mut text, mut entities) = (String::new(), Vec::new());
    let mut add = |gap: &str, words: &str, style: Option<&str>| {
        text.push_str(gap);
        let (offset, length) = (text.encode_utf16().count(), words.encode_utf16().count());
        entities.extend(style.map(|it| json!({ "type": it, "offset": offset, "length": length })));
        text.push_str(words);
    };
    add("", &message.title, Some("code"));
    for quote in &message.quotes {
        add("\n\n", quote.label, Some("bold"));
        add("\n", &quote.text, Some("pre"));
    }
    for note in &message.notes {
        add("\n\n", note, None);
    }
    // Telegram refuses a link button that leads to a local address.
    add(
        "\n\n",
        &format!("{}: {}", message.link_words, message.url),
        None,
    );

    let buttons = message.buttons.iter();
    let buttons =
        Vec::from_iter(buttons.map(|it| json!({ "text": it.words, "callback_data": it.value })));
    json!({
        "chat_id": chat,
        "text": text,
        "entities": entities,
        "link_preview_options": { "is_disabled": true },
        "reply_markup": { "inline_keyboard": Vec::from_iter(buttons.chunks(BUTTONS_IN_A_ROW)) },
    })
}

/// Long polling. Telegram gives an update again until a later poll's offset has passed it.
pub(crate) struct Poller<'a> {
    telegram: &'a Telegram,
    offset: Option<i64>,
    arrived: VecDeque<Incoming>,
}

impl<'a> Poller<'a> {
    pub(super) async fn start(telegram: &'a Telegram) -> Result<Self> {
        let mut poller = Self {
            telegram,
            offset: None,
            arrived: VecDeque::new(),
        };
        poller.poll(Duration::ZERO).await?;
        Ok(poller)
    }

    pub(super) async fn next(&mut self) -> Result<Incoming> {
        loop {
            match self.arrived.pop_front() {
                Some(incoming) => return Ok(incoming),
                None => self.poll(POLL).await?,
            }
        }
    }

    async fn poll(&mut self, hold: Duration) -> Result<()> {
        let body = json!({
            "offset": self.offset.unwrap_or(0),
            "timeout": hold.as_secs(),
            "allowed_updates": ["message", "callback_query"],
        });
        let updates = self
            .telegram
            .call("getUpdates", &body, hold + TIME_LIMIT)
            .await?;
        let updates = updates.as_array().map(Vec::as_slice).unwrap_or_default();
        // An offset is used once: after a quiet week, Telegram numbers updates afresh.
        let last = updates
            .iter()
            .filter_map(|it| it["update_id"].as_i64())
            .max();
        self.offset = last.map(|id| id.saturating_add(1));
        let read = |it: &Value| press(&it["callback_query"]).or_else(|| command(&it["message"]));
        self.arrived.extend(updates.iter().filter_map(read));
        Ok(())
    }
}

fn press(query: &Value) -> Option<Incoming> {
    let id = query["id"].as_str()?;
    Some(Incoming {
        id: id.to_owned(),
        user: user(&query["from"])?,
        act: Act::Press(query["data"].as_str()?.to_owned()),
        reply_to: ReplyTo {
            address: Secret(id.to_owned()),
            is_press: true,
        },
    })
}

fn command(message: &Value) -> Option<Incoming> {
    let user = user(&message["from"]).filter(|_| message["chat"]["type"] == "private")?;
    Some(Incoming {
        id: format!("{} {} {}", user.id, message["message_id"], message["date"]),
        act: Act::Command(Command::read(message["text"].as_str()?)),
        reply_to: ReplyTo {
            address: Secret(user.id.clone()),
            is_press: false,
        },
        user,
    })
}

fn user(from: &Value) -> Option<ChatUser> {
    let name = match from["username"].as_str() {
        Some(name) => format!("@{name}"),
        // A first name can be anything, so it must not pass for a user name.
        None => from["first_name"].as_str()?.replace('@', ""),
    };
    Some(ChatUser::new(from["id"].as_i64()?.to_string(), &name))
}
