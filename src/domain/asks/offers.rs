//! The standing answers that a card offers.

use serde::{Deserialize, Serialize};

use super::answer::{Choice, Scope};
use super::cause::Cause;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::files::is_absolute;
use crate::domain::call::project::Project;
use crate::domain::call::{Call, Kind};
use crate::domain::policy::rating::Risk;
use crate::domain::policy::rules::Entry;
use crate::domain::policy::{Grant, Policy};

/// The entries that "always approve" and "always reject" would store, fixed when the ask is made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Previews {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Entry>,
    /// What "always approve" could store in place of `grant`, narrowest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wider: Vec<Grant>,
}

/// What a card offers now.
#[derive(Debug, Clone)]
pub struct Offers {
    pub previews: Previews,
    pub approve: Scopes,
    pub decline: Scopes,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Scopes {
    pub offered: Vec<Scope>,
    pub default: Scope,
}

impl Previews {
    pub fn of(analysed: &AnalysedCall, cause: &Cause) -> Self {
        let call = &analysed.call;
        let holds_secret = analysed
            .shell
            .as_ref()
            .is_some_and(|shell| shell.holds_secret());
        let Some(named) = Entry::naming(call).filter(|_| !holds_secret) else {
            return Self::default();
        };
        let grant = match (call.kind(), cause) {
            (Kind::Tool | Kind::Shell, _) if !may_be_granted(analysed, cause) => None,
            // Every budget binds whatever else allows the call, so only a higher limit would help.
            (_, Cause::OverBudget(overrun)) => overrun.raised.clone(),
            _ => Some(Entry {
                version: call.version(),
                host: analysed.hosts.known.first().cloned(),
                within: bound_of(call).map(str::to_owned),
                ..named.clone()
            }),
        };
        let deny = (call.kind() != Kind::Acquire).then_some(named);
        Self {
            grant,
            deny,
            wider: Vec::new(),
        }
    }

    /// Adds the grants that go beyond the call itself, unless nothing may be granted.
    pub(crate) fn widen(&mut self, wider: Vec<Grant>) {
        if self.grant.is_some() && !self.raise_a_budget() {
            self.wider = wider;
        }
    }

    /// Whether "always approve" would only raise the budget of a standing yes.
    pub(crate) fn raise_a_budget(&self) -> bool {
        self.grant.as_ref().is_some_and(|it| it.budget.is_some())
    }

    /// All that "always approve" could store, narrowest first.
    pub(crate) fn grants(&self) -> Vec<Grant> {
        let exact = self.grant.clone().map(Grant::exact);
        exact
            .into_iter()
            .chain(self.wider.iter().cloned())
            .collect()
    }
}

/// The directory that a standing yes for `call` is bound to. A command that starts outside its
/// project is bound to where it starts.
fn bound_of(call: &Call) -> Option<&str> {
    match (call.tool(), call.project()) {
        (Some(tool), project) => project
            .filter(|_| !tool.files.is_empty())
            .map(Project::directory),
        (None, Some(project)) if call.cwd().is_some_and(|cwd| project.holds(cwd)) => {
            Some(project.directory())
        }
        (None, _) => call
            .shell_project
            .as_ref()
            .and(call.cwd())
            .filter(|cwd| is_absolute(cwd)),
    }
}

fn may_be_granted(analysed: &AnalysedCall, cause: &Cause) -> bool {
    let files_are_in_project = analysed.call.tool().is_none_or(|tool| {
        let project = analysed.call.project();
        tool.files
            .iter()
            .all(|file| project.is_some_and(|it| it.holds(file)))
    });
    !matches!(
        cause,
        Cause::EscalateRule(_)
            | Cause::ProtectedFile(_)
            | Cause::MayBeStopped(_)
            | Cause::MayHitFloor
    ) && cause
        .verdict()
        .is_none_or(|verdict| verdict.outcome != Risk::Catastrophic)
        && analysed
            .shell
            .as_ref()
            .is_none_or(|shell| shell.is_resolved())
        && analysed.hosts.is_single()
        && files_are_in_project
        && analysed.changed_workflow().is_none()
        && (analysed.call.shell_project.is_none() || bound_of(&analysed.call).is_some())
}

impl Offers {
    /// `policy` is today's, so that a rule written since the ask was made still guards it.
    /// `always_first` is the agent's setting.
    pub fn of(call: &Call, previews: &Previews, policy: &Policy, always_first: bool) -> Self {
        let runs_something = call.subject().is_some();
        let previews = match runs_something && !(call.remember && policy.remember) {
            true => Previews::default(),
            false => previews.clone(),
        };
        let stands_by_default = (always_first || call.vendor_request().is_some())
            && previews.grant.is_some()
            && !policy.sets_terms_for(call);
        let scopes = |entry: &Option<Entry>, stands_by_default: bool| {
            let offered = match (entry, runs_something, &call.session) {
                (None, ..) => vec![Scope::Once],
                // Enabling a server or acquiring means nothing unless it stands.
                (Some(_), false, _) => vec![Scope::Always],
                // A higher limit for one session would leave the lower one in force.
                (Some(entry), true, Some(_)) if entry.budget.is_none() => Scope::ALL.to_vec(),
                (Some(_), true, _) => vec![Scope::Once, Scope::Always],
            };
            let default = if stands_by_default && entry.is_some() {
                Scope::Always
            } else {
                offered[0]
            };
            Scopes { offered, default }
        };
        Self {
            approve: scopes(&previews.grant, stands_by_default),
            // Through a hook, a standing no to one edit would stop every edit.
            decline: scopes(&previews.deny, stands_by_default && call.harness.is_none()),
            previews,
        }
    }

    pub(crate) fn scopes(&self, decision: Choice) -> &Scopes {
        match decision {
            Choice::Approve => &self.approve,
            Choice::Decline => &self.decline,
        }
    }

    /// The entry that a standing `decision` stores.
    pub fn entry(&self, decision: Choice) -> Option<&Entry> {
        match decision {
            Choice::Approve => self.previews.grant.as_ref(),
            Choice::Decline => self.previews.deny.as_ref(),
        }
    }
}
