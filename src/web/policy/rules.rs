//! The routes of the rules editor, for one agent and for all.

use std::iter::once;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};

use super::change::{Background, RulesForm};
use super::editor::{Editor, REPLAYED, find};
use super::entry_form::{self, fields_for, fields_of};
use super::loosening;
use super::samples::Samples;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::service::access::may_administer;
use crate::service::{Error, RulesOwner, Service};
use crate::web::accounts::agents::done;
use crate::web::accounts::agents::page::{self, Extra};
use crate::web::base::words::sentences;
use crate::web::base::{Fields, FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::SavedRules;

pub(crate) const FOR_ALL: &str = "/agents/rules";

pub(crate) fn routes() -> Router<Service> {
    let for_all = |State(service), posted| submit(service, RulesOwner::All, posted);
    let for_one = |State(service), Path::<AgentId>(id), posted| {
        submit(service, RulesOwner::Agent(id), posted)
    };
    Router::new()
        .route(FOR_ALL, get(show_for_all).post(for_all))
        .route("/agents/{id}/rules", post(for_one))
}

#[derive(Template)]
#[template(path = "policy/rules_for_all.html")]
struct ForAllPage<'a> {
    context: &'a PageContext,
    rules: Editor<'a>,
}

async fn show(
    service: &Service,
    person: &Person,
    context: &PageContext,
    owner: RulesOwner,
    extra: Extra,
) -> Reply {
    if let RulesOwner::Agent(id) = owner {
        return page::show(service, person, context, id, extra).await;
    }
    let (form_state, may_edit) = (&extra.form_state, may_administer(person));
    let rules = Editor {
        replay: extra.replay,
        ..Editor::load(service, person, context, owner, form_state, may_edit).await?
    };
    form_state.render(&ForAllPage { context, rules })
}

async fn show_for_all(State(service): State<Service>, visitor: Visitor) -> Reply {
    let extra = Extra {
        form_state: visitor.form_state,
        ..Extra::default()
    };
    show(
        &service,
        &visitor.person,
        &visitor.context,
        RulesOwner::All,
        extra,
    )
    .await
}

fn what_was_saved(form: &RulesForm, saved: &SavedRules) -> String {
    let said = match (form.restore, &form.put_back) {
        (Some(number), _) => format!("Version {number} of the rules is restored."),
        (None, Some(_)) => "The rule is back.".to_owned(),
        (None, None) => "The rules are saved.".to_owned(),
    };
    let warnings = saved.warnings.iter().map(|it| it.message.clone());
    sentences(once(said).chain(warnings))
}

async fn background_of(
    service: &Service,
    person: &Person,
    owner: RulesOwner,
    form: &RulesForm,
) -> Result<Background, Error> {
    let mut background = Background::default();
    if form.name() == entry_form::FORM {
        background.samples = Samples(service.policies.recent_tool_calls(person, owner).await?);
    }
    if form.put_back.is_some() || form.replaces.is_some() {
        background.versions = service.policies.recent_rules(person, owner).await?;
    }
    Ok(background)
}

async fn submit(service: Service, owner: RulesOwner, posted: Posted<RulesForm>) -> Reply {
    let Posted {
        person,
        context,
        form,
        mut fields,
    } = posted;
    let mut extra = Extra::default();
    let background = background_of(&service, &person, owner, &form).await?;
    let edit = |lists| form.apply(lists, &fields, &background);
    let shown = if let Some(handle) = &form.edit {
        let lists = service.policies.rules_of(&person, owner).await?;
        let gone = || Error::Conflict("That rule has been changed or removed.".to_owned());
        let found = find(&lists, handle).ok_or_else(gone);
        found.map(|(effect, entry)| {
            FormState::kept(entry_form::FORM, fields_of(effect, entry, handle))
        })
    } else if let Some(start) = &form.start {
        let named = serde_json::from_str::<(String, Option<String>)>(start);
        let (tool, server) = named.map_err(|_| Error::invalid("start", "must name a tool"))?;
        Ok(FormState::kept(
            entry_form::FORM,
            fields_for(&tool, server.as_deref()),
        ))
    } else if form.pick.is_some() {
        Ok(FormState::kept(entry_form::FORM, fields.clone()))
    } else if form.preview {
        let replay = service
            .policies
            .replay(&person, owner, Some(context.now - REPLAYED), edit);
        replay.await.map(|replay| {
            extra.replay = Some(replay);
            FormState::kept(form.name(), fields.clone())
        })
    } else {
        let saved = match form.restore {
            Some(number) => {
                service
                    .policies
                    .restore_rules(&person, owner, number, &form.passkey, |_| true)
                    .await
            }
            None => {
                service
                    .policies
                    .edit_rules(&person, owner, &form.passkey, edit)
                    .await
            }
        };
        match (saved, owner, &form.remove) {
            // The page then says what was removed, beside a button that brings it back.
            (Ok(_), _, Some(removed)) => {
                let query = Fields::default().with("removed", removed);
                return Ok(context.redirect(&match owner {
                    RulesOwner::Agent(id) => format!("/agents/{id}?{query}"),
                    RulesOwner::All => format!("{FOR_ALL}?{query}"),
                }));
            }
            (Ok(saved), RulesOwner::Agent(id), None) => {
                return done(&context, id, what_was_saved(&form, &saved));
            }
            (Ok(saved), RulesOwner::All, None) => {
                return Ok(context.redirect_saying(FOR_ALL, what_was_saved(&form, &saved)));
            }
            (
                Err(Error::NeedsPasskey {
                    why,
                    confirms: Some(confirms),
                }),
                ..,
            ) => {
                let (action, back) = match owner {
                    RulesOwner::All => (FOR_ALL.to_owned(), FOR_ALL.to_owned()),
                    RulesOwner::Agent(id) => {
                        (format!("/agents/{id}/rules"), format!("/agents/{id}"))
                    }
                };
                return loosening::confirm(&context, &action, &back, fields, confirms, why);
            }
            (Err(error), ..) => Err(error),
        }
    };
    extra.form_state = shown.or_else(|error| {
        // After a conflict, the form is about the rules as they are now.
        if let Error::Conflict(_) = error {
            fields.remove(&["version", "replaces"]);
        }
        FormState::refused(form.name(), fields, error)
    })?;
    show(&service, &person, &context, owner, extra).await
}
