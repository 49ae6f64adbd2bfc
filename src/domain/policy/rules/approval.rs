//! Who must approve the calls of an escalate entry.

use serde::{Deserialize, Serialize};

use crate::domain::accounts::{group, person};
use crate::domain::base::input::Invalid;
use crate::domain::base::time::DAY;

/// Stands for the agent's owner, its approvers and the admins, where `by` names nobody.
pub(crate) const USUAL_PEOPLE: &str = "*";

/// Stands for the application's own user, whom the call is for.
pub(crate) const OWN_USER: &str = "user";

const MAX_NAMES: usize = 50;
const MAX_QUORUM: u32 = 50;
const MAX_SECONDS: u64 = 30 * DAY.as_secs();

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// Email addresses, and groups as `group:NAME`; or only `user`, for the call's own user. If absent, those who answer the agent's other asks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
    /// How many different people must say yes; one if absent.
    pub quorum: Option<u32>,
    /// The agent's owner is never one of them.
    pub not_owner: Option<bool>,
    /// Each yes must be confirmed with a passkey, on the ask's card.
    pub passkey: Option<bool>,
    /// How often those who have not voted are reminded.
    pub remind_seconds: Option<u64>,
    pub after: Option<Widening>,
}

/// Who is told, and may vote too, once an ask has waited for a while.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Widening {
    pub seconds: u64,
    /// As in `by`.
    pub add: Vec<String>,
}

impl Approval {
    pub(crate) fn needed(&self) -> usize {
        self.quorum.unwrap_or(1) as usize
    }

    pub(crate) fn is_by_user(&self) -> bool {
        self.by.iter().any(|it| it == OWN_USER)
    }

    pub(crate) fn needs_passkey(&self) -> bool {
        self.passkey == Some(true)
    }

    /// Whether any votes that meet this would meet `other` too.
    pub(crate) fn is_as_strict_as(&self, other: &Self) -> bool {
        let others = Vec::from_iter(other.names(0));
        self.needs_passkey() >= other.needs_passkey()
            && self.bars_owner() >= other.bars_owner()
            && self.needed() >= other.needed()
            && self.names(0).all(|it| others.contains(&it))
            && (self.after.is_none() || self.after == other.after)
    }

    pub(crate) fn bars_owner(&self) -> bool {
        self.not_owner == Some(true)
    }

    /// Whom it names for an ask that has waited this many seconds.
    pub(crate) fn names(&self, waited: u64) -> impl Iterator<Item = &str> {
        let added = self.after.iter().filter(move |it| waited >= it.seconds);
        let named = self.by.iter().chain(added.flat_map(|it| &it.add));
        let usual = self.by.is_empty().then_some(USUAL_PEOPLE);
        usual.into_iter().chain(named.map(String::as_str))
    }

    /// Whether one person's yes may count for both, which takes a name that both have in `by`.
    pub(crate) fn shares_a_name_with(&self, other: &Self) -> bool {
        (self.by.is_empty() && other.by.is_empty())
            || self.by.iter().any(|it| other.by.contains(it))
    }

    /// Each group that it names, with the field that does.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let added = self.after.iter().flat_map(|it| &it.add);
        let named = (self.by.iter().map(|it| ("by", it))).chain(added.map(|it| ("after.add", it)));
        named.filter_map(|(field, name)| Some((field, name.strip_prefix(group::PREFIX)?)))
    }

    pub(super) fn checked(mut self) -> Result<Self, Invalid> {
        self.by = tidy_names("by", &self.by)?;
        if self
            .quorum
            .is_some_and(|it| !(1..=MAX_QUORUM).contains(&it))
        {
            return Err(Invalid::new(
                "quorum",
                format!("must be from 1 to {MAX_QUORUM}"),
            ));
        }
        if let Some(seconds) = self.remind_seconds {
            check_span("remind_seconds", seconds)?;
        }
        if let Some(after) = &mut self.after {
            check_span("after.seconds", after.seconds)?;
            after.add = tidy_names("after.add", &after.add)?;
            if after.add.is_empty() {
                return Err(Invalid::new("after.add", "must name a group or a person"));
            }
            if after.add.iter().any(|it| it == OWN_USER) {
                let problem = "cannot name the call's own user. A group of that name is group:user";
                return Err(Invalid::new("after.add", problem));
            }
        }
        self.check_user_stands_alone().map(|()| self)
    }

    fn check_user_stands_alone(&self) -> Result<(), Invalid> {
        let for_staff = [
            ("by", self.by.len() > 1),
            ("quorum", self.needed() > 1),
            ("not_owner", self.bars_owner()),
            ("passkey", self.needs_passkey()),
            ("remind_seconds", self.remind_seconds.is_some()),
            ("after", self.after.is_some()),
        ];
        match for_staff.iter().find(|(_, is_set)| *is_set) {
            Some((field, _)) if self.is_by_user() => Err(Invalid::new(
                *field,
                "cannot be combined with the call's own user, who answers alone. To need staff as well, add a second rule",
            )),
            _ => Ok(()),
        }
    }
}

fn check_span(field: &str, seconds: u64) -> Result<(), Invalid> {
    match (1..=MAX_SECONDS).contains(&seconds) {
        true => Ok(()),
        false => Err(Invalid::new(field, "must be from 1 second to 30 days")),
    }
}

/// A name with no `@` can only be a group's, so it needs no prefix unless it is `user`.
fn tidy_names(field: &str, names: &[String]) -> Result<Vec<String>, Invalid> {
    if names.len() > MAX_NAMES {
        return Err(Invalid::new(
            field,
            format!("must hold at most {MAX_NAMES} names"),
        ));
    }
    let mut tidy = Vec::new();
    for (at, name) in names.iter().enumerate() {
        let (field, name) = (format!("{field}[{at}]"), name.trim().to_lowercase());
        let name = match name.contains('@') && !name.starts_with(group::PREFIX) {
            true => person::email(&field, name.strip_prefix("person:").unwrap_or(&name))?,
            false if name == OWN_USER => name,
            false => format!("{}{}", group::PREFIX, group::name(&field, &name)?),
        };
        if !tidy.contains(&name) {
            tidy.push(name);
        }
    }
    Ok(tidy)
}
