//! What a card shows of long edits, of people's writing, of context and of a retry.

use serde_json::json;

use crate::pages::{Scene, with};
use crate::support::{question, shell, tool};

#[tokio::test]
async fn a_long_edit_shows_its_changed_lines_with_context_and_counts() {
    let scene = Scene::new().await;
    for (lines, end) in [(300, "\n"), (2100, "\r\n")] {
        let mut text = Vec::from_iter((1..=lines).map(|it| format!("line {it}")));
        let old = text.join(end);
        (text[149], text[260]) = ("first".into(), "second".into());
        let card = scene
            .card(&tool(
                "Edit",
                json!({ "old_string": old, "new_string": text.join(end) }),
            ))
            .await;
        let in_view = card.texts(".call .diff > .text");
        assert_eq!(
            in_view[..8],
            [
                "line 147",
                "line 148",
                "line 149",
                "- line 150",
                "+ first",
                "line 151",
                "line 152",
                "line 153"
            ]
        );
        assert_eq!(
            (in_view.len(), card.texts(".call .diff .text").len()),
            (16, lines + 2)
        );
        card.assert_shows("2 lines added, 2 removed")
            .assert_shows("146 unchanged lines");
        assert!(card.texts("mark").is_empty());
    }
    let ends = scene
        .card(&tool(
            "Edit",
            json!({ "old_string": "a\r\nb", "new_string": "a\nb" }),
        ))
        .await;
    assert_eq!(ends.texts(".call del mark"), [r"\r"]);
}

#[tokio::test]
async fn ordinary_writing_is_shown_as_written_and_what_hides_text_is_marked() {
    let scene = Scene::new().await;
    let writing = "❤\u{fe0f} 👩🏽\u{200d}💻 🏳\u{fe0f}\u{200d}🌈 1\u{fe0f}\u{20e3} 10\u{a0}€ می\u{200c}خواهم\r\nBye";
    let more = json!({ "justification": writing, "title": "❤\u{fe0f}", "context": [{ "label": "Said", "value": writing }] });
    for call in [tool("send", json!({ "body": writing })), question(writing)] {
        let card = scene.card(&with(call, more.clone())).await;
        assert!(card.texts("mark").is_empty() && card.html.matches(writing).count() == 3);
    }
    scene.browser.open("/pending").await.assert_lacks(r"\u");
    for (args, marked) in [
        (json!({ "body": "pay\u{200d}pal" }), r"\u200D"),
        (json!({ "body": "a\u{fe0f}" }), r"\uFE0F"),
        (
            json!({ "body": "❤\u{fe0f}\u{fe0f}\u{fe0e}" }),
            r"\uFE0F\uFE0F\uFE0E",
        ),
        (json!({ "body": "seen\rover" }), r"\r"),
        (
            json!({ "body": "see https://example.org\u{a0}.example.com" }),
            r"\u00A0",
        ),
        (json!({ "command": ["rm a\u{a0}b"] }), r"\u00A0"),
    ] {
        assert_eq!(
            scene.card(&tool("send", args)).await.texts(".call mark"),
            [marked]
        );
    }
    let command = scene.card(&shell("make ❤\u{fe0f} a\u{a0}b")).await;
    assert_eq!(command.texts(".call mark"), [r"\uFE0F", r"\u00A0"]);
}

#[tokio::test]
async fn a_title_never_replaces_the_headline_and_a_link_shows_its_real_host() {
    let scene = Scene::new().await;
    let url = "https://bank.example.org@other.example.org:8443/x";
    let more = json!({ "title": "<b>Harmless</b>", "context": [{ "label": "Ticket", "value": "bank.example.org", "url": url }] });
    let card = scene.card(&with(shell("make"), more)).await;
    assert_eq!(
        card.texts("h1, .subject"),
        ["billing-bot asks to run a shell command", "<b>Harmless</b>"]
    );
    assert_eq!(card.texts(".context a"), ["other.example.org:8443 ↗"]);
    card.assert_shows("from the agent's application");
}

#[tokio::test]
async fn a_retry_shows_what_has_changed_since_the_no_or_the_edit() {
    let scene = Scene::new().await;
    let call = |order, cents| {
        with(
            tool("refund", json!({ "cents": cents, "order": order })),
            json!({ "editable": true }),
        )
    };
    scene
        .card(&call(1, 900))
        .await
        .fill("note", "Too much")
        .press("Decline")
        .await;
    let retry = scene.card(&call(1, 800)).await;
    retry
        .assert_shows("A call like this one was answered before")
        .assert_shows("Too much");
    assert_eq!(
        retry.texts(".changed :is(dt, del, ins)"),
        ["cents", "- 900", "+ 800"]
    );
    scene
        .card(&call(2, 5))
        .await
        .assert_lacks("answered before");

    retry.fill("args.0", "300").press("Approve once").await;
    scene.agent.calls(&call(1, 800)).await.is("approved");
    let same = scene.card(&call(1, 800)).await;
    same.assert_shows("This same call")
        .assert_shows("differs from their edit");
    assert_eq!(same.texts(".changed :is(del, ins)"), ["- 300", "+ 800"]);
}

#[tokio::test]
async fn six_hundred_changed_lines_are_folded_however_many_edits_hold_them() {
    let scene = Scene::new().await;
    for edits in [1, 10] {
        let side = |word: &str| vec![word; 300 / edits].join("\n");
        let edit = json!({ "old_string": side("old"), "new_string": side("new") });
        let call = tool("MultiEdit", json!({ "edits": vec![edit; edits] }));
        let card = scene.card(&call).await;
        assert_eq!(card.texts(".call .diff > .text").len(), 80);
        assert_eq!(card.texts(".call .diff .text").len(), 600);
    }
}
