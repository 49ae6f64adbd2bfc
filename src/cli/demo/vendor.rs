//! A small vendor on a loopback port: a list of tickets behind a key that can be changed.

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Json, Response};
use axum::routing::get;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::domain::base::keys::random;
use crate::http::extract::bearer;

pub(super) const VENDOR: &str = "helpdesk";
pub(super) const NAME: &str = "Sample Helpdesk";

#[derive(Clone)]
pub struct SampleVendor {
    /// With its port.
    pub host: String,
    records: Arc<Mutex<Records>>,
}

#[derive(Default)]
struct Records {
    key: String,
    tickets: Vec<Ticket>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Ticket {
    #[serde(skip_deserializing)]
    id: usize,
    title: String,
    priority: Option<String>,
}

impl SampleVendor {
    pub async fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let host = listener.local_addr()?.to_string();
        let sample = Self {
            host,
            records: Arc::default(),
        };
        sample.change_key();
        let routes = Router::new()
            .route("/api/tickets", get(list_tickets).post(create_ticket))
            .route_layer(from_fn_with_state(sample.clone(), check_key))
            .with_state(sample.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(sample)
    }

    fn key(&self) -> String {
        self.records.lock().key.clone()
    }

    pub(crate) fn key_in_words(&self) -> String {
        format!("The key for {NAME} is {}", self.key())
    }

    pub(crate) fn change_key(&self) {
        self.records.lock().key = format!("{VENDOR}-{}", hex::encode(random::<4>()));
    }
}

async fn check_key(State(vendor): State<SampleVendor>, request: Request, next: Next) -> Response {
    match bearer(request.headers()).is_ok_and(|key| key == vendor.key()) {
        true => next.run(request).await,
        false => (StatusCode::UNAUTHORIZED, "This key is not valid.").into_response(),
    }
}

async fn list_tickets(State(vendor): State<SampleVendor>) -> Json<Vec<Ticket>> {
    Json(vendor.records.lock().tickets.clone())
}

async fn create_ticket(
    State(vendor): State<SampleVendor>,
    Json(mut ticket): Json<Ticket>,
) -> (StatusCode, Json<Ticket>) {
    let tickets = &mut vendor.records.lock().tickets;
    ticket.id = tickets.len() + 1;
    tickets.push(ticket.clone());
    (StatusCode::CREATED, Json(ticket))
}
