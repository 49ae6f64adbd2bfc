"""Follows the README and each guide, with their blocks as they are written and in their order.

A story says what the reader does between the blocks. It fails if it leaves a block over.
"""

import json
import os
import re
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest
from chat_services import Slack, Telegram
from conftest import oidc_provider
from manual import GUIDES, README, blocks
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from packages import run_async
from private_ca import PrivateCA
from reader import NOT_RUN, Reader
from server import (
    OIDC_SECRET,
    OWNER,
    PASSWORD,
    eventually,
    free_port,
    fresh_database,
    listens,
    sign_in,
)
from test_deployment import nginx
from test_setup import TAILSCALE, Laptop

PAGES = [README, *sorted(GUIDES.glob("*.md"))]
SET_UP_LINK = r"http\S+/setup\?t=\S+(?=\n)"
EDITED = {"order": 1042, "cents": 700}
# Each harness's settings, its event before a tool, and its name for the shell.
HOOKS = {
    "gemini": (".gemini/settings.json", "BeforeTool", "run_shell_command"),
    "claude-code": (".claude/settings.json", "PreToolUse", "Bash"),
}


@pytest.fixture
def reader(tmp_path, phone):
    it = Reader(Laptop(tmp_path.resolve() / "home"), phone)
    (it.home / ".gemini").mkdir()
    yield it
    it.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def submit(reader, page_address, form_address):
    """Sends the form of this address, wherever its page shows it."""
    reader.page.goto(reader.server.url + page_address)
    with reader.page.expect_navigation():
        form = reader.page.locator(f"form[method=post][action$='{form_address}']").first
        form.evaluate("it => it.requestSubmit(it.querySelector('button'))")


def make_account(reader, link):
    reader.page.goto(link)
    reader.page.fill("[name=email]", OWNER)
    reader.page.fill("[name=password]", PASSWORD)
    with reader.page.expect_navigation():
        press(reader.page, "Create account")
    reader.server.token = reader.server.cli("person", "token", OWNER).strip()


def set_up(reader, job=None):
    job = job or reader.start("askfirst setup")
    if not reader.server.token:
        make_account(reader, job.prints(SET_UP_LINK)[0])
        press(reader.page, "Allow this machine")
    return job.ends()


def make_agent(reader):
    agent = reader.server.agent()
    reader.fill_in({"afk_…": agent.key})
    return agent


def set_callback(reader, agent):
    url = reader.filled("http://127.0.0.1:9000/askfirst")
    made = reader.server.api("PUT", f"/v1/agents/{agent.id}/callback", {"url": url})
    reader.fill_in({"whsec_…": made["secret"]})


def approve(reader, **fields):
    reader.server.answer(reader.server.next_ask()["id"], **fields)


def status(job):
    return job.replies()[0]["status"]


def hook_asks_and_obeys(reader, harness="gemini"):
    """Runs the installed hook as its harness would."""
    file, event, tool = HOOKS[harness]
    command = json.loads((reader.home / file).read_text())["hooks"][event][0]["hooks"][0]["command"]
    call = {"hook_event_name": event, "session_id": "one", "cwd": str(reader.source)}
    call |= {"tool_name": tool, "tool_input": {"command": "touch ~/hello.txt"}}
    hook = reader.execute(command, json.dumps(call))
    eventually("it asks", lambda: reader.server.open_asks() or hook.process.poll() is not None)
    assert hook.process.poll() is None, hook.log.read_text()
    approve(reader)
    hook.ends().prints('"allow"')


def readme(reader):
    reader.fill_in({"cargo run --": "askfirst"})
    serving = reader.start("askfirst serve")
    make_account(reader, serving.prints(SET_UP_LINK)[0])
    reader.env["ASKFIRST_KEY"] = re.search(r"afk_\w+", reader.page.content())[0]
    assert status(reader.start("curl")) == "awaiting_approval"
    approve(reader)
    assert status(reader.again()) == "approved"

    del reader.env["ASKFIRST_KEY"]
    (reader.home / ".shell").unlink()
    serving.stop()
    setup = reader.start("askfirst setup")
    link, code = setup.prints(r"open\n +(\S+)\nand type the code\n +(\S+)\n").groups()
    reader.page.goto(link)
    sign_in(reader.page)
    reader.page.fill("[name=code]", code)
    press(reader.page, "Continue")
    press(reader.page, "Allow this machine")
    setup.ends()


def coding_agent(reader):
    (reader.home / ".claude").mkdir()
    reader.sees(set_up(reader))
    hook_asks_and_obeys(reader)
    reader.start_from_sentence("askfirst status").ends().prints("Claude Code relays")
    reader.start_from_sentence("askfirst hook install gemini").ends().prints("asks as the agent")
    reader.run("hook install")
    hook_asks_and_obeys(reader, "claude-code")


def phone(reader):
    follow(reader, GUIDES / "coding-agent.md")
    reader.open(GUIDES / "phone.md")
    set_up(reader)
    reader.laptop.provide("tailscale", TAILSCALE)
    reader.sees(reader.run("--tailscale"))

    submit(reader, "/settings/devices", "/settings/devices/pair")
    # Nothing here is at the tailnet's address, so the phone goes where Tailscale would send it.
    pairing = re.search(r"https://[\w.]+\.ts\.net(/pair\S+)", reader.page.inner_text("body"))[1]
    reader.page.context.clear_cookies()
    submit(reader, pairing, "/pair")
    command = reader.start("askfirst run")
    reader.page.goto(reader.server.url + command.prints(r"\.ts\.net(/pending/\S+)\n")[1])
    press(reader.page, "Approve once")
    command.ends()
    assert (reader.source / "hello.txt").exists()
    hook_asks_and_obeys(reader, "claude-code")

    with_a_proxy = "askfirst service install --public-url https://approve.example.org"
    reader.start_from_sentence(with_a_proxy).ends()
    hook_asks_and_obeys(reader, "claude-code")


def chat(reader):
    with Telegram() as telegram, Slack() as slack:
        addresses = (telegram.env() | slack.env()).items()
        reader.env |= {name: value for name, value in addresses if name.endswith("_URL")}
        reader.fill_in({"123456:…": Telegram.TOKEN})
        reader.fill_in({"xapp-…": Slack.APP_TOKEN, "xoxb-…": Slack.BOT_TOKEN})
        set_up(reader)
        reader.run("TELEGRAM")
        assert json.loads(reader.take("json"))["settings"]["socket_mode_enabled"]
        reader.run("SLACK")
        users = {it: it.user("olive") for it in (telegram, slack)}
        for service, user in users.items():
            service.link(reader.page, reader.server, user)

        for service, user in users.items():
            command = reader.start("askfirst run") if service is telegram else reader.again()
            message = service.message(reader.server.next_ask())
            service.press(message, "Approve once", user)
            command.ends()
            message.comes_to_say(f"{OWNER} approved it")


def refunds_when_woken(reader, example, **answer):
    eventually("it listens", lambda: listens(reader.app_port) or example.process.poll() is not None)
    reader.start_from_sentence("curl -X POST http://127.0.0.1:9000/refund").ends()
    approve(reader, **answer)
    example.prints("Refunded")


def your_own_code(reader):
    set_up(reader)
    command = reader.start("askfirst run")
    reader.sees(command)
    approve(reader)
    command.ends()
    assert (reader.source / "released").exists()

    agent = make_agent(reader)
    reader.run("export")
    reader.run("pip install")
    reader.save("python", "refund.py")
    program = reader.start_from_sentence("python refund.py")
    program.prints("/pending/")
    approve(reader, args=EDITED)
    program.ends().prints("Refunding 700 cents")

    reader.run("npm pack")
    [packed] = re.findall(r"`(\S+\.tgz)`", reader.file.read_text())
    with tarfile.open(reader.source / packed) as tarball:
        tarball.extractall(reader.source / "node_modules", filter="data")
    (reader.source / "node_modules/package").rename(reader.source / "node_modules/askfirst")
    reader.save("ts", "refund.mts")
    program = reader.start_from_sentence("npx tsx refund.mts")
    program.prints("/pending/")
    approve(reader)
    program.ends().prints("Refunding 5990 cents")

    reader.run("ALLOW_PRIVATE_HOST")
    set_callback(reader, agent)
    example = reader.start("examples/refund.py")
    refunds_when_woken(reader, example)
    reader.sees(example)
    reader.reads_lines_of("sdk/python/examples/refund.py")

    [asked] = reader.start("curl").replies()
    reader.fill_in({"01a56a3c…": asked["ask"]["id"]})
    waiting = reader.start("ask_id")
    approve(reader)
    assert status(waiting) == "approved"


def frameworks(reader):
    set_up(reader)
    reader.run("ALLOW_PRIVATE_HOST")
    set_callback(reader, make_agent(reader))
    reader.run("export")
    examples = []
    for file in [
        "python/examples/langgraph_refund.py",
        "python/examples/openai_agents_refund.py",
        "typescript/examples/ai-refund.ts",
    ]:
        examples.append(reader.start(os.path.basename(file)))
        reader.reads_lines_of(f"sdk/{file}")
        refunds_when_woken(reader, examples[-1], args=EDITED)
        examples[-1].prints("The model was told")
        examples[-1].stop()
        eventually("it has stopped", lambda: not listens(reader.app_port))
    reader.sees(*examples)


def your_product(reader):
    set_up(reader)
    server, agent = reader.server, make_agent(reader)
    rule = {"type": "tool", "matcher": "exact", "pattern": "refund", "approval": {"by": ["user"]}}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", {"escalate": [rule]})
    vouching = server.api("POST", f"/v1/agents/{agent.id}/keys", {"name": "shop", "role": "vouch"})
    reader.fill_in({"afv_…": vouching["key"]})
    reader.run("export")

    asked, user_pass = reader.start("user-passes").replies()
    assert asked["status"] == "awaiting_approval"
    reader.page.context.clear_cookies()
    reader.page.goto(user_pass["url"])
    with reader.page.expect_navigation():
        reader.page.get_by_role("button", name="Approve").click()
    [approved] = reader.start("/v1/asks").replies()
    assert approved["decided_by"]["user"] == "acme:ann" and approved["receipt"]

    example = "sdk/typescript/examples/support-chat"
    reader.reads_lines_of(f"{example}/payments.ts")
    reader.env["PAYMENTS_PORT"] = str(free_port())
    reader.sees(reader.start("run example"))
    reader.reads_lines_of(f"{example}/shop.ts")
    reader.reads_lines_of(f"{example}/page.tsx")


def call_tool(reader, settings, name, arguments):
    """Makes one call, as a client that has these settings would."""
    [entry] = json.loads(settings)["mcpServers"].values()

    async def call():
        async with httpx2.AsyncClient(headers=entry.get("headers"), trust_env=False) as http:
            if "url" in entry:
                server = streamable_http_client(entry["url"], http_client=http)
            else:
                server = StdioServerParameters(**entry, env=reader.env)
            async with Client(server, read_timeout_seconds=90) as client:
                return await client.call_tool(name, arguments)

    return run_async(call())


def mcp(reader):
    set_up(reader)
    make_agent(reader)
    email = {"tool": "send_email", "args": {"to": "team@example.org"}}
    for settings in [reader.take("json"), reader.take("json")]:
        waiting = call_tool(reader, settings, "ask_approval", email)
        assert reader.server.next_ask()["url"] in waiting.content[0].text
        approve(reader)
        approved = call_tool(reader, settings, "ask_approval", email)
        assert approved.structured_content["status"] == "approved"

    reader.fill_in({"/srv/notes": str(reader.source)})
    note = {"path": str(reader.source / "note.txt"), "content": "Hello"}
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(call_tool, reader, reader.take("json"), "write_file", note)
        approve(reader, trust_read_only=True)
        approve(reader)
        assert not writing.result().is_error
    assert (reader.source / "note.txt").read_text() == "Hello"


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers["Authorization"], body))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_GET


def vendors(reader):
    reader.env["ASKFIRST_ALLOW_PRIVATE_HOST"] = "127.0.0.1"
    set_up(reader)
    make_agent(reader)
    reader.run("export")
    with HTTPServer(("127.0.0.1", 0), GitHub) as github:
        github.seen, host = [], f"127.0.0.1:{github.server_port}"
        threading.Thread(target=github.serve_forever, daemon=True).start()
        reader.fill_in({"https://api.github.com": f"http://{host}", "api.github.com": host})
        reader.fill_in({"OWNER/REPO": "acme/shop"})

        reader.save("json", "vendor.json")
        assert status(reader.start("vendor.json")) == "awaiting_approval"
        approve(reader, credential={"secret": "a-token"})
        assert status(reader.start("acquire")) == "awaiting_approval"
        approve(reader)
        reader.run("dry-run")
        reader.run("PUT")
        assert status(reader.start("/run")) == "awaiting_approval"
        approve(reader)
        assert reader.again().replies()[0]["result"]["status"] == 200
        github.shutdown()
    assert github.seen == [
        ("GET", "/user", "Bearer a-token", b""),
        ("POST", "/repos/acme/shop/issues", "Bearer a-token", b'{"title":"Hello"}'),
    ]
    for _vendor in ["slack", "notion", "stripe", "google"]:
        reader.leaves_to("json", "tests/it/connections/guide.rs")


def team(reader):
    """test_team.py takes a team through the console's screens."""
    set_up(reader)
    reader.fill_in({"admin@example.org": OWNER})
    reader.run("person password", typed="a new long password\n")
    reader.page.goto(f"{reader.server.url}/pending")
    sign_in(reader.page, password="a new long password")
    reader.page.wait_for_url("**/pending")


def single_sign_on(reader):
    page, url = reader.page, reader.server.url

    def choose(*links):
        for name in links:
            page.get_by_role("link", name=name, exact=True).click()

    def sign_in_as(account):
        page.context.clear_cookies()
        page.goto(f"{url}/pending")
        choose("Sign in with Example ID", account)
        page.wait_for_url("**/pending")

    set_up(reader)
    with oidc_provider(url) as (issuer, _):
        reader.fill_in({"https://id.example.org": issuer, "…": OIDC_SECRET})
        reader.fill_in({"admin@example.org": OWNER})
        reader.run("OIDC_ISSUER")
        submit(reader, "/settings/account", "/settings/link")
        choose("owner")
        page.get_by_text("Your account is linked").first.wait_for()
        sign_in_as("kim")
        reader.run("NO_PASSWORDS")
        sign_in_as("owner")

    page.context.clear_cookies()
    page.goto(reader.run("person sign-in").prints(r"http\S+")[0])
    assert page.locator("[type=password]").count() == 0
    with page.expect_navigation():
        press(page, "Sign in")
    page.goto(f"{url}/pending")
    assert page.url == f"{url}/pending"


def production(reader):
    port, ca = free_port(), PrivateCA(reader.home / "ca")
    public_url = f"https://127.0.0.1:{port}/approve"
    reader.env |= ca.env()
    reader.fill_in({"https://example.org/approve": public_url})
    reader.fill_in({"/var/lib/askfirst": str(reader.server.data_dir)})
    serving = reader.start("askfirst serve")
    reader.sees(serving)

    browser = reader.page.context.browser
    with (
        nginx(reader.take("nginx"), port, ca, reader.home),
        browser.new_context(ignore_https_errors=True) as context,
    ):
        reader.page = context.new_page()
        make_account(reader, serving.prints(SET_UP_LINK)[0])
        reader.sees(reader.run("askfirst doctor"))
    serving.stop()

    with fresh_database() as database:
        written = re.search(r"postgres://[^']+", reader.file.read_text())[0]
        reader.fill_in({written: database, "…": "a-secret-of-at-least-32-characters"})
        replica = reader.start("--database-url")
        replica.prints(SET_UP_LINK)
        replica.stop()
    reader.leaves_to("ini", "tests/faults/deployments.rs")
    reader.run("docker compose")


def backup(reader):
    def resume():
        reader.page.goto(f"{reader.server.url}/pending")
        sign_in(reader.page)
        reader.page.wait_for_url("**/pending")
        submit(reader, "/settings/pause", "/settings/pause")

    set_up(reader, reader.start_from_sentence("askfirst setup"))
    reader.server.agent("before")
    reader.run("askfirst backup")
    reader.server.agent("after")
    reader.sees(reader.run("askfirst restore"))
    resume()
    names = [it["name"] for it in reader.server.api("GET", "/v1/agents")["agents"]]
    assert "before" in names and "after" not in names

    reader.execute("systemctl --user stop askfirst").ends()
    reader.run("--in-place")
    reader.execute("askfirst service install; askfirst status").ends().prints("is paused")
    resume()


STORIES = [
    readme,
    backup,
    chat,
    coding_agent,
    frameworks,
    mcp,
    phone,
    production,
    single_sign_on,
    team,
    vendors,
    your_own_code,
    your_product,
]


def follow(reader, file):
    stories = {it.__name__: it for it in STORIES}
    reader.open(file)
    stories[file.stem.lower().replace("-", "_")](reader)
    reader.finish()


# The phone's story begins by following the coding agent's guide.
@pytest.mark.parametrize(
    "file", [it for it in PAGES if it.stem != "coding-agent"], ids=lambda it: it.stem
)
def test_a_newcomer_follows_it_from_top_to_bottom_and_no_hook_breaks(reader, file):
    follow(reader, file)
    if file.stem != "production":
        hook_asks_and_obeys(reader)


def test_each_line_that_is_not_run_is_still_in_a_guide():
    written = "\n".join(block.text for page in PAGES for block in blocks(page))
    assert [it for it in NOT_RUN if it not in written] == []
