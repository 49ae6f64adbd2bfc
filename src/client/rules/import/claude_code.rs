//! The `permissions` in Claude Code's settings, such as `Bash(npm test:*)`.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;

use super::entries::{self, NOT_NEEDED, commands_starting, named, tools};
use super::paths::{Anchors, PathPattern};
use super::{Reader, Translation, owner_of};
use crate::client::hook::Harness;
use crate::domain::policy::rules::{Effect, Entry, EntryType};
use crate::domain::shell::Names;

/// An `Edit` permission holds for every tool that changes a file, and a `Read` one likewise.
const EDITS: &[&str] = &["Edit", "MultiEdit", "NotebookEdit", "Write"];
const READS: &[&str] = &["Glob", "Grep", "LS", "NotebookRead", "Read"];

/// Claude Code asks when one of these names a file outside the project, whatever rule allows it.
const HELD_TO_THE_PROJECT: Names = Names(
    "awk base64 cat cd column cp cut diff file find grep head hexdump jq ls md5sum mkdir mv nl od
     paste rg rm rmdir sed sha1sum sha256sum sort stat strings tail tee touch tr uniq wc",
);

/// Settings outside `permissions` that also limit what runs.
const OTHER_LIMITS: [&str; 6] = [
    "allowManagedPermissionRulesOnly",
    "allowedMcpServers",
    "autoMode",
    "deniedMcpServers",
    "disabledMcpjsonServers",
    "sandbox",
];

pub fn read(reader: &mut Reader<'_>, settings: &Object<'_>) {
    for name in OTHER_LIMITS {
        reader.leave_out_setting(settings, name);
    }
    let text = &reader.source.text;
    let is_permissions =
        |it: &&jsonc_parser::ast::ObjectProp<'_>| it.name.as_str() == "permissions";
    // Of two equal keys, Claude Code reads the last.
    let Some(permissions) = settings.properties.iter().rfind(is_permissions) else {
        return;
    };
    let Some(permissions) = permissions.value.as_object() else {
        return reader.leave_out(permissions.start(), "permissions", "it is not an object");
    };
    for (at, list) in permissions.properties.iter().enumerate() {
        let (name, mut later) = (list.name.as_str(), permissions.properties[at + 1..].iter());
        let effect = match name {
            "allow" if later.any(|it| it.name.as_str() == name) => Err("a later one replaces it"),
            "allow" => Ok(Effect::Allow),
            "deny" => Ok(Effect::Deny),
            "ask" => Ok(Effect::Escalate),
            _ => Err("it is no list of permissions"),
        };
        let (effect, members) = match (effect, &list.value) {
            (Ok(effect), Value::Array(members)) => (effect, members.elements.as_slice()),
            (Ok(effect @ (Effect::Deny | Effect::Escalate)), one) => {
                (effect, std::slice::from_ref(one))
            }
            (effect, _) => {
                reader.leave_out(
                    list.start(),
                    name,
                    effect.err().unwrap_or("it is not a list"),
                );
                continue;
            }
        };
        for member in members {
            match member.as_string_lit() {
                Some(permission) => add(reader, member.start(), permission.value.trim(), effect),
                None => reader.leave_out(member.start(), member.text(text), "it is not text"),
            }
        }
    }
}

fn add(reader: &mut Reader<'_>, offset: usize, permission: &str, effect: Effect) {
    let Some((tool, detail)) = parse(permission) else {
        return reader.leave_out(
            offset,
            permission,
            "it is not of the form Tool or Tool(detail)",
        );
    };
    if matches!(tool, "Shell" | "Mcp") {
        let why = "it is one of Cursor's permissions, which Claude Code ignores";
        return reader.leave_out(offset, permission, why);
    }
    let anchors = Anchors {
        settings: owner_of(&reader.source.path),
        project: reader.project.clone(),
    };
    let entries = translate(tool, detail.as_deref(), effect, &anchors);
    if reader.add(offset, permission, effect, entries) || effect == Effect::Allow {
        return;
    }
    // An exception only narrows the other denies, so they are safe without it.
    if !detail.is_some_and(|it| it.starts_with('!')) {
        let whole = translate(tool, None, Effect::Escalate, &anchors);
        if reader.add(offset, permission, Effect::Escalate, whole) {
            reader.remark(
                offset,
                permission,
                &format!("every use of {tool} asks instead"),
            );
        }
    }
}

/// The tool, and what stands in brackets unless that is everything.
fn parse(permission: &str) -> Option<(&str, Option<String>)> {
    let (tool, detail) = match permission.split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')')?.trim())),
        None => (permission, None),
    };
    let is_a_name = |c: char| c.is_ascii_alphanumeric() || "_-.*".contains(c);
    let is_a_tool =
        tool.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') || tool.starts_with("mcp__");
    let unescaped = |it: &str| it.replace(r"\(", "(").replace(r"\)", ")");
    (is_a_tool && tool.chars().all(is_a_name) && detail != Some(""))
        .then(|| (tool, detail.filter(|it| *it != "*").map(unescaped)))
}

fn translate(tool: &str, detail: Option<&str>, effect: Effect, anchors: &Anchors) -> Translation {
    let allows = effect == Effect::Allow;
    let harmless = Harness::ClaudeCode.profile().harmless;
    let family = match tool {
        "Edit" => EDITS,
        "Read" => READS,
        _ => std::slice::from_ref(&tool),
    };
    match (tool, detail) {
        _ if allows && (READS.contains(&tool) || harmless.contains(&tool)) => {
            Err(NOT_NEEDED.into())
        }
        ("Bash", Some(pattern)) if allows => {
            let in_project = may_name_files(pattern);
            let held = |entry| Entry {
                in_project,
                ..entry
            };
            Ok(command(pattern, effect)?.into_iter().map(held).collect())
        }
        ("Bash", detail) => command(detail.unwrap_or("*"), effect),
        ("Write" | "MultiEdit" | "NotebookEdit", Some(_)) if allows => {
            Err("Claude Code ignores it, and allows edits of a path only by Edit(path)".into())
        }
        ("WebFetch", Some(detail)) => fetch(detail, effect),
        (_, None) if tool.starts_with("mcp__") => {
            let name = &tool["mcp__".len()..];
            let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
            entries::mcp(server, tool, effect)
        }
        (_, None) if tool.contains('*') && allows => Err("it does not name one tool".into()),
        ("*", None) => Ok(entries::everything()),
        (_, None) if tool.contains('*') => Ok(vec![named(EntryType::Tool, tool)]),
        (_, None) => Ok(vec![tools(family)]),
        (_, Some(path)) if EDITS.contains(&tool) || READS.contains(&tool) => {
            PathPattern::read(path, anchors)?.entries(family, effect)
        }
        (_, Some(_)) => Err(format!(
            "askfirst cannot tell one use of {tool} from another in that way"
        )),
    }
}

/// Whether `pattern` may fit a program that Claude Code holds to the project.
fn may_name_files(pattern: &str) -> bool {
    let program = pattern.split([' ', ':']).next().unwrap_or_default();
    match program.split_once('*') {
        Some((start, _)) => HELD_TO_THE_PROJECT.iter().any(|it| it.starts_with(start)),
        None => HELD_TO_THE_PROJECT.has(program),
    }
}

fn command(pattern: &str, effect: Effect) -> Translation {
    let start = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
    match start {
        Some(start) if !start.contains('*') => commands_starting(start, effect),
        _ if effect == Effect::Allow && (pattern.contains(r"\*") || pattern.contains(":*")) => {
            Err("it is not clear which of its stars are wildcards".into())
        }
        Some(start) if effect != Effect::Allow => {
            Ok(vec![named(EntryType::Shell, &format!("{start}*"))])
        }
        _ if effect != Effect::Allow => {
            let pattern = pattern.replace(r"\*", "*");
            Ok(vec![named(EntryType::Shell, &pattern)])
        }
        _ => Ok(vec![named(EntryType::Shell, pattern)]),
    }
}

fn fetch(detail: &str, effect: Effect) -> Translation {
    let host = detail
        .strip_prefix("domain:")
        .ok_or("it names no domain")?
        .trim();
    if effect == Effect::Allow && host.starts_with("*.") {
        return Err("in askfirst that would cover the domain itself too".into());
    }
    Ok(vec![Entry {
        host: (host != "*").then(|| host.to_owned()),
        ..tools(&["WebFetch"])
    }])
}
