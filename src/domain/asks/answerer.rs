//! Who gives an answer, and how it reached askfirst.

use std::net::IpAddr;

use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::word::word_enum;
use crate::domain::policy::decided_by::{DecidedBy, Stage};

word_enum! {
    /// The way by which an answer came.
    pub enum Via {
        /// The ask's own page.
        Card = "card",
        /// Pending actions, alone or with others.
        Inbox = "inbox",
        Api = "api",
        Slack = "slack",
        Telegram = "telegram",
        /// A pass of the application's own user, on its page or through the API.
        Pass = "pass",
    }
}

#[derive(Debug, Clone)]
pub struct Answerer {
    pub(crate) who: Who,
    pub(crate) via: Option<Via>,
    /// A press in chat has none, since the chat service passes it on.
    pub(crate) address: Option<IpAddr>,
    /// A passkey has confirmed this very answer.
    pub(crate) passkey: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Who {
    Person(Person),
    User(Pass),
}

impl Answerer {
    pub fn person(person: &Person, via: Via, address: Option<IpAddr>) -> Self {
        Self {
            via: Some(via),
            address,
            ..Self::implied(person)
        }
    }

    /// For an ask that is met by something else that the person did, such as entering a credential.
    pub(crate) fn implied(person: &Person) -> Self {
        Self {
            who: Who::Person(person.clone()),
            via: None,
            address: None,
            passkey: false,
        }
    }

    pub(crate) fn user(pass: &Pass, address: IpAddr) -> Self {
        Self {
            who: Who::User(pass.clone()),
            via: Some(Via::Pass),
            address: Some(address),
            passkey: false,
        }
    }

    /// `None` for an application's user, who has no account.
    pub(crate) fn account(&self) -> Option<&Person> {
        match &self.who {
            Who::Person(person) => Some(person),
            Who::User(_) => None,
        }
    }

    /// A pass reaches only some of its agent's asks, so this is not enough to admit one.
    pub(crate) fn viewer(&self) -> Viewer {
        match &self.who {
            Who::Person(person) => person.viewer(),
            Who::User(pass) => Viewer::Agent(pass.agent),
        }
    }

    pub(crate) fn decided_by(&self) -> DecidedBy {
        match &self.who {
            Who::Person(person) => DecidedBy {
                person: Some(person.email.clone()),
                passkey: self.passkey,
                ..Stage::Person.into()
            },
            Who::User(pass) => DecidedBy {
                user: Some(pass.user.clone()),
                ..Stage::User.into()
            },
        }
    }
}
