//! Limits the memory that large request bodies and replies take together, and each client's share of it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::Method;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use crate::domain::base::id::{AgentId, PersonId, TokenId};
use crate::service::{Claim, Error, FairSemaphore, Holder, Result, SMALL};
use crate::wire::Limits;

/// How long a request waits for its own client's earlier ones.
const PATIENCE: Duration = Duration::from_secs(2);
/// The room for the large bodies of all who are not signed in, in KiB. It is no part of the others'.
const STRANGERS_ROOM: usize = 4 << 10;
/// How many replies to one client's reads are made at once. A reply's size is known only once it is made.
const READS_AT_ONCE: usize = 6;
/// What an export counts as, in bytes. It holds one page at a time.
const EXPORT_BYTES: usize = 2 << 20;

/// Who sent a request.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Client {
    Agent(AgentId),
    Person(PersonId),
    Pass(TokenId),
}

/// The room that one server has for large bodies and replies, in KiB.
#[derive(Clone)]
pub struct BodyBudget(Arc<Rooms>);

struct Rooms {
    /// Here and in the next, `None` is whoever is not signed in.
    bodies: FairSemaphore<Option<Client>>,
    strangers_bodies: FairSemaphore<Option<Client>>,
    /// A client has one share for its reads (`true`) and one for its writes, so unread pages stop no answer.
    replies: FairSemaphore<(Client, bool)>,
    reads: FairSemaphore<Client>,
    limits: Limits,
}

/// One request's claim on that room. The server puts it among the request's extensions, and keeps
/// a clone until the reply is made, since what was read from a body lives that long.
#[derive(Clone)]
pub struct Ticket(Arc<Held>);

struct Held {
    rooms: Arc<Rooms>,
    client: OnceLock<Client>,
    body: OnceLock<Claim>,
    /// A read's turn, and until when its reply may wait for the client's share.
    turn: Mutex<Option<(Claim, Instant)>>,
}

/// A reply's bytes, which keep their claim until the last of them is written to the socket.
struct Unsent<C> {
    bytes: Bytes,
    _claim: C,
}

/// Marks a reply that has been counted, since a door may do that before the server does.
#[derive(Clone)]
struct Counted;

impl<C> AsRef<[u8]> for Unsent<C> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Client {
    /// [Admits](Ticket::admit) its request. One that the server sends to itself has no ticket.
    pub(super) async fn admit(self, request: &Parts) -> Result<()> {
        match request.extensions.get::<Ticket>() {
            Some(ticket) => ticket.admit(self, &request.method).await,
            None => Ok(()),
        }
    }
}

impl BodyBudget {
    pub fn new(limits: Limits) -> Self {
        let [size, share] = [limits.buffered_bytes, limits.agent_buffered_bytes].map(kibibytes);
        Self(Arc::new(Rooms {
            bodies: FairSemaphore::new(size, share),
            strangers_bodies: FairSemaphore::new(STRANGERS_ROOM, STRANGERS_ROOM),
            replies: FairSemaphore::new(size, share),
            reads: FairSemaphore::new(FairSemaphore::LARGEST, READS_AT_ONCE),
            limits,
        }))
    }

    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(Arc::new(Held {
            rooms: self.0.clone(),
            client: OnceLock::new(),
            body: OnceLock::new(),
            turn: Mutex::default(),
        }))
    }
}

impl Rooms {
    fn patience(&self) -> Duration {
        PATIENCE.min(self.limits.client_timeout)
    }

    /// Waits until `deadline` for the holder's share, and then for as long as a client may stall.
    async fn claim<K: std::hash::Hash + Eq>(
        &self,
        room: &FairSemaphore<K>,
        holder: K,
        bytes: usize,
        deadline: Instant,
    ) -> Result<Claim> {
        let amount = kibibytes(bytes);
        let share = timeout_at(deadline, room.claim_share(holder, amount)).await;
        let entering = room.enter(share.map_err(|_| self.share_is_spent())?, amount);
        let entered = timeout(self.limits.client_timeout, entering).await;
        entered.map_err(|_| self.room_is_full())
    }

    fn room_is_full(&self) -> Error {
        too_much("", self.limits.buffered_bytes, "--max-buffered-bytes")
    }

    fn share_is_spent(&self) -> Error {
        let limit = self.limits.agent_buffered_bytes;
        match limit < self.limits.buffered_bytes {
            true => too_much("this caller's ", limit, "--max-agent-buffered-bytes"),
            false => self.room_is_full(),
        }
    }
}

fn too_much(whose: &str, limit: usize, setting: &str) -> Error {
    Error::TooMany {
        message: format!(
            "The server is already holding up to {limit} bytes of {whose}large requests or unread \
             replies (the limit is {setting}). Try again shortly."
        ),
        retry_after: Duration::from_secs(5),
    }
}

impl Ticket {
    /// From here on the request uses this client's shares. A read waits for its turn, and a write
    /// until the client has read the replies to its earlier ones.
    pub(crate) async fn admit(&self, client: Client, method: &Method) -> Result<()> {
        if self.0.client.set(client).is_err() {
            return Ok(());
        }
        let (rooms, writes) = (&self.0.rooms, (client, false));
        if method.is_safe() {
            let deadline = Instant::now() + rooms.patience();
            let turn = Box::pin(rooms.reads.claim_share(client, 1)).await;
            *self.0.turn.lock() = Some((turn, deadline));
        } else if rooms.replies.is_share_spent(&writes) {
            let freed = timeout(rooms.patience(), rooms.replies.claim_share(writes, 1));
            Box::pin(freed).await.map_err(|_| rooms.share_is_spent())?;
        }
        Ok(())
    }

    /// A read that is going to be held must call this, or it would keep others waiting.
    pub(crate) fn end_turn(&self) {
        self.take_turn();
    }

    fn take_turn(&self) -> Option<(Claim, Instant)> {
        let mut turn = self.0.turn.lock();
        turn.take()
    }

    pub(crate) fn holder(&self) -> Holder {
        match self.0.client.get() {
            Some(Client::Agent(agent)) => Some(*agent),
            Some(Client::Person(_) | Client::Pass(_)) | None => None,
        }
    }

    /// Waits its turn for room. Meanwhile nothing is read, so the body stays with the client.
    async fn claim(&self, bytes: usize) -> Result<()> {
        let (rooms, client) = (&self.0.rooms, self.0.client.get().copied());
        let room = match client {
            Some(Client::Agent(_) | Client::Person(_)) => &rooms.bodies,
            // Anyone who can sign up to an application may hold any number of passes.
            Some(Client::Pass(_)) | None => &rooms.strangers_bodies,
        };
        let deadline = Instant::now() + rooms.patience();
        let claim = rooms.claim(room, client, bytes, deadline).await?;
        self.0.body.get_or_init(|| claim);
        Ok(())
    }

    async fn count_reply(&self, is_read: bool, mut response: Response) -> Result<Response> {
        let (rooms, turn) = (self.0.rooms.clone(), self.take_turn());
        let is_export = response.headers().contains_key(CONTENT_DISPOSITION);
        let size = match response.body().size_hint().exact() {
            None if is_export => EXPORT_BYTES,
            exact => exact.unwrap_or(0) as usize,
        };
        // The large replies that a stranger can get are all made once, and shared.
        let Some(&client) = self.0.client.get().filter(|_| size > SMALL) else {
            return Ok(response);
        };
        if response.extensions_mut().insert(Counted).is_some() {
            return Ok(response);
        }
        if !is_read {
            // It may hold the only yes, so it is never refused. The client's next write waits instead.
            let claiming =
                async move { rooms.replies.claim((client, false), kibibytes(size)).await };
            return keep_until_sent(response, AbortOnDropHandle::new(tokio::spawn(claiming))).await;
        }
        // Only a reply that has a turn may wait, so that few of them do.
        let deadline = turn.as_ref().map_or_else(Instant::now, |it| it.1);
        let claim = rooms.claim(&rooms.replies, (client, true), size, deadline);
        keep_until_sent(response, claim.await?).await
    }
}

/// The layer that counts a large reply against its client's share, until the client has read it.
pub(crate) async fn limit_reply(request: Request, next: Next) -> Response {
    let ticket = request.extensions().get::<Ticket>().cloned();
    let is_read = request.method().is_safe();
    let response = next.run(request).await;
    match ticket {
        Some(ticket) => Box::pin(ticket.count_reply(is_read, response))
            .await
            .into_response(),
        None => response,
    }
}

async fn keep_until_sent(response: Response, claim: impl Send + 'static) -> Result<Response> {
    let (head, body) = response.into_parts();
    let body = match body.size_hint().exact() {
        Some(_) => {
            let bytes = to_bytes(body, usize::MAX).await;
            Body::from(Bytes::from_owner(Unsent {
                bytes: bytes.map_err(|error| Error::Internal(error.into()))?,
                _claim: claim,
            }))
        }
        None => Body::from_stream(body.into_data_stream().map(move |chunk| {
            let _kept = &claim;
            chunk
        })),
    };
    Ok(Response::from_parts(head, body))
}

fn kibibytes(bytes: usize) -> usize {
    bytes.div_ceil(1024)
}

/// Reads a whole body of at most `limit` bytes, from a client that keeps up.
pub async fn read_body(request: Request, limit: usize) -> Result<Bytes> {
    let length = request.headers().get(CONTENT_LENGTH);
    let length = length.and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    // A client that is still sending may never read a refusal, so some excess is read and dropped.
    let patience = limit.saturating_mul(4).max(16 << 20);
    if length.is_some_and(|length| length > patience) {
        return Err(Error::TooLarge(limit));
    }
    // A request that the server sends to itself has no ticket.
    let mut ticket = request.extensions().get::<Ticket>().cloned();
    let limits = ticket
        .as_ref()
        .map_or(Limits::DEFAULT, |it| it.0.rooms.limits);
    let mut deadline = Instant::now() + limits.client_timeout * 2;
    let mut chunks = request.into_body().into_data_stream();
    let (mut body, mut size) = (Ok(Vec::new()), 0_usize);
    while size <= patience
        && let Some(chunk) = timeout_at(deadline, chunks.next())
            .await
            .map_err(|_| Error::TooSlow)?
    {
        let chunk = chunk.map_err(|_| Error::Malformed("The body was cut short.".to_owned()))?;
        size += chunk.len();
        if length.unwrap_or(size) > limit {
            body = Err(Error::TooLarge(limit));
        } else if let Some(ticket) = ticket.take_if(|_| size > SMALL) {
            let queued = Instant::now();
            body = Box::pin(ticket.claim(length.unwrap_or(limit)))
                .await
                .and(body);
            deadline += queued.elapsed();
            if let Ok(body) = &mut body {
                body.reserve_exact(length.unwrap_or(0).saturating_sub(body.len()));
            }
        }
        if let Ok(body) = &mut body {
            body.extend_from_slice(&chunk);
        }
    }
    body.map(Bytes::from)
}
