//! Identifiers: UUIDv7s written as 32 hex digits, so that they sort by age.

use std::sync::atomic::{AtomicU64, Ordering};

use super::keys::random;
use super::time::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("must be an id of 32 hex digits")]
pub struct BadId;

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident),+ $(,)?) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, utoipa::ToSchema)]
        #[schema(value_type = String, pattern = "^[0-9a-f]{32}$")]
        pub struct $name(pub uuid::Uuid);

        impl $name {
            pub fn generate() -> Self {
                Self(uuid::Uuid::now_v7())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.simple().fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                text.trim().parse().map(Self).map_err(|_| BadId)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}

ids! {
    AgentId,
    /// Names a standing answer.
    ApprovalId,
    AskId,
    ChannelId,
    ConnectionId,
    /// Names one message to an agent's callback.
    DeliveryId,
/// Names one decision on the record.
DecisionId,
    /// Names one of an agent's keys; it is not the key.
    KeyId,
    /// Names one turn at sending to a channel.
    LeaseId,
    PasskeyId,
    PersonId,
    /// Names one request to the rater.
    RatingId,
    /// Names a request of the Agent Approval Protocol.
    RequestId,
    /// Names a personal token; it is not the token.
    TokenId,
}

impl DecisionId {
    /// A new id that holds `time`. Those of one millisecond sort in the order that they were made.
    pub(crate) fn at(time: Timestamp) -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let micros = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_micros() as u64;
        LAST.fetch_max(micros, Ordering::Relaxed);
        let order = u128::from(LAST.fetch_add(1, Ordering::Relaxed));
        let chance = u128::from(u32::from_le_bytes(random()) >> 10);
        // 52 bits of order and 22 of chance, around the version and the variant of a UUIDv7.
        let rest = 0x7 << 76
            | (order >> 40 & 0xfff) << 64
            | 0b10 << 62
            | (order & 0xff_ffff_ffff) << 22
            | chance;
        Self(uuid::Uuid::from_u128(
            Self::first_at(time).0.as_u128() | rest,
        ))
    }

    /// Lower than every id of `time`, and higher than every earlier one.
    pub(crate) fn first_at(time: Timestamp) -> Self {
        let millis = time.0.clamp(0, (1 << 48) - 1) as u128;
        Self(uuid::Uuid::from_u128(millis << 80))
    }

    pub(crate) fn time(self) -> Timestamp {
        Timestamp((self.0.as_u128() >> 80) as i64)
    }
}
