//! Learning from the record: replaying draft rules, and suggestions.

use axum::Json;
use axum::extract::State;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::domain::base::dates::Span;
use crate::domain::base::id::AgentId;
use crate::domain::policy::rules::RuleLists;
use crate::http::extract::{Body, Path};
use crate::service::{Result, RulesOwner, Service};
use crate::wire::{DraftRules, RulesReplay, SuggestionList};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(replay))
        .routes(routes!(suggestions))
}

/// Say what draft rules would change for the agent's recorded calls. It stores nothing.
#[utoipa::path(post, path = "/v1/agents/{id}/rules/replay", tag = "rules", params(("id" = AgentId, Path)), request_body = DraftRules,
    responses((status = 200, description = "The differences from today's rules", body = RulesReplay)))]
async fn replay(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
    Body(draft): Body<DraftRules>,
) -> Result<Json<RulesReplay>> {
    let since = Span::read(draft.since.as_deref(), None)?.since;
    let edit = |current: RuleLists| {
        Ok(RuleLists {
            allow: draft.allow.unwrap_or(current.allow),
            deny: draft.deny.unwrap_or(current.deny),
            escalate: draft.escalate.unwrap_or(current.escalate),
            packs: draft.packs,
        })
    };
    let replay = service
        .policies
        .replay(&person, RulesOwner::Agent(agent), since, edit);
    Ok(Json(replay.await?))
}

/// Allow entries that would have spared the most asks, and that overrule no one. None applies itself.
#[utoipa::path(get, path = "/v1/agents/{id}/suggestions", tag = "rules", params(("id" = AgentId, Path)),
    responses((status = 200, description = "The suggestions", body = SuggestionList)))]
async fn suggestions(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
) -> Result<Json<SuggestionList>> {
    let suggestions = service.policies.suggestions(&person, agent).await?;
    Ok(Json(SuggestionList { suggestions }))
}
