"""Pauses a LangGraph agent with `interrupt` until a person has answered.

Needs the extra `langgraph`, and a graph that has a checkpointer.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from types import EllipsisType
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp
from langgraph.func import task
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolRuntime
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, StateSnapshot, interrupt

from ._adapters import call_id_in, for_call, for_model, not_saved_yet
from ._errors import AskFirstError
from ._protocol import refusal
from ._sync import AskFirst
from ._types import AnyUsersToolOptions, Callback, Reply, ToolOptions, Whose

__all__ = ["Approvals"]

_Output = ToolMessage | Command[Any]
# The value of an interrupt: `ask_id`, `url` and `tool`.
_Pause = dict[str, str]
_User = str | Callable[[ToolRuntime[Any, Any]], str]

_CALL_IT_ALONE = "Not run. This tool needs approval, so call it again with no other call beside it."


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
        self._askfirst = askfirst
        self._names = None if tools is None else {tool.name for tool in tools}
        self._user = user
        self._options = options

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Output]
    ) -> _Output:
        if not self._guards(request):
            return handler(request)
        if _shares_a_step(request):
            return _refused(request, _CALL_IT_ALONE)

        def step(pause: _Pause | None) -> _Output | _Pause:
            reply = self._decide(request, pause)
            if not reply.approved:
                return _not_run(request, reply, pause)
            try:
                output = handler(_as_approved(request, reply))
            except Exception as failure:
                self._report(reply, failure)
                raise
            self._report(reply, output)
            return _told(reply, output)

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
        if _shares_a_step(request):
            return _refused(request, _CALL_IT_ALONE)

        async def step(pause: _Pause | None) -> _Output | _Pause:
            reply = await asyncio.to_thread(self._decide, request, pause)
            if not reply.approved:
                return _not_run(request, reply, pause)
            try:
                output = await handler(_as_approved(request, reply))
            except Exception as failure:
                await asyncio.to_thread(self._report, reply, failure)
                raise
            await asyncio.to_thread(self._report, reply, output)
            return _told(reply, output)

        checkpointed = _as_task(step, request)
        output: _Output | _Pause = await checkpointed(None)
        while isinstance(output, dict):
            interrupt(output)
            output = await checkpointed(output)
        return output

    def resume(
        self,
        graph: Pregel[Any, Any, Any, Any],
        body: bytes | str,
        headers: Mapping[str, str],
        **more: Any,
    ) -> Any:
        """Handles a callback by resuming its thread. `more` goes to `invoke`.

        A checkpoint keeps neither `context` nor `config`. Each may be a function of the callback.

        Gives the graph's output, or `None` if nothing waited on that ask. Raises `BadCallback`,
        or `AskFirstError` if askfirst should call again.
        """
        callback = self._askfirst.verify(body, headers)
        if not call_id_in(callback.metadata):
            return None
        thread, more = _resumed_with(callback, more)
        command = self._command(callback, graph.get_state(thread))
        if command is None:
            return None
        output = graph.invoke(command, thread, **more)
        self._check_taken(callback, graph.get_state(thread))
        return output

    async def aresume(
        self,
        graph: Pregel[Any, Any, Any, Any],
        body: bytes | str,
        headers: Mapping[str, str],
        **more: Any,
    ) -> Any:
        """The same, with `ainvoke`."""
        callback = self._askfirst.verify(body, headers)
        if not call_id_in(callback.metadata):
            return None
        thread, more = _resumed_with(callback, more)
        command = await asyncio.to_thread(self._command, callback, await graph.aget_state(thread))
        if command is None:
            return None
        output = await graph.ainvoke(command, thread, **more)
        self._check_taken(callback, await graph.aget_state(thread))
        return output

    def _guards(self, request: ToolCallRequest) -> bool:
        return self._names is None or request.tool_call["name"] in self._names

    def _decide(self, request: ToolCallRequest, pause: _Pause | None) -> Reply:
        """What a thread is resumed with is ignored: only askfirst's own reply can be a yes."""
        call = request.tool_call
        try:
            whose = self._whose(request)
        except Exception as failure:
            return refusal(AskFirstError(f"The run's user is not known: {failure!r}", "invalid"))
        if pause:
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

    def _report(self, reply: Reply, ending: _Output | Exception) -> None:
        if isinstance(ending, GraphBubbleUp):
            return  # The tool has handed over to the graph, which is not a failure.
        if isinstance(ending, ToolMessage) and ending.status == "error":
            self._askfirst.report(reply, str(ending.content))
        else:
            self._askfirst.report(reply, ending if isinstance(ending, Exception) else None)

    def _command(self, callback: Callback, saved: StateSnapshot) -> Command[Any] | None:
        state, waiting = self._askfirst.state(callback.id), _waiting_on(callback, saved)
        if waiting is None and state == "answered":
            raise not_saved_yet()
        # If it was picked up, this callback is a repeat, and the first may still be running.
        if waiting is None or state in ("open", "picked_up"):
            return None
        return Command(resume={waiting.id: callback.id})

    def _check_taken(self, callback: Callback, saved: StateSnapshot) -> None:
        if _waiting_on(callback, saved):
            why = (
                "The answer was not picked up, and still waits. askfirst is away or paused, "
                "or the run was resumed without the user that it asked for."
            )
            raise AskFirstError(why, "unreachable")


def _as_task(step: Callable[..., Any], request: ToolCallRequest) -> Any:
    """A node starts again when it is resumed. As a task, a step that has finished does not."""
    named: Callable[..., Any] = task(name=f"askfirst_{request.tool_call['id']}")
    return named(step)


def _resumed_with(
    callback: Callback, given: Mapping[str, Any]
) -> tuple[RunnableConfig, dict[str, Any]]:
    """The thread's config, and the other arguments of `invoke`."""
    more = {
        name: it(callback) if name in ("config", "context") and callable(it) else it
        for name, it in given.items()
    }
    config: RunnableConfig = more.pop("config", {})
    configurable = {**config.get("configurable", {}), "thread_id": callback.session}
    return {**config, "configurable": configurable}, more


def _waiting_on(callback: Callback, saved: StateSnapshot) -> Interrupt | None:
    unfinished = (it for task in saved.tasks if task.result is None for it in task.interrupts)
    ours = (
        it
        for it in unfinished
        if isinstance(it.value, dict) and it.value.get("ask_id") == callback.id
    )
    return next(ours, None)


def _as_approved(request: ToolCallRequest, reply: Reply) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": reply.args})


def _not_run(request: ToolCallRequest, reply: Reply, pause: _Pause | None) -> ToolMessage | _Pause:
    call = request.tool_call
    if reply.ask and reply.waiting:
        return {"ask_id": reply.ask.id, "url": reply.ask.url, "tool": call["name"]}
    # The answer is still there, so the thread goes on waiting for it.
    if pause and reply.error and reply.error.status != 409:
        return pause
    return _refused(request, reply.message)


def _refused(request: ToolCallRequest, why: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(why, name=call["name"], tool_call_id=call["id"], status="error")


def _shares_a_step(request: ToolCallRequest) -> bool:
    """Whether other calls are in the same run of the node, so that resuming would repeat them."""
    path = request.runtime.config.get("metadata", {}).get("langgraph_path", ())
    if "__pregel_push" in path:
        return False  # A `Send` has given the call a run of its own.
    state = request.state
    messages = (
        state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)
    )
    turns = (
        (it for it in reversed(messages) if isinstance(it, AIMessage))
        if isinstance(messages, list)
        else iter(())
    )
    return len(next(turns, AIMessage("")).tool_calls) > 1


def _told(reply: Reply, output: _Output) -> _Output:
    if isinstance(output, ToolMessage):
        output.content = for_model(reply, output.content)
    return output
