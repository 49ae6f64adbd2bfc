//! The record of decisions, and reports of how a call went.

use serde::{Deserialize, Serialize};

use super::is_false;
use crate::domain::aap::RunStatus;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::answerer::Via;
use crate::domain::asks::ask::{AskState, CloseReason};
use crate::domain::audit::decision::{Decision, Subject};
pub use crate::domain::audit::decision::{Report as RunReport, RunEnding};
use crate::domain::audit::mask::{mask_json, mask_text};
use crate::domain::base::id::{AgentId, AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::keys::Key;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Action, Kind, Relay};
use crate::domain::policy::decided_by::DecidedBy;
use crate::domain::policy::outcome::Status;

/// One decided call. What looks like a secret is masked.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DecisionView {
    pub id: DecisionId,
    /// When it was decided or, if it was asked, when the ask ended.
    pub at: Timestamp,
    pub agent_id: AgentId,
    /// The name that the agent had then.
    pub agent_name: String,
    pub kind: Kind,
    /// Finishes "*agent* asked to …".
    pub summary: String,
    pub status: Status,
    #[serde(flatten)]
    pub call: DecidedCall,
    /// For a closed ask, this is who had answered it.
    pub decided_by: Option<DecidedBy>,
    pub note: Option<String>,
    /// What the rater said, or why the call ended undecided.
    pub reason: Option<String>,
    #[serde(flatten)]
    pub asked: Asked,
    /// How it went, if anyone has said.
    pub outcome: Option<RunReport>,
}

optional_fields! {
    /// The call as it went.
    #[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
    pub struct CallAsItWent {
        tool: String,
        server: String,
        connection: String,
        /// For a shell command, `{command, cwd}`. If the call was edited, these are the edited ones.
        args: Json,
        /// What the agent sent, if a person edited it.
        original_args: Json,
        /// The size of the whole arguments that the agent sent.
        args_bytes: usize,
        /// Their hash, keyed by this server's secret. Equal arguments have equal hashes.
        args_hash: String,
        command: String,
        question: String,
        files: Vec<String>,
        project: String,
        description: String,
        justification: String,
        user: String,
        session: String,
        session_title: String,
        #[serde(rename = "ref")]
        reference: String,
        harness: String,
        relay: Relay,
        title: String,
        context: Vec<super::ContextFact>,
        metadata: Json,
        audience: String,
        /// The two schemas are kept only for a call that a person was asked about.
        form: Json,
        args_schema: Json,
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DecidedCall {
    #[serde(flatten)]
    pub fields: CallAsItWent,
    #[serde(skip_serializing_if = "is_false")]
    #[schema(required = false)]
    pub edited: bool,
    /// Only the first part of the arguments was kept.
    #[serde(skip_serializing_if = "is_false")]
    #[schema(required = false)]
    pub args_cut: bool,
    /// Something in the arguments looked like a secret.
    #[serde(skip_serializing_if = "is_false")]
    #[schema(required = false)]
    pub args_masked: bool,
    /// The arguments are gone because of their age, or were never stored.
    #[serde(skip_serializing_if = "is_false")]
    #[schema(required = false)]
    pub arguments_removed: bool,
}

optional_fields! {
    /// What is known only of a call that a person was asked about.
    #[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
    pub struct Asked {
        ask_id: AskId,
        asked_at: Timestamp,
        /// Why a person was asked.
        why: String,
        answered_at: Timestamp,
        /// How the answer came. Each vote has its own.
        via: Via,
        /// The network address that it came from. A press in chat has none.
        address: String,
        /// What was answered. Only `status` says whether the call went.
        decision: Choice,
        scope: Scope,
        /// The answer to a question.
        answer: String,
        /// The answer to a question that had a form.
        values: Json,
        closed_because: CloseReason,
        /// The yeses that it had when it ended, if rules said who must approve it.
        votes: Vec<super::Vote>,
    }
}

impl DecisionView {
    pub(crate) fn new(decision: Decision, key: &Key) -> Self {
        let (kept, decided_by) = (decision.call(key), decision.decided_by().cloned());
        let masked = |text: &String| mask_text(text).into_owned();
        let (call, mut args_masked) = (kept.call, kept.masked);
        let (kind, summary) = (call.kind(), call.headline());
        let mut fields = CallAsItWent {
            args: call.args().filter(|_| !kept.removed),
            args_bytes: kept.bytes,
            args_hash: kept.hash,
            connection: call.vendor().map(str::to_owned),
            justification: call.justification,
            user: call.user,
            session: call.session,
            session_title: call.session_title,
            reference: call.reference,
            harness: call.harness,
            relay: call.relay,
            title: call.title,
            context: Some(call.context).filter(|it| !it.is_empty()),
            metadata: call.metadata,
            audience: call.audience,
            form: call.form,
            args_schema: call.args_schema,
            ..CallAsItWent::default()
        };
        match call.action {
            Action::Tool(tool) => {
                (fields.tool, fields.server) = (Some(tool.tool), tool.server);
                (fields.project, fields.description) = (tool.project, tool.description);
                fields.files = Some(tool.files).filter(|it| !it.is_empty());
            }
            Action::Shell(_) => fields.project = call.shell_project,
            Action::Question { question, .. } => {
                fields.question = Some(question).filter(|_| !kept.removed)
            }
            Action::McpServer { server, config } => {
                (fields.server, fields.args) = (Some(server), config)
            }
            Action::Acquire { goal, .. } => fields.description = goal,
            Action::Connect(_) | Action::Credential { .. } => {}
        }
        let (mut asked, mut edited) = (Asked::default(), false);
        let (note, reason) = match decision.subject {
            Subject::Unasked(unasked) => (unasked.note, unasked.reason),
            Subject::Asked(ask) => {
                let answer = ask.state.answer();
                if let Some(args) = answer.and_then(|it| it.args.as_ref()) {
                    let (args, was_masked) = mask_json(args);
                    fields.original_args = fields.args.take();
                    fields.args = Some(args).filter(|_| !kept.removed);
                    (edited, args_masked) = (true, args_masked || was_masked);
                }
                asked = Asked {
                    ask_id: Some(ask.id),
                    votes: (ask.ballot())
                        .map(|it| it.votes.iter().map(super::Vote::without_note).collect()),
                    via: answer.and_then(|it| it.via),
                    address: answer.and_then(|it| it.address).map(|it| it.to_string()),
                    asked_at: Some(ask.created_at),
                    why: Some(masked(&ask.grounds.cause.in_words())).filter(|_| !kept.removed),
                    answered_at: answer.map(|it| it.decided_at),
                    decision: answer.map(|it| it.decision),
                    scope: answer.map(|it| it.scope),
                    answer: answer
                        .and_then(|it| it.text.as_ref())
                        .filter(|_| !kept.removed)
                        .map(masked),
                    values: answer
                        .and_then(|it| it.values.as_ref())
                        .filter(|_| !kept.removed)
                        .map(|it| mask_json(it).0),
                    closed_because: match ask.state {
                        AskState::Closed { reason, .. } => Some(reason),
                        _ => None,
                    },
                };
                let reason = asked.closed_because.map(|it| it.in_words().to_owned());
                (answer.and_then(|it| it.note.as_ref()).map(masked), reason)
            }
        };
        if let (Kind::Shell, Some(args)) = (kind, &fields.args) {
            fields.command = args
                .root()
                .get("command")
                .and_then(|it| it.as_str())
                .map(Into::into);
        }
        Self {
            id: decision.id,
            at: decision.id.time(),
            agent_id: decision.agent,
            agent_name: decision.agent_name,
            kind,
            summary,
            status: decision.status,
            call: DecidedCall {
                fields,
                edited,
                args_cut: kept.cut,
                args_masked,
                arguments_removed: kept.removed,
            },
            decided_by,
            note,
            reason,
            asked,
            outcome: decision.report,
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DecisionList {
    /// Newest first, or with `after`, in the order in which they were committed.
    pub decisions: Vec<DecisionView>,
    /// The `cursor` of the next page; null on the last. A search that ran out of time has one even
    /// if this page is short or empty. With `after`, it is the next `after`, and is never null.
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct CheckpointView {
    /// A JWT to keep somewhere else, for `askfirst record verify --checkpoint`.
    pub checkpoint: String,
}

/// What an agent says of a call that it was let make.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OutcomeReport {
    pub status: RunStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Where the result can be seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
