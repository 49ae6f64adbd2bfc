//! An ask as its own user is shown it. Each part is built anew from what they may see, so a field
//! that is added to the call stays hidden from them.

use super::answer::Answer;
use super::ask::{Ask, AskContext, AskState, Refusal};
use super::ballot::{Ballot, Term};
use super::cause::Cause;
use super::offers::Previews;
use crate::domain::call::{Action, Call, ToolCall};
use crate::domain::policy::decided_by::{DecidedBy, Stage};

impl Ask {
    /// Its call is the one that a yes is or was for, with any edit in place. The result is only for
    /// showing: it must never be stored, judged or picked up.
    pub(crate) fn as_its_user_sees_it(&self) -> Self {
        let edited = (self.edited_args()).and_then(|args| self.call.with_args(args).ok());
        let call = edited.unwrap_or_else(|| self.proposed_call().into_owned());
        let of_user = |ballot: &Ballot| Ballot {
            revision: ballot.revision,
            votes: Vec::from_iter(ballot.votes.iter().filter(|it| it.user.is_some()).cloned()),
            ..Ballot::new(vec![Term::of_user()], ballot.owner, ballot.asked_at)
        };
        let mut state = self.state.clone();
        if let AskState::Answered(answer)
        | AskState::PickedUp { answer, .. }
        | AskState::Closed {
            answer: Some(answer),
            ..
        } = &mut state
        {
            *answer = answer.as_its_user_sees_it();
        }
        Self {
            id: self.id,
            agent: self.agent,
            call: bare(call),
            fingerprint: self.fingerprint.clone(),
            grounds: AskContext {
                cause: match self.arguments_were_removed() {
                    true => Cause::Removed,
                    false => Cause::ForUser,
                },
                earlier: None,
                previews: Previews::default(),
                ballot: self.ballot().map(|it| of_user(it).into()),
                reopened_by: Vec::new(),
            },
            created_at: self.created_at,
            expires_at: self.expires_at,
            state,
            decision: self.decision,
        }
    }
}

fn bare(call: Call) -> Call {
    let action = match call.action {
        Action::Tool(tool) => Action::Tool(ToolCall {
            annotations: tool.annotations,
            files: tool.files,
            ..ToolCall::new(tool.tool, tool.args)
        }),
        action => action,
    };
    Call {
        user: call.user,
        title: call.title,
        audience: call.audience,
        answered_by: call.answered_by,
        form: call.form,
        args_schema: call.args_schema,
        remember: false,
        ..Call::new(action)
    }
}

impl Answer {
    fn as_its_user_sees_it(&self) -> Self {
        let is_own = self.decided_by.stage == Stage::User;
        let by = DecidedBy {
            user: self.decided_by.user.clone(),
            ..self.decided_by.stage.into()
        };
        Self {
            note: self.note.clone().filter(|_| is_own),
            text: self.text.clone().filter(|_| is_own),
            values: self.values.clone().filter(|_| is_own),
            ..Self::once(self.decision, by, self.decided_at)
        }
    }
}

impl Refusal {
    /// It names none of the staff who answered.
    pub(crate) fn as_its_user_sees_it(&self) -> Self {
        match self {
            Self::Answered(answer) => Self::Answered(answer.as_its_user_sees_it().into()),
            Self::PickedUp(answer) => Self::PickedUp(answer.as_its_user_sees_it().into()),
            Self::Expired | Self::Closed(_) => self.clone(),
        }
    }
}
