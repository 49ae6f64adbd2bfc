//! Whatever a person has done, nothing of theirs works once they are removed.

use std::collections::BTreeSet;

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use super::{page_of, path_of, refund, token, two_votes_from};
use crate::channels::receiver::{Receiver, start_app};
use crate::support::{Browser, Caller, Response, TestAgent, TestApp, TestPerson, tool};

const LEAVER: &str = "leaver@example.org";
const DEEDS: u8 = 11;

/// All that the leaver could take away with them.
#[derive(Default)]
struct Trail {
    keys: Vec<Caller>,
    browsers: Vec<Browser>,
    links: Vec<String>,
    /// The agent, by its position, and the call that they said yes to.
    yeses: Vec<(usize, Value)>,
    votes: Vec<String>,
    /// Their channels and callbacks.
    receivers: Vec<Receiver>,
}

struct Office {
    app: TestApp,
    leaver: TestPerson,
    colleague: TestPerson,
    /// Each with a key that the first admin made.
    agents: Vec<TestAgent>,
    trail: Trail,
}

impl Office {
    async fn new() -> Self {
        let app = start_app().await;
        let (leaver, colleague) = (app.admin(LEAVER).await, app.member("kim@example.org").await);
        let agents = vec![app.agent("one").await, app.agent("two").await];
        let rules = two_votes_from(&[LEAVER, &colleague.email, &app.owner.email]);
        app.owner.put("/v1/rules", rules).await.expect(200);
        let trail = Trail {
            keys: vec![leaver.caller.clone()],
            ..Trail::default()
        };
        Self {
            app,
            leaver,
            colleague,
            agents,
            trail,
        }
    }

    async fn act(&mut self, deed: u8, step: u32, random: &mut Rng) {
        let Self {
            app,
            leaver,
            colleague,
            agents,
            trail,
        } = self;
        let at = random.usize(..agents.len());
        let agent = &agents[at];
        match deed {
            0 => trail.keys.push(token(leaver, json!({})).await.0),
            1 => trail.browsers.push(app.browser(leaver).await),
            2 => {
                let own = leaver
                    .makes_agent(json!({ "name": format!("own-{step}") }))
                    .await;
                trail.keys.push(own.caller);
            }
            3 => {
                let made = leaver
                    .post(
                        &agent.path("/keys"),
                        json!({ "name": format!("key-{step}") }),
                    )
                    .await;
                trail.keys.push(Caller::new(&app.url, &made.string("/key")));
            }
            4 => {
                let request = leaver.request(Method::POST, "/aap/v1/instances");
                let made =
                    Response::of(request.header("Idempotency-Key", step).json(&json!({}))).await;
                trail
                    .keys
                    .push(Caller::new(&app.url, &made.string("/credential/token")));
            }
            5 => {
                let receiver = Receiver::start().await;
                let url = json!({ "url": receiver.origin });
                leaver.put(&agent.path("/callback"), url).await.expect(200);
                trail.receivers.push(receiver);
            }
            6 => trail.receivers.push(Receiver::for_webhook(leaver).await.0),
            7 => {
                let invitation =
                    json!({ "email": format!("friend-{step}@example.org"), "role": "admin" });
                trail
                    .links
                    .push(leaver.post("/v1/people", invitation).await.string("/url"));
            }
            8 => {
                let whose = page_of(app, if random.bool() { leaver } else { colleague }).await;
                let page = app
                    .browser(leaver)
                    .await
                    .post(&format!("{whose}/reset"), &[])
                    .await;
                trail.links.push(page.texts(".fresh pre").remove(0));
            }
            9 => {
                let call = tool("deploy", json!({ "build": step }));
                leaver.approves_once(&agent.asks(&call).await).await;
                trail.yeses.push((at, call));
            }
            _ => {
                let mut call = refund(step);
                call["editable"] = true.into();
                let (ask, edits) = (agent.asks(&call).await, random.bool());
                let args = edits.then(|| json!({ "amount": 9_000_000 }));
                let yes = json!({ "decision": "approve", "args": args });
                leaver.answers(&ask, yes).await.expect(200);
                if random.bool() {
                    let yes = json!({ "decision": "approve", "revision": 1 + u8::from(edits) });
                    colleague.answers(&ask, yes).await.expect(200);
                }
                trail.yeses.push((at, call));
                trail.votes.push(ask);
            }
        }
    }

    async fn assert_nothing_works(&self, seed: u64) {
        let Self {
            app, agents, trail, ..
        } = self;
        for key in &trail.keys {
            assert_eq!(key.get("/v1/asks").await.code, 401, "seed {seed}");
        }
        for browser in &trail.browsers {
            assert_eq!(
                browser.open("/pending").await.url.path(),
                "/login",
                "seed {seed}"
            );
        }
        for link in &trail.links {
            Browser::new(&app.url).open(link).await.assert_status(410);
        }
        for (at, call) in &trail.yeses {
            agents[*at].calls(call).await.is("awaiting_approval");
        }
        for ask in &trail.votes {
            let ask = app.owner.get(&format!("/v1/asks/{ask}")).await;
            assert!(!ask["votes"].to_string().contains(LEAVER), "seed {seed}");
            assert!(ask["edited_args"].is_null(), "seed {seed}");
        }

        // Once a channel that stays has heard of a new ask, theirs have had their turn too.
        let (witness, channel) = Receiver::for_webhook(&app.owner).await;
        for agent in agents {
            let ask = agent.asks(&tool("afterwards", json!({}))).await;
            witness.asks_through(&ask).await;
            agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);
            app.owner.get(&agent.path("/callback")).await.expect(404);
        }
        app.owner.delete(&channel.path).await.expect(204);
        for message in trail.receivers.iter().flat_map(Receiver::messages) {
            assert!(!message.text.contains("afterwards"), "seed {seed}");
        }
    }
}

#[tokio::test]
async fn nothing_of_theirs_works_even_once_their_address_has_an_account_again() {
    let mut done = BTreeSet::new();
    for seed in 0..5 {
        let (mut office, mut random) = (Office::new().await, Rng::with_seed(seed));
        for step in 0..16 {
            let deed = random.u8(..DEEDS + 2).min(DEEDS - 1);
            office.act(deed, step, &mut random).await;
            done.insert(deed);
        }
        let Office { app, leaver, .. } = &office;
        let mut stream = leaver
            .request(Method::GET, "/v1/events")
            .send()
            .await
            .unwrap();

        let removal = format!("{}?heir=kim@example.org", path_of(leaver));
        app.owner.delete(&removal).await.expect(204);

        office.assert_nothing_works(seed).await;
        while let Some(chunk) = stream.chunk().await.unwrap() {
            assert!(!String::from_utf8_lossy(&chunk).contains("afterwards"));
        }
        app.admin(LEAVER).await;
        office.assert_nothing_works(seed).await;
    }
    assert_eq!(done.len(), usize::from(DEEDS));
}

#[tokio::test]
async fn a_callback_goes_with_whoever_set_it_last_unless_the_admin_keeps_it() {
    for (setter_leaves, query, stays) in [
        (true, "", false),
        (true, "?keep_keys=true", true),
        (false, "", true),
    ] {
        let Office {
            app,
            leaver,
            agents,
            ..
        } = &Office::new().await;
        let (receiver, path) = (Receiver::start().await, agents[0].path("/callback"));
        let url = json!({ "url": receiver.origin });
        leaver.put(&path, url.clone()).await.expect(200);
        if !setter_leaves {
            app.owner.put(&path, url).await.expect(200);
        }
        app.owner
            .delete(&format!("{}{query}", path_of(leaver)))
            .await
            .expect(204);
        app.owner
            .get(&path)
            .await
            .expect(if stays { 200 } else { 404 });
    }
}

#[tokio::test]
async fn a_request_that_was_held_for_them_tells_them_nothing() {
    let Office {
        app,
        leaver,
        agents,
        ..
    } = &Office::new().await;
    let ask = agents[0].asks(&tool("deploy", json!({}))).await;
    let held = leaver.request(Method::GET, &format!("/v1/asks/{ask}?wait=120"));
    let held = tokio::spawn(Response::of(held));
    app.until_held(&ask).await;

    app.owner.delete(&path_of(leaver)).await.expect(204);
    app.owner.approves_once(&ask).await;

    held.await.unwrap().expect(401);
}
