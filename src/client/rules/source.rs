//! A file that a person wrote, and the lines that things are on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Where each line after the first starts.
    breaks: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        // This goes by a byte order mark, such as the one for UTF-16 that PowerShell's `>` writes.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(
            !is_malformed,
            "cannot read {}: it is not text in UTF-8 or UTF-16",
            path.display()
        );
        let text = text.into_owned();
        Ok(Self {
            path: path.to_owned(),
            breaks: text.match_indices('\n').map(|(at, _)| at + 1).collect(),
            text,
        })
    }

    /// `file:line`, for the byte at `offset`.
    pub(crate) fn place(&self, offset: usize) -> String {
        let line = self.breaks.partition_point(|start| *start <= offset) + 1;
        format!("{}:{line}", self.path.display())
    }

    /// Reads it as JSON that may have comments and trailing commas.
    pub fn json(&self) -> anyhow::Result<Value<'_>> {
        let parsed = parse_to_ast(
            &self.text,
            &CollectOptions::default(),
            &ParseOptions::default(),
        );
        let parsed = parsed.map_err(|fault| self.unreadable(&fault))?;
        parsed
            .value
            .with_context(|| format!("{} is empty", self.path.display()))
    }

    pub(crate) fn unreadable(&self, fault: &ParseError) -> anyhow::Error {
        let line = fault.line_display();
        anyhow!(
            "{}:{line}: this is not JSON: {}",
            self.path.display(),
            fault.kind()
        )
    }
}

/// Where `field`, such as `deny[2].pattern`, starts in `value`; if it is absent, what would hold it.
pub(crate) fn offset_of(mut value: &Value<'_>, field: &str) -> usize {
    let mut offset = value.start();
    for step in field.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        let next = match value {
            Value::Object(object) => object.get(step).map(|it| (it.start(), &it.value)),
            Value::Array(array) => {
                let element = step
                    .parse()
                    .ok()
                    .and_then(|at: usize| array.elements.get(at));
                element.map(|it| (it.start(), it))
            }
            _ => None,
        };
        let Some(next) = next else { break };
        (offset, value) = next;
    }
    offset
}

/// `text` without its comments and trailing commas, and with all else on the line where it was.
pub(crate) fn without_comments(text: &str) -> Result<String, ParseError> {
    let text = text.trim_start_matches('\u{feff}');
    let options = CollectOptions {
        comments: CommentCollectionStrategy::Off,
        tokens: true,
    };
    let tokens = parse_to_ast(text, &options, &ParseOptions::default())?.tokens;
    let mut tokens = tokens.into_iter().flatten().peekable();
    let (mut plain, mut done) = (String::new(), 0);
    while let Some(token) = tokens.next() {
        plain.extend(text[done..token.start()].matches('\n'));
        done = token.end();
        let next = tokens.peek().map(|next| &next.token);
        let is_last = matches!(next, Some(Token::CloseBrace | Token::CloseBracket));
        if !(is_last && token.token == Token::Comma) {
            plain.push_str(token.text(text));
        }
    }
    Ok(plain)
}
