//! What is left of an old ask or decision once its arguments are no longer kept.

use super::decision::{Decision, Report, Subject, Unasked};
use super::kept::{KeptCall, search_word, searchable};
use super::mask::mask_text;
use crate::domain::aap::{Grant, Request, RequestState};
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, AskContext, AskState};
use crate::domain::asks::cause::Cause;
use crate::domain::asks::offers::Previews;
use crate::domain::base::input::MAX_NAME;
use crate::domain::base::json::Json;
use crate::domain::base::text::shorten;
use crate::domain::base::time::{HOUR, Timestamp};
use crate::domain::call::{Action, Call, ShellCall, ToolCall};
use crate::domain::policy::decided_by::DecidedBy;
use crate::domain::policy::rules::{EntryType, Matcher};

impl Ask {
    /// Removes the arguments, and all that may quote them. Who asked for which tool, and who
    /// answered how and when, stay. An ask that has not ended gives `None`, since it needs them.
    pub(crate) fn without_arguments(mut self) -> Option<Self> {
        match &mut self.state {
            AskState::Open | AskState::Answered(_) => return None,
            AskState::PickedUp { answer, .. }
            | AskState::Closed {
                answer: Some(answer),
                ..
            } => {
                remove_from_answer(answer);
            }
            AskState::Expired | AskState::Closed { answer: None, .. } => {}
        }
        remove_from_call(&mut self.call);
        let mut ballot = self.grounds.ballot.take();
        ballot.iter_mut().for_each(|it| it.remove_arguments());
        self.grounds = AskContext {
            reopened_by: Vec::new(),
            ballot,
            cause: Cause::Removed,
            earlier: None,
            previews: Previews::default(),
        };
        Some(self)
    }

    pub(crate) fn arguments_were_removed(&self) -> bool {
        matches!(self.grounds.cause, Cause::Removed)
    }
}

impl KeptCall {
    pub(crate) fn without_arguments(mut self) -> Self {
        remove_from_call(&mut self.call);
        Self {
            bytes: None,
            hash: None,
            cut: false,
            masked: false,
            removed: true,
            call: self.call,
        }
    }
}

impl Decision {
    /// Removes the arguments, and all that may quote them.
    pub(crate) fn without_arguments(self) -> Self {
        let subject = match self.subject {
            Subject::Asked(ask) => {
                Subject::Asked(ask.clone().without_arguments().map_or(ask, Box::new))
            }
            Subject::Unasked(unasked) => Subject::Unasked(Box::new(Unasked {
                kept: unasked.kept.without_arguments(),
                // An exact entry for a command is that command.
                decided_by: unasked.decided_by.map(|by| DecidedBy {
                    entry: by
                        .entry
                        .filter(|it| (it.kind, it.matcher) != (EntryType::Shell, Matcher::Exact)),
                    ..by
                }),
                note: None,
                reason: None,
            })),
        };
        let report = self.report.map(|it| Report {
            note: None,
            url: None,
            ..it
        });
        Self {
            subject,
            report,
            ..self
        }
    }

    /// What a search finds it by once its arguments have gone.
    pub(crate) fn bare_search_text(&self) -> String {
        let call = match &self.subject {
            Subject::Asked(ask) => &ask.call,
            Subject::Unasked(unasked) => &unasked.kept.call,
        };
        let reference = call
            .reference
            .as_deref()
            .map(|it| shorten(it, MAX_NAME))
            .unwrap_or_default();
        let asked = format!("{} {reference}", call.headline());
        let names = [&call.user, &call.session].into_iter().flatten();
        let names = names.chain([&self.agent_name]).map(|it| search_word(it));
        searchable(&mask_text(&asked)) + String::from_iter(names).as_str()
    }
}

impl Request {
    /// When nothing more can come of it.
    pub(crate) fn ended_at(&self) -> Timestamp {
        match &self.state {
            RequestState::Pending(_) => self.deadline_at + HOUR,
            RequestState::Refused(decision) => decision.decided_at,
            RequestState::Approved {
                consumption: Some(used),
                ..
            } => used.consumed_at,
            RequestState::Approved { decision, .. } => {
                decision.expires_at.unwrap_or(decision.decided_at)
            }
        }
    }

    pub(crate) fn without_arguments(mut self) -> Self {
        let it = &mut self.submitted;
        (it.arguments, it.agent_reasoning, it.context) = (Json::empty_object(), None, None);
        match &mut self.state {
            RequestState::Pending(_) => {}
            RequestState::Refused(decision) => decision.note = None,
            RequestState::Approved {
                decision,
                grant,
                consumption,
            } => {
                decision.note = None;
                if let Grant::Gate(outcome) = grant {
                    (outcome.decided_by, outcome.verdict) = (None, None);
                }
                if let Some(report) = consumption.as_mut().and_then(|it| it.outcome.as_mut()) {
                    report.note = None;
                }
            }
        }
        self
    }
}

fn remove_from_call(call: &mut Call) {
    // With no `..`, a new field does not compile until someone has chosen whether it lasts.
    let Call {
        action,
        connection,
        justification,
        session_title,
        title,
        context,
        metadata,
        form,
        args_schema,
        shell_project,
        worktrees,
        user: _,
        session: _,
        any_session: _,
        call_id: _,
        reference: _,
        editable: _,
        remember: _,
        harness: _,
        relay: _,
        nonce: _,
        audience: _,
        answered_by: _,
    } = call;
    (*justification, *session_title, *title, *context) = Default::default();
    (*metadata, *form, *args_schema) = Default::default();
    (*shell_project, *worktrees) = Default::default();
    if let Some(facts) = connection {
        facts.request = None;
    }
    match action {
        Action::Tool(ToolCall {
            args,
            description,
            files,
            project,
            ..
        }) => {
            (*args, *description, *files, *project) =
                (Json::empty_object(), None, Vec::new(), None);
        }
        Action::Shell(ShellCall { command, cwd }) => (*command, *cwd) = Default::default(),
        Action::Question { question, choices } => (*question, *choices) = Default::default(),
        Action::McpServer { config, .. } => *config = None,
        Action::Acquire { goal, .. } => *goal = None,
        Action::Credential { reason, .. } => *reason = String::new(),
        Action::Connect(_) => {}
    }
}

/// That it was edited, or answered in words, is still told by the fields being there.
fn remove_from_answer(answer: &mut Answer) {
    answer.args = answer.args.take().map(|_| Json::empty_object());
    answer.text = answer.text.take().map(|_| String::new());
    answer.note = None;
    answer.values = answer.values.take().map(|_| Json::empty_object());
    answer.decided_by.entry = None;
}
