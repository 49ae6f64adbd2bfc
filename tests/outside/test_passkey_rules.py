"""A rule that asks for a passkey, in Chromium with a virtual authenticator."""

from playwright.sync_api import expect
from server import sign_in
from test_setup import add_authenticator


def test_a_deploy_is_approved_and_its_rule_removed_only_with_a_passkey(make_server, browser):
    server = make_server()
    url = f"http://localhost:{server.port}"
    server.flags += ["--public-url", url]
    agent = server.start().with_owner().agent()
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        add_authenticator(page)
        page.goto(f"{url}/settings/devices")
        sign_in(page)
        page.get_by_role("button", name="Add a passkey").click()
        expect(page.get_by_text("The passkey is added")).to_be_visible()
        entry = {"type": "tool", "matcher": "exact", "pattern": "deploy", "approval": {"quorum": 1}}
        server.api("PUT", f"/v1/agents/{agent.id}/rules", {"escalate": [entry]})
        page.goto(f"{url}/agents/{agent.id}/rules")
        page.get_by_role("button", name="Edit", exact=True).click()
        page.get_by_label("Each yes needs a passkey").check()
        page.locator("form.entry button.primary").click()
        expect(page.get_by_text("The rules are saved")).to_be_visible()

        for release, via in enumerate(["card", "inbox"]):
            call = {"kind": "tool", "tool": "deploy", "args": {"release": release}}
            ask = agent.calls(**call)["ask"]
            page.goto(ask["url"] if via == "card" else f"{url}/pending")
            with page.expect_navigation():
                page.get_by_role("button", name="Approve with a passkey").click()
            decision = server.api("GET", f"/v1/decisions/{agent.calls(**call)['decision_id']}")
            assert (decision["decided_by"]["passkey"], decision["via"]) == (True, via)

        page.goto(f"{url}/agents/{agent.id}/rules")
        page.get_by_role("button", name="Remove", exact=True).click()
        with page.expect_navigation():
            page.get_by_role("button", name="Confirm with a passkey").click()
        assert not server.api("GET", f"/v1/agents/{agent.id}/rules")["escalate"]
