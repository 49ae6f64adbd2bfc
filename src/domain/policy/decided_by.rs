//! Who or what decided a call.

use serde::{Deserialize, Serialize};

use super::packs::Pack;
use super::rules::Entry;
use crate::domain::base::word::word_enum;

word_enum! {
    /// The step of the gate that decided.
    pub enum Stage {
        Floor = "floor",
        Rule = "rule",
        Standing = "standing",
        ReadOnly = "read_only",
        Bypass = "bypass",
        Rater = "rater",
        Person = "person",
        /// The application's own user, with a pass, and no person besides.
        User = "user",
        Unattended = "unattended",
        /// The harness's own prompt, at the desk. askfirst has only the harness's word for it.
        Harness = "harness",
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct DecidedBy {
    pub stage: Stage,
    /// The rule or standing answer that matched.
    pub entry: Option<Box<Entry>>,
    /// The email address of who answered.
    pub person: Option<String>,
    /// The pack that the entry belongs to.
    pub pack: Option<Pack>,
    /// Another name for `entry`, in a reply to an agent.
    pub rule: Option<Box<Entry>>,
    /// Everyone whose yes it took, if that was more than one. `person` is the last of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voters: Vec<String>,
    /// The application's own user, if they answered.
    pub user: Option<String>,
    /// A passkey confirmed the yes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passkey: bool,
}

impl Stage {
    /// Whether someone looked at the very call, and answered it through askfirst.
    pub(crate) fn is_an_answer(self) -> bool {
        matches!(self, Self::Person | Self::User)
    }
}

impl DecidedBy {
    /// Who answered, such as "kim@example.org and dan@example.org".
    pub(crate) fn people(&self) -> Option<String> {
        let staff = match self.voters.as_slice() {
            [] => self.person.as_slice(),
            voters => voters,
        };
        let user = self.user.as_ref().map(|it| format!("the user “{it}”"));
        let all = Vec::from_iter(user.iter().chain(staff).map(String::as_str));
        Some(match all.split_last()? {
            (only, []) => (*only).to_owned(),
            (last, others) => format!("{} and {last}", others.join(", ")),
        })
    }
}

impl From<Stage> for DecidedBy {
    fn from(stage: Stage) -> Self {
        Self {
            stage,
            entry: None,
            person: None,
            pack: None,
            rule: None,
            voters: Vec::new(),
            user: None,
            passkey: false,
        }
    }
}
