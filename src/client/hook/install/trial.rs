//! Tries an installed hook the way its harness will run it.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::Shell;
use crate::client::hook::{Harness, Phase, check};
use crate::domain::base::text::shorten;

/// Where the harnesses read the reason for a block.
const REASONS: [&str; 3] = [
    "/hookSpecificOutput/permissionDecisionReason",
    "/reason",
    "/agent_message",
];

/// What a hook that ran did with the trial call.
#[derive(Debug)]
pub enum Trial {
    /// It reached the server with its key.
    Passed,
    /// It could not, and gave this cause.
    Blocks(String),
}

/// Runs `line` on a call that leaves no record. An error means that it gave no ruling, so a harness
/// would let tools run unchecked.
pub fn try_hook(harness: Harness, shell: Shell, line: &str) -> anyhow::Result<Trial> {
    let event = json!({
        "hook_event_name": harness.events(Phase::Before).last(),
        "tool_name": check::TOOL,
        "tool_input": {},
    });
    let mut command = shell.running(line);
    // The harness may not have this terminal's variables.
    let names = std::env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"ASKFIRST_")) {
        command.env_remove(name);
    }
    let piped = Stdio::piped;
    let hook = command
        .stdin(piped())
        .stdout(piped())
        .stderr(piped())
        .spawn();
    let mut hook =
        hook.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    if let Some(mut stdin) = hook.stdin.take() {
        // A hook that has not read it is found out below.
        let _ = write!(stdin, "{event}");
    }
    let output = hook.wait_with_output()?;
    let said: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    match REASONS.iter().find_map(|at| said.pointer(at)?.as_str()) {
        Some(check::PASSED) => Ok(Trial::Passed),
        Some(reason) => {
            let cause = reason.split_once(": ").map_or(reason, |(_, cause)| cause);
            Ok(Trial::Blocks(cause.to_owned()))
        }
        None => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!(
                "it gave no ruling ({}): {}",
                output.status,
                shorten(complaint.trim(), 300)
            )
        }
    }
}
