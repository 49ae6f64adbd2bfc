//! How much an allow entry may let go in a span of time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::{Json, View, decimal};
use crate::domain::base::time::{DAY, HOUR};
use crate::domain::base::word::word_enum;

word_enum! {
    /// The sliding span over which a budget is counted.
    pub enum Period {
        Hour = "hour",
        Day = "day",
        Week = "week",
    }
}

impl Period {
    pub(crate) fn duration(self) -> Duration {
        match self {
            Self::Hour => HOUR,
            Self::Day => DAY,
            Self::Week => DAY * 7,
        }
    }
}

word_enum! {
    /// What has a budget of its own.
    pub enum Each {
        /// The calls that name no user share one.
        User = "user",
    }
}

/// Limits for each agent. It needs `calls`, `sum` or both.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub per: Period,
    /// The most calls.
    pub calls: Option<u32>,
    pub sum: Option<Sum>,
    /// If absent, all of the agent's calls share the limits.
    pub each: Option<Each>,
}

/// The most that one argument may add up to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sum {
    /// A JSON pointer into the arguments, such as `/cents`.
    pub arg: String,
    /// A number above zero.
    pub max: Json,
}

impl Budget {
    /// This budget, tidied, or the field that makes no sense.
    pub(super) fn checked(mut self, is_for_a_tool: bool) -> Result<Self, Invalid> {
        match (self.calls, &self.sum) {
            (None, None) => return Err(Invalid::new("budget", "must have `calls` or `sum`")),
            (Some(0), _) => return Err(Invalid::new("budget.calls", "must be at least 1")),
            _ => {}
        }
        if let Some(Sum { arg, max }) = &mut self.sum {
            if !is_for_a_tool {
                return Err(Invalid::new("budget.sum", "applies only to a tool"));
            }
            *arg = input::trim(arg).to_owned();
            if !arg.starts_with('/') {
                let problem = "must be a JSON pointer, such as /cents";
                return Err(Invalid::new("budget.sum.arg", problem));
            }
            let is_positive = matches!(max.root().view(), View::Number(number)
                if decimal::compare(number, "0").is_some_and(|order| order.is_gt()));
            if !is_positive {
                return Err(Invalid::new(
                    "budget.sum.max",
                    "must be a number above zero",
                ));
            }
        }
        Ok(self)
    }
}
