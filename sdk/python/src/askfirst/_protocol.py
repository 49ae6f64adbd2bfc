"""Every exchange with the server, written once for both clients.

An exchange is a generator. It yields a request to send or a number of seconds to sleep, and is
sent the response, or the error that took its place.
"""

import logging
import math
import os
import random
import sys
import time
import uuid
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar, get_args
from urllib.parse import quote

import httpx

from . import _json
from ._callbacks import Verifier
from ._errors import AskFirstError
from ._types import Ask, Callback, Reply, State, Status, Whose, known_fields

T = TypeVar("T")
Received = httpx.Response | httpx.HTTPError | None
Exchange = Generator[httpx.Request | float, Received, T]

# Seconds. The hold is short enough for a proxy's usual limit.
_HOLD = 25
_REPLY_WITHIN = 60
_LONGEST_REST = 60

_log = logging.getLogger("askfirst")


def _print_link(ask: Ask) -> None:
    if not ask.waits_for_user:
        print(f"askfirst: waiting for a person to answer: {ask.url}", file=sys.stderr, flush=True)


def setting(given: str | None, variable: str) -> str:
    return (given or os.environ.get(variable, "")).strip().removeprefix("\ufeff")


def refusal(error: AskFirstError) -> Reply:
    return Reply("error", f"Not approved, so do not run it. {error}", error=error)


def whose_of(options: Mapping[str, Any]) -> Whose:
    return {"user": options["user"]} if "user" in options else {}


class Protocol:
    def __init__(
        self,
        url: str | None,
        key: str | None,
        callback_secret: str | None,
        retries: int,
        on_ask: Callable[[Ask], object] | None,
    ) -> None:
        self._url = setting(url, "ASKFIRST_URL").rstrip("/")
        self._key = setting(key, "ASKFIRST_KEY")
        if not self._url.lower().startswith(("http://", "https://")):
            raise ValueError(
                "Give askfirst's address, with http:// or https://, as url or in ASKFIRST_URL"
            )
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise ValueError("Give the agent's key as key or in ASKFIRST_KEY")
        secret = setting(callback_secret, "ASKFIRST_CALLBACK_SECRET")
        if secret and not secret.startswith("whsec_"):
            raise ValueError("The callback's secret must start with whsec_")
        self._verifier = Verifier(secret) if secret else None
        self._retries = retries
        self._on_ask = on_ask or _print_link

    def verify(self, body: bytes | str, headers: Mapping[str, str]) -> Callback:
        if not self._verifier:
            raise ValueError(
                "Give the callback's secret as callback_secret or in ASKFIRST_CALLBACK_SECRET"
            )
        return self._verifier.verify(body, headers)

    def ask(self, call: Mapping[str, Any], wait: float | None) -> Exchange[Reply]:
        key, tool = uuid.uuid4().hex, call.get("tool")
        call = {name: it for name, it in call.items() if name != "audience" or it is not None}
        reply = yield from self._decision("/v1/asks", {**call, "wait": 0}, key)
        if reply.ask:
            self._on_ask(reply.ask)
        reply = yield from self._wait(reply, tool, whose_of(call), wait, key)
        return replace(reply, tool=tool)

    def pickup(
        self, ask_id: str, tool: str | None, whose: Whose, wait: float | None
    ) -> Exchange[Reply]:
        # A key that two executions shared would give both of them the yes.
        key = uuid.uuid4().hex
        reply = yield from self._pickup(ask_id, tool, whose, 0, key)
        return (yield from self._wait(reply, tool, whose, wait, key))

    def claim(self, ask_id: str, tool: str | None, whose: Whose) -> Exchange[Reply]:
        """A pickup for a callback's handler, which must fail if askfirst is to call again."""
        reply = yield from self.pickup(ask_id, tool, whose, 0)
        if reply.error and reply.error.status != 409:
            raise reply.error
        return reply

    def look(self, ask_id: str) -> Exchange[dict[str, Any]]:
        return self.send("GET", f"/v1/asks/{quote(ask_id, safe='')}")

    def state(self, ask_id: str) -> Exchange[State]:
        state: State = (yield from self.look(ask_id))["state"]
        return state

    def cancel(self, ask_id: str) -> Exchange[None]:
        yield from self.send("DELETE", f"/v1/asks/{quote(ask_id, safe='')}")

    def report(self, reply: Reply, failure: BaseException | str | None) -> Exchange[bool]:
        outcome = {"status": "succeeded"}
        if failure is not None:
            why = failure if isinstance(failure, str) else f"{type(failure).__name__}: {failure}"
            note = why[:500].replace("\0", "").encode(errors="replace").decode()
            outcome = {"status": "failed", "note": note}
        try:
            yield from self.send("POST", f"/v1/decisions/{reply.decision_id}/outcome", outcome)
        except AskFirstError as error:
            # The call has run. Raising now would invite running it again.
            _log.warning(
                "The outcome of decision %s was not recorded: %s", reply.decision_id, error
            )
            return False
        return True

    def _wait(
        self, reply: Reply, tool: str | None, whose: Whose, wait: float | None, key: str
    ) -> Exchange[Reply]:
        deadline = math.inf if wait is None else time.monotonic() + wait
        while (ask := reply.ask) and reply.waiting and (left := deadline - time.monotonic()) > 0:
            latest = yield from self._pickup(ask.id, tool, whose, min(left, _HOLD), key)
            ends = datetime.fromisoformat(ask.expires_at).timestamp()
            if latest.error and latest.error.is_passing and time.time() < ends:
                # The ask is stored, so it outlasts the server's restart.
                yield 1.0
            else:
                reply = latest
        return reply

    def _pickup(
        self, ask_id: str, tool: str | None, whose: Whose, hold: float, key: str
    ) -> Exchange[Reply]:
        path = f"/v1/asks/{quote(ask_id, safe='')}/pickup"
        reply = yield from self._decision(path, {**whose, "wait": hold, "tool": tool}, key)
        if reply and tool is not None and reply.tool != tool.strip():
            return refusal(AskFirstError(f"The answer is not about {tool}.", "bad_reply"))
        return reply

    def _decision(self, path: str, body: Mapping[str, Any], key: str) -> Exchange[Reply]:
        # An application that has lost its user's id must not act for everyone.
        if "user" in body and not (isinstance(body["user"], str) and body["user"].strip()):
            why = f"`user` must be the user's id as text, and is {body['user']!r}."
            return refusal(AskFirstError(why, "invalid"))
        try:
            return _read_reply((yield from self.send("POST", path, body, key)))
        except AskFirstError as error:
            return refusal(error)

    def send(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, key: str | None = None
    ) -> Exchange[dict[str, Any]]:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        request = httpx.Request(
            method,
            self._url + path,
            headers=headers | ({"Idempotency-Key": key} if key else {}),
            content=None if body is None else _json.dumps(body),
            extensions={"timeout": httpx.Timeout(_REPLY_WITHIN, connect=10).as_dict()},
        )
        failures = 0
        while True:
            received = yield request
            try:
                return _read_body(received)
            except AskFirstError as error:
                if not error.is_passing or failures >= self._retries:
                    raise
            yield _rest(received, failures)
            failures += 1


def _rest(received: Received, failures: int) -> float:
    asked = received.headers.get("Retry-After", "") if isinstance(received, httpx.Response) else ""
    backoff = random.uniform(0.25, 0.5) * 2.0**failures
    return min(float(asked) if asked.isdecimal() else backoff, _LONGEST_REST)


def _read_body(received: Received) -> dict[str, Any]:
    if not isinstance(received, httpx.Response):
        raise AskFirstError(f"askfirst could not be reached: {received!r}", "unreachable")
    if (status := received.status_code) == 204 and received.request.method == "DELETE":
        return {}
    try:
        body = _json.loads(received.content)
    except (ValueError, ArithmeticError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise AskFirstError(
            f"The reply, with status {status}, is not askfirst's.", "bad_reply", status
        )
    if not received.is_success:
        if body.get("code") == "paused":
            why = "An admin has paused askfirst. Nothing may run until they resume it."
            raise AskFirstError(why, "paused", status)
        detail = body.get("detail", "The request was refused.")
        raise AskFirstError(f"askfirst replied {status}: {detail}", str(body.get("code")), status)
    return body


def _read_reply(body: dict[str, Any]) -> Reply:
    try:
        ask = Ask(**known_fields(Ask, body["ask"])) if body.get("ask") else None
        reply = Reply(**known_fields(Reply, body | {"ask": ask, "error": None}))
    except TypeError as error:
        raise AskFirstError("The reply is not a decision.", "bad_reply") from error
    if reply.status not in get_args(Status):
        raise AskFirstError(f"The status {reply.status!r} is not known.", "bad_reply")
    if reply.approved and not (reply.decision_id and isinstance(reply.args, dict)):
        raise AskFirstError("The yes does not say what to run.", "bad_reply")
    return reply
