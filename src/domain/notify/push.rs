//! A browser's subscription to Web Push.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use url::Url;
use web_push_native::Auth;
use web_push_native::p256::PublicKey;

use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::keys::Secret;

/// The `keys` of a browser's `PushSubscription`, in URL-safe base64.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: Secret,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PushSubscription {
    pub endpoint: Url,
    pub keys: PushKeys,
}

impl PushKeys {
    /// What a push is encrypted to.
    pub(crate) fn read(&self) -> Result<(PublicKey, Auth), Invalid> {
        let decode = |text: &str| {
            let text = trim(text).trim_end_matches('=');
            let text = text.replace('+', "-").replace('/', "_");
            BASE64_URL_SAFE_NO_PAD.decode(text).unwrap_or_default()
        };
        let public = PublicKey::from_sec1_bytes(&decode(&self.p256dh))
            .map_err(|_| Invalid::new("keys.p256dh", "must be a P-256 public key, in base64"))?;
        let auth = <[u8; 16]>::try_from(decode(&self.auth.0))
            .map_err(|_| Invalid::new("keys.auth", "must be 16 bytes, in base64"))?;
        Ok((public, auth.into()))
    }
}
