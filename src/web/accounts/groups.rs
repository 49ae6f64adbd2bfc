//! Settings: groups.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use crate::domain::accounts::group::Group;
use crate::domain::accounts::person::Person;
use crate::service::access::may_administer;
use crate::service::{Error, GroupChange, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::filled;
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Posted, Reply, Visitor};
use crate::web::policy::loosening;

const HOME: &str = "/settings/groups";
const NEW: &str = "new group";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show).post(change))
        .route("/settings/groups/delete", get(confirm_delete).post(delete))
}

#[derive(Template)]
#[template(path = "accounts/groups.html")]
struct GroupsPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    groups: Vec<Group>,
    /// Everyone's address, if the reader may change groups.
    people: Option<Vec<String>>,
}

/// With `group`, it is about that one. Without, it makes the one called `name`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupForm {
    #[serde(deserialize_with = "filled")]
    group: Option<String>,
    name: String,
    members: String,
    #[serde(deserialize_with = "filled")]
    remove: Option<String>,
    /// The browser's reply to a passkey check.
    passkey: String,
}

/// The name on the page of the form that adds to `group`.
fn form_of(group: &str) -> String {
    format!("group {group}")
}

async fn page(
    service: &Service,
    person: &Person,
    context: &PageContext,
    form_state: &FormState,
) -> Reply {
    let people = match may_administer(person) {
        true => Some(service.people.list(person).await?),
        false => None,
    };
    form_state.render(&GroupsPage {
        groups: service.accounts.groups(person).await?,
        people: people.map(|all| all.into_iter().map(|it| it.email).collect()),
        context,
        form_state,
    })
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    page(
        &service,
        &visitor.person,
        &visitor.context,
        &visitor.form_state,
    )
    .await
}

/// Addresses as they are typed or pasted, with or without their people's names.
fn addresses(text: &str) -> Vec<String> {
    let pieces = text
        .split([',', ';', '\n'])
        .flat_map(|piece| match piece.contains('<') {
            true => vec![piece],
            false => piece.split_whitespace().collect(),
        });
    pieces.map(Into::into).collect()
}

async fn change(State(service): State<Service>, posted: Posted<GroupForm>) -> Reply {
    let (form, typed) = (&posted.form, addresses(&posted.form.members));
    let (name, change) = match (&form.group, &form.remove) {
        (Some(group), Some(email)) => (group, GroupChange::Remove(vec![email.clone()])),
        (Some(group), None) => (group, GroupChange::Add(typed)),
        (None, _) => (&form.name, GroupChange::Create(typed)),
    };
    let (own, person, name) = (service.clone(), posted.person.clone(), name.clone());
    let passkey = form.passkey.clone();
    let work = async move {
        own.accounts
            .change_group(&person, &name, change, &passkey)
            .await
    };
    match posted.once(&service, work).await {
        Ok(it) => {
            let said = format!(
                "The group {} has {}.",
                it.name,
                count(it.members.len(), "member")
            );
            Ok(posted.context.redirect_saying(HOME, said))
        }
        Err(Error::NeedsPasskey {
            why,
            confirms: Some(confirms),
        }) => loosening::confirm(&posted.context, HOME, HOME, posted.fields, confirms, why),
        Err(error) => {
            let form = form.group.as_deref().map_or(NEW.to_owned(), form_of);
            let form_state = FormState::refused(&form, posted.fields, error)?;
            page(&service, &posted.person, &posted.context, &form_state).await
        }
    }
}

async fn confirm_delete(State(service): State<Service>, visitor: Visitor<GroupForm>) -> Reply {
    let group = service
        .accounts
        .group(&visitor.person, &visitor.query.name)
        .await?;
    Confirmation {
        question: format!("Delete the group {}?", group.name),
        consequences: vec![
            "Votes that were cast as its members stop counting. Their accounts stay.".to_owned(),
            "Rules that name it stay too, and nobody can approve under that name.".to_owned(),
        ],
        button: "Yes, delete",
        fields: vec![("name", group.name)],
        back: HOME.to_owned(),
    }
    .show(&visitor.context)
}

async fn delete(State(service): State<Service>, posted: Posted<GroupForm>) -> Reply {
    let group =
        service
            .accounts
            .change_group(&posted.person, &posted.form.name, GroupChange::Delete, "");
    let said = format!("The group {} is deleted.", group.await?.name);
    Ok(posted.context.redirect_saying(HOME, said))
}
