//! The Settings page. Its forms are in `people`, `bypass` and `credentials`.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::{Deserialize, Serialize};

use crate::domain::accounts::account_link::AccountLink;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, PersonalToken, Role, TokenScope};
use crate::service::access::{may_administer, may_oversee};
use crate::service::{Error, Linking, Service};
use crate::web::base::search::{PAGE, search_of};
use crate::web::base::{FormState, PageContext, Posted, Reply, Visitor};
use crate::wire::PersonView;

/// An invitation offers a box for each agent only if there are no more than this.
const MOST_AGENTS_TO_TICK: usize = 100;

pub(crate) const HOME: &str = "/settings";

/// The lives that a token or a key can be given, as seconds and in words.
pub(super) const TOKEN_LIVES: [(&str, &str); 6] = [
    ("", "Never"),
    ("86400", "In 1 day"),
    ("604800", "In 7 days"),
    ("2592000", "In 30 days"),
    ("7776000", "In 90 days"),
    ("31536000", "In a year"),
];

pub(crate) fn routes() -> Router<Service> {
    Router::new().route(HOME, get(show))
}

#[derive(Template)]
#[template(path = "accounts/settings.html")]
struct SettingsPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    me: &'a Person,
    people: Vec<PersonView>,
    next: Option<String>,
    /// Those whom only a password lets in, where there is a provider.
    unlinked: Vec<Person>,
    invitations: Vec<AccountLink>,
    /// What an invitation can name.
    agents: Vec<Agent>,
    groups: Vec<String>,
    forbids_bypass: bool,
    takes_passwords: bool,
    has_password: bool,
    linking: Option<Linking>,
    trouble: Option<String>,
    tokens: Vec<PersonalToken>,
    fresh: Option<Fresh>,
}

impl SettingsPage<'_> {
    fn first_invitations(&self) -> &[AccountLink] {
        self.invitations.chunks(PAGE).next().unwrap_or_default()
    }
}

/// A token or link that has just been made, and is shown this once.
#[derive(Serialize, Deserialize)]
pub struct Fresh {
    pub caption: String,
    pub secret: String,
    pub advice: String,
}

async fn page(
    service: &Service,
    me: &Person,
    context: &PageContext,
    form_state: &FormState,
    fresh: Option<Fresh>,
) -> Reply {
    let search = search_of(context);
    let ((people, next), unlinked, mut invitations, agents, groups) = match may_oversee(me) {
        true => (
            service.accounts.directory(me, &search).await?,
            service.accounts.unlinked().await?,
            service.accounts.invitations(me).await?,
            service.agents.agents(me).await?,
            service.accounts.joinable_groups(me).await?,
        ),
        false => Default::default(),
    };
    invitations.retain(|it| search.is_first_page() && search.finds(&[&it.email]));
    let tokens = service.people.tokens(me).await?;
    form_state.render(&SettingsPage {
        context,
        form_state,
        me,
        people,
        next,
        unlinked,
        invitations,
        agents,
        groups,
        forbids_bypass: service.agents.forbids_bypass().await?,
        takes_passwords: service.config.takes_passwords(),
        has_password: service.accounts.has_password(me).await?,
        linking: service.accounts.linking_of(me.id).await?,
        trouble: service.accounts.provider_trouble().await,
        tokens,
        fresh,
    })
}

pub(crate) async fn refuse<F>(
    service: &Service,
    posted: Posted<F>,
    form: &'static str,
    error: Error,
) -> Reply {
    let form_state = FormState::refused(form, posted.fields, error)?;
    page(service, &posted.person, &posted.context, &form_state, None).await
}

/// Makes a token or link, once however often the form is sent, and shows it.
pub(crate) async fn reveal<F>(
    service: &Service,
    posted: Posted<F>,
    form: &'static str,
    make: impl Future<Output = Result<Fresh, Error>> + Send + 'static,
) -> Reply {
    match posted.once(service, make).await {
        Ok(fresh) => {
            page(
                service,
                &posted.person,
                &posted.context,
                &FormState::default(),
                Some(fresh),
            )
            .await
        }
        Err(error) => refuse(service, posted, form, error).await,
    }
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    page(
        &service,
        &visitor.person,
        &visitor.context,
        &visitor.form_state,
        None,
    )
    .await
}
