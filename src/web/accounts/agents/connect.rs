//! An agent's Connect tab. Every way is in the page, and the stylesheet shows the one that is chosen,
//! so a key that is shown once need not be sent back to be filled in.

use askama::Template;
use axum::extract::State;

use super::page::{Frame, Tab};
use super::snippets::Snippets;
use crate::domain::base::id::AgentId;
use crate::domain::base::keys::Secret;
use crate::service::Service;
use crate::web::base::{PageContext, Path, Reply, Visitor};

#[derive(Template)]
#[template(path = "accounts/agent/connect.html")]
struct Connect<'a> {
    context: &'a PageContext,
    frame: &'a Frame<'a>,
    key: Option<Secret>,
    snippets: Snippets,
    /// The name of the way that is chosen; empty if none is.
    way: &'a str,
}

/// `key` is one that has just been made.
pub(super) async fn page(
    service: &Service,
    visitor: &Visitor,
    id: AgentId,
    key: Option<Secret>,
    way: &str,
) -> Reply {
    let context = &visitor.context;
    let frame = Frame::open(service, &visitor.person, context, id, Tab::Connect).await?;
    let connect = Connect {
        context,
        frame: &frame,
        snippets: Snippets::new(service, key.as_ref()),
        key,
        way,
    };
    frame.around(&connect, &visitor.form_state)
}

pub(super) async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    page(&service, &visitor, id, None, "").await
}
