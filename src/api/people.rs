//! People and invitations.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::search::SearchQuery;
use crate::domain::accounts::person::Person;
use crate::http::extract::{Body, Path, Query};
use crate::service::{Result, Service};
use crate::wire::{Directory, InvitationView, NewInvitation, PersonChanges, PersonView, Removal};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(list_people, invite_person))
        .routes(routes!(get_person, change_person, remove_person))
        .routes(routes!(cancel_invitation))
}

/// Whose token this is.
#[utoipa::path(get, path = "/v1/me", tag = "people", responses((status = 200, description = "The caller", body = PersonView)))]
async fn me(State(service): State<Service>, person: Person) -> Result<Json<PersonView>> {
    Ok(Json(service.accounts.describe_person(person).await?))
}

/// Everyone, and who is invited. For admins and auditors.
#[utoipa::path(get, path = "/v1/people", tag = "people", params(SearchQuery),
    responses((status = 200, description = "By address", body = Directory)))]
async fn list_people(
    State(service): State<Service>,
    by: Person,
    Query(query): Query<SearchQuery>,
) -> Result<Json<Directory>> {
    let search = query.search()?;
    let (people, next) = service.accounts.directory(&by, &search).await?;
    let invitations = service.accounts.invitations(&by).await?.into_iter();
    let invitations = invitations.filter(|it| search.is_first_page() && search.finds(&[&it.email]));
    Ok(Json(Directory {
        people,
        next,
        invitations: invitations.map(InvitationView::from).collect(),
    }))
}

/// Invite someone. It replaces any earlier invitation to that address. For admins.
#[utoipa::path(post, path = "/v1/people", tag = "people", request_body = NewInvitation,
    responses((status = 201, description = "The invitation, with its link", body = InvitationView)))]
async fn invite_person(
    State(service): State<Service>,
    by: Person,
    Body(new): Body<NewInvitation>,
) -> Result<(StatusCode, Json<InvitationView>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.accounts.invite_as(&by, new).await?),
    ))
}

/// End an invitation. For admins.
#[utoipa::path(delete, path = "/v1/invitations/{email}", tag = "people", params(("email" = String, Path)),
    responses((status = 204, description = "Ended")))]
async fn cancel_invitation(
    State(service): State<Service>,
    by: Person,
    Path(email): Path<String>,
) -> Result<StatusCode> {
    service.accounts.cancel_invitation(&by, &email).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// One person. For admins and auditors.
#[utoipa::path(get, path = "/v1/people/{id}", tag = "people",
    params(("id" = String, Path, description = "Their id or email address.")),
    responses((status = 200, description = "The person", body = PersonView)))]
async fn get_person(
    State(service): State<Service>,
    by: Person,
    Path(name): Path<String>,
) -> Result<Json<PersonView>> {
    let person = service.people.find(&by, &name).await?;
    Ok(Json(service.accounts.describe_person(person).await?))
}

/// Change a person's role, or suspend or reinstate them. For admins.
#[utoipa::path(patch, path = "/v1/people/{id}", tag = "people", request_body = PersonChanges,
    params(("id" = String, Path, description = "Their id or email address.")),
    responses((status = 200, description = "The person", body = PersonView)))]
async fn change_person(
    State(service): State<Service>,
    by: Person,
    Path(name): Path<String>,
    Body(changes): Body<PersonChanges>,
) -> Result<Json<PersonView>> {
    let id = service.people.find(&by, &name).await?.id;
    let person = service.accounts.change_person(&by, id, changes).await?;
    Ok(Json(service.accounts.describe_person(person).await?))
}

/// Remove a person, and hand on their agents and connections. For admins.
#[utoipa::path(delete, path = "/v1/people/{id}", tag = "people",
    params(("id" = String, Path, description = "Their id or email address."), Removal),
    responses((status = 204, description = "Removed")))]
async fn remove_person(
    State(service): State<Service>,
    by: Person,
    Path(name): Path<String>,
    Query(removal): Query<Removal>,
) -> Result<StatusCode> {
    let id = service.people.find(&by, &name).await?.id;
    service.accounts.remove_person(&by, id, removal).await?;
    Ok(StatusCode::NO_CONTENT)
}
