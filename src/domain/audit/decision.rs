//! The record: what was called, who or what let it go, and how it ended.

use serde::{Deserialize, Serialize};

use super::kept::{KeptCall, answer_search_text, search_word};
use super::mask::mask_text;
use crate::domain::aap::RunStatus;
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::base::id::{AgentId, AskId, DecisionId};
use crate::domain::base::input::{self, Invalid, MAX_URL_BYTES, bad_url, web_address};
use crate::domain::base::json::cut_text;
use crate::domain::base::keys::Key;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::call::Call;
use crate::domain::connections::toolbox::{Delivery, VendorResult};
use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::outcome::{Outcome, Status};

const MAX_NOTE_BYTES: usize = 4096;

/// One decided call.
#[derive(Debug, Clone)]
pub(crate) struct Decision {
    pub id: DecisionId,
    pub agent: AgentId,
    /// The name that it had then.
    pub agent_name: String,
    pub status: Status,
    pub subject: Subject,
    pub report: Option<Report>,
}

#[derive(Debug, Clone)]
pub(crate) enum Subject {
    /// The ask holds the call whole, and the answer.
    Asked(Box<Ask>),
    Unasked(Box<Unasked>),
}

/// A call that no person was asked about. It is stored as JSON, so a new field needs a default.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Unasked {
    pub kept: KeptCall,
    pub decided_by: Option<DecidedBy>,
    /// The note of a standing no.
    pub note: Option<String>,
    /// What the rater said, or why nobody could decide.
    pub reason: Option<String>,
}

word_enum! {
    /// How a call that was let go ended.
    pub enum RunEnding {
        Succeeded = "succeeded",
        Failed = "failed",
        /// askfirst certainly did not reach the vendor.
        NotSent = "not_sent",
        /// No reply has come from the vendor, who may have acted.
        Unknown = "unknown",
    }
}

/// How a call went.
// It is stored as JSON, so a new field needs a default.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = RunReport)]
pub struct Report {
    pub status: RunEnding,
    /// The HTTP status of the vendor's reply, for a request that askfirst sent.
    pub vendor_status: Option<u16>,
    pub note: Option<String>,
    /// Where the result can be seen.
    pub url: Option<String>,
    pub reported_at: Timestamp,
}

impl Decision {
    pub fn ask(&self) -> Option<AskId> {
        match &self.subject {
            Subject::Asked(ask) => Some(ask.id),
            Subject::Unasked(_) => None,
        }
    }

    /// For an ask that was closed, this is who had answered it.
    pub(crate) fn decided_by(&self) -> Option<&DecidedBy> {
        match &self.subject {
            Subject::Asked(ask) => ask.state.answer().map(|it| &it.decided_by),
            Subject::Unasked(unasked) => unasked.decided_by.as_ref(),
        }
    }

    /// The text that a search finds it by.
    pub(crate) fn search_text(&self, key: &Key) -> String {
        let kept = self.call(key);
        if kept.removed {
            return self.bare_search_text();
        }
        let answer = match &self.subject {
            Subject::Asked(ask) => ask.state.answer().map(answer_search_text),
            Subject::Unasked(_) => None,
        };
        let texts = [kept.search_text(), search_word(&self.agent_name)];
        let report = self.report.as_ref().map(Report::search_text);
        texts.into_iter().chain(answer).chain(report).collect()
    }

    /// The call as the agent sent it, with its secrets masked. The work grows with the call.
    pub fn call(&self, key: &Key) -> KeptCall {
        match &self.subject {
            Subject::Asked(ask) if ask.arguments_were_removed() => {
                KeptCall::whole(&ask.call, key).without_arguments()
            }
            Subject::Asked(ask) => KeptCall::whole(&ask.call, key),
            // An earlier release knew fewer kinds of secret when it kept this.
            Subject::Unasked(unasked) => {
                let mut kept = unasked.kept.clone();
                kept.masked |= super::kept::mask_call(&mut kept.call);
                kept
            }
        }
    }
}

impl Unasked {
    pub(crate) fn new(kept: KeptCall, outcome: &Outcome) -> Self {
        let verdict = outcome.verdict.as_ref().map(|it| &it.reason);
        let is_undecided = outcome.decided_by.is_none() && outcome.status != Status::NoOpinion;
        let reason = verdict.or(is_undecided.then_some(&outcome.message));
        let short = |text: &String| cut_text(&mask_text(text), MAX_NOTE_BYTES);
        Self {
            kept,
            decided_by: outcome.decided_by.clone(),
            note: outcome.note.as_ref().map(short),
            reason: reason.map(short),
        }
    }
}

impl Ask {
    /// The status that the record gives it; `None` until it has ended.
    pub(crate) fn final_status(&self) -> Option<Status> {
        Some(match &self.state {
            AskState::Open | AskState::Answered(_) => return None,
            AskState::PickedUp { answer, .. } => answer.status_of(self.call.kind()),
            // The harness has acted on that answer, so there was nothing to pick up.
            AskState::Closed {
                answer: Some(answer),
                ..
            } if answer.decided_by.stage == Stage::Harness => answer.status_of(self.call.kind()),
            AskState::Expired => Status::Expired,
            AskState::Closed { .. } => Status::Closed,
        })
    }
}

impl Report {
    /// What an agent says of its own call, checked.
    pub(crate) fn of_agent(
        status: RunStatus,
        note: Option<String>,
        url: Option<String>,
        now: Timestamp,
    ) -> Result<Self, Invalid> {
        let tidy = |text: Option<String>| input::prose(text).map(|it| input::trim(&it).to_owned());
        let url = tidy(url);
        let is_web = |url: &String| url.len() <= MAX_URL_BYTES && web_address(url).is_some();
        if !url.as_ref().is_none_or(is_web) {
            return Err(bad_url());
        }
        // Twice the limit is enough to know a secret that stands across it.
        let note = tidy(note).map(|it| cut_text(&it, MAX_NOTE_BYTES * 2));
        Ok(Self {
            status: match status {
                RunStatus::Succeeded => RunEnding::Succeeded,
                RunStatus::Failed => RunEnding::Failed,
            },
            vendor_status: None,
            note: note.map(|it| cut_text(&mask_text(&it), MAX_NOTE_BYTES)),
            url: url.map(|it| mask_text(&it).into_owned()),
            reported_at: now,
        })
    }

    /// What came of a request that askfirst sent. Nothing of the vendor's body is kept.
    pub(crate) fn of_vendor(result: &VendorResult, now: Timestamp) -> Self {
        Self {
            status: match (result.outcome, result.status) {
                (Delivery::Replied, Some(200..=299)) if result.error.is_none() => {
                    RunEnding::Succeeded
                }
                (Delivery::Replied, _) => RunEnding::Failed,
                (Delivery::NotSent, _) => RunEnding::NotSent,
                (Delivery::Unknown, _) => RunEnding::Unknown,
            },
            vendor_status: result.status,
            note: result.error.clone(),
            url: None,
            reported_at: now,
        }
    }

    /// What stands for a request that askfirst is about to send, in case it never learns more.
    pub(crate) fn at_first(call: &Call, status: Status, now: Timestamp) -> Option<Self> {
        let unheard = || VendorResult::unknown("no reply from the vendor has been recorded");
        (status == Status::Approved && call.vendor_request().is_some())
            .then(|| Self::of_vendor(&unheard(), now))
    }

    /// What it adds to its call's search text.
    pub(crate) fn search_text(&self) -> String {
        let texts = [&self.note, &self.url].into_iter().flatten();
        texts.map(|it| search_word(&mask_text(it))).collect()
    }

    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        (self.status, self.vendor_status, &self.note, &self.url)
            == (other.status, other.vendor_status, &other.note, &other.url)
    }
}
