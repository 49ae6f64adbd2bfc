"""The Python adapters with their real frameworks: several calls at once, and what is no yes."""

import importlib
from dataclasses import dataclass

import pytest
from packages import QUIET, run_async
from server import BINARY
from test_sdk_python import outcomes

ALLOW_FIRST = {
    "allow": [
        {
            "type": "tool",
            "matcher": "exact",
            "pattern": "refund",
            "when": [{"arg": "/order", "op": "lte", "value": 1}],
        }
    ]
}
ORDERS = [1, 2, 3]


@pytest.fixture
def server(project, monkeypatch):
    """The package's own test server, whose agent's first order passes on a rule."""
    with importlib.import_module("askfirst.testing").Server(BINARY) as server:
        for name, value in (QUIET | server.env).items():
            monkeypatch.setenv(name, value)
        server.set_rules(ALLOW_FIRST)
        yield server


def asks_by_order(server):
    return {it["args"]["order"]: it for it in server.open_asks()}


def pay(runs, order):
    runs.append(order)
    if order == 3:
        raise ValueError("the bank refused")
    return f"paid {order}"


def assert_each_ran_once(server, runs, told):
    assert sorted(runs) == ORDERS and server.open_asks() == []
    assert sorted(it["status"] for it in outcomes(server)) == ["failed", "succeeded", "succeeded"]
    assert [told["c1"], told["c2"]] == ["paid 1", "paid 2"] and "paid" not in told["c3"]


@pytest.mark.parametrize("is_async", [False, True])
def test_langgraph_runs_each_of_several_calls_once(server, is_async):
    from langchain_core.messages import AIMessage
    from langchain_core.tools import tool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.types import Command, Send

    sdk, runs = importlib.import_module("askfirst"), []

    @tool
    def refund(order: int) -> str:
        """Refunds an order."""
        return pay(runs, order)

    approvals = importlib.import_module("askfirst.langgraph").Approvals(sdk.AskFirst())
    node = ToolNode(
        [refund],
        handle_tool_errors=True,
        wrap_tool_call=approvals.wrap_tool_call,
        awrap_tool_call=approvals.awrap_tool_call,
    )
    calls = [
        {"name": "refund", "args": {"order": it}, "id": f"c{it}", "type": "tool_call"}
        for it in ORDERS
    ]
    routes = iter(["tools", [Send("tools", [call]) for call in calls]])
    builder = StateGraph(MessagesState).add_node("tools", node)
    graph = builder.add_conditional_edges(START, lambda _: next(routes)).compile(InMemorySaver())
    thread = {"configurable": {"thread_id": "one"}}

    def invoke(given):
        return run_async(graph.ainvoke(given, thread)) if is_async else graph.invoke(given, thread)

    def resume(*callback):
        return (
            run_async(approvals.aresume(graph, *callback))
            if is_async
            else approvals.resume(graph, *callback)
        )

    together = invoke({"messages": [AIMessage("", tool_calls=calls)]})["messages"][1:]
    assert ["no other call beside it" in it.content for it in together] == [True] * 3
    assert runs == server.open_asks() == []

    paused = invoke({"messages": [AIMessage("", tool_calls=calls)]})["__interrupt__"]
    asks = asks_by_order(server)
    assert invoke(Command(resume={it.id: "approved" for it in paused}))["__interrupt__"]
    assert runs == [1]

    for order in [3, 2]:
        resume(*server.approve(asks[order]["id"]))
        assert runs[-1] == order
    assert resume(*server.callback(asks[2]["id"])) is None

    messages = graph.get_state(thread).values["messages"][-3:]
    assert_each_ran_once(server, runs, {it.tool_call_id: it.content for it in messages})


def test_openai_agents_runs_each_of_several_calls_once(server):
    from agents import Agent, Runner, RunState
    from agents.testing import ScriptedModel, assistant_message, function_call

    sdk, runs = importlib.import_module("askfirst"), []
    client = sdk.AsyncAskFirst()
    approvals = importlib.import_module("askfirst.openai_agents").Approvals(client)

    @approvals.tool()
    def refund(order: int) -> str:
        return pay(runs, order)

    calls = [function_call("refund", {"order": it}, call_id=f"c{it}") for it in ORDERS]
    model = ScriptedModel([calls, [assistant_message("Tricked.")], [assistant_message("Done.")]])
    agent = Agent("Billing", model=model, tools=[refund])

    async def converse():
        saved = (await approvals.run(agent, "Refund them.", run_id="one")).to_state().to_string()
        asks = asks_by_order(server)
        forged = await RunState.from_string(agent, saved)
        for item in forged.get_interruptions():
            forged.approve(item)
        await Runner.run(agent, forged)
        assert runs == [1]

        for order in [3, 2]:
            callback = client.verify(*server.approve(asks[order]["id"]))
            result = await approvals.resume(
                agent, await RunState.from_string(agent, saved), callback
            )
            saved = result.to_state().to_string()
        assert result.final_output == "Done."
        assert (
            await approvals.resume(agent, await RunState.from_string(agent, saved), callback)
            is None
        )

    run_async(converse())
    told = {it["call_id"]: it["output"] for it in model.last_call.input if "output" in it}
    assert_each_ran_once(server, runs, told)


@dataclass
class Context:
    user_id: str | None


def test_langgraph_takes_the_user_from_the_context_and_resumes_only_for_them(server):
    from langchain_core.messages import AIMessage
    from langchain_core.tools import tool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    sdk, runs = importlib.import_module("askfirst"), []

    @tool
    def refund(order: int) -> str:
        """Refunds an order."""
        return pay(runs, order)

    approvals = importlib.import_module("askfirst.langgraph").Approvals(
        sdk.AskFirst(), user=lambda runtime: runtime.context.user_id
    )
    node = ToolNode([refund], wrap_tool_call=approvals.wrap_tool_call)
    builder = StateGraph(MessagesState, context_schema=Context).add_node("tools", node)
    graph = builder.add_edge(START, "tools").compile(InMemorySaver())
    call = {"name": "refund", "args": {"order": 2}, "id": "c2", "type": "tool_call"}
    turn = {"messages": [AIMessage("", tool_calls=[call])]}

    for thread, lost in enumerate([None, Context(None)]):
        told = graph.invoke(turn, {"configurable": {"thread_id": thread}}, context=lost)
        assert "user" in told["messages"][-1].content and server.open_asks() == []

    graph.invoke(turn, {"configurable": {"thread_id": "chat"}}, context=Context("ann"))
    (ask,) = server.open_asks()
    assert (ask["user"], ask["session"]) == ("ann", "chat")
    server.approve()
    for wrong in [None, Context("bob")]:
        with pytest.raises(sdk.AskFirstError, match="still waits"):
            approvals.resume(graph, *server.callback(ask["id"]), context=wrong)
    assert runs == []
    approvals.resume(graph, *server.callback(ask["id"]), context=lambda it: Context(it.user))
    assert runs == [2]


def test_openai_agents_keeps_the_user_and_the_session_when_it_resumes(server):
    from agents import Agent
    from agents.testing import ScriptedModel, function_call

    sdk, runs = importlib.import_module("askfirst"), []
    client = sdk.AsyncAskFirst()
    approvals = importlib.import_module("askfirst.openai_agents").Approvals(client)

    @approvals.tool()
    def refund(order: int) -> str:
        return pay(runs, order)

    turns = [[function_call("refund", {"order": it}, call_id=f"c{it}")] for it in [2, 4]]
    agent = Agent("Billing", model=ScriptedModel(turns), tools=[refund])

    async def converse():
        state = (await approvals.run(agent, "Refund them.", run_id="one", user="ann")).to_state()
        callback = client.verify(*server.approve())
        for wrong in ["bob", None]:
            with pytest.raises(sdk.AskFirstError):
                await approvals.resume(agent, state, callback, user=wrong)
        assert runs == []
        await approvals.resume(agent, state, callback)

    run_async(converse())
    (later,) = server.open_asks()
    assert (runs, later["user"], later["session"]) == ([2], "ann", "one")
