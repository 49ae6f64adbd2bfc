"""Pauses a LangGraph agent with `interrupt` until a person has answered.

Needs the extra `langgraph`, and a graph that has a checkpointer.
"""

import asyncio
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager
from types import EllipsisType
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import BaseMessage, RemoveMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.func import task
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolRuntime
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot, interrupt

from ._adapters import LOST, Turns, abandon, call_id_in, for_call, log, remarks, unawaited
from ._errors import AskFirstError
from ._graph_state import given_to_run, is_about, left_behind, results_in, unanswered, waiting_on
from ._graph_tool import CANNOT_PAUSE, as_approved, pauses, why_not_ask
from ._protocol import refusal
from ._sync import AskFirst
from ._types import AnyUsersToolOptions, Callback, Reply, ToolOptions, Whose

__all__ = ["Approvals"]

_Graph = Pregel[Any, Any, Any, Any]
_Output = ToolMessage | Command[Any]
# The value of an interrupt: `ask_id`, `url`, `tool`, `tool_call_id`, and what `resume` `needs`.
_Pause = dict[str, Any]
_User = str | Callable[[ToolRuntime[Any, Any]], str]
# The arguments of `invoke` or `stream`.
_Run = dict[str, Any]

# In a checkpoint's metadata: the ask whose callback started the run that wrote it.
_RESUMED_BY = "askfirst_resumed_by"


class Approvals(AgentMiddleware[Any, Any]):
    """Asks before each call of `tools`, or of every tool.

    Give it to `create_agent` as middleware, or give its `wrap_tool_call` to a `ToolNode`.
    `user` may be a function of the tool's runtime, such as `lambda it: it.context.user_id`.
    """

    def __init__(
        self,
        askfirst: AskFirst,
        tools: Iterable[BaseTool] | None = None,
        *,
        user: _User | EllipsisType = ...,
        **options: Unpack[AnyUsersToolOptions],
    ) -> None:
        named = {tool.name: tool for tool in tools or ()}
        for name, tool in named.items():
            if pauses(tool):
                raise TypeError(f"{name} cannot be guarded. {CANNOT_PAUSE}")
        self._askfirst = askfirst
        self._names = None if tools is None else named.keys()
        self._user = user
        self._options = options
        self._turns = Turns()

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Output]
    ) -> _Output:
        if not self._guards(request):
            return handler(request)

        def step(pause: _Pause | None) -> _Output | _Pause:
            reply = self._decide(request, pause)
            if not isinstance(reply, Reply):
                return reply
            try:
                output: _Output | Exception = handler(as_approved(request, reply))
            except Exception as failure:
                output = failure
            return self._finish(request, reply, output)

        checkpointed = _as_task(step, request)
        output: _Output | _Pause = checkpointed(None).result()
        while isinstance(output, dict):
            interrupt(output)
            output = checkpointed(output).result()
        return output

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Output]]
    ) -> _Output:
        if not self._guards(request):
            return await handler(request)

        async def step(pause: _Pause | None) -> _Output | _Pause:
            reply = await asyncio.to_thread(self._decide, request, pause)
            if not isinstance(reply, Reply):
                return reply
            try:
                output: _Output | Exception = await handler(as_approved(request, reply))
            except Exception as failure:
                output = failure
            return await asyncio.to_thread(self._finish, request, reply, output)

        checkpointed = _as_task(step, request)
        output: _Output | _Pause = await checkpointed(None)
        while isinstance(output, dict):
            interrupt(output)
            output = await checkpointed(output)
        return output

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        update = self.move_on(state["messages"])
        return {"messages": update} if update else None

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def move_on(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Cancels the asks that a new message has left behind, and gives each call a result.

        Gives an update for `add_messages`. In a graph of your own, call it in the first node.
        """
        gaps = unanswered(messages)
        if not gaps:
            return []
        left, client = left_behind(get_config()), self._askfirst
        update: list[BaseMessage] = [RemoveMessage(REMOVE_ALL_MESSAGES)]
        for place, message in enumerate(messages):
            for call in gaps.get(place, ()):
                found = left.get(call["id"])
                if not isinstance(found, ToolMessage):
                    why = client._drive(abandon(client._protocol, found)) if found else LOST
                    found = _error(call, why)
                update.append(found)
            update.append(message)
        return update

    def resume(
        self, graph: _Graph, body: bytes | str, headers: Mapping[str, str], **more: Any
    ) -> Any:
        """Handles a callback by resuming its thread. `more` goes to `invoke`.

        A checkpoint keeps neither `context` nor `config`. Each may be a function of the callback.

        Gives the graph's output, or `None` if nothing waited on that ask. Raises `BadCallback`,
        or `AskFirstError` if askfirst should call again.
        """
        with self._resuming(graph, self._askfirst.verify(body, headers), more) as run:
            return graph.invoke(**run) if run else None

    def stream(
        self, graph: _Graph, body: bytes | str, headers: Mapping[str, str], **more: Any
    ) -> Iterator[Any]:
        """`resume`, with the graph's `stream`."""
        with self._resuming(graph, self._askfirst.verify(body, headers), more) as run:
            if run:
                yield from graph.stream(**run)

    async def aresume(
        self, graph: _Graph, body: bytes | str, headers: Mapping[str, str], **more: Any
    ) -> Any:
        """`resume`, with the graph's `ainvoke`."""
        async with self._aresuming(graph, self._askfirst.verify(body, headers), more) as run:
            return await graph.ainvoke(**run) if run else None

    async def astream(
        self, graph: _Graph, body: bytes | str, headers: Mapping[str, str], **more: Any
    ) -> AsyncIterator[Any]:
        """`resume`, with the graph's `astream`."""
        async with self._aresuming(graph, self._askfirst.verify(body, headers), more) as run:
            if run:
                async for chunk in graph.astream(**run):
                    yield chunk

    @contextmanager
    def _resuming(self, graph: _Graph, callback: Callback, more: _Run) -> Iterator[_Run | None]:
        with self._turns.take(callback.session):
            run = self._plan(graph, callback, more)
            yield run
            if run:
                _check_taken(callback, graph.get_state(run["config"]))

    @asynccontextmanager
    async def _aresuming(
        self, graph: _Graph, callback: Callback, more: _Run
    ) -> AsyncIterator[_Run | None]:
        with self._turns.take(callback.session):
            # An async checkpointer takes blocking calls from any thread but its loop's.
            run = await asyncio.to_thread(self._plan, graph, callback, more)
            yield run
            if run:
                _check_taken(callback, await graph.aget_state(run["config"]))

    def _plan(self, graph: _Graph, callback: Callback, more: _Run) -> _Run | None:
        """How the callback's thread goes on, if it does."""
        if not call_id_in(callback.metadata):
            return None
        client, run = self._askfirst, _run_for(callback, more)
        ask = client._drive(client._protocol.look(callback.id))
        if ask["state"] == "open":
            return None
        saved = graph.get_state(run["config"])
        if waiting := waiting_on(callback.id, saved):
            if missing := [it for it in waiting.value.get("needs", ()) if it not in more]:
                names = " and ".join(f"{it}=" for it in missing)
                why = f"The run had {names}, which a checkpoint does not keep. Give it to resume."
                raise AskFirstError(why, "invalid")
            return {**run, "input": Command(resume={waiting.id: callback.id})}
        if ask["state"] == "answered":
            steps = graph.get_state_history(run["config"])
            has_moved_on = any(is_about(callback.id, it) for at in steps for it in at.interrupts)
            client._drive(unawaited(client._protocol, ask, has_moved_on))
            return None
        has_breakpoints = bool(
            graph.interrupt_before_nodes
            or graph.interrupt_after_nodes
            or more.keys() & {"interrupt_before", "interrupt_after"}
        )
        return {**run, "input": None} if _was_cut_short(ask, saved, has_breakpoints) else None

    def _guards(self, request: ToolCallRequest) -> bool:
        return self._names is None or request.tool_call["name"] in self._names

    def _decide(
        self, request: ToolCallRequest, pause: _Pause | None
    ) -> Reply | ToolMessage | _Pause:
        """A yes, what the model is told in place of a result, or the ask to wait on."""
        call = request.tool_call
        if not pause and (why := why_not_ask(request)):
            return _error(call, why)
        reply = self._reply(request, pause)
        if reply.approved:
            return reply
        if reply.ask and reply.waiting:
            named = {"tool": call["name"], "tool_call_id": call["id"]}
            needs = given_to_run(request)
            return {"ask_id": reply.ask.id, "url": reply.ask.url, **named, "needs": needs}
        # The answer is still there, so the thread goes on waiting for it.
        if pause and reply.error and reply.error.status != 409:
            return pause
        ask_id = pause["ask_id"] if pause and reply.status == "closed" else None
        try:
            is_lost = ask_id and self._askfirst.state(ask_id) == "picked_up"
        except AskFirstError:
            is_lost = True
        return _error(call, LOST if is_lost else reply.message)

    def _reply(self, request: ToolCallRequest, pause: _Pause | None) -> Reply:
        """What a thread is resumed with is ignored: only askfirst's own reply can be a yes."""
        call = request.tool_call
        try:
            whose = self._whose(request)
        except Exception as failure:
            return refusal(AskFirstError(f"The run's user is not known: {failure!r}", "invalid"))
        if pause:
            if "context" in pause.get("needs", ()) and request.runtime.context is None:
                return refusal(AskFirstError("The run has lost its context.", "invalid"))
            return self._askfirst.pickup(pause["ask_id"], tool=call["name"], **whose)
        thread = request.runtime.config.get("configurable", {}).get("thread_id")
        if thread is None:
            raise ValueError("To pause for an answer, a graph needs a checkpointer and a thread_id")
        schema = (
            convert_to_openai_function(request.tool).get("parameters") if request.tool else None
        )
        options: ToolOptions = {**self._options, **whose}
        options = for_call(options, str(thread), str(call["id"]), schema)
        return self._askfirst.ask(call["name"], call["args"], wait=0, **options)

    def _whose(self, request: ToolCallRequest) -> Whose:
        if isinstance(self._user, EllipsisType):
            return {}
        return {"user": self._user(request.runtime) if callable(self._user) else self._user}

    def _finish(
        self, request: ToolCallRequest, reply: Reply, output: _Output | Exception
    ) -> _Output:
        """Reports how it went. A failure becomes a result, so that nothing above tries it again."""
        call = request.tool_call
        if isinstance(output, GraphInterrupt):
            output = TypeError(CANNOT_PAUSE)
        if isinstance(output, GraphBubbleUp):
            raise output  # The tool has handed over to the graph, which is not a failure.
        if isinstance(output, Exception):
            log.error("The tool %s failed with %s", call["name"], type(output).__name__)
            output = _error(call, f"{type(output).__name__}: {output}")
        results = [it for it in results_in(output) if it.tool_call_id == call["id"]]
        failure = next((str(it.content) for it in results if it.status == "error"), None)
        self._askfirst.report(reply, failure)
        for result in results if (added := remarks(reply)) else ():
            if isinstance(result.content, str):
                result.content += added
            else:
                result.content = [*result.content, {"type": "text", "text": added}]
        return output


def _as_task(step: Callable[..., Any], request: ToolCallRequest) -> Any:
    """A node starts again when it is resumed. As a task, a step that has finished does not."""
    named: Callable[..., Any] = task(name=f"askfirst_{request.tool_call['id']}")
    return named(step)


def _run_for(callback: Callback, more: _Run) -> _Run:
    run = {
        name: it(callback) if name in ("config", "context") and callable(it) else it
        for name, it in more.items()
    }
    given = run.get("config") or {}
    config = {
        **given,
        "configurable": {**given.get("configurable", {}), "thread_id": callback.session},
        "metadata": {**given.get("metadata", {}), _RESUMED_BY: callback.id},
    }
    # The tool's result is saved before the model is called.
    return {"durability": "sync", **run, "config": config}


def _was_cut_short(ask: Mapping[str, Any], saved: StateSnapshot, has_breakpoints: bool) -> bool:
    """Whether an earlier callback for this ask started a run that then failed or was killed."""
    if not saved.tasks or saved.interrupts:
        return False
    if not saved.next:
        return bool(ask["state"] == "picked_up")  # The step has finished, and has no checkpoint.
    is_ours = dict(saved.metadata or {}).get(_RESUMED_BY) == ask["id"]
    return is_ours and (not has_breakpoints or any(it.error for it in saved.tasks))


def _check_taken(callback: Callback, saved: StateSnapshot) -> None:
    if waiting_on(callback.id, saved):
        why = (
            "The answer was not picked up, and still waits. askfirst is away or paused, "
            "or the run was resumed without the user or context that it had."
        )
        raise AskFirstError(why, "unreachable")


def _error(call: Mapping[str, Any], why: str) -> ToolMessage:
    return ToolMessage(why, name=call["name"], tool_call_id=call["id"], status="error")
