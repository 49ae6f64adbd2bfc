//! Talking to the person at the terminal, and running other programs for them.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::client::argv::to_shell;
use crate::domain::base::text::shorten;

/// Prints a paragraph. If the reader has gone, the work still finishes.
pub(super) fn say(text: impl Display) {
    let _ = writeln!(io::stdout(), "{text}\n");
}

/// `None` if nobody is there to answer. Enter alone means yes.
pub(super) fn ask(question: &str) -> Option<bool> {
    io::stdin().is_terminal().then_some(())?;
    loop {
        write!(io::stdout(), "{question} [Y/n] ").ok()?;
        io::stdout().flush().ok()?;
        let line = io::stdin().lines().next()?.ok()?;
        match line.trim().to_lowercase().as_str() {
            "" | "y" | "yes" => return Some(true),
            "n" | "no" => return Some(false),
            _ => {}
        }
    }
}

/// What the command printed, if it succeeded.
pub(super) fn run(argv: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new(argv[0]);
    let output = command.args(&argv[1..]).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", argv[0]))?;
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        to_shell(argv),
        shorten(&String::from_utf8_lossy(&output.stderr), 500)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
