//! What a receipt adds to a pickup. Calls with and without an audience take turns, so that the
//! disk's moods weigh on both alike.

use std::time::Instant;

use crate::Sizes;
use crate::load::{Pair, Site, approve};
use crate::report::{figure, median, millis};

const WARM_UP: usize = 20;

pub async fn measure(sizes: &Sizes) {
    let site = Site::start(None);
    let mut pair = site.pair().await;
    let (mut plain, mut signed) = (Vec::new(), Vec::new());
    for order in 0..WARM_UP + sizes.wakes {
        plain.push(pickup(&mut pair, order, false).await);
        signed.push(pickup(&mut pair, order, true).await);
    }
    let (plain, signed) = (median(&plain[WARM_UP..]), median(&signed[WARM_UP..]));
    figure("median pickup with no audience", plain, "ms");
    figure("median pickup with a receipt", signed, "ms");
    figure("what a receipt adds", signed - plain, "ms");
}

/// Asks and approves, and gives the milliseconds that picking the yes up takes.
async fn pickup(pair: &mut Pair, order: usize, has_audience: bool) -> f64 {
    let mut call = serde_json::json!({
        "kind": "tool", "tool": "refund", "args": { "order": order, "cents": 700 }, "user": "acme:ann", "wait": 0,
    });
    if has_audience {
        call["audience"] = "payments".into();
    }
    let call = call.to_string();
    let asked = pair.agent.must("POST /v1/asks", &call).await.json();
    approve(&mut pair.person, asked["ask"]["id"].as_str().unwrap()).await;
    let start = Instant::now();
    let reply = pair.agent.must("POST /v1/asks", &call).await;
    let took = millis(start.elapsed());
    let reply = reply.json();
    assert_eq!(reply["status"], "approved");
    assert_eq!(reply["receipt"].is_string(), has_audience);
    took
}
