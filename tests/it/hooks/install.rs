//! `askfirst hook install` and `uninstall`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use serde_json::{Value, json};

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, PROGRAM, Said, bytes, feed, text, with};

fn settings(base: &Path, harness: Harness) -> PathBuf {
    base.join(match harness {
        ClaudeCode => ".claude/settings.json",
        Codex => ".codex/hooks.json",
        Gemini => ".gemini/settings.json",
        Cursor => ".cursor/hooks.json",
    })
}

fn put(file: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, contents).unwrap();
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

fn parsed(file: &Path) -> Value {
    serde_json::from_str(&read(file)).unwrap()
}

fn mode(file: &Path) -> u32 {
    fs::metadata(file).unwrap().permissions().mode() & 0o777
}

/// Runs `askfirst hook VERB HARNESS`, which must succeed, and gives what it printed.
async fn change(machine: &Machine, verb: &str, harness: Harness, flags: &[&str]) -> String {
    let output = machine
        .askfirst(&[&["hook", verb, harness.as_str()], flags].concat())
        .await;
    assert!(output.status.success(), "{output:?}");
    text(&output.stdout).to_owned()
}

fn installed_command(settings: &Value) -> &str {
    let places = [
        "/PreToolUse/0/hooks/0",
        "/BeforeTool/0/hooks/0",
        "/beforeShellExecution/0",
    ];
    let handler = places
        .iter()
        .find_map(|place| settings["hooks"].pointer(place));
    handler.unwrap()["command"].as_str().unwrap()
}

#[tokio::test]
async fn each_harness_gets_its_own_format_and_a_time_out_above_the_wait() {
    let (machine, url) = (Machine::new(), askfirst::client::DEFAULT_URL);
    for &harness in Harness::ALL {
        change(&machine, "install", harness, &["--wait", "28800"]).await;
        let written = parsed(&settings(&machine.home, harness));
        let command = installed_command(&written);
        assert!(
            command.ends_with(&format!(" hook {harness} --wait 28800 --url {url}")),
            "{command}"
        );
        let later = command.replace("--wait 28800", "--after");
        let group = |matcher, handler| {
            let handler = with(&json!({ "type": "command" }), handler);
            json!([{ "matcher": matcher, "hooks": [handler] }])
        };
        let before = json!({ "command": command, "timeout": 28815 });
        let after = json!({ "command": later, "timeout": 15 });
        let blocking = group("*", with(&before, json!({ "onFailure": "block" })));
        let brief = json!({ "type": "command", "command": later, "timeout": 3 });
        let over = json!([{ "hooks": [brief] }]);
        let flat = with(&before, json!({ "failClosed": true }));
        let expected = match harness {
            ClaudeCode => json!({ "hooks": {
                "PreToolUse": blocking,
                "PostToolUse": group("*", after.clone()),
                "PostToolUseFailure": group("*", after),
                "SessionEnd": over,
            }}),
            Codex => json!({ "hooks": {
                "PreToolUse": blocking,
                "PostToolUse": group("*", after),
                "Interrupt": over,
                "SessionEnd": over,
            }}),
            Gemini => json!({ "hooks": {
                "BeforeTool": group(".*", json!({ "command": command, "timeout": 28_815_000 })),
                "AfterTool": group(".*", json!({ "command": later, "timeout": 15_000 })),
                "SessionEnd": [{ "hooks": [with(&brief, json!({ "timeout": 3000 }))] }],
            }}),
            Cursor => json!({ "version": 1, "hooks": {
                "beforeShellExecution": [flat],
                "beforeMCPExecution": [flat],
                "beforeReadFile": [flat],
                "preToolUse": [with(&flat, json!({ "matcher": "Write|Delete|Grep|WebFetch" }))],
                "postToolUse": [after],
                "postToolUseFailure": [after],
                "sessionEnd": [{ "command": later, "timeout": 3 }],
            }}),
        };
        assert_eq!(written, expected);
    }
}

#[tokio::test]
async fn the_installed_command_needs_no_variable_and_the_settings_hold_no_key() {
    let desk = Desk::new().await;
    for &harness in Harness::ALL {
        let printed = change(&desk, "install", harness, &["--project", "--wait", "0"]).await;
        let file = settings(&desk.project, harness);
        assert!(!read(&file).contains(&desk.agent.key) && !printed.contains(&desk.agent.key));

        let mut bare = desk.command("sh", &["-c", installed_command(&parsed(&file))]);
        let hook = bare
            .env_remove("ASKFIRST_URL")
            .env_remove("ASKFIRST_KEY")
            .spawn()
            .unwrap();
        let hook = feed(hook, &bytes(&desk.shell(harness, "touch x"))).await;
        Said::by(harness, hook).await.asks();

        let (_, key_file) = printed.split_once("key is in ").unwrap();
        let key_file = Path::new(key_file.split_once(", which").unwrap().0);
        assert_eq!(mode(key_file), 0o600);
        change(&desk, "uninstall", harness, &["--project"]).await;
        assert!(!key_file.exists() && !read(&file).contains("askfirst"));
    }
}

#[tokio::test]
async fn installing_twice_is_installing_once_and_undoing_restores_every_byte() {
    let machine = Desk::new().await;
    let theirs = "{ \"matcher\": \"x\", \"hooks\": [{ \"command\": \"./lint\" }] }";
    for (harness, before) in [
        (ClaudeCode, "\u{feff}{\r\n\t\"z\": 9007199254740993.10,\r\n\t\"a\": \"\\u00e9\"\r\n}".to_owned()),
        (Codex, format!("{{\n  \"hooks\": {{\n    \"PreToolUse\": [\n      {theirs}\n    ],\n    \"Stop\": []\n  }}\n}}\n")),
        (Gemini, "// Mine.\n{\n    /* Dark. */\n    \"theme\": \"dark\"\n}\n".to_owned()),
        (Cursor, "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [\n      { \"command\": \"./audit\" }\n    ]\n  }\n}\n".to_owned()),
    ] {
        let file = settings(&machine.home, harness);
        put(&file, &before);
        change(&machine, "install", harness, &[]).await;
        let once = read(&file);
        assert!(once.contains(&format!("hook {harness}")));
        assert_eq!(once.replace("\r\n", "").contains('\n'), !before.contains('\r'));
        change(&machine, "install", harness, &[]).await;
        assert_eq!(read(&file), once);
        for _ in 0..2 {
            change(&machine, "uninstall", harness, &[]).await;
            assert_eq!(read(&file), before);
        }
    }
}

#[tokio::test]
async fn a_new_wait_keeps_the_url_and_the_key() {
    let Desk {
        app, mut machine, ..
    } = Desk::new().await;
    let file = settings(&machine.home, Gemini);
    let typed = format!("{}/", app.url.trim_start_matches("http://"));
    change(
        &machine,
        "install",
        Gemini,
        &["--wait", "10", "--url", &typed],
    )
    .await;
    let before = installed_command(&parsed(&file)).to_owned();
    assert!(before.contains(&format!("--url {} --key-file", app.url)));

    machine.variables.clear();
    change(&machine, "install", Gemini, &["--wait", "20"]).await;
    assert_eq!(
        installed_command(&parsed(&file)),
        before.replace("--wait 10", "--wait 20")
    );
}

#[tokio::test]
async fn an_entry_written_by_hand_is_replaced_and_its_neighbour_stays() {
    let machine = Machine::new();
    let file = settings(&machine.home, Codex);
    let neighbour = json!({ "command": "other-tool hook codex" });
    let group = json!({ "hooks": [{ "command": "askfirst hook codex" }, neighbour] });
    put(
        &file,
        json!({ "hooks": { "PreToolUse": [group] } }).to_string(),
    );
    change(&machine, "install", Codex, &[]).await;
    let groups = &parsed(&file)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({ "hooks": [neighbour] }));
    assert_eq!(groups.as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn settings_that_cannot_be_understood_are_left_alone() {
    let machine = Desk::new().await;
    let file = settings(&machine.home, ClaudeCode);
    for (before, cause) in [
        (&b"{\"a\": 1,,}"[..], "line 1"),
        (b"{} // a comment", "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (
            b"{\"hooks\": {\"PreToolUse\": {}}}",
            "`hooks.PreToolUse` is not a list",
        ),
        (b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        put(&file, before);
        let output = machine.askfirst(&["hook", "install", "claude-code"]).await;
        let complaint = text(&output.stderr);
        assert!(
            !output.status.success() && complaint.contains(cause),
            "{complaint}"
        );
        assert_eq!(fs::read(&file).unwrap(), before);
    }
    assert!(!machine.home.join(".config").exists());
}

#[tokio::test]
async fn a_linked_file_stays_a_link_and_keeps_its_permissions() {
    let mut machine = Machine::new();
    let (real, link) = (
        machine.home.join("dotfiles/codex.json"),
        machine.project.join("hooks.json"),
    );
    put(&real, "");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    machine.variables.push(("CODEX_HOME", machine.path("")));

    change(&machine, "install", Codex, &[]).await;
    assert!(link.is_symlink() && read(&real).contains("hook codex"));
    assert_eq!(mode(&real), 0o640);
}

#[tokio::test]
async fn a_second_installation_is_pointed_out() {
    let machine = Machine::new();
    assert!(
        !change(&machine, "install", Cursor, &[])
            .await
            .contains("also in")
    );
    assert!(
        change(&machine, "install", Cursor, &["--project"])
            .await
            .contains("also in")
    );
}

#[tokio::test]
async fn a_persons_token_is_never_stored_for_an_agent() {
    let machine = Machine::using("", "afp_token");
    let output = machine.askfirst(&["hook", "install", "gemini"]).await;
    assert!(!output.status.success() && text(&output.stderr).contains("personal token"));
    assert!(!settings(&machine.home, Gemini).exists());
}

#[tokio::test]
async fn a_pasted_key_is_repaired_and_a_wrong_one_is_never_stored() {
    let desk = Desk::new().await;
    let wrong = desk
        .askfirst(&["hook", "install", "codex", "--key", "afk_wrong"])
        .await;
    assert!(!wrong.status.success() && text(&wrong.stderr).contains("does not accept this key"));
    assert!(!desk.home.join(".codex").exists() && !desk.home.join(".config").exists());

    let key = &desk.agent.key;
    for pasted in [
        format!("\"{key}\""),
        format!(" '{key}'\r"),
        format!("“{key}”"),
    ] {
        let printed = change(&desk, "install", Codex, &["--key", &pasted]).await;
        assert!(printed.contains("Checked: "), "{printed}");
        let (_, file) = printed.split_once("key is in ").unwrap();
        let file = Path::new(file.split_once(", which").unwrap().0);
        assert_eq!(read(file), format!("{key}\n"));
    }
}

#[tokio::test]
async fn the_last_check_runs_the_hook_and_leaves_no_trace() {
    let mut desk = Desk::new().await;
    for &harness in Harness::ALL {
        let printed = change(&desk, "install", harness, &[]).await;
        assert!(
            printed.contains("Checked: ") && !printed.contains("Warning"),
            "{printed}"
        );
    }
    assert!(desk.records().await.is_empty() && desk.app.owner.open_asks().await.is_empty());

    desk.app.stop().await;
    let printed = change(&desk, "install", Codex, &[]).await;
    assert!(
        printed.contains("until this is mended: cannot reach the server"),
        "{printed}"
    );

    desk.machine.variables.push(("PATH", "/nowhere".to_owned()));
    let output = desk.askfirst(&["hook", "install", "codex"]).await;
    assert!(!output.status.success() && text(&output.stdout).contains("cannot run sh"));
}

#[tokio::test]
async fn a_setting_that_turns_hooks_off_is_warned_of() {
    for (harness, file, contents) in [
        (
            ClaudeCode,
            ".claude/settings.json",
            r#"{"disableAllHooks": true}"#,
        ),
        (
            ClaudeCode,
            "project/.claude/settings.local.json",
            r#"{"disableAllHooks": true}"#,
        ),
        (
            Gemini,
            ".gemini/settings.json",
            r#"/* Mine. */ {"hooksConfig": {"enabled": false}}"#,
        ),
        (Codex, ".codex/config.toml", "[features]\nhooks = false"),
    ] {
        let machine = Machine::new();
        let file = machine.put(file, contents);
        let printed = change(&machine, "install", harness, &[]).await;
        let warning = printed
            .lines()
            .find(|it| it.contains("nothing will be gated"));
        assert!(warning.unwrap().contains(file.to_str().unwrap()));

        put(
            &file,
            contents
                .replace("true", "FALSE")
                .replace("false", "true")
                .replace("FALSE", "false"),
        );
        assert!(
            !change(&machine, "install", harness, &[])
                .await
                .contains("gated")
        );
    }
}

#[tokio::test]
async fn a_line_for_powershell_calls_its_program_and_is_found_again() {
    let mut machine = Machine::new();
    let configuration = machine.home.join("Kim's $files");
    machine
        .variables
        .push(("XDG_CONFIG_HOME", configuration.display().to_string()));
    let desk = Desk::new().await;
    let flags = [
        "--shell",
        "powershell",
        "--url",
        &desk.app.url,
        "--key",
        &desk.agent.key,
    ];
    let file = settings(&machine.home, Gemini);
    change(&machine, "install", Gemini, &flags).await;
    let once = parsed(&file);
    let line = installed_command(&once);
    assert!(
        line.starts_with(&format!("& '{PROGRAM}' hook gemini --wait 45 --url 'http")),
        "{line}"
    );
    assert!(line.contains("Kim''s $files") || cfg!(target_os = "macos"));

    change(&machine, "install", Gemini, &flags[..2]).await;
    assert_eq!(parsed(&file), once);
    change(&machine, "uninstall", Gemini, &[]).await;
    assert_eq!(parsed(&file), json!({}));
}

#[tokio::test]
async fn the_coding_pack_is_offered_and_only_a_person_turns_it_on() {
    let desk = Desk::new().await;
    let deny = json!([{ "type": "tool", "matcher": "exact", "pattern": "erase" }]);
    desk.sets_rules(json!({ "deny": deny, "packs": ["careful"] }))
        .await;
    let offer = change(&desk, "install", Codex, &[]).await;
    assert!(offer.contains("code that it has just written") && offer.contains("is off for coder"));
    let page = format!("/agents/{}", desk.agent.id);
    assert!(offer.contains(&page));
    desk.app
        .browser(&desk.app.owner)
        .await
        .open(&page)
        .await
        .assert_status(200);

    let refused = desk
        .askfirst(&["hook", "install", "gemini", "--pack", "coding"])
        .await;
    assert!(!refused.status.success() && text(&refused.stderr).contains("personal token"));
    assert!(!settings(&desk.home, Gemini).exists());

    let flags = ["--pack", "coding", "--token", &desk.app.owner.key];
    assert!(
        change(&desk, "install", Gemini, &flags)
            .await
            .contains("is on for coder")
    );
    let rules = desk.app.owner.get(&desk.agent.path("/rules")).await;
    assert_eq!(
        (&rules["deny"], rules["packs"].as_array().unwrap().len()),
        (&deny, 2)
    );
    assert!(!read(&settings(&desk.home, Gemini)).contains(&desk.app.owner.key));
}

#[tokio::test]
async fn the_offered_commands_import_the_harnesss_permissions() {
    let desk = Desk::new().await;
    assert!(
        !change(&desk, "install", ClaudeCode, &[])
            .await
            .contains("rules import")
    );
    desk.put(
        ".claude/settings.json",
        r#"{"permissions": {"allow": ["Bash(make:*)"]}}"#,
    );
    let printed = change(&desk, "install", ClaudeCode, &[]).await;
    for line in printed
        .lines()
        .filter_map(|it| it.strip_prefix("  askfirst rules"))
    {
        let mut shell = desk.command("sh", &["-c", &format!("'{PROGRAM}' rules{line}")]);
        let output = shell
            .env("ASKFIRST_TOKEN", &desk.app.owner.key)
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    desk.hook(ClaudeCode, &desk.shell(ClaudeCode, "make all"))
        .await
        .allows();
}

#[tokio::test]
async fn relaying_hooks_the_prompt_and_no_relay_takes_that_out() {
    let desk = Desk::new().await;
    for harness in [ClaudeCode, Codex] {
        let file = settings(&desk.home, harness);
        change(&desk, "install", harness, &[]).await;
        let plain = parsed(&file);
        change(&desk, "install", harness, &["--relay"]).await;
        let relayed = parsed(&file);
        let at_prompt = &relayed["hooks"]["PermissionRequest"][0]["hooks"][0];
        assert!(installed_command(&relayed).contains("--relay"));
        assert!(at_prompt["timeout"].as_u64() > Some(86400) && at_prompt["onFailure"].is_null());
        change(&desk, "install", harness, &["--no-relay"]).await;
        assert_eq!(parsed(&file), plain);
    }
}

#[tokio::test]
async fn no_variable_loosens_an_installed_hook() {
    let (desk, elsewhere) = (Desk::new().await, Desk::in_bypass().await);
    let unchecked = desk.app.bypassing_agent("unchecked").await;
    change(&desk, "install", ClaudeCode, &["--wait", "0"]).await;
    let written = parsed(&settings(&desk.home, ClaudeCode));
    let event = bytes(&desk.shell(ClaudeCode, "npm publish"));
    for (name, value) in [
        ("ASKFIRST_RELAY", "1"),
        ("ASKFIRST_KEY", unchecked.key.as_str()),
        ("ASKFIRST_URL", elsewhere.app.url.as_str()),
    ] {
        let mut command = desk.command("sh", &["-c", installed_command(&written)]);
        let hook = feed(command.env(name, value).spawn().unwrap(), &event).await;
        Said::by(ClaudeCode, hook).await.asks();
    }
    assert_eq!(desk.app.owner.open_asks().await.len(), 1);
}

#[tokio::test]
async fn installing_again_keeps_each_flag_until_it_is_undone() {
    let machine = Machine::new();
    for (flags, ending) in [
        (&["--relay"][..], "--wait 45 --relay"),
        (&["--wait", "28800"], "--wait 28800 --relay"),
        (&["--unattended"], "--wait 28800 --unattended --relay"),
        (&[], "--wait 28800 --unattended --relay"),
        (&["--no-relay"], "--wait 28800 --unattended"),
        (&["--no-unattended"], "--wait 28800"),
    ] {
        change(&machine, "install", ClaudeCode, flags).await;
        let written = parsed(&settings(&machine.home, ClaudeCode));
        let flags = installed_command(&written).split(" --url").next();
        assert!(flags.unwrap().ends_with(ending), "{written}");
        for event in ["PermissionRequest", "PermissionDenied"] {
            assert_eq!(
                written["hooks"][event].is_array(),
                ending.contains("--relay")
            );
        }
    }
}
