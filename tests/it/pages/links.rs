use askfirst::domain::base::time::DAY;
use reqwest::Method;

use crate::pages::{Scene, refund};
use crate::support::{Browser, PASSWORD, TestApp};

const NOTHING_HAPPENED: &str = "Nothing has been approved or declined by opening it";

#[tokio::test]
async fn bots_see_only_the_sign_in_page_and_the_person_signs_in_and_comes_back() {
    let Scene { app, agent, .. } = Scene::new().await;
    let asked = agent.calls(&refund(4242)).await;
    for _ in 0..10 {
        let bot = Browser::new(&app.url);
        let head = bot.request(Method::HEAD, &asked.link(), None).await;
        assert!(head.header("location").unwrap().starts_with("/login?next="));
        let seen = bot.open(&asked.link()).await;
        seen.assert_shows("Sign in");
        assert!(!seen.html.contains("refund") && !seen.html.contains("billing-bot"));
    }
    let signed_out = Browser::new(&app.url).open(&asked.link()).await;
    let card = signed_out.sign_in(&app.owner.email, PASSWORD).await;
    card.assert_shows("billing-bot asks to run refund")
        .assert_shows("4242");
    assert_eq!(card.url.as_str(), asked.link());
    assert_eq!(app.owner.state_of(&asked.ask_id()).await, "open");
}

#[tokio::test]
async fn what_a_chat_app_sticks_to_a_link_is_ignored() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let link = agent.calls(&refund(1)).await.link();
    for stuck in [").", "**", "&utm_source=chat", "%3E", "%E3%80%82"] {
        let link = format!("{link}{stuck}");
        browser
            .open(&link)
            .await
            .assert_status(200)
            .assert_shows("asks to run");
        let signed_out = Browser::new(&app.url).open(&link).await;
        signed_out
            .sign_in(&app.owner.email, PASSWORD)
            .await
            .assert_shows("asks to run");
    }
}

#[tokio::test]
async fn a_token_opens_only_its_own_ask() {
    let Scene {
        agent,
        browser,
        app: _app,
    } = Scene::new().await;
    let (one, other) = (agent.calls(&refund(1)).await, agent.calls(&refund(2)).await);
    let link = one.link();
    let swapped = link.replace(&one.ask_id(), &other.ask_id());
    for wrong in [
        &swapped,
        &link[..link.len() - 1],
        &link[..link.len() - 64],
        &format!("{link}0"),
    ] {
        let page = browser.open(wrong).await;
        page.assert_status(403)
            .assert_shows("This link is not one askfirst issued");
        page.assert_shows(NOTHING_HAPPENED).assert_lacks("refund");
    }
}

#[tokio::test]
async fn a_link_that_has_ended_says_how_and_its_record_still_opens() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let [used, closed, expired] = [
        agent.calls(&refund(1)).await,
        agent.calls(&refund(2)).await,
        agent.calls(&refund(3)).await,
    ];
    app.owner.approves_once(&used.ask_id()).await;
    browser
        .open(&used.link())
        .await
        .assert_status(200)
        .assert_shows("has not picked the answer up");
    agent.calls(&refund(1)).await.is("approved");
    agent.delete(&format!("/v1/asks/{}", closed.ask_id())).await;
    app.advance(2 * DAY).await;

    for (ask, status, words, record) in [
        (
            used,
            409,
            "This link was already used",
            "owner@example.org approved it",
        ),
        (closed, 410, "This ask was closed", "it was cancelled"),
        (
            expired,
            410,
            "This link has expired",
            "neither approved nor declined",
        ),
    ] {
        let page = browser.open(&ask.link()).await;
        page.assert_status(status)
            .assert_shows(words)
            .assert_shows(NOTHING_HAPPENED);
        let page = page.click("See what happened").await;
        page.assert_status(200).assert_shows(record);
        assert!(page.texts("button").is_empty());
    }
}

#[tokio::test]
async fn another_persons_link_says_who_is_signed_in_and_lets_them_switch() {
    let Scene { app, agent, .. } = Scene::new().await;
    let browser = app.browser(&app.member("member@example.org").await).await;
    let page = browser.open(&agent.calls(&refund(1)).await.link()).await;
    page.assert_status(404)
        .assert_shows("signed in as member@example.org")
        .assert_lacks("refund");
    for missing in [
        "/pending/0123456789abcdef0123456789abcdef?t=a",
        "/pending/nonsense",
    ] {
        assert_eq!(
            browser.open(missing).await.assert_status(404).text(),
            page.text()
        );
    }
    let sign_in = page.press("Sign out and switch account").await;
    sign_in
        .sign_in(&app.owner.email, PASSWORD)
        .await
        .assert_shows("asks to run refund");
}

#[tokio::test]
async fn a_card_keeps_its_token_to_itself_and_cannot_be_framed() {
    let scene = Scene::new().await;
    let card = scene.card(&refund(1)).await;
    assert!(!card.html.contains(&card.url.query().unwrap()[2..]));
    assert_eq!(card.header("referrer-policy"), Some("no-referrer"));
    assert_eq!(card.header("cache-control"), Some("no-store"));
    let policy = card.header("content-security-policy").unwrap();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    assert!(!policy.contains("unsafe"));
}

#[tokio::test]
async fn under_a_public_path_every_address_and_cookie_stays_under_it() {
    let public = "https://example.org/tools/approve/".parse().unwrap();
    let app = TestApp::start_with(|config| config.public_url = public).await;
    let (agent, browser) = (app.agent("bot").await, Browser::new(&app.url));
    let sign_in = browser.open(&agent.calls(&refund(1)).await.link()).await;
    let card = sign_in.clone().sign_in(&app.owner.email, PASSWORD).await;
    let cookie = card.header("set-cookie").unwrap();
    for part in ["Path=/tools/approve", "Secure", "HttpOnly", "SameSite=Lax"] {
        assert!(cookie.contains(part), "{cookie}");
    }
    let mut pages = vec![sign_in, card.press("Approve once").await, card];
    agent.asks(&crate::support::shell("make")).await;
    let agent_page = format!("/agents/{}", agent.id);
    for path in [
        "/",
        "/pending/history",
        "/agents",
        &agent_page,
        "/agents/rules",
        "/activity",
        "/settings",
    ] {
        pages.push(browser.open(path).await);
        pages.push(browser.open(&format!("/tools/approve{path}")).await);
    }
    for page in pages {
        page.assert_status(200);
        for name in ["href", "src", "action", "formaction", "data-live"] {
            for address in page.attributes("*", name) {
                assert!(
                    address.starts_with("/tools/approve/") || address.starts_with('#'),
                    "{address}"
                );
            }
        }
    }
}
