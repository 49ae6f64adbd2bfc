//! An ask, as the API shows it.

use serde::{Deserialize, Serialize};

use super::{BallotView, explanation, is_false};
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, AskState, CloseReason, State};
use crate::domain::asks::offers::{Offers, Scopes};
use crate::domain::base::id::{AgentId, AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Action, Badge, Kind, Subject};
use crate::domain::policy::Grant;
use crate::domain::policy::rating::{Escalation, Round, Verdict, attempts};
use crate::domain::policy::rules::{Effect, Entry, summary};

/// An ask. It has no `status`, so that it cannot be mistaken for a go.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct AskView {
    pub id: AskId,
    /// The link to give to a person.
    pub url: String,
    pub expires_at: Timestamp,
    pub created_at: Timestamp,
    pub kind: Kind,
    pub state: State,
    pub agent_id: AgentId,
    pub agent_name: String,
    /// The application's own user, whom the call is for.
    pub user: Option<String>,
    /// It is open, and takes that user's own answer, which they give with a pass.
    #[serde(default, skip_serializing_if = "is_false")]
    pub waits_for_user: bool,
    /// Finishes "*agent* asks to …".
    pub summary: String,
    /// Why a person is asked.
    pub why: String,
    pub subject: Option<Subject>,
    pub badge: Option<Badge>,
    /// The escalate rule, or the approval with Ask every time on, that sent it to a person.
    #[serde(default, deserialize_with = "explanation::entry")]
    pub escalated_by: Option<Entry>,
    /// Another name for `escalated_by`.
    #[serde(default, deserialize_with = "explanation::entry")]
    pub escalation_rule: Option<Entry>,
    pub safety_verdict: Option<Verdict>,
    /// The rater failed, so there is no verdict.
    #[serde(default, skip_serializing_if = "is_false")]
    pub unrated: bool,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub negotiation_rounds: Vec<Round>,
    pub negotiation_attempts: Option<u32>,
    /// The entry that "always approve" would store.
    pub grant_preview: Option<Entry>,
    pub grant_summary: Option<String>,
    /// All that "always approve" could store, narrowest first. An answer names one with `grant`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<Grant>,
    /// The entry that "always reject" would store.
    pub deny_preview: Option<Entry>,
    pub deny_summary: Option<String>,
    pub approve_scopes: Scopes,
    pub decline_scopes: Scopes,
    /// What a person answered to the same call in the last day, if they declined or edited it.
    pub answered_before: Option<Answer>,
    /// The answer, for a person. An agent gets it only by picking it up.
    pub answer: Option<Answer>,
    pub closed_because: Option<CloseReason>,
    /// Its place on the record, once it has ended.
    pub decision_id: Option<DecisionId>,
    /// The ask is old, and its arguments and prose now read as empty.
    #[serde(default, skip_serializing_if = "is_false")]
    pub arguments_removed: bool,
    /// For a person: the arguments as a voter has edited them, which the votes are for.
    pub edited_args: Option<Json>,
    #[serde(flatten)]
    pub ballot: BallotView,
}

impl AskView {
    pub fn new(ask: &Ask, agent_name: &str, offers: &Offers, url: String) -> Self {
        let (call, cause) = (&ask.call, &ask.grounds.cause);
        let rounds = cause.escalation().map_or(&[][..], Escalation::rounds);
        let previews = offers.previews.clone();
        Self {
            id: ask.id,
            url,
            expires_at: ask.expires_at,
            created_at: ask.created_at,
            kind: call.kind(),
            state: ask.state.name(),
            agent_id: ask.agent,
            agent_name: agent_name.to_owned(),
            user: call.user.clone(),
            waits_for_user: false,
            summary: call.headline(),
            why: cause.in_words(),
            subject: call.subject(),
            badge: call.tool().map(|tool| tool.badge()),
            escalation_rule: cause.escalated_by().cloned(),
            escalated_by: cause.escalated_by().cloned(),
            safety_verdict: cause.verdict().cloned(),
            unrated: matches!(cause.escalation(), Some(Escalation::Unrated(_))),
            negotiation_rounds: rounds.to_vec(),
            negotiation_attempts: (!rounds.is_empty()).then(|| attempts(rounds)),
            grants: previews.grants(),
            grant_summary: previews.grant.as_ref().map(|it| summary(Effect::Allow, it)),
            grant_preview: previews.grant,
            deny_summary: previews.deny.as_ref().map(|it| summary(Effect::Deny, it)),
            deny_preview: previews.deny,
            approve_scopes: offers.approve.clone(),
            decline_scopes: offers.decline.clone(),
            answered_before: ask.grounds.earlier.as_ref().map(Answer::without_address),
            answer: None,
            edited_args: None,
            ballot: BallotView::new(ask, None),
            decision_id: ask.decision,
            arguments_removed: ask.arguments_were_removed(),
            closed_because: match ask.state {
                AskState::Closed { reason, .. } => Some(reason),
                _ => None,
            },
        }
    }
}

/// An ask with the fields of its call beside it.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct AskRecord {
    #[serde(flatten)]
    pub ask: AskView,
    #[serde(flatten)]
    pub call: CallFields,
}

/// The fields of a call, as [`AskRequest`](super::AskRequest) describes them.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct CallFields(pub super::AskRequest);

impl utoipa::PartialSchema for CallFields {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        super::beside_others(super::AskRequest::schema())
    }
}

impl utoipa::ToSchema for CallFields {}

impl AskRecord {
    pub fn new(view: AskView, ask: &Ask) -> Self {
        let call = ask.call.clone();
        let some = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let mut it = super::AskRequest {
            justification: call.justification,
            session: call.session,
            session_title: call.session_title,
            any_session: call.any_session.then_some(true),
            call_id: call.call_id,
            reference: call.reference,
            editable: Some(call.editable),
            remember: Some(call.remember),
            harness: call.harness,
            title: call.title,
            context: Some(call.context).filter(|it| !it.is_empty()),
            metadata: call.metadata,
            form: call.form,
            args_schema: call.args_schema,
            audience: call.audience,
            answered_by: call.answered_by,
            hosts: call.connection.map(|facts| facts.hosts),
            ..super::AskRequest::default()
        };
        match call.action {
            Action::Tool(tool) => {
                (it.tool, it.args, it.description) =
                    (Some(tool.tool), Some(tool.args), tool.description);
                (it.annotations, it.version, it.server) =
                    (tool.annotations, tool.version, tool.server);
                (it.connection, it.files, it.project) =
                    (tool.connection, some(tool.files), tool.project);
            }
            Action::Shell(shell) => {
                (it.command, it.cwd, it.project) =
                    (Some(shell.command), shell.cwd, call.shell_project)
            }
            Action::Question { question, choices } => {
                (it.question, it.choices) = (Some(question), some(choices))
            }
            Action::McpServer { server, config } => (it.server, it.config) = (Some(server), config),
            Action::Acquire { connection, goal } => {
                (it.connection, it.goal) = (Some(connection), goal)
            }
            Action::Connect(proposal) => {
                (it.vendor, it.name, it.hosts) = (
                    Some(proposal.vendor),
                    Some(proposal.name),
                    Some(proposal.hosts),
                );
                (it.base_url, it.auth) = (Some(proposal.base_url), Some(proposal.auth));
                it.headers = Some(proposal.headers).filter(|it| !it.is_empty());
            }
            Action::Credential { connection, reason } => {
                (it.connection, it.reason) = (Some(connection), Some(reason))
            }
        }
        Self {
            ask: view,
            call: CallFields(it),
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct AskList {
    /// Newest first.
    pub asks: Vec<AskRecord>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<AskId>,
}
