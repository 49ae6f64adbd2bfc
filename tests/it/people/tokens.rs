use askfirst::domain::base::time::{DAY, HOUR};
use serde_json::json;

use super::{activity, auditor, page_of, path_of, refund, token};
use crate::support::{Caller, TestApp};

#[tokio::test]
async fn a_token_stops_when_it_expires_and_so_does_any_that_it_made() {
    let app = TestApp::start().await;
    let (maker, made) = token(&app.owner, json!({ "seconds": 7200 })).await;
    let (endless, endless_made) = token(&maker, json!({})).await;
    let later = app.service.clock.now() + DAY;
    let (_, longer_made) = token(&maker, json!({ "expires_at": later })).await;
    let (brief, _) = token(&maker, json!({ "seconds": 3600 })).await;
    assert_eq!(endless_made["expires_at"], made["expires_at"]);
    assert_eq!(longer_made["expires_at"], made["expires_at"]);

    let statuses = async || {
        let (a, b, c) = tokio::join!(
            maker.get("/v1/me"),
            endless.get("/v1/me"),
            brief.get("/v1/me")
        );
        [a.code, b.code, c.code]
    };
    app.advance(HOUR).await;
    assert_eq!(statuses().await, [200, 200, 401]);
    app.advance(HOUR).await;
    assert_eq!(statuses().await, [401, 401, 401]);
}

#[tokio::test]
async fn revoking_a_token_revokes_those_that_came_from_it() {
    let app = TestApp::start().await;
    let (stolen, made) = token(&app.owner, json!({})).await;
    let (child, _) = token(&stolen, json!({})).await;
    let (grandchild, _) = token(&child, json!({ "scope": "read" })).await;
    app.owner
        .delete(&format!("/v1/tokens/{}", made.string("/id")))
        .await
        .expect(204);
    for holder in [stolen, child, grandchild] {
        holder.get("/v1/me").await.expect(401);
    }
    assert_eq!(
        activity(&app.owner)
            .await
            .matches("revoked the personal token")
            .count(),
        3
    );
}

#[tokio::test]
async fn a_bad_scope_or_expiry_is_named() {
    let app = TestApp::start().await;
    let soon = app.service.clock.now() + HOUR;
    for (field, mut fields) in [
        ("scope", json!({ "scope": "write" })),
        (
            "expires_at",
            json!({ "expires_at": "2001-01-01T00:00:00Z" }),
        ),
        (
            "expires_at",
            json!({ "expires_at": "9999-12-31T23:59:59-23:00" }),
        ),
        ("expires_at", json!({ "expires_at": "tomorrow" })),
        ("seconds", json!({ "seconds": 0 })),
        ("seconds", json!({ "seconds": 60, "expires_at": soon })),
    ] {
        fields["name"] = json!("script");
        app.owner.post("/v1/tokens", fields).await.refuses(field);
    }
    assert_eq!(
        token(&app.owner, json!({ "scope": " Read " })).await.1["scope"],
        "read"
    );
}

#[tokio::test]
async fn a_token_from_the_console_has_the_scope_and_life_that_were_chosen() {
    let app = TestApp::start().await;
    let (browser, agent) = (app.browser(&app.owner).await, app.agent("bot").await);
    let form = browser.open("/settings/tokens").await.fill("name", "pager");
    let page = form
        .fill("scope", "answer")
        .fill("seconds", "86400")
        .press("Create token")
        .await;
    let script = Caller::new(&app.url, &page.texts(".fresh pre")[0]);
    let answer = format!("/v1/asks/{}/answer", agent.asks(&refund(1)).await);
    script
        .post(&answer, json!({ "decision": "approve" }))
        .await
        .expect(200);
    let refused = script
        .put(&agent.path("/rules"), json!({}))
        .await
        .expect(403);
    assert!(
        refused.text.contains("scope is `answer`"),
        "{}",
        refused.text
    );
    app.advance(DAY).await;
    script.get("/v1/me").await.expect(401);
    browser
        .open("/settings/tokens")
        .await
        .assert_shows("pager Read and answer expired");
}

#[tokio::test]
async fn an_admin_sees_and_revokes_anyones_tokens_and_an_auditor_only_sees_them() {
    let app = TestApp::start().await;
    let (member, auditor) = (app.member("member@example.org").await, auditor(&app).await);
    let listed = auditor
        .get(&format!("{}/tokens", path_of(&member)))
        .await
        .expect(200);
    auditor
        .delete(&format!("/v1/tokens/{}", listed.string("/tokens/0/id")))
        .await
        .expect(404);
    member.get("/v1/me").await.expect(200);

    let page = app
        .browser(&app.owner)
        .await
        .open(&page_of(&app, &member).await)
        .await;
    let asked = page.press("Revoke").await;
    asked.assert_shows("Revoke the token tests of member@example.org?");
    asked
        .press("Yes, revoke")
        .await
        .assert_shows("No tokens to show");
    member.get("/v1/me").await.expect(401);
    assert!(
        activity(&app.owner)
            .await
            .contains("revoked the personal token tests of member@example.org")
    );
}

#[tokio::test]
async fn the_command_line_adds_auditors_changes_roles_and_makes_limited_tokens() {
    let app = TestApp::start().await;
    let person = async |words: &str, input: &str| {
        crate::asks::command_line::person(&app, &Vec::from_iter(words.split(' ')), input).await
    };
    person(
        "add kim@example.org --auditor --password-stdin",
        "a password",
    )
    .await;
    let printed = person("token kim@example.org --scope rules --days 1", "")
        .await
        .stdout;
    let script = Caller::new(&app.url, String::from_utf8(printed).unwrap().trim());
    assert_eq!(script.get("/v1/me").await["role"], "auditor");
    assert!(
        !person("role owner@example.org member", "")
            .await
            .status
            .success()
    );

    person("role kim@example.org Admin", "").await;
    script.put("/v1/rules", json!({})).await.expect(200);
    script
        .post("/v1/agents", json!({ "name": "bot" }))
        .await
        .expect(403);
    app.advance(DAY + HOUR).await;
    script.get("/v1/me").await.expect(401);
}
