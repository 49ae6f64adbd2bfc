//! What holds of the gate for any rules and any call.

use std::sync::{Arc, LazyLock};

use askfirst::domain::accounts::agent::Mode;
use askfirst::domain::asks::cause::Cause;
use askfirst::domain::asks::offers::Previews;
use askfirst::domain::base::json::Json;
use askfirst::domain::base::time::Timestamp;
use askfirst::domain::call::analysed::AnalysedCall;
use askfirst::domain::call::{Action, Call, ShellCall, ToolCall};
use askfirst::domain::policy::Policy;
use askfirst::domain::policy::gate::{Judgement, Situation, decide};
use askfirst::domain::policy::outcome::Status;
use askfirst::domain::policy::rules::{Entry, RuleLists, Rules};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::gate::{entry, labelled, with};

static COMMANDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    labelled::commands()
        .into_iter()
        .map(|it| it.command)
        .collect()
});

fn command() -> impl Strategy<Value = String> {
    select(&COMMANDS[..])
}

fn shell(command: &str) -> AnalysedCall {
    AnalysedCall::new(Call::new(Action::Shell(ShellCall {
        command: command.to_owned(),
        cwd: Some("/home/dev/app".to_owned()),
    })))
}

fn call() -> impl Strategy<Value = AnalysedCall> {
    let amounts = select(vec![json!(5), json!(500), json!("5"), json!(null)]);
    let urls = vec(
        select(&["https://example.org/", "https://example.net/", "https:x"][..]),
        0..3,
    );
    let tool = (select(&["refund", "fetch", "re*"][..]), amounts, urls).prop_map(
        |(name, amount, urls)| {
            let args = Json::of(&json!({ "amount": amount, "urls": urls })).unwrap();
            AnalysedCall::new(Call::new(Action::Tool(ToolCall::new(
                name.to_owned(),
                args,
            ))))
        },
    );
    prop_oneof![2 => command().prop_map(|command| shell(&command)), 1 => tool]
}

fn any_entry() -> impl Strategy<Value = Entry> {
    let small = json!([{ "arg": "/amount", "op": "lte", "value": 50 }]);
    let globs =
        ["*", "git *", "rm *", "cat *", "ls*", "npm test*"].map(|it| entry("shell", "glob", it));
    let others = [
        entry("shell", "regexp", "(sed|sort|find) .*"),
        entry("shell", "exact", "touch x"),
        entry("tool", "glob", "re*"),
        with(entry("tool", "exact", "refund"), "when", small),
        with(entry("tool", "glob", "*"), "host", "example.org"),
    ];
    let entries = globs.iter().chain(&others);
    select(
        entries
            .map(|it| serde_json::from_str(&it.to_string()).unwrap())
            .collect::<Vec<Entry>>(),
    )
}

fn lists() -> impl Strategy<Value = RuleLists> {
    (
        vec(any_entry(), 0..4),
        vec(any_entry(), 0..2),
        vec(any_entry(), 0..2),
    )
        .prop_map(|(allow, deny, escalate)| RuleLists {
            packs: None,
            allow,
            deny,
            escalate,
        })
}

fn policy(mode: Mode, lists: RuleLists) -> Policy {
    let rules = [Arc::default(), Arc::new(Rules::compile(lists).unwrap())];
    Policy::new(mode, true, rules, Vec::new(), Vec::new()).unwrap()
}

fn status(policy: &Policy, call: &AnalysedCall) -> Status {
    let situation = Situation::at(Timestamp(0));
    match decide(call, policy, situation) {
        Judgement::Final(outcome) => outcome.status,
        _ => Status::AwaitingApproval,
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 128,
        ..Config::default()
    })]

    #[test]
    fn adding_a_deny_rule_only_ever_stops_more(
        mode in select(Mode::ALL),
        mut lists in lists(),
        added in any_entry(),
        calls in vec(call(), 8),
    ) {
        let before = policy(mode, lists.clone());
        lists.deny.push(added);
        let after = policy(mode, lists);
        for call in &calls {
            let (was, is) = (status(&before, call), status(&after, call));
            prop_assert!(is == was || is == Status::Declined || was == Status::Approved);
        }
    }

    #[test]
    fn an_unapproved_command_joined_to_an_approved_one_is_never_approved(
        mut lists in lists(),
        commands in vec(command(), 24),
        joint in select(&["; ", " && ", " || ", " | ", " & ", "\n"][..]),
    ) {
        lists.allow.extend(serde_json::from_value::<Entry>(entry("shell", "glob", "npm test*")));
        let policy = policy(Mode::Manual, lists);
        let approves = |command: &str| status(&policy, &shell(command)) == Status::Approved;
        // Joining makes these into other commands: a comment swallows the joint, a line break
        // finishes `a &&`, and a `cd` changes what the other half names. After a pipe, `rg`
        // searches its input and no files.
        let whole = (commands.iter())
            .filter(|it| !it.contains('#') && !it.ends_with("&&") && !it.starts_with("cd") && !it.starts_with("rg"));
        let (approved, unapproved): (Vec<_>, Vec<_>) = whole.partition(|it| approves(it));
        for (yes, no) in approved.into_iter().zip(unapproved) {
            for joined in [format!("{yes}{joint}{no}"), format!("{no}{joint}{yes}")] {
                prop_assert!(!approves(&joined), "{joined:?}");
            }
        }
    }

    #[test]
    fn an_offer_matches_the_call_that_it_was_offered_for(call in call()) {
        prop_assume!(call.shell.as_ref().is_none_or(|shell| shell.floor().is_none()));
        let Previews { grant, deny, .. } = Previews::of(&call, &Cause::Uncovered);
        if let Some(grant) = grant {
            let granted = policy(Mode::Manual, RuleLists { allow: vec![grant], ..RuleLists::default() });
            prop_assert!(granted.allowance(&call, Timestamp(0)).is_some());
        }
        if let Some(deny) = deny {
            let denied = policy(Mode::Bypass, RuleLists { deny: vec![deny], ..RuleLists::default() });
            prop_assert_eq!(status(&denied, &call), Status::Declined);
        }
    }
}
