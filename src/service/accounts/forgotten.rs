//! A reset link for someone who has forgotten their password and cannot sign in to ask.

use std::time::Duration;

use super::Accounts;
use crate::domain::accounts::account_link::{AccountLink, Purpose};
use crate::domain::accounts::person::{self, Person};
use crate::domain::audit::event::{Event, actor};
use crate::domain::base::time::HOUR;
use crate::service::{Error, Result};
use crate::store::{Db, Tx};

const LINK_LASTS: Duration = HOUR;
/// Anyone can ask, so this bounds the mail that one person gets in that time.
const MAX_LINKS: u32 = 3;

impl Accounts {
    pub(crate) fn mails_reset_links(&self) -> bool {
        self.config.mail.is_some() && self.config.takes_passwords()
    }

    /// Mails a reset link if `email` has an account. Nothing in the result says whether it has.
    pub(crate) async fn forgot_password(&self, email: &str) -> Result<()> {
        if !self.mails_reset_links() {
            return Err(Error::NotFound("page"));
        }
        let email = person::email("email", email)?;
        // The rest is done after the reply, whose time would otherwise tell.
        let found = self.store.person_by_email(&email).await?;
        if found.is_some() {
            let this = self.clone();
            self.tasks.spawn(async move {
                this.mail_reset_link(email)
                    .await
                    .unwrap_or_else(|error| error.log());
            });
        }
        Ok(())
    }

    /// It ends no earlier link, so a stranger cannot spoil the one that the person is about to use.
    async fn mail_reset_link(&self, email: String) -> Result<()> {
        if self.due_a_link(&self.store, &email).await?.is_none() {
            return Ok(());
        }
        let this = self.clone();
        let issue = move |tx: Tx| async move {
            tx.lock_people().await?;
            let Some(person) = this.due_a_link(&tx, &email).await? else {
                return Ok(());
            };
            let now = this.clock.now();
            let summary = format!("asked for a reset link to be mailed to {email}");
            let mut event = Event::setting(None, actor::UNKNOWN, summary, now).about(person.id);
            event.detail.actor = event.detail.person.take();
            tx.record(event);
            let link = AccountLink {
                expires_at: now + LINK_LASTS,
                ..AccountLink::for_person(Purpose::Reset, &person, now)
            };
            this.issue(&tx, &link, Some(person.id)).await.map(drop)
        };
        self.store.write(issue).await
    }

    /// The person with this address, if they may be sent another link.
    async fn due_a_link(&self, db: &Db, email: &str) -> Result<Option<Person>> {
        // An account without a password signs in at the provider, which a mail must not get round.
        let found = db.person_by_email(email).await?;
        let Some((person, _)) = found.filter(|(it, hash)| !it.suspended && !hash.is_empty()) else {
            return Ok(None);
        };
        let live = db.own_reset_links(person.id, self.clock.now()).await?;
        Ok((live < MAX_LINKS).then_some(person))
    }
}
