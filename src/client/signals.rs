//! The signals that tell a waiting client to stop.

use std::io;

/// Waits to be told to stop, and gives the status that a shell reports for that signal.
#[cfg(unix)]
pub(crate) async fn interruption() -> io::Result<u8> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        result = tokio::signal::ctrl_c() => result.map(|()| 130),
        _ = terminate.recv() => Ok(143),
    }
}

#[cfg(not(unix))]
pub(crate) async fn interruption() -> io::Result<u8> {
    tokio::signal::ctrl_c().await.map(|()| 130)
}

/// Waits for the terminal to be closed.
pub(crate) async fn hang_up() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut hang_up) = signal(SignalKind::hangup()) {
            hang_up.recv().await;
            return;
        }
    }
    std::future::pending().await
}
