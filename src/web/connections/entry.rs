//! The fields in which a person enters a credential, on a card or on a page.

use askama::Template;
use askama::filters::HtmlSafe;
use serde::Deserialize;

use crate::domain::base::keys::Secret;
use crate::domain::call::{Action, Call};
use crate::domain::connections::connection::{Auth, Scheme};
use crate::service::vendor_sign_in::CALLBACK_PATH;
use crate::web::base::fields::filled;
use crate::web::base::{FormState, PageContext};
use crate::wire::CredentialInput;

/// A secret that was typed is never written back into the page.
#[derive(Template)]
#[template(path = "connections/entry.html")]
pub struct Entry<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    form: &'static str,
    pub scheme: Scheme,
    /// What a fresh form holds.
    username: String,
    /// A credential is stored already, so what is left blank can stay.
    renews: bool,
}

impl HtmlSafe for Entry<'_> {}

impl<'a> Entry<'a> {
    pub fn new(
        context: &'a PageContext,
        form_state: &'a FormState,
        form: &'static str,
        scheme: Scheme,
    ) -> Self {
        Self {
            context,
            form_state,
            form,
            scheme,
            username: String::new(),
            renews: false,
        }
    }

    pub(crate) fn renewing(
        context: &'a PageContext,
        form_state: &'a FormState,
        form: &'static str,
        auth: &Auth,
    ) -> Self {
        Self {
            renews: true,
            ..Self::new(context, form_state, form, auth.scheme())
        }
    }

    /// The fields of the form `form` on a card, if a yes to `call` takes a credential.
    pub(crate) fn of_call(
        context: &'a PageContext,
        call: &Call,
        form_state: &'a FormState,
        form: &'static str,
    ) -> Option<Self> {
        let auth = call.auth_to_enter()?;
        Some(match call.action {
            Action::Connect(_) => Self {
                username: auth.username().unwrap_or_default().to_owned(),
                ..Self::new(context, form_state, form, auth.scheme())
            },
            _ => Self::renewing(context, form_state, form, &auth),
        })
    }

    fn username_label(&self) -> Option<&'static str> {
        match self.scheme {
            Scheme::Basic => Some("User name"),
            Scheme::Oauth2 | Scheme::ClientCredentials => Some("Client id"),
            Scheme::None | Scheme::Bearer | Scheme::Header | Scheme::Query => None,
        }
    }

    fn secret_label(&self) -> &'static str {
        match self.scheme {
            Scheme::Basic => "Password",
            Scheme::Oauth2 | Scheme::ClientCredentials => "Client secret",
            Scheme::Bearer => "Token or API key",
            Scheme::None | Scheme::Header | Scheme::Query => "API key",
        }
    }

    fn redirect_uri(&self) -> String {
        self.context.public_url.absolute(CALLBACK_PATH)
    }
}

/// What an [`Entry`] posts. It is part of several forms.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CredentialForm {
    secret: Secret,
    #[serde(deserialize_with = "filled")]
    username: Option<String>,
}

impl CredentialForm {
    pub(crate) fn input(&self) -> CredentialInput {
        CredentialInput {
            secret: self.secret.clone(),
            username: self.username.clone(),
            tokens: None,
        }
    }
}
