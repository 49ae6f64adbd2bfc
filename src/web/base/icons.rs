//! Line drawings on a 24 by 24 grid.

/// The SVG path of the icon called `name`. One that is not drawn yet is a plain circle.
pub fn path(name: &str) -> &'static str {
    match name {
        "agent" => {
            "M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3zM12 8V4M9 13v2M15 13v2"
        }
        "alert" => "M12 4l9.5 16h-19zM12 10.5v4M12 17.2v.1",
        "back" => "M14.5 5.5L8 12l6.5 6.5",
        "bell" => "M4.5 17.5h15L18 15v-4.5a6 6 0 0 0-12 0V15zM10 20.5h4",
        "check" => "M5 12.5l4.5 4.5L19 7.5",
        "clock" => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5V12l3 2",
        "cross" => "M6.5 6.5l11 11M17.5 6.5l-11 11",
        "inbox" => "M3 13l3-8h12l3 8v6H3zM3 13h5.5l1 2.5h5l1-2.5H21",
        "info" => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8v.1",
        "key" => "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9M16.5 7.5l3 3",
        "list" => "M9 6h11M9 12h11M9 18h11M4.5 6v.1M4.5 12v.1M4.5 18v.1",
        "people" => {
            "M9 5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM2.5 20a6.5 5 0 0 1 13 0M16 5.3a3.5 3.5 0 0 1 0 6.4M18 15.5a6 5 0 0 1 3.5 4.5"
        }
        "person" => "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20.5a7.5 5.5 0 0 1 15 0",
        "phone" => {
            "M8.5 3h7a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 17.5h2"
        }
        "shield" => "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6z",
        "pencil" => "M4 20l1-4.5L16 4.5l3.5 3.5-11 11zM13.5 7l3.5 3.5",
        "plug" => "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
        "pulse" => "M3 12h4l3-7 4 14 3-7h4",
        "search" => "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
        "sliders" => "M4 7h9M17 7h3M15 4.5v5M4 17h3M11 17h9M9 14.5v5",
        "toolbox" => "M3 8h18v12H3zM9 8V5h6v3M3 13h18M12 12v3",
        "up" => "M12 19V5M6 11l6-6 6 6",
        _ => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z",
    }
}
