//! The JSON object that a harness writes to the hook.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};

use crate::domain::base::input::{prose, trim};
use crate::domain::base::json::{Json, Node, View, mend_surrogates};
use crate::domain::base::keys::digest;

#[derive(Debug)]
pub struct Event(Json);

impl Event {
    /// Half an emoji becomes U+FFFD, as it does when the harness writes the text out.
    pub fn parse(input: &[u8]) -> anyhow::Result<Self> {
        let text = str::from_utf8(input).context("the hook's input (stdin) is not UTF-8")?;
        ensure!(!trim(text).is_empty(), "the hook's input (stdin) is empty");
        let json = Json::parse(&mend_surrogates(text))
            .map_err(|fault| anyhow!("the hook's input (stdin) {fault}"))?;
        ensure!(
            json.is_object(),
            "the hook's input (stdin) is not a JSON object"
        );
        Ok(Self(json))
    }

    pub(crate) fn node(&self, pointer: &str) -> Option<Node<'_>> {
        self.0.root().pointer(pointer)
    }

    /// The string at a JSON pointer, unless it is blank.
    pub fn text(&self, pointer: &str) -> Option<String> {
        prose(self.node(pointer)?.as_str().map(String::from))
    }

    pub fn required(&self, pointer: &str) -> anyhow::Result<String> {
        let name = || pointer[1..].replace('/', ".");
        let text = self.text(pointer);
        text.with_context(|| format!("the hook's input has no text for `{}`", name()))
    }

    pub(crate) fn is_true(&self, pointer: &str) -> bool {
        self.node(pointer).and_then(Node::as_bool) == Some(true)
    }

    pub fn name(&self) -> Option<String> {
        self.text("/hook_event_name")
    }

    pub fn is(&self, name: &str) -> bool {
        self.name()
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// Claude Code holds the model to its plan by prompting, so a yes that skips a prompt ends that.
    pub(crate) fn is_in_plan_mode(&self) -> bool {
        let mode = self.text("/permission_mode");
        mode.is_some_and(|it| it.eq_ignore_ascii_case("plan"))
    }

    pub(crate) fn call_id(&self) -> Option<String> {
        self.text("/tool_use_id")
    }

    /// Equal for every event about one call, and for equal calls. Of a shell it takes only the
    /// command, since the rest differs between events.
    pub(crate) fn call_digest(&self) -> String {
        let tool = self.text("/tool_name");
        let tool = tool
            .as_deref()
            .map_or("Shell", |it| it.trim_start_matches("MCP:"));
        let content = match tool {
            "Bash" | "Shell" => self.text("/tool_input/command").or(self.text("/command")),
            "Read" => self.text("/tool_input/file_path"),
            _ => self.tool_input().ok().as_ref().map(Json::canonical),
        };
        digest(&format!("{:?}", (self.text("/agent_id"), tool, content)))
    }

    /// The calls of a batch, each as an event of its own.
    pub(crate) fn batch(&self) -> Vec<Self> {
        let Some(View::Array(calls)) = self.node("/tool_calls").map(Node::view) else {
            return Vec::new();
        };
        let calls = calls
            .into_iter()
            .filter_map(|it| Json::parse(it.text()).ok());
        calls.map(Self).collect()
    }

    pub fn session(&self) -> Option<String> {
        self.text("/session_id")
            .or_else(|| self.text("/conversation_id"))
    }

    /// What relative paths start from.
    pub fn cwd(&self) -> anyhow::Result<PathBuf> {
        let given = self
            .text("/cwd")
            .or_else(|| self.text("/workspace_roots/0"));
        std::path::absolute(given.as_deref().unwrap_or("."))
            .context("the working directory is unknown")
    }

    /// The tool's arguments. Cursor sends an MCP tool's as a string of JSON.
    pub(crate) fn tool_input(&self) -> anyhow::Result<Json> {
        let node = self
            .node("/tool_input")
            .context("the hook's input has no `tool_input`")?;
        let text = node.as_str().unwrap_or(node.text().into());
        if matches!(trim(&text), "" | "null") {
            return Ok(Json::empty_object());
        }
        let args = Json::parse(&mend_surrogates(&text))
            .map_err(|fault| anyhow!("`tool_input` {fault}"))?;
        ensure!(args.is_object(), "`tool_input` is not a JSON object");
        Ok(args)
    }
}
