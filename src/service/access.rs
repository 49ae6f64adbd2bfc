//! Every check of who may do what.
//!
//! What a person may not see is "not found", so that its existence stays hidden. What they see but
//! may not change is "forbidden". Lists are narrowed in SQL by [`Viewer`], to the same agents that
//! [`may_see_agent`] accepts.
//!
//! Every request of a person first passes [`check_route`], which holds auditors and scoped tokens
//! to the routes that are listed for them.

use super::{Config, Error, Result};
use crate::domain::accounts::agent::{Agent, Mode};
use crate::domain::accounts::group::Group;
use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::{Person, TokenScope, Viewer};
use crate::domain::asks::tally::Tally;
use crate::domain::base::id::{AgentId, AskId, PersonId};
use crate::domain::base::keys::{PASS_PREFIX, Secret, VOUCHING_KEY_PREFIX};
use crate::domain::base::time::Timestamp;
use crate::domain::notify::channel::Channel;
use crate::domain::policy::Policy;
use crate::domain::policy::rules::RuleLists;
use crate::store::{Db, Store};

/// Whoever holds a valid bearer key.
#[derive(Debug, Clone)]
pub enum Caller {
    Agent(Agent),
    Person(Person),
}

fn require(allowed: bool, refusal: &'static str) -> Result<()> {
    allowed.then_some(()).ok_or(Error::Forbidden(refusal))
}

/// What a route lets a person do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Power {
    Read,
    Answer,
    EditRules,
    /// Change how they themselves sign in, which even an auditor may.
    OwnAccount,
    Anything,
}

/// `None` for a route that is not listed.
fn power_of(method: &str, route: &str) -> Option<Power> {
    Some(match (method, route) {
        // These pages hold nothing but forms.
        ("GET", "/connections/new" | "/settings/channels") => Power::Anything,
        ("POST", "/v1/agents/{id}/explain" | "/agents/{id}/explain")
        | ("POST", "/v1/agents/{id}/rules/replay") => Power::Read,
        ("POST", "/v1/asks/{id}/answer")
        | ("DELETE", "/v1/asks/{id}" | "/v1/asks/{id}/vote" | "/v1/agents/{id}/halts")
        | ("PATCH" | "DELETE", "/v1/agents/{id}/approvals/{approval}") => Power::Answer,
        ("PUT", "/v1/rules" | "/v1/agents/{id}/rules")
        | ("POST", "/v1/rules/restore" | "/v1/agents/{id}/rules/restore") => Power::EditRules,
        ("POST", "/logout" | "/settings/password" | "/settings/link")
        | ("POST", "/v1/tokens" | "/settings/tokens" | "/settings/tokens/{id}/delete")
        | ("DELETE", "/v1/tokens/{id}") => Power::OwnAccount,
        ("POST", "/settings/devices/pair" | "/settings/devices/{id}/sign-out") => Power::OwnAccount,
        ("POST", _) if route.starts_with("/settings/devices/passkeys") => Power::OwnAccount,
        _ => return None,
    })
}

/// Refuses a request that is beyond the person's role or their token's scope. `route` is the
/// router's pattern, which may start with `prefix`. A write that is not listed takes a token with no
/// scope and is closed to auditors, so a new route is safe before anyone has thought about it.
pub(crate) fn check_route(
    person: &Person,
    scope: TokenScope,
    method: &str,
    route: &str,
    prefix: &str,
) -> Result<()> {
    let listed = power_of(method, route).or_else(|| power_of(method, route.strip_prefix(prefix)?));
    let power = listed.unwrap_or(match method {
        "GET" | "HEAD" => Power::Read,
        _ => Power::Anything,
    });
    if !matches!(power, Power::Read | Power::OwnAccount) {
        check_may_act(person)?;
    }
    let (also, refusal) = match scope {
        TokenScope::All => return Ok(()),
        TokenScope::Read => (
            Power::Read,
            "This token's scope is `read`, so it can change nothing.",
        ),
        TokenScope::Answer => (
            Power::Answer,
            "This token's scope is `answer`, so it can only read, answer and take answers back.",
        ),
        TokenScope::Rules => (
            Power::EditRules,
            "This token's scope is `rules`, so it can only read, and change rules.",
        ),
    };
    require(power == Power::Read || power == also, refusal)
}

/// Whether `person` may answer or change anything at all, and so whether their channels are told.
pub(crate) fn may_act(person: &Person) -> bool {
    check_may_act(person).is_ok()
}

pub(crate) fn check_may_act(person: &Person) -> Result<()> {
    check_not_suspended(person)?;
    require(
        !person.auditor,
        "An auditor can read everything, and can change and answer nothing.",
    )
}

pub(super) fn check_not_suspended(person: &Person) -> Result<()> {
    require(
        !person.suspended,
        "This account is suspended. An admin can reinstate it.",
    )
}

/// [`check_may_act`] for the person as they are now, which may not be as they were when their
/// request arrived.
pub(super) async fn check_still_acts(db: &Db, person: &Person) -> Result<()> {
    let current = db.person(person.id).await?.ok_or(Error::Unauthorized)?;
    check_may_act(&current)?;
    require(
        current.admin || !person.admin,
        "You are no longer an admin.",
    )
}

/// Whether `person` may manage people and the rules for all agents.
pub(crate) fn may_administer(person: &Person) -> bool {
    person.admin && may_act(person)
}

/// Whether `person` may read all that an admin does.
pub(crate) fn may_oversee(person: &Person) -> bool {
    (person.admin || person.auditor) && !person.suspended
}

pub(crate) fn check_overseer(person: &Person) -> Result<()> {
    require(
        may_oversee(person),
        "Only an admin or an auditor can see this.",
    )
}

/// Whether `person` may revoke the tokens of `holder`.
pub(crate) fn may_revoke_tokens(person: &Person, holder: &Person) -> bool {
    person.id == holder.id || may_administer(person)
}

/// An agent uses its owner's connections, so nobody but an admin may choose whose those are.
pub(super) fn check_may_hand_over(person: &Person) -> Result<()> {
    require(
        may_administer(person),
        "Only an admin can give an agent to another owner.",
    )
}

/// Refuses a mode that the admins have forbidden.
pub(super) async fn check_mode(db: &Db, mode: Mode) -> Result<()> {
    match mode == Mode::Bypass && db.forbids_bypass().await? {
        true => Err(Error::invalid(
            "mode",
            "cannot be bypass, which an admin has forbidden",
        )),
        false => Ok(()),
    }
}

pub(crate) fn check_admin(person: &Person) -> Result<()> {
    require(may_administer(person), "Only an admin can do this.")
}

/// Whether `viewer` may see the agent. A person who does, and who [`may_act`], may also answer it
/// and take answers back.
pub(super) async fn may_see_agent(db: &Db, viewer: Viewer, agent: &Agent) -> Result<bool> {
    Ok(match viewer {
        Viewer::Admin => true,
        Viewer::Agent(own) => own == agent.id,
        Viewer::Member(person) if person == agent.owner => true,
        Viewer::Member(_) => db.agent(viewer, agent.id).await?.is_some(),
    })
}

/// Whether a person who was as `arrived` when their request came, and is now as `current`, answers the agent.
pub(super) fn answers_for(
    arrived: &Person,
    current: &Person,
    agent: &Agent,
    is_approver: bool,
) -> bool {
    may_act(current)
        && current.admin == arrived.admin
        && (current.admin || current.id == agent.owner || is_approver)
}

/// Whether `viewer` may see an ask of `agent`. Those whom its ballot names see it, and nothing else of the agent.
pub(super) async fn may_see_ask(
    db: &Db,
    viewer: Viewer,
    agent: &Agent,
    tally: Option<&Tally>,
) -> Result<bool> {
    match (viewer, tally) {
        (Viewer::Member(person), Some(tally)) if tally.names(person) => Ok(true),
        _ => may_see_agent(db, viewer, agent).await,
    }
}

/// Refuses the yes of someone who counts for none of the ask's approvals, even an admin's.
pub(super) fn check_voter(person: &Person, tally: &Tally) -> Result<()> {
    require(
        !tally.is_only_for_user(),
        "Only the application's own user can give this yes. You can still decline it.",
    )?;
    require(
        tally.is_eligible(&person.email),
        match tally.has_lapsed(&person.email) {
            true => {
                "Your groups from the sign-in provider have lapsed. Sign in through it again, and then vote."
            }
            false => {
                "A rule says who must approve this call, and you are not one of them. You can still decline it."
            }
        },
    )
}

/// Refuses a change of rules that `added` or `removed` an entry with `approval`, unless an admin makes it.
pub(super) fn check_approval_editor(
    person: &Person,
    added: &RuleLists,
    removed: &RuleLists,
) -> Result<()> {
    require(
        may_administer(person)
            || added
                .approvals()
                .chain(removed.approvals())
                .next()
                .is_none(),
        "Only an admin can add, change or remove a rule that says who must approve.",
    )
}

/// Whoever vouches for users, or chooses the sites that show their cards, can get any user's yes.
pub(super) fn check_may_embed(person: &Person) -> Result<()> {
    require(
        may_administer(person),
        "Only an admin can make a key that vouches, or choose the sites that show users' cards.",
    )
}

/// Tells the holder of a pass, or of a key that vouches, that this route is not one of theirs.
pub(super) fn check_not_for_users(bearer: &str) -> Result<()> {
    require(
        !bearer.starts_with(PASS_PREFIX),
        "A pass can only list, read and answer its user's asks, and follow their events.",
    )?;
    require(
        !bearer.starts_with(VOUCHING_KEY_PREFIX),
        "A key that vouches can only make and end passes, at /v1/user-passes.",
    )
}

/// The pass with this `token`, unless it or its key has ended, or its agent is deleted or suspended.
pub(super) async fn live_pass(db: &Db, token: &Secret, now: Timestamp) -> Result<Pass> {
    let found = db.user_pass(token).await?;
    let found = found.filter(|(pass, was_ended)| !was_ended && now < pass.expires_at);
    let (pass, _) = found.ok_or(Error::Unauthorized)?;
    let agent = db.live_agent(pass.agent).await?;
    require(
        !agent.ok_or(Error::Unauthorized)?.suspended,
        "This agent is suspended, so its users' passes do nothing.",
    )?;
    Ok(pass)
}

/// A pass reaches only its agent's asks that take its user's own answer.
pub(super) async fn check_pass_reaches(db: &Db, pass: &Pass, ask: AskId) -> Result<()> {
    let reaches = pass.ask.is_none_or(|only| only == ask)
        && db.is_ask_of_user(ask, pass.agent, &pass.user).await?;
    reaches.then_some(()).ok_or(Error::NotFound("ask"))
}

/// A member sees only their own groups.
pub(super) fn may_see_group(person: &Person, group: &Group) -> bool {
    may_oversee(person) || group.members.contains(&person.email)
}

/// Whether `person` may change the agent's name, mode, rules, approvers and keys.
pub(crate) fn may_manage_agent(person: &Person, agent: &Agent) -> bool {
    acts_for(person, agent.owner)
}

pub(crate) fn check_agent_manager(person: &Person, agent: &Agent) -> Result<()> {
    require(
        may_manage_agent(person, agent),
        "Only the agent's owner or an admin can change it.",
    )
}

/// Whether `person` may set up, renew or revoke the connections and tools of `owner`. An agent's
/// further approvers may not, since all of the owner's agents share a connection.
pub(crate) fn may_manage_connections(person: &Person, owner: PersonId) -> bool {
    acts_for(person, owner)
}

pub(super) fn may_see_connections(person: &Person, owner: PersonId) -> bool {
    may_oversee(person) || acts_for(person, owner)
}

pub(super) fn check_connection_manager(person: &Person, owner: PersonId) -> Result<()> {
    require(
        may_manage_connections(person, owner),
        "Only the agent's owner or an admin can do this, since all of the owner's agents share the connection.",
    )
}

/// Whose connections and tools `caller` sees. `None` stands for every owner.
pub(super) fn owner_seen_by(caller: &Caller) -> Option<PersonId> {
    match caller {
        Caller::Agent(agent) => Some(agent.owner),
        Caller::Person(person) => (!may_oversee(person)).then_some(person.id),
    }
}

/// A channel is its owner's alone, even to an admin.
pub(super) fn may_use_channel(person: &Person, channel: &Channel) -> bool {
    channel.person == person.id
}

fn acts_for(person: &Person, owner: PersonId) -> bool {
    may_administer(person) || (person.id == owner && may_act(person))
}

/// Refuses an agent whose key has ended, or that has been suspended, since its request `arrived`.
/// The key is looked up again only if one of the agent's keys has been ended meanwhile.
pub(super) async fn check_still_admitted(
    db: &Db,
    arrived: &Agent,
    current: &Agent,
    now: Timestamp,
) -> Result<()> {
    if let Some(key) = arrived.key {
        let may_have_ended = arrived.keys_version != current.keys_version;
        if key.has_expired(now) || (may_have_ended && !db.has_key(key.id).await?) {
            return Err(Error::Unauthorized);
        }
    }
    check_agent_not_suspended(current)
}

pub(super) fn check_agent_not_suspended(agent: &Agent) -> Result<()> {
    require(
        !agent.suspended,
        match agent.suspended_by_admin {
            true => {
                "This agent is suspended. Do not go ahead. Tell the user that only an admin can resume it."
            }
            false => {
                "This agent is suspended. Do not go ahead. Tell the user that its owner or an admin can resume it."
            }
        },
    )
}

pub(crate) fn may_resume(person: &Person, agent: &Agent) -> bool {
    may_administer(person) || (may_manage_agent(person, agent) && !agent.suspended_by_admin)
}

/// Deleting an agent would free its name, and take an admin's suspension out of sight.
pub(crate) fn check_may_delete(person: &Person, agent: &Agent) -> Result<()> {
    check_agent_manager(person, agent)?;
    require(
        may_resume(person, agent),
        "An admin suspended this agent, so only an admin can delete it.",
    )
}

pub(super) fn check_may_resume(person: &Person, agent: &Agent) -> Result<()> {
    require(
        may_resume(person, agent),
        "An admin suspended this agent, so only an admin can resume it.",
    )
}

pub(super) fn check_not_paused(agent: &Agent) -> Result<()> {
    match agent.paused {
        true => Err(Error::Paused),
        false => Ok(()),
    }
}

/// During a pause an agent may only look, cancel, and say how a call ended. `route` is the router's
/// pattern, which may start with `prefix`. One that is not listed is refused, so a new route is safe.
pub(crate) fn check_agent_route(
    agent: &Agent,
    method: &str,
    route: &str,
    prefix: &str,
) -> Result<()> {
    let lets_nothing_go = |route: &str| {
        matches!(
            (method, route),
            ("GET", "/v1/asks/{id}" | "/v1/events" | "/v1/agent/rules" | "/v1/tools" | "/v1/connections")
                | ("GET", "/v1/agent/status")
                | ("DELETE", "/v1/asks/{id}" | "/aap/v1/requests/{id}")
                | ("POST", "/v1/decisions/{id}/outcome" | "/aap/v1/requests/{id}/outcome" | "/v1/agent/desk-answers")
                // Each of its tools makes a request of its own, which is checked here.
                | (_, "/mcp" | "/mcp/")
        )
    };
    match lets_nothing_go(route) || route.strip_prefix(prefix).is_some_and(lets_nothing_go) {
        true => Ok(()),
        false => check_not_paused(agent),
    }
}

/// Refuses an agent that may not try requests or publish tools against `vendor`.
pub(super) fn check_acquired(policy: &Policy, vendor: &str, now: Timestamp) -> Result<()> {
    require(
        policy.halts.is_empty(),
        "This agent is halted. Stop, and tell the user.",
    )?;
    require(
        policy.acquisition(vendor, now).is_some(),
        "This needs a person's yes to acquire tools against the connection. Ask for it with the kind `acquire`.",
    )
}

impl Caller {
    pub(crate) fn viewer(&self) -> Viewer {
        match self {
            Self::Agent(agent) => Viewer::Agent(agent.id),
            Self::Person(person) => person.viewer(),
        }
    }

    pub(crate) fn into_agent(self) -> Result<Agent> {
        match self {
            Self::Agent(agent) => Ok(agent),
            Self::Person(_) => Err(Error::Forbidden(
                "This route takes an agent's key, not a personal token.",
            )),
        }
    }

    pub(crate) fn into_person(self) -> Result<Person> {
        match self {
            Self::Person(person) => Ok(person),
            Self::Agent(_) => Err(Error::Forbidden(
                "This route is for a person. An agent's key cannot use it.",
            )),
        }
    }
}

/// An agent that `person` owns or approves for; any, for an admin.
pub(super) async fn agent_seen_by(db: &Db, person: &Person, id: AgentId) -> Result<Agent> {
    let agent = db.agent(person.viewer(), id).await?;
    agent
        .filter(|it| !it.deleted)
        .ok_or(Error::NotFound("agent"))
}

/// Refuses a credential that a restore may have brought back.
pub(super) async fn check_not_restored(store: &Store) -> Result<()> {
    store.check_schema()?;
    match store.pause().await? {
        Some(pause) if pause.is_after_restore() => Err(Error::Restored),
        _ => Ok(()),
    }
}

pub(super) fn check_takes_passwords(config: &Config) -> Result<()> {
    require(
        config.takes_passwords(),
        "Passwords are turned off here. Sign in through the provider.",
    )
}

/// Refuses whoever may not read the metrics, unless they have the metrics' own token.
pub(super) fn check_scraper(caller: &Caller) -> Result<()> {
    match caller {
        Caller::Person(person) => check_admin(person),
        Caller::Agent(_) => Err(Error::Forbidden("An agent's key cannot read the metrics.")),
    }
}
