"""Single sign-on through a real OpenID Connect provider, in a real browser."""

import contextlib

from playwright.sync_api import expect
from server import OIDC_SECRET, OWNER, sign_in

expect.set_options(timeout=60_000)


@contextlib.contextmanager
def visit(browser, url):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(url)
        yield page


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).click()


def see(page, text):
    expect(page.locator("main")).to_contain_text(text)


def test_a_link_leads_through_the_provider_and_back_to_its_card(company, browser):
    server = company[0].start().with_owner()
    agent = server.agent()
    server.api("POST", "/v1/people", {"email": "kim@example.org", "agents": [agent.id]})
    call = {"kind": "tool", "tool": "refund", "args": {"cents": 4000}}
    link = agent.calls(**call)["ask"]["url"]

    for account, why in [
        ("unverified", "has not verified the address"),
        ("owner", "already has an account"),
        ("nobody", "access_denied"),
    ]:
        with visit(browser, link) as page:
            follow(page, "Sign in with Acme ID", account)
            see(page, why)
    with visit(browser, link) as page:
        follow(page, "Sign in with Acme ID", "kim")
        expect(page).to_have_url(link)
        page.get_by_role("button", name="Approve once").click()
        see(page, "Approved")

    assert agent.calls(**call)["decided_by"]["person"] == "kim@example.org"
    assert OIDC_SECRET not in server.log()


def test_an_admin_links_their_account_turns_passwords_off_and_outlasts_an_outage(company, browser):
    server, provider = company
    server.start().with_owner()
    with visit(browser, f"{server.url}/settings/account") as page:
        sign_in(page)
        page.get_by_role("button", name="Link my account").click()
        follow(page, "owner")
        see(page, "Your account is linked")

    server.kill()
    server.flags.append("--no-passwords")
    server.start()
    with visit(browser, f"{server.url}/settings/people") as page:
        expect(page.locator("[type=password]")).to_have_count(0)
        follow(page, "Sign in with Acme ID", "owner")
        see(page, "Invite someone")

    provider.kill()
    provider.wait()
    server.kill()
    server.start()
    with visit(browser, f"{server.url}/login") as page:
        see(page, "Signing in with Acme ID does not work at the moment")
        page.goto(server.cli("person", "sign-in", OWNER, "--public-url", server.url).strip())
        page.get_by_role("button", name="Sign in").click()
        see(page, "You are signed in for 12 hours")


def test_a_wrong_client_secret_is_named(company, browser):
    server = company[0]
    server.env["ASKFIRST_OIDC_SECRET"] = "another"
    with visit(browser, f"{server.start().with_owner().url}/login") as page:
        follow(page, "Sign in with Acme ID", "kim")
        see(page, "ASKFIRST_OIDC_SECRET")
