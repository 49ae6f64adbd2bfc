//! What ends with a person, or suffers, when they are removed. The removal screen and the record
//! both list this.

use std::collections::HashMap;

use super::Accounts;
use crate::domain::accounts::group;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::tally::eligible;
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::connections::toolbox::Tool;
use crate::service::{Result, access};
use crate::store::Db;

/// Each thing is named as people know it.
pub(crate) struct LeftBehind {
    pub keys: Vec<String>,
    pub callbacks: Vec<String>,
    pub tokens: Vec<String>,
    pub channels: Vec<String>,
    pub chat_accounts: Vec<String>,
    /// The asks that hold a vote or an edit of theirs.
    pub votes: Vec<String>,
    pub invitations: Vec<String>,
    pub groups_with_no_voter: Vec<String>,
    pub rules_with_too_few_voters: Vec<String>,
    /// Their tools whose connection was revoked, which no heir gets.
    pub tools_with_no_connection: Vec<String>,
    pub connections: Vec<LeftConnection>,
}

pub(crate) struct LeftConnection {
    pub name: String,
    pub tools: Vec<String>,
    /// Who has a connection of the same short name, and so cannot be given this one.
    pub clashes_with: Vec<String>,
    /// Who else has a tool of the same name as one of `tools`, which it would replace, and that name.
    pub replaces: Vec<(String, String)>,
}

impl Accounts {
    pub(crate) async fn left_behind(&self, by: &Person, person: &Person) -> Result<LeftBehind> {
        access::check_overseer(by)?;
        LeftBehind::by(&self.store, person, self.clock.now()).await
    }
}

impl LeftBehind {
    pub(super) async fn by(db: &Db, person: &Person, now: Timestamp) -> Result<Self> {
        let mut keys = db.keys_made_by(person.id).await?;
        keys.retain(|it| it.is_live(now));
        let callbacks = db.callbacks_set_by(person.id).await?;
        let tokens = db.tokens(person.id).await?;
        let channels = db.channels_of(person.id).await?;
        let chat_accounts = db.chat_accounts_of(person.id).await?;
        let votes = votes_of(db, person).await?;
        let (connections, tools_with_no_connection) = connections_of(db, person.id).await?;
        let invitations = db.invited_by(person.id, now).await?;
        let groups_with_no_voter = groups_with_no_voter(db, person, now).await?;
        let rules_with_too_few_voters = rules_with_too_few_voters(db, person, now).await?;
        let agents = (keys.iter().map(|it| it.agent_id))
            .chain(callbacks.iter().map(|it| it.agent))
            .chain(votes.iter().map(|it| it.0));
        let names = names_of(db, person, Vec::from_iter(agents)).await?;
        let of_agent = |agent: AgentId, what: &str| {
            let name = names.get(&agent).map_or("A deleted agent", String::as_str);
            format!("{name}: {what}")
        };
        Ok(Self {
            keys: Vec::from_iter(keys.iter().map(|it| of_agent(it.agent_id, &it.name))),
            callbacks: Vec::from_iter(callbacks.iter().map(|it| of_agent(it.agent, &it.address))),
            tokens: Vec::from_iter(tokens.into_iter().map(|it| it.name)),
            channels: Vec::from_iter(channels.into_iter().map(|it| match it.group {
                Some(group) => format!("{}, which tells the group {group}", it.address),
                None => it.address,
            })),
            chat_accounts: Vec::from_iter(
                (chat_accounts.iter())
                    .map(|it| format!("{}: {}", it.provider.name(), it.user.name)),
            ),
            votes: Vec::from_iter(votes.iter().map(|(agent, wish)| of_agent(*agent, wish))),
            invitations,
            groups_with_no_voter,
            rules_with_too_few_voters,
            tools_with_no_connection,
            connections,
        })
    }
}

/// Most of the `agents` are the person's own, which take one query.
async fn names_of(
    db: &Db,
    person: &Person,
    agents: Vec<AgentId>,
) -> Result<HashMap<AgentId, String>> {
    let own = db.agents_of(person.id).await?.into_iter();
    let mut names = HashMap::from_iter(own.map(|it| (it.id, it.name)));
    for id in agents {
        if !names.contains_key(&id) {
            let found = db.live_agent(id).await?;
            names.extend(found.map(|it| (id, it.name)));
        }
    }
    Ok(names)
}

/// Each ask's agent and headline.
async fn votes_of(db: &Db, person: &Person) -> Result<Vec<(AgentId, String)>> {
    let mut ids = db.answered_ballots().await?;
    for open in db.open_ballots(Viewer::Admin, None).await? {
        ids.extend(open.ballot.rests_on(&person.email).then_some(open.ask));
    }
    let mut votes = Vec::new();
    for id in ids {
        if let Some(ask) = db.ask(id).await?
            && ask.ballot().is_some_and(|it| it.rests_on(&person.email))
        {
            let whose = ask.call.user.as_ref().map(|it| format!(" for {it}"));
            votes.push((ask.agent, ask.call.headline() + &whose.unwrap_or_default()));
        }
    }
    Ok(votes)
}

/// Also gives the owner's tools that belong to none of them.
async fn connections_of(db: &Db, owner: PersonId) -> Result<(Vec<LeftConnection>, Vec<String>)> {
    let (all, tools) = (db.connections(None).await?, db.tools(None).await?);
    let people = match all.iter().any(|it| it.owner == owner) {
        true => db.people().await?,
        false => Vec::new(),
    };
    let (mut own_tools, other_tools): (Vec<Tool>, Vec<Tool>) =
        tools.into_iter().partition(|it| it.owner == owner);
    let mut left = Vec::new();
    for connection in all.iter().filter(|it| it.owner == owner) {
        let vendor = &connection.spec.vendor;
        let of_vendor = own_tools.extract_if(.., |it| it.name.vendor == *vendor);
        let tools = Vec::from_iter(of_vendor.map(|it| it.name.to_string()));
        let same = all
            .iter()
            .filter(|it| it.owner != owner && it.spec.vendor == *vendor);
        let clashes_with = Vec::from_iter(same.map(|it| it.owner_email.clone()));
        let replaced = other_tools.iter().filter_map(|tool| {
            let name = Some(tool.name.to_string()).filter(|it| tools.contains(it))?;
            let holder = people.iter().find(|it| it.id == tool.owner)?;
            (!clashes_with.contains(&holder.email)).then(|| (holder.email.clone(), name))
        });
        let replaces = replaced.collect();
        left.push(LeftConnection {
            name: connection.spec.name.clone(),
            tools,
            clashes_with,
            replaces,
        });
    }
    Ok((
        left,
        own_tools.iter().map(|it| it.name.to_string()).collect(),
    ))
}

async fn groups_with_no_voter(db: &Db, person: &Person, now: Timestamp) -> Result<Vec<String>> {
    let mut emptied = Vec::new();
    for group in db.memberships_of(person.id, now).await? {
        let name = [format!("{}{group}", group::PREFIX)];
        let voters = db.people_named(&name, None, now).await?;
        if voters.iter().all(|it| it.id == person.id) {
            emptied.push(group);
        }
    }
    Ok(emptied)
}

/// The rules that name the person, and that the others whom they name are too few for.
async fn rules_with_too_few_voters(
    db: &Db,
    person: &Person,
    now: Timestamp,
) -> Result<Vec<String>> {
    let groups = db.memberships_of(person.id, now).await?;
    let mut short = Vec::new();
    for (id, entries) in db.rules_that_name_voters().await? {
        let agent = match id {
            Some(id) => db.live_agent(id).await?,
            None => None,
        };
        let agent = agent.as_ref();
        for entry in entries {
            let Some(approval) = entry.approval.as_deref() else {
                continue;
            };
            let names = Vec::from_iter(approval.names(u64::MAX).map(str::to_owned));
            let is_named = names.contains(&person.email)
                || (approval.groups()).any(|(_, name)| groups.iter().any(|it| it == name));
            if !is_named {
                continue;
            }
            let mut others = db.people_named(&names, agent.map(|it| it.id), now).await?;
            others.retain(|it| it.id != person.id);
            let owners = Vec::from_iter(agent.map(|it| it.owner));
            if eligible(approval, &others, &owners, u64::MAX).len() < approval.needed() {
                let whose = agent.map_or("All agents", |it| it.name.as_str());
                let rule = entry.name.as_ref().unwrap_or(&entry.pattern);
                short.push(format!("{whose}: {rule}, which needs {approval}"));
            }
        }
    }
    Ok(short)
}
