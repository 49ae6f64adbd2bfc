"""The pages, in real Chromium."""

import http.client
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from server import OWNER, PASSWORD, clean_env, sign_in

expect.set_options(timeout=60_000)

PREFIX = "/tools/approve"


def refund(amount=50, **more):
    return {"kind": "tool", "tool": "refund", "args": {"amount": amount}} | more


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name)


@pytest.fixture
def open_page(browser):
    """Opens pages in new browsers. A script's error or a blocked asset fails the test."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(url, width=390, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 844}, **options))
        contexts[-1].on("weberror", lambda error: faults.append(error.error))
        contexts[-1].on("console", note)
        page = contexts[-1].new_page()
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def console(server, open_page):
    """Pending actions, with the owner signed in."""
    page = open_page(server.url, width=1200)
    sign_in(page)
    expect(heading(page, "Pending actions")).to_be_visible()
    return page


@pytest.mark.parametrize("javascript", [True, False])
def test_a_link_is_opened_signed_out_and_the_waiting_agent_resumes(server, open_page, javascript):
    agent = server.agent("billing-bot")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.calls, **refund(wait=120))
        link = server.next_ask()["url"]
        page = open_page(link, java_script_enabled=javascript)
        sign_in(page)
        expect(heading(page, "billing-bot asks to run refund")).to_be_visible()
        assert not waiting.done()
        button(page, "Approve once").dblclick()
        assert waiting.result()["status"] == "approved"
    expect(page.get_by_text(f"{OWNER} approved it").first).to_be_visible()
    assert link.split("t=")[1] not in server.log()


def test_a_tab_that_was_opened_for_a_link_closes_on_answering(server, console):
    agent = server.agent()
    link = agent.calls(**refund())["ask"]["url"]
    with console.context.expect_page() as opened:
        console.evaluate("link => { open(link, '_blank', 'noopener') }", link)
    with opened.value.expect_event("close"):
        button(opened.value, "Approve once").click(no_wait_after=True)
    assert agent.calls(**refund())["status"] == "approved"


def test_a_refused_or_lost_answer_keeps_what_was_typed(server, console):
    agent = server.agent()
    console.goto(agent.calls(**refund(editable=True))["ask"]["url"])
    console.get_by_text("Edit the arguments").click()
    console.get_by_text("Edit as JSON").first.click()
    console.fill("[name=args]", "{oops")
    button(console, "Approve once").click()
    expect(console.get_by_role("alert")).to_contain_text("is not JSON")
    expect(console.locator("[name=args]")).to_have_value("{oops")

    console.reload()
    console.get_by_text("Edit the arguments").click()
    console.get_by_role("textbox", name="amount").fill("5")
    expect(button(console, "Always approve")).to_be_disabled()
    server.kill()
    button(console, "Approve once").click()
    expect(console.get_by_role("alert")).to_contain_text("did not reply")
    server.start()
    button(console, "Approve once").click()
    expect(heading(console, "Done")).to_be_visible()
    assert agent.calls(**refund(editable=True))["args"] == {"amount": 5}


@pytest.mark.parametrize("javascript", [True, False])
def test_enter_in_a_field_answers_nothing(server, open_page, javascript):
    agent = server.agent()
    page = open_page(agent.calls(**refund())["ask"]["url"], java_script_enabled=javascript)
    sign_in(page)
    page.get_by_text("Note, time limit").click()
    page.get_by_text("Limit what").click()
    page.fill("[name=note]", "First")
    for field in ["[name=most]", "[name=ask_every_time]", "[name=note]"]:
        page.press(field, "Enter")
    page.locator("[name=note]").press_sequentially("second")
    button(page, "Decline").click()
    expect(heading(page, "Done")).to_be_visible()
    assert agent.calls(**refund())["note"] == "First\nsecond"


def test_a_new_ask_moves_nothing_and_a_notice_offers_it(server, console):
    agent = server.agent()
    first = agent.calls(**refund(1))["ask"]["id"]
    console.reload()
    other_tab = console.context.new_page()
    other_tab.goto(f"{server.url}/agents")
    place = button(console, "Approve once").bounding_box()
    notice = console.get_by_role("link", name="New ask")
    expect(notice).to_be_hidden()

    agent.calls(**refund(2))
    expect(notice).to_be_visible()
    expect(console).to_have_title(re.compile(r"^\(2\) "))
    expect(other_tab.locator(".count")).to_have_text("2")
    server.answer(first, scope="once")
    expect(console.locator(".card.ended")).to_have_count(1)
    assert button(console, "Approve once").bounding_box() == place

    notice.click()
    expect(console.locator(".card .literal")).to_have_text(["2"])


def test_the_last_of_typing_and_choosing_is_the_answer(server, console):
    agent = server.agent()
    call = {"kind": "question", "question": "Which region?", "choices": ["EU", "US"]}
    for types_last, sent in [(False, "US"), (True, "Asia")]:
        console.goto(agent.calls(**call)["ask"]["url"])
        console.fill("[name=answer]", "As")
        console.get_by_label("US", exact=True).check()
        if types_last:
            console.fill("[name=answer]", "Asia")
        button(console, "Send answer").click()
        expect(heading(console, "Done")).to_be_visible()
        assert agent.calls(**call)["answer"] == sent


def test_an_edit_survives_a_new_sign_in(server, console):
    agent = server.agent()
    console.goto(agent.calls(**refund(49, editable=True))["ask"]["url"])
    console.get_by_text("Edit the arguments").click()
    console.get_by_role("textbox", name="amount").fill("5")
    expect(button(console, "Always approve")).to_be_disabled()
    console.context.clear_cookies()
    button(console, "Approve once").click()
    sign_in(console)
    expect(console.get_by_role("alert")).to_contain_text("Nothing was done")
    button(console, "Approve once").click()
    expect(heading(console, "Done")).to_be_visible()
    assert agent.calls(**refund(49, editable=True))["args"] == {"amount": 5}


def test_the_count_comes_back_after_a_restart(server, console):
    agent = server.agent()
    server.kill()
    server.start()
    agent.calls(**refund())
    expect(console.locator(".count")).to_have_text("1")


@pytest.fixture(params=["stripping", "keeping"])
def proxied(request, make_server):
    """A server that people reach only under a path of a reverse proxy."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            if not self.path.startswith(f"{PREFIX}/"):
                strays.append(self.path)
                return self.send_error(404)
            path = self.path.removeprefix(PREFIX) if request.param == "stripping" else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = http.client.HTTPConnection("127.0.0.1", server.port)
            upstream.request(self.command, path, body, dict(self.headers))
            with upstream.getresponse() as reply:
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() not in ("transfer-encoding", "connection"):
                        self.send_header(name, value)
                self.end_headers()
                while chunk := reply.read1():
                    self.wfile.write(chunk)

        do_GET = do_POST = relay

    strays = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy:
        public = f"http://127.0.0.1:{proxy.server_port}{PREFIX}/"
        server = make_server("--public-url", public).start().with_owner()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield server
        proxy.shutdown()
    assert strays == []


def test_everything_works_behind_a_proxy_under_a_path(proxied, open_page):
    agent = proxied.agent()
    page = open_page(agent.calls(**refund())["ask"]["url"])
    sign_in(page)
    expect(page.locator(".card")).to_have_css("border-radius", "14px")
    button(page, "Approve once").click()
    expect(heading(page, "Done")).to_be_visible()
    assert agent.calls(**refund())["status"] == "approved"
    assert {cookie["path"] for cookie in page.context.cookies()} == {PREFIX}

    page.get_by_role("link", name="Pending actions").click()
    expect(page.locator(".count")).to_have_text("0")
    agent.calls(kind="shell", command="make")
    expect(page.locator(".count")).to_have_text("1")


def test_the_first_five_minutes(make_server, open_page):
    server = make_server().start()
    page = open_page(re.search(r"http://\S+/setup\?t=\w+", server.log())[0])
    page.get_by_label("Email").fill(OWNER)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Create account").click()
    curl = page.locator("pre:visible").inner_text()
    page.get_by_text("Claude Code", exact=True).click()
    key = re.search(r"afk_\w+", curl)[0]
    expect(page.locator("pre:visible")).to_contain_text(f"{key} \\ askfirst hook install claude")

    def run_curl():
        env = clean_env(no_proxy="*")
        return json.loads(subprocess.check_output(["sh", "-c", curl], env=env))

    page.goto(run_curl()["ask"]["url"])
    button(page, "Approve once").click()
    expect(page.get_by_text("tell the agent")).to_be_visible()
    assert run_curl()["status"] == "approved"

    server.kill()
    assert server.start().log().count("/setup?t=") == 1


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("Python", [sys.executable, "-"]),
        ("TypeScript", ["node", "--input-type=module"]),
        ("Agent Approval Protocol", [sys.executable, "-"]),
    ],
)
def test_a_snippet_runs_as_it_is_shown(server, console, project, name, program):
    console.get_by_role("link", name="Agents").click()
    console.fill("[name=name]", "new-bot")
    button(console, "Create agent").click()
    source = console.locator("#set-up pre:visible")
    console.get_by_label(name, exact=True).wait_for()
    expect(source).to_have_count(0)
    console.get_by_label(name, exact=True).check()
    with ThreadPoolExecutor() as pool:
        options = {"input": source.text_content(), "text": True, "timeout": 120}
        output = pool.submit(
            subprocess.check_output, program, env=project.env(), cwd=project.path, **options
        )
        server.answer(server.next_ask()["id"])
        assert "Going ahead" in output.result()

    console.reload()
    expect(heading(console, "new-bot")).to_be_visible()
    assert len(server.api("GET", "/v1/agents")["agents"]) == 1
