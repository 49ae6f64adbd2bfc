use askfirst::domain::base::time::MINUTE;
use askfirst::service::Source;
use serde_json::json;

use super::{activity, change, page_of, path_of, refund, two_votes_from};
use crate::channels::receiver::{Receiver, start_app, until_waiting};
use crate::support::{Browser, PASSWORD, TestApp};

#[tokio::test]
async fn suspension_stops_sign_ins_tokens_and_links_on_every_replica() {
    let app = TestApp::start().await;
    let (kim, replica) = (app.admin("kim@example.org").await, app.replica().await);
    let (browser, admin) = (app.browser(&kim).await, app.browser(&app.owner).await);
    let invitation = kim
        .post("/v1/people", json!({ "email": "friend@example.org" }))
        .await
        .string("/url");
    let page = page_of(&app, &kim).await;
    let reset = admin
        .post(&format!("{page}/reset"), &[])
        .await
        .texts(".fresh pre")
        .remove(0);

    let asked = admin
        .open("/settings/people/kim@example.org")
        .await
        .press("Suspend")
        .await;
    asked.assert_shows("Suspend kim@example.org?");
    kim.get("/v1/me").await.expect(200);
    let settings = asked.press("Yes, suspend").await;

    kim.via(&replica).get("/v1/me").await.expect(401);
    assert_eq!(browser.open("/pending").await.url.path(), "/login");
    browser
        .sign_in(&kim.email, "a guess")
        .await
        .assert_status(401);
    browser
        .sign_in(&kim.email, PASSWORD)
        .await
        .assert_status(403)
        .assert_shows("is suspended");
    admin
        .post(&format!("{page}/reset"), &[])
        .await
        .assert_status(409);

    settings
        .press("Reinstate")
        .await
        .assert_shows("They are reinstated");
    kim.get("/v1/me").await.expect(200);
    assert_eq!(browser.open("/pending").await.url.path(), "/login");
    for link in [invitation, reset] {
        Browser::new(&app.url).open(&link).await.assert_status(410);
    }
    app.browser(&kim).await;
    assert!(
        activity(&app.owner)
            .await
            .contains("suspended kim@example.org")
    );
}

#[tokio::test]
async fn a_suspended_persons_yes_is_not_picked_up_and_their_no_still_is() {
    let app = TestApp::start().await;
    let (kim, agent) = (app.admin("kim@example.org").await, app.agent("bot").await);
    kim.approves_once(&agent.asks(&refund(1)).await).await;
    let no = json!({ "decision": "decline", "scope": "once" });
    kim.answers(&agent.asks(&refund(2)).await, no)
        .await
        .expect(200);
    app.owner.approves_once(&agent.asks(&refund(3)).await).await;

    change(&app, &kim, json!({ "suspended": true }))
        .await
        .expect(200);

    agent.calls(&refund(1)).await.is("awaiting_approval");
    agent.calls(&refund(2)).await.is("declined");
    agent.calls(&refund(3)).await.is("approved");
}

#[tokio::test]
async fn losing_the_last_voter_opens_the_ask_again_with_the_other_vote() {
    let app = TestApp::start().await;
    let (kim, dan) = (
        app.member("kim@example.org").await,
        app.member("dan@example.org").await,
    );
    let agent = app.agent("bot").await;
    app.owner
        .sets_rules(
            &agent,
            two_votes_from(&[&app.owner.email, &kim.email, &dan.email]),
        )
        .await;
    let ask = agent.asks(&refund(1)).await;
    app.owner.approves_once(&ask).await;

    assert_eq!(kim.approves_once(&ask).await["state"], "answered");
    change(&app, &kim, json!({ "suspended": true }))
        .await
        .expect(200);
    assert_eq!(dan.approves_once(&ask).await["state"], "answered");
    app.owner.delete(&path_of(&dan)).await.expect(204);

    assert_eq!(agent.asks(&refund(1)).await, ask);
}

#[tokio::test]
async fn the_channels_of_a_suspended_person_or_an_auditor_hear_nothing() {
    let app = start_app().await;
    let member = app.member("member@example.org").await;
    let agent = member.makes_agent(json!({ "name": "own" })).await;
    let (receiver, _) = Receiver::for_webhook(&member).await;
    let (witness, _) = Receiver::for_webhook(&app.owner).await;
    for (amount, changes) in [
        (1, json!({ "suspended": true })),
        (2, json!({ "suspended": false, "role": "auditor" })),
    ] {
        change(&app, &member, changes).await.expect(200);
        witness
            .asks_through(&agent.asks(&refund(amount)).await)
            .await;
        until_waiting(&app, 0).await;
    }
    change(&app, &member, json!({ "role": "member" }))
        .await
        .expect(200);
    let heard = agent.asks(&refund(3)).await;
    assert_eq!(receiver.asks_through(&heard).await, [heard]);
}

#[tokio::test]
async fn the_last_admin_who_can_act_stays() {
    let app = TestApp::start().await;
    let other = app.admin("other@example.org").await;
    change(&app, &other, json!({ "suspended": true }))
        .await
        .expect(200);
    for changes in [
        json!({ "suspended": true }),
        json!({ "role": "member" }),
        json!({ "role": "auditor" }),
    ] {
        change(&app, &app.owner, changes).await.expect(409);
    }
    app.owner.delete(&path_of(&app.owner)).await.expect(409);

    change(&app, &other, json!({ "suspended": false }))
        .await
        .expect(200);
    let (owners_path, suspend) = (path_of(&app.owner), json!({ "suspended": true }));
    let (one, two) = tokio::join!(
        change(&app, &other, suspend.clone()),
        other.patch(&owners_path, suspend)
    );
    assert!(
        (one.code == 200) != (two.code == 200),
        "{} {}",
        one.text,
        two.text
    );
}

#[tokio::test]
async fn replicas_count_failed_sign_ins_together() {
    let app = TestApp::start_with(|config| config.limits.sign_in_attempts = 2).await;
    let replica = app.replica().await;
    let [here, there] = [&app, &replica].map(|it| Browser::new(&it.url));
    here.sign_in(&app.owner.email, "a guess")
        .await
        .assert_status(401);
    there
        .sign_in(&app.owner.email, "a guess")
        .await
        .assert_status(401);
    for browser in [&here, &there] {
        browser
            .sign_in(&app.owner.email, PASSWORD)
            .await
            .assert_status(429);
    }
    app.advance(MINUTE).await;
    there
        .sign_in(&app.owner.email, PASSWORD)
        .await
        .assert_status(200);
}

#[tokio::test]
async fn one_network_cannot_try_every_account() {
    let app = TestApp::start_with(|config| config.limits.sign_in_attempts = 1).await;
    let guess = async |number: u8, host: u8| {
        let email = format!("{number}@example.org");
        let from = Source {
            address: [192, 0, 2, host].into(),
            browser_mark: None,
        };
        app.service.accounts.sign_in(&email, "a guess", from).await
    };
    for number in 0..5 {
        assert!(guess(number, 1).await.is_ok());
    }
    assert_eq!(guess(5, 1).await.unwrap_err().status_and_code().0, 429);
    assert!(guess(5, 2).await.is_ok());
}
