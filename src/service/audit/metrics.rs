//! What Prometheus scrapes.
//!
//! Gauges are read from the database, so every replica reports the same. Counters are of what this
//! process has committed, so those of several replicas add up.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};
use subtle::ConstantTimeEq;

use crate::domain::accounts::person::Viewer;
use crate::domain::audit::event::{Event, EventType};
use crate::domain::base::keys::digest;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::rating::RaterAction;
use crate::service::{Error, MetricsAccess, Result, Service, access};

/// From a second to a day.
const ANSWER_BUCKETS: [f64; 9] = [1., 5., 15., 60., 300., 900., 3600., 14400., 86400.];

/// Its clones count together.
#[derive(Clone)]
pub(in crate::service) struct Metrics {
    events: Counters,
    decisions: Counters,
    rater_actions: Counters,
    time_to_answer: Histogram,
}

/// One counter for each word of an enum, there from the start so that a first rise shows.
#[derive(Clone)]
struct Counters {
    label: &'static str,
    family: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Counters {
    fn new<T: Copy>(label: &'static str, all: &[T], word: fn(T) -> &'static str) -> Self {
        let family = Family::default();
        for it in all {
            drop(family.get_or_create(&[(label, word(*it))]));
        }
        Self { label, family }
    }

    fn count(&self, word: &'static str) {
        self.family.get_or_create(&[(self.label, word)]).inc();
    }
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            events: Counters::new("type", EventType::ALL, EventType::as_str),
            decisions: Counters::new("stage", Stage::ALL, Stage::as_str),
            rater_actions: Counters::new("action", RaterAction::ALL, RaterAction::as_str),
            time_to_answer: Histogram::new(ANSWER_BUCKETS),
        }
    }

    /// Counts an event that has been committed.
    pub(crate) fn observe(&self, Event { kind, detail, .. }: &Event) {
        self.events.count(kind.as_str());
        if let (EventType::CallDecided | EventType::AskAnswered, Some(stage)) = (kind, detail.stage)
        {
            self.decisions.count(stage.as_str());
        }
        if let Some(action) = detail.action {
            self.rater_actions.count(action.as_str());
        }
        if let (Some(Stage::Person), Some(waited)) = (detail.stage, detail.waited_ms) {
            self.time_to_answer
                .observe(Duration::from_millis(waited).as_secs_f64());
        }
    }

    fn registry(&self) -> Registry {
        let mut registry = Registry::with_prefix("askfirst");
        for (name, help, counters) in [
            ("events", "Events logged, by type", &self.events),
            (
                "decisions",
                "Calls decided and asks answered, by the stage that decided",
                &self.decisions,
            ),
            (
                "rater_actions",
                "Ratings, by what was done about the verdict",
                &self.rater_actions,
            ),
        ] {
            registry.register(name, help, counters.family.clone());
        }
        let help = "The time from an ask to a person's answer";
        registry.register_with_unit(
            "time_to_answer",
            help,
            Unit::Seconds,
            self.time_to_answer.clone(),
        );
        registry
    }
}

impl Service {
    /// The metrics as OpenMetrics text, if the holder of `bearer` may read them.
    pub(crate) async fn metrics(&self, bearer: Option<&str>) -> Result<String> {
        let same = |a: &str, b: &str| bool::from(digest(a).as_bytes().ct_eq(digest(b).as_bytes()));
        match (&self.config.metrics_access, bearer) {
            (MetricsAccess::Public, _) => {}
            (MetricsAccess::Token(token), Some(given)) if same(&token.0, given) => {}
            (_, None) => return Err(Error::Unauthorized),
            (_, Some(given)) => access::check_scraper(&self.agents.authenticate(given).await?.0)?,
        }
        let (now, outbox) = (self.clock.now(), self.notices.outbox_lag().await?);
        let open = self.store.open_count(Viewer::Admin).await?;
        let oldest = self.store.oldest_open_ask().await?;
        let oldest = oldest.map_or(Duration::ZERO, |asked| now.since(asked));

        let mut registry = self.metrics.registry();
        for (name, help, count) in [
            ("open_asks", "Asks that wait for a person", open),
            (
                "outbox_waiting",
                "Notifications that are still to be sent",
                outbox.waiting,
            ),
        ] {
            registry.register(name, help, ConstGauge::new(i64::from(count)));
        }
        for (name, help, age) in [
            ("oldest_open_ask", "The age of the oldest open ask", oldest),
            (
                "outbox_lag",
                "The age of the oldest ask with a notification still to be sent",
                outbox.oldest,
            ),
        ] {
            registry.register_with_unit(
                name,
                help,
                Unit::Seconds,
                ConstGauge::new(age.as_secs_f64()),
            );
        }
        let mut text = String::new();
        encode(&mut text, &registry).map_err(|fault| Error::Internal(fault.into()))?;
        Ok(text)
    }
}
