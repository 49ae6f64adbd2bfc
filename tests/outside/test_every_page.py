"""Every page passes axe-core, light and dark, and fits 320 pixels with text of twice the size.

The console's pages are found by following links. The test fails if the source has a route or a
template that it did not reach, so a page that no link leads to must be added to a step below.
"""

import json
import re
import urllib.parse

import pytest
from chat_services import Telegram
from playwright.sync_api import expect
from server import DIRECT, NODE_MODULES, OWNER, PASSWORD, ROOT, free_port, sign_in
from test_setup import add_authenticator

expect.set_options(timeout=60_000)

LONG = "w" * 120
KIM = "kim@example.org"
ID = re.compile("[0-9a-f]{32}")
# These give a file, a part of a page or a redirect.
NOT_PAGES = re.compile(
    r"/|/live|/static/.*|.*\.(csv|jsonl|js)|/login/oidc.*|/oauth/callback|/pending/(list|history.*)"
)

UNFOLD = """() => {
    document.querySelectorAll("details").forEach(it => it.open = true);
    document.querySelectorAll(".choice").forEach(it => it.style.display = "grid");
    document.getAnimations().forEach(it => it.finish());
}"""
TOO_WIDE = """() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    const dialog = document.querySelector("dialog[open]");
    if (scrollWidth <= clientWidth && !(dialog?.scrollWidth > dialog?.clientWidth)) return [];
    const sticksOut = it => it.getBoundingClientRect().right > clientWidth + 1;
    const parts = [...document.querySelectorAll("body *")].filter(sticksOut);
    return [scrollWidth, ...parts.slice(-2).map(it => it.outerHTML.slice(0, 120))];
}"""


class Tour:
    """Checks the pages that one tab is led through."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.devtools = page.context.new_cdp_session(page)
        self.faults, self.paths, self.titles, self.links = {}, set(), set(), []

    def look_as(self, scheme, width, text_pixels):
        self.page.emulate_media(color_scheme=scheme)
        self.page.set_viewport_size({"width": width, "height": 800})
        self.devtools.send("Page.setFontSizes", {"fontSizes": {"standard": text_pixels}})
        size = self.page.evaluate("getComputedStyle(document.documentElement).fontSize")
        assert size == f"{text_pixels}px"

    def check(self, address=None):
        """Checks the page at `address`, or the one that is shown."""
        page = self.page
        if address:
            page.goto(urllib.parse.urljoin(self.url, address))
        page.wait_for_load_state()
        page.evaluate(UNFOLD)
        where = f"{page.title()} at {ID.sub('ID', page.url)[:80]}"
        # Large text needs less contrast, so axe-core sees the usual size.
        for scheme, width in [("dark", 320), ("light", 1280)]:
            self.look_as(scheme, width, 16)
            found = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
            for it in found["violations"]:
                self.faults[f"{where}, {scheme}: {it['id']}"] = it["nodes"][0]["html"][:200]
        self.look_as("light", 320, 32)
        if parts := page.evaluate(TOO_WIDE):
            self.faults[f"{where}: too wide"] = parts
        self.look_as("light", 1280, 16)
        self.paths.add(urllib.parse.urlsplit(page.url).path)
        self.titles.add(re.sub(r"^\(\d+\) | · askfirst$", "", page.title()))
        self.links += page.locator("a[href^='/'], form[method=get]").evaluate_all(
            "all => all.map(it => it.pathname ?? it.getAttribute('action'))"
        )

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).first.click()

    def check_before_it_leaves(self, button):
        """Checks the page that `button` leads to, which would move on to another site at once."""

        def stay(route):
            reply = route.fetch()
            route.fulfill(response=reply, body=re.sub("<meta http-equiv[^>]*>", "", reply.text()))

        self.page.route(re.compile("/settings/link$|/connections/new"), stay, times=1)
        self.press(button)
        self.check()

    def follow_links(self):
        """Checks one page for each form of address that has not been seen."""
        while self.links:
            link = self.links.pop(0) or ""
            is_new = ID.sub("", link) not in {ID.sub("", it) for it in self.paths}
            if link and is_new and not NOT_PAGES.fullmatch(link):
                self.paths.add(link)
                self.check(link)


def routes():
    """The pattern of each address in src/web that can be opened."""
    for file in (ROOT / "src/web").rglob("*.rs"):
        source = file.read_text()
        for name, text in re.findall(r'const (\w+): &str = "(/.*)";', source):
            source = re.sub(rf"\.route\(\s*{name},", f'.route("{text}",', source)
        yield from re.findall(r'\.route\(\s*"([^"]+)",\s*get\(', source)


def titles():
    """Each template that is a page, and a regular expression for its title."""
    for file in (ROOT / "templates").rglob("*.html"):
        if title := re.search(r"{% block title %}(.+?){% endblock %}", file.read_text()):
            words = re.split(r"{%.*%}|{{.*?}}", title[1])
            if file.parent.name != "layouts":
                yield file.name, ".*".join(map(re.escape, words))


def set_up(tour, server):
    tour.check(re.search(r"/setup\?t=\w+", server.log())[0])
    tour.page.get_by_label("Email").fill(OWNER)
    tour.page.get_by_label("Password").fill(PASSWORD)
    tour.press("Create account")
    tour.check()
    server.token = server.cli("person", "token", OWNER).strip()
    server.cli("person", "add", KIM, "--password-stdin", stdin=f"{PASSWORD}\n")
    server.api("POST", "/v1/groups", {"name": "finance", "members": [OWNER, KIM]})
    server.api("POST", "/v1/channels", {"type": "webhook", "url": f"{server.url}/{LONG}"})
    tour.check("/pending")
    tour.check("/settings/devices")
    tour.press("Add a passkey")


def cards(tour, server, agent):
    """Each kind of card, open and ended, with long words where an agent can put them."""

    def named(tool, **more):
        return {"type": "tool", "matcher": "exact", "pattern": tool} | more

    def tool(name, **more):
        return {"kind": "tool", "tool": name, "args": {"order": 1042}} | more

    voted = named("pay", approval={"by": ["group:finance"], "quorum": 2})
    own = named("move", approval={"by": ["user"]})
    rules = {"escalate": [voted, own, named("deploy", approval={"passkey": True})]}
    rules |= {"deny": [named(LONG)], "allow": [named("ping", budget={"per": "day", "calls": 5})]}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", rules)
    server.api("PUT", f"/v1/agents/{agent.id}/callback", {"url": f"{server.url}/{LONG}"})

    vendor = {"vendor": "desk", "name": "Desk", "hosts": ["127.0.0.1"], "base_url": server.url}
    vendor["auth"] = {"scheme": "bearer"}
    server.api("POST", "/v1/connections", vendor | {"credential": {"secret": "a-key-of-desk"}})
    acquire = agent.calls(kind="acquire", connection="desk")["ask"]
    tour.check(acquire["url"])
    server.answer(acquire["id"])
    ticket = json.loads((ROOT / "src/cli/demo/create_ticket.json").read_text())
    server.api("PUT", "/v1/tools/desk__ticket", ticket, key=agent.key)
    run = {"args": {"title": "Lost"}, "wait": 0}
    tour.check(server.api("POST", "/v1/tools/desk__ticket/run", run, key=agent.key)["ask"]["url"])

    nested = {LONG: [{"old_string": LONG, "new_string": f"{LONG}\n"}], "long": LONG * 20}
    samples = [it["call"] for it in json.loads((ROOT / "src/cli/demo/asks.json").read_text())]
    calls = [
        vendor | {"kind": "connect", "vendor": "shop"},
        {"kind": "credential", "connection": "desk", "reason": LONG},
        {"kind": "mcp_server", "server": LONG, "config": nested},
        {"kind": "shell", "command": f"make {LONG}", "cwd": f"/{LONG}", "editable": True},
        {"kind": "question", "question": LONG, "choices": [LONG, "b"]},
        tool(f"{LONG}2", args=nested, session=LONG, description=LONG),
        tool("pay"),
        tool("deploy"),
        next(it for it in samples if "form" in it),
        next(it for it in samples if it.get("tool") == "Edit"),
        next(it for it in samples if it.get("tool") == "refund_order"),
    ]
    for call in calls:
        tour.check(agent.calls(**call)["ask"]["url"])
    tour.press("Decline")
    tour.check()
    standing = agent.calls(**tool("note"))["ask"]["id"]
    server.answer(standing, scope="always", note=LONG)
    tour.check(f"/pending/{standing}")
    agent.calls(**tool("note"))

    ask = agent.calls(**tool("move", user="ann"))["ask"]["id"]
    agent.calls(**tool("move", user="ann", args={}))
    key = server.api("POST", f"/v1/agents/{agent.id}/keys", {"name": "backend", "role": "vouch"})
    link = server.api("POST", "/v1/user-passes", {"user": "ann"}, key=key["key"])["url"]
    for address in [link, f"{link}/{ask}"]:
        tour.check(address)


def inbox(tour, server, agent):
    page = tour.page
    agent.calls(kind="shell", command="make")
    tour.check("/pending?group=agent")
    tour.check(f"/pending?ask={server.open_asks()[0]['id']}")
    for keys, dialog in [("?", "#keys"), ("* Shift+A", "#review")]:
        for key in keys.split():
            page.keyboard.press(key)
        expect(page.locator(dialog)).to_be_visible()
        tour.check()
        page.keyboard.press("Escape")
    # Without its script, the inbox leads to a page of its own for reading several calls.
    page.route(re.compile("inbox.js"), lambda route: route.abort(), times=1)
    page.goto(f"{tour.url}/pending")
    page.locator("[name=all]").check()
    tour.press("Approve selected")
    tour.check()


def forms(tour, server, agent):
    """The pages that only a form leads to."""
    page = tour.page
    page.goto(f"{tour.url}/settings/devices")
    tour.press("Add a phone")
    pairing = page.locator(".pairing pre").inner_text()
    tour.check()
    tour.check(pairing)

    page.goto(f"{tour.url}/agents/{agent.id}/rules?q=deploy")
    tour.press("Remove")
    tour.check()
    page.goto(f"{tour.url}/agents/{agent.id}/rules?q=ping")
    tour.press("Edit")
    page.get_by_label("Most calls", exact=True).fill("many")
    tour.press("Save this rule")
    tour.check()
    page.goto(f"{tour.url}/agents/{agent.id}/connect")
    page.get_by_label("Python").check()
    tour.press("Fill in a new key")
    tour.check()

    tour.check("/settings/channels")
    tour.press("Link Telegram")
    tour.check()
    page.goto(f"{tour.url}/settings/account")
    tour.check_before_it_leaves("Link my account")
    tour.check("/connections/new?scheme=oauth2")
    typed = {"name": "Shop", "username": "askfirst", "secret": "a-key-of-shop"}
    for name in ["base_url", "authorize_url", "token_url"]:
        typed[name] = server.url
    for name, text in typed.items():
        page.fill(f"[name={name}]", text)
    tour.check_before_it_leaves("Connect")

    machine = urllib.parse.urlencode({"machine_name": LONG, "machine_id": "m" * 32})
    with DIRECT.open(f"{server.url}/device/code", f"{machine}&offer_coding=on".encode()) as reply:
        code = json.load(reply)["user_code"]
    tour.check("/device")
    page.get_by_label("Code").fill(code)
    for button in ["Continue", "Allow this machine"]:
        tour.press(button)
        tour.check()


@pytest.fixture
def telegram():
    with Telegram() as service:
        yield service


def test_every_page_is_accessible_and_fits_a_phone_with_large_text(company, telegram, browser):
    server = company[0]
    # Passkeys need a host name, and the page for a forgotten password needs a mail server's.
    url = f"http://localhost:{server.port}"
    server.flags += ["--public-url", url, "--allow-private-host", "127.0.0.1"]
    server.env |= telegram.env() | {"ASKFIRST_SMTP_URL": f"smtp://127.0.0.1:{free_port()}"}
    server.env["ASKFIRST_MAIL_FROM"] = "askfirst@example.org"
    server.start()
    with browser.new_context() as context:
        context.add_init_script(path=NODE_MODULES / "axe-core/axe.min.js")
        tour = Tour(context.new_page(), url)
        add_authenticator(tour.page)
        set_up(tour, server)
        agent = server.agent(LONG)
        for step in [cards, inbox, forms]:
            step(tour, server, agent)
        invitation = server.api("POST", "/v1/people", {"email": f"{LONG}@example.org"})["url"]
        kim = server.api("GET", f"/v1/people/{KIM}")["id"]
        tabs = [f"/agents/{agent.id}{it}" for it in ["", "/rules", "/settings", "/rules/history"]]
        groups = ["/settings/groups?group=finance", "/settings/groups/delete?name=finance"]
        for address in [*tabs, f"/settings/people/{kim}", "/settings/groups", *groups, "/nowhere"]:
            tour.check(address)
        tour.follow_links()
        server.api("PATCH", "/v1/settings", {"paused": True})
        for address in [
            "/settings/safety",
            "/settings/pause",
            f"/agents/{agent.id}/approvals/withdraw",
            "/settings/channels/chat/telegram/unlink",
        ]:
            tour.check(address)
        context.clear_cookies()
        for address in ["/forgot", invitation, "/login"]:
            tour.check(address)
        sign_in(tour.page, OWNER, "a wrong guess")
        expect(tour.page.get_by_role("alert")).to_be_visible()
        tour.check()
        assert tour.faults == {}, json.dumps(tour.faults, indent=1, ensure_ascii=False)

        def is_among(pattern, seen):
            return any(re.fullmatch(pattern, it) for it in seen)

        pages = [it for it in routes() if not NOT_PAGES.fullmatch(it)]
        missed = [it for it in pages if not is_among(re.sub("{.*?}", "[^/]+", it), tour.paths)]
        missed += [name for name, title in titles() if not is_among(title, tour.titles)]
        assert (missed, len(pages) > 30) == ([], True)

        tour.page.evaluate("""document.querySelector("main").append(
            Object.assign(document.createElement("input"), { style: "width: 400px" }))""")
        tour.check()
        assert {it.split(": ")[-1] for it in tour.faults} == {"label", "too wide"}
