"""The AAP provider, with the protocol's own Python client and its LangGraph adapter."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from agentapprovalprotocol import Call, Client, ConflictError, Gate
from agentapprovalprotocol.langgraph import ApprovalMiddleware
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langsmith import tracing_context
from mcp_clients import environment, typescript_command
from server import ROOT, eventually

EXAMPLES = ROOT / "docs/examples"
ARGUMENTS = {"order": 9007199254740993, "rate": 0.1, "memo": "日本語", "coupon": None}
SUBMISSION = {"tool": "refund", "arguments": ARGUMENTS, "timeout": "10m"}


def client(server, key):
    return Client(f"{server.url}/aap", key, http=httpx.Client(trust_env=False), retry_budget=90)


def gate(server, key, **options):
    return Gate(client(server, key), **{"wait_limit": 90} | options)


def refund(key):
    return Call(key=key, tool="refund", arguments=ARGUMENTS, reasoning="Charged twice.")


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as pool:
        yield pool


def test_a_waiting_call_outlives_a_kill_and_runs_once(make_server, database_url, pool):
    server = make_server(database_url=database_url).start().with_owner()
    approvals = gate(server, server.agent().key)
    checking = pool.submit(approvals.check, refund("call-1"))
    ask = server.next_ask()
    assert (ask["args"], ask["justification"]) == (ARGUMENTS, "Charged twice.")

    server.kill()
    server.start().answer(ask["id"], scope="once")

    verdict = checking.result()
    assert verdict
    assert verdict.report("failed", "The bank was closed.")
    server.kill()
    server.start()
    outcome = approvals.client.get(verdict.request_id).consumption.outcome
    assert (outcome.status, outcome.note) == ("failed", "The bank was closed.")
    assert approvals.check(refund("call-1")).status == "consumed"


def test_the_client_accepts_every_way_that_a_request_is_refused(server, pool):
    agent = server.agent()
    approvals = gate(server, agent.key)

    checking = pool.submit(approvals.check, refund("declined"))
    server.answer(server.next_ask()["id"], "decline", scope="once", note="Not today.")
    assert checking.result().reason.endswith("Their note: Not today.")

    checking = pool.submit(approvals.check, refund("cancelled"))
    server.api("DELETE", f"/v1/asks/{server.next_ask()['id']}")
    assert checking.result().status == "cancelled"

    assert gate(server, agent.key, timeout="1s").check(refund("unanswered")).status == "expired"
    floored = approvals.check(Call(key="floored", tool="Bash", arguments={"command": "rm -rf /"}))
    assert floored.status == "denied"
    assert gate(server, agent.key, wait_limit=0).check(refund("given up")).status == "expired"
    assert server.open_asks() == []


def test_a_withdrawn_yes_cannot_be_consumed(server):
    agent = server.agent()
    aap = client(server, agent.key)
    request = aap.create(SUBMISSION, "create")
    server.answer(server.next_ask()["id"], scope="always")
    assert aap.get(request.id).status == "approved"

    approvals = f"/v1/agents/{agent.id}/approvals"
    server.api("DELETE", f"{approvals}/{server.api('GET', approvals)['approvals'][0]['id']}")

    with pytest.raises(ConflictError, match="not_approved"):
        aap.consume(request.id, "consume")


def test_a_provisioned_token_works_and_is_not_stored_in_the_clear(server):
    headers = {"Authorization": f"Bearer {server.token}", "Idempotency-Key": "worker-1"}
    with httpx.Client(base_url=f"{server.url}/aap/v1", headers=headers, trust_env=False) as http:
        made = http.post("/instances", json={"instance_name": "marker-worker"}).json()
        token = made["credential"]["token"]
        assert client(server, token).create(SUBMISSION, "create").status == "pending"

        stored = b"".join(it.read_bytes() for it in server.data_dir.iterdir())
        assert b"marker-worker" in stored
        assert token.encode() not in stored
        assert token not in server.log()

        assert http.delete(f"/instances/{made['instance']['id']}").status_code == 204
    assert "refused this agent's credential" in gate(server, token).check(refund("late")).reason


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def test_a_langgraph_agent_runs_only_the_call_that_was_approved(server, pool):
    refunded = []

    @tool
    def refund_order(order: int) -> str:
        """Refunds an order."""
        refunded.append(order)
        return f"Refunded {order}"

    calls = [{"name": "refund_order", "args": {"order": n}, "id": f"call-{n}"} for n in (1, 2)]
    script = [AIMessage("Both were charged twice.", tool_calls=calls), AIMessage("Done.")]
    graph = create_agent(
        ScriptedModel(messages=iter(script)),
        tools=[refund_order],
        middleware=[ApprovalMiddleware(gate=gate(server, server.agent().key))],
    )

    def run():
        with tracing_context(enabled=False):
            return graph.invoke({"messages": [("user", "Refund both orders.")]})

    running = pool.submit(run)
    eventually("both calls ask", lambda: len(server.open_asks()) == 2)
    asks = {ask["args"]["order"]: ask for ask in server.open_asks()}
    assert refunded == []
    assert asks[1]["justification"] == "Both were charged twice."
    server.answer(asks[2]["id"], scope="once")
    server.answer(asks[1]["id"], "decline", scope="once", note="Already refunded.")

    messages = running.result()["messages"]
    results = {it.tool_call_id: it.content for it in messages if isinstance(it, ToolMessage)}
    assert refunded == [2]
    assert results["call-2"] == "Refunded 2"
    assert results["call-1"].endswith("Their note: Already refunded.")


@pytest.mark.parametrize("example", ["aap_gate.py", "aap-gate.ts"])
def test_an_example_refunds_after_a_yes_and_not_after_a_no(server, tmp_path, pool, example):
    env = environment(server.agent()) | {"NO_PROXY": "127.0.0.1"}
    command = [sys.executable, EXAMPLES / example]
    if example.endswith(".ts"):
        command = typescript_command(EXAMPLES / example, tmp_path)

    def printed_after(decision):
        running = pool.submit(subprocess.check_output, command, env=env, text=True, timeout=120)
        server.answer(server.next_ask()["id"], decision, scope="once", note="Checked.")
        return running.result()

    assert printed_after("approve") == "Refunding order 42\n"
    refusal = printed_after("decline")
    assert "Checked." in refusal
    assert "Refunding" not in refusal
