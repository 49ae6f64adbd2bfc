//! Reads a URL as PostgreSQL's own programs do, where sqlx differs from them.

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::store::{Result, StoreError};

pub(super) fn parse(url: &str) -> Result<PgConnectOptions> {
    let url = Url::parse(url).map_err(|it| StoreError::unavailable(format!("its URL: {it}")))?;
    // PgBouncer refuses a client that sets `extra_float_digits`, and no column holds a fraction.
    let mut options = PgConnectOptions::from_url(&url)?
        .extra_float_digits(None)
        .disable_statement_logging();
    if options.get_application_name().is_none_or(str::is_empty) {
        options = options.application_name("askfirst");
    }
    let setting = |names: &[&str], variable| {
        let given = url.query_pairs().filter(|(it, _)| names.contains(&&**it));
        let given = given.last().map(|(_, value)| value.into_owned());
        given
            .or_else(|| std::env::var(variable).ok())
            .filter(|it| !it.is_empty())
    };
    let root = setting(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT");
    let mode = setting(&["sslmode", "ssl-mode"], "PGSSLMODE").map(|_| options.get_ssl_mode());
    // PostgreSQL has no TLS on a Unix socket.
    let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
    match (root.as_deref(), mode) {
        _ if is_local => Ok(options.ssl_mode(PgSslMode::Disable)),
        // sqlx always trusts the system's authorities, so there is none to add.
        (Some("system"), None | Some(PgSslMode::VerifyFull)) => Ok(options
            .ssl_root_cert_from_pem(Vec::new())
            .ssl_mode(PgSslMode::VerifyFull)),
        (Some("system"), Some(_)) => Err(StoreError::unavailable(
            "sslrootcert=system needs sslmode=verify-full, since anyone can get a certificate for some name",
        )),
        // Elsewhere there is no tunnel, and the name is what keeps other public certificates out.
        #[cfg(not(unix))]
        (Some(_), Some(PgSslMode::Require | PgSslMode::VerifyCa)) => {
            Ok(options.ssl_mode(PgSslMode::VerifyFull))
        }
        #[cfg(unix)]
        (Some(root), Some(PgSslMode::Require | PgSslMode::VerifyCa | PgSslMode::VerifyFull)) => {
            let certificates = super::tunnel::Certificates {
                root: root.to_owned(),
                own: setting(&["sslcert", "ssl-cert"], "PGSSLCERT"),
                key: setting(&["sslkey", "ssl-key"], "PGSSLKEY"),
            };
            let address = setting(&["hostaddr"], "PGHOSTADDR");
            super::tunnel::open(options, address, &certificates)
                .map_err(|it| StoreError::unavailable(format!("{it:#}")))
        }
        _ => Ok(options),
    }
}
