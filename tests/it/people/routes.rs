//! Every route, tried with every role and every scope against the table in `routes.txt`.
//!
//! The ids in the paths name nothing, so a request that is let in changes little, and ends in a
//! status other than 401 and 403.

use std::collections::BTreeSet;
use std::path::Path;

use askfirst::domain::base::id::AskId;
use regex::Regex;
use reqwest::Method;
use serde_json::json;

use super::{auditor, change, token};
use crate::support::{Caller, TestApp};

struct Route {
    class: &'static str,
    method: &'static str,
    pattern: &'static str,
    body: Option<&'static str>,
}

fn table() -> impl Iterator<Item = Route> {
    let lines = include_str!("routes.txt").lines();
    lines
        .filter(|it| !it.is_empty() && !it.starts_with('#'))
        .map(|line| {
            let mut words = line.splitn(4, ' ');
            Route {
                class: words.next().unwrap(),
                method: words.next().unwrap(),
                pattern: words.next().unwrap(),
                body: words.next(),
            }
        })
}

impl Route {
    fn path(&self) -> String {
        let fill = |word: &str| match word {
            "{email}" => "nobody@example.org".to_owned(),
            "{name}" | "{vendor}" => "nothing".to_owned(),
            "{provider}" => "slack".to_owned(),
            _ if word.starts_with('{') => AskId::generate().to_string(),
            _ => word.to_owned(),
        };
        Vec::from_iter(self.pattern.split('/').map(fill)).join("/")
    }

    fn admits(&self, role: &str, scope: &str) -> bool {
        let (acts, is_admin, is_unscoped) = (role != "auditor", role == "admin", scope == "all");
        let mut classes = self.class.split('+');
        match classes.clone().next().unwrap() {
            "anyone" => true,
            _ if matches!(role, "agent" | "vouch" | "pass") => classes.any(|it| it == role),
            "agent" | "vouch" => false,
            "read" => true,
            "metrics" => is_admin,
            "oversee" => role != "member",
            "answer" => acts && (is_unscoped || scope == "answer"),
            "rules" => acts && (is_unscoped || scope == "rules"),
            "all-rules" => is_admin && (is_unscoped || scope == "rules"),
            "own" => is_unscoped,
            "write" => acts && is_unscoped,
            "admin" => is_admin && is_unscoped,
            other => panic!("{other} is not a class of route"),
        }
    }

    async fn status_for(&self, caller: &Caller) -> u16 {
        let method: Method = self.method.parse().unwrap();
        let mut request = caller.request(method.clone(), &self.path());
        if !matches!(method, Method::GET | Method::DELETE) {
            request = request.body(self.body.unwrap_or("{}"));
        }
        request.send().await.unwrap().status().as_u16()
    }

    /// What is wrong with `status`, if anything.
    fn fault(&self, role: &str, scope: &str, status: u16) -> Option<String> {
        let is_right = match role {
            "suspended" if self.class != "anyone" => status == 401,
            _ if self.admits(role, scope) => !matches!(status, 401 | 403 | 500..),
            _ => status == 403,
        };
        (!is_right).then(|| {
            format!(
                "{} {}: {status} for {role}, {scope}",
                self.method, self.pattern
            )
        })
    }
}

/// Adds `METHOD pattern` for each call of `.route` in the files under `directory`.
fn find_routes(directory: &Path, found: &mut BTreeSet<String>) {
    let (verb, text) = (
        Regex::new(r"\b(get|post|put|patch|delete)\(").unwrap(),
        Regex::new(r#""([^"]*)""#).unwrap(),
    );
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_routes(&path, found);
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for call in source.split(".route(").skip(1) {
            let mut depth = 1;
            let end = call.find(|it| {
                depth += i32::from(it == '(') - i32::from(it == ')');
                depth == 0
            });
            let (pattern, handlers) = call[..end.unwrap()].split_once(',').unwrap();
            let constant = format!("const {}: &str =", pattern.trim());
            let written = source.split_once(&constant).map_or(pattern, |it| it.1);
            let pattern = text
                .captures(written)
                .map_or(pattern.trim(), |it| it.get(1).unwrap().as_str());
            for verb in verb.captures_iter(handlers) {
                found.insert(format!("{} {pattern}", verb[1].to_uppercase()));
            }
        }
    }
}

fn routes_in(directory: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    find_routes(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(directory),
        &mut found,
    );
    found
}

#[tokio::test]
async fn the_table_lists_every_route() {
    let app = TestApp::start().await;
    let mut served = BTreeSet::from(["POST /mcp".to_owned()]);
    for (path, item) in app.owner.get("/openapi.json").await["paths"]
        .as_object()
        .unwrap()
    {
        let methods = item.as_object().unwrap().keys();
        served.extend(methods.map(|it| format!("{} {path}", it.to_uppercase())));
    }
    let pages = routes_in("src/web");
    served.extend(
        pages
            .iter()
            .filter_map(|it| Some(format!("FORM {}", it.strip_prefix("POST ")?))),
    );

    let listed = BTreeSet::from_iter(table().map(|it| format!("{} {}", it.method, it.pattern)));
    let (unlisted, gone): (Vec<_>, Vec<_>) = (
        served.difference(&listed).collect(),
        listed.difference(&served).collect(),
    );
    assert!(
        unlisted.is_empty(),
        "add these to tests/it/people/routes.txt: {unlisted:?}"
    );
    assert!(gone.is_empty(), "these are not served: {gone:?}");
}

#[tokio::test]
async fn each_role_and_scope_reaches_exactly_its_routes_of_the_api() {
    let app = TestApp::start().await;
    let suspended = app.admin("suspended@example.org").await;
    let agent = app.agent("bot").await;
    let vouching = json!({ "name": "backend", "role": "vouch" });
    let vouching = app.owner.post(&agent.path("/keys"), vouching).await;
    let backend = Caller::new(&app.url, &vouching.string("/key"));
    let pass = backend.post("/v1/user-passes", json!({ "user": "ann" }));
    let pass = Caller::new(&app.url, &pass.await.string("/token"));
    let mut callers = vec![
        ("agent", "all", agent.caller),
        ("vouch", "all", backend),
        ("pass", "all", pass),
        ("suspended", "all", suspended.caller.clone()),
    ];
    change(&app, &suspended, json!({ "suspended": true }))
        .await
        .expect(200);
    for (role, person) in [
        ("admin", app.owner.clone()),
        ("member", app.member("member@example.org").await),
        ("auditor", auditor(&app).await),
    ] {
        for scope in ["all", "read", "answer", "rules"] {
            callers.push((
                role,
                scope,
                token(&person, json!({ "scope": scope })).await.0,
            ));
        }
    }
    let mut faults = Vec::new();
    for route in table().filter(|it| it.method != "FORM") {
        for (role, scope, caller) in &callers {
            faults.extend(route.fault(role, scope, route.status_for(caller).await));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn each_role_reaches_exactly_its_forms() {
    let app = TestApp::start().await;
    let mut faults = Vec::new();
    for (role, person) in [
        ("admin", app.owner.clone()),
        ("member", app.member("member@example.org").await),
        ("auditor", auditor(&app).await),
    ] {
        let browser = app.browser(&person).await;
        let csrf = browser.open("/settings").await.value("csrf");
        for route in table().filter(|it| it.method == "FORM" && it.class != "anyone") {
            let body = url::form_urlencoded::parse(route.body.unwrap_or_default().as_bytes());
            let fields = body.into_owned().chain([("csrf".to_owned(), csrf.clone())]);
            let page = browser
                .request(Method::POST, &route.path(), Some(fields.collect()))
                .await;
            faults.extend(route.fault(role, "all", page.status));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn scopes_hold_under_a_public_url_with_a_path() {
    let app = TestApp::start_with(|config| {
        config.public_url = "http://127.0.0.1/tools/approve".parse().unwrap();
    })
    .await;
    let (script, _) = token(&app.owner, json!({ "scope": "rules" })).await;
    for prefix in ["", "/tools/approve"] {
        script
            .put(&format!("{prefix}/v1/rules"), json!({}))
            .await
            .expect(200);
        script
            .post(&format!("{prefix}/v1/agents"), json!({ "name": "bot" }))
            .await
            .expect(403);
    }
}
