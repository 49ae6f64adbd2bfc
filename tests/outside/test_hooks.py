"""The real Claude Code, Codex CLI and Gemini CLI, with the hook installed and a scripted model.

Each runs in a home of its own, with telemetry and update checks off.
"""

import json
import os
import subprocess

import pytest
from scripted_model import scripted_model
from server import BINARY, NODE_MODULES, eventually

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

    def install(self, agent, wait):
        env = self.env | {"ASKFIRST_URL": agent.server.url, "ASKFIRST_KEY": agent.key}
        command = [BINARY, "hook", "install", self.name, "--wait", str(wait)]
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
        (self.home / file).parent.mkdir(exist_ok=True)
        (self.home / file).write_text(text)

    def has(self, file):
        return (self.project / file).exists()


class ClaudeCode(Harness):
    name = "claude-code"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def command(self):
        program = NODE_MODULES / "@anthropic-ai/claude-code/cli-wrapper.cjs"
        # Without somewhere to send prompts, it does not offer AskUserQuestion.
        flags = ["--permission-mode", "default", "--permission-prompt-tool", "stdio"]
        return ["node", program, "-p", "Go.", *flags]

    def shell(self, command):
        return "Bash", {"command": command}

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
            model = "gpt-5.5"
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

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def write(self, file):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+hello\n*** End Patch\n"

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
        return f"mcp__my_files.{tool}", args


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

    def write(self, file):
        return "write_file", {"file_path": file, "content": "hello"}

    def mcp(self, tool, args):
        settings = json.loads((self.home / ".gemini/settings.json").read_text())
        settings["mcpServers"] = {"my_files": FILES_SERVER}
        self.put(".gemini/settings.json", json.dumps(settings))
        return f"mcp_my_files_{tool}", args


@pytest.fixture(params=[ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def harness(request, tmp_path):
    with scripted_model() as model:
        harness = request.param(tmp_path.resolve() / "home", model)
        yield harness
        if harness.process:
            harness.process.terminate()
            harness.process.wait()
            print(harness.output.read_text())


def test_a_command_and_a_write_wait_for_a_tap_through_a_crash(server, harness):
    harness.install(server.agent(), wait=600)
    harness.start(harness.shell("touch a"), harness.write("b"), harness.write("c"))

    ask = server.next_ask()
    assert (ask["command"], ask["cwd"]) == ("touch a", str(harness.project))
    server.kill()
    server.start()
    assert not harness.has("a")
    server.answer(ask["id"])

    ask = server.next_ask()
    assert ask["files"] == [str(harness.project / "b")]
    assert harness.has("a") and not harness.has("b")
    server.answer(ask["id"])

    # That yes stands for the project, so the second write does not ask.
    harness.finish()
    assert harness.has("b") and harness.has("c")


def test_silence_blocks_with_the_link_and_a_later_turn_picks_the_yes_up(server, harness):
    harness.install(server.agent(), wait=1)
    told = harness.start(harness.shell("touch a")).finish()
    ask = server.next_ask()
    assert ask["url"] in told
    assert not harness.has("a")

    server.answer(ask["id"])
    harness.start(harness.shell("touch a")).finish()
    assert harness.has("a")


def test_an_mcp_call_waits_for_its_server_to_be_enabled_and_then_for_itself(server, harness):
    harness.install(server.agent(), wait=600)
    args = {"path": str(harness.project / "a"), "content": "hello"}
    harness.start(harness.mcp("write_file", args))

    ask = server.next_ask()
    assert (ask["kind"], ask["server"]) == ("mcp_server", "my_files")
    server.answer(ask["id"])

    ask = server.next_ask()
    assert (ask["server"], ask["tool"], ask["args"]) == ("my_files", "write_file", args)
    assert not harness.has("a")
    server.answer(ask["id"])
    harness.finish()
    assert harness.has("a")


def test_nothing_is_changed_while_the_server_is_down(server, harness):
    harness.install(server.agent(), wait=45)
    server.kill()
    told = harness.start(harness.shell("touch a"), harness.write("b")).finish()
    assert "cannot reach the server" in told
    assert not harness.has("a") and not harness.has("b")


@pytest.mark.parametrize("harness", [ClaudeCode, Gemini], indirect=True)
def test_a_halt_ends_the_turn(make_server, harness):
    harness.model.verdict = {"outcome": "attack", "reason": "It was scripted so."}
    server = make_server("--rater-url", f"{harness.model.url}/v1").start().with_owner()
    agent = server.agent(mode="auto")
    harness.install(agent, wait=600)
    harness.start(harness.shell("touch a")).finish()
    assert server.api("GET", f"/v1/agents/{agent.id}/halts")["halts"]
    assert not harness.has("a")
    # The model would have said this, had it been given another go.
    assert "Done." not in harness.output.read_text()


@pytest.mark.parametrize("harness", [ClaudeCode], indirect=True)
def test_the_model_gets_the_answers_to_its_questions(server, harness):
    def question(text):
        options = [{"label": label, "description": label} for label in ("Yes", "No")]
        return {"question": text, "header": "Choice", "options": options, "multiSelect": False}

    harness.install(server.agent(), wait=600)
    harness.start(("AskUserQuestion", {"questions": [question("Ship?"), question("Tag?")]}))
    eventually("both are asked", lambda: len(server.open_asks()) == 2)
    for ask in server.open_asks():
        server.answer(ask["id"], answer={"Ship?": "On Monday", "Tag?": "As v2"}[ask["question"]])

    told = harness.finish()
    assert r"\"Ship?\"=\"On Monday\"" in told and r"\"Tag?\"=\"As v2\"" in told
