//! The callback on an agent's page, and the Done page, without JavaScript.

use super::{Scene, refund};
use crate::channels::receiver::{Receiver, start_app};

#[tokio::test]
async fn a_person_sets_a_callback_and_removes_it() {
    let app = start_app().await;
    let (agent, receiver) = (app.agent("bot").await, Receiver::start().await);
    let page = app
        .browser(&app.owner)
        .await
        .open(&format!("/agents/{}/settings", agent.id))
        .await;

    let refused = page
        .fill("url", "my-app/askfirst")
        .press("Save callback")
        .await;
    refused
        .assert_status(422)
        .assert_shows("“Address” must be a whole address");
    assert_eq!(refused.value("url"), "my-app/askfirst");

    let form = refused.fill("url", &receiver.origin);
    let (saved, twice) = (
        form.press("Save callback").await,
        form.press("Save callback").await,
    );
    saved.assert_shows("whsec_").assert_shows(&receiver.origin);
    assert_eq!(saved.texts(".fresh pre"), twice.texts(".fresh pre"));

    let removed = saved
        .press("Remove callback")
        .await
        .press("Yes, remove")
        .await;
    removed
        .assert_shows("The callback is removed")
        .assert_lacks(&receiver.origin);
}

#[tokio::test]
async fn a_failing_delivery_says_why_and_can_be_sent_again() {
    let it = Scene::start().await;
    it.receiver.replies(502);
    it.answered(1).await;
    it.after_attempts(1).await;
    let (browser, address) = (
        it.app.browser(&it.app.owner).await,
        format!("/agents/{}/settings", it.agent.id),
    );
    let page = browser.open(&address).await;
    page.assert_shows("Answered: run refund retrying")
        .assert_shows("replied 502 Bad Gateway");

    it.receiver.replies(200);
    page.press("Send again").await;

    it.after_attempts(2).await;
    let page = browser.open(&address).await;
    page.assert_shows("Answered: run refund delivered")
        .assert_lacks("Bad Gateway");
}

#[tokio::test]
async fn done_does_not_ask_the_person_to_tell_the_agent() {
    let it = Scene::start().await;
    let link = it.agent.calls(&refund(1)).await.link();

    let card = it.app.browser(&it.app.owner).await.open(&link).await;
    let done = card.press("Approve once").await;

    done.assert_shows("askfirst sends word to the agent")
        .assert_lacks("tell the agent");
}

#[tokio::test]
async fn a_failure_is_not_hidden_by_a_promise_or_by_later_messages() {
    let it = Scene::start().await;
    let browser = it.app.browser(&it.app.owner).await;
    it.receiver.replies(502);
    it.answered(0).await;
    it.after_attempts(1).await;

    let card = browser.open(&it.agent.calls(&refund(1)).await.link()).await;
    let done = card.press("Approve once").await;
    done.assert_shows("callback is failing, so tell the agent")
        .assert_lacks("sends word");
    it.after_attempts(1).await;

    it.receiver.replies(200);
    for order in 2..23 {
        it.answered(order).await;
        it.after_attempts(1).await;
    }
    assert_eq!(it.deliveries().await.len(), 22);
    let page = browser.open(&format!("/agents/{}", it.agent.id)).await;
    page.assert_shows("2 messages did not arrive");
    let settings = page.click("See why").await;
    settings.assert_shows("replied 502 Bad Gateway");
}
