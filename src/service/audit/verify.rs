//! Checks the record against its seals, and those against a checkpoint. It writes nothing.
//!
//! It reads one snapshot, so servers may go on working. It walks the chain from its head backwards,
//! so that it knows of each cut by retention before it comes to the rows that were cut.

use super::chain::{self, HEAD};
use super::verdict::{Fate, Fates, Span, Verdict};
use crate::domain::audit::seal::{ChainKey, Head, Item, LINK_BYTES, Link, Seal, Topic};
use crate::domain::base::id::DecisionId;
use crate::domain::base::keys::Keyring;
use crate::domain::base::time::{HOUR, Timestamp};
use crate::service::{Location, Result};
use crate::store::{self, Db, Queued, Seen};

const SEALS_AT_ONCE: u32 = 50;
const COMPARED_AT_ONCE: usize = 1000;

/// A checkpoint that has the form of one, whoever signed it.
pub struct Checkpoint {
    token: String,
    head: Head,
}

impl Checkpoint {
    /// Takes the reply of `GET /v1/record/checkpoint`, or the token in it.
    pub fn read(text: &str) -> Option<Self> {
        let is_in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_');
        let mut found = text.split(|c| !is_in_token(c)).filter_map(|token| {
            let head = Head::claimed_by(token)?;
            let token = token.to_owned();
            Some(Self { token, head })
        });
        // Checking just one of several would say that the others had passed.
        found.next().filter(|_| found.next().is_none())
    }
}

#[derive(Default)]
pub struct Verification<'a> {
    pub checkpoint: Option<Checkpoint>,
    /// Stops once it has checked this many of the latest links.
    pub latest: Option<u64>,
    /// It is told how many links have been checked, and how many there are.
    pub progress: Option<&'a dyn Fn(u64, u64)>,
}

impl Verification<'_> {
    pub async fn run(self, location: &Location, keys: &Keyring) -> Result<Verdict> {
        let db = store::snapshot(location).await?;
        let (key, token) = (chain::key(&db, keys).await?, db.meta(HEAD).await?);
        let mut walk = Walk::new(&db)?;
        let signed = key.as_ref().zip(token.as_ref());
        let head = signed.and_then(|(key, token)| key.signing.public().verify::<Head>(token));
        let has_begun = key.is_some() || token.is_some() || db.bytes_of_links().await? > 0;
        if head.is_none() && has_begun {
            walk.fault("The signed head of the chain, or its key, was changed or removed.".into());
        }
        let first = chain::first_head(&db).await?;
        walk.note_unsealed(head.as_ref().unwrap_or(&first).event)
            .await?;
        walk.verdict.sealed_up_to = head
            .as_ref()
            .map(|it| it.sealed_up_to)
            .filter(|it| it.0 > 0);
        let is_all = match &key {
            Some(key) => walk.check_seals(&self, key, head.as_ref()).await?,
            None => !has_begun,
        };
        if is_all {
            walk.find_inserted().await?;
        }
        if let Some(checkpoint) = &self.checkpoint {
            walk.check_against(checkpoint, key.as_ref()).await?;
        }
        Ok(walk.finish())
    }
}

/// A link whose row is still to be read.
struct Claim {
    link: Link,
    salt: Option<Vec<u8>>,
    may_be_gone: bool,
    /// Retention has since removed its arguments, or the salt of their digest.
    is_whole_void: bool,
}

struct Walk<'a> {
    db: &'a Db,
    seen: Seen,
    claims: Vec<Claim>,
    /// The furthest that retention has cut in the seals that have been walked.
    records_cut: Timestamp,
    salts_cut: Timestamp,
    has_cleared: bool,
    broken_seals: Option<Span>,
    fates: Fates,
    verdict: Verdict,
}

impl<'a> Walk<'a> {
    fn new(db: &'a Db) -> Result<Self> {
        Ok(Self {
            db,
            seen: Seen::new()?,
            claims: Vec::new(),
            records_cut: Timestamp(0),
            salts_cut: Timestamp(0),
            has_cleared: false,
            broken_seals: None,
            fates: Fates::default(),
            verdict: Verdict::default(),
        })
    }

    fn fault(&mut self, sentence: String) {
        self.verdict.faults.push(sentence);
    }

    /// What the server has yet to seal has no link, and was not inserted for that.
    async fn note_unsealed(&mut self, mut event: i64) -> Result<()> {
        let (mut last, mut logged) = (Queued::default(), self.db.not_yet_logged().await?);
        loop {
            let queued = self.db.queued(&last).await?;
            let next = self.db.logged(event, i64::MAX).await?;
            event = next.last().map_or(event, |it| it.seq);
            logged.extend(next);
            if queued.is_empty() && logged.is_empty() {
                return Ok(());
            }
            let mut items = Vec::from_iter(queued.iter().filter_map(Queued::item));
            items.extend(logged.drain(..).filter_map(|it| it.item));
            self.verdict.unsealed += items.len() as u64;
            let outcomes = Item::outcomes_of(&items);
            for link in self.db.links_of(&items).await?.into_iter().flatten() {
                self.seen.insert(link.item, false)?;
            }
            for link in self.db.links_of(&outcomes).await?.into_iter().flatten() {
                if link.is_provisional {
                    self.seen.insert(link.item, false)?;
                }
            }
            last = queued.last().cloned().unwrap_or(last);
        }
    }

    /// Says whether it came to the start of the chain.
    async fn check_seals(
        &mut self,
        wanted: &Verification<'_>,
        key: &ChainKey,
        head: Option<&Head>,
    ) -> Result<bool> {
        let total = self.db.bytes_of_links().await?.cast_unsigned() / LINK_BYTES as u64;
        let mut later = self.db.seals_back_from(i64::MAX, 1).await?.pop();
        let end = later
            .as_ref()
            .map(|it| (it.number, hex::encode(&it.digest)));
        if let Some(head) =
            head.filter(|it| (it.seal, it.digest.clone()) != end.unwrap_or_default())
        {
            let from = later.as_ref().map_or(head.sealed_up_to, |it| it.up_to);
            Span::widen(&mut self.broken_seals, from, head.sealed_up_to);
        }
        let mut done = 0;
        while let Some(mut seal) = later.take() {
            if wanted.latest.is_some_and(|most| done >= most) {
                self.compare().await?;
                return Ok(false);
            }
            let before = seal.number.saturating_sub(1);
            let earlier = self.db.seals_back_from(before, SEALS_AT_ONCE).await?;
            if earlier.is_empty() || before == seal.number {
                self.check_seal(&seal, None, key).await?;
                break;
            }
            for previous in earlier {
                self.check_seal(&seal, Some(&previous), key).await?;
                done += (seal.links.len() / LINK_BYTES) as u64;
                wanted.progress.inspect(|tell| tell(done, total));
                seal = previous;
            }
            later = Some(seal);
        }
        self.compare().await?;
        Ok(true)
    }

    async fn check_seal(
        &mut self,
        seal: &Seal,
        previous: Option<&Seal>,
        key: &ChainKey,
    ) -> Result<()> {
        let since = previous.map(|it| it.up_to).filter(|it| it.0 > 0);
        let is_sound = seal.digest == seal.digest_after(previous.map_or(&[], |it| &it.digest), key);
        if !is_sound {
            let from = since.unwrap_or(seal.up_to);
            Span::widen(&mut self.broken_seals, from, seal.up_to);
        }
        for link in seal.links().rev() {
            let time = link.item.time();
            match link.item.topic {
                Topic::RecordsCut => self.records_cut = self.records_cut.max(time),
                Topic::SaltsCut => self.salts_cut = self.salts_cut.max(time),
                Topic::Restore => self.verdict.notes.push(format!(
                    "The database was restored at {time}, from a backup that was sealed up to {}.",
                    seal.up_to
                )),
                Topic::Break => self.fault(format!(
                    "At {time} the server found that the end of the chain, or its key, had been changed or removed."
                )),
                Topic::Decision | Topic::Outcome | Topic::Setting => self.claim(link, seal, since)?,
            }
        }
        if self.claims.len() >= COMPARED_AT_ONCE {
            self.compare().await?;
        }
        Ok(())
    }

    /// Works out what must still hold of `link`, given the later ones. The seal before was made at `since`.
    fn claim(&mut self, link: Link, seal: &Seal, since: Option<Timestamp>) -> Result<()> {
        let (item, time) = (link.item, link.item.time());
        let is_newest = self.seen.insert(item, link.is_cleared)?;
        self.has_cleared |= link.is_cleared;
        let (was_replaced, was_cleared) = match link.is_cleared {
            true => (
                link.is_provisional && self.seen.contains(item, false)?,
                !is_newest,
            ),
            false => (
                link.is_provisional && !is_newest,
                self.has_cleared && self.seen.contains(item, true)?,
            ),
        };
        if item.topic != Topic::Outcome
            && !link.is_cleared
            && since.is_some_and(|it| time + HOUR < it)
        {
            self.fates.add(Fate::SealedLate, item);
        }
        let lost_salt = link.takes_salt() && seal.salt.is_none() && time < self.salts_cut;
        if !was_replaced {
            self.claims.push(Claim {
                link,
                salt: link
                    .takes_salt()
                    .then(|| seal.salt.clone().unwrap_or_default()),
                may_be_gone: item.topic != Topic::Setting && time < self.records_cut,
                is_whole_void: was_cleared || lost_salt,
            });
        }
        Ok(())
    }

    async fn compare(&mut self) -> Result<()> {
        let claims = std::mem::take(&mut self.claims);
        let items = Vec::from_iter(claims.iter().map(|it| it.link.item));
        for (claim, found) in claims.into_iter().zip(self.db.links_of(&items).await?) {
            let link = claim.link;
            let is_decision = link.item.topic == Topic::Decision;
            let is_first = is_decision && !link.is_cleared;
            self.verdict.decisions += u64::from(is_first && found.is_some());
            let holds = |found: Link| {
                let whole = claim
                    .salt
                    .as_ref()
                    .map_or(found, |it| found.salted(it))
                    .whole;
                (found.item, found.lasting) == (link.item, link.lasting)
                    && (claim.is_whole_void || whole == link.whole)
            };
            let fate = match found {
                Some(found) if !holds(found) => Some(Fate::Changed),
                Some(_) => (is_decision && link.is_cleared && !claim.is_whole_void)
                    .then_some(Fate::Cleared),
                None if claim.may_be_gone => is_first.then_some(Fate::Retired),
                None => Some(Fate::Removed),
            };
            fate.into_iter()
                .for_each(|it| self.fates.add(it, link.item));
        }
        Ok(())
    }

    fn expect_seen(&mut self, item: Item) -> Result<()> {
        if !self.seen.contains(item, false)? {
            self.fates.add(Fate::Inserted, item);
        }
        Ok(())
    }

    async fn find_inserted(&mut self) -> Result<()> {
        let mut rows = self.db.decisions_after("").await?;
        while let Some((last, _)) = rows.last().cloned() {
            for (text, has_outcome) in rows {
                match text.parse::<DecisionId>() {
                    Ok(id) if id.to_string() == text => {
                        self.expect_seen(Item::of(Topic::Decision, id))?;
                        if has_outcome {
                            self.expect_seen(Item::of(Topic::Outcome, id))?;
                        }
                    }
                    other => {
                        let id = other.unwrap_or(DecisionId::first_at(Timestamp(0)));
                        self.fates
                            .add(Fate::Inserted, Item::of(Topic::Decision, id));
                    }
                }
            }
            rows = self.db.decisions_after(&last).await?;
        }
        let mut settings = self.db.settings_after(i64::MIN).await?;
        while let Some(last) = settings.last().copied() {
            settings
                .into_iter()
                .try_for_each(|it| self.expect_seen(it))?;
            settings = self.db.settings_after(last.seq()).await?;
        }
        let (mut asks, mut strays) = (self.db.asks_after("").await?, None);
        while let Some((last, ..)) = asks.last().cloned() {
            for (_, at, _) in asks.into_iter().filter(|(.., is_recorded)| !is_recorded) {
                Span::widen(&mut strays, at, at);
            }
            asks = self.db.asks_after(&last).await?;
        }
        if let Some(strays) = strays {
            let asks = strays.in_words("ask", "asks");
            self.fault(format!("Inserted, or left without its decision: {asks}."));
        }
        Ok(())
    }

    async fn check_against(
        &mut self,
        checkpoint: &Checkpoint,
        key: Option<&ChainKey>,
    ) -> Result<()> {
        let Checkpoint { token, head } = checkpoint;
        let signed = key.and_then(|it| it.signing.public().verify::<Head>(token));
        if signed.is_none() {
            self.fault(
                "The checkpoint is foreign: this record's key did not sign it. It is another server's or was \
                 altered, or else this record was sealed anew."
                    .into(),
            );
            return Ok(());
        }
        let kept = self.db.seals_back_from(head.seal, 1).await?.pop();
        let digest = kept.as_ref().map(|it| hex::encode(&it.digest));
        if digest.unwrap_or_default() == head.digest {
            return Ok(());
        }
        let next = self.db.seals_from(head.seal, 1).await?.pop();
        let restore = next.and_then(|it| it.links().find(|link| link.item.topic == Topic::Restore));
        let until = head.sealed_up_to;
        let span = match kept.as_ref().map(|it| it.up_to).filter(|it| it.0 > 0) {
            Some(from) => format!("from {from} to {until}"),
            None => format!("up to {until}"),
        };
        self.fault(match restore {
            _ if kept.is_some_and(|it| it.number == head.seal) => format!(
                "Rewritten: the record up to {until} is not the one that the checkpoint was made of."
            ),
            Some(link) => format!("Lost in the restore at {}: the record {span}.", link.item.time()),
            None => format!("Cut short: the record {span} is gone, though the checkpoint covers it."),
        });
        Ok(())
    }

    fn finish(mut self) -> Verdict {
        if let Some(span) = self.broken_seals {
            let breaks = span.in_words("break", "breaks");
            self.fault(format!(
                "Seals were changed, removed or inserted. The chain has {breaks}."
            ));
        }
        self.fates.tell(&mut self.verdict);
        self.verdict
    }
}
