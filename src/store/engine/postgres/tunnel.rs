//! TLS that trusts only the authorities in `sslrootcert`.
//!
//! sqlx adds the system's authorities to those that it is given, and takes no TLS settings or
//! socket from its caller. So it connects to a private Unix socket, and this carries the bytes on.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional, sink};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

/// PostgreSQL's `SSLRequest` message.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
const CONNECT_WITHIN: Duration = Duration::from_secs(10);
/// Accepting fails while the process has no file to spare.
const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// The URL's `sslrootcert`, `sslcert` and `sslkey`.
pub(super) struct Certificates {
    pub root: String,
    pub own: Option<String>,
    pub key: Option<String>,
}

/// `options`, changed to go through a tunnel that lasts as long as the runtime does. `address` is
/// where to connect, if that is not the host itself.
pub(super) fn open(
    options: PgConnectOptions,
    address: Option<String>,
    certificates: &Certificates,
) -> anyhow::Result<PgConnectOptions> {
    let host = options.get_host().trim_matches(['[', ']']).to_owned();
    let checks_name = matches!(options.get_ssl_mode(), PgSslMode::VerifyFull);
    let database = Arc::new(Database {
        tls: Arc::new(tls_config(certificates, checks_name)?).into(),
        name: ServerName::try_from(host.clone())?,
        address: (address.unwrap_or(host), options.get_port()),
    });
    let directory = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("sslrootcert needs a temporary directory, which TMPDIR can name")?;
    let socket = format!(".s.PGSQL.{}", options.get_port());
    let listener = UnixListener::bind(directory.path().join(socket))?;
    let options = options.socket(directory.path());
    tokio::spawn(async move {
        let _kept = directory;
        loop {
            match listener.accept().await {
                Ok((near, _)) => drop(tokio::spawn(database.clone().carry(near))),
                Err(_) => sleep(ACCEPT_AGAIN_AFTER).await,
            }
        }
    });
    Ok(options.ssl_mode(PgSslMode::Disable))
}

struct Database {
    tls: TlsConnector,
    name: ServerName<'static>,
    address: (String, u16),
}

impl Database {
    async fn carry(self: Arc<Self>, mut near: UnixStream) -> std::io::Result<()> {
        let connected = timeout(CONNECT_WITHIN, self.connect()).await;
        match connected.context("it did not answer").and_then(|it| it) {
            Ok(mut far) => copy_bidirectional(&mut near, &mut far).await.map(drop),
            Err(cause) => {
                near.write_all(&error_response(&cause)).await?;
                copy(&mut near, &mut sink()).await.map(drop)
            }
        }
    }

    async fn connect(&self) -> anyhow::Result<TlsStream<TcpStream>> {
        let mut far = TcpStream::connect(&self.address).await?;
        far.set_nodelay(true)?;
        far.write_all(&SSL_REQUEST).await?;
        ensure!(far.read_u8().await? == b'S', "it does not offer TLS");
        Ok(self.tls.connect(self.name.clone(), far).await?)
    }
}

/// PostgreSQL's own message for a connection that could not be made, which sqlx passes on.
fn error_response(cause: &anyhow::Error) -> Vec<u8> {
    let fields = format!("SFATAL\0VFATAL\0C08001\0Mcannot connect: {cause:#}\0\0");
    let length = fields.len() as u32 + 4;
    [&b"E"[..], &length.to_be_bytes(), fields.as_bytes()].concat()
}

fn tls_config(certificates: &Certificates, checks_name: bool) -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    for authority in CertificateDer::pem_slice_iter(&pem("sslrootcert", &certificates.root)?) {
        roots.add(authority?)?;
    }
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
        .build()
        .context("the sslrootcert holds no certificate")?;
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(match checks_name {
            true => usual,
            false => Arc::new(AnyName(usual)),
        });
    Ok(match (&certificates.own, &certificates.key) {
        (None, None) => config.with_no_client_auth(),
        (Some(own), Some(key)) => config.with_client_auth_cert(
            CertificateDer::pem_slice_iter(&pem("sslcert", own)?).collect::<Result<_, _>>()?,
            PrivateKeyDer::from_pem_slice(&pem("sslkey", key)?)?,
        )?,
        _ => anyhow::bail!("sslcert and sslkey must be given together"),
    })
}

/// sqlx also takes a certificate's own text in place of a file's name.
fn pem(setting: &str, given: &str) -> anyhow::Result<Vec<u8>> {
    match given.contains("-----BEGIN") {
        true => Ok(given.into()),
        false => fs::read(given).with_context(|| format!("cannot read the {setting} {given}")),
    }
}

/// Checks all but the name, as `sslmode=verify-ca` does.
#[derive(Debug)]
struct AnyName(Arc<WebPkiServerVerifier>);

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // The name is the last thing that rustls checks.
        match self.0.verify_server_cert(own, chain, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls12_signature(message, own, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls13_signature(message, own, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
