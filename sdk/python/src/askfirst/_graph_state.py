"""Reads what a LangGraph thread is doing, and what an interrupted step has left behind."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TASKS
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, Interrupt, StateSnapshot

# A new message is only a few checkpoints after the step that it cut short.
_RECENT_CHECKPOINTS = 6


def shares_a_step(request: ToolCallRequest) -> bool:
    """Whether other calls are in the same run of the node, so that resuming would repeat them."""
    sent = _sent_to_node(request.runtime.config)
    if isinstance(sent, dict) and sent.get("__type") == "tool_call_with_context":
        return False
    if isinstance(sent, list) and sent and isinstance(sent[-1], dict):
        return len(sent) > 1
    state = request.state
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {"": state})
    for messages in (it for it in fields.values() if isinstance(it, list)):
        turn = next((it for it in reversed(messages) if isinstance(it, AIMessage)), None)
        ids = [it["id"] for it in turn.tool_calls] if turn else []
        if len(ids) > 1 and request.tool_call["id"] in ids:
            return True
    return False


def _sent_to_node(config: RunnableConfig) -> Any:
    """The argument of the `Send` that started this run of the node, if one did."""
    match config.get("metadata", {}).get("langgraph_path"):
        case ["__pregel_push", int(index), *_]:
            return config["configurable"]["__pregel_read"](TASKS)[index].arg
    return None


def given_to_run(request: ToolCallRequest) -> list[str]:
    """The arguments of `invoke` that a checkpoint does not keep, and that this run has."""
    names = request.runtime.config.get("configurable", {})
    has_config = any(not it.startswith(("__", "checkpoint_", "thread_id")) for it in names)
    return ["context"] * (request.runtime.context is not None) + ["config"] * has_config


def waiting_on(ask_id: str, saved: StateSnapshot) -> Interrupt | None:
    unfinished = (it for task in saved.tasks if task.result is None for it in task.interrupts)
    return next((it for it in unfinished if is_about(ask_id, it)), None)


def is_about(ask_id: str, pause: Interrupt) -> bool:
    return isinstance(pause.value, dict) and pause.value.get("ask_id") == ask_id


def unanswered(messages: Sequence[BaseMessage]) -> dict[int, list[Any]]:
    """The calls that a later message has left with no result, by where the result belongs."""
    found: dict[int, list[Any]] = {}
    calls: list[Any] = []
    for place, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            calls = [it for it in calls if it["id"] != message.tool_call_id]
            continue
        if calls:
            found[place] = calls
        calls = list(message.tool_calls) if isinstance(message, AIMessage) else []
    return found


def left_behind(config: RunnableConfig) -> dict[str, ToolMessage | str]:
    """By call, its result or its ask's id. New input drops both with the step that held them."""
    given = config["configurable"]
    saver = given.get("__pregel_checkpointer")
    if not saver:
        return {}
    graph = given.get("checkpoint_ns", "").rpartition("|")[0]
    thread = {"configurable": {"thread_id": given["thread_id"], "checkpoint_ns": graph}}
    left: dict[str, ToolMessage | str] = {}
    for checkpoint in reversed(list(saver.list(thread, limit=_RECENT_CHECKPOINTS))):
        written = [value for _, _, value in checkpoint.pending_writes or ()]
        for it in _leaves(written):
            if isinstance(it, Interrupt) and isinstance(it.value, dict) and "ask_id" in it.value:
                left[it.value.get("tool_call_id", "")] = it.value["ask_id"]
        left |= {it.tool_call_id: it for it in results_in(written)}
    return left


def results_in(output: Any) -> list[ToolMessage]:
    return [it for it in _leaves(output) if isinstance(it, ToolMessage)]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Command):
        yield from _leaves(value.update)
    elif isinstance(value, list | tuple | dict):
        for it in value.values() if isinstance(value, dict) else value:
            yield from _leaves(it)
    else:
        yield value
