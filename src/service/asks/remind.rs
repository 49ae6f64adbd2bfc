//! The job that tells an ask's voters of it, reminds them, and takes in more of them as it waits.

use std::collections::BTreeSet;

use super::Asks;
use super::counting::count;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{Ask, State};
use crate::domain::audit::event::EventType;
use crate::domain::base::id::AskId;
use crate::domain::base::job::NextRun;
use crate::domain::policy::rules::names_in_words;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result};

impl Asks {
    pub(in crate::service) async fn remind(&self, id: AskId) -> Result<NextRun> {
        let work = async |locked: AgentTx, ask| locked.remind(ask).await;
        match self.with_ask(Viewer::Admin, id, work).await {
            Err(Error::NotFound(_) | Error::Refused(_)) => Ok(NextRun::Never),
            done => done,
        }
    }
}

impl AgentTx {
    async fn remind(&self, mut ask: Ask) -> Result<NextRun> {
        if ask.state.name() != State::Open {
            return Ok(NextRun::Never);
        }
        let mut ballot = self.ballot_of(&ask);
        let (first_named, had_been_told) = (ballot.names(0), ballot.told.clone());
        ballot.waited = ballot.waited_by(self.now);
        ballot.told = ballot.names(ballot.waited);
        let tally = count(&self.tx, &self.agent, &ballot, true, self.now).await?;
        let mut people = tally.waiting_for();
        people.extend(tally.lapsed());

        let mut untold = &ballot.told - &had_been_told;
        let added = &untold - &first_named;
        if !added.is_empty() {
            let reason = format!("{} may now answer too", names_in_words(&added));
            self.record_of_ballot(EventType::AskEscalated, &ask, None, reason);
        }
        if ballot.next_reminder().is_some_and(|at| at <= self.now) {
            (ballot.reminders, ballot.reminded_at) = (ballot.reminders + 1, self.now);
            self.record_of_ballot(EventType::AskReminded, &ask, None, tally.in_words());
            untold = ballot.told.clone();
        } else if !had_been_told.is_empty() {
            let names = Vec::from_iter(had_been_told);
            let told = self
                .tx
                .people_named(&names, Some(self.agent.id), self.now)
                .await?;
            let told = BTreeSet::from_iter(told.iter().map(|it| it.email.as_str()));
            people.retain(|it| !untold.is_empty() && !told.contains(it));
        }
        if tally.waits_only_for_user() {
            untold.clear();
        }
        for email in people {
            self.tx.queue_for(ask.id, email, self.now).await?;
        }
        for group in untold.iter().filter_map(|it| it.strip_prefix("group:")) {
            self.tx.queue_for_group(ask.id, group, self.now).await?;
        }
        ballot.announcements += u32::from(!untold.is_empty());

        let next = [ballot.next_reminder(), ballot.next_widening()]
            .into_iter()
            .flatten()
            .min();
        ask.set_ballot(ballot);
        self.tx.save_ballot(&ask).await?;
        Ok(next
            .filter(|at| *at < ask.expires_at)
            .map_or(NextRun::Never, NextRun::At))
    }
}
