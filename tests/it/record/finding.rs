//! Search, filters, paging and exports.

use askfirst::domain::base::time::DAY;
use serde_json::{Value, json};

use super::refund;
use crate::support::{TestApp, shell, tool};

fn orders(decisions: &[Value]) -> Vec<u64> {
    decisions
        .iter()
        .map(|it| it["args"]["order"].as_u64().unwrap_or(0))
        .collect()
}

#[tokio::test]
async fn search_finds_text_in_any_letter_case_and_is_never_a_pattern() {
    let app = TestApp::start().await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    agent.calls(&refund(1042, 700)).await;
    agent.post_text("/v1/asks", r#"{"kind":"tool","tool":"mail","args":{"order":2,"text":"\u8acb\u6c42\u66f8 für ÄRZTE, 100%"}}"#).await.is("approved");
    agent
        .calls_with(&refund(3, 1), json!({ "ref": "SUP-77" }))
        .await;
    let ask = asker.asks(&refund(4, 1)).await;
    app.owner
        .answers(
            &ask,
            json!({ "decision": "decline", "note": "Duplicate charge" }),
        )
        .await
        .expect(200);
    asker.calls(&refund(4, 1)).await;

    for (q, found) in [
        ("1042", vec![1042]),
        ("Order+1042", vec![1042]),
        ("請求書", vec![2]),
        ("+ärzte+", vec![2]),
        ("sup-77", vec![3]),
        ("DUPLICATE", vec![4]),
        ("%25", vec![2]),
        ("10_2", vec![]),
        ("1%252", vec![]),
        ("%5C", vec![]),
        ("'", vec![]),
    ] {
        assert_eq!(
            orders(&app.decisions(&format!("q={q}")).await),
            found,
            "{q}"
        );
    }
    assert_eq!(
        app.owner
            .get("/v1/asks?q=duplicate")
            .await
            .string("/asks/0/id"),
        ask
    );
    assert_eq!(app.owner.get("/v1/asks?q=1042").await["asks"], json!([]));
}

#[tokio::test]
async fn filters_work_alone_and_together() {
    let app = TestApp::start().await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    agent
        .calls_with(&refund(1, 1), json!({ "session": "A", "ref": "T-1" }))
        .await;
    agent
        .calls_with(
            &tool("ship", json!({ "order": 2 })),
            json!({ "session": "A" }),
        )
        .await;
    app.owner
        .declines_always(&asker.asks(&refund(3, 1)).await)
        .await;
    asker.calls(&refund(3, 1)).await;
    asker.calls(&refund(4, 1)).await;

    for (query, found) in [
        (format!("agent={}", agent.id), vec![2, 1]),
        ("tool=+Refund".into(), vec![4, 3, 1]),
        ("status=APPROVED".into(), vec![2, 1]),
        ("status=declined&stage=standing".into(), vec![4]),
        ("person=Owner@example.org".into(), vec![4, 3]),
        ("session=A&tool=ship&q=&status=".into(), vec![2]),
        ("ref=t-1&status=approved&q=refund".into(), vec![1]),
        ("ref=t-1&status=declined".into(), vec![]),
    ] {
        assert_eq!(orders(&app.decisions(&query).await), found, "{query}");
    }
}

#[tokio::test]
async fn dates_work_as_people_type_them() {
    let database = crate::support::Database::fresh().await;
    // Monday 4 January 2027, 23:30 UTC.
    let mut app = TestApp::on(database, 1_799_105_400_000, |_| {}).await;
    app.owner = app.admin("owner@example.org").await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    for order in 1..=3 {
        agent.calls(&refund(order, 1)).await;
        asker
            .calls_with(&refund(order, 1), json!({ "ttl": 604_800 }))
            .await;
        app.advance(DAY).await;
    }

    for (span, found) in [
        ("since=2027-01-05&until=2027-01-05", vec![2]),
        ("since=2027-1-5", vec![3, 2]),
        ("until=2027-01-05T23:30:00Z", vec![2, 1]),
        ("until=2027-01-05+23:29", vec![1]),
        (
            "since=2027-01-05T00:00:00%2B01:00&until=2027-01-05T09:00+01:00",
            vec![1],
        ),
        ("since=2027-01-05t18:31-0500", vec![3]),
    ] {
        assert_eq!(orders(&app.decisions(span).await), found, "{span}");
        let asks = app.owner.get(&format!("/v1/asks?{span}")).await;
        assert_eq!(orders(asks["asks"].as_array().unwrap()), found, "{span}");
    }
}

#[tokio::test]
async fn a_bad_filter_is_named() {
    let app = TestApp::start().await;
    for (query, field) in [
        ("colour=red", "colour"),
        ("since=last+tuesday", "since"),
        ("until=2027-02-30", "until"),
        ("since=05/01/2027", "since"),
        ("since=2027-01-06&until=2027-01-04", "until"),
        ("status=fine", "status"),
        ("agent=bot", "agent"),
        ("limit=0", "limit"),
        ("q=a%00", "q"),
    ] {
        for path in ["/v1/decisions", "/v1/decisions.csv", "/v1/decisions.jsonl"] {
            app.owner
                .get(&format!("{path}?{query}"))
                .await
                .refuses(field);
        }
    }
    app.owner.get("/v1/asks?since=soon").await.refuses("since");
}

#[tokio::test]
async fn pages_and_searches_pass_over_nothing_and_repeat_nothing() {
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("bot").await;
    for order in 1..=5 {
        agent.calls(&refund(order, 1)).await;
    }
    // More rows than a search reads at once, all newer than those.
    app.database
        .run("INSERT INTO decisions (id, agent_id, status, size, search, agent_name, call)
            WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 5999)
            SELECT 'ffffffffffffffffffffffffffff' || i, agent_id, status, size, 'other', agent_name, call
            FROM n, (SELECT * FROM decisions LIMIT 1) AS first")
        .await;

    for query in ["q=refund&limit=2", "tool=refund&limit=2"] {
        let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = app
                .owner
                .get(&format!("/v1/decisions?{query}&cursor={from}"))
                .await;
            found.extend(orders(page["decisions"].as_array().unwrap()));
            cursor = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!(found, [5, 4, 3, 2, 1], "{query}");
    }
    assert_eq!(
        app.owner
            .get("/v1/decisions.jsonl?q=refund")
            .await
            .text
            .lines()
            .count(),
        5
    );
}

#[tokio::test]
async fn nobody_finds_the_record_of_an_agent_that_they_may_not_see() {
    let app = TestApp::start().await;
    let (member, hidden) = (
        app.member("member@example.org").await,
        app.bypassing_agent("hidden").await,
    );
    let own = member
        .makes_agent(json!({ "name": "own", "mode": "bypass" }))
        .await;
    let id = hidden.calls(&refund(1, 1)).await.string("/decision_id");
    own.calls(&refund(2, 1)).await;

    for query in [
        "",
        "q=refund",
        "tool=refund",
        "stage=bypass",
        "status=approved",
    ] {
        for path in ["/v1/decisions", "/v1/decisions.csv", "/v1/decisions.jsonl"] {
            let text = member
                .get(&format!("{path}?{query}"))
                .await
                .expect(200)
                .text;
            assert!(
                text.contains(&own.id) && !text.contains(&hidden.id),
                "{path}?{query}"
            );
        }
    }
    assert_eq!(
        member
            .get(&format!("/v1/decisions?agent={}", hidden.id))
            .await["decisions"],
        json!([])
    );
    member.get(&format!("/v1/decisions/{id}")).await.expect(404);
    own.get("/v1/decisions").await.expect(403);
    own.post(
        &format!("/v1/decisions/{id}/outcome"),
        json!({ "status": "failed" }),
    )
    .await
    .expect(404);
}

#[tokio::test]
async fn exported_text_is_never_a_formula() {
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("=1+1").await;
    agent
        .calls_with(
            &tool("+SUM(A1)", json!({ "a": "=2" })),
            json!({ "ref": "-2", "session": "@x" }),
        )
        .await;
    agent.calls(&shell("=cmd")).await;

    let text = app.owner.get("/v1/decisions.csv").await.text;
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(rows.len(), 2);
    assert!(rows[1].iter().any(|cell| cell == "'+SUM(A1)"));
    assert!(
        !rows
            .iter()
            .flatten()
            .any(|cell| cell.starts_with(['=', '+', '-', '@'])),
        "{text}"
    );
}
