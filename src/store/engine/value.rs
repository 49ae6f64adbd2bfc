//! Values on their way into a query and out of a row, the same for both databases.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::domain::accounts::account_link::Purpose;
use crate::domain::accounts::agent::Mode;
use crate::domain::accounts::agent_key::KeyRole;
use crate::domain::accounts::login::LoginState;
use crate::domain::accounts::person::TokenScope;
use crate::domain::asks::ask::{CloseReason, State};
use crate::domain::audit::decision::RunEnding;
use crate::domain::audit::event::EventType;
use crate::domain::base::id::{
    AgentId, ApprovalId, AskId, ChannelId, ConnectionId, DecisionId, DeliveryId, KeyId, LeaseId,
    PasskeyId, PersonId, RatingId, RequestId, TokenId,
};
use crate::domain::base::job::JobKind;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Fingerprint, Kind};
use crate::domain::notify::channel::ChannelType;
use crate::domain::notify::chat::ChatProvider;
use crate::domain::notify::delivery::DeliveryKind;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::domain::policy::rules::Effect;
use crate::store::{Result, StoreError};

/// A parameter or a cell. A NULL keeps its type, since PostgreSQL wants to know it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::store) enum Value {
    Int(Option<i64>),
    Text(Option<String>),
    Blob(Option<Vec<u8>>),
}

impl Value {
    /// As an item of one of PostgreSQL's arrays of text.
    pub(crate) fn into_text(self) -> Option<String> {
        match self {
            Self::Int(number) => number.map(|it| it.to_string()),
            Self::Text(text) => text,
            Self::Blob(bytes) => bytes.map(|it| format!(r"\x{}", hex::encode(it))),
        }
    }
}

pub(in crate::store) trait ToValue {
    const NULL: Value;
    fn to_value(&self) -> Value;
}

pub(in crate::store) trait FromValue: Sized {
    /// `None` if the cell is not one of these. A NULL is never read as 0 or "".
    fn from_value(value: Value) -> Option<Self>;
}

/// The parameters `$1`, `$2`, … of a query.
macro_rules! args {
    ($($arg:expr),* $(,)?) => { vec![$($crate::store::engine::value::ToValue::to_value(&$arg)),*] };
}
pub(in crate::store) use args;

/// A row, read from left to right.
#[derive(Debug)]
pub(in crate::store) struct Row {
    cells: std::vec::IntoIter<Value>,
    width: usize,
}

impl Row {
    pub fn new(cells: Vec<Value>) -> Self {
        Self {
            width: cells.len(),
            cells: cells.into_iter(),
        }
    }

    /// Whether the next cell is NULL, as all are that an outer join did not find.
    pub(crate) fn is_at_null(&self) -> bool {
        let next = self.cells.as_slice().first();
        matches!(
            next,
            Some(Value::Int(None) | Value::Text(None) | Value::Blob(None))
        )
    }

    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        let at = self.width - self.cells.len();
        let cell =
            (self.cells.next()).ok_or_else(|| StoreError::unexpected("a row is too short"))?;
        T::from_value(cell).ok_or_else(|| {
            StoreError::unexpected(format!(
                "column {at} is not a {}",
                std::any::type_name::<T>()
            ))
        })
    }

    pub fn take_two<A: FromValue, B: FromValue>(&mut self) -> Result<(A, B)> {
        Ok((self.take()?, self.take()?))
    }

    /// The next cell, whatever its type.
    pub(crate) fn take_as_text(&mut self) -> Option<String> {
        self.cells.next()?.into_text()
    }

    pub(crate) fn rest_as_text(&mut self) -> Vec<Option<String>> {
        self.cells.by_ref().map(Value::into_text).collect()
    }

    /// Reads a cell that holds JSON. A NULL reads as `null`.
    pub(crate) fn take_json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text: Option<String> = self.take()?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|_| {
            StoreError::unexpected(format!("a cell is not a {}", std::any::type_name::<T>()))
        })
    }
}

/// `value` as the text of a cell that holds JSON.
pub(in crate::store) fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(StoreError::unexpected)
}

impl<T: ToValue + ?Sized> ToValue for &T {
    const NULL: Value = T::NULL;
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    const NULL: Value = T::NULL;
    fn to_value(&self) -> Value {
        self.as_ref().map_or(T::NULL, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Int(None) | Value::Text(None) | Value::Blob(None) => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

impl ToValue for str {
    const NULL: Value = Value::Text(None);
    fn to_value(&self) -> Value {
        Value::Text(Some(self.to_owned()))
    }
}

/// Says how a type is kept in a column of the sort `$sort`.
macro_rules! column {
    ($type:ty, $sort:ident, $to:expr, $from:expr) => {
        impl $crate::store::engine::value::ToValue for $type {
            const NULL: $crate::store::engine::value::Value =
                $crate::store::engine::value::Value::$sort(None);
            fn to_value(&self) -> $crate::store::engine::value::Value {
                $crate::store::engine::value::Value::$sort(Some($to(self)))
            }
        }

        impl $crate::store::engine::value::FromValue for $type {
            fn from_value(value: $crate::store::engine::value::Value) -> Option<Self> {
                match value {
                    $crate::store::engine::value::Value::$sort(Some(cell)) => $from(cell),
                    _ => None,
                }
            }
        }
    };
}

/// Keeps each type as the text that it displays and parses.
macro_rules! text_columns {
    ($($type:ty),+ $(,)?) => {
        $(column!($type, Text, ToString::to_string, |text: String| text.parse().ok());)+
    };
}

column!(i64, Int, Clone::clone, Some);
column!(u32, Int, |it: &u32| i64::from(*it), |it| u32::try_from(it)
    .ok());
column!(bool, Int, |it: &bool| i64::from(*it), |it| matches!(
    it,
    0 | 1
)
.then_some(it == 1));
column!(Timestamp, Int, |it: &Timestamp| it.0, |it| Some(Timestamp(
    it
)));
column!(String, Text, Clone::clone, Some);
column!(Vec<u8>, Blob, Clone::clone, Some);
column!(Fingerprint, Text, |it: &Fingerprint| it.0.clone(), |it| {
    Some(Fingerprint(it))
});
text_columns!(AgentId, ApprovalId, AskId, ConnectionId);
text_columns!(PersonId, RatingId, TokenId);
text_columns!(KeyId, KeyRole, TokenScope);
text_columns!(DeliveryId, DeliveryKind);
text_columns!(DecisionId, RunEnding, Stage, Status);
text_columns!(ChatProvider);
text_columns!(LoginState, PasskeyId);
text_columns!(ChannelId, JobKind, ChannelType, LeaseId, RequestId);
text_columns!(CloseReason, Effect, EventType, Kind, Mode, Purpose, State);
