//! Facts from the application, which a card shows beside the call.

use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::base::input::{self, Invalid, MAX_URL_BYTES, bad_url, web_address};
use crate::domain::base::json::{Json, View};

/// The most facts in a call's `context`.
pub const MAX_FACTS: usize = 20;
/// The longest value of one, in characters.
pub const MAX_FACT_VALUE: usize = 4000;

/// One read-only fact. No decision depends on it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextFact {
    pub label: String,
    /// A number or a boolean is taken as its text.
    #[serde(deserialize_with = "scalar_as_text")]
    pub value: String,
    /// An `http` or `https` address. It is shown with its host, and never fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

fn scalar_as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let json = Json::deserialize(from)?;
    match json.root().view() {
        View::String(text) => Ok(text.into()),
        View::Number(_) | View::Bool(_) => Ok(json.text().into()),
        _ => Err(serde::de::Error::custom("must be text or a number")),
    }
}

impl ContextFact {
    /// `facts`, tidied, or the first field that is refused.
    pub(crate) fn check_all(facts: Vec<Self>) -> Result<Vec<Self>, Invalid> {
        if facts.len() > MAX_FACTS {
            let problem = format!("must hold at most {MAX_FACTS} facts");
            return Err(Invalid::new("context", problem));
        }
        let check = |(at, fact): (usize, Self)| {
            fact.checked()
                .map_err(|fault| fault.inside(format!("context[{at}]")))
        };
        facts.into_iter().enumerate().map(check).collect()
    }

    fn checked(self) -> Result<Self, Invalid> {
        if self.value.chars().count() > MAX_FACT_VALUE {
            let problem = format!("must be at most {MAX_FACT_VALUE} characters long");
            return Err(Invalid::new("value", problem));
        }
        let address = |given: String| {
            let url = web_address(input::trim(&given)).map(String::from);
            url.filter(|it| it.len() <= MAX_URL_BYTES)
                .ok_or_else(bad_url)
        };
        Ok(Self {
            label: input::name("label", &self.label)?,
            url: input::prose(self.url).map(address).transpose()?,
            value: self.value,
        })
    }

    /// The link's address, and the host that a browser would go to.
    pub(crate) fn link(&self) -> Option<(String, String)> {
        let url = web_address(self.url.as_ref()?)?;
        let host = url[url::Position::BeforeHost..url::Position::AfterPort].to_owned();
        Some((url.into(), host))
    }
}
