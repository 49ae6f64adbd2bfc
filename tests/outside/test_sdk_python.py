"""The Python package, from its wheel, against the real binary."""

import asyncio
import importlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import httpx
import pytest
from packages import run_async
from server import BINARY
from standardwebhooks import Webhook

SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"
YES = {"status": "approved", "message": "", "decision_id": "1", "tool": "refund", "args": {}}


def signed(ask_id, message_id="msg_1", secret=SECRET, age=timedelta(), **data):
    """The body and headers of a callback that says that the ask was answered."""
    data = {"id": ask_id, "state": "answered"} | data
    body, at = json.dumps({"type": "ask.answered", "data": data}), datetime.now(UTC) - age
    return body, {
        "Webhook-Id": message_id,
        "Webhook-Timestamp": str(int(at.timestamp())),
        "Webhook-Signature": Webhook(secret).sign(message_id, at, body),
    }


@pytest.fixture
def sdk(project, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return importlib.import_module("askfirst")


@pytest.fixture
def connect(sdk, server):
    """Makes a client of one agent, as each new process would."""
    agent = server.agent()

    def connect(kind=sdk.AskFirst, **settings):
        return kind(f" {server.url}/", f"{agent.key}\r\n", callback_secret=SECRET, **settings)

    connect.agent = agent
    return connect


def with_refund(client):
    """Gives a guarded function, and the list of its runs."""
    runs = []

    @client.guard(editable=True)
    def refund(order: int, amount: Decimal = Decimal("59.90")) -> str:
        runs.append((order, amount))
        if order < 0:
            raise ValueError("no such order")
        return "paid"

    return refund, runs


def outcomes(server):
    return [it.get("outcome") for it in server.api("GET", "/v1/decisions")["decisions"]]


def test_a_guarded_function_waits_through_a_restart_and_keeps_every_digit(server, connect):
    links = []
    refund, runs = with_refund(connect(on_ask=lambda ask: links.append(ask.url), retries=0))
    order, amount = 2**70 + 1, Decimal("0.10000000000000000001")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(refund.options(ref="SUP-1"), order, amount)
        ask = server.next_ask()
        server.kill()
        server.start().answer(ask["id"], scope="once")
        assert call.result(timeout=90) == "paid"

    assert (links, ask["ref"], ask["args"]["order"]) == ([ask["url"]], "SUP-1", order)
    assert runs == [(order, amount)]
    assert outcomes(server)[0]["status"] == "succeeded"


def test_a_no_raises_and_a_failure_is_reported(sdk, server, connect):
    refund, runs = with_refund(connect())
    server.answer(refund.start(1).reply.ask.id, "decline", scope="once", note="Too late.")
    with pytest.raises(sdk.NotApproved, match="Too late"):
        refund(1)
    assert runs == []

    ask = refund.start(2).reply.ask.id
    with pytest.raises(AssertionError, match="order"):
        server.answer(ask, args={"order": "two", "amount": 1})
    server.answer(ask, args={"order": -2, "amount": 4.9})
    with pytest.raises(ValueError, match="no such order"):
        refund.pickup(ask)

    assert runs == [(-2, Decimal("4.9"))]
    assert [outcomes(server)[0][it] for it in ["status", "note"]] == [
        "failed",
        "ValueError: no such order",
    ]


def test_only_a_genuine_callback_is_read_and_even_that_is_no_go(sdk, server, connect):
    client = connect()
    refund, runs = with_refund(client)
    ask = refund.start(1).reply.ask.id
    assert client.resume(*signed(ask, "msg_0")).reply.waiting
    server.answer(ask)

    body, headers = signed(ask)
    for bad in [
        signed(ask, secret="whsec_b3RoZXIgc2VjcmV0IG9mIDI0IGJ5dGVz"),
        signed(ask, age=timedelta(minutes=6)),
        (body.replace("answered", "closed"), headers),
        (body, {}),
        (b"\xff", headers),
    ]:
        with pytest.raises(sdk.BadCallback):
            client.resume(*bad)
    assert runs == []

    assert client.resume(body, headers).value == "paid"
    for replay in [headers, headers | {"Webhook-Timestamp": headers["Webhook-Timestamp"] + ".5"}]:
        with pytest.raises(sdk.BadCallback, match="replay"):
            client.resume(body, replay)
    elsewhere = connect()
    _, other_runs = with_refund(elsewhere)
    assert elsewhere.resume(body, headers).reply.status == "closed"
    assert (len(runs), other_runs) == (1, [])


def test_a_yes_for_another_tool_is_refused_and_stays(server, connect):
    client = connect()
    refund, runs = with_refund(client)
    ask = client.ask("send_email", {"order": 1}, wait=0).ask.id
    server.answer(ask)

    assert refund.pickup(ask).reply.error.status == 409
    assert client.resume(*signed(ask)).reply.error.code == "unknown_tool"

    assert (runs, client.state(ask)) == ([], "answered")


def test_the_async_client_asks_questions_and_forms(sdk, server, connect):
    form = {"type": "object", "properties": {"voucher": {"type": "integer"}}}

    async def converse():
        async with connect(sdk.AsyncAskFirst, on_ask=lambda ask: None) as client:
            asked = await client.question("Which voucher?", form=form, wait=0, metadata={"job": 7})
            server.answer(asked.ask.id, values={"voucher": 2**64})
            filled = (await client.resume(*signed(asked.ask.id))).reply
            assert not asked and filled and not filled.approved
            assert (filled.values, filled.metadata) == ({"voucher": 2**64}, {"job": 7})

            waiting = asyncio.create_task(client.question("Where?", choices=["North", "South"]))
            server.answer((await asyncio.to_thread(server.next_ask))["id"], answer="South")
            assert (await waiting).answer == "South"

            cancelled = (await client.ask("deploy", {}, wait=0.01)).ask.id
            await client.cancel(cancelled)
            assert (await client.pickup(cancelled)).status == "closed"

    run_async(converse())


def test_it_retries_under_one_key_so_a_lost_yes_is_recovered(server, connect):
    refund, _ = with_refund(connect())
    ask = refund.start(1).reply.ask.id
    server.answer(ask)
    keys, real = [], httpx.HTTPTransport()

    def unreliable(request):
        keys.append(request.headers.get("Idempotency-Key"))
        if len(keys) == 1:
            real.handle_request(request).read()
            raise httpx.ReadError("the reply was lost")
        if len(keys) <= 3:
            return httpx.Response([429, 503][len(keys) - 2], headers={"Retry-After": "0"})
        return real.handle_request(request)

    refund, runs = with_refund(
        connect(http=httpx.Client(transport=httpx.MockTransport(unreliable)))
    )

    assert refund.pickup(ask).ran and len(runs) == 1
    assert keys[0] and keys[:4] == [keys[0]] * 4


def test_everything_else_is_a_no(sdk, server, connect):
    for response in [
        httpx.Response(200, text="<h1>Sign in to the network</h1>"),
        httpx.Response(200, json=[YES]),
        httpx.Response(200, json={}),
        httpx.Response(200, json=YES | {"status": "probably"}),
        httpx.Response(200, json=YES | {"status": "no_opinion"}),
        httpx.Response(200, json=YES | {"status": "answered"}),
        httpx.Response(200, json=YES | {"args": None}),
        httpx.Response(200, json=YES | {"tool": "send_email"}),
        httpx.Response(302, json=YES, headers={"Location": server.url}),
        httpx.Response(500, json=YES),
        httpx.Response(503, json=YES, headers={"Retry-After": "0"}),
    ]:
        transport = httpx.MockTransport(lambda request, it=response: it)
        refund, runs = with_refund(connect(http=httpx.Client(transport=transport)))
        assert not refund.pickup("1") and runs == [], response.text

    wrong_key = sdk.AskFirst(server.url, "afk_wrong").ask("refund", {})
    assert not wrong_key and wrong_key.error.code == "unauthorized"
    server.kill()
    client = connect(retries=0)
    assert client.ask("refund", {}).error.code == "unreachable"
    with pytest.raises(sdk.AskFirstError):
        client.resume(*signed("1"))


def test_each_user_has_their_own_ask_and_a_user_that_is_lost_is_not_nobody(server, connect):
    refund, runs = with_refund(connect(on_ask=lambda _: None))
    anns, bobs = (refund.options(user=it).start(1).reply.ask.id for it in ["ann", "bob"])
    assert anns != bobs
    server.answer(anns)

    for lost in [None, " ", 7]:
        assert refund.options(user=lost).start(1).reply.error.code == "invalid"
        assert refund.pickup(anns, user=lost).reply.error.code == "invalid"
    assert refund.options(user="bob").pickup(anns).reply.error.status == 404
    assert runs == []
    assert refund.pickup(anns, user="ann").reply.user == "ann" and len(runs) == 1


def test_another_session_takes_the_answer_only_with_any_session(server, connect):
    refund, _ = with_refund(connect(on_ask=lambda _: None))
    for order, any_session in enumerate([False, True]):
        today, tomorrow = (refund.options(session=it, any_session=any_session) for it in "12")
        server.answer(today.start(order).reply.ask.id)
        assert tomorrow.start(order).ran == any_session


def test_a_pause_ends_the_wait_with_its_own_error_and_is_not_retried(sdk, connect):
    sent = []

    def paused(request):
        sent.append(request)
        return httpx.Response(503, json={"code": "paused"})

    refund, runs = with_refund(connect(http=httpx.Client(transport=httpx.MockTransport(paused))))
    with pytest.raises(sdk.NotApproved, match="An admin has paused askfirst") as raised:
        refund(1)
    assert (raised.value.reply.error.code, len(sent), runs) == ("paused", 1, [])


def test_a_guarded_function_gets_its_receipt_and_an_audience_is_sent_only_if_given(sdk, connect):
    sent = []

    def approve(request):
        sent.append(json.loads(request.content))
        return httpx.Response(200, json=YES | {"receipt": "signed"})

    @connect(http=httpx.Client(transport=httpx.MockTransport(approve))).guard
    def refund():
        return sdk.current_approval().receipt, sdk.current_approval().decision_id

    for audience in ["payments", None]:
        assert refund.options(audience=audience)() == ("signed", "1")
    assert sent[0]["audience"] == "payments" and "audience" not in sent[2]
    with pytest.raises(RuntimeError):
        sdk.current_approval()


USERS_TEST = """
from askfirst import AskFirst

def test_refund(askfirst_server):
    client = AskFirst()

    @client.guard(editable=True)
    def refund(cents: int):
        return cents

    refund.start(5990)
    assert client.resume(*askfirst_server.edit({"cents": 700})).value == 700
    refund.start(1)
    assert not client.resume(*askfirst_server.decline()).ran
    assert AskFirst(on_ask=askfirst_server.approve).ask("deploy", {}).approved
"""


def test_pytest_finds_the_fixture_and_its_server_leaves_nothing_behind(project, tmp_path):
    (tmp_path / "test_refund.py").write_text(USERS_TEST)
    (scratch := tmp_path / "scratch").mkdir()
    env = project.env(
        ASKFIRST_BINARY=BINARY,
        ASKFIRST_DATABASE_URL="not a database",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        TMPDIR=str(scratch),
    )
    command = [sys.executable, "-m", "pytest", "-p", "askfirst"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "1 passed" in done.stdout and list(scratch.iterdir()) == [], done.stdout
