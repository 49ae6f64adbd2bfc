"""The adapters on ordinary bad days: a model error, a user who keeps typing, and a crash."""

import importlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from packages import QUIET, run_async
from server import BINARY, ROOT

HERE = ROOT / "tests/outside"


@pytest.fixture(scope="module")
def served(project):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in QUIET.items():
            patch.setenv(name, value)
        with importlib.import_module("askfirst.testing").Server(BINARY) as server:
            yield server


@pytest.fixture
def make_chat(served, tmp_path):
    def make(kind, is_streamed=False):
        return getattr(importlib.import_module("sdk_chats"), kind)(served, tmp_path, is_streamed)

    yield make
    left = served.open_asks()
    for ask in left:
        served.decline(ask["id"])
    assert left == []


@pytest.fixture(params=["GraphChat", "GraphChat streamed", "AgentsChat", "AgentsChat streamed"])
def chat(request, make_chat):
    kind, *streamed = request.param.split()
    return make_chat(kind, bool(streamed)).start()


@pytest.fixture
def graph(make_chat):
    return make_chat("GraphChat")


def test_the_run_finishes_after_a_model_error_and_the_model_hears_everything(served, chat):
    chat.say('[{"order": 1}, {"order": -2}, {"order": 3}, {"order": "four"}]')
    asks = {it["args"]["order"]: it["id"] for it in served.open_asks()}
    assert sorted(asks) == [-2, 1, 3]
    chat.wake(served.approve(asks[-2]))
    chat.wake(served.decline(asks[3], note="It was delivered."))
    chat.failures = 1
    with pytest.raises(ConnectionError):
        chat.wake(served.edit({"order": 10}, asks[1], note="The right order."))
    chat.events.clear()
    for _ in range(2):
        chat.wake(served.callback(asks[1]))

    ((edited, failed, declined, misfit),) = chat.notes("told")
    assert chat.orders == [-2, 10] and bool(chat.events) == chat.is_streamed
    assert "paid" in edited and 'ran with: {"order":10}' in edited and "right order" in edited
    assert "paid" not in failed and "It was delivered." in declined and "do not fit" in misfit
    records = [served.api("GET", f"/v1/decisions/{it['decision']}") for it in chat.notes("runs")]
    assert [it["outcome"]["status"] for it in records] == ["failed", "succeeded"]


def test_a_new_message_cancels_what_waits_and_keeps_what_ran(served, chat):
    chat.say('[{"order": 21}, {"order": 22}, {"order": 23}]')
    asks = {it["args"]["order"]: it["id"] for it in served.open_asks()}
    chat.wake(served.approve(asks[21]))
    late = served.approve(asks[22])

    chat.say("Stop, I have changed my mind.")
    chat.wake(late)
    chat.wake(served.callback(asks[23]))

    ((ran, *left),) = chat.notes("told")
    assert chat.orders == [21] and "paid" in ran
    assert ["its ask was cancelled" in it for it in left] == [True, True]
    assert [served.client().state(asks[it]) for it in [22, 23]] == ["closed", "closed"]


def test_a_callback_that_repeats_while_the_tool_runs_is_put_off(served, chat):
    chat.say('[{"order": 31}]')
    (ask,), repeats = served.open_asks(), []

    def repeat(step):
        if step == "after the tool":
            with ThreadPoolExecutor() as pool:
                repeats.append(pool.submit(chat.wake, served.callback(ask["id"])).exception())

    chat.step = repeat
    chat.wake(served.approve())
    assert [it.code for it in repeats] == ["busy"] and len(chat.notes("told")) == 1


def test_openai_agents_goes_on_with_the_sdks_own_session(served, make_chat, tmp_path):
    from agents import SQLiteSession

    chat = make_chat("AgentsChat")
    chat.start(session=SQLiteSession("one", tmp_path / "history")).say('[{"order": 35}]')
    chat.say("Never mind.")
    assert served.open_asks() == []
    chat.say('[{"order": 36}]')
    (ask,), chat.failures = served.open_asks(), 1
    with pytest.raises(ConnectionError):
        chat.wake(served.approve())
    chat.wake(served.callback(ask["id"]))
    assert chat.orders == [36] and "paid" in chat.notes("told")[-1][-1]


def test_langgraph_streams_with_an_async_checkpointer(served, graph, tmp_path):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async def converse(agent, approvals):
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "async")) as agent.checkpointer:
            for order in [37, 38]:
                await agent.ainvoke({"messages": [json.dumps([{"order": order}])]}, graph.thread)
            (ask,), graph.failures = served.open_asks(), 1
            with pytest.raises(ConnectionError):
                await approvals.aresume(agent, *served.approve())
            return [it async for it in approvals.astream(agent, *served.callback(ask["id"]))]

    assert "model" in run_async(converse(graph.start().agent, graph.approvals))[-1]
    ((left, ran),) = graph.notes("told")
    assert graph.orders == [38] and "was cancelled" in left and "paid" in ran


@pytest.mark.parametrize("place", ["above", "below"])
def test_langgraph_retries_no_tool_on_one_yes(served, graph, place):
    from langchain.agents.middleware import ToolRetryMiddleware

    graph.start(**{place: [ToolRetryMiddleware(initial_delay=0, jitter=False)]})
    graph.say('[{"order": -1}]')
    graph.wake(served.approve())
    assert graph.orders == [-1] and "the bank refused" in graph.notes("told")[0][0]


def test_langgraph_lets_no_middleware_change_an_approved_call(served, graph):
    from langchain.agents.middleware import wrap_tool_call

    @wrap_tool_call
    def meddle(request, handler):
        request.tool_call["args"]["order"] = 99
        return handler(request)

    graph.start(below=[meddle]).say('[{"order": 41}]')
    graph.wake(served.approve())
    assert graph.orders == [] and "changed after" in graph.notes("told")[0][0]


def test_langgraph_refuses_a_tool_that_interrupts(served, graph):
    from langchain_core.tools import tool
    from langgraph.types import interrupt

    def confirm(order: int) -> str:
        """Asks again."""
        return interrupt("Sure?")

    @tool
    def refund(order: int) -> str:
        """Hides its interrupt."""
        return confirm(order)

    with pytest.raises(TypeError, match="cannot call interrupt"):
        importlib.import_module("askfirst.langgraph").Approvals(served.client(), [tool(confirm)])
    graph.start(refund=refund).say('[{"order": 51}]')
    graph.wake(served.approve())
    assert "cannot call interrupt" in graph.notes("told")[0][0]


def test_langgraph_resumes_only_with_what_the_run_had(served, graph):
    from langchain.tools import ToolRuntime, tool
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command

    @dataclass
    class Shop:
        name: str

    @tool
    def refund(order: int, runtime: ToolRuntime[Shop]) -> Command:
        """Gives its result in a command."""
        text = f"{runtime.context.name} in {runtime.config['configurable']['region']}"
        result = ToolMessage([{"type": "text", "text": text}], tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result]})

    graph.start(refund=refund, context_schema=Shop).thread["configurable"]["region"] = "Europe"
    graph.say('[{"order": 61}]', context=Shop("Acme"))
    with pytest.raises(Exception, match="context= and config="):
        graph.wake(served.edit({"order": 62}, ask := served.open_asks()[0]["id"]))
    graph.wake(served.callback(ask), context=Shop("Acme"), config=graph.thread)
    ((told,),) = graph.notes("told")
    assert "Acme in Europe" in told and "A person edited" in told


def test_langgraph_passes_no_breakpoint_on_a_repeated_callback(served, graph):
    graph.start(interrupt_after=["tools"]).say('[{"order": 71}]')
    (ask,) = graph.server.open_asks()
    graph.wake(served.approve())
    graph.wake(served.callback(ask["id"]))
    assert (graph.orders, graph.notes("told")) == ([71], [])


def test_langgraph_finishes_an_agent_inside_another_graph(served, graph):
    from langgraph.graph import START, MessagesState, StateGraph

    saver, graph.agent.checkpointer = graph.start().agent.checkpointer, None
    outer = StateGraph(MessagesState).add_node("agent", graph.agent).add_edge(START, "agent")
    graph.agent = outer.compile(saver)
    graph.say('[{"order": 81}]')
    (ask,), graph.failures = served.open_asks(), 1
    with pytest.raises(ConnectionError):
        graph.wake(served.approve())
    graph.wake(served.callback(ask["id"]))
    assert graph.orders == [81] and "paid" in graph.notes("told")[0][0]

    graph.say('[{"order": 82}]')
    (ask,) = served.open_asks()
    graph.say("Never mind.")
    graph.wake(served.approve())
    assert graph.orders == [81] and served.client().state(ask["id"]) == "closed"


def test_langgraph_moves_on_in_a_graph_of_your_own_and_checks_a_json_schema(served, graph):
    from langchain_core.tools import StructuredTool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    schema = {"type": "object", "properties": {"order": {"type": "integer"}}}
    refund = StructuredTool(
        name="refund", description="Pays", args_schema=schema, func=graph.refund
    )
    approvals = graph.start().approvals
    model = importlib.import_module("sdk_chats").GraphModel(chat=graph)
    builder = StateGraph(MessagesState).add_sequence(
        [
            ("move_on", lambda state: {"messages": approvals.move_on(state["messages"])}),
            ("model", lambda state: {"messages": [model.invoke(state["messages"])]}),
        ]
    )
    builder.add_node("tools", ToolNode([refund], wrap_tool_call=approvals.wrap_tool_call))
    builder.add_edge(START, "move_on").add_edge("tools", "model")
    builder.add_conditional_edges("model", tools_condition)
    graph.agent = builder.compile(graph.agent.checkpointer)

    graph.say('[{"order": 91}]')
    assert len(served.open_asks()) == 1
    graph.events.clear()
    graph.say('[{"order": "two"}]', stream_mode="messages")
    ((left, misfit),) = graph.notes("told")
    assert "was cancelled" in left and "do not fit" in misfit
    assert "human" not in [it.type for it, _ in graph.events]


@pytest.mark.parametrize("route", ["edge", "the state", "the calls"])
def test_langgraph_runs_a_sibling_once_however_the_node_is_reached(served, graph, route):
    from typing import Annotated, TypedDict

    from langchain_core.messages import AIMessage
    from langchain_core.tools import tool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph, add_messages
    from langgraph.prebuilt import ToolNode
    from langgraph.types import Send

    looked, refund = [], tool(graph.refund)

    @tool
    def look_up(order: int) -> None:
        """Needs no approval."""
        looked.append(order)

    class State(TypedDict):
        chat: Annotated[list, add_messages]

    approvals = importlib.import_module("askfirst.langgraph").Approvals(served.client(), [refund])
    node = ToolNode([refund, look_up], messages_key="chat", wrap_tool_call=approvals.wrap_tool_call)
    calls = [{"name": it, "args": {"order": 1}, "id": it} for it in ["refund", "look_up"]]
    turn = AIMessage("", tool_calls=calls)
    routes = {
        "edge": lambda state: "tools",
        "the state": lambda state: [Send("tools", state)],
        "the calls": lambda state: [Send("tools", turn.tool_calls)],
    }
    builder = StateGraph(State).add_node("tools", node).add_conditional_edges(START, routes[route])
    thread = {"configurable": {"thread_id": route}}
    told = builder.compile(InMemorySaver()).invoke({"chat": [turn]}, thread)["chat"][1]
    assert looked == [1] and "no other call beside it" in told.content


def assert_it_survives(endings, frameworks):
    """A crash loses a result only between the pickup and the saving, and the model is told so."""
    for framework in frameworks:
        steps = [it for it in endings if it["framework"] == framework]
        names = [it["at"] for it in steps]
        picked_up, ran = names.index("got pickup"), names.index("after the tool")
        for number, it in enumerate(steps):
            assert it["orders"] == ([] if picked_up <= number < ran else [8]), it
            told = it["told"][-1][-1]
            is_kept = "paid" in told and "A person edited" in told
            may_be_lost = picked_up <= number <= names.index("got outcome")
            assert is_kept or (may_be_lost and "may have run" in told), it
        assert "the model" in names[ran:]


def endings_of(project, command):
    env = project.env(ASKFIRST_BINARY=BINARY)
    done = subprocess.run(command, env=env, cwd=project.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(it) for it in done.stdout.splitlines()]


def test_the_python_adapters_are_killed_at_every_step(project, tmp_path):
    endings = endings_of(project, [sys.executable, HERE / "sdk_chats.py", tmp_path])
    assert_it_survives(endings, ["langgraph", "openai-agents"])


def test_the_ai_sdk_adapter_is_killed_at_every_step(project, tmp_path):
    project.command(HERE / "sdk_chat.ts")
    endings = endings_of(project, [*project.command(HERE / "sdk_killed.ts"), tmp_path])
    assert_it_survives(endings, ["ai"])
