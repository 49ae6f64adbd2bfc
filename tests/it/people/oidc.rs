use askfirst::domain::accounts::identity::OidcConfig;
use askfirst::domain::base::time::{DAY, HOUR, MINUTE};
use serde_json::{Value, json};

use super::issuer::Issuer;
use super::{activity, add_groups, change, page_of, refund, two_votes_from};
use crate::channels::receiver::{Receiver, start_app};
use crate::support::{Browser, Caller, PASSWORD, Page, TestApp};

const KIM: &str = "kim@example.org";

async fn start_with(configure: impl FnOnce(&mut OidcConfig)) -> (TestApp, Issuer) {
    let issuer = Issuer::start().await;
    let mut oidc = issuer.config();
    configure(&mut oidc);
    (
        TestApp::start_with(|config| config.oidc = Some(oidc)).await,
        issuer,
    )
}

async fn start() -> (TestApp, Issuer) {
    start_with(|_| {}).await
}

/// Someone signs in through the provider in a fresh browser.
async fn arrive(app: &TestApp, issuer: &Issuer, claims: Value) -> Page {
    issuer.sign_in(&Browser::new(&app.url), claims).await
}

async fn who_is_in(browser: &Browser) -> Option<String> {
    browser
        .open("/settings")
        .await
        .texts(".account .email")
        .pop()
}

async fn groups_of_kim(app: &TestApp) -> Value {
    app.owner.get(&format!("/v1/people/{KIM}")).await["groups"].clone()
}

async fn link(browser: &Browser, issuer: &Issuer, claims: Value) -> Page {
    let leaving = browser
        .open("/settings/account")
        .await
        .press("Link my account")
        .await;
    browser
        .open(&issuer.authorize(&leaving.attributes("a.primary", "href")[0], &claims))
        .await
}

#[tokio::test]
async fn a_signed_link_survives_the_trip_even_with_two_tabs_and_another_replica() {
    let (app, issuer) = start().await;
    let (agent, replica) = (app.agent("bot").await, app.replica().await);
    let invitation = json!({ "email": "kim@partner.example", "agents": [agent.id] });
    let invitation = app
        .owner
        .post("/v1/people", invitation)
        .await
        .string("/url");
    let browser = Browser::new(&app.url);
    let mut trips = Vec::new();
    for amount in [1, 2] {
        let link = agent.calls(&refund(amount)).await.link();
        let button = browser
            .open(&link)
            .await
            .attributes("a.primary", "href")
            .remove(0);
        trips.push((link, Issuer::leave(&browser, &button).await));
    }
    for (link, asked) in trips {
        assert!(
            !asked.contains("pending"),
            "the provider is told of {asked}"
        );
        let back = issuer.authorize(&asked, &json!({ "email": "Kim@Partner.example" }));
        let card = browser.at(&replica.url).open(&back).await;
        card.assert_shows("Approve once");
        assert!(link.ends_with(&format!(
            "{}?{}",
            card.url.path(),
            card.url.query().unwrap()
        )));
        assert_eq!(browser.open(&back).await.url.path(), "/pending");
    }
    browser.open(&invitation).await.assert_status(410);
    browser
        .open("/settings/account")
        .await
        .assert_lacks("Your password");
    browser
        .sign_in("kim@partner.example", "")
        .await
        .assert_status(401);
}

#[tokio::test]
async fn a_bad_token_signs_nobody_in_and_says_why() {
    let (app, issuer) = start().await;
    let browser = Browser::new(&app.url);
    for (claim, value, why) in [
        ("iss", json!("https://other.example"), "wrong issuer"),
        ("aud", json!("another client"), "wrong audience"),
        (
            "aud",
            json!(["askfirst", "another client"]),
            "wrong audience",
        ),
        ("nonce", json!("another"), "wrong nonce"),
        ("nonce", Value::Null, "wrong nonce"),
        ("exp", json!(2), "has expired"),
        ("email_verified", json!(false), "has not verified"),
        ("email_verified", json!("false"), "has not verified"),
        ("email_verified", Value::Null, "--oidc-trust-email"),
        ("email", Value::Null, "no email address"),
        ("email", json!("x <kim@example.org>"), "cannot use"),
        ("email", json!("\u{212a}im@example.org"), "cannot use"),
        (
            "email",
            json!("kim@notexample.org"),
            "not in an allowed domain",
        ),
        (
            "email",
            json!("kim@example.org.evil.example"),
            "not in an allowed domain",
        ),
    ] {
        let mut claims = json!({ "sub": "1", "email": KIM });
        claims[claim] = value;
        issuer
            .sign_in(&browser, claims)
            .await
            .assert_status(403)
            .assert_shows(why);
    }
    for unsigned in [false, true] {
        issuer.books().forges_signature = true;
        issuer.books().leaves_unsigned = unsigned;
        issuer
            .sign_in(&browser, json!({ "email": KIM }))
            .await
            .assert_status(403)
            .assert_shows("signature");
    }
    assert_eq!(who_is_in(&browser).await, None);
    assert_eq!(
        app.owner.get("/v1/people").await["people"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(
        activity(&app.owner)
            .await
            .contains("names the wrong issuer")
    );
}

#[tokio::test]
async fn a_trip_ends_only_in_its_own_browser_once_and_in_time() {
    let (app, issuer) = start().await;
    let (browser, victim) = (Browser::new(&app.url), Browser::new(&app.url));
    let way_back = async || {
        issuer.authorize(
            &Issuer::leave(&browser, "/login/oidc").await,
            &json!({ "email": KIM }),
        )
    };

    let back = way_back().await;
    victim
        .open(&back)
        .await
        .assert_status(403)
        .assert_shows("did not begin in this browser");
    let copy = browser.with_copied_cookies();
    browser.open(&back).await.assert_status(200);
    copy.open(&back)
        .await
        .assert_status(403)
        .assert_shows("invalid_grant");
    browser.open("/pending").await.press("Sign out").await;

    let denied = way_back()
        .await
        .replace("code=", "error=access_denied&other=");
    browser
        .open(&denied)
        .await
        .assert_status(403)
        .assert_shows("It said: access_denied");
    let late = way_back().await;
    app.advance(15 * MINUTE).await;
    browser.open(&late).await.assert_status(403);
    assert_eq!(
        (who_is_in(&browser).await, who_is_in(&victim).await),
        (None, None)
    );
}

#[tokio::test]
async fn an_account_follows_its_subject_and_not_its_address() {
    let (app, issuer) = start().await;
    arrive(&app, &issuer, json!({ "sub": "1", "email": KIM }))
        .await
        .assert_status(200);
    let renamed = arrive(
        &app,
        &issuer,
        json!({ "sub": "1", "email": app.owner.email }),
    )
    .await;
    assert_eq!(renamed.texts(".account .email"), [KIM]);
    for email in [KIM, &app.owner.email] {
        let page = arrive(&app, &issuer, json!({ "sub": "2", "email": email })).await;
        page.assert_status(403)
            .assert_shows("already has an account");
    }
    app.owner
        .patch(&format!("/v1/people/{KIM}"), json!({ "suspended": true }))
        .await
        .expect(200);
    arrive(&app, &issuer, json!({ "sub": "1", "email": KIM }))
        .await
        .assert_status(403)
        .assert_shows("is suspended");
}

#[tokio::test]
async fn an_existing_account_is_linked_by_its_holder_or_with_an_admins_leave() {
    let (app, issuer) = start().await;
    let kim = app.member(KIM).await;
    let browser = app.browser(&kim).await;
    for (email, why) in [
        (app.owner.email.as_str(), "belongs to another account"),
        ("kim@private.example", "neither your address"),
    ] {
        link(&browser, &issuer, json!({ "email": email }))
            .await
            .assert_status(403)
            .assert_shows(why);
    }
    link(&browser, &issuer, json!({ "email": KIM }))
        .await
        .assert_shows("Your account is linked");
    arrive(&app, &issuer, json!({ "email": KIM }))
        .await
        .assert_status(200);

    let page = app
        .browser(&app.owner)
        .await
        .open(&page_of(&app, &kim).await)
        .await;
    let page = page.press("Unlink").await;
    assert_eq!(who_is_in(&browser).await, None);
    let anew = json!({ "sub": "anew", "email": KIM });
    page.press("Allow the link").await;
    app.advance(7 * DAY).await;
    arrive(&app, &issuer, anew.clone()).await.assert_status(403);
    change(&app, &kim, json!({ "oidc": "allow_link" }))
        .await
        .expect(200);
    arrive(&app, &issuer, anew).await.assert_status(200);
    arrive(&app, &issuer, json!({ "sub": "a third", "email": KIM }))
        .await
        .assert_status(403);
    assert_eq!(kim.get("/v1/me").await["oidc_linked"], true);
}

#[tokio::test]
async fn groups_are_refreshed_at_each_sign_in_and_lapse_with_the_session() {
    let (app, issuer) = start_with(|oidc| oidc.session = 8 * HOUR).await;
    add_groups(&app, &["finance", "legal", "oncall"]).await;
    app.owner
        .post("/v1/people", json!({ "email": KIM, "groups": ["legal"] }))
        .await
        .expect(201);
    let browser = Browser::new(&app.url);
    let claims = json!({ "email": KIM, "groups": ["/Finance", "legal", "everyone", 7] });
    issuer.sign_in(&browser, claims).await;
    assert_eq!(groups_of_kim(&app).await, json!(["finance", "legal"]));
    issuer
        .sign_in(&browser, json!({ "email": KIM, "groups": "oncall" }))
        .await;
    assert_eq!(groups_of_kim(&app).await, json!(["legal", "oncall"]));

    app.advance(7 * HOUR).await;
    assert!(who_is_in(&browser).await.is_some());
    app.advance(HOUR).await;
    assert_eq!(who_is_in(&browser).await, None);
    assert_eq!(groups_of_kim(&app).await, json!(["legal"]));
}

#[tokio::test]
async fn what_the_token_leaves_out_comes_from_user_info_about_the_same_subject() {
    let (app, issuer) = start_with(|oidc| oidc.groups_claim = "realm.roles".to_owned()).await;
    add_groups(&app, &["finance"]).await;
    let thin = json!({ "sub": "1", "email_verified": null });
    for (subject, status) in [("2", 403), ("1", 200)] {
        let info = json!({ "sub": subject, "email": KIM, "email_verified": true, "realm": { "roles": ["finance"] } });
        issuer.books().user_info = Some(info);
        arrive(&app, &issuer, thin.clone())
            .await
            .assert_status(status);
    }
    assert_eq!(groups_of_kim(&app).await, json!(["finance"]));
}

#[tokio::test]
async fn trusting_email_covers_silence_and_never_a_no() {
    let (app, issuer) = start_with(|oidc| oidc.trust_email = true).await;
    for (verified, status) in [(json!(false), 403), (Value::Null, 200)] {
        arrive(
            &app,
            &issuer,
            json!({ "email": KIM, "email_verified": verified }),
        )
        .await
        .assert_status(status);
    }
}

#[tokio::test]
async fn with_the_provider_down_the_server_starts_asks_work_and_the_pages_say_so() {
    let (mut app, issuer) = start().await;
    issuer.books().is_down = true;
    app.restart().await;
    let agent = app.agent("bot").await;
    app.owner.approves(&agent.asks(&refund(1)).await).await;
    agent.calls(&refund(1)).await.is("approved");
    let (guest, trouble) = (
        Browser::new(&app.url),
        "Signing in with Acme ID does not work at the moment",
    );
    let page = guest.open("/login").await;
    page.assert_shows(trouble).assert_shows("HTTP status 503");
    page.click("Sign in with Acme ID").await.assert_status(502);
    app.browser(&app.owner)
        .await
        .open("/settings")
        .await
        .assert_shows(trouble);

    issuer.books().is_down = false;
    app.advance(MINUTE).await;
    guest.open("/login").await.assert_lacks(trouble);
    issuer
        .sign_in(&guest, json!({ "email": KIM }))
        .await
        .assert_status(200);
}

#[tokio::test]
async fn with_passwords_off_none_works_and_the_command_line_is_the_way_back() {
    let (mut app, _issuer) = start().await;
    let earlier = app.browser(&app.owner).await;
    let (form, reset) = (
        earlier.open("/login").await,
        format!("{}/reset", page_of(&app, &app.owner).await),
    );
    let reset = earlier
        .post(&reset, &[])
        .await
        .texts(".fresh pre")
        .remove(0);
    let invitation = app
        .owner
        .post("/v1/people", json!({ "email": KIM }))
        .await
        .string("/url");
    let mut forms = Vec::new();
    for (link, button) in [(&reset, "Set password"), (&invitation, "Create account")] {
        forms.push((
            Browser::new(&app.url)
                .open(link)
                .await
                .fill("password", PASSWORD),
            button,
        ));
    }
    let guest_form = Browser::new(&app.url).open(form.url.as_str()).await;
    app.restart_with(|config| config.oidc.as_mut().unwrap().passwords = false)
        .await;

    assert_eq!(who_is_in(&earlier).await, None);
    guest_form
        .sign_in(&app.owner.email, PASSWORD)
        .await
        .assert_status(403);
    for (form, button) in forms {
        form.press(button).await.assert_status(403);
    }
    for address in ["/login", &invitation] {
        assert_eq!(
            earlier.open(address).await.texts("[type=password]"),
            [""; 0]
        );
    }

    let printed = tokio::process::Command::new(env!("CARGO_BIN_EXE_askfirst"))
        .args([
            "person",
            "sign-in",
            &app.owner.email,
            "--database-url",
            &app.database.url(),
        ])
        .output()
        .await;
    let link = String::from_utf8(printed.unwrap().stdout).unwrap();
    let page = earlier.open(link.trim()).await;
    assert_eq!(who_is_in(&earlier).await, None);
    page.press("Sign in")
        .await
        .assert_shows("Link my account")
        .assert_lacks("Make a reset link");
    earlier.open(link.trim()).await.assert_status(410);
}

#[tokio::test]
async fn with_passwords_off_the_first_admin_is_set_up_and_returns_through_the_provider() {
    let issuer = Issuer::start().await;
    let mut app = TestApp::empty().await;
    let oidc = OidcConfig {
        passwords: false,
        ..issuer.config()
    };
    app.restart_with(|config| config.oidc = Some(oidc)).await;
    arrive(&app, &issuer, json!({ "email": KIM }))
        .await
        .assert_status(403)
        .assert_shows("Nobody has set");

    let link = app.service.accounts.set_up_link().await.unwrap().unwrap();
    let form = Browser::new(&app.url).open(&link).await.fill("email", KIM);
    form.press("Create account")
        .await
        .assert_shows("Bearer afk_");

    let browser = Browser::new(&app.url);
    issuer
        .sign_in(&browser, json!({ "email": KIM }))
        .await
        .assert_status(200);
    browser
        .open("/settings/people")
        .await
        .assert_shows("Invite someone");
}

#[tokio::test]
async fn a_vote_by_token_counts_only_while_the_providers_group_lasts() {
    let (app, issuer) = start_with(|oidc| oidc.session = HOUR).await;
    let finance = json!({ "name": "finance", "members": [app.owner.email] });
    app.owner.post("/v1/groups", finance).await.expect(201);
    let browser = Browser::new(&app.url);
    issuer
        .sign_in(&browser, json!({ "email": KIM, "groups": ["finance"] }))
        .await;
    let page = browser
        .open("/settings/tokens")
        .await
        .fill("name", "pager")
        .press("Create token")
        .await;
    let script = Caller::new(&app.url, &page.texts(".fresh pre")[0]);
    let agent = app.agent("bot").await;
    app.owner
        .sets_rules(&agent, two_votes_from(&["group:finance"]))
        .await;
    let (early, late) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
    let vote = async |ask: &str| {
        script
            .post(
                &format!("/v1/asks/{ask}/answer"),
                json!({ "decision": "approve" }),
            )
            .await
    };
    vote(&early).await.expect(200);

    app.advance(HOUR).await;

    assert!(matches!(vote(&late).await.code, 403 | 404));
    assert_eq!(app.owner.approves_once(&early).await["state"], "open");
}

#[tokio::test]
async fn someone_who_was_removed_stays_out_under_any_address_until_they_are_invited() {
    let (app, issuer) = start().await;
    let kim = json!({ "sub": "kim", "email": KIM });
    arrive(&app, &issuer, kim.clone()).await.assert_status(200);
    for _ in 0..2 {
        app.owner
            .delete(&format!("/v1/people/{KIM}"))
            .await
            .expect(204);
        for claims in [
            kim.clone(),
            json!({ "sub": "kim", "email": "kim.renamed@example.org" }),
            json!({ "sub": "another", "email": "Kim@Example.org" }),
        ] {
            let refused = arrive(&app, &issuer, claims).await;
            refused
                .assert_status(403)
                .assert_shows("Ask an admin for an invitation");
        }
        app.owner
            .post("/v1/people", json!({ "email": KIM }))
            .await
            .expect(201);
        arrive(&app, &issuer, kim.clone()).await.assert_status(200);
    }
}

#[tokio::test]
async fn no_change_takes_away_the_last_way_in_that_the_admins_have() {
    let (mut app, issuer) = start().await;
    let browser = app.browser(&app.owner).await;
    link(&browser, &issuer, json!({ "email": app.owner.email })).await;
    // She is an admin too, but has only a password.
    let kim = app.admin(KIM).await;
    app.restart_with(|config| config.oidc.as_mut().unwrap().passwords = false)
        .await;
    let (owner, browser) = (&app.owner, Browser::new(&app.url));
    issuer
        .sign_in(&browser, json!({ "email": owner.email }))
        .await;

    let page = browser.open(&page_of(&app, owner).await).await;
    page.press("Unlink")
        .await
        .assert_status(409)
        .assert_shows("no admin who can sign in");
    for changes in [
        json!({ "oidc": "unlink" }),
        json!({ "role": "member" }),
        json!({ "suspended": true }),
    ] {
        change(&app, owner, changes).await.expect(409);
    }
    owner
        .delete(&format!("/v1/people/{}", owner.email))
        .await
        .expect(409);
    assert_eq!(who_is_in(&browser).await.as_ref(), Some(&owner.email));

    change(&app, &kim, json!({ "oidc": "allow_link" }))
        .await
        .expect(200);
    arrive(&app, &issuer, json!({ "email": KIM }))
        .await
        .assert_status(200);
    change(&app, owner, json!({ "oidc": "unlink" }))
        .await
        .expect(200);
}

#[tokio::test]
async fn the_only_admin_cannot_unlink_an_account_that_never_had_a_password() {
    let (app, issuer) = start().await;
    let invitation = json!({ "email": KIM, "role": "admin" });
    app.owner.post("/v1/people", invitation).await.expect(201);
    let browser = Browser::new(&app.url);
    issuer.sign_in(&browser, json!({ "email": KIM })).await;
    let id = app
        .owner
        .get(&format!("/v1/people/{KIM}"))
        .await
        .string("/id");
    change(&app, &app.owner, json!({ "role": "member" }))
        .await
        .expect(200);

    let page = browser.open(&format!("/settings/people/{id}")).await;
    page.press("Unlink").await.assert_status(409);
}

#[tokio::test]
async fn zitadels_audiences_and_roles_sign_in_and_another_partys_token_does_not() {
    let (app, issuer) = start().await;
    add_groups(&app, &["Ärzte", "finance", "keys"]).await;
    let roles = json!({ "Ärzte": { "1": "acme" }, "/contractors/finance": {}, "\u{212a}eys": {} });
    for (party, status) in [("another client", 403), ("askfirst", 200)] {
        let claims =
            json!({ "email": KIM, "aud": ["project", "askfirst"], "azp": party, "groups": roles });
        arrive(&app, &issuer, claims).await.assert_status(status);
    }
    assert_eq!(groups_of_kim(&app).await, json!(["ärzte"]));
}

#[tokio::test]
async fn a_providers_habits_work_or_are_explained() {
    let (app, issuer) = start().await;
    issuer.books().has_bare_key_set = true;
    issuer.books().takes_secret_only_in_body = true;
    let overage = json!({ "email": KIM, "_claim_names": { "groups": "src1" } });
    let page = arrive(&app, &issuer, overage).await;
    page.assert_status(200)
        .assert_shows("--oidc-groups-claim roles");
    let unverified = json!({ "email": KIM, "email_verified": false });
    arrive(&app, &issuer, unverified)
        .await
        .assert_shows("email scope mapping");
}

#[tokio::test]
async fn after_signing_out_the_provider_is_told_to_ask_who_is_signing_in() {
    let (app, issuer) = start().await;
    let browser = Browser::new(&app.url);
    assert!(
        !Issuer::leave(&browser, "/login/oidc")
            .await
            .contains("prompt=")
    );
    let signed_in = issuer.sign_in(&browser, json!({ "email": KIM })).await;
    let button = signed_in
        .press("Sign out")
        .await
        .attributes("a.primary", "href")
        .remove(0);
    assert!(
        Issuer::leave(&browser, &button)
            .await
            .contains("prompt=login")
    );
}

#[tokio::test]
async fn with_passwords_off_too_early_an_admin_sees_who_is_not_linked_and_lets_them_in() {
    let (mut app, issuer) = start().await;
    app.member(KIM).await;
    let (admin, owner) = (
        app.browser(&app.owner).await,
        json!({ "email": app.owner.email }),
    );
    link(&admin, &issuer, owner).await;
    app.restart_with(|it| it.oidc.as_mut().unwrap().passwords = false)
        .await;
    let kim = json!({ "email": KIM });
    let refused = arrive(&app, &issuer, kim.clone()).await;
    refused
        .assert_shows("Ask an admin to allow the link")
        .assert_lacks("Sign in to it");

    let people = admin.open("/settings/people").await;
    people
        .assert_shows("not linked")
        .assert_shows("1 account cannot sign in with Acme ID yet");
    people
        .press("Allow their links")
        .await
        .assert_lacks("cannot sign in");

    arrive(&app, &issuer, kim).await.assert_status(200);
    admin
        .open("/settings/people")
        .await
        .assert_lacks("not linked");
}

#[tokio::test]
async fn a_voter_whose_groups_have_lapsed_is_still_told_and_signs_in_to_vote() {
    let (mut app, issuer) = (start_app().await, Issuer::start().await);
    app.restart_with(|it| it.oidc = Some(issuer.config())).await;
    let kim = app.member(KIM).await;
    let finance = json!({ "name": "finance", "members": [app.owner.email] });
    app.owner.post("/v1/groups", finance).await.expect(201);
    let claims = json!({ "email": KIM, "groups": ["finance"] });
    link(&app.browser(&kim).await, &issuer, claims.clone()).await;
    let (told, _) = Receiver::for_webhook(&kim).await;
    let agent = app.agent("bot").await;
    app.owner
        .sets_rules(&agent, two_votes_from(&["group:finance"]))
        .await;
    app.advance(DAY).await;
    app.service.tidy().await.unwrap();

    let ask = agent.asks(&refund(1)).await;

    assert_eq!(told.message(1).await.json["data"]["id"], ask);
    kim.answers(&ask, json!({ "decision": "approve" }))
        .await
        .expect(403);
    let browser = app.browser(&kim).await;
    let card = browser.open(&format!("/pending/{ask}")).await;
    card.assert_shows("Sign in again to vote")
        .assert_lacks("until an admin adds some");
    let asked = Issuer::leave(&browser, &card.attributes("a.primary", "href")[0]).await;
    let card = browser.open(&issuer.authorize(&asked, &claims)).await;
    card.assert_shows("May still vote: you");
    kim.approves_once(&ask).await;
    assert_eq!(app.owner.approves_once(&ask).await["state"], "answered");
}
