//! Runs of `askfirst login`, the machines that have been allowed, and the keys that they were given.

use crate::domain::accounts::login::{Login, LoginState};
use crate::domain::base::id::{AgentId, KeyId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

macro_rules! select_logins {
    () => {
        "SELECT device_code_hash, machine_name, machine_hash, network_address, offers_coding, expires_at,
                state, person_id, agent_id FROM logins WHERE "
    };
}

statements! {
    LOGIN_BY_DEVICE_CODE = concat!(select_logins!(), "device_code_hash = $1");
    LOGIN_BY_USER_CODE = concat!(select_logins!(), "user_code_hash = $1");
    INSERT_LOGIN = "INSERT INTO logins (device_code_hash, user_code_hash, machine_name, machine_hash,
                            network_address, offers_coding, expires_at, state)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING";
    MOVE_LOGIN = "UPDATE logins SET state = $3, person_id = $4, agent_id = $5
        WHERE device_code_hash = $1 AND state = $2";
    DELETE_LOGINS = "DELETE FROM logins WHERE expires_at <= $1";
    AGENT_OF_MACHINE = "SELECT agent_id FROM machines JOIN agents ON agents.id = agent_id
        WHERE person_id = $1 AND machine_hash = $2 AND owner_id = person_id AND deleted = 0";
    SET_MACHINE = "INSERT INTO machines (person_id, machine_hash, agent_id) VALUES ($1, $2, $3)
        ON CONFLICT (person_id, machine_hash) DO UPDATE SET agent_id = excluded.agent_id";
    LOGIN_KEY = "SELECT agent_id, id FROM agent_keys WHERE key_hash = $1 AND from_login = 1";
    MARK_LOGIN_KEY = "UPDATE agent_keys SET from_login = 1 WHERE id = $1";
    SET_KEYS_STOPPED = "UPDATE agent_keys SET stopped = $2 WHERE made_by = $1 AND from_login = 1 RETURNING agent_id";
}

fn read_login(row: &mut Row) -> Result<Login> {
    Ok(Login {
        device_code_hash: row.take()?,
        machine_name: row.take()?,
        machine_hash: row.take()?,
        address: row.take()?,
        offers_coding: row.take()?,
        expires_at: row.take()?,
        state: row.take()?,
        person: row.take()?,
        agent: row.take()?,
    })
}

impl Db {
    pub(crate) async fn login_by_device_code(&self, hash: &str) -> Result<Option<Login>> {
        self.one(LOGIN_BY_DEVICE_CODE, args![hash], read_login)
            .await
    }

    pub(crate) async fn login_by_user_code(&self, hash: &str) -> Result<Option<Login>> {
        self.one(LOGIN_BY_USER_CODE, args![hash], read_login).await
    }

    /// `None` if that agent has since been deleted, or given to someone else.
    pub(crate) async fn agent_of_machine(
        &self,
        person: PersonId,
        machine_hash: &str,
    ) -> Result<Option<AgentId>> {
        self.cell(AGENT_OF_MACHINE, args![person, machine_hash])
            .await
    }

    pub(crate) async fn login_key(&self, key_hash: &str) -> Result<Option<(AgentId, KeyId)>> {
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        self.one(LOGIN_KEY, args![key_hash], read).await
    }
}

impl Tx {
    /// `false` if its code is taken.
    pub(crate) async fn insert_login(&self, it: &Login, user_code_hash: &str) -> Result<bool> {
        let args = args![
            it.device_code_hash,
            user_code_hash,
            it.machine_name,
            it.machine_hash,
            it.address,
            it.offers_coding,
            it.expires_at,
            it.state
        ];
        Ok(self.count_changed(INSERT_LOGIN, args).await? == 1)
    }

    /// Saves `it`, unless it is no longer in the state `from`.
    pub(crate) async fn move_login(&self, it: &Login, from: LoginState) -> Result<bool> {
        let args = args![it.device_code_hash, from, it.state, it.person, it.agent];
        Ok(self.count_changed(MOVE_LOGIN, args).await? == 1)
    }

    pub(crate) async fn delete_logins_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_LOGINS, args![time]).await
    }

    pub(crate) async fn set_machine(
        &self,
        person: PersonId,
        machine_hash: &str,
        agent: AgentId,
    ) -> Result<()> {
        let args = args![person, machine_hash, agent];
        self.execute(SET_MACHINE, args).await
    }

    pub(crate) async fn mark_login_key(&self, id: KeyId) -> Result<()> {
        self.execute(MARK_LOGIN_KEY, args![id]).await
    }

    /// Gives the agents whose keys those are. To stop keys, the caller holds their locks.
    pub(crate) async fn set_login_keys_stopped(
        &self,
        person: PersonId,
        stopped: bool,
    ) -> Result<Vec<AgentId>> {
        let changed = self.all(SET_KEYS_STOPPED, args![person, stopped], Row::take);
        let mut agents: Vec<AgentId> = changed.await?;
        agents.sort();
        agents.dedup();
        Ok(agents)
    }
}
