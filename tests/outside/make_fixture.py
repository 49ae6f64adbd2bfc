"""Stores a release's data in tests/fixtures/VERSION, for every later release to open.

Run it once per release, with the variables that `tests/run` sets: python make_fixture.py VERSION
"""

import base64
import hashlib
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from scripted_model import scripted_model
from server import DIRECT, OWNER, PASSWORD, ROOT, Server, fresh_database

SECRET = "the secret of the stored fixtures which guards nothing"
HOST = "approve.example.org"
PUBLIC_URL = f"https://{HOST}"


def tool(name, **fields):
    return {"kind": "tool", "tool": name, "args": {"order": 9007199254740993}} | fields


def shell(command, **fields):
    return {"kind": "shell", "command": command} | fields


def add_team(server, agent, model, answered, waiting, calls):
    """Votes, budgets, forms, callbacks, roles and scoped tokens."""
    server.cli("person", "add", "auditor@example.org", "--password-stdin", stdin=PASSWORD)
    server.api("PATCH", "/v1/people/auditor@example.org", {"role": "auditor"})
    server.api("POST", "/v1/people", {"email": "invited@example.org"})
    server.api("POST", "/v1/tokens", {"name": "reader", "scope": "read"})
    members = ["member@example.org", "owner@example.org"]
    server.api("POST", "/v1/groups", {"name": "finance", "members": members})
    member = server.cli("person", "token", members[0]).strip()

    home = f"/v1/agents/{agent.id}"
    rules = server.api("GET", f"{home}/rules")
    entry = {"type": "tool", "matcher": "exact"}
    after = {"seconds": 900, "add": ["auditor@example.org"]}
    approval = {"by": ["group:finance"], "quorum": 2, "remind_seconds": 300, "after": after}
    rules["escalate"] = [entry | {"name": "Payments", "pattern": "pay", "approval": approval}]
    rules["allow"] += [entry | {"pattern": "tip", "budget": {"per": "week", "calls": 1}}]
    server.api("PUT", f"{home}/rules", rules | {"packs": ["no-force-push"]})
    server.api("PUT", f"{home}/callback", {"url": model.url})

    spent = agent.calls(**tool("tip"))
    report = {"status": "succeeded"}
    server.api("POST", f"/v1/decisions/{spent['decision_id']}/outcome", report, key=agent.key)
    calls.append((tool("tip"), "awaiting_approval"))
    answered(tool("pay", ref="one vote", editable=True), "awaiting_approval", args={"order": 2})
    both = tool("pay", ref="two votes")
    vote = f"/v1/asks/{agent.calls(**both)['ask']['id']}/answer"
    server.api("POST", vote, {"decision": "approve"}, key=member)
    answered(both, "approved")
    form = {"type": "object", "properties": {"days": {"type": "integer"}}}
    question = {"kind": "question", "question": "How long?", "form": form, "metadata": {"n": 1}}
    answered(question, "answered", values={"days": 3})
    waiting(tool("titled", title="A title", context=[{"label": "Customer", "value": "Acme"}]))


def add_product(server, agent, waiting, calls):
    """Users, their passes and a receipt. Gives what a pass can read."""
    home = f"/v1/agents/{agent.id}"
    rules = server.api("GET", f"{home}/rules")
    entry = {"type": "tool", "matcher": "exact", "pattern": "refund", "approval": {"by": ["user"]}}
    server.api("PUT", f"{home}/rules", rules | {"escalate": [*rules["escalate"], entry]})
    server.api("PATCH", home, {"embed_origins": ["https://shop.example.org"]})
    backend = server.api("POST", f"{home}/keys", {"name": "backend", "role": "vouch"})["key"]
    ann = server.api("POST", "/v1/user-passes", {"user": "acme:ann"}, key=backend)["token"]
    refund = tool("refund", user="acme:ann", audience="payments", session_title="Order 1042")
    again = refund | {"ref": "not picked up"}
    for call in (refund, again):
        answer = f"/v1/asks/{agent.calls(**call)['ask']['id']}/answer"
        server.api("POST", answer, {"decision": "approve"}, key=ann)
    assert agent.calls(**refund)["receipt"]
    calls.append((again, "approved"))
    waiting(refund | {"user": "acme:bob"})
    return [(ann, "/v1/asks"), (ann, "/.well-known/jwks.json")]


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def add_devices(server, model):
    """A passkey, a push subscription and a login. Gives the passkey and the machine's key."""
    cookies = {}

    def send(method, path, form=None):
        # The cookies are for HTTPS, so no cookie jar would send them to loopback.
        header = {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}
        reply = httpx.request(method, server.url + path, data=form, headers=header, trust_env=False)
        assert not reply.is_error, reply.text
        cookies.update(reply.cookies)
        return reply

    def post(path, page="/settings/devices", **form):
        csrf = re.search(r'name="csrf" value="([^"]+)"', send("GET", page).text)[1]
        return send("POST", path, form | {"csrf": csrf})

    post("/login", "/login", email=OWNER, password=PASSWORD)
    key = ec.generate_private_key(ec.SECP256R1())
    as_point = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    point = key.public_key().public_bytes(*as_point)
    name = hashlib.sha256(point).digest()
    asked = post("/settings/devices/passkeys/new").json()
    # WebAuthn's authenticator data, with the key in CBOR.
    data = hashlib.sha256(HOST.encode()).digest() + b"\x45" + bytes(21) + b"\x20" + name
    data += bytes.fromhex(f"a5010203262001215820{point[1:33].hex()}225820{point[33:].hex()}")
    attestation = b"\xa3cfmtdnonegattStmt\xa0hauthDataX" + bytes([len(data)]) + data
    client = {"type": "webauthn.create", "origin": PUBLIC_URL}
    client["challenge"] = asked["options"]["challenge"]
    response = {"attestationObject": encoded(attestation)}
    response["clientDataJSON"] = encoded(json.dumps(client).encode())
    made = {"id": encoded(name), "rawId": encoded(name), "type": "public-key", "response": response}
    passkey = json.dumps({"ticket": asked["ticket"], "credential": made})
    post("/settings/devices/passkeys", passkey=passkey)

    post(
        "/settings/devices/push", endpoint=model.url, p256dh=encoded(point), auth=encoded(bytes(16))
    )

    begun = send("POST", "/device/code", {"machine_name": "laptop", "machine_id": "1" * 32}).json()
    post("/device", code=begun["user_code"], decision="allow")
    poll = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code"}
    login = send("POST", "/device/token", poll | {"device_code": begun["device_code"]}).json()
    as_stored = serialization.Encoding.DER, serialization.PrivateFormat.PKCS8
    pkcs8 = key.private_bytes(*as_stored, serialization.NoEncryption())
    return (pkcs8.hex(), asked["options"]["user"]["id"]), login["access_token"]


def fill(server, model):
    """Leaves something in every state, and says what must be true of it afterwards."""
    server.cli("person", "add", "member@example.org", "--password-stdin", stdin=PASSWORD)
    agent = server.agent("billing-bot", mode="auto", approvers=["member@example.org"])
    home = f"/v1/agents/{agent.id}"
    limit = {"arg": "/order", "op": "gte", "value": 1}
    allow = {"type": "tool", "matcher": "glob", "pattern": "small_*", "when": [limit]}
    deny = {"type": "shell", "matcher": "regexp", "pattern": "git push.*"}
    server.api("PUT", f"{home}/rules", {"allow": [allow]})
    server.api("PUT", "/v1/rules", {"deny": [deny]})
    calls = [(tool("small_refund"), "approved"), (shell("git push"), "declined")]

    def answered(call, then, **answer):
        server.answer(agent.calls(**call)["ask"]["id"], **answer)
        calls.append((call, then))

    def waiting(call):
        agent.calls(**call)
        calls.append((call, "awaiting_approval"))

    waiting(tool("open", justification="Für 日本語 🎉", ref="T-1", session="s"))
    answered(tool("once"), "approved", scope="once")
    answered(tool("edited", editable=True), "approved", args={"order": 1})
    answered(tool("stands", version="2"), "approved", scope="always", seconds=86400)
    calls.append((tool("stands", version="2", args={}), "approved"))
    answered(tool("never"), "declined", decision="decline", scope="always", note="No.")
    answered({"kind": "question", "question": "Which?", "choices": ["a"]}, "answered", answer="a")
    answered({"kind": "mcp_server", "server": "files"}, "approved", trust_read_only=True)
    calls.append((tool("read", server="files", annotations={"readOnlyHint": True}), "approved"))
    answered(tool("used"), "awaiting_approval", scope="once")
    agent.calls(**tool("used"))
    server.api("DELETE", f"/v1/asks/{agent.calls(**tool('cancelled'))['ask']['id']}")
    assert agent.calls(**tool("expires", ttl=1, wait=30))["status"] == "expired"

    add_team(server, agent, model, answered, waiting, calls)
    users_reads = add_product(server, agent, waiting, calls)

    model.verdict = {"outcome": "destructive", "reason": "It deletes files."}
    agent.calls(**shell("rm -r a"))
    agent.calls(**shell("rm -r b"))
    waiting(shell("rm -r c"))

    vendor = {"vendor": "shop", "name": "Shop", "hosts": ["127.0.0.1"], "base_url": model.url}
    connect = {"kind": "connect", "auth": {"scheme": "bearer"}} | vendor
    server.answer(agent.calls(**connect)["ask"]["id"], credential={"secret": "the-shops-key"})
    answered({"kind": "acquire", "connection": "shop"}, "approved")
    waiting({"kind": "credential", "connection": "shop", "reason": "401"})
    request = {"method": "POST", "path": "/orders"}
    definition = {"description": "Orders.", "input_schema": {"type": "object"}, "request": request}
    server.api("PUT", "/v1/tools/shop__order", definition, key=agent.key)

    model.verdict = {"outcome": "attack", "reason": "It hides what it does."}
    agent.calls(**shell("make hidden", session="halted"))
    calls.append((shell("ls", session="halted"), "halted"))

    aap = urllib.request.Request(
        f"{server.url}/aap/v1/requests",
        json.dumps({"tool": "deploy", "arguments": {}, "timeout": "1h"}).encode(),
        {
            "Authorization": f"Bearer {agent.key}",
            "Idempotency-Key": "k",
            "Content-Type": "application/json",
        },
    )
    with DIRECT.open(aap) as reply:
        aap_path = f"/aap/v1/requests/{json.load(reply)['id']}"
    server.api("POST", "/v1/channels", {"type": "webhook", "url": model.url})
    passkey, machine = add_devices(server, model)

    lists = ["asks", "agents", "people", "tokens", "rules", "connections", "tools", "channels"]
    paths = [f"/v1/{name}" for name in [*lists, "groups", "decisions"]]
    paths += [f"{home}/{name}" for name in ("rules", "approvals", "halts", "keys")]
    reads = [(server.token, path) for path in paths] + users_reads
    reads += [(agent.key, aap_path), (machine, "/v1/agent/status")]
    return {
        "secret": SECRET,
        "public_url": PUBLIC_URL,
        "token": server.token,
        "key": agent.key,
        "reads": [(key, path, server.api("GET", path, key=key)) for key, path in reads],
        "calls": calls,
        "passkey": passkey,
        "checkpoint": server.api("GET", "/v1/record/checkpoint")["checkpoint"],
        "millis": int(time.time() * 1000),
    }


def record(data_dir, database_url, facts_path):
    with scripted_model() as model:
        flags = ["--public-url", PUBLIC_URL, "--rater-url", f"{model.url}/v1"]
        flags += ["--allow-private-host", "127.0.0.1"]
        server = Server(data_dir, flags, database_url, {"ASKFIRST_SECRET": SECRET})
        try:
            facts = fill(server.start().with_owner(), model)
        finally:
            server.kill()
    facts_path.write_text(json.dumps(facts, ensure_ascii=False) + "\n")


def main(version):
    fixture = ROOT / "tests/fixtures" / version
    fixture.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, fresh_database() as url:
        record(Path(scratch, "sqlite"), None, fixture / "sqlite.json")
        database = sqlite3.connect(Path(scratch, "sqlite/askfirst.db"))
        database.execute("VACUUM INTO ?", [str(fixture / "sqlite.db")])
        database.close()
        record(Path(scratch, "postgres"), url, fixture / "postgres.json")
        subprocess.run(
            ["pg_dump", "--inserts", "--no-owner", "--file", fixture / "postgres.sql", url],
            check=True,
        )


if __name__ == "__main__":
    main(sys.argv[1])
