//! A vendor on a loopback port. It notes every request, and has an OAuth token endpoint.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Form, Json, Router};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::RwLock;

#[derive(Debug, Clone)]
pub struct Seen {
    pub method: Method,
    pub uri: String,
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Default)]
pub struct Books {
    /// What a request must hold in its address or headers. Issuing a token sets it.
    pub key: String,
    pub requests: Vec<Seen>,
    pub token_requests: Vec<(HeaderMap, HashMap<String, String>)>,
    /// What the token endpoint replies instead of a token.
    pub token_failure: Option<StatusCode>,
    /// The status and body of the next replies of the token endpoint, and of the API.
    pub token_script: VecDeque<(u16, String)>,
    pub api_script: VecDeque<(u16, String)>,
    issued: u32,
}

#[derive(Clone)]
pub struct Vendor {
    pub url: String,
    books: Arc<Mutex<Books>>,
    /// While a test holds this for writing, requests are noted and get no reply.
    pub pause: Arc<RwLock<()>>,
}

impl Vendor {
    pub async fn start(key: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let vendor = Self {
            url,
            books: Arc::default(),
            pause: Arc::default(),
        };
        vendor.books().key = key.to_owned();
        let routes = Router::new()
            .route("/token", post(token))
            .fallback(api)
            .with_state(vendor.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        vendor
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    /// Sets what the token endpoint says next, whatever it is asked.
    pub fn next_token_reply(&self, status: u16, body: impl ToString) {
        self.books()
            .token_script
            .push_back((status, body.to_string()));
    }

    pub fn next_reply(&self, status: u16, body: impl ToString) {
        self.books()
            .api_script
            .push_back((status, body.to_string()));
    }

    pub fn count(&self) -> usize {
        self.books().requests.len()
    }

    pub fn token_count(&self) -> usize {
        self.books().token_requests.len()
    }

    pub fn last(&self) -> Seen {
        self.books()
            .requests
            .last()
            .cloned()
            .expect("a request came")
    }
}

/// Like a careless vendor, it repeats the request, credential and all.
async fn api(
    State(vendor): State<Vendor>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let echo = format!("{uri} {headers:?}");
    let values = headers.values().map(|it| it.to_str().unwrap().to_owned());
    let key = vendor.books().key.clone();
    let is_let_in = values.chain([uri.to_string()]).any(|it| it.contains(&key));
    vendor.books().requests.push(Seen {
        method,
        uri: uri.to_string(),
        headers,
        body,
    });
    drop(vendor.pause.read().await);
    if let Some(reply) = scripted(&mut vendor.books().api_script) {
        return reply;
    }
    match uri.path() {
        _ if !is_let_in => (StatusCode::UNAUTHORIZED, format!("bad key in {echo}")).into_response(),
        "/api/moved" => Redirect::temporary("/api/elsewhere").into_response(),
        "/api/latin-1" => in_charset("\"ISO-8859-1\"", b"M\xfcller ", key.as_bytes()),
        "/api/utf-16" => {
            let units = key.encode_utf16().flat_map(u16::to_le_bytes);
            in_charset("utf-16le", b"M\0\xfc\0 \0", &Vec::from_iter(units))
        }
        "/api/long" => "x".repeat(100_000).into_response(),
        _ => format!(r#"{{"id":9007199254740993,"echo":{}}}"#, json!(echo)).into_response(),
    }
}

fn in_charset(charset: &str, text: &[u8], key: &[u8]) -> Response {
    let media_type = format!("text/plain; Charset={charset}");
    ([("content-type", media_type)], [text, key].concat()).into_response()
}

/// Each refresh token works once.
async fn token(
    State(vendor): State<Vendor>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    vendor.books().token_requests.push((headers, form.clone()));
    drop(vendor.pause.read().await);
    let mut books = vendor.books();
    if let Some(reply) = scripted(&mut books.token_script) {
        return reply;
    }
    let is_spent = form
        .get("refresh_token")
        .is_some_and(|it| *it != format!("refresh-token-{}", books.issued));
    if let Some(status) = books
        .token_failure
        .or(is_spent.then_some(StatusCode::BAD_REQUEST))
    {
        return (status, Json(json!({ "error": "invalid_grant" }))).into_response();
    }
    books.issued += 1;
    books.key = format!("access-token-{}", books.issued);
    let refresh_token = format!("refresh-token-{}", books.issued);
    Json(json!({ "access_token": books.key, "token_type": "Bearer", "expires_in": 3600, "refresh_token": refresh_token })).into_response()
}

fn scripted(script: &mut VecDeque<(u16, String)>) -> Option<Response> {
    let (status, body) = script.pop_front()?;
    Some((StatusCode::from_u16(status).unwrap(), body).into_response())
}
