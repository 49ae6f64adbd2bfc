//! Tells whose file it is. Other tools borrow Claude Code's shape and mean something else by it, so
//! reading their files as its settings would give rules that stop nothing.

use std::path::Path;

use anyhow::anyhow;
use jsonc_parser::ast::Object;

/// A tool whose permissions are not imported, and the directories, files and keys that give it away.
struct Foreign {
    title: &'static str,
    names: &'static [&'static str],
    keys: &'static [&'static str],
}

const FOREIGN: [Foreign; 5] = [
    Foreign {
        title: "Cursor's permissions",
        names: &[".cursor", "cli.json", "cli-config.json"],
        keys: &["terminalAllowlist", "mcpAllowlist"],
    },
    Foreign {
        title: "OpenCode's configuration",
        names: &[".opencode", "opencode", "opencode.json", "opencode.jsonc"],
        keys: &["permission"],
    },
    Foreign {
        title: "VS Code's settings",
        names: &[".vscode"],
        keys: &["chat.tools.terminal.autoApprove"],
    },
    Foreign {
        title: "Qwen Code's settings",
        names: &[".qwen"],
        keys: &[],
    },
    Foreign {
        title: "askfirst's own rules",
        names: &[],
        keys: &["escalate", "packs"],
    },
];

/// Tools that only Cursor has, in a list of permissions that is otherwise like Claude Code's.
const CURSORS_TOOLS: [&str; 2] = ["Shell(", "Mcp("];

/// Refuses JSON that is neither Claude Code's settings nor Gemini CLI's.
pub(crate) fn check_settings(path: &Path, settings: &Object<'_>) -> anyhow::Result<()> {
    let path = &std::path::absolute(path)?;
    let is_named = |name: &&str| path.ancestors().take(2).any(|it| it.ends_with(name));
    if [".claude", ".gemini"].iter().any(is_named) {
        return Ok(());
    }
    let has = |key: &&str| settings.get(key).is_some();
    let is_it = |it: &&Foreign| it.names.iter().any(is_named) || it.keys.iter().any(has);
    let permissions = settings.get_object("permissions");
    let lists = ["allow", "deny", "ask"].map(|name| permissions?.get_array(name));
    let is_cursors = (lists.iter().flatten())
        .flat_map(|list| &list.elements)
        .filter_map(|member| member.as_string_lit())
        .any(|it| {
            CURSORS_TOOLS
                .iter()
                .any(|tool| it.value.trim().starts_with(tool))
        });
    let foreign = FOREIGN.iter().find(is_it);
    if let Some(foreign) = foreign.or(FOREIGN.first().filter(|_| is_cursors)) {
        return Err(refusal(path, Some(foreign.title)));
    }
    let tools = settings.get_object("tools");
    let is_geminis = (super::gemini::LISTS.iter())
        .any(|(name, _)| tools.is_some_and(|it| it.get_array(name).is_some()));
    let is_claudes = ([
        "allow",
        "deny",
        "ask",
        "defaultMode",
        "additionalDirectories",
    ]
    .iter())
    .any(|name| permissions.is_some_and(|it| it.get(name).is_some()));
    match is_geminis || is_claudes {
        true => Ok(()),
        false => Err(refusal(path, None)),
    }
}

/// `title` says what the file holds, if that is known.
pub(crate) fn refusal(path: &Path, title: Option<&str>) -> anyhow::Error {
    anyhow!(
        "{} holds {}, which askfirst cannot import. It imports Claude Code's settings, Codex CLI's \
         .rules files, and Gemini CLI's settings and policies",
        path.display(),
        title.unwrap_or("an unknown format")
    )
}
