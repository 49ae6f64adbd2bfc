//! A person's notification channels.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::domain::base::id::ChannelId;
use crate::domain::notify::chat::ChatProvider;
use crate::http::extract::{Body, Path};
use crate::service::{Result, Service};
use crate::wire::{
    ChannelList, ChannelTest, ChannelView, ChatAccountList, ChatAccountView, NewChannel,
};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(create_channel, list_channels))
        .routes(routes!(get_channel, delete_channel))
        .routes(routes!(test_channel))
        .routes(routes!(list_chat_accounts))
        .routes(routes!(unlink_chat_account))
}

/// Add a channel, which hears of each new ask that the caller may answer.
#[utoipa::path(post, path = "/v1/channels", tag = "channels", request_body = NewChannel,
    responses((status = 201, description = "The channel, with a webhook's secret", body = ChannelView)))]
async fn create_channel(
    State(service): State<Service>,
    person: Person,
    Body(new): Body<NewChannel>,
) -> Result<(StatusCode, Json<ChannelView>)> {
    let channel = service.notices.create_channel(&person, new).await?;
    Ok((StatusCode::CREATED, Json(channel)))
}

/// The caller's channels.
#[utoipa::path(get, path = "/v1/channels", tag = "channels",
    responses((status = 200, description = "Oldest first", body = ChannelList)))]
async fn list_channels(
    State(service): State<Service>,
    person: Person,
) -> Result<Json<ChannelList>> {
    let channels = service.notices.channels(&person).await?;
    Ok(Json(ChannelList { channels }))
}

/// One channel.
#[utoipa::path(get, path = "/v1/channels/{id}", tag = "channels", params(("id" = ChannelId, Path)),
    responses((status = 200, description = "The channel", body = ChannelView)))]
async fn get_channel(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<ChannelId>,
) -> Result<Json<ChannelView>> {
    Ok(Json(service.notices.channel(&person, id).await?.into()))
}

/// Delete a channel, and all that it had still to send.
#[utoipa::path(delete, path = "/v1/channels/{id}", tag = "channels", params(("id" = ChannelId, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_channel(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<ChannelId>,
) -> Result<StatusCode> {
    service.notices.delete_channel(&person, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a test message now.
#[utoipa::path(post, path = "/v1/channels/{id}/test", tag = "channels", params(("id" = ChannelId, Path)),
    responses((status = 200, description = "Whether it arrived", body = ChannelTest)))]
async fn test_channel(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<ChannelId>,
) -> Result<Json<ChannelTest>> {
    Ok(Json(service.notices.test_channel(&person, id).await?))
}

/// The caller's linked chat accounts. One is linked in the console, and never with a token.
#[utoipa::path(get, path = "/v1/chat-accounts", tag = "channels",
    responses((status = 200, description = "At most one for each service", body = ChatAccountList)))]
async fn list_chat_accounts(
    State(service): State<Service>,
    person: Person,
) -> Result<Json<ChatAccountList>> {
    let accounts = service.notices.chat_accounts(&person).await?;
    let chat_accounts = accounts.into_iter().map(ChatAccountView::new).collect();
    Ok(Json(ChatAccountList { chat_accounts }))
}

/// Unlink the caller's chat account, if there is one, and delete the channels that send to it.
#[utoipa::path(delete, path = "/v1/chat-accounts/{provider}", tag = "channels",
    params(("provider" = ChatProvider, Path)), responses((status = 204, description = "It is not linked")))]
async fn unlink_chat_account(
    State(service): State<Service>,
    person: Person,
    Path(provider): Path<ChatProvider>,
) -> Result<StatusCode> {
    service
        .notices
        .unlink_chat_account(&person, provider)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
