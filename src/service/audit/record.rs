//! Reading the record, and adding how a call went.

use futures_util::Stream;

use super::Record;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::audit::decision::{Decision, Report};
use crate::domain::audit::kept::HASH_PURPOSE;
use crate::domain::base::id::{AgentId, DecisionId};
use crate::domain::base::time::{DAY, Timestamp};
use crate::service::base::blocking::BlockingLimiter;
use crate::service::{AgentName, DecisionFilter, Error, Result, WhichAgents, access};
use crate::store::Tx;
use crate::wire::{DecisionList, DecisionView, OutcomeReport};

/// Masking a page of large calls takes a while, and several copies of them.
static MASKING: BlockingLimiter = BlockingLimiter::new(2);

/// What one agent did on one day, by UTC.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DayCount {
    pub start: Timestamp,
    pub calls: u32,
    /// Those of them that a person was asked about.
    pub asked: u32,
}

impl Record {
    pub(crate) async fn decisions(
        &self,
        viewer: Viewer,
        filter: &DecisionFilter,
    ) -> Result<DecisionList> {
        if let Some(after) = filter.after {
            return Box::pin(self.decisions_from(viewer, filter, after)).await;
        }
        let (found, next) = self.store.decisions(viewer, filter).await?;
        Ok(DecisionList {
            decisions: self.views(found).await?,
            next: next.map(|it| it.to_string()),
        })
    }

    pub(crate) async fn decision(&self, viewer: Viewer, id: DecisionId) -> Result<DecisionView> {
        let found = self.store.decision(viewer, id).await?;
        let mut views = self.views(found.into_iter().collect()).await?;
        views.pop().ok_or(Error::NotFound("decision"))
    }

    /// Up to `limit` agents for a list's filter to offer.
    pub(crate) async fn agent_names(
        &self,
        viewer: Viewer,
        which: WhichAgents<'_>,
        limit: usize,
    ) -> Result<Vec<AgentName>> {
        Ok(self.store.agent_names(viewer, which, limit).await?)
    }

    /// What a filter offers: `agents` and the `chosen` one, by name.
    pub(crate) async fn with_chosen_agent(
        &self,
        viewer: Viewer,
        mut agents: Vec<AgentName>,
        chosen: Option<AgentId>,
    ) -> Result<Vec<AgentName>> {
        if let Some(id) = chosen.filter(|id| agents.iter().all(|it| it.id != *id)) {
            agents.extend(self.agent_names(viewer, WhichAgents::One(id), 1).await?);
        }
        agents.sort_by_cached_key(|it| (it.name.to_lowercase(), it.id));
        Ok(agents)
    }

    /// Every page of `filter`. Nothing is held between two of them.
    pub(crate) fn all_decisions(
        &self,
        viewer: Viewer,
        filter: DecisionFilter,
    ) -> impl Stream<Item = Result<Vec<DecisionView>>> + use<> {
        let next_page = move |(this, filter): (Self, Option<DecisionFilter>)| async move {
            let Some(filter) = filter else {
                return Ok(None);
            };
            let (found, next) = this.store.decisions(viewer, &filter).await?;
            let filter = next.map(|next| DecisionFilter {
                cursor: Some(next),
                ..filter
            });
            Ok(Some((this.views(found).await?, (this, filter))))
        };
        futures_util::stream::try_unfold((self.clone(), Some(filter)), next_page)
    }

    pub(super) async fn views(&self, decisions: Vec<Decision>) -> Result<Vec<DecisionView>> {
        let key = self.config.keys.current(HASH_PURPOSE);
        let view = move |decision| DecisionView::new(decision, &key);
        MASKING
            .run(move || decisions.into_iter().map(view).collect())
            .await
    }

    /// The last `days` days, ending with today.
    pub(crate) async fn calls_by_day(
        &self,
        person: &Person,
        agent: AgentId,
        days: u32,
    ) -> Result<Vec<DayCount>> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?.id;
        let today = Timestamp::from(self.clock.now().utc().replace_time(time::Time::MIDNIGHT));
        let mut counts = Vec::new();
        for start in (0..days).rev().map(|ago| today - DAY * ago) {
            let (from, before) = (
                DecisionId::first_at(start),
                DecisionId::first_at(start + DAY),
            );
            let (calls, asked) = self.store.count_decisions(agent, from, before).await?;
            counts.push(DayCount {
                start,
                calls,
                asked,
            });
        }
        Ok(counts)
    }

    /// Takes the agent's word for how a call went, once. The same report again changes nothing.
    pub(crate) async fn report_run(
        &self,
        agent: &Agent,
        id: DecisionId,
        said: OutcomeReport,
    ) -> Result<Report> {
        let report = Report::of_agent(said.status, said.note, said.url, self.clock.now())?;
        let agent = agent.id;
        self.store
            .write(move |tx| add_report(tx, agent, id, report))
            .await
    }
}

async fn add_report(tx: Tx, agent: AgentId, id: DecisionId, report: Report) -> Result<Report> {
    if tx.add_report(agent, id, &report).await? {
        return Ok(report);
    }
    match tx
        .decision_head(agent, id)
        .await?
        .ok_or(Error::NotFound("decision"))?
    {
        (_, Some(kept)) if kept.says_the_same(&report) => Ok(kept),
        (status, _) if status.may_have_run() => Err(Error::Conflict(
            "A different outcome has already been reported for this call.".to_owned(),
        )),
        (status, _) => Err(Error::Conflict(format!(
            "This call was {status}, not approved, so it can have no outcome."
        ))),
    }
}
