//! Settings: the list of groups, and each one's members.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use crate::domain::accounts::group::Member;
use crate::service::access::{check_admin, may_act};
use crate::service::{Error, GroupChange, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::filled;
use crate::web::base::search::{in_place, is_short, search_of};
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{Fields, FormState, PageContext, Posted, Reply, Visitor};
use crate::web::policy::loosening;

const HOME: &str = "/settings/groups";
const NEW: &str = "new group";
const ADD: &str = "add members";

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
    /// Each one's name, and how many are in it.
    groups: Vec<(String, u32)>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "accounts/group.html")]
struct GroupPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    name: String,
    members: Vec<Member>,
    next: Option<String>,
    /// Where its forms post.
    action: String,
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

fn path_of(group: &str) -> String {
    format!("{HOME}?{}", Fields::default().with("group", group))
}

/// The page of `group`, or with none the list of them.
async fn page<Q>(service: &Service, visitor: &Visitor<Q>, group: Option<&str>) -> Reply {
    let (person, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let search = search_of(context);
    let Some(group) = group else {
        let (groups, next) = service.accounts.group_sizes(person, &search).await?;
        return form_state.render(&GroupsPage {
            context,
            form_state,
            groups,
            next,
        });
    };
    let (members, next) = service.accounts.members(person, group, &search).await?;
    form_state.render(&GroupPage {
        context,
        form_state,
        name: service.accounts.group_name(person, group).await?,
        members,
        next,
        action: format!("{}{}", context.base, in_place(context, HOME)),
    })
}

async fn show(State(service): State<Service>, visitor: Visitor<GroupForm>) -> Reply {
    page(&service, &visitor, visitor.query.group.as_deref()).await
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
            let back = match posted.context.query().get("group") {
                Some(_) => in_place(&posted.context, HOME),
                None => path_of(&it.name),
            };
            posted.done(&back, said)
        }
        Err(Error::NeedsPasskey {
            why,
            confirms: Some(confirms),
        }) => loosening::confirm(&posted.context, HOME, HOME, posted.fields, confirms, why),
        Err(error) => {
            let group = form.group.clone();
            let visitor = posted.refused(if group.is_some() { ADD } else { NEW }, error)?;
            page(&service, &visitor, group.as_deref()).await
        }
    }
}

async fn confirm_delete(State(service): State<Service>, visitor: Visitor<GroupForm>) -> Reply {
    check_admin(&visitor.person)?;
    let name = service
        .accounts
        .group_name(&visitor.person, &visitor.query.name)
        .await?;
    Confirmation {
        question: format!("Delete the group {name}?"),
        consequences: vec![
            "Votes that were cast as its members stop counting. Their accounts stay.".to_owned(),
            "Rules that name it stay too, and nobody can approve under that name.".to_owned(),
        ],
        button: "Yes, delete",
        back: path_of(&name),
        fields: vec![("name", name)],
    }
    .show(&visitor.context)
}

async fn delete(State(service): State<Service>, posted: Posted<GroupForm>) -> Reply {
    let group =
        service
            .accounts
            .change_group(&posted.person, &posted.form.name, GroupChange::Delete, "");
    let said = format!("The group {} is deleted.", group.await?.name);
    posted.done(HOME, said)
}
