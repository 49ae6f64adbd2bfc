//! An application vouches for its own users, with passes.

use std::sync::Arc;

use crate::domain::accounts::agent_key::KeyInUse;
use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::{AgentId, TokenId};
use crate::domain::base::input;
use crate::domain::base::keys::{PASS_PREFIX, Secret, digest};
use crate::service::agents::key_uses::KeyUses;
use crate::service::base::agent_tx::{AgentLocks, AgentTx};
use crate::service::{Clock, Config, Error, Result, access};
use crate::store::{Store, Tx};
use crate::wire::{IssuedPass, NewPass};

#[derive(Clone)]
pub struct Passes {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) key_uses: Arc<KeyUses>,
    pub(super) locks: Arc<AgentLocks>,
}

/// An application that holds a key which vouches for the users of one agent.
pub(crate) struct Voucher {
    pub agent: AgentId,
    key: KeyInUse,
}

impl Passes {
    pub(crate) async fn voucher(&self, bearer: &str) -> Result<Voucher> {
        access::check_not_restored(&self.store).await?;
        let (found, now) = (
            self.store.vouching_key(&digest(bearer)).await?,
            self.clock.now(),
        );
        let found = found.filter(|(_, key, _)| !key.has_expired(now));
        let (agent, key, last_used) = found.ok_or(Error::Unauthorized)?;
        self.key_uses.note(key.id, last_used, now);
        Ok(Voucher { agent, key })
    }

    pub(crate) async fn issue(&self, voucher: &Voucher, new: NewPass) -> Result<IssuedPass> {
        let (agent, key, now) = (voucher.agent, voucher.key, self.clock.now());
        let current = self.store.live_agent(agent).await?;
        access::check_agent_not_suspended(&current.ok_or(Error::Unauthorized)?)?;
        self.locks.shares.admit_call(agent, now)?;
        let end = now + Pass::life(new.seconds, new.ask_id)?;
        let pass = Pass {
            id: TokenId::generate(),
            token: Secret::generate(PASS_PREFIX),
            agent,
            user: input::user(&new.user)?,
            ask: new.ask_id,
            expires_at: key.expires_at.map_or(end, |it| it.min(end)),
        };
        if let Some(ask) = pass.ask {
            access::check_pass_reaches(&self.store, &pass, ask).await?;
        }
        let issued = IssuedPass {
            token: pass.token.clone(),
            url: Secret(self.config.public_url.absolute(&pass.path(None))),
            expires_at: pass.expires_at,
        };
        let insert = move |tx: Tx| async move { tx.insert_user_pass(&pass, key.id).await };
        self.store.write(insert).await?;
        Ok(issued)
    }

    /// Ends all of the user's passes, whichever of the agent's keys made them. It takes the agent's
    /// lock, so no answer of theirs is accepted once it has returned.
    pub(crate) async fn revoke(&self, voucher: &Voucher, user: &str) -> Result<()> {
        let (agent, user) = (voucher.agent, input::user(user)?);
        let revoke =
            move |locked: AgentTx| async move { Ok(locked.tx.revoke_passes(agent, &user).await?) };
        self.locks.with_agent(Viewer::Admin, agent, revoke).await
    }

    /// The pass, if it works.
    pub(crate) async fn admit(&self, token: &Secret) -> Result<Pass> {
        access::check_not_restored(&self.store).await?;
        access::live_pass(&self.store, token, self.clock.now()).await
    }

    /// The sites that may frame the pages of this pass, even if it no longer works.
    pub(crate) async fn framers(&self, token: &Secret) -> Result<Vec<String>> {
        match self.store.user_pass(token).await? {
            Some((pass, _)) => Ok(self.store.embed_origins(pass.agent).await?),
            None => Ok(Vec::new()),
        }
    }
}
