//! A person's page, for admins and auditors. Its forms are in `person_forms` and `removal`.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::settings::Fresh;
use crate::domain::accounts::person::{PersonalToken, Role};
use crate::domain::base::time::Timestamp;
use crate::service::access::{may_administer, may_revoke_tokens};
use crate::service::{Accounts, Belongings, Linking, Service};
use crate::web::base::search::Paged;
use crate::web::base::text::{Marked, Text};
use crate::web::base::{FormState, PageContext, Path, Reply, Visitor};
use crate::wire::PersonView;

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/settings/people/{id}", get(show))
}

#[derive(Template)]
#[template(path = "accounts/person.html")]
struct PersonPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    fresh: Option<Fresh>,
    takes_passwords: bool,
    view: PersonView,
    theirs: Belongings,
    tokens: Paged<PersonalToken>,
    may_revoke: bool,
    may_administer: bool,
    linking: Option<Linking>,
    passkeys: usize,
    /// When their first passkey will count, if it does not yet, and what confirms it now.
    unconfirmed: Option<(Timestamp, String)>,
    /// What the viewer's own passkey must confirm to reset those, if the viewer has one.
    resetting: Option<String>,
}

async fn show(State(service): State<Service>, visitor: Visitor, Path(id): Path<String>) -> Reply {
    page(&service, &visitor, &id, None).await
}

/// `name` is the person's id or address.
pub(super) async fn page(
    service: &Service,
    visitor: &Visitor,
    name: &str,
    fresh: Option<Fresh>,
) -> Reply {
    let (by, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let person = service.people.find(by, name).await?;
    let tokens = service.people.tokens_of(by, &person).await?;
    form_state.render(&PersonPage {
        context,
        form_state,
        fresh,
        takes_passwords: service.config.takes_passwords(),
        theirs: service.accounts.belongings(by, &person).await?,
        tokens: Paged::of(context, tokens, |it| it.name.clone()),
        may_revoke: may_revoke_tokens(by, &person),
        may_administer: may_administer(by),
        passkeys: service.passkeys.all_of(person.id).await?.len(),
        resetting: (!service.passkeys.usable_by(by.id).await?.is_empty())
            .then(|| Accounts::resetting_passkeys(person.id)),
        unconfirmed: service.passkeys.unconfirmed(person.id).await?,
        linking: service.accounts.linking_of(person.id).await?,
        view: service.accounts.describe_person(person).await?,
    })
}
