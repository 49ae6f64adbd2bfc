//! The tabs Connections and Tools, when there are many.

use std::collections::BTreeSet;

use serde_json::json;

use crate::connections::scene::{Scene, definition};

#[tokio::test]
async fn both_lists_are_paged_and_searched_and_lose_no_row() {
    let scene = Scene::ready().await;
    let kim = scene.app.member("kim@example.org").await;
    for at in 0..30 {
        for name in [format!("tool{at}"), format!("Tool{at}")] {
            let published = scene.publish(&name, definition("GET", "/notes")).await;
            published.expect(200);
        }
        let vendor = json!({
            "vendor": format!("shop{at}"), "name": "Shop", "hosts": ["shop.example"],
            "base_url": "https://shop.example", "auth": { "scheme": "none" },
        });
        for owner in [&scene.app.owner, &kim] {
            owner
                .post("/v1/connections", vendor.clone())
                .await
                .expect(201);
        }
    }
    let browser = scene.app.browser(&scene.app.owner).await;
    let connections = browser.open("/connections").await;
    let tools = connections.click("Tools").await;
    for (first, more, all) in [
        (connections, "More connections", 61),
        (tools, "More tools", 62),
    ] {
        let second = first.click(more).await;
        second.assert_lacks(more);
        let pages = [first, second].map(|it| it.attributes(".row-link", "href"));
        assert_eq!(pages[0].len(), 50);
        assert_eq!(BTreeSet::from_iter(pages.concat()).len(), all);
    }

    let found = async |address: &str| browser.open(address).await.texts(".row-link");
    assert_eq!(found("/connections?q=KIM+shop29").await, ["Shop"]);
    assert_eq!(found("/toolbox?q=acme__add").await, ["acme__add"]);
    let own = scene.app.browser(&kim).await.open("/connections").await;
    assert_eq!(own.texts(".row-link").len(), 30);

    let acme = browser.open("/connections").await.click("Acme Notes").await;
    assert_eq!(acme.texts(".row-link").len(), 50);
    acme.click("All 62 tools").await.assert_shows("More tools");
}
