//! The browsers that a person is signed in on.

use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone)]
pub(crate) struct Device {
    /// The digest of its sign-in's token, which signs nobody in.
    pub id: String,
    pub name: String,
    /// From where and when it was signed in. Earlier releases did not keep that.
    pub arrival: Option<(String, Timestamp)>,
    /// Its sign-in has run out. It is still listed because it gets pushes.
    pub has_lapsed: bool,
    pub gets_pushes: bool,
}

pub(crate) const UNKNOWN_DEVICE: &str = "A browser";

/// Such as "Safari on iPhone". It holds none of the header's own text.
pub(crate) fn device_name(user_agent: &str) -> String {
    // Browsers also name those that they imitate, so the order matters.
    const BROWSERS: [(&str, &str); 8] = [
        ("Edg", "Edge"),
        ("OPR/", "Opera"),
        ("SamsungBrowser", "Samsung Internet"),
        ("Firefox", "Firefox"),
        ("FxiOS", "Firefox"),
        ("Chrom", "Chrome"),
        ("CriOS", "Chrome"),
        ("Safari", "Safari"),
    ];
    const SYSTEMS: [(&str, &str); 7] = [
        ("iPhone", "iPhone"),
        ("iPad", "iPad"),
        ("Android", "Android"),
        ("Windows", "Windows"),
        ("Macintosh", "Mac"),
        ("CrOS", "ChromeOS"),
        ("Linux", "Linux"),
    ];
    let first = |known: &[(&str, &'static str)]| {
        let found = known.iter().find(|(mark, _)| user_agent.contains(mark));
        found.map(|(_, name)| *name)
    };
    let browser = first(&BROWSERS).unwrap_or(UNKNOWN_DEVICE);
    first(&SYSTEMS).map_or(browser.to_owned(), |it| format!("{browser} on {it}"))
}
