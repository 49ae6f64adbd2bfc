//! Where a person hears that an agent is waiting.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use url::Url;

use super::chat::ChatProvider;
use super::push::PushSubscription;
use crate::domain::base::id::{ChannelId, PersonId};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::keys::{self, Keyring, Secret};
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::connections::connection::vault::{self, Binding, Sealed};

/// How a Standard Webhooks secret starts. The rest is its key, in base64.
pub(crate) const SIGNING_PREFIX: &str = "whsec_";

const MAX_URL_BYTES: usize = 2048;
const MAX_TOPIC_BYTES: usize = 64;

word_enum! {
    pub enum ChannelType {
        Webhook = "webhook",
        Ntfy = "ntfy",
        /// An incoming webhook, which has no buttons.
        Slack = "slack",
        SlackApp = "slack_app",
        Telegram = "telegram",
        Email = "email",
        WebPush = "web_push",
    }
}

impl ChannelType {
    /// What people call it, inside a sentence.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Slack | Self::SlackApp => "Slack",
            Self::Telegram => "Telegram",
            Self::WebPush => "Web Push",
            Self::Webhook | Self::Ntfy | Self::Email => self.as_str(),
        }
    }

    /// The chat service that carries its messages and their buttons.
    pub(crate) fn chat(self) -> Option<ChatProvider> {
        let mut all = ChatProvider::ALL.iter().copied();
        all.find(|it| it.channel_type() == self)
    }

    /// Whether a person gives its URL. A browser gives that of Web Push, and the others have none.
    pub(crate) fn has_url(self) -> bool {
        match self {
            Self::Webhook | Self::Ntfy | Self::Slack => true,
            Self::SlackApp | Self::Telegram | Self::Email | Self::WebPush => false,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Channel {
    pub id: ChannelId,
    pub person: PersonId,
    pub kind: ChannelType,
    /// What may be shown of its URL.
    pub address: String,
    /// Its `Destination`.
    pub endpoint: Sealed,
    pub include_args: bool,
    pub created_at: Timestamp,
    /// Its receiver said that it is gone.
    pub disabled: bool,
    pub delivered_at: Option<Timestamp>,
    /// Present while its latest attempt is one that failed.
    pub failure: Option<Failure>,
    /// If set, it hears only of the asks that name this group.
    pub group: Option<String>,
}

/// What a channel keeps encrypted.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Destination {
    Url(Endpoint),
    Through(Recipient),
    Push(PushSubscription),
}

impl Destination {
    pub(crate) fn is_owner(&self) -> bool {
        matches!(self, Self::Through(Recipient::Owner) | Self::Push(_))
    }
}

/// Where a channel that has no URL sends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recipient {
    /// The owner's linked chat account, or their email address.
    Owner,
    /// The id of a team's Slack channel.
    Team(String),
}

impl Recipient {
    /// Takes a Slack channel's id, or a link to the channel.
    pub fn team(text: &str) -> Result<Self, Invalid> {
        let last = input::trim(text).trim_end_matches('/').rsplit('/').next();
        let id = last.unwrap_or_default().to_ascii_uppercase();
        let is_id = (9..=32).contains(&id.len())
            && id.starts_with(['C', 'G'])
            // With no digit, only its capitals tell an ID from a name such as "changelog".
            && (id.contains(|c: char| c.is_ascii_digit()) || last == Some(id.as_str()))
            && id.chars().all(|c| c.is_ascii_alphanumeric());
        let problem = "must be a Slack channel's ID, such as C0123ABCDEF, or a link to the channel";
        is_id
            .then_some(Self::Team(id))
            .ok_or_else(|| Invalid::new("to", problem))
    }
}

/// A chat service or the mail server, whose latest attempt failed.
#[derive(Debug, Clone)]
pub(crate) struct Outage {
    pub of: ChannelType,
    pub began_at: Timestamp,
    pub error: String,
}

impl Outage {
    /// What it means for people, as a sentence.
    pub fn in_words(&self) -> String {
        match self.of.chat() {
            Some(chat) => format!(
                "askfirst cannot listen to {}, so its buttons do nothing for now.",
                chat.name()
            ),
            None => "An invitation or a reset link could not be mailed yet.".to_owned(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub at: Timestamp,
    pub error: String,
}

/// All that is secret about a channel. Whoever knows a Slack URL or an ntfy topic can use it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    Webhook {
        url: Url,
        secret: Secret,
    },
    Ntfy {
        server: Url,
        topic: String,
        token: Option<Secret>,
    },
    Slack {
        url: Url,
    },
}

impl Channel {
    pub fn binding(&self) -> Binding {
        Binding::channel(self.id, self.person)
    }

    /// `None` if it cannot be decrypted with `keys`.
    pub(crate) fn destination(&self, keys: &Keyring) -> Option<Destination> {
        vault::open(keys, &self.binding(), &self.endpoint).ok()
    }
}

impl Endpoint {
    /// Checks what a person typed. A webhook is given a new signing secret.
    pub fn new(kind: ChannelType, url: &str, token: Option<Secret>) -> Result<Self, Invalid> {
        let url = web_address(url)?;
        let token = input::optional_name("token", token.map(|it| it.0))?;
        match (kind, token) {
            (ChannelType::Ntfy, token) => Self::ntfy(url, token),
            (
                ChannelType::SlackApp
                | ChannelType::Telegram
                | ChannelType::Email
                | ChannelType::WebPush,
                _,
            ) => Err(Invalid::new("url", format!("does not apply to {kind}"))),
            (_, Some(_)) => Err(Invalid::new("token", "applies only to ntfy")),
            (ChannelType::Slack, None) => Ok(Self::Slack { url }),
            (ChannelType::Webhook, None) => {
                let key = BASE64_STANDARD.encode(keys::random::<32>());
                let secret = Secret(format!("{SIGNING_PREFIX}{key}"));
                Ok(Self::Webhook { url, secret })
            }
        }
    }

    /// People know a topic by its URL, but ntfy takes JSON at the server's root.
    fn ntfy(url: Url, token: Option<String>) -> Result<Self, Invalid> {
        let path = url.path().trim_end_matches('/');
        let (root, topic) = path.rsplit_once('/').unwrap_or_default();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !(1..=MAX_TOPIC_BYTES).contains(&topic.len()) || !topic.chars().all(is_plain) {
            let problem = format!(
                "must end in an ntfy topic of up to {MAX_TOPIC_BYTES} letters, digits, - and _, \
                 as in https://ntfy.sh/my-topic"
            );
            return Err(Invalid::new("url", problem));
        }
        if token.as_ref().is_some_and(|token| !token.is_ascii()) {
            return Err(Invalid::new("token", "must hold only ASCII characters"));
        }
        let mut server = url.clone();
        server.set_path(&format!("{root}/"));
        Ok(Self::Ntfy {
            server,
            topic: topic.to_owned(),
            token: token.map(Secret),
        })
    }

    /// Where requests go.
    pub fn url(&self) -> &Url {
        match self {
            Self::Webhook { url, .. } | Self::Slack { url } | Self::Ntfy { server: url, .. } => url,
        }
    }

    /// Enough of the URL to tell two channels apart, and too little to use.
    pub fn address(&self) -> String {
        let path = match self {
            Self::Ntfy { topic, .. } => topic,
            _ => self.url().path().trim_matches('/'),
        };
        // A parsed URL's path is ASCII, so it can be cut anywhere.
        let end = &path[path.len() - (path.len() / 4).min(4)..];
        format!("{}/…{end}", self.url().origin().ascii_serialization())
    }
}

pub(crate) fn web_address(text: &str) -> Result<Url, Invalid> {
    let text = input::trim(text);
    if text.len() > MAX_URL_BYTES {
        let problem = format!("must be at most {MAX_URL_BYTES} bytes long");
        return Err(Invalid::new("url", problem));
    }
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            Invalid::new(
                "url",
                "must be a whole address that starts with https:// or http://",
            )
        })
}

impl ChatProvider {
    pub(crate) fn channel_type(self) -> ChannelType {
        match self {
            Self::Slack => ChannelType::SlackApp,
            Self::Telegram => ChannelType::Telegram,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(kind: ChannelType, url: &str) -> Endpoint {
        Endpoint::new(kind, url, None).unwrap()
    }

    #[test]
    fn an_ntfy_topic_is_split_from_its_server() {
        let it = endpoint(ChannelType::Ntfy, " HTTPS://Example.org/push/My_Topic/\r\n");
        assert_eq!(it.url().as_str(), "https://example.org/push/");
        assert!(matches!(it, Endpoint::Ntfy { topic, .. } if topic == "My_Topic"));
    }

    #[test]
    fn an_address_gives_away_at_most_a_quarter_of_the_path() {
        let address = |url| endpoint(ChannelType::Slack, url).address();
        assert_eq!(
            address("https://me:pw@example.org/abc?key=1"),
            "https://example.org/…"
        );
        assert_eq!(
            address("https://example.org/T0/B0/abcdefghijklmnop"),
            "https://example.org/…mnop"
        );
    }
}
