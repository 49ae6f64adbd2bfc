//! An agent's page.

use askama::Template;

use super::snippets::Snippets;
use crate::domain::accounts::agent::Mode;
use crate::domain::accounts::agent_key::{AgentKey, KeyRole};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::domain::base::keys::Secret;
use crate::domain::policy::Halt;
use crate::domain::policy::rules::Effect;
use crate::service::RulesOwner;
use crate::web::audit::chart::{Chart, DAYS};
use crate::wire::RulesReplay;

use super::settings::Settings;
use crate::service::Service;
use crate::service::access::{may_act, may_administer, may_manage_agent, may_resume};
use crate::web::accounts::settings::TOKEN_LIVES;
use crate::web::base::text::{Marked, Text};
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Reply};
use crate::web::policy::editor::Editor;
use crate::web::policy::standing::{Approvals, has_switch};
use crate::wire::{
    AgentView, CallbackType, CallbackView, DeliveryStatus, DeliveryView, Explanation, Forecast,
};

/// What the form that was just posted adds to the page.
#[derive(Default)]
pub struct Extra {
    pub form_state: FormState,
    pub key: Option<Secret>,
    pub vouching_key: Option<Secret>,
    pub callback_secret: Option<Secret>,
    pub explanation: Option<Explanation>,
    pub replay: Option<RulesReplay>,
    /// From 1. One that does not exist stands for the nearest that does.
    pub approvals_page: usize,
}

#[derive(Template)]
#[template(path = "accounts/agent.html")]
struct AgentPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    address: String,
    agent: &'a AgentView,
    may_manage: bool,
    may_resume: bool,
    keys: Vec<AgentKey>,
    /// Whom an admin can give it to.
    heirs: Vec<Person>,
    forbids_bypass: bool,
    has_rater: bool,
    chart: Chart<'a>,
    halts: Vec<Halt>,
    approvals: Approvals,
    rules: Editor<'a>,
    explanation: Option<Explanation>,
    snippets: Snippets,
    vouching_key: Option<Secret>,
    callback: Option<CallbackView>,
    callback_secret: Option<Secret>,
}

pub async fn show(
    service: &Service,
    person: &Person,
    context: &PageContext,
    id: AgentId,
    extra: Extra,
) -> Reply {
    let Extra {
        form_state,
        key,
        vouching_key,
        callback_secret,
        explanation,
        replay,
        approvals_page,
    } = extra;
    let agent = service.agents.agent(person, id).await?;
    let may_manage = may_manage_agent(person, &agent);
    let may_resume = may_resume(person, &agent);
    let mut heirs = match may_administer(person) {
        true => service.people.list(person).await?,
        false => Vec::new(),
    };
    heirs.retain(|it| it.id != agent.owner && may_act(it));
    let agent = AgentView {
        key,
        ..service.agents.describe_agent(agent).await?
    };
    let address = format!("{}/agents/{id}", context.base);
    let owner = RulesOwner::Agent(id);
    let rules = Editor {
        replay,
        ..Editor::load(service, person, context, owner, &form_state, may_manage).await?
    };
    let page = AgentPage {
        context,
        form_state: &form_state,
        address,
        agent: &agent,
        may_manage,
        may_resume,
        keys: service.agents.keys(person, id).await?,
        heirs,
        forbids_bypass: service.agents.forbids_bypass().await?,
        has_rater: service.config.has_rater(),
        chart: Chart {
            context,
            agent: id,
            days: service.record.calls_by_day(person, id, DAYS).await?,
        },
        halts: service.policies.halts(person, id).await?,
        approvals: Approvals::page(
            service.policies.approvals(person, id).await?,
            approvals_page,
        ),
        rules,
        explanation,
        snippets: Snippets::new(service, &agent),
        vouching_key,
        callback: match may_manage {
            true => service.callbacks.callback(person, id).await?,
            false => None,
        },
        callback_secret,
    };
    form_state.render(&page)
}

impl AgentPage<'_> {
    fn is_forbidden(&self, mode: &Mode) -> bool {
        self.forbids_bypass && *mode == Mode::Bypass
    }

    fn is_mode_chosen(&self, mode: &Mode) -> bool {
        self.form_state
            .is_on("settings", "mode", mode.as_str(), *mode == self.agent.mode)
    }
}

fn describe(mode: &Mode) -> &'static str {
    match mode {
        Mode::Manual => "Asks about whatever is not a read and has no rule or standing answer.",
        Mode::Assisted => "The rater approves shell commands that it finds safe. You get the rest.",
        Mode::Auto => {
            "The rater also rejects destructive commands, and the agent may try another way."
        }
        Mode::Bypass => "Tools and commands go unasked, unless the floor or a rule stops them.",
    }
}

/// The words, tone and icon of what the gate would do.
fn forecast(explanation: &Explanation) -> (&'static str, &'static str, &'static str) {
    match explanation.decision {
        Forecast::Approve => ("It would be approved", "good", "check"),
        Forecast::Ask => ("It would ask a person", "info", "info"),
        Forecast::Decline => ("It would be declined", "bad", "cross"),
        Forecast::Rate => ("It would be rated", "info", "info"),
        Forecast::Halt => ("It would be halted", "bad", "alert"),
        Forecast::NoOpinion => ("It would be left to its harness", "info", "info"),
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
