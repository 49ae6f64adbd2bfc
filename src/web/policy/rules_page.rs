//! The two pages that hold the rules editor: an agent's Rules tab, and Rules for all agents.

use askama::Template;

use super::editor::Editor;
use crate::domain::accounts::person::Person;
use crate::service::access::may_administer;
use crate::service::{RulesOwner, Service};
use crate::web::accounts::agents::page::{Frame, Tab};
use crate::web::base::text::Text;
use crate::web::base::{FormState, PageContext, Reply};
use crate::wire::{Explanation, Forecast, RulesReplay};

/// What the form that was just posted adds to the page.
#[derive(Default)]
pub(super) struct Extra {
    pub form_state: FormState,
    pub explanation: Option<Explanation>,
    pub replay: Option<RulesReplay>,
}

#[derive(Template)]
#[template(path = "policy/rules_for_all.html")]
struct ForAllPage<'a> {
    context: &'a PageContext,
    rules: Editor<'a>,
}

#[derive(Template)]
#[template(path = "accounts/agent/rules.html")]
struct RulesTab<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    address: &'a str,
    rules: Editor<'a>,
    explanation: Option<Explanation>,
}

impl RulesTab<'_> {
    /// Whether `form` is the one of Try a call's forms that is shown.
    fn is_tried(&self, form: &str) -> bool {
        let mut others = ["tool", "mcp_server", "json"].into_iter();
        others.find(|it| self.form_state.is(it)).unwrap_or("shell") == form
    }
}

pub(super) async fn show(
    service: &Service,
    person: &Person,
    context: &PageContext,
    owner: RulesOwner,
    extra: Extra,
) -> Reply {
    let frame = match owner {
        RulesOwner::All => None,
        RulesOwner::Agent(id) => Some(Frame::open(service, person, context, id, Tab::Rules).await?),
    };
    let may_edit = (frame.as_ref()).map_or(may_administer(person), |it| it.may_manage);
    let form_state = &extra.form_state;
    let rules = Editor {
        replay: extra.replay,
        ..Editor::load(service, person, context, owner, form_state, may_edit).await?
    };
    let Some(frame) = &frame else {
        return form_state.render(&ForAllPage { context, rules });
    };
    let tab = RulesTab {
        context,
        form_state,
        address: &frame.address,
        rules,
        explanation: extra.explanation,
    };
    frame.around(&tab, form_state)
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
