"""`askfirst setup` in a scratch home, through to an answer on a paired phone; and the packages."""

import json
import os
import plistlib
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from conftest import QUIET_BROWSER, find_program
from harnesses import ClaudeCode, Codex, running
from playwright.sync_api import expect
from server import BINARY, OWNER, PASSWORD, ROOT, eventually, free_port
from test_relay import Desk

TAILSCALE = """#!/bin/sh
echo "$*" >> "$HOME/tailscale.log"
[ "$1" = status ] || exit 0
echo '{"BackendState": "Running", "Self": {"DNSName": "laptop.example.ts.net."}}'
"""
# Chromium has no push service here, so its subscription is made up. The key is a point of P-256.
SUBSCRIPTION = """PushManager.prototype.subscribe = async () => ({ toJSON: () => ({
    endpoint: location.origin + "/no-push-service",
    keys: {
        auth: "BwcHBwcHBwcHBwcHBwcHBw",
        p256dh: "BGsX0fLhLEJH-Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT" +
            "-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU",
    },
}) });"""


class Laptop:
    """A home whose `systemctl` is a stand-in, and whose `tailscale` is not running."""

    def __init__(self, home):
        self.home, self.port = home, free_port()
        self.url = f"http://localhost:{self.port}"
        script = Path(__file__).with_name("fake_systemctl.py")
        self.provide("systemctl", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        self.provide("tailscale", "#!/bin/sh\nexit 1\n")
        self.env = {"HOME": str(home), "PATH": f"{home / 'bin'}:/usr/bin:/bin"}

    def provide(self, name, script):
        program = self.home / "bin" / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(script)
        program.chmod(0o755)

    def start(self, *args, program=BINARY):
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        return subprocess.Popen([program, *args], env=self.env, cwd=self.home, text=True, **pipes)

    def run(self, *args, status=0, program=BINARY):
        process = self.start(*args, program=program)
        printed = process.communicate(timeout=120)[0]
        assert process.returncode == status, printed
        return printed

    def set_up(self, page):
        """One command, one form and one press."""
        with self.start("setup", "--yes", "--port", str(self.port)) as setup:
            try:
                page.goto(next(it for it in setup.stdout if "/setup?t=" in it).strip())
                page.fill("[name=email]", OWNER)
                page.fill("[name=password]", PASSWORD)
                page.get_by_role("button", name="Create account").click()
                page.get_by_role("button", name="Allow this machine").click()
                printed = setup.stdout.read()
                assert setup.wait() == 0, printed
            finally:
                setup.kill()
        return printed


@pytest.fixture
def laptop(tmp_path):
    it = Laptop(tmp_path.resolve() / "home")
    yield it
    subprocess.run([it.home / "bin/systemctl", "--user", "stop"], env=it.env, check=True)


def add_authenticator(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    options = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True}
    options |= {"hasUserVerification": True, "isUserVerified": True}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})


def waiting_link(laptop, conversation):
    def link():
        return re.search(rf"in {conversation}\n +(\S+)", laptop.run("status"))

    return eventually("status shows an ask", link)[1]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_from_a_fresh_home_to_a_prompt_answered_on_a_paired_phone(
    kind, laptop, browser, phone, tmp_path
):
    with (
        running(kind, tmp_path) as harness,
        browser.new_context() as context,
        # A socket's path must be short.
        tempfile.TemporaryDirectory(dir="/tmp") as short,
    ):
        harness.env["NO_PROXY"] += ",localhost"
        (laptop.home / ".claude").mkdir()
        page = context.new_page()
        printed = laptop.set_up(page)
        assert "Its own prompts now reach you" in printed and "Warning" not in printed
        assert "afk_" not in printed and "Telegram" in printed

        page.get_by_role("button", name="Add your phone").click()
        add_authenticator(phone)
        phone.goto(page.locator(".pairing pre").inner_text())
        phone.get_by_role("button", name="Sign in").click()
        phone.get_by_role("button", name="Add a passkey").click()
        expect(phone.get_by_text("The passkey is added")).to_be_visible()
        phone.get_by_role("link", name="Settings", exact=True).click()
        phone.get_by_role("link", name="Account").click()
        phone.get_by_role("button", name="Sign out").click()

        leaving = {"sandbox_permissions": "require_escalated", "justification": "To write."}
        call = harness.shell("touch made", **(leaving if kind is Codex else {}))
        desk = Desk(harness, f"{short}/tmux")
        try:
            desk.start(call)
            phone.goto(waiting_link(laptop, "project: Go."))
            phone.get_by_role("button", name="Use a passkey").click()
            assert not harness.has("made")
            phone.get_by_role("button", name="Approve once").click()
            eventually("the command runs", lambda: harness.has("made"))
            assert "who had 1" in laptop.run("person", "reset-passkeys", OWNER)
        finally:
            print(desk.tmux("capture-pane", "-p"))
            desk.tmux("kill-server")


def test_setup_can_be_run_again_and_undone(laptop, phone):
    settings = laptop.home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text('{\n  "theme": "dark"\n}\n')
    laptop.set_up(phone)
    hooked = settings.read_text()
    assert "already logged in" in laptop.run("setup", "--yes")
    assert (laptop.home / "systemctl.log").read_text().count("restart") == 1
    assert "service is running" in laptop.run("doctor")

    laptop.provide("tailscale", TAILSCALE)
    printed = laptop.run("setup", "--tailscale", "--url", laptop.url)
    assert "https://laptop.example.ts.net/settings/devices" in printed
    assert settings.read_text() == hooked

    laptop.run("setup", "--remove")
    calls = (laptop.home / "tailscale.log").read_text()
    assert f"--bg --https=443 http://127.0.0.1:{laptop.port}" in calls and "443 off" in calls
    assert settings.read_text() == '{\n  "theme": "dark"\n}\n'
    assert not [it for it in (laptop.home / ".config").rglob("*") if it.is_file()]
    assert (laptop.home / ".local/share/askfirst/askfirst.db").exists()
    assert "No service" in laptop.run("service", "status", status=1)


def test_commands_mean_the_services_data_and_its_variables_are_private(laptop):
    laptop.run("service", "install", "--port", str(laptop.port), "--data-dir", "elsewhere")
    variables = laptop.home / ".config/askfirst/server.env"
    assert variables.stat().st_mode & 0o777 == 0o600
    laptop.run("backup", "saved")
    assert not (laptop.home / ".local/share/askfirst").exists()

    variables.write_text("ASKFIRST_DATABASE_URL=sqlite:another.db\n")
    assert "--database-url" in laptop.run("backup", "wrong", status=1)


def test_setup_names_what_is_in_its_way(laptop, server):
    with socket.create_server(("127.0.0.1", laptop.port)):
        assert "in use" in laptop.run("setup", "--port", str(laptop.port), status=1)
    assert "already running" in laptop.run(
        "service", "install", "--port", str(server.port), status=1
    )
    laptop.provide("systemctl", '#!/bin/sh\n[ "$2" = stop ]\n')
    printed = laptop.run("setup", "--port", str(laptop.port), status=1)
    assert "no service manager" in printed and f"serve --listen 127.0.0.1:{laptop.port}" in printed
    assert not (laptop.home / ".config").exists()


def test_the_unit_and_the_plist_are_well_formed(laptop):
    data = str(laptop.home / 'my <data> & "100%" $HOME')
    unit = laptop.home / "askfirst.service"
    unit.write_text(laptop.run("service", "print", "systemd", "--data-dir", data))
    assert r'my <data> & \"100%%\" $$HOME"' in unit.read_text()
    # It reads the file, and talks to no service manager.
    verify = ["systemd-analyze", "--user", "--generators=no", "verify", unit]
    env = laptop.env | {"XDG_RUNTIME_DIR": str(laptop.home)}
    verified = subprocess.run(verify, env=env, capture_output=True, text=True, check=False)
    assert verified.returncode == 0 and "askfirst.service" not in verified.stderr, verified.stderr

    plist = plistlib.loads(laptop.run("service", "print", "launchd", "--data-dir", data).encode())
    # The types that launchd.plist(5) gives these keys.
    schema = {"Label": str, "ProgramArguments": list, "RunAtLoad": bool, "KeepAlive": dict}
    schema |= {"StandardOutPath": str, "StandardErrorPath": str}
    assert {key: type(value) for key, value in plist.items()} == schema
    shell, command = plist["ProgramArguments"][:4], plist["ProgramArguments"][4:]
    assert command[1] == "serve" and command[-1] == data
    Path(shell[3]).parent.mkdir(parents=True)
    Path(shell[3]).write_text("ASKFIRST_LOG_LEVEL=debug\n")
    assert subprocess.check_output([*shell, "printenv", "ASKFIRST_LOG_LEVEL"]) == b"debug\n"


def test_the_service_worker_shows_a_push(server, driver, tmp_path):
    # Chromium shows no notification in a private window, which a plain context is.
    chosen = os.environ.get("ASKFIRST_TEST_CHROMIUM")
    program = find_program(chosen, "chromium-browser", "google-chrome", "chromium")
    launch = {"executable_path": program, "args": QUIET_BROWSER, "permissions": ["notifications"]}
    with driver.chromium.launch_persistent_context(tmp_path / "profile", **launch) as context:
        page = context.new_page()
        page.add_init_script(SUBSCRIPTION)
        devtools, registrations = context.new_cdp_session(page), []
        devtools.on(
            "ServiceWorker.workerRegistrationUpdated",
            lambda it: registrations.extend(it["registrations"]),
        )
        devtools.send("ServiceWorker.enable")
        page.goto(f"{server.url}/settings/devices")
        page.fill("[name=email]", OWNER)
        page.fill("[name=password]", PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Turn on pushes").click()
        expect(page.get_by_text("gets pushes", exact=True)).to_be_visible()
        assert server.api("GET", "/v1/channels")["channels"][0]["type"] == "web_push"

        push = {"title": "laptop asks", "body": "In shop", "navigate": f"{server.url}/pending"}
        data = json.dumps({"web_push": 8030, "notification": push | {"tag": "one"}})
        worker = {"origin": server.url, "registrationId": registrations[0]["registrationId"]}
        listing = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
            .map((it) => [it.title, it.body, it.data, it.actions.length])"""

        def shown():
            # Chromium drops a notification that is listed while it is still being shown.
            devtools.send("ServiceWorker.deliverPushMessage", worker | {"data": data})
            page.wait_for_timeout(500)
            return page.evaluate(listing)

        assert eventually("it is shown", shown) == [[*push.values(), 0]]


def test_the_packages_install_with_no_rust_and_a_hook_outlives_their_cache(laptop, tmp_path):
    out, cache = tmp_path / "dist", laptop.home / ".cache/tool"
    build = [sys.executable, ROOT / "packaging/build.py", "--binary", BINARY, "--out", out]
    subprocess.run(build, check=True)
    subprocess.run(["shasum", "--check", "--strict", "SHA256SUMS"], cwd=out, check=True)
    (tarball,), (wheel,) = out.glob("*.tar.gz"), out.glob("askfirst_cli-*.whl")
    with tarfile.open(tarball) as archive:
        program = archive.next()
        assert program.name.endswith("/askfirst") and program.mode & 0o100
        assert program.size == os.path.getsize(BINARY)

    install = [sys.executable, "-m", "pip", "install", "--no-index", "--target", cache, wheel]
    subprocess.run(install, env=laptop.env | {"PATH": ""}, cwd=laptop.home, check=True)
    cached = cache / "bin/askfirst"
    assert "setup" in laptop.run("completions", "zsh", program=cached)

    url = f"http://127.0.0.1:{laptop.port}"
    laptop.run("hook", "install", "gemini", "--url", url, program=cached)
    shutil.rmtree(cache)
    hooks = json.loads((laptop.home / ".gemini/settings.json").read_text())["hooks"]
    lasting = hooks["BeforeTool"][0]["hooks"][0]["command"].split()[0]
    assert "askfirst" in laptop.run("--version", program=lasting)
