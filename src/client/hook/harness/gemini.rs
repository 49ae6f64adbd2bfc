//! Gemini CLI's hooks. None of them can answer its own prompts.

use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::{Dialect, Hooked, Layout, Phase, Profile, USUAL_WAIT, number_after};
use crate::client::hook::event::Event;
use crate::client::hook::tool_use::ToolUse;
use crate::client::hook::transcript::End;
use crate::client::hook::{Need, Ruling, transcript};
use crate::client::outcome;
use crate::domain::base::globs::secrets_among;
use crate::domain::base::json::Json;
use crate::wire::OutcomeReport;

const EVENTS: &[Hooked] = &[
    Phase::Before.on("BeforeTool", Some(".*")),
    Phase::After.on("AfterTool", Some(".*")),
    Phase::Over.on("SessionEnd", None),
];

/// How the lines begin that Gemini puts after a command's output.
const TRAILERS: [&str; 6] = [
    "</untrusted_context>",
    "Background PIDs:",
    "Error:",
    "Exit Code:",
    "Process Group PGID:",
    "Signal:",
];

/// Tools that list, search the web, talk to the user or keep the session's books.
const HARMLESS: &[&str] = &[
    "activate_skill",
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "google_web_search",
    "invoke_agent",
    "list_background_processes",
    "list_mcp_resources",
    "read_background_output",
    "read_mcp_resource",
    "tracker_add_dependency",
    "tracker_create_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_update_task",
    "tracker_visualize",
    "update_topic",
    "write_todos",
];

const PROFILE: Profile = Profile {
    title: "Gemini CLI",
    program: "gemini",
    harmless: HARMLESS,
    usual_wait: USUAL_WAIT,
    silence: "{}",
    prompts_beside_the_hook: false,
    directory: ".gemini",
    file: "settings.json",
    moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
    managed_files: [
        "/etc/gemini-cli/settings.json",
        "/Library/Application Support/GeminiCli/settings.json",
        r"C:\ProgramData\gemini-cli\settings.json",
    ],
    events: EVENTS,
    layout: Layout::Grouped,
    allows_comments: true,
    timeout_unit: Duration::from_millis(1),
    next_step: "Start a new Gemini CLI session, in a trusted folder, to use it.",
};

pub struct Gemini;

impl Dialect for Gemini {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn need(&self, event: &Event) -> anyhow::Result<Need> {
        let mut tool = ToolUse::of(event)?;
        if let Some((server, name)) = mcp_name(event, &tool.name) {
            return Ok(tool.of_server(server, name));
        }
        let spelled = |names| -> Vec<String> {
            let paths = tool.strings(names);
            paths.iter().flat_map(|path| spellings(path)).collect()
        };
        let paths = spelled(&["absolute_path", "file_path", "include", "paths"]);
        let directory = spelled(&["dir_path"]);
        Ok(match tool.name.as_str() {
            "run_shell_command" => {
                if let Some(directory) = event.text("/tool_input/dir_path") {
                    tool.cwd.push(directory);
                }
                Need::Decision(tool.command(event)?)
            }
            "write_file" => tool.writes(&paths),
            "replace" => replace(tool.with_prose_in("instruction")?, &paths),
            "read_file" => tool.reads(&paths)?,
            "read_many_files" => {
                let secrets = paths.iter().flat_map(|it| secrets_among(it));
                tool.reads(&Vec::from_iter(paths.iter().cloned().chain(secrets)))?
            }
            "grep_search" | "search_file_content" => {
                let patterns = spelled(&["include", "include_pattern"]);
                tool.searches(&directory, &patterns)?
            }
            "glob" | "list_directory" => {
                let patterns = tool.strings(&["pattern"]);
                tool.lists(&directory, &patterns)?
            }
            "web_fetch" => {
                // Its URLs are inside prose, where no rule about hosts would see them.
                let prompt = event.text("/tool_input/prompt").unwrap_or_default();
                let urls: Vec<_> = prompt
                    .split_whitespace()
                    .filter(|it| it.contains("://"))
                    .collect();
                let urls = Json::of(&urls)?;
                tool.with_argument("urls_in_prompt", Some(&urls))?.other()
            }
            name if HARMLESS.contains(&name) => tool.harmless()?,
            _ => tool.other(),
        })
    }

    fn prompt(&self, event: &Event, end: End) -> Option<String> {
        transcript::find(event, end, r#""type":"user""#, |line| {
            let words = transcript::words(&line["content"]).filter(|_| line["type"] == "user");
            words.filter(|it| !it.starts_with("<session_context>"))
        })
    }

    fn outcome(&self, event: &Event) -> Option<OutcomeReport> {
        let error = event.node("/tool_response/error");
        let is_error = error.is_some_and(|error| error.text() != "null");
        if is_error || event.text("/tool_name")? != "run_shell_command" {
            return Some(outcome::returned(is_error));
        }
        let told = event.text("/tool_response/llmContent")?;
        command_outcome(&told).filter(|_| !event.is_true("/tool_input/is_background"))
    }

    fn say(&self, ruling: &Ruling) -> String {
        let output = match ruling {
            // Were stdout empty, Gemini would read stderr as the decision.
            Ruling::NoOpinion | Ruling::Answered(_) => json!({}),
            Ruling::Allow => json!({"decision": "allow"}),
            Ruling::Block(reason) => json!({"decision": "deny", "reason": reason}),
            Ruling::Halt(reason) => {
                json!({"decision": "deny", "reason": reason, "continue": false, "stopReason": reason})
            }
        };
        output.to_string()
    }
}

/// How a command ended, from what Gemini `told` its model; `None` if it is still running.
fn command_outcome(told: &str) -> Option<OutcomeReport> {
    let told = told.trim_start_matches("<untrusted_context>").trim();
    let first = told.lines().next()?;
    if first.starts_with("Command was") && first.contains("cancelled") {
        return Some(outcome::failed("It was cancelled, or ran out of time."));
    }
    if first.starts_with("Command ") && first.contains("background") {
        return None;
    }
    let is_trailer = |line: &&str| TRAILERS.iter().any(|label| line.starts_with(label));
    let mut trailers = told.lines().rev().take_while(is_trailer);
    let failure = trailers.find_map(|line| match number_after("Exit Code:", line) {
        Some(status) => (status != 0).then(|| outcome::exited(status)),
        None => (line.starts_with("Signal:") && !line.ends_with("(none)"))
            .then(|| outcome::failed("It was ended by a signal.")),
    });
    Some(failure.unwrap_or_else(outcome::succeeded))
}

/// Given a relative path that does not exist, Gemini edits any file in the workspace that ends so.
fn replace(tool: ToolUse, paths: &[String]) -> Need {
    let written = tool.strings(&["file_path"]);
    let is_searched_for =
        |path: &String| Path::new(path).is_relative() && !tool.cwd.join(path).exists();
    match written.iter().any(is_searched_for) {
        true => tool.writes_somewhere(&written),
        false => tool.writes(paths),
    }
}

/// `mcp_<server>_<tool>` is ambiguous, so it is split only when no context comes with it.
fn mcp_name(event: &Event, name: &str) -> Option<(String, String)> {
    let given = event
        .text("/mcp_context/server_name")
        .zip(event.text("/mcp_context/tool_name"));
    given.or_else(|| {
        let (server, tool) = name.strip_prefix("mcp_")?.split_once('_')?;
        Some((server.to_owned(), tool.to_owned()))
    })
}

/// A path as written, and as Gemini may repair it: it drops NULs, a leading `@` or `file://`, and
/// undoes percent escapes.
fn spellings(written: &str) -> [String; 3] {
    let clean = written.replace('\0', "");
    let bare = match clean.strip_prefix('@') {
        Some(mention) => mention.trim_start_matches(['/', '\\']),
        None => clean.strip_prefix("file://").unwrap_or(&clean),
    };
    let decoded = |path| percent_decode_str(path).decode_utf8_lossy().into_owned();
    [written.to_owned(), decoded(&clean), decoded(bare)]
}
