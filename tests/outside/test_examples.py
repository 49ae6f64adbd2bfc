"""The polling examples in docs/examples, run as a reader would run them."""

import subprocess
import sys

import pytest
from server import NODE_MODULES, ROOT

EXAMPLES = {
    "python": [sys.executable, ROOT / "docs/examples/poll.py"],
    "typescript": [NODE_MODULES / ".bin/tsx", ROOT / "docs/examples/poll.ts"],
}


@pytest.fixture(params=EXAMPLES)
def start(request):
    """Starts the example as an agent."""
    started = []

    def start(agent):
        env = agent.env() | {"no_proxy": "127.0.0.1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(EXAMPLES[request.param], env=env, **pipes))
        return started[-1]

    yield start
    for example in started:
        example.terminate()
        example.communicate()


def test_it_prints_the_link_and_goes_on_after_a_yes(server, start):
    example = start(server.agent())
    ask = server.next_ask()
    assert example.stdout.readline() == f"Please answer: {ask['url']}\n"
    server.answer(ask["id"])
    assert example.communicate(timeout=90) == ("Refunding order 42\n", "")
    assert example.returncode == 0


def test_it_stops_at_a_no(server, start):
    example = start(server.agent())
    server.answer(server.next_ask()["id"], "decline")
    printed, complaint = example.communicate(timeout=90)
    assert "Permission denied by user" in complaint
    assert example.returncode == 1 and "Refunding" not in printed


def test_it_stops_at_an_error(server, start):
    agent = server.agent()
    agent.key = "afk_wrong"
    example = start(agent)
    printed, complaint = example.communicate(timeout=90)
    assert "401" in complaint
    assert example.returncode == 1 and printed == ""
