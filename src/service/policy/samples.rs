//! Recent calls of tools, from which the editor learns their arguments.

use super::Policies;
use super::replay::SUGGESTING;
use crate::domain::accounts::person::Person;
use crate::domain::audit::kept::{HASH_PURPOSE, KeptCall};
use crate::domain::call::ToolCall;
use crate::service::Result;
use crate::store::RulesOwner;

impl Policies {
    /// A few of each tool that the owner's rules bear on, with their secrets masked. Those that are
    /// still waiting come first, and then the newest.
    pub(crate) async fn recent_tool_calls(
        &self,
        person: &Person,
        owner: RulesOwner,
    ) -> Result<Vec<ToolCall>> {
        let agent = self.agent_to_study(person, owner).await?;
        let asks = self.store.sample_asks(agent).await?;
        let ids = self.store.sample_decisions(agent).await?;
        let decisions = self.store.decisions_by_id(person.viewer(), &ids).await?;
        let key = self.config.keys.current(HASH_PURPOSE);
        let mask = move || {
            let waiting = asks.iter().map(|it| KeptCall::whole(&it.call, &key));
            let kept = waiting.chain(decisions.iter().map(|it| it.call(&key)));
            let kept = kept.filter(|it| !it.removed);
            Vec::from_iter(kept.filter_map(|it| it.call.tool().cloned()))
        };
        SUGGESTING.run(mask).await
    }
}
