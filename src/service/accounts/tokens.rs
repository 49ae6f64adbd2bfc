//! Personal tokens.

use serde_json::{Value, json};

use super::people::People;
use crate::domain::accounts::person::{Person, PersonalToken};
use crate::domain::audit::event::Event;
use crate::domain::base::id::TokenId;
use crate::domain::base::input;
use crate::domain::base::keys::{PERSON_TOKEN_PREFIX, Secret, digest};
use crate::domain::base::time::{DAY, Timestamp};
use crate::service::{Error, Result, access};
use crate::wire::NewToken;

pub(in crate::service) const LONGEST_LIFE: u64 = 3650 * DAY.as_secs();
/// Revoking a token follows the tokens that it made, and databases follow only so many steps.
const LONGEST_LINE: usize = 100;

impl People {
    pub async fn tokens(&self, person: &Person) -> Result<Vec<PersonalToken>> {
        Ok(self.store.tokens(person.id).await?)
    }

    /// Someone's tokens, for an admin or an auditor.
    pub(crate) async fn tokens_of(
        &self,
        by: &Person,
        holder: &Person,
    ) -> Result<Vec<PersonalToken>> {
        access::check_overseer(by)?;
        self.tokens(holder).await
    }

    /// A token that `by` may revoke, and whose it is.
    pub(crate) async fn revocable_token(
        &self,
        by: &Person,
        id: TokenId,
    ) -> Result<(Person, PersonalToken)> {
        let found = self.store.token(id).await?;
        found
            .filter(|(holder, _)| access::may_revoke_tokens(by, holder))
            .ok_or(Error::NotFound("token"))
    }

    /// `maker` is the token that asks for it, which it will not outlive. The secret is never shown again.
    pub async fn issue_token(
        &self,
        person: &Person,
        new: NewToken,
        maker: Option<PersonalToken>,
    ) -> Result<(PersonalToken, Secret)> {
        access::check_not_suspended(person)?;
        let now = self.clock.now();
        let ends = [
            expiry(&new, now)?,
            maker.as_ref().and_then(|it| it.expires_at),
        ];
        let token = PersonalToken {
            id: TokenId::generate(),
            name: input::name("name", &new.name)?,
            created_at: now,
            scope: new.scope.unwrap_or_default(),
            expires_at: ends.into_iter().flatten().min(),
            made_by: maker.map(|it| it.id),
        };
        let (person, secret) = (person.clone(), Secret::generate(PERSON_TOKEN_PREFIX));
        self.write(move |tx, _| async move {
            tx.lock_people().await?;
            let (mut maker, mut line) = (token.made_by, 1);
            while let Some(id) = maker {
                let (_, found) = tx.token(id).await?.ok_or(Error::Unauthorized)?;
                (maker, line) = (found.made_by, line + 1);
            }
            if line > LONGEST_LINE {
                return Err(Error::Conflict(format!(
                    "This token is the last of {LONGEST_LINE} that each made the next. Make a new one in the console."
                )));
            }
            tx.insert_token(person.id, &token, &digest(&secret.0)).await?;
            let summary = format!("made the personal token {}", token.name);
            let after = json!({ "token": token.name, "scope": token.scope, "expires_at": token.expires_at });
            let event = Event::own_setting(&person, summary, now);
            tx.record(event.changing(Value::Null, after));
            Ok((token, secret))
        })
        .await
    }

    /// Revokes one of the person's tokens, or for an admin anyone's, with the tokens that it made.
    pub(crate) async fn delete_token(&self, person: &Person, id: TokenId) -> Result<()> {
        let (holder, _) = self.revocable_token(person, id).await?;
        let by = person.clone();
        self.write(move |tx, now| async move {
            tx.lock_people().await?;
            let before = tx.tokens(holder.id).await?;
            if !tx.delete_token(holder.id, id).await? {
                return Err(Error::NotFound("token"));
            }
            let left = tx.tokens(holder.id).await?;
            let whose = match by.id == holder.id {
                true => String::new(),
                false => format!(" of {}", holder.email),
            };
            for token in before
                .iter()
                .filter(|it| left.iter().all(|kept| kept.id != it.id))
            {
                let summary = format!("revoked the personal token {}{whose}", token.name);
                let event = Event::setting(None, &by.email, summary, now).about(holder.id);
                tx.record(event.changing(json!({ "token": token.name }), Value::Null));
            }
            Ok(())
        })
        .await
    }
}

fn expiry(new: &NewToken, now: Timestamp) -> Result<Option<Timestamp>> {
    match (new.expires_at, new.seconds) {
        (Some(_), Some(_)) => Err(Error::invalid(
            "seconds",
            "cannot be given with `expires_at`",
        )),
        (Some(at), None)
            if !(1..=u128::from(LONGEST_LIFE) * 1000).contains(&at.since(now).as_millis()) =>
        {
            Err(Error::invalid(
                "expires_at",
                "must be in the future, and within ten years",
            ))
        }
        (None, Some(seconds)) => Ok(Some(
            now + input::seconds("seconds", seconds, 1..=LONGEST_LIFE)?,
        )),
        (at, None) => Ok(at),
    }
}
