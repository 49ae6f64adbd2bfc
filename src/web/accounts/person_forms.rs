//! The forms with which an admin changes a person's role, suspends them, or resets their password.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::people::how_it_travels;
use super::person::page;
use super::settings::Fresh;
use crate::domain::accounts::person::Role;
use crate::domain::base::id::PersonId;
use crate::service::access::check_admin;
use crate::service::{Error, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::words::count;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::PersonChanges;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(
            "/settings/people/{id}/role",
            get(confirm_role).post(set_role),
        )
        .route(
            "/settings/people/{id}/suspend",
            get(confirm_suspend).post(set_suspended),
        )
        .route("/settings/people/{id}/reset", post(reset))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RoleForm {
    role: Role,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SuspensionForm {
    #[serde(deserialize_with = "ticked")]
    reinstate: bool,
}

fn path_of(person: PersonId) -> String {
    format!("/settings/people/{person}")
}

async fn refuse<F>(service: &Service, posted: Posted<F>, id: PersonId, error: Error) -> Reply {
    let visitor = posted.refused("person", error)?;
    page(service, &visitor, &id.to_string(), None).await
}

async fn change<F>(
    service: &Service,
    posted: Posted<F>,
    id: PersonId,
    changes: PersonChanges,
    notice: &str,
) -> Reply {
    match service
        .accounts
        .change_person(&posted.person, id, changes)
        .await
    {
        // An admin who has made themselves a member may not see their own page.
        Ok(_) if id == posted.person.id => posted.done("/settings", notice),
        Ok(_) => posted.done(&path_of(id), notice),
        Err(error) => refuse(service, posted, id, error).await,
    }
}

async fn reset(State(service): State<Service>, Path(id): Path<PersonId>, posted: Posted) -> Reply {
    let (own, by) = (service.clone(), posted.person.clone());
    let make = async move {
        let (person, link) = own.accounts.reset_link(&by, id).await?;
        Ok(Fresh {
            caption: format!("Reset link for {}", person.email),
            secret: link,
            advice: format!(
                "{} It is shown only now, and works once within a day. Using it ends their sign-ins, and \
                 offers to revoke their personal tokens.",
                how_it_travels(&own)
            ),
        })
    };
    match posted.once(&service, make).await {
        Ok(fresh) => {
            let visitor = posted.into_visitor();
            page(&service, &visitor, &id.to_string(), Some(fresh)).await
        }
        Err(error) => refuse(&service, posted, id, error).await,
    }
}

async fn confirm_role(
    State(service): State<Service>,
    visitor: Visitor<RoleForm>,
    Path(id): Path<String>,
) -> Reply {
    check_admin(&visitor.person)?;
    let (person, role) = (
        service.people.find(&visitor.person, &id).await?,
        visitor.query.role,
    );
    let (button, sentences): (_, &[&str]) = match role {
        Role::Admin => (
            "Yes, make admin",
            &[
                "They will see, answer for and change every agent, and manage everyone's connections.",
                "They will be able to invite people, reset any password and remove anyone, including you.",
            ],
        ),
        Role::Member => (
            "Yes, make member",
            &[
                "They will see only the agents that they own or approve for, and the asks that name them.",
            ],
        ),
        Role::Auditor => (
            "Yes, make auditor",
            &[
                "They will read every agent, ask and rule, and all of History, with the arguments of calls.",
                "They will answer and change nothing, even as an approver or in a group, and their channels fall silent.",
            ],
        ),
    };
    let mut consequences: Vec<_> = sentences.iter().map(ToString::to_string).collect();
    if person.admin && role != Role::Admin {
        consequences
            .push("The invitations and reset links that they made end for good.".to_owned());
    }
    let owned = service
        .accounts
        .belongings(&visitor.person, &person)
        .await?
        .agent_count;
    if role == Role::Auditor && owned > 0 {
        consequences.push(format!(
            "Their {} will go on working, and only admins can change that.",
            count(owned, "agent")
        ));
    }
    Confirmation {
        question: format!("Make {} {}?", person.email, role.with_article()),
        consequences,
        button,
        fields: vec![("role", role.to_string())],
        back: path_of(person.id),
    }
    .show(&visitor.context)
}

async fn confirm_suspend(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Reply {
    check_admin(&visitor.person)?;
    let person = service.people.find(&visitor.person, &id).await?;
    let theirs = service
        .accounts
        .belongings(&visitor.person, &person)
        .await?;
    let mut consequences = vec![
        "They are signed out everywhere. Their tokens and channels stop until you reinstate them.".to_owned(),
        "Each yes of theirs that no agent has picked up is taken back, and their votes do not count.".to_owned(),
    ];
    if person.admin {
        consequences
            .push("The invitations and reset links that they made end for good.".to_owned());
    }
    for (number, noun) in [
        (theirs.agent_count, "agent"),
        (theirs.standing.len(), "standing answer"),
    ] {
        if number > 0 {
            consequences.push(format!("Their {} will go on working.", count(number, noun)));
        }
    }
    Confirmation {
        question: format!("Suspend {}?", person.email),
        consequences,
        button: "Yes, suspend",
        back: path_of(person.id),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn set_role(
    State(service): State<Service>,
    Path(id): Path<PersonId>,
    posted: Posted<RoleForm>,
) -> Reply {
    let changes = PersonChanges {
        role: Some(posted.form.role),
        ..PersonChanges::default()
    };
    change(&service, posted, id, changes, "The role is changed.").await
}

async fn set_suspended(
    State(service): State<Service>,
    Path(id): Path<PersonId>,
    posted: Posted<SuspensionForm>,
) -> Reply {
    let changes = PersonChanges {
        suspended: Some(!posted.form.reinstate),
        ..PersonChanges::default()
    };
    let notice = match posted.form.reinstate {
        true => "They are reinstated. They can sign in, and their tokens and channels work again.",
        false => "They are suspended, and signed out everywhere.",
    };
    change(&service, posted, id, changes, notice).await
}
