//! Every page and form, tried by the wrong person.

use askfirst::wire::NewInvitation;
use reqwest::Method;
use serde_json::json;

use crate::pages::{Scene, refund};
use crate::support::{Browser, PASSWORD, shell};

/// Enough for each form to do its work, if it were let.
const FIELDS: [(&str, &str); 10] = [
    ("decision", "approve"),
    ("name", "changed"),
    ("mode", "bypass"),
    ("rules", "{}"),
    ("call", r#"{"kind": "shell", "command": "ls"}"#),
    ("email", "invited@example.org"),
    ("role", "admin"),
    ("password", "another password"),
    ("current_password", PASSWORD),
    ("t", "0"),
];

/// The addresses of the owner's things, grouped by who else may use them.
struct Addresses {
    ask: String,
    pages: [String; 2],
    for_approvers: [String; 7],
    for_the_owner: [String; 4],
    for_admins: [String; 6],
    token: String,
}

async fn addresses(scene: &Scene) -> Addresses {
    let Scene { app, agent, .. } = scene;
    app.owner
        .approves_always(&agent.asks(&refund(1)).await)
        .await;
    let ask = agent.asks(&shell("make")).await;
    let approval = app.owner.approvals_of(agent).await[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let owner = app.service.people.by_email(&app.owner.email).await.unwrap();
    let token = app.service.people.tokens(&owner).await.unwrap()[0].id;
    let invited = NewInvitation {
        email: "invited@example.org".to_owned(),
        ..NewInvitation::default()
    };
    app.service
        .accounts
        .invite_as(&owner, invited)
        .await
        .unwrap();
    let (card, agent, person) = (
        format!("/pending/{ask}"),
        format!("/agents/{}", agent.id),
        format!("/settings/people/{}", owner.id),
    );
    Addresses {
        for_approvers: [
            format!("{card}/answer"),
            format!("{card}/undo"),
            format!("{agent}/explain"),
            format!("{agent}/try"),
            format!("{agent}/lift"),
            format!("{agent}/approvals/{approval}/switch"),
            format!("{agent}/approvals/{approval}/withdraw"),
        ],
        for_the_owner: ["", "/rules", "/key", "/delete"].map(|rest| format!("{agent}{rest}")),
        for_admins: [
            "/agents/rules".to_owned(),
            "/settings/invitations".to_owned(),
            "/settings/invitations/cancel".to_owned(),
            format!("{person}/role"),
            format!("{person}/reset"),
            format!("{person}/remove"),
        ],
        token: format!("/settings/tokens/{token}/delete"),
        pages: [card, agent],
        ask,
    }
}

const LISTS: [&str; 6] = [
    "/pending",
    "/pending/history",
    "/agents",
    "/agents/rules",
    "/activity",
    "/settings",
];

impl Addresses {
    fn forms(&self) -> impl Iterator<Item = &str> {
        let own = [
            "/pending",
            "/agents",
            "/settings/tokens",
            "/settings/password",
            "/logout",
        ];
        let others = self
            .for_approvers
            .iter()
            .chain(&self.for_the_owner)
            .chain(&self.for_admins);
        others.chain([&self.token]).map(String::as_str).chain(own)
    }
}

#[tokio::test]
async fn signed_out_every_page_and_form_leads_to_sign_in() {
    let scene = Scene::new().await;
    let all = addresses(&scene).await;
    let (before, browser) = (
        scene.app.service.record.last_event().await.unwrap(),
        Browser::new(&scene.app.url),
    );
    for page in all.pages.iter().map(String::as_str).chain(LISTS) {
        assert_eq!(browser.open(page).await.url.path(), "/login", "{page}");
    }
    for form in all.forms() {
        assert_eq!(
            browser.post(form, &FIELDS).await.url.path(),
            "/login",
            "{form}"
        );
    }
    assert_eq!(scene.app.service.record.last_event().await.unwrap(), before);
}

#[tokio::test]
async fn no_form_works_without_its_own_csrf_token_or_by_being_opened() {
    let scene = Scene::new().await;
    let all = addresses(&scene).await;
    let others = scene
        .app
        .browser(&scene.app.owner)
        .await
        .open("/settings")
        .await
        .value("csrf");
    let before = scene.app.service.record.last_event().await.unwrap();
    for form in all
        .forms()
        .chain(["/login", "/setup", "/invitation", "/reset"])
    {
        for token in ["", &others] {
            let fields = FIELDS
                .into_iter()
                .chain([("csrf", token)])
                .map(|(name, value)| (name.into(), value.into()));
            scene
                .browser
                .request(Method::POST, form, Some(fields.collect()))
                .await
                .assert_status(403);
        }
        scene
            .browser
            .open(&format!("{form}?decision=approve"))
            .await;
    }
    assert_eq!(scene.app.service.record.last_event().await.unwrap(), before);
}

#[tokio::test]
async fn a_stranger_sees_and_changes_nothing_of_anothers() {
    let scene = Scene::new().await;
    let all = addresses(&scene).await;
    let browser = scene
        .app
        .browser(&scene.app.member("stranger@example.org").await)
        .await;
    let before = scene.app.service.record.last_event().await.unwrap();
    for page in &all.pages {
        browser.open(page).await.assert_status(404);
    }
    for list in LISTS {
        let page = browser
            .open(&format!("{list}?agent={}", scene.agent.id))
            .await;
        page.assert_status(200)
            .assert_lacks("billing-bot")
            .assert_lacks("owner@")
            .assert_lacks("invited@");
    }
    for form in all
        .for_approvers
        .iter()
        .chain(&all.for_the_owner)
        .chain([&all.token])
    {
        browser.post(form, &FIELDS).await.assert_status(404);
    }
    for form in &all.for_admins {
        browser.post(form, &FIELDS).await.assert_status(403);
    }
    browser
        .post("/pending", &[("decision", "approve"), ("ask", &all.ask)])
        .await
        .assert_status(404);
    assert_eq!(scene.app.service.record.last_event().await.unwrap(), before);
}

#[tokio::test]
async fn an_approver_answers_but_does_not_manage() {
    let scene = Scene::new().await;
    let all = addresses(&scene).await;
    let approver = scene.app.member("approver@example.org").await;
    scene
        .app
        .owner
        .patch(
            &scene.agent.path(""),
            json!({ "approvers": [approver.email] }),
        )
        .await
        .expect(200);
    let browser = scene.app.browser(&approver).await;
    browser
        .open(&format!("{}/settings", all.pages[1]))
        .await
        .assert_status(200)
        .assert_lacks("Save")
        .assert_lacks("Replace");
    for form in &all.for_the_owner {
        browser.post(form, &FIELDS).await.assert_status(403);
    }
    for form in &all.for_approvers {
        browser.post(form, &FIELDS).await.assert_status(200);
    }
}

#[tokio::test]
async fn an_agents_key_opens_no_page() {
    let scene = Scene::new().await;
    let all = addresses(&scene).await;
    scene.agent.get(&all.pages[0]).await.expect(303);
    scene
        .agent
        .post_text(&all.for_approvers[0], "decision=approve")
        .await
        .expect(303);
    assert_eq!(scene.app.owner.state_of(&all.ask).await, "open");
}
