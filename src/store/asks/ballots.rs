//! The ballots of asks, and whom they name.

use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{Ask, AskContext};
use crate::domain::asks::ballot::Ballot;
use crate::domain::base::id::{AgentId, AskId};
use crate::store::engine::query::{Conditions, asks_naming};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

macro_rules! has_ballot {
    () => {
        "EXISTS (SELECT 1 FROM ask_voters WHERE ask_voters.ask_id = asks.id)"
    };
}

statements! {
    LIVE_BALLOTS_OF = concat!(
        "SELECT id FROM asks WHERE agent_id = $1 AND due_at IS NOT NULL AND ",
        has_ballot!()
    );
    ANSWERED_BALLOTS = concat!(
        "SELECT id FROM asks WHERE due_at IS NOT NULL AND state = 'answered' AND ",
        has_ballot!()
    );
    SAVE_BALLOT = "UPDATE asks SET size = size - length(grounds) + length($2), grounds = $2 WHERE id = $1";
    CLEAR_VOTERS = "DELETE FROM ask_voters WHERE ask_id = $1";
    ADD_VOTER = "INSERT INTO ask_voters (ask_id, who) VALUES ($1, $2)";
}

impl Db {
    /// Whether any ask names the viewer. Few people are named, and the lists of the rest are
    /// quicker for not looking.
    pub(in crate::store) async fn is_named(&self, viewer: Viewer) -> Result<bool> {
        let Viewer::Member(person) = viewer else {
            return Ok(false);
        };
        let only = Conditions::new("TRUE").and(concat!("EXISTS ", asks_naming!()), Some(person));
        let found = self.cell::<i64>(format!("SELECT 1 WHERE {}", only.sql), only.args);
        Ok(found.await?.is_some())
    }

    /// How many open asks `viewer` sees only because they name them.
    pub(in crate::store) async fn open_count_by_name(&self, viewer: Viewer) -> Result<u32> {
        let Viewer::Member(person) = viewer else {
            return Ok(0);
        };
        let only = Conditions::new("settled_id IS NULL").only_named(person);
        let sql = format!("SELECT COUNT(*) FROM asks WHERE {}", only.sql);
        Ok(self
            .all(sql, only.args, Row::take)
            .await?
            .pop()
            .unwrap_or(0))
    }

    /// The ballots of the newest open asks that `viewer` may see, among `ids` if they are given.
    pub(crate) async fn open_ballots(
        &self,
        viewer: Viewer,
        ids: Option<&[AskId]>,
    ) -> Result<Vec<(AskId, AgentId, Box<Ballot>)>> {
        let only = Conditions::new(concat!("settled_id IS NULL AND ", has_ballot!()));
        let only = match ids {
            Some([]) => return Ok(Vec::new()),
            Some(ids) => only.and_among("id", ids),
            None => only.asks_seen_by(viewer, true),
        };
        let sql = format!(
            "SELECT id, agent_id, grounds FROM asks WHERE {} ORDER BY id DESC LIMIT 10000",
            only.sql
        );
        let read = |row: &mut Row| {
            let (id, agent) = (row.take()?, row.take()?);
            Ok(row
                .take_json::<AskContext>()?
                .ballot
                .map(|it| (id, agent, it)))
        };
        Ok(self
            .all(sql, only.args, read)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The agent's asks with a ballot that are open, or whose answer waits.
    pub(crate) async fn live_ballots_of(&self, agent: AgentId) -> Result<Vec<AskId>> {
        self.all(LIVE_BALLOTS_OF, args![agent], Row::take).await
    }

    /// The asks with a ballot whose answer waits to be picked up.
    pub(crate) async fn answered_ballots(&self) -> Result<Vec<AskId>> {
        self.all(ANSWERED_BALLOTS, args![], Row::take).await
    }
}

impl Tx {
    /// Saves the ballot of `ask`, which is in its grounds.
    pub(crate) async fn save_ballot(&self, ask: &Ask) -> Result<()> {
        self.execute(SAVE_BALLOT, args![ask.id, json(&ask.grounds)?])
            .await?;
        self.execute(CLEAR_VOTERS, args![ask.id]).await?;
        for who in ask.ballot().into_iter().flat_map(|it| it.names(it.waited)) {
            self.execute(ADD_VOTER, args![ask.id, who]).await?;
        }
        Ok(())
    }
}
