//! The console's navigation.

use super::page_context::PageContext;

pub(crate) struct Place {
    pub path: &'static str,
    pub icon: &'static str,
    pub name: &'static str,
    /// The end of its name, which a phone leaves out.
    pub rest: &'static str,
    pub is_current: bool,
}

pub(crate) fn of(context: &PageContext) -> Vec<Place> {
    let is_in = |paths: &[&str]| paths.iter().any(|it| context.is_in(it));
    let current = if is_in(&["/history", "/activity"]) {
        "/history"
    } else if is_in(&["/pending"]) {
        "/pending"
    } else if is_in(&["/agents"]) && !is_in(&["/agents/rules"]) {
        "/agents"
    } else if is_in(&["/connections", "/toolbox"]) && context.has_connections {
        "/connections"
    } else {
        "/settings"
    };
    let all = [
        ("/pending", "inbox", "Pending", " actions"),
        ("/history", "clock", "History", ""),
        ("/agents", "agent", "Agents", ""),
        ("/connections", "plug", "Connections", ""),
        ("/settings", "sliders", "Settings", ""),
    ];
    let shown = (all.into_iter()).filter(|it| it.0 != "/connections" || context.has_connections);
    let places = shown.map(|(path, icon, name, rest)| Place {
        path,
        icon,
        name,
        rest,
        is_current: path == current,
    });
    places.collect()
}
