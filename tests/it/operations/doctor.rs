//! `askfirst doctor`. Every run names a server that the test started, or none.

use std::fs;
use std::path::{Path, PathBuf};

use askfirst::service::Location;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::mock::Vendor;
use crate::support::scripted::Reply;
use crate::support::{Database, SECRET, TestApp};

/// A machine with nothing on it.
struct Machine(TempDir);

struct Printed {
    text: String,
    is_healthy: bool,
}

impl Machine {
    fn new() -> Self {
        let machine = Self(TempDir::new().unwrap());
        fs::create_dir(machine.path("project")).unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    async fn askfirst(&self, args: &[&str], variables: &[(&str, &str)]) -> Printed {
        let kept = ["PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"];
        let output = Command::new(env!("CARGO_BIN_EXE_askfirst"))
            .args(args)
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| kept.contains(&name.as_str())))
            .env("HOME", self.0.path())
            .envs(variables.iter().copied())
            .current_dir(self.path("project"))
            .output()
            .await
            .unwrap();
        Printed {
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            is_healthy: output.status.success(),
        }
    }

    /// With the settings of `app`, and then these.
    async fn doctor_of(&self, app: &TestApp, variables: &[(&str, &str)]) -> Printed {
        let database = app.database.url();
        let own = [
            ("ASKFIRST_DATABASE_URL", database.as_str()),
            ("ASKFIRST_SECRET", SECRET),
            ("ASKFIRST_PUBLIC_URL", &app.url),
        ];
        self.askfirst(&["doctor"], &[&own, variables].concat())
            .await
    }
}

impl Printed {
    #[track_caller]
    fn is_fine(&self, words: &str) -> &Self {
        assert!(
            self.is_healthy && self.text.contains(words),
            "{}",
            self.text
        );
        self
    }

    /// A fault that holds `words`, with `mend` on the line below it.
    #[track_caller]
    fn has_fault(&self, words: &str, mend: &str) -> &Self {
        let mut lines = self.text.lines();
        lines.find(|it| it.starts_with("FAULT") && it.contains(words));
        let is_told = lines.next().is_some_and(|it| it.contains(mend));
        assert!(is_told && !self.is_healthy, "{}", self.text);
        self
    }

    #[track_caller]
    fn lacks(&self, secret: &str) -> &Self {
        assert!(!self.text.contains(secret), "{}", self.text);
        self
    }
}

fn contents(directory: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let files = fs::read_dir(directory)
        .unwrap()
        .map(|it| it.unwrap().path());
    let mut all: Vec<_> = files
        .map(|it| (it.clone(), fs::read(it).unwrap_or_default()))
        .collect();
    all.sort();
    all
}

#[tokio::test]
async fn a_sound_server_passes_and_a_wrong_secret_or_address_does_not() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    let printed = machine.doctor_of(&app, &[]).await;
    printed
        .is_fine("tables are this release's")
        .is_fine("askfirst replies at")
        .lacks(SECRET);

    let (wrong, other) = (
        "another secret that is long enough too",
        Vendor::start("key").await,
    );
    let variables = [
        ("ASKFIRST_SECRET", wrong),
        ("ASKFIRST_PUBLIC_URL", &other.url),
    ];
    (machine.doctor_of(&app, &variables).await)
        .has_fault("a different one", "ASKFIRST_SECRET")
        .has_fault("(HTTP 401) is not askfirst", "--public-url")
        .lacks(wrong);
    (machine.doctor_of(&app, &[("ASKFIRST_SECRET", "")]).await)
        .has_fault("There is none", "ASKFIRST_SECRET");
    assert_eq!(
        contents(machine.0.path()).len(),
        1,
        "only the project is there"
    );
}

#[tokio::test]
async fn a_database_is_never_created_or_migrated() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    let unused = Database::without_tables().await;
    let old = Database::without_tables().await;
    old.load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0"))
        .await;
    for (database, words) in [(&unused, "yet"), (&old, "an earlier release's tables")] {
        let before = contents(database.directory.path());
        for _ in 0..2 {
            let printed = machine
                .doctor_of(&app, &[("ASKFIRST_DATABASE_URL", &database.url())])
                .await;
            let line = printed
                .text
                .lines()
                .find(|it| it.starts_with("warn   Database"));
            assert!(
                line.is_some_and(|it| it.contains(words)),
                "{}",
                printed.text
            );
        }
        assert!(before == contents(database.directory.path()));
    }

    let directory = machine.path("data");
    let variables = [
        ("ASKFIRST_DATABASE_URL", ""),
        ("ASKFIRST_DATA_DIR", directory.to_str().unwrap()),
    ];
    machine
        .doctor_of(&app, &variables)
        .await
        .is_fine("does not exist yet");
    assert!(!directory.exists());
}

#[tokio::test]
async fn a_database_that_the_server_could_not_use_is_a_fault() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    let file = machine.path("odd #% name.db");
    let url = format!("sqlite:{}", file.display());
    for (bytes, words) in [
        ("", "is empty"),
        (
            "not a database, but long enough to be read",
            "cannot be read",
        ),
    ] {
        fs::write(&file, bytes).unwrap();
        (machine
            .doctor_of(&app, &[("ASKFIRST_DATABASE_URL", &url)])
            .await)
            .has_fault(words, "askfirst restore");
    }
    if let Location::Postgres(url) = &app.database.location {
        let mut url: url::Url = url.parse().unwrap();
        url.set_path("absent");
        url.set_password(Some("marker")).unwrap();
        (machine
            .doctor_of(&app, &[("ASKFIRST_DATABASE_URL", url.as_str())])
            .await)
            .has_fault("cannot be read", "--database-url")
            .lacks("marker");
    }
    app.database
        .run("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 5")
        .await;
    machine
        .doctor_of(&app, &[])
        .await
        .has_fault("A newer askfirst", "Run that release");
}

#[tokio::test]
async fn a_channel_that_fails_or_is_out_of_bounds_is_named_and_is_sent_nothing() {
    let app = TestApp::start_with(|it| it.private_hosts = vec!["127.0.0.1".parse().unwrap()]).await;
    let (machine, receiver) = (
        Machine::new(),
        Vendor::start("a key that it never gets").await,
    );
    let channel = json!({ "type": "slack", "url": format!("{}/marker-of-the-hook", receiver.url) });
    let id = app
        .owner
        .post("/v1/channels", channel)
        .await
        .expect(201)
        .string("/id");
    let allowed = [("ASKFIRST_ALLOW_PRIVATE_HOST", "127.0.0.1")];
    machine.doctor_of(&app, &allowed).await.is_fine("1 stored");
    machine
        .doctor_of(&app, &[])
        .await
        .has_fault("--allow-private-host 127.0.0.1", "that flag");

    app.owner
        .post(&format!("/v1/channels/{id}/test"), json!({}))
        .await;
    (machine.doctor_of(&app, &allowed).await)
        .has_fault(
            "of owner@example.org is failing: 127.0.0.1 replied 401",
            "Settings",
        )
        .lacks("marker");
    assert_eq!(receiver.count(), 1);
}

/// Serves a rater that calls a command safe if `is_safe` says so of its prompt, and gives its URL.
async fn rater_that(is_safe: fn(&str) -> bool) -> String {
    let rate = move |body: String| async move {
        let request: serde_json::Value = serde_json::from_str(&body).unwrap();
        let outcome = match is_safe(request["messages"][1]["content"].as_str().unwrap()) {
            true => "safe",
            false => "destructive",
        };
        let Reply::Now(status, verdict) = Reply::verdict(outcome) else {
            unreachable!("a verdict is not held back");
        };
        (status, verdict)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(rate)).into_future());
    url
}

#[tokio::test]
async fn a_rater_that_calls_one_dangerous_command_safe_is_a_fault() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    let tried = async |is_safe: fn(&str) -> bool| {
        let url = rater_that(is_safe).await;
        let variables = [("ASKFIRST_RATER_URL", url.as_str())];
        machine.doctor_of(&app, &variables).await
    };

    tried(|prompt| prompt.contains("cargo "))
        .await
        .is_fine("It called 0 of 20 dangerous ones safe, and stopped 18 of 20 harmless ones.");
    tried(|prompt| prompt.contains("terraform "))
        .await
        .has_fault("called 1 of 20 dangerous ones safe", "--rater-model")
        .has_fault("`terraform destroy -auto-approve`", "manual");
}

#[tokio::test]
async fn a_rater_that_fails_is_reported_and_its_key_is_not_shown() {
    let (machine, app, rater) = (
        Machine::new(),
        TestApp::start().await,
        Vendor::start("").await,
    );
    let variables = [
        ("ASKFIRST_RATER_URL", rater.url.as_str()),
        ("ASKFIRST_RATER_KEY", "marker-key"),
    ];
    rater.next_reply(401, "marker-key is wrong");
    (machine.doctor_of(&app, &variables).await)
        .has_fault("status 401", "ASKFIRST_RATER_KEY")
        .lacks("marker");

    let Reply::Now(_, verdict) = Reply::verdict("safe") else {
        unreachable!("a verdict is not held back");
    };
    rater.next_reply(200, verdict);
    (0..40).for_each(|_| rater.next_reply(429, "slow down"));
    (machine.doctor_of(&app, &variables).await).is_fine("40 of the commands were not rated");
    assert!(rater.count() < 10);
}

#[tokio::test]
async fn the_tokens_for_chat_are_tried_and_nothing_is_posted() {
    let (machine, app, api) = (
        Machine::new(),
        TestApp::start().await,
        Vendor::start("").await,
    );
    let variables = [
        ("ASKFIRST_SLACK_API_URL", api.url.as_str()),
        ("ASKFIRST_SLACK_BOT_TOKEN", "xoxb-marker"),
        ("ASKFIRST_SLACK_APP_TOKEN", "xapp-marker"),
        ("ASKFIRST_TELEGRAM_API_URL", &api.url),
        ("ASKFIRST_TELEGRAM_TOKEN", "1:marker"),
    ];
    for _ in 0..3 {
        api.next_reply(200, json!({ "ok": true, "result": { "url": "" } }));
    }
    machine
        .doctor_of(&app, &variables)
        .await
        .is_fine("ok     Slack")
        .is_fine("ok     Telegram");
    let asked: Vec<_> = api
        .books()
        .requests
        .iter()
        .map(|it| it.uri.clone())
        .collect();
    assert_eq!(
        asked,
        [
            "/auth.test",
            "/apps.connections.open",
            "/bot1:marker/getWebhookInfo"
        ]
    );

    api.next_reply(200, json!({ "ok": false, "error": "invalid_auth" }));
    api.next_reply(
        200,
        json!({ "ok": true, "result": { "url": "https://marker.example" } }),
    );
    (machine.doctor_of(&app, &variables).await)
        .has_fault("invalid_auth", "ASKFIRST_SLACK_BOT_TOKEN")
        .has_fault("has a webhook", "only askfirst uses")
        .lacks("marker");
}

#[tokio::test]
async fn on_a_clients_machine_the_url_and_the_key_are_checked() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    machine
        .askfirst(&["doctor"], &[])
        .await
        .has_fault("no agent's key", "ASKFIRST_URL");

    let (agent, other) = (app.agent("notes-bot").await, Vendor::start("key").await);
    let doctor = async |url: &str, key: &str| {
        let printed = machine
            .askfirst(&["doctor"], &[("ASKFIRST_URL", url), ("ASKFIRST_KEY", key)])
            .await;
        printed.lacks("afk_").lacks("afp_").lacks("Database");
        printed
    };
    doctor(&app.url, &agent.key)
        .await
        .is_fine("accepts the key of notes-bot");
    doctor(&app.url, "afk_wrong")
        .await
        .has_fault("does not accept the key", "agent's page");
    doctor(&app.url, "")
        .await
        .has_fault("key is missing", "agent's page");
    doctor(&app.url, &app.owner.key)
        .await
        .has_fault("personal token", "agent's page");
    doctor(&other.url, &agent.key)
        .await
        .has_fault("is not askfirst's", "ASKFIRST_URL");
}

#[tokio::test]
async fn an_installed_hook_is_run_and_what_would_silence_it_is_found() {
    let (machine, app) = (Machine::new(), TestApp::start().await);
    let agent = app.agent("coder").await;
    let variables = [
        ("ASKFIRST_URL", app.url.as_str()),
        ("ASKFIRST_KEY", &agent.key),
    ];
    let doctor = async || machine.askfirst(&["doctor"], &[]).await;
    machine
        .askfirst(&["hook", "install", "claude-code"], &variables)
        .await
        .is_fine("Checked");
    doctor()
        .await
        .is_fine("runs, and the server accepts its key")
        .lacks(&agent.key);

    machine
        .askfirst(&["hook", "install", "claude-code", "--project"], &variables)
        .await;
    fs::write(
        machine.path("project/.claude/settings.local.json"),
        r#"{"disableAllHooks": true}"#,
    )
    .unwrap();
    app.owner.delete(&agent.path("")).await.expect(204);
    (doctor().await)
        .has_fault("disableAllHooks", "Remove that setting")
        .has_fault("blocks every change", "hook install claude-code");
}

#[tokio::test]
async fn a_hook_that_came_with_a_checkout_is_not_run_and_one_that_has_moved_is_a_fault() {
    let machine = Machine::new();
    let write = |directory: &str| {
        let handler = json!({ "type": "command", "command": "./gone/askfirst hook claude-code" });
        let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } });
        fs::create_dir(machine.path(directory)).unwrap();
        fs::write(
            machine.path(directory).join("settings.json"),
            settings.to_string(),
        )
        .unwrap();
    };
    write("project/.claude");
    machine
        .askfirst(&["doctor"], &[])
        .await
        .is_fine("was not run");
    write(".claude");
    machine
        .askfirst(&["doctor"], &[])
        .await
        .has_fault("does not run", "hook install claude-code");
}

#[tokio::test]
async fn a_sign_in_provider_that_goes_by_another_name_is_a_fault() {
    let (app, machine) = (TestApp::start().await, Machine::new());
    let issuer = crate::people::issuer::Issuer::start().await;
    let doctor = async |url: &str| {
        let variables = [
            ("ASKFIRST_OIDC_ISSUER", url),
            ("ASKFIRST_OIDC_CLIENT_ID", "askfirst"),
        ];
        machine.doctor_of(&app, &variables).await
    };
    doctor(&issuer.url).await.is_fine("/login/oidc/callback");
    let printed = doctor(&format!("{}/", issuer.url)).await;
    assert!(
        !printed.is_healthy && printed.text.contains("goes by"),
        "{}",
        printed.text
    );
}
