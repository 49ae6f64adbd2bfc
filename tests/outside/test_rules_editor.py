"""The rules editor and History, where their scripts and styles take part."""

from playwright.sync_api import expect
from server import sign_in

expect.set_options(timeout=60_000)


def refund(cents):
    return {"kind": "tool", "tool": "refund", "args": {"cents": cents}}


def test_a_rule_is_replayed_as_it_is_typed_and_shows_only_the_fields_that_apply(server, phone):
    agent = server.agent("billing-bot")
    for cents, decision in [(10, "approve"), (20, "decline"), (9000, "approve")]:
        server.answer(agent.calls(**refund(cents))["ask"]["id"], decision, scope="once")
        agent.calls(**refund(cents))
    phone.goto(f"{server.url}/agents/{agent.id}/rules")
    sign_in(phone)
    phone.get_by_text("Add a rule").click()
    expect(phone.get_by_label("Argument 1")).to_be_hidden()

    phone.get_by_role("combobox", name="Type").select_option("tool")
    phone.get_by_role("textbox", name="Pattern").fill("refund")
    phone.get_by_label("Argument 1").fill("cents")
    phone.get_by_label("Value 1").fill("5,000")

    expect(phone.locator(".entry .replay")).to_contain_text("2 more would pass")
    expect(phone.locator(".entry .replay")).to_contain_text("1 call that a person declined")
    expect(phone.get_by_label("Value 1")).to_be_focused()
    assert server.api("GET", f"/v1/agents/{agent.id}/rules")["allow"] == []
    phone.get_by_role("button", name="Add rule").click()
    expect(phone.get_by_text("The rules are saved.")).to_be_visible()
    assert agent.calls(**refund(30))["status"] == "approved"


def test_a_condition_is_picked_from_a_recent_call_and_enter_only_previews(server, phone):
    agent = server.agent("orders-bot")
    call = {"kind": "tool", "tool": "ship", "args": {"customer": "4711", "order": {"total": 40}}}
    agent.calls(**call)
    phone.goto(f"{server.url}/agents/{agent.id}/rules")
    sign_in(phone)
    phone.get_by_text("Add a rule").click()
    phone.get_by_role("combobox", name="Type").select_option("tool")
    phone.get_by_role("textbox", name="Pattern").fill("ship")

    phone.get_by_role("button", name="order.total").click()
    expect(phone.get_by_label("Value 1")).to_be_focused()
    phone.get_by_label("Value 1").fill("50")
    with phone.expect_navigation():
        phone.keyboard.press("Enter")
    expect(phone.get_by_label("Argument 2")).to_have_value("")
    phone.get_by_role("button", name="Add rule").click()

    expect(phone.get_by_text("when /order/total is at most 50")).to_be_visible()


def test_a_day_in_history_is_the_readers_own(server, browser):
    server.agent("bot").calls(kind="shell", command="ls somewhere")
    at = server.api("GET", "/v1/decisions")["decisions"][0]["at"]
    # At any hour, the date in one of these is not the date in UTC.
    for zone in ["Pacific/Kiritimati", "Etc/GMT+12"]:
        with browser.new_context(timezone_id=zone) as context:
            page = context.new_page()
            page.goto(f"{server.url}/history")
            sign_in(page)
            page.get_by_text("Dates and filters").click()
            day = page.evaluate("at => new Date(at).toLocaleDateString('sv')", at)
            page.locator("[name=since]").fill(day)
            page.locator("[name=until]").fill(day)
            with page.expect_navigation():
                page.get_by_role("button", name="Filter").click()
            expect(page.get_by_text("ls somewhere")).to_be_visible()
