//! Flattens a syntax tree into the simple commands that would run.

mod known;
mod pieces;
mod stages;

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use self::known::Variables;
use self::pieces::{Piece, Role, child_of_kind};
use self::stages::{Joint, Stage, children};
use super::budget::Budget;
use super::command::{Command, Flow, Redirect, Script, Step};
use super::options::Names;
use super::parse::parse;
use super::paths::Move;
use super::word::{self, Known, Reading, Setting, Word};

/// What handling one word costs, whatever its length.
const WORK_PER_WORD: usize = 128;

/// Commands of the shell that can set any variable.
pub(crate) const SETTERS: Names = Names(
    ". source eval read mapfile readarray getopts let unset declare typeset local readonly export builtin command",
);

/// Reads as much of `source` as the budget allows.
pub fn read(source: &str, budget: &Budget) -> Script {
    let mut walk = Walk {
        source,
        budget,
        script: Script::default(),
        variables: Variables::default(),
    };
    if let Some(tree) = parse(source, budget) {
        walk.script.misread = tree.root_node().has_error();
        walk.block(tree.root_node(), &Context::default());
    }
    walk.script
}

/// What a command inherits from the groups, loops and pipelines around it.
#[derive(Clone, Default)]
struct Context {
    redirects: Vec<Rc<Redirect>>,
    piped_from: Range<usize>,
    forked: bool,
    depth: usize,
}

struct Walk<'a> {
    source: &'a str,
    budget: &'a Budget,
    script: Script,
    variables: Variables,
}

impl<'a> Walk<'a> {
    fn text(&self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    fn block(&mut self, node: Node, outer: &Context) {
        if !self.budget.reaches(outer.depth) {
            return;
        }
        let (stages, sound) = stages::stages(node, self.source);
        self.script.misread |= !sound;
        let mut previous = 0..0;
        // The variables that this block sets, and those among them that a `&&` may have skipped.
        let (mut own, mut conditional) = (Vec::new(), Vec::new());
        let mut last_joint = None;
        for stage in stages {
            let joint = stage.joint;
            if last_joint.is_some_and(|last| joint != Joint::And || last == Joint::Or) {
                self.script.steps.push(Step::Regardless);
                let is_other_branch = (stage.body)
                    .is_some_and(|it| matches!(it.kind(), "elif_clause" | "else_clause"));
                let lost = if joint == Joint::Background || is_other_branch {
                    &own
                } else {
                    &conditional
                };
                self.variables
                    .forget(|name| lost.iter().any(|it| it == name));
                conditional.clear();
            }
            last_joint = Some(joint);
            let is_forked = stage.forked;
            let assigned = stage
                .body
                .filter(|body| body.kind() == "variable_assignment");
            if !self
                .budget
                .spend(WORK_PER_WORD * (1 + outer.redirects.len() + own.len()))
            {
                return;
            }
            let mut context = outer.clone();
            context.depth += 1;
            context.forked |= stage.forked;
            if stage.piped {
                context.piped_from = previous;
            }
            let start = self.script.steps.len();
            if stage.forked {
                self.in_subshell(|walk| walk.stage(stage, context));
            } else {
                self.stage(stage, context);
            }
            previous = start..self.script.steps.len();
            if let Some(name) = assigned.and_then(|it| it.child_by_field_name("name")) {
                let name = self.text(name.byte_range());
                if is_forked || joint == Joint::Or {
                    self.variables.forget(|it| it == name);
                } else if !own.iter().any(|it| it == name)
                    && self.variables.names().iter().any(|it| it == name)
                {
                    own.push(name.to_owned());
                }
                if joint == Joint::And && own.iter().any(|it| it == name) {
                    conditional.push(name.to_owned());
                }
            }
        }
        self.variables
            .forget(|name| own.iter().any(|it| it == name));
    }

    fn in_subshell(&mut self, inside: impl FnOnce(&mut Self)) {
        self.script.steps.push(Step::Enter);
        inside(self);
        self.script.steps.push(Step::Leave);
    }

    fn stage(&mut self, stage: Stage, mut context: Context) {
        let Some(body) = stage.body.filter(|body| !is_simple(body.kind())) else {
            let declares = (stage.body)
                .is_some_and(|body| matches!(body.kind(), "declaration_command" | "unset_command"));
            let nodes = stage.body.into_iter().chain(stage.trailing).collect();
            let mut command = self.command(nodes, &context);
            command.defines |= declares;
            if command
                .words
                .first()
                .is_some_and(|it| SETTERS.has(&it.value))
            {
                self.variables.forget(|_| true);
            }
            return self.run(command);
        };
        let around = self.command(stage.trailing, &context);
        self.script.misread |= !around.words.is_empty();
        context.redirects.clone_from(&around.redirects);
        let start = self.script.steps.len();
        self.compound(body, &context);
        if !is_word(body.kind()) {
            self.script.steps.push(Step::Regardless);
        }
        // A file is opened even for a group that runs nothing.
        let runs = |step: &Step| matches!(step, Step::Run(_));
        if !around.redirects.is_empty() && !self.script.steps[start..].iter().any(runs) {
            self.run(around);
        }
    }

    fn compound(&mut self, node: Node, context: &Context) {
        let text = self.text(node.byte_range());
        match node.kind() {
            "subshell" => self.in_subshell(|walk| walk.block(node, context)),
            "compound_statement" if text.trim_start().starts_with("((") => {
                self.script.unresolved = true;
                self.read(node.byte_range(), &[node], Setting::Expression, context);
            }
            "compound_statement" | "if_statement" | "elif_clause" | "else_clause" | "do_group"
            | "case_statement" | "case_item" | "ERROR" => {
                self.block(node, context);
            }
            "for_statement" | "c_style_for_statement" | "while_statement" => {
                self.repeat(node, context)
            }
            "function_definition" => {
                self.variables.forget(|_| true);
                self.definition(node, false);
                let start = self.script.steps.len();
                self.in_subshell(|walk| walk.block(node, context));
                if let Some(name) = node.child_by_field_name("name") {
                    let name = self.text(name.byte_range());
                    self.script.defines_fork_bomb |= multiplies(name, &self.script.steps[start..]);
                }
            }
            kind => {
                self.script.unresolved |= !is_word(kind);
                self.read(node.byte_range(), &[node], Setting::Expression, context);
            }
        }
    }

    fn repeat(&mut self, node: Node, context: &Context) {
        let text = self.text(node.byte_range());
        self.budget.spend(text.len() * self.variables.names().len());
        // A later round sees what an earlier one set.
        self.variables.forget(|name| {
            ["=", "+=", " in"]
                .iter()
                .any(|mark| text.contains(&format!("{name}{mark}")))
        });
        self.script.unresolved |= node.kind() == "c_style_for_statement";
        let name = node
            .child_by_field_name("variable")
            .map(|it| self.text(it.byte_range()));
        if node.kind() != "while_statement" {
            self.definition(node, name.is_some_and(known::is_scratch_variable));
        }
        if let Some(name) = name {
            let items: Vec<_> = node
                .children_by_field_name("value", &mut node.walk())
                .collect();
            let values = self.variables.rounds().iter().map(|values| {
                let known = Known {
                    names: self.variables.names(),
                    values,
                    outputs: &[],
                };
                let words = items.iter().flat_map(|item| {
                    let typed = self.text(item.byte_range());
                    self.budget.spend(WORK_PER_WORD + typed.len());
                    word::read(typed, &[], Setting::Word, known).into_words(typed)
                });
                words.collect()
            });
            let values = values.collect();
            self.variables.set(name, values);
        }
        let start = self.script.steps.len();
        self.block(node, context);
        self.variables.forget(|it| Some(it) == name);
        let mut subshells = 0;
        for step in &self.script.steps[start..] {
            match step {
                Step::Enter => subshells += 1,
                Step::Leave => subshells -= 1,
                Step::Run(it) if subshells == 0 => {
                    self.script.wanders |=
                        (0..it.words.len().min(3)).any(|at| Move::of(&it.words[at..]).is_some());
                }
                _ => {}
            }
        }
    }

    /// The head of a loop sets a variable, and that of a function changes what a name runs.
    fn definition(&mut self, node: Node, sets_scratch_variable: bool) {
        let body = node.child_by_field_name("body").unwrap_or(node);
        let head = self.text(node.start_byte()..body.start_byte());
        self.run(Command {
            typed: head.trim().trim_end_matches(';').to_owned(),
            defines: true,
            sets_scratch_variable: sets_scratch_variable && !known::may_be_evaluated(head),
            ..Command::default()
        });
    }

    fn run(&mut self, command: Command) {
        let redirects = command
            .redirects
            .iter()
            .map(|redirect| redirect.typed.len());
        if self
            .budget
            .spend(command.typed.len() + redirects.sum::<usize>())
        {
            self.script.steps.push(Step::Run(command));
        }
    }

    fn command(&mut self, nodes: Vec<Node>, context: &Context) -> Command {
        let start = self.script.steps.len();
        let mut command = Command {
            redirects: context.redirects.clone(),
            piped_from: context.piped_from.clone(),
            forked: context.forked,
            ..Command::default()
        };
        let (pieces, sound) = pieces::pieces(nodes, self.source);
        self.script.misread |= !sound;
        let mut pieces = pieces.into_iter();
        while let Some(piece) = pieces.next()
            && self.budget.spend(WORK_PER_WORD)
        {
            let typed = self.text(piece.range.clone());
            match piece.role {
                Role::Close => {}
                Role::Redirect => {
                    let redirect = self.redirect(typed, pieces.next(), context);
                    command.redirects.extend(redirect.map(Rc::new));
                }
                Role::HereDocument => {
                    let redirect = self.here_document(typed, piece.nodes[0], context);
                    command.redirects.extend(redirect.map(Rc::new));
                }
                Role::Subshell => {
                    self.script.unresolved = true;
                    self.compound(piece.nodes[0], context);
                }
                Role::Word | Role::Assignment | Role::Condition => {
                    self.add_word(&mut command, piece, context);
                }
            }
        }
        command.substituted_from = start..self.script.steps.len();
        command.sets_scratch_variable &= command.words.is_empty() && command.assignments.len() == 1;
        command
    }

    fn add_word(&mut self, command: &mut Command, piece: Piece, context: &Context) {
        let typed = self.text(piece.range.clone());
        if !command.typed.is_empty() {
            command.typed.push(' ');
        }
        command.typed.push_str(typed);
        let is_array =
            piece.role == Role::Assignment && typed.ends_with(')') && typed.contains("=(");
        let setting = if is_array || piece.role == Role::Condition {
            Setting::Expression
        } else {
            Setting::Word
        };
        if piece.role == Role::Assignment && command.words.is_empty() {
            return self.assign(command, piece, setting, context);
        }
        let mut reading = self.read(piece.range, &piece.nodes, setting, context);
        let filled = std::mem::take(&mut reading.filled);
        if command.filled.is_empty() && !filled.is_empty() {
            command.filled = vec![command.words.clone(); filled.len()];
        }
        let words = reading.into_words(typed);
        self.budget.spend(
            (WORK_PER_WORD * command.filled.len())
                + words.len() * typed.len() * (1 + command.filled.len()),
        );
        for (at, round) in command.filled.iter_mut().enumerate() {
            match filled.get(at) {
                Some(word) => round.push(word.clone()),
                None => round.extend(words.iter().cloned()),
            }
        }
        command.words.extend(words);
    }

    fn assign(&mut self, command: &mut Command, piece: Piece, setting: Setting, context: &Context) {
        let typed = self.text(piece.range.clone());
        let name = typed
            .split_once('=')
            .map(|(name, _)| name)
            .filter(|name| word::is_name(name));
        let value = piece.range.start + name.map_or(0, |name| name.len() + 1)..piece.range.end;
        let reading = self.read(value, &piece.nodes, setting, context);
        let Some(name) = name.filter(|_| setting == Setting::Word) else {
            self.variables.forget(|_| true);
            command.defines = true;
            return command.assignments.push(Word::default());
        };
        let is_scratch = (known::is_scratch_variable(name)
            && !known::may_be_evaluated(&reading.word.value))
            || typed == format!("{name}=$(go env {name})");
        let stands_alone = piece.nodes[0]
            .parent()
            .is_some_and(|it| !is_simple(it.kind()));
        let values = match reading.filled.is_empty() {
            true => vec![vec![reading.word.clone()]; self.variables.rounds().len()],
            false => reading.filled.into_iter().map(|it| vec![it]).collect(),
        };
        self.variables
            .set(name, if stands_alone { values } else { Vec::new() });
        (command.defines, command.sets_scratch_variable) = (true, is_scratch);
        let mut assignment = reading.word;
        assignment.value = format!("{name}={}", assignment.value);
        command.assignments.push(assignment);
    }

    fn redirect(
        &mut self,
        operator: &str,
        target: Option<Piece>,
        context: &Context,
    ) -> Option<Redirect> {
        let Some(target) = target.filter(|target| target.role == Role::Word) else {
            self.script.misread = true;
            return None;
        };
        // The grammar takes any digits for a descriptor, even `-1`, which to bash is a word.
        self.script.misread |= operator.starts_with('-');
        let typed = self.text(target.range.clone());
        let mut reading = self.read(target.range, &target.nodes, Setting::Word, context);
        let filled = std::mem::take(&mut reading.filled);
        let words = reading.into_words(typed);
        self.script.unresolved |= words.len() != 1;
        Redirect::new(operator, typed, words.into_iter().next()?)
            .map(|it| Redirect { filled, ..it })
    }

    fn here_document(&mut self, opening: &str, node: Node, context: &Context) -> Option<Redirect> {
        let kinds = ["heredoc_start", "heredoc_body", "heredoc_end"];
        let [Some(start), Some(body), Some(end)] = kinds.map(|kind| child_of_kind(node, kind))
        else {
            self.script.misread = true;
            return None;
        };
        // The grammar leaves the first line's indentation out of the body.
        let before = self.text(0..body.start_byte());
        let first_line = before.trim_end_matches([' ', '\t']).len();
        let range = first_line..end.start_byte();
        let lines = self.text(range.clone());

        let typed_delimiter = self.text(start.byte_range());
        let delimiter = word::read(typed_delimiter, &[], Setting::Word, Known::default());
        let indent: &[char] = if opening.contains("<<-") {
            &['\t']
        } else {
            &[]
        };
        let is_end = |line: &str| line.trim_start_matches(indent) == delimiter.word.value;
        let after = self.text(end.end_byte()..self.source.len());
        let ends_where_bash_does = !lines.lines().any(is_end)
            && self
                .text(0..end.end_byte())
                .rsplit('\n')
                .next()
                .is_some_and(is_end)
            && (after.is_empty() || after.starts_with('\n'));
        self.script.misread |= delimiter.misread || !ends_where_bash_does;

        let is_literal = typed_delimiter.contains(['\'', '"', '\\']);
        let target = if is_literal {
            Word::literal(lines)
        } else {
            // A continued line can spell the delimiter, or swallow it.
            self.script.unresolved |= lines.contains("\\\n");
            self.read(range, &children(body), Setting::HereDocument, context)
                .word
        };
        Some(Redirect {
            typed: format!("{opening}\n{lines}{}", delimiter.word.value),
            flow: Flow::Text,
            target,
            filled: Vec::new(),
            is_literal,
        })
    }

    /// Reads the word at `range`, after adding the commands that it substitutes.
    fn read(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        setting: Setting,
        context: &Context,
    ) -> Reading {
        let inner = Context {
            depth: context.depth + 1,
            piped_from: context.piped_from.clone(),
            ..Context::default()
        };
        let (mut places, mut outputs) = (Vec::new(), Vec::new());
        for (node, place) in pieces::substitutions(nodes) {
            let start = self.script.steps.len();
            self.in_subshell(|walk| walk.block(node, &inner));
            outputs.push(known::output(&self.script.steps[start..]));
            places.push(
                place.start.saturating_sub(range.start)..place.end.saturating_sub(range.start),
            );
        }
        let text = self.text(range);
        let mut reading = word::read(text, &places, setting, Known::default());
        let names = self.variables.names();
        let may_fill =
            outputs.iter().any(Option::is_some) || (!names.is_empty() && text.contains('$'));
        if may_fill && setting == Setting::Word && !reading.has_braces {
            reading.unresolved = false;
            for values in self.variables.rounds() {
                let longest = values.iter().map(|it| it.value.len()).max().unwrap_or(0);
                if !self
                    .budget
                    .spend(WORK_PER_WORD + text.len() + longest * text.matches('$').count())
                {
                    break;
                }
                let filled = word::read(
                    text,
                    &places,
                    setting,
                    Known {
                        names,
                        values,
                        outputs: &outputs,
                    },
                );
                reading.unresolved |= filled.unresolved;
                reading.filled.push(filled.word);
            }
        }
        self.script.unresolved |= reading.unresolved;
        self.script.misread |= reading.misread;
        self.script.expands_secret |= reading.expands_secret;
        self.script
            .steps
            .extend(reading.scripts.drain(..).map(Step::Script));
        reading
    }
}

fn is_simple(kind: &str) -> bool {
    matches!(
        kind,
        "command"
            | "declaration_command"
            | "unset_command"
            | "test_command"
            | "variable_assignment"
            | "variable_assignments"
    )
}

/// The nodes that can be the subject of `case`, a pattern, or an item of `for`.
fn is_word(kind: &str) -> bool {
    matches!(
        kind,
        "word"
            | "number"
            | "string"
            | "raw_string"
            | "ansi_c_string"
            | "concatenation"
            | "simple_expansion"
            | "expansion"
            | "brace_expression"
            | "extglob_pattern"
            | "variable_name"
    )
}

/// Whether the function `name` starts two copies of itself, just as it was started.
fn multiplies(name: &str, body: &[Step]) -> bool {
    let commands = body.iter().filter_map(Step::command);
    let calls: Vec<_> = commands.filter(|command| command.typed == name).collect();
    calls.len() >= 2 && calls.iter().any(|call| call.forked)
}
