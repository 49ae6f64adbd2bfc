//! OAuth as vendors really speak it.

use askfirst::domain::base::time::{DAY, HOUR, MINUTE};
use askfirst::service::vendor_sign_in::SignedIn;
use serde_json::{Value, json};

use crate::connections::scene::{KEY, Scene};

impl Scene {
    fn oauth_at(&self, authorize_url: &str, scopes: &str) -> Value {
        let mut call = self.oauth();
        call["auth"]["authorize_url"] = json!(authorize_url);
        call["auth"]["scopes"] = json!(scopes);
        call
    }

    /// Signs in again as the same client, and gets `reply` for the code.
    async fn reconnect(&self, reply: impl ToString) {
        let call = json!({ "kind": "credential", "connection": "acme", "reason": "It said 403" });
        self.vendor.next_token_reply(200, reply);
        self.sign_in(&self.agent.asks(&call).await, "").await;
        self.agent.calls(&call).await.is("approved");
        self.vendor.books().key = "first".into();
    }
}

#[tokio::test]
async fn a_token_reply_is_read_however_its_vendor_writes_it() {
    let scene = Scene::signed_in().await;
    for reply in [
        r#"{"access_token":"first","token_type":"Bearer","expires_in":"1800","refresh_token":"again"}"#,
        r#"{"access_token":"first","expires_in":1800.0,"refresh_token":"again","scope":["a"]}"#,
        r#"{"ok":true,"authed_user":{"access_token":"first","token_type":"user","expires_in":1800,"refresh_token":"again"}}"#,
        r#"{"access_token":"first","token_type":"bot","expires_in":1800,"refresh_token":"again","authed_user":{"access_token":"other"}}"#,
        "\u{feff}{\"accessToken\":\"first\",\"expiresIn\":1800,\"refreshToken\":\"again\"}\r\n",
        "access_token=first&expires_in=1800&refresh_token=again&scope=repo%2Cgist",
    ] {
        scene.reconnect(reply).await;
        let before = scene.vendor.token_count();
        scene.app.advance(MINUTE * 29).await;
        scene.get().await.got(200);
        assert_eq!(scene.vendor.token_count(), before, "{reply}");

        scene.app.advance(MINUTE).await;
        scene
            .vendor
            .next_token_reply(201, json!({ "access_token": "first" }));
        scene.get().await.got(200);
        let (_, form) = scene.vendor.books().token_requests[before].clone();
        assert_eq!(form["refresh_token"], "again", "{reply}");
    }
}

#[tokio::test]
async fn a_token_whose_life_is_not_a_positive_number_does_not_run_out() {
    let scene = Scene::signed_in().await;
    for life in [
        json!(0),
        json!(-1),
        json!(null),
        json!("never"),
        json!(1e300),
    ] {
        scene
            .reconnect(json!({ "access_token": "first", "expires_in": life }))
            .await;
        let before = scene.vendor.token_count();
        scene.app.advance(DAY).await;
        scene.get().await.got(200);
        assert_eq!(scene.vendor.token_count(), before, "{life}");
    }
}

#[tokio::test]
async fn a_refresh_that_is_refused_in_the_vendors_own_shape_asks_for_a_credential() {
    let scene = Scene::signed_in().await;
    scene.app.advance(HOUR).await;
    let echo = json!({ "error": KEY, "error_description": KEY }).to_string();
    for (status, body, cause) in [
        (
            400,
            r#"{"status":"BAD_REFRESH_TOKEN","message":"unknown"}"#,
            "(BAD_REFRESH_TOKEN)",
        ),
        (
            400,
            r#"{"errors":[{"errorType":"invalid_grant"}],"success":false}"#,
            "(invalid_grant)",
        ),
        (
            400,
            r#"{"error":{"type":"OAuthException","code":190}}"#,
            "(OAuthException)",
        ),
        (400, "<html>Bad request</html>", "(HTTP 400)"),
        (400, &echo, "(HTTP 400)"),
        (401, r#"{"error":"invalid_client"}"#, "(invalid_client)"),
        (
            200,
            r#"{"ok":false,"error":"token_revoked"}"#,
            "(token_revoked)",
        ),
        (
            200,
            "error=bad_refresh_token&error_description=No",
            "(bad_refresh_token)",
        ),
    ] {
        scene.vendor.next_token_reply(status, body);
        let refused = scene.get().await;
        assert_eq!(refused["ask"]["kind"], "credential", "{body}");
        assert!(
            refused.string("/result/error").contains(cause),
            "{}",
            refused.text
        );
        assert!(!refused.text.contains(KEY));
    }
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn a_token_endpoint_in_passing_trouble_asks_nobody() {
    let scene = Scene::signed_in().await;
    scene.app.advance(HOUR).await;
    for (status, body, cause) in [
        (
            200,
            r#"{"ok":false,"error":"internal_error"}"#,
            "internal_error",
        ),
        (
            400,
            r#"{"error":"temporarily_unavailable"}"#,
            "temporarily_unavailable",
        ),
        (429, "", "HTTP 429"),
        (302, "", "redirect"),
        (200, "<html>Back soon</html>", "no token that could be read"),
        (
            200,
            r#"{"access_token":"a\nb"}"#,
            "no token that could be read",
        ),
    ] {
        scene.vendor.next_token_reply(status, body);
        let failed = scene.get().await;
        assert!(
            failed.string("/result/error").contains(cause),
            "{}",
            failed.text
        );
    }
    assert!(scene.app.owner.open_asks().await.is_empty());
    scene.get().await.got(200);
}

#[tokio::test]
async fn a_token_that_is_refused_under_200_is_renewed_once() {
    let scene = Scene::signed_in().await;
    let expired = json!({ "ok": false, "error": "token_expired" });
    scene.vendor.next_reply(200, &expired);
    assert!(scene.get().await.got(200)["result"]["error"].is_null());
    assert_eq!((scene.vendor.token_count(), scene.vendor.count()), (2, 2));

    scene.vendor.next_reply(200, &expired);
    scene.vendor.next_reply(200, &expired);
    assert_eq!(scene.get().await["ask"]["kind"], "credential");
    assert_eq!(scene.vendor.count(), 4);
}

#[tokio::test]
async fn a_reconnect_that_brings_no_refresh_token_keeps_the_stored_one() {
    let scene = Scene::signed_in().await;
    scene
        .reconnect(json!({ "access_token": "first", "expires_in": 3599 }))
        .await;
    scene.app.advance(HOUR).await;
    scene.get().await.got(200);
    let (_, form) = scene.vendor.books().token_requests.pop().unwrap();
    assert_eq!(form["refresh_token"], "refresh-token-1");
}

#[tokio::test]
async fn consent_is_demanded_only_where_openid_connect_needs_it() {
    let scene = Scene::unconnected().await;
    let openid = "openid offline_access";
    for (authorize_url, scopes, prompt) in [
        ("https://id.example/auth", openid, Some("consent")),
        (
            "https://id.example/auth?prompt=login",
            openid,
            Some("login"),
        ),
        ("https://id.example/auth", "offline_access Mail.Read", None),
        (
            "https://login.microsoftonline.com/common/oauth2/authorize",
            openid,
            None,
        ),
        (
            "https://id.example/tenant/oauth2/v2.0/authorize",
            openid,
            None,
        ),
    ] {
        let ask = scene
            .agent
            .asks(&scene.oauth_at(authorize_url, scopes))
            .await;
        let query = scene.leave_for_vendor(&ask, KEY).await;
        assert_eq!(
            query.get("prompt").map(String::as_str),
            prompt,
            "{authorize_url}"
        );
    }
}

#[tokio::test]
async fn a_vendor_that_withholds_a_refresh_token_is_asked_once_more_with_consent() {
    let scene = Scene::unconnected().await;
    let call = scene.oauth_at("https://id.example/auth", "offline_access");
    let (owner, ask) = (&scene.app.owner, scene.agent.asks(&call).await);
    let short_lived = json!({ "access_token": "first", "expires_in": 3600 });

    scene.vendor.next_token_reply(200, &short_lived);
    let query = scene.leave_for_vendor(&ask, KEY).await;
    let Ok(SignedIn::Again(url)) = scene.come_back(owner, &query["state"], Some("code")).await
    else {
        panic!("the person was not sent back");
    };
    assert!(url.as_str().contains("prompt=consent"));
    assert_eq!(owner.state_of(&ask).await, "open");

    scene.vendor.next_token_reply(200, &short_lived);
    let (_, state) = url.query_pairs().find(|(key, _)| key == "state").unwrap();
    let second = scene.come_back(owner, &state, Some("code")).await;
    assert!(matches!(second, Ok(SignedIn::Answered(_))));
}

#[tokio::test]
async fn the_page_says_why_a_sign_in_failed() {
    let scene = Scene::unconnected().await;
    let browser = scene.app.browser(&scene.app.owner).await;
    let ask = scene.agent.asks(&scene.oauth()).await;
    let come_back = async |query: &str| {
        let state = &scene.leave_for_vendor(&ask, KEY).await["state"];
        browser
            .open(&format!("/oauth/callback?state={state}&{query}"))
            .await
    };
    come_back("error=invalid_scope&error_description=%3Cb%3Enotes%3C/b%3E+is+unknown")
        .await
        .assert_shows("invalid_scope: <b>notes</b> is unknown");
    scene
        .vendor
        .next_token_reply(400, json!({ "error": "invalid_scope" }));
    come_back("code=1").await.assert_shows("(invalid_scope)");
    assert_eq!(scene.app.owner.state_of(&ask).await, "open");
}
