//! The server's secret, and changing it.

use askfirst::domain::base::keys::Keyring;
use askfirst::service::{Clock, Config, Service};
use serde_json::json;

use crate::support::{SECRET, TestApp, tool};

const NEW_SECRET: &str = "another secret that is long enough for the tests";

async fn starts_with(app: &TestApp, secrets: &str) -> anyhow::Result<Service> {
    let config = Config {
        keys: Keyring::parse(secrets)?,
        ..(*app.service.config).clone()
    };
    Service::open(&app.database.location, config, Clock::System).await
}

#[tokio::test]
async fn a_replica_with_the_wrong_secret_refuses_to_start() {
    let app = TestApp::start().await;

    let refusal = starts_with(&app, NEW_SECRET)
        .await
        .err()
        .unwrap()
        .to_string();
    assert!(refusal.contains("different secret") && !refusal.contains(NEW_SECRET));
    assert!(
        starts_with(&app, "short")
            .await
            .err()
            .unwrap()
            .to_string()
            .contains("32 characters")
    );
    assert!(starts_with(&app, SECRET).await.is_ok());
}

#[tokio::test]
async fn after_a_change_of_secret_the_new_one_signs_and_is_enough_to_start() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("t", json!({}));
    let before = agent.calls(&call).await;

    app.restart_with(|config| {
        config.keys = Keyring::parse(&format!("{NEW_SECRET}, {SECRET}")).unwrap()
    })
    .await;

    let after = agent.calls(&call).await;
    assert_eq!(after.ask_id(), before.ask_id());
    assert_ne!(after.link(), before.link());
    assert!(starts_with(&app, NEW_SECRET).await.is_ok());
    assert!(starts_with(&app, SECRET).await.is_err());
}
