//! Commands that may be something which is stopped, though askfirst cannot tell. They ask in every mode.

use super::Policy;
use super::rules::{Effect, RuleSet};
use crate::domain::asks::cause::Cause;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;

impl Policy {
    /// Why a person must look at a call that nothing plainly stops, if one must.
    pub(super) fn doubt(&self, analysed: &AnalysedCall, now: Timestamp) -> Option<Cause> {
        let shell = analysed.any_shell().filter(|it| it.leaves_doubt())?;
        if shell.may_hit_floor() {
            return Some(Cause::MayHitFloor);
        }
        let (call, search) = (&analysed.call, |set: &RuleSet| set.suspecting(analysed));
        let mut standing = self.standing_answers(Effect::Deny, search, call, now);
        let entry = (self.rules(|rules| &rules.deny, search, call).next())
            .or_else(|| Some(&standing.next()?.entry))
            .or_else(|| Some(self.pack_entry(|rules| &rules.deny, search)?.entry()))
            .or_else(|| Some(self.pack_entry(|rules| &rules.escalate, search)?.entry()));
        Some(Cause::MayBeStopped(entry?.clone()))
    }
}
