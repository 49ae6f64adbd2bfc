"""Each one-file example in sdk/, with its real framework, killed between its ask and the answer."""

import contextlib
import socket
import subprocess

import pytest
from server import DIRECT, ROOT, eventually, free_port

PLAIN = ["python/examples/refund.py", "typescript/examples/refund.ts"]
AGENTS = ["python/examples/langgraph_refund.py", "python/examples/openai_agents_refund.py"]
EDITED = {"order": 1042, "cents": 700}


class Example:
    """An example that is the callback of a new agent."""

    def __init__(self, server, project, name, directory):
        self.server, self.directory, self.port = server, directory, free_port()
        self.agent = server.agent()
        self.callback = f"/v1/agents/{self.agent.id}/callback"
        self.url = f"http://127.0.0.1:{self.port}"
        secret = server.api("PUT", self.callback, {"url": f"{self.url}/askfirst"})["secret"]
        self.command = project.command(ROOT / "sdk" / name)
        self.env = project.env(
            ASKFIRST_URL=server.url,
            ASKFIRST_KEY=self.agent.key,
            ASKFIRST_CALLBACK_SECRET=secret,
            PORT=str(self.port),
        )
        self.log = directory / "printed"
        self.process = None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.directory, stdout=log, stderr=log
            )
        eventually("the example listens", self._listens)

    def _listens(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def asks(self):
        DIRECT.open(f"{self.url}/refund", b"", timeout=90).close()
        return self.server.open_asks()[0]["id"]

    def deliveries(self):
        return self.server.api("GET", self.callback)["deliveries"]

    def until_delivered(self):
        def settled():
            assert "Traceback" not in self.log.read_text(), self.log.read_text()
            return all(it["status"] == "delivered" for it in self.deliveries())

        eventually("every callback has arrived", settled)

    def send_again(self, delivery):
        self.server.api("POST", f"{self.callback}/deliveries/{delivery['id']}/resend")

    def lines(self, start):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]


@pytest.fixture
def example(request, server, project, tmp_path):
    it = Example(server, project, request.param, tmp_path)
    yield it
    it.kill()


@pytest.mark.parametrize("example", PLAIN + AGENTS, indirect=True)
def test_it_is_woken_and_runs_the_edited_refund_once(server, example, request):
    example.start()
    edited, declined, undone = (example.asks() for _ in range(3))
    has_model = request.node.callspec.params["example"] in AGENTS
    # With no conversation to tell them apart, the same call has one ask.
    assert len({edited, declined, undone}) == (3 if has_model else 1)
    example.kill()

    server.answer(edited, args=EDITED)
    if has_model:
        server.answer(declined, "decline", scope="once", note="It was delivered.")
        server.answer(undone, scope="once")
        server.cli(
            "person",
            "add",
            "kim@example.org",
            "--password-stdin",
            "--admin",
            stdin="a long password",
        )
        colleague = server.cli("person", "token", "kim@example.org").strip()
        server.api("DELETE", f"/v1/asks/{undone}", key=colleague)
    example.start()
    for delivery in example.deliveries():
        example.send_again(delivery)
        eventually(
            "it arrives",
            lambda it=delivery["id"]: any(
                now["id"] == it and now["status"] == "delivered" for now in example.deliveries()
            ),
        )
    example.send_again(example.deliveries()[-1])
    example.until_delivered()

    assert example.lines("Refunded") == ["Refunded 700 cents of order 1042"]
    (record,) = server.api("GET", "/v1/decisions?status=approved")["decisions"]
    assert (record["args"], record["outcome"]["status"]) == (EDITED, "succeeded")
    if has_model:
        told = example.lines("The model was told")
        for words in ["It is paid.", "It was delivered.", "took the answer back"]:
            assert sum(words in line for line in told) == 1, told
        assert "A person edited the arguments" in example.log.read_text()


@pytest.mark.parametrize("example", PLAIN[1:], indirect=True)
def test_a_callback_outlives_a_killed_server(server, example):
    example.start()
    ask = example.asks()
    example.kill()
    server.answer(ask, args=EDITED)
    eventually("the first attempt has failed", lambda: example.deliveries()[0]["last_error"])

    server.kill()
    example.start()
    server.start()

    example.until_delivered()
    assert example.lines("Refunded") == ["Refunded 700 cents of order 1042"]
