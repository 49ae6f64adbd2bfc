//! Rows as a CSV or JSON Lines file, streamed a page at a time.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;

use crate::service::{Error, Result};

/// A CSV column's heading, and how to get its cell, by [`plain`] or [`foreign`].
pub(crate) type Column<Row> = (&'static str, fn(&Row) -> Option<String>);

#[derive(Debug, Clone, Copy)]
pub enum Format {
    JsonLines,
    Csv,
}

/// Replies with the file `askfirst-{name}`. CSV has the `columns`, and a JSON line has the whole row.
///
/// An error half way breaks the connection, so that a part is not taken for the whole.
pub(crate) fn download<Row: Serialize + 'static>(
    name: &str,
    format: Format,
    columns: &'static [Column<Row>],
    pages: impl Stream<Item = Result<Vec<Row>>> + Send + 'static,
) -> Response {
    let headings = columns.iter().map(|(heading, _)| *heading);
    let (media_type, extension, opening) = match format {
        Format::JsonLines => ("application/x-ndjson", "jsonl", Ok(Vec::new())),
        Format::Csv => (
            "text/csv; charset=utf-8",
            "csv",
            csv([headings]).map(marked),
        ),
    };
    let pages = pages.map(move |page| {
        let written = page.and_then(|rows| format.write(columns, &rows).map_err(Error::Internal));
        Ok(written.inspect_err(Error::log)?)
    });
    let disposition = format!("attachment; filename=\"askfirst-{name}.{extension}\"");
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_DISPOSITION, &disposition),
    ];
    (
        headers,
        Body::from_stream(stream::iter([opening]).chain(pages)),
    )
        .into_response()
}

impl Format {
    fn write<Row: Serialize>(
        self,
        columns: &[Column<Row>],
        rows: &[Row],
    ) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Csv => csv(rows.iter().map(|row| {
                columns
                    .iter()
                    .map(move |(_, cell)| cell(row).unwrap_or_default())
            })),
            Self::JsonLines => {
                let mut lines = Vec::new();
                for row in rows {
                    serde_json::to_writer(&mut lines, row)?;
                    lines.push(b'\n');
                }
                Ok(lines)
            }
        }
    }
}

/// Without a byte order mark, a spreadsheet does not take the file for UTF-8.
fn marked(start: Vec<u8>) -> Vec<u8> {
    ["\u{feff}".as_bytes(), &start].concat()
}

fn csv(rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<[u8]>>>) -> anyhow::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        writer.write_record(row)?;
    }
    Ok(writer.into_inner()?)
}

/// A word, number, time or id of our own.
pub(crate) fn plain(value: Option<impl ToString>) -> Option<String> {
    value.map(|it| it.to_string())
}

/// Text that somebody else chose, which a spreadsheet must not take for a formula or a number.
pub(crate) fn foreign(text: Option<&str>) -> Option<String> {
    let text = text?;
    let guard = if text.starts_with(char::is_alphabetic) {
        ""
    } else {
        "'"
    };
    Some(format!("{guard}{text}"))
}

/// An object is left as JSON, since no spreadsheet takes a brace for a formula.
pub fn json(value: Option<&impl serde::Serialize>) -> Option<String> {
    let text = serde_json::to_string(value?).ok()?;
    if text.starts_with('{') {
        Some(text)
    } else {
        foreign(Some(&text))
    }
}
