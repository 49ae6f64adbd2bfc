//! What a notification says about an ask, and what it keeps back.

use serde::Serialize;

use super::channel::ChannelType;
use crate::domain::asks::ask::Ask;
use crate::domain::audit::event::{Event, EventType};
use crate::domain::audit::mask::mask_json;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::json::{Json, Node, View};
use crate::domain::base::secrets::{holds_secret, is_secret_name};
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Action, Call, Kind};

/// Longer details are left to the card.
const MAX_DETAIL_BYTES: usize = 16 << 10;

/// Stands for a headline whose names look like a secret.
const PLAIN_SUMMARY: &str = "have a call approved";

/// The news that an ask is open. It is written as a webhook's `data`.
#[derive(Debug, Clone, Serialize)]
pub struct Notice {
    #[serde(skip)]
    pub event: EventType,
    pub id: AskId,
    pub url: String,
    pub kind: Kind,
    pub agent_id: AgentId,
    pub agent_name: String,
    /// Finishes "*agent* asks to …".
    pub summary: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// The ask has been announced before, and still needs votes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reminder: bool,
    /// Only for a channel that opted in.
    #[serde(flatten)]
    pub details: Details,
}

/// The arguments of a call, and the agent's prose, which often repeats them.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize)]
pub struct Details {
    pub user: Option<String>,
    pub session_title: Option<String>,
    pub args: Option<Json>,
    pub question: Option<String>,
    pub description: Option<String>,
    pub justification: Option<String>,
    /// Why all the rest is absent.
    pub withheld: Option<Withheld>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    Secret,
    TooLong,
}

impl Notice {
    pub fn new(ask: &Ask, agent_name: String, url: String, include_args: bool) -> Self {
        let headline = Some(ask.call.headline()).filter(|it| !holds_secret(it));
        Self {
            event: Event::of_ask(ask, ask.created_at).kind,
            id: ask.id,
            url,
            kind: ask.call.kind(),
            agent_id: ask.agent,
            agent_name,
            summary: headline.unwrap_or_else(|| PLAIN_SUMMARY.to_owned()),
            created_at: ask.created_at,
            expires_at: ask.expires_at,
            reminder: ask.ballot().is_some_and(|it| it.announcements > 1),
            details: match include_args {
                true => Details::of(&ask.proposed_call()),
                false => Details::default(),
            },
        }
    }

    /// Only its owner's device can read a Web Push, so that always names the conversation.
    pub(crate) fn for_channel(mut self, kind: ChannelType, call: &Call) -> Self {
        if kind == ChannelType::WebPush {
            self.details.session_title.clone_from(&call.session_title);
        }
        self
    }
}

impl Details {
    fn of(call: &Call) -> Self {
        let all = Self {
            user: call.user.clone(),
            session_title: call.session_title.clone(),
            args: call.args(),
            question: match &call.action {
                Action::Question { question, .. } => Some(question.clone()),
                _ => None,
            },
            description: call.tool().and_then(|tool| tool.description.clone()),
            justification: call.justification.clone(),
            withheld: None,
        };
        match all.reason_to_withhold() {
            None => all,
            withheld => Self {
                withheld,
                ..Self::default()
            },
        }
    }

    fn reason_to_withhold(&self) -> Option<Withheld> {
        let prose = [
            &self.user,
            &self.question,
            &self.description,
            &self.justification,
        ];
        let prose = prose.into_iter().flatten().map(String::as_str);
        let mut texts = prose.chain(self.args.as_ref().map(Json::text));
        if texts.clone().map(str::len).sum::<usize>() > MAX_DETAIL_BYTES {
            return Some(Withheld::TooLong);
        }
        let is_secret = texts.any(holds_secret) || self.args.as_ref().is_some_and(hides_secret);
        is_secret.then_some(Withheld::Secret)
    }
}

/// Finds what JSON's own punctuation would hide: `["--token", "…"]`, or an escaped quote.
fn hides_secret(args: &Json) -> bool {
    let strings: Vec<_> = args.root().strings().collect();
    holds_secret(&strings.join(" ")) || has_secret_field(args.root()) || mask_json(args).1
}

fn has_secret_field(node: Node<'_>) -> bool {
    match node.view() {
        View::Array(items) => items.into_iter().any(has_secret_field),
        View::Object(fields) => fields.into_iter().any(|(name, value)| {
            let is_blank = matches!(value.text(), "null" | "true" | "false" | "\"\"");
            (is_secret_name(&name) && !is_blank) || has_secret_field(value)
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::call::ToolCall;

    fn withheld(args: &str) -> Option<Withheld> {
        let tool = ToolCall::new("deploy".to_owned(), Json::parse(args).unwrap());
        let details = Details::of(&Call::new(Action::Tool(tool)));
        assert_eq!(details.args.is_none(), details.withheld.is_some());
        details.withheld
    }

    #[test]
    fn a_secret_is_found_wherever_json_can_put_one() {
        for args in [
            r#"{"db":[{"password":"abc"}]}"#,
            r#"{"argv":["deploy","--token","a1b2c3d4e5"]}"#,
            r#"{"line":"deploy --token \"a1b2c3d4e5\""}"#,
            r#"{"note":"\u0067hp_0000aaaa1111bbbb"}"#,
        ] {
            assert_eq!(withheld(args), Some(Withheld::Secret), "{args}");
        }
        assert_eq!(withheld(r#"{"order":42,"use_token":true}"#), None);
    }

    #[test]
    fn long_arguments_are_left_to_the_card() {
        let args = format!(r#"{{"text":"{}"}}"#, "a ".repeat(MAX_DETAIL_BYTES));
        assert_eq!(withheld(&args), Some(Withheld::TooLong));
    }
}
