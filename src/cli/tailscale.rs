//! `tailscale serve`, which gives the server an https address that only the person's tailnet reaches.

use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::terminal::{run, say};

const STOP: [&str; 4] = ["tailscale", "serve", "--https=443", "off"];

/// This machine's address in its tailnet, if Tailscale is running.
pub(super) fn address() -> Option<String> {
    let status: Value =
        serde_json::from_str(&run(&["tailscale", "status", "--json"]).ok()?).ok()?;
    let name = status["Self"]["DNSName"].as_str()?.trim_end_matches('.');
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
    let is_up = status["BackendState"] == "Running";
    (is_up && !name.is_empty() && name.chars().all(is_name)).then(|| format!("https://{name}"))
}

/// Refuses to take the place of anything else that Tailscale serves there.
pub(super) fn serve(port: u16) -> anyhow::Result<()> {
    let target = format!("http://127.0.0.1:{port}");
    let served = run(&["tailscale", "serve", "status", "--json"]).unwrap_or_default();
    let is_taken =
        serde_json::from_str::<Value>(&served).is_ok_and(|it| it["TCP"]["443"].is_object());
    ensure!(
        !is_taken || served.contains(&format!("\"{target}\"")),
        "Tailscale already serves something else on port 443, which was left as it is"
    );
    // It may print a link at which the tailnet's admin must turn https on, and wait for that.
    let mut command = Command::new("tailscale");
    let status = command
        .args(["serve", "--bg", "--https=443", &target])
        .status();
    let status = status.context("cannot run tailscale")?;
    ensure!(
        status.success(),
        "`tailscale serve` failed, as it says above"
    );
    Ok(())
}

pub(super) fn stop_serving() {
    say(match run(&STOP) {
        Ok(_) => "Tailscale no longer serves askfirst.".to_owned(),
        Err(why) => format!("Warning: Tailscale may still serve askfirst's port: {why:#}"),
    });
}
