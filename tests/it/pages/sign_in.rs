use askfirst::domain::base::time::{DAY, MINUTE};
use futures_util::future::join_all;

use crate::support::{Browser, PASSWORD, TestApp};

pub async fn is_signed_in(browser: &Browser) -> bool {
    browser.open("/pending").await.url.path() == "/pending"
}

#[tokio::test]
async fn a_wrong_password_and_an_unknown_address_get_the_same_answer() {
    let app = TestApp::start().await;
    let browser = Browser::new(&app.url);
    let wrong = browser
        .sign_in("owner@example.org", "not the password")
        .await;
    let unknown = browser.sign_in("nobody@example.org", PASSWORD).await;
    assert_eq!(
        (wrong.status, wrong.text()),
        (unknown.status, unknown.text())
    );
    assert_eq!(wrong.assert_status(401).value("email"), "owner@example.org");
    assert!(!wrong.html.contains("not the password") && !is_signed_in(&browser).await);
    wrong
        .sign_in(" Owner@Example.org ", PASSWORD)
        .await
        .assert_shows("Nothing is waiting");
}

#[tokio::test]
async fn next_leads_only_inside_the_site() {
    let app = TestApp::start().await;
    for (next, reached) in [
        ("/agents", "/agents"),
        ("//example.com/agents", "/pending"),
        ("https://example.com/agents", "/pending"),
    ] {
        let page = Browser::new(&app.url)
            .open(&format!("/login?next={next}"))
            .await;
        assert_eq!(
            page.sign_in(&app.owner.email, PASSWORD).await.url.path(),
            reached
        );
    }
}

#[tokio::test]
async fn a_sign_in_lasts_thirty_days_from_its_last_use_and_through_a_restart() {
    let mut app = TestApp::start().await;
    let browser = app.browser(&app.owner).await;
    app.restart().await;
    for _ in 0..3 {
        app.advance(29 * DAY).await;
        assert!(is_signed_in(&browser).await);
    }
    app.advance(30 * DAY).await;
    assert!(!is_signed_in(&browser).await);
}

#[tokio::test]
async fn signing_out_ends_the_session_and_not_just_the_cookie() {
    let app = TestApp::start().await;
    let browser = app.browser(&app.owner).await;
    let copy = browser.with_copied_cookies();
    browser
        .open("/pending")
        .await
        .press("Sign out")
        .await
        .assert_shows("You are signed out");
    assert!(!is_signed_in(&copy).await);
}

#[tokio::test]
async fn guessing_is_limited_even_in_parallel_and_the_refusal_names_the_setting() {
    let app = TestApp::start_with(|config| config.limits.sign_in_attempts = 3).await;
    let member = app.member("member@example.org").await;
    let page = Browser::new(&app.url).open("/login").await;
    let guesses = join_all((0..8).map(|_| page.clone().sign_in(&app.owner.email, "a guess"))).await;
    assert_eq!(guesses.iter().filter(|it| it.status == 401).count(), 3);

    let refused = page.sign_in("OWNER@example.org", PASSWORD).await;
    refused
        .assert_status(429)
        .assert_shows("--max-sign-in-attempts");
    assert_eq!(refused.header("retry-after"), Some("60"));
    for _ in 0..4 {
        app.browser(&member).await;
    }
    app.advance(MINUTE).await;
    app.browser(&app.owner).await;
}

#[tokio::test]
async fn a_new_password_ends_the_other_sign_ins() {
    let app = TestApp::start().await;
    let (here, elsewhere) = (app.browser(&app.owner).await, app.browser(&app.owner).await);
    let page = here
        .open("/settings/account")
        .await
        .fill("password", "a new password");
    page.clone()
        .fill("current_password", "a guess")
        .press("Change password")
        .await
        .assert_status(422);
    assert!(is_signed_in(&elsewhere).await);
    page.fill("current_password", PASSWORD)
        .press("Change password")
        .await
        .assert_status(200);
    assert!(is_signed_in(&here).await && !is_signed_in(&elsewhere).await);

    let owner = app.service.people.by_email(&app.owner.email).await.unwrap();
    app.service
        .people
        .set_password(owner.id, "set by the operator")
        .await
        .unwrap();
    assert!(!is_signed_in(&here).await);
}
