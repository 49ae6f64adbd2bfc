//! The navigation, and what each role is offered in it.

use serde_json::json;

use crate::pages::Scene;
use crate::people::auditor;
use crate::support::{Browser, Page};

fn places(page: &Page) -> Vec<String> {
    page.texts(".sidebar nav .name")
}

async fn settings_of(browser: &Browser) -> Vec<String> {
    let settings = browser.open("/settings").await;
    for path in settings.attributes(".menu a", "href") {
        browser.open(&path).await.assert_status(200);
    }
    settings.texts(".menu a")
}

#[tokio::test]
async fn connections_join_the_four_places_once_an_agent_asks_for_one() {
    let scene = Scene::new().await;
    let member = scene.app.member("kim@example.org").await;
    let four = ["Pending actions", "History", "Agents", "Settings"];
    let page = scene.browser.open("/settings").await;
    let page = page.click("Connections").await;
    assert_eq!(places(&page), four);
    assert_eq!(page.texts(".sidebar [aria-current]"), ["Settings"]);

    let connect = json!({ "kind": "connect", "vendor": "desk", "name": "Desk", "hosts": ["desk.example"],
        "base_url": "https://desk.example", "auth": { "scheme": "bearer" } });
    scene.agent.asks(&connect).await;

    let page = scene.browser.open("/toolbox").await;
    assert_eq!(page.texts(".sidebar [aria-current]"), ["Connections"]);
    let others = scene.app.browser(&member).await;
    assert_eq!(places(&others.open("/agents").await), four);
}

#[tokio::test]
async fn each_role_is_offered_the_settings_and_tabs_that_it_can_use() {
    let scene = Scene::new().await;
    let (app, agent) = (&scene.app, &scene.agent);
    let (kim, ada) = (app.member("kim@example.org").await, auditor(app).await);
    let approvers = json!({ "approvers": [kim.email, ada.email] });
    app.owner
        .patch(&agent.path(""), approvers)
        .await
        .expect(200);
    let (kims, adas) = (app.browser(&kim).await, app.browser(&ada).await);

    let all = "Account, Devices, Channels, Tokens, People, Groups, Rules for all agents, Safety, Connections";
    assert_eq!(settings_of(&scene.browser).await.join(", "), all);
    assert_eq!(
        settings_of(&adas).await.join(", "),
        all.replace("Channels, ", "")
    );
    assert_eq!(
        settings_of(&kims).await.join(", "),
        "Account, Devices, Channels, Tokens, Rules for all agents, Connections"
    );
    let path = format!("/agents/{}", agent.id);
    for (browser, tabs) in [
        (&scene.browser, "Overview Rules Connect Settings"),
        (&adas, "Overview Rules Settings"),
        (&kims, "Overview Rules"),
    ] {
        assert_eq!(browser.open(&path).await.texts(".tabs a").join(" "), tabs);
    }
    let person = "/settings/people/owner@example.org";
    for page in [
        format!("{path}/delete"),
        format!("{path}/key"),
        format!("{path}/callback/delete"),
        format!("{person}/role?role=member"),
        format!("{person}/suspend"),
        format!("{person}/remove"),
        "/settings/bypass".to_owned(),
        "/settings/groups/delete?name=finance".to_owned(),
    ] {
        for browser in [&kims, &adas] {
            browser.open(&page).await.assert_status(403);
        }
    }
}

#[tokio::test]
async fn an_auditor_in_a_group_or_among_approvers_is_shown_to_have_no_say() {
    let scene = Scene::new().await;
    let (owner, ada) = (&scene.app.owner, auditor(&scene.app).await);
    let group = json!({ "name": "finance", "members": [ada.email, owner.email] });
    owner.post("/v1/groups", group).await.expect(201);
    let approvers = json!({ "approvers": [ada.email] });
    owner
        .patch(&scene.agent.path(""), approvers)
        .await
        .expect(200);

    let group = scene.browser.open("/settings/groups?group=Finance").await;
    assert_eq!(group.texts(".member .badge"), ["auditor, cannot vote"]);
    (scene.agent_settings().await).assert_shows("is an auditor, and so cannot answer");
}

#[tokio::test]
async fn try_a_call_judges_a_command_in_its_project_as_a_hook_would() {
    let scene = Scene::new().await;
    let coding = json!({ "packs": ["coding"] });
    scene.app.owner.sets_rules(&scene.agent, coding).await;
    let form = scene.rules_page().await.fill("command", "cargo test");
    let in_project = form.fill("project", "/home/me/shop");
    (in_project.press("Try the command").await).assert_shows("It would be approved");
    let outside = in_project.fill("cwd", "/srv/other");
    (outside.press("Try the command").await).assert_shows("It would ask a person");
}

#[tokio::test]
async fn try_a_call_says_that_a_stopped_agents_calls_are_refused() {
    let scene = Scene::new().await;
    let (owner, path) = (&scene.app.owner, scene.agent.path(""));
    let form = scene.rules_page().await.fill("command", "ls");
    let tried = async || form.press("Try the command").await;
    tried().await.assert_shows("It would be approved");

    for (switch, field, words) in [
        (path.as_str(), "suspended", "The agent is suspended"),
        ("/v1/settings", "paused", "askfirst is paused"),
    ] {
        owner
            .patch(switch, json!({ field: true }))
            .await
            .expect(200);
        let page = tried().await;
        page.assert_shows(&format!("{words}, so every call is refused"))
            .assert_shows("this one will pass")
            .assert_lacks("It would be approved");
        assert!(page.texts("form[action$='/try']").is_empty());
        owner
            .patch(switch, json!({ field: false }))
            .await
            .expect(200);
    }
    owner.delete(&path).await.expect(204);
    tried().await.assert_status(404);
}
