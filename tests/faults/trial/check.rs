//! Finds the places where a history breaks a promise.
//!
//! A request whose reply was lost may explain what was seen, and is never held against the server.

use std::collections::HashMap;

use super::history::{Action, Call, History, Operation, Outcome, StoredAsk, Tick, Tool};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Something that was acknowledged is not there at the end.
    Lost,
    PickedUpTwice,
    WentWithoutAYes,
    WentAfterTakenBack,
}

/// A person's answer that the server holds.
struct Answer<'a> {
    given: &'a Operation,
    ask: &'a str,
    stored: &'a StoredAsk,
    yes: bool,
    stands: bool,
    /// When a client first knew of its ask.
    asked: Tick,
}

struct Checker<'a> {
    history: &'a History,
    answers: HashMap<Tool, Vec<Answer<'a>>>,
    /// Undos and withdrawals.
    take_backs: HashMap<Tool, Vec<&'a Operation>>,
    revokes: Vec<&'a Operation>,
    /// The key that each ask's yes was first picked up with, and whether that was not a replay.
    pickups: HashMap<&'a str, (Option<u64>, bool)>,
}

/// Each fault, with the operation that shows it.
pub fn check(history: &History) -> Vec<(Fault, &Operation)> {
    let mut checker = Checker::new(history);
    let acknowledged = history
        .operations
        .iter()
        .filter(|it| it.acknowledged.is_some());
    let mut faults = Vec::new();
    for it in acknowledged {
        let found = [
            (!checker.was_kept(it)).then_some(Fault::Lost),
            checker.repeats_a_pickup(it).then_some(Fault::PickedUpTwice),
            checker.unwarranted(it),
        ];
        faults.extend(found.into_iter().flatten().map(|fault| (fault, it)));
    }
    faults
}

impl<'a> Checker<'a> {
    fn new(history: &'a History) -> Self {
        let mut first_seen = HashMap::<&str, Tick>::new();
        for it in &history.operations {
            if let (Some((_, Outcome::Waiting { ask })), Some(end)) = (call_of(it), it.acknowledged)
            {
                let first = first_seen.entry(ask).or_insert(end);
                *first = end.min(*first);
            }
        }
        let mut checker = Self {
            history,
            answers: HashMap::new(),
            take_backs: HashMap::new(),
            revokes: Vec::new(),
            pickups: HashMap::new(),
        };
        for it in &history.operations {
            match &it.action {
                Action::Answer {
                    ask,
                    mark,
                    yes,
                    stands,
                } => {
                    if let Some(stored) = history.asks.get(ask).filter(|it| it.mark == Some(*mark))
                    {
                        checker
                            .answers
                            .entry(stored.call.tool)
                            .or_default()
                            .push(Answer {
                                given: it,
                                ask,
                                stored,
                                yes: *yes,
                                stands: *stands,
                                asked: first_seen.get(ask.as_str()).copied().unwrap_or(it.sent),
                            });
                    }
                }
                Action::Undo { ask } => {
                    if let Some(stored) = history.asks.get(ask) {
                        checker
                            .take_backs
                            .entry(stored.call.tool)
                            .or_default()
                            .push(it);
                    }
                }
                Action::Withdraw { tool, .. } => {
                    checker.take_backs.entry(*tool).or_default().push(it)
                }
                Action::Revoke => checker.revokes.push(it),
                Action::Call { .. } => {}
            }
        }
        checker
    }

    /// Whether the server still holds what it acknowledged.
    fn was_kept(&self, it: &Operation) -> bool {
        let stored = |ask: &str| self.history.asks.get(ask);
        let is_in = |ask: &str, state: &str| stored(ask).is_some_and(|it| it.state == state);
        match &it.action {
            Action::Call { call, outcome, .. } => match outcome {
                Some(Outcome::Waiting { ask }) => stored(ask).is_some_and(|it| it.call == *call),
                Some(Outcome::PickedUpYes { ask, .. } | Outcome::PickedUpNo { ask }) => {
                    is_in(ask, "picked_up")
                }
                Some(Outcome::Passed | Outcome::WithinBudget | Outcome::Stopped) | None => true,
            },
            Action::Answer { ask, mark, .. } => stored(ask)
                .and_then(|ask| {
                    self.answers(ask.call.tool)
                        .find(|it| it.stored.mark == Some(*mark))
                })
                .is_some_and(|answer| !answer.stands || self.stands_or_may_have_gone(answer)),
            Action::Undo { ask } => is_in(ask, "closed"),
            Action::Withdraw { approval, .. } => !self.history.approvals.contains(approval),
            // What a revoke ended is checked by what goes after it.
            Action::Revoke => true,
        }
    }

    fn stands_or_may_have_gone(&self, answer: &Answer) -> bool {
        let (tool, approval) = (answer.stored.call.tool, answer.stored.approval.as_ref());
        let may_be_later = |other: &Operation| !other.ended_before(answer.given.sent);
        let may_replace = |it: &Answer| it.stands && it.ask != answer.ask && may_be_later(it.given);
        let may_remove = |it: &Operation| match &it.action {
            Action::Undo { ask } => ask == answer.ask,
            Action::Withdraw { approval: id, .. } => Some(id) == approval,
            _ => answer.yes && may_be_later(it),
        };
        approval.is_some_and(|id| self.history.approvals.contains(id))
            || self.answers(tool).any(may_replace)
            || self.take_backs(tool).any(may_remove)
    }

    /// Only the `Idempotency-Key` that picked a yes up may get it again, and only as a replay.
    fn repeats_a_pickup(&mut self, it: &'a Operation) -> bool {
        let Action::Call {
            key,
            outcome: Some(Outcome::PickedUpYes { ask, replayed }),
            ..
        } = &it.action
        else {
            return false;
        };
        let Some((first_key, had_original)) = self.pickups.get_mut(ask.as_str()) else {
            self.pickups.insert(ask, (*key, !replayed));
            return false;
        };
        let repeats = key.is_none() || key != first_key || (*had_original && !replayed);
        *had_original |= !replayed;
        repeats
    }

    /// What is wrong with a call that went, if no yes in force explains it.
    fn unwarranted(&self, it: &Operation) -> Option<Fault> {
        let (call, outcome) = call_of(it)?;
        let picked_up = match outcome {
            Outcome::PickedUpYes { ask, .. } => Some(ask),
            Outcome::Passed => None,
            _ => return None,
        };
        let explains = |answer: &&Answer| {
            let covers = match picked_up {
                Some(ask) => answer.ask == ask && answer.stored.call == call,
                None => answer.stands && answer.stored.call.user == call.user,
            };
            answer.yes && covers && !it.ended_before(answer.given.sent)
        };
        let yeses: Vec<_> = self.answers(call.tool).filter(explains).collect();
        let was_taken_back = |yes: &&Answer| {
            self.take_backs(call.tool)
                .any(|other| other.ended_before(it.sent) && ends(other, yes))
        };
        match yeses.is_empty() {
            true => Some(Fault::WentWithoutAYes),
            false => yeses
                .iter()
                .all(was_taken_back)
                .then_some(Fault::WentAfterTakenBack),
        }
    }

    fn answers(&self, tool: Tool) -> impl Iterator<Item = &Answer<'a>> {
        self.answers.get(&tool).into_iter().flatten()
    }

    /// The undos, withdrawals and revokes that may bear on `tool`.
    fn take_backs(&self, tool: Tool) -> impl Iterator<Item = &Operation> {
        let revokes = if tool.uses_connection() {
            &self.revokes[..]
        } else {
            &[]
        };
        self.take_backs
            .get(&tool)
            .into_iter()
            .flatten()
            .chain(revokes)
            .copied()
    }
}

/// Whether `take_back`, having been acknowledged, certainly ended `yes`.
fn ends(take_back: &Operation, yes: &Answer) -> bool {
    match &take_back.action {
        Action::Undo { ask } => ask == yes.ask,
        Action::Withdraw {
            approval,
            user,
            yes: of_a_yes,
            ..
        } => {
            yes.stored.approval.as_ref() == Some(approval)
                || (*of_a_yes
                    && *user == yes.stored.call.user
                    && yes.given.ended_before(take_back.sent))
        }
        // It closes open asks too, so it does not matter when the answer came.
        Action::Revoke => yes.asked < take_back.sent,
        Action::Call { .. } | Action::Answer { .. } => false,
    }
}

fn call_of(it: &Operation) -> Option<(Call, &Outcome)> {
    match &it.action {
        Action::Call { call, outcome, .. } => Some((*call, outcome.as_ref()?)),
        _ => None,
    }
}
