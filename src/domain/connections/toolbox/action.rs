//! Some vendors write by GET. Such a request gives itself away by naming an action.

use std::borrow::Cow;

use crate::domain::base::text::words_of_name;
use crate::domain::shell::Names;

const VERBS: Names = Names(
    "delete remove destroy drop purge erase wipe create add insert update edit modify send submit publish
     unpublish cancel revoke reset enable disable activate deactivate approve reject kick rename unarchive
     subscribe unsubscribe execute exec trigger restart reboot terminate logout move upload ban unban
     unlock unpin assign save write set",
);

/// Verbs that are as often nouns, as in `/merge_requests` and `/post/7`. They count only at the end.
const LAST_VERBS: Names = Names(
    "post put patch merge archive invite join leave open close mark pin lock start stop run deploy pay
     charge refund transfer schedule share restore complete forward me",
);

/// Query parameters through which a vendor takes the action or the method.
const ACTION_PARAMETERS: Names =
    Names("action act method _method cmd command op operation do function");

/// Whether a GET of `path` with these query parameters looks like a write.
pub(super) fn names_an_action<'a>(
    path: &str,
    mut query: impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>,
) -> bool {
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let steps: Vec<&str> = path
        .split('/')
        .filter(|it| !it.is_empty() && !it.starts_with('{'))
        .collect();
    let ends_there = !path.trim_end_matches('/').ends_with('}');
    steps
        .iter()
        .enumerate()
        .any(|(at, step)| is_action(step, ends_there && at + 1 == steps.len()))
        || query.any(|(name, value)| {
            ACTION_PARAMETERS.has(&name.to_ascii_lowercase()) && is_action(&value, true)
        })
}

/// Whether `name` is or ends in a method such as `delete`, `chat.postMessage` or `user_remove.php`.
fn is_action(name: &str, is_last: bool) -> bool {
    let name = [".json", ".xml", ".php", ".aspx", ".do"]
        .iter()
        .fold(name, |it, end| it.strip_suffix(end).unwrap_or(it));
    let method = name.rsplit(['.', ':']).next().unwrap_or_default();
    let words = words_of_name(method);
    let (Some(first), Some(last)) = (words.first(), words.last()) else {
        return false;
    };
    let is_method = method.len() < name.len() || (words.len() > 1 && !method.contains(['_', '-']));
    !Names("get list is has can").has(first)
        && (VERBS.has(first)
            || (VERBS.has(last) && last != "set")
            || (is_last
                && LAST_VERBS.has(first)
                && if words.len() == 1 {
                    first != "me"
                } else {
                    is_method
                }))
}
