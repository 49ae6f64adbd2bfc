"""A team lead sets up two-person approval by the screens alone, and the team then works with it."""

import contextlib

from chat_services import Slack
from playwright.sync_api import expect
from server import eventually, sign_in

expect.set_options(timeout=60_000)


def refund(cents):
    return {"kind": "tool", "tool": "refund", "args": {"cents": cents}}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def set_up(lead, server, agent):
    lead.goto(f"{server.url}/settings/groups")
    sign_in(lead)
    for name, members in [("finance", "owner@example.org"), ("oncall", "")]:
        lead.get_by_label("Members", exact=True).fill("kim@example.org, OWN")
        suggested = lead.locator("datalist option")
        expect(suggested).to_have_text(["kim@example.org, owner@example.org"])
        lead.get_by_role("textbox", name="Name").fill(name)
        lead.get_by_label("Members", exact=True).fill(members)
        press(lead, "Make the group")
        expect(lead.get_by_text(f"The group {name} has")).to_be_visible()
        lead.get_by_role("link", name="Groups").click()
    lead.goto(f"{server.url}/settings/people")
    lead.get_by_label("Invite someone by email address").fill("ada@example.org")
    lead.select_option("select[name=role]", "auditor")
    press(lead, "Invite")

    lead.goto(f"{server.url}/agents/{agent.id}/rules")
    lead.get_by_text("Add a rule").click()
    expect(lead.get_by_label("Groups or people")).to_be_hidden()
    lead.select_option("[name=effect]", "escalate")
    lead.get_by_role("combobox", name="Type").select_option("tool")
    lead.get_by_role("textbox", name="Pattern").fill("refund")
    lead.get_by_label("Argument 1").fill("cents")
    lead.get_by_label("Test 1").select_option("gte")
    lead.get_by_label("Value 1").fill("50,000")
    lead.get_by_label("Groups or people").fill("finance")
    lead.get_by_label("How many of them").fill("2")
    lead.get_by_label("Never the agent's owner").check()
    lead.get_by_label("If it still waits after").fill("2 seconds")
    lead.get_by_label("Tell these too").fill("oncall")
    press(lead, "Add rule")
    expect(lead.get_by_text("The rules are saved.")).to_contain_text("0 can vote")


def test_large_refunds_need_two_people_and_an_auditor_reads_it_all(company, browser, phone):
    with Slack() as slack, contextlib.ExitStack() as browsers:
        server = company[0]
        server.env |= slack.env()
        agent = server.start().with_owner().agent("billing-bot")
        set_up(phone, server, agent)

        pages, users = {}, {}
        for name in ["kim", "dan", "noor", "ada"]:
            page = pages[name] = browsers.enter_context(browser.new_context()).new_page()
            page.goto(server.url)
            page.get_by_role("link", name="Sign in with Acme ID").click()
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_role("heading", name="Pending actions")).to_be_visible()
        for name in ["kim", "noor"]:
            users[name] = slack.user(name)
            slack.link(pages[name], server, users[name])

        ask = agent.calls(**refund(90_000))["ask"]
        phone.goto(ask["url"])
        expect(phone.get_by_text("Your yes would not count")).to_be_visible()
        to_kim = slack.message(ask, to=users["kim"].id)
        assert "1 of 2" in slack.press(to_kim, "Approve once", users["kim"]).reply()
        assert agent.calls(**refund(90_000))["status"] == "awaiting_approval"

        # Dan votes in the inbox, thinks again, and leaves it to whoever is on call.
        dan = pages["dan"]
        dan.goto(f"{server.url}/pending")
        dan.get_by_label("Only what waits for me").check()
        expect(dan.locator(".asks")).to_contain_text("1 of 2")
        press(dan, "Vote to approve")
        expect(dan.locator("#said")).to_contain_text("Approved")
        press(dan, "Undo")
        expect(dan.locator("#said")).to_contain_text("Your vote is taken back.")
        expect(dan.locator(".tally")).to_contain_text("1 of 2")

        to_noor = slack.message(ask, to=users["noor"].id)
        eventually("it can be pressed", lambda: to_noor.buttons)
        assert "You approved" in slack.press(to_noor, "Approve once", users["noor"]).reply()
        went = agent.calls(**refund(90_000))
        assert went["decided_by"]["voters"] == ["kim@example.org", "noor@example.org"]

        ada = pages["ada"]
        ada.goto(f"{server.url}/history/{went['decision_id']}")
        expect(ada.locator(".steps")).to_contain_text("noor@example.org voted yes")
        ada.goto(f"{server.url}/activity")
        for words in ["Vote withdrawn", "oncall may now answer too", "made the group finance"]:
            expect(ada.locator(".log")).to_contain_text(words)
        open_ask = agent.calls(**refund(70_000))["ask"]
        for url in [open_ask["url"], f"{server.url}/settings/groups"]:
            ada.goto(url)
            expect(ada.locator("main")).to_contain_text("finance")
            expect(ada.locator("main form[method=post]")).to_have_count(0)
