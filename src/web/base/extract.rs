//! What a page's handler takes. Its signature says who may call it.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{Extensions, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::csrf::Csrf;
use super::fields::{NoFields, decode};
use super::page_context::PageContext;
use super::request_context::{BROWSER_COOKIE, RequestContext};
use super::site::cookie;
use super::{Fields, FormState, Message, PageError, Reply, kept};
use crate::domain::accounts::person::{Person, TokenScope};
use crate::domain::base::keys::{Secret, digest};
use crate::http::extract::{self as api, check_route, read_body};
use crate::http::peer::client_address;
use crate::service::{Error, Service, Source};

/// A form that anyone may post holds an address and a password, and no more.
const MAX_GUEST_FORM: usize = 64 << 10;
/// The most that is read from someone who is signed out, to keep it for them.
const MAX_KEPT_FORM: usize = 1 << 20;

/// A signed-in person who opens a page, and its query. Anyone else is sent to sign in, and then back.
pub struct Visitor<Q = NoFields> {
    pub person: Person,
    pub context: PageContext,
    pub query: Q,
    /// What the page's forms start with.
    pub form_state: FormState,
}

/// A form that a signed-in person posted from one of our pages.
pub struct Posted<F = NoFields> {
    pub person: Person,
    pub context: PageContext,
    pub form: F,
    /// The form as it was typed, for showing the form again.
    pub fields: Fields,
}

/// A form that anyone posted from one of our pages.
pub struct GuestPosted<F> {
    pub request_context: RequestContext,
    pub form: F,
    pub fields: Fields,
}

/// What a form carries besides its own fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    csrf: Vec<String>,
    /// The form's name on its page, if it holds text that is worth keeping.
    keep_as: Option<String>,
}

impl<F> Posted<F> {
    /// Does `work`, unless this same form has been sent with the same content: then it gives that
    /// result. The form must hold `ui::once()`, which tells it from the next one that is shown.
    pub(crate) fn once<T, W>(
        &self,
        service: &Service,
        work: W,
    ) -> impl Future<Output = Result<T, Error>> + use<T, W, F>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
        W: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let token = match self.fields.get("once") {
            Some(_) => Secret(digest(&self.fields.with("action", &self.context.here))),
            None => Secret::generate(""),
        };
        let (service, person) = (service.clone(), self.person.id);
        async move { service.forms.once(person, &token, work).await }
    }

    /// Leads to `path`, saying what was done.
    pub(crate) fn done(&self, path: &str, notice: impl Into<String>) -> Reply {
        Ok(self.context.redirect_saying(path, notice))
    }

    /// For replying with a page whose forms are all fresh.
    pub(crate) fn into_visitor(self) -> Visitor {
        Visitor {
            person: self.person,
            context: self.context,
            query: NoFields {},
            form_state: FormState::default(),
        }
    }

    /// For replying with a page on which `form` holds what was typed, and says why it was refused.
    pub(crate) fn refused(mut self, form: &str, error: Error) -> Result<Visitor, Error> {
        let form_state = FormState::refused(form, std::mem::take(&mut self.fields), error)?;
        Ok(Visitor {
            form_state,
            ..self.into_visitor()
        })
    }
}

impl Envelope {
    fn csrf(&self) -> &str {
        self.csrf.first().map_or("", String::as_str)
    }
}

/// The query of a page that anyone may open.
pub struct Query<Q>(pub Q);

/// The ids in a path. One that is not an id names nothing.
pub struct Path<T>(pub T);

fn request_context(extensions: &Extensions) -> Reply<RequestContext> {
    let missing = || Error::Internal(anyhow::anyhow!("a page is routed outside the pages' layer"));
    Ok(extensions.get().cloned().ok_or_else(missing)?)
}

fn out_of_date() -> PageError {
    let text = "Nothing was changed: its CSRF token is missing or belongs to an earlier sign-in. Go back, \
                reload the page and try again. askfirst needs cookies.";
    Message::new(StatusCode::FORBIDDEN, "This form is out of date", text).into()
}

impl FromRequestParts<Service> for RequestContext {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Reply<Self> {
        request_context(&parts.extensions)
    }
}

impl<Q: DeserializeOwned> FromRequestParts<Service> for Visitor<Q> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Reply<Self> {
        let RequestContext {
            session, context, ..
        } = request_context(&parts.extensions)?;
        let (person, _) = session.ok_or(PageError::SignIn)?;
        check_route(
            service,
            &person,
            TokenScope::All,
            &parts.method,
            &parts.extensions,
        )?;
        Ok(Self {
            form_state: kept::restore(service, &context, person.id).await?,
            query: decode(context.query_string().as_bytes())?,
            person,
            context,
        })
    }
}

impl<Q: DeserializeOwned> FromRequestParts<Service> for Query<Q> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Reply<Self> {
        Ok(Self(decode(
            parts.uri.query().unwrap_or_default().as_bytes(),
        )?))
    }
}

impl<F: DeserializeOwned> FromRequest<Service> for Posted<F> {
    type Rejection = PageError;

    async fn from_request(request: Request, service: &Service) -> Reply<Self> {
        let RequestContext {
            session, context, ..
        } = request_context(request.extensions())?;
        let person = session.map(|(person, _)| person);
        if let Some(person) = &person {
            check_route(
                service,
                person,
                TokenScope::All,
                request.method(),
                request.extensions(),
            )?;
        }
        let body = match person {
            Some(_) => read_body(request, service.config.limits.body_bytes).await?,
            None => read_body(request, MAX_KEPT_FORM)
                .await
                .map_err(|_| PageError::SignIn)?,
        };
        let envelope: Envelope = decode(&body).unwrap_or_default();
        let person = match person {
            Some(person) if context.csrf.accepts(envelope.csrf()) => person,
            person => {
                let author = Csrf::shown_to(envelope.csrf(), &service.config.keys);
                let author = author.filter(|id| person.as_ref().is_none_or(|it| it.id == *id));
                return Err(match (author.zip(envelope.keep_as), person) {
                    (Some((author, form)), _) => PageError::Kept(
                        kept::keep(service, &context, author, form, Fields::read(&body)).await?,
                    ),
                    (None, Some(_)) => out_of_date(),
                    (None, None) => PageError::SignIn,
                });
            }
        };

        Ok(Self {
            person,
            context,
            form: decode(&body)?,
            fields: Fields::read(&body),
        })
    }
}

impl<F: DeserializeOwned> FromRequest<Service> for GuestPosted<F> {
    type Rejection = PageError;

    async fn from_request(request: Request, _: &Service) -> Reply<Self> {
        let request_context = request_context(request.extensions())?;
        // The form may have been shown before the person signed in, in another tab.
        let tokens = [
            &request_context.context.csrf,
            &Csrf::of(&request_context.guest),
        ];
        let body = read_body(request, MAX_GUEST_FORM).await?;
        let envelope: Envelope = decode(&body).unwrap_or_default();
        if !tokens.iter().any(|token| token.accepts(envelope.csrf())) {
            return Err(out_of_date());
        }
        let (form, fields) = (decode(&body)?, Fields::read(&body));
        Ok(Self {
            request_context,
            form,
            fields,
        })
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Service> for Path<T> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Reply<Self> {
        let found = api::Path::from_request_parts(parts, service).await;
        Ok(Self(found.map_err(|_| Error::NotFound("page"))?.0))
    }
}

impl FromRequestParts<Service> for Source {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Reply<Self> {
        Ok(Self {
            address: client_address(parts).0,
            browser_mark: cookie(&parts.headers, BROWSER_COOKIE),
        })
    }
}
