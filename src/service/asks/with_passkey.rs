//! A yes that a passkey confirms. The check is bound to the ask, its revision and all that the answer says.

use serde_json::json;

use super::Asks;
use super::answer::Answered;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answerer::Answerer;
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::AskId;
use crate::domain::base::time::Timestamp;
use crate::service::passkeys::{Challenge, Readiness};
use crate::service::{Error, Result, RulesOwner};
use crate::wire::AnswerRequest;

/// The fields that are left out only make an answer stand, which a vote never does.
fn confirmed_text(ask: AskId, it: &AnswerRequest) -> String {
    let [args, values] = [&it.args, &it.values].map(|it| it.as_ref().map(|json| json.text()));
    let revision = it.revision.unwrap_or(1);
    json!([
        "answer",
        ask,
        revision,
        it.decision,
        it.scope,
        it.seconds,
        it.note,
        it.answer,
        args,
        values
    ])
    .to_string()
}

impl Asks {
    /// An ask keeps what it had to meet when it was made, even once that rule has gone.
    async fn passkey_asked_since(&self, ask: &Ask) -> Result<Option<Timestamp>> {
        let since = self
            .store
            .passkey_rules_since(Some(RulesOwner::Agent(ask.agent)));
        Ok(since.await?.or(Some(ask.created_at)))
    }

    pub(crate) async fn passkey_readiness(&self, person: &Person, ask: &Ask) -> Result<Readiness> {
        let since = self.passkey_asked_since(ask).await?;
        self.passkeys.readiness(person.id, since).await
    }

    pub(crate) async fn begin_passkey(
        &self,
        person: &Person,
        ask: &Ask,
        request: &AnswerRequest,
    ) -> Result<Challenge> {
        if let Some(refusal) = ask.state.refusal() {
            return Err(refusal.into());
        }
        let text = confirmed_text(ask.id, request);
        self.passkeys.begin_check(person, &text).await
    }

    /// `reply` answers a challenge that [`begin_passkey`](Self::begin_passkey) gave for the same request.
    pub(crate) async fn answer_with_passkey(
        &self,
        by: Answerer,
        ask: &Ask,
        request: AnswerRequest,
        reply: &str,
    ) -> Result<Answered> {
        let person = by.account().ok_or(Error::Unauthorized)?;
        let since = self.passkey_asked_since(ask).await?;
        let text = confirmed_text(ask.id, &request);
        match self
            .passkeys
            .check_for_rule(person, since, &text, reply)
            .await
        {
            Err(Error::Forbidden(why)) => {
                return Err(Error::NeedsPasskey {
                    why,
                    confirms: None,
                });
            }
            checked => checked?,
        }
        let by = Answerer {
            passkey: true,
            ..by
        };
        self.answer(&by, ask.id, request).await
    }
}
