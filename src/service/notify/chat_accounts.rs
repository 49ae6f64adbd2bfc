//! Linking a person's chat account, and unlinking it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Notices;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::notify::chat::{
    CODE_LASTS, ChatAccount, ChatProvider, ChatUser, Command, PendingLink, new_code,
};
use crate::service::{Error, Result};
use crate::store::Tx;
use crate::wire::NewChannel;

/// How far a person is with linking their account at one service.
pub(crate) struct ChatLink {
    pub provider: ChatProvider,
    pub account: Option<ChatAccount>,
    pub pending: Option<PendingLink>,
}

/// A new code, as the ways to send it.
#[derive(Serialize, Deserialize)]
pub(crate) struct LinkCode {
    pub provider: ChatProvider,
    pub command: String,
    pub url: Option<String>,
}

impl Notices {
    pub(crate) async fn chat_accounts(&self, person: &Person) -> Result<Vec<ChatAccount>> {
        Ok(self.store.chat_accounts_of(person.id).await?)
    }

    /// One for each service that is set up, or that the person is still linked to.
    pub(crate) async fn chat_links(&self, person: &Person) -> Result<Vec<ChatLink>> {
        let (accounts, mut links) = (self.chat_accounts(person).await?, Vec::new());
        for &provider in ChatProvider::ALL {
            let account = accounts.iter().find(|it| it.provider == provider).cloned();
            if account.is_some() || self.chat(provider).is_some() {
                let pending = self
                    .store
                    .pending_link(person.id, provider, self.clock.now())
                    .await?;
                links.push(ChatLink {
                    provider,
                    account,
                    pending,
                });
            }
        }
        Ok(links)
    }

    /// Makes the code that the person sends from their chat account. It replaces any earlier one.
    pub(crate) async fn begin_chat_link(
        &self,
        person: &Person,
        provider: ChatProvider,
    ) -> Result<LinkCode> {
        let chat = self.chat(provider).ok_or(Error::NotFound("chat service"))?;
        let code = new_code();
        let (id, hash, until) = (person.id, digest(&code.0), self.clock.now() + CODE_LASTS);
        let keep = move |tx: Tx| async move {
            tx.lock_people().await?;
            if tx.chat_account_of(id, provider).await?.is_some() {
                let name = provider.name();
                return Err(Error::Conflict(format!(
                    "You have linked a {name} account already. Unlink it first."
                )));
            }
            Ok(tx.set_chat_code(id, provider, &hash, until).await?)
        };
        self.store.write(keep).await?;
        Ok(LinkCode {
            provider,
            command: provider.command(&format!("link {}", code.0)),
            url: chat.link_that_sends(&code).await,
        })
    }

    /// Links the account `user_id`, which must be the one that sent the person's code. With
    /// `with_channel`, asks are sent to it from now on, with their arguments.
    pub(crate) async fn confirm_chat_link(
        &self,
        person: &Person,
        provider: ChatProvider,
        user_id: String,
        with_channel: bool,
    ) -> Result<()> {
        let (notices, person, now) = (self.clone(), person.clone(), self.clock.now());
        let link = move |tx: Tx| async move {
            tx.lock_people().await?;
            let linked = tx.chat_account_of(person.id, provider).await?;
            if linked.is_some_and(|it| it.user.id == user_id) {
                return Ok(());
            }
            let pending = tx.pending_link(person.id, provider, now).await?;
            let Some(user) = pending
                .and_then(|it| it.sender)
                .filter(|it| it.id == user_id)
            else {
                return Err(Error::Conflict(
                    "That code has expired or was replaced, so nothing was linked. Start again."
                        .to_owned(),
                ));
            };
            let account = ChatAccount {
                person: person.id,
                provider,
                user,
                linked_at: now,
            };
            if !tx.insert_chat_account(&account).await? {
                return Err(Error::Conflict(format!(
                    "That {} account is linked to someone else.",
                    provider.name()
                )));
            }
            tx.delete_chat_code(person.id, provider).await?;
            tx.record(
                notices
                    .link_event(&person, "linked", &account)
                    .changing(Value::Null, shown(&account)),
            );
            if with_channel {
                let new = NewChannel {
                    kind: provider.channel_type(),
                    url: Secret::default(),
                    to: None,
                    group: None,
                    token: None,
                    keys: None,
                    include_args: Some(true),
                };
                notices.add_channel(&tx, &person, new).await?;
            }
            Ok(())
        };
        self.store.write(link).await
    }

    pub(crate) async fn cancel_chat_link(
        &self,
        person: &Person,
        provider: ChatProvider,
    ) -> Result<()> {
        let id = person.id;
        self.store
            .write(move |tx| async move { Ok(tx.delete_chat_code(id, provider).await?) })
            .await
    }

    /// Also removes the channels that sent to that account.
    pub(crate) async fn unlink_chat_account(
        &self,
        person: &Person,
        provider: ChatProvider,
    ) -> Result<()> {
        let (notices, person) = (self.clone(), person.clone());
        let unlink = move |tx: Tx| async move {
            tx.lock_people().await?;
            match tx.chat_account_of(person.id, provider).await? {
                Some(account) => notices.unlink(&tx, &person, &account).await,
                None => Ok(()),
            }
        };
        self.store.write(unlink).await
    }

    /// Ends the links that are half made too, and gives how many were whole.
    pub(in crate::service) async fn unlink_all_chat_accounts(
        &self,
        tx: &Tx,
        person: &Person,
    ) -> Result<usize> {
        for provider in ChatProvider::ALL {
            tx.delete_chat_code(person.id, *provider).await?;
        }
        let accounts = tx.chat_accounts_of(person.id).await?;
        for account in &accounts {
            self.unlink(tx, person, account).await?;
        }
        Ok(accounts.len())
    }

    async fn unlink(&self, tx: &Tx, person: &Person, account: &ChatAccount) -> Result<()> {
        tx.delete_chat_account(person.id, account.provider).await?;
        let event = self.link_event(person, "unlinked", account);
        tx.record(event.changing(shown(account), Value::Null));
        for channel in tx.channels_of(person.id).await? {
            let is_own = channel
                .destination(&self.config.keys)
                .is_some_and(|it| it.is_owner());
            if is_own && channel.kind == account.provider.channel_type() {
                tx.delete_channel(channel.id).await?;
                tx.record(self.channel_event(person, false, &channel));
            }
        }
        Ok(())
    }

    pub(super) async fn person_in_chat(
        &self,
        provider: ChatProvider,
        user: &ChatUser,
    ) -> Result<Option<Person>> {
        Ok(match self.store.chat_account(provider, &user.id).await? {
            Some(account) => self.store.person(account.person).await?,
            None => None,
        })
    }

    /// Does what `user` typed to the bot, and gives what to tell them.
    pub(super) async fn obey(
        &self,
        provider: ChatProvider,
        user: ChatUser,
        command: Command,
    ) -> Result<String> {
        Ok(match (self.person_in_chat(provider, &user).await?, command) {
            (Some(person), Command::Unlink) => {
                self.unlink_chat_account(&person, provider).await?;
                format!("This account is no longer linked to {}.", person.email)
            }
            (Some(person), _) => format!(
                "This account is linked to {}. To end that, send {}",
                person.email,
                provider.command("unlink")
            ),
            (None, Command::Link(code)) => self.take_code(provider, user, &code).await?,
            (None, _) => "This account is not linked. Sign in to askfirst, and get a code under Settings, then Channels.".to_owned(),
        })
    }

    async fn take_code(
        &self,
        provider: ChatProvider,
        user: ChatUser,
        code: &Secret,
    ) -> Result<String> {
        let (hash, now, id) = (digest(&code.0), self.clock.now(), user.id.clone());
        let claim =
            move |tx: Tx| async move { tx.claim_chat_code(provider, &hash, &user, now).await };
        let owner = match self.store.write(claim).await? {
            Some(owner) => self.store.person(owner).await?,
            None => None,
        };
        Ok(match owner {
            Some(owner) => format!(
                "Now go back to askfirst, and confirm that the account with the ID {id} is yours. It will then answer as {}.",
                owner.email
            ),
            None => "That code is wrong, has expired, or was sent by another account. Get a new one in askfirst.".to_owned(),
        })
    }

    fn link_event(&self, person: &Person, verb: &str, account: &ChatAccount) -> Event {
        let summary = format!("{verb} their {} account", account.provider.name());
        Event::own_setting(person, summary, self.clock.now())
    }
}

fn shown(account: &ChatAccount) -> Value {
    json!({ "provider": account.provider, "user_id": account.user.id, "user_name": account.user.name })
}
