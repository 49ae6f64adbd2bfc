//! Codex CLI's `PreToolUse` hook. It borrows Claude Code's format, but runs the tool on any output
//! other than a plain deny.

use std::time::Duration;

use jsonc_parser::cst::CstInputValue;

use super::claude_code::{ClaudeCode, EVENT, decision};
use super::{Dialect, Settings};
use crate::client::hook::event::Event;
use crate::client::hook::tool_use::{ToolUse, shell, split_mcp_name};
use crate::client::hook::{Need, Ruling};

/// Tools that list, search the web, talk to the user or subagents, or keep the session's books.
const HARMLESS: &[&str] = &[
    "close_agent",
    "create_goal",
    "followup_task",
    "get_goal",
    "interrupt_agent",
    "list_agent_models",
    "list_agents",
    "list_dir",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "read_mcp_resource",
    "request_user_input",
    "resume_agent",
    "send_input",
    "send_message",
    "sleep",
    "spawn_agent",
    "tool_search",
    "update_goal",
    "update_plan",
    "wait",
    "wait_agent",
    "web_search",
];

const DELETE: &str = "*** Delete File:";
/// How the lines of a patch that name a file begin.
const FILE_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Move to:", DELETE];

pub struct Codex;

impl Dialect for Codex {
    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        event.expect(EVENT)?;
        let mut tool = ToolUse::of(event)?;
        // A patch inside a shell command has that command's `cwd`.
        if let Some(workspace) = event.text("/workspace_cwd") {
            tool.workspace = workspace.into();
        }
        Ok(match tool.name.as_str() {
            "Bash" => {
                let command = event.required("/tool_input/command")?;
                Need::Decision(shell(
                    command,
                    &tool.cwd,
                    event.text("/tool_input/description"),
                ))
            }
            "apply_patch" => {
                let patch = event.required("/tool_input/command")?;
                let files = named_in(&patch, &FILE_HEADERS);
                match named_in(&patch, &[DELETE]).is_empty() {
                    true => tool.writes(&files),
                    false => tool.deletes(&files)?,
                }
            }
            "grep_files" | "read_file" | "view_image" => {
                let paths = tool.strings(&["file_path", "include", "path"]);
                tool.reads(&paths)?
            }
            name if HARMLESS.contains(&name) => Need::Nothing,
            name => match split_mcp_name(name) {
                Some((server, name)) => tool.of_server(server, name),
                None => tool.other(),
            },
        })
    }

    fn say(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::NoOpinion | Ruling::Allow | Ruling::Answered(_) => String::new(),
            Ruling::Block(reason) | Ruling::Halt(reason) => decision("deny", reason).to_string(),
        }
    }

    fn settings(&self) -> Settings {
        Settings {
            directory: ".codex",
            file: "hooks.json",
            moved_by: Some(("CODEX_HOME", "")),
            next_step: "Codex skips a new or changed hook until you trust it: run /hooks in Codex.",
            ..ClaudeCode.settings()
        }
    }

    fn handler(&self, command: &str, timeout: Duration) -> Vec<(&'static str, CstInputValue)> {
        ClaudeCode.handler(command, timeout)
    }
}

/// The paths after `headers`. Codex forgives indented ones, so a line of context that looks like
/// one counts too.
fn named_in(patch: &str, headers: &[&str]) -> Vec<String> {
    let path = |line: &str| {
        let rest = headers
            .iter()
            .find_map(|header| line.trim().strip_prefix(header))?;
        Some(rest.strip_prefix(' ').unwrap_or(rest).to_owned())
    };
    patch.lines().filter_map(path).collect()
}
