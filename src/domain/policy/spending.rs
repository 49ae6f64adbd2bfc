//! What a call would take from the budgets that bind it, and whether they have room.
//!
//! The caller reads [`Policy::charges`], looks up what each account has spent, and gives that to the
//! gate. If the call is approved, it stores the outcome's `spends` in the same transaction.

use serde::{Deserialize, Serialize};

use super::Policy;
use super::rules::{Effect, Entry, Period, RuleSet};
use crate::domain::base::json::Json;
use crate::domain::base::json::amount::Amount;
use crate::domain::base::json::decimal::Decimal;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;

/// Calls, and the sum of their amounts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub calls: u64,
    pub sum: Amount,
}

/// What a call would take from one budget.
#[derive(Debug, Clone)]
pub struct Charge {
    pub entry: Entry,
    /// Names what the budget counts, for one agent. See [`Entry::account`].
    pub account: String,
    pub per: Period,
    /// Absent if the call's amount is negative or cannot be read.
    pub usage: Option<Usage>,
    /// It is the budget of a standing yes with no end and no session, which a card's answer can replace.
    may_be_raised: bool,
}

/// What an agent has taken from an account in the last `per`.
#[derive(Debug, Clone)]
pub struct Spent {
    pub account: String,
    pub per: Period,
    pub usage: Usage,
}

/// What an approved call takes from an account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spend {
    pub account: String,
    pub usage: Usage,
}

/// What the gate is told about budgets.
#[derive(Debug, Clone, Copy)]
pub enum Ledger<'a> {
    /// One for each charge. A budget that is left out has no room.
    Spent(&'a [Spent]),
    /// The call was charged when it was decided, so it is neither tested nor charged again.
    Paid,
}

/// A budget that sends a call to a person.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Overrun {
    pub entry: Entry,
    reason: Reason,
    /// The standing yes, with room for the call, if nothing else would then stop it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raised: Option<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Calls { spent: u64 },
    Sum { spent: String, amount: String },
    Unreadable,
    Unknown,
}

impl Policy {
    /// The budgets that bind the call: each one that may cover it, whichever entry lets it go.
    pub fn charges(&self, analysed: &AnalysedCall, now: Timestamp) -> Vec<Charge> {
        let (mut charges, user) = (Vec::new(), analysed.call.user.as_deref());
        for set in self.rules.iter().map(|rules| &rules.allow) {
            let found = set.budgeting(analysed).into_iter();
            charges.extend(found.filter_map(|(at, usage)| Charge::of(set, at, usage, user)));
        }
        for (at, usage) in self.standing_entries.budgeting(analysed) {
            let yes = &self.standing()[at];
            if yes.effect == Effect::Allow && yes.holds_for(&analysed.call, now) {
                let charge = Charge::of(&self.standing_entries, at, usage, user);
                charges.extend(charge.map(|charge| Charge {
                    may_be_raised: yes.session.is_none() && yes.expires_at.is_none(),
                    ..charge
                }));
            }
        }
        charges
    }
}

/// What a call spends if it is approved, or the first budget that has no room for it.
pub(super) fn spending(charges: &[Charge], ledger: Ledger<'_>) -> Result<Vec<Spend>, Box<Overrun>> {
    let Ledger::Spent(spent) = ledger else {
        return Ok(Vec::new());
    };
    let mut spends: Vec<Spend> = Vec::new();
    for charge in charges {
        let usage = charge.fits(spent).map_err(|reason| Overrun {
            entry: charge.entry.clone(),
            reason,
            raised: charge
                .raised(spent)
                .filter(|_| charges.iter().filter(|it| it.fits(spent).is_err()).count() == 1),
        })?;
        spends.push(Spend {
            account: charge.account.clone(),
            usage,
        });
    }
    // An hourly and a daily budget for the same calls share an account.
    spends.sort_by(|a, b| a.account.cmp(&b.account));
    spends.dedup();
    Ok(spends)
}

impl Charge {
    fn of(set: &RuleSet, at: usize, usage: Option<Usage>, user: Option<&str>) -> Option<Self> {
        let entry = &set.entries()[at];
        Some(Self {
            per: entry.budget.as_ref()?.per,
            account: entry.account(user),
            entry: entry.clone(),
            usage,
            may_be_raised: false,
        })
    }

    fn used(&self, spent: &[Spent]) -> Option<Usage> {
        let is_own = |it: &&Spent| it.account == self.account && it.per == self.per;
        spent.iter().find(is_own).map(|it| it.usage)
    }

    /// Its entry, with each limit that the call would pass doubled, or set to what the call needs if that is more.
    fn raised(&self, spent: &[Spent]) -> Option<Entry> {
        let (used, usage) = (self.used(spent)?, self.usage?);
        let mut entry = self.may_be_raised.then(|| self.entry.clone())?;
        let budget = entry.budget.as_mut()?;
        let calls = u32::try_from(used.calls.saturating_add(usage.calls)).ok()?;
        if let Some(most) = budget.calls.as_mut().filter(|most| calls > **most) {
            *most = most.saturating_mul(2).max(calls);
        }
        if let Some(sum) = &mut budget.sum {
            let most = Amount::at_most(&Decimal::parse(sum.max.text())?);
            let total = used.sum.checked_add(usage.sum)?;
            if total > most {
                sum.max = Json::parse(&most.checked_add(most)?.max(total).to_string()).ok()?;
            }
        }
        Some(entry)
    }

    fn fits(&self, spent: &[Spent]) -> Result<Usage, Reason> {
        let usage = self.usage.ok_or(Reason::Unreadable)?;
        let (Some(spent), Some(budget)) = (self.used(spent), &self.entry.budget) else {
            return Err(Reason::Unknown);
        };
        if (budget.calls).is_some_and(|most| spent.calls.saturating_add(usage.calls) > most.into())
        {
            return Err(Reason::Calls { spent: spent.calls });
        }
        if let Some(sum) = &budget.sum {
            let most = Decimal::parse(sum.max.text()).as_ref().map(Amount::at_most);
            let total = spent.sum.checked_add(usage.sum);
            if total.zip(most).is_none_or(|(total, most)| total > most) {
                return Err(Reason::Sum {
                    spent: spent.sum.to_string(),
                    amount: usage.sum.to_string(),
                });
            }
        }
        Ok(usage)
    }
}

impl Overrun {
    /// Why a person is asked, as sentences.
    pub fn in_words(&self) -> String {
        let Self { entry, reason, .. } = self;
        let budget = match (&entry.name, &entry.budget) {
            (Some(name), Some(budget)) => format!("The budget of “{name}” allows {budget}."),
            _ => format!("A budget allows {entry}."),
        };
        let why = match reason {
            Reason::Calls { spent } => format!("With {spent} used, this call would exceed it."),
            Reason::Sum { spent, amount } => {
                format!("With {spent} used, this call's {amount} would exceed it.")
            }
            Reason::Unreadable => {
                "This call's amount is missing, negative, too large or not a number.".to_owned()
            }
            Reason::Unknown => "askfirst cannot tell how much of it is used.".to_owned(),
        };
        format!("{budget} {why}")
    }
}
