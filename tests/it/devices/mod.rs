//! A person's devices: signing one in by a QR code, its pushes, and passkeys.

pub mod authenticator;
mod pairing;
mod passkeys;
mod pushes;

use askfirst::domain::accounts::identity::OidcConfig;

use crate::support::{Browser, TestApp};

const DEVICES: &str = "/settings/devices";

async fn is_signed_in(browser: &Browser) -> bool {
    browser.open("/settings").await.url.path() == "/settings"
}

/// The link in a new QR code that `browser` shows.
async fn qr_link(browser: &Browser) -> String {
    let page = browser.open(DEVICES).await.press("Add a phone").await;
    assert_eq!(page.texts(".qr svg").len(), 1);
    page.texts(".pairing pre").concat()
}

async fn paired_with(app: &TestApp, browser: &Browser) -> Browser {
    let phone = Browser::new(&app.url);
    let page = phone.open(&qr_link(browser).await).await;
    page.press("Sign in")
        .await
        .assert_shows("This device is signed in");
    phone
}

/// Restarts with passwords off. The provider is at the server's own address, where there is none.
async fn turn_passwords_off(app: &mut TestApp) {
    let oidc = OidcConfig {
        passwords: false,
        ..OidcConfig::new(&app.url, "askfirst")
    };
    app.restart_with(|it| it.oidc = Some(oidc)).await;
}
