//! Learns from the record: what draft rules would change, and which rules would spare asks.
//!
//! Both only read, a page at a time, so neither holds up the writer.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Policies;
use crate::domain::accounts::person::Person;
use crate::domain::audit::decision::Decision;
use crate::domain::audit::kept::HASH_PURPOSE;
use crate::domain::base::id::{AgentId, DecisionId};
use crate::domain::base::keys::Key;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::gate::Situation;
use crate::domain::policy::replay::{Replay, Replayer};
use crate::domain::policy::rules::{RuleLists, Rules};
use crate::domain::policy::suggestions::{Suggester, Suggestion};
use crate::service::base::blocking::BlockingLimiter;
use crate::service::{Result, access};
use crate::store::RulesOwner;

/// How many of an agent's latest calls are replayed at most.
const MOST_CALLS: u32 = 250_000;
/// Suggestions come from this many of its latest asks, or from fewer if they are large.
const MOST_ASKS: u32 = 1000;
const MOST_ASK_BYTES: u64 = 8 << 20;
/// What is read and judged in one turn.
const PAGE_ROWS: usize = 200;
const PAGE_BYTES: u64 = 4 << 20;

/// Each has turns of its own, so that an agent's page, which shows suggestions, waits for no replay.
static REPLAYING: BlockingLimiter = BlockingLimiter::new(2);
pub(super) static SUGGESTING: BlockingLimiter = BlockingLimiter::new(2);

impl Policies {
    /// What would change for the recorded calls if the owner's rules were what `edit` makes of them.
    pub(crate) async fn replay(
        &self,
        person: &Person,
        owner: RulesOwner,
        since: Option<Timestamp>,
        edit: impl FnOnce(RuleLists) -> Result<RuleLists>,
    ) -> Result<Replay> {
        self.agent_to_study(person, owner).await?;
        let (_, current) = self.store.rules(owner).await?;
        let mut draft = edit(current.clone())?;
        draft.packs = draft.packs.or(current.packs);
        let compile = move || {
            draft.repair();
            Rules::compile(draft)
        };
        let rules = Arc::new(REPLAYING.run(compile).await??);
        let situation = Situation {
            has_rater: self.config.has_rater(),
            ..Situation::at(self.clock.now())
        };
        let (mut result, since) = (Replay::default(), since.unwrap_or(Timestamp(0)));
        for agent in self.agents_bound_by(owner).await? {
            let today = self.compiled.of(&self.store, &agent).await?;
            let draft = self.policy_with(&agent, owner, rules.clone()).await?;
            let replayer = Replayer::new([today, draft.into()], situation, result);
            let mut calls = self.store.latest_calls(agent.id, since, MOST_CALLS).await?;
            calls.reverse();
            result = self
                .feed(&REPLAYING, person, &calls, replayer, Replayer::add)
                .await?
                .result;
        }
        Ok(result)
    }

    /// The agent whose calls `person` may try the owner's rules on. `None` is every agent.
    pub(super) async fn agent_to_study(
        &self,
        person: &Person,
        owner: RulesOwner,
    ) -> Result<Option<AgentId>> {
        Ok(match owner {
            RulesOwner::All => access::check_admin(person).map(|()| None)?,
            RulesOwner::Agent(id) => Some(access::agent_seen_by(&self.store, person, id).await?.id),
        })
    }

    pub(crate) async fn suggestions(
        &self,
        person: &Person,
        agent: AgentId,
    ) -> Result<Vec<Suggestion>> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        let mut asks = self.store.latest_asked(agent.id, MOST_ASKS).await?;
        asks.truncate(fitting(&asks, MOST_ASK_BYTES));
        let policy = self.compiled.of(&self.store, &agent).await?;
        let suggester = Suggester::new(policy, self.clock.now());
        let suggester = self
            .feed(&SUGGESTING, person, &asks, suggester, Suggester::add)
            .await?;
        let (_, rules) = self.store.rules(RulesOwner::Agent(agent.id)).await?;
        SUGGESTING.run(move || suggester.suggestions(&rules)).await
    }

    /// Gives `reader` these decisions, page by page, and each page oldest first. If the caller
    /// hangs up, the work stops within the page.
    async fn feed<R: Send + 'static>(
        &self,
        turns: &'static BlockingLimiter,
        person: &Person,
        mut rest: &[(DecisionId, u32)],
        mut reader: R,
        add: fn(&mut R, &Decision, &Key),
    ) -> Result<R> {
        while !rest.is_empty() {
            let (page, later) =
                rest.split_at(fitting(&rest[..rest.len().min(PAGE_ROWS)], PAGE_BYTES));
            let ids = Vec::from_iter(page.iter().map(|it| it.0));
            let decisions = self.store.decisions_by_id(person.viewer(), &ids).await?;
            let key = self.config.keys.current(HASH_PURPOSE);
            let abandoned = CancellationToken::new();
            let _caller = abandoned.clone().drop_guard();
            let read = move || {
                decisions
                    .iter()
                    .rev()
                    .take_while(|_| !abandoned.is_cancelled())
                    .for_each(|it| add(&mut reader, it, &key));
                reader
            };
            (reader, rest) = (turns.run(read).await?, later);
        }
        Ok(reader)
    }
}

/// How many of `rows` it takes to reach `bytes`.
fn fitting(rows: &[(DecisionId, u32)], bytes: u64) -> usize {
    let mut total = 0;
    let is_full = |(_, size): &(DecisionId, u32)| {
        total += u64::from(*size);
        total >= bytes
    };
    rows.iter()
        .position(is_full)
        .map_or(rows.len(), |at| at + 1)
}
