//! Settings: the list of people, and inviting more.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::invitation_form::{Boxes, FORM};
use super::settings::Fresh;
use crate::domain::accounts::account_link::AccountLink;
use crate::domain::accounts::person::Role;
use crate::domain::base::id::AgentId;
use crate::service::Service;
use crate::service::access::{check_admin, may_act};
use crate::web::base::fields::ticked;
use crate::web::base::search::{PAGE, search_of};
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Posted, Reply, Visitor};
use crate::wire::{NewInvitation, PersonView};

pub(super) const HOME: &str = "/settings/people";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show))
        .route("/settings/invitations", post(invite))
        .route("/settings/invitations/cancel", post(cancel_invitation))
}

#[derive(Template)]
#[template(path = "accounts/people.html")]
struct PeoplePage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    people: Vec<PersonView>,
    next: Option<String>,
    invitations: Vec<AccountLink>,
    provider: Option<&'a str>,
    /// How many only a password lets in, where there is a provider.
    unlinked: usize,
    takes_passwords: bool,
    boxes: Boxes,
    fresh: Option<Fresh>,
}

async fn page(service: &Service, visitor: &Visitor, fresh: Option<Fresh>) -> Reply {
    let (me, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let search = search_of(context);
    let (people, next) = service.accounts.directory(me, &search).await?;
    let mut invitations = service.accounts.invitations(me).await?;
    invitations.retain(|it| search.is_first_page() && search.finds(&[&it.email]));
    form_state.render(&PeoplePage {
        context,
        form_state,
        people,
        next,
        invitations,
        provider: service.accounts.provider_name(),
        unlinked: service.accounts.unlinked().await?.len(),
        takes_passwords: service.config.takes_passwords(),
        boxes: match context.is_admin {
            true => Boxes::of(service, me, form_state).await?,
            false => Boxes::default(),
        },
        fresh,
    })
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    page(&service, &visitor, None).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct InvitationForm {
    email: String,
    role: Role,
    agents: Vec<AgentId>,
    groups: Vec<String>,
    /// The search for agents and groups, as it is typed and as it was when the form was shown.
    find: String,
    found: String,
    #[serde(deserialize_with = "ticked")]
    look: bool,
}

pub(super) fn how_it_travels(service: &Service) -> &'static str {
    match service.config.mail {
        Some(_) => "askfirst is mailing it to them, and you can also pass it on.",
        None => "Send it to them yourself.",
    }
}

async fn invite(State(service): State<Service>, mut posted: Posted<InvitationForm>) -> Reply {
    check_admin(&posted.person)?;
    // Enter in the search box presses Invite, and must invite nobody.
    if posted.form.look || posted.form.find != posted.form.found {
        posted.fields.set("look", Some("on"));
        let form_state = FormState::kept(FORM, posted.fields.clone());
        let visitor = Visitor {
            form_state,
            ..posted.into_visitor()
        };
        return page(&service, &visitor, None).await;
    }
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
    match posted.once(&service, make).await {
        Ok(fresh) => page(&service, &posted.into_visitor(), Some(fresh)).await,
        Err(error) => page(&service, &posted.refused(FORM, error)?, None).await,
    }
}

async fn cancel_invitation(
    State(service): State<Service>,
    posted: Posted<InvitationForm>,
) -> Reply {
    let (by, email) = (&posted.person, &posted.form.email);
    service.accounts.cancel_invitation(by, email).await?;
    posted.done(HOME, "The invitation is cancelled.")
}
