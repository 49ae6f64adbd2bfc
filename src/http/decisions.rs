//! The record's filters and its export, which the API and the console share.

use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::export::{Column, Format, download, foreign, json, plain};
use crate::domain::accounts::person::Person;
use crate::domain::base::dates::Span;
use crate::domain::base::input::{self, Invalid, optional_name};
use crate::service::{DecisionFilter, Result, Service};
use crate::wire::DecisionView;

const USUAL_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;

const COLUMNS: &[Column<DecisionView>] = &[
    ("id", |it| plain(Some(it.id))),
    ("at", |it| plain(Some(it.at))),
    ("agent_id", |it| plain(Some(it.agent_id))),
    ("agent_name", |it| foreign(Some(&it.agent_name))),
    ("kind", |it| plain(Some(it.kind))),
    ("summary", |it| foreign(Some(&it.summary))),
    ("tool", |it| foreign(it.call.fields.tool.as_deref())),
    ("server", |it| foreign(it.call.fields.server.as_deref())),
    ("command", |it| foreign(it.call.fields.command.as_deref())),
    ("question", |it| foreign(it.call.fields.question.as_deref())),
    ("args", |it| json(it.call.fields.args.as_ref())),
    ("edited", |it| plain(Some(it.call.edited))),
    ("original_args", |it| {
        json(it.call.fields.original_args.as_ref())
    }),
    ("args_cut", |it| plain(Some(it.call.args_cut))),
    ("args_masked", |it| plain(Some(it.call.args_masked))),
    ("arguments_removed", |it| {
        plain(Some(it.call.arguments_removed))
    }),
    ("session", |it| foreign(it.call.fields.session.as_deref())),
    ("ref", |it| foreign(it.call.fields.reference.as_deref())),
    ("status", |it| plain(Some(it.status))),
    ("stage", |it| {
        plain(it.decided_by.as_ref().map(|by| by.stage))
    }),
    ("entry", |it| json(it.decided_by.as_ref()?.entry.as_ref())),
    ("person", |it| {
        foreign(it.decided_by.as_ref()?.person.as_deref())
    }),
    ("ask_id", |it| plain(it.asked.ask_id)),
    ("note", |it| foreign(it.note.as_deref())),
    ("answer", |it| foreign(it.asked.answer.as_deref())),
    ("reason", |it| foreign(it.reason.as_deref())),
    ("outcome", |it| {
        plain(it.outcome.as_ref().map(|it| it.status))
    }),
    ("vendor_status", |it| {
        plain(it.outcome.as_ref()?.vendor_status)
    }),
    ("outcome_note", |it| {
        foreign(it.outcome.as_ref()?.note.as_deref())
    }),
    ("outcome_url", |it| {
        foreign(it.outcome.as_ref()?.url.as_deref())
    }),
    ("voters", |it| {
        let voters = it
            .asked
            .votes
            .as_ref()?
            .iter()
            .filter_map(|it| it.person.as_deref());
        foreign(Some(&Vec::from_iter(voters).join(" ")))
    }),
    ("user", |it| foreign(it.call.fields.user.as_deref())),
    ("audience", |it| foreign(it.call.fields.audience.as_deref())),
    ("via", |it| plain(it.asked.via)),
    ("address", |it| plain(it.asked.address.as_ref())),
    ("asked_at", |it| plain(it.asked.asked_at)),
    ("answered_at", |it| plain(it.asked.answered_at)),
    ("passkey", |it| {
        plain(it.decided_by.as_ref().map(|by| by.passkey))
    }),
    ("pack", |it| plain(it.decided_by.as_ref()?.pack)),
];

/// Which decisions are wanted. A blank filter is no filter, and letter case does not matter.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct DecisionQuery {
    /// Words that must all be in the call, its agent's name, its conversation, its user, its answer or its
    /// outcome, in any order. In quotes, they match only whole words. It is never a pattern.
    pub q: Option<String>,
    /// An agent's id.
    pub agent: Option<String>,
    pub tool: Option<String>,
    /// `approved`, `declined`, `rejected`, `halted`, `answered`, `expired` or `closed`.
    pub status: Option<String>,
    /// The stage that decided, as in `decided_by`.
    pub stage: Option<String>,
    /// `succeeded`, `failed`, `not_sent` or `unknown`.
    pub outcome: Option<String>,
    /// The email address of who answered, voted, or gave the standing answer.
    pub person: Option<String>,
    /// The call's `user`. This one is compared exactly.
    pub user: Option<String>,
    pub session: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A date such as `2027-01-05`, or a time. With no zone it is in UTC. A call is in the span if it
    /// was asked or ended in it.
    pub since: Option<String>,
    /// The end of the span of time. A date alone means the end of that day.
    pub until: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// For a collector: `0`, or the `next` of its last reply. It cannot go with `q`, `cursor` or an export.
    pub after: Option<String>,
    /// From 1 to 200; 50 if absent. A page of very large calls is shorter. An export ignores it.
    pub limit: Option<String>,
}

fn parsed<T: std::str::FromStr<Err: ToString>>(
    field: &str,
    text: &Option<String>,
) -> Result<Option<T>, Invalid> {
    let text = text.as_deref().map(input::trim).filter(|it| !it.is_empty());
    text.map(|it| it.parse().map_err(|fault| Invalid::new(field, fault)))
        .transpose()
}

/// The `limit` of a list.
pub(crate) fn page_size(limit: Option<u32>) -> Result<u32, Invalid> {
    Some(limit.unwrap_or(USUAL_PAGE))
        .filter(|it| (1..=MAX_PAGE).contains(it))
        .ok_or_else(bad_limit)
}

fn bad_limit() -> Invalid {
    Invalid::new("limit", format!("must be from 1 to {MAX_PAGE}"))
}

/// The `q` of a list.
pub(crate) fn search_text(q: Option<&str>) -> Result<Option<String>, Invalid> {
    let words = q.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
    optional_name("q", words)
}

impl DecisionQuery {
    pub fn filter(&self) -> Result<DecisionFilter, Invalid> {
        let name = |field, text: &Option<String>| optional_name(field, text.clone());
        let filter = DecisionFilter {
            // A collector that has lost its place must not be given the newest page.
            after: match self.after {
                Some(_) => Some(input::required("after", parsed("after", &self.after)?)?),
                None => None,
            },
            text: search_text(self.q.as_deref())?,
            agent: parsed("agent", &self.agent)?,
            tool: name("tool", &self.tool)?,
            status: parsed("status", &self.status)?,
            stage: parsed("stage", &self.stage)?,
            outcome: parsed("outcome", &self.outcome)?,
            person: name("person", &self.person)?,
            user: input::prose(self.user.clone()),
            session: name("session", &self.session)?,
            reference: input::prose(self.reference.clone()),
            span: Span::read(self.since.as_deref(), self.until.as_deref())?,
            cursor: parsed("cursor", &self.cursor)?,
            limit: page_size(parsed("limit", &self.limit).map_err(|_| bad_limit())?)?,
        };
        match filter.after.is_some() && (filter.text.is_some() || filter.cursor.is_some()) {
            true => Err(Invalid::new("after", "cannot be used with `q` or `cursor`")),
            false => Ok(filter),
        }
    }

    /// Every decision that `person` may see and this selects, as a file.
    pub(crate) fn export(
        &self,
        service: &Service,
        person: &Person,
        format: Format,
    ) -> Result<Response> {
        let filter = DecisionFilter {
            limit: MAX_PAGE,
            ..self.filter()?
        };
        if filter.after.is_some() {
            return Err(Invalid::new("after", "cannot be used in an export").into());
        }
        let pages = service.record.all_decisions(person.viewer(), filter);
        Ok(download("decisions", format, COLUMNS, pages))
    }
}
