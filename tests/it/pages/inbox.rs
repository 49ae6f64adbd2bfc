//! Pending actions, without its script.

use askfirst::domain::base::time::DAY;
use serde_json::json;

use crate::pages::{Scene, refund, with};
use crate::support::{question, shell, tool};

#[tokio::test]
async fn rows_are_searched_filtered_and_grouped_by_the_address() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let other = app.agent("deploy-bot").await;
    let args = json!({ "about": "long ".repeat(300), "order": 1042 });
    agent
        .asks(&with(
            tool("refund", args),
            json!({ "title": "Teapot", "session": "a" }),
        ))
        .await;
    other.asks(&shell("make deploy")).await;
    agent
        .asks(&with(refund(2), json!({ "session": "b" })))
        .await;
    let page = browser.open("/pending").await;
    let all = [
        "billing-bot refund",
        "deploy-bot command",
        "billing-bot refund Teapot",
    ];
    assert_eq!(page.texts(".who"), all);
    assert!(page.texts(".gist")[2].starts_with("order 1042 about long"));
    assert_eq!(page.texts("title"), ["(3) Pending actions · askfirst"]);
    for (field, value, found) in [
        ("q", " ORDER  1042", 2),
        ("q", "teapot", 2),
        ("kind", "shell", 1),
        ("agent", &other.id, 1),
    ] {
        let page = page.clone().fill(field, value).press("Search").await;
        assert_eq!(page.texts(".who"), [all[found]]);
        assert_eq!(page.value(field).trim(), value.trim());
    }
    browser
        .open("/pending?q=%25")
        .await
        .assert_shows("Nothing matches");
    let grouped = async |by| {
        browser
            .open(&format!("/pending?group={by}"))
            .await
            .texts(".group h2")
    };
    assert_eq!(grouped("agent").await, ["billing-bot", "deploy-bot"]);
    assert_eq!(
        grouped("conversation").await,
        ["billing-bot · b", "deploy-bot", "billing-bot · a"]
    );

    let stranger = app.browser(&app.member("member@example.org").await).await;
    let address = page.attributes(".asks a", "href").remove(0);
    stranger
        .open(&address)
        .await
        .assert_shows("Nothing is waiting")
        .assert_lacks("refund");
}

#[tokio::test]
async fn answering_keeps_the_filter_moves_on_and_offers_undo() {
    let scene = Scene::new().await;
    for amount in 1..=3 {
        scene.agent.asks(&refund(amount)).await;
    }
    scene.agent.asks(&shell("make")).await;
    let page = scene.browser.open("/pending?kind=tool").await;
    let page = scene
        .browser
        .open(&page.attributes(".asks a", "href")[1])
        .await;
    let page = page.press("Always approve").await;
    page.assert_shows(
        "Approved: billing-bot asked to run refund. The yes stands for the tool “refund”",
    );
    assert_eq!(page.texts(".gist"), ["amount 3", "amount 1"]);
    assert_eq!(page.texts(".call .literal"), ["1"]);
    page.press("Undo").await.assert_shows("taken back");
    scene.agent.calls(&refund(2)).await.is("awaiting_approval");
}

#[tokio::test]
async fn pages_miss_nothing_and_select_all_covers_every_page_but_no_later_ask() {
    let scene = Scene::new().await;
    for number in 0..60 {
        scene.agent.asks(&refund(number)).await;
    }
    let first = scene.browser.open("/pending").await;
    let second = first.click("Older asks").await;
    let amounts = [first.texts(".gist bdi"), second.texts(".gist bdi")].concat();
    assert_eq!(
        amounts,
        Vec::from_iter((0..60).rev().map(|it| it.to_string()))
    );
    second
        .assert_lacks("Older asks")
        .assert_shows("Select all 60");

    scene.agent.asks(&refund(60)).await;
    let all = second.attributes("[name=all]", "value").remove(0);
    let review = second.fill("all", &all).press("Approve selected").await;
    assert_eq!(review.texts(".call .literal"), amounts);
    assert_eq!(
        scene.app.owner.get(&scene.agent.path("")).await["open_asks"],
        61
    );
    review
        .press("Approve these, once each")
        .await
        .assert_shows("Approved 60 asks");
    assert_eq!(scene.app.owner.open_asks().await.len(), 1);
    assert!(scene.app.owner.approvals_of(&scene.agent).await.is_empty());
}

#[tokio::test]
async fn only_calls_that_were_shown_whole_are_approved_together_and_undo_spares_the_rest() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let long = tool("write", json!({ "text": "word ".repeat(300) }));
    let mut asks = Vec::new();
    for call in [
        refund(1),
        shell("make"),
        question("Why?"),
        long,
        tool("gone", json!({})),
    ] {
        asks.push(agent.asks(&call).await);
    }
    let page = browser.open("/pending").await;
    app.admin("other@example.org")
        .await
        .approves_once(&asks[4])
        .await;
    page.press("Approve selected")
        .await
        .assert_shows("No ask was ticked");
    let ticked = asks.iter().fold(page, |page, ask| page.fill("ask", ask));
    let review = ticked.press("Approve selected").await;
    review
        .assert_shows("Approve 2 calls?")
        .assert_shows("1 ask had already been answered");
    assert_eq!(review.texts(".allows a").len(), 2);
    review
        .press("Approve these, once each")
        .await
        .assert_shows("Approved 2 asks");

    agent.calls(&refund(1)).await.is("approved");
    let undone = browser
        .post("/pending/undo", &[("all", &asks.join(","))])
        .await;
    undone.assert_shows("Took back 1 answer. Too late for 1 answer");
    for (ask, state) in asks
        .iter()
        .zip(["picked_up", "open", "open", "open", "answered"])
    {
        assert_eq!(app.owner.state_of(ask).await, state);
    }
}

#[tokio::test]
async fn the_page_stays_small_whatever_the_asks_hold() {
    let scene = Scene::new().await;
    let loud = |length| "\"".repeat(length);
    let agent = scene.app.agent(&loud(256)).await;
    for number in 0..51 {
        let args = json!({ loud(500): loud(20_000), loud(501): number });
        let more = json!({ "title": loud(256), "session": format!("{number}{}", loud(250)), "editable": true });
        agent.asks(&with(tool(&loud(256), args), more)).await;
    }
    agent
        .asks(&with(
            shell(&"\u{202e}a".repeat(400)),
            json!({ "editable": true }),
        ))
        .await;
    let page = scene.browser.open("/pending?group=conversation").await;
    assert_eq!(page.texts(".asks li").len(), 50);
    assert!(page.html.len() < 200_000, "{}", page.html.len());
}

#[tokio::test]
async fn an_empty_inbox_says_what_passed_by_itself_today() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    agent.calls(&shell("ls yesterday")).await.is("approved");
    app.advance(DAY).await;
    browser
        .open("/")
        .await
        .assert_shows("No call has passed by itself today");
    app.owner
        .approves_always(&agent.asks(&refund(1)).await)
        .await;
    for amount in 1..=3 {
        agent.calls(&refund(amount)).await.is("approved");
    }
    agent.calls(&shell("rm -rf /")).await.is("declined");
    let page = browser.open("/pending").await;
    page.assert_shows("Nothing is waiting")
        .assert_shows("2 calls passed by themselves today");
    page.click("billing-bot ran refund")
        .await
        .assert_shows("amount: 3");
    let member = app.member("member@example.org").await;
    member.makes_agent(json!({ "name": "own" })).await;
    app.browser(&member)
        .await
        .open("/pending")
        .await
        .assert_shows("No call has passed");
}

#[tokio::test]
async fn counts_and_the_box_of_a_group_cover_every_page_and_nothing_that_has_expired() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let mut asks = Vec::new();
    for number in 0..66 {
        let session = if number % 3 == 0 { "a" } else { "b" };
        let ttl = if number >= 60 { 60 } else { 3600 };
        let more = json!({ "session": session, "ttl": ttl });
        asks.push(agent.asks(&with(refund(number), more)).await);
    }
    let before = browser.open("/pending?group=conversation").await;
    let shown = before.attributes(".asks li", "data-ask");
    assert_eq!(before.texts(".group-head .size"), ["44", "22"]);
    app.advance(std::time::Duration::from_secs(61)).await;

    let address = format!("/pending/list?group=conversation&shown={}", shown.join(","));
    let same = browser.open(&address).await;
    assert_eq!(same.attributes(".asks li", "data-ask"), shown);
    assert_eq!(same.texts(".settled .badge"), ["Expired"; 6]);
    assert_eq!(same.attributes("#found", "data-count"), ["60"]);
    let page = browser.open("/pending?group=conversation").await;
    for list in [&same, &page] {
        list.assert_shows("Select all 60");
        assert_eq!(list.texts(".group-head .size"), ["40", "20"]);
    }
    let group = page.attributes("[name=many]", "value").remove(1);
    let done = page.fill("many", &group).press("Decline selected").await;
    done.assert_shows("Declined 20 asks");
    assert_eq!(done.texts(".count"), ["40"]);
}

#[tokio::test]
async fn a_row_lists_recipients_with_commas_and_no_single_text_looks_like_them() {
    let scene = Scene::new().await;
    for (to, shown) in [
        (json!(["ann@example.org"]), "ann@example.org"),
        (json!(["a@x.org", "b@x.org"]), "a@x.org, b@x.org"),
        (json!("a@x.org, b@x.org"), r#""a@x.org, b@x.org""#),
        (json!(["a@x.org, b@x.org"]), r#"["a@x.org, b@x.org"]"#),
        (json!(["red", "green"]), r#"["red","green"]"#),
        (json!([]), "[]"),
    ] {
        scene.agent.asks(&tool("send", json!({ "to": to }))).await;
        let page = scene.browser.open("/pending").await;
        assert_eq!(page.texts(".gist bdi")[0], shown);
    }
}

#[tokio::test]
async fn a_row_that_stays_on_the_screen_shows_no_secret_and_nobody_elses_ask() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let mut asks = Vec::new();
    for padding in [0, 20_000] {
        let args = json!({ "password": "Teal9otterX", "text": "word ".repeat(padding) });
        let ask = agent.asks(&tool("sign_in", args)).await;
        app.owner.approves_once(&ask).await;
        asks.push(ask);
    }
    let address = format!("/pending/list?shown={}", asks.join(","));
    let list = browser.open(&address).await;
    assert_eq!(list.texts(".settled .badge"), ["Ended", "Approved"]);
    list.assert_lacks("Teal9otterX");
    let stranger = app.browser(&app.member("member@example.org").await).await;
    let list = stranger.open(&address).await;
    assert!(!list.html.contains("sign_in") && !list.html.contains("billing-bot"));
}
