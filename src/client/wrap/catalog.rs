//! What the wrapped server says about its tools.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::rpc::Id;
use crate::domain::base::json::{Json, Node, mend_surrogates};
use crate::domain::base::keys::{digest, random_word};

/// A tool, as the gate is told of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Definition {
    pub description: Option<String>,
    pub annotations: Option<Json>,
    /// Changes with the description, the schemas and the annotations.
    pub version: String,
}

impl Definition {
    /// A tool that the server does not list claims nothing, and shares no yes with one that it does.
    pub(crate) fn unlisted() -> Self {
        Self {
            description: None,
            annotations: None,
            version: "unlisted".to_owned(),
        }
    }

    fn read(tool: &RawValue) -> Option<(String, Self)> {
        let tool = Json::parse(&mend_surrogates(tool.get())).ok()?;
        let field = |name| tool.root().get(name);
        let text = |name| Some(field(name)?.as_str()?.into_owned());
        let parts = ["description", "inputSchema", "outputSchema", "annotations"];
        let parts = parts.map(|name| field(name).map(Node::canonical).unwrap_or_default());
        let annotations = field("annotations").and_then(|it| Json::parse(it.text()).ok());
        let definition = Self {
            description: text("description"),
            annotations: annotations.filter(Json::is_object),
            version: digest(&parts.join("\n"))[..32].to_owned(),
        };
        Some((text("name")?, definition))
    }
}

/// One reply to `tools/list`. An error counts as an empty one.
#[derive(Debug, Default)]
pub(super) struct Page {
    pub tools: HashMap<String, Definition>,
    pub next_cursor: Option<String>,
    /// How long the server says that it stays true; until it says otherwise, if absent.
    ttl: Option<Duration>,
}

impl Page {
    fn read(result: &RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listed<'a> {
            #[serde(borrow)]
            tools: Vec<&'a RawValue>,
            next_cursor: Option<String>,
            ttl_ms: Option<f64>,
        }
        let listed: Listed<'_> = serde_json::from_str(result.get()).ok()?;
        let ttl = |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default();
        Some(Self {
            tools: listed
                .tools
                .into_iter()
                .filter_map(Definition::read)
                .collect(),
            next_cursor: listed.next_cursor,
            ttl: listed.ttl_ms.map(ttl),
        })
    }
}

/// A `tools/list` that the server has not answered yet.
#[derive(Debug)]
struct Listing {
    /// Who waits for it, if it is the wrapper's own.
    waiter: Option<oneshot::Sender<Page>>,
    /// The tools changed after it was sent, so its reply may be out of date.
    overtaken: bool,
}

#[derive(Debug)]
struct Known {
    definition: Definition,
    until: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Catalog {
    known: HashMap<String, Known>,
    listings: HashMap<Id, Listing>,
    /// In the id of each of the wrapper's own requests, and of none of the client's.
    mark: String,
    own_requests: u64,
}

impl Catalog {
    pub fn new() -> Self {
        Self {
            known: HashMap::new(),
            listings: HashMap::new(),
            mark: format!("askfirst-{}", &random_word()[..16]),
            own_requests: 0,
        }
    }

    pub fn get(&self, tool: &str) -> Option<Definition> {
        let known = self.known.get(tool)?;
        let is_fresh = known.until.is_none_or(|until| Instant::now() < until);
        is_fresh.then(|| known.definition.clone())
    }

    pub(crate) fn tools_changed(&mut self) {
        self.known.clear();
        for listing in self.listings.values_mut() {
            listing.overtaken = true;
        }
    }

    pub fn client_lists(&mut self, id: Id) {
        self.expect(id, None);
    }

    /// The id for a listing of the wrapper's own, and where its reply will arrive.
    pub(crate) fn wrapper_lists(&mut self) -> (Id, oneshot::Receiver<Page>) {
        self.own_requests += 1;
        let id = Id::of(&format!("{}-{}", self.mark, self.own_requests));
        let (waiter, page) = oneshot::channel();
        self.expect(id.clone(), Some(waiter));
        (id, page)
    }

    fn expect(&mut self, id: Id, waiter: Option<oneshot::Sender<Page>>) {
        let overtaken = false;
        self.listings.insert(id, Listing { waiter, overtaken });
    }

    pub(crate) fn is_own(&self, id: &Id) -> bool {
        id.contains(&self.mark)
    }

    /// Learns from the reply to `id`, if that was a listing.
    pub(crate) fn replied(&mut self, id: &Id, result: Option<&RawValue>) {
        let Some(listing) = self.listings.remove(id) else {
            return;
        };
        let page = result.and_then(Page::read).unwrap_or_default();
        if !listing.overtaken {
            let until = page.ttl.and_then(|ttl| Instant::now().checked_add(ttl));
            for (name, definition) in page.tools.clone() {
                self.known.insert(name, Known { definition, until });
            }
        }
        if let Some(waiter) = listing.waiter {
            // The call that wanted it may have been cancelled.
            let _ = waiter.send(page);
        }
    }
}
