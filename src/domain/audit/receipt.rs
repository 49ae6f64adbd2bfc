//! What askfirst signs, so that the service that acts on a call can check who let it go.

use std::time::Duration;

use serde::Serialize;

use crate::domain::base::id::{AgentId, DecisionId};
use crate::domain::base::time::MINUTE;
use crate::domain::call::Call;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Outcome;

pub(crate) const RECEIPT_LASTS: Duration = MINUTE.saturating_mul(10);

/// The claims of a receipt. All of them follow from the decision, so a replay has the same.
#[derive(Serialize)]
pub(crate) struct Claims<'a> {
    iss: &'a str,
    aud: &'a str,
    sub: AgentId,
    jti: DecisionId,
    iat: i64,
    exp: i64,
    call: ApprovedCall<'a>,
    decided_by: Deciders<'a>,
}

#[derive(Serialize)]
struct ApprovedCall<'a> {
    /// Null for a shell command.
    tool: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<&'a str>,
    /// JSON as text, since a JWT library would round big numbers.
    args: &'a str,
    user: Option<&'a str>,
    #[serde(rename = "ref")]
    reference: Option<&'a str>,
}

#[derive(Serialize)]
struct Deciders<'a> {
    stage: Stage,
    /// Those who approved this very call. Whoever once gave a standing yes did not.
    people: &'a [String],
    user: Option<&'a str>,
    passkey: bool,
}

impl<'a> Claims<'a> {
    /// `None` unless `outcome` approves a call that names an audience.
    pub(crate) fn of(
        issuer: &'a str,
        agent: AgentId,
        call: &'a Call,
        outcome: &'a Outcome,
    ) -> Option<Self> {
        let (args, by) = (outcome.receipt_args.as_ref()?, outcome.decided_by.as_ref()?);
        let decision = outcome.decision?;
        let issued = decision.time();
        Some(Self {
            iss: issuer,
            aud: call.audience.as_deref()?,
            sub: agent,
            jti: decision,
            iat: issued.0 / 1000,
            exp: (issued + RECEIPT_LASTS).0 / 1000,
            call: ApprovedCall {
                tool: call.tool().map(|it| it.tool.as_str()),
                server: call.tool().and_then(|it| it.server.as_deref()),
                args: args.text(),
                user: call.user.as_deref(),
                reference: call.reference.as_deref(),
            },
            decided_by: Deciders {
                stage: by.stage,
                people: match (by.stage, by.voters.as_slice()) {
                    (Stage::Person, []) => by.person.as_slice(),
                    (_, voters) => voters,
                },
                user: by.user.as_deref(),
                passkey: by.passkey,
            },
        })
    }
}
