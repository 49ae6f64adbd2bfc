//! Rules whose yeses need a passkey.

use askfirst::domain::base::time::{DAY, MINUTE};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};

use crate::devices::authenticator::{Authenticator, app_with_passkeys, challenge};
use crate::support::{Browser, Page, TestAgent, TestApp, TestPerson, tool};

const CHECK: &str = "/settings/devices/passkeys/check";
const YES: [(&str, &str); 1] = [("decision", "approve")];

fn deploy(to: &str) -> Value {
    let mut call = tool("deploy", json!({ "to": to }));
    (call["editable"], call["audience"]) = (json!(true), json!("pipeline"));
    call
}

fn rules(approval: Value) -> Value {
    let when = json!([{ "arg": "/to", "op": "eq", "value": "production" }]);
    json!({ "escalate": [{ "type": "tool", "matcher": "exact", "pattern": "deploy", "when": when, "approval": approval }] })
}

/// Someone who is signed in, and has a passkey.
struct Holder(Browser, Authenticator);

impl Holder {
    async fn of(app: &TestApp, person: &TestPerson) -> Self {
        app.advance(MINUTE).await;
        let browser = app.browser(person).await;
        let passkey = Authenticator::added_in(&browser).await;
        Self(browser, passkey)
    }

    async fn signs(&self, ask: &str, answer: &[(&str, &str)]) -> String {
        self.1
            .sign(&challenge(&self.0, &format!("/pending/{ask}/passkey"), answer).await)
    }

    async fn sends(&self, ask: &str, answer: &[(&str, &str)], reply: &str) -> Page {
        let fields = [answer, &[("passkey", reply)]].concat();
        self.0
            .post(&format!("/pending/{ask}/answer"), &fields)
            .await
    }

    async fn approves(&self, ask: &str) -> Page {
        self.sends(ask, &YES, &self.signs(ask, &YES).await).await
    }

    /// Sends `fields` to `path`, with their passkey for what `page` says that it confirms.
    async fn confirms(&self, page: &Page, path: &str, fields: &[(&str, &str)]) -> Page {
        let asked = challenge(&self.0, CHECK, &[("confirms", &page.value("confirms"))]).await;
        let reply = self.1.sign(&asked);
        self.0
            .post(path, &[fields, &[("passkey", &reply)]].concat())
            .await
    }
}

/// The owner has a passkey that is older than the agent's rule.
async fn guarded() -> (TestApp, TestAgent, Holder) {
    let app = app_with_passkeys().await;
    let (owner, agent) = (Holder::of(&app, &app.owner).await, app.agent("bot").await);
    app.advance(MINUTE).await;
    app.owner
        .sets_rules(&agent, rules(json!({ "passkey": true })))
        .await;
    (app, agent, owner)
}

#[tokio::test]
async fn only_a_passkey_approves_and_the_record_and_the_receipt_say_so() {
    let (app, agent, owner) = guarded().await;
    let ask = agent.asks(&deploy("production")).await;

    let by_token = app
        .owner
        .answers(&ask, json!({ "decision": "approve" }))
        .await;
    assert_eq!(by_token.expect(403)["code"], "passkey_required");
    let thief = owner.0.with_copied_cookies();
    let card = thief.open(&format!("/pending/{ask}")).await;
    card.press("Approve with a passkey")
        .await
        .assert_status(403)
        .assert_shows("needs your passkey");
    let in_bulk = thief
        .post("/pending", &[("decision", "approve"), ("ask", &ask)])
        .await;
    in_bulk.assert_shows("can only be answered on the card");
    assert_eq!(app.owner.state_of(&ask).await, "open");

    owner.approves(&ask).await.assert_status(200);
    let reply = agent.calls(&deploy("production")).await.is("approved");
    let receipt = reply.string("/receipt");
    let claims = BASE64.decode(receipt.split('.').nth(1).unwrap()).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&claims).unwrap()["decided_by"]["passkey"],
        true
    );
    let decision = app.decision_of(&reply).await;
    assert_eq!(
        (&decision["decided_by"]["passkey"], &decision["via"]),
        (&json!(true), &json!("card"))
    );
    owner
        .0
        .open("/pending/history")
        .await
        .assert_shows("with a passkey");
    app.owner
        .declines(&agent.asks(&deploy("production")).await)
        .await;
    agent.calls(&deploy("production")).await.is("declined");
}

#[tokio::test]
async fn how_a_yes_came_stays_sealed_after_its_arguments_have_gone() {
    for (was, is) in [
        ("127.0.0.1", "127.0.0.2"),
        (r#""card""#, r#""api""#),
        (r#""passkey":true"#, r#""passkey":false"#),
    ] {
        let (mut app, agent, owner) = guarded().await;
        owner
            .approves(&agent.asks(&deploy("production")).await)
            .await;
        agent.calls(&deploy("production")).await.is("approved");
        app.assert_record_is_whole().await;
        app.database
            .run(&format!(
                "UPDATE asks SET answer = replace(answer, '{was}', '{is}')"
            ))
            .await;

        app.restart_with(|it| it.keep_arguments = Some(DAY)).await;
        app.advance(2 * DAY).await;
        app.service.record.remove_old_arguments().await.unwrap();

        assert!(
            app.verdict().await.faults.concat().starts_with("Changed"),
            "{was}"
        );
    }
}

#[tokio::test]
async fn a_reply_that_is_replayed_or_for_another_ask_revision_answer_or_person_approves_nothing() {
    let app = app_with_passkeys().await;
    let (owner, kim) = (
        Holder::of(&app, &app.owner).await,
        app.admin("kim@example.org").await,
    );
    let (kim, agent) = (Holder::of(&app, &kim).await, app.agent("bot").await);
    app.owner
        .sets_rules(&agent, rules(json!({ "passkey": true, "quorum": 2 })))
        .await;
    let ask = agent.asks(&deploy("production")).await;
    let other = agent
        .calls_with(&deploy("production"), json!({ "session": "other" }))
        .await
        .ask_id();
    let edited = [YES[0], ("args", r#"{"to": "production", "force": true}"#)];
    let used = owner.signs(&ask, &YES).await;
    owner.sends(&ask, &YES, &used).await.assert_shows("1 of 2");
    app.owner
        .delete(&format!("/v1/asks/{ask}/vote"))
        .await
        .expect(200);

    for (reply, answer) in [
        (used, &YES[..]),
        (owner.signs(&other, &YES).await, &YES),
        (owner.signs(&ask, &[("decision", "decline")]).await, &YES),
        (owner.signs(&ask, &YES).await, &edited),
        (kim.signs(&ask, &YES).await, &YES),
    ] {
        owner.sends(&ask, answer, &reply).await.assert_status(403);
    }
    let (early, revised) = (owner.signs(&ask, &YES).await, [YES[0], ("revision", "2")]);
    kim.sends(&ask, &edited, &kim.signs(&ask, &edited).await)
        .await
        .assert_shows("1 of 2");
    owner.sends(&ask, &revised, &early).await.assert_status(403);
    assert_eq!(app.owner.state_of(&ask).await, "open");

    owner
        .sends(&ask, &revised, &owner.signs(&ask, &revised).await)
        .await;
    assert_eq!(
        agent.calls(&deploy("production")).await.is("approved")["args"]["force"],
        true
    );
}

#[tokio::test]
async fn neither_an_edit_nor_a_yes_from_before_the_rule_gets_round_it() {
    let (app, agent, owner) = guarded().await;
    let ask = agent.asks(&deploy("staging")).await;
    let edit = json!({ "decision": "approve", "args": { "to": "production" } });
    app.owner.answers(&ask, edit).await.expect(403);
    let edited = [YES[0], ("args", r#"{"to": "production"}"#)];
    owner
        .sends(&ask, &edited, "")
        .await
        .assert_shows("Approve with a passkey");
    owner
        .sends(&ask, &edited, &owner.signs(&ask, &edited).await)
        .await
        .assert_status(200);
    assert_eq!(
        agent.calls(&deploy("staging")).await.is("approved")["args"]["to"],
        "production"
    );

    let late = app.agent("late").await;
    let ask = late.asks(&deploy("production")).await;
    app.owner.approves_once(&ask).await;
    app.owner
        .sets_rules(&late, rules(json!({ "passkey": true })))
        .await;
    late.calls(&deploy("production"))
        .await
        .is("awaiting_approval");
    owner.approves(&ask).await;
    late.calls(&deploy("production")).await.is("approved");
}

#[tokio::test]
async fn a_first_passkey_that_is_newer_than_the_rule_waits_a_day_or_for_an_admin() {
    let (app, agent, owner) = guarded().await;
    let (kim, dan) = (
        app.admin("kim@example.org").await,
        app.admin("dan@example.org").await,
    );
    let week = json!({ "ttl": 604_800 });
    let ask = agent
        .calls_with(&deploy("production"), week.clone())
        .await
        .ask_id();
    let card = app
        .browser(&kim)
        .await
        .open(&format!("/pending/{ask}"))
        .await;
    card.assert_shows("Add a passkey")
        .assert_lacks("Approve with a passkey");
    let page = format!("/settings/people/{}", kim.get("/v1/me").await.string("/id"));
    let (kim, dan) = (Holder::of(&app, &kim).await, Holder::of(&app, &dan).await);
    // Saving the rule anew must not make it newer than their passkeys.
    app.advance(MINUTE).await;
    app.owner
        .sets_rules(
            &agent,
            rules(json!({ "passkey": true, "remind_seconds": 600 })),
        )
        .await;

    let (shown, confirm) = (owner.0.open(&page).await, format!("{page}/confirm-passkey"));
    for newcomer in [&kim, &dan] {
        newcomer
            .approves(&ask)
            .await
            .assert_status(403)
            .assert_shows("newer than the rule");
        newcomer
            .confirms(&shown, &confirm, &[])
            .await
            .assert_status(403);
    }
    owner.0.post(&confirm, &[]).await.assert_status(403);
    owner
        .confirms(&shown, &confirm, &[])
        .await
        .assert_shows("now counts");
    kim.approves(&ask).await.assert_status(200);
    agent.calls(&deploy("production")).await.is("approved");

    let ask = agent.calls_with(&deploy("production"), week).await.ask_id();
    app.advance(DAY).await;
    dan.approves(&ask).await.assert_status(200);
}

#[tokio::test]
async fn loosening_the_rule_takes_a_passkey_even_after_its_holders_are_demoted() {
    let (app, agent, owner) = guarded().await;
    let path = agent.path("/rules");
    let strict = rules(json!({ "passkey": true, "quorum": 2 }));
    app.owner.put(&path, strict.clone()).await.expect(200);
    let mut narrower = strict.clone();
    narrower["escalate"][0]["pattern"] = json!("deploy_v2");
    let wider = rules(json!({ "passkey": true, "quorum": 2, "by": ["thief@example.org"] }));
    for looser in [
        rules(json!({ "passkey": true })),
        rules(json!({ "quorum": 2 })),
        narrower,
        wider,
        json!({}),
    ] {
        app.owner.put(&path, looser).await.expect(403);
    }
    app.owner
        .post(&format!("{path}/restore"), json!({ "version": 1 }))
        .await
        .expect(403);

    let form = format!("/agents/{}/rules", agent.id);
    let asked = owner.0.post(&form, &[("restore", "1")]).await;
    asked
        .assert_status(403)
        .assert_shows("Confirm with a passkey");
    owner
        .confirms(&asked, &form, &[("rules", "{}")])
        .await
        .assert_status(403);
    owner
        .confirms(&asked, &form, &[("restore", "1")])
        .await
        .assert_shows("is restored");

    let thief = app.admin("thief@example.org").await;
    let demotion = json!({ "role": "member" });
    thief
        .patch(&format!("/v1/people/{}", app.owner.email), demotion)
        .await
        .expect(200);
    thief.put(&path, json!({})).await.expect(403);
    let thief = Holder::of(&app, &thief).await;
    thief
        .0
        .post(&form, &[("rules", "{}")])
        .await
        .assert_status(403)
        .assert_shows("newer than the rule");
}

#[tokio::test]
async fn adding_a_voter_to_a_group_that_the_rule_names_takes_a_passkey() {
    let (app, _, owner) = guarded().await;
    let bob = app.member("bob@example.org").await;
    let group = |name| json!({ "name": name, "members": [app.owner.email] });
    for name in ["security", "lunch"] {
        app.owner.post("/v1/groups", group(name)).await.expect(201);
    }
    let by_group = rules(json!({ "passkey": true, "by": ["group:security"] }));
    app.owner.put("/v1/rules", by_group).await.expect(200);

    let only_bob = || json!({ "members": [bob.email] });
    app.owner
        .put("/v1/groups/lunch", only_bob())
        .await
        .expect(200);
    let refused = app.owner.put("/v1/groups/Security", only_bob()).await;
    assert_eq!(refused.expect(403)["code"], "passkey_required");
    let fields = [("group", "security"), ("members", &*bob.email)];
    let asked = owner.0.post("/settings/groups", &fields).await;
    asked
        .assert_status(403)
        .assert_shows("Confirm with a passkey");
    let added = owner.confirms(&asked, "/settings/groups", &fields).await;
    added.assert_shows("has 2 members");

    app.owner
        .put("/v1/groups/security", only_bob())
        .await
        .expect(200);
    app.owner.delete("/v1/groups/security").await.expect(204);
    app.owner
        .post("/v1/groups", group("security"))
        .await
        .expect(403);
}

#[tokio::test]
async fn saving_warns_if_nobody_could_give_such_a_yes() {
    for (app, why) in [
        (app_with_passkeys().await, "nobody who may vote has one"),
        (TestApp::start().await, "need a public URL with a host name"),
    ] {
        let path = app.agent("bot").await.path("/rules");
        let saved = app
            .owner
            .put(&path, rules(json!({ "passkey": true })))
            .await;
        assert!(
            saved.string("/warnings/0/message").contains(why),
            "{}",
            saved.text
        );
        let by_user = rules(json!({ "passkey": true, "by": ["user"] }));
        app.owner
            .put(&path, by_user)
            .await
            .refuses("escalate[0].approval.passkey");
        // No admin has a passkey, so it takes none to remove the rule.
        app.owner.put(&path, json!({})).await.expect(200);
    }
}

#[tokio::test]
async fn someone_with_no_passkey_is_not_told_that_they_may_vote() {
    let (app, agent, owner) = guarded().await;
    let kim = app.member("kim@example.org").await;
    let by = json!({ "passkey": true, "by": [app.owner.email, kim.email] });
    let mut more = rules(json!({ "passkey": true }));
    let second = rules(by)["escalate"][0].clone();
    more["escalate"].as_array_mut().unwrap().push(second);
    app.owner.sets_rules(&agent, more).await;
    let address = format!("/pending/{}", agent.asks(&deploy("production")).await);

    let card = app.browser(&kim).await.open(&address).await;
    card.assert_shows("you have none")
        .assert_lacks("passkey: you");
    assert_eq!(card.texts(".decide button"), ["Decline"]);
    let card = owner.0.open(&address).await;
    card.assert_shows("May still vote, with a passkey: you");
}
