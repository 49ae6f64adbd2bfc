//! One-time links: first-run set-up, invitations, password resets and recovery.

use serde_json::{Value, json};

use super::oidc::LINKABLE_FOR;
use super::people::People;
use super::{Accounts, passwords, people};
use crate::domain::accounts::account_link::{AccountLink, Purpose};
use crate::domain::accounts::person::{self, Person, Role, Viewer};
use crate::domain::asks::link::without_trailing_marks;
use crate::domain::audit::event::Event;
use crate::domain::base::id::PersonId;
use crate::domain::base::input;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::HOUR;
use crate::service::access::{check_admin, check_not_suspended, check_overseer, check_still_acts};
use crate::service::{Error, PublicUrl, Result, access};
use crate::store::{Db, Tx};
use crate::wire::{AgentView, InvitationView, NewAgent, NewInvitation};

/// How long a sign-in lasts that a link gave without a password.
const RECOVERED_FOR: std::time::Duration = HOUR.saturating_mul(12);

/// What a person enters on a one-time link's page. Only set-up reads `email` and `agent`.
pub struct Enrolment<'a> {
    pub email: &'a str,
    pub password: &'a str,
    /// Absent if a machine is waiting to log in, which makes an agent of its own.
    pub agent: Option<&'a str>,
    /// A reset also ends the person's tokens and chat links.
    pub revoke: bool,
}

pub struct Admitted {
    pub person: Person,
    /// The token of their new sign-in.
    pub session: Secret,
    /// After set-up: the first agent, with its key.
    pub agent: Option<AgentView>,
    /// After a reset: how many personal tokens and chat links it ended.
    pub revoked_tokens: usize,
    pub unlinked_chats: usize,
}

impl Accounts {
    pub(crate) async fn needs_set_up(&self) -> Result<bool> {
        Ok(!self.store.anyone_exists().await?)
    }

    /// While nobody exists, a link that makes the first admin.
    pub async fn set_up_link(&self) -> Result<Option<String>> {
        if !self.needs_set_up().await? {
            return Ok(None);
        }
        let people = People::new(self.store.clone(), self.clock.clone());
        people.set_up_link(self.config.public_url.clone()).await
    }

    /// Invites someone with any role, and with agents and groups.
    pub async fn invite_as(&self, by: &Person, new: NewInvitation) -> Result<InvitationView> {
        check_admin(by)?;
        let email = person::email("email", &new.email)?;
        if self.store.person_by_email(&email).await?.is_some() {
            return Err(Error::Conflict(format!("{email} already has an account.")));
        }
        if new.role == Role::Auditor && !(new.agents.is_empty() && new.groups.is_empty()) {
            return Err(Error::invalid(
                "role",
                "is auditor, who answers nothing, so choose no agent or group",
            ));
        }
        let summary = format!("invited {email}");
        let mut link = AccountLink::new(Purpose::Invitation, email, new.role, self.clock.now());
        let (agents, groups) = (
            self.agents.agents(by).await?,
            self.store.joinable_groups().await?,
        );
        for (at, id) in new.agents.into_iter().enumerate() {
            if agents.iter().all(|it| it.id != id) {
                return Err(Error::invalid(
                    format!("agents[{at}]"),
                    "is not an agent here",
                ));
            }
            if !link.agents.contains(&id) {
                link.agents.push(id);
            }
        }
        for (at, name) in new.groups.iter().enumerate() {
            let field = format!("groups[{at}]");
            let name = input::name(&field, name)?.to_lowercase();
            if !groups.contains(&name) {
                return Err(Error::invalid(
                    field,
                    format!("is {name}, which is not a group here"),
                ));
            }
            if !link.groups.contains(&name) {
                link.groups.push(name);
            }
        }
        let url = self.hand_out(by, link.clone(), summary).await?;
        Ok(InvitationView {
            url: Some(Secret(url)),
            ..link.into()
        })
    }

    /// The groups that an invitation can name.
    pub(crate) async fn joinable_groups(&self, by: &Person) -> Result<Vec<String>> {
        check_overseer(by)?;
        Ok(self.store.joinable_groups().await?)
    }

    /// A link by which a person chooses a new password. It replaces any earlier one.
    pub(crate) async fn reset_link(&self, by: &Person, id: PersonId) -> Result<(Person, String)> {
        check_admin(by)?;
        let person = self
            .store
            .person(id)
            .await?
            .ok_or(Error::NotFound("person"))?;
        access::check_takes_passwords(&self.config)?;
        if person.suspended {
            return Err(Error::Conflict(format!(
                "{} is suspended. Reinstate them first.",
                person.email
            )));
        }
        let link = AccountLink::for_person(Purpose::Reset, &person, self.clock.now());
        let url = self
            .hand_out(by, link, format!("made a reset link for {}", person.email))
            .await?;
        Ok((person, url))
    }

    pub(crate) async fn invitations(&self, by: &Person) -> Result<Vec<AccountLink>> {
        check_overseer(by)?;
        Ok(self.store.invitations(self.clock.now()).await?)
    }

    pub(crate) async fn cancel_invitation(&self, by: &Person, email: &str) -> Result<()> {
        check_admin(by)?;
        let email = person::email("email", email)?;
        let event = Event::setting(
            None,
            &by.email,
            format!("cancelled the invitation of {email}"),
            self.clock.now(),
        );
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                if !tx.delete_links(Purpose::Invitation, &email).await? {
                    return Err(Error::NotFound("invitation"));
                }
                tx.record(event);
                Ok(())
            })
            .await
    }

    /// What a link is for, if it still works. Looking does not use it up.
    pub(crate) async fn pass(&self, token: &str) -> Result<AccountLink> {
        self.live_link(&self.store, token).await
    }

    /// Uses a link up, and signs its holder in. Refused input leaves the link as it was.
    pub(crate) async fn redeem(&self, token: &str, given: Enrolment<'_>) -> Result<Admitted> {
        let link = self.pass(token).await?;
        let (email, agent) = match link.purpose {
            Purpose::SetUp => (
                person::email("email", given.email)?,
                (given.agent.map(|it| input::name("agent", it))).transpose()?,
            ),
            Purpose::Invitation | Purpose::Reset => {
                access::check_takes_passwords(&self.config)?;
                (link.email.clone(), None)
            }
            Purpose::Recovery => (link.email.clone(), None),
        };
        let person = match link.person {
            Some(id) => self
                .store
                .person(id)
                .await?
                .ok_or(Error::NotFound("link"))?,
            None => Person::new(email, link.role()),
        };
        let hash = match self.config.takes_passwords() && link.purpose != Purpose::Recovery {
            true => Some(passwords::hash(given.password).await?),
            false => None,
        };
        let (this, token) = (self.clone(), token.to_owned());
        let revoke = given.revoke && link.purpose == Purpose::Reset;
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                this.live_link(&tx, &token).await?;
                tx.delete_links(link.purpose, &link.email).await?;
                match (link.person, &hash) {
                    (Some(_), Some(hash)) => this.replace_password(&tx, &person, hash).await?,
                    (Some(_), None) => this.record_sign_in(
                        &tx,
                        &person,
                        "signed in by a link from the command line".to_owned(),
                    ),
                    (None, Some(hash)) => this.admit(&tx, &person, hash, &link).await?,
                    // With passwords off, the first admin comes back through the provider.
                    (None, None) => {
                        this.admit(&tx, &person, "", &link).await?;
                        tx.set_linkable(person.id, Some(this.clock.now() + LINKABLE_FOR))
                            .await?;
                    }
                }
                let (revoked_tokens, unlinked_chats) = match revoke {
                    true => (
                        this.revoke_all_tokens(&tx, &person).await?,
                        this.notices.unlink_all_chat_accounts(&tx, &person).await?,
                    ),
                    false => (0, 0),
                };
                let agent = match agent {
                    Some(name) => Some(
                        this.agents
                            .create_agent_in(
                                &tx,
                                &person,
                                NewAgent {
                                    name,
                                    ..NewAgent::default()
                                },
                            )
                            .await?,
                    ),
                    None => None,
                };
                let fixed_for = hash.is_none().then_some(RECOVERED_FOR);
                Ok(Admitted {
                    session: this.open_session(&tx, person.id, fixed_for).await?,
                    person,
                    agent,
                    revoked_tokens,
                    unlinked_chats,
                })
            })
            .await
    }

    /// Gives how many there were.
    async fn revoke_all_tokens(&self, tx: &Tx, person: &Person) -> Result<usize> {
        let tokens = tx.tokens(person.id).await?;
        for token in &tokens {
            tx.delete_token(person.id, token.id).await?;
        }
        if !tokens.is_empty() {
            let names = Vec::from_iter(tokens.iter().map(|it| &it.name));
            let summary = "revoked all of their personal tokens";
            let event = Event::own_setting(person, summary, self.clock.now());
            tx.record(event.changing(json!({ "tokens": names }), Value::Null));
        }
        Ok(tokens.len())
    }

    /// Makes the account that `link` is for. An agent or group that has gone since is left out.
    pub(super) async fn admit(
        &self,
        tx: &Tx,
        person: &Person,
        password_hash: &str,
        link: &AccountLink,
    ) -> Result<()> {
        let now = self.clock.now();
        people::insert(tx, person, password_hash, now).await?;
        for id in &link.agents {
            if tx
                .agent(Viewer::Admin, *id)
                .await?
                .is_some_and(|it| !it.deleted)
            {
                tx.add_approver(*id, person.id).await?;
                let event = Event::setting(
                    Some(*id),
                    &person.email,
                    "became an approver, as invited",
                    now,
                );
                tx.record(event.changing(Value::Null, json!({ "approver": person.email })));
            }
        }
        for group in &link.groups {
            tx.add_membership(person.id, group, None).await?;
        }
        let groups = tx.memberships_of(person.id, now).await?;
        if !groups.is_empty() {
            let event = Event::own_setting(person, "joined groups, as invited", now);
            tx.record(event.changing(Value::Null, json!({ "groups": groups })));
        }
        Ok(())
    }

    async fn live_link(&self, db: &Db, token: &str) -> Result<AccountLink> {
        let hash = digest(without_trailing_marks(token));
        db.account_link(&hash, self.clock.now())
            .await?
            .ok_or(Error::NotFound("link"))
    }

    async fn hand_out(&self, by: &Person, link: AccountLink, summary: String) -> Result<String> {
        let (this, by) = (self.clone(), by.clone());
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                check_still_acts(&tx, &by).await?;
                tx.delete_links(link.purpose, &link.email).await?;
                let given = match link.purpose {
                    Purpose::Invitation => {
                        json!({ "role": link.role(), "agents": link.agents, "groups": link.groups })
                    }
                    _ => Value::Null,
                };
                let event = Event::setting(None, &by.email, summary, this.clock.now());
                tx.record(event.changing(Value::Null, given));
                this.issue(&tx, &link, Some(by.id)).await
            })
            .await
    }

    /// An invitation or a reset link is mailed too, if mail is set up.
    pub(super) async fn issue(
        &self,
        tx: &Tx,
        link: &AccountLink,
        by: Option<PersonId>,
    ) -> Result<String> {
        let (url, token_hash) = store_link(tx, &self.config.public_url, link, by).await?;
        if matches!(link.purpose, Purpose::Invitation | Purpose::Reset) {
            self.notices.mail_link(tx, &token_hash, &url).await?;
        }
        Ok(url)
    }
}

impl People {
    /// While nobody exists, a link that makes the first admin.
    pub(crate) async fn set_up_link(&self, public_url: PublicUrl) -> Result<Option<String>> {
        self.write(move |tx, now| async move {
            if tx.anyone_exists().await? {
                return Ok(None);
            }
            let link = AccountLink::new(Purpose::SetUp, String::new(), Role::Admin, now);
            Ok(Some(store_link(&tx, &public_url, &link, None).await?.0))
        })
        .await
    }

    /// A link that signs the person in without a password or the provider. It replaces any earlier one.
    pub(crate) async fn recovery_link(&self, email: &str, public_url: PublicUrl) -> Result<String> {
        let person = self.by_email(email).await?;
        check_not_suspended(&person)?;
        self.write(move |tx, now| async move {
            let link = AccountLink::for_person(Purpose::Recovery, &person, now);
            tx.lock_people().await?;
            tx.delete_links(link.purpose, &link.email).await?;
            let summary = format!("made a sign-in link for {}", person.email);
            tx.record(Event::own_setting(&person, summary, now));
            Ok(store_link(&tx, &public_url, &link, None).await?.0)
        })
        .await
    }
}

/// Gives the link, and the hash of its token.
async fn store_link(
    tx: &Tx,
    public_url: &PublicUrl,
    link: &AccountLink,
    by: Option<PersonId>,
) -> Result<(String, String)> {
    let token = Secret::generate("");
    let hash = digest(&token.0);
    tx.insert_link(&hash, link, by).await?;
    Ok((
        public_url.absolute(&format!("/{}?t={}", link.purpose, token.0)),
        hash,
    ))
}
