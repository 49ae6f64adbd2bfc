//! `askfirst mcp`: the server on this process's stdin and stdout.

use std::io;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::watch;

use super::server::Server;
use super::{Api, exact};

/// Serves until stdin ends.
pub async fn serve(api: impl Api) -> io::Result<()> {
    let (sealed, input) = tokio::io::duplex(64 << 10);
    tokio::spawn(seal_lines(sealed));
    let server = Server {
        api,
        user: None,
        published: Some(watch::Sender::new(())),
    };
    match server.serve((input, tokio::io::stdout())).await {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(io::Error::other(error)),
    }
}

async fn seal_lines(mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        to.write_all(&exact::seal(&line)).await?;
        to.write_all(b"\n").await?;
    }
    Ok(())
}
