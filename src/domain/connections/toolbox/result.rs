//! What came of a request to a vendor, and what the agent is told of it.

use serde::{Deserialize, Serialize};

use crate::domain::base::json::Json;
use crate::domain::base::text::shorten;
use crate::domain::base::word::word_enum;
use crate::domain::connections::complaint::Complaint;

word_enum! {
    pub enum Delivery {
        Replied = "replied",
        /// The vendor certainly did not act on it.
        NotSent = "not_sent",
        /// No reply came, and the vendor may have acted on it.
        Unknown = "unknown",
    }
}

/// What came of a request to a vendor.
// It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct VendorResult {
    pub outcome: Delivery,
    /// The vendor's HTTP status; null if it did not reply.
    pub status: Option<u16>,
    /// The vendor's JSON, or else its text as a string. Secrets in it are blanked.
    pub body: Option<Json>,
    /// The body is only the start of what the vendor sent.
    pub truncated: bool,
    /// Why there is no reply, or why the reply is no success although its status is below 400.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl VendorResult {
    /// `body` must have had its secrets blanked.
    pub(crate) fn replied(status: u16, body: &str, truncated: bool) -> Self {
        let json = Json::parse(body).ok().filter(|_| !truncated);
        let error = match status {
            301..=303 | 307 | 308 => {
                Some("it is a redirect, which askfirst refuses to follow".into())
            }
            400.. => None,
            _ => Complaint::of(status, json.as_ref().map(Json::root)).map(|it| match it.code {
                Some(code) => format!("its body says that the request failed ({code})"),
                None => "its body says that the request failed".into(),
            }),
        };
        Self {
            outcome: Delivery::Replied,
            status: Some(status),
            body: json.or_else(|| Json::of(&body).ok()),
            truncated,
            error,
        }
    }

    /// Whether the vendor says that it carried the request out.
    pub(crate) fn succeeded(&self) -> bool {
        matches!(self.status, Some(200..=299)) && self.error.is_none()
    }

    /// Why the request did not succeed, as a clause that holds nothing of the vendor's reply.
    pub(crate) fn failure(&self) -> Option<String> {
        Some(match (self.status, &self.error) {
            _ if self.succeeded() => return None,
            (Some(status), None) => format!("the vendor replied {status}"),
            (Some(status), Some(why)) => format!("the vendor replied {status}, and {why}"),
            (None, why) => why.clone().unwrap_or_default(),
        })
    }

    /// Whether the vendor says that it did nothing, since the credential is no good.
    pub(crate) fn refuses_credential(&self) -> bool {
        match self.status {
            Some(401) => true,
            Some(status @ (200 | 400 | 403)) => {
                Complaint::of(status, self.body.as_ref().map(Json::root))
                    .is_some_and(|it| it.refuses_credential())
            }
            _ => false,
        }
    }

    /// `why` is a clause.
    pub(crate) fn not_sent(why: impl ToString) -> Self {
        Self {
            outcome: Delivery::NotSent,
            status: None,
            body: None,
            truncated: false,
            error: Some(why.to_string()),
        }
    }

    /// `why` is a clause.
    pub(crate) fn unknown(why: impl ToString) -> Self {
        Self {
            outcome: Delivery::Unknown,
            ..Self::not_sent(why)
        }
    }

    /// What the vendor said, on one line, for a card.
    pub fn gist(&self) -> String {
        let body = self.body.as_ref().map(Json::root);
        let said = body.map(|it| it.as_str().unwrap_or(it.text().into()));
        match self.status {
            Some(status) => shorten(&format!("HTTP {status} {}", said.unwrap_or_default()), 400),
            None => format!(
                "No request was sent: {}.",
                self.error.as_deref().unwrap_or_default()
            ),
        }
    }

    /// For the agent's model. It says that askfirst has acted, so that the agent does not act too.
    pub fn message(&self) -> String {
        let why = self.error.as_deref().unwrap_or_default();
        match (self.outcome, self.status) {
            (Delivery::Replied, Some(status)) if self.error.is_some() => {
                format!("askfirst sent the request, and the vendor replied {status}: {why}.")
            }
            (Delivery::Replied, Some(status)) => {
                let part = if self.truncated { "the start of " } else { "" };
                format!(
                    "askfirst sent the request, and the vendor replied {status}. `result.body` \
                     holds {part}what it said."
                )
            }
            (Delivery::NotSent, _) => format!("The request was not sent: {why}."),
            (Delivery::Unknown | Delivery::Replied, _) => format!(
                "The outcome is unknown: {why}. The vendor may have acted on the request, so \
                 askfirst does not send it again. Find out what happened before you retry."
            ),
        }
    }
}
