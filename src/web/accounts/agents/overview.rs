//! An agent's first tab: its state, its calls and its standing answers.

use askama::Template;
use axum::extract::State;

use super::page::{Frame, Tab};
use crate::domain::base::id::AgentId;
use crate::domain::policy::Halt;
use crate::domain::policy::rules::Effect;
use crate::domain::policy::standing::StandingAnswer;
use crate::service::{BudgetUse, Service};
use crate::web::audit::chart::{Chart, DAYS};
use crate::web::base::search::{Paged, in_place};
use crate::web::base::text::{Marked, Text};
use crate::web::base::words::count;
use crate::web::base::{PageContext, Path, Reply, Visitor};
use crate::web::policy::meters::Meters;
use crate::web::policy::standing::{has_switch, lets_calls_go, searched_words};
use crate::wire::AgentView;

const LISTED_HALTS: usize = 10;

#[derive(Template)]
#[template(path = "accounts/agent/overview.html")]
struct Overview<'a> {
    context: &'a PageContext,
    frame: &'a Frame<'a>,
    agent: &'a AgentView,
    chart: Chart<'a>,
    halts: Vec<Halt>,
    /// How many messages to its callback have failed to arrive.
    undelivered: usize,
    answers: Paged<StandingAnswer>,
    /// How many of them, on all pages, let calls go unasked.
    yeses: usize,
    used: BudgetUse,
}

impl Overview<'_> {
    /// Where the button that does `verb` to a standing answer posts.
    fn action(&self, answer: &StandingAnswer, verb: &str) -> String {
        let address = format!("{}/approvals/{}/{verb}", self.frame.address, answer.id);
        in_place(self.context, &address)
    }

    fn meters(&self, answer: &StandingAnswer) -> Meters {
        Meters::of(&answer.entry, &self.used)
    }
}

pub(super) async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    let (person, context) = (&visitor.person, &visitor.context);
    let frame = Frame::open(&service, person, context, id, Tab::Overview).await?;
    let answers = service.policies.approvals(person, id).await?;
    let yeses = answers.iter().filter(|it| lets_calls_go(it)).count();
    let overview = Overview {
        context,
        frame: &frame,
        agent: &frame.agent,
        chart: Chart {
            context,
            agent: id,
            days: service.record.calls_by_day(person, id, DAYS).await?,
        },
        halts: service.policies.halts(person, id).await?,
        undelivered: service.callbacks.undelivered(id).await? as usize,
        yeses,
        answers: Paged::of(context, answers, searched_words),
        used: service.policies.budget_use(person, id).await?,
    };
    frame.around(&overview, &visitor.form_state)
}
