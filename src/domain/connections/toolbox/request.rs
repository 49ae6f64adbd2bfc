//! The request that a tool makes: as a template, and as it is sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::action::names_an_action;
use super::path;
use super::template::{self, Filler};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::base::text::shorten;
use crate::domain::base::word::word_enum;
use crate::domain::call::Badge;
use crate::domain::connections::connection::{Auth, Spec};

/// With the longest credential in its query, a URL of this length still fits an HTTP request.
const MAX_URL_BYTES: usize = 32 << 10;

word_enum! {
    pub enum Method {
        Get = "GET",
        Head = "HEAD",
        Post = "POST",
        Put = "PUT",
        Patch = "PATCH",
        Delete = "DELETE",
        Options = "OPTIONS",
    }
}

word_enum! {
    /// How a body is written.
    #[derive(Default)]
    pub enum Encoding {
        #[default]
        Json = "json",
        Form = "form",
    }
}

impl Method {
    pub fn badge(self) -> Badge {
        match self {
            Self::Get => Badge::Read,
            Self::Delete => Badge::Destructive,
            _ => Badge::Write,
        }
    }

    /// Whether it replaces what was there, so that it cannot be said only to add.
    pub(crate) fn overwrites(self) -> bool {
        matches!(self, Self::Put | Self::Patch)
    }

    /// Whether it only fetches, so that a dry run may send it.
    pub(crate) fn only_fetches(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

impl Encoding {
    pub(crate) fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Form => "application/x-www-form-urlencoded",
        }
    }
}

/// A request to a vendor. In a tool, `{arg}` in the path or in a value stands for an argument.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestTemplate {
    pub method: Method,
    /// Under the connection's `base_url`.
    pub path: String,
    /// An object of strings, numbers, booleans and lists of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    #[serde(default)]
    pub encoding: Encoding,
}

/// A request exactly as it is sent, but for the credential.
#[derive(Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct VendorRequest {
    pub method: Method,
    #[schema(value_type = String)]
    pub url: Url,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    pub encoding: Encoding,
    /// The connection's fixed headers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

impl VendorRequest {
    /// Whether it is a GET or a HEAD whose address, below the base URL of `spec`, names no action.
    pub(crate) fn only_reads(&self, spec: &Spec) -> bool {
        let base = spec.base_url.path().trim_end_matches('/');
        let below = self.url.path().strip_prefix(base);
        self.method.only_fetches()
            && !spec.all_writes
            && !names_an_action(below.unwrap_or(self.url.path()), self.url.query_pairs())
    }

    /// The bytes of its URL and body.
    pub(crate) fn size(&self) -> usize {
        self.url.as_str().len() + self.body.as_ref().map_or(0, String::len)
    }

    /// Its fixed headers, a line each.
    pub(crate) fn header_lines(&self) -> String {
        let lines = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}"));
        Vec::from_iter(lines).join("\n")
    }

    /// Its method and URL.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.url)
    }
}

/// Arguments must reach no log.
impl std::fmt::Debug for VendorRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "VendorRequest({})", self.method)
    }
}

impl RequestTemplate {
    /// What its method and the fixed parts of its address say that it does.
    pub(crate) fn badge(&self) -> Badge {
        let fields = self.query.iter().flat_map(|it| it.root().fields());
        let query = fields.filter_map(|(name, value)| Some((name, value.as_str()?)));
        match self.method.badge() {
            Badge::Read if names_an_action(&self.path, query) => Badge::Write,
            badge => badge,
        }
    }

    /// This template, tidied, if it stays within the connection.
    pub(super) fn checked(mut self, spec: &Spec) -> Result<Self, Invalid> {
        let typed = input::trim(&self.path);
        let (path, inline_query) = typed.split_once('?').unwrap_or((typed, ""));
        if !inline_query.is_empty() {
            if self.query.is_some() {
                return Err(Invalid::new("path", "must not hold a query beside `query`"));
            }
            self.query = Some(query_object(inline_query)?);
        }
        self.path = path::checked(path)?;

        if let Some(query) = &self.query {
            check_pairs("query", query)?;
            if let Auth::Query { name } = &spec.auth
                && query.root().get(name).is_some()
            {
                let problem = "carries the credential, which askfirst adds";
                return Err(Invalid::new(name, problem).inside("query"));
            }
        }
        match &self.body {
            Some(body) if self.method.only_fetches() && body.text() == "{}" => self.body = None,
            Some(_) if self.method.only_fetches() => {
                let problem = format!("cannot be sent with {}", self.method);
                return Err(Invalid::new("body", problem));
            }
            Some(body) if self.encoding == Encoding::Form => check_pairs("body", body)?,
            _ => {}
        }
        Ok(self)
    }

    /// The names of the arguments that it uses.
    pub(super) fn placeholders(&self) -> impl Iterator<Item = String> {
        let values = self.query.iter().chain(&self.body);
        values
            .flat_map(|json| json.root().strings())
            .chain([self.path.as_str().into()])
            .flat_map(|text| Vec::from_iter(template::placeholders(&text).map(String::from)))
    }

    pub(super) fn fill(&self, spec: &Spec, args: &Json) -> Result<VendorRequest, Invalid> {
        self.clone().checked(spec)?.build(spec, Some(args))
    }

    /// The request as it is written, with no placeholder filled.
    pub(crate) fn written_for(self, spec: &Spec) -> Result<VendorRequest, Invalid> {
        self.checked(spec)?.build(spec, None)
    }

    fn build(&self, spec: &Spec, args: Option<&Json>) -> Result<VendorRequest, Invalid> {
        let mut filler = Filler::new(args);
        // Only the path and the query are ever set, so nothing can change the host.
        let mut url = spec.base_url.clone();
        let base = spec.base_url.path().trim_end_matches('/');
        url.set_path(&format!("{base}{}", filler.path(&self.path)?));
        if let Some(query) = &self.query {
            let pairs = filler.pairs(query.root())?;
            url.set_query(Some(pairs.as_str()).filter(|it| !it.is_empty()));
        }
        if url.as_str().len() > MAX_URL_BYTES {
            let field = if args.is_some() { "args" } else { "path" };
            let problem = format!("would make a URL of over {MAX_URL_BYTES} bytes");
            return Err(Invalid::new(field, problem));
        }
        let body = match (&self.body, self.encoding) {
            (None, _) => None,
            (Some(body), Encoding::Json) => filler.json(body.root())?,
            (Some(body), Encoding::Form) => Some(filler.pairs(body.root())?),
        };
        Ok(VendorRequest {
            method: self.method,
            url,
            body,
            encoding: self.encoding,
            headers: spec.headers.clone(),
        })
    }
}

/// A query that was written into the path, as the object that it stands for.
fn query_object(query: &str) -> Result<Json, Invalid> {
    let mut object = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        object.entry(name).or_default().push(value);
    }
    Json::of(&object).map_err(|fault| Invalid::new("path", fault))
}

fn check_pairs(field: &str, pairs: &Json) -> Result<(), Invalid> {
    if !pairs.is_object() {
        return Err(Invalid::new(field, "must be a JSON object"));
    }
    for (name, values) in pairs.root().fields() {
        let values = template::items(values);
        if values.into_iter().any(|it| template::scalar(it).is_none()) {
            let problem = "must be a string, a number, a boolean or a list of them";
            return Err(Invalid::new(shorten(&name, 100), problem).inside(field));
        }
    }
    Ok(())
}
