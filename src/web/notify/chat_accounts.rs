//! Settings: linking one's own Slack or Telegram account.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::channels::{self, HOME};
use crate::domain::notify::chat::ChatProvider;
use crate::service::{LinkCode, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::{PageContext, Path, Posted, Reply, Visitor, render};

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/settings/channels/chat/{provider}/code", post(begin))
        .route("/settings/channels/chat/{provider}/confirm", post(confirm))
        .route("/settings/channels/chat/{provider}/cancel", post(cancel))
        .route(
            "/settings/channels/chat/{provider}/unlink",
            get(confirm_unlink).post(unlink),
        )
}

#[derive(Template)]
#[template(path = "notify/chat_code.html")]
struct CodePage<'a> {
    context: &'a PageContext,
    code: LinkCode,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfirmForm {
    /// The account that the page showed.
    user_id: String,
    #[serde(deserialize_with = "ticked")]
    with_channel: bool,
}

async fn begin(
    State(service): State<Service>,
    Path(provider): Path<ChatProvider>,
    posted: Posted,
) -> Reply {
    let (own, person) = (service.clone(), posted.person.clone());
    let make = async move { own.notices.begin_chat_link(&person, provider).await };
    match posted.once(&service, make).await {
        Ok(code) => render(&CodePage {
            context: &posted.context,
            code,
        }),
        Err(error) => channels::page(&service, &posted.refused("chat", error)?, None).await,
    }
}

async fn confirm(
    State(service): State<Service>,
    Path(provider): Path<ChatProvider>,
    posted: Posted<ConfirmForm>,
) -> Reply {
    let (user_id, with_channel) = (posted.form.user_id.clone(), posted.form.with_channel);
    match service
        .notices
        .confirm_chat_link(&posted.person, provider, user_id, with_channel)
        .await
    {
        Ok(()) => posted.done(HOME, format!("Your {} account is linked.", provider.name())),
        Err(error) => channels::page(&service, &posted.refused("chat", error)?, None).await,
    }
}

async fn cancel(
    State(service): State<Service>,
    Path(provider): Path<ChatProvider>,
    posted: Posted,
) -> Reply {
    service
        .notices
        .cancel_chat_link(&posted.person, provider)
        .await?;
    posted.done(HOME, "That code no longer works.")
}

async fn confirm_unlink(visitor: Visitor, Path(provider): Path<ChatProvider>) -> Reply {
    Confirmation {
        question: format!("Unlink your {} account?", provider.name()),
        consequences: vec![
            "Its presses will no longer count as your answers.".to_owned(),
            "The channels that send to it are removed.".to_owned(),
        ],
        button: "Yes, unlink",
        back: HOME.to_owned(),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn unlink(
    State(service): State<Service>,
    Path(provider): Path<ChatProvider>,
    posted: Posted,
) -> Reply {
    service
        .notices
        .unlink_chat_account(&posted.person, provider)
        .await?;
    posted.done(
        HOME,
        format!("Your {} account is unlinked.", provider.name()),
    )
}
