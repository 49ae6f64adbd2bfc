"""Pauses a run of the OpenAI Agents SDK, as one of its interruptions, until a person has answered.

Needs the extra `openai-agents`.
"""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, Unpack, cast

from agents import (
    Agent,
    FunctionTool,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    StreamEvent,
    ToolApprovalItem,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    TResponseInputItem,
    default_tool_error_function,
    function_tool,
)
from agents.function_schema import function_schema
from agents.tool_context import ToolContext
from pydantic import BaseModel, TypeAdapter, ValidationError

from . import _json
from ._adapters import (
    LOST,
    Turns,
    abandon,
    call_id_in,
    for_call,
    log,
    misfit,
    remarks,
    unawaited,
)
from ._async import AsyncAskFirst
from ._function import acting_on
from ._protocol import whose_of
from ._types import Callback, Reply, ToolOptions, Whose

__all__ = ["Approvals", "Store", "StreamedRun"]

_Input = str | list[TResponseInputItem]
_Events = AsyncGenerator[StreamEvent, None]
_PARTS = TypeAdapter(list[ToolOutputText | ToolOutputImage | ToolOutputFileContent])
_MOST_IN_MEMORY = 1000


class Store(Protocol):
    """Text by key, as in a `shelve` or a Redis client."""

    def get(self, key: str, /) -> Any: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class _Recent(dict[str, str]):
    def __setitem__(self, key: str, value: str, /) -> None:
        self.pop(key, None)
        super().__setitem__(key, value)
        if len(self) > _MOST_IN_MEMORY:
            del self[next(iter(self))]


@dataclass
class _Earlier:
    """The result of a call whose answer an earlier attempt picked up."""

    output: Any


# What a call has come to: askfirst's reply, an earlier result, or why nobody was asked.
_Decided = Reply | _Earlier | str


@dataclass
class _Run:
    agent: Agent[Any]
    id: str
    whose: Whose
    more: dict[str, Any]
    """The arguments for `Runner`."""
    is_streamed: bool
    result: Any = None
    # The yeses that were picked up and not used yet, by tool and call. They are never saved, so
    # `RunState.approve` alone, or an edited state, lets nothing run.
    yeses: dict[tuple[str | None, str | None], Reply | _Earlier] = field(default_factory=dict)


_running: ContextVar[_Run] = ContextVar("askfirst_run")


class StreamedRun:
    """A run that goes on while its events are read."""

    def __init__(self, run: _Run, events: _Events) -> None:
        self._run = run
        self._events = events

    def stream_events(self) -> AsyncIterator[StreamEvent]:
        return self._events

    @property
    def result(self) -> RunResultStreaming | None:
        """What to save once the events have ended. `None` if nothing waited on the callback."""
        return cast(RunResultStreaming | None, self._run.result)


class Approvals:
    """Makes tools that need a yes, and runs the agents that have them.

    `store` keeps each run's asks and their results, which a saved state has no place for. By
    default the latest are in memory.
    """

    def __init__(self, askfirst: AsyncAskFirst, *, store: Store | None = None) -> None:
        self._askfirst = askfirst
        self._store: Store = _Recent() if store is None else store
        self._tools: dict[str | None, tuple[FunctionTool, type[BaseModel], ToolOptions]] = {}
        self._turns = Turns()

    def tool(
        self, *, name: str | None = None, **options: Unpack[ToolOptions]
    ) -> Callable[[Callable[..., Any]], FunctionTool]:
        """Takes the place of `@function_tool`."""

        def decorate(function: Callable[..., Any]) -> FunctionTool:
            tool = function_tool(
                function, name_override=name, needs_approval=True, failure_error_function=None
            )
            invoke = tool.on_invoke_tool

            async def on_a_yes(context: ToolContext[Any], _asked: str) -> Any:
                run = _running.get(None)
                reply = run.yeses.pop((tool.name, context.tool_call_id), None) if run else None
                if reply is None:
                    return "Not run: askfirst has not approved this call."
                if isinstance(reply, _Earlier):
                    return reply.output
                failure = None
                try:
                    with acting_on(reply):
                        output = await invoke(context, _json.dumps(reply.args))
                except Exception as error:
                    failure, output = error, default_tool_error_function(context, error)
                told = _for_model(output, remarks(reply))
                if reply.ask_id:
                    self._keep(f"result:{reply.ask_id}", told)
                await self._askfirst.report(reply, failure)
                return told if remarks(reply) else output

            tool.on_invoke_tool = on_a_yes
            parameters = function_schema(function, name_override=name).params_pydantic_model
            self._tools[tool.name] = (tool, parameters, options)
            return tool

        return decorate

    async def run(self, agent: Agent[Any], input: _Input, *, run_id: str, **more: Any) -> RunResult:
        """`Runner.run`, which gets `more`. It returns with `interruptions` if a person must answer.

        Save `result.to_state()` under `run_id`, which comes back as the callback's `session`.
        Asks that are still open under that id are cancelled. Give `user=` here, and every ask of
        the run is that user's, after `resume` too.
        """
        run = _Run(agent, run_id, _take_user(more), more, is_streamed=False)
        await anext(self._start(run, input), None)
        return cast(RunResult, run.result)

    def run_streamed(
        self, agent: Agent[Any], input: _Input, *, run_id: str, **more: Any
    ) -> StreamedRun:
        """`run`, with `Runner.run_streamed`."""
        run = _Run(agent, run_id, _take_user(more), more, is_streamed=True)
        return StreamedRun(run, self._start(run, input))

    async def resume(
        self, agent: Agent[Any], state: RunState[Any], callback: Callback, **more: Any
    ) -> RunResult | None:
        """Goes on with a saved run, whose new state must be saved too. `None` if nothing waited.

        With `user=`, another user's answer is refused. Raises `AskFirstError` if askfirst should
        call again.
        """
        run = _resumed(agent, callback, more, is_streamed=False)
        await anext(self._resume(run, state, callback), None)
        return cast(RunResult | None, run.result)

    def resume_streamed(
        self, agent: Agent[Any], state: RunState[Any], callback: Callback, **more: Any
    ) -> StreamedRun:
        """`resume`, with `Runner.run_streamed`."""
        run = _resumed(agent, callback, more, is_streamed=True)
        return StreamedRun(run, self._resume(run, state, callback))

    async def _start(self, run: _Run, input: _Input) -> _Events:
        told = await self._abandon_asks(run)
        given = input if isinstance(input, str) else self._with_results(input, told)
        async with aclosing(self._go_on(run, given, {}, set())) as events:
            async for event in events:
                yield event

    async def _resume(self, run: _Run, state: RunState[Any], callback: Callback) -> _Events:
        call_id, paused = call_id_in(callback.metadata), state.get_interruptions()
        if call_id is None or callback.session is None:
            return
        drive, protocol = self._askfirst._drive, self._askfirst._protocol
        with self._turns.take(run.id):
            ask = await drive(protocol.look(callback.id))
            item = next((it for it in paused if it.call_id == call_id), None)
            is_abandoned = bool(self._kept(f"abandoned:{callback.id}"))
            if item is None or is_abandoned:
                await drive(unawaited(protocol, ask, is_abandoned))
                return
            reply = await drive(protocol.claim(callback.id, item.name, run.whose))
            decided: _Decided = reply
            if reply.status == "closed" and ask["state"] == "picked_up":
                decided = _Earlier(self._kept(f"result:{callback.id}", LOST))
            elif reply.waiting or (reply.status == "closed" and await self._is_taken(callback)):
                return
            elif not reply.approved:
                self._keep(f"result:{callback.id}", reply.message)
            asked = {it.call_id for it in paused}
            async with aclosing(self._go_on(run, state, {call_id: decided}, asked)) as events:
                async for event in events:
                    yield event

    async def _is_taken(self, callback: Callback) -> bool:
        """Whether another process has just picked the answer up, and so goes on with the run."""
        return await self._askfirst.state(callback.id) == "picked_up"

    async def _go_on(
        self,
        run: _Run,
        given: _Input | RunState[Any],
        decided: dict[str | None, _Decided],
        asked: set[str | None],
    ) -> _Events:
        """Runs for as long as some paused call is decided. Only a streamed run has events."""
        while not isinstance(given, RunState) or await self._settle(run, given, decided, asked):
            token = _running.set(run)
            try:
                if run.is_streamed:
                    result: Any = Runner.run_streamed(run.agent, given, **run.more)
                else:
                    result = await Runner.run(run.agent, given, **run.more)
            finally:
                _running.reset(token)
            if run.is_streamed:
                async with aclosing(result.stream_events()) as events:
                    async for event in events:
                        yield event
            run.more.pop("context", None)  # From here on the state has it.
            run.yeses.clear()
            run.result, given = result, result.to_state()

    async def _settle(
        self,
        run: _Run,
        state: RunState[Any],
        decided: dict[str | None, _Decided],
        asked: set[str | None],
    ) -> bool:
        """Asks about new calls, and puts each decision in the state. False if there was none."""
        is_decided = False
        for item in state.get_interruptions():
            if item.name in self._tools and item.call_id not in asked:
                asked.add(item.call_id)
                decided[item.call_id] = await self._ask(run, item)
            it = decided.pop(item.call_id, None)
            if it is None or (isinstance(it, Reply) and it.waiting):
                continue
            is_decided = True
            asked.discard(item.call_id)
            if isinstance(it, str):
                state.reject(item, rejection_message=it)
            elif isinstance(it, Reply) and not it.approved:
                state.reject(item, rejection_message=it.message)
            else:
                run.yeses[item.name, item.call_id] = it
                state.approve(item)
        return is_decided

    async def _ask(self, run: _Run, item: ToolApprovalItem) -> Reply | str:
        tool, parameters, options = self._tools[item.name]
        try:
            args = _json.loads(item.arguments or "{}")
            parameters.model_validate(json.loads(item.arguments or "{}"))
        except ValidationError as error:
            return str(misfit(error.errors()))
        except ValueError:
            return "Not run: the arguments are not JSON."
        call_id = str(item.call_id)
        options = for_call({**options, **run.whose}, run.id, call_id, tool.params_json_schema)
        reply = await self._askfirst.ask(tool.name, args, wait=0, **options)
        if reply.ask:
            self._keep(f"asks:{run.id}", self._kept(f"asks:{run.id}", {}) | {call_id: reply.ask.id})
        return reply

    async def _abandon_asks(self, run: _Run) -> dict[str, Any]:
        """Cancels the asks of the run that this one replaces, and gives each call's result."""
        told, client = {}, self._askfirst
        for call_id, ask_id in self._kept(f"asks:{run.id}", {}).items():
            told[call_id] = self._kept(f"result:{ask_id}")
            if told[call_id] is None:
                self._keep(f"abandoned:{ask_id}", True)
                told[call_id] = await client._drive(abandon(client._protocol, ask_id))
        if told:
            self._keep(f"asks:{run.id}", {})
        return told

    def _with_results(self, items: list[Any], told: dict[str, Any]) -> list[Any]:
        """A model refuses a history in which a call has no result."""
        known = [it if isinstance(it, dict) else {} for it in items]
        done = {it.get("call_id") for it in known if it.get("type") == "function_call_output"}
        whole: list[Any] = []
        owed: list[Any] = []
        for item, it in zip(items, known, strict=True):
            if it.get("role") == "user":
                whole, owed = whole + owed, []
            whole.append(item)
            is_ours = it.get("type") == "function_call" and it.get("name") in self._tools
            if is_ours and (call_id := it["call_id"]) not in done:
                output = told.get(call_id, LOST)
                text = output if isinstance(output, str) else json.dumps(output)
                owed.append({"type": "function_call_output", "call_id": call_id, "output": text})
        return whole + owed

    def _kept(self, key: str, default: Any = None) -> Any:
        text = self._store.get(f"askfirst:{key}")
        return json.loads(text) if text else default

    def _keep(self, key: str, value: Any) -> None:
        try:
            self._store[f"askfirst:{key}"] = json.dumps(value)
        except Exception as error:
            # Raising now would lose the very result that was to be kept.
            log.warning("The store did not take %s: %s", key, type(error).__name__)


def _for_model(output: Any, added: str) -> str | list[dict[str, Any]]:
    """A tool's output as the model gets it, with `added` after it."""
    listed = list(output) if isinstance(output, list | tuple) else [output]
    # The SDK takes a dict for an image or a file only if it names its type.
    is_typed = listed and all(not isinstance(it, dict) or "type" in it for it in listed)
    try:
        parts = _PARTS.validate_python(listed) if is_typed else []
    except ValidationError:
        parts = []
    if not parts:
        return f"{output}{added}"
    parts += [ToolOutputText(text=added)] if added else []
    return [it.model_dump(exclude_none=True) for it in parts]


def _resumed(
    agent: Agent[Any], callback: Callback, more: dict[str, Any], is_streamed: bool
) -> _Run:
    whose = _take_user(more) or ({} if callback.user is None else {"user": callback.user})
    return _Run(agent, callback.session or "", whose, more, is_streamed)


def _take_user(more: dict[str, Any]) -> Whose:
    """Takes `user` out of the arguments that go on to `Runner.run`."""
    whose = whose_of(more)
    more.pop("user", None)
    return whose
