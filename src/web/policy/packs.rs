//! The entries of a pack, for reading.

use askama::Template;
use axum::Router;
use axum::routing::get;

use crate::domain::policy::Pack;
use crate::domain::policy::rules::{Entry, Matcher};
use crate::service::Service;
use crate::web::base::words::count;
use crate::web::base::{PageContext, Path, Reply, Visitor, render};

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/agents/packs/{name}", get(show))
}

#[derive(Template)]
#[template(path = "policy/pack.html")]
struct PackPage<'a> {
    context: &'a PageContext,
    pack: Pack,
}

impl PackPage<'_> {
    /// The entries that share a name, with the word and tone of what they do.
    fn groups(&self) -> Vec<(&'static str, &'static str, &'static [Entry])> {
        let rules = self.pack.rules();
        let sides = [
            ("Declines", "bad", &rules.deny),
            ("Asks", "warn", &rules.escalate),
            ("Approves", "good", &rules.allow),
        ];
        let groups = sides.into_iter().flat_map(|(word, tone, set)| {
            let groups = set.entries().chunk_by(|one, next| one.name == next.name);
            groups.map(move |entries| (word, tone, entries))
        });
        groups.collect()
    }
}

fn in_short(entry: &Entry) -> String {
    match (entry.matcher, entry.flags.is_empty()) {
        (Matcher::Prefix, true) => format!("{} …", entry.pattern),
        (Matcher::Prefix, false) => {
            format!("{} … with {}", entry.pattern, entry.flags.join(" or "))
        }
        _ => entry.to_string(),
    }
}

async fn show(visitor: Visitor, Path(pack): Path<Pack>) -> Reply {
    let context = &visitor.context;
    render(&PackPage { context, pack })
}
