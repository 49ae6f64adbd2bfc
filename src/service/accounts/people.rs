//! People. None of it needs the server's secret, so the command line can use it beside a running
//! server.

use serde_json::{Value, json};

use super::passwords;
use crate::domain::accounts::person::{self, Person, Role};
use crate::domain::audit::event::{Event, actor};
use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::service::access::{self, check_overseer};
use crate::service::asks::votes::schedule_recount;
use crate::service::{Clock, Error, Location, Result};
use crate::store::{Db, Store, Tx};

#[derive(Clone)]
pub struct People {
    pub(super) store: Store,
    pub(super) clock: Clock,
    /// Who acts, if that is not the person whom a change is about.
    actor: Option<&'static str>,
}

impl People {
    pub(in crate::service) fn new(store: Store, clock: Clock) -> Self {
        Self {
            store,
            clock,
            actor: None,
        }
    }

    pub async fn open(location: &Location) -> anyhow::Result<Self> {
        Ok(Self {
            actor: Some(actor::COMMAND_LINE),
            ..Self::new(Store::open(location).await?, Clock::System)
        })
    }

    /// Runs `work` in a transaction whose events name the right actor. It is given the time.
    pub(super) async fn write<T, F>(
        &self,
        work: impl FnOnce(Tx, Timestamp) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (actor, now) = (self.actor, self.clock.now());
        self.store
            .write(move |tx| {
                actor.inspect(|it| tx.act_as(it));
                work(tx, now)
            })
            .await
    }

    pub async fn add(&self, email: &str, password: &str, admin: bool) -> Result<Person> {
        self.add_as(email, password, Role::of(admin, false)).await
    }

    pub(crate) async fn add_as(&self, email: &str, password: &str, role: Role) -> Result<Person> {
        let person = Person::new(person::email("email", email)?, role);
        let hash = passwords::hash(password).await?;
        self.write(
            move |tx, now| async move { insert(&tx, &person, &hash, now).await.map(|()| person) },
        )
        .await
    }

    pub async fn by_email(&self, email: &str) -> Result<Person> {
        let found = self
            .store
            .person_by_email(&person::email("email", email)?)
            .await?;
        Ok(found
            .ok_or_else(|| Error::invalid("email", "is not the address of anyone here"))?
            .0)
    }

    pub async fn set_password(&self, person: PersonId, password: &str) -> Result<()> {
        let hash = passwords::hash(password).await?;
        self.write(move |tx, now| async move {
            let person = tx.person(person).await?.ok_or(Error::NotFound("person"))?;
            let summary = format!("set the password of {}", person.email);
            tx.record(Event::own_setting(&person, summary, now));
            Ok(tx.set_password(person.id, &hash).await?)
        })
        .await
    }

    /// Everyone, for an admin or an auditor.
    pub async fn list(&self, by: &Person) -> Result<Vec<Person>> {
        check_overseer(by)?;
        Ok(self.store.people().await?)
    }

    /// The person whose id or email address is `name`, for an admin or an auditor.
    pub(crate) async fn find(&self, by: &Person, name: &str) -> Result<Person> {
        check_overseer(by)?;
        let found = match (name.parse(), person::email("email", name)) {
            (Ok(id), _) => self.store.person(id).await?,
            (_, Ok(email)) => self.store.person_by_email(&email).await?.map(|it| it.0),
            _ => None,
        };
        found.ok_or(Error::NotFound("person"))
    }

    /// It checks no permission. `by` is who the record names.
    pub(crate) async fn set_role(&self, by: &str, id: PersonId, role: Role) -> Result<()> {
        let by = by.to_owned();
        self.write(move |tx, now| async move {
            let mut change = Change::begin(&tx, id).await?;
            change.set_role(role).await?;
            change.finish(&by, now).await
        })
        .await
    }
}

/// A change to one person. It holds the lock on people, which comes before any agent's.
pub(super) struct Change {
    tx: Tx,
    /// The person as they were.
    pub person: Person,
    /// What has been done, for the record.
    pub done: Vec<String>,
}

impl Change {
    pub async fn begin(tx: &Tx, id: PersonId) -> Result<Self> {
        tx.lock_people().await?;
        Ok(Self {
            person: tx.person(id).await?.ok_or(Error::NotFound("person"))?,
            tx: tx.clone(),
            done: Vec::new(),
        })
    }

    pub(crate) async fn set_role(&mut self, role: Role) -> Result<()> {
        if role != self.person.role() {
            self.tx.set_role(self.person.id, role).await?;
            self.done.push(format!(
                "made {} {}",
                self.person.email,
                role.with_article()
            ));
        }
        Ok(())
    }

    pub async fn remove(&mut self) -> Result<()> {
        let Person { id, email, .. } = &self.person;
        if let Some(agent) = self.tx.agents_of(*id).await?.first() {
            return Err(Error::Conflict(format!(
                "{email} owns the agent {}. Name an heir to take it over, or delete it first.",
                agent.name
            )));
        }
        self.tx.delete_person(*id).await?;
        self.done.push(format!("removed {email}"));
        Ok(())
    }

    /// Records the change, or refuses it if it leaves no admin who can act.
    pub async fn finish(self, by: &str, now: Timestamp) -> Result<()> {
        let Self { tx, person, done } = self;
        if access::may_administer(&person) && !tx.people().await?.iter().any(access::may_administer)
        {
            return Err(Error::Conflict(
                "That would leave no admin. Make another one first.".to_owned(),
            ));
        }
        if !done.is_empty() {
            let after = tx.person(person.id).await?;
            let event = Event::setting(None, by, done.join(", and "), now).about(person.id);
            tx.record(event.changing(
                described(&person),
                after.as_ref().map_or(Value::Null, described),
            ));
            schedule_recount(&tx).await?;
        }
        Ok(())
    }
}

pub(in crate::service) async fn insert(
    tx: &Tx,
    person: &Person,
    password_hash: &str,
    now: Timestamp,
) -> Result<()> {
    tx.lock_people().await?;
    if !tx.insert_person(person, password_hash, now).await? {
        return Err(Error::Conflict(format!(
            "{} already has an account.",
            person.email
        )));
    }
    let summary = format!("joined as {}", person.role().with_article());
    tx.record(Event::own_setting(person, summary, now).changing(Value::Null, described(person)));
    Ok(())
}

/// The person at `email`, if they can own agents and connections. A refusal names `field`.
pub(in crate::service) async fn new_owner(db: &Db, field: &str, email: &str) -> Result<Person> {
    let email = person::email(field, email)?;
    let fault = match db.person_by_email(&email).await? {
        Some((person, _)) if access::may_act(&person) => return Ok(person),
        Some((person, _)) if person.suspended => "is suspended",
        Some(_) => "is an auditor",
        None => "has no account here",
    };
    Err(Error::invalid(field, format!("is {email}, who {fault}")))
}

fn described(person: &Person) -> Value {
    let mut described = json!({ "email": person.email, "role": person.role() });
    if person.suspended {
        described["suspended"] = true.into();
    }
    described
}
