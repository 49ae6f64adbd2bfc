//! Gets a credential ready to send, renewing its OAuth token once however many callers need it.
//!
//! A vendor may cancel every token if a refresh token is used twice. So renewing takes a lease in
//! the connection's row, which all replicas see, and the other callers wait for its result.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Connections, Error};
use crate::domain::base::id::ConnectionId;
use crate::domain::connections::connection::{
    Connection, Credential, Scheme, TokenEndpoint, vault,
};
use crate::outbound::oauth::{self, TokenError};
use crate::store::{StoreError, Tx};

/// Longer than a token request can take, so only a holder that has died loses its lease.
const LEASE: Duration = oauth::TIMEOUT.saturating_add(Duration::from_secs(10));

pub(in crate::service) const POLL: Duration = Duration::from_millis(50);

/// Why there is nothing to send a request with.
pub(in crate::service) enum Blocked {
    Revoked,
    /// Only a person can mend it. The text is a clause.
    NeedsPerson(Box<Connection>, String),
    /// It may work later. The text is a clause.
    ForNow(String),
}

fn needs_person(connection: &Connection, why: impl ToString) -> Blocked {
    Blocked::NeedsPerson(Box::new(connection.clone()), why.to_string())
}

impl From<StoreError> for Blocked {
    fn from(error: StoreError) -> Self {
        Error::from(error).log();
        Self::ForNow("askfirst's database is unavailable".into())
    }
}

impl Connections {
    /// The connection as it is now, with its credential. `refused` is the generation whose token
    /// the vendor has just turned down.
    pub(in crate::service) async fn usable(
        &self,
        id: ConnectionId,
        refused: Option<i64>,
    ) -> Result<(Connection, Credential), Blocked> {
        let deadline = Instant::now() + LEASE + oauth::TIMEOUT;
        let (mut stale, mut has_waited) = (refused, false);
        while Instant::now() < deadline {
            let connection = self.store.connection(id).await?.ok_or(Blocked::Revoked)?;
            let credential = self
                .credential_of(&connection)
                .map_err(|why| needs_person(&connection, why))?;
            let now = self.clock.now();
            let is_good = match (&credential.tokens, stale) {
                (None, _) => false,
                (Some(_), Some(stale)) => connection.generation != stale,
                (Some(tokens), None) => !tokens.are_due(now),
            };
            let Some(endpoint) = connection.spec.auth.token_endpoint().filter(|_| !is_good) else {
                return Ok((connection, credential));
            };
            stale = Some(connection.generation);

            let is_leased = connection.renewing_until.is_some_and(|until| now < until);
            if !is_leased && has_waited && connection.refused_at.is_some() {
                return Err(needs_person(
                    &connection,
                    "the vendor refused to give a token",
                ));
            }
            let read = connection.clone();
            let lease =
                move |tx: Tx| async move { tx.lease_renewal(&read, now, now + LEASE).await };
            if is_leased || !self.store.write(lease).await? {
                has_waited = true;
                sleep(POLL).await;
                continue;
            }
            match self.renew(&connection, endpoint, credential).await? {
                Ok(()) => {}
                Err(why @ TokenError::Refused(_)) => return Err(needs_person(&connection, why)),
                Err(why) => return Err(Blocked::ForNow(why.to_string())),
            }
        }
        Err(Blocked::ForNow("a new token did not come in time".into()))
    }

    /// Asks for new tokens, and ends the lease.
    async fn renew(
        &self,
        connection: &Connection,
        endpoint: &TokenEndpoint,
        credential: Credential,
    ) -> Result<Result<(), TokenError>, StoreError> {
        let now = self.clock.now();
        let client = oauth::Client {
            guard: &self.egress,
            endpoint,
            credential: &credential,
        };
        let refresh_token = credential
            .tokens
            .as_ref()
            .and_then(|it| it.refresh.as_ref());
        let tokens = match (connection.spec.auth.scheme(), refresh_token) {
            (Scheme::ClientCredentials, _) => client.own_token(now).await,
            (_, Some(token)) => client.refresh(token, now).await,
            (_, None) => Err(TokenError::Refused("the sign-in has run out".into())),
        };
        let renewed = tokens.map(|tokens| {
            let credential = Credential {
                tokens: Some(tokens),
                ..credential
            };
            vault::seal(&self.config.keys, &connection.binding(), &credential)
        });
        let read = connection.clone();
        self.store
            .write(move |tx| async move {
                match &renewed {
                    Ok(sealed) => tx.finish_renewal(&read, sealed).await?,
                    Err(_) => tx.abandon_renewal(&read).await?,
                }
                if let Err(TokenError::Refused(_)) = renewed {
                    tx.set_refused(&read, now).await?;
                }
                Ok(renewed.map(drop))
            })
            .await
    }
}
