//! Rules, their versions, and trying a call against them.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{ETAG, IF_MATCH};
use axum::response::{IntoResponse, Response};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::domain::policy::packs::Pack;
use crate::domain::policy::rules::{Entry, RuleLists};
use crate::http::extract::{Body, Path, Query};
use crate::service::{Error, Result, RulesOwner, Service};
use crate::wire::{AskRequest, Explanation, PackList, RulesRestore, RulesVersionList, SavedRules};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(get_rules, set_rules))
        .routes(routes!(get_rules_for_all, set_rules_for_all))
        .routes(routes!(list_versions))
        .routes(routes!(list_versions_for_all))
        .routes(routes!(restore_rules))
        .routes(routes!(restore_rules_for_all))
        .routes(routes!(list_packs))
        .routes(routes!(explain))
}

/// Rules as they are sent, which may be the reply to an earlier save.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SentRules {
    allow: Option<Vec<Entry>>,
    deny: Option<Vec<Entry>>,
    escalate: Option<Vec<Entry>>,
    packs: Option<Vec<Pack>>,
    #[serde(rename = "warnings")]
    _warnings: IgnoredAny,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// The `next` of the page before.
    cursor: Option<u32>,
}

fn tagged(lists: &RuleLists, body: &impl Serialize) -> Response {
    ([(ETAG, format!("\"{}\"", lists.tag()))], Json(body)).into_response()
}

/// Whether the rules are those that `If-Match` names, if it is there. A proxy that compresses may have made the tag weak.
fn is_expected(headers: &HeaderMap, lists: &RuleLists) -> bool {
    let tag = lists.tag();
    let mut named = headers
        .get_all(IF_MATCH)
        .iter()
        .flat_map(|it| it.to_str().unwrap_or_default().split(','));
    !headers.contains_key(IF_MATCH)
        || named
            .any(|it| ["*", &tag].contains(&it.trim().trim_start_matches("W/").trim_matches('"')))
}

async fn save(
    service: &Service,
    person: &Person,
    owner: RulesOwner,
    headers: &HeaderMap,
    sent: SentRules,
) -> Result<Response> {
    let SentRules {
        allow,
        deny,
        escalate,
        packs,
        ..
    } = sent;
    let only_packs = packs.is_some() && [&allow, &deny, &escalate] == [&None; 3];
    let lists = RuleLists {
        allow: allow.unwrap_or_default(),
        deny: deny.unwrap_or_default(),
        escalate: escalate.unwrap_or_default(),
        packs,
    };
    let replace = |current| match (is_expected(headers, &current), only_packs) {
        (false, _) => Err(Error::Stale),
        (true, false) => Ok(lists.clone()),
        (true, true) => Ok(RuleLists {
            packs: lists.packs.clone(),
            ..current
        }),
    };
    let saved = service
        .policies
        .edit_rules(person, owner, "", replace)
        .await?;
    Ok(tagged(&saved.lists, &saved))
}

/// An agent's own rules, with an `ETag`.
#[utoipa::path(get, path = "/v1/agents/{id}/rules", tag = "rules", params(("id" = AgentId, Path)),
    responses((status = 200, description = "The rules", body = RuleLists)))]
async fn get_rules(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
) -> Result<Response> {
    let lists = service.policies.rules(&person, agent).await?;
    Ok(tagged(&lists, &lists))
}

/// Replace an agent's rules, or with only `packs` change only those. A bad entry is refused by its position, and the old rules stay.
#[utoipa::path(put, path = "/v1/agents/{id}/rules", tag = "rules", request_body = SavedRules,
    params(("id" = AgentId, Path), ("If-Match" = Option<String>, Header, description = "An `ETag`. If the rules have changed since, the reply is 412.")),
    responses((status = 200, description = "The rules as stored", body = SavedRules)))]
async fn set_rules(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
    headers: HeaderMap,
    Body(sent): Body<SentRules>,
) -> Result<Response> {
    save(&service, &person, RulesOwner::Agent(agent), &headers, sent).await
}

/// The rules for all agents, with an `ETag`.
#[utoipa::path(get, path = "/v1/rules", tag = "rules", responses((status = 200, description = "The rules", body = RuleLists)))]
async fn get_rules_for_all(State(service): State<Service>, _: Person) -> Result<Response> {
    let lists = service.policies.rules_for_all().await?;
    Ok(tagged(&lists, &lists))
}

/// Replace the rules for all agents. For admins.
#[utoipa::path(put, path = "/v1/rules", tag = "rules", request_body = SavedRules,
    params(("If-Match" = Option<String>, Header, description = "An `ETag`. If the rules have changed since, the reply is 412.")),
    responses((status = 200, description = "The rules as stored", body = SavedRules)))]
async fn set_rules_for_all(
    State(service): State<Service>,
    person: Person,
    headers: HeaderMap,
    Body(sent): Body<SentRules>,
) -> Result<Response> {
    save(&service, &person, RulesOwner::All, &headers, sent).await
}

/// Every version of an agent's rules, with who saved it and what it changed.
#[utoipa::path(get, path = "/v1/agents/{id}/rules/versions", tag = "rules", params(("id" = AgentId, Path), Paging),
    responses((status = 200, description = "One page", body = RulesVersionList)))]
async fn list_versions(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
    Query(paging): Query<Paging>,
) -> Result<Json<RulesVersionList>> {
    Ok(Json(
        service
            .policies
            .rule_versions(&person, RulesOwner::Agent(agent), paging.cursor)
            .await?,
    ))
}

/// The earlier versions of the rules for all agents.
#[utoipa::path(get, path = "/v1/rules/versions", tag = "rules", params(Paging),
    responses((status = 200, description = "One page", body = RulesVersionList)))]
async fn list_versions_for_all(
    State(service): State<Service>,
    person: Person,
    Query(paging): Query<Paging>,
) -> Result<Json<RulesVersionList>> {
    Ok(Json(
        service
            .policies
            .rule_versions(&person, RulesOwner::All, paging.cursor)
            .await?,
    ))
}

async fn restore(
    service: &Service,
    person: &Person,
    owner: RulesOwner,
    headers: &HeaderMap,
    version: u32,
) -> Result<Response> {
    let expected = |current: &RuleLists| is_expected(headers, current);
    let saved = service
        .policies
        .restore_rules(person, owner, version, "", expected)
        .await?;
    Ok(tagged(&saved.lists, &saved))
}

/// Save an earlier version of an agent's rules again, with its packs, as a new version.
#[utoipa::path(post, path = "/v1/agents/{id}/rules/restore", tag = "rules", request_body = RulesRestore,
    params(("id" = AgentId, Path), ("If-Match" = Option<String>, Header, description = "An `ETag`. If the rules have changed since, the reply is 412.")),
    responses((status = 200, description = "The rules as stored", body = SavedRules)))]
async fn restore_rules(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
    headers: HeaderMap,
    Body(sent): Body<RulesRestore>,
) -> Result<Response> {
    restore(
        &service,
        &person,
        RulesOwner::Agent(agent),
        &headers,
        sent.version,
    )
    .await
}

/// Save an earlier version of the rules for all agents again. For admins.
#[utoipa::path(post, path = "/v1/rules/restore", tag = "rules", request_body = RulesRestore,
    params(("If-Match" = Option<String>, Header, description = "An `ETag`. If the rules have changed since, the reply is 412.")),
    responses((status = 200, description = "The rules as stored", body = SavedRules)))]
async fn restore_rules_for_all(
    State(service): State<Service>,
    person: Person,
    headers: HeaderMap,
    Body(sent): Body<RulesRestore>,
) -> Result<Response> {
    restore(&service, &person, RulesOwner::All, &headers, sent.version).await
}

/// The built-in lists that the rules' `packs` can name, with their entries.
#[utoipa::path(get, path = "/v1/packs", tag = "rules", responses((status = 200, description = "Every pack", body = PackList)))]
async fn list_packs(_: Person) -> Json<PackList> {
    let packs = Pack::ALL.iter().map(|&pack| pack.into()).collect();
    Json(PackList { packs })
}

/// Say what the gate would do with a call. It records nothing.
#[utoipa::path(post, path = "/v1/agents/{id}/explain", tag = "rules", params(("id" = AgentId, Path)), request_body = AskRequest,
    responses((status = 200, description = "The forecast", body = Explanation)))]
async fn explain(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
    Body(request): Body<AskRequest>,
) -> Result<Json<Explanation>> {
    let (call, handling) = request.into_call(&service.config.limits)?;
    Ok(Json(
        service
            .calls
            .explain(&person, agent, call, handling.unattended)
            .await?,
    ))
}
