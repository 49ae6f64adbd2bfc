//! OAuth: signing in, client credentials, and renewing a token once.

use std::collections::HashMap;

use askfirst::domain::accounts::person::Person;
use askfirst::domain::base::keys::Secret;
use askfirst::domain::base::time::HOUR;
use askfirst::service::vendor_sign_in::{Purpose, Returned, SignedIn};
use askfirst::service::{Caller, Result};
use askfirst::wire::CredentialInput;
use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::connections::scene::{KEY, Scene, run_in_background, yes_with};
use crate::support::{TestPerson, eventually};

impl Scene {
    pub fn oauth(&self) -> Value {
        let (authorize_url, token_url) = (
            format!("{}/authorize", self.vendor.url),
            format!("{}/token", self.vendor.url),
        );
        self.proposal(json!({ "scheme": "oauth2", "authorize_url": authorize_url, "token_url": token_url, "client_id": "app" }))
    }

    async fn person(&self, who: &TestPerson) -> Person {
        match self
            .app
            .service
            .agents
            .authenticate(&who.key)
            .await
            .unwrap()
            .0
        {
            Caller::Person(person) => person,
            Caller::Agent(_) => unreachable!("it is a personal token"),
        }
    }

    /// Presses the card's button, and gives the query that the browser takes to the vendor.
    pub async fn leave_for_vendor(&self, ask: &str, secret: &str) -> HashMap<String, String> {
        let purpose = Purpose::Approve {
            ask: ask.parse().unwrap(),
            note: None,
        };
        let typed = CredentialInput {
            secret: Secret(secret.into()),
            username: None,
            tokens: None,
        };
        let owner = self.person(&self.app.owner).await;
        let url = self
            .app
            .service
            .vendor_sign_ins
            .begin_sign_in(&owner, purpose, &typed)
            .await
            .unwrap();
        url.query_pairs().into_owned().collect()
    }

    pub async fn come_back(
        &self,
        who: &TestPerson,
        state: &str,
        code: Option<&str>,
    ) -> Result<SignedIn> {
        let returned = Returned {
            address: [127, 0, 0, 1].into(),
            state: Secret(state.into()),
            code: code.map(|it| Secret(it.into())),
        };
        self.app
            .service
            .vendor_sign_ins
            .finish_sign_in(&self.person(who).await, returned)
            .await
    }

    pub async fn sign_in(&self, ask: &str, secret: &str) {
        let query = self.leave_for_vendor(ask, secret).await;
        let signed_in = self
            .come_back(&self.app.owner, &query["state"], Some("code"))
            .await;
        assert!(matches!(signed_in, Ok(SignedIn::Answered(_))));
    }

    pub async fn signed_in() -> Self {
        let scene = Self::unconnected().await;
        scene
            .sign_in(&scene.agent.asks(&scene.oauth()).await, KEY)
            .await;
        scene.equip().await;
        scene
    }
}

#[tokio::test]
async fn a_yes_to_oauth_counts_only_once_a_token_has_come() {
    let scene = Scene::unconnected().await;
    let (owner, ask) = (&scene.app.owner, scene.agent.asks(&scene.oauth()).await);
    owner
        .answers(&ask, yes_with(KEY))
        .await
        .refuses("credential");
    let forged = json!({ "secret": "", "tokens": { "access": "forged" } });
    owner
        .answers(&ask, json!({ "decision": "approve", "credential": forged }))
        .await
        .refuses("credential.tokens");

    scene.vendor.books().token_failure = Some(StatusCode::BAD_REQUEST);
    for code in [None, Some("a code that the vendor refuses")] {
        let query = scene.leave_for_vendor(&ask, KEY).await;
        assert!(matches!(
            scene.come_back(owner, &query["state"], code).await,
            Ok(SignedIn::Failed { .. })
        ));
    }
    assert_eq!(owner.state_of(&ask).await, "open");
    assert!(scene.connections().await.is_empty());

    scene.vendor.books().token_failure = None;
    let query = scene.leave_for_vendor(&ask, KEY).await;
    assert!(
        scene
            .come_back(owner, &query["state"], Some("code"))
            .await
            .is_ok()
    );
    scene.agent.calls(&scene.oauth()).await.is("approved");
    let verifier = scene.vendor.books().token_requests[1].1["code_verifier"].clone();
    assert_eq!(
        query["code_challenge"],
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))
    );
}

#[tokio::test]
async fn a_state_works_once_for_its_own_person_and_not_for_long() {
    let scene = Scene::unconnected().await;
    let (owner, other) = (
        &scene.app.owner,
        scene.app.member("other@example.org").await,
    );
    let ask = scene.agent.asks(&scene.oauth()).await;
    let is_refused =
        async |who, state: &str| scene.come_back(who, state, Some("code")).await.is_err();

    let late = scene.leave_for_vendor(&ask, KEY).await;
    scene.app.advance(HOUR).await;
    let query = scene.leave_for_vendor(&ask, KEY).await;
    assert!(is_refused(owner, &late["state"]).await);
    assert!(is_refused(owner, "guessed").await);
    assert!(is_refused(&other, &query["state"]).await);
    assert!(!is_refused(owner, &query["state"]).await);
    assert!(is_refused(owner, &query["state"]).await);
    assert_eq!(scene.vendor.token_count(), 1);
}

#[tokio::test]
async fn coming_back_to_an_ask_that_was_declined_meanwhile_connects_nothing() {
    let scene = Scene::unconnected().await;
    let ask = scene.agent.asks(&scene.oauth()).await;
    let query = scene.leave_for_vendor(&ask, KEY).await;
    scene.app.owner.declines(&ask).await;
    assert!(
        scene
            .come_back(&scene.app.owner, &query["state"], Some("code"))
            .await
            .is_err()
    );
    assert!(scene.connections().await.is_empty());
}

#[tokio::test]
async fn twenty_calls_on_two_replicas_share_one_refresh() {
    let scene = Scene::signed_in().await;
    let replica = scene.app.replica().await;
    let agents = [scene.agent.clone(), scene.agent.via(&replica)];
    let twenty_calls = async || {
        let start = |n: usize| {
            run_in_background(
                &agents[n % 2],
                "get",
                json!({ "args": { "id": "1" } }),
                None,
            )
        };
        for call in (0..20).map(start).collect::<Vec<_>>() {
            assert!(!call.await.unwrap().got(200).text.contains("access-token"));
        }
    };

    scene.app.advance(HOUR).await;
    twenty_calls().await;
    assert_eq!((scene.vendor.token_count(), scene.vendor.count()), (2, 20));

    scene.vendor.books().key = "the vendor has cancelled the token early".into();
    twenty_calls().await;
    assert_eq!(scene.vendor.token_count(), 3);
}

#[tokio::test]
async fn a_refused_refresh_asks_to_reconnect_and_an_outage_does_not() {
    let scene = Scene::signed_in().await;
    scene.app.advance(HOUR).await;
    scene.vendor.books().token_failure = Some(StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(scene.get().await["result"]["outcome"], "not_sent");
    assert!(scene.app.owner.open_asks().await.is_empty());

    scene.vendor.books().token_failure = Some(StatusCode::BAD_REQUEST);
    let refused = scene.get().await;
    assert_eq!(refused["ask"]["summary"], "reconnect Acme Notes");
    assert_eq!(scene.vendor.count(), 0);

    scene.vendor.books().token_failure = None;
    scene.sign_in(&refused.ask_id(), "").await;
    scene.get().await.got(200);
    let (headers, _) = scene.vendor.books().token_requests.pop().unwrap();
    assert_eq!(
        headers["authorization"],
        format!("Basic {}", BASE64_STANDARD.encode(format!("app:{KEY}")))
    );
}

#[tokio::test]
async fn a_revoke_during_a_refresh_stops_the_request() {
    let scene = Scene::signed_in().await;
    scene.app.advance(HOUR).await;
    let paused = scene.vendor.pause.write().await;
    let call = run_in_background(&scene.agent, "get", json!({ "args": { "id": "1" } }), None);
    eventually("the refresh arrives", async || {
        scene.vendor.token_count() == 2
    })
    .await;

    scene.revoke().await;
    drop(paused);
    assert_eq!(call.await.unwrap()["result"]["outcome"], "not_sent");
    assert_eq!(scene.vendor.count(), 0);
    assert!(scene.connections().await.is_empty());
}

#[tokio::test]
async fn client_credentials_get_a_token_when_one_is_needed() {
    let scene = Scene::unconnected().await;
    let token_url = format!("{}/token", scene.vendor.url);
    let auth = json!({ "scheme": "client_credentials", "token_url": token_url, "scopes": ["a", "b"], "client_auth": "body" });
    scene
        .connect(auth, json!({ "username": "app", "secret": KEY }))
        .await;
    scene.equip().await;
    scene.get().await.got(200);
    scene.get().await.got(200);
    assert_eq!(scene.vendor.token_count(), 1);
    let (_, form) = scene.vendor.books().token_requests.pop().unwrap();
    assert_eq!(
        json!(form),
        json!({ "grant_type": "client_credentials", "client_id": "app", "client_secret": KEY, "scope": "a b" })
    );

    scene.vendor.books().key = "another".into();
    scene.vendor.books().token_failure = Some(StatusCode::UNAUTHORIZED);
    assert_eq!(scene.get().await.got(401)["ask"]["kind"], "credential");
}
