//! A call, or a name, in one line of a list.

use crate::domain::base::text::{shorten, visible};
use crate::domain::call::Action;
use crate::service::AskDetails;
use crate::web::base::arguments::{arguments_in_brief, in_brief};

/// The characters of a name in a list.
const NAME: usize = 32;

/// A name that somebody else chose, at a bounded length.
pub(crate) fn short(name: &str) -> String {
    shorten(&visible(name), NAME)
}

/// The start of what was asked or, after an edit, of what was approved.
pub(crate) fn excerpt(details: &AskDetails) -> String {
    let (call, edit) = (&details.ask.call, details.ask.edited_args());
    let edited = edit.and_then(|it| call.with_args(it).ok());
    match &edited.as_ref().unwrap_or(call).action {
        Action::Tool(tool) => {
            let original = call.tool().filter(|_| edited.is_some());
            arguments_in_brief(&tool.args, original.map(|it| &it.args))
        }
        Action::Shell(shell) => in_brief(Some(&shell.command), None),
        Action::Question { question, .. } => in_brief(Some(question), None),
        _ => String::new(),
    }
}
