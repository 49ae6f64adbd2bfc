//! People's accounts in Slack and Telegram, and how one is linked.
//!
//! A person who is signed in gets a code, sends it from the chat account, and then confirms in the
//! console which account sent it. So a code that someone else has seen links nothing by itself.

use std::time::Duration;

use crate::domain::base::id::PersonId;
use crate::domain::base::input::trim;
use crate::domain::base::keys::{self, Secret};
use crate::domain::base::text::{shorten, visible};
use crate::domain::base::time::{MINUTE, Timestamp};
use crate::domain::base::word::word_enum;

/// How long there is to send a code and confirm it.
pub(crate) const CODE_LASTS: Duration = MINUTE.saturating_mul(10);
const CODE_BYTES: usize = 8;
const MAX_NAME: usize = 80;

word_enum! {
    pub enum ChatProvider {
        Slack = "slack",
        Telegram = "telegram",
    }
}

impl ChatProvider {
    pub(crate) fn name(self) -> &'static str {
        self.channel_type().noun()
    }

    /// What a person types to give the bot the command `words`.
    pub(crate) fn command(self, words: &str) -> String {
        match self {
            Self::Slack => format!("/askfirst {words}"),
            Self::Telegram => format!("/{words}"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ChatUser {
    pub id: String,
    /// Its holder chose this, so only the id tells two apart.
    pub name: String,
}

impl ChatUser {
    pub fn new(id: String, name: &str) -> Self {
        let name = shorten(&visible(name), MAX_NAME);
        Self { id, name }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ChatAccount {
    pub person: PersonId,
    pub provider: ChatProvider,
    pub user: ChatUser,
    pub linked_at: Timestamp,
}

/// A link that is being made.
#[derive(Debug, Clone)]
pub(crate) struct PendingLink {
    pub expires_at: Timestamp,
    /// Who sent its code, once someone has.
    pub sender: Option<ChatUser>,
}

pub(crate) fn new_code() -> Secret {
    Secret(hex::encode(keys::random::<CODE_BYTES>()))
}

/// What someone typed to the bot.
pub(crate) enum Command {
    Link(Secret),
    Unlink,
    Help,
}

impl Command {
    pub fn read(text: &str) -> Self {
        let text = trim(text).trim_start_matches('/').to_lowercase();
        let is_code = |it: &str| it.len() == CODE_BYTES * 2 && hex::decode(it).is_ok();
        match *Vec::from_iter(text.split_whitespace()) {
            ["link" | "start", code] => Self::Link(Secret(code.to_owned())),
            [code] if is_code(code) => Self::Link(Secret(code.to_owned())),
            ["unlink"] => Self::Unlink,
            _ => Self::Help,
        }
    }
}

/// Names a message that the bot has posted.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct MessagePlace {
    pub conversation: String,
    pub id: String,
}
