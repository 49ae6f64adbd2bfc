//! Claude Code's `PreToolUse` hook.

use std::path::PathBuf;
use std::time::Duration;

use jsonc_parser::cst::CstInputValue;
use serde_json::json;

use super::{Dialect, Layout, Settings, number};
use crate::client::hook::event::Event;
use crate::client::hook::questions::Questions;
use crate::client::hook::tool_use::{ToolUse, shell, split_mcp_name};
use crate::client::hook::{Need, Ruling};

pub const EVENT: &str = "PreToolUse";

/// Tools that list, search the web or keep the session's books. A subagent's own calls come
/// through the hook.
const HARMLESS: &[&str] = &[
    "Agent",
    "BashOutput",
    "CronList",
    "EnterPlanMode",
    "ExitPlanMode",
    "Glob",
    "KillBash",
    "KillShell",
    "LS",
    "LSP",
    "ListAgents",
    "ListMcpResourcesTool",
    "ReadMcpResourceDirTool",
    "ReadMcpResourceTool",
    "ReadNotifications",
    "ReportFindings",
    "ScheduleWakeup",
    "Skill",
    "StructuredOutput",
    "Task",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoRead",
    "TodoWrite",
    "ToolSearch",
    "WaitForMcpServers",
    "WebSearch",
];

pub struct ClaudeCode;

impl Dialect for ClaudeCode {
    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        event.expect(EVENT)?;
        let mut tool = ToolUse::of(event)?;
        // `cwd` follows the agent's `cd`; the project does not.
        if let Some(project) = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from)
            && project.is_absolute()
            && tool.cwd.starts_with(&project)
        {
            tool.workspace = project;
        }
        let paths = tool.strings(&["file_path", "notebook_path"]);
        Ok(match tool.name.as_str() {
            "Bash" => bash(event, &tool)?,
            "Monitor" if event.text("/tool_input/command").is_some() => bash(event, &tool)?,
            "Monitor" | "PowerShell" | "Workflow" => {
                tool.with_prose_in("description")?.runs_anything()
            }
            "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => tool.writes(&paths),
            "NotebookRead" | "Read" => tool.reads(&paths)?,
            "Grep" => {
                let searched = tool.strings(&["path", "glob"]);
                tool.reads(&searched)?
            }
            "WebFetch" => tool.with_prose_in("prompt")?.other(),
            "AskUserQuestion" => Need::Answers(Questions::of(&tool.args)?),
            name if HARMLESS.contains(&name) => Need::Nothing,
            name => match mcp_name(event, name) {
                Some((server, name)) => tool.of_server(server, name),
                None => tool.other(),
            },
        })
    }

    fn say(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::NoOpinion => String::new(),
            Ruling::Allow => decision("allow", "Approved in askfirst.").to_string(),
            Ruling::Answered(input) => format!(
                r#"{{"hookSpecificOutput":{{"hookEventName":"{EVENT}","permissionDecision":"allow","updatedInput":{}}}}}"#,
                input.text()
            ),
            Ruling::Block(reason) => decision("deny", reason).to_string(),
            Ruling::Halt(reason) => {
                let mut output = decision("deny", reason);
                output["continue"] = false.into();
                output["stopReason"] = reason.as_str().into();
                output.to_string()
            }
        }
    }

    fn settings(&self) -> Settings {
        Settings {
            directory: ".claude",
            file: "settings.json",
            moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
            events: &[(EVENT, Some("*"))],
            layout: Layout::Grouped,
            allows_comments: false,
            next_step: "Start a new Claude Code session to use it.",
        }
    }

    fn handler(&self, command: &str, timeout: Duration) -> Vec<(&'static str, CstInputValue)> {
        vec![
            ("type", "command".into()),
            ("command", command.into()),
            ("timeout", number(timeout.as_secs())),
            ("onFailure", "block".into()),
        ]
    }
}

pub fn decision(word: &str, reason: &str) -> serde_json::Value {
    json!({"hookSpecificOutput": {
        "hookEventName": EVENT,
        "permissionDecision": word,
        "permissionDecisionReason": reason,
    }})
}

fn bash(event: &Event, tool: &ToolUse) -> anyhow::Result<Need> {
    let command = event.required("/tool_input/command")?;
    let call = shell(command, &tool.cwd, event.text("/tool_input/description"));
    let leaves_sandbox = event.node("/tool_input/dangerouslyDisableSandbox");
    Ok(
        match leaves_sandbox.is_some_and(|flag| flag.as_bool() != Some(false)) {
            true => Need::DecisionAndLocalChecks(call),
            false => Need::Decision(call),
        },
    )
}

/// A server's name may itself hold `__`, so the name that comes beside the tool's is better.
fn mcp_name(event: &Event, name: &str) -> Option<(String, String)> {
    let (split_server, split_tool) = split_mcp_name(name)?;
    let server = event.text("/mcp_server/name").unwrap_or(split_server);
    let tool = name.strip_prefix(&format!("mcp__{server}__"));
    Some((server, tool.map_or(split_tool, str::to_owned)))
}
