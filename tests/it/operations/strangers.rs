//! Someone who has no account can neither keep people out nor fill the disk.

use askfirst::domain::base::time::{HOUR, MINUTE};
use askfirst::service::Source;
use reqwest::Method;
use serde_json::json;

use super::slow_clients::send;
use crate::people::issuer::Issuer;
use crate::support::{Browser, PASSWORD, TestApp};

async fn sign_out(browser: &Browser) {
    browser.post("/logout", &[]).await;
}

#[tokio::test]
async fn the_addresses_of_one_ipv6_network_count_together() {
    let app = TestApp::start_with(|config| config.limits.sign_in_attempts = 1).await;
    let mut guesses = 0;
    let mut is_tried = async |address: String| {
        guesses += 1;
        let from = Source {
            address: address.parse().unwrap(),
            browser_mark: None,
        };
        let email = format!("{guesses}@example.org");
        app.service
            .accounts
            .sign_in(&email, "a guess", from)
            .await
            .is_ok()
    };

    for host in 1..=5 {
        assert!(is_tried(format!("2001:db8:1:1:{host}::1")).await);
    }
    assert!(!is_tried("2001:db8:1:1:6::1".to_owned()).await);
    for network in 2..=16 {
        assert!(is_tried(format!("2001:db8:1:{network}::1")).await);
    }
    assert!(!is_tried("2001:db8:1:17::1".to_owned()).await);
    assert!(is_tried("2001:db8:2:1::1".to_owned()).await);
}

#[tokio::test]
async fn strangers_do_not_lock_out_a_browser_that_has_signed_in_before() {
    let app = TestApp::start_with(|config| config.limits.sign_in_attempts = 1).await;
    let (owner, kim) = (&app.owner.email, app.member("kim@example.org").await);
    let (owners, kims) = (app.browser(&app.owner).await, app.browser(&kim).await);
    sign_out(&owners).await;
    sign_out(&kims).await;
    let stranger = Browser::new(&app.url);
    for email in [owner.as_str(), "a@b.c", "b@b.c", "c@b.c", "d@b.c"] {
        stranger.sign_in(email, "a guess").await.assert_status(401);
    }

    stranger.sign_in(owner, PASSWORD).await.assert_status(429);
    kims.sign_in(owner, PASSWORD).await.assert_status(429);
    owners.sign_in(owner, PASSWORD).await.assert_status(200);

    // Being known is no leave to go on guessing.
    sign_out(&owners).await;
    owners.sign_in(owner, "a guess").await.assert_status(401);
    owners.sign_in(owner, PASSWORD).await.assert_status(429);
}

#[tokio::test]
async fn failed_returns_from_the_provider_do_not_fill_the_log() {
    let issuer = Issuer::start().await;
    let app = TestApp::start_with(|config| config.oidc = Some(issuer.config())).await;
    let stranger = Browser::new(&app.url);
    let fail = async || {
        let asked = Issuer::leave(&stranger, "/login/oidc").await;
        let back = issuer.authorize(&asked, &json!({}));
        let back = back.replace("?code=", "?error=");
        let page = stranger.request(Method::GET, &back, None).await;
        page.assert_status(403);
    };
    let failures = async || {
        let log = app.owner.get("/v1/activity.jsonl?type=sign_in.failed");
        Vec::from_iter(log.await.text.lines().map(str::to_owned))
    };

    for _ in 0..35 {
        fail().await;
        app.advance(MINUTE).await;
    }
    let recorded = failures().await;
    assert_eq!(recorded.len(), 30);
    assert!(recorded[29].contains("no more failures like this"));

    // They hide no guess at a real account.
    stranger.sign_in(&app.owner.email, "a guess").await;
    app.advance(HOUR).await;
    fail().await;
    assert_eq!(failures().await.len(), 32);
}

#[tokio::test]
async fn stalled_posts_with_no_cookie_take_none_of_peoples_room() {
    let app = TestApp::start_with(|it| it.limits.buffered_bytes = 1 << 20).await;
    let agent = app.agent("bot").await;
    let post = format!(
        "POST /settings/tokens HTTP/1.1\r\nHost: test\r\nContent-Length: 1048576\r\n\r\n{}",
        "x".repeat(70_000)
    );
    let mut stalled = Vec::new();
    for _ in 0..16 {
        stalled.push(send(&app, &post).await);
    }

    for _ in 0..3 {
        let rules = format!(r#"{{"deny":[]}}{}"#, " ".repeat(200_000));
        let request = app.owner.request(Method::PUT, &agent.path("/rules"));
        assert_eq!(request.body(rules).send().await.unwrap().status(), 200);
    }
}
