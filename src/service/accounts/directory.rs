//! The list of people, and which of them the sign-in provider does not know yet.

use std::collections::HashSet;

use super::Accounts;
use crate::domain::accounts::person::{self, Person, Role};
use crate::domain::base::search::Search;
use crate::service::{Result, access};
use crate::wire::{LinkChange, PersonChanges, PersonView};

impl Accounts {
    /// One page, and the cursor of the next. It takes the same few queries however many people there are.
    pub(crate) async fn directory(
        &self,
        by: &Person,
        search: &Search,
    ) -> Result<(Vec<PersonView>, Option<String>)> {
        access::check_overseer(by)?;
        let after = search.after(|it| person::email("cursor", it).ok())?;
        let mut words = search.plain_words();
        words.retain(|word| !Role::ALL.iter().any(|it| it.as_str().contains(word)));
        let people = (self.store).people_after(&words, after.as_deref(), search.items_needed());
        let people = people.await?;
        let (Some(first), Some(last)) = (people.first(), people.last()) else {
            return Ok((Vec::new(), None));
        };
        let emails = first.email.clone()..=last.email.clone();
        let linked = match &self.config.oidc {
            Some(oidc) => self.store.linked_people(&oidc.issuer, &emails).await?,
            None => HashSet::new(),
        };
        let groups = self.store.groups_of_people(&emails, self.clock.now());
        let mut groups = groups.await?;
        let view = |person: Person| PersonView {
            role: person.role(),
            groups: groups.remove(&person.id).unwrap_or_default(),
            oidc_linked: linked.contains(&person.id),
            person,
        };
        let mut people = Vec::from_iter(people.into_iter().map(view));
        people
            .retain(|it| search.finds(&[&it.person.email, it.role.as_str(), &it.groups.join(" ")]));
        let next = search.keep_page(&mut people, |it| it.person.email.clone());
        Ok((people, next))
    }

    /// Those whom only a password lets in: they are not linked to the provider, and may not link by signing in.
    pub(crate) async fn unlinked(&self) -> Result<Vec<Person>> {
        Ok(match &self.config.oidc {
            Some(oidc) => {
                self.store
                    .unlinked_people(&oidc.issuer, self.clock.now())
                    .await?
            }
            None => Vec::new(),
        })
    }

    pub(crate) async fn allow_all_to_link(&self, by: &Person) -> Result<()> {
        access::check_admin(by)?;
        for person in self.unlinked().await? {
            let changes = PersonChanges {
                oidc: Some(LinkChange::AllowLink),
                ..PersonChanges::default()
            };
            Box::pin(self.change_person(by, person.id, changes)).await?;
        }
        Ok(())
    }

    pub(in crate::service) async fn warn_of_stranded(&self) -> Result<()> {
        if self.config.takes_passwords() {
            return Ok(());
        }
        let people = self.unlinked().await?.len();
        if people > 0 {
            tracing::warn!(
                people,
                "passwords are off, and some accounts are not linked to the provider, so they cannot sign in. \
                 An admin allows their links in Settings, under People; `askfirst person sign-in` lets an admin in"
            );
        }
        Ok(())
    }
}
