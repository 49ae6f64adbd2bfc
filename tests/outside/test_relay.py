"""`hook install --relay`, with the real harnesses on a screen in tmux."""

import re
import subprocess
import tempfile
import time

import pytest
from harnesses import ClaudeCode, Codex, running
from server import eventually


class Desk:
    """The harness's screen and keyboard, in a tmux server of its own."""

    def __init__(self, harness, socket):
        self.harness, self.socket = harness, socket

    def tmux(self, *words):
        return subprocess.run(
            ["tmux", "-S", self.socket, *words],
            env=self.harness.env | {"TERM": "xterm", "LANG": "C.UTF-8"},
            cwd=self.harness.project,
            capture_output=True,
            text=True,
            check=False,
        ).stdout

    def start(self, *calls):
        self.harness.model.calls = list(calls)
        self.tmux("new-session", "-d", "-x", "150", "-y", "50", *self.harness.in_a_terminal())

    def go_on(self, *calls):
        """Starts another turn, in which the model makes these calls."""
        self.harness.model.calls = list(calls)
        self.tmux("send-keys", "Again.", ";", "run-shell", "sleep 1", ";", "send-keys", "Enter")

    def shows(self, text):
        return text in self.tmux("capture-pane", "-p")

    def press(self, key, at):
        """Answers the prompt that shows `at`, after the second that a person needs to read it."""
        eventually(f"the screen shows {at}", lambda: self.shows(at))
        self.tmux("run-shell", "sleep 1", ";", "send-keys", key)
        eventually("the prompt has gone", lambda: not self.shows(at))


@pytest.fixture
def desk(request, tmp_path):
    kind = getattr(request, "param", ClaudeCode)
    # A socket's path must be short.
    with running(kind, tmp_path) as harness, tempfile.TemporaryDirectory(dir="/tmp") as directory:
        desk = Desk(harness, f"{directory}/tmux")
        yield desk
        print(desk.tmux("capture-pane", "-p"))
        desk.tmux("kill-server")


def ask_for(server, text):
    def asks():
        return [it for it in server.open_asks() if text in (it.get("command"), it.get("question"))]

    return eventually(f"{text} is asked", asks)[0]


def answers(server):
    """The command, status, stage and outcome of each record that has an answer, oldest first."""
    return [
        (
            it.get("command"),
            it["status"],
            it["decided_by"]["stage"],
            it.get("outcome", {}).get("status"),
        )
        for it in server.api("GET", "/v1/decisions")["decisions"][::-1]
        if "decided_by" in it
    ]


def test_claude_code_is_answered_at_the_desk_or_through_the_link(server, desk):
    claude = desk.harness
    claude.install(server.agent(), 1, "--relay")
    claude.allow("Bash(touch allowed)")
    desk.start(*(claude.shell(f"touch {file}") for file in ("allowed", "desk", "link", "never")))

    ask_for(server, "touch desk")
    assert claude.has("allowed") and not claude.has("desk")
    desk.press("Enter", at=" touch desk\n╌")

    ask = ask_for(server, "touch link")
    eventually("the desk is asked too", lambda: desk.shows(" touch link\n╌"))
    assert claude.has("desk") and not claude.has("link")
    server.answer(ask["id"])

    ask_for(server, "touch never")
    assert claude.has("link")
    desk.press("Escape", at=" touch never\n╌")
    eventually("the no is recorded", lambda: len(answers(server)) == 3)
    assert answers(server) == [
        ("touch desk", "approved", "harness", "succeeded"),
        ("touch link", "approved", "person", "succeeded"),
        ("touch never", "declined", "harness", None),
    ]
    assert not claude.has("never") and not server.open_asks()


def test_closing_the_terminal_at_a_prompt_declines_nothing(server, desk):
    claude = desk.harness
    claude.install(server.agent(), 1, "--relay")
    desk.start(claude.shell("touch never"))
    ask_for(server, "touch never")
    eventually("the desk is asked too", lambda: desk.shows("Do you want to proceed?"))
    desk.tmux("run-shell", "sleep 1", ";", "kill-server")
    eventually("the ask is closed", lambda: not server.open_asks())
    # The session's end may close the ask before the prompt's hook has recorded anything.
    time.sleep(2)
    assert "declined" not in [status for _, status, _, _ in answers(server)]


def test_a_yes_at_the_desk_closes_the_ask_while_the_command_still_runs(server, desk):
    claude = desk.harness
    claude.install(server.agent(), 1, "--relay")
    command = "touch started; until [ -e stop ]; do sleep 0.1; done"
    desk.start(claude.shell(command))
    ask_for(server, command)
    desk.press("Enter", at="Do you want to proceed?")
    eventually("the ask is closed", lambda: not server.open_asks())
    assert claude.has("started") and not answers(server)

    claude.put("project/stop", "")
    ended = [(command, "approved", "harness", "succeeded")]
    eventually("the yes is recorded", lambda: answers(server) == ended)


def test_an_escalated_call_waits_for_a_person_once_and_a_question_reaches_them(server, desk):
    claude, agent = desk.harness, server.agent()
    touch = {"type": "shell", "matcher": "prefix", "pattern": "touch"}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", {"escalate": [touch]})
    claude.install(agent, 600, "--relay")
    # By this, Claude Code prompts even after a hook's yes.
    claude.put("project/.claude/settings.json", '{"permissions": {"ask": ["Bash(touch:*)"]}}')
    options = [{"label": label, "description": label} for label in ("Yes", "No")]
    question = {"question": "Ship?", "header": "Choice", "options": options, "multiSelect": False}
    desk.start(claude.shell("touch a"), ("AskUserQuestion", {"questions": [question]}))

    ask = ask_for(server, "touch a")
    assert not desk.shows("Do you want to proceed?")
    server.answer(ask["id"])
    server.answer(ask_for(server, "Ship?")["id"], answer="On Monday")
    eventually("the model has the answer", lambda: "On Monday" in claude.model.heard())
    assert answers(server)[0] == ("touch a", "approved", "person", "succeeded")
    assert len(server.api("GET", "/v1/asks")["asks"]) == 2


@pytest.mark.parametrize("desk", [Codex], indirect=True)
def test_codex_is_answered_through_the_link_or_else_at_the_desk(server, desk):
    codex = desk.harness
    codex.install(server.agent(), 5, "--relay")
    why = {"sandbox_permissions": "require_escalated", "justification": "It must."}
    desk.start(codex.shell("touch link", **why), codex.shell("touch desk", **why))
    server.answer(ask_for(server, "touch link")["id"])

    desk.press("Enter", at="$ touch desk")
    ended = [
        ("touch link", "approved", "person", "succeeded"),
        ("touch desk", "approved", "harness", "succeeded"),
    ]
    eventually("both are recorded", lambda: answers(server) == ended)
    assert codex.has("link") and codex.has("desk") and not server.open_asks()


def test_a_plan_that_is_approved_through_the_link_ends_plan_mode(server, desk):
    claude = desk.harness
    claude.mode = "plan"
    claude.install(server.agent(), 1, "--relay")
    desk.start(("ToolSearch", {"query": "select:ExitPlanMode"}))
    eventually("the turn has ended", lambda: desk.shows("Done."))
    claude.put(re.findall(r"\.claude/plans/[\w-]+\.md", claude.model.heard())[0], "Rename it.")
    desk.go_on(("ExitPlanMode", {}))
    ask = server.api("GET", f"/v1/asks/{server.next_ask()['id']}")
    assert (ask["tool"], ask["args"]["plan"]) == ("ExitPlanMode", "Rename it.")
    server.answer(ask["id"])
    eventually("the model is told", lambda: "has approved your plan" in claude.model.heard())


def test_what_auto_mode_refuses_runs_once_after_a_yes(server, desk):
    claude = desk.harness
    claude.mode = "auto"
    claude.install(server.agent(), 600, "--relay")
    command = "python3 -c \"open('runs', 'a').write('x')\""
    claude.start(*[claude.shell(command)] * 3)
    ask = ask_for(server, command)
    assert "auto mode" in ask["why"] and not claude.has("runs")
    server.answer(ask["id"])
    server.answer(ask_for(server, command)["id"], "decline")
    claude.finish()
    assert (claude.project / "runs").read_text() == "x"
    assert answers(server) == [
        (command, "approved", "person", "succeeded"),
        (command, "declined", "person", None),
    ]


def test_two_installations_make_one_ask(server, desk):
    claude, agent = desk.harness, server.agent()
    claude.install(agent, 600, "--relay")
    claude.install(agent, 600, "--relay", "--project")
    desk.start(claude.shell("touch a"))
    server.answer(ask_for(server, "touch a")["id"])
    ended = [("touch a", "approved", "person", "succeeded")]
    eventually("it has run", lambda: answers(server) == ended)
    assert len(server.api("GET", "/v1/asks")["asks"]) == 1


@pytest.mark.parametrize("desk", [Codex], indirect=True)
def test_codex_uses_a_late_yes_only_in_a_live_turn(server, desk):
    codex = desk.harness
    codex.install(server.agent(), 600, "--relay")
    call = codex.shell("touch late", sandbox_permissions="require_escalated", justification="Why.")
    # The first try gets the link. The second waits, until the model gives up on its script.
    desk.start(call, call)
    ask = ask_for(server, "touch late")
    eventually("the model has the link", lambda: ask["url"] in codex.model.heard())
    eventually("the turn has ended", lambda: desk.shows("Done."))
    desk.tmux("run-shell", "sleep 2")
    server.answer(ask["id"])
    desk.tmux("run-shell", "sleep 2")
    assert not codex.has("late")

    desk.go_on(call)
    eventually("the next turn has run it", lambda: codex.has("late"))
    assert len(server.api("GET", "/v1/asks")["asks"]) == 1


@pytest.mark.parametrize("desk", [ClaudeCode, Codex], indirect=True)
def test_interrupting_the_conversation_closes_its_ask(server, desk):
    desk.harness.install(server.agent(), 600)
    desk.start(desk.harness.shell("touch never"))
    ask_for(server, "touch never")
    desk.tmux("run-shell", "sleep 1", ";", "send-keys", "Escape")
    eventually("the ask is closed", lambda: not server.open_asks())
    assert not desk.harness.has("never")
