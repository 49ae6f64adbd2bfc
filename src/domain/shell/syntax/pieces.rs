//! Cuts one simple command into its words and redirect operators.

use std::ops::Range;

use tree_sitter::Node;

use super::stages::children;

pub struct Piece<'tree> {
    pub range: Range<usize>,
    pub role: Role,
    /// The nodes that it covers. The grammar splits some words, such as `$"text"`.
    pub nodes: Vec<Node<'tree>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Word,
    Assignment,
    /// An operator or pattern between `[[` and `]]`.
    Condition,
    /// Such as `2>`. The next word is its target.
    Redirect,
    /// Such as `2>&-`, which takes no target.
    Close,
    HereDocument,
    /// As in `time (make)`.
    Subshell,
}

/// The pieces of `nodes`, and whether nothing but blanks lies between them.
pub(crate) fn pieces<'tree>(nodes: Vec<Node<'tree>>, source: &str) -> (Vec<Piece<'tree>>, bool) {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut pending: Vec<_> = nodes.into_iter().rev().collect();
    let mut in_condition = false;
    let mut sound = true;
    while let Some(node) = pending.pop() {
        let mut range = node.byte_range();
        let role = match node.kind() {
            "command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignments"
            | "test_command"
            | "unary_expression"
            | "binary_expression"
            | "parenthesized_expression" => {
                pending.extend(children(node).into_iter().rev());
                continue;
            }
            "file_redirect" | "herestring_redirect" => {
                let children = children(node);
                let Some(at) = children.iter().position(|child| !child.is_named()) else {
                    sound = false;
                    continue;
                };
                range.end = children[at].end_byte();
                pending.extend(children[at + 1..].iter().rev());
                if children[at].kind().ends_with("&-") {
                    Role::Close
                } else {
                    Role::Redirect
                }
            }
            "heredoc_redirect" => {
                let start = child_of_kind(node, "heredoc_start");
                range.end = start.map_or(range.end, |start| start.end_byte());
                Role::HereDocument
            }
            "variable_assignment" => Role::Assignment,
            "subshell" => Role::Subshell,
            "[[" => {
                in_condition = true;
                Role::Word
            }
            "&&" | "||" | "(" | ")" | "<" | ">" | "regex" if in_condition => Role::Condition,
            _ => Role::Word,
        };
        let Some(text) = source.get(range.clone()) else {
            sound = false;
            continue;
        };
        range.start = range.end - text.trim_start_matches([' ', '\t']).len();
        if let Some(last) = pieces.last_mut() {
            let gap = source.get(last.range.end..range.start).unwrap_or("\n");
            let touching = gap.split("\\\n").all(str::is_empty);
            if touching && role == Role::Word && matches!(last.role, Role::Word | Role::Assignment)
            {
                last.range.end = range.end;
                last.nodes.push(node);
                continue;
            }
            let blank = |text: &str| text.bytes().all(|byte| matches!(byte, b' ' | b'\t'));
            sound &= gap.split("\\\n").all(blank);
            // `{NAME}>file` sets a variable.
            sound &= !(touching && source[last.range.clone()].starts_with('{'));
        }
        pieces.push(Piece {
            range,
            role,
            nodes: vec![node],
        });
    }
    (pieces, sound)
}

pub(crate) fn child_of_kind<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    children(node)
        .into_iter()
        .find(|child| child.kind() == kind)
}

/// The outermost `$(…)` and `<(…)` within `nodes`, in order, each with its place in the source.
pub(crate) fn substitutions<'tree>(nodes: &[Node<'tree>]) -> Vec<(Node<'tree>, Range<usize>)> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = nodes.iter().rev().copied().collect();
    while let Some(node) = pending.pop() {
        if matches!(node.kind(), "command_substitution" | "process_substitution") {
            // Backquotes nest by escaping, which the grammar does not follow; `word` reads those.
            if let Some(opening) = node
                .child(0)
                .filter(|opening| opening.kind().ends_with('('))
            {
                found.push((node, opening.end_byte().saturating_sub(2)..node.end_byte()));
            }
        } else if node.child_count() > 0 {
            pending.extend(children(node).into_iter().rev());
        }
    }
    found
}
