//! Which votes count for which rule, when several match.

use serde_json::{Value, json};

use super::{Team, large_refunds, refund, says_yes};

impl Team {
    async fn needs(&self, approvals: &[Value]) {
        let entries = Vec::from_iter(approvals.iter().cloned().map(large_refunds));
        let rules = json!({ "escalate": entries });
        self.app.owner.sets_rules(&self.agent, rules).await;
    }
}

#[tokio::test]
async fn someone_in_two_groups_fills_one_place_and_moves_to_let_a_colleague_in() {
    let team = Team::new().await;
    let Team {
        app,
        agent,
        kim,
        dan,
        noor,
        ..
    } = &team;
    team.finance_is(&[kim, dan, noor]).await;
    team.needs(&[json!({ "by": ["finance"] }), json!({ "by": ["oncall"] })])
        .await;
    let ask = agent.asks(&refund(90_000)).await;

    let first = says_yes(noor, &ask).await.expect(200);
    assert_eq!(first["state"], "open");
    assert!(first["quorums"].to_string().contains("kim@example.org"));
    says_yes(noor, &ask).await.expect(409);
    let card = app
        .browser(kim)
        .await
        .open(&format!("/pending/{ask}"))
        .await;
    card.assert_shows("cannot share a vote");

    // Only Noor is on call, so her vote must be the one that moves.
    says_yes(kim, &ask).await.expect(200);
    agent.calls(&refund(90_000)).await.is("approved");

    team.finance_is(&[noor]).await;
    let stuck = agent.asks(&refund(90_000)).await;
    let quorums = noor.get(&format!("/v1/asks/{stuck}")).await["quorums"].clone();
    assert_eq!(quorums[1]["can_be_met"], false);
}

/// Whether the voters can be given to the rules, trying every set of rules for every voter.
fn can_be_assigned(rules: &[(Vec<usize>, usize)], voters: &[Vec<usize>], counts: &[usize]) -> bool {
    let Some((groups, rest)) = voters.split_first() else {
        return rules
            .iter()
            .zip(counts)
            .all(|(rule, count)| *count >= rule.1);
    };
    let meet = |one: &[usize], other: &[usize]| one.iter().any(|it| other.contains(it));
    (0..1 << rules.len()).any(|set: u32| {
        let chosen = Vec::from_iter((0..rules.len()).filter(|at| set >> at & 1 == 1));
        let fits = |at: &usize| {
            meet(&rules[*at].0, groups)
                && chosen.iter().all(|it| meet(&rules[*at].0, &rules[*it].0))
        };
        let raised = |at| counts[at] + usize::from(chosen.contains(&at));
        chosen.iter().all(fits)
            && can_be_assigned(rules, rest, &Vec::from_iter((0..rules.len()).map(raised)))
    })
}

#[tokio::test]
async fn a_call_goes_exactly_when_some_assignment_meets_every_rule() {
    let team = Team::new().await;
    let Team {
        app,
        agent,
        olga,
        kim,
        dan,
        noor,
    } = &team;
    let (people, mut random) = ([olga, kim, dan, noor], fastrand::Rng::with_seed(7));
    let name = |group: &usize| format!("g{group}");
    for group in 0..3 {
        app.owner
            .post("/v1/groups", json!({ "name": name(&group) }))
            .await
            .expect(201);
    }
    let mut outcomes = std::collections::BTreeSet::new();
    for round in 0..30 {
        let mut some_groups = || {
            let set = random.u8(1..7);
            Vec::from_iter((0..3_usize).filter(|at| set >> at & 1 == 1))
        };
        let voters = people.map(|_| some_groups());
        let names = [some_groups(), some_groups(), some_groups()];
        let rules = names.map(|by| (by, random.usize(1..3)));
        for group in 0..3 {
            let members = (0..4).filter(|at| voters[*at].contains(&group));
            let members = json!({ "members": Vec::from_iter(members.map(|at| &people[at].email)) });
            app.owner
                .put(&format!("/v1/groups/g{group}"), members)
                .await
                .expect(200);
        }
        let approval = |(by, quorum): &(Vec<usize>, usize)| json!({ "by": Vec::from_iter(by.iter().map(name)), "quorum": quorum });
        team.needs(&Vec::from_iter(rules.iter().map(approval)))
            .await;
        let ask = agent.asks(&refund(90_000 + round)).await;
        for (at, person) in people.iter().enumerate() {
            says_yes(person, &ask).await;
            let expected = can_be_assigned(&rules, &voters[..=at], &[0; 3]);
            let is_answered = app.owner.state_of(&ask).await == "answered";
            assert_eq!(
                is_answered,
                expected,
                "{rules:?} after {:?}",
                &voters[..=at]
            );
            outcomes.insert((at, expected));
        }
        agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);
    }
    assert!(outcomes.contains(&(1, true)) && outcomes.contains(&(3, false)));
}

#[tokio::test]
async fn a_voter_under_two_rules_is_told_what_the_call_has_and_still_needs() {
    let team = Team::new().await;
    team.needs(&[json!({ "by": ["oncall"] }), json!({ "by": ["finance"] })])
        .await;
    let address = format!("/pending/{}", team.agent.asks(&refund(90_000)).await);
    let card = team.app.browser(&team.kim).await.open(&address).await;
    card.assert_lacks("no nearer");
    card.press("Vote to approve").await.assert_shows(
        "Your vote is counted. Over its 2 rules the call has 1 of 2, and still needs a yes from oncall.",
    );
    let spare = team.app.browser(&team.dan).await.open(&address).await;
    spare.assert_shows("your yes would bring this no nearer");
}
