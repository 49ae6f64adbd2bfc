//! The forms with which an admin invites, changes and suspends people.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::settings::{Fresh, HOME, refuse, reveal};
use crate::domain::accounts::person::Role;
use crate::domain::base::id::{AgentId, PersonId};
use crate::service::{Error, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::words::count;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::{NewInvitation, PersonChanges};

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/settings/invitations", post(invite))
        .route("/settings/invitations/cancel", post(cancel_invitation))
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
struct InvitationForm {
    email: String,
    role: Role,
    agents: Vec<AgentId>,
    groups: Vec<String>,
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

async fn report<F>(
    service: &Service,
    posted: Posted<F>,
    done: Result<(), Error>,
    notice: &str,
) -> Reply {
    match done {
        Ok(()) => Ok(posted.context.redirect_saying(HOME, notice)),
        Err(error) => refuse(service, posted, "people", error).await,
    }
}

fn how_it_travels(service: &Service) -> &'static str {
    match service.config.mail {
        Some(_) => "askfirst is mailing it to them, and you can also pass it on.",
        None => "Send it to them yourself.",
    }
}

async fn invite(State(service): State<Service>, posted: Posted<InvitationForm>) -> Reply {
    let (own, by) = (service.clone(), posted.person.clone());
    let new = NewInvitation {
        email: posted.form.email.clone(),
        role: posted.form.role,
        agents: posted.form.agents.clone(),
        groups: posted.form.groups.clone(),
    };
    let make = async move {
        let invitation = own.accounts.invite_as(&by, new).await?;
        Ok(Fresh {
            secret: invitation.url.unwrap_or_default().0,
            caption: format!("Invitation for {}", invitation.email),
            advice: format!(
                "{} It is shown only now, and works once within seven days.",
                how_it_travels(&own)
            ),
        })
    };
    reveal(&service, posted, "invite", make).await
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
    reveal(&service, posted, "people", make).await
}

async fn confirm_role(
    State(service): State<Service>,
    visitor: Visitor<RoleForm>,
    Path(id): Path<String>,
) -> Reply {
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
                "They will read every agent, ask, rule and record, with the arguments of calls.",
                "They will answer and change nothing, and their channels fall silent.",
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
        .agents
        .len();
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
        back: HOME.to_owned(),
    }
    .show(&visitor.context)
}

async fn confirm_suspend(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Reply {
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
        (theirs.agents.len(), "agent"),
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
        back: HOME.to_owned(),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn cancel_invitation(
    State(service): State<Service>,
    posted: Posted<InvitationForm>,
) -> Reply {
    let done = service
        .accounts
        .cancel_invitation(&posted.person, &posted.form.email)
        .await;
    report(&service, posted, done, "The invitation is cancelled.").await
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
    let done = service
        .accounts
        .change_person(&posted.person, id, changes)
        .await;
    report(&service, posted, done.map(drop), "The role is changed.").await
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
    let done = service
        .accounts
        .change_person(&posted.person, id, changes)
        .await;
    report(&service, posted, done.map(drop), notice).await
}
