//! What the gate would do next, as sentences.

use crate::service::Outlook;
use crate::wire::{Explanation, Forecast};

/// How many exceptions a sentence names.
const NAMED: usize = 3;

/// `call` names it, such as "The next such call".
pub(crate) fn what_happens(call: &str, explanation: &Explanation) -> String {
    let fate = match explanation.decision {
        Forecast::Approve => "passes without asking",
        Forecast::Ask => "asks a person",
        Forecast::Decline => "is declined without asking",
        Forecast::Rate => "goes to the rater",
        Forecast::Halt => "is halted",
        Forecast::NoOpinion => "is left to its harness",
    };
    format!("{call} {fate}. {}", explanation.reason)
}

/// For the calls that a standing answer covers, or covered.
pub(crate) fn next_such_call(outlook: &Outlook) -> String {
    if outlook.exceptions.is_empty() {
        return what_happens("The next such call", &outlook.explanation);
    }
    let named = outlook
        .exceptions
        .iter()
        .take(NAMED)
        .map(|it| it.to_string());
    let more = match outlook.exceptions.len().saturating_sub(NAMED) {
        0 => String::new(),
        more => format!("; and {more} more"),
    };
    format!(
        "Some such calls still pass without asking, because another rule or answer allows {}{more}.",
        Vec::from_iter(named).join("; and ")
    )
}
