//! The wait for a decision, which `run`, `hook` and `mcp` share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use askfirst::client::hook::Harness::{self, ClaudeCode, Gemini};
use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::routing::post;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Said, bytes};
use crate::support::Response;

#[tokio::test]
async fn a_waiting_hook_goes_on_at_the_tap() {
    let desk = Desk::new().await;
    for &harness in Harness::ALL {
        let hook = desk
            .patient_hook(harness, &desk.shell(harness, "touch x"))
            .await;
        desk.app.owner.approves(&desk.held_ask().await).await;
        Said::by(harness, hook).await.allows();
    }
}

#[tokio::test]
async fn the_wait_outlives_a_restart_of_the_server() {
    let mut desk = Desk::new().await;
    let hook = desk
        .patient_hook(Gemini, &desk.shell(Gemini, "touch x"))
        .await;
    let ask = desk.held_ask().await;
    desk.app.restart().await;
    assert_eq!(desk.held_ask().await, ask);
    desk.app.owner.approves(&ask).await;
    Said::by(Gemini, hook).await.allows();
}

#[tokio::test]
async fn enabling_a_server_leads_on_to_its_tools_own_ask() {
    let desk = Desk::new().await;
    let event = desk.mcp(ClaudeCode, "mail", "send", json!({ "to": "a@example.org" }));
    let hook = desk.patient_hook(ClaudeCode, &event).await;
    let enabling = desk.held_ask().await;
    desk.app.owner.approves(&enabling).await;

    let sending = desk.held_ask().await;
    assert_ne!(sending, enabling);
    desk.app.owner.declines(&sending).await;
    Said::by(ClaudeCode, hook)
        .await
        .blocks_for("Permission denied by user");
}

#[tokio::test]
async fn a_cancelled_ask_ends_the_wait_and_opens_no_other() {
    let desk = Desk::new().await;
    let hook = desk
        .patient_hook(Gemini, &desk.shell(Gemini, "touch x"))
        .await;
    desk.agent
        .delete(&format!("/v1/asks/{}", desk.held_ask().await))
        .await;
    Said::by(Gemini, hook).await.blocks_for("closed");
    assert!(desk.app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_yes_that_a_proxy_loses_is_replayed() {
    let desk = Desk::new().await;
    let (agent, lost) = (desk.agent.clone(), Arc::new(AtomicBool::new(false)));
    let was_lost = lost.clone();
    let lose_the_first_yes = async move |headers: HeaderMap, body: String| {
        let request = agent.request(Method::POST, "/v1/asks");
        let request = request.header("idempotency-key", &headers["idempotency-key"]);
        let reply = Response::of(request.body(body)).await;
        match reply["status"] == "approved" && !lost.swap(true, Ordering::SeqCst) {
            true => (StatusCode::BAD_GATEWAY, "<h1>Bad Gateway</h1>".to_owned()),
            false => (StatusCode::OK, reply.text),
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!(" http://{}/tools/approve/ ", listener.local_addr().unwrap());
    let proxy = Router::new().route("/tools/approve/v1/asks", post(lose_the_first_yes));
    tokio::spawn(axum::serve(listener, proxy).into_future());

    let event = bytes(&desk.shell(Gemini, "touch x"));
    let hook = desk
        .start_hook(Gemini, &["--wait", "600", "--url", &url], &event)
        .await;
    desk.app.owner.approves(&desk.held_ask().await).await;
    Said::by(Gemini, hook).await.allows();
    assert!(was_lost.load(Ordering::SeqCst));
}

#[tokio::test]
async fn a_server_on_this_machine_is_reached_past_any_proxy() {
    let mut desk = Desk::new().await;
    let mute_proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = format!("http://{}", mute_proxy.local_addr().unwrap());
    desk.machine.variables.push(("http_proxy", proxy));
    desk.hook(Gemini, &desk.shell(Gemini, "touch x"))
        .await
        .asks();
}

#[tokio::test]
async fn an_overnight_hook_waits_for_a_server_that_is_still_starting() {
    let mut desk = Desk::new().await;
    desk.app.stop().await;
    let event = bytes(&desk.shell(Gemini, "touch x"));
    let mut overnight = desk.start_hook(Gemini, &["--wait", "28800"], &event).await;
    let mut told = BufReader::new(overnight.stderr.take().unwrap()).lines();
    let notice = told.next_line().await.unwrap().unwrap();
    assert!(
        notice.contains(&desk.app.url) && notice.contains("Waiting up to"),
        "{notice}"
    );
    let usual = desk.start_hook(Gemini, &[], &event).await;
    Said::by(Gemini, usual)
        .await
        .blocks_for("cannot reach the server");

    desk.app.restart().await;
    desk.app.owner.approves(&desk.held_ask().await).await;
    Said::by(Gemini, overnight).await.allows();
}
