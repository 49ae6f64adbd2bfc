"""Pauses a run of the OpenAI Agents SDK, as one of its interruptions, until a person has answered.

Needs the extra `openai-agents`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Unpack

from agents import (
    Agent,
    FunctionTool,
    Runner,
    RunResult,
    RunState,
    ToolApprovalItem,
    TResponseInputItem,
    default_tool_error_function,
    function_tool,
)
from agents.tool_context import ToolContext

from . import _json
from ._adapters import call_id_in, for_call, for_model, not_saved_yet
from ._async import AsyncAskFirst
from ._errors import AskFirstError
from ._protocol import refusal, whose_of
from ._types import Callback, Reply, ToolOptions, Whose

__all__ = ["Approvals"]

# The yeses that this run has picked up and not used yet, by tool and call. They are never saved,
# so `RunState.approve` alone, or an edited state, lets nothing run.
_yeses: ContextVar[dict[tuple[str | None, str | None], Reply]] = ContextVar("askfirst_yeses")


class Approvals:
    """Makes tools that need a yes, and runs the agents that have them."""

    def __init__(self, askfirst: AsyncAskFirst) -> None:
        self._askfirst = askfirst
        self._tools: dict[str | None, tuple[FunctionTool, ToolOptions]] = {}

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
                reply = _yeses.get({}).pop((tool.name, context.tool_call_id), None)
                if reply is None:
                    return "Not run: askfirst has not approved this call."
                try:
                    output = await invoke(context, _json.dumps(reply.args))
                except Exception as failure:
                    await self._askfirst.report(reply, failure)
                    return default_tool_error_function(context, failure)
                await self._askfirst.report(reply)
                return for_model(reply, output)

            tool.on_invoke_tool = on_a_yes
            self._tools[tool.name] = (tool, options)
            return tool

        return decorate

    async def run(
        self, agent: Agent[Any], input: str | list[TResponseInputItem], *, run_id: str, **more: Any
    ) -> RunResult:
        """`Runner.run`, which gets `more`. It returns with `interruptions` if a person must answer.

        Save `result.to_state()` under `run_id`, which comes back as the callback's `session`.
        Give `user=` here, and every ask of the run is that user's, after `resume` too.
        """
        whose = _take_user(more)
        result = await Runner.run(agent, input, **more)
        more.pop("context", None)  # From here on the state has it.
        return await self._go_on(agent, result.to_state(), {}, set(), run_id, whose, more) or result

    async def resume(
        self, agent: Agent[Any], state: RunState[Any], callback: Callback, **more: Any
    ) -> RunResult | None:
        """Goes on with a saved run, whose new state must be saved too. `None` if nothing waited.

        With `user=`, another user's answer is refused. Raises `AskFirstError` if askfirst should
        call again.
        """
        whose = _take_user(more) or ({} if callback.user is None else {"user": callback.user})
        call_id, paused = call_id_in(callback.metadata), state.get_interruptions()
        if call_id is None or callback.session is None:
            return None
        item = next((it for it in paused if it.call_id == call_id), None)
        if item is None:
            if await self._askfirst.state(callback.id) == "answered":
                raise not_saved_yet()
            return None
        claim = self._askfirst._protocol.claim(callback.id, item.name, whose)
        reply = await self._askfirst._drive(claim)
        # If it was picked up, this callback is a repeat, and the first may still be running.
        if reply.status == "closed" and await self._askfirst.state(callback.id) == "picked_up":
            return None
        asked = {it.call_id for it in paused}
        replies: dict[str | None, Reply] = {} if reply.waiting else {call_id: reply}
        return await self._go_on(agent, state, replies, asked, callback.session, whose, more)

    async def _go_on(
        self,
        agent: Agent[Any],
        state: RunState[Any],
        replies: dict[str | None, Reply],
        asked: set[str | None],
        run_id: str,
        whose: Whose,
        more: dict[str, Any],
    ) -> RunResult | None:
        """Runs for as long as some paused call is decided. `None` if none was."""
        result = None
        while True:
            yeses, is_decided = {}, False
            for item in state.get_interruptions():
                if item.name in self._tools and item.call_id not in asked:
                    asked.add(item.call_id)
                    replies[item.call_id] = await self._ask(item, run_id, whose)
                reply = replies.pop(item.call_id, None)
                if reply is None or reply.waiting:
                    continue
                is_decided = True
                asked.discard(item.call_id)
                if reply.approved:
                    yeses[item.name, item.call_id] = reply
                    state.approve(item)
                else:
                    state.reject(item, rejection_message=reply.message)
            if not is_decided:
                return result
            token = _yeses.set(yeses)
            try:
                result = await Runner.run(agent, state, **more)
            finally:
                _yeses.reset(token)
            state = result.to_state()

    async def _ask(self, item: ToolApprovalItem, run_id: str, whose: Whose) -> Reply:
        tool, options = self._tools[item.name]
        try:
            args = _json.loads(item.arguments or "{}")
        except ValueError:
            return refusal(AskFirstError("The arguments are not JSON.", "invalid"))
        options = for_call({**options, **whose}, run_id, str(item.call_id), tool.params_json_schema)
        return await self._askfirst.ask(tool.name, args, wait=0, **options)


def _take_user(more: dict[str, Any]) -> Whose:
    """Takes `user` out of the arguments that go on to `Runner.run`."""
    whose = whose_of(more)
    more.pop("user", None)
    return whose
