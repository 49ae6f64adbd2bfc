//! Refuses a filter that a list does not know, since ignoring it would show more than was meant.

use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use utoipa::openapi::OpenApi;

use crate::domain::base::text::shorten;
use crate::service::{Error, Result, Service};

/// Each list's path, and the parameters that its description gives it.
type Lists = Arc<Vec<(String, Vec<String>)>>;

pub(super) fn refuse_unknown(router: Router<Service>, document: &OpenApi) -> Router<Service> {
    let paths = document.paths.paths.iter();
    let lists = paths
        .filter(|(path, _)| path.starts_with("/v1/") && !path.ends_with('}'))
        .filter_map(|(path, item)| {
            let parameters = serde_json::to_value(&item.get.as_ref()?.parameters).ok()?;
            let known = parameters.as_array().into_iter().flatten();
            let names = known
                .filter(|it| it["in"] == "query")
                .filter_map(|it| it["name"].as_str().map(str::to_owned));
            Some((path.clone(), names.collect()))
        });
    router.route_layer(from_fn_with_state(Lists::new(lists.collect()), check))
}

async fn check(State(lists): State<Lists>, request: Request, next: Next) -> Result<Response> {
    let route = request.extensions().get().map_or("", MatchedPath::as_str);
    if let (&Method::GET, Some(query)) = (request.method(), request.uri().query())
        // The route starts with the path of the public URL, if that has one.
        && let Some((_, known)) = lists.iter().find(|(path, _)| route.ends_with(path))
    {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            if !known.iter().any(|it| *it == name) {
                let problem = "is not a filter of this route";
                return Err(Error::invalid(shorten(&name, 60), problem));
            }
            if name == "user" {
                crate::domain::base::input::user(&value)?;
            }
        }
    }
    Ok(next.run(request).await)
}
