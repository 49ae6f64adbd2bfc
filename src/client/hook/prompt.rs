//! At the harness's own prompt: asks the same through askfirst, and lets the first answer win.
//!
//! Whatever goes wrong here, the prompt at the desk still stands.

use std::time::Duration;

use tokio::time::sleep;

use super::asker::Asker;
use super::event::Event;
use super::running::{Running, RunningCall};
use super::stops::Stops;
use super::{Hook, Need, Ruling};
use crate::client::signals::{hang_up, interruption};
use crate::client::{Client, Deadline, Error, GRACE};
use crate::domain::asks::answer::Choice;
use crate::domain::base::keys::random_word;
use crate::domain::base::time::DAY;
use crate::domain::call::Relay;
use crate::domain::policy::outcome::Status;
use crate::wire::AskRequest;

/// How often the harness is looked at.
const GLANCE: Duration = Duration::from_millis(250);
/// How long after its prompt has gone the harness has to say what the answer was.
const SETTLING: Duration = Duration::from_secs(2);
/// How long a harness that is closing has to end its session. It is short, since a harness may kill
/// a hook that outstays its signal.
const TIME_TO_CLOSE: Duration = Duration::from_millis(800);

/// How the wait ends when askfirst has no answer.
enum Desk {
    /// The harness ended the hook, as it does when the person says no or leaves.
    Stopped,
    /// The terminal was closed.
    HungUp,
    /// The prompt has gone, and a later event will tell what the answer was.
    Answered,
    /// The hook has waited as long as it may.
    Silent,
}

/// The longest that the hook stays at a prompt, given its `wait`.
pub(crate) fn longest_wait(wait: Duration) -> Duration {
    wait.max(DAY)
}

pub(crate) async fn rule(hook: Hook, event: &Event, client: &Client) -> anyhow::Result<Ruling> {
    let dialect = hook.harness.dialect();
    let running = Running::of(client, event);
    let call = running.reach_prompt(event).unwrap_or_else(|| {
        let call = RunningCall {
            prompted: true,
            ..RunningCall::new(event, random_word())
        };
        running.add(call.clone());
        call
    });
    let need = dialect.need(event)?;
    let relay = match () {
        () if call.approved => Relay::Before,
        () if dialect.leaves_sandbox(event) => Relay::LeavingSandbox,
        () if event.is_in_plan_mode() && !matches!(need, Need::Answers(_)) => Relay::PlanMode,
        () => Relay::Prompt,
    };
    let patient = Hook {
        deadline: Deadline::after(longest_wait(hook.deadline.remaining())),
        ..hook
    };
    let mut asker = Asker::new(patient, client, event, Some(relay));
    // The event at a prompt has no id, but the one before the tool had.
    asker.link_is_due = hook.link_is_due(call.id.as_deref());
    let prompt = Prompt {
        asker: &asker,
        running: &running,
        call: &call,
    };
    let desk = tokio::select! {
        biased;
        () = hang_up() => Desk::HungUp,
        _ = interruption() => Desk::Stopped,
        ruling = prompt.put(need) => return ruling,
        desk = prompt.watch_the_desk(hook.deadline) => desk,
    };
    if matches!(desk, Desk::Stopped | Desk::HungUp) {
        prompt.update(|call| call.settled = true);
    }
    let prompts = prompt.update(|call| call.prompts.clone());
    match desk {
        Desk::Stopped if prompt.session_goes_on().await => {
            let prompts = prompts.unwrap_or_default();
            client
                .answered_at_the_desk(prompts, Choice::Decline)
                .await?;
        }
        Desk::Silent if dialect.profile().prompts_beside_the_hook => {}
        Desk::Stopped | Desk::HungUp | Desk::Answered | Desk::Silent => prompt.withdraw().await,
    }
    Ok(Ruling::NoOpinion)
}

struct Prompt<'a> {
    asker: &'a Asker<'a>,
    running: &'a Running,
    call: &'a RunningCall,
}

impl Prompt<'_> {
    async fn put(&self, need: Need) -> anyhow::Result<Ruling> {
        let asked = match need {
            Need::Answers(questions) => {
                self.note_asking(questions.calls());
                let ruling = questions.put(self.asker).await?;
                // A question with no answer stays on the screen, where it can still get one.
                return Ok(match ruling {
                    Ruling::Answered(_) => {
                        self.update(|call| call.prompts.clear());
                        ruling
                    }
                    _ => Ruling::NoOpinion,
                });
            }
            Need::Nothing(asked) | Need::Decision(asked) | Need::DecisionAndLocalChecks(asked) => {
                asked
            }
        };
        let request = Stops::current(self.asker.client).await?.spell(asked);
        // Under the key that got a person's yes, the server repeats it unless it was taken back.
        let execution = match self.call.approved {
            true => self.call.execution.clone(),
            false => {
                self.note_asking(vec![request.clone()]);
                random_word()
            }
        };
        let reply = match self.asker.ask(&execution, request).await {
            Err(late @ (Error::TurnOver | Error::Interrupted)) => {
                return Ok(Ruling::Block(late.to_string()));
            }
            reply => reply?,
        };
        match reply.status {
            Status::Approved => self.update(|call| {
                call.prompts.clear();
                call.decision = reply.decision_id;
            }),
            Status::Declined | Status::Rejected | Status::Halted => {
                self.update(|call| call.settled = true)
            }
            // The model is about to stop waiting, so it gets the link, and its retry gets the answer.
            Status::AwaitingApproval if self.asker.link_is_due.is_some() && reply.opened => {
                self.update(|call| call.prompts.clear())
            }
            Status::Closed | Status::Expired if self.call.approved => None,
            _ => return Ok(Ruling::NoOpinion),
        };
        Ok(reply.into())
    }

    fn note_asking(&self, calls: Vec<AskRequest>) {
        let requests = calls.into_iter().map(|call| self.asker.request(call));
        self.update(|call| call.prompts = requests.collect());
    }

    fn update<T>(&self, change: impl FnOnce(&mut RunningCall) -> T) -> Option<T> {
        self.running.update(&self.call.execution, change)
    }

    /// Stays past `deadline` for as long as the prompt is on the screen.
    async fn watch_the_desk(&self, deadline: Deadline) -> Desk {
        let dialect = self.asker.hook.harness.dialect();
        let mut was_showing = false;
        loop {
            sleep(GLANCE).await;
            let has_asked = !self.asker.asks.borrow().is_empty();
            match dialect.is_showing_a_prompt(self.asker.event) {
                Some(true) => was_showing = true,
                Some(false) if was_showing => {
                    sleep(SETTLING).await;
                    return Desk::Answered;
                }
                _ if has_asked && deadline.has_passed() => return Desk::Silent,
                _ if deadline.extended(GRACE).has_passed() => return Desk::Silent,
                _ => {}
            }
        }
    }

    /// A no and a closing harness send the same signal. Only after a no is the session still there,
    /// without its prompt.
    async fn session_goes_on(&self) -> bool {
        let dialect = self.asker.hook.harness.dialect();
        if dialect.is_showing_a_prompt(self.asker.event).is_none() {
            return false;
        }
        sleep(TIME_TO_CLOSE).await;
        dialect.is_showing_a_prompt(self.asker.event) == Some(false)
    }

    /// Takes the asks off people's phones, where an answer could no longer reach the harness.
    async fn withdraw(&self) {
        for ask in self.asker.asks.take() {
            let _ = self.asker.client.cancel(ask).await;
        }
    }
}
