//! How long the gate takes to decide a call that needs no rater, among 1,000 rules and every pack.
//!
//! Run it with `cargo bench --bench gate`. A decision is timed from the call, so it includes
//! parsing the command and taking the call's fingerprint.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use askfirst::domain::accounts::agent::Mode;
use askfirst::domain::base::json::Json;
use askfirst::domain::base::time::Timestamp;
use askfirst::domain::call::analysed::AnalysedCall;
use askfirst::domain::call::{Action, Call, ShellCall, ToolCall};
use askfirst::domain::policy::gate::{Judgement, Situation, decide};
use askfirst::domain::policy::rules::Rules;
use askfirst::domain::policy::{Pack, Policy};
use serde_json::{Value, json};

const PROJECT: &str = "/home/dev/app";
const RULES: usize = 1000;
const TARGET: Duration = Duration::from_micros(50);
const LARGEST_COMMAND: usize = 256 * 1024;

fn main() {
    let started = Instant::now();
    let policy = policy();
    println!(
        "{RULES} rules and the packs compiled in {:.1?}\n",
        started.elapsed()
    );

    let mut all = Vec::new();
    for (name, call) in ordinary_calls() {
        let times = measure(&policy, &name, &call, 2001);
        all.extend(times);
    }
    let median = median(&mut all);
    let verdict = if median < TARGET { "met" } else { "missed" };
    println!("\nmedian of all: {median:.1?} (the target of {TARGET:?} is {verdict})\n");

    for unit in [
        "echo one line && ",
        "ls -la src; ",
        "a&&",
        "word ",
        "f=a; cat $f; ",
        "a|",
        "$(",
        "( ",
        ")",
        "\"${",
        "<<a ",
        "cat <<a\n",
    ] {
        let call = shell(&unit.repeat(LARGEST_COMMAND / unit.len()));
        measure(&policy, &format!("256 KiB of {unit:?}"), &call, 3);
    }
}

/// 700 allow, 200 deny and 100 escalate entries, of eight forms in equal shares.
fn policy() -> Policy {
    let entries = |range: std::ops::Range<usize>| range.map(entry).collect::<Vec<_>>();
    let lists = json!({
        "allow": entries(0..700),
        "deny": entries(700..900),
        "escalate": entries(900..RULES),
        "packs": Pack::ALL,
    });
    let lists = serde_json::from_str(&lists.to_string()).expect("the rules are well formed");
    Pack::ALL.iter().for_each(|pack| _ = pack.rules());
    let rules = Arc::new(Rules::compile(lists).expect("the rules compile"));
    Policy::new(
        Mode::Manual,
        true,
        [Arc::default(), rules],
        Vec::new(),
        Vec::new(),
    )
    .expect("there are no standing answers to refuse")
}

fn entry(n: usize) -> Value {
    let of = |kind, matcher, pattern: String| json!({ "type": kind, "matcher": matcher, "pattern": pattern });
    let with = |mut entry: Value, field: &str, value| {
        entry[field] = value;
        entry
    };
    let limit = json!([{ "arg": "/amount", "op": "lte", "value": 5000 }]);
    match n % 8 {
        0 => of("shell", "exact", format!("make target{n}")),
        1 => of("shell", "glob", format!("npm run task{n} *")),
        2 => of(
            "shell",
            "regexp",
            format!(r"cargo (test|check) -p crate{n}( --\w+)*"),
        ),
        3 => of("shell", "glob", format!("* --profile=p{n} *")),
        4 => with(
            of("tool", "glob", format!("vendor{n}__refund*")),
            "when",
            limit,
        ),
        5 => with(
            of("tool", "exact", format!("fetch{n}")),
            "host",
            json!("docs.example.org"),
        ),
        6 => of("tool", "regexp", format!("vendor{n}__(get|list)_.+")),
        _ => with(
            of("mcpTool", "glob", "read_*".to_owned()),
            "server",
            json!(format!("server{n}")),
        ),
    }
}

fn ordinary_calls() -> Vec<(String, Call)> {
    let commands = [
        "git status",
        "grep -rn TODO src | head -20",
        "make target8",
        "cd web && npm run task9 -- --watch 2>&1",
        "sudo make target704",
        "cargo test -p crate906",
        "git commit -m \"$(cat message.txt)\"",
        "touch notes.txt",
        "cargo test --workspace 2>&1 | tail -20",
        "git commit -m \"$(cat <<'END'\nMend the parser\nEND\n)\"",
        "git push origin main",
        "git push origin main -f",
        "rm -rf /",
    ];
    let tools = [
        ("vendor4__refund", r#"{"order": 42, "amount": 1200}"#),
        ("fetch5", r#"{"url": "https://docs.example.org/guide"}"#),
        (
            "send_email",
            r#"{"to": "team@example.org", "body": "Hello"}"#,
        ),
    ];
    let commands = commands.map(|command| (command.to_owned(), shell(command)));
    let tools = tools.map(|(name, args)| {
        let args = Json::parse(args).expect("the arguments are JSON");
        let call = Call::new(Action::Tool(ToolCall::new(name.to_owned(), args)));
        (format!("tool {name}"), call)
    });
    let file = format!("{PROJECT}/src/main.rs");
    let args = Json::of(&json!({ "file_path": file })).expect("the arguments are JSON");
    let edit = Call::new(Action::Tool(ToolCall {
        files: vec![file],
        project: Some(PROJECT.to_owned()),
        ..ToolCall::new("Edit".to_owned(), args)
    }));
    let edit = ("tool Edit".to_owned(), edit);
    commands.into_iter().chain(tools).chain([edit]).collect()
}

fn shell(command: &str) -> Call {
    let shell = ShellCall {
        command: command.to_owned(),
        cwd: Some(PROJECT.to_owned()),
    };
    Call {
        shell_project: Some(PROJECT.to_owned()),
        ..Call::new(Action::Shell(shell))
    }
}

/// Decides `call` so many `times`, prints the median, and returns every time.
fn measure(policy: &Policy, name: &str, call: &Call, times: usize) -> Vec<Duration> {
    let mut decided = "";
    let mut times: Vec<_> = (0..times)
        .map(|_| {
            let call = call.clone();
            let started = Instant::now();
            decided = black_box(decision(policy, black_box(call)));
            started.elapsed()
        })
        .collect();
    println!("{:>10.1?}  {decided:<9} {name}", median(&mut times));
    times
}

fn decision(policy: &Policy, call: Call) -> &'static str {
    let situation = Situation::at(Timestamp(0));
    match decide(&AnalysedCall::new(call), policy, situation) {
        Judgement::Final(outcome) => outcome.status.as_str(),
        _ => "asked",
    }
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}
