"""Connections in a real browser: a real OAuth server, and a marker secret."""

import base64
import json
import shutil
import subprocess
import tempfile
import threading
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harnesses import Gemini, running
from playwright.sync_api import expect
from server import BINARY, DIRECT, NODE_MODULES, eventually, sign_in

MARKER = "marker/7c41+e09b"
SPELLINGS = [
    MARKER,
    urllib.parse.quote(MARKER, safe=""),
    base64.b64encode(MARKER.encode()).decode()[:20],
    base64.b64encode(f"me:{MARKER}".encode()).decode()[4:24],
    MARKER.encode().hex(),
]

expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def see(page, text):
    expect(page.locator("main")).to_contain_text(text)


def equip(server, agent, vendor, method, path):
    """Acquires the vendor and publishes one tool. Gives a function that runs it."""
    call = {"kind": "acquire", "connection": vendor}
    server.answer(agent.calls(**call)["ask"]["id"])
    request = {"method": method, "path": path}
    tool = {"description": "Says who", "input_schema": {"type": "object"}, "request": request}
    server.api("PUT", f"/v1/tools/{vendor}__it", tool, key=agent.key)
    return lambda: server.api("POST", f"/v1/tools/{vendor}__it/run", {"wait": 0}, key=agent.key)


def stored(server):
    """Every byte of the database, as text."""
    if url := server.env.get("ASKFIRST_DATABASE_URL"):
        return subprocess.run(["pg_dump", url], capture_output=True, text=True, check=True).stdout
    return "".join(file.read_text("latin-1") for file in server.data_dir.glob("askfirst.db*"))


class OAuthVendor:
    def __init__(self, url):
        self.url = url

    def ask(self, what):
        with DIRECT.open(f"{self.url}/test/{what}", timeout=60) as response:
            return json.load(response)

    def proposal(self, **auth):
        return {
            "kind": "connect",
            "vendor": "acme",
            "name": "Acme",
            "hosts": ["127.0.0.1"],
            "base_url": f"{self.url}/api",
            "auth": {"token_url": f"{self.url}/token", "client_id": "askfirst"} | auth,
        }


@pytest.fixture
def oauth_vendor(server):
    # Imports resolve upwards from a file, so a copy runs beside the installed packages.
    with tempfile.TemporaryDirectory(dir=NODE_MODULES.parent) as directory:
        script = shutil.copy(Path(__file__).with_name("oauth_vendor.mjs"), directory)
        command = ["node", script, f"{server.url}/oauth/callback", MARKER]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = next(line for line in process.stdout if line.startswith("http"))
                yield OAuthVendor(url.strip())
            finally:
                process.kill()


@pytest.mark.parametrize("javascript", [True, False])
def test_oauth_connects_refreshes_once_and_reconnects(server, oauth_vendor, browser, javascript):
    agent = server.agent()
    call = oauth_vendor.proposal(
        scheme="oauth2",
        authorize_url=f"{oauth_vendor.url}/auth",
        scopes=["openid", "offline_access"],
    )
    with browser.new_context(java_script_enabled=javascript) as context:
        page = context.new_page()
        page.goto(agent.calls(**call)["ask"]["url"])
        sign_in(page)
        for choice, result in [("Deny", "Not connected"), ("Allow", "Done")]:
            assert agent.calls(**call)["status"] == "awaiting_approval"
            page.fill("[name=secret]", MARKER)
            press(page, "Connect")
            follow(page, choice)
            see(page, result)
            if choice == "Deny":
                follow(page, "Try again")
        assert agent.calls(**call)["status"] == "approved"

        run = equip(server, agent, "acme", "GET", "/me")
        assert run()["result"]["body"] == {"who": "owner", "sent": "[redacted]"}

        oauth_vendor.ask("cancel-access")
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: run()["result"]["status"], range(8))) == {200}
        assert oauth_vendor.ask("issued")["grants"] == ["authorization_code", "refresh_token"]

        oauth_vendor.ask("cancel-all")
        page.goto(run()["ask"]["url"])
        see(page, "asks to reconnect Acme")
        press(page, "Reconnect")
        follow(page, "Allow")
        see(page, "Done")
        assert run()["result"]["status"] == 200

    kept = stored(server) + server.log()
    assert not [it for it in [MARKER, *oauth_vendor.ask("issued")["tokens"]] if it in kept]


def test_client_credentials_get_a_token_from_a_real_server(server, oauth_vendor):
    agent = server.agent()
    ask = agent.calls(**oauth_vendor.proposal(scheme="client_credentials"))["ask"]
    server.answer(ask["id"], credential={"secret": "mistyped"})
    run = equip(server, agent, "acme", "GET", "/me")
    server.answer(run()["ask"]["id"], credential={"secret": MARKER})
    assert run()["result"]["body"] == {"who": "askfirst", "sent": "[redacted]"}


def test_a_person_adds_and_reconnects_oauth_without_an_agent(server, oauth_vendor, phone):
    phone.goto(f"{server.url}/connections")
    sign_in(phone)
    follow(phone, "Add a connection")
    follow(phone, "OAuth 2")
    for name, value in {
        "name": "Acme CRM",
        "base_url": f"{oauth_vendor.url}/api",
        "authorize_url": f"{oauth_vendor.url}/auth",
        "token_url": f"{oauth_vendor.url}/token",
        "scopes": "openid offline_access",
        "username": "askfirst",
        "secret": MARKER,
    }.items():
        phone.fill(f"main [name={name}]", value)
    for button in ["Connect", "Reconnect"]:
        press(phone, button)
        follow(phone, "Allow")
        see(phone, "Acme CRM is saved")
    assert oauth_vendor.ask("issued")["grants"] == ["authorization_code"] * 2
    assert equip(server, server.agent(), "acme-crm", "GET", "/me")()["result"]["status"] == 200


@pytest.fixture
def echo():
    """A vendor that refuses every request and repeats it. It takes notifications too."""

    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
            heard = f"{self.path} {self.headers} {body}"
            (vendor.notified if self.path == "/hook" else vendor.heard).append(heard)
            self.send_response(200 if self.path == "/hook" else 401)
            self.end_headers()
            self.wfile.write(heard.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as vendor:
        vendor.url, vendor.heard, vendor.notified = f"http://127.0.0.1:{vendor.server_port}", [], []
        threading.Thread(target=vendor.serve_forever, daemon=True).start()
        yield vendor
        vendor.shutdown()


def test_gemini_cli_lists_and_runs_a_tool_whose_schema_holds_a_boolean(server, echo, tmp_path):
    agent = server.agent()
    place = {"hosts": ["127.0.0.1"], "base_url": echo.url, "auth": {"scheme": "none"}}
    server.api("POST", "/v1/connections", {"vendor": "acme", "name": "Acme"} | place)
    server.answer(agent.calls(kind="acquire", connection="acme")["ask"]["id"])
    tool = {
        "description": "Saves anything",
        "input_schema": {"type": "object", "properties": {"x": True}},
        "request": {"method": "POST", "path": "/things", "body": {"x": "{x}"}},
    }
    server.api("PUT", "/v1/tools/acme__save", tool, key=agent.key)

    with running(Gemini, tmp_path) as gemini:
        settings = json.loads((gemini.home / ".gemini/settings.json").read_text())
        env = {"ASKFIRST_URL": server.url, "ASKFIRST_KEY": agent.key}
        settings["mcpServers"] = {"askfirst": {"command": BINARY, "args": ["mcp"], "env": env}}
        gemini.put(".gemini/settings.json", json.dumps(settings))
        gemini.start(("mcp_askfirst_acme__save", {"x": [1]})).finish()
    assert [(it["tool"], it["args"]) for it in server.open_asks()] == [("acme__save", {"x": [1]})]


def events_through_revoke(server):
    headers = {"Authorization": f"Bearer {server.token}", "Last-Event-ID": "0"}
    request = urllib.request.Request(f"{server.url}/v1/events", headers=headers)
    with DIRECT.open(request, timeout=60) as stream:
        for line in stream:
            yield line.decode()
            if b"was revoked" in line:
                return


def test_a_secret_reaches_its_vendor_and_nothing_else(make_server, database_url, echo, phone):
    flags = ["--allow-private-host", "127.0.0.1"]
    server = make_server(*flags, database_url=database_url, env={"ASKFIRST_LOG_LEVEL": "trace"})
    agent = server.start().with_owner().agent()
    server.api("POST", "/v1/channels", {"type": "webhook", "url": f"{echo.url}/hook"})
    phone.goto(f"{server.url}/pending")
    sign_in(phone)
    see(phone, "Pending actions")
    replies, pages = [], []

    for scheme in ["bearer", "header", "query", "basic"]:
        where = {"hosts": ["127.0.0.1"], "base_url": echo.url, "auth": {"scheme": scheme}}
        call = {"kind": "connect", "vendor": scheme, "name": scheme} | where
        phone.goto(f"{server.url}/pending/{agent.calls(**call)['ask']['id']}")
        phone.fill("[name=secret]", MARKER)
        if scheme == "basic":
            phone.fill("[name=username]", "m:e")
            press(phone, "Connect")
            see(phone, "must not hold a colon")
            pages.append(phone.content())
            phone.fill("[name=username]", "me")
            phone.fill("[name=secret]", MARKER)
        press(phone, "Connect")
        see(phone, "Done")
        run = equip(server, agent, scheme, "POST", "/me")
        server.answer(run()["ask"]["id"])
        replies += [agent.calls(**call), run()]
        assert "[redacted]" in replies[-1]["result"]["body"]
        assert any(it in echo.heard[-1] for it in SPELLINGS)

    replies += [server.api("GET", f"/v1/{it}") for it in ["asks", "connections", "tools"]]
    for path in ["pending", "activity", "connections", "toolbox", f"agents/{agent.id}"]:
        phone.goto(f"{server.url}/{path}")
        pages.append(phone.content())
        for link in phone.locator(".row-link").evaluate_all("all => all.map(it => it.href)"):
            pages.append(phone.request.get(link).text())
    database = stored(server)
    server.api("DELETE", "/v1/connections/basic")
    eventually("a refusal is notified", lambda: any("re-enter" in it for it in echo.notified))

    for place, text, sign_of_life in [
        ("replies", json.dumps(replies), "[redacted]"),
        ("pages", "".join(pages), "[redacted]"),
        ("events", "".join(events_through_revoke(server)), "re-enter"),
        ("notifications", "".join(echo.notified), "re-enter"),
        ("log", server.log(), "listening"),
        ("database", database, "[redacted]"),
    ]:
        assert sign_of_life in text, place
        assert not [it for it in SPELLINGS if it in text], place
