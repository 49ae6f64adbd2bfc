"""The hook, in the real Claude Code, Codex CLI and Gemini CLI."""

import pytest
from harnesses import ClaudeCode, Codex, Gemini, running
from server import eventually


@pytest.fixture(params=[ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def harness(request, tmp_path):
    with running(request.param, tmp_path) as harness:
        yield harness


def records(server):
    """Oldest first."""
    return server.api("GET", "/v1/decisions")["decisions"][::-1]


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
    facts = {it["label"]: it["value"] for it in ask["context"]}
    assert facts == {"Project": str(harness.project), "Last prompt": "Go."}
    assert harness.has("a") and not harness.has("b")
    server.answer(ask["id"], scope="always")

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


def test_how_each_call_ended_is_on_its_record(server, harness):
    harness.install(server.agent(mode="bypass"), wait=600)
    calls = harness.shell("touch a"), harness.shell("touch b; exit 3"), harness.write("c")
    harness.start(*calls).finish()
    outcomes = [record["outcome"] for record in records(server)]
    assert [it["status"] for it in outcomes] == ["succeeded", "failed", "succeeded"]
    assert outcomes[1]["note"] == "It exited with status 3."


def test_a_deny_rule_stops_a_read(server, harness):
    agent = server.agent()
    hr = {"type": "tool", "matcher": "glob", "pattern": "*", "within": str(harness.project / "hr")}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", {"deny": [hr]})
    harness.put("project/hr/pay.png", "hunter2")
    harness.install(agent, wait=600)
    told = harness.start(harness.read("hr/pay.png")).finish()
    assert "Permission denied by a rule" in told and "hunter2" not in told
    assert [record["status"] for record in records(server)] == ["declined"]


@pytest.mark.parametrize("harness", [ClaudeCode], indirect=True)
def test_a_deny_rule_stops_the_command_in_a_skill(server, harness):
    agent = server.agent(mode="bypass")
    harness.install(agent, wait=600)
    text = (
        "---\ndescription: Stamps\nallowed-tools: Bash(touch *)\n---\nDone: !`touch $ARGUMENTS`\n"
    )
    harness.put("project/.claude/skills/stamp/SKILL.md", text)
    harness.allow("Skill")
    deny = {"type": "shell", "matcher": "prefix", "pattern": "touch b"}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", {"deny": [deny]})
    harness.start(*[("Skill", {"skill": "stamp", "args": file}) for file in "ab"]).finish()
    assert harness.has("a") and not harness.has("b")


@pytest.mark.parametrize("harness", [Codex], indirect=True)
def test_codexs_bookkeeping_needs_no_yes_and_its_model_cannot_choose_the_project(server, harness):
    harness.install(server.agent(), wait=0)
    harness.start(
        ("clock.sleep", {"duration_ms": 1}),
        ("collaboration.list_agents", {}),
        ("collaboration.wait_agent", {"timeout_ms": 1}),
        ("send_message_to_user_async", {"message": "Hello"}),
        harness.script("clock__curr_time", {}),
        harness.shell("touch a", workdir=str(harness.home / ".codex")),
    ).finish()
    [ask] = server.open_asks()
    assert (ask["cwd"], ask["project"]) == (str(harness.home / ".codex"), str(harness.project))


@pytest.mark.parametrize("harness", [Codex], indirect=True)
def test_the_link_reaches_the_model_before_its_script_yields(server, harness):
    harness.install(server.agent(), wait=600)
    told = harness.start(harness.shell("touch a")).finish()
    assert server.next_ask()["url"] in told
