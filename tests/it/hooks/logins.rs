//! `askfirst login`, `logout` and `status`, and the hooks that use a login.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use askfirst::client::hook::Harness::ClaudeCode;
use askfirst::domain::base::time::MINUTE;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::hooks::machine::{Machine, PROGRAM, Said, bytes, feed, text};
use crate::support::{Browser, Caller, Page, TestApp, TestPerson, shell};

/// Runs the command until it shows its code.
async fn start_login(machine: &Machine, args: &[&str]) -> (Child, String) {
    let mut login = machine.start(args);
    let mut lines = BufReader::new(login.stdout.as_mut().unwrap()).lines();
    while lines.next_line().await.unwrap().unwrap() != "and type the code" {}
    let code = lines.next_line().await.unwrap().unwrap();
    drop(lines);
    (login, code.trim().to_owned())
}

async fn enter(browser: &Browser, code: &str) -> Page {
    browser
        .open("/device")
        .await
        .fill("code", code)
        .press("Continue")
        .await
}

async fn log_in(machine: &Machine, app: &TestApp, person: &TestPerson) -> Caller {
    let (login, code) = start_login(machine, &["login", "--url", &app.url]).await;
    let typed = format!(" {} ", code.to_lowercase().replace('-', " "));
    let page = enter(&app.browser(person).await, &typed).await;
    page.assert_shows("127.0.0.1")
        .press("Allow this machine")
        .await
        .assert_shows("is allowed");
    let printed = succeeded(login.wait_with_output().await.unwrap());
    assert!(
        printed.contains(&person.email) && !printed.contains("afk_"),
        "{printed}"
    );
    let file = printed
        .split_once("key is in ")
        .unwrap()
        .1
        .split_once(", which")
        .unwrap()
        .0;
    assert_eq!(
        fs::metadata(file).unwrap().permissions().mode() & 0o777,
        0o600
    );
    let logins: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    Caller::new(&app.url, logins.last().unwrap()["key"].as_str().unwrap())
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    text(&output.stdout).to_owned()
}

async fn agent_of(key: &Caller) -> String {
    key.get("/v1/agent/status")
        .await
        .expect(200)
        .string("/agent_id")
}

/// Runs the hook that is installed in `file`, as Claude Code would.
async fn run_installed(machine: &Machine, file: &str, event: &Value) -> Said {
    let settings: Value =
        serde_json::from_slice(&fs::read(machine.home.join(file)).unwrap()).unwrap();
    let command = settings
        .pointer("/hooks/PreToolUse/0/hooks/0/command")
        .unwrap();
    let hook = machine
        .command("sh", &["-c", command.as_str().unwrap()])
        .spawn()
        .unwrap();
    Said::by(ClaudeCode, feed(hook, &bytes(event)).await).await
}

#[tokio::test]
async fn a_login_gives_the_machine_an_agent_of_its_own_which_every_command_then_uses() {
    let (app, machine) = (TestApp::start().await, Machine::new());
    assert!(text(&machine.askfirst(&["status"]).await.stdout).contains("Nobody is logged in"));
    let key = log_in(&machine, &app, &app.owner).await;
    key.get("/v1/asks").await.expect(403);
    let ask = machine
        .hook(ClaudeCode, &machine.shell(ClaudeCode, "make"))
        .await
        .asks();
    let status = succeeded(machine.askfirst(&["status"]).await);
    for part in [
        &*app.url,
        "owner@example.org",
        "None is installed",
        "in project",
        &ask,
    ] {
        assert!(status.contains(part), "no {part} in: {status}");
    }

    let again = log_in(&machine, &app, &app.owner).await;
    let namesake = log_in(&Machine::new(), &app, &app.owner).await;
    assert_eq!(agent_of(&key).await, agent_of(&again).await);
    assert_ne!(agent_of(&key).await, agent_of(&namesake).await);
    assert_eq!(namesake.get("/v1/agent/status").await["waiting"], json!([]));
    let name = key.get("/v1/agent/status").await.string("/agent_name");
    assert_eq!(
        namesake.get("/v1/agent/status").await["agent_name"],
        format!("{name}-2")
    );

    succeeded(machine.askfirst(&["logout"]).await);
    again.get("/v1/agent/status").await.expect(401);
    assert!(!machine.askfirst(&["status"]).await.status.success());
}

#[tokio::test]
async fn a_code_that_is_refused_used_or_expired_gives_no_key_and_says_why() {
    let (app, machine) = (TestApp::start().await, Machine::new());
    let (browser, args) = (app.browser(&app.owner).await, ["login", "--url", &app.url]);
    let (login, code) = start_login(&machine, &args).await;
    browser
        .open(&format!("/device?code={code}"))
        .await
        .assert_lacks("Allow this machine");
    enter(&browser, &code).await.press("Refuse").await;
    assert!(text(&login.wait_with_output().await.unwrap().stderr).contains("was refused"));
    enter(&browser, &code)
        .await
        .assert_status(422)
        .assert_shows("has been refused");

    let (login, code) = start_login(&machine, &args).await;
    let page = enter(&browser, &code).await;
    app.advance(15 * MINUTE).await;
    page.press("Allow this machine")
        .await
        .assert_status(422)
        .assert_shows("has expired");
    assert!(text(&login.wait_with_output().await.unwrap().stderr).contains("expired"));
    assert_eq!(app.owner.get("/v1/agents").await["agents"], json!([]));

    let begun = browser
        .post("/device/code", &[("machine_name", "<b>laptop")])
        .await;
    let codes: Value = serde_json::from_str(&begun.html).unwrap();
    let page = enter(&browser, codes["user_code"].as_str().unwrap()).await;
    page.assert_shows("<b>laptop")
        .press("Allow this machine")
        .await
        .assert_status(200);
    page.press("Allow this machine")
        .await
        .assert_shows("That code has been used.");
    let poll = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
        ("device_code", codes["device_code"].as_str().unwrap()),
    ];
    let (one, other) = tokio::join!(
        browser.post("/device/token", &poll),
        browser.post("/device/token", &poll)
    );
    assert_eq!(one.status + other.status, 200 + 400);
}

#[tokio::test]
async fn guessing_codes_and_starting_logins_are_limited_across_replicas() {
    let app = TestApp::start_with(|it| it.limits.sign_in_attempts = 2).await;
    let (browser, replica) = (app.browser(&app.owner).await, app.replica().await);
    for _ in 0..2 {
        enter(&browser, "BBBB-BBBB")
            .await
            .assert_shows("is not one that a machine is showing");
    }
    enter(&browser.at(&replica.url), "BBBB-BBBB")
        .await
        .assert_status(429);
    let name = [("machine_name", "laptop")];
    for _ in 0..10 {
        browser.post("/device/code", &name).await.assert_status(200);
    }
    browser
        .at(&replica.url)
        .post("/device/code", &name)
        .await
        .assert_status(429);
}

#[tokio::test]
async fn suspending_a_person_stops_the_keys_of_their_logins_and_no_other() {
    let app = TestApp::start().await;
    let kim = app.member("kim@example.org").await;
    let key = log_in(&Machine::new(), &app, &kim).await;
    let shared = kim.makes_agent(json!({ "name": "billing" })).await;
    let call = json!({ "kind": "shell", "command": "make", "wait": 0 });
    let ask = key.post("/v1/asks", call).await.ask_id();
    let suspend = async |suspended: bool| {
        let change = app.owner.patch(
            "/v1/people/kim@example.org",
            json!({ "suspended": suspended }),
        );
        change.await.expect(200);
    };
    let pickup = format!("/v1/asks/{ask}/pickup");
    let (held, ()) = tokio::join!(key.post(&pickup, json!({ "wait": 300 })), async {
        app.until_held(&ask).await;
        suspend(true).await;
    });
    held.expect(401);
    key.get("/v1/agent/status").await.expect(401);
    shared.asks(&shell("make")).await;
    suspend(false).await;
    agent_of(&key).await;
}

#[tokio::test]
async fn a_later_login_never_moves_an_installed_hook() {
    let (work, other, machine) = (
        TestApp::start().await,
        TestApp::start().await,
        Machine::new(),
    );
    let install = ["hook", "install", "claude-code", "--wait", "0"];
    log_in(&machine, &work, &work.owner).await;
    succeeded(machine.askfirst(&install).await);
    log_in(&machine, &other, &other.owner).await;
    succeeded(machine.askfirst(&install).await);
    let event = machine.shell(ClaudeCode, "make");
    let ask = run_installed(&machine, ".claude/settings.json", &event)
        .await
        .asks();
    assert_eq!(work.owner.state_of(&ask).await, "open");

    for command in ["status", "doctor"] {
        let output = machine.askfirst(&[command]).await;
        let notice = format!("asks another server, {}", work.url);
        assert!(text(&output.stdout).contains(&notice), "{output:?}");
    }

    succeeded(machine.askfirst(&["logout", "--url", &work.url]).await);
    log_in(&machine, &work, &work.owner).await;
    succeeded(machine.askfirst(&install).await);
    assert_eq!(
        run_installed(&machine, ".claude/settings.json", &event)
            .await
            .asks(),
        ask
    );

    let moved = [&install[..], &["--url", &other.url]].concat();
    let printed = succeeded(machine.askfirst(&moved).await);
    assert!(printed.contains(&format!("no longer asks {}", work.url)));
}

#[tokio::test]
async fn a_managed_hook_holds_nothing_personal_and_blocks_until_its_own_server_has_a_login() {
    let (work, other, mut machine) = (
        TestApp::start().await,
        TestApp::start().await,
        Machine::new(),
    );
    let (file, stray) = (machine.home.join("managed.json"), work.agent("stray").await);
    machine.variables = vec![("ASKFIRST_KEY", stray.key.clone())];
    let path = file.to_str().unwrap();
    let install = [
        "hook",
        "install",
        "claude-code",
        "--managed",
        "--settings",
        path,
        "--program",
        PROGRAM,
    ];
    assert!(text(&machine.askfirst(&install).await.stderr).contains("give --url"));
    succeeded(
        machine
            .askfirst(&[&install[..], &["--url", &work.url, "--wait", "0"]].concat())
            .await,
    );
    let written = fs::read_to_string(&file).unwrap();
    assert!(
        !written.contains("my home") && !written.contains("key"),
        "{written}"
    );
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o044,
        0o044
    );

    log_in(&machine, &other, &other.owner).await;
    machine.variables.push(("ASKFIRST_URL", other.url.clone()));
    let event = machine.shell(ClaudeCode, "make");
    let advice = format!("askfirst login --url {}", work.url);
    run_installed(&machine, "managed.json", &event)
        .await
        .blocks_for(&advice);
    let key = log_in(&machine, &work, &work.owner).await;
    let ask = run_installed(&machine, "managed.json", &event).await.asks();
    assert_eq!(key.get("/v1/agent/status").await["waiting"][0]["id"], ask);
}

#[tokio::test]
async fn setup_joins_a_server_offers_the_pack_and_leaves_unreadable_settings_alone() {
    let (app, mut machine) = (TestApp::start().await, Machine::new());
    // No harness and no service manager is on this PATH.
    let programs = machine.home.join("bin");
    fs::create_dir(&programs).unwrap();
    std::os::unix::fs::symlink("/bin/sh", programs.join("sh")).unwrap();
    machine.variables = vec![("PATH", programs.display().to_string())];
    let claude = machine.put(".claude/settings.json", "{\n  \"theme\": \"dark\"\n}\n");
    let (codex, gemini) = (
        machine.put(".codex/hooks.json", "{ broken"),
        machine.put(".gemini/settings.json", "{}"),
    );

    let (setup, code) = start_login(&machine, &["setup", "--yes", "--url", &app.url]).await;
    let page = enter(&app.browser(&app.owner).await, &code)
        .await
        .fill("coding", "on");
    page.press("Allow this machine")
        .await
        .assert_shows("The coding pack is on");
    let output = setup.wait_with_output().await.unwrap();
    assert!(text(&output.stdout).contains("Codex CLI is not hooked") && !output.status.success());
    assert!(text(&output.stdout).contains("A phone cannot open"));
    let doctor = machine.askfirst(&["doctor"]).await;
    assert!(text(&doctor.stdout).contains("not valid JSON") && !doctor.status.success());
    assert_eq!(fs::read_to_string(&codex).unwrap(), "{ broken");
    assert!(fs::read_to_string(&claude).unwrap().contains("--relay"));
    assert!(fs::read_to_string(&gemini).unwrap().contains("hook gemini"));
    let agent = app.owner.get("/v1/agents").await.string("/agents/0/id");
    assert_eq!(
        app.owner.get(&format!("/v1/agents/{agent}/rules")).await["packs"],
        json!(["coding"])
    );

    let remove = async || succeeded(machine.askfirst(&["setup", "--remove"]).await);
    assert!(!remove().await.contains("nothing to undo"));
    assert!(remove().await.contains("nothing to undo"));
    assert_eq!(
        fs::read_to_string(&claude).unwrap(),
        "{\n  \"theme\": \"dark\"\n}\n"
    );
    assert_eq!(
        app.owner.get(&format!("/v1/agents/{agent}/keys")).await["keys"],
        json!([])
    );
}
