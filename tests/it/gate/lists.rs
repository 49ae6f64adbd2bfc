//! Tests of arguments that are lists, or that a call may leave out.

use serde_json::{Value, json};

use super::{ASKS, entry, with};
use crate::support::{TestAgent, TestApp, tool};

fn label(args: Value) -> Value {
    tool("label", args)
}

/// An agent that is allowed what passes `test`, and one that is allowed all but that.
async fn agents(app: &TestApp, test: Value) -> (TestAgent, TestAgent) {
    let any = entry("tool", "exact", "label");
    let rule = with(any.clone(), "when", json!([test]));
    (
        app.agent_with(json!({ "allow": [rule] })).await,
        app.agent_with(json!({ "allow": [any], "deny": [rule] }))
            .await,
    )
}

#[tokio::test]
async fn every_item_of_a_list_must_pass_to_allow_and_one_is_enough_to_deny() {
    let app = TestApp::start().await;
    let tags = |tags: Value| label(json!({ "tags": tags }));
    for (op, value) in [
        ("eq", json!("bug")),
        ("in", json!(["bug", "bugs"])),
        ("glob", json!("bug*")),
    ] {
        let test = json!({ "arg": "/tags", "op": op, "value": value });
        let (allowing, denying) = agents(&app, test).await;
        let mixed = || {
            [
                json!(["urgent", "bug"]),
                json!(["bug", ["x"]]),
                json!([7]),
                json!([]),
            ]
            .map(tags)
        };

        allowing
            .gets("approved", [tags(json!(["bug", "bug"]))])
            .await;
        allowing.gets(ASKS, mixed()).await;
        denying.gets("declined", mixed()).await;
        denying.gets("declined", [tags(json!(["BUG"]))]).await;
        denying
            .gets("approved", [tags(json!(["urgent", "docs"]))])
            .await;
    }
}

#[tokio::test]
async fn a_number_is_not_looked_for_in_a_list_and_the_reply_says_so() {
    let app = TestApp::start().await;
    let why = "The argument /size could not be judged, because it is not of the type";
    for op in ["eq", "lte"] {
        let (allowing, denying) =
            agents(&app, json!({ "arg": "/size", "op": op, "value": 5 })).await;
        let asked = allowing
            .calls(&label(json!({ "size": [5] })))
            .await
            .is(ASKS);
        assert!(asked.string("/ask/why").contains(why));
        let declined = denying
            .calls(&label(json!({ "size": [9] })))
            .await
            .is("declined");
        assert!(declined.string("/message").contains(why));
        let (path, call) = (denying.path("/explain"), label(json!({ "size": [9] })));
        assert!(app.owner.post(&path, call).await.text.contains(why));
        let missed = allowing.calls(&label(json!({ "size": 9 }))).await.is(ASKS);
        assert!(!missed.text.contains("could not be judged"));
    }
}

#[tokio::test]
async fn only_an_optional_argument_may_be_left_out() {
    let app = TestApp::start().await;
    let test = json!({ "arg": "/order/note", "op": "glob", "value": "gift*" });
    let noted = |note: Value| label(json!({ "order": { "note": note } }));
    let left_out = || {
        let absent = [
            json!({}),
            json!({ "order": null }),
            json!({ "order": { "id": 1 } }),
        ];
        let empty = [json!(null), json!(""), json!([])];
        Vec::from_iter(absent.map(label).into_iter().chain(empty.map(noted)))
    };

    let (allowing, denying) = agents(&app, test.clone()).await;
    allowing.gets(ASKS, left_out()).await;
    denying.gets("declined", left_out()).await;

    let (allowing, denying) = agents(&app, with(test, "optional", true)).await;
    allowing.gets("approved", left_out()).await;
    denying.gets("approved", left_out()).await;
    allowing.gets(ASKS, [noted(json!("rush"))]).await;
    denying.gets("declined", [noted(json!("gift"))]).await;
    // In another shape, it is not left out.
    let listed = || [label(json!({ "order": [{ "note": "rush" }] }))];
    allowing.gets(ASKS, listed()).await;
    denying.gets("declined", listed()).await;
}

#[tokio::test]
async fn the_bound_of_a_standing_yes_never_looks_into_a_list() {
    let app = TestApp::start().await;
    let agent = app.agent("triage").await;
    let ask = agent.asks(&label(json!({ "tags": "bug" }))).await;
    let when = json!([{ "arg": "/tags", "op": "eq", "value": "bug" }]);
    let answer = json!({ "decision": "approve", "when": when });
    app.owner.answers(&ask, answer).await.expect(200);

    agent
        .gets("approved", [label(json!({ "tags": "bug", "id": 2 }))])
        .await;
    agent.gets(ASKS, [label(json!({ "tags": ["bug"] }))]).await;
}
