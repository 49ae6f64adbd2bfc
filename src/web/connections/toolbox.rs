//! Toolbox: the tools that agents have published, and exactly what each one sends.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use crate::domain::base::id::PersonId;
use crate::domain::connections::connection::Connection;
use crate::domain::connections::toolbox::Tool;
use crate::service::Service;
use crate::web::base::arguments::{Arguments, indented};
use crate::web::base::confirm::Confirmation;
use crate::web::base::search::{is_short, search_of};
use crate::web::base::text::{Marked, Text};
use crate::web::base::{PageContext, Path, Posted, Reply, Visitor, render};

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/toolbox", get(list))
        .route("/toolbox/{owner}/{name}", get(show))
        .route(
            "/toolbox/{owner}/{name}/remove",
            get(confirm_remove).post(remove),
        )
}

#[derive(Template)]
#[template(path = "connections/toolbox.html")]
struct ListPage<'a> {
    context: &'a PageContext,
    tools: Vec<(Tool, Option<Connection>)>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "connections/tool.html")]
struct ToolPage<'a> {
    context: &'a PageContext,
    tool: Tool,
    connection: Option<Connection>,
}

impl ToolPage<'_> {
    fn request_line(&self) -> String {
        let request = &self.tool.definition.request;
        let base = self.connection.as_ref().map_or("", |it| it.spec.base());
        format!("{} {base}{}", request.method, request.path)
    }
}

async fn list(State(service): State<Service>, visitor: Visitor) -> Reply {
    let (person, context) = (&visitor.person, &visitor.context);
    let search = search_of(context);
    let (tools, next) = service.connections.find_tools(person, &search).await?;
    render(&ListPage {
        context,
        tools,
        next,
    })
}

async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path((owner, name)): Path<(PersonId, String)>,
) -> Reply {
    let (tool, connection) = service
        .connections
        .tool(&visitor.person, owner, &name)
        .await?;
    render(&ToolPage {
        context: &visitor.context,
        tool,
        connection,
    })
}

async fn confirm_remove(
    State(service): State<Service>,
    visitor: Visitor,
    Path((owner, name)): Path<(PersonId, String)>,
) -> Reply {
    let (tool, _) = service
        .connections
        .tool(&visitor.person, owner, &name)
        .await?;
    Confirmation {
        question: format!("Remove the tool {}?", tool.name),
        consequences: vec![
            "No agent can run it until one publishes it again.".to_owned(),
            "Every yes for it goes, and its open asks close.".to_owned(),
            "Its connection and the other tools stay.".to_owned(),
        ],
        button: "Yes, remove",
        back: format!("/toolbox/{owner}/{}", tool.name),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn remove(
    State(service): State<Service>,
    Path((owner, name)): Path<(PersonId, String)>,
    posted: Posted,
) -> Reply {
    service
        .connections
        .remove_tool(&posted.person, owner, &name)
        .await?;
    Ok(posted
        .context
        .redirect_saying("/toolbox", format!("{name} is removed.")))
}
