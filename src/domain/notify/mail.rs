//! What a mail says. It is plain text, and no link in it decides anything.

use crate::domain::accounts::account_link::{AccountLink, Purpose};

pub(crate) struct Mail {
    /// One line.
    pub subject: String,
    pub body: String,
}

impl Mail {
    /// The mail that carries `url`, which is the link of `pass`.
    pub(crate) fn with_link(pass: &AccountLink, url: &str) -> Self {
        let (subject, opening, closing) = match pass.purpose {
            Purpose::Reset => (
                "Choose a new password for askfirst",
                "Open this link to choose a new password for askfirst:",
                "If you did not ask for it, ignore this mail. Your password has not changed.",
            ),
            _ => (
                "You are invited to askfirst",
                "You are invited to askfirst, where AI agents ask a person before they act. Open this link to join:",
                "If you do not want to join, ignore this mail.",
            ),
        };
        let end = pass.expires_at.utc();
        let until = format!(
            "{} at {:02}:{:02} UTC",
            end.date(),
            end.hour(),
            end.minute()
        );
        Self {
            subject: subject.to_owned(),
            body: format!("{opening}\n\n{url}\n\nIt works once, until {until}.\n{closing}\n"),
        }
    }
}
