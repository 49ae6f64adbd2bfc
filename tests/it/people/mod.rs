//! Roles, tokens, invitations, removal and single sign-on.

mod auditors;
mod bypass;
mod fleet;
mod invitations;
pub mod issuer;
mod leaving;
mod oidc;
mod removal;
mod routes;
mod suspension;
mod tokens;

use serde_json::{Value, json};

use crate::support::{Caller, Response, TestApp, TestPerson, tool};

fn refund(amount: u32) -> Value {
    tool("refund", json!({ "amount": amount }))
}

fn path_of(person: &TestPerson) -> String {
    format!("/v1/people/{}", person.email)
}

/// The server's first admin changes `person`.
async fn change(app: &TestApp, person: &TestPerson, changes: Value) -> Response {
    app.owner.patch(&path_of(person), changes).await
}

/// The console's page for `person`.
async fn page_of(app: &TestApp, person: &TestPerson) -> String {
    let id = app.owner.get(&path_of(person)).await.string("/id");
    format!("/settings/people/{id}")
}

pub async fn auditor(app: &TestApp) -> TestPerson {
    let person = app.member("auditor@example.org").await;
    change(app, &person, json!({ "role": "auditor" }))
        .await
        .expect(200);
    person
}

/// The holder of a token that `maker` makes from `fields`, and the reply that gave it.
pub async fn token(maker: &Caller, mut fields: Value) -> (Caller, Response) {
    fields["name"] = json!("script");
    let made = maker.post("/v1/tokens", fields).await.expect(201);
    (Caller::new(&maker.url, &made.string("/token")), made)
}

async fn add_groups(app: &TestApp, names: &[&str]) {
    for name in names {
        app.owner
            .post("/v1/groups", json!({ "name": name }))
            .await
            .expect(201);
    }
}

/// The log, as `person` may export it.
async fn activity(person: &TestPerson) -> String {
    person.get("/v1/activity.jsonl").await.expect(200).text
}

/// Rules by which a refund takes two votes from `by`.
fn two_votes_from(by: &[&str]) -> Value {
    let approval = json!({ "by": by, "quorum": 2 });
    json!({ "escalate": [{ "type": "tool", "matcher": "exact", "pattern": "refund", "approval": approval }] })
}
