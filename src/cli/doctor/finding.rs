//! What a check found, and how that is printed.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::domain::base::text::{shorten, visible};

/// A line quotes other programs' errors, which may be long.
const MAX_LINE: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Level {
    Fine,
    /// It works, but may not be what was meant.
    Warning,
    Fault,
}

/// Both of its texts are sentences, and hold no secret.
pub struct Finding {
    level: Level,
    text: String,
    mend: Option<String>,
}

impl Finding {
    pub(crate) fn fine(text: impl Into<String>) -> Self {
        Self {
            level: Level::Fine,
            text: text.into(),
            mend: None,
        }
    }

    pub(crate) fn warning(text: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            level: Level::Warning,
            text: text.into(),
            mend: Some(mend.into()),
        }
    }

    pub fn fault(text: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            level: Level::Fault,
            ..Self::warning(text, mend)
        }
    }

    pub(crate) fn is_fault(&self) -> bool {
        self.level == Level::Fault
    }
}

/// Prints each finding as it comes, since a check may wait on the network.
#[derive(Default)]
pub struct Report(Vec<Level>);

impl Report {
    pub fn add(&mut self, topic: &str, findings: impl IntoIterator<Item = Finding>) {
        for Finding { level, text, mend } in findings {
            let word = match level {
                Level::Fine => "ok",
                Level::Warning => "warn",
                Level::Fault => "FAULT",
            };
            say(&format!("{word:6} {topic:15} {}", line(&text)));
            if let Some(mend) = mend {
                say(&format!("{:22} To mend it: {}", "", line(&mend)));
            }
            self.0.push(level);
        }
    }

    pub fn finish(self) -> ExitCode {
        let counted = |level, noun| match self.0.iter().filter(|it| **it == level).count() {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            many => format!("{many} {noun}s"),
        };
        let (faults, warnings) = (
            counted(Level::Fault, "fault"),
            counted(Level::Warning, "warning"),
        );
        say(&format!(
            "\nFound {faults} and {warnings}. Nothing was changed."
        ));
        match self.0.contains(&Level::Fault) {
            true => ExitCode::FAILURE,
            false => ExitCode::SUCCESS,
        }
    }
}

fn line(text: &str) -> String {
    visible(&shorten(text, MAX_LINE)).into_owned()
}

/// If the reader has gone, the exit status still tells.
fn say(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
