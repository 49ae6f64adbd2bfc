"""What the adapters share."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from . import _json
from ._errors import AskFirstError
from ._protocol import Exchange, Protocol
from ._types import Reply, ToolOptions

MOVED_ON = (
    "Not run: the conversation went on while this call waited, so its ask was cancelled. "
    "Tell the user that it will not run, unless you have already."
)
LOST = (
    "The result of this call was lost, and it may have run. "
    "Do not call it again before you have checked what it did."
)

# How long after it asks a run may take to be saved.
_SAVED_WITHIN_SECONDS = 300

log = logging.getLogger("askfirst")


def for_call(options: ToolOptions, session: str, call_id: str, schema: Any) -> ToolOptions:
    """The options of one tool call. Its `metadata` keeps it from sharing an ask with its twin."""
    fields: ToolOptions = {"args_schema": schema} if options.get("editable") else {}
    metadata = {**options.get("metadata", {}), "session": session, "tool_call_id": call_id}
    return {**fields, **options, "session": session, "call_id": call_id, "metadata": metadata}


def call_id_in(metadata: Any) -> str | None:
    """The tool call that an adapter asked about; `None` if the ask is not an adapter's."""
    return metadata.get("tool_call_id") if isinstance(metadata, dict) else None


def remarks(reply: Reply) -> str:
    """What the model could not know from a tool's result, to put after it."""
    edit = f"\nA person edited the arguments. It ran with: {_json.dumps(reply.args)}"
    return (edit if reply.edited else "") + (f"\nTheir note: {reply.note}" if reply.note else "")


def misfit(errors: Iterable[Mapping[str, Any]]) -> str | None:
    """Tells the model of the errors, each with a `loc` and a `msg`, if there are any."""
    found = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in errors)
    return f"Not run: the arguments do not fit the tool. {found}" if found else None


def abandon(protocol: Protocol, ask_id: str) -> Exchange[str]:
    """Cancels an ask that its conversation has left behind, and says what to tell the model."""
    try:
        yield from protocol.cancel(ask_id)
    except AskFirstError as error:
        if error.status not in (409, 410):
            log.warning("The ask %s was not cancelled: %s", ask_id, error)
        if error.status != 410:
            return LOST
    return MOVED_ON


def unawaited(protocol: Protocol, ask: Mapping[str, Any], has_moved_on: bool) -> Exchange[None]:
    """Deals with an ask that the saved run does not wait on."""
    if ask["state"] != "answered":
        return
    age = time.time() - datetime.fromisoformat(ask["created_at"]).timestamp()
    if not has_moved_on and age < _SAVED_WITHIN_SECONDS:
        why = "The ask has an answer, but the run does not wait on it. It may not be saved yet."
        raise AskFirstError(why, "not_paused")
    yield from protocol.cancel(ask["id"])


class Turns:
    """Keeps a repeated callback from taking a run that is only slow for one that has failed."""

    def __init__(self) -> None:
        self._running: set[str | None] = set()
        self._lock = threading.Lock()

    @contextmanager
    def take(self, session: str | None) -> Iterator[None]:
        with self._lock:
            if session in self._running:
                raise AskFirstError("This conversation is still running.", "busy")
            self._running.add(session)
        try:
            yield
        finally:
            self._running.discard(session)
