//! The hook of coding harnesses: rules on what a tool is about to do, relays the harness's own
//! prompts, and reports how the tool ended.

mod after;
mod asker;
mod before;
mod check;
mod context;
mod event;
mod guard;
mod harness;
pub mod install;
mod prompt;
mod questions;
mod running;
mod stops;
mod tool_use;
mod transcript;

use std::io::Read;
use std::time::Duration;

pub use self::guard::guarded;
pub use self::harness::{Harness, Phase};

use self::event::Event;
use self::questions::Questions;
use self::tool_use::Asked;
use super::{Client, Deadline, Error, block_on};
use crate::domain::base::json::Json;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::wire::Reply;

/// How long the hook has after a tool, besides [`GRACE`](super::GRACE).
const TIME_TO_REPORT: Duration = Duration::from_secs(4);

/// What the hook tells the harness.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    /// The harness's own checks decide.
    NoOpinion,
    /// A person said yes, or something that a person set did.
    Allow,
    /// The tool's input, with the person's answers filled in.
    Answered(Json),
    /// Does not go, and why, for the model to read.
    Block(String),
    /// Does not go, and the agent's loop ends.
    Halt(String),
}

/// What a tool call needs from askfirst.
#[derive(Debug)]
enum Need {
    /// It only reads, or keeps the harness's own books. It is sent only if a rule may stop it.
    Nothing(Asked),
    Decision(Asked),
    /// The same, for a call that does more than its card can show: a yes skips no local prompt.
    DecisionAndLocalChecks(Asked),
    Answers(Questions),
}

/// How one run of the hook asks.
#[derive(Debug, Clone, Copy)]
pub struct Hook {
    pub harness: Harness,
    pub deadline: Deadline,
    pub unattended: bool,
}

/// What the harness's settings run the hook for.
#[derive(Debug, Clone, Copy)]
pub struct Duty {
    /// The harness decides whatever no rule stops, and its prompts become asks.
    pub relay: bool,
    /// What input that does not name its event is taken for.
    pub phase: Phase,
}

impl Hook {
    /// Rules on the `input` that the harness gives before a tool.
    pub async fn rule(
        self,
        input: &[u8],
        connect: impl FnOnce() -> Result<Client, Error>,
    ) -> Ruling {
        let ruling = self.handle(Phase::Before, false, input, connect).await;
        ruling.unwrap_or_else(|cause| Ruling::failed(format!("{cause:#}")))
    }

    /// Reads any event from `input` and gives what to print, in time and whatever goes wrong.
    pub fn respond(
        self,
        duty: Duty,
        input: impl Read + Send + 'static,
        connect: impl FnOnce() -> Result<Client, Error> + Send + 'static,
    ) -> String {
        let input = match guard::read(input, self.deadline) {
            Ok(input) => input,
            Err(cause) => return self.harness.say_failure(duty.phase, &cause),
        };
        let phase = self.harness.phase_of(&input).unwrap_or(duty.phase);
        let limit = match phase {
            Phase::Before => self.deadline,
            Phase::Prompt => Deadline::after(prompt::longest_wait(self.deadline.remaining())),
            Phase::After | Phase::AfterBatch => Deadline::after(TIME_TO_REPORT),
        };
        let work = move || block_on(self.handle(phase, duty.relay, &input, connect))?;
        match guard::run(limit, work).and_then(|ruling| ruling) {
            Ok(ruling) => self.harness.say_in(phase, &ruling),
            Err(cause) => self.harness.say_failure(phase, &cause),
        }
    }

    async fn handle(
        self,
        phase: Phase,
        relay: bool,
        input: &[u8],
        connect: impl FnOnce() -> Result<Client, Error>,
    ) -> anyhow::Result<Ruling> {
        let event = Event::parse(input)?;
        match phase {
            Phase::Before => {
                self.harness.expect_before(&event)?;
                return before::rule(self, relay, &event, connect()).await;
            }
            Phase::Prompt => {
                return match prompt::rule(self, &event, &connect()?).await {
                    // Any other failure leaves the prompt at the desk, where a yes would get round the pause.
                    Err(cause) if cause.downcast_ref().is_some_and(Error::is_pause) => {
                        Ok(Ruling::failed(cause))
                    }
                    ruling => ruling,
                };
            }
            Phase::After => after::report(self.harness, &event, &connect()?).await?,
            Phase::AfterBatch => after::close_batch(&event, &connect()?).await?,
        }
        Ok(Ruling::NoOpinion)
    }
}

impl Harness {
    /// What the hook prints when `cause` keeps it from even starting on `input`.
    pub fn refuse(
        self,
        phase: Phase,
        input: impl Read + Send + 'static,
        cause: &anyhow::Error,
    ) -> String {
        // A harness may count a hook that leaves its input unread as failed.
        let input = guard::read(input, Deadline::after(Duration::ZERO)).unwrap_or_default();
        self.say_failure(self.phase_of(&input).unwrap_or(phase), cause)
    }

    /// A failure blocks a tool that is yet to be checked, and changes nothing at any other time.
    fn say_failure(self, phase: Phase, cause: &anyhow::Error) -> String {
        match phase {
            Phase::Before => self.say(&Ruling::failed(format!("{cause:#}"))),
            _ => self.say_in(phase, &Ruling::NoOpinion),
        }
    }
}

impl Ruling {
    /// The block for a call that could not be checked.
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Block(format!(
            "askfirst could not check this call, so it did not run. Tell the user why: {cause}"
        ))
    }

    fn blocks(&self) -> bool {
        matches!(self, Self::Block(_) | Self::Halt(_))
    }
}

impl From<Reply> for Ruling {
    fn from(reply: Reply) -> Self {
        let stage = reply.decided_by.map(|by| by.stage);
        // Codex runs the tool if a block has no reason.
        let reason = match reply.message.trim() {
            "" => format!("askfirst did not approve this call: {}", reply.status),
            message => message.to_owned(),
        };
        match reply.status {
            Status::Approved if reply.edited => Self::failed("the yes was for other arguments"),
            // Nobody said yes to a read, so the harness's own view of it must stand.
            Status::Approved if matches!(stage, None | Some(Stage::ReadOnly)) => Self::NoOpinion,
            Status::Approved => Self::Allow,
            Status::Halted => Self::Halt(reason),
            // Only a hook that relays may leave a call to the harness, and it looks for itself.
            Status::NoOpinion
            | Status::AwaitingApproval
            | Status::Declined
            | Status::Rejected
            | Status::Answered
            | Status::Expired
            | Status::Closed => Self::Block(reason),
        }
    }
}
