//! The forms on an agent's standing answers and halts.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::outlook::next_such_call;
use super::standing::lets_calls_go;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::service::access::check_may_act;
use crate::service::{Error, Service};
use crate::web::accounts::agents::page::Tab;
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::words::count;
use crate::web::base::{Path, Posted, Reply, Visitor};

/// The most standing answers that one form withdraws, since each takes a transaction.
const MAX_WITHDRAWN: usize = 200;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents/{id}/lift", post(lift_halts))
        .route(
            "/agents/{id}/approvals/withdraw",
            get(confirm_withdraw_yeses).post(withdraw_yeses),
        )
        .route("/agents/{id}/approvals/{approval}/withdraw", post(withdraw))
        .route("/agents/{id}/approvals/{approval}/switch", post(switch))
}

async fn lift_halts(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted,
) -> Reply {
    service.policies.lift_halts(&posted.person, id).await?;
    Tab::Overview.done(&posted.context, id, "The agent is no longer halted.")
}

async fn withdraw(
    State(service): State<Service>,
    Path((id, approval)): Path<(AgentId, ApprovalId)>,
    posted: Posted,
) -> Reply {
    let said = withdraw_and_tell(&service, &posted.person, id, approval).await?;
    Tab::Overview.done(&posted.context, id, said)
}

/// Withdraws a standing answer, and says what now happens to the calls that it covered.
pub(crate) async fn withdraw_and_tell(
    service: &Service,
    person: &Person,
    agent: AgentId,
    approval: ApprovalId,
) -> Result<String, Error> {
    let withdrawn = match service
        .policies
        .withdraw_standing(person, agent, approval)
        .await
    {
        Err(Error::NotFound("standing answer")) => {
            return Ok("That answer no longer stands.".to_owned());
        }
        other => other?,
    };
    let outlook = service
        .policies
        .outlook_for_standing(person, &withdrawn)
        .await?;
    Ok(format!(
        "The answer is withdrawn. {}",
        next_such_call(&outlook)
    ))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SwitchForm {
    #[serde(deserialize_with = "ticked")]
    ask_every_time: bool,
}

async fn switch(
    State(service): State<Service>,
    Path((id, approval)): Path<(AgentId, ApprovalId)>,
    posted: Posted<SwitchForm>,
) -> Reply {
    let on = posted.form.ask_every_time;
    let changed = service
        .policies
        .set_ask_every_time(&posted.person, id, approval, on)
        .await?;
    let outlook = service
        .policies
        .outlook_for_standing(&posted.person, &changed)
        .await?;
    let position = if on { "on" } else { "off" };
    let said = format!("Ask every time is {position}. {}", next_such_call(&outlook));
    Tab::Overview.done(&posted.context, id, said)
}

async fn confirm_withdraw_yeses(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    check_may_act(&visitor.person)?;
    let approvals = service.policies.approvals(&visitor.person, id).await?;
    let yeses = approvals.iter().filter(|it| lets_calls_go(it)).count();
    let mut consequences = vec![
        "They no longer let any tool or command go, and a yes of theirs that is not picked up yet is taken back.".to_owned(),
        "Rules, the mode, enabled servers, standing noes and “Ask every time” stay as they are.".to_owned(),
    ];
    if yeses > MAX_WITHDRAWN {
        consequences.push(format!(
            "These are the newest of {}. Repeat this for the rest.",
            count(yeses, "standing answer")
        ));
    }
    Confirmation {
        question: format!(
            "Withdraw {}?",
            count(yeses.min(MAX_WITHDRAWN), "standing answer")
        ),
        consequences,
        button: "Yes, withdraw",
        back: format!("/agents/{id}"),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn withdraw_yeses(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted,
) -> Reply {
    let approvals = service.policies.approvals(&posted.person, id).await?;
    let mut withdrawn = 0;
    for approval in approvals
        .iter()
        .filter(|it| lets_calls_go(it))
        .take(MAX_WITHDRAWN)
    {
        match service
            .policies
            .withdraw(&posted.person, id, approval.id)
            .await
        {
            Ok(_) => withdrawn += 1,
            Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Tab::Overview.done(
        &posted.context,
        id,
        format!("You withdrew {}.", count(withdrawn, "standing answer")),
    )
}
