//! What the tabs of an agent's page share.

use askama::Template;

use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::service::access::{may_manage_agent, may_resume};
use crate::service::{Error, Service};
use crate::web::base::search::in_place;
use crate::web::base::{FormState, PageContext, Reply};
use crate::wire::AgentView;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tab {
    Overview,
    Rules,
    Connect,
    Settings,
}

impl Tab {
    pub(crate) fn path(self, agent: AgentId) -> String {
        let rest = match self {
            Self::Overview => "",
            Self::Rules => "/rules",
            Self::Connect => "/connect",
            Self::Settings => "/settings",
        };
        format!("/agents/{agent}{rest}")
    }

    fn name(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Rules => "Rules",
            Self::Connect => "Connect",
            Self::Settings => "Settings",
        }
    }

    /// Leads back to this tab, saying what was done.
    pub(crate) fn done(
        self,
        context: &PageContext,
        agent: AgentId,
        notice: impl Into<String>,
    ) -> Reply {
        Ok(context.redirect_saying(&in_place(context, &self.path(agent)), notice))
    }
}

/// The agent's name, state and tabs, which stand around each tab's content.
pub(crate) struct Frame<'a> {
    context: &'a PageContext,
    tab: Tab,
    pub agent: AgentView,
    /// What the addresses of the agent's forms start with.
    pub address: String,
    pub may_manage: bool,
    pub may_resume: bool,
    pub has_rater: bool,
}

#[derive(Template)]
#[template(path = "accounts/agent/page.html")]
struct AgentPage<'a> {
    context: &'a PageContext,
    frame: &'a Frame<'a>,
    agent: &'a AgentView,
    content: String,
}

impl<'a> Frame<'a> {
    pub(crate) async fn open(
        service: &Service,
        person: &Person,
        context: &'a PageContext,
        id: AgentId,
        tab: Tab,
    ) -> Result<Self, Error> {
        let agent = service.agents.agent(person, id).await?;
        Ok(Self {
            context,
            tab,
            address: format!("{}/agents/{id}", context.base),
            may_manage: may_manage_agent(person, &agent),
            may_resume: may_resume(person, &agent),
            has_rater: service.config.has_rater(),
            agent: service.agents.describe_agent(agent).await?,
        })
    }

    pub(crate) fn around(&self, content: &impl Template, form_state: &FormState) -> Reply {
        let content = content.render().map_err(|it| Error::Internal(it.into()))?;
        form_state.render(&AgentPage {
            context: self.context,
            frame: self,
            agent: &self.agent,
            content,
        })
    }

    /// The path of the tab that is shown.
    pub(crate) fn path(&self) -> String {
        self.tab.path(self.agent.id)
    }

    /// The name and path of each tab that the reader has a use for, and whether it is the one shown.
    fn tabs(&self) -> Vec<(&'static str, String, bool)> {
        let all = [
            (Tab::Overview, true),
            (Tab::Rules, true),
            (Tab::Connect, self.may_manage),
            (Tab::Settings, self.may_manage || self.context.read_only),
        ];
        let shown = all.into_iter().filter(|it| it.1 || it.0 == self.tab);
        let link = |(tab, _): (Tab, bool)| (tab.name(), tab.path(self.agent.id), tab == self.tab);
        shown.map(link).collect()
    }
}
