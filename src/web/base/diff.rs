//! An edit, as the lines that it removes and adds, with a few around them.

use std::time::{Duration, Instant};

use askama::Template;
use askama::filters::HtmlSafe;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use super::text::Prose;
use super::words::count;

/// The lines of all the diffs of one call. Further text is shown as it is.
const MAX_LINES: usize = 40_000;
const MAX_BYTES: usize = 1 << 20;
/// After this long, for all of them together, a diff is still right but perhaps not the shortest.
const PATIENCE: Duration = Duration::from_millis(200);
/// The unchanged lines that stay in view on each side of a change.
const CONTEXT: usize = 3;
/// This many rows of all the diffs of one call are in view, and the rest is folded.
const UNFOLDED_ROWS: usize = 80;
/// About what fits across a phone. A longer line counts as several rows.
const ROW_BYTES: usize = 40;

#[derive(Template)]
#[template(path = "base/diff.html")]
pub struct Diff {
    shown: Vec<Run>,
    folded: Vec<String>,
    added: usize,
    removed: usize,
}

impl HtmlSafe for Diff {}

/// Neighbouring lines, each of which begins with its sign.
struct Run {
    lines: Vec<String>,
    /// They are unchanged, and far from any change.
    is_skipped: bool,
}

/// Makes the diffs of one call, within one allowance of lines and time.
pub struct Differ {
    lines_left: usize,
    /// `None` once something has been folded.
    rows_left: Option<usize>,
    deadline: Instant,
}

impl Differ {
    pub fn new() -> Self {
        Self {
            lines_left: MAX_LINES,
            rows_left: Some(UNFOLDED_ROWS),
            deadline: Instant::now() + PATIENCE,
        }
    }

    pub(crate) fn between(&mut self, old: &str, new: &str) -> Option<Diff> {
        // Where the line ends differ, that is part of the change, and shows.
        let is_crlf = |text: &str| text.matches('\n').count() == text.matches("\r\n").count();
        let end = if is_crlf(old) && is_crlf(new) {
            "\r\n"
        } else {
            "\n"
        };
        let (old, new) = (self.lines(old, end)?, self.lines(new, end)?);
        let lines: Vec<_> =
            capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(self.deadline))
                .iter()
                .flat_map(|step| step.iter_changes(&old, &new))
                .map(|change| match change.tag() {
                    ChangeTag::Equal => format!("  {}", change.value()),
                    ChangeTag::Delete => format!("- {}", change.value()),
                    ChangeTag::Insert => format!("+ {}", change.value()),
                })
                .collect();
        let is_far = |at: usize| {
            let near = &lines[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)];
            near.iter().all(|it| it.starts_with(' '))
        };
        let far = Vec::from_iter((0..lines.len()).map(is_far));
        Some(self.fold(lines.into_iter().zip(far)))
    }

    /// `text`, if it is a patch already.
    pub(crate) fn of_patch(&mut self, text: &str) -> Option<Diff> {
        let is_patch = ["*** Begin Patch", "diff --git ", "--- a/"]
            .iter()
            .any(|start| text.starts_with(start));
        let lines = is_patch.then(|| self.lines(text, "\n"))??;
        Some(self.fold(lines.into_iter().map(|it| (it.to_owned(), false))))
    }

    /// A final line break gives a last, empty line, so that adding or dropping one shows.
    fn lines<'a>(&mut self, text: &'a str, end: &str) -> Option<Vec<&'a str>> {
        let lines: Vec<_> = match text {
            "" => Vec::new(),
            _ if text.len() > MAX_BYTES => return None,
            _ => text.split(end).take(self.lines_left + 1).collect(),
        };
        self.lines_left = self.lines_left.checked_sub(lines.len())?;
        Some(lines)
    }

    /// Each line comes with whether it is far from any change.
    fn fold(&mut self, lines: impl Iterator<Item = (String, bool)>) -> Diff {
        let mut diff = Diff {
            shown: Vec::new(),
            folded: Vec::new(),
            added: 0,
            removed: 0,
        };
        for (line, is_skipped) in lines {
            diff.added += usize::from(line.starts_with('+') && !line.starts_with("+++ "));
            diff.removed += usize::from(line.starts_with('-') && !line.starts_with("--- "));
            if !is_skipped {
                let rows = line.len() / ROW_BYTES + 1;
                self.rows_left = self.rows_left.and_then(|it| it.checked_sub(rows));
            }
            match diff.shown.last_mut() {
                _ if self.rows_left.is_none() => diff.folded.push(line),
                Some(run) if run.is_skipped == is_skipped => run.lines.push(line),
                _ => diff.shown.push(Run {
                    lines: vec![line],
                    is_skipped,
                }),
            }
        }
        diff
    }
}

impl Diff {
    /// Whether a change may be out of view.
    pub(crate) fn is_folded(&self) -> bool {
        !self.folded.is_empty()
    }

    /// A diff of a line or two needs no counts.
    fn has_counts(&self) -> bool {
        self.shown.len() != 1 || self.is_folded() || self.shown[0].lines.len() > 2
    }
}
