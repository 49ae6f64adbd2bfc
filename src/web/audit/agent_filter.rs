//! The filter by agent, on both tabs of History. It lists a few agents, and takes a name where there are many.

use axum::response::Response;

use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::AgentId;
use crate::domain::base::input::{MAX_NAME, trim};
use crate::service::{AgentName, Result, Service, WhichAgents};
use crate::web::asks::excerpt::short;
use crate::web::base::PageContext;

/// The field that a name is typed in.
pub(super) const NAME_FIELD: &str = "agent_name";
const MOST_LISTED: usize = 100;

#[derive(Default)]
pub(super) struct AgentFilter {
    pub listed: Vec<AgentName>,
    /// There are too many agents to list them all.
    pub takes_name: bool,
    pub typed: String,
    pub problem: Option<&'static str>,
    /// The one agent that the typed name means.
    meant: Option<AgentId>,
}

impl AgentFilter {
    pub(super) async fn load(
        service: &Service,
        viewer: Viewer,
        context: &PageContext,
    ) -> Result<Self> {
        let (query, record, mut filter) = (context.query(), &service.record, Self::default());
        let chosen: Option<AgentId> = query.get("agent").and_then(|it| it.parse().ok());
        let typed = trim(query.get(NAME_FIELD).unwrap_or_default()).chars();
        filter.typed = typed.filter(|it| !it.is_control()).take(MAX_NAME).collect();
        if filter.typed.is_empty() {
            filter.listed =
                (record.agent_names(viewer, WhichAgents::Ever, MOST_LISTED + 1)).await?;
            filter.takes_name = filter.listed.len() > MOST_LISTED;
            if filter.takes_name {
                filter.listed.clear();
            }
        } else {
            let which = WhichAgents::Named(&filter.typed);
            filter.listed = record.agent_names(viewer, which, MOST_LISTED).await?;
            filter.take_name(chosen);
        }
        filter.listed = (record.with_chosen_agent(viewer, filter.listed, chosen)).await?;
        Ok(filter)
    }

    /// `listed` holds the agents whose names have the typed text in them.
    fn take_name(&mut self, chosen: Option<AgentId>) {
        let is_exact = |it: &&AgentName| it.name.eq_ignore_ascii_case(&self.typed);
        let exact = Vec::from_iter(self.listed.iter().filter(is_exact));
        self.meant = match (exact.as_slice(), self.listed.as_slice()) {
            ([only], _) => Some(only.id),
            (_, [only]) => Some(only.id),
            (_, several) => chosen.filter(|id| several.iter().any(|it| it.id == *id)),
        };
        self.takes_name = true;
        self.problem = Some(match self.listed.is_empty() {
            true => "No agent has that name, so the list is not filtered by it.",
            false => "Several agents have such a name. Choose one, and filter again.",
        });
    }

    /// Leads to the page at `path` that names the agent by its id, if a typed name means one.
    pub(super) fn redirect(&self, context: &PageContext, path: &str) -> Option<Response> {
        let mut query = context.query();
        query.remove(&[NAME_FIELD]);
        Some(context.redirect(&format!("{path}?{}", query.with("agent", self.meant?))))
    }

    pub(super) fn label(&self, agent: &AgentName) -> String {
        let deleted = if agent.deleted { " (deleted)" } else { "" };
        format!("{}{deleted}", short(&agent.name))
    }
}
