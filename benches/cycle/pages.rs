//! The size and time of every page of the console, in a small company and a large one.
//!
//! The pages are found by following links, so a new one is measured without being listed here.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use regex::Regex;
use serde_json::{Value, json};

use crate::Sizes;
use crate::load::Site;
use crate::report::{figure, median, millis};
use crate::rig::{Client, OWNER, PASSWORD};

/// The small company has this many agents, people and rules, which fills the first page of each list.
const FEW: usize = 60;
/// The samples in one turn of each company.
const TURN: usize = 5;

/// Addresses that no link leads to. Each search finds one row in both companies, so it must look at all.
const TYPED: [&str; 6] = [
    "/pending?for_me=true",
    "/agents?q=laptop-0",
    "/agents/rules?q=refund",
    "/settings/people?q=person-1@",
    "/settings/groups?group=staff",
    "/settings/groups/delete?name=staff",
];
const OF_THE_API: [&str; 3] = [
    "/v1/agents?limit=50",
    "/v1/agents",
    "/v1/asks?state=open&for_me=true",
];

struct Company {
    browser: Client,
    script: Client,
    /// One address of each form, such as `/agents/ID/rules`.
    pages: BTreeMap<String, String>,
    _site: Site,
}

pub async fn compare(sizes: &Sizes) {
    let (agents, people, rules) = (sizes.agents, sizes.agents / 2, sizes.agents * 5);
    let mut small = Company::new(FEW, FEW, FEW).await;
    let mut large = Company::new(agents, people, rules).await;
    println!("  small: {FEW} agents, people and rules; large: {agents}, {people} and {rules}");
    println!(
        "  {:<42}{:>10}{:>10}{:>10}{:>10}{:>7}",
        "", "small KB", "large KB", "small ms", "large ms", "times"
    );
    let (mut largest, mut over_twice) = (0.0_f64, 0);
    let pages = Vec::from_iter(large.pages.keys().cloned());
    let in_both = Vec::from_iter(pages.iter().filter(|it| small.pages.contains_key(*it)));
    for form in in_both.into_iter().map(String::as_str).chain(OF_THE_API) {
        let (mut samples, mut kilobytes) = ([const { Vec::new() }; 2], [0.0; 2]);
        for _ in 0..sizes.rounds {
            for (at, company) in [&mut small, &mut large].into_iter().enumerate() {
                for _ in 0..TURN {
                    let start = Instant::now();
                    kilobytes[at] = company.get(form).await as f64 / 1000.0;
                    samples[at].push(millis(start.elapsed()));
                }
            }
        }
        let ([few, many], [before, after]) = (samples.map(|it| median(&it)), kilobytes);
        let times = many / few;
        println!("  {form:<42}{before:>10.1}{after:>10.1}{few:>10.2}{many:>10.2}{times:>7.1}");
        if !OF_THE_API.contains(&form) {
            largest = largest.max(after);
            over_twice += u32::from(times > 2.0);
        }
    }
    figure("the largest page", largest, "KB");
    figure("pages that take over twice as long", over_twice.into(), "");
}

/// Rules for `count` tools, and one by which a refund takes two of the staff.
fn rules_for(count: usize) -> String {
    let entry = |tool: String| json!({ "type": "tool", "matcher": "exact", "pattern": tool });
    let mut refund = entry("refund".to_owned());
    refund["approval"] = json!({ "by": ["group:staff"], "quorum": 2 });
    let allow = Value::from_iter((1..count).map(|it| entry(format!("tool_{it}"))));
    json!({ "allow": allow, "escalate": [refund] }).to_string()
}

/// Runs `sql` while the server is stopped.
fn write(site: &mut Site, sql: &str) {
    site.server.kill();
    let connection = rusqlite::Connection::open(site.server.sqlite_file()).unwrap();
    connection.execute_batch(sql).unwrap();
    connection.close().unwrap();
    site.server.start();
}

impl Company {
    /// The rules for all agents, and those of the first agent, each number `rules`.
    async fn new(agents: usize, people: usize, rules: usize) -> Self {
        let mut site = Site::start(None);
        // Adding a person by the command hashes a password, which is slow on purpose.
        let staff = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {people})
             INSERT INTO people (id, email, password_hash, admin, created_at)
             SELECT printf('%032x', n), 'person-' || n || '@example.org', '', 0, 0 FROM numbers;
             INSERT INTO person_groups (name, created_at) VALUES ('staff', 0);
             INSERT INTO group_members (group_name, person_id) SELECT 'staff', id FROM people"
        );
        write(&mut site, &staff);
        let mut script = site.person_at(&site.server);
        script.must("PUT /v1/rules", &rules_for(rules)).await;
        let mut ids = Vec::new();
        for number in 0..agents {
            let (id, key) = script.makes_agent(&format!("laptop-{number}")).await;
            let mut agent = Client::new(&site.server.address, &key);
            // Both companies have as many open asks, whose cost the part `inbox` measures.
            let tools = ["tool_1", "refund"].into_iter();
            for tool in tools.take(if number < FEW { 2 } else { 1 }) {
                let call = json!({ "kind": "tool", "tool": tool, "args": {}, "wait": 0 });
                agent.must("POST /v1/asks", &call.to_string()).await;
            }
            ids.push(id);
        }
        let own_rules = format!("PUT /v1/agents/{}/rules", ids[0]);
        for count in [rules - 1, rules] {
            script.must(&own_rules, &rules_for(count)).await;
        }
        let shared_out = format!(
            "UPDATE agents SET owner_id = printf('%032x', 1 + rowid % {people});
             UPDATE agent_keys SET made_by = (SELECT owner_id FROM agents WHERE agents.id = agent_id)"
        );
        write(&mut site, &shared_out);

        let signed_in = Client::sign_in(&site.server.address, OWNER, PASSWORD).await;
        let mut browser = Client::with_cookies(&site.server.address, &signed_in.cookies);
        let first = [
            format!("/agents/{}", ids[0]),
            format!("/agents/{}/rules", ids[0]),
            format!("/agents/{}/rules/history", ids[0]),
            format!("/settings/people/{:032x}", 2),
        ];
        Self {
            pages: find_pages(&mut browser, first).await,
            browser,
            script: site.person_at(&site.server),
            _site: site,
        }
    }

    /// Gives the size of the page that has this form of address, or of the API's reply.
    async fn get(&mut self, form: &str) -> usize {
        let reply = match self.pages.get(form) {
            Some(address) => self.browser.must(&format!("GET {address}"), "").await,
            None => self.script.must(&format!("GET {form}"), "").await,
        };
        reply.body.len()
    }
}

/// The `first` pages, and every other that a link or a button leads to.
async fn find_pages(browser: &mut Client, first: [String; 4]) -> BTreeMap<String, String> {
    let link = Regex::new(r##"(?:<a [^>]*href|method="get" action)="(/[^"#?.]*)["#?]"##).unwrap();
    let id = Regex::new("[0-9a-f]{32}").unwrap();
    let mut ahead = VecDeque::from_iter(first.into_iter().chain(TYPED.map(str::to_owned)));
    let mut pages = BTreeMap::new();
    while let Some(address) = ahead.pop_front() {
        let form = id.replace_all(&address, "ID").into_owned();
        if pages.contains_key(&form) {
            continue;
        }
        let page = browser
            .send(&format!("GET {address}"), "", "")
            .await
            .unwrap();
        if page.code == 200 {
            ahead.extend(link.captures_iter(&page.body).map(|it| it[1].to_owned()));
            pages.insert(form, address);
        }
    }
    pages
}
