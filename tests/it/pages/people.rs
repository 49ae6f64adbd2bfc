use askfirst::domain::base::time::DAY;

use crate::pages::sign_in::is_signed_in;
use crate::support::{Browser, Caller, PASSWORD, Page, TestApp};

fn fresh(page: &Page) -> String {
    page.texts(".fresh pre").remove(0)
}

async fn invite(admin: &Browser, email: &str) -> String {
    fresh(
        &admin
            .open("/settings/people")
            .await
            .fill("email", email)
            .press("Invite")
            .await,
    )
}

#[tokio::test]
async fn set_up_makes_one_admin_and_ends_on_a_curl_with_the_key() {
    let app = TestApp::empty().await;
    Browser::new(&app.url)
        .open("/")
        .await
        .assert_shows("Open the set-up link");
    let mut forms = Vec::new();
    for email in ["one@example.org", "two@example.org"] {
        let link = app.service.accounts.set_up_link().await.unwrap().unwrap();
        let page = Browser::new(&app.url).open(&link).await;
        let refused = page
            .fill("email", email)
            .fill("password", "short")
            .press("Create account")
            .await;
        assert_eq!(refused.assert_status(422).value("email"), email);
        forms.push(refused.fill("password", PASSWORD));
    }
    let (one, two) = tokio::join!(
        forms[0].press("Create account"),
        forms[1].press("Create account")
    );
    let (ready, late) = if one.status == 200 {
        (one, two)
    } else {
        (two, one)
    };
    late.assert_status(410);
    ready
        .assert_shows("Bearer afk_")
        .assert_shows(r#""wait": 0"#);
    let first = ready
        .texts(".option:has([checked]) + .choice pre")
        .remove(0);
    assert!(first.starts_with("curl"), "{first}");
    let key = &first[first.find("afk_").unwrap()..][..52];
    let ways = ready.texts("#set-up pre");
    assert!(ways.len() > 1 && ways.iter().all(|it| it.contains(key)));
    assert_eq!(app.service.accounts.set_up_link().await.unwrap(), None);
}

#[tokio::test]
async fn an_invitation_survives_being_opened_and_works_once() {
    let app = TestApp::start().await;
    let link = invite(&app.browser(&app.owner).await, "New@example.org").await;
    Browser::new(&app.url).open(&link).await.assert_status(200);
    let browser = Browser::new(&app.url);
    let form = browser
        .open(&format!("{link})."))
        .await
        .fill("password", PASSWORD);
    form.clone()
        .fill("email", "other@example.org")
        .press("Create account")
        .await
        .assert_shows("new@example.org");
    browser.open("/settings/people").await.assert_status(403);
    form.press("Create account").await.assert_status(410);
}

#[tokio::test]
async fn an_invitation_ends_when_replaced_cancelled_or_old() {
    let app = TestApp::start().await;
    let admin = app.browser(&app.owner).await;
    let status = async |link: &str| Browser::new(&app.url).open(link).await.status;
    let (replaced, cancelled) = (
        invite(&admin, "a@example.org").await,
        invite(&admin, "a@example.org").await,
    );
    assert_eq!(
        [status(&replaced).await, status(&cancelled).await],
        [410, 200]
    );
    admin
        .open("/settings/people")
        .await
        .press("Cancel invitation")
        .await;
    let old = invite(&admin, "b@example.org").await;
    assert_eq!([status(&cancelled).await, status(&old).await], [410, 200]);
    app.advance(7 * DAY).await;
    assert_eq!(status(&old).await, 410);
}

#[tokio::test]
async fn a_reset_link_sets_a_password_and_ends_the_old_sign_ins() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let (admin, old) = (app.browser(&app.owner).await, app.browser(&member).await);
    let link = fresh(
        &admin
            .open("/settings/people/member@example.org")
            .await
            .press("Make a reset link")
            .await,
    );
    let form = Browser::new(&app.url).open(&link).await;
    assert!(is_signed_in(&old).await);
    form.fill("password", "a new password")
        .press("Set password")
        .await
        .assert_shows("member@example.org");
    assert!(!is_signed_in(&old).await);
    old.sign_in(&member.email, PASSWORD)
        .await
        .assert_status(401);
    old.sign_in(&member.email, "a new password")
        .await
        .assert_status(200);
    old.open(&link).await.assert_status(410);
}

#[tokio::test]
async fn an_admins_links_end_with_their_role_and_the_last_admin_stays() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let (admin, browser) = (app.browser(&app.owner).await, app.browser(&member).await);
    let page = admin.open("/settings/people/member@example.org").await;
    (admin.open("/settings/people/owner@example.org").await)
        .press("Make member")
        .await
        .press("Yes, make member")
        .await
        .assert_status(409)
        .assert_shows("no admin");
    let page = page
        .press("Make admin")
        .await
        .press("Yes, make admin")
        .await;
    let link = invite(&browser, "friend@example.org").await;
    let page = page
        .press("Make member")
        .await
        .press("Yes, make member")
        .await;
    browser.open(&link).await.assert_status(410);
    page.press("Remove for good")
        .await
        .press("Yes, remove")
        .await
        .assert_lacks("member@example.org");
    assert!(!is_signed_in(&browser).await);
}

#[tokio::test]
async fn a_personal_token_is_shown_once_and_can_be_revoked() {
    let app = TestApp::start().await;
    let browser = app.browser(&app.owner).await;
    browser
        .open("/settings/tokens")
        .await
        .press("Revoke")
        .await
        .press("Yes, revoke")
        .await;
    let page = browser
        .open("/settings/tokens")
        .await
        .fill("name", "laptop")
        .press("Create token")
        .await;
    let script = Caller::new(&app.url, &fresh(&page));
    script.get("/v1/agents").await.expect(200);
    browser
        .open("/settings/tokens")
        .await
        .assert_lacks(&script.key)
        .press("Revoke")
        .await
        .press("Yes, revoke")
        .await;
    script.get("/v1/agents").await.expect(401);
}
