//! The chain that seals the record: links, the seals that hold them, and its signed head.
//!
//! The bytes that are laid out and digested here are stored for ever, so they never change.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::base::id::DecisionId;
use crate::domain::base::jwt::{KeyError, SigningKey};
use crate::domain::base::keys::{Key, Secret, hmac, random};
use crate::domain::base::time::{HOUR, Timestamp};

pub(crate) const LINK_BYTES: usize = 49;
const CLEARED: u8 = 0x80;
const PROVISIONAL: u8 = 0x40;

/// The first half of a SHA-256.
pub(crate) type ShortDigest = [u8; 16];

/// What a link is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr)]
#[repr(u8)]
pub(crate) enum Topic {
    Decision = 1,
    Outcome = 2,
    Setting = 3,
    /// Retention may have deleted the decisions in earlier seals that are older than the link's time.
    RecordsCut = 4,
    /// Retention may have removed the salts of earlier seals, for what is older than the link's time.
    SaltsCut = 5,
    /// The database had been restored from a backup.
    Restore = 6,
    /// The head or its key was missing or forged, and the chain went on without it.
    Break = 7,
}

/// One thing on the record. The top of its id is its time, as in a [`DecisionId`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Item {
    pub topic: Topic,
    pub id: u128,
}

impl Item {
    pub fn at(topic: Topic, time: Timestamp) -> Self {
        Self::of(topic, DecisionId::first_at(time))
    }

    pub fn of(topic: Topic, decision: DecisionId) -> Self {
        let id = decision.0.as_u128();
        Self { topic, id }
    }

    /// The outcome of each decision among `items`.
    pub fn outcomes_of(items: &[Self]) -> Vec<Self> {
        let decisions = items.iter().filter(|it| it.topic == Topic::Decision);
        decisions
            .map(|it| Self::of(Topic::Outcome, it.decision()))
            .collect()
    }

    pub fn setting(seq: i64, time: Timestamp) -> Self {
        let start = Self::at(Topic::Setting, time);
        let id = start.id | u128::from(seq.cast_unsigned());
        Self { id, ..start }
    }

    pub fn decision(self) -> DecisionId {
        DecisionId(uuid::Uuid::from_u128(self.id))
    }

    /// The number of a setting's event.
    pub fn seq(self) -> i64 {
        self.id as i64
    }

    pub fn time(self) -> Timestamp {
        self.decision().time()
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub item: Item,
    /// Retention made it, of a row whose arguments it had just removed.
    pub is_cleared: bool,
    /// It is of the outcome `unknown`, which the vendor's reply may yet replace.
    pub is_provisional: bool,
    /// Of what retention leaves: who decided, about which tool, how and when.
    pub lasting: ShortDigest,
    /// Of every byte, arguments included.
    pub whole: ShortDigest,
}

impl Link {
    /// One that says no more than its item does.
    pub fn bare(item: Item) -> Self {
        Self {
            item,
            is_cleared: false,
            is_provisional: false,
            lasting: [0; 16],
            whole: [0; 16],
        }
    }

    /// Whether its `whole` is salted in a seal, so that it cannot confirm a guess at removed arguments.
    pub fn takes_salt(&self) -> bool {
        matches!(self.item.topic, Topic::Decision | Topic::Outcome) && !self.is_cleared
    }

    pub fn salted(self, salt: &[u8]) -> Self {
        let whole = shortened(Sha256::new().chain_update(salt).chain_update(self.whole));
        Self { whole, ..self }
    }

    fn write(&self, to: &mut Vec<u8>) {
        let flags =
            (CLEARED * u8::from(self.is_cleared)) | (PROVISIONAL * u8::from(self.is_provisional));
        to.push(self.item.topic as u8 | flags);
        to.extend(self.item.id.to_be_bytes());
        to.extend(self.lasting);
        to.extend(self.whole);
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (first, rest) = bytes.split_first()?;
        let ([id, lasting, whole], []) = rest.as_chunks::<16>() else {
            return None;
        };
        Some(Self {
            item: Item {
                topic: Topic::from_repr(first & !(CLEARED | PROVISIONAL))?,
                id: u128::from_be_bytes(*id),
            },
            is_cleared: first & CLEARED != 0,
            is_provisional: first & PROVISIONAL != 0,
            lasting: *lasting,
            whole: *whole,
        })
    }
}

pub(super) fn shortened(hash: Sha256) -> ShortDigest {
    let mut short = [0; 16];
    short.copy_from_slice(&hash.finalize()[..16]);
    short
}

/// Some links, tied to all that came before them.
#[derive(Debug, Clone)]
pub(crate) struct Seal {
    pub number: i64,
    /// All that had been committed by then is in this seal or an earlier one.
    pub up_to: Timestamp,
    /// The time of the newest link that takes the salt.
    pub newest: Timestamp,
    pub salt: Option<Vec<u8>>,
    pub digest: Vec<u8>,
    pub links: Vec<u8>,
}

impl Seal {
    pub fn links(&self) -> impl DoubleEndedIterator<Item = Link> {
        self.links.chunks(LINK_BYTES).filter_map(Link::read)
    }

    /// It is keyed, so that each seal shows by itself whether it was forged, with no signature to store.
    pub fn digest_after(&self, previous: &[u8], key: &ChainKey) -> Vec<u8> {
        let numbers = [self.number, self.up_to.0, self.newest.0].map(i64::to_be_bytes);
        let content = Sha256::digest(&self.links);
        let message = [numbers.as_flattened(), &content[..], previous].concat();
        hmac(&key.for_seals, &message).to_vec()
    }
}

/// Splits links into those of each seal. Its salt goes with the arguments of its newest call, so
/// the calls of one seal are close in time.
pub(crate) fn in_seals(mut links: &[Link]) -> Vec<&[Link]> {
    let mut parts = Vec::new();
    while !links.is_empty() {
        let first = links.iter().find(|it| it.takes_salt());
        let is_far = |link: &Link| {
            let apart = first.map_or(0, |it| it.item.time().0.abs_diff(link.item.time().0));
            link.takes_salt() && u128::from(apart) > HOUR.as_millis()
        };
        let (part, rest) = links.split_at(links.iter().position(is_far).unwrap_or(links.len()));
        parts.push(part);
        links = rest;
    }
    parts
}

pub(crate) struct ChainKey {
    pub signing: SigningKey,
    for_seals: Key,
}

impl ChainKey {
    pub fn read(secret: &Secret) -> Result<Self, KeyError> {
        Ok(Self {
            signing: SigningKey::read(secret)?,
            for_seals: hmac(secret.0.as_bytes(), b"seals"),
        })
    }
}

/// The end of the chain. Signed, it is a checkpoint.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The number of the last seal, or 0.
    pub seal: i64,
    /// That seal's digest, in hex.
    pub digest: String,
    pub sealed_up_to: Timestamp,
    /// The number of the last event that has been looked at.
    pub event: i64,
}

impl Head {
    pub fn before_any_seal(event: i64) -> Self {
        Self {
            seal: 0,
            digest: String::new(),
            sealed_up_to: Timestamp(0),
            event,
        }
    }

    /// What a token says, whoever signed it.
    pub fn claimed_by(token: &str) -> Option<Self> {
        let [_, claims, signature] = Vec::from_iter(token.split('.'))[..] else {
            return None;
        };
        (BASE64.decode(signature).ok()?.len() == 64).then_some(())?;
        serde_json::from_slice(&BASE64.decode(claims).ok()?).ok()
    }

    /// Makes the next seal, and moves on to it.
    pub fn add(&mut self, links: &[Link], key: &ChainKey) -> Seal {
        let salted = links.iter().filter(|it| it.takes_salt());
        let (newest, salt) = (salted.map(|it| it.item.time()).max(), random::<16>());
        let mut seal = Seal {
            number: self.seal + 1,
            up_to: self.sealed_up_to,
            newest: newest.unwrap_or(Timestamp(0)),
            salt: newest.map(|_| salt.to_vec()),
            digest: Vec::new(),
            links: Vec::with_capacity(links.len() * LINK_BYTES),
        };
        for link in links {
            match link.takes_salt() {
                true => link.salted(&salt).write(&mut seal.links),
                false => link.write(&mut seal.links),
            }
        }
        seal.digest = seal.digest_after(&hex::decode(&self.digest).unwrap_or_default(), key);
        (self.seal, self.digest) = (seal.number, hex::encode(&seal.digest));
        seal
    }
}

/// How far a collector has read: the seal, and how many of its links.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub seal: i64,
    pub link: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seal {
            0 => f.write_str("0"),
            seal => write!(f, "{seal}-{}", self.link),
        }
    }
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(seal, link): (&str, &str)| {
            let (seal, link) = (seal.parse().ok()?, link.parse().ok()?);
            Some(Self { seal, link })
        };
        let start = (text == "0").then(Self::default);
        let found = start.or_else(|| text.split_once('-').and_then(read));
        found.ok_or("must be 0, or the `next` of an earlier reply to `after`")
    }
}
