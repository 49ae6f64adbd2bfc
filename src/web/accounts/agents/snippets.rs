//! What to paste into a terminal or a program to set an agent up.

use crate::domain::base::keys::Secret;
use crate::service::Service;

/// Stands for the key, except just after it was made.
const NO_KEY: &str = "YOUR_AGENT_KEY";

pub struct Snippet {
    pub name: &'static str,
    pub caption: &'static str,
    text: &'static str,
}

macro_rules! hook {
    ($name:literal, $harness:literal, $caption:literal) => {
        Snippet {
            name: $name,
            caption: $caption,
            text: concat!(
                "ASKFIRST_URL=<URL> ASKFIRST_KEY=<KEY> \\\n  askfirst hook install ",
                $harness
            ),
        }
    };
}

const CODING_AGENTS: &[Snippet] = &[
    hook!(
        "Claude Code",
        "claude-code",
        "Adds a pre-tool hook to its settings"
    ),
    hook!(
        "Codex",
        "codex",
        "Adds a pre-tool hook. Then trust it in Codex, under /hooks"
    ),
    hook!(
        "Gemini CLI",
        "gemini",
        "Adds a pre-tool hook to its settings"
    ),
    hook!(
        "Cursor",
        "cursor",
        "Adds hooks for commands, MCP tools and file changes"
    ),
];

const PROGRAMS: &[Snippet] = &[
    Snippet {
        name: "curl",
        caption: "Run it, answer the link in the reply, and run it again",
        text: include_str!("../../../../templates/snippets/curl.txt"),
    },
    Snippet {
        name: "Python",
        caption: "After pip install PATH/sdk/python, from askfirst's source",
        text: include_str!("../../../../templates/snippets/python.txt"),
    },
    Snippet {
        name: "TypeScript",
        caption: "After installing the tarball that npm pack makes in askfirst's sdk/typescript",
        text: include_str!("../../../../templates/snippets/typescript.txt"),
    },
    Snippet {
        name: "Shell script",
        caption: "It waits for a yes, and only then runs the command",
        text: "ASKFIRST_URL=<URL> ASKFIRST_KEY=<KEY> \\\n  askfirst run -- touch approved.txt",
    },
    Snippet {
        name: "Agent Approval Protocol",
        caption: "After pip install agentapprovalprotocol",
        text: include_str!("../../../../templates/snippets/aap.txt"),
    },
];

const MCP_CLIENTS: &[Snippet] = &[
    Snippet {
        name: "MCP over stdio",
        caption: "For the MCP client's settings",
        text: include_str!("../../../../templates/snippets/mcp_stdio.txt"),
    },
    Snippet {
        name: "MCP over HTTP",
        caption: "For the MCP client's settings",
        text: include_str!("../../../../templates/snippets/mcp_http.txt"),
    },
    Snippet {
        name: "In front of another MCP server",
        caption: "After the -- comes that server's own command",
        text: include_str!("../../../../templates/snippets/mcp_wrap.txt"),
    },
];

/// What an agent can be, and the ways to connect each.
pub(crate) const KINDS: [(&str, &[Snippet]); 3] = [
    ("A coding agent", CODING_AGENTS),
    ("A program of your own", PROGRAMS),
    ("An MCP client", MCP_CLIENTS),
];

/// Fills the snippets in for one agent.
pub struct Snippets {
    url: String,
    key: String,
}

impl Snippets {
    pub fn new(service: &Service, key: Option<&Secret>) -> Self {
        Self {
            url: service.config.public_url.absolute(""),
            key: key.map_or(NO_KEY, |key| &key.0).to_owned(),
        }
    }

    pub fn fill(&self, snippet: &Snippet) -> String {
        snippet
            .text
            .trim_end()
            .replace("<URL>", &self.url)
            .replace("<KEY>", &self.key)
    }
}
