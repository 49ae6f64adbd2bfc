"""A throw-away askfirst for your tests: the real program, with one agent and one person."""

import base64
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
from standardwebhooks import Webhook

from . import _json
from ._errors import AskFirstError
from ._passes import Passes
from ._sync import AskFirst
from ._types import Ask

__all__ = ["Server"]

T = TypeVar("T")
_Callback = tuple[str, dict[str, str]]
_Which = Ask | str | None

_PERSON = "tester@example.org"
_PATIENCE_SECONDS = 30
_NO_EDIT = (
    "A call's own user cannot edit it, and no rule lets the test's admin vote on this one. "
    f"To test an edit, add a second rule whose approval is by {_PERSON}."
)


class Server:
    """Starts `binary`, ASKFIRST_BINARY or the `askfirst` on the PATH, on a loopback port.

    Each answer is to the oldest open ask unless you name one, and gives the callback's body and
    headers, as `resume` takes them. While an ask waits for its own user, it is they who answer.
    """

    def __init__(self, binary: str | None = None) -> None:
        program = shutil.which(binary or os.environ.get("ASKFIRST_BINARY") or "askfirst")
        if not program:
            raise FileNotFoundError("Put askfirst on the PATH, or name it in ASKFIRST_BINARY")
        with ExitStack() as stack:
            self._start(os.path.abspath(program), stack)
            self._cleanup = stack.pop_all()

    def _start(self, program: str, stack: ExitStack) -> None:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="askfirst-")))
        # A setting such as ASKFIRST_DATABASE_URL would turn the test on a real database.
        env = {name: it for name, it in os.environ.items() if not name.startswith("ASKFIRST_")}
        env["ASKFIRST_DATA_DIR"] = str(data / "data")
        log = data / "log"
        output = stack.enter_context(log.open("wb"))
        serve = [program, "serve", "--listen", "127.0.0.1:0", "--allow-private-host", "127.0.0.1"]
        process = subprocess.Popen(serve, cwd=data, env=env, stdout=output, stderr=output)
        stack.callback(process.wait)
        stack.callback(process.kill)

        def address() -> re.Match[str] | None:
            if process.poll() is not None:
                raise RuntimeError(f"askfirst did not start: {log.read_text()}")
            return re.search(r"listening on (\S+)\s", log.read_text())

        def person(*args: str, given: str = "") -> str:
            command = [program, "person", *args]
            return subprocess.check_output(
                command, cwd=data, env=env, input=given, stderr=output, text=True
            )

        self.url = _until("askfirst did not start", address)[1]
        person("add", _PERSON, "--admin", "--password-stdin", given=secrets.token_hex())
        headers = {"Authorization": f"Bearer {person('token', _PERSON).strip()}"}
        self._http = stack.enter_context(
            httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)
        )
        agent = self.api("POST", "/v1/agents", {"name": "test-agent"})
        self.agent_id: str = agent["id"]
        self.key: str = agent["key"]
        vouching = {"name": "backend", "role": "vouch"}
        self.vouch_key: str = self.api("POST", f"/v1/agents/{self.agent_id}/keys", vouching)["key"]
        self.callback_secret = f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"

    @property
    def env(self) -> dict[str, str]:
        """The variables that make a client this agent's."""
        return {
            "ASKFIRST_URL": self.url,
            "ASKFIRST_KEY": self.key,
            "ASKFIRST_VOUCH_KEY": self.vouch_key,
            "ASKFIRST_CALLBACK_SECRET": self.callback_secret,
        }

    def client(self, **settings: Any) -> AskFirst:
        return AskFirst(self.url, self.key, callback_secret=self.callback_secret, **settings)

    def approve(self, ask: _Which = None, **fields: Any) -> _Callback:
        """`fields` are those of the API's answer, such as `note` or a question's `answer`."""
        return self._answer(ask, {"decision": "approve", **fields})

    def decline(self, ask: _Which = None, **fields: Any) -> _Callback:
        return self._answer(ask, {"decision": "decline", **fields})

    def edit(self, args: Mapping[str, Any], ask: _Which = None, **fields: Any) -> _Callback:
        """Approves the call with `args` in place of its own, as staff, since a user cannot edit."""
        return self.approve(ask, args=args, **fields)

    def callback(self, ask: Ask | str) -> _Callback:
        """A callback about the ask as it is now, such as askfirst sends again after a failure."""
        shown = self.api("GET", f"/v1/asks/{ask if isinstance(ask, str) else ask.id}")
        state = shown["state"] if shown["state"] in ("expired", "closed") else "answered"
        data = {name: shown.get(name) for name in ("id", "ref", "user", "session", "metadata")}
        body = _json.dumps({"type": f"ask.{state}", "data": {**data, "state": state}})
        message, now = f"msg_{secrets.token_hex(8)}", datetime.now(UTC)
        return body, {
            "webhook-id": message,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.callback_secret).sign(message, now, body),
        }

    def open_asks(self) -> list[dict[str, Any]]:
        """Oldest first."""
        asks = self.api("GET", f"/v1/asks?state=open&agent={self.agent_id}&limit=200")["asks"]
        return list(reversed(asks))

    def set_rules(self, rules: Mapping[str, Any]) -> None:
        self.api("PUT", f"/v1/agents/{self.agent_id}/rules", rules)

    def api(self, method: str, path: str, body: Any = None) -> Any:
        """Calls the API as its admin. Raises `AskFirstError` for a refusal."""
        return self._send(method, path, body, {})

    def _send(self, method: str, path: str, body: Any, headers: Mapping[str, str]) -> Any:
        content = None if body is None else _json.dumps(body)
        response = self._http.request(method, path, content=content, headers=headers)
        reply = _json.loads(response.content or "null")
        if not response.is_success:
            raise AskFirstError(reply["detail"], reply["code"], response.status_code)
        return reply

    def close(self) -> None:
        """Stops the server, and deletes its data."""
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, ask: _Which, answer: dict[str, Any]) -> _Callback:
        which = ask or _until("No ask was opened", self.open_asks)[0]["id"]
        ask_id = which if isinstance(which, str) else which.id
        shown, headers = self.api("GET", f"/v1/asks/{ask_id}"), {}
        if shown.get("waits_for_user") and "args" not in answer:
            made = Passes(self.url, self.vouch_key, http=self._http).create(shown["user"])
            headers = {"Authorization": f"Bearer {made.token}"}
        answer = {"revision": shown.get("revision"), **answer}
        try:
            self._send("POST", f"/v1/asks/{ask_id}/answer", answer, headers)
        except AskFirstError as error:
            if shown.get("waits_for_user") and "args" in answer and error.status == 403:
                raise AskFirstError(_NO_EDIT, error.code, error.status) from None
            raise
        return self.callback(ask_id)


def _until(failure: str, find: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{failure} within {_PATIENCE_SECONDS} seconds")
        time.sleep(0.02)
    return found
