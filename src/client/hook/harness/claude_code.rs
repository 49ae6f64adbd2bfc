//! Claude Code's hooks.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use jsonc_parser::cst::CstInputValue;
use serde_json::json;

use super::{Dialect, Hooked, Layout, Phase, Profile, USUAL_WAIT, number_after, skills};
use crate::client::hook::event::Event;
use crate::client::hook::questions::Questions;
use crate::client::hook::tool_use::{Asked, ToolUse, shell, split_mcp_name};
use crate::client::hook::transcript::End;
use crate::client::hook::{Need, Ruling, transcript};
use crate::client::outcome;
use crate::wire::OutcomeReport;

pub(crate) const BEFORE: &str = "PreToolUse";
pub(crate) const PROMPT: &str = "PermissionRequest";
pub(crate) const AFTER: &str = "PostToolUse";
const REFUSED: &str = "PermissionDenied";
const FAILED: &str = "PostToolUseFailure";

const EVENTS: &[Hooked] = &[
    Phase::Before.on(BEFORE, Some("*")),
    Phase::Prompt.on(PROMPT, Some("*")),
    Phase::Refused.on(REFUSED, Some("*")),
    Phase::After.on(AFTER, Some("*")),
    Phase::After.on(FAILED, Some("*")),
    Phase::AfterBatch.on("PostToolBatch", None),
    Phase::Over.on("SessionEnd", None),
];

/// Tools that list, search the web or keep the session's books. A local subagent's own calls
/// come through the hook.
const HARMLESS: &[&str] = &[
    "Agent",
    "BashOutput",
    "CronList",
    "DeferredToolPlaceholder",
    "EnterPlanMode",
    "ExitPlanMode",
    "KillBash",
    "KillShell",
    "LSP",
    "ListAgents",
    "ListMcpResourcesTool",
    "ProposeGoal",
    "ReadMcpResourceDirTool",
    "ReadMcpResourceTool",
    "ReadNotifications",
    "RefreshMcpTools",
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

/// How the notes begin that Claude Code itself writes in the person's turn.
const OWN_NOTES: [&str; 5] = [
    "<bash-",
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "[Request interrupted",
];

const PROFILE: Profile = Profile {
    title: "Claude Code",
    program: "claude",
    harmless: HARMLESS,
    usual_wait: USUAL_WAIT,
    silence: "",
    prompts_beside_the_hook: true,
    directory: ".claude",
    file: "settings.json",
    moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
    managed_files: [
        "/etc/claude-code/managed-settings.json",
        "/Library/Application Support/ClaudeCode/managed-settings.json",
        r"C:\Program Files\ClaudeCode\managed-settings.json",
    ],
    events: EVENTS,
    layout: Layout::Grouped,
    allows_comments: false,
    timeout_unit: Duration::from_secs(1),
    next_step: "Start a new Claude Code session to use it. Claude Code runs no hook in a folder \
                that you have not trusted, or with --bare.",
};

pub struct ClaudeCode;

impl Dialect for ClaudeCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        let tool = in_project(event)?;
        let (paths, directory) = (
            tool.strings(&["file_path", "notebook_path"]),
            tool.strings(&["path"]),
        );
        Ok(match tool.name.as_str() {
            "Bash" => bash(event, &tool)?,
            "Monitor" if event.text("/tool_input/command").is_some() => bash(event, &tool)?,
            "Monitor" | "PowerShell" | "Workflow" => {
                tool.with_prose_in("description")?.runs_anything()
            }
            "Agent" | "Task" if runs_elsewhere(event) => {
                tool.with_prose_in("description")?.runs_anything()
            }
            "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => tool.writes(&paths),
            "NotebookRead" | "Read" => tool.reads(&paths)?,
            "Grep" => {
                let patterns = tool.strings(&["glob"]);
                tool.searches(&directory, &patterns)?
            }
            "Glob" | "LS" => {
                let patterns = tool.strings(&["pattern"]);
                tool.lists(&directory, &patterns)?
            }
            "WebFetch" => tool.with_prose_in("prompt")?.other(),
            "AskUserQuestion" => Need::Answers(Questions::of(&tool.args)?),
            name if HARMLESS.contains(&name) => tool.harmless()?,
            name => match mcp_name(event, name) {
                Some((server, name)) => tool.of_server(server, name),
                None => tool.other(),
            },
        })
    }

    fn unseen_commands(&self, event: &Event) -> anyhow::Result<Option<Asked>> {
        let is_skill = event.text("/tool_name").as_deref() == Some("Skill");
        let Some(name) = event.text("/tool_input/skill").filter(|_| is_skill) else {
            return Ok(None);
        };
        let tool = in_project(event)?;
        let arguments = event.text("/tool_input/args").unwrap_or_default();
        let homes = tool.cwd.ancestors().chain([&*tool.workspace]);
        let homes = homes.map(|it| it.join(".claude"));
        let homes = homes.chain(PROFILE.user_directory());
        let commands = skills::commands(&name, &arguments, homes)?;
        let account = format!("The skill {name} runs this as it is loaded.");
        let asked = || {
            shell(
                commands.join("\n"),
                &tool.cwd,
                &tool.workspace,
                Some(account),
            )
        };
        Ok((!commands.is_empty()).then(asked))
    }

    fn prompt(&self, event: &Event, end: End) -> Option<String> {
        transcript::find(event, end, r#""type":"user""#, |line| {
            let is_the_persons = line["type"] == "user"
                && line["origin"]["kind"]
                    .as_str()
                    .is_none_or(|it| it == "human")
                && ["isMeta", "isSidechain", "isCompactSummary"]
                    .iter()
                    .all(|flag| line[flag] != true);
            let words = transcript::words(&line["message"]["content"]).filter(|_| is_the_persons);
            words.filter(|it| !OWN_NOTES.iter().any(|start| it.starts_with(start)))
        })
    }

    fn outcome(&self, event: &Event) -> Option<OutcomeReport> {
        let tool = event.text("/tool_name")?;
        if event.is_true("/is_interrupt") || event.is_true("/tool_response/interrupted") {
            Some(outcome::failed("It was interrupted."))
        } else if event.is(FAILED) {
            let error = event.text("/error").filter(|_| tool == "Bash");
            let status = error.and_then(|it| number_after("Exit code", it.lines().next()?));
            let status = status.filter(|status| *status != 0);
            Some(status.map_or(outcome::returned(true), outcome::exited))
        } else {
            let goes_on = matches!(tool.as_str(), "Monitor" | "Workflow")
                || event.is_true("/tool_input/run_in_background")
                || event.text("/tool_response/backgroundTaskId").is_some();
            (!goes_on).then(|| outcome::returned(event.is_true("/tool_response/isError")))
        }
    }

    fn say_at_prompt(&self, ruling: &Ruling) -> String {
        let decision = match ruling {
            Ruling::NoOpinion => return String::new(),
            Ruling::Allow => json!({"behavior": "allow"}).to_string(),
            Ruling::Answered(input) => {
                format!(r#"{{"behavior":"allow","updatedInput":{}}}"#, input.text())
            }
            Ruling::Block(reason) => json!({"behavior": "deny", "message": reason}).to_string(),
            Ruling::Halt(reason) => {
                json!({"behavior": "deny", "message": reason, "interrupt": true}).to_string()
            }
        };
        format!(r#"{{"hookSpecificOutput":{{"hookEventName":"{PROMPT}","decision":{decision}}}}}"#)
    }

    fn wants_its_input_back(&self, event: &Event) -> bool {
        event.text("/tool_name").as_deref() == Some("ExitPlanMode")
    }

    fn why_refused(&self, event: &Event) -> Option<String> {
        event.text("/reason").filter(|_| event.is(REFUSED))
    }

    fn say_after_refusal(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::Allow => {
                json!({"hookSpecificOutput": {"hookEventName": REFUSED, "retry": true}}).to_string()
            }
            Ruling::Block(notice) => json!({"systemMessage": notice}).to_string(),
            Ruling::NoOpinion | Ruling::Answered(_) | Ruling::Halt(_) => String::new(),
        }
    }

    fn leaves_sandbox(&self, event: &Event) -> bool {
        let flag = event.node("/tool_input/dangerouslyDisableSandbox");
        flag.is_some_and(|flag| flag.as_bool() != Some(false))
    }

    /// A yes at the desk brings no event until the tool has ended, which may take minutes. But
    /// Claude Code keeps a file on each of its running sessions, with what it is doing.
    fn is_showing_a_prompt(&self, event: &Event) -> Option<bool> {
        let session = event.session()?;
        let files = fs::read_dir(PROFILE.user_directory()?.join("sessions")).ok()?;
        let states = files.flatten().filter_map(|file| {
            let is_json = file.path().extension()? == "json";
            let text = is_json.then(|| fs::read(file.path()))?.ok()?;
            let state: serde_json::Value = serde_json::from_slice(&text).ok()?;
            (state["sessionId"] == *session).then(|| state["status"] == "waiting")
        });
        states.max()
    }

    fn say(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::NoOpinion => String::new(),
            Ruling::Allow => decision("allow", "Approved in askfirst.").to_string(),
            Ruling::Answered(input) => format!(
                r#"{{"hookSpecificOutput":{{"hookEventName":"{BEFORE}","permissionDecision":"allow","updatedInput":{}}}}}"#,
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

    fn fail_closed(&self) -> Option<(&'static str, CstInputValue)> {
        Some(("onFailure", "block".into()))
    }
}

pub fn decision(word: &str, reason: &str) -> serde_json::Value {
    json!({"hookSpecificOutput": {
        "hookEventName": BEFORE,
        "permissionDecision": word,
        "permissionDecisionReason": reason,
    }})
}

/// The tool, in the directory that Claude Code was started in: `cwd` follows the agent's `cd`.
fn in_project(event: &Event) -> anyhow::Result<ToolUse> {
    let mut tool = ToolUse::of(event)?;
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    if let Some(project) = project.filter(|it| it.is_absolute()) {
        tool.workspace = project;
    }
    Ok(tool)
}

/// Whether a subagent may be started away from this machine, where no hook sees its calls.
fn runs_elsewhere(event: &Event) -> bool {
    let isolation = event.text("/tool_input/isolation");
    isolation.is_some_and(|it| it != "worktree")
}

fn bash(event: &Event, tool: &ToolUse) -> anyhow::Result<Need> {
    let command = tool.command(event)?;
    Ok(match ClaudeCode.leaves_sandbox(event) {
        true => Need::DecisionAndLocalChecks(command),
        false => Need::Decision(command),
    })
}

/// A server's name may itself hold `__`, so the name that comes beside the tool's is better.
fn mcp_name(event: &Event, name: &str) -> Option<(String, String)> {
    let (split_server, split_tool) = split_mcp_name(name)?;
    let server = event.text("/mcp_server/name").unwrap_or(split_server);
    let tool = name.strip_prefix(&format!("mcp__{server}__"));
    Some((server, tool.map_or(split_tool, str::to_owned)))
}
