//! One call on the record: what it was, why it went, and how it ended.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::history::{PATH, path_with};
use super::words::{badge_of, by_whom, ending_badge, verdict};
use crate::domain::asks::answer::Choice;
use crate::domain::base::id::DecisionId;
use crate::domain::call::Kind;
use crate::domain::policy::outcome::Status;
use crate::service::Service;
use crate::web::base::arguments::Arguments;
use crate::web::base::text::{Marked, Text};
use crate::web::base::words::{count, kind_name};
use crate::web::base::{PageContext, Path, Reply, Visitor, render};
use crate::wire::{DecisionView, RunEnding};

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/history/{id}", get(show))
}

#[derive(Template)]
#[template(path = "audit/decision.html")]
struct DecisionPage<'a> {
    context: &'a PageContext,
    decision: DecisionView,
}

impl DecisionPage<'_> {
    /// The path of the agent's calls that also have this filter, if any.
    fn calls(&self, filter: Option<(&str, &str)>) -> String {
        let agent = self.decision.agent_id.to_string();
        let filters = [("agent", agent.as_str())].into_iter().chain(filter);
        path_with(&Vec::from_iter(filters))
    }

    fn conversation(&self) -> Option<String> {
        let session = self.decision.call.fields.session.as_deref()?;
        Some(self.calls(Some(("session", session))))
    }

    fn calls_of_user(&self) -> Option<String> {
        let user = self.decision.call.fields.user.as_deref()?;
        Some(self.calls(Some(("user", user))))
    }

    /// The directory of a command.
    fn directory(&self) -> Option<String> {
        let args = self.decision.call.fields.args.as_ref()?;
        Some(args.root().get("cwd")?.as_str()?.into())
    }

    /// What had been answered before the ask was closed.
    fn unused_answer(&self) -> Option<String> {
        let decision = &self.decision;
        let by = decision.decided_by.as_ref()?;
        let word = match decision.asked.decision? {
            Choice::Approve => "approved",
            Choice::Decline => "declined",
        };
        (decision.status == Status::Closed).then(|| {
            format!(
                "It had been {word} {}, and the agent never picked that up.",
                by_whom(by)
            )
        })
    }

    /// What is not here of the arguments, a sentence each.
    fn omissions(&self) -> Vec<String> {
        let call = &self.decision.call;
        if call.arguments_removed {
            return vec!["The arguments are not kept.".to_owned()];
        }
        let whole = count(call.fields.args_bytes.unwrap_or_default(), "byte");
        let cut = format!("The arguments were cut short. The whole had {whole}.");
        let masked = "What looked like a secret is masked.".to_owned();
        let omissions = [(call.args_cut, cut), (call.args_masked, masked)].into_iter();
        omissions.filter(|it| it.0).map(|it| it.1).collect()
    }

    fn could_have_outcome(&self) -> bool {
        self.decision.status.may_have_run()
            && matches!(self.decision.kind, Kind::Tool | Kind::Shell)
    }
}

fn ending_in_words(ending: &RunEnding) -> &'static str {
    match ending {
        RunEnding::Succeeded => "The call ran and succeeded.",
        RunEnding::Failed => "The call ran and failed.",
        RunEnding::NotSent => "The request did not reach the vendor.",
        RunEnding::Unknown => "No reply came from the vendor, who may have acted.",
    }
}

async fn show(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<DecisionId>,
) -> Reply {
    render(&DecisionPage {
        decision: service.record.decision(visitor.person.viewer(), id).await?,
        context: &visitor.context,
    })
}
