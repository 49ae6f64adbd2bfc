//! Where every HTTP client that askfirst builds starts from.

/// A builder with TLS ready, that follows no redirect.
///
/// Building reads the system's certificates, which is slow, so a server builds on first use.
pub fn builder() -> reqwest::ClientBuilder {
    // This fails only if a provider is already installed.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("askfirst/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
}
