//! Groups of people.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::group;
use crate::domain::accounts::person::Person;
use crate::http::extract::{Body, Path};
use crate::service::{Error, GroupChange, Result, Service};
use crate::wire::{Group, GroupList, GroupMembers, NewGroup};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(create_group, list_groups))
        .routes(routes!(get_group, set_group, delete_group))
}

/// Make a group, which rules can then name. For admins.
#[utoipa::path(post, path = "/v1/groups", tag = "people", request_body = NewGroup,
    responses((status = 201, description = "The group", body = Group)))]
async fn create_group(
    State(service): State<Service>,
    person: Person,
    Body(new): Body<NewGroup>,
) -> Result<(StatusCode, Json<Group>)> {
    let group =
        service
            .accounts
            .change_group(&person, &new.name, GroupChange::Create(new.members), "");
    Ok((StatusCode::CREATED, Json(group.await?)))
}

/// The groups. A member sees only their own.
#[utoipa::path(get, path = "/v1/groups", tag = "people", responses((status = 200, description = "By name", body = GroupList)))]
async fn list_groups(State(service): State<Service>, person: Person) -> Result<Json<GroupList>> {
    let groups = service.accounts.groups(&person).await?;
    Ok(Json(GroupList { groups }))
}

/// One group.
#[utoipa::path(get, path = "/v1/groups/{name}", tag = "people", params(("name" = String, Path)),
    responses((status = 200, description = "The group", body = Group)))]
async fn get_group(
    State(service): State<Service>,
    person: Person,
    Path(name): Path<String>,
) -> Result<Json<Group>> {
    Ok(Json(service.accounts.group(&person, &name).await?))
}

/// Replace a group's members. The votes of those who leave stop counting at once. For admins.
#[utoipa::path(put, path = "/v1/groups/{name}", tag = "people", params(("name" = String, Path)), request_body = GroupMembers,
    responses((status = 200, description = "The group", body = Group)))]
async fn set_group(
    State(service): State<Service>,
    person: Person,
    Path(name): Path<String>,
    Body(body): Body<GroupMembers>,
) -> Result<Json<Group>> {
    if body
        .name
        .is_some_and(|it| group::name("name", &it) != group::name("name", &name))
    {
        return Err(Error::invalid(
            "name",
            "cannot be changed, since rules name a group by it",
        ));
    }
    let change = GroupChange::Replace(body.members);
    Ok(Json(
        service
            .accounts
            .change_group(&person, &name, change, "")
            .await?,
    ))
}

/// Delete a group. Rules that name it stay, and nobody can vote under that name. For admins.
#[utoipa::path(delete, path = "/v1/groups/{name}", tag = "people", params(("name" = String, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_group(
    State(service): State<Service>,
    person: Person,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    service
        .accounts
        .change_group(&person, &name, GroupChange::Delete, "")
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
