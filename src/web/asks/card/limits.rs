//! The bound and the budget that a person may put on a standing yes for a tool.

use serde::Deserialize;

use super::inputs::number;
use crate::domain::base::input::Invalid;
use crate::domain::base::json::{Json, Node, View};
use crate::domain::call::Call;
use crate::domain::call::fields::MAX_FIELDS;
use crate::domain::policy::rules::{Budget, Condition, Op, Period, Sum};
use crate::web::base::fields::filled;

/// No longer argument, with its name, is offered to bound a yes by.
const LONGEST: usize = 120;
/// A number with one of these in its name is offered first.
const AMOUNTS: [&str; 6] = ["amount", "cents", "total", "price", "cost", "quantity"];

/// An argument that a yes can be bound by.
pub struct Boundable<'a> {
    /// Its place among the arguments.
    pub at: usize,
    pub name: String,
    pub value: Node<'a>,
}

impl<'a> Boundable<'a> {
    pub fn all(call: &'a Call) -> Vec<Self> {
        let args = call.tool().map(|it| it.args.root().fields());
        let args = args.into_iter().flatten().enumerate().take(MAX_FIELDS);
        args.filter(|(_, (name, value))| {
            name.len() + value.text().len() <= LONGEST && !value.text().starts_with(['{', '['])
        })
        .map(|(at, (name, value))| Self {
            at,
            name: name.into(),
            value,
        })
        .collect()
    }

    /// Those that are numbers, the likeliest to be an amount first.
    pub(crate) fn numbers(call: &'a Call) -> Vec<Self> {
        let mut all = Self::all(call);
        all.retain(|it| matches!(it.value.view(), View::Number(_)));
        all.sort_by_key(|it| {
            !AMOUNTS
                .iter()
                .any(|word| it.name.to_lowercase().contains(word))
        });
        all
    }

    fn pointer(&self) -> String {
        format!("/{}", self.name.replace('~', "~0").replace('/', "~1"))
    }
}

#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LimitsForm {
    /// The argument that must stay as it is.
    same: Option<usize>,
    /// The argument that `most` and `total` are about.
    amount: Option<usize>,
    most: Option<String>,
    total: Option<String>,
    calls: Option<String>,
    per: Option<Period>,
}

impl LimitsForm {
    pub(crate) fn conditions(&self, call: &Call) -> Result<Option<Vec<Condition>>, Invalid> {
        let mut conditions = Vec::new();
        if self.same.is_some() {
            let arg = argument(call, "same", self.same)?;
            let value = Json::parse(arg.value.text()).map_err(|it| Invalid::new("same", it))?;
            conditions.push(Condition {
                arg: arg.pointer(),
                op: Op::Eq,
                optional: false,
                value,
            });
        }
        if let Some(most) = &self.most {
            let arg = argument(call, "when", self.amount)?.pointer();
            conditions.push(Condition {
                arg,
                op: Op::Lte,
                optional: false,
                value: amount("when", most)?,
            });
        }
        Ok(Some(conditions).filter(|it| !it.is_empty()))
    }

    pub fn budget(&self, call: &Call) -> Result<Option<Budget>, Invalid> {
        let whole = |_| Invalid::new("budget.calls", "must be a whole number");
        let calls = self
            .calls
            .as_ref()
            .map(|it| it.parse())
            .transpose()
            .map_err(whole)?;
        let sum = match &self.total {
            Some(total) => Some(Sum {
                arg: argument(call, "budget.sum", self.amount)?.pointer(),
                max: amount("budget.sum", total)?,
            }),
            None => None,
        };
        let per = self.per.unwrap_or(Period::Day);
        Ok((calls.is_some() || sum.is_some()).then_some(Budget {
            per,
            calls,
            sum,
            each: None,
        }))
    }
}

fn argument<'a>(call: &'a Call, field: &str, at: Option<usize>) -> Result<Boundable<'a>, Invalid> {
    let found = Boundable::all(call)
        .into_iter()
        .find(|it| Some(it.at) == at);
    found.ok_or_else(|| Invalid::new(field, "needs an argument to apply to"))
}

fn amount(field: &str, typed: &str) -> Result<Json, Invalid> {
    number(typed).map_err(|why| Invalid::new(field, why))
}
