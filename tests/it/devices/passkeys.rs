//! Adding passkeys, signing in with one, and losing them.

use askfirst::domain::base::time::MINUTE;
use serde_json::json;

use super::authenticator::{Authenticator, app_with_passkeys, challenge};
use super::{DEVICES, is_signed_in, turn_passwords_off};
use crate::support::{Browser, PASSWORD, TestApp, tool};

const ADD: &str = "/settings/devices/passkeys";
const NEW: &str = "/settings/devices/passkeys/new";
const CHECK: &str = "/settings/devices/passkeys/check";

#[tokio::test]
async fn a_passkey_signs_in_on_the_way_to_a_link_on_any_replica() {
    let app = app_with_passkeys().await;
    let passkey = Authenticator::added_in(&app.browser(&app.owner).await).await;
    let ask = app
        .agent("bot")
        .await
        .asks(&tool("refund", json!({})))
        .await;
    let phone = Browser::new(&app.url);
    let form = phone.open(&format!("/pending/{ask}")).await;
    let reply = passkey.sign(&challenge(&phone, "/login/passkey", &[]).await);

    let (replica, next) = (app.replica().await, form.value("next"));
    let fields = [("passkey", &*reply), ("next", &*next)];
    let card = phone.at(&replica.url).post("/login", &fields).await;
    card.assert_shows("Approve once");

    let thief = Browser::new(&app.url);
    thief
        .post("/login", &fields)
        .await
        .assert_status(403)
        .assert_shows("has been used");
    assert!(!is_signed_in(&thief).await);
}

#[tokio::test]
async fn a_reply_that_is_late_foreign_or_broken_signs_nobody_in() {
    let app = app_with_passkeys().await;
    let passkey = Authenticator::added_in(&app.browser(&app.owner).await).await;
    let phone = Browser::new(&app.url);
    let asked = async || challenge(&phone, "/login/passkey", &[]).await;
    let late = passkey.sign(&asked().await);
    app.advance(5 * MINUTE).await;
    for (reply, why) in [
        (late, "has expired"),
        (
            passkey.sign_at("https://approve.example.com", &asked().await),
            "not accepted",
        ),
        (
            Authenticator::fresh().sign(&asked().await),
            "not known here",
        ),
        ("{}".to_owned(), "sent none"),
    ] {
        let page = phone.post("/login", &[("passkey", &reply)]).await;
        page.assert_status(403).assert_shows(why);
    }
    assert!(!is_signed_in(&phone).await);
}

#[tokio::test]
async fn a_stolen_sign_in_can_neither_add_a_passkey_nor_remove_one() {
    let app = app_with_passkeys().await;
    let laptop = app.browser(&app.owner).await;
    let (thief, own) = (laptop.with_copied_cookies(), Authenticator::fresh());
    let begun_early = own.create(&challenge(&thief, NEW, &[]).await);
    let passkey = Authenticator::added_in(&laptop).await;
    thief
        .post(ADD, &[("passkey", &begun_early)])
        .await
        .assert_status(403);

    let check = challenge(&thief, NEW, &[]).await;
    assert_eq!(check["more"], true);
    thief
        .post(NEW, &[("passkey", &own.sign(&check))])
        .await
        .assert_status(403);
    let page = thief.open(DEVICES).await;
    page.press("Remove")
        .await
        .assert_status(403)
        .assert_shows("needs your passkey");

    let remove = page.attributes("form[action$=remove]", "action").concat();
    let for_another = passkey.sign(&challenge(&laptop, CHECK, &[("confirms", "other")]).await);
    laptop
        .post(&remove, &[("passkey", &for_another)])
        .await
        .assert_status(403);
    let asked = challenge(&laptop, CHECK, &[("confirms", &page.value("confirms"))]).await;
    let removed = laptop
        .post(&remove, &[("passkey", &passkey.sign(&asked))])
        .await;
    removed.assert_shows("The passkey is removed");
    passkey
        .sign_in(&Browser::new(&app.url), "/")
        .await
        .assert_status(403);
}

#[tokio::test]
async fn a_second_passkey_is_added_with_the_first() {
    let app = app_with_passkeys().await;
    let laptop = app.browser(&app.owner).await;
    let (first, second) = (
        Authenticator::added_in(&laptop).await,
        Authenticator::fresh(),
    );
    let checked = first.sign(&challenge(&laptop, NEW, &[]).await);
    let asked = challenge(&laptop, NEW, &[("passkey", &checked)]).await;
    assert_eq!(
        asked["options"]["authenticatorSelection"]["residentKey"],
        "required"
    );
    laptop
        .post(ADD, &[("passkey", &second.create(&asked))])
        .await
        .assert_status(200);
    second
        .sign_in(&Browser::new(&app.url), "/")
        .await
        .assert_status(200);
}

#[tokio::test]
async fn a_new_password_stops_a_passkey_signing_in_until_its_owner_turns_it_on() {
    let app = app_with_passkeys().await;
    let (laptop, phone) = (app.browser(&app.owner).await, Browser::new(&app.url));
    let passkey = Authenticator::added_in(&laptop).await;
    let fields = [
        ("current_password", PASSWORD),
        ("password", "another long password"),
    ];
    laptop
        .post("/settings/password", &fields)
        .await
        .assert_status(200);
    passkey
        .sign_in(&phone, "/")
        .await
        .assert_status(403)
        .assert_shows("password has changed");

    let confirms = laptop.open(DEVICES).await.value("confirms");
    let reply = passkey.sign(&challenge(&laptop, CHECK, &[("confirms", &confirms)]).await);
    let turned_on = laptop
        .post(&format!("{ADD}/turn-on"), &[("passkey", &reply)])
        .await;
    turned_on.assert_status(200);
    passkey.sign_in(&phone, "/").await.assert_status(200);
}

#[tokio::test]
async fn an_admin_resets_passkeys_with_their_own_and_it_is_on_the_record() {
    let app = app_with_passkeys().await;
    let kim = app.member("kim@example.org").await;
    let lost = Authenticator::added_in(&app.browser(&kim).await).await;
    let admin = app.browser(&app.owner).await;
    let admins = Authenticator::added_in(&admin).await;
    let page = admin.open("/settings/people/kim@example.org").await;
    page.press("Reset passkeys").await.assert_status(403);

    let asked = challenge(&admin, CHECK, &[("confirms", &page.value("confirms"))]).await;
    let action = page
        .attributes("form[action$=reset-passkeys]", "action")
        .concat();
    admin
        .post(&action, &[("passkey", &admins.sign(&asked))])
        .await
        .assert_status(200);
    lost.sign_in(&Browser::new(&app.url), "/")
        .await
        .assert_status(403);
    admin
        .open("/activity")
        .await
        .assert_shows("reset the passkeys of kim@example.org");
}

#[tokio::test]
async fn no_passkey_signs_in_someone_suspended_or_anyone_while_passwords_are_off() {
    let mut app = app_with_passkeys().await;
    let kim = app.member("kim@example.org").await;
    let kims = Authenticator::added_in(&app.browser(&kim).await).await;
    let owners = Authenticator::added_in(&app.browser(&app.owner).await).await;
    let suspend = app
        .owner
        .patch("/v1/people/kim@example.org", json!({ "suspended": true }));
    suspend.await.expect(200);
    let phone = Browser::new(&app.url);
    kims.sign_in(&phone, "/")
        .await
        .assert_status(403)
        .assert_shows("suspended");

    let reply = owners.sign(&challenge(&phone, "/login/passkey", &[]).await);
    let token = phone.open("/login").await.value("csrf");
    turn_passwords_off(&mut app).await;
    let fields = vec![("passkey".to_owned(), reply), ("csrf".to_owned(), token)];
    let refused = phone
        .request(reqwest::Method::POST, "/login", Some(fields))
        .await;
    refused.assert_status(403).assert_lacks("Use a passkey");
}

#[tokio::test]
async fn the_page_says_so_where_the_public_url_has_no_host_name() {
    let app = TestApp::start().await;
    let page = app.browser(&app.owner).await.open(DEVICES).await;
    page.assert_shows("need a public URL with a host name")
        .assert_lacks("Add a passkey");
}
