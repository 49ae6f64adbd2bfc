//! Who is shown the secrets in a call.

use serde_json::json;

use crate::people::{auditor, token};
use crate::support::{TestApp, shell, tool};

const SECRET: &str = "Teal9otterX";

#[tokio::test]
async fn a_secret_is_shown_only_to_those_who_may_answer_and_only_while_they_may() {
    let app = TestApp::start().await;
    let (agent, auditor) = (app.agent("bot").await, auditor(&app).await);
    let (reading, _) = token(&app.owner, json!({ "scope": "read" })).await;
    let command = format!("docker login -u kim -p {SECRET} registry.example");
    let mut call = shell(&command);
    call["context"] = json!([{ "label": "Last prompt", "value": format!("password: {SECRET}") }]);
    let ask = agent.asks(&call).await;
    let (one, card) = (format!("/v1/asks/{ask}"), format!("/pending/{ask}"));
    let (owners, auditors) = (app.browser(&app.owner).await, app.browser(&auditor).await);

    assert_eq!(app.owner.get(&one).await["command"], command);
    assert!(app.owner.get("/v1/asks").await.text.contains(SECRET));
    owners.open(&card).await.assert_shows(SECRET);
    for reply in [
        auditor.get(&one).await,
        auditor.get("/v1/asks").await,
        reading.get(&one).await,
        reading.get("/v1/asks").await,
        agent.get(&one).await,
    ] {
        assert!(reply.text.contains("-p [secret] ") && !reply.text.contains(SECRET));
    }
    for page in [&card, "/pending"] {
        let page = auditors.open(page).await;
        page.assert_shows("docker login").assert_lacks(SECRET);
    }

    assert!(!app.owner.approves_once(&ask).await.text.contains(SECRET));
    for is_picked_up in [false, true] {
        if is_picked_up {
            let reply = agent.calls(&call).await.is("approved");
            assert_eq!(reply["args"]["command"], command);
        }
        for path in [&one, "/v1/asks", "/v1/decisions"] {
            let reply = app.owner.get(path).await.expect(200);
            assert!(!reply.text.contains(SECRET), "{path}");
        }
        for page in [&card, "/pending", "/history"] {
            let page = owners.open(page).await;
            page.assert_shows("docker login").assert_lacks(SECRET);
        }
    }
}

#[tokio::test]
async fn a_retrys_card_says_that_a_secret_changed_and_keeps_the_old_one_back() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = |password| tool("sign_in", json!({ "name": "kim", "password": password }));
    let no = json!({ "decision": "decline", "scope": "once" });
    let first = agent.asks(&call(SECRET)).await;
    app.owner.answers(&first, no).await.expect(200);
    agent.calls(&call(SECRET)).await.is("declined");
    app.advance(std::time::Duration::from_secs(1)).await;

    let card = format!("/pending/{}", agent.asks(&call("Plum4heronY")).await);
    let page = app.browser(&app.owner).await.open(&card).await;
    page.assert_shows("What has changed since")
        .assert_shows("Plum4heronY")
        .assert_lacks(SECRET);
}

#[tokio::test]
async fn a_password_is_masked_however_its_program_takes_it() {
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("bot").await;
    let recorded = async |call| app.decision_of(&agent.calls(&call).await).await;
    for line in [
        "docker login -u kim -p % registry.example",
        "sudo /usr/bin/podman login -p=% -u kim",
        "docker --config /tmp/d login \\\n  -p% registry.example",
        "ssh build 'helm registry login -u kim -p % charts.example'",
        "az login --service-principal -u app -p \"%\"",
        "echo % | docker login -u kim --password-stdin",
        "docker login -u kim --password-stdin <<< '%'",
        "redis-cli -h cache -a % ping",
        "mongosh -u kim -p % --eval 1",
        "mariadb -u root -p% shop",
        "sqlcmd -S db -U sa -P %",
        "ldapsearch -D cn=kim -w % uid=ann",
        "smbclient //files/share -U kim%%",
        "skopeo inspect --creds kim:% docker://app",
        "keytool -list -storepass %",
        "openssl pkcs12 -export -passout pass:%",
        "htpasswd -bc users.txt kim %",
        "psql -c \"ALTER ROLE app WITH PASSWORD '%'\"",
    ] {
        let (before, after) = line.rsplit_once('%').unwrap();
        let record = recorded(shell(&format!("{before}{SECRET}{after}"))).await;
        assert_eq!(record["command"], format!("{before}[secret]{after}"));
    }
    let argv = json!({ "program": "docker", "args": ["login", "-u", "kim", "-p", SECRET] });
    let record = recorded(tool("exec", argv)).await;
    assert_eq!(record["args"]["args"][4], "[secret]");

    for line in [
        "docker login -u kim -p \"$PASSWORD\"",
        "docker run --name login -p 8080 app",
        "docker run --name mongo -p 27017:27017 mongo",
        "docker login registry.example && mkdir -p build",
        "cargo test login -p accounts",
        "mariadb -u root -p shop",
    ] {
        assert_eq!(recorded(shell(line)).await["command"], line);
    }
}

#[tokio::test]
async fn a_name_that_only_sounds_secret_hides_nothing() {
    const VALUE: &str = "7f3a9c1e5b2d4f6a8c0e1d3b";
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("bot").await;
    let harmless = "secretary secretaryEmail tokenizer token_symbol tokenId token_address customer_key
        stripeCustomerKey idempotency_key Idempotency-Key partition_key next_page_token secret_name key_points";
    let secret = "password api_key apiKey secret client_secret secret_key access_token refreshToken stripe_key
        secretary_password SSECustomerKey customer_api_key customer_secret_key secret_id passwords_by_name";
    for (names, is_masked) in [(harmless, false), (secret, true)] {
        for name in names.split_whitespace() {
            let call = tool("send", json!({ name: VALUE }));
            let record = app.decision_of(&agent.calls(&call).await).await;
            assert_eq!(record["args"][name] != VALUE, is_masked, "{name}");
        }
    }
    let found = app.decisions(&format!("q={VALUE}")).await;
    assert_eq!(found.len(), harmless.split_whitespace().count());

    for (call, is_masked) in [
        (
            shell(&format!("curl -H 'Idempotency-Key: {VALUE}' a.example")),
            false,
        ),
        (shell(&format!("pay --customer-key {VALUE}")), false),
        (
            tool("exec", json!({ "argv": ["--idempotency-key", VALUE] })),
            false,
        ),
        (
            shell(&format!("curl -H 'X-Api-Key: {VALUE}' a.example")),
            true,
        ),
        (
            shell(&format!("aws s3 cp --sse-customer-key {VALUE}")),
            true,
        ),
        (
            tool("pay", json!({ "customer_key": format!("sk_live_{VALUE}") })),
            true,
        ),
        (
            tool("pay", json!({ "secrets": { "customer_key": VALUE } })),
            true,
        ),
    ] {
        let record = app.decision_of(&agent.calls(&call).await).await;
        assert_eq!(!record.text.contains(VALUE), is_masked, "{call}");
    }
}

#[tokio::test]
async fn a_search_cannot_spell_out_a_secret_that_an_earlier_release_kept() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let login = |host: &str| shell(&format!("docker login -u kim -p {SECRET} {host}"));
    agent.asks(&login("open.example")).await;
    let ended = agent.asks(&login("ended.example")).await;
    app.owner.approves_once(&ended).await;
    agent.calls(&login("ended.example")).await.is("approved");
    let deny = json!({ "type": "shell", "matcher": "glob", "pattern": "docker * denied.example" });
    app.owner
        .sets_rules(&agent, json!({ "deny": [deny] }))
        .await;
    agent.calls(&login("denied.example")).await.is("declined");

    let lower = SECRET.to_lowercase();
    let as_it_was = format!(
        "UPDATE asks SET search = replace(replace(search, '[secret]', '{lower}'), 'bot', '');
         UPDATE decisions SET search = replace(replace(search, '[secret]', '{lower}'), 'bot', ''),
             call = replace(call, '[secret]', '{SECRET}')"
    );
    app.database.run(&as_it_was).await;
    let found = async |app: &TestApp, q: &str| {
        let asks = app.owner.get(&format!("/v1/asks?q={q}")).await;
        let decisions = app.owner.get(&format!("/v1/decisions?q={q}")).await;
        [&asks["asks"], &decisions["decisions"]].map(|it| it.as_array().unwrap().len())
    };
    assert_eq!(found(&app, "teal9").await, [2, 2]);

    let upgrade = include_str!("../../../migrations/sqlite/0025_masking.sql");
    app.database.run(upgrade).await;
    app.restart().await;
    assert_eq!(found(&app, "teal9").await, [0, 0]);
    assert_eq!(found(&app, "docker+bot").await, [2, 2]);
}
