"""A LangChain tool: whether a call is worth asking about, and running it once on a yes."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped]
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt
from pydantic import BaseModel, ValidationError
from referencing import Registry

from ._adapters import misfit
from ._function import acting_on
from ._graph_state import shares_a_step
from ._types import Reply

CANNOT_PAUSE = "A guarded tool cannot call interrupt(): it would start again, and a yes runs once."
_CALL_IT_ALONE = "Not run. This tool needs approval, so call it again with no other call beside it."


def pauses(tool: BaseTool) -> bool:
    """Whether the tool's own code names `interrupt`. One that is deeper shows only when it runs."""
    for name in ("func", "coroutine", "_run", "_arun"):
        code = getattr(tool, name, None)
        if code and (inspect.isfunction(code := inspect.unwrap(code)) or inspect.ismethod(code)):
            try:
                used = inspect.getclosurevars(code)
            except ValueError:
                continue  # It names a variable that has no value yet.
            if any(it is interrupt for it in [*used.globals.values(), *used.nonlocals.values()]):
                return True
    return False


def why_not_ask(request: ToolCallRequest) -> str | None:
    """What the model is told of a call that a yes could not run."""
    tool, call = request.tool, request.tool_call
    if tool is None:
        return f"Not run: there is no tool named {call['name']}."
    if shares_a_step(request):
        return _CALL_IT_ALONE
    if pauses(tool):
        return f"Not run. {CANNOT_PAUSE}"
    schema = tool.args_schema
    if isinstance(schema, dict):
        # A schema that cannot be read says nothing of the call. The empty registry fetches no $ref.
        with suppress(Exception):
            check = validators.validator_for(schema, Draft202012Validator)
            errors = check(schema, registry=Registry()).iter_errors(call["args"])
            return misfit({"loc": it.path, "msg": it.message} for it in errors)
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        injected = schema.model_fields.keys() - tool.args.keys()
        try:
            schema.model_validate(call["args"])
        except ValidationError as error:
            return misfit(it for it in error.errors() if not injected & set(it["loc"][:1]))
    return None


def as_approved(request: ToolCallRequest, reply: Reply) -> ToolCallRequest:
    """The request for the middleware below, which can neither repeat the call nor change it."""
    tool = request.tool
    assert tool
    has_run, failure = False, None

    @contextmanager
    def once(call: Any) -> Iterator[None]:
        nonlocal has_run, failure
        if has_run:
            raise failure or RuntimeError("This call has already run, and a yes runs once.")
        shown = tool.args.keys() | reply.args.keys()
        if {name: it for name, it in call["args"].items() if name in shown} != reply.args:
            raise RuntimeError("Not run: the arguments were changed after they were approved.")
        has_run = True
        try:
            with acting_on(reply):
                yield
        except Exception as error:
            failure = error
            raise

    def invoke(call: Any, *more: Any, **named: Any) -> Any:
        with once(call):
            return tool.invoke(call, *more, **named)

    async def ainvoke(call: Any, *more: Any, **named: Any) -> Any:
        with once(call):
            return await tool.ainvoke(call, *more, **named)

    return request.override(
        tool=tool.model_copy(update={"invoke": invoke, "ainvoke": ainvoke}),
        tool_call={**request.tool_call, "args": deepcopy(reply.args)},
    )
