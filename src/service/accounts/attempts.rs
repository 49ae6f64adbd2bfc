//! The limit on guessing passwords. It is counted in the database, so replicas share it.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use subtle::ConstantTimeEq;

use super::Accounts;
use crate::domain::audit::event::{Detail, Event, EventType};
use crate::domain::base::id::PersonId;
use crate::domain::base::input::trim;
use crate::domain::base::keys::hmac;
use crate::domain::base::text::shorten;
use crate::domain::base::time::{HOUR, MINUTE, Timestamp};
use crate::service::{Error, Result};
use crate::store::{Db, Tx};

/// Many people may share one network address, so it gets this many times an account's attempts.
const NETWORK_ALLOWANCE: u32 = 5;
/// One customer often has a whole IPv6 /48, which gets this many times an account's attempts.
const SITE_ALLOWANCE: u32 = 20;
/// With this many counts running, only known browsers may try. That bounds the table and waiting work.
const MAX_COUNTS: u32 = 10_000;
/// How many failures an hour are recorded for one account, and for all that name none.
const RECORDED_FAILURES: u32 = 30;
/// In characters. A summary may quote the provider.
const LONGEST_SUMMARY: usize = 600;

/// Where an attempt to sign in came from.
#[derive(Clone)]
pub struct Source {
    pub address: IpAddr,
    /// The [mark](Accounts::browser_mark) that the browser was given when it was last signed in.
    pub browser_mark: Option<String>,
}

/// An attempt that counts as failed unless it is forgiven: what it counts against, with the limits.
#[derive(Clone)]
pub(super) struct Attempt(Vec<(String, u32)>);

impl Attempt {
    async fn check(&self, db: &Db, now: Timestamp) -> Result<()> {
        let mut spent = None;
        for (counted, limit) in &self.0 {
            spent = spent.max(db.attempts_spent(counted, *limit, now).await?);
        }
        spent.map_or(Ok(()), |until| Err(too_many(until.since(now))))
    }
}

impl Accounts {
    /// What a browser keeps to show that it has been signed in to this account. It lets nobody in,
    /// but that browser's attempts are counted apart, so that strangers cannot use them up.
    pub(crate) fn browser_mark(&self, email: &str) -> String {
        self.signed_mark(&self.account_hash(email))
    }

    fn signed_mark(&self, account: &str) -> String {
        format!("{account}.{}", self.count_hash(&format!("mark {account}")))
    }

    fn account_hash(&self, email: &str) -> String {
        self.count_hash(&format!("account {}", trim(email).to_lowercase()))
    }

    /// The hash is keyed, since what was typed as an address may be a password.
    fn count_hash(&self, text: &str) -> String {
        let key = self.config.keys.current("sign-in counts");
        hex::encode(hmac(&key, text.as_bytes()))
    }

    /// The hash of the account that the browser's mark was truly made for.
    fn marked_account<'a>(&self, from: &'a Source) -> Option<&'a str> {
        let mark = from.browser_mark.as_deref()?;
        let (account, _) = mark.split_once('.')?;
        bool::from(self.signed_mark(account).as_bytes().ct_eq(mark.as_bytes())).then_some(account)
    }

    /// It is counted before the password is checked, so that guesses in parallel count too. A return
    /// from the provider has no `email` yet.
    pub(super) async fn begin_attempt(
        &self,
        email: Option<&str>,
        from: &Source,
    ) -> Result<Attempt> {
        let account = email.map(|it| self.account_hash(it));
        let known = (self.marked_account(from))
            .filter(|marked| account.as_deref().is_none_or(|it| it == *marked));
        let is_known = known.is_some();
        let counts: Vec<(String, u32)> = match known {
            Some(marked) => vec![(self.count_hash(&format!("browsers of {marked}")), 1)],
            None => (networks_of(from.address).into_iter())
                .map(|(network, times)| (self.count_hash(&format!("network {network}")), times))
                .chain(account.map(|it| (it, 1)))
                .collect(),
        };
        self.count_attempt(counts, is_known).await
    }

    /// Limits how often a network may ask for `what`, which anyone can and which stores a row.
    pub(super) async fn count_request(&self, what: &str, from: IpAddr) -> Result<()> {
        let counts = (networks_of(from).into_iter())
            .map(|(network, times)| (self.count_hash(&format!("{what} {network}")), times));
        match self.count_attempt(counts.collect(), false).await {
            Err(Error::TooMany { retry_after, .. }) => Err(Error::TooMany {
                message:
                    "Too many sign-ins have been started from this address. Try again in a minute."
                        .to_owned(),
                retry_after,
            }),
            counted => counted.map(drop),
        }
    }

    async fn count_attempt(&self, counts: Vec<(String, u32)>, is_known: bool) -> Result<Attempt> {
        let (limit, now) = (self.config.limits.sign_in_attempts, self.clock.now());
        let with_limit = |(counted, times): (String, u32)| (counted, limit.saturating_mul(times));
        let attempt = Attempt(counts.into_iter().map(with_limit).collect());
        // Whoever is over the limit costs the writer nothing.
        attempt.check(&self.store, now).await?;
        self.store
            .write(move |tx| async move {
                tx.lock_attempts(now).await?;
                attempt.check(&tx, now).await?;
                if !is_known && tx.attempt_counts().await? >= MAX_COUNTS {
                    return Err(too_many(MINUTE));
                }
                for (counted, _) in &attempt.0 {
                    tx.count_attempt(counted, now + MINUTE).await?;
                }
                Ok(attempt)
            })
            .await
    }

    pub(super) async fn forgive_attempt(&self, attempt: Attempt) -> Result<()> {
        let now = self.clock.now();
        let forgive = move |tx: Tx| async move {
            tx.lock_attempts(now).await?;
            for (counted, _) in &attempt.0 {
                tx.uncount_attempt(counted).await?;
            }
            Ok(())
        };
        self.store.write(forgive).await
    }

    /// Anyone can fail to sign in, so only the first failures of each hour go in the events log.
    pub(super) async fn record_failure(&self, about: Option<PersonId>, summary: String) {
        let whose = about.map(|it| it.to_string()).unwrap_or_default();
        let (counted, now) = (format!("recorded failures {whose}"), self.clock.now());
        let record = move |tx: Tx| async move {
            tx.lock_attempts(now).await?;
            let spent_until = || tx.attempts_spent(&counted, RECORDED_FAILURES, now);
            if spent_until().await?.is_some() {
                return Ok(());
            }
            tx.count_attempt(&counted, now + HOUR).await?;
            let mut summary = shorten(&summary, LONGEST_SUMMARY);
            if let Some(end) = spent_until().await? {
                summary += &format!(" (no more failures like this are recorded until {end})");
            }
            tx.record(Event {
                kind: EventType::SignInFailed,
                at: now,
                agent: None,
                ask: None,
                about,
                detail: Detail {
                    summary,
                    ..Detail::default()
                },
            });
            Ok(())
        };
        self.store
            .write(record)
            .await
            .unwrap_or_else(|error: Error| error.log());
    }
}

/// The networks that `address` counts against, each with how many times an account's attempts it gets.
fn networks_of(address: IpAddr) -> Vec<(String, u32)> {
    match address.to_canonical() {
        IpAddr::V4(address) => vec![(address.to_string(), NETWORK_ALLOWANCE)],
        IpAddr::V6(address) => [(64_u32, NETWORK_ALLOWANCE), (48, SITE_ALLOWANCE)]
            .map(|(bits, times)| {
                let prefix = Ipv6Addr::from_bits(address.to_bits() & !(u128::MAX >> bits));
                (format!("{prefix}/{bits}"), times)
            })
            .into(),
    }
}

fn too_many(wait: Duration) -> Error {
    let seconds = wait.as_secs_f64().ceil();
    Error::TooMany {
        message: format!(
            "Too many sign-ins have failed. Try again in {seconds} s (the limit is --max-sign-in-attempts)."
        ),
        retry_after: Duration::from_secs_f64(seconds),
    }
}
