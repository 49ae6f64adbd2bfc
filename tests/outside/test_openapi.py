"""Schemathesis sends every operation of /openapi.json requests that fit it and requests that don't.

ASKFIRST_TEST_EXAMPLES sets how many each operation gets.
"""

import itertools
import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

EXAMPLES = int(os.environ.get("ASKFIRST_TEST_EXAMPLES", "20"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
# Without these the server has no way to send a request, so no generated host is ever called.
SENDING = {
    "PUT /v1/agents/{id}/callback",
    "POST /v1/channels",
    "POST /v1/channels/{id}/test",
    "POST /v1/connections/{vendor}/dry-run",
    "POST /v1/tools/{name}/run",
}
ENDLESS = {"GET /v1/events"}
HELD = {"POST /v1/asks", "POST /v1/asks/{id}/pickup"}
FOR_AGENTS = {
    "GET /v1/agent/rules",
    "GET /v1/agent/status",
    "POST /v1/agent/desk-answers",
    "POST /v1/asks",
    "POST /v1/asks/{id}/pickup",
    "POST /v1/decisions/{id}/outcome",
    "POST /v1/tools/{name}/run",
    "PUT /v1/tools/{name}",
}

CALL = {"kind": "tool", "tool": "refund", "args": {"order": 1}, "editable": True}
AAP_CALL = {"tool": "refund", "arguments": {"order": 1}, "timeout": "1h"}
SHOP = {
    "vendor": "shop",
    "name": "Shop",
    "hosts": ["shop.example.org"],
    "base_url": "https://shop.example.org",
    "auth": {"scheme": "bearer"},
    "credential": {"secret": "not a real key"},
}
TOOL = {
    "description": "Lists orders",
    "input_schema": {"type": "object"},
    "request": {"method": "GET", "path": "/orders"},
}
# A generated body is nearly always refused at once, so its fields are also tried one at a time
# in a body that is otherwise sound.
SOUND_BODIES = {
    "POST /v1/asks": CALL,
    "POST /aap/v1/requests": AAP_CALL,
    "POST /aap/v1/instances": {"instance_name": "runner"},
    "PATCH /aap/v1/instances/{id}": {"instance_name": "runner"},
    "POST /aap/v1/requests/{id}/outcome": {"status": "succeeded"},
    "POST /v1/agent/desk-answers": {
        "call": {"kind": "shell", "command": "make", "harness": "codex", "relay": "prompt"},
        "decision": "approve",
    },
    "POST /v1/agents/{id}/explain": CALL,
    "POST /v1/agents/{id}/keys": {"name": "generated"},
    "POST /v1/agents/{id}/rules/restore": {"version": 1},
    "POST /v1/rules/restore": {"version": 1},
    "POST /v1/agents/{id}/rules/replay": {"packs": ["coding"]},
    "POST /v1/decisions/{id}/outcome": {"status": "succeeded"},
    "POST /v1/asks/{id}/answer": {"decision": "approve"},
    "POST /v1/people": {"email": "invited@example.org"},
    "POST /v1/tokens": {"name": "generated"},
    "POST /v1/user-passes": {"user": "acme:ann"},
    "POST /v1/connections": SHOP | {"vendor": "other"},
    "POST /v1/groups": {"name": "another"},
    "PUT /v1/groups/{name}": {"members": []},
    "PUT /v1/tools/{name}": TOOL,
}


def aap_request(server, agent, operation):
    """The id of a request in the state that `operation` needs."""
    path, once = "/aap/v1/requests", {"key": agent.key, "headers": {"Idempotency-Key": "once"}}
    call = AAP_CALL if operation.method == "delete" else AAP_CALL | {"tool": "approved"}
    made = server.api("POST", path, call, **once)["id"]
    if operation.path.endswith("/outcome"):
        server.api("POST", f"{path}/{made}/consume", **once)
    return made


def furnish(server):
    """Makes one of each thing that a path can name. Gives the agent, and ids by the word before."""
    server.api("PATCH", "/v1/settings", {"forbid_bypass": False, "paused": False})
    agent = server.agent()
    for rules in ["/v1/rules", f"/v1/agents/{agent.id}/rules"]:
        server.api("PUT", rules, {"allow": [], "deny": [], "escalate": [], "packs": ["coding"]})
    if not any(
        it["vendor"] == "shop" for it in server.api("GET", "/v1/connections")["connections"]
    ):
        server.api("POST", "/v1/connections", SHOP)
    for call in [{"kind": "acquire", "connection": "shop"}, CALL | {"tool": "approved"}]:
        server.answer(agent.calls(**call)["ask"]["id"], scope="always")
    server.api("PUT", "/v1/tools/shop__orders", TOOL, key=agent.key)
    if len(server.api("GET", "/v1/people")["people"]) == 1:
        server.cli("person", "add", "spare@example.org", "--password-stdin", stdin="a password\n")
    server.api("POST", "/v1/people", {"email": "invited@example.org"})

    group = server.api("POST", "/v1/groups", {"name": f"of {agent.id}"})
    return agent, {
        "agents": agent.id,
        "approvals": server.api("GET", f"/v1/agents/{agent.id}/approvals")["approvals"][0]["id"],
        "asks": agent.calls(**CALL)["ask"]["id"],
        "connections": "shop",
        "decisions": agent.calls(kind="shell", command="ls")["decision_id"],
        "invitations": "invited@example.org",
        "keys": server.api("POST", f"/v1/agents/{agent.id}/keys", {"name": "spare"})["id"],
        "people": "spare@example.org",
        "groups": group["name"],
        "tokens": server.api("POST", "/v1/tokens", {"name": "spare"})["id"],
        "tools": "shop__orders",
    }


def without_waiting(fields):
    """The same fields, except that the request is not held."""
    try:
        is_held = 0 < float(fields.get("wait", 25)) < 301
    except (TypeError, ValueError, OverflowError):
        is_held = fields["wait"] is None or isinstance(fields["wait"], list)
    return fields | {"wait": 0} if is_held else fields


def probe(server, operation):
    """Gives the statuses that the operation replied with."""
    (agent, ids), statuses = furnish(server), set()
    is_for_agents = operation.label in FOR_AGENTS or operation.path.startswith("/aap/v1/requests")
    key = agent.key if is_for_agents else server.token
    if operation.path == "/v1/user-passes":
        vouching = {"name": "backend", "role": "vouch"}
        key = server.api("POST", f"/v1/agents/{agent.id}/keys", vouching)["key"]
    if operation.path.startswith("/aap/"):
        ids |= {"instances": agent.id, "requests": aap_request(server, agent, operation)}
    words = operation.path.split("/")
    real = {
        word.strip("{}"): ids[before]
        for before, word in itertools.pairwise(words)
        if word.startswith("{") and before in ids
    }
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @seed(1)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.data())
    def send(case, data):
        if real and data.draw(st.integers(0, 3)) < 3:
            case.path_parameters |= real
        sound = SOUND_BODIES.get(operation.label)
        if sound and isinstance(case.body, dict) and not data.draw(st.booleans()):
            field = data.draw(st.sampled_from([None, *case.body]))
            case.body = sound | ({field: case.body[field]} if field else {})
        if operation.label in HELD and isinstance(case.body, dict):
            case.body = without_waiting(case.body)
        if operation.path.startswith("/aap/"):
            case.query.pop("wait", None)
        if "wait" in case.query:
            case.query = without_waiting(case.query)
        response = case.call(headers={"Authorization": f"Bearer {key}"}, timeout=60)
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    send()
    return statuses


def test_no_request_gets_a_500_and_every_reply_matches_its_schema(
    make_server, database_url, monkeypatch, tmp_path
):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)
    server = make_server(database_url=database_url).start().with_owner()
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert {it.label for it in operations} >= SENDING | ENDLESS
    statuses = {
        it.label: probe(server, it) for it in operations if it.label not in SENDING | ENDLESS
    }
    # No channel or callback can be made here, so none can be named.
    never_accepted = {label for label, seen in statuses.items() if min(seen) >= 300}
    assert all("/v1/channels/" in it or "/callback" in it for it in never_accepted), never_accepted
    assert "ERROR" not in server.log()
