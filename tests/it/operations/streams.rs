//! Open consoles, and other readers that go on only when their client lets them.

use std::time::Duration;

use askfirst::domain::accounts::person::Viewer;
use askfirst::service::EventFilter;
use futures_util::FutureExt;
use reqwest::Method;
use serde_json::json;

use crate::support::{TestApp, tool};

/// It only keeps a failing test from hanging.
const PATIENCE: Duration = Duration::from_secs(120);

async fn works_beside(consoles: usize, cycles: usize) {
    #[cfg(unix)]
    rlimit::increase_nofile_limit(8192).unwrap();
    let app = TestApp::start().await;
    let (agent, browser) = (app.agent("bot").await, app.browser(&app.owner).await);
    let mut streams = Vec::new();
    for _ in 0..consoles {
        streams.push(browser.send(Method::GET, "/live", None).await);
    }
    let work = async {
        for order in 0..cycles {
            let call = tool("refund", json!({ "order": order }));
            app.owner.approves_once(&agent.asks(&call).await).await;
            agent.calls(&call).await.is("approved");
        }
        for name in ["last", "very last"] {
            agent.asks(&tool(name, json!({}))).await;
        }
        browser.open("/pending").await.assert_shows("last");
        app.owner.get("/readyz").await.expect(200);
        for stream in &mut streams {
            let mut heard = Vec::new();
            while !String::from_utf8_lossy(&heard).contains(r#""waiting":2"#) {
                heard.extend(stream.chunk().await.unwrap().unwrap());
            }
        }
    };
    tokio::time::timeout(PATIENCE, work).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_few_consoles_hang_nothing_however_busy_the_agent() {
    works_beside(8, 200).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_consoles_hang_nothing_and_all_hear_the_news() {
    works_beside(1000, 10).await;
}

#[tokio::test]
async fn reads_that_nobody_polls_hold_up_no_other() {
    let app = TestApp::start().await;
    let filter = EventFilter::new(Viewer::Admin);
    let mut stalled: Vec<_> = (0..100)
        .map(|_| Box::pin(app.service.record.events(&filter)))
        .collect();
    stalled.retain_mut(|read| read.now_or_never().is_none());
    assert!(!stalled.is_empty());

    let listed = tokio::time::timeout(PATIENCE, app.owner.get("/v1/asks")).await;
    listed.unwrap().expect(200);
}
