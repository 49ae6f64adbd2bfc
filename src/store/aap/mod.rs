//! The Agent Approval Protocol's requests, and the keys that its instance routes have seen.

use super::engine::value::{Row, args, json};
use super::{Db, Result, Tx};
use crate::domain::aap::{Grant, Request};
use crate::domain::asks::ask::Ask;
use crate::domain::base::id::{AgentId, PersonId, RequestId};
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::{Binding, Sealed};
use crate::store::engine::statement::statements;

macro_rules! request_columns {
    () => {
        "id, agent_id, key_hash, created_at, deadline_at, state, submitted"
    };
}

macro_rules! reply_columns {
    () => {
        "person_id, key_hash, asked_name, agent_id, name, token, created_at"
    };
}

statements! {
    AAP_REQUEST = concat!(
        "SELECT ",
        request_columns!(),
        " FROM aap_requests WHERE agent_id = $1 AND id = $2"
    );
    AAP_REQUEST_BY_KEY = concat!(
        "SELECT ",
        request_columns!(),
        " FROM aap_requests WHERE agent_id = $1 AND key_hash = $2"
    );
    AAP_HAS_SHOWN_YES = "SELECT id FROM aap_requests WHERE agent_id = $1 AND deadline_at >= $2 AND state LIKE $3 LIMIT 1";
    WHOLE_AAP_REQUESTS_BEFORE = "SELECT agent_id, id FROM aap_requests WHERE submitted_hash IS NULL AND created_at < $1";
    REMOVED_AAP_DIGEST = "SELECT submitted_hash FROM aap_requests WHERE id = $1";
    REPLY = concat!(
        "SELECT ",
        reply_columns!(),
        " FROM aap_receipts WHERE person_id = $1 AND key_hash = $2"
    );
    REPLIES_WITH_TOKENS = concat!(
        "SELECT ",
        reply_columns!(),
        " FROM aap_receipts WHERE token IS NOT NULL"
    );
    HAS_AAP_BEFORE = "SELECT deadline_at FROM aap_requests WHERE deadline_at < $1
        UNION ALL SELECT created_at FROM aap_receipts WHERE created_at < $1 LIMIT 1";
    INSERT_AAP_REQUEST = concat!(
        "INSERT INTO aap_requests (",
        request_columns!(),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7)"
    );
    UPDATE_AAP_REQUEST = "UPDATE aap_requests SET state = $2 WHERE id = $1";
    REWRITE_REQUEST = "UPDATE aap_requests
        SET state = $2, submitted = $3, submitted_hash = $4 WHERE id = $1 AND submitted_hash IS NULL";
    DELETE_APPROVED_AAP_REQUESTS = r#"DELETE FROM aap_requests WHERE state LIKE '{"approved":%'"#;
    SAVE_REPLY = concat!(
        "INSERT INTO aap_receipts (",
        reply_columns!(),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (person_id, key_hash) DO UPDATE SET token = excluded.token"
    );
    DELETE_OLD_REQUESTS = "DELETE FROM aap_requests WHERE id IN
        (SELECT id FROM aap_requests WHERE deadline_at < $1 LIMIT 1000)";
    DELETE_OLD_REPLIES = "DELETE FROM aap_receipts WHERE created_at < $1";
}

/// What an `Idempotency-Key` on an instance route was used for, and what it gave.
#[derive(Debug, Clone)]
pub struct SavedReply {
    pub person: PersonId,
    /// The digest of the operation and the key.
    pub key_hash: String,
    pub asked_name: Option<String>,
    pub agent: AgentId,
    pub name: String,
    /// The key of the agent that it made.
    pub token: Option<Sealed>,
    pub created_at: Timestamp,
}

impl SavedReply {
    pub fn binding(&self) -> Binding {
        Binding::instance(self.agent, self.person)
    }
}

fn read_request(row: &mut Row) -> Result<Request> {
    Ok(Request {
        id: row.take()?,
        agent: row.take()?,
        key_hash: row.take()?,
        created_at: row.take()?,
        deadline_at: row.take()?,
        state: row.take_json()?,
        submitted: row.take_json()?,
    })
}

fn read_reply(row: &mut Row) -> Result<SavedReply> {
    Ok(SavedReply {
        person: row.take()?,
        key_hash: row.take()?,
        asked_name: row.take()?,
        agent: row.take()?,
        name: row.take()?,
        token: row.take::<Option<String>>()?.map(Sealed),
        created_at: row.take()?,
    })
}

impl Db {
    pub(crate) async fn aap_request(
        &self,
        agent: AgentId,
        id: RequestId,
    ) -> Result<Option<Request>> {
        self.one(AAP_REQUEST, args![agent, id], read_request).await
    }

    pub(crate) async fn aap_request_by_key(
        &self,
        agent: AgentId,
        key_hash: &str,
    ) -> Result<Option<Request>> {
        self.one(AAP_REQUEST_BY_KEY, args![agent, key_hash], read_request)
            .await
    }

    /// Whether a request of the agent has been shown as approved by the waiting yes to `ask`.
    pub(crate) async fn aap_has_shown_yes(&self, ask: &Ask) -> Result<bool> {
        let grant = format!("%{}%", json(&Grant::Answer(ask.id))?);
        let found =
            self.cell::<RequestId>(AAP_HAS_SHOWN_YES, args![ask.agent, ask.created_at, grant]);
        Ok(found.await?.is_some())
    }

    /// The requests made before `time` that still have their arguments.
    pub(crate) async fn whole_aap_requests_before(
        &self,
        time: Timestamp,
    ) -> Result<Vec<(AgentId, RequestId)>> {
        self.all(WHOLE_AAP_REQUESTS_BEFORE, args![time], Row::take_two)
            .await
    }

    /// The digest of what was submitted, if the arguments have been removed.
    pub(crate) async fn removed_aap_digest(&self, id: RequestId) -> Result<Option<String>> {
        Ok(self.cell(REMOVED_AAP_DIGEST, args![id]).await?.flatten())
    }

    pub(crate) async fn saved_reply(
        &self,
        person: PersonId,
        key_hash: &str,
    ) -> Result<Option<SavedReply>> {
        self.one(REPLY, args![person, key_hash], read_reply).await
    }

    pub(crate) async fn replies_with_tokens(&self) -> Result<Vec<SavedReply>> {
        self.all(REPLIES_WITH_TOKENS, args![], read_reply).await
    }

    /// Whether [`Tx::delete_aap_before`] has anything to do.
    pub(crate) async fn has_aap_before(&self, time: Timestamp) -> Result<bool> {
        Ok(self
            .cell::<Timestamp>(HAS_AAP_BEFORE, args![time])
            .await?
            .is_some())
    }
}

impl Tx {
    pub(crate) async fn insert_aap_request(&self, it: &Request) -> Result<()> {
        let (state, submitted) = (json(&it.state)?, json(&it.submitted)?);
        let args = args![
            it.id,
            it.agent,
            it.key_hash,
            it.created_at,
            it.deadline_at,
            state,
            submitted
        ];
        self.execute(INSERT_AAP_REQUEST, args).await
    }

    /// Saves the request's state. Its agent's lock must be held.
    pub(crate) async fn update_aap_request(&self, it: &Request) -> Result<()> {
        self.execute(UPDATE_AAP_REQUEST, args![it.id, json(&it.state)?])
            .await
    }

    /// Saves a request whose arguments have been removed, with the digest of what it was. Only the
    /// first digest counts, since a later one may have been made of the request without them.
    pub(crate) async fn rewrite_aap_request(&self, it: &Request, digest: &str) -> Result<()> {
        self.execute(
            REWRITE_REQUEST,
            args![it.id, json(&it.state)?, json(&it.submitted)?, digest],
        )
        .await
    }

    /// Drops every approved request, whether or not it has been consumed.
    pub(crate) async fn delete_approved_aap_requests(&self) -> Result<()> {
        self.execute(DELETE_APPROVED_AAP_REQUESTS, args![]).await
    }

    /// Makes uses of a key on the instance routes happen one at a time.
    pub(crate) async fn lock_replies(&self) -> Result<()> {
        self.lock_meta("aap receipts", "").await.map(drop)
    }

    pub(crate) async fn save_reply(&self, it: &SavedReply) -> Result<()> {
        let token = it.token.as_ref().map(|it| &it.0);
        let args = args![
            it.person,
            it.key_hash,
            it.asked_name,
            it.agent,
            it.name,
            token,
            it.created_at
        ];
        self.execute(SAVE_REPLY, args).await
    }

    /// Drops some of the requests whose deadline was before `time`, and the replies made before it.
    pub(crate) async fn delete_aap_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_OLD_REQUESTS, args![time]).await?;
        self.execute(DELETE_OLD_REPLIES, args![time]).await
    }
}
