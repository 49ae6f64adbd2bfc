//! What an empty inbox says.

use crate::domain::accounts::person::Person;
use crate::domain::base::time::Timestamp;
use crate::service::{
    AskDetails, AskFilter, Listing, Passed, Reader, Result, Service, WhichAgents,
};
use crate::web::base::Fields;
use crate::web::base::words::count;

const RECENT: u32 = 5;
/// The most lines about what passed by itself.
const PASSED: usize = 6;

pub(super) struct QuietDay {
    pub has_agents: bool,
    start: Timestamp,
    pub passed: Vec<Passed>,
    pub recent: Vec<AskDetails>,
}

impl QuietDay {
    pub(super) async fn load(service: &Service, person: &Person) -> Result<Self> {
        let start = Timestamp::from(service.clock.now().utc().replace_time(time::Time::MIDNIGHT));
        let recent = AskFilter {
            limit: RECENT,
            ..AskFilter::new(Listing::History(None))
        };
        let agents = (service.record).agent_names(person.viewer(), WhichAgents::Live, 1);
        Ok(Self {
            has_agents: !agents.await?.is_empty(),
            passed: service.asks.passed_since(person.viewer(), start).await?,
            recent: service.asks.asks(Reader::of(person), &recent).await?.items,
            start,
        })
    }

    pub(super) fn most_frequent(&self) -> &[Passed] {
        &self.passed[..self.passed.len().min(PASSED)]
    }

    pub(super) fn total(&self) -> String {
        match self.passed.iter().map(|it| it.calls).sum() {
            0 => "No call has passed by itself today".to_owned(),
            1 => "1 call passed by itself today".to_owned(),
            all @ Passed::MOST.. => format!(
                "At least {} passed by themselves today",
                count(all as usize, "call")
            ),
            all => format!("{} passed by themselves today", count(all as usize, "call")),
        }
    }

    /// The query of History that has these calls.
    pub(super) fn history_of(&self, passed: &Passed) -> String {
        let mut query = Fields::default();
        query.set("agent", Some(&passed.agent.to_string()));
        query.set("tool", passed.tool.as_deref());
        query.with("since", self.start.utc().date())
    }

    pub(super) fn times(&self, passed: &Passed) -> String {
        count(passed.calls as usize, "time")
    }
}
