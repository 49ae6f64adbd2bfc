//! Reading and changing groups.

use serde_json::{Value, json};

use super::Accounts;
use crate::domain::accounts::group::{self, Group, Member};
use crate::domain::accounts::person::{self, Person};
use crate::domain::audit::event::Event;
use crate::domain::base::keys::digest;
use crate::domain::base::search::Search;
use crate::domain::policy::rules::RuleLists;
use crate::service::asks::votes::schedule_recount;
use crate::service::{Error, Result, access};
use crate::store::Tx;

/// The most addresses that one change may name.
const MAX_MEMBERS: usize = 1000;

/// What to do to a group. Members are email addresses, as they were typed.
pub(crate) enum GroupChange {
    Create(Vec<String>),
    Replace(Vec<String>),
    Add(Vec<String>),
    Remove(Vec<String>),
    Delete,
}

impl Accounts {
    /// A new member of a group that a rule with a passkey names loosens that rule.
    async fn check_may_add(
        &self,
        by: &Person,
        name: &str,
        typed: &[String],
        passkey: &str,
    ) -> Result<()> {
        let group = find(self.store.groups(self.clock.now()).await?, name);
        let (name, members) = match group {
            Some(group) => (group.name, group.members),
            None => (group::name("name", name).unwrap_or_default(), Vec::new()),
        };
        let (mut added, voter) = (addresses(typed)?, format!("group:{name}"));
        added.retain(|it| !members.contains(it));
        let lists = self.store.rules_with_passkeys().await?;
        let mut approvals =
            (lists.iter().flat_map(RuleLists::passkey_rules)).flat_map(|it| &it.approval);
        if added.is_empty() || !approvals.any(|it| it.names(u64::MAX).any(|it| it == voter)) {
            return Ok(());
        }
        let since = self.store.passkey_rules_since(None).await?;
        let text = format!("add {} to {voter}", digest(&added.join(" ")));
        self.passkeys
            .check_loosening(by, since, text, passkey)
            .await
    }

    pub(crate) async fn groups(&self, person: &Person) -> Result<Vec<Group>> {
        let mut groups = self.store.groups(self.clock.now()).await?;
        groups.retain(|it| access::may_see_group(person, it));
        Ok(groups)
    }

    pub(crate) async fn group(&self, person: &Person, name: &str) -> Result<Group> {
        find(self.groups(person).await?, name).ok_or(Error::NotFound("group"))
    }

    /// One page of the groups that `person` may see, with how many are in each, and the cursor of the next.
    pub(crate) async fn group_sizes(
        &self,
        person: &Person,
        search: &Search,
    ) -> Result<(Vec<(String, u32)>, Option<String>)> {
        let member = (!access::may_oversee(person)).then_some(person.id);
        let (after, now) = (search.after(|it| Some(it.to_owned()))?, self.clock.now());
        let groups =
            (self.store).groups_after(member, after.as_deref(), search.items_needed(), now);
        let mut groups = groups.await?;
        groups.retain(|it| search.finds(&[&it.0]));
        let next = search.keep_page(&mut groups, |it| it.0.clone());
        Ok((groups, next))
    }

    /// The name of the group that `typed` stands for, if `person` may see it.
    pub(crate) async fn group_name(&self, person: &Person, typed: &str) -> Result<String> {
        let names = match access::may_oversee(person) {
            true => self.store.joinable_groups().await?,
            false => (self.store.memberships_of(person.id, self.clock.now())).await?,
        };
        let name = Some(spelled(typed)).filter(|it| names.contains(it));
        name.ok_or(Error::NotFound("group"))
    }

    /// One page of a group's members, and the cursor of the next.
    pub(crate) async fn members(
        &self,
        person: &Person,
        group: &str,
        search: &Search,
    ) -> Result<(Vec<Member>, Option<String>)> {
        let (name, now) = (self.group_name(person, group).await?, self.clock.now());
        let after = search.after(|it| person::email("cursor", it).ok())?;
        let members =
            (self.store).members_after(&name, after.as_deref(), search.items_needed(), now);
        let mut members = members.await?;
        members.retain(|it| search.finds(&[&it.person.email]));
        let next = search.keep_page(&mut members, |it| it.person.email.clone());
        Ok((members, next))
    }

    /// Gives the group as it now is.
    pub(crate) async fn change_group(
        &self,
        person: &Person,
        name: &str,
        change: GroupChange,
        passkey: &str,
    ) -> Result<Group> {
        access::check_admin(person)?;
        if let GroupChange::Create(typed) | GroupChange::Replace(typed) | GroupChange::Add(typed) =
            &change
        {
            self.check_may_add(person, name, typed, passkey).await?;
        }
        let (by, name, now) = (person.email.clone(), name.to_owned(), self.clock.now());
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                let before = find(tx.groups(now).await?, &name);
                let (name, verb) = match (&change, &before) {
                    (GroupChange::Create(_), _) => (group::name("name", &name)?, "made"),
                    (_, None) => return Err(Error::NotFound("group")),
                    (GroupChange::Delete, Some(it)) => (it.name.clone(), "deleted"),
                    (_, Some(it)) => (it.name.clone(), "changed"),
                };
                let members = before.as_ref().map_or(&[][..], |it| &it.members);
                match &change {
                    GroupChange::Create(_) if !tx.insert_group(&name, now).await? => {
                        return Err(Error::Conflict(format!(
                            "There is already a group called {name}."
                        )));
                    }
                    GroupChange::Create(typed) | GroupChange::Add(typed) => {
                        add(&tx, &name, &addresses(typed)?, members).await?
                    }
                    GroupChange::Replace(typed) => {
                        let wanted = addresses(typed)?;
                        add(&tx, &name, &wanted, members).await?;
                        for email in members.iter().filter(|it| !wanted.contains(it)) {
                            tx.remove_member(&name, email).await?;
                        }
                    }
                    GroupChange::Remove(typed) => {
                        for email in addresses(typed)? {
                            tx.remove_member(&name, &email).await?;
                        }
                    }
                    GroupChange::Delete => tx.delete_group(&name).await?,
                }
                let after = find(tx.groups(now).await?, &name);
                let side = |it: &Option<Group>| {
                    it.as_ref()
                        .map_or(Value::Null, |it| json!({ "members": it.members }))
                };
                if side(&before) != side(&after) {
                    let event = Event::setting(None, &by, format!("{verb} the group {name}"), now);
                    tx.record(event.changing(side(&before), side(&after)));
                    schedule_recount(&tx).await?;
                }
                after.or(before).ok_or(Error::NotFound("group"))
            })
            .await
    }
}

/// The sign-in provider may have made a group whose name an admin could not have chosen.
fn spelled(typed: &str) -> String {
    group::name("name", typed).unwrap_or_else(|_| typed.to_lowercase())
}

fn find(groups: Vec<Group>, typed: &str) -> Option<Group> {
    let name = spelled(typed);
    groups.into_iter().find(|it| it.name == name)
}

fn addresses(typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MAX_MEMBERS {
        return Err(Error::invalid(
            "members",
            format!("must name at most {MAX_MEMBERS} people"),
        ));
    }
    let read = |(at, text): (usize, &String)| Ok(person::email(&format!("members[{at}]"), text)?);
    typed.iter().enumerate().map(read).collect()
}

/// Someone who is a member already stays one on the same terms.
async fn add(tx: &Tx, group: &str, wanted: &[String], members: &[String]) -> Result<()> {
    for (at, email) in wanted
        .iter()
        .enumerate()
        .filter(|(_, it)| !members.contains(it))
    {
        let Some((person, _)) = tx.person_by_email(email).await? else {
            let problem = format!("names {email}, who has no account. Invite them first");
            return Err(Error::invalid(format!("members[{at}]"), problem));
        };
        tx.add_member(group, person.id).await?;
    }
    Ok(())
}
