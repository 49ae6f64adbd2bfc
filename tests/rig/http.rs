//! One keep-alive HTTP/1.1 connection. It costs little, since it shares its cores with the server,
//! and it never retries, so that its caller knows exactly what was sent.

use std::io::{Error, ErrorKind, Result};
use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{TcpSocket, TcpStream};

use super::Address;

pub struct Client {
    server: Address,
    /// Header lines sent with every request.
    headers: String,
    connection: Option<(SocketAddr, TcpStream)>,
}

#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    pub cookies: Vec<String>,
    pub retry_after: Option<u64>,
    pub body: String,
}

impl Client {
    pub fn new(server: &Address, key: &str) -> Self {
        Self::with_headers(server, format!("Authorization: Bearer {key}\r\n"))
    }

    pub fn with_cookies(server: &Address, cookies: &[String]) -> Self {
        Self::with_headers(server, format!("Cookie: {}\r\n", cookies.join("; ")))
    }

    pub fn with_headers(server: &Address, headers: String) -> Self {
        Self {
            server: server.clone(),
            headers,
            connection: None,
        }
    }

    /// Makes sure of a connection. If this fails, the server has heard nothing.
    pub async fn connect(&mut self) -> Result<()> {
        let address = self.server.get().ok_or(ErrorKind::NotConnected)?;
        // The server closes a connection that stays idle, as one does while a long history is checked.
        let is_usable = |(to, stream): &(SocketAddr, TcpStream)| {
            let read = stream.try_read(&mut [0]);
            *to == address && read.is_err_and(|it| it.kind() == ErrorKind::WouldBlock)
        };
        if !self.connection.as_ref().is_some_and(is_usable) {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            self.connection = Some((address, stream));
        }
        Ok(())
    }

    /// Connects from another loopback address, since one has only so many ports.
    pub async fn connect_from(&mut self, own: Ipv4Addr) -> Result<()> {
        let address = self.server.get().ok_or(ErrorKind::NotConnected)?;
        let socket = TcpSocket::new_v4()?;
        socket.bind((own, 0).into())?;
        self.connection = Some((address, socket.connect(address).await?));
        Ok(())
    }

    /// The lines of a reply that is streamed, starting with its head. HTTP/1.0 has no chunks to undo.
    pub async fn lines(&self, path: &str) -> Result<Lines<BufReader<TcpStream>>> {
        let address = self.server.get().ok_or(ErrorKind::NotConnected)?;
        let mut stream = TcpStream::connect(address).await?;
        let request = format!(
            "GET {path} HTTP/1.0\r\nHost: {address}\r\n{}\r\n",
            self.headers
        );
        stream.write_all(request.as_bytes()).await?;
        Ok(BufReader::new(stream).lines())
    }

    /// `route` is such as `GET /healthz`, and `headers` is whole lines.
    pub async fn send(&mut self, route: &str, headers: &str, body: &str) -> Result<Reply> {
        self.connect().await?;
        let (address, mut stream) = self.connection.take().ok_or(ErrorKind::NotConnected)?;
        let request = format!(
            "{route} HTTP/1.1\r\nHost: {address}\r\n{}{headers}Content-Length: {}\r\n\r\n{body}",
            self.headers,
            body.len()
        );
        stream.write_all(request.as_bytes()).await?;
        let reply = read_reply(&mut stream).await?;
        self.connection = Some((address, stream));
        Ok(reply)
    }

    /// Sends a request that must succeed.
    pub async fn must(&mut self, route: &str, body: &str) -> Reply {
        let reply = self.send(route, "", body).await.unwrap();
        assert!(reply.code < 300, "{route}: {reply:?}");
        reply
    }

    /// Opens the sign-in page and posts its form.
    pub async fn sign_in(server: &Address, email: &str, password: &str) -> Reply {
        let page = Self::with_cookies(server, &[]).must("GET /login", "").await;
        let (_, csrf) = page.body.split_once(r#"name="csrf" value=""#).unwrap();
        let (csrf, _) = csrf.split_once('"').unwrap();
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("csrf", csrf), ("email", email), ("password", password)])
            .finish();
        let content_type = "Content-Type: application/x-www-form-urlencoded\r\n";
        let mut browser = Self::with_cookies(server, &page.cookies);
        browser
            .send("POST /login", content_type, &form)
            .await
            .unwrap()
    }

    /// As a person, makes an agent. Gives its id and its key.
    pub async fn makes_agent(&mut self, name: &str) -> (String, String) {
        let body = json!({ "name": name }).to_string();
        let made = self.must("POST /v1/agents", &body).await.json();
        let text = |field: &str| made[field].as_str().unwrap().to_owned();
        (text("id"), text("key"))
    }
}

impl Reply {
    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

async fn read_reply(stream: &mut TcpStream) -> Result<Reply> {
    let mut bytes = Vec::with_capacity(2048);
    let (mut reply, start, length) = loop {
        if stream.read_buf(&mut bytes).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if let Some(head) = parse_head(&bytes)? {
            break head;
        }
    };
    let mut body = bytes.split_off(start);
    let received = body.len();
    body.resize(length, 0);
    stream.read_exact(&mut body[received..]).await?;
    reply.body = String::from_utf8(body).map_err(Error::other)?;
    Ok(reply)
}

/// The reply without its body, where the body starts, and its length; `None` if more must be read.
fn parse_head(bytes: &[u8]) -> Result<Option<(Reply, usize, usize)>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(bytes).map_err(Error::other)? else {
        return Ok(None);
    };
    let values = |name: &'static str| {
        let named = head.headers.iter().filter(move |it| it.name == name);
        named.filter_map(|it| str::from_utf8(it.value).ok())
    };
    assert_eq!(values("transfer-encoding").next(), None, "a streamed reply");
    let length = values("content-length").find_map(|it| it.parse().ok());
    let cookies = values("set-cookie").filter_map(|it| it.split(';').next());
    let reply = Reply {
        code: head.code.unwrap_or_default(),
        cookies: cookies.map(str::to_owned).collect(),
        retry_after: values("retry-after").find_map(|it| it.parse().ok()),
        body: String::new(),
    };
    Ok(Some((reply, start, length.unwrap_or(0))))
}
