//! Codex CLI's hooks. They borrow Claude Code's format, but run the tool on any output other than a
//! plain deny.

use std::time::Duration;

use jsonc_parser::cst::CstInputValue;

use super::claude_code::{AFTER, BEFORE, ClaudeCode, PROMPT, decision};
use super::{Dialect, Hooked, Layout, Phase, Profile, number_after};
use crate::client::hook::event::Event;
use crate::client::hook::tool_use::{ToolUse, split_mcp_name};
use crate::client::hook::transcript::End;
use crate::client::hook::{Need, Ruling, transcript};
use crate::client::{Error, outcome};
use crate::domain::base::json::quote;
use crate::wire::OutcomeReport;

/// Tools that list, search the web, talk to the user or subagents, or keep the session's books.
const HARMLESS: &[&str] = &[
    "close_agent",
    "create_goal",
    "curr_time",
    "followup_task",
    "get_context_remaining",
    "get_goal",
    "interrupt_agent",
    "list_agent_models",
    "list_agents",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "new_context",
    "read_mcp_resource",
    "request_user_input",
    "request_user_input_async",
    "resume_agent",
    "send_input",
    "send_message",
    "send_message_to_user_async",
    "sleep",
    "spawn_agent",
    "tool_search",
    "tool_suggest",
    "update_goal",
    "update_plan",
    "wait",
    "wait_agent",
    "web_search",
];

/// Codex names a tool of one of these groups with nothing between the two, as in `clocksleep`.
const GROUPS: [&str; 3] = ["clock", "collaboration", "multi_agent_v1"];

/// Codex's newer models call tools from a script, in `exec`. After 30 seconds that hands the turn
/// back with only "Script running", and the model may never look at it again.
const BEFORE_EXEC_YIELDS: Duration = Duration::from_secs(25);

const EVENTS: &[Hooked] = &[
    Phase::Before.on(BEFORE, Some("*")),
    Phase::Prompt.on(PROMPT, Some("*")),
    Phase::After.on(AFTER, Some("*")),
    Phase::Over.on("Interrupt", None),
    Phase::Over.on("SessionEnd", None),
];

const DELETE: &str = "*** Delete File:";
/// How the lines of a patch that name a file begin.
const FILE_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Move to:", DELETE];

const PROFILE: Profile = Profile {
    title: "Codex CLI",
    program: "codex",
    harmless: HARMLESS,
    usual_wait: BEFORE_EXEC_YIELDS,
    silence: "",
    prompts_beside_the_hook: false,
    directory: ".codex",
    file: "hooks.json",
    moved_by: Some(("CODEX_HOME", "")),
    managed_files: [
        "/etc/codex/hooks.json",
        "/etc/codex/hooks.json",
        r"C:\ProgramData\OpenAI\Codex\hooks.json",
    ],
    events: EVENTS,
    layout: Layout::Grouped,
    allows_comments: false,
    timeout_unit: Duration::from_secs(1),
    next_step: "Codex skips a new or changed hook until you trust it: run /hooks in Codex.",
};

pub struct Codex;

impl Dialect for Codex {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        let mut tool = ToolUse::of(event)?;
        if let Some(workspace) = workspace(event) {
            tool.workspace = workspace.into();
        }
        let directory = tool.strings(&["dir_path", "path"]);
        Ok(match tool.name.as_str() {
            "Bash" => Need::Decision(tool.command(event)?),
            "apply_patch" => {
                let patch = event.required("/tool_input/command")?;
                let files = named_in(&patch, &FILE_HEADERS);
                match named_in(&patch, &[DELETE]).is_empty() {
                    true => tool.writes(&files),
                    false => tool.deletes(&files)?,
                }
            }
            "read_file" | "view_image" => {
                let paths = tool.strings(&["file_path", "path"]);
                tool.reads(&paths)?
            }
            "grep_files" => {
                let patterns = tool.strings(&["include"]);
                tool.searches(&directory, &patterns)?
            }
            "list_dir" => tool.lists(&directory, &[])?,
            name if is_harmless(name) => tool.harmless()?,
            name => match split_mcp_name(name) {
                Some((server, name)) => tool.of_server(server, name),
                None => tool.other(),
            },
        })
    }

    fn prompt(&self, event: &Event, end: End) -> Option<String> {
        transcript::find(event, end, r#""type":"UserMessage""#, |line| {
            let item = &line["payload"]["item"];
            transcript::words(&item["content"]).filter(|_| item["type"] == "UserMessage")
        })
    }

    fn link_is_due_within(&self, call_id: &str) -> Option<Duration> {
        let is_in_a_script = call_id.starts_with("exec-");
        is_in_a_script.then_some(BEFORE_EXEC_YIELDS)
    }

    fn end_of_turn(&self, event: &Event) -> Option<Error> {
        let ending = event.text("/turn_id").and_then(|turn| {
            transcript::last(event, &format!(r#""turn_id":{}"#, quote(&turn)), |line| {
                let payload = Some(&line["payload"]).filter(|it| it["turn_id"] == *turn)?;
                match payload["type"].as_str()? {
                    "task_started" => Some(None),
                    "task_complete" => Some(Some(Error::TurnOver)),
                    "turn_aborted" => Some(Some(Error::Interrupted)),
                    _ => None,
                }
            })
        });
        ending.flatten()
    }

    fn outcome(&self, event: &Event) -> Option<OutcomeReport> {
        match event.text("/tool_name")?.as_str() {
            // The event has only what the command printed.
            "Bash" => {
                let id = format!(r#""id":{}"#, quote(&event.call_id()?));
                let status = transcript::last(event, &id, |line| {
                    Some(line["payload"]["item"]["exit_code"].as_i64())
                });
                status?.map(outcome::exited)
            }
            "apply_patch" => {
                let response = event.text("/tool_response").unwrap_or_default();
                let first = response.lines().next().unwrap_or_default();
                let status = number_after("Exit code:", first);
                Some(outcome::returned(status.is_some_and(|it| it != 0)))
            }
            _ => Some(outcome::returned(event.is_true("/tool_response/isError"))),
        }
    }

    fn say_at_prompt(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::Answered(_) => String::new(),
            Ruling::Halt(reason) => ClaudeCode.say_at_prompt(&Ruling::Block(reason.clone())),
            _ => ClaudeCode.say_at_prompt(ruling),
        }
    }

    /// That is why Codex usually prompts for a command, and the event does not say.
    fn leaves_sandbox(&self, event: &Event) -> bool {
        event.text("/tool_name").as_deref() == Some("Bash")
    }

    fn say(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::NoOpinion | Ruling::Allow | Ruling::Answered(_) => String::new(),
            Ruling::Block(reason) | Ruling::Halt(reason) => decision("deny", reason).to_string(),
        }
    }

    fn fail_closed(&self) -> Option<(&'static str, CstInputValue)> {
        ClaudeCode.fail_closed()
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

fn is_harmless(name: &str) -> bool {
    let bare = GROUPS.iter().find_map(|group| name.strip_prefix(group));
    HARMLESS.contains(&bare.unwrap_or(name))
}

/// The directory that Codex works in. The event's `cwd` is whichever the model chose for the call.
fn workspace(event: &Event) -> Option<String> {
    event.text("/workspace_cwd").or_else(|| {
        transcript::last(event, r#""type":"turn_context""#, |turn| {
            turn["payload"]["cwd"].as_str().map(str::to_owned)
        })
    })
}
