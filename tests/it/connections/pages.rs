//! The three cards and the Connections and Toolbox pages, without JavaScript.

use serde_json::json;

use crate::connections::scene::{KEY, Scene, acquire, definition};
use crate::support::{Browser, Page};

#[tokio::test]
async fn each_card_says_where_the_credential_goes_and_what_a_yes_does() {
    let scene = Scene::unconnected().await;
    let (agent, browser) = (&scene.agent, scene.app.browser(&scene.app.owner).await);

    let asked = agent
        .calls_with(&scene.bearer_proposal(), json!({ "name": "<i>Acme</i>" }))
        .await;
    let card = browser.open(&asked.link()).await;
    card.assert_shows("notes-bot asks to connect <i>Acme</i>");
    assert_eq!(card.texts(".hosts li"), ["127.0.0.1"]);
    let card = card.press("Connect").await;
    card.assert_status(422).assert_shows("is required");
    card.fill("secret", KEY)
        .press("Connect")
        .await
        .assert_shows("Done");

    let card = browser.open(&agent.calls(&acquire()).await.link()).await;
    card.assert_shows("File notes")
        .assert_shows("127.0.0.1")
        .assert_shows("Until the connection is revoked");
    card.press("Approve").await.assert_shows("Done");

    scene
        .publish("add", definition("POST", "/notes"))
        .await
        .expect(200);
    let card = browser.open(&scene.add("hello").await.link()).await;
    card.assert_shows(&format!("POST {}/api/notes", scene.vendor.url))
        .assert_shows(r#"{"text":"hello"}"#);
    card.press("Always approve").await.assert_shows("Done");

    scene.vendor.books().key = "second-key".into();
    let card = browser.open(&scene.add("hello").await.link()).await;
    card.assert_shows("HTTP 401 bad key").assert_lacks(KEY);
    card.fill("secret", "second-key")
        .press("Save credential")
        .await
        .assert_shows("Done")
        .assert_lacks("Undo");
    scene.add("hello").await.got(200);
}

#[tokio::test]
async fn a_card_warns_if_the_credential_would_cross_a_network_in_the_clear() {
    let scene = Scene::unconnected().await;
    let browser = scene.app.browser(&scene.app.owner).await;
    for (base_url, warns) in [
        ("http://api.acme.example", true),
        ("https://api.acme.example", false),
    ] {
        let place = json!({ "hosts": ["api.acme.example"], "base_url": base_url });
        let asked = scene
            .agent
            .calls_with(&scene.bearer_proposal(), place)
            .await;
        assert_eq!(
            browser
                .open(&asked.link())
                .await
                .text()
                .contains("unencrypted"),
            warns
        );
    }
}

#[tokio::test]
async fn a_person_adds_inspects_renews_and_revokes_without_an_agent() {
    let scene = Scene::unconnected().await;
    let browser = scene.app.browser(&scene.app.owner).await;
    let add = async || {
        let form = browser.open("/connections/new?scheme=header").await;
        let form = form
            .fill("name", " Acme ")
            .fill("key_name", "X-Key")
            .fill("secret", "mistyped");
        form.fill("base_url", &format!("{}/api/", scene.vendor.url))
            .press("Connect")
            .await
    };
    add()
        .await
        .assert_shows("Not tried yet")
        .assert_lacks("Connected")
        .assert_shows("X-Key header");
    let again = add().await;
    again
        .assert_status(409)
        .assert_shows("already have a connection");
    assert_eq!(
        (
            again.value("key_name").as_str(),
            again.value("secret").as_str()
        ),
        ("X-Key", "")
    );

    scene.equip().await;
    scene.get().await.got(401);
    let list = browser.open("/connections").await;
    list.assert_shows("credential refused");
    let page = list
        .click("Acme")
        .await
        .fill("secret", KEY)
        .press("Save credential")
        .await;
    page.assert_shows("notes-bot").assert_lacks("was refused");
    let badges = async || browser.open("/connections").await.texts("main .badge");
    assert_eq!(badges().await, ["not tried yet"]);
    scene.get().await.got(200);
    assert_eq!(badges().await, ["connected"]);
    page.clone()
        .fill("secret", KEY)
        .press("Save credential")
        .await;
    assert_eq!(badges().await, ["not tried yet"]);

    let tool = page.click("acme__get").await;
    tool.assert_shows(&format!("GET {}/api/notes/{{id}}", scene.vendor.url));
    tool.press("Remove tool")
        .await
        .press("Yes, remove")
        .await
        .assert_shows("acme__get is removed");
    page.press("Revoke")
        .await
        .press("Yes, revoke")
        .await
        .assert_shows("No connections yet");
    browser
        .open("/toolbox")
        .await
        .assert_shows("acme__add")
        .assert_shows("connection revoked");
}

#[tokio::test]
async fn another_member_finds_none_of_these_pages() {
    let scene = Scene::ready().await;
    let owner = scene.app.browser(&scene.app.owner).await;
    let other = scene
        .app
        .browser(&scene.app.member("other@example.org").await)
        .await;
    let csrf = other.open("/connections").await.value("csrf");
    for (list, forms) in [
        ("/connections", &["credential", "revoke"][..]),
        ("/toolbox", &["remove"]),
    ] {
        let page = owner
            .open(list)
            .await
            .attributes(".row-link", "href")
            .remove(0);
        assert!(other.open(list).await.texts(".row-link").is_empty());
        other.open(&page).await.assert_status(404);
        for form in forms {
            let fields = [("csrf", csrf.as_str()), ("secret", "another")];
            other
                .post(&format!("{page}/{form}"), &fields)
                .await
                .assert_status(404);
        }
    }
    scene.get().await.got(200);
}

#[tokio::test]
async fn a_vendor_that_has_only_refused_requests_has_been_tried() {
    let scene = Scene::ready().await;
    let browser = scene.app.browser(&scene.app.owner).await;
    for status in [403, 500] {
        scene.vendor.next_reply(status, "No, marker0body");
        scene.get().await.got(status);
        let list = browser.open("/connections").await;
        assert_eq!(list.texts("main .badge"), ["has not worked yet"]);
        let page = list.click("Acme Notes").await;
        page.assert_shows(&format!("the vendor replied {status}"))
            .assert_lacks("Not tried yet")
            .assert_lacks("marker0body");
    }
    scene.get().await.got(200);
    let list = browser.open("/connections").await;
    assert_eq!(list.texts("main .badge"), ["connected"]);
}

#[tokio::test]
async fn undo_on_a_connect_card_says_that_it_revokes() {
    let scene = Scene::unconnected().await;
    let link = scene.agent.calls(&scene.bearer_proposal()).await.link();
    let card = scene.app.browser(&scene.app.owner).await.open(&link).await;
    let done = card.fill("secret", KEY).press("Connect").await;
    done.assert_shows("That revokes the connection");

    let undone = done.press("Undo and revoke").await;
    undone
        .assert_shows("the ask is open again")
        .assert_shows("The connection is revoked");
    assert!(scene.connections().await.is_empty());
}

/// Comes back from the vendor that `leaving` leads to without a code, and follows Try again.
async fn after_a_no_at_the_vendor(browser: &Browser, leaving: Page) -> Page {
    let there: url::Url = leaving.attributes("main a.primary", "href")[0]
        .parse()
        .unwrap();
    let (_, state) = there.query_pairs().find(|it| it.0 == "state").unwrap();
    let back = format!("/oauth/callback?state={state}&error=access_denied");
    let form = browser.open(&back).await.click("Try again").await;
    form.assert_shows("What you typed is kept");
    assert!(!form.html.contains(KEY));
    form
}

#[tokio::test]
async fn try_again_after_a_failed_sign_in_brings_back_all_but_the_secret() {
    let scene = Scene::unconnected().await;
    let (browser, url) = (scene.app.browser(&scene.app.owner).await, &scene.vendor.url);
    let typed = [
        ("name", "Zoë's CRM".to_owned()),
        ("vendor", "crm".to_owned()),
        ("base_url", format!("{url}/api")),
        ("authorize_url", format!("{url}/authorize")),
        ("token_url", format!("{url}/token")),
        ("scopes", "read write".to_owned()),
        ("headers", "acme-version: 2".to_owned()),
        ("username", "my-client".to_owned()),
    ];
    let form = browser.open("/connections/new?scheme=oauth2").await;
    let form = (typed.iter()).fold(form, |form, (name, value)| form.fill(name, value));
    let leaving = form.fill("secret", KEY).press("Connect").await;
    let form = after_a_no_at_the_vendor(&browser, leaving).await;
    for (name, value) in &typed {
        assert_eq!(form.value(name).trim(), value);
    }
    form.press("Connect").await.assert_shows("on your way");

    let card = browser
        .open(&scene.agent.calls(&scene.oauth()).await.link())
        .await;
    let card = card.fill("username", "mine").fill("note", "Only reads");
    let leaving = card.fill("secret", KEY).press("Connect").await;
    let card = after_a_no_at_the_vendor(&browser, leaving).await;
    assert_eq!(
        [card.value("username"), card.value("note")],
        ["mine", "Only reads"]
    );
}

#[tokio::test]
async fn a_vendor_with_a_name_in_any_letters_is_added_and_used() {
    let scene = Scene::unconnected().await;
    let (agent, browser) = (&scene.agent, scene.app.browser(&scene.app.owner).await);
    for name in [
        "日本語",
        "Ελληνικά",
        "Müller GmbH",
        "🙂",
        "Long name ".repeat(9).trim(),
    ] {
        let form = browser.open("/connections/new").await.fill("name", name);
        let form = form.fill("base_url", &format!("{}/api", scene.vendor.url));
        let saved = form.fill("secret", KEY).press("Connect").await;
        saved.assert_shows(&format!("{name} is saved"));

        let all = scene.connections().await;
        let own = all.iter().find(|it| it["name"] == name).unwrap();
        let vendor = own["vendor"].as_str().unwrap();
        let asked = agent
            .calls(&json!({ "kind": "acquire", "connection": vendor }))
            .await;
        let card = browser.open(&asked.link()).await;
        card.assert_shows(name).press("Approve").await;
        let tool = format!("/v1/tools/{vendor}__get");
        agent
            .put(&tool, definition("GET", "/notes"))
            .await
            .expect(200);
        agent.post(&format!("{tool}/run"), json!({})).await.got(200);
    }
}
