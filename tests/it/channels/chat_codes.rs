//! When a link to a chat account lapses or ends. The rest of chat is tested in `tests/outside`.

use std::sync::Arc;
use std::time::Duration;

use askfirst::outbound::chat::TelegramConfig;
use axum::extract::Path;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

use crate::support::{Browser, Page, TestApp};

const PAGE: &str = "/settings/channels";
const CODE_LASTS: Duration = Duration::from_secs(600);

/// As much of Telegram as one person needs to type to the bot.
struct Bot {
    url: String,
    typed: mpsc::UnboundedSender<Value>,
    replies: mpsc::UnboundedReceiver<Value>,
    count: u32,
}

impl Bot {
    async fn start() -> Self {
        let (typed, updates) = mpsc::unbounded_channel();
        let (reply, replies) = mpsc::unbounded_channel();
        let updates = Arc::new(Mutex::new(updates));
        let serve = move |Path((_, method)): Path<(String, String)>, Json(body): Json<Value>| async move {
            let result = match method.as_str() {
                "getUpdates" => json!([updates.lock().await.recv().await]),
                "sendMessage" => json!(reply.send(body).is_ok()),
                _ => Value::Null,
            };
            Json(json!({ "ok": true, "result": result }))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/{token}/{method}", post(serve));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self {
            url,
            typed,
            replies,
            count: 0,
        }
    }

    /// Sends the code that `page` shows, and gives the bot's reply.
    async fn is_sent_code(&mut self, page: &Page) -> String {
        let (_, rest) = page.html.split_once("/link ").unwrap();
        self.count += 1;
        let message = json!({
            "message_id": self.count,
            "from": { "id": 7, "first_name": "Olive" },
            "chat": { "id": 7, "type": "private" },
            "text": format!("/start {}", &rest[..16]),
        });
        self.typed
            .send(json!({ "update_id": self.count, "message": message }))
            .unwrap();
        self.replies.recv().await.unwrap()["text"].to_string()
    }
}

async fn get_code(browser: &Browser) -> Page {
    browser.open(PAGE).await.press("Link Telegram").await
}

#[tokio::test]
async fn a_code_must_be_sent_and_confirmed_within_ten_minutes() {
    let mut bot = Bot::start().await;
    let config = TelegramConfig::new(&bot.url, "1:token").unwrap();
    let app = TestApp::start_with(|it| it.telegram = Some(config)).await;
    let browser = app.browser(&app.owner).await;

    let late = get_code(&browser).await;
    app.advance(CODE_LASTS).await;
    assert!(bot.is_sent_code(&late).await.contains("has expired"));

    let in_time = get_code(&browser).await;
    assert!(bot.is_sent_code(&in_time).await.contains("confirm"));
    let question = browser.open(PAGE).await;
    app.advance(CODE_LASTS).await;
    let refused = question.press("Yes, link it").await;

    refused
        .assert_status(409)
        .assert_shows("nothing was linked");
    assert_eq!(
        app.owner.get("/v1/chat-accounts").await["chat_accounts"],
        json!([])
    );
}

#[tokio::test]
async fn a_password_reset_unlinks_the_chat_account_unless_that_is_unticked() {
    let mut bot = Bot::start().await;
    let config = TelegramConfig::new(&bot.url, "1:token").unwrap();
    let app = TestApp::start_with(|it| it.telegram = Some(config)).await;
    let kim = app.member("kim@example.org").await;
    let (admins, kims) = (app.browser(&app.owner).await, app.browser(&kim).await);
    bot.is_sent_code(&get_code(&kims).await).await;
    kims.open(PAGE).await.press("Yes, link it").await;
    let reset_form = async || {
        let settings = admins.open("/settings/people/kim@example.org").await;
        let link = settings
            .press("Make a reset link")
            .await
            .texts(".fresh pre")
            .remove(0);
        kims.open(&link).await.fill("password", "a new password")
    };

    let form = reset_form().await.untick("revoke_tokens");
    form.press("Set password").await;
    assert!(kim.get("/v1/chat-accounts").await.text.contains("Olive"));

    let done = reset_form().await.press("Set password").await;
    done.assert_shows("You revoked 1 personal token. You unlinked 1 chat account.");
    kim.get("/v1/me").await.expect(401);
    kims.open(PAGE)
        .await
        .assert_shows("Link Telegram")
        .assert_lacks("Olive");
}
