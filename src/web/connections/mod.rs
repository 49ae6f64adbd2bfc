//! Connections: the list, one connection, and the forms that add, renew and revoke.

mod add;
mod entry;
mod leaving;
mod sign_in;
pub(crate) mod toolbox;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

pub use self::entry::{CredentialForm, Entry};
pub use self::leaving::leave_for_vendor;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::ConnectionId;
use crate::domain::call::Badge;
use crate::domain::connections::connection::{Auth, Connection, Scheme};
use crate::domain::connections::toolbox::Tool;
use crate::domain::policy::standing::StandingAnswer;
use crate::service::Service;
use crate::service::vendor_sign_in::{CALLBACK_PATH, Purpose};
use crate::web::base::confirm::Confirmation;
use crate::web::base::search::{PAGE, is_short, search_of};
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{Fields, FormState, PageContext, Path, Posted, Reply, Visitor, render};
use crate::wire::ConnectionChanges;

const FORM: &str = "credential";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/connections", get(list))
        .route("/connections/new", get(add::show).post(add::submit))
        .route("/connections/{id}", get(show))
        .route("/connections/{id}/credential", post(renew))
        .route("/connections/{id}/writes", post(set_all_writes))
        .route("/connections/{id}/revoke", get(confirm_revoke).post(revoke))
        .route(CALLBACK_PATH, get(sign_in::come_back))
}

#[derive(Template)]
#[template(path = "connections/list.html")]
struct ListPage<'a> {
    context: &'a PageContext,
    connections: Vec<Connection>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "connections/connection.html")]
struct ConnectionPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    connection: &'a Connection,
    tools: Vec<Tool>,
    /// One page of them, and the cursor of the next.
    acquirers: Vec<(String, StandingAnswer)>,
    next: Option<String>,
}

impl ConnectionPage<'_> {
    fn badge_of(&self, tool: &Tool) -> Badge {
        tool.badge_against(Some(self.connection))
    }

    fn path(&self) -> String {
        format!("/connections/{}", self.connection.id)
    }

    fn first_tools(&self) -> &[Tool] {
        &self.tools[..self.tools.len().min(PAGE)]
    }

    /// The query that finds its tools in the list of them all.
    fn tools_query(&self) -> String {
        let Connection {
            spec, owner_email, ..
        } = self.connection;
        Fields::default().with("q", format!("{}__ {owner_email}", spec.vendor))
    }
}

async fn list(State(service): State<Service>, visitor: Visitor) -> Reply {
    let (context, search) = (&visitor.context, search_of(&visitor.context));
    let (connections, next) = service
        .connections
        .find_connections(&visitor.person, &search)
        .await?;
    render(&ListPage {
        context,
        connections,
        next,
    })
}

async fn page(
    service: &Service,
    person: &Person,
    context: &PageContext,
    id: ConnectionId,
    form_state: &FormState,
) -> Reply {
    let connection = &service.connections.connection(person, id).await?;
    let tools = service.connections.tools_of(connection).await?;
    let mut acquirers = service.connections.acquirers(connection).await?;
    let next = search_of(context).sort_and_keep_page(&mut acquirers, |(name, it)| {
        format!("{name} {}", it.agent).to_lowercase()
    });
    form_state.render(&ConnectionPage {
        context,
        form_state,
        connection,
        tools,
        acquirers,
        next,
    })
}

async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<ConnectionId>,
) -> Reply {
    let (person, context) = (&visitor.person, &visitor.context);
    page(&service, person, context, id, &visitor.form_state).await
}

/// Leads to the connection's page, now that it has a credential.
fn saved(context: &PageContext, connection: &Connection) -> axum::response::Response {
    context.redirect_saying(
        &format!("/connections/{}", connection.id),
        format!("{} is saved.", connection.spec.name),
    )
}

async fn renew(
    State(service): State<Service>,
    Path(id): Path<ConnectionId>,
    posted: Posted<CredentialForm>,
) -> Reply {
    let (person, context, typed) = (&posted.person, &posted.context, posted.form.input());
    let (connections, sign_ins) = (&service.connections, &service.vendor_sign_ins);
    let error = match connections.connection(person, id).await?.spec.auth.scheme() {
        Scheme::Oauth2 => match sign_ins
            .begin_sign_in(person, Purpose::Renew(id), &typed)
            .await
        {
            Ok(url) => return leave_for_vendor(context, &url),
            Err(error) => error,
        },
        _ => match connections.renew_credential(person, id, typed).await {
            Ok(connection) => return Ok(saved(context, &connection)),
            Err(error) => error,
        },
    };
    let form_state = FormState::refused(FORM, posted.fields, error)?;
    page(&service, person, context, id, &form_state).await
}

#[derive(Deserialize)]
struct WritesForm {
    all_writes: bool,
}

async fn set_all_writes(
    State(service): State<Service>,
    Path(id): Path<ConnectionId>,
    posted: Posted<WritesForm>,
) -> Reply {
    let changes = ConnectionChanges {
        all_writes: Some(posted.form.all_writes),
    };
    let connection = service
        .connections
        .change_connection(&posted.person, id, changes)
        .await?;
    Ok(saved(&posted.context, &connection))
}

async fn confirm_revoke(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<ConnectionId>,
) -> Reply {
    let connection = service.connections.connection(&visitor.person, id).await?;
    let mut consequences = vec![
        "askfirst deletes the credential. It stays valid until you cancel it at the vendor."
            .to_owned(),
        "Every agent loses every yes for this vendor, and its open asks close.".to_owned(),
    ];
    match service.connections.tools_of(&connection).await?.len() {
        0 => {}
        tools => consequences.push(format!(
            "Its {} cannot run until you connect again.",
            count(tools, "tool")
        )),
    }
    Confirmation {
        question: format!("Revoke {}?", connection.spec.name),
        consequences,
        button: "Yes, revoke",
        back: format!("/connections/{id}"),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn revoke(
    State(service): State<Service>,
    Path(id): Path<ConnectionId>,
    posted: Posted,
) -> Reply {
    let connection = service.connections.connection(&posted.person, id).await?;
    let name = connection.spec.name;
    service.connections.revoke(&posted.person, id).await?;
    let notice =
        format!("{name} is revoked: its credential is deleted, and its tools no longer run.");
    Ok(posted.context.redirect_saying("/connections", notice))
}
