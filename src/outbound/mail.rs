//! Sends one mail over SMTP, once.

use std::fmt;
use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::Error as SmtpError;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use url::Url;

use super::notify::Undelivered;
use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::text::{shorten, visible};
use crate::domain::notify::mail::Mail;

/// For the whole exchange.
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct MailConfig {
    /// As lettre reads it. It may hold a password.
    url: Url,
    from: Mailbox,
}

impl MailConfig {
    /// `smtp://` must upgrade with STARTTLS, unless the URL ends in `?tls=none`.
    pub fn new(url: &str, from: &str) -> Result<Self, Invalid> {
        let refuse = |problem| Invalid::new("--smtp-url", problem);
        let mut url = Url::parse(trim(url))
            .ok()
            .filter(|it| it.has_host() && it.fragment().is_none())
            .filter(|it| matches!(it.scheme(), "smtp" | "smtps"))
            .ok_or(refuse(
                "must be like smtp://user:password@host:587 or smtps://host, with any / ? # or @ in the password percent-encoded",
            ))?;
        let query = match (url.scheme(), url.query()) {
            ("smtp", None | Some("tls=required")) => Some("tls=required"),
            ("smtp", Some("tls=none")) if url.password().is_some() => {
                return Err(refuse(
                    "must not have both a password and tls=none, which would send it unencrypted",
                ));
            }
            ("smtp", Some("tls=none")) | ("smtps", None) => None,
            _ => return Err(refuse("may have no query, except tls=none after smtp://")),
        };
        url.set_query(query);
        let from = trim(from).parse().map_err(|_| {
            Invalid::new(
                "--mail-from",
                "must be an address, such as askfirst@example.org",
            )
        })?;
        Ok(Self { url, from })
    }

    /// `id` is the same on every attempt, so that a mailbox can drop a repeat.
    pub(crate) async fn send(&self, id: &str, to: &str, mail: Mail) -> Result<(), Undelivered> {
        let to = to
            .parse()
            .map_err(|_| Undelivered::because("mail cannot be sent to that address"))?;
        let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, to))
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .subject(mail.subject)
            .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .body(mail.body)
            .map_err(|_| Undelivered::because("the message could not be written"))?;

        self.in_time(self.transport().await?.send(message))
            .await
            .map(drop)
    }

    /// Connects and signs in, and sends nothing.
    pub(crate) async fn check(&self) -> Result<(), Undelivered> {
        match self
            .in_time(self.transport().await?.test_connection())
            .await?
        {
            true => Ok(()),
            false => Err(self.fault("hung up".to_owned())),
        }
    }

    /// This reads the system's certificates.
    async fn transport(&self) -> Result<AsyncSmtpTransport<Tokio1Executor>, Undelivered> {
        let url = self.url.clone();
        let prepare = move || AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str());
        let builder = tokio::task::spawn_blocking(prepare)
            .await
            .map_err(|_| Undelivered::because("TLS could not be set up on this machine"))?
            .map_err(|error| self.failure(&error))?;
        Ok(builder.build())
    }

    async fn in_time<T>(
        &self,
        exchange: impl Future<Output = Result<T, SmtpError>>,
    ) -> Result<T, Undelivered> {
        match tokio::time::timeout(TIME_LIMIT, exchange).await {
            Ok(done) => done.map_err(|error| self.failure(&error)),
            Err(_) => Err(self.fault(format!(
                "did not finish within {} seconds",
                TIME_LIMIT.as_secs()
            ))),
        }
    }

    /// A server's own words may quote the message, so only its code is passed on.
    fn failure(&self, error: &SmtpError) -> Undelivered {
        self.fault(
            match error.status().map(|code| code.to_string()).as_deref() {
                Some(code @ ("530" | "534" | "535")) => {
                    format!("did not accept the user name and password ({code})")
                }
                Some(code) => format!("refused the message ({code})"),
                None if error.is_response() => "gave a reply that is not SMTP".to_owned(),
                None => format!(
                    "could not be used ({})",
                    shorten(&visible(&error.to_string()), 160)
                ),
            },
        )
    }

    fn fault(&self, clause: String) -> Undelivered {
        let host = self.url.host_str().unwrap_or_default();
        Undelivered::because(format!("the mail server {host} {clause}"))
    }
}

impl fmt::Debug for MailConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MailConfig(..)")
    }
}
