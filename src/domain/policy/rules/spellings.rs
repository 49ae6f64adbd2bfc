//! Other ways to spell what a deny or escalate entry names.

use std::collections::HashMap;

use super::shape::Shape;
use super::{Entry, EntryType, Matcher};

/// The ways to find an entry other than by its pattern as written.
#[derive(Debug, Default)]
pub(super) struct OtherSpellings {
    /// By the program that they start with.
    pub shapes: HashMap<String, Vec<(Shape, usize)>>,
    /// The entries for MCP tools and servers, with their patterns [folded](fold).
    pub mcp: Vec<(String, usize)>,
}

impl OtherSpellings {
    pub fn add(&mut self, at: usize, entry: &Entry) {
        for shape in Shape::of(entry) {
            self.shapes
                .entry(shape.program().to_owned())
                .or_default()
                .push((shape, at));
        }
        let is_mcp = matches!(entry.kind, EntryType::McpTool | EntryType::McpServer);
        if is_mcp && matches!(entry.matcher, Matcher::Exact | Matcher::Glob) {
            self.mcp.push((fold(&entry.pattern), at));
        }
    }
}

/// A name without the differences that harnesses remove: they turn `-` and `.` into `_`.
pub(super) fn fold(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric() && c != '*', "_")
}
