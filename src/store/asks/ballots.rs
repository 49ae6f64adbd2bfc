//! The ballots of asks, and whom they name.

use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{Ask, AskContext};
use crate::domain::asks::ballot::Ballot;
use crate::domain::audit::kept::{edit_search_text, searchable};
use crate::domain::base::id::{AgentId, AskId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::{Conditions, asks_naming};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

macro_rules! has_ballot {
    () => {
        "EXISTS (SELECT 1 FROM ask_voters WHERE ask_voters.ask_id = asks.id)"
    };
}

/// Starts the rows of `ask_voters` that say who has voted. No name that a rule can hold starts so.
macro_rules! voted_by {
    () => {
        "'voted by '"
    };
}
pub(in crate::store) use voted_by;

statements! {
    NOTE_VOTER = concat!(
        "INSERT INTO ask_voters (ask_id, who) VALUES ($1, ", voted_by!(), " || $2) ON CONFLICT DO NOTHING"
    );
    HAS_VOTED = concat!("SELECT ask_id FROM ask_voters WHERE who = ", voted_by!(), " || $1 LIMIT 1");
    ANY_FOR_A_USER = "SELECT ask_id FROM ask_voters WHERE who = 'user' ORDER BY ask_id DESC LIMIT 1";
    ADD_TO_SEARCH = "UPDATE asks SET search = search || $2 WHERE id = $1 AND replace(search, $2, '') = search";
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

/// The ballot of an open ask.
pub(crate) struct OpenBallot {
    pub ask: AskId,
    pub agent: AgentId,
    /// Who owns the agent now.
    pub owner: PersonId,
    pub ballot: Box<Ballot>,
}

impl Db {
    pub(in crate::store) async fn has_voted(&self, email: &str) -> Result<bool> {
        Ok(self.cell::<AskId>(HAS_VOTED, args![email]).await?.is_some())
    }

    /// The open asks that `viewer` sees and that may wait only for their own users. Each comes with
    /// whether it names staff too, of whom one has voted, so that only a count of its votes can tell.
    pub(crate) async fn open_asks_for_users(
        &self,
        viewer: Viewer,
        now: Timestamp,
    ) -> Result<Vec<(AskId, bool)>> {
        if self.cell::<AskId>(ANY_FOR_A_USER, args![]).await?.is_none() {
            return Ok(Vec::new());
        }
        let only = Conditions::new("settled_id IS NULL")
            .and("expires_at > ?", Some(now))
            .asks_seen_by(viewer, self.is_named(viewer).await?);
        let sql = format!(
            "SELECT ask_id, COUNT(*) - 1 FROM ask_voters WHERE ask_id IN (SELECT id FROM asks WHERE {})
             GROUP BY ask_id HAVING COUNT(CASE WHEN who = 'user' THEN 1 END) = 1
                AND (COUNT(*) = 1 OR COUNT(CASE WHEN who LIKE {} || '%' THEN 1 END) > 0)",
            only.sql,
            voted_by!()
        );
        let read = |row: &mut Row| Ok((row.take()?, row.take::<u32>()? > 0));
        self.all(sql, only.args, read).await
    }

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
        self.count_asks(only).await
    }

    /// The ballots of the newest open asks that `viewer` may see, among `ids` if they are given.
    pub(crate) async fn open_ballots(
        &self,
        viewer: Viewer,
        ids: Option<&[AskId]>,
    ) -> Result<Vec<OpenBallot>> {
        let only = Conditions::new(concat!("settled_id IS NULL AND ", has_ballot!()));
        let only = match ids {
            Some([]) => return Ok(Vec::new()),
            Some(ids) => only.and_among("id", ids),
            None => only.asks_seen_by(viewer, true),
        };
        let sql = format!(
            "SELECT id, agent_id, (SELECT owner_id FROM agents WHERE agents.id = agent_id), grounds
             FROM asks WHERE {} ORDER BY id DESC LIMIT 10000",
            only.sql
        );
        let read = |row: &mut Row| {
            let (ask, agent, owner) = (row.take()?, row.take()?, row.take()?);
            let ballot = row.take_json::<AskContext>()?.ballot;
            Ok(ballot.map(|ballot| OpenBallot {
                ask,
                agent,
                owner,
                ballot,
            }))
        };
        let found = self.all(sql, only.args, read).await?;
        Ok(found.into_iter().flatten().collect())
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
        if let Some(edit) = ask.ballot().and_then(Ballot::edited_args) {
            let search = edit_search_text(edit);
            self.execute(ADD_TO_SEARCH, args![ask.id, search]).await?;
        }
        self.note_voters(ask).await
    }

    /// Lets History find the ask by each person who has voted for it.
    pub(crate) async fn note_voters(&self, ask: &Ask) -> Result<()> {
        let votes = ask.ballot().map_or(&[][..], |it| it.votes.as_slice());
        for vote in votes {
            if let Some(email) = &vote.person {
                let args = args![ask.id, searchable(email)];
                self.execute(NOTE_VOTER, args).await?;
            }
        }
        Ok(())
    }
}
