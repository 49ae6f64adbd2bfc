//! The boxes of the invitation form, for agents and groups. Where there are many, a search finds them.

use crate::domain::accounts::person::Person;
use crate::domain::base::search::Search;
use crate::service::{Error, Service};
use crate::web::base::FormState;

pub(super) const FORM: &str = "invite";
/// How many agents are offered at once, and how many groups.
const OFFERED: usize = 20;
const MOST_TICKED: usize = 200;

/// What is ticked, and then what the search finds.
#[derive(Default)]
pub(super) struct Boxes {
    pub agents: Vec<AgentBox>,
    pub groups: Vec<String>,
    /// Not all that there are are shown.
    pub is_partial: bool,
}

pub(super) struct AgentBox {
    pub id: String,
    pub name: String,
    /// Tells apart two agents of one name. `None` if they are the reader.
    pub owner: Option<String>,
}

impl Boxes {
    pub(super) async fn of(
        service: &Service,
        by: &Person,
        form_state: &FormState,
    ) -> Result<Self, Error> {
        let typed = form_state.text(FORM, "find", "");
        let search = Search::new(Some(typed), None, Some(OFFERED as u32));
        let mut agents = Vec::new();
        for id in form_state.all(FORM, "agents").into_iter().take(MOST_TICKED) {
            if let Ok(id) = id.parse()
                && let Ok(agent) = service.agents.agent(by, id).await
            {
                agents.push(service.agents.describe_agent(agent).await?);
            }
        }
        let mut found = service.agents.list(by, &search).await?;
        (found.agents).retain(|it| agents.iter().all(|ticked| ticked.id != it.id));
        let agents = agents.into_iter().chain(found.agents).map(|it| AgentBox {
            id: it.id.to_string(),
            name: it.name,
            owner: Some(it.owner).filter(|it| *it != by.email),
        });

        let all_groups = service.accounts.joinable_groups(by).await?;
        let is_partial = search.has_words() || found.next.is_some() || all_groups.len() > OFFERED;
        let (mut groups, others): (Vec<_>, Vec<_>) =
            (all_groups.into_iter()).partition(|it| form_state.is_on(FORM, "groups", it, false));
        groups.extend(
            others
                .into_iter()
                .filter(|it| search.finds(&[it]))
                .take(OFFERED),
        );
        Ok(Self {
            agents: agents.collect(),
            groups,
            is_partial,
        })
    }
}
