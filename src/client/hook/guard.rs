//! Makes sure that the hook always has a ruling in time. Harnesses run the tool when it has none.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::anyhow;

use crate::client::{Deadline, GRACE};

/// Harnesses write their input at once.
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_INPUT_BYTES: u64 = 64 << 20;
/// Lets the client give up first, since it can name the cause.
const MARGIN: Duration = Duration::from_millis(500);

pub fn read_stdin(deadline: Deadline) -> anyhow::Result<Vec<u8>> {
    let time = deadline.extended(GRACE + MARGIN).remaining();
    within(Deadline::after(time.min(INPUT_TIMEOUT)), read_all)
        .map_err(|cause| anyhow!("reading the hook's input (stdin) {cause}"))?
        .map_err(|cause| anyhow!("the hook's input cannot be read: {cause}"))
}

/// A panic in `work`, or its outlasting `deadline` by more than [`GRACE`], becomes an error.
pub fn run<T: Send + 'static>(
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    within(deadline.extended(GRACE + MARGIN), work).map_err(|cause| anyhow!("the hook {cause}"))
}

fn read_all() -> io::Result<Vec<u8>> {
    let (mut input, mut bytes) = (io::stdin().take(MAX_INPUT_BYTES), Vec::new());
    input.read_to_end(&mut bytes)?;
    if input.limit() == 0 {
        // A harness that cannot finish writing may count the hook as failed, and run the tool.
        io::copy(&mut input.into_inner(), &mut io::sink())?;
        return Err(io::Error::other(format!(
            "it is {MAX_INPUT_BYTES} bytes or longer"
        )));
    }
    Ok(bytes)
}

/// Runs `work` on a thread that is abandoned at `deadline`.
fn within<T: Send + 'static>(
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, &'static str> {
    let (done, result) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || drop(done.send(work())))
        .map_err(|_| "could not start a thread")?;
    while let Some(nap) = deadline.next_nap() {
        match result.recv_timeout(nap) {
            Ok(value) => return Ok(value),
            Err(RecvTimeoutError::Disconnected) => return Err("crashed"),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    result.try_recv().map_err(|_| "did not end in time")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let result = run::<()>(Deadline::never(), || panic!("a bug"));
        assert_eq!(result.unwrap_err().to_string(), "the hook crashed");
    }

    #[test]
    fn work_that_hangs_is_abandoned() {
        let (_held, never) = mpsc::channel::<()>();
        let result = within(Deadline::after(Duration::ZERO), move || never.recv());
        assert_eq!(result, Err("did not end in time"));
    }
}
