//! No call goes with fewer distinct, eligible people than its rules ask for.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use super::{Team, large_refunds, refund, rules, says_yes, two_from_finance, voters};
use crate::support::{Response, eventually, tool};

#[tokio::test]
async fn it_takes_two_different_people_and_both_are_on_the_record() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        noor,
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(olga, &ask).await.expect(403);
    says_yes(&app.owner, &ask).await.expect(403);
    says_yes(noor, &ask).await.expect(404);

    let yes = json!({ "decision": "approve", "note": "Checked the order" });
    let first = kim.answers(&ask, yes).await.expect(200);
    assert_eq!(
        (&first["state"], voters(&first)),
        (&json!("open"), vec!["kim@example.org"])
    );
    assert_eq!(
        first["quorums"][0]["waiting_for"],
        json!(["dan@example.org"])
    );
    says_yes(kim, &ask).await.expect(409);
    let waiting = agent.calls(&refund(90_000)).await.is("awaiting_approval");
    assert!(!waiting.text.contains("Checked the order"));
    assert!(waiting["ask"]["escalated_by"].get("approval").is_some());

    assert_eq!(says_yes(dan, &ask).await.expect(200)["state"], "answered");
    let went = agent.calls(&refund(90_000)).await.is("approved");
    assert_eq!(
        went["decided_by"]["voters"],
        json!(["kim@example.org", "dan@example.org"])
    );
    assert_eq!(went["note"], "Checked the order");
    let path = format!("/v1/decisions/{}", went.string("/decision_id"));
    assert_eq!(
        voters(&kim.get(&path).await.expect(200)),
        ["kim@example.org", "dan@example.org"]
    );
    assert_eq!(
        kim.get("/v1/decisions").await["decisions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    let activity = app
        .browser(&app.owner)
        .await
        .open("/activity?type=ask.voted")
        .await;
    activity
        .assert_shows("by kim@example.org: 1 of 2")
        .assert_shows("by dan@example.org: 2 of 2");
    agent.asks(&refund(90_000)).await;
}

#[tokio::test]
async fn those_named_gain_nothing_else_of_the_agent() {
    let Team { agent, kim, .. } = &Team::new().await;
    let (large, small) = (
        agent.asks(&refund(90_000)).await,
        agent.asks(&refund(7)).await,
    );
    let open = kim.open_asks().await;
    assert_eq!(
        Vec::from_iter(open.iter().map(|it| &it["id"])),
        [&json!(large)]
    );
    for path in [
        format!("/v1/asks/{small}"),
        agent.path(""),
        agent.path("/rules"),
        agent.path("/approvals"),
    ] {
        kim.get(&path).await.expect(404);
    }
    says_yes(kim, &small).await.expect(404);
    for (answer, field) in [
        (json!({ "decision": "approve", "scope": "always" }), "scope"),
        (json!({ "decision": "decline", "scope": "always" }), "scope"),
        (
            json!({ "decision": "approve", "ask_every_time": true }),
            "ask_every_time",
        ),
    ] {
        kim.answers(&large, answer).await.refuses(field);
    }
}

#[tokio::test]
async fn one_no_ends_it_even_the_owners() {
    let Team {
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(kim, &ask).await.expect(200);
    olga.declines(&ask).await;
    says_yes(dan, &ask).await.expect(409);
    agent.calls(&refund(90_000)).await.is("declined");
}

#[tokio::test]
async fn no_mode_rule_or_standing_yes_stands_in_and_each_entry_must_be_met() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        noor,
    } = &Team::new().await;
    let any_refund = json!({ "type": "tool", "matcher": "exact", "pattern": "refund" });
    let always = json!({ "decision": "approve", "scope": "always" });
    olga.answers(&agent.asks(&refund(7)).await, always)
        .await
        .expect(200);
    olga.patch(&agent.path(""), json!({ "mode": "bypass" }))
        .await
        .expect(200);
    let own = json!({ "allow": [any_refund], "escalate": [large_refunds(two_from_finance())] });
    olga.sets_rules(agent, own).await;
    app.owner
        .put("/v1/rules", rules(json!({ "by": ["Noor@Example.org "] })))
        .await
        .expect(200);

    let ask = agent.asks(&refund(90_000)).await;
    for person in [kim, dan] {
        assert_eq!(says_yes(person, &ask).await.expect(200)["state"], "open");
    }
    says_yes(noor, &ask).await.expect(200);
    agent
        .calls(&refund(90_000))
        .await
        .is("approved")
        .by("person");
}

#[tokio::test]
async fn a_vote_can_be_taken_back_until_the_pickup() {
    let Team {
        agent, kim, dan, ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    let path = format!("/v1/asks/{ask}");
    says_yes(kim, &ask).await.expect(200);
    // A double tap takes back the vote, and does not go on to cancel the ask.
    for _ in 0..2 {
        let after = kim.delete(&path).await.expect(200);
        assert_eq!((&after["state"], voters(&after)), (&json!("open"), vec![]));
    }
    says_yes(kim, &ask).await.expect(200);
    says_yes(dan, &ask).await.expect(200);
    let after = kim.delete(&format!("{path}/vote")).await.expect(200);
    assert_eq!(
        (&after["state"], voters(&after)),
        (&json!("open"), vec!["dan@example.org"])
    );
    assert_eq!(agent.asks(&refund(90_000)).await, ask);

    says_yes(kim, &ask).await.expect(200);
    agent.calls(&refund(90_000)).await.is("approved");
    kim.delete(&format!("{path}/vote")).await.expect(409);
    kim.delete(&path).await.expect(409);
}

#[tokio::test]
async fn an_edit_clears_the_votes_and_later_ones_name_its_revision() {
    let Team {
        agent, kim, dan, ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(kim, &ask).await.expect(200);
    // The edited call needs no quorum by itself, and the original still does.
    let edited = dan
        .answers(
            &ask,
            json!({ "decision": "approve", "args": { "cents": 40 } }),
        )
        .await
        .expect(200);
    assert_eq!(
        (&edited["state"], &edited["revision"]),
        (&json!("open"), &json!(2))
    );
    assert_eq!(
        (voters(&edited), &edited["edited_args"]),
        (vec!["dan@example.org"], &json!({ "cents": 40 }))
    );
    assert!(agent.get(&format!("/v1/asks/{ask}")).await["edited_args"].is_null());

    says_yes(kim, &ask).await.expect(409);
    kim.answers(&ask, json!({ "decision": "approve", "revision": 1 }))
        .await
        .expect(409);
    kim.answers(&ask, json!({ "decision": "approve", "revision": 2 }))
        .await
        .expect(200);
    let went = agent.calls(&refund(90_000)).await.is("approved");
    assert_eq!(
        (&went["args"], &went["edited"]),
        (&json!({ "cents": 40 }), &json!(true))
    );
}

#[tokio::test]
async fn editing_a_small_call_into_a_large_one_dodges_nothing() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    app.owner
        .patch(&agent.path(""), json!({ "approvers": [kim.email] }))
        .await
        .expect(200);
    let ask = agent.asks(&refund(49)).await;
    let enlarge = json!({ "decision": "approve", "args": { "cents": 900_000 } });
    olga.answers(&ask, enlarge.clone()).await.expect(403);
    assert_eq!(
        kim.answers(&ask, enlarge).await.expect(200)["state"],
        "open"
    );
    agent.calls(&refund(49)).await.is("awaiting_approval");
    olga.answers(&ask, json!({ "decision": "approve", "revision": 2 }))
        .await
        .expect(403);

    dan.answers(&ask, json!({ "decision": "approve", "revision": 2 }))
        .await
        .expect(200);
    assert_eq!(
        agent.calls(&refund(49)).await.is("approved")["args"]["cents"],
        900_000
    );
}

#[tokio::test]
async fn an_edit_goes_with_its_last_vote() {
    let Team { agent, kim, .. } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    kim.answers(
        &ask,
        json!({ "decision": "approve", "args": { "cents": 60_000 } }),
    )
    .await
    .expect(200);
    let after = kim.delete(&format!("/v1/asks/{ask}")).await.expect(200);
    assert_eq!(
        (&after["revision"], &after["edited_args"]),
        (&json!(3), &json!(null))
    );
}

#[tokio::test]
async fn the_vote_of_someone_who_has_left_stops_counting_at_once() {
    let team = Team::new().await;
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        noor,
    } = &team;
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(kim, &ask).await.expect(200);
    says_yes(dan, &ask).await.expect(200);
    team.finance_is(&[olga, dan, noor]).await;
    assert_eq!(agent.asks(&refund(90_000)).await, ask);
    assert_eq!(
        voters(&app.owner.get(&format!("/v1/asks/{ask}")).await),
        ["dan@example.org"]
    );
    kim.get(&format!("/v1/asks/{ask}")).await.expect(404);

    // Her coming back is nobody's yes. A voter confirms it.
    team.finance_is(&[olga, kim, dan]).await;
    agent.calls(&refund(90_000)).await.is("awaiting_approval");
    says_yes(dan, &ask).await.expect(200);

    // With no call from the agent, it is put back in front of people all the same.
    team.finance_is(&[olga, kim, noor]).await;
    eventually("it is open again", async || {
        noor.open_asks().await.len() == 1
    })
    .await;
    says_yes(noor, &ask).await.expect(200);
    let went = agent.calls(&refund(90_000)).await.is("approved");
    assert_eq!(
        went["decided_by"]["voters"],
        json!(["kim@example.org", "noor@example.org"])
    );
}

#[tokio::test]
async fn a_suspended_voter_or_a_new_auditor_no_longer_counts_and_a_former_owner_never_does() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let change = async |change| {
        app.owner
            .patch("/v1/people/kim@example.org", change)
            .await
            .expect(200)
    };
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(kim, &ask).await.expect(200);
    for (away, back) in [
        (json!({ "suspended": true }), json!({ "suspended": false })),
        (json!({ "role": "auditor" }), json!({ "role": "member" })),
    ] {
        assert_eq!(says_yes(dan, &ask).await.expect(200)["state"], "answered");
        change(away).await;
        assert_eq!(agent.asks(&refund(90_000)).await, ask);
        change(back).await;
    }
    app.owner
        .patch(&agent.path(""), json!({ "owner": app.owner.email }))
        .await
        .expect(200);
    says_yes(olga, &ask).await.expect(403);
}

#[tokio::test]
async fn an_ask_keeps_the_stricter_of_its_first_and_its_current_rules() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let asked_under_it = agent.asks(&refund(90_000)).await;
    app.owner.sets_rules(agent, json!({})).await;
    says_yes(olga, &asked_under_it).await.expect(403);

    let (answered, open) = (
        agent.asks(&refund(70_000)).await,
        agent.asks(&refund(80_000)).await,
    );
    olga.approves_once(&answered).await;
    app.owner.sets_rules(agent, rules(two_from_finance())).await;
    assert_eq!(agent.asks(&refund(70_000)).await, answered);
    says_yes(olga, &open).await.expect(403);
    assert_eq!(kim.open_asks().await.len(), 3);
    says_yes(kim, &answered).await.expect(200);
    says_yes(dan, &answered).await.expect(200);
    agent.calls(&refund(70_000)).await.is("approved");

    app.owner.sets_rules(agent, json!({})).await;
    assert_eq!(says_yes(olga, &open).await.expect(200)["state"], "answered");
}

#[tokio::test]
async fn after_a_wait_more_may_vote_and_time_alone_is_never_a_yes() {
    let Team {
        app,
        agent,
        kim,
        noor,
        ..
    } = &Team::new().await;
    let (ask, forgotten) = (
        agent.asks(&refund(90_000)).await,
        agent.asks(&refund(80_000)).await,
    );
    says_yes(kim, &ask).await.expect(200);
    says_yes(kim, &forgotten).await.expect(200);
    app.advance(Duration::from_secs(899)).await;
    says_yes(noor, &ask).await.expect(404);
    app.advance(Duration::from_secs(1)).await;
    agent.calls(&refund(90_000)).await.is("awaiting_approval");
    says_yes(noor, &ask).await.expect(200);
    agent.calls(&refund(90_000)).await.is("approved");

    app.advance(Duration::from_secs(8 * 86_400)).await;
    agent
        .calls_with(&refund(80_000), json!({ "ask_id": forgotten }))
        .await
        .is("expired");
}

#[tokio::test]
async fn a_votes_own_time_limit_ends_it() {
    let Team {
        app,
        agent,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    kim.answers(&ask, json!({ "decision": "approve", "seconds": 60 }))
        .await
        .expect(200);
    app.advance(Duration::from_secs(61)).await;
    assert_eq!(
        voters(&says_yes(dan, &ask).await.expect(200)),
        ["dan@example.org"]
    );
    assert_eq!(says_yes(kim, &ask).await.expect(200)["state"], "answered");
}

#[tokio::test]
async fn with_nobody_named_it_takes_two_of_those_who_answer_the_agent() {
    let Team {
        app,
        agent,
        olga,
        kim,
        ..
    } = &Team::new().await;
    let deploys = json!({ "type": "tool", "matcher": "exact", "pattern": "deploy", "approval": { "quorum": 2 } });
    app.owner
        .sets_rules(agent, json!({ "escalate": [deploys] }))
        .await;
    let ask = agent.asks(&tool("deploy", json!({}))).await;
    says_yes(kim, &ask).await.expect(404);
    assert_eq!(says_yes(olga, &ask).await.expect(200)["state"], "open");
    assert_eq!(
        says_yes(&app.owner, &ask).await.expect(200)["state"],
        "answered"
    );
}

#[tokio::test]
async fn racing_votes_of_one_person_count_once_across_replicas() {
    let Team {
        app, agent, kim, ..
    } = &Team::new().await;
    let replica = app.replica().await;
    let (ask, elsewhere) = (agent.asks(&refund(90_000)).await, kim.via(&replica));
    let (one, other) = tokio::join!(says_yes(kim, &ask), says_yes(&elsewhere, &ask));
    assert_eq!(
        (one.code.min(other.code), one.code.max(other.code)),
        (200, 409)
    );
    agent.calls(&refund(90_000)).await.is("awaiting_approval");
}

#[tokio::test]
async fn an_aap_request_needs_its_quorum_up_to_its_consume() {
    let team = Team::new().await;
    let Team {
        agent,
        olga,
        kim,
        dan,
        ..
    } = &team;
    let post = async |path: &str, body: Option<serde_json::Value>| {
        let request = agent.request(Method::POST, &format!("/aap/v1/requests{path}"));
        let request = request.header("Idempotency-Key", "one");
        Response::of(match body {
            Some(body) => request.json(&body),
            None => request,
        })
        .await
    };
    let body = json!({ "tool": "refund", "arguments": { "cents": 90_000 }, "timeout": "1h" });
    let id = post("", Some(body)).await.expect(201).string("/id");
    let status = async || {
        agent
            .get(&format!("/aap/v1/requests/{id}"))
            .await
            .string("/status")
    };
    let ask = kim.open_asks().await[0]["id"].as_str().unwrap().to_owned();
    says_yes(kim, &ask).await.expect(200);
    assert_eq!(status().await, "pending");
    says_yes(dan, &ask).await.expect(200);
    assert_eq!(status().await, "approved");
    team.finance_is(&[olga, dan]).await;
    post(&format!("/{id}/consume"), None).await.expect(409);
}

#[tokio::test]
async fn history_finds_a_call_by_each_of_its_voters_and_by_their_edit() {
    let mut team = Team::new().await;
    let ask = team.agent.asks(&refund(90_000)).await;
    let edit = json!({ "decision": "approve", "args": { "cents": 61_234 } });
    team.kim.answers(&ask, edit).await.expect(200);
    let found = team.dan.get("/v1/asks?state=open&q=61234").await;
    assert_eq!(found.string("/asks/0/id"), ask);
    let yes = json!({ "decision": "approve", "revision": 2 });
    team.dan.answers(&ask, yes).await.expect(200);
    team.agent.calls(&refund(90_000)).await.is("approved");

    for _ in ["as it was kept", "as an earlier release kept it"] {
        for (name, calls) in [("Kim", 1), ("dan", 1), ("olga", 0)] {
            for more in ["", "&tool=refund", "&after=0"] {
                let query = format!("person={name}@example.org{more}");
                assert_eq!(team.app.decisions(&query).await.len(), calls, "{query}");
            }
        }
        let forget = "DELETE FROM ask_voters WHERE who LIKE 'voted%';";
        let upgrade = include_str!("../../../migrations/sqlite/0025_masking.sql");
        team.app.database.run(&format!("{forget}{upgrade}")).await;
        team.app.restart().await;
    }
}
