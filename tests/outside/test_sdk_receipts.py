"""Both packages' receipt verifiers, given the same tokens, with a key set on loopback."""

import importlib
import json
import subprocess
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from packages import run_async
from server import ROOT

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
ARGS = '{"order":9007199254740993,"rate":0.10000000000000000001,"cents":700,"all":[1,{}]}'
CALL = {"tool": "refund", "args": ARGS, "user": "acme:ann", "ref": "SUP-1042"}


@pytest.fixture
def issuer(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    key = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
    (tmp_path / ".well-known").mkdir()
    keys = {"keys": [key | {"kid": "one", "alg": "ES256", "use": "sig"}]}
    (tmp_path / ".well-known/jwks.json").write_text(json.dumps(keys))
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def attempts(issuer):
    """Each has a receipt, what the service is about to do, and words of the verdict."""

    def sign(key=KEY, algorithm="ES256", kid="one", **changes):
        now = int(time.time())
        claims = {"iss": issuer, "aud": "payments", "sub": "agent-1", "jti": "d1", "call": CALL}
        claims |= {"iat": now + 30, "exp": now + 600, "decided_by": {"stage": "person"}} | changes
        claims = {name: it for name, it in claims.items() if it is not None}
        return jwt.encode(claims, key, algorithm, headers={"kid": kid})

    def attempt(verdict, receipt, **changes):
        usual = {"issuer": f" {issuer}/", "user": "acme:ann", "tool": "refund", "args": ARGS}
        return usual | {"verdict": verdict, "receipt": receipt, "allow_rules": False} | changes

    for invalid in [
        sign(OTHER_KEY),
        sign(kid="two"),
        sign(None, "none"),
        sign("a secret that is long enough for its hash", "HS256"),
        sign(iss="https://other.example.org"),
        sign(aud="mail"),
        sign(sub="agent-2"),
        sign(exp=1),
        *(sign(**{it: None}) for it in ["iss", "aud", "sub", "exp"]),
        "not.a.token",
    ]:
        yield attempt("not valid", invalid)
    yield attempt("no receipt", None)
    yield attempt("another user", sign(), user="acme:bob")
    yield attempt("another user", sign(), user="NO_USER")
    yield attempt("another user", sign(call=CALL | {"user": None}))
    yield attempt("Give the user", sign(call=CALL | {"user": None}), user=None)
    yield attempt("another tool", sign(), tool="charge")
    for old, new in [
        ("993", "992"),
        ("0001,", "0002,"),
        ("0.10000000000000000001", "0.1"),
        ("700", "7000"),
        ("700", "-700"),
        ("700", '"700"'),
        ("[1,", "[true,"),
        ("[1,", "[[1],"),
        ("{}", "[]"),
        ("{}", '{"more":null}'),
        ('"cents":700,', ""),
    ]:
        yield attempt("other arguments", sign(), args=ARGS.replace(old, new))
    for stage in ["allow", "standing", None]:
        yield attempt("No person", sign(decided_by={"stage": stage}))
    yield attempt("could not be fetched", sign(), issuer=f"{issuer}/elsewhere")

    # No refusal above has spent it.
    yield attempt("took d1", sign())
    yield attempt("already spent", sign())
    respelt = '{"all": [1.0, {}], "cents": 7e2, ' + ARGS[1:].split(',"cents"')[0] + "}"
    yield attempt("took d2", sign(jti="d2", decided_by={"stage": "user"}), args=respelt)
    yield attempt("took d3", sign(jti="d3", decided_by={"stage": "allow"}), allow_rules=True)
    yield attempt("took d4", sign(jti="d4", call=CALL | {"user": None}), user="NO_USER")


def in_python(project, tried):
    sdk, spent = importlib.import_module("askfirst.receipts"), set()

    def spend(jti):
        return jti not in spent and not spent.add(jti)

    for number, it in enumerate(tried):
        named = {"agent": "agent-1", "audience": "payments", "allow_rules": it["allow_rules"]}
        receipts = sdk.Receipts(issuer=it["issuer"], spend=spend, **named)
        user = sdk.NO_USER if it["user"] == "NO_USER" else it["user"]
        action = {"user": user, "tool": it["tool"], "args": it["args"]}
        try:
            if number % 2:
                taken = receipts.verify(it["receipt"], **action)
            else:
                action["args"] = importlib.import_module("askfirst._json").loads(it["args"])
                taken = run_async(receipts.averify(it["receipt"], **action))
            yield f"took {taken.decision_id}"
        except (sdk.BadReceipt, sdk.AskFirstError) as error:
            yield str(error)


def in_typescript(project, tried):
    command = project.command(ROOT / "tests/outside/sdk_receipts.ts")
    given = json.dumps(tried)
    return subprocess.check_output(command, input=given, cwd=project.path, text=True).splitlines()


@pytest.mark.parametrize("verdicts", [in_python, in_typescript])
def test_a_receipt_covers_one_call_once(project, issuer, verdicts):
    tried = list(attempts(issuer))
    for attempt, verdict in zip(tried, verdicts(project, tried), strict=True):
        assert attempt["verdict"] in verdict, attempt
