//! Lays a run of statements out in the order they were typed.
//!
//! The grammar nests `a && b && c` to the left, hangs the redirect of `a && b > f` on the whole
//! list, and puts the rest of a line inside its here-document. All three are undone here, without
//! recursion, since a list can be as long as the command.

use tree_sitter::Node;

/// One command, group or loop.
#[derive(Default)]
pub struct Stage<'tree> {
    /// Absent for a redirect that stands alone.
    pub body: Option<Node<'tree>>,
    /// Its redirects, and any words that follow them.
    pub trailing: Vec<Node<'tree>>,
    /// It reads the output of the stage before.
    pub piped: bool,
    /// It runs in a pipeline or in the background.
    pub forked: bool,
    pub joint: Joint,
}

/// How a stage depends on the one before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Joint {
    /// It runs whatever happened.
    #[default]
    Always,
    /// It follows `&&` or `|`.
    And,
    /// It follows `||` or `!`, so what comes next cannot count on its having worked.
    Or,
    /// It follows `&`, which may have sent a whole list to the background.
    Background,
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// The stages directly inside `parent`, and whether bash would see the same ones.
pub(crate) fn stages<'tree>(parent: Node<'tree>, source: &str) -> (Vec<Stage<'tree>>, bool) {
    let mut stages: Vec<Stage> = Vec::new();
    let mut pending = Vec::new();
    let mut sound = open(parent, source, &mut pending);
    let mut next = Stage::default();
    while let Some((node, trails)) = pending.pop() {
        let kind = node.kind();
        match kind {
            "list" | "pipeline" | "negated_command" | "redirected_statement" => {
                if kind == "negated_command" {
                    next.joint = Joint::Or;
                }
                if kind == "redirected_statement" && node.child_by_field_name("body").is_none() {
                    begin(&mut stages, None, &mut next);
                }
                sound &= open(node, source, &mut pending);
            }
            "comment" => sound &= starts_a_word(source, node.start_byte()),
            "|" | "|&" | "&" if !node.is_named() => {
                next.piped = kind != "&" && parent.kind() != "case_item";
                next.joint = if next.piped {
                    Joint::And
                } else {
                    Joint::Background
                };
                if let Some(last) = stages.last_mut() {
                    last.forked = true;
                }
            }
            "&&" if !node.is_named() => next.joint = Joint::And,
            "||" if !node.is_named() => next.joint = Joint::Or,
            _ if trails || kind.ends_with("_redirect") => {
                if stages.is_empty() {
                    begin(&mut stages, None, &mut next);
                }
                if let Some(last) = stages.last_mut() {
                    last.trailing.push(node);
                }
                if kind == "heredoc_redirect" {
                    pending.extend(rest_of_line(node).into_iter().rev());
                }
            }
            _ if node.is_named() => begin(&mut stages, Some(node), &mut next),
            _ => {}
        }
    }
    (stages, sound)
}

fn begin<'tree>(
    stages: &mut Vec<Stage<'tree>>,
    body: Option<Node<'tree>>,
    next: &mut Stage<'tree>,
) {
    let next = std::mem::take(next);
    stages.push(Stage {
        body,
        forked: next.piped,
        ..next
    });
}

/// Queues the children of `node`, and says whether the parser skipped only white space among them.
fn open<'tree>(node: Node<'tree>, source: &str, pending: &mut Vec<(Node<'tree>, bool)>) -> bool {
    let children = children(node);
    pending.extend(children.iter().rev().map(|&child| (child, false)));
    children.windows(2).all(|pair| {
        let gap = source.get(pair[0].end_byte()..pair[1].start_byte());
        gap.is_some_and(|gap| gap.split("\\\n").all(|piece| piece.trim_ascii().is_empty()))
    })
}

/// What follows `<<EOF` on its line, each with whether it is a word of the same command.
fn rest_of_line(here_document: Node<'_>) -> Vec<(Node<'_>, bool)> {
    let words: Vec<_> = here_document
        .children_by_field_name("argument", &mut here_document.walk())
        .collect();
    let first_word = words.first().map_or(usize::MAX, Node::start_byte);
    children(here_document)
        .into_iter()
        .skip_while(|child| child.kind() != "heredoc_start")
        .skip(1)
        .filter(|child| !matches!(child.kind(), "heredoc_body" | "heredoc_end"))
        .map(|child| (child, child.start_byte() >= first_word))
        .collect()
}

/// A `#` opens a comment only at the start of a word.
fn starts_a_word(source: &str, at: usize) -> bool {
    let before = source.get(..at).unwrap_or("#").trim_end_matches("\\\n");
    before.is_empty() || before.ends_with([' ', '\t', '\n', ';', '&', '|', '('])
}
