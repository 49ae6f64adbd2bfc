//! What the gate makes of budgets, given what has been spent.

use std::sync::Arc;

use askfirst::domain::accounts::agent::Mode;
use askfirst::domain::base::json::Json;
use askfirst::domain::base::time::Timestamp;
use askfirst::domain::call::analysed::AnalysedCall;
use askfirst::domain::call::{Action, Call, ShellCall, ToolCall};
use askfirst::domain::policy::Policy;
use askfirst::domain::policy::findings::Findings;
use askfirst::domain::policy::gate::{Judgement, Situation, decide, still_goes};
use askfirst::domain::policy::outcome::Outcome;
use askfirst::domain::policy::rules::{Entry, Rules};
use askfirst::domain::policy::spending::{Ledger, Spend, Spent, Usage};
use serde_json::{Value, json};

use crate::gate::{entry, with};

const NOW: Timestamp = Timestamp(0);

fn refunds(budget: Value) -> Value {
    with(entry("tool", "exact", "refund"), "budget", budget)
}

fn daily(max: Value) -> Value {
    refunds(json!({ "per": "day", "sum": { "arg": "/cents", "max": max } }))
}

fn refund(cents: &str) -> AnalysedCall {
    let args = Json::parse(&format!(r#"{{"cents":{cents}}}"#)).unwrap();
    AnalysedCall::new(Call::new(Action::Tool(ToolCall::new(
        "refund".to_owned(),
        args,
    ))))
}

/// A policy, and all that its approvals have spent.
struct Books {
    policy: Policy,
    spends: Vec<Spend>,
}

impl Books {
    fn allowing(allow: Value) -> Self {
        let lists = serde_json::from_str(&json!({ "allow": allow }).to_string()).unwrap();
        let rules = [Arc::default(), Arc::new(Rules::compile(lists).unwrap())];
        let policy = Policy::new(Mode::Manual, true, rules, Vec::new(), Vec::new()).unwrap();
        Self {
            policy,
            spends: Vec::new(),
        }
    }

    /// The approval, or why a person is asked.
    fn call(&mut self, call: &AnalysedCall) -> Result<Outcome, String> {
        let spent = self.policy.charges(call, NOW).into_iter().map(|charge| {
            let own = || self.spends.iter().filter(|it| it.account == charge.account);
            let usage = Usage {
                calls: own().map(|it| it.usage.calls).sum(),
                sum: own().map(|it| it.usage.sum).sum(),
            };
            Spent {
                account: charge.account,
                per: charge.per,
                usage,
            }
        });
        let spent: Vec<_> = spent.collect();
        let situation = Situation {
            ledger: Ledger::Spent(&spent),
            ..Situation::at(NOW)
        };
        match decide(call, &self.policy, situation) {
            Judgement::Final(outcome) => {
                self.spends.extend(outcome.spends.clone());
                Ok(*outcome)
            }
            Judgement::Ask(cause) => Err(cause.in_words()),
            other => panic!("{other:?}"),
        }
    }

    fn passes<const N: usize>(&mut self, amounts: [&str; N]) -> [bool; N] {
        amounts.map(|it| self.call(&refund(it)).is_ok())
    }
}

#[test]
fn a_sum_is_exact_and_can_be_reached_but_not_passed() {
    let mut books = Books::allowing(json!([daily(json!(0.3))]));

    let passed = books.passes(["0.1", "0.21", "2e-1", "1e-400", "0"]);

    assert_eq!(passed, [true, false, true, false, true]);
}

#[test]
fn no_other_entry_passes_a_call_that_a_budget_has_no_room_for() {
    let named = with(daily(json!(1000)), "name", "Small refunds");
    let mut books = Books::allowing(json!([entry("tool", "glob", "*"), named]));
    books.call(&refund("700")).unwrap();

    assert_eq!(
        books.call(&refund("400")).unwrap_err(),
        "The budget of “Small refunds” allows up to a total /cents of 1000 in any one day. \
         With 700 used, this call's 400 would exceed it."
    );
    assert_eq!(
        books.passes(["-1", "\"5\"", "null", "[5]", "1e400"]),
        [false; 5]
    );
}

#[test]
fn two_spans_for_the_same_calls_are_both_tested_and_charged_once() {
    let limits = [("hour", 5), ("day", 2)]
        .map(|(per, calls)| refunds(json!({ "per": per, "calls": calls })));
    let mut books = Books::allowing(json!(limits));

    assert_eq!(books.passes(["1", "1", "1"]), [true, true, false]);
}

#[test]
fn a_command_is_charged_for_each_time_that_it_runs_the_program() {
    let budget = json!({ "per": "hour", "calls": 3 });
    let mut books = Books::allowing(json!([with(
        entry("shell", "prefix", "make"),
        "budget",
        budget
    )]));
    let mut passes = |command: &str| {
        let shell = ShellCall {
            command: command.to_owned(),
            cwd: None,
        };
        books
            .call(&AnalysedCall::new(Call::new(Action::Shell(shell))))
            .is_ok()
    };

    assert!(!passes("for n in 1 2 3 4; do make $n; done"));
    assert!(passes("make a && ls && make b"));
    assert!(passes("make"));
    assert!(!passes("timeout 5 make"));
    assert!(passes("ls"));
}

#[test]
fn a_budget_whose_spending_is_not_known_asks() {
    let books = Books::allowing(json!([daily(json!(1000))]));

    assert!(matches!(
        decide(&refund("1"), &books.policy, Situation::at(NOW)),
        Judgement::Ask(_)
    ));
}

#[test]
fn a_repeated_reply_is_neither_tested_nor_charged_again() {
    let mut books = Books::allowing(json!([daily(json!(1000))]));
    let given = books.call(&refund("1000")).unwrap();

    let stored: Outcome = serde_json::from_str(&serde_json::to_string(&given).unwrap()).unwrap();

    assert!(stored.spends.is_empty());
    let call = refund("1000");
    let found = Findings::of(&call, &books.policy, NOW);
    assert!(still_goes(&found, &stored, &call, &books.policy, NOW));
}

#[test]
fn an_account_survives_a_new_name_and_a_new_limit() {
    let account = |entry: Value| {
        serde_json::from_str::<Entry>(&entry.to_string())
            .unwrap()
            .account(None)
    };
    let first = account(daily(json!(1000)));

    assert_eq!(account(with(daily(json!(2000)), "name", "Refunds")), first);
    assert_ne!(
        account(with(daily(json!(1000)), "pattern", "credit")),
        first
    );
}
