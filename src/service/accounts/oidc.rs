//! Signing in through an OpenID Connect provider.
//!
//! While a browser is away, all that belongs to its trip is sealed in a cookie of its own. So any
//! replica can finish the trip, no other browser can, and starting one writes nothing.

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::Accounts;
use super::attempts::Source;
use super::people::{self, Change};
use crate::domain::accounts::identity::{Identity, OidcConfig, TOO_MANY_GROUPS};
use crate::domain::accounts::person::{Person, Role};
use crate::domain::audit::event::Event;
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::Secret;
use crate::domain::base::text::shorten;
use crate::domain::base::time::{DAY, MINUTE, Timestamp};
use crate::domain::connections::connection::vault::{self, Binding, Sealed};
use crate::outbound::oidc::{Challenge, OidcError, Provider};
use crate::service::asks::votes::schedule_recount;
use crate::service::{Config, Error, Result, access};
use crate::store::Tx;
use crate::wire::LinkChange;

pub(crate) const OIDC_CALLBACK_PATH: &str = "/login/oidc/callback";
/// How long a person has at the provider.
pub(crate) const TRIP_LASTS: Duration = MINUTE.saturating_mul(15);
/// How long an admin's leave to link an account holds.
pub(super) const LINKABLE_FOR: Duration = DAY.saturating_mul(7);
/// How long a page waits to hear that the provider is up.
const PAGE_WAITS: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Trip {
    challenge: Challenge,
    next: String,
    /// The signed-in person who wants to link their account.
    linking: Option<PersonId>,
    ends_at: Timestamp,
}

/// A trip that has begun.
pub(crate) struct Departure {
    pub url: Url,
    pub state: Secret,
    /// For the browser to keep.
    pub trip: Sealed,
}

/// How a trip ended.
pub(crate) struct Arrival {
    /// The page that the person was on their way to.
    pub next: String,
    pub was_linking: bool,
    /// The provider left their groups out for being too many.
    pub lacks_groups: bool,
    /// The token of their sign-in, or a sentence on why there is none.
    pub session: Result<Secret, String>,
}

/// How a person's account stands with the provider.
pub(crate) struct Linking {
    pub provider: String,
    pub is_linked: bool,
    pub linkable_until: Option<Timestamp>,
}

pub(in crate::service) fn provider(config: &Config) -> anyhow::Result<Option<Provider>> {
    let callback = config.public_url.absolute(OIDC_CALLBACK_PATH);
    let open = |oidc| Provider::new(oidc, callback, config.private_hosts.clone());
    config.oidc.clone().map(open).transpose()
}

impl Provider {
    fn explain(&self, error: OidcError) -> String {
        match error {
            OidcError::Unavailable(why) => format!(
                "Signing in with {} does not work at the moment: {why}.",
                self.name
            ),
            OidcError::Refused(why) => format!("Nobody was signed in, because {why}."),
        }
    }
}

impl Accounts {
    fn provider(&self) -> Result<&Provider> {
        self.provider
            .as_deref()
            .ok_or(Error::NotFound("sign-in provider"))
    }

    pub(crate) fn provider_name(&self) -> Option<&str> {
        self.provider.as_ref().map(|it| it.name.as_str())
    }

    /// Why nobody can sign in through the provider at the moment, if that is so.
    pub(crate) async fn provider_trouble(&self) -> Option<String> {
        let provider = self.provider.as_ref()?;
        let found = tokio::time::timeout(PAGE_WAITS, provider.look_up(self.clock.now())).await;
        match found {
            Ok(found) => found.err().map(|it| provider.explain(it)),
            Err(_) => Some(format!(
                "{} is slow to reply, so signing in with it may not work.",
                provider.name
            )),
        }
    }

    /// `None` if there is no provider.
    pub(crate) async fn linking_of(&self, person: PersonId) -> Result<Option<Linking>> {
        let Some(provider) = &self.provider else {
            return Ok(None);
        };
        Ok(Some(Linking {
            provider: provider.name.clone(),
            is_linked: self
                .store
                .has_identity(person, &provider.config.issuer)
                .await?,
            linkable_until: self.store.linkable_until(person, self.clock.now()).await?,
        }))
    }

    /// Begins a trip that ends on the page `next`, or says in a sentence why it cannot.
    pub(crate) async fn leave_for_provider(
        &self,
        next: String,
        linking: Option<&Person>,
        choose_account: bool,
    ) -> Result<Result<Departure, String>> {
        let (provider, now) = (self.provider()?, self.clock.now());
        let begun = provider
            .begin(choose_account, now)
            .await
            .map_err(|it| provider.explain(it));
        Ok(begun.map(|(url, challenge)| {
            let state = challenge.state.clone();
            let trip = Trip {
                challenge,
                next,
                linking: linking.map(|it| it.id),
                ends_at: now + TRIP_LASTS,
            };
            let trip = vault::seal(&self.config.keys, &Binding::trip(&state.0), &trip);
            Departure { url, state, trip }
        }))
    }

    /// Ends the trip with the code that the provider sent, or its error. `present` is who is signed
    /// in in that browser. `None` if `trip` does not belong to `state`, or is too old.
    pub(crate) async fn return_from_provider(
        &self,
        (state, trip): (&Secret, &Sealed),
        reply: Result<Secret, String>,
        present: Option<&Person>,
        source: Source,
    ) -> Result<Option<Arrival>> {
        let (provider, now) = (self.provider()?, self.clock.now());
        let trip = vault::open::<Trip>(&self.config.keys, &Binding::trip(&state.0), trip);
        let Some(trip) = trip.ok().filter(|it| now < it.ends_at) else {
            return Ok(None);
        };
        // Counting them keeps failures from flooding the provider.
        let (attempt, from) = (self.begin_attempt(None, &source).await?, source.address);
        let identity = match reply {
            _ if trip
                .linking
                .is_some_and(|id| present.is_none_or(|it| it.id != id)) =>
            {
                Err(
                    "Nothing was linked, because the sign-in that asked for it has ended."
                        .to_owned(),
                )
            }
            Ok(code) => {
                let claims = provider.finish(&code, &trip.challenge, now).await;
                claims
                    .map_err(|it| provider.explain(it))
                    .and_then(|it| provider.config.identify(it))
            }
            Err(error) => Err(format!(
                "{} did not sign you in. It said: {}",
                provider.name,
                shorten(&error, 300)
            )),
        };
        let lacks_groups = identity.as_ref().is_ok_and(|it| it.lacks_groups);
        if lacks_groups {
            tracing::warn!("someone was told: {TOO_MANY_GROUPS}");
        }
        let session = match identity {
            Ok(identity) => self.sign_in_as(identity, trip.linking, from).await?,
            Err(why) => Err(why),
        };
        match &session {
            Ok(_) => self.forgive_attempt(attempt).await?,
            Err(why) => {
                let summary = format!("failed to sign in through the provider, from {from}. {why}");
                self.record_failure(trip.linking, summary).await;
            }
        }
        Ok(Some(Arrival {
            next: trip.next,
            was_linking: trip.linking.is_some(),
            lacks_groups,
            session,
        }))
    }

    async fn sign_in_as(
        &self,
        identity: Identity,
        linking: Option<PersonId>,
        from: IpAddr,
    ) -> Result<Result<Secret, String>> {
        let this = self.clone();
        self.store
            .write(move |tx| async move {
                let config = &this.provider()?.config;
                tx.lock_people().await?;
                let person = match this.account_of(&tx, config, &identity, linking).await? {
                    Ok(person) => person,
                    Err(why) => return Ok(Err(why)),
                };
                this.refresh_groups(&tx, &person, &identity.groups, config.session)
                    .await?;
                this.record_sign_in(
                    &tx,
                    &person,
                    format!("signed in through the provider, from {from}"),
                );
                let session = this.open_session(&tx, person.id, Some(config.session));
                session.await.map(Ok)
            })
            .await
    }

    /// Finds, links or makes the account. If it says why not instead, it has written nothing.
    async fn account_of(
        &self,
        tx: &Tx,
        config: &OidcConfig,
        identity: &Identity,
        linking: Option<PersonId>,
    ) -> Result<Result<Person, String>> {
        let (email, now) = (&identity.email, self.clock.now());
        let bound = tx
            .person_by_identity(&config.issuer, &identity.subject)
            .await?;
        let named = tx.person_by_email(email).await?.map(|(person, _)| person);
        let is_bound = bound.is_some();
        let found = match (linking, bound, named) {
            (Some(id), Some(other), _) | (Some(id), None, Some(other)) if other.id != id => Err(
                format!("Nothing was linked, because {email} belongs to another account here."),
            ),
            (_, Some(person), _) | (Some(_), None, Some(person)) => Ok(person),
            (Some(id), None, None) if identity.is_in_allowed_domain => {
                Ok(tx.person(id).await?.ok_or(Error::Unauthorized)?)
            }
            (Some(_), None, None) => Err(format!(
                "Nothing was linked, because {email} is neither your address here nor in an allowed domain."
            )),
            (None, None, Some(person)) if tx.linkable_until(person.id, now).await?.is_some() => {
                Ok(person)
            }
            (None, None, Some(_)) if !config.passwords => Err(format!(
                "{email} already has an account here, which is not linked to this one at the provider. \
                 Ask an admin to allow the link in Settings. If no admin can sign in, \
                 `askfirst person sign-in` on the server lets one in."
            )),
            (None, None, Some(_)) => Err(format!(
                "{email} already has an account here, which is not linked to this one at the provider. \
                 Sign in to it and link it in Settings, or ask an admin to allow the link."
            )),
            (None, None, None) => self.join(tx, config, identity).await?,
        };
        let person = match found {
            Ok(person) => person,
            Err(why) => return Ok(Err(why)),
        };
        if let Err(refusal) = access::check_not_suspended(&person) {
            return Ok(Err(refusal.to_string()));
        }
        if !is_bound {
            tx.link_identity(person.id, &config.issuer, &identity.subject)
                .await?;
            let after =
                json!({ "issuer": config.issuer, "subject": identity.subject, "email": email });
            let event = Event::own_setting(&person, "linked their account to the provider", now);
            tx.record(event.changing(Value::Null, after));
        }
        Ok(Ok(person))
    }

    /// Makes an account with no password, for someone who is invited or in an allowed domain.
    async fn join(
        &self,
        tx: &Tx,
        config: &OidcConfig,
        identity: &Identity,
    ) -> Result<Result<Person, String>> {
        let (email, now) = (identity.email.clone(), self.clock.now());
        // A first account that is no admin's would end the set-up link.
        if !tx.anyone_exists().await? {
            return Ok(Err(
                "Nobody has set askfirst up yet. Open the link that it printed when it started."
                    .to_owned(),
            ));
        }
        let invitation = tx
            .invitations(now)
            .await?
            .into_iter()
            .find(|it| it.email == email);
        let person = Person::new(
            email,
            invitation.as_ref().map_or(Role::Member, |it| it.role()),
        );
        let was_removed = tx
            .was_removed(&person.email, &config.issuer, &identity.subject)
            .await?;
        match invitation {
            Some(invitation) => self.admit(tx, &person, "", &invitation).await?,
            None if was_removed => {
                return Ok(Err(format!(
                    "The account of {} was removed. Ask an admin for an invitation.",
                    person.email
                )));
            }
            None if identity.is_in_allowed_domain => people::insert(tx, &person, "", now).await?,
            None => {
                return Ok(Err(format!(
                    "{} has no account here, and is not in an allowed domain. Ask an admin for an invitation.",
                    person.email
                )));
            }
        }
        Ok(Ok(person))
    }

    /// Makes `claimed` the groups that the person has from the provider. Only admins make groups, so
    /// a name that is not one here is passed over.
    async fn refresh_groups(
        &self,
        tx: &Tx,
        person: &Person,
        claimed: &[String],
        length: Duration,
    ) -> Result<()> {
        let now = self.clock.now();
        let before = tx.memberships_of(person.id, now).await?;
        tx.delete_provided_memberships(person.id).await?;
        for group in tx.joinable_groups().await? {
            if claimed.contains(&group) {
                tx.add_membership(person.id, &group, Some(now + length))
                    .await?;
            }
        }
        let after = tx.memberships_of(person.id, now).await?;
        if before != after {
            schedule_recount(tx).await?;
            let event = Event::own_setting(person, "took their groups from the provider", now);
            tx.record(event.changing(json!({ "groups": before }), json!({ "groups": after })));
        }
        Ok(())
    }

    /// An admin's part in linking.
    pub(super) async fn change_link(
        &self,
        tx: &Tx,
        change: &mut Change,
        wanted: LinkChange,
    ) -> Result<()> {
        if self.provider.is_none() {
            return Err(Error::invalid(
                "oidc",
                "needs a provider, and this server has no --oidc-issuer",
            ));
        }
        let Person { id, email, .. } = &change.person;
        change.done.push(match wanted {
            LinkChange::AllowLink => {
                tx.set_linkable(*id, Some(self.clock.now() + LINKABLE_FOR))
                    .await?;
                format!("let {email} link their account by signing in through the provider")
            }
            LinkChange::Unlink => {
                tx.unlink_identity(*id).await?;
                format!("unlinked {email} from the provider")
            }
        });
        Ok(())
    }
}
