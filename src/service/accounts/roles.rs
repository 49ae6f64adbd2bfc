//! Changing a person's role, and suspending them.

use super::Accounts;
use super::people::Change;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::asks::ask::{CloseReason, State};
use crate::domain::base::id::PersonId;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result, access};
use crate::store::{AskSelector, Db};
use crate::wire::{PersonChanges, PersonView};

impl Accounts {
    pub(crate) async fn describe_person(&self, person: Person) -> Result<PersonView> {
        Ok(PersonView {
            role: person.role(),
            oidc_linked: self
                .linking_of(person.id)
                .await?
                .is_some_and(|it| it.is_linked),
            groups: self
                .store
                .memberships_of(person.id, self.clock.now())
                .await?,
            person,
        })
    }

    /// Gives the person as they then are.
    pub(crate) async fn change_person(
        &self,
        by: &Person,
        id: PersonId,
        changes: PersonChanges,
    ) -> Result<Person> {
        access::check_admin(by)?;
        let (this, by) = (self.clone(), by.clone());
        self.store
            .write(move |tx| async move {
                let (mut change, now) = (Change::begin(&tx, id).await?, this.clock.now());
                access::check_still_acts(&tx, &by).await?;
                tx.act_as(&by.email);
                let email = change.person.email.clone();
                let had_way_in = this.an_admin_can_sign_in(&tx).await?;
                if let Some(role) = changes.role {
                    change.set_role(role).await?;
                }
                match changes
                    .suspended
                    .filter(|it| *it != change.person.suspended)
                {
                    Some(true) => {
                        // With every agent locked, no answer of theirs can commit beside this.
                        let agents = this.locks.lock_agents(&tx, None).await?;
                        tx.suspend_person(id, now).await?;
                        this.stop_login_keys(&tx, &by, &change.person).await?;
                        for locked in agents {
                            locked.take_back_yeses_of(&email).await?;
                        }
                        change.done.push(format!("suspended {email}"));
                    }
                    Some(false) => {
                        tx.reinstate_person(id).await?;
                        tx.set_login_keys_stopped(id, false).await?;
                        change.done.push(format!("reinstated {email}"));
                    }
                    None => {}
                }
                if let Some(wanted) = changes.oidc {
                    this.change_link(&tx, &mut change, wanted).await?;
                }
                change.finish(&by.email, now).await?;
                this.check_not_locked_out(&tx, had_way_in).await?;
                tx.person(id).await?.ok_or(Error::NotFound("person"))
            })
            .await
    }

    /// Whether some admin has a password that is taken here, or a way in through the provider.
    pub(super) async fn an_admin_can_sign_in(&self, db: &Db) -> Result<bool> {
        for admin in db
            .people()
            .await?
            .into_iter()
            .filter(access::may_administer)
        {
            let found = db.person_by_email(&admin.email).await?;
            if self.config.takes_passwords() && found.is_some_and(|(_, hash)| !hash.is_empty()) {
                return Ok(true);
            }
            if let Some(oidc) = &self.config.oidc
                && (db.has_identity(admin.id, &oidc.issuer).await?
                    || (db.linkable_until(admin.id, self.clock.now()).await?).is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses a change that has taken away the admins' last way in, if they had one before it.
    pub(super) async fn check_not_locked_out(&self, db: &Db, had_way_in: bool) -> Result<()> {
        match had_way_in && !self.an_admin_can_sign_in(db).await? {
            true => Err(Error::Conflict(
                "That would leave no admin who can sign in, so nothing was changed. First make an admin of someone who can.".to_owned(),
            )),
            false => Ok(()),
        }
    }
}

impl AgentTx {
    /// Closes the asks that the person at `email` approved, and that have not been picked up. Call it
    /// once they can no longer vote: an ask that takes votes then opens again, and keeps the others.
    pub(super) async fn take_back_yeses_of(&self, email: &str) -> Result<()> {
        let is_theirs = |it: &Answer| {
            it.decision == Choice::Approve && it.decided_by.person.as_deref() == Some(email)
        };
        let live = self.tx.live_asks(self.agent.id, &AskSelector::All).await?;
        for (id, _) in live
            .into_iter()
            .filter(|(_, state)| *state == State::Answered)
        {
            let mut ask = self.ask(id).await?;
            if ask.state.waiting().is_some_and(is_theirs) {
                self.close(&mut ask, CloseReason::Withdrawn).await?;
            }
        }
        Ok(())
    }
}
