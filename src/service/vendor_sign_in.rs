//! Signing in at a vendor with OAuth 2. Nothing is approved or changed until a token has come back.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::Choice;
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::base::id::{AskId, ConnectionId, PersonId};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::MINUTE;
use crate::domain::connections::connection::vault::{self, Binding};
use crate::domain::connections::connection::{Auth, Connection, Credential, Spec, Tokens};
use crate::outbound::egress::EgressClient;
use crate::outbound::oauth::{self, Consent};
use crate::service::asks::Asks;
use crate::service::connections::manage::check_unconnected;
use crate::service::connections::{Connections, spec_to_enter};
use crate::service::{Answered, Clock, Config, Error, Result, access};
use crate::store::Store;
use crate::wire::{AnswerRequest, CredentialInput};

/// Where a vendor sends the person back to.
pub(crate) const CALLBACK_PATH: &str = "/oauth/callback";

const SIGN_IN_LASTS: Duration = MINUTE.saturating_mul(15);

/// What the token is for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Purpose {
    Approve { ask: AskId, note: Option<String> },
    Add(Box<Spec>),
    Renew(ConnectionId),
}

/// What the vendor sent the person back with.
pub struct Returned {
    pub state: Secret,
    /// Absent if the person said no there, or the vendor did.
    pub code: Option<Secret>,
    /// The network address of their browser.
    pub address: IpAddr,
}

pub enum SignedIn {
    Answered(Box<Answered>),
    Connected(Box<Connection>),
    /// The vendor gives a lasting token only if it is told to ask for consent, so the person's
    /// browser goes there once more. Nothing has changed yet.
    Again(Url),
    /// No token came, so nothing has changed. `why` is a clause.
    Failed {
        purpose: Purpose,
        why: String,
        /// The OAuth client that was tried.
        client_id: Option<String>,
    },
}

/// What is kept, encrypted, while the person is away.
#[derive(Serialize, Deserialize)]
struct Begun {
    purpose: Purpose,
    spec: Spec,
    client: Credential,
    verifier: Secret,
    #[serde(default)]
    consent: Consent,
}

#[derive(Clone)]
pub struct VendorSignIns {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) egress: Arc<EgressClient>,
    pub(super) connections: Arc<Connections>,
    pub(super) asks: Arc<Asks>,
}

impl VendorSignIns {
    /// The redirect URI to register with vendors.
    fn callback_url(&self) -> Result<Url> {
        let url = self.config.public_url.absolute(CALLBACK_PATH);
        url.parse()
            .map_err(|fault| Error::Internal(anyhow::Error::new(fault)))
    }

    /// Gives the address at the vendor that the person's browser goes to next.
    pub async fn begin_sign_in(
        &self,
        person: &Person,
        purpose: Purpose,
        typed: &CredentialInput,
    ) -> Result<Url> {
        let (owner, spec) = self.target_of(person, &purpose).await?;
        let existing = self.store.connection_to(owner, &spec.vendor).await?;
        self.connections.check_spec(&spec, existing.as_ref())?;
        let client = self
            .connections
            .read_credential(&spec, existing.as_ref(), Some(typed))?;
        self.send_to_vendor(person, purpose, spec, client, None)
            .await
    }

    /// `consent` is absent on a first attempt.
    async fn send_to_vendor(
        &self,
        person: &Person,
        purpose: Purpose,
        spec: Spec,
        client: Credential,
        consent: Option<Consent>,
    ) -> Result<Url> {
        let Auth::Oauth2 {
            authorize_url,
            endpoint,
        } = &spec.auth
        else {
            return Err(Error::invalid(
                "auth.scheme",
                "is not oauth2, so there is nowhere to sign in",
            ));
        };
        let consent = consent.unwrap_or_else(|| Consent::at_first(authorize_url, endpoint));
        let oauth::Authorization {
            url,
            state,
            verifier,
        } = oauth::Client {
            guard: &self.egress,
            endpoint,
            credential: &client,
        }
        .authorize_with(authorize_url, &self.callback_url()?, consent);

        let (hash, person) = (digest(&state.0), person.id);
        let until = self.clock.now() + SIGN_IN_LASTS;
        let begun = Begun {
            purpose,
            spec,
            client,
            verifier,
            consent,
        };
        let sealed = vault::seal(&self.config.keys, &Binding::sign_in(&hash, person), &begun);
        self.store
            .write(move |tx| async move {
                tx.insert_vendor_sign_in(&hash, person, &sealed, until)
                    .await
            })
            .await?;
        Ok(url)
    }

    /// Trades the code for tokens, and with them does what the sign-in was begun for.
    pub async fn finish_sign_in(&self, person: &Person, returned: Returned) -> Result<SignedIn> {
        let Begun {
            purpose,
            spec,
            client,
            verifier,
            consent,
        } = self.take_begun(person.id, &returned.state).await?;
        // The ask may have been answered, or the connection revoked, while the person was away.
        let (owner, _) = self.target_of(person, &purpose).await?;
        let failed = |why: String| SignedIn::Failed {
            purpose: purpose.clone(),
            why,
            client_id: client.username.clone(),
        };
        let (Some(code), Some(endpoint)) = (&returned.code, spec.auth.token_endpoint()) else {
            return Ok(failed("access was not granted there".into()));
        };
        let oauth = oauth::Client {
            guard: &self.egress,
            endpoint,
            credential: &client,
        };
        let (callback, now) = (self.callback_url()?, self.clock.now());
        let tokens = match oauth.redeem(code, &verifier, &callback, now).await {
            Ok(tokens) => tokens,
            Err(why) => return Ok(failed(why.to_string())),
        };
        let existing = self.store.connection_to(owner, &spec.vendor).await?;
        let kept = existing
            .as_ref()
            .and_then(|it| self.refresh_token_for(it, &client));
        let will_lapse = tokens.refresh.is_none()
            && tokens.renew_at.is_some()
            && (kept.is_none() || existing.is_some_and(|it| it.refused_at.is_some()));
        if will_lapse && consent == Consent::IfNeeded {
            let again = self.send_to_vendor(person, purpose, spec, client, Some(Consent::Demanded));
            return Ok(SignedIn::Again(again.await?));
        }
        // Google gives a refresh token only the first time that a person consents.
        let tokens = Tokens {
            refresh: tokens.refresh.or(kept),
            ..tokens
        };
        let credential = CredentialInput {
            secret: client.secret.unwrap_or_default(),
            username: client.username,
            tokens: Some(tokens),
        };
        Ok(match purpose {
            Purpose::Approve { ask, note } => {
                let yes = AnswerRequest {
                    note,
                    credential: Some(credential),
                    ..AnswerRequest::new(Choice::Approve)
                };
                let by = Answerer::person(person, Via::Card, Some(returned.address));
                SignedIn::Answered(Box::new(self.asks.answer(&by, ask, yes).await?))
            }
            Purpose::Add(_) => SignedIn::Connected(Box::new(
                self.connections
                    .add_connection(person, spec, Some(credential))
                    .await?,
            )),
            Purpose::Renew(id) => SignedIn::Connected(Box::new(
                self.connections
                    .renew_credential(person, id, credential)
                    .await?,
            )),
        })
    }

    /// The stored refresh token, if it was given to `client`.
    fn refresh_token_for(&self, connection: &Connection, client: &Credential) -> Option<Secret> {
        let stored = self.connections.credential_of(connection).ok()?;
        let is_same_client = stored.username == client.username;
        stored.tokens.filter(|_| is_same_client)?.refresh
    }

    async fn take_begun(&self, person: PersonId, state: &Secret) -> Result<Begun> {
        let (hash, now) = (digest(&state.0), self.clock.now());
        let binding = Binding::sign_in(&hash, person);
        let sealed = self
            .store
            .write(move |tx| async move { tx.take_vendor_sign_in(&hash, person, now).await })
            .await?;
        sealed.and_then(|it| vault::open(&self.config.keys, &binding, &it).ok()).ok_or(Error::Forbidden(
            "This sign-in was already used, took too long, or was begun by someone else. Opening it has changed nothing.",
        ))
    }

    /// Whose connection the token would be for, and what that connection is.
    async fn target_of(&self, person: &Person, purpose: &Purpose) -> Result<(PersonId, Spec)> {
        let ask = match purpose {
            Purpose::Add(spec) => {
                check_unconnected(&self.store, person.id, spec).await?;
                return Ok((person.id, Spec::clone(spec)));
            }
            Purpose::Renew(id) => {
                let connection = self.connections.connection(person, *id).await?;
                return Ok((connection.owner, connection.spec));
            }
            Purpose::Approve { ask, .. } => self.asks.show(person.viewer(), *ask).await?.ask,
        };
        if let Some(refusal) = ask.state.refusal() {
            return Err(refusal.into());
        }
        let owner = access::agent_seen_by(&self.store, person, ask.agent)
            .await?
            .owner;
        access::check_connection_manager(person, owner)?;
        Ok((owner, spec_to_enter(&self.store, owner, &ask.call).await?))
    }
}
