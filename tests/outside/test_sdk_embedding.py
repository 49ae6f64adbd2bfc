"""The example support chat in real browsers, and real receipts in other people's JWT libraries."""

import contextlib
import importlib
import json
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from types import SimpleNamespace

import jwt
import pytest
from packages import run_async
from playwright.sync_api import expect
from server import BINARY, DIRECT, NODE_MODULES, ROOT, eventually, free_port, sign_in

EXAMPLE = ROOT / "sdk/typescript/examples/support-chat"
PATIENCE_MS = 60_000
REFUNDS = {"type": "tool", "matcher": "exact", "pattern": "refund", "approval": {"by": ["user"]}}
ARGS = {"order": 1042, "cents": 700}


@contextlib.contextmanager
def running(project, file, log, **settings):
    """Runs one program of the example, from a copy beside the installed package."""
    copy = shutil.copytree(EXAMPLE, project.path / "support-chat", dirs_exist_ok=True)
    command = ["node", "--import", NODE_MODULES / "tsx/dist/loader.mjs", copy / file]
    env = project.env(ASKFIRST_BINARY=BINARY, **settings)
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def example(project, tmp_path_factory):
    log, port = tmp_path_factory.mktemp("example") / "printed", free_port()
    ports = {"PORT": str(port), "PAYMENTS_PORT": str(free_port())}
    with running(project, "start.ts", log, **ports) as process:

        def started():
            assert process.poll() is None, log.read_text()
            return re.search(r"at (\S+) as (\S+), .* (\S+)\nThe chat is at (\S+)", log.read_text())

        askfirst, email, password, shop = eventually("the example starts", started).groups()
        yield SimpleNamespace(
            askfirst=askfirst,
            finance=(email, password),
            shop=shop,
            payments=lambda: re.findall(r"Paid (\d+) cents", log.read_text()),
        )


@pytest.fixture
def visit(request, example):
    """Signs a customer in to the shop, whose site is not askfirst's, in a browser of their own."""
    engine, contexts = request.getfixturevalue(getattr(request, "param", "browser")), []

    def open_chat(name=None):
        # An emulated colour scheme would be forced on every frame.
        phone = {"width": 390, "height": 844}
        contexts.append(engine.new_context(viewport=phone, color_scheme="null"))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        if name:
            page.goto(example.shop)
            page.get_by_role("button", name=name).click()
        return page

    yield open_chat
    for context in contexts:
        context.close()


def says(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled(timeout=PATIENCE_MS)
    page.get_by_label("Your message").fill(text)
    page.get_by_role("button", name="Send").click()


def shows(where, text):
    expect(where.get_by_text(text).first).to_be_visible(timeout=PATIENCE_MS)


def card_in(page, number):
    return page.locator("askfirst-card").nth(number).frame_locator("iframe")


def approves(card):
    button = card.get_by_role("button", name="Approve")
    # Firefox's driver does not send the pointer into a frame of another site.
    if button.page.context.browser.browser_type.name == "firefox":
        button.evaluate("it => it.click()")
    else:
        button.click()


def violations(frame):
    frame.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text())
    found = frame.evaluate("axe.run({ resultTypes: ['violations'], iframes: false })")
    return [(it["id"], it["nodes"][0]["html"]) for it in found["violations"]]


@pytest.mark.parametrize("visit, away", [("browser", True), ("firefox", False)], indirect=["visit"])
def test_a_customer_approves_in_the_chat_and_finance_approves_a_large_refund(example, visit, away):
    ann = visit("Ann")
    says(ann, "Refund $7 of order 1042")
    shows(card_in(ann, 0), "Amount in cents")
    (card,) = ann.main_frame.child_frames
    assert card.url.startswith(example.askfirst)
    assert violations(ann.main_frame) + violations(card) == []
    overflow = "document.documentElement.scrollHeight - innerHeight"
    eventually("the frame fits its card", lambda: card.evaluate(overflow) <= 0)

    bob = visit("Bob")
    bob.goto(example.shop + ann.locator("askfirst-card").get_attribute("src"))
    shows(bob, "There is nothing for you to answer here.")

    approves(card_in(ann, 0))
    shows(ann, "$7.00 is on its way")
    says(ann, "Refund $900 of order 1042")
    approves(card_in(ann, 1))
    shows(card_in(ann, 1), "It now waits for someone else")
    says(ann, "thanks")
    shows(ann, "Your refund still waits for finance.")
    expect(ann.get_by_role("button", name="Send")).to_be_enabled(timeout=PATIENCE_MS)
    chat = f"{example.shop}/api/chat"
    replay = {"messages": ann.request.get(chat).json()}
    assert bob.request.post(chat, data=replay).status == 404
    assert ann.request.post(chat, data={"messages": replay["messages"][:1]}).status == 409
    ann.reload()
    shows(card_in(ann, 1), "It now waits for someone else")
    assert example.payments() == ["700"]
    assert [it["name"] for it in ann.context.cookies()] == ["shop"]

    if away:
        ann.goto("about:blank")
    finance = visit()
    finance.goto(f"{example.askfirst}/pending")
    sign_in(finance, *example.finance)
    finance.goto(finance.locator("a[href*='/pending/0']").first.evaluate("it => it.href"))
    finance.get_by_role("button", name="Vote to approve").click()
    if away:
        ann.goto(f"{example.shop}/chat")
    ann.bring_to_front()
    shows(ann, "$900.00 is on its way")
    says(ann, "Refund $1 of order 1042")
    shows(card_in(ann, 2), "Confirm your refund")
    assert example.payments() == ["700", "90000"]


def test_the_card_follows_the_page_and_no_other_site_can_frame_it(example, visit):
    bob, referers = visit("Bob"), []
    bob.on("request", lambda it: referers.append(it.headers.get("referer", "")))
    says(bob, "Refund $5 of order 2077")
    shows(card_in(bob, 0), "Confirm your refund")
    (card,) = bob.main_frame.child_frames
    for scheme in ["dark", "light"]:
        bob.evaluate("it => document.documentElement.style.colorScheme = it", scheme)
        follows = f"matchMedia('(prefers-color-scheme: {scheme})').matches"
        eventually(f"the card is {scheme}", lambda it=follows: card.evaluate(it))
        assert violations(card) == []

    elsewhere = visit()
    elsewhere.goto(example.shop.replace("localhost", "127.0.0.1"))
    with elsewhere.expect_console_message(lambda it: "frame-ancestors" in it.text):
        frame = (
            "src => document.body.append(Object.assign(document.createElement('iframe'), {src}))"
        )
        elsewhere.evaluate(frame, card.url)

    # Ann's order is not his, and his own yes does not make it so.
    says(bob, "No, refund $9 of order 1042")
    shows(card_in(bob, 0), "It needs no answer any more.")
    shows(bob, "The refund above is cancelled, and will not be paid.")
    approves(card_in(bob, 1))
    shows(bob, "the payment service would not pay that")
    assert example.payments() == []
    assert not any("afu_" in it for it in referers)


def test_use_chat(project, tmp_path):
    project.command(ROOT / "tests/outside/sdk_chat.ts")
    command = project.command(ROOT / "tests/outside/sdk_use_chat.test.ts")
    env = project.env(ASKFIRST_BINARY=BINARY, TMPDIR=str(tmp_path))
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "pass 12" in done.stdout, done.stdout + done.stderr


@pytest.fixture
def shop(project, monkeypatch):
    """The Python package's test server, on which refunds are their user's to approve."""
    monkeypatch.setenv("no_proxy", "*")
    with importlib.import_module("askfirst.testing").Server(BINARY) as server:
        server.set_rules({"escalate": [REFUNDS]})
        yield server


def test_a_real_receipt_pays_once_for_exactly_its_call(project, shop, tmp_path):
    def approved(user, audience="payments"):
        ask = shop.client().ask("refund", ARGS, user=user, audience=audience, wait=0).ask
        shop.approve(ask)
        return shop.client().pickup(ask.id, tool="refund", user=user).receipt

    receipt, port = approved("acme:ann"), free_port()
    shop.api("POST", "/v1/receipt-key")
    keys = f"{shop.url}/.well-known/jwks.json"
    key = jwt.PyJWKClient(keys).get_signing_key_from_jwt(receipt)
    claims = jwt.decode(receipt, key, ["ES256"], audience="payments", issuer=shop.url)
    assert (claims["sub"], json.loads(claims["call"]["args"])) == (shop.agent_id, ARGS)
    by_jose = """
        import { createRemoteJWKSet, jwtVerify } from "jose";
        const [keys, receipt] = process.argv.slice(1);
        const { payload } = await jwtVerify(receipt, createRemoteJWKSet(new URL(keys)));
        console.log(JSON.stringify(payload));"""
    command = ["node", "--input-type=module", "-e", by_jose, keys, receipt]
    assert json.loads(subprocess.check_output(command, cwd=project.path)) == claims
    ours = importlib.import_module("askfirst.receipts").Receipts(
        issuer=shop.url, agent=shop.agent_id, audience="payments", spend=lambda _: True
    )
    taken = ours.verify(receipt, user="acme:ann", tool="refund", args=ARGS)
    assert taken.decision_id == claims["jti"]

    def pay(receipt, **changes):
        url, body = f"http://127.0.0.1:{port}/refunds", json.dumps(ARGS | changes).encode()
        try:
            with DIRECT.open(urllib.request.Request(url, body, {"Receipt": receipt}), timeout=60):
                return "paid"
        except urllib.error.HTTPError as refusal:
            return f"{refusal.code} {refusal.read().decode()}"
        except OSError:
            return None

    settings = {"PORT": str(port), "ISSUER": shop.url, "AGENT_ID": shop.agent_id}
    with running(project, "payments.ts", tmp_path / "printed", **settings):
        assert eventually("it listens", lambda: pay("")) == "403 There is no receipt"
        assert pay(receipt, cents=7000) == "403 The receipt is for other arguments"
        assert pay(approved("globex:bob")) == "403 The receipt is for another user"
        assert pay(approved("acme:ann", "mail")).startswith("403 The receipt is not valid")
        assert pay(receipt) == "paid"
        assert pay(receipt).startswith("403 The receipt was already spent")


def test_python_says_why_a_call_that_only_its_user_answers_cannot_be_edited(shop):
    ask = shop.client().ask("refund", ARGS, user="acme:ann", editable=True, wait=0).ask
    with pytest.raises(importlib.import_module("askfirst").AskFirstError, match="a second rule"):
        shop.edit(ARGS | {"cents": 1}, ask)


def test_python_makes_and_ends_passes(shop):
    sdk, user = importlib.import_module("askfirst"), "a&user=b #é"
    passes = sdk.Passes(shop.url, shop.vouch_key)
    ask = shop.client().question("Which card?", user=user, answered_by="user", wait=0).ask
    assert ask.waits_for_user
    made = passes.create(user, ask_id=ask.id, seconds=86_400)
    assert made.token not in repr(made)
    with DIRECT.open(made.url) as page:
        assert b"Which card?" in page.read()
    for other, code in [("globex:bob", "not_found"), (None, "invalid")]:
        with pytest.raises(sdk.AskFirstError) as refusal:
            passes.create(other, ask_id=ask.id)
        assert refusal.value.code == code

    run_async(sdk.AsyncPasses(shop.url, shop.vouch_key).revoke(user))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        DIRECT.open(made.url)
