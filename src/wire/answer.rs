//! `POST /v1/asks/{id}/answer`.

use serde::Deserialize;

use super::Limits;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::draft::Draft;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::DAY;
use crate::domain::connections::connection::Tokens;
use crate::domain::policy::GrantChoice;
use crate::domain::policy::rules::{Budget, Condition};

/// The longest time limit on an answer, in seconds.
const MAX_TIME_LIMIT: u64 = 3650 * DAY.as_secs();

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    pub decision: Choice,
    /// One that the ask offers; its default if absent.
    pub scope: Option<Scope>,
    /// For a standing yes: the `id` of one of the ask's `grants`. If absent, `grant_preview` is stored.
    pub grant: Option<String>,
    /// For a standing yes to a tool: tests that the arguments of later calls must pass.
    pub when: Option<Vec<Condition>>,
    /// For a standing yes to a tool: how much it may let go.
    pub budget: Option<Budget>,
    /// A time limit on the answer.
    #[schema(minimum = 1, maximum = 315360000)]
    pub seconds: Option<f64>,
    /// Sets the tool's switch; if absent, the switch stays as it is.
    pub ask_every_time: Option<bool>,
    /// When enabling an MCP server: let the tools that it marks read-only pass.
    pub trust_read_only: Option<bool>,
    /// For the agent to read.
    pub note: Option<String>,
    /// Edited arguments, if the call is editable. For a shell command, `{command, cwd?}`.
    pub args: Option<Json>,
    /// The answer to a question.
    pub answer: Option<String>,
    /// The answer to a question that has a `form`.
    pub values: Option<Json>,
    /// For a vote on a call that has been edited: the ask's `revision`, as it was read.
    pub revision: Option<u32>,
    pub credential: Option<CredentialInput>,
}

/// What a person enters to connect a vendor.
#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CredentialInput {
    pub secret: Secret,
    /// For the scheme `basic`; or an OAuth client's id, if `auth` has none.
    pub username: Option<String>,
    /// What signing in at the vendor brought. No request can set it.
    #[serde(skip)]
    pub tokens: Option<Tokens>,
}

impl AnswerRequest {
    /// What the bare button sends.
    pub fn new(decision: Choice) -> Self {
        Self {
            decision,
            scope: None,
            grant: None,
            when: None,
            budget: None,
            seconds: None,
            ask_every_time: None,
            trust_read_only: None,
            note: None,
            args: None,
            answer: None,
            values: None,
            revision: None,
            credential: None,
        }
    }

    pub(crate) fn into_draft(
        self,
        limits: &Limits,
    ) -> Result<(Draft, Option<CredentialInput>), Invalid> {
        let time_limit = |seconds| input::seconds("seconds", seconds, 1..=MAX_TIME_LIMIT);
        let object = |field, json: Option<Json>| json.map(|it| limits.object(field, it));
        let draft = Draft {
            decision: self.decision,
            scope: self.scope,
            grant: GrantChoice {
                id: input::prose(self.grant),
                when: self.when.unwrap_or_default(),
                budget: self.budget,
            },
            time_limit: self.seconds.map(time_limit).transpose()?,
            ask_every_time: self.ask_every_time,
            trust_read_only: self.trust_read_only.unwrap_or(false),
            note: self.note,
            args: object("args", self.args).transpose()?,
            text: self.answer,
            revision: self.revision,
            values: object("values", self.values).transpose()?,
        };
        Ok((draft, self.credential))
    }
}
