//! Sends one mail over SMTP, once.

use std::fmt;
use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::extension::ClientId;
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
    /// The name to greet with. Some relays refuse an address there.
    greeting: String,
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
        let from: Mailbox = trim(from).parse().map_err(|_| {
            Invalid::new(
                "--mail-from",
                "must be an address, such as askfirst@example.org",
            )
        })?;
        let greeting = from.email.domain().to_owned();
        Ok(Self {
            url,
            from,
            greeting,
        })
    }

    /// Greets with the host of `public_url`, if that is a full name, and not with the sender's domain.
    pub(crate) fn greeting_as(self, public_url: &str) -> Self {
        let host = Url::parse(public_url)
            .ok()
            .and_then(|it| it.domain().map(str::to_owned));
        let greeting = host.filter(|it| it.contains('.')).unwrap_or(self.greeting);
        Self { greeting, ..self }
    }

    /// `id` is the same on every attempt, so that a mailbox can drop a repeat.
    pub(crate) async fn send(&self, id: &str, to: &str, mail: Mail) -> Result<(), Undelivered> {
        let to = to
            .parse()
            .map_err(|_| Undelivered::because("mail cannot be sent to that address"))?;
        let sent = format!("{} {}", mail.subject, mail.body);
        let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, to))
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .subject(mail.subject)
            .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .body(mail.body)
            .map_err(Undelivered::unwritable)?;

        self.in_time(self.transport().await?.send(message), &sent)
            .await
            .map(drop)
    }

    /// Connects and signs in, and sends nothing.
    pub(crate) async fn check(&self) -> Result<(), Undelivered> {
        match self
            .in_time(self.transport().await?.test_connection(), "")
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
            .map_err(|error| self.failure(&error, ""))?;
        Ok(builder
            .hello_name(ClientId::Domain(self.greeting.clone()))
            .build())
    }

    async fn in_time<T>(
        &self,
        exchange: impl Future<Output = Result<T, SmtpError>>,
        sent: &str,
    ) -> Result<T, Undelivered> {
        match tokio::time::timeout(TIME_LIMIT, exchange).await {
            Ok(done) => done.map_err(|error| self.failure(&error, sent)),
            Err(_) => Err(self.fault(format!(
                "did not finish within {} seconds",
                TIME_LIMIT.as_secs()
            ))),
        }
    }

    /// The server's own words, but for any that may quote what was `sent` or the password.
    fn reason(&self, error: &SmtpError, sent: &str) -> String {
        let said = std::error::Error::source(error)
            .map(ToString::to_string)
            .unwrap_or_default();
        let password =
            percent_encoding::percent_decode_str(self.url.password().unwrap_or_default());
        let secret = format!("{sent} {}", password.decode_utf8_lossy());
        let is_safe = |word: &&str| {
            let mut pieces = word.split(|c: char| !c.is_alphanumeric());
            word.len() <= 24 && pieces.all(|it| it.len() < 4 || !secret.contains(it))
        };
        let words = said
            .split_whitespace()
            .map(|it| Some(it).filter(is_safe).unwrap_or("…"));
        shorten(&visible(&Vec::from_iter(words).join(" ")), 200).to_string()
    }

    fn failure(&self, error: &SmtpError, sent: &str) -> Undelivered {
        let reason = self.reason(error, sent);
        self.fault(
            match error.status().map(|code| code.to_string()).as_deref() {
                Some(code @ ("530" | "534" | "535")) => {
                    format!("did not accept the user name and password ({code} {reason})")
                }
                Some(code) => format!("refused the message ({code} {reason})"),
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
