//! How much of a budget is used, beside its rule or standing answer.

use askama::Template;
use askama::filters::HtmlSafe;

use crate::domain::policy::rules::{Budget, Entry};
use crate::domain::policy::spending::Usage;
use crate::service::BudgetUse;
use crate::web::base::text::Marked;
use crate::web::base::words::count;

/// How many users are listed under a budget that is counted for each.
const LISTED: usize = 5;

#[derive(Default, Template)]
#[template(path = "policy/meters.html")]
pub struct Meters {
    /// The fullest first.
    rows: Vec<Meter>,
    unlisted: usize,
}

impl HtmlSafe for Meters {}

struct Meter {
    words: String,
    percent: f64,
}

impl Meters {
    pub fn of(entry: &Entry, used: &BudgetUse) -> Self {
        let Some(budget) = &entry.budget else {
            return Self::default();
        };
        let user = entry.only_user();
        let mut rows = Vec::new();
        if budget.each.is_some() && user.is_none() {
            rows.extend(used.by_user(entry).into_iter().map(|(user, usage)| {
                let who = user.map_or("calls with no user".to_owned(), |it| format!("“{it}”"));
                Meter::new(budget, usage, &format!(" by {who}"))
            }));
        }
        if rows.is_empty() {
            rows.push(Meter::new(budget, used.of(entry, user.as_deref()), ""));
        }
        rows.sort_by(|one, other| other.percent.total_cmp(&one.percent));
        let unlisted = rows.len().saturating_sub(LISTED);
        rows.truncate(LISTED);
        Self { rows, unlisted }
    }

    /// Out of 100.
    pub(crate) fn fullest(&self) -> f64 {
        self.rows.first().map_or(0.0, |it| it.percent)
    }
}

impl Meter {
    fn new(budget: &Budget, usage: Usage, by: &str) -> Self {
        let calls = budget.calls.map(|most| {
            let words = format!("{} of {}", usage.calls, count(most as usize, "call"));
            (words, usage.calls as f64 / f64::from(most))
        });
        let sum = budget.sum.as_ref().map(|sum| {
            let (total, most) = (usage.sum.to_string(), sum.max.text());
            let roughly = |text: &str| text.parse::<f64>().unwrap_or_default();
            let share = roughly(&total) / roughly(most).max(f64::MIN_POSITIVE);
            (format!("{total} of a total of {most}"), share)
        });
        let (limits, shares): (Vec<String>, Vec<f64>) = calls.into_iter().chain(sum).unzip();
        let share = shares.into_iter().fold(0.0, f64::max).min(1.0);
        Self {
            words: format!(
                "Used{by} in the last {}: {}.",
                budget.per,
                limits.join(", and ")
            ),
            percent: (share * 100.0).floor(),
        }
    }
}
