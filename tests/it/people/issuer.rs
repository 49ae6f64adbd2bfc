//! An OpenID Connect provider on a loopback port that signs whatever a test tells it to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use askfirst::domain::accounts::identity::OidcConfig;
use askfirst::domain::base::keys::{Secret, hmac, random_word};
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use reqwest::{Method, Url};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::support::{Browser, Page};

const CLIENT_SECRET: &str = "the client's secret, which signs the tokens";

#[derive(Default)]
pub struct Books {
    /// By code: the PKCE challenge, and the ID token's claims.
    codes: HashMap<String, (String, Value)>,
    pub is_down: bool,
    pub forges_signature: bool,
    pub leaves_unsigned: bool,
    pub has_bare_key_set: bool,
    pub takes_secret_only_in_body: bool,
    /// What the UserInfo endpoint says, if anything.
    pub user_info: Option<Value>,
}

#[derive(Clone)]
pub struct Issuer {
    pub url: String,
    books: Arc<Mutex<Books>>,
}

impl Issuer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            books: Arc::default(),
        };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(settings))
            .route("/keys", get(keys))
            .route("/token", post(token))
            .route(
                "/me",
                get(async |State(it): State<Self>| Json(it.books().user_info.clone())),
            )
            .with_state(issuer.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        issuer
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    /// It lets people at example.org in.
    pub fn config(&self) -> OidcConfig {
        OidcConfig {
            secret: Some(Secret(CLIENT_SECRET.to_owned())),
            name: Some("Acme ID".to_owned()),
            domains: vec!["example.org".to_owned()],
            ..OidcConfig::new(&self.url, "askfirst")
        }
    }

    /// Signs someone in at the address `asked`, and gives the address that leads back. `claims` are
    /// laid over those of a sound token, and a null takes one away.
    pub fn authorize(&self, asked: &str, claims: &Value) -> String {
        let asked: HashMap<_, _> = Url::parse(asked)
            .unwrap()
            .query_pairs()
            .into_owned()
            .collect();
        assert_eq!(asked["code_challenge_method"], "S256");
        let mut all = json!({
            "iss": self.url, "aud": "askfirst", "nonce": asked["nonce"], "iat": 1, "exp": 9_000_000_000_u64,
            "sub": claims["email"], "email_verified": true,
        });
        let fields = all.as_object_mut().unwrap();
        fields.extend(claims.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let code = random_word();
        self.books()
            .codes
            .insert(code.clone(), (asked["code_challenge"].clone(), all));
        format!(
            "{}?code={code}&state={}",
            asked["redirect_uri"], asked["state"]
        )
    }

    /// Where the sign-in page's link at `address` sends `browser`.
    pub async fn leave(browser: &Browser, address: &str) -> String {
        let page = browser.request(Method::GET, address, None).await;
        page.assert_status(303)
            .header("location")
            .unwrap()
            .to_owned()
    }

    pub async fn sign_in(&self, browser: &Browser, claims: Value) -> Page {
        let asked = Self::leave(browser, "/login/oidc").await;
        browser.open(&self.authorize(&asked, &claims)).await
    }
}

async fn settings(State(issuer): State<Issuer>) -> Result<Json<Value>, StatusCode> {
    let (url, books) = (&issuer.url, issuer.books());
    let mut settings = json!({
        "issuer": url, "authorization_endpoint": format!("{url}/auth"), "token_endpoint": format!("{url}/token"),
        "jwks_uri": format!("{url}/keys"), "response_types_supported": ["code"], "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["HS256", "none"],
    });
    if books.user_info.is_some() {
        settings["userinfo_endpoint"] = json!(format!("{url}/me"));
    }
    (!books.is_down)
        .then_some(Json(settings))
        .ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn keys(State(issuer): State<Issuer>) -> Json<Value> {
    let is_bare = issuer.books().has_bare_key_set;
    Json(if is_bare {
        json!({})
    } else {
        json!({ "keys": [] })
    })
}

async fn token(
    State(issuer): State<Issuer>,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let mut books = issuer.books();
    if books.takes_secret_only_in_body && !form.contains_key("client_secret") {
        return (
            StatusCode::UNAUTHORIZED,
            Json(json!({ "error": "invalid_client" })),
        );
    }
    let proof = BASE64.encode(Sha256::digest(&form["code_verifier"]));
    let Some((_, claims)) = books.codes.remove(&form["code"]).filter(|it| it.0 == proof) else {
        return (
            StatusCode::BAD_REQUEST,
            Json(json!({ "error": "invalid_grant" })),
        );
    };
    let header = json!({ "alg": if books.leaves_unsigned { "none" } else { "HS256" } });
    let signed = [header, claims]
        .map(|it| BASE64.encode(it.to_string()))
        .join(".");
    let key = if books.forges_signature {
        "another key"
    } else {
        CLIENT_SECRET
    };
    let signature = match books.leaves_unsigned {
        true => String::new(),
        false => BASE64.encode(hmac(key.as_bytes(), signed.as_bytes())),
    };
    let id_token = format!("{signed}.{signature}");
    (
        StatusCode::OK,
        Json(json!({ "access_token": "access", "token_type": "Bearer", "id_token": id_token })),
    )
}
