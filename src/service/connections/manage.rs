//! Puts credentials into the vault, and keeps them under the current key.

use serde_json::{Value, json};

use super::settle::settle;
use super::{Connections, Error, Result, managed};
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::id::{AskId, ConnectionId, PersonId};
use crate::domain::connections::connection::vault::{self, Binding};
use crate::domain::connections::connection::{Connection, Credential, Scheme, Spec};
use crate::store::{ConnectionRow, Db, Tx};
use crate::wire::{ConnectionChanges, CredentialInput};

impl Connections {
    pub(crate) async fn add_connection(
        &self,
        person: &Person,
        spec: Spec,
        credential: Option<CredentialInput>,
    ) -> Result<Connection> {
        let (this, by, owner) = (self.clone(), person.clone(), person.id);
        self.locks
            .with_agents(Some(owner), move |tx, agents| async move {
                check_unconnected(&tx, owner, &spec).await?;
                let connection = this.enter(&tx, owner, spec, &by, credential, None).await?;
                settle(&agents, &by, &connection).await?;
                Ok(connection)
            })
            .await
    }

    pub(crate) async fn change_connection(
        &self,
        person: &Person,
        id: ConnectionId,
        changes: ConnectionChanges,
    ) -> Result<Connection> {
        let (person, now) = (person.clone(), self.clock.now());
        self.store
            .write(move |tx| async move {
                let mut connection = managed(&person, tx.connection(id).await?)?;
                let before = connection.spec.all_writes;
                if let Some(after) = changes.all_writes.filter(|it| *it != before) {
                    connection.spec.all_writes = after;
                    tx.set_spec(id, &connection.spec).await?;
                    let summary = format!("changed the connection {}", connection.spec.name);
                    let event =
                        Event::setting(None, &person.email, summary, now).about(connection.owner);
                    tx.record(event.changing(
                        json!({ "all_writes": before }),
                        json!({ "all_writes": after }),
                    ));
                }
                Ok(connection)
            })
            .await
    }

    /// Replaces the credential, which also answers every agent that is asking for it.
    pub(crate) async fn renew_credential(
        &self,
        person: &Person,
        id: ConnectionId,
        credential: CredentialInput,
    ) -> Result<Connection> {
        let owner = self.connection(person, id).await?.owner;
        let (this, by, credential) = (self.clone(), person.clone(), Some(credential));
        self.locks
            .with_agents(Some(owner), move |tx, agents| async move {
                let spec = managed(&by, tx.connection(id).await?)?.spec;
                if spec.auth.scheme() == Scheme::None {
                    return Err(Error::invalid(
                        "credential",
                        "is not used: the scheme is none",
                    ));
                }
                let connection = this.enter(&tx, owner, spec, &by, credential, None).await?;
                settle(&agents, &by, &connection).await?;
                Ok(connection)
            })
            .await
    }

    /// Refuses a connection that could never be used, or that would lead an existing one, with all
    /// that was approved for it, somewhere else.
    pub(in crate::service) fn check_spec(
        &self,
        spec: &Spec,
        existing: Option<&Connection>,
    ) -> Result<()> {
        for (field, url) in spec.endpoints() {
            self.egress
                .check(url)
                .map_err(|why| Error::invalid(field, format!("is refused: {why}")))?;
        }
        match existing {
            Some(existing) if !existing.spec.leads_as(spec) => Err(Error::Conflict(format!(
                "{} is already connected, with other hosts, base URL, scheme or headers. Use it as it \
                 is, choose another short name, or have its owner revoke it first.",
                spec.vendor
            ))),
            _ => Ok(()),
        }
    }

    /// What a person typed, checked. Where they left the user name or an OAuth client's secret
    /// blank, the stored one stays.
    pub(in crate::service) fn read_credential(
        &self,
        spec: &Spec,
        existing: Option<&Connection>,
        typed: Option<&CredentialInput>,
    ) -> Result<Credential> {
        let stored = existing.and_then(|it| self.credential_of(it).ok());
        let secret = typed.map_or("", |it| &it.secret.0);
        let username = typed.and_then(|it| it.username.as_deref());
        Ok(Credential::entered(
            &spec.auth,
            secret,
            username,
            stored.unwrap_or_default(),
        )?)
    }

    /// Makes the connection that `spec` describes, or gives it a new credential if it exists.
    /// `ask` is the one that this answers.
    pub(super) async fn enter(
        &self,
        tx: &Tx,
        owner: PersonId,
        spec: Spec,
        by: &Person,
        typed: Option<CredentialInput>,
        ask: Option<AskId>,
    ) -> Result<Connection> {
        let existing = tx.connection_to(owner, &spec.vendor).await?;
        self.check_spec(&spec, existing.as_ref())?;
        let tokens = typed.as_ref().and_then(|it| it.tokens.clone());
        if spec.auth.scheme() == Scheme::Oauth2 && tokens.is_none() {
            return Err(Error::invalid(
                "credential",
                "comes from signing in at the vendor, so do this in a browser",
            ));
        }
        let credential = Credential {
            tokens,
            ..self.read_credential(&spec, existing.as_ref(), typed.as_ref())?
        };

        let (by, now) = (by.email.as_str(), self.clock.now());
        let id = existing
            .as_ref()
            .map_or_else(ConnectionId::generate, |it| it.id);
        let binding = Binding::connection(id, owner, &spec);
        let sealed = vault::seal(&self.config.keys, &binding, &credential);
        let (verb, before, after) = match &existing {
            Some(old) => (
                "renewed the credential for",
                json!({ "entered_by": old.entered_by, "entered_at": old.entered_at }),
                json!({ "entered_by": by, "entered_at": now }),
            ),
            None => ("connected", Value::Null, json!(spec)),
        };
        let event = Event::setting(None, by, format!("{verb} {}", spec.name), now);
        tx.record(event.about(owner).changing(before, after));
        if existing.is_some() {
            tx.set_credential(id, &sealed, by, now).await?;
        } else {
            let new = ConnectionRow {
                id,
                owner,
                spec: &spec,
                made_by: ask,
            };
            tx.insert_connection(new, &sealed, by, now).await?;
        }
        let saved = tx.connection(id).await?;
        saved.ok_or_else(|| {
            Error::Conflict("Someone changed this connection just now. Look again.".into())
        })
    }

    /// Moves every credential under the current key, so that earlier secrets can be dropped.
    pub(in crate::service) async fn reseal_credentials(&self) -> Result<()> {
        for connection in self.store.connections(None).await? {
            let binding = connection.binding();
            match vault::reseal(&self.config.keys, &binding, &connection.credential) {
                Ok(None) => {}
                Ok(Some(sealed)) => {
                    tracing::info!(connection = %connection.id, "encrypting a credential under the new secret");
                    self.store.write(move |tx| async move { tx.reseal_credential(&connection, &sealed).await }).await?;
                }
                Err(why) => {
                    tracing::warn!(connection = %connection.id, "{why}, so a person must enter it again")
                }
            }
        }
        Ok(())
    }
}

/// Adding a connection must not put another account's credential under an existing one's approvals.
pub(in crate::service) async fn check_unconnected(
    db: &Db,
    owner: PersonId,
    spec: &Spec,
) -> Result<()> {
    match db.connection_to(owner, &spec.vendor).await? {
        None => Ok(()),
        Some(_) => Err(Error::Conflict(format!(
            "You already have a connection called {}. Renew its credential, or choose another short name.",
            spec.vendor
        ))),
    }
}
