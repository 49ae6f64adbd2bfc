//! A vote is its account's, and a no is its giver's.

use serde_json::{Value, json};

use super::{Team, refund, says_yes, voters};

#[tokio::test]
async fn a_removed_persons_vote_does_not_pass_to_a_new_account_at_their_address() {
    let team = Team::new().await;
    let Team {
        app,
        agent,
        kim,
        dan,
        ..
    } = &team;
    let (open, answered) = (
        agent.asks(&refund(90_000)).await,
        agent.asks(&refund(80_000)).await,
    );
    for (person, ask) in [(kim, &open), (dan, &answered), (kim, &answered)] {
        says_yes(person, ask).await.expect(200);
    }

    app.owner
        .delete("/v1/people/kim@example.org")
        .await
        .expect(204);
    let anew = app.member("kim@example.org").await;
    team.finance_is(&[&anew, dan]).await;

    let after = says_yes(dan, &open).await.expect(200);
    assert_eq!(
        (&after["state"], voters(&after)),
        (&json!("open"), vec!["dan@example.org"])
    );
    assert!(after["votes"][0]["account"].is_null());
    assert_eq!(agent.asks(&refund(80_000)).await, answered);
    says_yes(&anew, &answered).await.expect(200);
    agent.calls(&refund(80_000)).await.is("approved");
}

#[tokio::test]
async fn their_edit_goes_too_with_the_votes_that_were_for_it() {
    let Team {
        app,
        agent,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    let edit = json!({ "decision": "approve", "args": { "cents": 990_000 } });
    kim.answers(&ask, edit).await.expect(200);
    let yes = json!({ "decision": "approve", "revision": 2 });
    assert_eq!(
        dan.answers(&ask, yes).await.expect(200)["state"],
        "answered"
    );

    app.owner
        .delete("/v1/people/kim@example.org")
        .await
        .expect(204);

    let after = dan.get(&format!("/v1/asks/{ask}")).await;
    assert_eq!(
        (&after["state"], &after["edited_args"]),
        (&json!("open"), &Value::Null)
    );
    assert!(voters(&after).is_empty());
}

#[tokio::test]
async fn no_voter_removes_a_colleagues_no_by_any_door() {
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    let (path, address) = (format!("/v1/asks/{ask}"), format!("/pending/{ask}"));
    says_yes(kim, &ask).await.expect(200);
    let browser = app.browser(kim).await;
    let old_page = browser.open(&address).await;
    let no = json!({ "decision": "decline", "note": "The order is fake" });
    olga.answers(&ask, no).await.expect(200);

    for state in ["answered", "closed"] {
        let refused = old_page.press("Take my vote back").await;
        refused
            .assert_shows("The order is fake")
            .assert_lacks("Undo");
        browser
            .post(&format!("{address}/undo"), &[])
            .await
            .assert_status(409);
        browser.post("/pending/undo", &[("all", &ask)]).await;
        assert!(kim.delete(&format!("{path}/vote")).await.code >= 409);
        // Dan is named, and has not voted.
        for voter in [kim, dan] {
            voter.delete(&path).await.expect(409);
        }
        assert_eq!(kim.state_of(&ask).await, state);
        agent.delete(&path).await.expect(200);
    }

    let next = agent.asks(&refund(90_000)).await;
    browser
        .open(&format!("/pending/{next}"))
        .await
        .assert_shows("The order is fake");
}

#[tokio::test]
async fn a_voter_who_undoes_their_own_no_finds_the_votes_as_they_were() {
    let Team {
        agent, kim, dan, ..
    } = &Team::new().await;
    let ask = agent.asks(&refund(90_000)).await;
    says_yes(kim, &ask).await.expect(200);
    dan.declines(&ask).await;
    for _ in 0..2 {
        let after = dan.delete(&format!("/v1/asks/{ask}")).await.expect(200);
        assert_eq!(
            (&after["state"], voters(&after)),
            (&json!("open"), vec!["kim@example.org"])
        );
    }
    says_yes(dan, &ask).await.expect(200);
    agent.calls(&refund(90_000)).await.is("approved");
}
