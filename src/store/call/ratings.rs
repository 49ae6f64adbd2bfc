//! Ratings in progress, and each session's negotiation with the rater.

use crate::domain::base::id::{AgentId, RatingId};
use crate::domain::base::time::Timestamp;
use crate::domain::call::Fingerprint;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::rating::{Negotiation, Ruling};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    RATING = "SELECT id, lease_until, ruling FROM ratings WHERE id = $1";
    JOINABLE_RATING = "SELECT id, lease_until, ruling FROM ratings
        WHERE agent_id = $1 AND fingerprint = $2 AND session = COALESCE($3, '')
          AND joinable = 1 AND lease_until > $4";
    NEGOTIATION = "SELECT streak, rounds FROM negotiations WHERE agent_id = $1 AND session = COALESCE($2, '')";
    INSERT_RATING = "INSERT INTO ratings (id, agent_id, fingerprint, session, lease_until, joinable)
        VALUES ($1, $2, $3, COALESCE($4, ''), $5, 1)";
    SET_RULING = "UPDATE ratings SET ruling = $2, joinable = $3 WHERE id = $1";
    DELETE_RATINGS_BEFORE = "DELETE FROM ratings WHERE lease_until < $1";
    SAVE_NEGOTIATION = "INSERT INTO negotiations (agent_id, session, streak, changed_at, rounds)
        VALUES ($1, COALESCE($2, ''), $3, $4, $5) ON CONFLICT (agent_id, session) DO UPDATE
        SET streak = excluded.streak, changed_at = excluded.changed_at, rounds = excluded.rounds";
    END_STREAK = "UPDATE negotiations SET streak = 0
        WHERE agent_id = $1 AND session = COALESCE($2, '') AND streak > 0";
    DELETE_NEGOTIATION = "DELETE FROM negotiations WHERE agent_id = $1 AND session = COALESCE($2, '')";
}

/// One request to the rater, which parallel copies of a call share.
#[derive(Debug, Clone)]
pub struct Rating {
    pub id: RatingId,
    /// If no ruling has come by then, whoever was rating has died.
    pub lease_until: Timestamp,
    pub ruling: Option<Ruling>,
}

fn read_rating(row: &mut Row) -> Result<Rating> {
    Ok(Rating {
        id: row.take()?,
        lease_until: row.take()?,
        ruling: row.take_json()?,
    })
}

impl Db {
    pub async fn rating(&self, id: RatingId) -> Result<Option<Rating>> {
        self.one(RATING, args![id], read_rating).await
    }

    /// The rating that a new copy of this call should share.
    pub(crate) async fn joinable_rating(
        &self,
        agent: AgentId,
        analysed: &AnalysedCall,
        now: Timestamp,
    ) -> Result<Option<Rating>> {
        self.one(
            JOINABLE_RATING,
            args![agent, analysed.fingerprint, analysed.call.session, now],
            read_rating,
        )
        .await
    }

    pub(crate) async fn negotiation(
        &self,
        agent: AgentId,
        session: Option<&str>,
    ) -> Result<Negotiation> {
        let read = |row: &mut Row| {
            Ok(Negotiation {
                streak: row.take()?,
                rounds: row.take_json()?,
            })
        };
        Ok(self
            .one(NEGOTIATION, args![agent, session], read)
            .await?
            .unwrap_or_default())
    }
}

impl Tx {
    pub(in crate::store) async fn insert_rating(
        &self,
        id: RatingId,
        agent: AgentId,
        call: &Fingerprint,
        session: Option<&str>,
        lease_until: Timestamp,
    ) -> Result<()> {
        let args = args![id, agent, call, session, lease_until];
        self.execute(INSERT_RATING, args).await
    }

    /// `joinable` says whether copies that arrive from now on share the ruling too.
    pub(crate) async fn set_ruling(
        &self,
        id: RatingId,
        ruling: &Ruling,
        joinable: bool,
    ) -> Result<()> {
        self.execute(SET_RULING, args![id, json(ruling)?, joinable])
            .await
    }

    pub(crate) async fn delete_ratings_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_RATINGS_BEFORE, args![time]).await
    }

    pub(crate) async fn save_negotiation(
        &self,
        agent: AgentId,
        session: Option<&str>,
        it: &Negotiation,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(
            SAVE_NEGOTIATION,
            args![agent, session, it.streak, now, json(&it.rounds)?],
        )
        .await
    }

    /// Ends the run of rejections, and keeps the rounds.
    pub(crate) async fn end_streak(&self, agent: AgentId, session: Option<&str>) -> Result<()> {
        self.execute(END_STREAK, args![agent, session]).await
    }

    pub(crate) async fn delete_negotiation(
        &self,
        agent: AgentId,
        session: Option<&str>,
    ) -> Result<()> {
        self.execute(DELETE_NEGOTIATION, args![agent, session])
            .await
    }
}
