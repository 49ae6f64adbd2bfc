//! Notification channels.

use serde::{Deserialize, Serialize};

use crate::domain::base::id::ChannelId;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;
use crate::domain::notify::channel::{Channel, ChannelType};
use crate::domain::notify::chat::{ChatAccount, ChatProvider};
use crate::domain::notify::push::PushKeys;

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChannel {
    #[serde(rename = "type")]
    pub kind: ChannelType,
    /// Your receiver, an ntfy topic's address, a Slack incoming webhook or a push endpoint. Other types take none.
    #[serde(default)]
    pub url: Secret,
    /// `slack_app`: the ID of a team's channel. Without it, messages go to your linked account.
    pub to: Option<String>,
    /// For an admin: the channel hears only of the asks that name this group.
    pub group: Option<String>,
    /// ntfy: an access token.
    pub token: Option<Secret>,
    /// `web_push`: the subscription's keys.
    pub keys: Option<PushKeys>,
    /// Notifications hold the call's arguments, unless those seem to hold a secret.
    pub include_args: Option<bool>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ChannelView {
    pub id: ChannelId,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    /// The URL, with most of its path left out. For a type that has none: whom it sends to.
    pub url: String,
    /// It hears only of the asks that name this group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub include_args: bool,
    pub created_at: Timestamp,
    /// Its receiver replied 410. A test that arrives turns it on again.
    pub disabled: bool,
    pub last_delivered_at: Option<Timestamp>,
    /// Why the latest attempt failed; null if it did not.
    pub last_error: Option<String>,
    pub last_error_at: Option<Timestamp>,
    /// What a webhook is signed with. Shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
}

impl From<Channel> for ChannelView {
    fn from(channel: Channel) -> Self {
        let (last_error, last_error_at) = channel.failure.map(|it| (it.error, it.at)).unzip();
        Self {
            id: channel.id,
            kind: channel.kind,
            url: channel.address,
            group: channel.group,
            include_args: channel.include_args,
            created_at: channel.created_at,
            disabled: channel.disabled,
            last_delivered_at: channel.delivered_at,
            last_error,
            last_error_at,
            secret: None,
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ChannelList {
    pub channels: Vec<ChannelView>,
}

/// How a test message fared.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ChannelTest {
    pub delivered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An account in Slack or Telegram whose presses count as the caller's answers.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ChatAccountView {
    pub provider: ChatProvider,
    pub user_id: String,
    /// As it was when the account was linked.
    pub user_name: String,
    pub linked_at: Timestamp,
}

impl ChatAccountView {
    pub(crate) fn new(account: ChatAccount) -> Self {
        Self {
            provider: account.provider,
            user_id: account.user.id,
            user_name: account.user.name,
            linked_at: account.linked_at,
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ChatAccountList {
    pub chat_accounts: Vec<ChatAccountView>,
}
