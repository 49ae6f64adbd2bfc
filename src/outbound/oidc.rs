//! The OpenID Connect provider that people sign in through.
//!
//! Nothing is fetched until someone needs it, so the server starts and works while it is down.

use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
    CoreTokenResponse,
};
use openidconnect::{
    AccessToken, AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode,
    ClaimsVerificationError, ClientId, ClientSecret, CsrfToken, DiscoveryError, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError,
    Scope, SignatureVerificationError, SubjectIdentifier, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use url::Url;

use super::egress::{Bounds, EgressClient, SendError};
use crate::domain::accounts::identity::{Claims, OidcConfig};
use crate::domain::base::hosts::is_loopback;
use crate::domain::base::keys::Secret;
use crate::domain::base::text::shorten;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::authority::Authority;

const BOUNDS: Bounds = Bounds {
    time: Duration::from_secs(10),
    bytes: 1 << 20,
};
/// However often the sign-in page is opened, the provider is looked up at most this often.
const LOOK_UP_EVERY: Duration = Duration::from_secs(10);

const WRONG_AUDIENCE: &str = "has the wrong audience: it was not issued to this client";

/// Why the provider signed nobody in, as a clause that is safe to show.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum OidcError {
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Refused(String),
}

/// What must come back with a browser that has gone to the provider.
#[derive(Serialize, Deserialize)]
pub(crate) struct Challenge {
    pub state: Secret,
    nonce: Secret,
    verifier: Secret,
}

type Discovered = Result<Arc<CoreProviderMetadata>, OidcError>;
type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type Token =
    IdToken<Others, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

#[derive(Debug, Serialize, Deserialize)]
struct Others {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for Others {}

pub(crate) struct Provider {
    pub config: OidcConfig,
    /// What the pages call it.
    pub name: String,
    issuer: IssuerUrl,
    callback: RedirectUrl,
    http: Http,
    latest: Mutex<Option<(Timestamp, Discovered)>>,
}

impl Provider {
    pub fn new(
        config: OidcConfig,
        callback: String,
        mut private_hosts: Vec<Authority>,
    ) -> anyhow::Result<Self> {
        let is_safe =
            |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
        let issuer = IssuerUrl::new(config.issuer.clone())
            .ok()
            .filter(|it| is_safe(it.url()))
            .context(
                "--oidc-issuer must be an https address, such as https://accounts.google.com",
            )?;
        anyhow::ensure!(
            !config.issuer.contains("/.well-known/"),
            "--oidc-issuer must be the issuer itself, without /.well-known/openid-configuration"
        );
        anyhow::ensure!(
            !config.client_id.is_empty(),
            "--oidc-client-id must not be empty"
        );
        let host = issuer.url().host_str().unwrap_or_default().to_owned();
        // The operator chose this host, so it may be a private one.
        private_hosts.extend(host.parse::<Authority>());
        Ok(Self {
            name: config.name.clone().unwrap_or(host),
            callback: RedirectUrl::new(callback)?,
            http: Http(EgressClient::new(private_hosts)),
            latest: Mutex::default(),
            issuer,
            config,
        })
    }

    /// The provider's endpoints and keys, as it gave them within the last few seconds.
    pub(crate) async fn look_up(&self, now: Timestamp) -> Discovered {
        let mut latest = self.latest.lock().await;
        match &*latest {
            Some((at, found)) if (*at..*at + LOOK_UP_EVERY).contains(&now) => found.clone(),
            _ => latest.insert((now, self.discover().await)).1.clone(),
        }
    }

    async fn discover(&self) -> Discovered {
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await;
        found.map(Arc::new).map_err(|error| {
            let why = match error {
                DiscoveryError::Request(error) => error.to_string(),
                DiscoveryError::Response(status, ..) if !status.is_success() => {
                    format!(
                        "it replied with HTTP status {} when asked for its settings",
                        status.as_u16()
                    )
                }
                DiscoveryError::Validation(why) => format!(
                    "--oidc-issuer is not the name that it goes by: {}",
                    shorten(&why, 300)
                ),
                _ => "its settings are not those of an OpenID Connect provider".to_owned(),
            };
            tracing::warn!(why, "the sign-in provider cannot be used");
            OidcError::Unavailable(why)
        })
    }

    fn client(&self, metadata: &CoreProviderMetadata) -> Client {
        let id = ClientId::new(self.config.client_id.clone());
        let secret = self.config.secret.clone().map(|it| ClientSecret::new(it.0));
        CoreClient::from_provider_metadata(metadata.clone(), id, secret)
            .set_redirect_uri(self.callback.clone())
    }

    /// Where a browser goes to sign in.
    pub async fn begin(
        &self,
        choose_account: bool,
        now: Timestamp,
    ) -> Result<(Url, Challenge), OidcError> {
        let client = self.client(&*self.look_up(now).await?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let more = self
            .config
            .scopes
            .iter()
            .filter(|it| !matches!(it.as_str(), "openid" | "email"));
        let (mut url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scope(Scope::new("email".to_owned()))
            .add_scopes(more.cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        if choose_account {
            url.query_pairs_mut()
                .append_pair("prompt", self.config.prompt_to_choose());
        }
        let challenge = Challenge {
            state: Secret(state.into_secret()),
            nonce: Secret(nonce.secret().clone()),
            verifier: Secret(verifier.into_secret()),
        };
        Ok((url, challenge))
    }

    /// Trades the code that a browser brought back for claims whose token has been checked.
    pub async fn finish(
        &self,
        code: &Secret,
        challenge: &Challenge,
        now: Timestamp,
    ) -> Result<Claims, OidcError> {
        // Its keys are fetched afresh, since it may have changed them a moment ago.
        let metadata = self.discover().await?;
        let client = self.client(&metadata);
        let reply = self.trade(&metadata, code, challenge).await?;
        let token = reply
            .id_token()
            .and_then(|it| it.to_string().parse::<Token>().ok());
        let token = token.ok_or_else(|| refused("the provider sent no ID token"))?;
        let mut claims = verify(&client, &token, challenge, now)?;

        let lacks_email = !self.config.settles_email(&claims);
        if lacks_email || claims.other(&self.config.groups_claim).is_none() {
            match self
                .user_info(&client, reply.access_token(), &claims.subject)
                .await
            {
                Ok(None) => {}
                Ok(Some(info)) => {
                    // An address and its mark come from one place, and a "not verified" always counts.
                    if lacks_email && info.email.is_some() && claims.email_verified != Some(false) {
                        (claims.email, claims.email_verified) = (info.email, info.email_verified);
                    }
                    for (name, value) in info.others {
                        claims.others.entry(name).or_insert(value);
                    }
                }
                Err(error) if lacks_email => return Err(error),
                Err(error) => {
                    tracing::warn!(%error, "someone signs in without the provider's groups")
                }
            }
        }
        Ok(claims)
    }

    /// A provider lists the ways of sending a secret that any of its clients may use, and ours may be
    /// held to one. So if the first is refused, the other is tried.
    async fn trade(
        &self,
        metadata: &CoreProviderMetadata,
        code: &Secret,
        challenge: &Challenge,
    ) -> Result<CoreTokenResponse, OidcError> {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let mut ways = [AuthType::BasicAuth, AuthType::RequestBody];
        if methods.is_some_and(|it| !it.contains(&CoreClientAuthMethod::ClientSecretBasic)) {
            ways.reverse();
        }
        let mut fault = None;
        for way in ways {
            let client = self.client(metadata).set_auth_type(way);
            let traded = client
                .exchange_code(AuthorizationCode::new(code.0.clone()))
                .map_err(|_| refused("the provider has no token endpoint"))?
                .set_pkce_verifier(PkceCodeVerifier::new(challenge.verifier.0.clone()))
                .request_async(&self.http)
                .await;
            let refusal = match traded {
                Ok(reply) => return Ok(reply),
                Err(RequestTokenError::Request(error)) => {
                    return Err(OidcError::Unavailable(error.to_string()));
                }
                Err(RequestTokenError::ServerResponse(reply)) => match reply.error().as_ref() {
                    "invalid_client" | "unauthorized_client" => refused(
                        "the provider does not accept askfirst's --oidc-client-id and ASKFIRST_OIDC_SECRET, \
                         as client_secret_basic or as client_secret_post",
                    ),
                    code => {
                        let refusal = refused(&format!(
                            "the provider would not trade its code ({})",
                            shorten(code, 60)
                        ));
                        if code == "invalid_grant" {
                            return Err(fault.unwrap_or(refusal));
                        }
                        refusal
                    }
                },
                Err(_) => OidcError::Unavailable("it gave no token that could be read".to_owned()),
            };
            fault.get_or_insert(refusal);
        }
        Err(fault.unwrap_or_else(|| refused("the provider would not trade its code")))
    }

    /// Many providers leave the address or the groups out of the token, and give them only here.
    async fn user_info(
        &self,
        client: &Client,
        token: &AccessToken,
        subject: &str,
    ) -> Result<Option<Claims>, OidcError> {
        let expected = SubjectIdentifier::new(subject.to_owned());
        let Ok(request) = client.user_info(token.clone(), Some(expected)) else {
            return Ok(None);
        };
        let info: UserInfoClaims<Others, CoreGenderClaim> =
            request.request_async(&self.http).await.map_err(|_| {
                OidcError::Unavailable(
                    "its UserInfo endpoint did not describe the person who signed in".to_owned(),
                )
            })?;
        Ok(Some(Claims {
            subject: subject.to_owned(),
            email: info.email().map(|it| it.as_str().to_owned()),
            email_verified: info.email_verified(),
            others: info.additional_claims().all.clone(),
        }))
    }
}

fn refused(why: &str) -> OidcError {
    OidcError::Refused(why.to_owned())
}

fn verify(
    client: &Client,
    token: &Token,
    challenge: &Challenge,
    now: Timestamp,
) -> Result<Claims, OidcError> {
    let time = SystemTime::from(now.utc());
    let verifier = client.id_token_verifier().set_time_fn(move || time.into());
    // Other audiences are checked below, with the party that the token was issued to.
    let verifier = verifier.set_other_audience_verifier_fn(|_| true);
    let checked = token.claims(&verifier, &Nonce::new(challenge.nonce.0.clone()));
    let claims = checked.map_err(|error| {
        let fault = match error {
            ClaimsVerificationError::InvalidIssuer(_) => "names the wrong issuer",
            ClaimsVerificationError::InvalidAudience(_) => WRONG_AUDIENCE,
            ClaimsVerificationError::InvalidNonce(_) => {
                "has the wrong nonce: it belongs to another sign-in"
            }
            ClaimsVerificationError::SignatureVerification(SignatureVerificationError::NoMatchingKey) => {
                "has a signature by a key that the provider does not publish. Choose a signing key for askfirst's client there"
            }
            ClaimsVerificationError::SignatureVerification(_) => {
                "has a signature that the provider's keys do not confirm"
            }
            ClaimsVerificationError::Expired(_) => "has expired, or this server's clock is wrong",
            _ => "is of a kind that askfirst cannot check",
        };
        OidcError::Refused(format!("the ID token {fault}"))
    })?;
    let is_ours = match claims.authorized_party() {
        Some(party) => party == client.client_id(),
        None => claims.audiences().len() == 1,
    };
    if !is_ours {
        return Err(OidcError::Refused(format!("the ID token {WRONG_AUDIENCE}")));
    }
    Ok(Claims {
        subject: claims.subject().as_str().to_owned(),
        email: claims.email().map(|it| it.as_str().to_owned()),
        email_verified: claims.email_verified(),
        others: claims.additional_claims().all.clone(),
    })
}

struct Http(EgressClient);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = SendError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, SendError>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let request = request.try_into().map_err(|_| SendError::NotHttp)?;
            let received = self.0.send(request, BOUNDS).await?;
            // Authentik's key set is `{}` when it signs with the client's secret.
            let mut response = HttpResponse::new(match received.body.trim_ascii() == b"{}" {
                true => br#"{"keys":[]}"#.to_vec(),
                false => received.body,
            });
            *response.status_mut() = received.status;
            *response.headers_mut() = received.headers;
            Ok(response)
        })
    }
}
