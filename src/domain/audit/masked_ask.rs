//! An ask as it is shown to anyone who cannot answer it just now.

use super::kept::mask_call;
use super::mask::{mask_in_place, mask_json};
use crate::domain::asks::answer::Answer;
use crate::domain::asks::ask::{Ask, AskContext, AskState};
use crate::domain::asks::cause::Cause;
use crate::domain::asks::offers::Previews;
use crate::domain::call::Kind;
use crate::domain::policy::rating::{Escalation, Verdict};

impl Ask {
    /// Masks what looks like a secret, and says whether the call itself held one. The result is
    /// only for showing: it must never be stored, judged or picked up.
    pub(crate) fn mask_secrets(&mut self) -> bool {
        let AskContext {
            cause,
            earlier,
            previews,
            ballot,
            reopened_by: _,
        } = &mut self.grounds;
        let held_one = mask_call(&mut self.call);
        // These repeat the arguments.
        if held_one && self.call.kind() == Kind::Shell {
            *previews = Previews::default();
        }
        if let Some(facts) = self.call.connection.as_mut().filter(|_| held_one) {
            facts.request = None;
        }
        mask_cause(cause);
        earlier.iter_mut().for_each(Answer::mask_secrets);
        if let Some(ballot) = ballot {
            if let Some(edit) = &mut ballot.edit {
                edit.args = mask_json(&edit.args).0;
            }
            let notes = ballot.votes.iter_mut().flat_map(|it| &mut it.note);
            notes.for_each(mask_in_place);
        }
        match &mut self.state {
            AskState::Answered(answer) | AskState::PickedUp { answer, .. } => answer.mask_secrets(),
            AskState::Closed { answer, .. } => answer.iter_mut().for_each(Answer::mask_secrets),
            AskState::Open | AskState::Expired => {}
        }
        held_one
    }
}

impl Answer {
    pub(crate) fn mask_secrets(&mut self) {
        (self.note.iter_mut().chain(&mut self.text)).for_each(mask_in_place);
        for json in self.args.iter_mut().chain(&mut self.values) {
            *json = mask_json(json).0;
        }
    }
}

fn mask_cause(cause: &mut Cause) {
    match cause {
        Cause::ProtectedFile(path) => mask_in_place(path),
        Cause::Rater(Escalation::Rated(verdict)) => mask_verdict(verdict),
        Cause::Rater(Escalation::Negotiated { verdict, rounds }) => {
            mask_verdict(verdict);
            for round in rounds {
                mask_in_place(&mut round.command);
                round.justification.iter_mut().for_each(mask_in_place);
                mask_verdict(&mut round.verdict);
            }
        }
        _ => {}
    }
}

fn mask_verdict(verdict: &mut Verdict) {
    mask_in_place(&mut verdict.reason);
    verdict.suggested_tool.iter_mut().for_each(mask_in_place);
}
