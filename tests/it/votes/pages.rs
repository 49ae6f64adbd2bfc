//! Voting, and setting it up, by the screens alone.

use super::{Team, refund, says_yes};
use crate::support::TestApp;

#[tokio::test]
async fn a_lead_makes_the_groups_and_the_rule_in_the_console() {
    let app = TestApp::start().await;
    let (kim, _dan) = (
        app.member("kim@example.org").await,
        app.member("dan@example.org").await,
    );
    let (agent, lead) = (
        app.agent("billing-bot").await,
        app.browser(&app.owner).await,
    );
    let new = async |name, members| {
        let page = lead.open("/settings/groups").await;
        page.fill("name", name)
            .fill("members", members)
            .press("Make the group")
            .await
    };
    let refused = new("Finance", "kim@example.org, dn@example.org").await;
    refused
        .assert_status(422)
        .assert_shows("names dn@example.org, who has no account");
    new("Finance", "Kim <kim@example.org>; ")
        .await
        .assert_shows("The group finance has 1 member.");
    let page = new("oncall", "").await.click("← Groups").await;
    (page.click("finance").await)
        .fill("members", "DAN@example.org")
        .press("Add")
        .await
        .assert_shows("The group finance has 2 members.");

    let page = lead.open(&format!("/agents/{}/rules", agent.id)).await;
    let typed = [
        ("effect", "escalate"),
        ("type", "tool"),
        ("pattern", "refund"),
        ("by", "finance"),
        ("quorum", "2"),
        ("not_owner", "on"),
        ("remind", "90 S"),
        ("wait", "15"),
        ("add", "on-call"),
    ];
    let page = typed
        .into_iter()
        .fold(page, |page, (name, value)| page.fill(name, value));
    let refused = page.press("Add rule").await;
    refused
        .assert_status(422)
        .assert_shows("names the group “on-call”, which does not exist");
    let saved = refused.fill("add", "oncall").press("Add rule").await;
    let words = "It needs 2 people from finance, and never the agent's owner. They are reminded every 90 seconds. \
                 After 15 minutes, oncall may answer too";
    saved.assert_shows(words);
    let before = app.owner.get(&agent.path("/rules")).await.json;
    saved
        .press("Edit")
        .await
        .press("Save this rule")
        .await
        .assert_shows(words);
    assert_eq!(app.owner.get(&agent.path("/rules")).await.json, before);
    assert_eq!(
        says_yes(&kim, &agent.asks(&refund(1)).await).await["state"],
        "open"
    );
}

#[tokio::test]
async fn the_card_says_how_the_vote_stands_and_offers_only_what_would_work() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let link = agent.calls(&refund(90_000)).await.link();
    agent.asks(&refund(777)).await;
    let card = app.browser(kim).await.open(&link).await;
    card.assert_shows("0 of 2")
        .assert_shows("May still vote: you, dan@example.org.");
    card.assert_shows("in 15 minutes, oncall will be told")
        .assert_lacks("Always")
        .assert_lacks("777");
    let voted = card.press("Vote to approve").await;
    voted
        .assert_shows("Your vote is counted: 1 of 2.")
        .assert_shows("You voted yes")
        .assert_lacks("Vote to approve");
    card.press("Vote to approve")
        .await
        .assert_status(409)
        .assert_shows("You have already voted");

    let owners = app.browser(olga).await;
    let page = owners.open(&link).await;
    page.assert_shows("kim@example.org voted yes")
        .assert_shows("Your yes would not count");
    assert_eq!(page.texts(".decide button"), ["Decline"]);
    owners
        .open(&format!("/agents/{}/rules", agent.id))
        .await
        .assert_shows("Only an admin can change this");

    let back = voted.press("Take my vote back").await;
    back.assert_shows("Your vote is taken back.")
        .assert_shows("0 of 2");
    back.press("Vote to approve").await;
    let done = app
        .browser(dan)
        .await
        .open(&link)
        .await
        .press("Vote to approve")
        .await;
    done.assert_shows("kim@example.org and dan@example.org approved it");
    agent.calls(&refund(90_000)).await.is("approved");
}

#[tokio::test]
async fn a_card_that_was_opened_before_an_edit_casts_no_vote() {
    let Team {
        app,
        agent,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let link = agent.calls(&refund(90_000)).await.link();
    let stale = app.browser(kim).await.open(&link).await;
    let card = app.browser(dan).await.open(&link).await;
    card.fill("args", r#"{"cents": 60000}"#)
        .press("Vote to approve")
        .await;
    let inbox = app.browser(kim).await.open("/pending").await;
    let rows = inbox.texts("main").concat();
    assert!(rows.contains("cents 60000 edited"), "{rows}");
    let fresh = stale.press("Vote to approve").await;
    fresh
        .assert_shows("your vote was not counted")
        .assert_shows("dan@example.org edited this call");
    assert!(fresh.texts(".call")[0].contains("60000"));
    fresh.press("Vote to approve").await;
    assert_eq!(
        agent.calls(&refund(90_000)).await.is("approved")["args"]["cents"],
        60_000
    );
}

#[tokio::test]
async fn answering_in_bulk_votes_and_the_inbox_can_show_only_what_waits_for_me() {
    let Team {
        app,
        agent,
        olga,
        kim,
        ..
    } = &Team::new().await;
    let (large, small) = (
        agent.asks(&refund(90_000)).await,
        agent.asks(&refund(7)).await,
    );
    let (owners, kims) = (app.browser(olga).await, app.browser(kim).await);
    let rows = async |browser: &crate::support::Browser, query: &str| {
        browser
            .open(&format!("/pending{query}"))
            .await
            .attributes(".asks > li", "data-ask")
    };
    assert_eq!(rows(&owners, "").await, [small.clone(), large.clone()]);
    assert_eq!(rows(&owners, "?for_me=true").await, [small.as_str()]);
    assert_eq!(rows(&kims, "?for_me=true").await, [large.as_str()]);
    assert_eq!(kims.open("/pending").await.texts(".count"), ["1"]);

    let both = [
        ("decision", "approve"),
        ("ask", large.as_str()),
        ("ask", small.as_str()),
    ];
    owners
        .post("/pending", &both)
        .await
        .assert_shows("Approved 1 ask. Left 1 ask to other people's votes.");
    let page = kims.post("/pending", &both[..2]).await;
    page.assert_shows("Voted for 1 ask, where more votes are needed.")
        .assert_shows("1 of 2 · for others");
    assert!(rows(&kims, "?for_me=true").await.is_empty());
    assert_eq!(
        kim.get("/v1/asks?state=open&for_me=true").await["asks"],
        serde_json::json!([])
    );
    agent.calls(&refund(90_000)).await.is("awaiting_approval");

    kims.post("/pending/undo", &both[1..2])
        .await
        .assert_shows("Took back 1 answer.");
    assert_eq!(rows(&kims, "?for_me=true").await, [large]);
}

#[tokio::test]
async fn the_card_says_when_too_few_can_vote() {
    let team = Team::new().await;
    let link = team.agent.calls(&refund(90_000)).await.link();
    team.finance_is(&[&team.olga]).await;
    team.app
        .browser(&team.olga)
        .await
        .open(&link)
        .await
        .assert_shows("Too few people can vote");
}

#[tokio::test]
async fn only_the_voter_who_edited_a_call_is_said_to_have() {
    let team = Team::new().await;
    let ask = team.agent.asks(&refund(90_000)).await;
    let address = format!("/pending/{ask}");
    let card = team.app.browser(&team.dan).await.open(&address).await;
    card.fill("args.0", "60000").press("Vote to approve").await;
    let card = team.app.browser(&team.kim).await.open(&address).await;
    let done = card.press("Vote to approve").await;

    assert_eq!(done.texts(".arguments dd"), ["60000", "90000"]);
    done.assert_shows("dan@example.org edited this call")
        .assert_shows("dan@example.org and kim@example.org approved dan@example.org's edit")
        .assert_lacks("edited and approved");
    let reply = team.agent.calls(&refund(90_000)).await.is("approved");
    let entry = format!("/pending/history/{}", reply.string("/decision_id"));
    let history = team.app.browser(&team.app.owner).await.open(&entry).await;
    history
        .assert_shows("Approved by dan@example.org and kim@example.org")
        .assert_lacks("Edited and approved");
}
