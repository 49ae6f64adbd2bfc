//! Groups, and asks that take votes.

mod accounts;
mod groups;
mod notices;
mod pages;
mod passkeys;
mod quorum;
mod several_rules;

use serde_json::{Value, json};

use crate::support::{Response, TestAgent, TestApp, TestPerson, tool};

/// Large refunds need two people from finance, and never the agent's owner, who is in finance too.
struct Team {
    app: TestApp,
    agent: TestAgent,
    /// A member, who owns the agent. `app.owner` is the admin.
    olga: TestPerson,
    kim: TestPerson,
    dan: TestPerson,
    /// She is on call.
    noor: TestPerson,
}

impl Team {
    async fn new() -> Self {
        Self::on(TestApp::start().await).await
    }

    async fn on(app: TestApp) -> Self {
        let (olga, kim) = (
            app.member("olga@example.org").await,
            app.member("kim@example.org").await,
        );
        let (dan, noor) = (
            app.member("dan@example.org").await,
            app.member("noor@example.org").await,
        );
        for (name, members) in [
            ("finance", vec![&olga, &kim, &dan]),
            ("oncall", vec![&noor]),
        ] {
            let members = Vec::from_iter(members.iter().map(|it| &it.email));
            let group = json!({ "name": name, "members": members });
            app.owner.post("/v1/groups", group).await.expect(201);
        }
        let agent = olga.makes_agent(json!({ "name": "billing-bot" })).await;
        app.owner
            .sets_rules(&agent, rules(two_from_finance()))
            .await;
        Self {
            app,
            agent,
            olga,
            kim,
            dan,
            noor,
        }
    }

    async fn finance_is(&self, people: &[&TestPerson]) {
        let members = json!({ "members": Vec::from_iter(people.iter().map(|it| &it.email)) });
        self.app
            .owner
            .put("/v1/groups/finance", members)
            .await
            .expect(200);
    }
}

fn two_from_finance() -> Value {
    json!({
        "by": ["group:finance"], "quorum": 2, "not_owner": true,
        "remind_seconds": 300, "after": { "seconds": 900, "add": ["group:oncall"] },
    })
}

fn large_refunds(approval: Value) -> Value {
    json!({
        "name": "Large refunds", "type": "tool", "matcher": "exact", "pattern": "refund",
        "when": [{ "arg": "/cents", "op": "gte", "value": 50000 }], "approval": approval,
    })
}

fn rules(approval: Value) -> Value {
    json!({ "escalate": [large_refunds(approval)] })
}

fn refund(cents: u32) -> Value {
    let mut call = tool("refund", json!({ "cents": cents }));
    call["editable"] = true.into();
    call
}

async fn says_yes(person: &TestPerson, ask: &str) -> Response {
    person.answers(ask, json!({ "decision": "approve" })).await
}

#[track_caller]
fn voters(ask: &Response) -> Vec<&str> {
    let votes = ask["votes"]
        .as_array()
        .unwrap_or_else(|| panic!("{}", ask.text));
    votes
        .iter()
        .map(|it| it["person"].as_str().unwrap())
        .collect()
}
