//! Says what the gate would do with a call, and records nothing.

use super::Policies;
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::Ask;
use crate::domain::asks::cause::Cause;
use crate::domain::base::id::AgentId;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::findings::Findings;
use crate::domain::policy::gate::{self, Judgement, Situation};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::domain::policy::spending::{Charge, Spent};
use crate::service::Result;
use crate::store::Db;
use crate::wire::{Explanation, Forecast};

impl Policies {
    /// What happens to this call now. Every sentence about what happens next comes from here. Unless
    /// the call's own ask `counts`, this is about the next call that is like it.
    pub(in crate::service) async fn forecast(
        &self,
        agent: &Agent,
        analysed: &AnalysedCall,
        counts: impl Fn(&Ask) -> bool,
        unattended: bool,
    ) -> Result<Explanation> {
        let policy = self.compiled.of(&self.store, agent).await?;
        let now = self.clock.now();
        let found = Findings::of(analysed, &policy, now);
        let rows = self.store.call_rows(agent.id, analysed, None, now).await?;
        let (live, reservation) = rows.map_or((None, None), |it| (it.live, it.reservation));
        let live = live.filter(|ask| counts(ask) && ask.lapse(now).is_none());
        let spent = read_spent(&self.store, agent.id, &found, now).await?;
        let situation = Situation::of(
            live.as_ref(),
            reservation.as_ref(),
            &spent,
            self.config.has_rater(),
            now,
        );
        let asks = |stage, entry, reason| match unattended {
            true => of_outcome(Outcome::unattended()),
            false => Explanation {
                decision: Forecast::Ask,
                stage,
                entry,
                reason,
            },
        };
        let judgement = gate::decide_by(&found, analysed, &policy, situation);
        Ok(match (judgement, &live) {
            (Judgement::Final(outcome), _) => of_outcome(*outcome),
            (Judgement::PickUp(answer), Some(ask)) => {
                of_outcome(Outcome::picked_up(ask.id, &ask.call, answer))
            }
            (Judgement::PickUp(_) | Judgement::Wait, _) => {
                let reason = "This call already has an open ask.";
                asks(Stage::Person, None, reason.to_owned())
            }
            (Judgement::EnableServer(server), _) => {
                let reason = format!("A person must first enable the MCP server {server}.");
                asks(Stage::Person, None, reason)
            }
            (Judgement::Ask(cause), _) => {
                let stage = match cause {
                    Cause::EscalateRule(_) => Stage::Rule,
                    Cause::AskEveryTime(_) => Stage::Standing,
                    _ => Stage::Person,
                };
                asks(stage, cause.escalated_by().cloned(), cause.in_words())
            }
            (Judgement::Rate, _) => Explanation {
                decision: Forecast::Rate,
                stage: Stage::Rater,
                entry: None,
                reason: "Nothing covers this command, so it goes to the rater.".to_owned(),
            },
        })
    }
}

impl Explanation {
    /// No call reaches the gate while its agent is suspended or the server is paused.
    pub(in crate::service) fn unless_stopped(self, agent: &Agent) -> Self {
        let stopped = match (agent.suspended, agent.paused) {
            (true, _) => "The agent is suspended",
            (false, true) => "askfirst is paused",
            (false, false) => return self,
        };
        let later = match self.decision {
            Forecast::Approve => "pass",
            Forecast::Ask => "wait for an answer",
            Forecast::Decline | Forecast::Halt => "still be stopped",
            Forecast::Rate => "go to the rater",
            Forecast::NoOpinion => "be left to its harness",
        };
        Self {
            decision: Forecast::Decline,
            stage: Stage::Person,
            entry: None,
            reason: format!(
                "{stopped}, so every call is refused. Once that ends, this one will {later}. {}",
                self.reason
            ),
        }
    }
}

fn of_outcome(outcome: Outcome) -> Explanation {
    let unjudged = outcome.unjudged.as_ref().map(|it| format!(" {it}"));
    let by = outcome.decided_by.unwrap_or(match outcome.status {
        Status::NoOpinion => Stage::Harness.into(),
        _ => Stage::Person.into(),
    });
    let decision = match outcome.status {
        Status::Approved | Status::Answered => Forecast::Approve,
        Status::Halted => Forecast::Halt,
        Status::NoOpinion => Forecast::NoOpinion,
        Status::AwaitingApproval => Forecast::Ask,
        Status::Declined | Status::Rejected | Status::Expired | Status::Closed => Forecast::Decline,
    };
    let reason = match (by.stage, &by.entry) {
        (Stage::Rule, Some(entry)) if entry.needs_user() => {
            format!("A rule needs the user's own yes for {entry}, and this call names no user.")
        }
        (Stage::Rule, Some(entry)) => match (by.pack, &entry.name) {
            (Some(pack), Some(name)) => format!("The {pack} pack covers it, under “{name}”."),
            (None, Some(name)) => format!("The rule “{name}” covers {entry}."),
            (_, None) => format!("A rule covers {entry}."),
        },
        (Stage::Standing, Some(entry)) => format!("A standing answer covers {entry}."),
        (Stage::ReadOnly, _) => "It only reads.".to_owned(),
        (Stage::Bypass, _) => "The agent is in bypass mode.".to_owned(),
        (Stage::User, _) => "Its user's answer is waiting for this call.".to_owned(),
        (Stage::Person, _) => "A person's answer is waiting for this call.".to_owned(),
        _ => outcome.message,
    };
    Explanation {
        decision,
        stage: by.stage,
        entry: by.entry.map(|it| *it),
        reason: reason + &unjudged.unwrap_or_default(),
    }
}

/// What has been spent of each budget that binds the call.
pub(in crate::service) async fn read_spent(
    db: &Db,
    agent: AgentId,
    found: &Findings,
    now: Timestamp,
) -> Result<Vec<Spent>> {
    let mut spent = Vec::new();
    for Charge { account, per, .. } in &found.charges {
        spent.push(Spent {
            usage: db.spent(agent, account, now - per.duration()).await?,
            account: account.clone(),
            per: *per,
        });
    }
    Ok(spent)
}
