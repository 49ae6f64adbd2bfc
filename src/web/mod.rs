//! The pages: links, sign-in and the console.

use axum::Router;

use crate::service::Service;

pub fn router() -> Router<Service> {
    Router::new()
}
