//! Settings: one's own notification channels.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use crate::domain::base::id::ChannelId;
use crate::domain::base::input::{Invalid, required};
use crate::domain::base::keys::Secret;
use crate::domain::notify::channel::{ChannelType, Outage};
use crate::service::access::may_administer;
use crate::service::{ChatLink, Error, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::{filled, ticked};
use crate::web::base::{FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::{ChannelView, NewChannel};

pub(super) const HOME: &str = "/settings/channels";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show).post(add))
        .route("/settings/channels/{id}/test", post(test))
        .route(
            "/settings/channels/{id}/delete",
            get(confirm_remove).post(remove),
        )
}

#[derive(Template)]
#[template(path = "notify/channels.html")]
struct ChannelsPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    channels: Vec<ChannelView>,
    chats: Vec<ChatLink>,
    outages: Vec<Outage>,
    /// The types that the operator has set up.
    offered: Vec<ChannelType>,
    /// The groups that this person may tie a channel to.
    groups: Vec<String>,
    /// What links start with, if only this machine can open them.
    loopback_url: Option<String>,
    /// The signing secret of a webhook that has just been added.
    secret: Option<Secret>,
}

fn label(kind: &ChannelType) -> &'static str {
    match kind {
        ChannelType::Webhook => "Webhook",
        ChannelType::Ntfy => "ntfy",
        ChannelType::Slack => "Slack webhook",
        ChannelType::SlackApp => "Slack",
        ChannelType::Telegram => "Telegram",
        ChannelType::Email => "Email",
        ChannelType::WebPush => "Web Push",
    }
}

impl ChannelsPage<'_> {
    /// The types on offer, each with what it is.
    fn options(&self) -> Vec<(ChannelType, &'static str)> {
        let mut options = vec![
            (
                ChannelType::SlackApp,
                "A message with buttons, to you or to a team's channel.",
            ),
            (
                ChannelType::Telegram,
                "A message with buttons, to your linked account.",
            ),
            (
                ChannelType::Email,
                "A mail with the link, to the address that you sign in with.",
            ),
            (
                ChannelType::Ntfy,
                "A push on your phone. Give your topic's address, and pick a topic that nobody could guess.",
            ),
            (
                ChannelType::Slack,
                "A message with the link, and no buttons. Give the address of an incoming webhook.",
            ),
            (
                ChannelType::Webhook,
                "Signed JSON for a program of your own. Give the address that it listens on.",
            ),
        ];
        options.retain(|(kind, _)| self.offered.contains(kind));
        options
    }
}

pub(super) async fn page(service: &Service, visitor: &Visitor, secret: Option<Secret>) -> Reply {
    let (person, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let url = &service.config.public_url;
    form_state.render(&ChannelsPage {
        context,
        form_state,
        channels: service.notices.channels(person).await?,
        chats: service.notices.chat_links(person).await?,
        outages: service.notices.outages(person).await?,
        offered: ChannelType::ALL
            .iter()
            .copied()
            .filter(|it| service.notices.offers_channel(*it))
            .collect(),
        groups: match may_administer(person) {
            true => service.accounts.joinable_groups(person).await?,
            false => Vec::new(),
        },
        loopback_url: url.is_loopback().then(|| url.absolute("")),
        secret,
    })
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    page(&service, &visitor, None).await
}

async fn add(State(service): State<Service>, posted: Posted<ChannelForm>) -> Reply {
    let (own, owner) = (service.clone(), posted.person.clone());
    let new = posted.form.channel();
    let add = async move { Ok(own.notices.create_channel(&owner, new?).await?.secret) };
    match posted.once(&service, add).await {
        Ok(None) => posted.done(HOME, "The channel is added. Send a test to check it."),
        Ok(secret) => page(&service, &posted.into_visitor(), secret).await,
        Err(error) => page(&service, &posted.refused("add", error)?, None).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChannelForm {
    #[serde(rename = "type", deserialize_with = "filled")]
    kind: Option<ChannelType>,
    url: Secret,
    #[serde(deserialize_with = "filled")]
    token: Option<String>,
    #[serde(deserialize_with = "filled")]
    to: Option<String>,
    #[serde(deserialize_with = "filled")]
    group: Option<String>,
    #[serde(deserialize_with = "ticked")]
    include_args: bool,
}

impl ChannelForm {
    /// The page hides the fields that the chosen type does not take, so what they hold is dropped.
    fn channel(&self) -> Result<NewChannel, Invalid> {
        let kind = required("type", self.kind)?;
        let is_slack_app = kind == ChannelType::SlackApp;
        Ok(NewChannel {
            kind,
            url: Some(self.url.clone())
                .filter(|_| kind.has_url())
                .unwrap_or_default(),
            token: self.token.clone().filter(|_| kind.has_url()).map(Secret),
            to: self.to.clone().filter(|_| is_slack_app),
            group: self
                .group
                .clone()
                .filter(|_| kind.has_url() || is_slack_app),
            keys: None,
            include_args: Some(self.include_args),
        })
    }
}

async fn test(State(service): State<Service>, Path(id): Path<ChannelId>, posted: Posted) -> Reply {
    let test = service.notices.test_channel(&posted.person, id).await?;
    match test.delivered {
        true => posted.done(HOME, "The test was delivered."),
        // The channel's own row says what went wrong.
        false => Ok(posted.context.redirect(&format!("{HOME}#channel-{id}"))),
    }
}

async fn confirm_remove(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<ChannelId>,
) -> Reply {
    let channels = service.notices.channels(&visitor.person).await?;
    let channel = channels
        .iter()
        .find(|it| it.id == id)
        .ok_or(Error::NotFound("channel"))?;
    let left = match channels.len() {
        1 => "It is your only channel, so nothing will tell you when an agent is waiting.",
        _ => "Your other channels stay as they are.",
    };
    Confirmation {
        question: format!("Remove this {} channel?", label(&channel.kind)),
        consequences: vec![
            format!("Nothing more is sent to {}", channel.url),
            left.to_owned(),
        ],
        button: "Yes, remove",
        back: HOME.to_owned(),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn remove(
    State(service): State<Service>,
    Path(id): Path<ChannelId>,
    posted: Posted,
) -> Reply {
    service.notices.delete_channel(&posted.person, id).await?;
    posted.done(HOME, "The channel is removed.")
}
