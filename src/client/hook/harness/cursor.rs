//! Cursor's hooks: one event each for the shell, MCP tools and reads, and `preToolUse` for the rest.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jsonc_parser::cst::CstInputValue;
use serde_json::json;

use super::{Dialect, Hooked, Layout, Phase, Profile, USUAL_WAIT};
use crate::client::hook::event::Event;
use crate::client::hook::tool_use::{ToolUse, shell};
use crate::client::hook::{Need, Ruling};
use crate::client::outcome;
use crate::client::paths::follow_links;
use crate::domain::base::json::{Json, Node};
use crate::domain::base::keys::digest;
use crate::wire::OutcomeReport;

const SHELL: &str = "beforeShellExecution";
const MCP: &str = "beforeMCPExecution";
const READ: &str = "beforeReadFile";
const TOOL: &str = "preToolUse";
const FAILED: &str = "postToolUseFailure";

const EVENTS: &[Hooked] = &[
    Phase::Before.on(SHELL, None),
    Phase::Before.on(MCP, None),
    Phase::Before.on(READ, None),
    // Without its matcher, `preToolUse` would ask again about each command and MCP call.
    Phase::Before.on(TOOL, Some("Write|Delete|Grep|WebFetch")),
    Phase::After.on("postToolUse", None),
    Phase::After.on(FAILED, None),
    Phase::Over.on("sessionEnd", None),
];

/// Tools that list, search or keep the session's books.
const HARMLESS: &[&str] = &[
    "Glob",
    "LS",
    "List",
    "ReadLints",
    "SemanticSearch",
    "Task",
    "TodoWrite",
    "WebSearch",
];

const PROFILE: Profile = Profile {
    title: "Cursor",
    program: "cursor-agent",
    harmless: HARMLESS,
    usual_wait: USUAL_WAIT,
    silence: "{}",
    prompts_beside_the_hook: false,
    directory: ".cursor",
    file: "hooks.json",
    moved_by: None,
    managed_files: [
        "/etc/cursor/hooks.json",
        "/Library/Application Support/Cursor/hooks.json",
        r"C:\ProgramData\Cursor\hooks.json",
    ],
    events: EVENTS,
    layout: Layout::Flat,
    allows_comments: false,
    timeout_unit: Duration::from_secs(1),
    next_step: "Restart Cursor to use it.",
};

pub struct Cursor;

impl Dialect for Cursor {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn outcome(&self, event: &Event) -> Option<OutcomeReport> {
        if event.is(FAILED) {
            return Some(outcome::returned(true));
        }
        let output = event.text("/tool_output").unwrap_or_default();
        let output: serde_json::Value = serde_json::from_str(&output).unwrap_or_default();
        match event.text("/tool_name")?.as_str() {
            "Shell" => output["exitCode"].as_i64().map(outcome::exited),
            _ => Some(outcome::returned(output["isError"] == true)),
        }
    }

    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        Ok(match event.required("/hook_event_name")?.as_str() {
            SHELL => {
                let (command, cwd) = (event.required("/command")?, event.cwd()?);
                let workspace = workspace(event, &cwd, &cwd);
                Need::Decision(shell(command, &cwd, &workspace, None))
            }
            MCP => {
                let tool = in_workspace(event)?;
                let name = tool.name.clone();
                tool.of_server(server(event), name)
            }
            READ => {
                // The event also holds the file's contents, which must not leave this machine.
                let path = event.required("/file_path")?;
                let args = Json::of(&json!({"file_path": path}))?;
                ToolUse::new("Read".to_owned(), args, event.cwd()?).reads(&[path])?
            }
            _ => any_tool(event)?,
        })
    }

    fn say(&self, ruling: &Ruling) -> String {
        let output = match ruling {
            // Cursor has no way to abstain: it takes silence for a failure, and blocks.
            Ruling::NoOpinion | Ruling::Allow | Ruling::Answered(_) => {
                json!({"permission": "allow"})
            }
            Ruling::Block(reason) | Ruling::Halt(reason) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
        };
        output.to_string()
    }

    fn fail_closed(&self) -> Option<(&'static str, CstInputValue)> {
        Some(("failClosed", true.into()))
    }
}

fn any_tool(event: &Event) -> anyhow::Result<Need> {
    let tool = in_workspace(event)?;
    let paths = tool.likely_paths();
    Ok(match tool.name.as_str() {
        "Shell" => Need::Decision(tool.command(event)?),
        "Edit" | "StrReplace" | "Write" => tool.writes(&paths),
        "Delete" => tool.deletes(&paths)?,
        "Read" => tool.reads(&paths)?,
        "Grep" => {
            let patterns = tool.strings(&["glob", "include"]);
            tool.searches(&paths, &patterns)?
        }
        name if HARMLESS.contains(&name) => tool.harmless()?,
        _ => tool.other(),
    })
}

/// The tool, working in whichever of the window's roots holds its file.
fn in_workspace(event: &Event) -> anyhow::Result<ToolUse> {
    let mut tool = ToolUse::of(event)?;
    let file = tool.likely_paths().into_iter().next().unwrap_or_default();
    tool.workspace = workspace(event, &tool.cwd, &tool.cwd.join(file));
    Ok(tool)
}

/// The root of the window that holds `place`, or else its first.
fn workspace(event: &Event, cwd: &Path, place: &Path) -> PathBuf {
    let roots = event.node("/workspace_roots").into_iter();
    let roots = roots.flat_map(Node::strings);
    let roots: Vec<PathBuf> = roots.map(|root| follow_links(&cwd.join(&*root))).collect();
    let place = follow_links(place);
    let holder = roots.iter().find(|root| place.starts_with(root));
    holder
        .or(roots.first())
        .map_or(cwd, PathBuf::as_path)
        .to_owned()
}

/// Older versions give only how the server is reached, which may hold a secret.
fn server(event: &Event) -> String {
    event.text("/mcp_server_name").unwrap_or_else(|| {
        let reached_by = event.text("/url").or_else(|| event.text("/command"));
        format!("unnamed-{}", &digest(&reached_by.unwrap_or_default())[..12])
    })
}
