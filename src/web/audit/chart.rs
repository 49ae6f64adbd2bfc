//! A bar for each day: an agent's decided calls, and those of them that needed a person.

use askama::Template;
use askama::filters::HtmlSafe;
use time::macros::format_description;

use super::history::path_with;
use crate::domain::base::id::AgentId;
use crate::service::DayCount;
use crate::web::base::PageContext;
use crate::web::base::words::count;

pub(crate) const DAYS: u32 = 14;

#[derive(Template)]
#[template(path = "audit/chart.html")]
pub struct Chart<'a> {
    pub context: &'a PageContext,
    pub agent: AgentId,
    pub days: Vec<DayCount>,
}

impl HtmlSafe for Chart<'_> {}

struct Bar {
    day: u8,
    words: String,
    path: String,
    /// Heights, out of 100.
    calls: u64,
    asked: u64,
}

fn tally(calls: u32, asked: u32) -> String {
    match calls {
        0 => "No calls decided".to_owned(),
        _ => format!(
            "{} decided; {asked} needed a person",
            count(calls as usize, "call")
        ),
    }
}

impl Chart<'_> {
    fn total(&self) -> String {
        let sum = |of: fn(&DayCount) -> u32| self.days.iter().map(of).sum();
        tally(sum(|it| it.calls), sum(|it| it.asked))
    }

    fn bars(&self) -> Vec<Bar> {
        let most = self.days.iter().map(|it| it.calls).max().unwrap_or(0);
        // One call among thousands still shows.
        let height = |calls: u32| match calls {
            0 => 0,
            _ => (u64::from(calls) * 100 / u64::from(most)).max(3),
        };
        let bar = |day: &DayCount| {
            let (date, agent) = (day.start.utc().date(), self.agent.to_string());
            let name = format_description!("[weekday] [day padding:none] [month repr:long]");
            let (name, iso) = (date.format(name).unwrap_or_default(), date.to_string());
            Bar {
                day: date.day(),
                words: format!("{name}: {}", tally(day.calls, day.asked)),
                path: path_with(&[("agent", &agent), ("since", &iso), ("until", &iso)]),
                calls: height(day.calls),
                asked: height(day.asked),
            }
        };
        self.days.iter().map(bar).collect()
    }
}
