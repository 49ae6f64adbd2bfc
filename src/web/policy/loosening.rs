//! Asks for a passkey before a change that loosens a rule which asks for one.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use crate::web::base::{Fields, PageContext, Reply, render};

#[derive(Template)]
#[template(path = "policy/loosening.html")]
struct LooseningPage<'a> {
    context: &'a PageContext,
    action: &'a str,
    back: &'a str,
    fields: Vec<(String, String)>,
    confirms: String,
    problem: Option<&'a str>,
}

/// Its form sends `fields` to `action` again, with a passkey's reply for the text that it `confirms`.
pub(crate) fn confirm(
    context: &PageContext,
    action: &str,
    back: &str,
    mut fields: Fields,
    confirms: String,
    refusal: &str,
) -> Reply {
    let was_tried = fields.remove(&["passkey"]);
    fields.remove(&["csrf", "confirms"]);
    let page = render(&LooseningPage {
        context,
        action,
        back,
        fields: fields.into_pairs(),
        confirms,
        problem: was_tried.then_some(refusal),
    })?;
    Ok((StatusCode::FORBIDDEN, page).into_response())
}
