//! Reading and changing rules.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::Policies;
use super::screening::Screening;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::audit::event::Event;
use crate::domain::audit::rule_changes::RuleChanges;
use crate::domain::base::id::AgentId;
use crate::domain::base::text::shorten;
use crate::domain::policy::Policy;
use crate::domain::policy::rules::{RuleLists, Rules};
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::policy_cache::new_version;
use crate::service::base::shares::Shares;
use crate::service::{Error, Result, access};
use crate::store::{AskSelector, RulesOwner, Save, Tx};
use crate::wire::{RulesVersion, RulesVersionList, SavedRules, Warning};

/// How often a change is made again on rules that someone else has just changed.
const TRIES: usize = 32;
const VERSIONS_ON_A_PAGE: u32 = 20;
const SAVES_ON_A_PAGE: u32 = 10;

const NEEDS_A_NAME: &str = "must begin with the whole name of a program, tool or server, as `git *` \
    and `stripe__*` do, because an admin has forbidden bypass";

/// New rules, compiled, and what they were made from.
struct Change {
    person: Person,
    owner: RulesOwner,
    from_version: i64,
    rules: Arc<Rules>,
    screenings: HashMap<AgentId, Screening>,
    /// The rules as they are stored.
    lists: RuleLists,
    added: RuleLists,
    removed: RuleLists,
}

impl Policies {
    pub async fn rules(&self, person: &Person, agent: AgentId) -> Result<RuleLists> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        Ok(self.store.rules(RulesOwner::Agent(agent.id)).await?.1)
    }

    /// Every person may read them, since they bind every person's agents.
    pub(crate) async fn rules_for_all(&self) -> Result<RuleLists> {
        Ok(self.store.rules(RulesOwner::All).await?.1)
    }

    /// The rules as the gate holds them, which takes no longer for a long list.
    pub(crate) async fn rules_of(&self, person: &Person, owner: RulesOwner) -> Result<Arc<Rules>> {
        if let RulesOwner::Agent(id) = owner {
            access::agent_seen_by(&self.store, person, id).await?;
        }
        self.compiled.rules_of(&self.store, owner).await
    }

    /// Replaces one agent's rules, and gives them back tidied. A bad entry leaves the old ones.
    pub(crate) async fn set_rules(
        &self,
        person: &Person,
        agent: AgentId,
        lists: RuleLists,
    ) -> Result<RuleLists> {
        let saved = self.edit_rules(person, RulesOwner::Agent(agent), "", |_| Ok(lists.clone()));
        Ok(saved.await?.lists)
    }

    /// Stores what `edit` makes of the rules. Compiling is slow and so takes no lock; if the rules
    /// change meanwhile, `edit` is given the new ones, so that no change is lost. `passkey` is the
    /// browser's reply to a passkey check, or is empty.
    pub(crate) async fn edit_rules(
        &self,
        person: &Person,
        owner: RulesOwner,
        passkey: &str,
        edit: impl Fn(RuleLists) -> Result<RuleLists>,
    ) -> Result<SavedRules> {
        match owner {
            RulesOwner::All => access::check_admin(person)?,
            RulesOwner::Agent(id) => access::check_agent_manager(
                person,
                &access::agent_seen_by(&self.store, person, id).await?,
            )?,
        }
        for _ in 0..TRIES {
            let (from_version, before) = self.store.rules(owner).await?;
            let mut wanted = edit(before.clone())?;
            wanted.packs = wanted.packs.or(before.packs.clone());
            let person = person.clone();
            let compile = move || {
                let remarks = wanted.repair();
                let rules = Rules::compile(wanted)?;
                let lists = rules.lists();
                let (added, removed) = (lists.without(&before), before.without(&lists));
                let change = Change {
                    person,
                    owner,
                    from_version,
                    rules: rules.into(),
                    lists,
                    screenings: HashMap::new(),
                    added,
                    removed,
                };
                Result::<_>::Ok((change, remarks))
            };
            let (change, remarks) = self.shares.compute(None, Shares::COSTLY, compile).await??;
            let lists = change.lists.clone();
            access::check_approval_editor(&change.person, &change.added, &change.removed)?;
            self.check_allows_are_named(&change).await?;
            self.check_groups(&lists, &change.added).await?;
            let sides = (&change.removed, &lists);
            Box::pin(self.check_loosening(&change.person, owner, sides, passkey)).await?;
            if self.apply(change).await? {
                let remarks = remarks.into_iter();
                let mut warnings =
                    Vec::from_iter(remarks.map(|it| Warning::new(it.position, it.message)));
                warnings.extend(self.warnings_of(owner).await?);
                return Ok(SavedRules { lists, warnings });
            }
        }
        Err(Error::Conflict(
            "Others keep changing these rules. Nothing was saved; try again.".to_owned(),
        ))
    }

    /// While bypass is forbidden, refuses an allow rule that begins with no name. One that is stored
    /// already may stay through a change that allows nothing new, so that tightening is never held up.
    async fn check_allows_are_named(&self, change: &Change) -> Result<()> {
        let changes_an_entry =
            change.added.in_words().next().is_some() || change.removed.in_words().next().is_some();
        match change.rules.allow.nameless().first() {
            Some(_) if changes_an_entry && change.added.allow.is_empty() => Ok(()),
            Some(at) if self.store.forbids_bypass().await? => {
                Err(Error::invalid(format!("allow[{at}].pattern"), NEEDS_A_NAME))
            }
            _ => Ok(()),
        }
    }

    /// `false` if the rules are no longer those that the change was made from.
    async fn apply(&self, mut change: Change) -> Result<bool> {
        for agent in self.agents_bound_by(change.owner).await? {
            let screening = self.screen_for_rules(&agent, change.owner, &change.rules);
            change.screenings.insert(agent.id, screening.await?);
        }
        let this = self.clone();
        match change.owner {
            // Locking reads each policy, so all are locked before the rules change.
            RulesOwner::All => {
                self.locks
                    .with_agents(None, |tx, agents| async move {
                        this.store_rules(&tx, agents, change).await
                    })
                    .await
            }
            RulesOwner::Agent(id) => {
                self.locks
                    .as_person(&change.person.clone(), id, |locked, person| async move {
                        access::check_agent_manager(&person, &locked.agent)?;
                        this.store_rules(&locked.tx.clone(), vec![locked], change)
                            .await
                    })
                    .await
            }
        }
    }

    async fn store_rules(&self, tx: &Tx, agents: Vec<AgentTx>, mut change: Change) -> Result<bool> {
        let (person, owner, lists) = (&change.person, &change.owner, &change.lists);
        if tx.rules_version(*owner).await? != change.from_version {
            return Ok(false);
        }
        tx.act_as(&person.email);
        let (version, now) = (new_version(), self.clock.now());
        tx.set_rules(*owner, version, lists).await?;
        let asks_for_passkey = lists.passkey_rules().next().is_some();
        tx.note_passkey_rules(*owner, asks_for_passkey, now).await?;
        let changes = RuleChanges::new(&change.added, &change.removed);
        let number = tx.keep_rules(*owner, lists, &changes, &person.email, now);
        let number = number.await?;
        let side = |number: u32, words: &[String]| json!({ "version": number, "rules": words });
        let (agent, summary) = match owner {
            RulesOwner::All => (None, "changed the rules for all agents"),
            RulesOwner::Agent(id) => (Some(*id), "changed the rules"),
        };
        let event = Event::setting(agent, &person.email, summary, now);
        tx.record(event.changing(
            side(number - 1, &changes.removed.first),
            side(number, &changes.added.first),
        ));
        self.compiled.rules.put(change.owner, version, change.rules);
        for mut locked in agents {
            let screening = change.screenings.remove(&locked.agent.id);
            let is_current = |it: &Screening| matches!(it, Screening::Rules(version, _) if *version == locked.agent.policy_version);
            locked.screening = screening.filter(is_current).unwrap_or_default();
            locked.policy_changed().await?;
            locked.enforce_denials(&AskSelector::All, None).await?;
        }
        Ok(true)
    }

    pub(super) async fn agents_bound_by(&self, owner: RulesOwner) -> Result<Vec<Agent>> {
        Ok(match owner {
            RulesOwner::All => self.store.agents(Viewer::Admin).await?,
            RulesOwner::Agent(id) => Vec::from_iter(self.store.agent(Viewer::Admin, id).await?),
        })
    }

    /// The policy that `agent` would have if the owner's rules were these.
    pub(super) async fn policy_with(
        &self,
        agent: &Agent,
        owner: RulesOwner,
        rules: Arc<Rules>,
    ) -> Result<Policy> {
        let policy = self.compiled.of(&self.store, agent).await?;
        let policy = Policy::clone(&policy);
        Ok(match owner {
            RulesOwner::All => policy.with_rules_for_all(rules),
            RulesOwner::Agent(_) => policy.with_own_rules(rules),
        })
    }

    /// What today's groups, and the standing answers of the agents that they bind, do to the owner's rules.
    pub(crate) async fn warnings_of(&self, owner: RulesOwner) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        let rules = self.compiled.rules_of(&self.store, owner).await?;
        if rules.escalate.has_approvals() {
            warnings = self.unmeetable(&rules, owner).await?;
        }
        if self.store.forbids_bypass().await? {
            for &at in rules.allow.nameless() {
                let pattern = shorten(&rules.allow.entries()[at].pattern, 100);
                let message = format!(
                    "The allow rule for “{pattern}” does not apply. Its pattern {NEEDS_A_NAME}."
                );
                warnings.push(Warning::new(format!("allow[{at}]"), message));
            }
        }
        warnings.extend(self.useless_limits(&rules, owner).await?);
        Ok(warnings)
    }

    /// A deleted agent's versions stay readable.
    async fn check_sees_versions(&self, person: &Person, owner: RulesOwner) -> Result<()> {
        if let RulesOwner::Agent(id) = owner {
            let agent = self.store.agent(person.viewer(), id).await?;
            agent.ok_or(Error::NotFound("agent"))?;
        }
        Ok(())
    }

    /// One page of the saves that are numbered below `cursor`, and the cursor of the next.
    pub(crate) async fn saves_of_rules(
        &self,
        person: &Person,
        owner: RulesOwner,
        cursor: Option<u32>,
    ) -> Result<(Vec<Save>, Option<u32>)> {
        self.check_sees_versions(person, owner).await?;
        let before = cursor.unwrap_or(u32::MAX);
        let saves = (self.store).saves_of_rules(owner, before, SAVES_ON_A_PAGE + 1);
        let mut saves = saves.await?;
        let has_more = saves.len() > SAVES_ON_A_PAGE as usize;
        saves.truncate(SAVES_ON_A_PAGE as usize);
        if saves.iter().any(|it| it.changes.is_none()) {
            for version in self.rule_versions(person, owner, cursor).await?.versions {
                if let Some(save) = saves.iter_mut().find(|it| it.number == version.number) {
                    let compared = || RuleChanges::new(&version.added, &version.removed);
                    save.changes.get_or_insert_with(compared);
                }
            }
        }
        let next = saves.last().map(|it| it.number).filter(|_| has_more);
        Ok((saves, next))
    }

    /// One page of the versions that are numbered below `cursor`.
    pub(crate) async fn rule_versions(
        &self,
        person: &Person,
        owner: RulesOwner,
        cursor: Option<u32>,
    ) -> Result<RulesVersionList> {
        self.check_sees_versions(person, owner).await?;
        let before = cursor.unwrap_or(u32::MAX);
        let kept = self
            .store
            .rule_versions(owner, before, VERSIONS_ON_A_PAGE + 1)
            .await?;
        let none = RuleLists::default();
        let versions: Vec<_> = (0..kept.len().min(VERSIONS_ON_A_PAGE as usize))
            .map(|at| {
                let this = &kept[at];
                // Once the version before it has been dropped, what it changed is not known.
                let unknown = if this.number == 1 { &none } else { &this.lists };
                let earlier = kept.get(at + 1).map_or(unknown, |it| &it.lists);
                RulesVersion {
                    number: this.number,
                    at: this.at,
                    actor: this.actor.clone(),
                    rules: this.lists.clone(),
                    added: this.lists.without(earlier),
                    removed: earlier.without(&this.lists),
                }
            })
            .collect();
        let next = versions
            .last()
            .map(|it| it.number)
            .filter(|_| kept.len() > versions.len());
        Ok(RulesVersionList { versions, next })
    }
}
