//! The QR code that signs a phone in, and signing a device out.

use askfirst::domain::base::time::{HOUR, MINUTE};

use super::authenticator::app_with_passkeys;
use super::{DEVICES, is_signed_in, paired_with, qr_link, turn_passwords_off};
use crate::support::{Browser, TestApp};

#[tokio::test]
async fn a_code_signs_one_device_in_and_only_when_its_button_is_pressed() {
    let app = TestApp::start().await;
    let link = qr_link(&app.browser(&app.owner).await).await;
    let (phone, other) = (Browser::new(&app.url), Browser::new(&app.url));
    let (page, late) = (phone.open(&link).await, other.open(&link).await);
    page.assert_shows("It will be signed in as owner@example.org");
    assert!(!is_signed_in(&phone).await);

    let (first, second) = tokio::join!(page.press("Sign in"), late.press("Sign in"));
    let refused = if first.status == 200 { second } else { first };
    refused.assert_status(410).assert_shows("It has been used");
    assert_ne!(is_signed_in(&phone).await, is_signed_in(&other).await);
}

#[tokio::test]
async fn a_code_that_is_wrong_expired_or_replaced_says_why() {
    let app = TestApp::start().await;
    let (laptop, phone) = (app.browser(&app.owner).await, Browser::new(&app.url));
    let (replaced, link) = (qr_link(&laptop).await, qr_link(&laptop).await);
    for dead in [&*replaced, &link[..link.len() - 1], "/pair"] {
        phone
            .open(dead)
            .await
            .assert_status(410)
            .assert_shows("cut short, a newer one");
    }
    let page = phone.open(&link).await;
    app.advance(5 * MINUTE).await;
    page.press("Sign in")
        .await
        .assert_status(410)
        .assert_shows("It has expired");

    let page = phone.open(&qr_link(&laptop).await).await;
    laptop.post("/logout", &[]).await;
    page.press("Sign in")
        .await
        .assert_status(410)
        .assert_shows("has been signed out");
    assert!(!is_signed_in(&phone).await);
}

#[tokio::test]
async fn guesses_are_counted_across_replicas() {
    let app = TestApp::start_with(|it| it.limits.sign_in_attempts = 1).await;
    let (replica, stranger) = (app.replica().await, Browser::new(&app.url));
    for _ in 0..5 {
        stranger
            .post("/pair", &[("t", "guess")])
            .await
            .assert_status(410);
    }
    let refused = stranger
        .at(&replica.url)
        .post("/pair", &[("t", "guess")])
        .await;
    refused.assert_status(429);
}

#[tokio::test]
async fn a_paired_device_has_the_age_of_the_sign_in_that_showed_the_code() {
    let app = app_with_passkeys().await;
    let laptop = app.browser(&app.owner).await;
    let early = paired_with(&app, &laptop).await;
    early.open(DEVICES).await.assert_shows("Add a passkey");
    app.advance(31 * MINUTE).await;
    let late = paired_with(&app, &laptop).await;
    late.open(DEVICES).await.assert_shows("Sign in again");
    late.post("/settings/devices/passkeys/new", &[])
        .await
        .assert_status(403);
}

#[tokio::test]
async fn a_paired_device_keeps_to_a_fixed_time_limit() {
    let mut app = TestApp::empty().await;
    turn_passwords_off(&mut app).await;
    let laptop = Browser::new(&app.url);
    let link = app.service.accounts.set_up_link().await.unwrap().unwrap();
    let form = laptop.open(&link).await.fill("email", "kim@example.org");
    form.press("Create account").await;
    app.advance(11 * HOUR).await;
    let phone = paired_with(&app, &laptop).await;
    app.advance(HOUR).await;
    assert!(!is_signed_in(&phone).await);
}

#[tokio::test]
async fn settings_signs_out_ones_own_devices_and_nobody_elses() {
    let app = TestApp::start().await;
    let laptop = app.browser(&app.owner).await;
    let phone = paired_with(&app, &laptop).await;
    let page = laptop.open(DEVICES).await;
    page.assert_shows("this device")
        .assert_shows("from 127.0.0.1");

    let action = page.attributes("form[action$=sign-out]", "action").concat();
    let admin = app.browser(&app.admin("ann@example.org").await).await;
    admin.post(&action, &[]).await.assert_status(404);
    assert!(is_signed_in(&phone).await);
    page.press("Sign it out")
        .await
        .assert_shows("is signed out");
    assert!(!is_signed_in(&phone).await && is_signed_in(&laptop).await);
}
