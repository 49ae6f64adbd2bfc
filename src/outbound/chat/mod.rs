//! The one interface to Slack and Telegram. Both are reached by connections that askfirst opens,
//! so neither needs a public address.

mod http;
mod slack;
mod socket;
mod telegram;

use self::slack::Slack;
pub use self::slack::SlackConfig;
use self::socket::Socket;
pub use self::telegram::TelegramConfig;
use self::telegram::{Poller, Telegram};
use super::notify::Undelivered;
use crate::domain::base::keys::Secret;
use crate::domain::notify::chat::{ChatProvider, ChatUser, Command, MessagePlace};
use crate::domain::notify::chat_message::ChatMessage;

type Result<T> = std::result::Result<T, Undelivered>;

pub(crate) enum Chat {
    Slack(Slack),
    Telegram(Telegram),
}

/// Where presses and commands come from.
pub(crate) enum Listener<'a> {
    Slack(Box<Socket>),
    Telegram(Poller<'a>),
}

/// Something that a person did in chat.
pub(crate) struct Incoming {
    /// It does not change if this is delivered again.
    pub id: String,
    pub user: ChatUser,
    pub act: Act,
    pub reply_to: ReplyTo,
}

pub(crate) enum Act {
    /// A button's value.
    Press(String),
    Command(Command),
}

/// The way to say something to that person alone. Only the service that gave it can read it.
pub(crate) struct ReplyTo {
    address: Secret,
    is_press: bool,
}

impl Chat {
    pub fn all(slack: Option<SlackConfig>, telegram: Option<TelegramConfig>) -> Vec<Self> {
        let slack = slack.map(Slack::new).map(Self::Slack);
        let telegram = telegram.map(Telegram::new).map(Self::Telegram);
        slack.into_iter().chain(telegram).collect()
    }

    pub(crate) fn provider(&self) -> ChatProvider {
        match self {
            Self::Slack(_) => ChatProvider::Slack,
            Self::Telegram(_) => ChatProvider::Telegram,
        }
    }

    /// `to` is the id of a user or a conversation.
    pub async fn post(&self, to: &str, message: &ChatMessage) -> Result<MessagePlace> {
        match self {
            Self::Slack(it) => it.post(to, message).await,
            Self::Telegram(it) => it.post(to, message).await,
        }
    }

    /// An error that `is_gone` means that this message can no longer be changed.
    pub async fn update(&self, place: &MessagePlace, message: &ChatMessage) -> Result<()> {
        match self {
            Self::Slack(it) => it.update(place, message).await,
            Self::Telegram(it) => it.update(place, message).await,
        }
    }

    pub async fn reply(&self, to: &ReplyTo, text: &str) -> Result<()> {
        match self {
            Self::Slack(it) => it.reply(to, text).await,
            Self::Telegram(it) => it.reply(to, text).await,
        }
    }

    /// A link that opens the bot with `code` ready to send, if the service has such links.
    pub(crate) async fn link_that_sends(&self, code: &Secret) -> Option<String> {
        match self {
            Self::Slack(_) => None,
            Self::Telegram(it) => it.link_that_sends(code).await,
        }
    }

    /// Tries the tokens. It posts nothing, and takes nothing that a running server is waiting for.
    pub async fn check(&self) -> Result<()> {
        match self {
            Self::Slack(it) => it.check().await,
            Self::Telegram(it) => it.check().await,
        }
    }

    /// Returns once the service has been heard from.
    pub(crate) async fn listen(&self) -> Result<Listener<'_>> {
        Ok(match self {
            Self::Slack(it) => Listener::Slack(Box::new(it.connect().await?)),
            Self::Telegram(it) => Listener::Telegram(Poller::start(it).await?),
        })
    }
}

impl Listener<'_> {
    /// `None` if the service wants a new connection.
    pub async fn next(&mut self) -> Result<Option<Incoming>> {
        match self {
            Self::Slack(it) => it.next().await,
            Self::Telegram(it) => it.next().await.map(Some),
        }
    }
}
