//! The harness's transcript of the session: one JSON object on each line.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use memchr::memmem;
use serde_json::Value;

use super::event::Event;

/// A transcript grows all day, and what is wanted is near one end. So it is read in these steps.
const STEPS: [u64; 3] = [256 << 10, 4 << 20, 64 << 20];

#[derive(Debug, Clone, Copy)]
pub enum End {
    First,
    Last,
}

pub fn last<T>(event: &Event, field: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    find(event, End::Last, field, pick)
}

/// What `pick` makes of the line nearest to `end` that it takes, among those that hold `field`. Text
/// from a model or a tool cannot pass for a field, since its quotes are escaped there.
pub fn find<T>(
    event: &Event,
    end: End,
    field: &str,
    pick: impl Fn(&Value) -> Option<T>,
) -> Option<T> {
    let mut file = File::open(event.text("/transcript_path")?).ok()?;
    let (size, field) = (file.metadata().ok()?.len(), memmem::Finder::new(field));
    let read = |line: &[u8]| {
        field.find(line)?;
        pick(&serde_json::from_slice(line).ok()?)
    };
    for length in STEPS {
        let start = match end {
            End::First => 0,
            End::Last => size.saturating_sub(length),
        };
        let mut text = Vec::new();
        file.seek(SeekFrom::Start(start)).ok()?;
        (&file).take(length).read_to_end(&mut text).ok()?;
        let mut lines = text.split(|byte| *byte == b'\n');
        let found = match end {
            End::First => lines.find_map(read),
            End::Last => lines.rev().find_map(read),
        };
        if found.is_some() || size <= length {
            return found;
        }
    }
    None
}

/// The words in a message's `content`, which is a string or a list of parts.
pub fn words(content: &Value) -> Option<String> {
    let parts = content.as_array().into_iter().flatten();
    let texts = parts.map(|part| &part["text"]).chain([content]);
    let texts: Vec<_> = texts.filter_map(Value::as_str).collect();
    Some(texts.join(" ")).filter(|it| !it.trim().is_empty())
}
