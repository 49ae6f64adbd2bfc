use std::collections::BTreeSet;

use askfirst::domain::asks::answer::Choice;
use askfirst::domain::asks::answerer::{Answerer, Via};
use askfirst::wire::AnswerRequest;
use serde_json::json;

use super::{activity, add_groups, auditor, change, refund, two_votes_from};
use crate::connections::scene::Scene;
use crate::support::{TestApp, shell};

#[tokio::test]
async fn an_auditor_reads_what_an_admin_reads() {
    let scene = Scene::ready().await;
    let (app, agent) = (&scene.app, &scene.agent);
    app.owner.approves(&agent.asks(&refund(1)).await).await;
    agent.asks(&shell("make")).await;
    let auditor = auditor(app).await;
    let own = ["", "/rules", "/approvals"].map(|rest| agent.path(rest));
    let lists = [
        "/v1/agents",
        "/v1/asks",
        "/v1/decisions",
        "/v1/connections",
        "/v1/tools",
        "/v1/people",
    ];
    for path in own.iter().map(String::as_str).chain(lists) {
        assert_eq!(
            auditor.get(path).await.expect(200).json,
            app.owner.get(path).await.json,
            "{path}"
        );
    }
    assert_eq!(activity(&auditor).await, activity(&app.owner).await);
    assert_eq!(auditor.get("/v1/me").await["role"], "auditor");
}

#[tokio::test]
async fn no_page_that_an_auditor_can_reach_has_a_form_that_would_be_refused() {
    let scene = Scene::ready().await;
    let (app, agent) = (&scene.app, &scene.agent);
    app.owner.approves(&agent.asks(&refund(1)).await).await;
    let open = agent.asks(&shell("make")).await;
    let kim = app.member("kim@example.org").await;
    add_groups(app, &["finance"]).await;
    let voted = app.agent("voted").await;
    app.owner
        .sets_rules(&voted, two_votes_from(&[&app.owner.email, &kim.email]))
        .await;
    let half_approved = voted.asks(&refund(1)).await;
    kim.approves_once(&half_approved).await;
    app.owner
        .post("/v1/people", json!({ "email": "new@example.org" }))
        .await
        .expect(201);
    let browser = app.browser(&auditor(app).await).await;
    browser
        .open(&format!("/pending/{open}"))
        .await
        .assert_shows("cannot answer it");

    let (mut seen, mut next) = (
        BTreeSet::new(),
        vec!["/pending".to_owned(), format!("/pending/{half_approved}")],
    );
    while let Some(address) = next.pop() {
        let path = address.split(['?', '#']).next().unwrap();
        if !path.starts_with('/') || path.contains('.') || !seen.insert(path.to_owned()) {
            continue;
        }
        let page = browser.open(path).await;
        page.assert_status(200);
        for action in page.attributes("form[method=post]:has(button)", "action") {
            let is_own = [
                "/logout",
                "/explain",
                "/settings/tokens",
                "/settings/password",
                "/settings/devices/pair",
            ];
            assert!(
                is_own.iter().any(|it| action.ends_with(it)),
                "{path} posts to {action}"
            );
        }
        assert_eq!(
            page.texts(
                "form[action*='/remove'], form[action*='/revoke'], form[action*='/people/']"
            ),
            [""; 0],
            "{path}"
        );
        next.extend(page.attributes("a", "href"));
    }
    for section in [
        "/agents/",
        "/connections/",
        "/toolbox/",
        "/settings/people/",
        "/history/",
    ] {
        assert!(
            seen.iter().any(|it| it.starts_with(section)),
            "{section} was not reached"
        );
    }
}

#[tokio::test]
async fn the_service_itself_takes_no_answer_from_an_auditor_or_a_suspended_person() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let agent = member.makes_agent(json!({ "name": "own" })).await;
    let ask = agent.asks(&refund(1)).await;
    let as_they_were = app.service.people.by_email(&member.email).await.unwrap();
    for changes in [
        json!({ "role": "auditor" }),
        json!({ "role": "member", "suspended": true }),
    ] {
        change(&app, &member, changes).await.expect(200);
        let as_they_are = app.service.people.by_email(&member.email).await.unwrap();
        for (person, choice) in [
            (&as_they_were, Choice::Approve),
            (&as_they_are, Choice::Decline),
        ] {
            let by = Answerer::person(person, Via::Api, None);
            let answered = app
                .service
                .asks
                .answer(&by, ask.parse().unwrap(), AnswerRequest::new(choice))
                .await;
            assert_eq!(answered.unwrap_err().status_and_code().0, 403);
        }
    }
    assert_eq!(app.owner.state_of(&ask).await, "open");
}

#[tokio::test]
async fn an_auditor_is_not_asked_to_confirm_what_they_cannot_do() {
    let scene = Scene::ready().await;
    let app = &scene.app;
    let (owner, auditor) = (
        app.browser(&app.owner).await,
        app.browser(&auditor(app).await).await,
    );
    for (list, form) in [("/connections", "revoke"), ("/toolbox", "remove")] {
        let page = owner.open(list).await.attributes(".row-link", "href");
        let address = format!("{}/{form}", page[0]);
        owner
            .open(&address)
            .await
            .assert_shows(&format!("Yes, {form}"));
        let refused = auditor.open(&address).await;
        refused
            .assert_status(403)
            .assert_shows("An auditor can read");
        assert!(refused.texts("main button").is_empty());
    }
}
