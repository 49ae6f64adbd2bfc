//! Settings: one's own personal tokens.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::settings::{Fresh, TOKEN_LIVES};
use crate::domain::accounts::person::{Person, PersonalToken, TokenScope};
use crate::domain::base::id::TokenId;
use crate::service::{Error, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::filled;
use crate::web::base::search::Paged;
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::NewToken;

const HOME: &str = "/settings/tokens";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show).post(create_token))
        .route(
            "/settings/tokens/{id}/delete",
            get(confirm_revoke).post(revoke_token),
        )
}

#[derive(Template)]
#[template(path = "accounts/tokens.html")]
struct TokensPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    tokens: Paged<PersonalToken>,
    fresh: Option<Fresh>,
}

async fn page(service: &Service, visitor: &Visitor, fresh: Option<Fresh>) -> Reply {
    let (context, form_state) = (&visitor.context, &visitor.form_state);
    let tokens = service.people.tokens(&visitor.person).await?;
    form_state.render(&TokensPage {
        context,
        form_state,
        tokens: Paged::of(context, tokens, |it| it.name.clone()),
        fresh,
    })
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    page(&service, &visitor, None).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenForm {
    name: String,
    scope: TokenScope,
    #[serde(deserialize_with = "filled")]
    seconds: Option<f64>,
}

/// After a new password: revokes the person's tokens if they chose to, and says how those stand.
pub(crate) async fn settle_tokens(
    service: &Service,
    person: &Person,
    revoke: bool,
) -> Result<String, Error> {
    let tokens = service.people.tokens(person).await?;
    let counted = count(tokens.len(), "personal token");
    if tokens.is_empty() {
        return Ok(String::new());
    }
    if !revoke {
        return Ok(format!(
            " Your {counted} will go on working, until revoked in Settings, under Tokens."
        ));
    }
    for token in tokens {
        match service.people.delete_token(person, token.id).await {
            Ok(()) | Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(format!(" You revoked {counted}."))
}

async fn create_token(State(service): State<Service>, posted: Posted<TokenForm>) -> Reply {
    let (people, person) = (service.people.clone(), posted.person.clone());
    let new = NewToken {
        name: posted.form.name.clone(),
        scope: Some(posted.form.scope),
        seconds: posted.form.seconds,
        expires_at: None,
    };
    let make = async move {
        let (token, secret) = people.issue_token(&person, new, None).await?;
        let power = match token.scope {
            TokenScope::All | TokenScope::Answer if !person.auditor => "answer",
            TokenScope::Rules if !person.auditor => "change rules",
            _ => "read",
        };
        Ok(Fresh {
            caption: format!("The personal token {}", token.name),
            secret: secret.0,
            advice: format!(
                "It is shown only now. It can {power} as you, so never give it to an agent."
            ),
        })
    };
    match posted.once(&service, make).await {
        Ok(fresh) => page(&service, &posted.into_visitor(), Some(fresh)).await,
        Err(error) => page(&service, &posted.refused("token", error)?, None).await,
    }
}

async fn confirm_revoke(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<TokenId>,
) -> Reply {
    let (holder, token) = service.people.revocable_token(&visitor.person, id).await?;
    let mut consequences = vec![
        "Every script that uses it is refused from now on.".to_owned(),
        "It cannot be brought back, but another can be made.".to_owned(),
    ];
    if service
        .people
        .tokens(&holder)
        .await?
        .iter()
        .any(|it| it.made_by == Some(id))
    {
        consequences.push("The tokens that were made with it are revoked too.".to_owned());
    }
    Confirmation {
        question: match holder.id == visitor.person.id {
            true => format!("Revoke the token {}?", token.name),
            false => format!("Revoke the token {} of {}?", token.name, holder.email),
        },
        consequences,
        button: "Yes, revoke",
        back: page_of_tokens(&visitor.person, &holder),
        ..Confirmation::default()
    }
    .show_even_to_auditor(&visitor.context)
}

async fn revoke_token(
    State(service): State<Service>,
    Path(id): Path<TokenId>,
    posted: Posted,
) -> Reply {
    let (holder, _) = service.people.revocable_token(&posted.person, id).await?;
    service.people.delete_token(&posted.person, id).await?;
    let back = page_of_tokens(&posted.person, &holder);
    posted.done(&back, "The token is revoked.")
}

/// Where `viewer` finds the tokens of `holder`.
fn page_of_tokens(viewer: &Person, holder: &Person) -> String {
    match viewer.id == holder.id {
        true => HOME.to_owned(),
        false => format!("/settings/people/{}", holder.id),
    }
}
