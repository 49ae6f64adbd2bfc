//! `askfirst login`: a machine asks for a key, a person allows it, and the machine collects it.

use std::net::IpAddr;

use serde_json::Value;

use super::Accounts;
use super::attempts::Source;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::login::{
    LOGIN_LASTS, Login, LoginState, new_user_code, user_code_hash,
};
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::audit::event::{Event, actor};
use crate::domain::base::id::AgentId;
use crate::domain::base::input;
use crate::domain::base::keys::{Secret, digest, random_word};
use crate::domain::base::text::{shorten, visible};
use crate::domain::base::time::DAY;
use crate::service::agents::keys::issue;
use crate::service::{Error, Result, access};
use crate::store::Tx;
use crate::wire::{DeviceCodes, NewAgent, NewKey, PollError};

const LONGEST_NAME: usize = 64;
/// A shorter id could be guessed, so it is not trusted to tell one machine from another.
const SHORTEST_MACHINE_ID: usize = 32;

fn bad_code(problem: &str) -> Error {
    Error::invalid(
        "code",
        format!("{problem}. Run `askfirst login` again for a new one"),
    )
}

/// `name`, with a number after it if one of `agents` is called that.
fn free_name(name: &str, agents: &[Agent]) -> String {
    let (mut free, mut number) = (name.to_owned(), 1);
    while (agents.iter()).any(|it| !it.deleted && it.name.eq_ignore_ascii_case(&free)) {
        number += 1;
        free = format!("{name}-{number}");
    }
    free
}

impl Accounts {
    pub(crate) async fn begin_login(
        &self,
        machine_name: &str,
        machine_id: &Secret,
        offers_coding: bool,
        from: IpAddr,
    ) -> Result<DeviceCodes> {
        let name = input::name("machine_name", machine_name)?;
        self.count_request("login", from).await?;
        let (device_code, now) = (Secret::generate(""), self.clock.now());
        let login = Login {
            device_code_hash: digest(&device_code.0),
            machine_name: shorten(&visible(&name), LONGEST_NAME),
            machine_hash: match machine_id.0.len() >= SHORTEST_MACHINE_ID {
                true => digest(&machine_id.0),
                false => random_word(),
            },
            address: from.to_string(),
            offers_coding,
            expires_at: now + LOGIN_LASTS,
            state: LoginState::Waiting,
            person: None,
            agent: None,
        };
        let save = move |tx: Tx| async move {
            tx.delete_logins_before(now - DAY).await?;
            loop {
                let code = new_user_code();
                if tx.insert_login(&login, &user_code_hash(&code)).await? {
                    return Result::<_>::Ok(code);
                }
            }
        };
        Ok(DeviceCodes {
            user_code: self.store.write(save).await?,
            device_code,
            verification_uri: self.config.public_url.absolute("/device"),
            expires_in: LOGIN_LASTS.as_secs(),
            interval: 1,
        })
    }

    /// The login that is waiting under `code`. A wrong code counts as a failed sign-in.
    pub(crate) async fn waiting_login(
        &self,
        person: &Person,
        code: &str,
        from: &Source,
    ) -> Result<Login> {
        access::check_may_act(person)?;
        let guesser = format!("codes of {}", person.id);
        let attempt = self.begin_attempt(Some(&guesser), from).await?;
        let login = self.store.login_by_user_code(&user_code_hash(code)).await?;
        let wrong = || Error::invalid("code", "is not one that a machine is showing. Check it");
        let login = login.ok_or_else(wrong)?;
        self.forgive_attempt(attempt).await?;
        match login.state {
            LoginState::Waiting if self.clock.now() < login.expires_at => Ok(login),
            LoginState::Waiting => Err(bad_code("has expired")),
            LoginState::Refused => Err(bad_code("has been refused")),
            LoginState::Allowed | LoginState::Used => Err(bad_code("has been used")),
        }
    }

    /// Gives the person's agent for that machine, which is made if they have none.
    pub(crate) async fn allow_login(&self, person: &Person, mut login: Login) -> Result<AgentId> {
        let (this, person) = (self.clone(), person.clone());
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                access::check_still_acts(&tx, &person).await?;
                let agent = match tx.agent_of_machine(person.id, &login.machine_hash).await? {
                    Some(known) => known,
                    None => {
                        let own = tx.agents_of(person.id).await?;
                        let new = NewAgent {
                            name: free_name(&login.machine_name, &own),
                            ..NewAgent::default()
                        };
                        let made = this.agents.create_keyless_agent(&tx, &person, new).await?;
                        tx.set_machine(person.id, &login.machine_hash, made.id)
                            .await?;
                        made.id
                    }
                };
                (login.state, login.person, login.agent) =
                    (LoginState::Allowed, Some(person.id), Some(agent));
                if !tx.move_login(&login, LoginState::Waiting).await? {
                    return Err(bad_code("has been used"));
                }
                let summary = format!("allowed a login from {}", login.address);
                tx.record(Event::setting(
                    Some(agent),
                    &person.email,
                    summary,
                    this.clock.now(),
                ));
                Ok(agent)
            })
            .await
    }

    pub(crate) async fn refuse_login(&self, person: &Person, mut login: Login) -> Result<()> {
        (login.state, login.person) = (LoginState::Refused, Some(person.id));
        let save = move |tx: Tx| async move { tx.move_login(&login, LoginState::Waiting).await };
        let was_waiting = self.store.write(save).await?;
        was_waiting
            .then_some(())
            .ok_or_else(|| bad_code("has been used"))
    }

    /// The key is made only now, so it is never stored.
    pub(crate) async fn collect_key(
        &self,
        device_code: &Secret,
    ) -> Result<Result<Secret, PollError>> {
        let hash = digest(&device_code.0);
        let Some(mut login) = self.store.login_by_device_code(&hash).await? else {
            return Ok(Err(PollError::InvalidGrant));
        };
        let (person, agent) = match (login.state, login.person.zip(login.agent)) {
            (LoginState::Used, _) => return Ok(Err(PollError::InvalidGrant)),
            _ if login.expires_at <= self.clock.now() => return Ok(Err(PollError::ExpiredToken)),
            (LoginState::Waiting, _) => return Ok(Err(PollError::AuthorizationPending)),
            (LoginState::Allowed, Some(allowed)) => allowed,
            _ => return Ok(Err(PollError::AccessDenied)),
        };
        let Some(person) = self.store.person(person).await? else {
            return Ok(Err(PollError::AccessDenied));
        };
        let issued = self
            .locks
            .as_person(&person, agent, move |locked, person| async move {
                login.state = LoginState::Used;
                if locked.agent.owner != person.id
                    || !locked.tx.move_login(&login, LoginState::Allowed).await?
                {
                    return Err(Error::NotFound("login"));
                }
                locked.make_room_for_key().await?;
                let new = NewKey::named(&format!("Login on {}", login.machine_name));
                let issued = issue(&locked.tx, agent, &person, new, locked.now).await?;
                locked.tx.mark_login_key(issued.about.id).await?;
                let said = format!("made the key {}", issued.about.name);
                locked.record_change(&person, said, Value::Null, Value::Null);
                Ok(issued.key)
            });
        match issued.await {
            Err(Error::NotFound(_) | Error::Forbidden(_) | Error::Unauthorized) => {
                Ok(Err(PollError::AccessDenied))
            }
            key => key.map(Ok),
        }
    }

    /// Ends a key that a login gave. Any other is left alone, as it may be shared.
    pub(crate) async fn end_login(&self, key: &Secret) -> Result<()> {
        let Some((agent, id)) = self.store.login_key(&digest(&key.0)).await? else {
            return Ok(());
        };
        self.locks
            .with_agent(Viewer::Admin, agent, move |locked| async move {
                let keys = locked.tx.keys_of(agent).await?;
                if let Some(key) = keys.iter().find(|it| it.id == id) {
                    locked.tx.delete_key(key).await?;
                    let said = format!("logged out, which ended the key {}", key.name);
                    locked
                        .tx
                        .record(Event::setting(Some(agent), actor::AGENT, said, locked.now));
                }
                Ok(())
            })
            .await
    }

    /// `tx` holds the lock of every agent. The events wake those keys' held requests.
    pub(super) async fn stop_login_keys(&self, tx: &Tx, by: &Person, of: &Person) -> Result<()> {
        for agent in tx.set_login_keys_stopped(of.id, true).await? {
            tx.raise_keys_version(agent).await?;
            let said = format!("stopped the keys that {} got by logging in", of.email);
            tx.record(Event::setting(
                Some(agent),
                &by.email,
                said,
                self.clock.now(),
            ));
        }
        Ok(())
    }
}
