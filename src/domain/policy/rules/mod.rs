//! The grammar that rules and standing answers share, and the matching of calls against it.
//!
//! A test that cannot be decided is a miss on the allow side and a hit on the other sides.

mod addresses;
mod allowing;
mod approval;
mod arguments;
mod budget;
mod budgeting;
mod condition;
mod entry;
mod named;
mod pack;
mod pattern;
mod reading;
mod recipients;
mod repair;
mod set;
mod shape;
mod spellings;
mod stopping;
mod stretching;
mod test;
mod unjudged;
mod user;
mod words;

use serde::{Deserialize, Serialize};

pub use self::approval::{Approval, Widening};
pub(crate) use self::approval::{OWN_USER, USUAL_PEOPLE};
pub use self::budget::{Budget, Each, Period, Sum};
pub use self::condition::{Condition, Op};
pub use self::entry::{Entry, EntryType, HINTS, Matcher};
pub use self::pack::Pack;
pub(crate) use self::recipients::recipient_argument;
pub use self::repair::Remark;
pub use self::set::RuleSet;
pub use self::unjudged::Side;
pub(crate) use self::words::names_in_words;
pub use self::words::summary;
use crate::domain::base::input::Invalid;
use crate::domain::base::word::word_enum;

/// The most entries in one list.
pub(crate) const MAX_ENTRIES: usize = 10_000;

word_enum! {
    /// What a matching entry does.
    pub enum Effect {
        Allow = "allow",
        Deny = "deny",
        Escalate = "escalate",
    }
}

/// Rules as a person writes them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleLists {
    pub allow: Vec<Entry>,
    pub deny: Vec<Entry>,
    pub escalate: Vec<Entry>,
    /// The built-in lists that apply too. Saving rules without it leaves them as they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packs: Option<Vec<Pack>>,
}

impl RuleLists {
    /// In the order that the gate reads them.
    pub(crate) fn sides(&self) -> [(Effect, &Vec<Entry>); 3] {
        [
            (Effect::Deny, &self.deny),
            (Effect::Escalate, &self.escalate),
            (Effect::Allow, &self.allow),
        ]
    }

    /// Each entry as it is compiled and shown. Refuses a bad one by its position, such as `deny[2].pattern`.
    pub(crate) fn tidied(self) -> Result<Self, Invalid> {
        let tidy = |effect: Effect, entries: Vec<Entry>| {
            if entries.len() > MAX_ENTRIES {
                let problem = format!("must hold at most {MAX_ENTRIES} entries");
                return Err(Invalid::new(effect.as_str(), problem));
            }
            let checked = entries.into_iter().enumerate().map(|(at, mut entry)| {
                // One that was stored before repairs were made must stop what it names too.
                if effect != Effect::Allow {
                    entry.repair(effect);
                }
                entry
                    .checked(effect)
                    .map_err(|fault| fault.inside(format_args!("{effect}[{at}]")))
            });
            checked.collect::<Result<Vec<_>, _>>()
        };
        Ok(Self {
            allow: tidy(Effect::Allow, self.allow)?,
            deny: tidy(Effect::Deny, self.deny)?,
            escalate: tidy(Effect::Escalate, self.escalate)?,
            packs: self.packs.map(|chosen| {
                let all = Pack::ALL.iter().copied();
                all.filter(|pack| chosen.contains(pack)).collect()
            }),
        })
    }

    /// The escalate entries that say who must approve, with their positions.
    pub(crate) fn approvals(&self) -> impl Iterator<Item = (usize, &Approval)> {
        let entries = self.escalate.iter().enumerate();
        entries.filter_map(|(at, entry)| Some((at, entry.approval.as_deref()?)))
    }
}

/// Rules, checked and compiled.
#[derive(Debug, Default)]
pub struct Rules {
    pub allow: RuleSet,
    pub deny: RuleSet,
    pub escalate: RuleSet,
    pub packs: Option<Vec<Pack>>,
}

impl Rules {
    /// Refuses a bad entry by its position, such as `deny[2].pattern`.
    pub fn compile(lists: RuleLists) -> Result<Self, Invalid> {
        let lists = lists.tidied()?;
        Ok(Self {
            allow: RuleSet::compile(Effect::Allow, lists.allow)?,
            deny: RuleSet::compile(Effect::Deny, lists.deny)?,
            escalate: RuleSet::compile(Effect::Escalate, lists.escalate)?,
            packs: lists.packs,
        })
    }

    /// Every entry, in the order that the gate reads them.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Effect, &Entry)> {
        let sides = [
            (Effect::Deny, &self.deny),
            (Effect::Escalate, &self.escalate),
            (Effect::Allow, &self.allow),
        ];
        (sides.into_iter())
            .flat_map(|(effect, set)| set.entries().iter().map(move |it| (effect, it)))
    }

    pub(crate) fn sets(&self) -> [&RuleSet; 3] {
        [&self.allow, &self.deny, &self.escalate]
    }

    /// The rules as they are stored and shown.
    pub fn lists(&self) -> RuleLists {
        RuleLists {
            allow: self.allow.entries().to_vec(),
            deny: self.deny.entries().to_vec(),
            escalate: self.escalate.entries().to_vec(),
            packs: self.packs.clone(),
        }
    }
}
