//! A call that a harness decides for itself, and only passes through askfirst.

use super::Action;
use crate::domain::base::word::word_enum;

word_enum! {
    /// Why a harness's hook sends a call that the harness will decide.
    pub enum Relay {
        /// The tool is about to be checked. Only what stops calls applies, and the rest gets
        /// `no_opinion`.
        Before = "before",
        /// The harness wants a yes, so being a read is not enough.
        Prompt = "prompt",
        /// The harness wants a yes, which may let the call out of the harness's sandbox. Only a person gives that.
        LeavingSandbox = "leaving_sandbox",
        /// The harness wants a yes while it is only meant to plan. Only a person gives that.
        PlanMode = "plan_mode",
        /// The harness has refused it without asking anyone. Only a person overrules that.
        Refused = "refused",
    }
}

impl Relay {
    /// Whether nothing that stands may answer it.
    pub(crate) fn takes_a_person(self) -> bool {
        matches!(self, Self::LeavingSandbox | Self::PlanMode | Self::Refused)
    }

    /// What askfirst itself would carry out, such as a toolbox run, is never left to a harness.
    pub(crate) fn may_carry(action: &Action) -> bool {
        match action {
            Action::Tool(tool) => tool.connection.is_none(),
            Action::Shell(_) | Action::Question { .. } => true,
            _ => false,
        }
    }
}
