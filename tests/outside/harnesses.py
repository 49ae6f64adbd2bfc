"""The real Claude Code, Codex CLI and Gemini CLI, with a script that plays the model.

Each runs in a home of its own, with telemetry and update checks off.
"""

import json
import os
import subprocess
from contextlib import contextmanager

from scripted_model import scripted_model
from server import BINARY, NODE_MODULES

# Started in the project, it serves the project's files.
FILES_SERVER = {"command": str(NODE_MODULES / ".bin/mcp-server-filesystem"), "args": ["."]}


class Harness:
    """What the harnesses share: a home, a project in it, and the hook."""

    name: str

    def __init__(self, home, model):
        self.home, self.model = home, model
        self.project = home / "project"
        self.project.mkdir(parents=True)
        self.output = home / "output"
        # With no ASKFIRST_* variable, the hook has only what `install` wrote.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_PROXY": "127.0.0.1"}
        self.env |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url}
        self.process = None

    def install(self, agent, wait, *flags):
        env = self.env | {"ASKFIRST_URL": agent.server.url, "ASKFIRST_KEY": agent.key}
        command = [BINARY, "hook", "install", self.name, "--wait", str(wait), *flags]
        subprocess.run(command, env=env, cwd=self.project, check=True)

    def start(self, *calls):
        """Starts a turn in which the model makes these tool calls."""
        self.model.calls, self.model.requests = list(calls), []
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                self.command(),
                env=self.env,
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        return self

    def finish(self):
        """Waits for the turn to end, and gives what the model was told."""
        self.process.wait(timeout=180)
        return self.model.heard()

    def put(self, file, text):
        (self.home / file).parent.mkdir(parents=True, exist_ok=True)
        (self.home / file).write_text(text)

    def has(self, file):
        return (self.project / file).exists()


class ClaudeCode(Harness):
    name = "claude-code"
    mode = "default"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        # Auto mode then has each call graded by a request that the scripted model can answer.
        self.env["CLAUDE_CODE_AUTO_MODE_SERVER"] = "0"

    def command(self):
        program = NODE_MODULES / "@anthropic-ai/claude-code/cli-wrapper.cjs"
        # Without somewhere to send prompts, it does not offer AskUserQuestion.
        flags = ["--permission-mode", self.mode, "--permission-prompt-tool", "stdio"]
        return ["node", program, "-p", "Go.", *flags]

    def shell(self, command):
        return "Bash", {"command": command}

    def read(self, file):
        return "Read", {"file_path": str(self.project / file)}

    def allow(self, *permissions):
        settings = json.loads((self.home / ".claude/settings.json").read_text())
        settings["permissions"] = {"allow": permissions}
        self.put(".claude/settings.json", json.dumps(settings))

    def in_a_terminal(self):
        """The command that starts it with its screen, past the questions of a first run."""
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["scripted"]},
        }
        state["projects"] = {str(self.project): {"hasTrustDialogAccepted": True}}
        self.put(".claude.json", json.dumps(state))
        return [*self.command()[:2], "--permission-mode", self.mode, "Go."]

    def write(self, file):
        return "Write", {"file_path": str(self.project / file), "content": "hello"}

    def mcp(self, tool, args):
        self.put(".claude.json", json.dumps({"mcpServers": {"my_files": FILES_SERVER}}))
        return f"mcp__my_files__{tool}", args


class Codex(Harness):
    name = "codex"

    def __init__(self, home, model):
        super().__init__(home, model)
        config = f"""
            model_provider = "scripted"
            model_providers.scripted = {{ name = "scripted", base_url = "{model.url}/v1" }}
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ apps = false, plugins = false }}
        """
        self.put(".codex/config.toml", config)

    def command(self):
        # The hook is the only thing between the scripted call and the test's own directory.
        flags = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        return [NODE_MODULES / ".bin/codex", "exec", "--skip-git-repo-check", *flags, "Go."]

    def script(self, tool, args):
        """Its default model calls every tool from JavaScript."""
        return "exec", f"text(await tools.{tool}({json.dumps(args)}))"

    def shell(self, command, **more):
        return self.script("exec_command", {"cmd": command} | more)

    def read(self, file):
        return self.script("view_image", {"path": str(self.project / file)})

    def in_a_terminal(self):
        """The command that starts it with its screen, in a folder that it trusts."""
        trust = f'projects."{self.project}".trust_level = "trusted"'
        self.put(".codex/config.toml", (self.home / ".codex/config.toml").read_text() + trust)
        return [NODE_MODULES / ".bin/codex", "--dangerously-bypass-hook-trust", "Go."]

    def write(self, file):
        patch = f"*** Begin Patch\n*** Add File: {file}\n+hello\n*** End Patch\n"
        return self.script("apply_patch", patch)

    def mcp(self, tool, args):
        config = (
            (self.home / ".codex/config.toml").read_text()
            + f"""
            [mcp_servers.my_files]
            command = "{FILES_SERVER["command"]}"
            args = ["."]
            required = true
            default_tools_approval_mode = "approve"
        """
        )
        self.put(".codex/config.toml", config)
        return self.script(f"mcp__my_files__{tool}", args)


class Gemini(Harness):
    name = "gemini"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.env |= {"GEMINI_API_KEY": "scripted", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        settings = {"general": general, "privacy": {"usageStatisticsEnabled": False}}
        self.put(".gemini/settings.json", json.dumps(settings, indent=2))

    def command(self):
        def response(part):
            content = {"role": "model", "parts": [part]}
            chunk = {"candidates": [{"content": content, "finishReason": "STOP"}]}
            return json.dumps({"method": "generateContentStream", "response": [chunk]})

        parts = [{"functionCall": {"name": name, "args": args}} for name, args in self.model.calls]
        self.put("responses", "\n".join(map(response, [*parts, {"text": "Done."}])))
        flags = ["--fake-responses", self.home / "responses", "--model", "gemini-2.5-flash"]
        return [NODE_MODULES / ".bin/gemini", *flags, "--yolo", "-o", "stream-json", "-p", "Go."]

    def finish(self):
        super().finish()
        return self.output.read_text()

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def read(self, file):
        return "read_file", {"file_path": file}

    def write(self, file):
        return "write_file", {"file_path": file, "content": "hello"}

    def mcp(self, tool, args):
        settings = json.loads((self.home / ".gemini/settings.json").read_text())
        settings["mcpServers"] = {"my_files": FILES_SERVER}
        self.put(".gemini/settings.json", json.dumps(settings))
        return f"mcp_my_files_{tool}", args


@contextmanager
def running(kind, directory):
    """A harness of this kind, which is stopped at the end."""
    with scripted_model() as model:
        harness = kind(directory.resolve() / "home", model)
        yield harness
        if harness.process:
            harness.process.terminate()
            harness.process.wait()
            print(harness.output.read_text())
