//! The extractors for a pass and for a key that vouches. Every other extractor refuses both.

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;

use super::body_budget::Client;
use super::extract::bearer;
use crate::domain::accounts::pass::Pass;
use crate::domain::base::keys::{PASS_PREFIX, Secret, VOUCHING_KEY_PREFIX};
use crate::service::{Error, Result, Service, Voucher};

/// The request's bearer, if that has the shape of a pass.
pub(crate) fn pass_token(headers: &HeaderMap) -> Option<Secret> {
    let token = bearer(headers).ok()?;
    (token.starts_with(PASS_PREFIX)).then(|| Secret(token.to_owned()))
}

/// The pass with this `token`, once its request has been given room.
pub(crate) async fn admit(service: &Service, token: &Secret, parts: &Parts) -> Result<Pass> {
    let pass = service.passes.admit(token).await?;
    Client::Pass(pass.id).admit(parts).await?;
    Ok(pass)
}

/// A user's pass, or whoever else may use the route.
pub(crate) enum PassOr<T> {
    Pass(Pass),
    Other(T),
}

impl<T: FromRequestParts<Service, Rejection = Error>> FromRequestParts<Service> for PassOr<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        match pass_token(&parts.headers) {
            Some(token) => admit(service, &token, parts).await.map(Self::Pass),
            None => T::from_request_parts(parts, service).await.map(Self::Other),
        }
    }
}

impl FromRequestParts<Service> for Voucher {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let key = bearer(&parts.headers)?;
        if !key.starts_with(VOUCHING_KEY_PREFIX) {
            service.agents.authenticate(key).await?;
            return Err(Error::Forbidden(
                "This route takes a key with the role `vouch`, which an admin makes for the agent. A key that asks cannot vouch.",
            ));
        }
        let voucher = service.passes.voucher(key).await?;
        Client::Agent(voucher.agent).admit(parts).await?;
        Ok(voucher)
    }
}
