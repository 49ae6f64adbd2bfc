//! The keys that vouch, the passes that they make, and the sites that may frame a pass's page.

use crate::domain::accounts::agent_key::KeyInUse;
use crate::domain::accounts::pass::Pass;
use crate::domain::base::id::{AgentId, AskId, KeyId};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

statements! {
    VOUCHING_KEY = "SELECT agent_id, id, expires_at, last_used_at FROM agent_keys
        WHERE key_hash = $1 AND role = 'vouch'";
    PASS = "SELECT id, agent_id, end_user, ask_id, expires_at, revoked,
            EXISTS (SELECT 1 FROM agent_keys WHERE agent_keys.id = key_id)
        FROM user_passes WHERE token_hash = $1";
    ASK_OF_USER = "SELECT id FROM asks JOIN ask_voters ON ask_id = id AND who = 'user'
        WHERE id = $1 AND agent_id = $2 AND end_user = $3";
    INSERT_PASS = "INSERT INTO user_passes (id, token_hash, agent_id, key_id, end_user, ask_id, expires_at, revoked)
        VALUES ($1, $2, $3, $4, $5, $6, $7, 0)";
    REVOKE_PASSES = "UPDATE user_passes SET revoked = 1 WHERE agent_id = $1 AND end_user = $2 AND revoked = 0";
    DELETE_LAPSED_PASSES = "DELETE FROM user_passes
        WHERE id IN (SELECT id FROM user_passes WHERE expires_at < $1 LIMIT 1000)";
    EMBED_ORIGINS = "SELECT origin FROM embed_origins WHERE agent_id = $1 ORDER BY origin";
    CLEAR_EMBED_ORIGINS = "DELETE FROM embed_origins WHERE agent_id = $1";
    ADD_EMBED_ORIGIN = "INSERT INTO embed_origins (agent_id, origin) VALUES ($1, $2)";
}

impl Db {
    /// Whose key it is, even if it has expired, and when it was last used.
    pub(crate) async fn vouching_key(
        &self,
        key_hash: &str,
    ) -> Result<Option<(AgentId, KeyInUse, Option<Timestamp>)>> {
        self.one(VOUCHING_KEY, args![key_hash], |row| {
            let (agent, id, expires_at) = (row.take()?, row.take()?, row.take()?);
            Ok((agent, KeyInUse { id, expires_at }, row.take()?))
        })
        .await
    }

    /// The pass, even an expired one, and whether it was revoked or its key was ended.
    pub(crate) async fn user_pass(&self, token: &Secret) -> Result<Option<(Pass, bool)>> {
        self.one(PASS, args![digest(&token.0)], |row| {
            let pass = Pass {
                id: row.take()?,
                token: token.clone(),
                agent: row.take()?,
                user: row.take()?,
                ask: row.take()?,
                expires_at: row.take()?,
            };
            let (is_revoked, has_key): (bool, bool) = (row.take()?, row.take()?);
            Ok((pass, is_revoked || !has_key))
        })
        .await
    }

    /// Whether the ask is the agent's, is for `user`, and takes their own answer.
    pub(crate) async fn is_ask_of_user(
        &self,
        ask: AskId,
        agent: AgentId,
        user: &str,
    ) -> Result<bool> {
        let found = self.cell::<AskId>(ASK_OF_USER, args![ask, agent, user]);
        Ok(found.await?.is_some())
    }

    pub(crate) async fn embed_origins(&self, agent: AgentId) -> Result<Vec<String>> {
        self.all(EMBED_ORIGINS, args![agent], Row::take).await
    }
}

impl Tx {
    pub(crate) async fn insert_user_pass(&self, pass: &Pass, key: KeyId) -> Result<()> {
        let args = args![
            pass.id,
            digest(&pass.token.0),
            pass.agent,
            key,
            pass.user,
            pass.ask,
            pass.expires_at
        ];
        self.execute(INSERT_PASS, args).await
    }

    pub(crate) async fn revoke_passes(&self, agent: AgentId, user: &str) -> Result<()> {
        self.execute(REVOKE_PASSES, args![agent, user]).await
    }

    /// Deletes some of those that expired before `time`, and says whether there were any.
    pub(crate) async fn delete_passes_before(&self, time: Timestamp) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_LAPSED_PASSES, args![time])
            .await?
            > 0)
    }

    pub(crate) async fn set_embed_origins(&self, agent: AgentId, origins: &[String]) -> Result<()> {
        self.execute(CLEAR_EMBED_ORIGINS, args![agent]).await?;
        for origin in origins {
            self.execute(ADD_EMBED_ORIGIN, args![agent, origin]).await?;
        }
        Ok(())
    }
}
