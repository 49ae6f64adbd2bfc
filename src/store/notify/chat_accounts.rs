//! Linked chat accounts, the codes that link them, and what has been received from chat.

use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::domain::notify::chat::{ChatAccount, ChatProvider, ChatUser, PendingLink};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

macro_rules! select_accounts {
    ($rest:literal) => {
        concat!(
            "SELECT person_id, provider, user_id, user_name, linked_at FROM chat_accounts ",
            $rest
        )
    };
}

statements! {
    CHAT_ACCOUNTS_OF = select_accounts!("WHERE person_id = $1 ORDER BY provider");
    CHAT_ACCOUNT_OF = select_accounts!("WHERE person_id = $1 AND provider = $2");
    CHAT_ACCOUNT = select_accounts!("WHERE provider = $1 AND user_id = $2");
    PENDING_LINK = "SELECT expires_at, user_id, user_name FROM chat_codes
        WHERE person_id = $1 AND provider = $2 AND expires_at > $3";
    SET_CHAT_CODE = "INSERT INTO chat_codes (person_id, provider, code_hash, expires_at)
        VALUES ($1, $2, $3, $4) ON CONFLICT (person_id, provider)
        DO UPDATE SET code_hash = $3, expires_at = $4, user_id = NULL, user_name = NULL";
    CLAIM_CHAT_CODE = "UPDATE chat_codes SET user_id = $3, user_name = $4
        WHERE provider = $1 AND code_hash = $2 AND expires_at > $5
          AND (user_id IS NULL OR user_id = $3) RETURNING person_id";
    DELETE_CHAT_CODE = "DELETE FROM chat_codes WHERE person_id = $1 AND provider = $2";
    INSERT_CHAT_ACCOUNT = "INSERT INTO chat_accounts (person_id, provider, user_id, user_name, linked_at)
        VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    DELETE_CHAT_ACCOUNT = "DELETE FROM chat_accounts WHERE person_id = $1 AND provider = $2";
    INSERT_CHAT_RECEIPT = "INSERT INTO chat_receipts (provider, id, received_at) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING";
    DELETE_CHAT_RECEIPTS_BEFORE = "DELETE FROM chat_receipts WHERE received_at < $1";
    DELETE_LAPSED_CHAT_CODES = "DELETE FROM chat_codes WHERE expires_at <= $1";
}

fn read_account(row: &mut Row) -> Result<ChatAccount> {
    Ok(ChatAccount {
        person: row.take()?,
        provider: row.take()?,
        user: ChatUser {
            id: row.take()?,
            name: row.take()?,
        },
        linked_at: row.take()?,
    })
}

impl Db {
    pub(crate) async fn chat_accounts_of(&self, person: PersonId) -> Result<Vec<ChatAccount>> {
        self.all(CHAT_ACCOUNTS_OF, args![person], read_account)
            .await
    }

    pub(crate) async fn chat_account_of(
        &self,
        person: PersonId,
        provider: ChatProvider,
    ) -> Result<Option<ChatAccount>> {
        self.one(CHAT_ACCOUNT_OF, args![person, provider], read_account)
            .await
    }

    pub(crate) async fn chat_account(
        &self,
        provider: ChatProvider,
        user: &str,
    ) -> Result<Option<ChatAccount>> {
        self.one(CHAT_ACCOUNT, args![provider, user], read_account)
            .await
    }

    pub(crate) async fn pending_link(
        &self,
        person: PersonId,
        provider: ChatProvider,
        now: Timestamp,
    ) -> Result<Option<PendingLink>> {
        self.one(PENDING_LINK, args![person, provider, now], |row| {
            Ok(PendingLink {
                expires_at: row.take()?,
                sender: Option::zip(row.take()?, row.take()?)
                    .map(|(id, name)| ChatUser { id, name }),
            })
        })
        .await
    }
}

impl Tx {
    /// Replaces any code that the person had for `provider`.
    pub(crate) async fn set_chat_code(
        &self,
        person: PersonId,
        provider: ChatProvider,
        code_hash: &str,
        until: Timestamp,
    ) -> Result<()> {
        self.execute(SET_CHAT_CODE, args![person, provider, code_hash, until])
            .await
    }

    /// Notes who sent a code, and gives whose code it is. `None` if it has lapsed or another has sent it.
    pub(crate) async fn claim_chat_code(
        &self,
        provider: ChatProvider,
        code_hash: &str,
        user: &ChatUser,
        now: Timestamp,
    ) -> Result<Option<PersonId>> {
        self.cell(
            CLAIM_CHAT_CODE,
            args![provider, code_hash, user.id, user.name, now],
        )
        .await
    }

    pub(crate) async fn delete_chat_code(
        &self,
        person: PersonId,
        provider: ChatProvider,
    ) -> Result<()> {
        self.execute(DELETE_CHAT_CODE, args![person, provider])
            .await
    }

    /// `false` if the person or the chat account is linked already.
    pub(crate) async fn insert_chat_account(&self, it: &ChatAccount) -> Result<bool> {
        let args = args![
            it.person,
            it.provider,
            it.user.id,
            it.user.name,
            it.linked_at
        ];
        Ok(self.count_changed(INSERT_CHAT_ACCOUNT, args).await? == 1)
    }

    pub(crate) async fn delete_chat_account(
        &self,
        person: PersonId,
        provider: ChatProvider,
    ) -> Result<()> {
        self.execute(DELETE_CHAT_ACCOUNT, args![person, provider])
            .await
    }

    /// Wins the sole right to act on a press or a command; `false` if it was received before.
    pub(crate) async fn insert_chat_receipt(
        &self,
        provider: ChatProvider,
        id: &str,
        now: Timestamp,
    ) -> Result<bool> {
        Ok(self
            .count_changed(INSERT_CHAT_RECEIPT, args![provider, id, now])
            .await?
            == 1)
    }

    pub(crate) async fn delete_chat_receipts_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_CHAT_RECEIPTS_BEFORE, args![time]).await
    }

    pub(crate) async fn delete_lapsed_chat_codes(&self, now: Timestamp) -> Result<()> {
        self.execute(DELETE_LAPSED_CHAT_CODES, args![now]).await
    }
}
