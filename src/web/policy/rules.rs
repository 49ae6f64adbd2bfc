//! The routes of the rules editor, for one agent and for all.

use std::iter::once;

use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::change::{Background, RulesForm};
use super::editor::{REPLAYED, find, path_of};
use super::entry_form::{self, fields_for, fields_of};
use super::loosening;
use super::rules_page::{Extra, show};
use super::samples::Samples;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::domain::policy::rules::RuleLists;
use crate::service::{Error, RulesOwner, Service};
use crate::web::base::search::{in_place, place};
use crate::web::base::words::sentences;
use crate::web::base::{FormState, Path, Posted, Reply, Visitor};
use crate::wire::SavedRules;

pub(crate) fn routes() -> Router<Service> {
    let for_all = |State(service), posted| submit(service, RulesOwner::All, posted);
    let for_one = |State(service), Path::<AgentId>(id), posted| {
        submit(service, RulesOwner::Agent(id), posted)
    };
    let open_all = |State(service), visitor| open(service, RulesOwner::All, visitor);
    let open_one = |State(service), Path::<AgentId>(id), visitor| {
        open(service, RulesOwner::Agent(id), visitor)
    };
    Router::new()
        .route("/agents/rules", get(open_all).post(for_all))
        .route("/agents/{id}/rules", get(open_one).post(for_one))
}

async fn open(service: Service, owner: RulesOwner, visitor: Visitor) -> Reply {
    let extra = Extra {
        form_state: visitor.form_state,
        ..Extra::default()
    };
    show(&service, &visitor.person, &visitor.context, owner, extra).await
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
    // The page knows each rule as it is compiled, which may be tidier than an earlier release stored it.
    let edit = |lists: RuleLists| form.apply(lists.tidied()?, &fields, &background);
    let shown = if let Some(handle) = &form.edit {
        let lists = service.policies.rules_of(&person, owner).await?.lists();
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
        let path = path_of(owner);
        match (saved, &form.remove) {
            // The page then says what was removed, beside a button that brings it back.
            (Ok(_), Some(removed)) => {
                let query = place(&context).with("removed", removed);
                return Ok(context.redirect(&format!("{path}?{query}")));
            }
            (Ok(saved), None) => {
                let said = what_was_saved(&form, &saved);
                return Ok(context.redirect_saying(&in_place(&context, &path), said));
            }
            (
                Err(Error::NeedsPasskey {
                    why,
                    confirms: Some(confirms),
                }),
                _,
            ) => return loosening::confirm(&context, &path, &path, fields, confirms, why),
            (Err(error), _) => Err(error),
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
