//! A number that is added up exactly.

use std::fmt;
use std::str::FromStr;

use super::decimal::Decimal;

const PLACES: usize = 9;
const ONE: u128 = 10_u128.pow(PLACES as u32);

/// Zero or more, to nine decimal places. Its text, such as `12.5`, reads back as the same amount.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(u128);

#[derive(Debug, thiserror::Error)]
#[error("the amount is negative, too large or not a number")]
pub struct NotAnAmount;

impl Amount {
    /// The least amount that is not below `number`, unless that is negative or too large.
    pub(crate) fn at_least(number: &Decimal) -> Option<Self> {
        let (whole, has_more) = number.scaled(PLACES)?;
        whole.checked_add(has_more.into()).map(Self)
    }

    /// The greatest amount that is not above the positive `number`.
    pub(crate) fn at_most(number: &Decimal) -> Self {
        Self(number.scaled(PLACES).map_or(u128::MAX, |(whole, _)| whole))
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub(crate) fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.fold(0, |sum, it| sum.saturating_add(it.0)))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:0PLACES$}", self.0 / ONE, self.0 % ONE);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl FromStr for Amount {
    type Err = NotAnAmount;

    fn from_str(text: &str) -> Result<Self, NotAnAmount> {
        let number = text
            .starts_with(|c: char| c.is_ascii_digit())
            .then(|| Decimal::parse(text));
        number
            .flatten()
            .as_ref()
            .and_then(Self::at_least)
            .ok_or(NotAnAmount)
    }
}
