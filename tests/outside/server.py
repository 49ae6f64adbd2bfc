"""Starts `askfirst serve`, and calls its API."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("ASKFIRST_TEST_BINARY", str(ROOT / "target/debug/askfirst"))
TOOLS = Path(os.environ.get("ASKFIRST_TEST_TOOLS", ROOT / "target/test-tools"))
NODE_MODULES = TOOLS / "node/node_modules"
OWNER = "owner@example.org"
PASSWORD = "correct horse battery"
OIDC_SECRET = "marker/7c41+e09b"

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(what, found):
    """Gives the first true result of `found`. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + 90
    while not (result := found()):
        assert time.monotonic() < deadline, f"it never happened that {what}"
        time.sleep(0.02)
    return result


def clean_env(**more):
    """This process's variables, without any setting of askfirst's."""
    return {k: v for k, v in os.environ.items() if not k.startswith("ASKFIRST_")} | more


@contextlib.contextmanager
def fresh_database():
    server = os.environ["ASKFIRST_TEST_POSTGRES_URL"]
    name = f"test_{uuid.uuid4().hex}"
    subprocess.run(["psql", server, "-qc", f"CREATE DATABASE {name}"], check=True)
    try:
        yield urllib.parse.urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        subprocess.run(["psql", server, "-qc", f"DROP DATABASE {name} WITH (FORCE)"], check=True)


@dataclass
class Agent:
    server: "Server"
    id: str
    key: str

    def calls(self, **call):
        return self.server.api("POST", "/v1/asks", {"wait": 0} | call, key=self.key)

    def env(self):
        """What a client of this agent is started with."""
        return clean_env(ASKFIRST_URL=self.server.url, ASKFIRST_KEY=self.key)


class Server:
    def __init__(self, data_dir, flags=(), database_url=None, env=None):
        self.binary = BINARY
        self.data_dir = data_dir
        self.flags = list(flags)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = clean_env(ASKFIRST_DATA_DIR=str(data_dir), **(env or {}))
        if database_url:
            self.env["ASKFIRST_DATABASE_URL"] = database_url
        self.log_path = data_dir.with_suffix(".log")
        self.process = None
        self.token = None

    def start(self):
        """Starts it, or starts it again on the same port and data."""
        command = [self.binary, "serve", "--listen", f"127.0.0.1:{self.port}", *self.flags]
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.data_dir.parent, env=self.env, stdout=log, stderr=log
            )
        eventually("the server is ready", self._is_ready)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        with contextlib.suppress(OSError), DIRECT.open(f"{self.url}/readyz", timeout=30):
            return True
        return False

    def kill(self):
        """kill -9."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        """All that it has printed."""
        return self.log_path.read_text()

    def cli(self, *args, stdin=None):
        done = subprocess.run(
            [self.binary, *args],
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def with_owner(self):
        self.cli("person", "add", OWNER, "--password-stdin", "--admin", stdin=f"{PASSWORD}\n")
        self.token = self.cli("person", "token", OWNER).strip()
        return self

    def api(self, method, path, body=None, key=None, headers=None):
        """The JSON reply to a request that must succeed: the owner's, unless `key` is given."""
        request = urllib.request.Request(
            self.url + path,
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {key or self.token}"} | (headers or {}),
        )
        try:
            with DIRECT.open(request, timeout=330) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{method} {path}: {error.read().decode()}") from error

    def agent(self, name="test-agent", **fields):
        made = self.api("POST", "/v1/agents", {"name": name} | fields)
        return Agent(self, made["id"], made["key"])

    def open_asks(self):
        return self.api("GET", "/v1/asks?state=open")["asks"]

    def next_ask(self):
        """The oldest open ask, once there is one."""
        return eventually("an ask is open", self.open_asks)[-1]

    def answer(self, ask_id, decision="approve", **fields):
        return self.api("POST", f"/v1/asks/{ask_id}/answer", {"decision": decision} | fields)


def sign_in(page, email=OWNER, password=PASSWORD):
    """Fills in the sign-in form that `page` is showing."""
    page.fill("[name=email]", email)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
