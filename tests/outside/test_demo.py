"""`askfirst demo`, with the answers that its story hopes for and with all others."""

import re
import shlex
import subprocess

import pytest
from playwright.sync_api import expect
from server import BINARY, clean_env, eventually, sign_in

KEY = r"The key for Sample Helpdesk is (\S+)"


class Demo:
    def __init__(self, output, page):
        self.output, self.page = output, page
        self.url = self.printed(r"Sign in: +(\S+)/login")
        page.goto(f"{self.url}/login")
        sign_in(page, self.printed(r"Email: +(\S+)"), self.printed(r"Password: +(\S+)"))
        self.see("Pending actions")

    def printed(self, pattern, times=1):
        def found():
            return re.findall(pattern, self.output.read_text())[times - 1 : times]

        return eventually(f"{pattern} is printed", found)[0]

    def ask(self, wish, times=1):
        """The path of the card that is announced for `wish`."""
        return self.printed(rf"asks to {wish}.*:\s+\S+(/pending/[\w-]+)", times)

    def see(self, text):
        expect(self.page.locator("main")).to_contain_text(text, timeout=60_000)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def answer(self, wish, button, secret=None):
        self.page.goto(self.url + self.ask(wish))
        if secret:
            self.page.fill("[name=secret]", f" {secret} ")
        self.press(button)
        self.see("Done")

    def post(self, path, **fields):
        csrf = self.page.locator("[name=csrf]").first.input_value()
        reply = self.page.request.post(self.url + path, form=fields | {"csrf": csrf})
        assert reply.ok, reply.text()

    def agent(self, name):
        self.page.goto(f"{self.url}/agents")
        return self.page.locator("main a", has_text=name).first.get_attribute("href")


@pytest.fixture
def demo(tmp_path, phone):
    output, temporary = tmp_path / "output", tmp_path / "temporary"
    temporary.mkdir()
    command = [BINARY, "demo", "--listen", "127.0.0.1:0"]
    with output.open("w") as file:
        process = subprocess.Popen(command, env=clean_env(TMPDIR=str(temporary)), stdout=file)
    try:
        yield Demo(output, phone)
        assert process.poll() is None
    finally:
        process.terminate()
        status = process.wait()
    assert (status, list(temporary.iterdir())) == (0, [])


def test_the_demo_shows_votes_a_pass_a_receipt_and_a_connections_whole_life(demo, browser):
    page = demo.page
    expect(page.locator(".asks li")).to_have_count(11)
    expect(page.get_by_role("link", name="only for its user")).to_be_visible()
    demo.answer("run pay_invoice", "Vote to approve")
    demo.see("sam@example.org and demo@example.org approved it")
    with browser.new_context() as customers:
        card = customers.new_page()
        card.goto(demo.printed(r"no account at (\S+)"))
        card.get_by_role("button", name="Approve").click()
        expect(card.get_by_role("status")).to_contain_text("Approved")

    demo.answer("connect Sample Helpdesk", "Connect", demo.printed(KEY))
    demo.answer("acquire a tool against Sample Helpdesk", "Approve")
    demo.answer("run helpdesk__create_ticket", "Always approve")
    demo.printed('HTTP 201 {"id":1,')
    demo.answer("re-enter the credential", "Save credential", demo.printed(KEY, 2))
    demo.printed('HTTP 201 {"id":2,')

    page.goto(f"{demo.url}/connections")
    for link in ["Tools", "helpdesk__create_ticket", "Sample Helpdesk"]:
        page.get_by_role("link", name=link, exact=True).click()
    demo.press("Revoke")
    demo.press("Yes, revoke")
    demo.printed("After Revoke, helpdesk__create_ticket no longer runs")

    demo.printed(r"run change_address, and is told: Approved")
    assert "sam@example.org" in demo.printed(r'receipt says: (.*"pay_invoice".*)')
    verify = shlex.split(demo.printed(r"askfirst (record verify .*)"))
    said = subprocess.run([BINARY, *verify], env=clean_env(), capture_output=True, text=True)
    assert said.returncode == 0, said


def test_the_demo_goes_on_after_any_answer(demo):
    def answer(wish, times=1, **fields):
        demo.post(f"{demo.ask(wish, times)}/answer", **fields)

    answer("run refund_order", decision="decline")
    demo.post(f"{demo.ask('run refund_order')}/undo")
    answer("run refund_order", decision="approve", **{"args.1": "49.90"})
    answer("run send_email", decision="approve", seconds="1")
    answer("run close_account", always="decline")
    answer("connect", decision="decline")
    demo.ask("connect", 2)

    demo.post("/settings/pause")
    answer("connect", 2, decision="approve", secret="mistyped")
    demo.post(f"{demo.ask('connect', 2)}/undo")
    answer("connect", 2, decision="approve", secret=demo.printed(KEY))
    demo.post("/settings/pause", resume="on")

    demo.post(f"{demo.agent('coding-agent')}/delete")
    demo.printed("coding-agent has been deleted")

    answer("acquire", decision="approve")
    answer("run helpdesk__create_ticket", always="decline")
    demo.printed("take that no back")
    demo.post(f"{demo.ask('run helpdesk__create_ticket')}/withdraw")
    demo.ask("run helpdesk__create_ticket", 2)

    demo.page.goto(f"{demo.url}/connections")
    demo.post(demo.page.locator(".row-link").get_attribute("href") + "/revoke")
    answer("connect", 3, decision="approve", secret=demo.printed(KEY))
    demo.ask("acquire", 2)
    demo.post(f"{demo.agent('demo-agent')}/delete")
    demo.printed("demo-agent has been deleted")

    assert "49.90" in demo.printed("receipt says: (.*)")
    demo.printed("run send_email, and is told: .*not picked up in time")
    demo.printed("run close_account, and is told: Permission denied")
    assert demo.output.read_text().count("has been deleted") == 2
