use askfirst::domain::base::id::AgentId;
use serde_json::json;

use super::{add_groups, change, path_of};
use crate::support::{Browser, PASSWORD, TestApp};

#[tokio::test]
async fn an_invitation_gives_its_agents_and_groups() {
    let app = TestApp::start().await;
    let (named, _) = (app.agent("named").await, app.agent("unnamed").await);
    add_groups(&app, &["finance", "oncall"]).await;
    let form = app.browser(&app.owner).await.open("/settings/people").await;
    let form = form
        .fill("email", "new@example.org")
        .fill("agents", &named.id);
    let page = form.fill("groups", "finance").press("Invite").await;
    page.assert_shows("As a member, approving for 1 agent, in finance.");

    let browser = Browser::new(&app.url);
    let form = browser.open(&page.texts(".fresh pre")[0]).await;
    form.fill("password", PASSWORD)
        .press("Create account")
        .await;
    browser
        .open("/agents")
        .await
        .assert_shows("named")
        .assert_lacks("unnamed");
    let joined = app.owner.get("/v1/people/New@example.org").await;
    assert_eq!(
        (&joined["role"], &joined["groups"]),
        (&json!("member"), &json!(["finance"]))
    );
}

#[tokio::test]
async fn an_auditor_can_be_invited_and_bad_invitations_are_named() {
    let app = TestApp::start().await;
    add_groups(&app, &["finance"]).await;
    for (field, mut fields) in [
        ("role", json!({ "role": "owner" })),
        ("role", json!({ "role": "auditor", "groups": ["finance"] })),
        ("groups[1]", json!({ "groups": [" Finance", "legal"] })),
        ("agents[0]", json!({ "agents": [AgentId::generate()] })),
    ] {
        fields["email"] = json!("new@example.org");
        app.owner.post("/v1/people", fields).await.refuses(field);
    }
    let fields = json!({ "email": "<New@example.org>", "role": "auditor" });
    let link = app
        .owner
        .post("/v1/people", fields)
        .await
        .expect(201)
        .string("/url");
    let listed = app.owner.get("/v1/people").await;
    assert_eq!(listed["invitations"][0]["email"], "new@example.org");
    assert!(!listed.text.contains(&link));
    let form = Browser::new(&app.url).open(&link).await;
    form.assert_shows("invited as an auditor");
    form.fill("password", PASSWORD)
        .press("Create account")
        .await;
    assert_eq!(
        app.owner.get("/v1/people/new@example.org").await["role"],
        "auditor"
    );
}

#[tokio::test]
async fn an_ended_invitation_stays_ended() {
    let app = TestApp::start().await;
    let kim = app.admin("kim@example.org").await;
    let as_admin = |name: &str| json!({ "email": format!("{name}@example.org"), "role": "admin" });
    let mut links = Vec::new();
    for (by, name) in [
        (&kim, "friend"),
        (&app.owner, "joined"),
        (&app.owner, "cancelled"),
    ] {
        links.push(by.post("/v1/people", as_admin(name)).await.string("/url"));
    }

    change(&app, &kim, json!({ "role": "member" }))
        .await
        .expect(200);
    change(&app, &kim, json!({ "role": "admin" }))
        .await
        .expect(200);
    let joined = app.member("joined@example.org").await;
    app.owner.delete(&path_of(&joined)).await.expect(204);
    app.owner
        .delete("/v1/invitations/cancelled@example.org")
        .await
        .expect(204);

    for link in links {
        Browser::new(&app.url).open(&link).await.assert_status(410);
    }
    assert_eq!(app.owner.get("/v1/people").await["invitations"], json!([]));
}
