//! Gets tokens from a vendor's OAuth 2 server.

mod consent;
mod reply;

use std::pin::Pin;
use std::time::Duration;

use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use url::Url;

pub(crate) use self::consent::Consent;
use super::egress::{Bounds, EgressClient, SendError};
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::{
    Blanker, ClientAuth, Credential, TokenEndpoint, Tokens,
};

/// How long a token request may take.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);

const BOUNDS: Bounds = Bounds {
    time: TIMEOUT,
    bytes: 64 << 10,
};

/// Why no token came, as a clause. The server's prose is left out, as it may echo a secret.
#[derive(Debug, Clone, thiserror::Error)]
pub enum TokenError {
    /// Only a person can mend this.
    #[error("the vendor refused to give a token ({0})")]
    Refused(String),
    #[error("the vendor's token endpoint gave no token that could be read")]
    Unreadable,
    /// It may work later.
    #[error("the vendor could not give a token just now ({0})")]
    Unavailable(String),
    #[error("no token could be got, since {0}")]
    Send(#[from] SendError),
}

/// A sign-in that has begun.
pub struct Authorization {
    /// Where the person's browser goes.
    pub url: Url,
    pub state: Secret,
    pub verifier: Secret,
}

/// One OAuth client at one vendor.
pub struct Client<'a> {
    pub guard: &'a EgressClient,
    pub endpoint: &'a TokenEndpoint,
    pub credential: &'a Credential,
}

type Configured =
    BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;
type TokenReply = Result<BasicTokenResponse, RequestTokenError<TokenError, BasicErrorResponse>>;

impl Client<'_> {
    fn configured(&self) -> Configured {
        let id = self.credential.username.clone().unwrap_or_default();
        let client = BasicClient::new(ClientId::new(id))
            .set_token_uri(TokenUrl::from_url(self.endpoint.token_url.clone()))
            .set_auth_type(match self.endpoint.client_auth {
                ClientAuth::Basic => AuthType::BasicAuth,
                ClientAuth::Body => AuthType::RequestBody,
            });
        match &self.credential.secret {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret.0.clone())),
            None => client,
        }
    }

    fn scopes(&self) -> impl Iterator<Item = Scope> {
        self.endpoint.scopes.iter().cloned().map(Scope::new)
    }

    pub(crate) fn authorize_with(
        &self,
        authorize_url: &Url,
        callback: &Url,
        consent: Consent,
    ) -> Authorization {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let client = self
            .configured()
            .set_auth_uri(AuthUrl::from_url(authorize_url.clone()))
            .set_redirect_uri(RedirectUrl::from_url(callback.clone()));
        let mut request = client
            .authorize_url(CsrfToken::new_random)
            .add_scopes(self.scopes())
            .set_pkce_challenge(challenge);
        if consent == Consent::Demanded {
            request = request.add_extra_param("prompt", "consent");
        }
        let (url, state) = request.url();
        Authorization {
            url,
            state: Secret(state.into_secret()),
            verifier: Secret(verifier.into_secret()),
        }
    }

    /// Trades the code that a sign-in brought back.
    pub(crate) async fn redeem(
        &self,
        code: &Secret,
        verifier: &Secret,
        callback: &Url,
        now: Timestamp,
    ) -> Result<Tokens, TokenError> {
        let client = self
            .configured()
            .set_redirect_uri(RedirectUrl::from_url(callback.clone()));
        let request = client
            .exchange_code(AuthorizationCode::new(code.0.clone()))
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.0.clone()));
        tokens(request.request_async(self).await, now)
    }

    pub(crate) async fn refresh(
        &self,
        token: &Secret,
        now: Timestamp,
    ) -> Result<Tokens, TokenError> {
        let (client, old) = (self.configured(), RefreshToken::new(token.0.clone()));
        let request = client.exchange_refresh_token(&old);
        let mut new = tokens(request.request_async(self).await, now)?;
        // A vendor that does not rotate refresh tokens sends none.
        new.refresh.get_or_insert_with(|| token.clone());
        Ok(new)
    }

    /// A token for the client itself.
    pub(crate) async fn own_token(&self, now: Timestamp) -> Result<Tokens, TokenError> {
        let client = self.configured();
        let request = client
            .exchange_client_credentials()
            .add_scopes(self.scopes());
        tokens(request.request_async(self).await, now)
    }
}

/// The library reads only what the standard describes, so it is given the reply in that form.
impl<'c> AsyncHttpClient<'c> for Client<'_> {
    type Error = TokenError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, TokenError>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let (guard, mut blanker) = (self.guard, Blanker::default());
        blanker.learn(self.credential.secrets());
        Box::pin(async move {
            let request = request.try_into().map_err(|_| SendError::NotHttp)?;
            let received = guard.send(request, BOUNDS).await?;
            reply::as_standard(&received, &blanker).map(HttpResponse::new)
        })
    }
}

fn tokens(reply: TokenReply, now: Timestamp) -> Result<Tokens, TokenError> {
    match reply {
        Ok(reply) => Ok(Tokens {
            access: Secret(reply.access_token().secret().clone()),
            refresh: reply.refresh_token().map(|it| Secret(it.secret().clone())),
            renew_at: reply.expires_in().map(|it| Tokens::renewal_time(now, it)),
        }),
        Err(RequestTokenError::Request(error)) => Err(error),
        Err(_) => Err(TokenError::Unreadable),
    }
}
