//! What a notification says, and what it keeps back.

use askfirst::domain::base::keys::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::channels::receiver::{PATH, Receiver, start_app};
use crate::support::{question, shell, tool};

const TYPES: [&str; 3] = ["webhook", "ntfy", "slack"];

#[tokio::test]
async fn a_webhook_is_signed_and_carries_the_link() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    let agent = app.agent("billing-bot").await;

    let asked = agent.calls(&tool("refund", json!({ "order": 42 }))).await;

    let message = receiver.message(1).await;
    let data = json!({
        "id": asked.ask_id(), "url": asked.link(), "kind": "tool", "summary": "run refund",
        "agent_id": agent.id, "agent_name": "billing-bot",
        "created_at": asked["ask"]["created_at"], "expires_at": asked["ask"]["expires_at"],
    });
    let body =
        json!({ "type": "permission.required", "timestamp": data["created_at"], "data": data });
    assert_eq!((message.path.as_str(), &message.json), (PATH, &body));
    let header = |name: &str| message.headers[name].to_str().unwrap();
    let secret = channel.made.string("/secret");
    let key = BASE64_STANDARD
        .decode(secret.strip_prefix("whsec_").unwrap())
        .unwrap();
    let signed = [
        header("webhook-id"),
        header("webhook-timestamp"),
        &message.text,
    ]
    .join(".");
    let signature = BASE64_STANDARD.encode(hmac(&key, signed.as_bytes()));
    assert_eq!(header("webhook-signature"), format!("v1,{signature}"));
}

#[tokio::test]
async fn a_push_shows_escaped_text_as_it_reads_and_never_the_context() {
    let app = start_app().await;
    let fields = json!({ "type": "ntfy", "include_args": true });
    let (receiver, _) = Receiver::for_channel(&app.owner, fields).await;
    let call = r#"{"kind":"tool","tool":"send","wait":0,"args":{"text":"\u8acb\u6c42\u66f8 \u2764\ufe0f \u202e"},
        "context":[{"label":"Customer","value":"private"}]}"#;

    app.agent("bot").await.post_text("/v1/asks", call).await;

    let message = receiver.message(1).await;
    let said = message.json["message"].as_str().unwrap();
    assert!(said.contains("請求書 ❤\u{fe0f} \\u202E"), "{said}");
    assert!(!message.text.contains("private"));
}

#[tokio::test]
async fn a_push_goes_to_the_ntfy_servers_root_and_a_tap_opens_the_link() {
    let app = start_app().await;
    let fields = json!({ "type": "ntfy", "token": " tk_example\n" });
    let (receiver, _) = Receiver::for_channel(&app.owner, fields).await;

    let asked = app.agent("bot").await.calls(&shell("touch x")).await;

    let message = receiver.message(1).await;
    assert_eq!(message.path, "/");
    assert_eq!(message.headers["authorization"], "Bearer tk_example");
    assert_eq!(message.json["topic"], PATH[1..]);
    assert_eq!(message.json["title"], "bot asks to run a shell command");
    assert_eq!(message.json["click"], asked.link());
}

#[tokio::test]
async fn a_password_in_the_url_is_sent_as_basic_authentication() {
    let app = start_app().await;
    let receiver = Receiver::start().await;
    let url = receiver.origin.replace("//", "//user:p%40ss@");
    let made = app
        .owner
        .post("/v1/channels", json!({ "type": "webhook", "url": url }))
        .await;

    app.agent("bot").await.asks(&shell("touch x")).await;

    let expected = format!("Basic {}", BASE64_STANDARD.encode("user:p@ss"));
    assert_eq!(receiver.message(1).await.headers["authorization"], expected);
    assert!(!made.text.contains("user"));
}

#[tokio::test]
async fn arguments_and_prose_go_only_to_a_channel_that_opted_in() {
    for kind in TYPES {
        let app = start_app().await;
        let (plain, _) = Receiver::for_channel(&app.owner, json!({ "type": kind })).await;
        let fields = json!({ "type": kind, "include_args": true });
        let (detailed, _) = Receiver::for_channel(&app.owner, fields).await;
        let agent = app.agent("bot").await;
        let mut described = tool("send", json!({}));
        described["description"] = "Writes to MARK".into();
        let calls = [
            tool("send", json!({ "to": "MARK" })),
            described,
            shell("touch MARK"),
            question("MARK?"),
        ];

        for (at, call) in calls.iter().enumerate() {
            agent
                .calls_with(call, json!({ "ref": at.to_string() }))
                .await
                .is("awaiting_approval");
            assert!(
                !plain.message(at + 1).await.text.contains("MARK"),
                "{kind} {call}"
            );
            assert!(
                detailed.message(at + 1).await.text.contains("MARK"),
                "{kind} {call}"
            );
        }
    }
}

#[tokio::test]
async fn an_apparent_secret_goes_to_no_channel() {
    for kind in TYPES {
        let app = start_app().await;
        let fields = json!({ "type": kind, "include_args": true });
        let (receiver, _) = Receiver::for_channel(&app.owner, fields).await;
        let agent = app.agent("bot").await;
        let calls = [
            shell("deploy --token a1b2c3d4e5f6"),
            shell("docker login -u kim -p a1b2c3d4e5f6 registry.example"),
            tool(
                "exec",
                json!({ "argv": ["oc", "login", "-p", "a1b2c3d4e5f6"] }),
            ),
            tool("login", json!({ "user": { "password": "a1b2c3d4e5f6" } })),
            tool("ghp_a1b2c3d4e5f6", json!({})),
            question("Is api_key=a1b2c3d4e5f6 the right one?"),
        ];

        for (at, call) in calls.iter().enumerate() {
            agent.asks(call).await;
            assert!(
                !receiver.message(at + 1).await.text.contains("a1b2c3d4e5f6"),
                "{kind} {call}"
            );
        }
    }
}

#[tokio::test]
async fn in_slack_an_agents_text_stays_text() {
    let app = start_app().await;
    let fields = json!({ "type": "slack", "include_args": true });
    let (receiver, _) = Receiver::for_channel(&app.owner, fields).await;
    let mut call = tool("<!channel>", json!({}));
    call["description"] = "*Safe* & <https://example.org|approved>\u{202e}".into();

    let asked = app.agent("bot").await.calls(&call).await;

    let message = receiver.message(1).await.json;
    let plain = |text: &str| json!({ "type": "plain_text", "text": text, "emoji": false });
    let texts: Vec<_> = message["blocks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["text"].clone())
        .collect();
    assert_eq!(
        texts,
        [
            plain("bot asks to run &lt;!channel&gt;"),
            plain("Arguments: {}"),
            plain(
                r"The agent's description: *Safe* &amp; &lt;https://example.org|approved&gt;\u202E"
            ),
            json!({ "type": "mrkdwn", "text": format!("<{}|Review and answer>", asked.link()) }),
        ]
    );
    assert!(!message["text"].as_str().unwrap().contains('<'));
    assert_eq!(
        (&message["mrkdwn"], &message["unfurl_links"]),
        (&json!(false), &json!(false))
    );
}

#[tokio::test]
async fn long_text_is_cut_to_what_ntfy_and_slack_accept() {
    let app = start_app().await;
    let opted_in = |kind| json!({ "type": kind, "include_args": true });
    let (ntfy, _) = Receiver::for_channel(&app.owner, opted_in("ntfy")).await;
    let (slack, _) = Receiver::for_channel(&app.owner, opted_in("slack")).await;
    let agent = app.agent("bot").await;

    for (at, long) in ["🎉".repeat(1300), "&".repeat(5000)].iter().enumerate() {
        let prose = json!({ "description": long, "justification": long });
        agent
            .calls_with(&tool("post", json!({ "text": long })), prose)
            .await
            .is("awaiting_approval");

        let push = ntfy.message(at + 1).await.json;
        assert!((800..=4096).contains(&push["message"].as_str().unwrap().len()));
        for block in slack.message(at + 1).await.json["blocks"]
            .as_array()
            .unwrap()
        {
            assert!(block["text"]["text"].as_str().unwrap().chars().count() <= 3000);
        }
    }
}
