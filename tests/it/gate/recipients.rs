//! Tests of addresses, on the arguments that real mail tools take.

use serde_json::{Value, json};

use super::{ASKS, entry, with};
use crate::support::{TestAgent, TestApp, tool};

const BOB: &str = "bob@acme.example";
const KIM: &str = "kim@acme.example";
const EVE: &str = "eve@other.example";
const RIVAL: &str = "ray@rival.example";

/// The arguments of one tool, for these addresses in `to`, `cc` and `bcc`.
type Shape = fn([&[&str]; 3]) -> Value;

fn each(addresses: &[&str], wrap: impl Fn(&str) -> Value) -> Value {
    addresses.iter().map(|it| wrap(it)).collect()
}

const SHAPES: [Shape; 8] = [
    // The Gmail MCP server, and Resend.
    |[to, cc, bcc]| json!({ "to": to, "cc": cc, "bcc": bcc, "subject": "Hi", "body": "Ask ray@rival.example", "reply_to": RIVAL }),
    // SendGrid.
    |all| {
        let [to, cc, bcc] =
            all.map(|it| each(it, |email| json!({ "email": email, "name": "A. Person" })));
        json!({
            "personalizations": [{ "to": to, "dynamic_template_data": { "destination": "Paris" } }, { "cc": cc, "bcc": bcc }],
            "from": { "email": EVE }, "reply_to_list": [{ "email": RIVAL }], "template_id": "d-1",
        })
    },
    // Microsoft Graph.
    |all| {
        let [to, cc, bcc] = all.map(|it| {
            each(
                it,
                |address| json!({ "emailAddress": { "address": address } }),
            )
        });
        json!({ "message": { "subject": "Hi", "toRecipients": to, "ccRecipients": cc, "bccRecipients": bcc }, "saveToSentItems": true })
    },
    // Amazon SES.
    |[to, cc, bcc]| {
        json!({
            "FromEmailAddress": EVE, "ReplyToAddresses": [RIVAL],
            "Destination": { "ToAddresses": to, "CcAddresses": cc, "BccAddresses": bcc },
        })
    },
    // Postmark.
    |[to, cc, bcc]| json!({ "From": EVE, "To": to.join(", "), "Cc": cc.join(","), "Bcc": bcc.join(",") }),
    // Mailjet.
    |all| {
        let [to, cc, bcc] = all.map(|it| each(it, |email| json!({ "Email": email })));
        json!({ "Messages": [{ "To": to, "Cc": cc, "Bcc": bcc, "TextPart": "Hi" }] })
    },
    // As Outlook writes them.
    |all| {
        let named = |it: &&str| format!("\"Person, A.\" <{}>; ", it.to_uppercase());
        let [to, cc, bcc] = all.map(|it| String::from_iter(it.iter().map(named)));
        json!({ "recipient_email": to, "cc_emails": cc, "bcc": bcc })
    },
    // With the copies among the headers.
    |[to, cc, bcc]| json!({ "to": to, "headers": [{ "Name": "Cc", "Value": cc.join(", ") }], "h:Bcc": bcc.join(", ") }),
];

fn mail(args: Value) -> Value {
    tool("send_email", args)
}

fn mail_when(when: Value) -> Value {
    with(entry("tool", "exact", "send_email"), "when", when)
}

fn mail_to(glob: &str) -> Value {
    mail_when(json!([{ "arg": "/to", "op": "glob", "value": glob }]))
}

async fn allowing_all_but(app: &TestApp, side: &str, rule: Value) -> TestAgent {
    let any = entry("tool", "exact", "send_email");
    app.agent_with(json!({ "allow": [any], side: [rule] }))
        .await
}

#[tokio::test]
async fn mail_to_our_own_domain_goes_in_every_shape_and_an_outsider_anywhere_asks() {
    let app = TestApp::start().await;
    let rules = json!({ "allow": [mail_to("*@acme.example")] });
    let agent = app.agent_with(rules).await;
    for shape in SHAPES {
        let inside = [
            shape([&[BOB], &[], &[]]),
            shape([&[BOB, KIM], &[KIM], &[BOB]]),
        ];
        agent.gets("approved", inside.map(mail)).await;
        let outside = [
            shape([&[EVE, BOB], &[], &[]]),
            shape([&[BOB], &[EVE], &[]]),
            shape([&[BOB], &[], &[KIM, EVE]]),
            shape([&["bob@acme.example.other.example"], &[], &[]]),
            shape([&[], &[], &[]]),
        ];
        agent.gets(ASKS, outside.map(mail)).await;
    }
}

#[tokio::test]
async fn a_rival_anywhere_is_declined_in_every_shape_and_nobody_else_is() {
    let app = TestApp::start().await;
    let agent = allowing_all_but(&app, "deny", mail_to("*@Rival.example")).await;
    for shape in SHAPES {
        let clean = shape([&[BOB], &[EVE], &[]]);
        agent.gets("approved", [mail(clean)]).await;
        let stopped = [
            shape([&[BOB, RIVAL], &[], &[]]),
            shape([&[BOB], &[], &[RIVAL]]),
        ];
        agent.gets("declined", stopped.map(mail)).await;
    }
}

#[tokio::test]
async fn one_address_is_stopped_in_its_other_spellings() {
    let app = TestApp::start().await;
    let to = |address: &str| mail(json!({ "to": address }));
    for (op, value) in [("eq", "ray@bücher.example"), ("glob", "ray@BÜCHER.example")] {
        let rule = mail_when(json!([{ "arg": "/to", "op": op, "value": value }]));
        let agent = allowing_all_but(&app, "deny", rule).await;
        let spellings = ["Ray+news@bücher.example", "ray@xn--bcher-kva.example"];
        agent.gets("declined", spellings.map(to)).await;
        agent.gets("approved", [to("kim@bücher.example")]).await;
    }
}

#[tokio::test]
async fn a_recipient_that_cannot_be_read_never_passes_and_the_reply_and_card_say_why() {
    let app = TestApp::start().await;
    let rules = json!({ "allow": [mail_to("*@acme.example")] });
    let allowing = app.agent_with(rules).await;
    let denying = allowing_all_but(&app, "deny", mail_to("*@rival.example")).await;
    let escalating = allowing_all_but(&app, "escalate", mail_to("*@rival.example")).await;
    let why =
        "The recipients could not be judged, because one in “cc” cannot be read as a mail address.";

    for cc in [
        json!("the sales team"),
        json!("eve@other.example kim@acme.example"),
        json!("kim@acme.example\r\nBcc: eve@other.example"),
        json!("\"eve@other.example\"@acme.example"),
        json!("eve%other.example@acme.example"),
        json!("\"eve@other.example,\" <kim@acme.example>"),
        json!([{ "contact_id": 7 }]),
        json!(7),
        json!(vec![KIM; 2001]),
    ] {
        let call = mail(json!({ "cc": cc, "to": BOB }));
        let declined = denying.calls(&call).await.is("declined");
        assert!(declined.string("/message").contains(why), "{cc}");
        for agent in [&allowing, &escalating] {
            let asked = agent.calls(&call).await.is(ASKS);
            assert!(asked.string("/ask/why").contains(why), "{cc}");
        }
    }
    let hidden = [
        json!({ "to": BOB, "raw": "QmNjOiBldmU=" }),
        json!({ "to": BOB, "reply_all": true }),
    ];
    allowing.gets(ASKS, hidden.map(mail)).await;

    let browser = app.browser(&app.owner).await;
    for agent in [&allowing, &escalating] {
        let link = agent.calls(&mail(json!({ "cc": "sales" }))).await.link();
        browser.open(&link).await.assert_shows(why);
    }
    let sure = mail(json!({ "cc": "sales", "to": RIVAL }));
    let declined = denying.calls(&sure).await.is("declined");
    assert!(!declined.text.contains("could not be judged"));
}

#[tokio::test]
async fn an_address_under_an_unusual_name_is_a_recipient_too_but_a_sender_is_not() {
    let app = TestApp::start().await;
    let rules = json!({ "allow": [mail_to("*@acme.example")] });
    let allowing = app.agent_with(rules).await;
    let denying = allowing_all_but(&app, "deny", mail_to("*@rival.example")).await;
    let eve = "eve@rival.example";
    let reaching = [
        json!({ "to": BOB, "emails": [eve] }),
        json!({ "to": BOB, "to2": format!("{KIM}, Eve <{eve}>") }),
        json!({ "message": { "to": BOB, "share_with": [{ "email": eve }] } }),
    ];
    allowing.gets(ASKS, reaching.clone().map(mail)).await;
    denying.gets("declined", reaching.map(mail)).await;

    let ours = [
        json!({ "to": BOB, "guests": [KIM] }),
        json!({ "to": BOB, "from": { "email": eve }, "in_reply_to": "<7@rival.example>" }),
        json!({ "to": BOB, "body": eve, "attachments": [{ "name": "logo@2x.png" }] }),
        json!({ "to": BOB, "headers": [{ "name": "Reply-To", "value": eve }] }),
    ];
    allowing.gets("approved", ours.map(mail)).await;
    allowing
        .gets(ASKS, [mail(json!({ "guests": [KIM] }))])
        .await;
}

#[tokio::test]
async fn an_argument_with_a_test_of_its_own_is_left_to_that_test() {
    let app = TestApp::start().await;
    let archive = "store@archive.example";
    let rule = mail_when(json!([
        { "arg": "/to", "op": "glob", "value": "*@acme.example" },
        { "arg": "/bcc", "op": "eq", "value": archive, "optional": true },
    ]));
    let agent = app.agent_with(json!({ "allow": [rule] })).await;

    let covered = [
        json!({ "to": BOB }),
        json!({ "to": [BOB], "bcc": [archive] }),
    ];
    agent.gets("approved", covered.map(mail)).await;
    let uncovered = [
        json!({ "to": archive }),
        json!({ "bcc": archive }),
        json!({ "to": BOB, "bcc": [archive, EVE] }),
        json!({ "to": BOB, "cc": archive }),
    ];
    agent.gets(ASKS, uncovered.map(mail)).await;
}

#[tokio::test]
async fn a_standing_yes_for_one_address_covers_no_copy_to_another() {
    let app = TestApp::start().await;
    let agent = app.agent("mailer").await;
    let ask = agent.asks(&mail(json!({ "to": BOB }))).await;
    let when = json!([{ "arg": "/to", "op": "eq", "value": BOB }]);
    let answer = json!({ "decision": "approve", "when": when });
    app.owner.answers(&ask, answer).await.expect(200);

    let again = mail(json!({ "to": BOB, "subject": "Again" }));
    agent.gets("approved", [again]).await;
    let wider = [json!({ "to": BOB, "cc": EVE }), json!({ "to": [BOB] })];
    agent.gets(ASKS, wider.map(mail)).await;
}

#[tokio::test]
async fn a_rule_against_a_tool_stops_it_on_an_mcp_server_too() {
    let app = TestApp::start().await;
    let agent = app.agent_in("bypass").await;
    let rules = json!({
        "deny": [mail_to("*@rival.example"), entry("tool", "glob", "delete_*")],
        "escalate": [entry("tool", "exact", "send_email")],
    });
    app.owner.sets_rules(&agent, rules).await;
    let of_gmail = |name, to| with(tool(name, json!({ "to": [to] })), "server", "gmail");

    let stopped = [
        of_gmail("send_email", RIVAL),
        of_gmail("send-email", RIVAL),
        of_gmail("delete_draft", BOB),
        tool("mcp__gmail__send_email", json!({ "to": RIVAL })),
    ];
    agent.gets("declined", stopped).await;
    agent.gets(ASKS, [of_gmail("send_email", BOB)]).await;
    agent
        .gets("approved", [of_gmail("draft_email", RIVAL)])
        .await;
}

#[tokio::test]
async fn adding_a_recipient_never_turns_an_ask_into_a_yes() {
    let (app, mut random) = (TestApp::start().await, fastrand::Rng::with_seed(20));
    let people = [BOB, KIM, BOB, KIM, EVE, RIVAL, "sales", "a@b@acme.example"];
    let partners = json!({ "arg": "/cc", "op": "in", "value": [EVE, KIM], "optional": true });
    let ours = json!({ "arg": "/to", "op": "glob", "value": "*@acme.example" });
    let mut decisions = std::collections::BTreeSet::new();
    for rules in [
        json!({ "allow": [mail_to("*@acme.example"), mail_to("*@other.example")] }),
        json!({ "allow": [mail_when(json!([ours, partners]))] }),
        json!({ "allow": [mail_to("*@*")], "escalate": [mail_to(KIM)], "deny": [mail_to("*@rival.example")] }),
    ] {
        let agent = app.agent_with(rules).await;
        for shape in SHAPES.repeat(3) {
            let (mut lists, mut was_stopped) = ([vec![], vec![], vec![]], false);
            for added in 0..4 {
                let list = if added == 0 { 0 } else { random.usize(..3) };
                lists[list].push(people[random.usize(..people.len())]);
                let call = mail(shape([&lists[0], &lists[1], &lists[2]]));
                let decision = app.explains(&agent, &call).await.string("/decision");
                assert!(!was_stopped || decision != "approve", "{call}");
                was_stopped = decision != "approve";
                decisions.insert(decision);
            }
        }
    }
    assert_eq!(Vec::from_iter(decisions), ["approve", "ask", "decline"]);
}
