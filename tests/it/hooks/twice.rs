//! A hook that is installed both for the user and for the project acts as one.

use askfirst::client::hook::Harness::{self, ClaudeCode, Cursor};
use serde_json::Value;
use tokio::process::Child;

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Said, bytes, feed, text};

/// Installs the user's hook and the project's with these waits, and gives their commands.
async fn install(desk: &Desk, harness: Harness, waits: [&str; 2]) -> Vec<String> {
    let mut commands = Vec::new();
    for (wait, place) in waits.into_iter().zip([&[][..], &["--project"]]) {
        let install = ["hook", "install", harness.as_str(), "--wait", wait];
        let output = desk.askfirst(&[&install[..], place].concat()).await;
        commands.push(text(&output.stdout).lines().nth(1).unwrap().to_owned());
    }
    commands
}

async fn start(desk: &Desk, command: &str, event: &Value) -> Child {
    feed(
        desk.command("sh", &["-c", command]).spawn().unwrap(),
        &bytes(event),
    )
    .await
}

#[tokio::test]
async fn side_by_side_they_make_one_ask_and_both_follow_its_answer() {
    for harness in [ClaudeCode, Cursor] {
        let desk = Desk::new().await;
        let commands = install(&desk, harness, ["600", "600"]).await;
        let event = desk.shell(harness, "make");
        for is_yes in [true, true, false] {
            let hooks = [
                start(&desk, &commands[0], &event).await,
                start(&desk, &commands[1], &event).await,
            ];
            let ask = desk.held_ask().await;
            if is_yes {
                desk.app.owner.approves_once(&ask).await;
            } else {
                desk.app.owner.declines(&ask).await;
            }
            for hook in hooks {
                let said = Said::by(harness, hook).await;
                match is_yes {
                    true => said.allows(),
                    false => said.blocks_for("denied by user"),
                }
            }
        }
        assert_eq!(desk.records().await.len(), 3);
    }
}

#[tokio::test]
async fn one_after_the_other_a_yes_lets_one_call_through_both() {
    let desk = Desk::new().await;
    let commands = install(&desk, Cursor, ["0", "0"]).await;
    let event = desk.shell(Cursor, "make");
    let run = async |at: usize| Said::by(Cursor, start(&desk, &commands[at], &event).await).await;
    let ask = run(0).await.asks();
    assert_eq!(run(1).await.asks(), ask);
    desk.app.owner.approves_once(&ask).await;
    run(1).await.allows();
    run(0).await.allows();
    assert_ne!(run(0).await.asks(), ask);
}

#[tokio::test]
async fn when_the_shorter_wait_ends_the_yes_is_left_for_the_retry() {
    let desk = Desk::new().await;
    let commands = install(&desk, ClaudeCode, ["600", "3"]).await;
    let event = desk.shell(ClaudeCode, "make");
    let patient = start(&desk, &commands[0], &event).await;
    let ask = desk.held_ask().await;
    let hasty = start(&desk, &commands[1], &event).await;
    Said::by(ClaudeCode, hasty).await.blocks();
    Said::by(ClaudeCode, patient).await.blocks();

    desk.app.owner.approves_once(&ask).await;
    for command in &commands {
        Said::by(ClaudeCode, start(&desk, command, &event).await)
            .await
            .allows();
    }
}
