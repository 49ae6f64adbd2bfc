//! The machine's side of `askfirst login`, by RFC 8628.

use std::fs;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::IgnoredAny;
use url::form_urlencoded::Serializer;

use super::{Client, Deadline, Error, atomic_file, paths};
use crate::domain::base::keys::{Secret, digest, random_word};
use crate::wire::{DEVICE_GRANT, DeviceCodes, PollError, Polled};

/// A person is watching.
const PATIENCE: Duration = Duration::from_secs(10);
const EXPIRED: &str = "the code expired before anyone allowed this machine. Run the command again";

impl Client {
    pub(crate) async fn begin_login(&self, offer_coding: bool) -> anyhow::Result<DeviceCodes> {
        let name = gethostname::gethostname();
        let name = name.to_string_lossy();
        // Each server gets an id of its own, so that one cannot pass for this machine at another.
        let server = self.url().replace("://localhost", "://127.0.0.1");
        let id = digest(&format!("{} {server}", machine_secret()?));
        let fields = [
            ("client_id", "askfirst"),
            ("machine_name", name.trim_end_matches(".local")),
            ("machine_id", &id),
            ("offer_coding", if offer_coding { "1" } else { "0" }),
        ];
        match self.send(self.form("/device/code", &fields)).await {
            Err(Error::Unreadable {
                status: StatusCode::NOT_FOUND,
                ..
            }) => bail!(
                "the server at {} is not askfirst, or is older than release 0.3.0",
                self.url()
            ),
            codes => Ok(codes?),
        }
    }

    /// Waits for a person to allow this machine. It goes on through a restart of the server.
    pub(crate) async fn collect_key(&self, codes: &DeviceCodes) -> anyhow::Result<Secret> {
        let deadline = Deadline::after(Duration::from_secs(codes.expires_in));
        let fields = [
            ("client_id", "askfirst"),
            ("grant_type", DEVICE_GRANT),
            ("device_code", &codes.device_code.0),
        ];
        while !deadline.has_passed() {
            tokio::time::sleep(Duration::from_secs(codes.interval.max(1))).await;
            let Ok(reply) = self.form("/device/token", &fields).send().await else {
                continue;
            };
            let status = reply.status();
            match reply.json().await {
                Ok(Polled::Key { access_token, .. }) => return Ok(access_token),
                Ok(Polled::NoKey { error }) => match error {
                    PollError::AuthorizationPending => {}
                    PollError::AccessDenied => bail!("this machine was refused, so it has no key"),
                    PollError::ExpiredToken => bail!(EXPIRED),
                    PollError::InvalidGrant | PollError::UnsupportedGrantType => {
                        bail!("the server no longer knows this login. Run the command again")
                    }
                },
                Err(_) if status == StatusCode::CONFLICT => {
                    bail!("this machine's agent has too many keys. End some on the agent's page")
                }
                Err(_) => {}
            }
        }
        bail!(EXPIRED)
    }

    pub(crate) async fn end_login(&self, key: &Secret) -> Result<(), Error> {
        let request = self.form("/device/revoke", &[("token", &key.0)]);
        self.send::<IgnoredAny>(request).await.map(drop)
    }

    fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = Serializer::new(String::new()).extend_pairs(fields).finish();
        self.request(Method::POST, path)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .timeout(PATIENCE)
            .body(body)
    }
}

/// By this a server knows the machine again, and gives it the agent that it had before.
fn machine_secret() -> anyhow::Result<String> {
    let file = paths::data_directory("machine.key").context("this user has no home directory")?;
    if let Some(secret) = fs::read_to_string(&file).ok().filter(|it| it.len() >= 32) {
        return Ok(secret);
    }
    let secret = random_word();
    atomic_file::write(&file, &secret)
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(secret)
}
