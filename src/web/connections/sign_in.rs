//! The way back from a vendor's sign-in.

use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;

use super::{add, leave_for_vendor, saved};
use crate::domain::base::keys::Secret;
use crate::domain::base::text::{shorten, visible};
use crate::http::peer::ClientAddress;
use crate::service::Service;
use crate::service::vendor_sign_in::{Purpose, Returned, SignedIn};
use crate::web::asks::card::form::FORM as ANSWER_FORM;
use crate::web::asks::link::done_path;
use crate::web::base::fields::filled;
use crate::web::base::{Fields, Message, Reply, Visitor, kept};

const TRY_AGAIN: &str = "Signing in at the vendor did not work. What you typed is kept, except for any client secret. Check it, and try again.";

#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    state: Secret,
    code: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl Callback {
    /// What the vendor sent in place of a code, as a sentence.
    fn complaint(&self) -> Option<String> {
        let error = shorten(self.error.as_ref()?, 60);
        let said = match &self.error_description {
            Some(description) => format!("{error}: {}", shorten(description, 400)),
            None => error,
        };
        Some(format!(
            "The vendor said “{}”.",
            visible(said.trim_end_matches('.'))
        ))
    }
}

pub async fn come_back(
    State(service): State<Service>,
    Visitor {
        person,
        context,
        query,
        ..
    }: Visitor<Callback>,
    ClientAddress(address): ClientAddress,
) -> Reply {
    let complaint = query.complaint();
    let returned = Returned {
        address,
        state: query.state,
        code: query.code.filter(|_| complaint.is_none()).map(Secret),
    };
    match service
        .vendor_sign_ins
        .finish_sign_in(&person, returned)
        .await?
    {
        SignedIn::Answered(answered) => Ok(context.redirect(&done_path(&answered))),
        SignedIn::Connected(connection) => Ok(saved(&context, &connection)),
        SignedIn::Again(url) => leave_for_vendor(&context, &url),
        SignedIn::Failed {
            purpose,
            why,
            client_id,
        } => {
            let mut fields = Fields::default();
            let form = match purpose {
                Purpose::Approve { ask, note } => {
                    fields.set("note", note.as_deref());
                    (format!("/pending/{ask}"), ANSWER_FORM)
                }
                Purpose::Add(spec) => {
                    fields = add::fields_of(&spec);
                    ("/connections/new".to_owned(), add::FORM)
                }
                Purpose::Renew(id) => (format!("/connections/{id}"), super::FORM),
            };
            fields.set("username", client_id.as_deref());
            let start = kept::refill(&service, person.id, form, fields, TRY_AGAIN).await?;
            let failure = format!("Signing in at the vendor did not work: {why}.");
            let text = Vec::from_iter([failure].into_iter().chain(complaint)).join(" ");
            Err(Message {
                footnote: Some("Nothing has been approved, declined or changed."),
                link: Some(("Try again", start)),
                ..Message::new(StatusCode::BAD_REQUEST, "Not connected", text)
            }
            .into())
        }
    }
}
