//! What saving one set of rules over another would change.

use similar::{Algorithm, ChangeTag, capture_diff_slices};

use crate::domain::policy::rules::{Effect, Entry, RuleLists};

/// One line for each entry or pack that goes (`-`) or comes (`+`). Order counts, since the first
/// entry that matches is the one that a reply names.
pub(crate) fn differences(old: &RuleLists, new: &RuleLists) -> Vec<String> {
    let new = RuleLists {
        packs: new.packs.clone().or(old.packs.clone()),
        ..new.clone()
    };
    let (old, new) = (lines(old), lines(&new));
    let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
    let changes = changes.filter(|change| change.tag() != ChangeTag::Equal);
    changes
        .map(|it| format!("{} {}", it.tag(), it.value()))
        .collect()
}

fn lines(rules: &RuleLists) -> Vec<String> {
    let mut lines: Vec<_> = rules
        .packs
        .iter()
        .flatten()
        .map(|it| format!("pack {it}"))
        .collect();
    lines.sort();
    for (effect, entries) in [
        (Effect::Allow, &rules.allow),
        (Effect::Deny, &rules.deny),
        (Effect::Escalate, &rules.escalate),
    ] {
        let json = |entry: &Entry| serde_json::to_string(entry).expect("an entry is JSON");
        lines.extend(
            entries
                .iter()
                .map(|entry| format!("{effect} {}", json(entry))),
        );
    }
    lines
}
