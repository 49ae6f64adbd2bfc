//! Drops what was kept only for a while.

use crate::domain::base::time::{CLOCK_SLACK, DAY, MINUTE};
use crate::domain::notify::delivery::KEPT_FOR;
use crate::domain::policy::rules::Period;
use crate::service::asks::undo::REPLACED_LASTS;
use crate::service::asks::votes::schedule_recount;
use crate::service::{Result, Service};

impl Service {
    /// Drops rows that have outlived their use.
    pub async fn tidy(&self) -> Result<()> {
        self.aap.tidy_aap().await?;
        self.notices.tidy_chat().await?;
        let now = self.clock.now();
        while self
            .store
            .write(move |tx| async move { tx.delete_deliveries_before(now - KEPT_FOR).await })
            .await?
        {}
        self.store
            .write(|tx| async move { tx.delete_callbacks_of_deleted_agents().await })
            .await?;
        self.store
            .write(move |tx| async move { tx.delete_lapsed_vendor_sign_ins(now).await })
            .await?;
        self.store
            .write(move |tx| async move { tx.delete_replaced_before(now - REPLACED_LASTS).await })
            .await?;
        while self
            .store
            .write(move |tx| async move { tx.delete_lapsed_standing(now).await })
            .await?
        {}
        while self
            .store
            .write(move |tx| async move { tx.delete_passes_before(now - DAY).await })
            .await?
        {}
        self.store
            .write(move |tx| async move { tx.delete_ratings_before(now - MINUTE).await })
            .await?;
        self.store
            .write(move |tx| async move {
                match tx.mark_lapsed_members(now).await? {
                    true => schedule_recount(&tx).await,
                    false => Ok(()),
                }
            })
            .await?;
        let (start, end) = (now - Period::Week.duration() - DAY, now + CLOCK_SLACK);
        self.store
            .write(move |tx| async move { tx.keep_spending_between(start, end).await })
            .await?;
        while self
            .store
            .write(move |tx| async move { tx.delete_lapsed_replays(now).await })
            .await?
        {}
        Ok(())
    }
}
