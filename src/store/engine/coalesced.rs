//! Work that many may ask for at once, which one run does for all who asked before it began.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use tokio::sync::Mutex;

use crate::store::Result;

#[derive(Default)]
pub(in crate::store) struct Coalesced {
    begun: AtomicU64,
    /// The number of the last run that ended, and its result.
    last: Mutex<Option<(u64, Result<()>)>>,
}

impl Coalesced {
    /// `work` is dropped unstarted if another's run began after this call.
    pub async fn run(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let before = self.begun.load(SeqCst);
        let mut last = self.last.lock().await;
        match &*last {
            Some((number, result)) if *number > before => result.clone(),
            _ => {
                let number = self.begun.fetch_add(1, SeqCst) + 1;
                last.insert((number, work.await)).1.clone()
            }
        }
    }
}
