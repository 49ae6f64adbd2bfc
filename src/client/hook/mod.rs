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
pub(crate) mod install;
mod prompt;
mod questions;
mod refusal;
mod running;
mod stops;
mod tool_use;
mod transcript;
mod twins;
mod untold;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use serde::{Deserialize, Serialize};

use self::event::Event;
pub use self::harness::{Harness, Phase};
use self::questions::Questions;
use self::stops::Stops;
use self::tool_use::Asked;
use self::twins::Twin;
use self::untold::Untold;
use super::{Client, Deadline, Error, block_on};
use crate::domain::base::json::Json;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, Reply};

/// How long the hook has after a tool, besides [`GRACE`](super::GRACE).
const TIME_TO_REPORT: Duration = Duration::from_secs(4);

/// What the hook tells the harness.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ruling {
    /// The harness's own checks decide.
    NoOpinion,
    /// A person said yes, or something that a person set did.
    Allow,
    /// A yes that hands the tool its input, with any answers of the person's filled in.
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
    /// A decision on a call that does more than its card can show: a yes skips no local prompt.
    DecisionAndLocalChecks(Asked),
    Answers(Questions),
}

impl Need {
    /// The one call that it comes to.
    fn call(self, stops: &Stops) -> anyhow::Result<AskRequest> {
        match self {
            Self::Nothing(asked) | Self::Decision(asked) | Self::DecisionAndLocalChecks(asked) => {
                Ok(stops.spell(asked))
            }
            Self::Answers(_) => bail!("a question cannot be approved"),
        }
    }
}

/// How one run of the hook asks.
#[derive(Debug, Clone, Copy)]
pub struct Hook {
    pub harness: Harness,
    pub deadline: Deadline,
    pub unattended: bool,
    /// The harness decides whatever no rule stops, and its prompts become asks.
    pub relay: bool,
}

impl Hook {
    /// Reads any event from stdin and gives what to print, in time and whatever goes wrong. Input that
    /// does not name its event is taken for one of `phase`. `key_file` tells installations apart.
    pub(crate) fn respond(
        self,
        phase: Phase,
        key_file: Option<PathBuf>,
        connect: impl FnOnce() -> Result<Client, Error> + Send + 'static,
    ) -> String {
        let input = match guard::read_stdin(self.deadline) {
            Ok(input) => input,
            Err(cause) => return self.harness.say_failure(phase, &cause),
        };
        let phase = self.harness.phase_of(&input).unwrap_or(phase);
        let limit = match phase {
            Phase::Before | Phase::Refused => self.deadline,
            Phase::Prompt => Deadline::after(prompt::longest_wait(self.deadline.remaining())),
            Phase::After | Phase::AfterBatch | Phase::Over => Deadline::after(TIME_TO_REPORT),
        };
        let work =
            move || block_on(self.handle(phase, key_file.as_deref(), limit, &input, connect()))?;
        match guard::run(limit, work).and_then(|ruling| ruling) {
            Ok(ruling) => self.harness.say_in(phase, &ruling),
            Err(cause) => self.harness.say_failure(phase, &cause),
        }
    }

    /// Handles the event once, however many times the hook is installed.
    async fn handle(
        self,
        phase: Phase,
        key_file: Option<&Path>,
        limit: Deadline,
        input: &[u8],
        client: Result<Client, Error>,
    ) -> anyhow::Result<Ruling> {
        let event = Event::parse(input)?;
        let is_shared = !matches!(phase, Phase::After | Phase::AfterBatch | Phase::Over)
            && !check::is_for(&event);
        let key_file = key_file.filter(|it| is_shared && Twin::may_exist(self.harness, it));
        let twin = key_file.and_then(|key_file| {
            let client = client.as_ref().ok()?;
            // Each installation may have a key of its own for the same agent.
            let agent =
                Stops::agent_of(client).map_or_else(|| client.identity(), |it| it.to_string());
            let asker = (client.url(), agent, self.relay, self.unattended);
            let input = String::from_utf8_lossy(input);
            Twin::new(key_file, &format!("{asker:?}{input}"))
        });
        let rule = async {
            let ruling = self.rule(phase, &event, client).await;
            ruling.unwrap_or_else(|cause| Ruling::on_failure(phase, &cause))
        };
        Ok(match twin {
            Some(twin) => twin.agree(limit, rule).await,
            None => rule.await,
        })
    }

    async fn rule(
        self,
        phase: Phase,
        event: &Event,
        client: Result<Client, Error>,
    ) -> anyhow::Result<Ruling> {
        let ruling = match phase {
            Phase::Before => {
                self.harness.expect_before(event)?;
                before::rule(self, event, client).await?
            }
            Phase::Prompt => prompt::rule(self, event, &client?).await?,
            Phase::Refused => return refusal::rule(self, event, &client?).await,
            Phase::After => {
                after::report(self.harness, event, &client?).await?;
                Ruling::NoOpinion
            }
            Phase::Over => {
                Untold::of(&client?, event).close_all().await;
                Ruling::NoOpinion
            }
            Phase::AfterBatch => {
                after::close_batch(event, &client?).await?;
                Ruling::NoOpinion
            }
        };
        Ok(match ruling {
            Ruling::Allow if self.harness.dialect().wants_its_input_back(event) => {
                Ruling::Answered(event.tool_input()?)
            }
            ruling => ruling,
        })
    }
}

impl Harness {
    /// What the hook prints when `cause` keeps it from even starting on its input.
    pub(crate) fn refuse(self, phase: Phase, cause: &anyhow::Error) -> String {
        // A harness may count a hook that leaves its input unread as failed.
        let input = guard::read_stdin(Deadline::after(Duration::ZERO)).unwrap_or_default();
        self.say_failure(self.phase_of(&input).unwrap_or(phase), cause)
    }

    fn say_failure(self, phase: Phase, cause: &anyhow::Error) -> String {
        self.say_in(phase, &Ruling::on_failure(phase, cause))
    }
}

impl Ruling {
    /// The block for a call that could not be checked.
    fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Block(format!(
            "askfirst could not check this call, so it did not run. Tell the user why: {cause}"
        ))
    }

    /// A failure blocks a tool that is yet to be checked, and as a rule changes nothing later.
    fn on_failure(phase: Phase, cause: &anyhow::Error) -> Self {
        match phase {
            Phase::Before => Self::failed(format!("{cause:#}")),
            // Any other failure leaves the prompt at the desk, where a yes would get round the pause.
            Phase::Prompt if cause.downcast_ref().is_some_and(Error::is_pause) => {
                Self::failed(cause)
            }
            _ => Self::NoOpinion,
        }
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
