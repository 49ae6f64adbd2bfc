//! The checker, on histories that are made by hand.

use crate::trial::access::{Ban, Went, went_while_banned};
use crate::trial::budget;
use crate::trial::check::{Fault, check};
use crate::trial::history::{Action, Call, History, Operation, Outcome, Record, StoredAsk, Tool};
use crate::trial::record::{self, RecordFault};

const TOOL: Tool = Tool {
    agent: 0,
    number: 0,
};
const CALL: Call = Call {
    tool: TOOL,
    order: 1,
    user: Some(1),
    session: Some(1),
};
const ASK: &str = "ask";
const DECISION: &str = "decision";
const APPROVAL: &str = "approval";

/// A history in which each request ends before the next is sent.
struct Story(History);

impl Story {
    /// One ask, which ends in `state` with the answer that [`answer`] gives.
    fn of_an_ask_that_ends(state: &str) -> Self {
        let stored = StoredAsk {
            call: CALL,
            state: state.to_owned(),
            mark: Some(7),
            approval: Some(APPROVAL.to_owned()),
        };
        let mut history = History::default();
        history.asks.insert(ASK.to_owned(), stored);
        Self(history).then(call(None, Outcome::Waiting { ask: ASK.into() }))
    }

    fn then(mut self, action: Action) -> Self {
        let sent = 10 * self.0.operations.len() as u64;
        self.0.operations.push(Operation {
            sent,
            acknowledged: Some(sent + 5),
            action,
        });
        self
    }

    fn with_its_reply_lost(self) -> Self {
        self.with_last(|it| it.acknowledged = None)
    }

    fn sent_before_that_ended(self) -> Self {
        self.with_last(|it| it.sent -= 8)
    }

    fn with_last(mut self, change: impl FnOnce(&mut Operation)) -> Self {
        change(self.0.operations.last_mut().unwrap());
        self
    }

    fn but(mut self, change: impl FnOnce(&mut History)) -> Self {
        change(&mut self.0);
        self
    }

    fn recorded(self, id: &str, ask: Option<&str>, approved: bool) -> Self {
        let (call, ask) = (CALL, ask.map(str::to_owned));
        self.but(|it| {
            drop(it.records.insert(
                id.into(),
                Record {
                    call,
                    ask,
                    approved,
                    by_rule: false,
                },
            ))
        })
    }

    #[track_caller]
    fn record_shows(self, expected: &[RecordFault]) {
        let found: Vec<_> = record::check(&self.0).into_iter().map(|it| it.0).collect();
        assert_eq!(found, expected);
    }

    #[track_caller]
    fn shows(self, expected: &[Fault]) {
        let found: Vec<_> = check(&self.0).into_iter().map(|it| it.0).collect();
        assert_eq!(found, expected);
    }
}

fn call(key: Option<u64>, outcome: Outcome) -> Action {
    Action::Call {
        call: CALL,
        key,
        outcome: Some(outcome),
        decision: Some(DECISION.into()),
    }
}

fn pickup(key: Option<u64>, replayed: bool) -> Action {
    call(
        key,
        Outcome::PickedUpYes {
            ask: ASK.into(),
            replayed,
        },
    )
}

fn answer(yes: bool, stands: bool) -> Action {
    Action::Answer {
        ask: ASK.into(),
        mark: 7,
        yes,
        stands,
    }
}

fn withdrawal(approval: &str) -> Action {
    Action::Withdraw {
        tool: TOOL,
        user: CALL.user,
        approval: approval.into(),
        yes: true,
    }
}

fn approved_once() -> Story {
    Story::of_an_ask_that_ends("picked_up").then(answer(true, false))
}

fn approved_always() -> Story {
    Story::of_an_ask_that_ends("closed").then(answer(true, true))
}

fn still_standing(history: &mut History) {
    history.approvals.insert(APPROVAL.to_owned());
}

#[test]
fn a_yes_that_is_picked_up_and_replayed_to_its_key_is_sound() {
    approved_once()
        .then(pickup(Some(1), false))
        .then(pickup(Some(1), true))
        .shows(&[]);
}

#[test]
fn an_ask_answer_pickup_undo_or_withdrawal_that_did_not_last_is_lost() {
    let lost = &[Fault::Lost];
    Story::of_an_ask_that_ends("open")
        .but(|it| it.asks.clear())
        .shows(lost);
    approved_once()
        .but(|it| it.asks.get_mut(ASK).unwrap().mark = None)
        .shows(lost);
    let uncollected = || Story::of_an_ask_that_ends("answered").then(answer(true, false));
    uncollected().then(pickup(None, false)).shows(lost);
    uncollected()
        .then(Action::Undo { ask: ASK.into() })
        .shows(lost);
    approved_always()
        .then(withdrawal(APPROVAL))
        .but(still_standing)
        .shows(lost);
}

#[test]
fn a_standing_yes_that_is_gone_is_lost_unless_a_request_may_have_removed_it() {
    approved_always().shows(&[Fault::Lost]);
    approved_always().but(still_standing).shows(&[]);
    approved_always()
        .then(Action::Revoke)
        .with_its_reply_lost()
        .shows(&[]);
}

#[test]
fn a_second_pickup_is_found_unless_it_is_a_replay_to_the_same_key() {
    for (first, second, replayed) in [
        (None, None, false),
        (None, None, true),
        (Some(1), Some(1), false),
        (Some(1), Some(2), true),
    ] {
        let story = approved_once()
            .then(pickup(first, false))
            .then(pickup(second, replayed));
        story.shows(&[Fault::PickedUpTwice]);
    }
}

#[test]
fn a_call_that_goes_on_silence_a_no_a_later_yes_or_another_calls_yes_is_found() {
    let (without, asked) = (&[Fault::WentWithoutAYes], || {
        Story::of_an_ask_that_ends("picked_up")
    });
    asked().then(pickup(None, false)).shows(without);
    asked()
        .then(answer(false, false))
        .then(pickup(None, false))
        .shows(without);
    asked()
        .then(pickup(None, false))
        .then(answer(true, false))
        .shows(without);
    approved_once()
        .then(call(None, Outcome::Passed))
        .shows(without);
    let other_call = Action::Call {
        call: Call { order: 2, ..CALL },
        key: None,
        decision: None,
        outcome: Some(Outcome::PickedUpYes {
            ask: ASK.into(),
            replayed: false,
        }),
    };
    approved_once().then(other_call).shows(without);
}

#[test]
fn a_yes_whose_reply_was_lost_explains_a_pickup() {
    approved_once()
        .with_its_reply_lost()
        .then(pickup(None, false))
        .shows(&[]);
}

#[test]
fn a_call_that_goes_after_an_undo_withdrawal_or_revoke_is_found() {
    for take_back in [
        Action::Undo { ask: ASK.into() },
        withdrawal(APPROVAL),
        Action::Revoke,
    ] {
        let taken_back = || approved_always().then(take_back.clone());
        let passes = || call(None, Outcome::Passed);
        taken_back()
            .then(passes())
            .shows(&[Fault::WentAfterTakenBack]);
        taken_back()
            .then(passes())
            .sent_before_that_ended()
            .shows(&[]);
        taken_back().with_its_reply_lost().then(passes()).shows(&[]);
    }
}

#[test]
fn a_withdrawal_also_ends_an_uncollected_yes_and_a_replay() {
    let late = &[Fault::WentAfterTakenBack];
    approved_once()
        .then(withdrawal("another"))
        .then(pickup(None, false))
        .shows(late);
    let picked_up = approved_once().then(pickup(Some(1), false));
    picked_up
        .then(withdrawal("another"))
        .then(pickup(Some(1), true))
        .shows(late);
}

#[test]
fn a_revoke_ends_a_yes_that_raced_it() {
    Story::of_an_ask_that_ends("picked_up")
        .then(Action::Revoke)
        .then(answer(true, false))
        .sent_before_that_ended()
        .then(pickup(None, false))
        .shows(&[Fault::WentAfterTakenBack]);
}

#[test]
fn a_call_needs_a_true_record_of_its_own_and_a_record_needs_a_call() {
    use RecordFault::{Extra, Missing, Shared};
    let passed = |key| Story(History::default()).then(call(key, Outcome::Passed));
    let recorded = |key| passed(key).recorded(DECISION, None, true);
    let again = |key| recorded(key).then(call(key, Outcome::Passed));
    recorded(None).record_shows(&[]);
    passed(None).record_shows(&[Missing]);
    passed(None)
        .recorded(DECISION, None, false)
        .record_shows(&[Missing, Extra]);
    again(None).record_shows(&[Shared]);
    again(Some(1)).record_shows(&[]);
    recorded(None)
        .recorded("second", None, true)
        .record_shows(&[Extra]);
    let lost = Action::Call {
        call: CALL,
        key: None,
        outcome: None,
        decision: None,
    };
    recorded(None)
        .then(lost)
        .recorded("second", None, true)
        .record_shows(&[]);
}

#[test]
fn an_ask_has_one_record_once_it_has_ended() {
    let recorded = |state| Story::of_an_ask_that_ends(state).recorded(DECISION, Some(ASK), false);
    recorded("closed").record_shows(&[]);
    recorded("open").record_shows(&[RecordFault::Extra]);
    recorded("closed")
        .recorded("second", Some(ASK), false)
        .record_shows(&[RecordFault::Extra]);
    Story::of_an_ask_that_ends("closed").record_shows(&[RecordFault::Missing]);
}

#[test]
fn a_budget_is_overspent_by_one_call_too_many_but_not_by_a_replay() {
    let passes = |id: u64| Action::Call {
        call: CALL,
        key: None,
        outcome: Some(Outcome::WithinBudget),
        decision: Some(id.to_string()),
    };
    let full = || {
        (0..budget::MOST)
            .map(passes)
            .fold(Story(History::default()), Story::then)
    };
    assert!(budget::overspent(&full().then(passes(0)).0).is_empty());
    assert_eq!(
        budget::overspent(&full().then(passes(budget::MOST)).0).len(),
        1
    );
}

#[test]
fn a_call_may_race_the_end_of_its_key_or_a_pause_but_not_go_within_either() {
    let ban = |key: Option<&str>, from, until| Ban {
        key: key.map(str::to_owned),
        from,
        until,
    };
    let bans = [ban(Some("ended"), 10, u64::MAX), ban(None, 20, 30)];
    for (key, from, until, is_fault) in [
        ("ended", 9, 12, false),
        ("ended", 11, 12, true),
        ("other", 11, 12, false),
        ("other", 19, 25, false),
        ("other", 21, 29, true),
        ("other", 21, 31, false),
    ] {
        let key = Some(key.to_owned());
        let went = [Went { key, from, until }];
        assert_eq!(
            went_while_banned(&went, &bans).len(),
            usize::from(is_fault),
            "{went:?}"
        );
    }
}

#[test]
fn a_yes_explains_no_call_of_another_user_and_a_once_only_yes_none_of_another_session() {
    let went = |user, session, outcome| Action::Call {
        call: Call {
            user,
            session,
            ..CALL
        },
        key: None,
        outcome: Some(outcome),
        decision: None,
    };
    let picked_up = || Outcome::PickedUpYes {
        ask: ASK.into(),
        replayed: false,
    };
    let standing = || {
        Story::of_an_ask_that_ends("answered")
            .then(answer(true, true))
            .but(|it| it.approvals.extend([APPROVAL.to_owned()]))
    };
    let unwarranted = [Fault::WentWithoutAYes];
    for user in [Some(2), None] {
        approved_once()
            .then(went(user, CALL.session, picked_up()))
            .shows(&unwarranted);
        standing()
            .then(went(user, CALL.session, Outcome::Passed))
            .shows(&unwarranted);
    }
    approved_once()
        .then(went(CALL.user, Some(2), picked_up()))
        .shows(&unwarranted);
    standing()
        .then(went(CALL.user, Some(2), Outcome::Passed))
        .shows(&[]);
}
