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
async fn one_search_takes_words_in_any_order_and_whole_words_in_quotes() {
    let app = TestApp::start().await;
    let (agent, other) = (app.agent("Ärzte-bot").await, app.agent("deployer").await);
    let charge = |order, customer| tool("refund", json!({ "for": customer, "order": order }));
    let calls = [
        (
            &agent,
            charge(1042, "cus_4711"),
            json!({ "user": "acme:Zoë" }),
        ),
        (
            &agent,
            charge(2, "cus_47110"),
            json!({ "session": "Night-7" }),
        ),
        (&other, shell("git push origin main"), json!({})),
    ];
    let mut asks = Vec::new();
    for (agent, call, more) in &calls {
        asks.push(agent.calls_with(call, more.clone()).await.ask_id());
    }
    let searches: [(&str, &[usize]); 14] = [
        ("refund 1042", &[0]),
        ("1042 REFUND", &[0]),
        ("order: 1042", &[0]),
        ("push main", &[2]),
        ("refund main", &[]),
        ("cus_4711", &[1, 0]),
        ("\"cus_4711\"", &[0]),
        ("“cus_4711” refund", &[0]),
        ("\"cus_4711", &[1, 0]),
        ("\"push origin\"", &[2]),
        ("\"push main\"", &[]),
        ("ärzte", &[1, 0]),
        ("night-7 refund", &[1]),
        ("ACME:ZOË", &[0]),
    ];
    let browser = app.browser(&app.owner).await;
    let query = |q: &str| String::from_iter(url::form_urlencoded::byte_serialize(q.as_bytes()));
    let meant = |places: &[usize]| Vec::from_iter(places.iter().map(|at| asks[*at].clone()));
    for (q, places) in searches {
        let inbox = browser.open(&format!("/pending?q={}", query(q))).await;
        assert_eq!(
            inbox.attributes(".asks li", "data-ask"),
            meant(places),
            "{q}"
        );
    }
    let renamed = json!({ "name": "shipper" });
    app.owner.patch(&other.path(""), renamed).await.expect(200);
    let found = app.owner.get("/v1/asks?q=shipper").await;
    assert_eq!(found.string("/asks/0/id"), asks[2]);

    let mut decision = String::new();
    for ((agent, call, more), ask) in calls.iter().zip(&asks) {
        app.owner.approves_once(ask).await;
        decision = agent
            .calls_with(call, more.clone())
            .await
            .string("/decision_id");
    }
    let report = json!({ "status": "failed", "note": "Rejected upstream, token=Teal9otterX" });
    let path = format!("/v1/decisions/{decision}/outcome");
    other.post(&path, report).await.expect(200);
    let outcomes: [(&str, &[usize]); 2] = [("upstream push", &[2]), ("teal9", &[])];
    for (q, places) in searches.into_iter().chain(outcomes) {
        let found = app.decisions(&format!("q={}", query(q))).await;
        let found = Vec::from_iter(found.iter().map(|it| it["ask_id"].as_str().unwrap()));
        assert_eq!(found, meant(places), "{q}");
    }
}

#[tokio::test]
async fn whole_words_are_found_behind_any_number_of_near_misses() {
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("bot").await;
    agent.calls(&refund(4711, 1)).await;
    app.database
        .run("INSERT INTO decisions (id, agent_id, status, size, search, agent_name, call)
            WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 1450)
            SELECT 'ffffffffffffffffffffffffffff' || i, agent_id, status, size, 'order 47110', agent_name, call
            FROM n, (SELECT * FROM decisions LIMIT 1) AS first")
        .await;
    let export = app.owner.get("/v1/decisions.jsonl?q=%224711%22").await;
    assert_eq!(export.text.lines().count(), 1);
}

#[tokio::test]
async fn a_match_late_in_a_long_call_is_found_and_the_page_says_how_far_it_looks() {
    let app = TestApp::start().await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    let long = "word ".repeat(8_000) + "needle";
    for call in [tool("write", json!({ "text": long })), shell(&long)] {
        agent.calls(&call).await.is("approved");
        app.owner.approves_once(&asker.asks(&call).await).await;
        asker.calls(&call).await.is("approved");
    }
    assert_eq!(app.decisions("q=needle").await.len(), 4);
    let browser = app.browser(&app.owner).await;
    for page in ["/history?q=other", "/pending?q=other"] {
        let page = browser.open(page).await;
        page.assert_shows("reads about 64 KB of each call");
    }
}

#[tokio::test]
async fn a_call_is_found_under_the_day_it_was_asked_and_the_day_it_was_picked_up() {
    let database = crate::support::Database::fresh().await;
    // Friday 8 January 2027, 12:00 UTC.
    let mut app = TestApp::on(database, 1_799_409_600_000, |_| {}).await;
    app.owner = app.admin("owner@example.org").await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    agent.calls(&refund(1, 1)).await;
    for order in [2, 3] {
        let week = json!({ "ttl": 604_800 });
        let ask = asker.calls_with(&refund(order, 1), week).await.ask_id();
        app.owner.approves_once(&ask).await;
    }
    app.advance(DAY * 3).await;
    for order in [2, 3] {
        asker.calls(&refund(order, 1)).await.is("approved");
    }
    agent.calls(&refund(4, 1)).await;

    let friday = "since=2027-01-08&until=2027-01-08";
    for (query, found) in [
        (friday.to_owned(), vec![3, 2, 1]),
        (format!("{friday}&q=asker"), vec![3, 2]),
        (format!("{friday}&agent={}", agent.id), vec![1]),
        (format!("{friday}&after=0"), vec![1, 2, 3]),
        ("until=2027-01-08".into(), vec![3, 2, 1]),
        ("since=2027-01-09&until=2027-01-10".into(), vec![]),
        ("since=2027-01-11&until=2027-01-11".into(), vec![4, 3, 2]),
    ] {
        assert_eq!(orders(&app.decisions(&query).await), found, "{query}");
    }
    let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(from) = cursor {
        let path = format!("/v1/decisions?{friday}&limit=1&cursor={from}");
        let page = app.owner.get(&path).await;
        found.extend(orders(page["decisions"].as_array().unwrap()));
        cursor = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!(found, [3, 2, 1]);
    let browser = app.browser(&app.owner).await;
    let page = browser.open(&format!("/history?{friday}")).await;
    assert_eq!(page.texts(".log .hint time").len(), 2);
}

#[tokio::test]
async fn a_csv_opens_in_a_spreadsheet_and_says_which_pack_decided_and_when_a_person_did() {
    let app = TestApp::start().await;
    let agent = app.agent("Zoë").await;
    let packs = json!({ "packs": ["coding"] });
    app.owner.sets_rules(&agent, packs).await;
    let mut test = shell("cargo test");
    (test["cwd"], test["project"]) = (json!("/srv/app"), json!("/srv/app"));
    agent.calls(&test).await.is("approved");
    app.owner
        .approves_once(&agent.asks(&refund(1, 1)).await)
        .await;
    agent.calls(&refund(1, 1)).await.is("approved");

    let browser = app.browser(&app.owner).await;
    let reply = browser
        .send(reqwest::Method::GET, "/history.csv", None)
        .await;
    let bytes = reply.bytes().await.unwrap();
    assert!(bytes.starts_with(b"\xef\xbb\xbf\"id\""));
    let rows: Vec<std::collections::HashMap<String, String>> = csv::Reader::from_reader(&bytes[..])
        .into_deserialize()
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        (&*rows[1]["agent_name"], &*rows[1]["pack"]),
        ("Zoë", "coding")
    );
    assert!(rows[0]["asked_at"].starts_with("20") && rows[0]["answered_at"].starts_with("20"));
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
