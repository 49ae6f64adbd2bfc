//! An agent's Settings tab. Its forms are in the files beside this one.

use askama::Template;
use axum::extract::State;

use super::page::{Frame, Tab};
use super::settings::Settings;
use crate::domain::accounts::agent::Mode;
use crate::domain::accounts::agent_key::{AgentKey, KeyRole};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::service::{Error, Service};
use crate::web::accounts::settings::{Fresh, TOKEN_LIVES};
use crate::web::base::text::Marked;
use crate::web::base::{FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::{AgentView, CallbackType, CallbackView, DeliveryStatus, DeliveryView};

#[derive(Template)]
#[template(path = "accounts/agent/settings.html")]
struct SettingsTab<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    frame: &'a Frame<'a>,
    agent: &'a AgentView,
    address: &'a str,
    fresh: Option<Fresh>,
    forbids_bypass: bool,
    idle_approvers: Vec<Person>,
    keys: Vec<AgentKey>,
    callback: Option<CallbackView>,
}

impl SettingsTab<'_> {
    fn is_forbidden(&self, mode: &Mode) -> bool {
        self.forbids_bypass && *mode == Mode::Bypass
    }

    fn is_mode_chosen(&self, mode: &Mode) -> bool {
        self.form_state
            .is_on("settings", "mode", mode.as_str(), *mode == self.agent.mode)
    }
}

pub(super) async fn page(
    service: &Service,
    visitor: &Visitor,
    id: AgentId,
    fresh: Option<Fresh>,
) -> Reply {
    let (person, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let frame = Frame::open(service, person, context, id, Tab::Settings).await?;
    let tab = SettingsTab {
        context,
        form_state,
        frame: &frame,
        agent: &frame.agent,
        address: &frame.address,
        fresh,
        forbids_bypass: service.agents.forbids_bypass().await?,
        idle_approvers: service.agents.idle_approvers(&frame.agent).await?,
        keys: service.agents.keys(person, id).await?,
        callback: match frame.may_manage {
            true => service.callbacks.callback(person, id).await?,
            false => None,
        },
    };
    frame.around(&tab, form_state)
}

pub(super) async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    page(&service, &visitor, id, None).await
}

pub(super) async fn refuse<F>(
    service: &Service,
    posted: Posted<F>,
    id: AgentId,
    form: &'static str,
    error: Error,
) -> Reply {
    page(service, &posted.refused(form, error)?, id, None).await
}

fn describe(mode: &Mode) -> &'static str {
    match mode {
        Mode::Manual => "Asks about whatever is not a read and has no rule or standing answer.",
        Mode::Assisted => "The rater approves shell commands that it finds safe. You get the rest.",
        Mode::Auto => {
            "The rater also rejects destructive commands, and the agent may try another way."
        }
        Mode::Bypass => {
            "Tools and commands go unasked, unless a rule stops them or askfirst always refuses them."
        }
    }
}

/// The word and tone of how sending it has gone.
fn progress(delivery: &DeliveryView) -> (&'static str, &'static str) {
    match (delivery.status, &delivery.last_error) {
        (DeliveryStatus::Delivered, _) => ("delivered", "good"),
        (DeliveryStatus::Pending, None) => ("sending", "info"),
        (DeliveryStatus::Pending, Some(_)) => ("retrying", "warn"),
        (DeliveryStatus::Failed, _) => ("failed", "bad"),
    }
}

/// What a message tells of.
fn news(delivery: &DeliveryView) -> &'static str {
    match delivery.kind {
        CallbackType::Answered => "Answered",
        CallbackType::Expired => "Expired",
        CallbackType::Closed => "Closed",
    }
}
