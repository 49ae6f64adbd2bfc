//! Gathers what many callers want at the same time, so that one statement serves them all.

use std::sync::Arc;
use std::time::Duration;

use sqlx::PgPool;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::timeout;

use super::link::Link;
use crate::store::{Result, StoreError};

/// While one waits for its reply, the other is gathering.
pub(super) const CONNECTIONS: u32 = 2;
/// The pool pings a connection as it comes back, so one is kept while more work comes this soon.
const KEEP_CONNECTION: Duration = Duration::from_millis(50);

pub(in crate::store) trait Work: Send + Sync + 'static {
    type Member: Send;
    type Reply: Send;
    const MOST_MEMBERS: usize;

    /// Gives a reply for each member, in their order.
    fn serve(
        &self,
        link: &mut Link,
        members: Vec<Self::Member>,
    ) -> impl Future<Output = Result<Vec<Self::Reply>>> + Send;
}

type Waiting<W> = (
    <W as Work>::Member,
    oneshot::Sender<Result<<W as Work>::Reply>>,
);

pub(in crate::store) struct Gatherer<W: Work>(mpsc::UnboundedSender<Waiting<W>>);

impl<W: Work> Gatherer<W> {
    /// It works until it is dropped.
    pub(super) fn start(pool: &PgPool, work: W) -> Self {
        let (queue, waiting) = mpsc::unbounded_channel();
        let (waiting, work) = (Arc::new(Mutex::new(waiting)), Arc::new(work));
        for _ in 0..CONNECTIONS {
            tokio::spawn(keep_serving(pool.clone(), work.clone(), waiting.clone()));
        }
        Self(queue)
    }

    pub async fn send(&self, member: W::Member) -> Result<W::Reply> {
        let closed = || StoreError::unavailable("it has been closed");
        let (reply, replied) = oneshot::channel();
        self.0.send((member, reply)).map_err(|_| closed())?;
        replied.await.map_err(|_| closed())?
    }
}

async fn keep_serving<W: Work>(
    pool: PgPool,
    work: Arc<W>,
    waiting: Arc<Mutex<mpsc::UnboundedReceiver<Waiting<W>>>>,
) {
    let mut kept: Option<Link> = None;
    loop {
        let mut came = Vec::new();
        let next = async {
            waiting
                .lock()
                .await
                .recv_many(&mut came, W::MOST_MEMBERS)
                .await
        };
        let count = match kept {
            Some(_) => timeout(KEEP_CONNECTION, next).await.ok(),
            None => Some(next.await),
        };
        let link = match (count, kept.take()) {
            (None, _) => continue,
            (Some(0), _) => return,
            (_, Some(link)) => Ok(link),
            (_, None) => Link::take(&pool).await,
        };
        // A caller that has gone must pick nothing up.
        came.retain(|(_, reply)| !reply.is_closed());
        let (members, callers): (Vec<_>, Vec<_>) = came.into_iter().unzip();
        let served = match link {
            Ok(link) => work.serve(kept.insert(link), members).await,
            Err(error) => Err(error.into()),
        };
        kept.take_if(|link| link.has_failed);
        match served {
            Ok(replies) => {
                for (caller, reply) in callers.into_iter().zip(replies) {
                    let _ = caller.send(Ok(reply));
                }
            }
            Err(error) => {
                for caller in callers {
                    let _ = caller.send(Err(error.clone()));
                }
            }
        }
    }
}
