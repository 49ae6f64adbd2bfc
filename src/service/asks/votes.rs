//! Voting on an ask whose rules say who must approve it.

use super::Asks;
use super::counting::{count, tally_of};
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::answer::Answer;
use crate::domain::asks::answerer::Answerer;
use crate::domain::asks::ask::Ask;
use crate::domain::asks::ballot::{Ballot, Edit, Term, Vote};
use crate::domain::asks::draft::Draft;
use crate::domain::asks::tally::Tally;
use crate::domain::audit::event::{Event, EventType, actor};
use crate::domain::base::id::AskId;
use crate::domain::base::job::{Job, JobKind};
use crate::service::base::agent_tx::AgentTx;
use crate::service::{AskDetails, Error, Result, access};
use crate::store::{AT_ONCE, Tx};

/// Call it when someone may have lost their vote. A pickup counts again in any case; this only
/// puts the asks back in front of people without waiting for that.
pub(in crate::service) async fn schedule_recount(tx: &Tx) -> Result<()> {
    let job = Job::new(JobKind::Recount, "");
    Ok(tx.schedule(&job, AT_ONCE).await?)
}

impl Asks {
    /// Takes back the person's own vote. Doing so again changes nothing.
    pub(crate) async fn take_back_vote(&self, person: &Person, id: AskId) -> Result<AskDetails> {
        let person = person.clone();
        self.with_ask(person.viewer(), id, move |locked, mut ask| async move {
            access::check_still_acts(&locked.tx, &person).await?;
            locked.tx.act_as(&person.email);
            locked.take_back_vote(&person.email, &mut ask).await?;
            locked.show(ask).await
        })
        .await
    }

    pub(in crate::service) async fn recount_all(&self) -> Result<()> {
        for id in self.store.answered_ballots().await? {
            // Reading an ask under its agent's lock counts its votes.
            match self.with_ask(Viewer::Admin, id, async |_, _| Ok(())).await {
                Ok(()) | Err(Error::NotFound(_) | Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn check_persons_vote(person: &Person, tally: &Tally, is_stale: bool) -> Result<()> {
    access::check_voter(person, tally)?;
    if is_stale {
        return Err(Error::Conflict(
            "This call has been edited since you read it, so your vote was not counted. Read it again, and vote on its latest revision.".to_owned(),
        ));
    }
    if tally.has_counted(&person.email) {
        return Err(Error::Conflict(format!(
            "You have already voted for this call. It has {}, and needs someone else's yes.",
            tally.in_words()
        )));
    }
    Ok(())
}

fn check_users_vote(tally: &Tally, is_stale: bool) -> Result<()> {
    let problem = match (is_stale, tally.waits_for_user()) {
        (true, _) => {
            "This was changed after you read it, so your yes was not counted. Read it again."
        }
        (_, false) => "You have already approved this. It waits for someone else.",
        (false, true) => return Ok(()),
    };
    Err(Error::Conflict(problem.to_owned()))
}

impl AgentTx {
    /// Counts the yes that `by` gives, and gives the ask's answer if that completes it. `edit_terms` is
    /// what the call must meet as `yes` has edited it.
    pub(super) async fn vote(
        &self,
        by: &Answerer,
        ask: &mut Ask,
        draft: &Draft,
        yes: Answer,
        edit_terms: Vec<Term>,
    ) -> Result<Option<Answer>> {
        let mut ballot = self.ballot_of(ask);
        ballot.waited = ballot.waited_by(self.now);
        let is_stale = draft.revision.unwrap_or(1) != ballot.revision;
        let is_edit = draft.args.is_some() && yes.args.as_ref() != ballot.edited_args();
        let person = by.account();
        if let Some(person) = person.filter(|_| is_edit) {
            ballot.revise(yes.args.clone().map(|args| Edit {
                by: person.email.clone(),
                terms: edit_terms,
                args,
            }));
        }
        let before = count(&self.tx, &self.agent, &ballot, true, self.now).await?;
        match person {
            Some(person) => check_persons_vote(person, &before, is_stale)?,
            None => check_users_vote(&before, is_stale)?,
        }
        if !by.passkey && person.is_some_and(|it| before.needs_passkey_of(&it.email)) {
            let why =
                "A yes to this call needs your passkey, on the ask's own card. A no needs none.";
            return Err(Error::NeedsPasskey {
                why,
                confirms: None,
            });
        }
        Vote::of(&yes, person.map(|it| it.id))
            .into_iter()
            .for_each(|vote| ballot.cast(vote));
        let tally = count(&self.tx, &self.agent, &ballot, true, self.now).await?;
        let answer = ballot.conclude(&tally, yes);
        let reason = match is_edit {
            true => format!(
                "edited the call, which cleared any other votes; {}",
                tally.in_words()
            ),
            false => tally.in_words(),
        };
        let email = person.map(|it| it.email.as_str());
        let mut voted = Event::of_ballot(EventType::AskVoted, ask, email, reason, self.now);
        voted.detail.actor = Some(email.unwrap_or(actor::USER).to_owned());
        self.tx.record(voted);
        self.save_ballot(ask, ballot).await?;
        Ok(answer)
    }

    /// `false` if they have no vote on it.
    pub(super) async fn take_back_vote(&self, email: &str, ask: &mut Ask) -> Result<bool> {
        let mut ballot = self.ballot_of(ask);
        if !ballot.take_back(email) {
            return Ok(false);
        }
        if let Some(refusal) = ask.state.refusal().filter(|_| ask.waiting_yes().is_none()) {
            return Err(refusal.into());
        }
        let tally = count(&self.tx, &self.agent, &ballot, true, self.now).await?;
        let reason = tally.in_words();
        self.record_of_ballot(EventType::AskVoteTakenBack, ask, Some(email), reason);
        self.save_and_reopen(ask, ballot).await?;
        Ok(true)
    }

    /// Drops the votes and edits of someone who has left. An ask whose yes rested on them is open again.
    pub(in crate::service) async fn forget_voter(&self, email: &str) -> Result<()> {
        for id in self.tx.live_ballots_of(self.agent.id).await? {
            let mut ask = self.ask(id).await?;
            let mut ballot = self.ballot_of(&ask);
            if ask.due_at().is_none() || !ballot.rests_on(email) {
                continue;
            }
            ballot.forget(email);
            let reason = format!("{email} was removed, with their vote and any edit");
            self.record_of_ballot(EventType::AskVoteTakenBack, &ask, None, reason);
            self.save_and_reopen(&mut ask, ballot).await?;
        }
        Ok(())
    }

    /// Opens the ask again if a yes waits on votes that are no longer enough.
    pub(in crate::service) async fn recount(&self, ask: &mut Ask) -> Result<()> {
        if ask.waiting_yes().is_some()
            && let Some(tally) = tally_of(&self.tx, &self.agent, ask, self.now).await?
            && ask.recount(&tally, self.now).is_some()
        {
            let reason = format!("the votes that still count are {}", tally.in_words());
            self.record_of_ballot(EventType::AskVoteTakenBack, ask, None, reason);
            let ballot = self.ballot_of(ask);
            Box::pin(self.save_and_reopen(ask, ballot)).await?;
        }
        Ok(())
    }

    /// Makes a live ask meet what the rules now say of its call and of its edit, besides what it had to.
    pub(in crate::service) async fn apply_terms(
        &self,
        ask: &mut Ask,
        current: Vec<Term>,
        current_of_edit: Vec<Term>,
    ) -> Result<()> {
        let mut ballot = self.ballot_of(ask);
        if (&ballot.current, &ballot.current_of_edit) == (&current, &current_of_edit) {
            return Ok(());
        }
        // A yes from before the rule is its first vote.
        if let Some(yes) = ask.waiting_yes().filter(|_| ask.ballot().is_none())
            && let Some(vote) = Vote::of(yes, None)
        {
            ballot.edit = yes.args.clone().map(|args| Edit {
                by: vote.voter().to_owned(),
                terms: Vec::new(),
                args,
            });
            ballot.revision += u32::from(ballot.edit.is_some());
            ballot.cast(vote);
        }
        (ballot.current, ballot.current_of_edit) = (current, current_of_edit);
        self.save_ballot(ask, ballot).await?;
        self.recount(ask).await
    }

    /// Saves a ballot that has lost a vote, and opens its ask again if a yes was waiting.
    async fn save_and_reopen(&self, ask: &mut Ask, mut ballot: Ballot) -> Result<()> {
        if ask.waiting_yes().is_none() {
            return self.save_ballot(ask, ballot).await;
        }
        ballot.told.clear();
        self.save_ballot(ask, ballot).await?;
        let state = ask.reopened(self.now);
        self.move_ask(ask, state).await
    }

    /// The ask's ballot, or an empty one.
    pub(super) fn ballot_of(&self, ask: &Ask) -> Ballot {
        let empty = || Ballot::new(Vec::new(), self.agent.owner, ask.created_at);
        ask.ballot().cloned().unwrap_or_else(empty)
    }

    /// Saves the ballot, and has its job tell whoever has not been told.
    pub(in crate::service) async fn save_ballot(
        &self,
        ask: &mut Ask,
        ballot: Ballot,
    ) -> Result<()> {
        ask.set_ballot(ballot);
        self.tx.save_ballot(ask).await?;
        let job = Job::new(JobKind::Canvass, ask.id);
        Ok(self.tx.schedule(&job, AT_ONCE).await?)
    }

    pub(super) fn record_of_ballot(
        &self,
        kind: EventType,
        ask: &Ask,
        by: Option<&str>,
        reason: String,
    ) {
        self.tx
            .record(Event::of_ballot(kind, ask, by, reason, self.now));
    }
}
