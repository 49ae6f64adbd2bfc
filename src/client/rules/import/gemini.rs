//! Gemini CLI's policies in TOML, and the lists of tools in its settings.

use anyhow::anyhow;
use jsonc_parser::ast::Object;
use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::entries::{self, NOT_NEEDED, SHELL, commands_starting, matching, named};
use super::{Reader, Translation, format};
use crate::client::hook::Harness;
use crate::domain::policy::rules::{Effect, EntryType, Matcher};

const READS: [&str; 6] = [
    "glob",
    "grep_search",
    "list_directory",
    "read_file",
    "read_many_files",
    "search_file_content",
];

/// The fields that are carried over, or that do not narrow a rule.
const UNDERSTOOD: [&str; 9] = [
    "commandPrefix",
    "commandRegex",
    "decision",
    "denyMessage",
    "deny_message",
    "mcpName",
    "modes",
    "priority",
    "toolName",
];

/// The fields that let an allow cover more of the shell's syntax. None is carried over.
const WIDENING: [&str; 4] = [
    "allowCommandSubstitution",
    "allowRedirection",
    "allow_command_substitution",
    "allow_redirection",
];

/// The lists under `tools` in the settings.
pub(crate) const LISTS: [(&str, Effect); 3] = [
    ("allowed", Effect::Allow),
    ("confirmationRequired", Effect::Escalate),
    ("exclude", Effect::Deny),
];

/// Other settings that take tools away, and the names of those that they may be about.
const OTHER_LIMITS: [(&str, &[&str]); 5] = [
    ("tools.core", &[]),
    ("coreTools", &[]),
    ("excludeTools", &[]),
    ("mcp.allowed", &["mcp"]),
    ("mcp.excluded", &["mcp"]),
];

#[derive(Deserialize)]
struct PolicyFile {
    #[serde(default)]
    rule: Vec<Spanned<Map<String, Value>>>,
    #[serde(default)]
    safety_checker: Vec<Spanned<Map<String, Value>>>,
}

struct Rule<'a>(&'a Map<String, Value>);

pub(crate) fn read_policy(reader: &mut Reader<'_>) -> anyhow::Result<()> {
    let file: PolicyFile = toml::from_str(&reader.source.text).map_err(|fault| {
        let place = reader
            .source
            .place(fault.span().map_or(0, |span| span.start));
        anyhow!("{place}: this is not a policy in TOML: {}", fault.message())
    })?;
    let path = std::path::absolute(&reader.source.path)?;
    let is_in = |name: &str| path.ancestors().take(4).any(|it| it.ends_with(name));
    if file.rule.is_empty() && file.safety_checker.is_empty() && !is_in("policies") {
        let title =
            (is_in(".codex") || is_in("config.toml")).then_some("Codex CLI's configuration");
        return Err(format::refusal(&path, title));
    }
    for checker in &file.safety_checker {
        let (offset, why) = (
            checker.span().start,
            "askfirst cannot run Gemini CLI's checkers",
        );
        reader.leave_out(offset, "safety_checker", why);
        reader.lose(offset, Rule(checker.get_ref()).lost_names());
    }
    let ignores_allows = reader.project.is_some() || is_in(".gemini/extensions");
    let rules = || {
        file.rule
            .iter()
            .map(|it| (it.span().start, Rule(it.get_ref())))
    };
    let mut allows: Vec<_> = rules().map(|(_, rule)| rule).collect();
    allows.retain(|rule| rule.effect() == Some(Effect::Allow) && !ignores_allows);
    // To keep "ask about all else" would undo the allows above it, since askfirst has no priorities.
    let is_a_fallback = |rule: &Rule<'_>| {
        rule.effect() == Some(Effect::Escalate)
            && rule.holds_by_default()
            && !rule.is_narrowed()
            && allows.iter().any(|allow| allow.outranks(rule))
    };
    let fallbacks: Vec<_> = rules().map(|it| it.1).filter(is_a_fallback).collect();
    for (offset, rule) in rules() {
        let original = rule.summary();
        let is_outranked = allows.iter().any(|allow| allow.outranks(&rule));
        let Some(effect) = rule.effect() else {
            reader.leave_out(
                offset,
                &original,
                "its decision is not allow, deny or ask_user",
            );
            continue;
        };
        let is_allow = effect == Effect::Allow;
        let is_below = |ask: &Rule<'_>| rule.shares_a_tool(ask) && !rule.outranks(ask);
        if !rule.holds_by_default() {
            reader.leave_out(offset, &original, "it holds only in other approval modes");
        } else if is_allow && ignores_allows {
            let why = "Gemini CLI ignores what the policies of a project or an extension allow";
            reader.leave_out(offset, &original, why);
        } else if is_allow && fallbacks.iter().any(is_below) {
            reader.leave_out(offset, &original, "a rule that asks outranks it");
        } else if is_a_fallback(&rule) {
            reader.leave_out(
                offset,
                &original,
                "askfirst asks about what no rule allows anyway",
            );
        } else if !reader.add(offset, &original, effect, rule.translate(effect)) {
            if effect != Effect::Allow {
                reader.lose(offset, rule.lost_names());
            }
        } else if effect != Effect::Allow && is_outranked {
            let remark =
                "askfirst has no priorities, so this also wins over the allows that outrank it";
            reader.remark(offset, &original, remark);
        } else if is_allow {
            for field in WIDENING.iter().filter(|it| rule.is_true(it)) {
                let remark = format!(
                    "its {field} is left out, because askfirst judges each redirect and inner \
                     command by itself"
                );
                reader.remark(offset, &original, &remark);
            }
        }
    }
    Ok(())
}

impl<'a> Rule<'a> {
    fn has(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    fn is_true(&self, field: &str) -> bool {
        self.0.get(field).and_then(Value::as_bool) == Some(true)
    }

    /// A rule that lists no approval mode holds in all of them.
    fn holds_by_default(&self) -> bool {
        let modes = self.texts("modes");
        modes.is_empty() || modes.contains(&"default")
    }

    /// The field's string, or those in its list.
    fn texts(&self, field: &str) -> Vec<&'a str> {
        match self.0.get(field) {
            Some(Value::Array(texts)) => texts.iter().filter_map(Value::as_str).collect(),
            text => text.and_then(Value::as_str).into_iter().collect(),
        }
    }

    fn effect(&self) -> Option<Effect> {
        match self.0.get("decision")?.as_str()? {
            "allow" => Some(Effect::Allow),
            "deny" => Some(Effect::Deny),
            "ask_user" => Some(Effect::Escalate),
            _ => None,
        }
    }

    fn summary(&self) -> String {
        let fields = [
            "decision",
            "mcpName",
            "toolName",
            "commandPrefix",
            "commandRegex",
            "argsPattern",
        ];
        fields.map(|field| self.texts(field).join(", ")).join(" ")
    }

    fn is_about_commands(&self) -> bool {
        self.has("commandPrefix") || self.has("commandRegex")
    }

    fn is_narrowed(&self) -> bool {
        self.is_about_commands() || self.has("argsPattern")
    }

    fn tools(&self) -> Vec<&'a str> {
        match self.texts("toolName") {
            names if !names.is_empty() || self.has("toolName") => names,
            _ if self.is_about_commands() => vec![SHELL],
            _ => vec!["*"],
        }
    }

    fn lost_names(&self) -> Vec<String> {
        let names = self.tools();
        match () {
            () if self.has("mcpName") => vec!["mcp".to_owned()],
            () if names.contains(&"*") => Vec::new(),
            () => names.into_iter().map(str::to_owned).collect(),
        }
    }

    /// Whether this wins over `other` for some tool.
    fn outranks(&self, other: &Self) -> bool {
        let priority = |rule: &Self| rule.0.get("priority").and_then(Value::as_i64);
        priority(self) > priority(other) && self.shares_a_tool(other)
    }

    fn shares_a_tool(&self, other: &Self) -> bool {
        let own = self.tools();
        let is_shared = |name: &&str| name.contains('*') || own.contains(name);
        other.tools().iter().any(is_shared)
    }

    fn translate(&self, effect: Effect) -> Translation {
        let allows = effect == Effect::Allow;
        let is_known = |field: &str| UNDERSTOOD.contains(&field) || WIDENING.contains(&field);
        let narrowing = self.0.keys().find(|it| !is_known(it));
        // Without the others a deny is only wider. Without these it could stop all work.
        let is_essential = self.has("argsPattern") || self.has("toolAnnotations");
        if let Some(field) = narrowing.filter(|_| allows || is_essential) {
            return Err(format!("askfirst has nothing like its {field}"));
        }
        let mut entries = Vec::new();
        for name in self.tools() {
            entries.extend(match self.texts("mcpName")[..] {
                [server] if !self.is_about_commands() => entries::mcp(server, name, effect)?,
                _ if self.has("mcpName") => return Err("its mcpName is not understood".into()),
                _ if !self.is_about_commands() => match tool(name, effect) {
                    Err(why) if why == NOT_NEEDED => Vec::new(),
                    entries => entries?,
                },
                _ if name == SHELL => self.commands(effect)?,
                _ => return Err(format!("only {SHELL} has commands")),
            });
        }
        match entries.is_empty() {
            true if self.tools().is_empty() => Err("it names no tool".into()),
            true => Err(NOT_NEEDED.into()),
            false => Ok(entries),
        }
    }

    fn commands(&self, effect: Effect) -> Translation {
        match (
            &self.texts("commandPrefix")[..],
            &self.texts("commandRegex")[..],
        ) {
            ([], [regex]) => starting_with_a_match(regex),
            (starts @ [_, ..], []) => {
                let entries = starts.iter().map(|start| commands_starting(start, effect));
                Ok(entries.collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ => Err("it must have either a commandPrefix or a commandRegex".into()),
        }
    }
}

/// Gemini matches from the start of the command as JSON writes it, and on into what follows.
fn starting_with_a_match(regex: &str) -> Translation {
    if regex.contains(['"', '^', '$']) || regex.contains(r"\\") || regex.contains(r"\x") {
        return Err("its commandRegex depends on how JSON writes the command".into());
    }
    // One that is not whole by itself could slip out of the brackets.
    regex::Regex::new(regex).map_err(|_| "its commandRegex is not a regular expression")?;
    Ok(vec![matching(
        EntryType::Shell,
        Matcher::Regexp,
        &format!("(?:{regex}).*"),
    )])
}

fn tool(name: &str, effect: Effect) -> Translation {
    let allows = effect == Effect::Allow;
    if let Some(name) = name.strip_prefix("mcp_") {
        let (server, tool) = name.split_once('_').unwrap_or((name, "*"));
        return match allows && !name.ends_with("_*") && name.matches('_').count() != 1 {
            true => Err("where the server's name ends cannot be told; use mcpName".into()),
            false => entries::mcp(server, tool, effect),
        };
    }
    let harmless = Harness::Gemini.profile().harmless;
    match name {
        _ if allows && (READS.contains(&name) || harmless.contains(&name)) => {
            Err(NOT_NEEDED.into())
        }
        _ if allows && name.contains('*') => Err("it does not name one tool".into()),
        "*" => Ok(entries::everything()),
        SHELL | "ShellTool" => Ok(vec![named(EntryType::Shell, "*")]),
        _ => Ok(vec![named(EntryType::Tool, name)]),
    }
}

/// Reads lists such as `tools.allowed`, whose members are like `run_shell_command(git)`.
pub(crate) fn read_settings(reader: &mut Reader<'_>, settings: &Object<'_>) {
    let text = &reader.source.text;
    for (path, names) in OTHER_LIMITS {
        if let Some(offset) = reader.leave_out_setting(settings, path) {
            reader.lose(offset, names.iter().map(|it| (*it).to_owned()).collect());
        }
    }
    for (name, effect) in LISTS {
        let list = settings
            .get_object("tools")
            .and_then(|tools| tools.get_array(name));
        for member in list.into_iter().flat_map(|list| &list.elements) {
            let permission = member.as_string_lit().map(|it| it.value.trim());
            let entries = match permission.map(|it| (it, it.split_once('('))) {
                None => Err("it is not text".into()),
                Some((name, None)) => tool(name, effect),
                Some((_, Some((SHELL | "ShellTool", start)))) if start.ends_with(')') => {
                    commands_starting(&start[..start.len() - 1], effect)
                }
                Some(_) => Err(format!("it is not of the form tool or {SHELL}(command)")),
            };
            reader.add(
                member.start(),
                permission.unwrap_or(member.text(text)),
                effect,
                entries,
            );
        }
    }
}
