//! Brings a form back, unsent, after the sign-in that it was typed in has ended.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::fields::{Fields, decode};
use super::form_state::{FormState, SECRETS};
use super::page_context::PageContext;
use super::site::page_of_form;
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::Secret;
use crate::service::{Result, Service};

/// A channel's address lets anyone post to it, so it is not carried through a sign-in either.
const CHANNEL_ADDRESS: &str = "url";

#[derive(Serialize, Deserialize)]
struct Kept {
    page: String,
    form: String,
    fields: Fields,
    had_secret: bool,
    /// What the form says when it is back, unless that is because a sign-in had ended.
    #[serde(default)]
    why: Option<String>,
}

#[derive(Default, Deserialize)]
struct KeptQuery {
    kept: Option<Secret>,
}

/// Keeps what `person` posted from `form`, and gives the path of the page that shows it again.
pub(crate) async fn keep(
    service: &Service,
    context: &PageContext,
    person: PersonId,
    form: String,
    mut fields: Fields,
) -> Result<String> {
    fields.remove(&["csrf"]);
    let had_secret = fields.remove(&SECRETS) | fields.remove(&[CHANNEL_ADDRESS]);
    let kept = Kept {
        page: page_of_form(&context.here),
        form,
        fields,
        had_secret,
        why: None,
    };
    save(service, person, kept).await
}

/// Gives the path at which `form`, on `page`, holds `fields` and says `why`. No field may be secret.
pub(crate) async fn refill(
    service: &Service,
    person: PersonId,
    (page, form): (String, &str),
    fields: Fields,
    why: &str,
) -> Result<String> {
    let kept = Kept {
        page,
        form: form.to_owned(),
        fields,
        had_secret: false,
        why: Some(why.to_owned()),
    };
    save(service, person, kept).await
}

async fn save(service: &Service, person: PersonId, kept: Kept) -> Result<String> {
    let token = service.forms.keep_form(person, &kept).await?;
    Ok(format!("{}?kept={}", kept.page, token.0))
}

/// The form that the page's address brings back, if any.
pub(crate) async fn restore(
    service: &Service,
    context: &PageContext,
    person: PersonId,
) -> Result<FormState> {
    let query: KeptQuery = decode(context.query_string().as_bytes()).unwrap_or_default();
    let kept: Option<Kept> = match query.kept {
        Some(token) => service.forms.kept_form(person, &token).await?,
        None => None,
    };
    let Some(kept) = kept.filter(|it| it.page == page_of_form(&context.here)) else {
        return Ok(FormState::default());
    };
    let except = if kept.had_secret {
        ", except for anything secret"
    } else {
        ""
    };
    let problem = format!(
        "Nothing was done, because your sign-in had ended. What you typed is kept{except}. Check it, and send it again."
    );
    Ok(FormState::wrong(
        &kept.form,
        kept.fields,
        StatusCode::OK,
        kept.why.unwrap_or(problem),
    ))
}
