//! The controls of the form for one rule that say who must approve.

use serde::Deserialize;

use crate::domain::accounts::group;
use crate::domain::base::input::Invalid;
use crate::domain::base::time::exactly;
use crate::domain::policy::rules::{Approval, OWN_USER, Widening};
use crate::web::base::fields::{filled, ticked};

#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApprovalForm {
    by: String,
    #[serde(deserialize_with = "ticked")]
    by_user: bool,
    quorum: Option<String>,
    #[serde(deserialize_with = "ticked")]
    not_owner: bool,
    #[serde(deserialize_with = "ticked")]
    needs_passkey: bool,
    remind: Option<String>,
    wait: Option<String>,
    add: String,
}

impl ApprovalForm {
    /// `None` if every control is empty.
    pub fn read(&self) -> Result<Option<Box<Approval>>, Invalid> {
        let quorum = self.quorum.as_deref().map(str::parse).transpose();
        let after = match (&self.wait, names(&self.add)) {
            (None, add) if add.is_empty() => None,
            (wait, add) => Some(Widening {
                seconds: seconds("seconds", wait.as_deref().unwrap_or_default())?,
                add,
            }),
        };
        let mut by = names(&self.by);
        by.extend(self.by_user.then(|| OWN_USER.to_owned()));
        let approval = Approval {
            by,
            quorum: quorum.map_err(|_| Invalid::new("quorum", "must be a whole number"))?,
            not_owner: self.not_owner.then_some(true),
            passkey: self.needs_passkey.then_some(true),
            remind_seconds: (self.remind.as_deref())
                .map(|it| seconds("remind_seconds", it))
                .transpose()?,
            after,
        };
        Ok((approval != Approval::default()).then(|| Box::new(approval)))
    }
}

fn names(text: &str) -> Vec<String> {
    let names = text.split([',', '\n']).map(str::trim);
    names.filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// Reads "15", "15 min", "90s" or "2 hours". A bare number is minutes.
fn seconds(field: &str, text: &str) -> Result<u64, Invalid> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(
        text.find(|it: char| !it.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let units = [
        ("minutes", 60),
        ("mins", 60),
        ("seconds", 1),
        ("secs", 1),
        ("hours", 3600),
        ("hrs", 3600),
        ("days", 86_400),
    ];
    let unit = units
        .into_iter()
        .find(|(name, _)| name.starts_with(unit.trim()));
    let span = number.parse::<u64>().ok().zip(unit);
    span.map(|(number, (_, unit))| number.saturating_mul(unit))
        .ok_or_else(|| Invalid::new(field, "must be a time, such as 15 minutes or 2 hours"))
}

/// The controls as they are filled in to edit `approval`.
pub(crate) fn controls(approval: &Approval) -> Vec<(&'static str, String)> {
    let typed = |names: &[String]| {
        let bare = names.iter().map(|name| {
            let bare = name
                .strip_prefix(group::PREFIX)
                .filter(|it| !it.contains('@') && *it != OWN_USER);
            bare.unwrap_or(name)
        });
        Vec::from_iter(bare).join(", ")
    };
    let after = approval.after.as_ref();
    // An approval with nothing set must not read back as none.
    let quorum = approval.quorum.or(approval.by.is_empty().then_some(1));
    let controls = [
        ("by", (!approval.is_by_user()).then(|| typed(&approval.by))),
        ("by_user", approval.is_by_user().then(|| "on".to_owned())),
        ("quorum", quorum.map(|it| it.to_string())),
        ("not_owner", approval.bars_owner().then(|| "on".to_owned())),
        (
            "needs_passkey",
            approval.needs_passkey().then(|| "on".to_owned()),
        ),
        ("remind", approval.remind_seconds.map(exactly)),
        ("wait", after.map(|it| exactly(it.seconds))),
        ("add", after.map(|it| typed(&it.add))),
    ];
    controls
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}
