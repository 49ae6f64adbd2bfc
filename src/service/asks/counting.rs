//! Counts an ask's votes among the people who may vote now.

use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::{Ask, State};
use crate::domain::asks::ballot::Ballot;
use crate::domain::asks::tally::Tally;
use crate::domain::base::time::Timestamp;
use crate::service::Result;
use crate::store::Db;

/// How the ballot of `ask` stands, if it has one.
pub(in crate::service) async fn tally_of(
    db: &Db,
    agent: &Agent,
    ask: &Ask,
    now: Timestamp,
) -> Result<Option<Tally>> {
    match ask.ballot() {
        Some(ballot) => {
            let is_open = ask.state.name() == State::Open;
            Box::pin(count(db, agent, ballot, is_open, now))
                .await
                .map(Some)
        }
        None => Ok(None),
    }
}

pub(super) async fn count(
    db: &Db,
    agent: &Agent,
    ballot: &Ballot,
    is_open: bool,
    now: Timestamp,
) -> Result<Tally> {
    let names = Vec::from_iter(ballot.names(u64::MAX));
    let people = db.people_named(&names, Some(agent.id), now).await?;
    Ok(Tally::of(ballot, &people, agent.owner, is_open, now))
}
