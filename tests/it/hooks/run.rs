//! `askfirst run`.

use std::os::unix::process::ExitStatusExt;
use std::process::Output;

use askfirst::client::argv::to_shell;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr};

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, feed, linked_ask, text};
use crate::support::TestApp;
use crate::support::scripted::{Reply, ScriptedRater};

/// A run that has printed its link.
struct Waiting {
    child: Child,
    stderr: Lines<BufReader<ChildStderr>>,
    ask: String,
}

impl Waiting {
    async fn for_a_tap(desk: &Desk, command: &[&str]) -> Self {
        let mut child = desk.start(&[&["run", "--"], command].concat());
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
        let ask = linked_ask(&stderr.next_line().await.unwrap().unwrap());
        Self { child, stderr, ask }
    }

    async fn says(&mut self, words: &str) {
        let line = self.stderr.next_line().await.unwrap().unwrap();
        assert!(line.contains(words), "no {words:?} in: {line}");
    }

    async fn ends(self) -> Output {
        self.child.wait_with_output().await.unwrap()
    }
}

async fn approved(desk: &Desk, command: &[&str]) -> Output {
    let run = Waiting::for_a_tap(desk, command).await;
    desk.app.owner.approves(&run.ask).await;
    run.ends().await
}

#[tokio::test]
async fn a_read_runs_at_once_with_its_own_input_and_output() {
    let desk = Desk::new().await;
    let child = feed(desk.start(&["run", "--", "cat"]), b"through").await;
    let output = child.wait_with_output().await.unwrap();
    assert!(output.status.success());
    assert_eq!(
        (text(&output.stdout), text(&output.stderr)),
        ("through", "")
    );
}

#[tokio::test]
async fn a_write_waits_for_a_tap_on_its_link() {
    let desk = Desk::new().await;
    let run = Waiting::for_a_tap(&desk, &["touch", "x"]).await;
    desk.app.until_held(&run.ask).await;
    let card = desk.app.owner.get(&format!("/v1/asks/{}", run.ask)).await;
    assert_eq!(
        (&card["command"], &card["cwd"]),
        (&json!("touch x"), &json!(desk.project))
    );
    assert!(!desk.project.join("x").exists());

    desk.app.owner.approves(&run.ask).await;
    assert!(run.ends().await.status.success());
    assert!(desk.project.join("x").exists());
}

#[tokio::test]
async fn what_the_rater_rejects_twice_reaches_a_person_on_the_third_try() {
    let rater = ScriptedRater::start().await;
    let desk = Desk::at(TestApp::start_with(|it| it.rater = Some(rater.config())).await).await;
    let auto = json!({ "mode": "auto" });
    desk.app
        .owner
        .patch(&desk.agent.path(""), auto)
        .await
        .expect(200);
    (0..3).for_each(|_| rater.will(Reply::verdict("destructive")));
    for _ in 0..2 {
        let output = desk.askfirst(&["run", "--", "touch", "x"]).await;
        assert_eq!(output.status.code(), Some(77));
        assert!(text(&output.stderr).contains("rejected: "), "{output:?}");
    }

    let run = Waiting::for_a_tap(&desk, &["touch", "x"]).await;
    let card = desk.app.owner.get(&format!("/v1/asks/{}", run.ask)).await;
    assert_eq!(card["negotiation_attempts"], 3, "{}", card.text);
    assert!(!desk.project.join("x").exists());
    desk.app.owner.approves(&run.ask).await;
    assert!(run.ends().await.status.success());
}

#[tokio::test]
async fn a_no_runs_nothing_and_its_note_cannot_drive_the_terminal() {
    let desk = Desk::new().await;
    let mut run = Waiting::for_a_tap(&desk, &["touch", "x"]).await;
    let no = json!({ "decision": "decline", "note": "Not\u{1b}[2J now" });
    desk.app.owner.answers(&run.ask, no).await.expect(200);
    run.says(r"Not\u001B[2J now").await;
    assert_eq!(run.ends().await.status.code(), Some(77));
    assert!(!desk.project.join("x").exists());
}

#[tokio::test]
async fn unattended_and_unreachable_run_nothing() {
    let desk = Desk::new().await;
    let output = desk
        .askfirst(&["run", "--unattended", "--", "touch", "x"])
        .await;
    assert_eq!(output.status.code(), Some(77));
    assert!(desk.app.owner.open_asks().await.is_empty());

    let output = desk
        .askfirst(&["run", "--key", "afk_wrong", "--", "touch", "x"])
        .await;
    assert_eq!(output.status.code(), Some(125));
    assert!(text(&output.stderr).contains("HTTP 401"));
    assert!(!desk.project.join("x").exists());
}

#[tokio::test]
async fn the_status_and_the_signal_are_the_commands_own() {
    let desk = Desk::new().await;
    assert_eq!(
        approved(&desk, &["sh", "-c", "touch x; exit 3"])
            .await
            .status
            .code(),
        Some(3)
    );
    assert_eq!(
        approved(&desk, &["sh", "-c", "kill $$"])
            .await
            .status
            .signal(),
        Some(15)
    );
    assert_eq!(
        approved(&desk, &["./missing"]).await.status.code(),
        Some(127)
    );
    assert_eq!(approved(&desk, &["./x"]).await.status.code(), Some(126));
}

#[tokio::test]
async fn a_signal_sent_to_run_reaches_the_command() {
    let desk = Desk::in_bypass().await;
    let script = "trap 'exit 7' TERM INT HUP; echo ready; while :; do sleep 0.05; done";
    for (signal, status) in [
        ("TERM", Some(7)),
        ("INT", Some(7)),
        ("HUP", Some(7)),
        ("KILL", None),
    ] {
        let mut run = desk.start(&["run", "--", "sh", "-c", &format!("sleep 0.2; {script}")]);
        let mut stdout = BufReader::new(run.stdout.take().unwrap()).lines();
        assert_eq!(stdout.next_line().await.unwrap().unwrap(), "ready");
        desk.signal(&run, signal).await;
        assert_eq!(run.wait().await.unwrap().code(), status);
        // Its output ends only when the command has.
        assert_eq!(stdout.next_line().await.unwrap(), None);
    }
}

#[tokio::test]
async fn the_command_is_given_neither_the_key_nor_a_personal_token() {
    let mut desk = Desk::new().await;
    let token = desk.app.owner.key.clone();
    desk.machine.variables.push(("ASKFIRST_TOKEN", token));
    let output = approved(&desk, &["env"]).await;
    assert!(text(&output.stdout).contains("ASKFIRST_URL="));
    assert!(!text(&output.stdout).contains(&desk.agent.key));
    assert!(!text(&output.stdout).contains(&desk.app.owner.key));
}

#[tokio::test]
async fn an_interruption_cancels_the_ask() {
    let desk = Desk::new().await;
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let mut run = Waiting::for_a_tap(&desk, &["touch", "x"]).await;
        desk.signal(&run.child, signal).await;
        run.says("its ask is cancelled").await;
        assert_eq!(desk.app.owner.state_of(&run.ask).await, "closed");
        assert_eq!(run.ends().await.status.code(), Some(status));
    }
    assert!(!desk.project.join("x").exists());
}

#[tokio::test]
async fn it_waits_while_the_server_is_away() {
    let mut desk = Desk::new().await;
    let mut run = Waiting::for_a_tap(&desk, &["touch", "x"]).await;
    desk.app.stop().await;
    run.says("trying again").await;
    desk.app.restart().await;
    desk.app.owner.approves(&run.ask).await;
    assert!(run.ends().await.status.success());
}

#[tokio::test]
async fn a_shell_reads_the_shown_text_as_the_very_same_arguments() {
    let syntax = [
        " ", "'", "\"", "\\", "$a", "`a`", "*", "~", "=", ":", "{a,b}", "#", "!", ";", "\n", "é",
        "a", "",
    ];
    let words = syntax
        .iter()
        .flat_map(|a| syntax.map(|b| [format!("{a}{b}"), format!("x={a}{b}")]));
    let words: Vec<String> = words.flatten().collect();
    let argv = [&["printf".to_owned(), r"%s\0".to_owned()], &words[..]].concat();
    let machine = Machine::new();
    for shell in ["sh", "bash"] {
        let output = machine
            .command(shell, &["-c", &to_shell(&argv)])
            .output()
            .await
            .unwrap();
        assert_eq!(
            text(&output.stdout)
                .split_terminator('\0')
                .collect::<Vec<_>>(),
            words
        );
    }
}

#[tokio::test]
async fn a_pause_ends_the_wait_at_once_and_nothing_runs() {
    let desk = Desk::new().await;
    let mut run = Waiting::for_a_tap(&desk, &["touch", "made"]).await;
    let pause = json!({ "paused": true });
    desk.app
        .owner
        .patch("/v1/settings", pause)
        .await
        .expect(200);
    run.says("paused").await;
    assert!(!run.ends().await.status.success());
    assert!(!std::path::Path::new(&desk.path("made")).exists());
}
