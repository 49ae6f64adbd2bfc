"""The inbox and its cards, in Chromium and Firefox, as someone who answers all day uses them."""

import json
import re

import pytest
from playwright.sync_api import expect
from server import ROOT, eventually, sign_in

expect.set_options(timeout=60_000)

LAPTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 660}
REFUND = json.loads((ROOT / "src/cli/demo/asks.json").read_text())[-1]["call"]

in_both_browsers = pytest.mark.parametrize("engine", ["browser", "firefox"], indirect=True)


@pytest.fixture
def engine(request):
    return request.getfixturevalue(getattr(request, "param", "browser"))


@pytest.fixture
def inbox(engine, server):
    """Opens Pending actions, signed in. A script's error fails the test."""
    contexts, faults = [], []

    def open_(viewport, javascript=True):
        contexts.append(engine.new_context(viewport=viewport, java_script_enabled=javascript))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        if not javascript:
            # Firefox ignores that option. The pages have no script but these files.
            page.route(re.compile(r"\.js\?"), lambda route: route.abort())
        page.goto(server.url)
        sign_in(page)
        expect(page.get_by_role("heading", name="Pending actions")).to_be_visible()
        page.wait_for_load_state()
        assert page.locator(".scripted").count() == javascript
        return page

    yield open_
    for context in contexts:
        context.close()
    assert faults == []


def refund(order, **more):
    return {"kind": "tool", "tool": "refund", "args": {"order": order, "cents": 500}} | more


def ask_for_refunds(server, count):
    agent = server.agent("support-bot")
    return agent, [agent.calls(**refund(1000 + it))["ask"]["id"] for it in range(count)][::-1]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def in_view(page, selector):
    """How many of these elements are wholly on the screen, with nothing over their last line."""
    # A new card's buttons let taps through at first, and would count as covered.
    expect(page.locator(selector).last).to_have_css("pointer-events", "auto")
    return page.locator(selector).evaluate_all("""all => all.filter(it => {
        const { top, bottom, left, width } = it.getBoundingClientRect();
        return top >= 0 && it.contains(document.elementFromPoint(left + width / 2, bottom - 2));
    }).length""")


def read(page, ask):
    """Waits for the card, and for as long as the page holds keys back from a card that is new."""
    expect(page.locator(f"#ask-{ask}")).to_be_visible()
    page.wait_for_timeout(260)


def answer_to(server, ask):
    return server.api("GET", f"/v1/asks/{ask}").get("answer", {})


@in_both_browsers
def test_one_ask_among_sixty_is_found_and_twenty_are_answered_by_keys_alone(server, inbox):
    _, asks = ask_for_refunds(server, 60)
    page = inbox(LAPTOP)
    assert in_view(page, ".asks li") >= 12
    page.evaluate("window.wasNotReloaded = true")

    page.keyboard.press("/")
    page.keyboard.type("order 1003")
    page.keyboard.press("Enter")
    read(page, asks[56])
    expect(page).to_have_url(re.compile(r"\?q=order\+1003$"))
    expect(page.locator(".asks a")).to_be_focused()
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert answer_to(server, asks[56])["scope"] == "once"

    for key in ["/", "Backspace", "Enter"]:
        page.keyboard.press(key)
    for number, ask in enumerate(asks[:20]):
        read(page, ask)
        page.keyboard.press("ad"[number % 2])
    read(page, asks[20])
    assert [answer_to(server, it)["decision"] for it in asks[:20]] == ["approve", "decline"] * 10
    assert in_view(page, ".asks [aria-current=true]") == 1

    page.keyboard.press("u")
    expect(page.locator("#said")).to_contain_text("taken back")
    assert server.api("GET", f"/v1/asks/{asks[19]}")["state"] == "open"
    read(page, asks[19])
    page.keyboard.press("j")
    read(page, asks[20])
    page.keyboard.press("n")
    page.keyboard.type("a day late")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#said")).to_contain_text("Nothing was answered")
    for key in ["Escape", "d"]:
        page.keyboard.press(key)
    read(page, asks[21])
    noted = answer_to(server, asks[20])
    assert (noted["decision"], noted["note"]) == ("decline", "a day late")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    assert len(server.open_asks()) == 39
    assert page.evaluate("window.wasNotReloaded")


@in_both_browsers
@pytest.mark.parametrize("javascript", [True, False])
def test_a_refund_is_corrected_on_a_phone_without_a_brace(server, inbox, javascript):
    agent, asks = ask_for_refunds(server, 7)
    agent.calls(**REFUND)
    page = inbox(PHONE, javascript)
    assert in_view(page, ".asks li") >= 6
    assert len({it.bounding_box()["y"] for it in page.locator(".sidebar nav a").all()}) == 1

    page.get_by_role("link", name="Refund a teapot").click()
    expect(button(page, "Approve once")).to_be_visible()
    assert in_view(page, ".headline, .call, .decide button") == 4
    page.get_by_text("Edit the arguments", exact=True).click()
    amount = page.get_by_role("textbox", name="Amount")
    amount.fill("70")
    assert "{" not in page.locator("main").inner_text()
    expect(page.locator("[name=args]")).to_be_hidden()
    button(page, "Approve once").click()
    expect(page.locator(".fault")).to_have_text("“Amount” must be at most 64.8.")
    amount.fill("49,90")
    button(page, "Approve once").click()
    expect(page.locator(f"#ask-{asks[0]}")).to_be_visible()
    assert agent.calls(**REFUND)["args"] == {"order": 1042, "amount": 49.9, "currency": "EUR"}

    page.get_by_role("link", name="All that are waiting").click()
    expect(page.locator(".asks li:not(.settled):visible")).to_have_count(7)


@in_both_browsers
def test_a_selection_and_a_draft_survive_paging_and_answers_and_nothing_moves(server, inbox):
    agent, asks = ask_for_refunds(server, 55)
    page = inbox(LAPTOP)
    selected = page.locator("[data-ticked]")
    page.keyboard.press("x")
    page.keyboard.press("n")
    page.keyboard.type("Kept")
    page.locator(f"#row-{asks[30]}").click()
    read(page, asks[30])
    place = page.locator(f"#row-{asks[31]}").bounding_box()
    button(page, "Decline").dblclick()
    read(page, asks[31])
    server.answer(asks[29], scope="once")
    agent.calls(**refund(1))
    expect(page.locator(".settled")).to_have_count(2)
    expect(page.get_by_role("link", name="New ask")).to_be_visible()
    assert page.locator(f"#row-{asks[31]}").bounding_box() == place
    assert answer_to(server, asks[31]) == {}

    page.get_by_role("link", name="Older asks").click()
    read(page, asks[50])
    page.keyboard.press("x")
    expect(selected).to_have_text("2 selected")
    button(page, "Approve selected").click()
    expect(page.locator("#said")).to_contain_text("Nothing was answered")
    expect(page.locator("[name=note]")).to_have_value("Kept")
    page.fill("[name=note]", "")

    page.locator("[name=all]").check()
    expect(selected).to_have_text("54 selected")
    page.keyboard.press("Shift+A")
    review = page.get_by_role("dialog", name="Approve 54 calls?")
    expect(review.locator(".call")).to_have_count(54)
    assert answer_to(server, asks[0]) == {}
    review.get_by_role("checkbox").first.uncheck()
    button(review, "Approve these, once each").click()
    expect(page.locator("#said")).to_contain_text("Approved 53 asks")
    assert [it["args"]["order"] for it in server.open_asks()] == [1]
    page.keyboard.press("u")
    expect(page.locator("#said")).to_contain_text("Took back 53 answers")
    expect(page.locator("[name=all]")).to_have_attribute("aria-label", "Select all 54")


def test_a_key_approves_nothing_that_has_not_been_in_view(server, inbox):
    agent = server.agent()
    older = agent.calls(**refund(1))["ask"]["id"]
    text = "".join(f"line {it}\n" for it in range(90))
    long = agent.calls(kind="tool", tool="write", args={"text": text, "then": "the end"})["ask"]
    page = inbox(LAPTOP)
    read(page, long["id"])
    assert in_view(page, ".decide button") == 2
    for _ in range(2):
        page.keyboard.press("a")
        expect(page.locator("#said")).to_contain_text("more of the call")
    assert in_view(page, ".call dl > :last-child") == 0
    while not in_view(page, ".call dl > :last-child"):
        assert answer_to(server, long["id"]) == {}
        page.keyboard.press("a")

    # The key is pressed again at the very moment that the next card appears.
    page.evaluate("""document.addEventListener("inserted", () => setTimeout(() =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }))))""")
    page.keyboard.down("a")
    expect(page.locator("#said")).to_contain_text("only just appeared")
    read(page, older)
    page.keyboard.down("a")  # A key that is held repeats.
    page.keyboard.up("a")
    page.keyboard.press("d")
    assert eventually("it is answered", lambda: answer_to(server, older))["decision"] == "decline"
    assert answer_to(server, long["id"])["decision"] == "approve"


@in_both_browsers
@pytest.mark.parametrize("javascript", [True, False])
def test_a_second_tap_does_not_answer_the_next_card(server, inbox, javascript):
    _, asks = ask_for_refunds(server, 2)
    page = inbox(PHONE, javascript)
    page.locator(f"#row-{asks[0]}").click()
    approve = button(page, "Approve once")
    approve.click()
    approve = page.locator(f"#ask-{asks[1]} .decide .primary")
    expect(approve).to_be_visible()
    # However slow this machine is, the tap comes just as the card has appeared.
    takes_a_tap = approve.evaluate("""it => {
        it.parentElement.append(it);
        const { x, y, width, height } = it.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === it;
    }""")
    assert not takes_a_tap and answer_to(server, asks[1]) == {}
    approve.click()
    assert eventually("it is answered", lambda: answer_to(server, asks[1]))


def test_the_first_tap_shows_that_it_is_being_sent(server, inbox):
    ask_for_refunds(server, 1)
    page, held = inbox(PHONE), []
    page.locator(".asks a").click()
    page.route("**/answer", lambda route: held.append(route))
    with page.expect_request("**/answer"):
        button(page, "Approve once").click()
    approve, label = (
        page.locator(".decide .primary"),
        "it => getComputedStyle(it, '::after').content",
    )
    assert approve.evaluate(label) == '"Sending…"'
    held[0].abort()
    expect(page.locator("#said")).to_contain_text("safe to try again")
    assert approve.evaluate(label) == "none"


@pytest.mark.parametrize("reloads", [False, True])
def test_a_new_filter_unselects_what_it_hides(server, inbox, reloads):
    ask_for_refunds(server, 3)
    page = inbox(LAPTOP)
    page.locator("[name=all]").check()
    if reloads:
        page.goto(f"{server.url}/pending?q=1001")
    else:
        page.get_by_role("searchbox").fill("1001")
    expect(page.locator("[data-ticked]")).to_have_text("1 selected")
    button(page, "Decline selected").click()
    expect(page.locator("#said")).to_contain_text("Declined 1 ask")
    assert [it["args"]["order"] for it in server.open_asks()] == [1002, 1000]


def test_large_text_hides_neither_a_rows_tool_nor_a_cards_arguments(server, inbox):
    server.agent("billing").calls(kind="tool", tool="wire", args={"eur": 9000, "to": "Eve"})
    page = inbox({"width": 320, "height": 640})
    tools = page.context.new_cdp_session(page)
    tools.send("Page.setFontSizes", {"fontSizes": {"standard": 32}})
    assert page.locator(".asks .who").evaluate("it => it.scrollWidth <= it.clientWidth")
    page.locator(".asks a").click()
    call, buttons = (page.locator(it).bounding_box() for it in [".call", ".stays"])
    assert call["y"] + call["height"] <= buttons["y"]


def test_an_empty_inbox_shows_a_new_ask_and_back_leaves_its_card(server, inbox):
    agent = server.agent()
    page = inbox(PHONE)
    agent.calls(**refund(1))
    page.locator(".asks a").click()
    expect(button(page, "Approve once")).to_be_visible()
    page.go_back()
    expect(page.locator(".asks a")).to_be_focused()
    expect(button(page, "Approve once")).to_be_hidden()

    tools = page.context.new_cdp_session(page)
    manifest = tools.send("Page.getAppManifest")
    assert manifest["errors"] == []
    assert manifest["manifest"]["startUrl"] == f"{server.url}/pending"
    for icon in manifest["manifest"]["icons"]:
        size = """url => new Promise((loaded, onerror) => Object.assign(new Image(), {
            src: url, onerror, onload() { loaded(`${this.width}x${this.height}`) } }))"""
        assert page.evaluate(size, icon["url"]) == icon["sizes"]
