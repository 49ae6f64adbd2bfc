"""The real binary on a loopback port, and real browsers.

`tests/run` sets the ASKFIRST_TEST_* variables that are read here.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import packages
import pytest
from playwright.sync_api import sync_playwright
from server import NODE_MODULES, OIDC_SECRET, Server, fresh_database

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def make_server(tmp_path):
    """Makes servers that are not yet started, and kills them when the test ends."""
    servers = []

    def make(*flags, database_url=None, env=None):
        servers.append(Server(tmp_path / f"data{len(servers)}", flags, database_url, env))
        return servers[-1]

    yield make
    for server in servers:
        server.kill()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Runs the test once on each database. For SQLite there is no URL."""
    if request.param == "sqlite":
        yield None
    else:
        with fresh_database() as url:
            yield url


@pytest.fixture
def server(make_server):
    """A running server with one admin, which may reach vendors and channels on loopback."""
    return make_server("--allow-private-host", "127.0.0.1").start().with_owner()


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A project that has both packages installed. This process can import the Python one too."""
    installed = packages.install(tmp_path_factory.mktemp("packages"))
    sys.path.insert(0, str(installed.path / "site"))
    return installed


@contextlib.contextmanager
def oidc_provider(server_url):
    """A sign-in provider that knows the server at this address: its issuer, and its process."""
    # Imports resolve upwards from a file, so a copy runs beside the installed packages.
    with tempfile.TemporaryDirectory(dir=NODE_MODULES.parent) as directory:
        script = shutil.copy(Path(__file__).with_name("oidc_issuer.mjs"), directory)
        command = ["node", script, f"{server_url}/login/oidc/callback", OIDC_SECRET]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield next(it for it in process.stdout if it.startswith("http")).strip(), process
            finally:
                process.kill()


@pytest.fixture
def company(make_server):
    """A server that is not yet started, and its provider's process."""
    server = make_server(env={"ASKFIRST_OIDC_SECRET": OIDC_SECRET})
    with oidc_provider(server.url) as (issuer, process):
        server.flags += ["--oidc-issuer", issuer, "--oidc-client-id", "askfirst"]
        server.flags += ["--oidc-name", "Acme ID", "--oidc-scope", "groups"]
        server.flags += ["--oidc-allow-domain", "@Example.org"]
        yield server, process


def find_program(*names):
    path = next(filter(None, (shutil.which(name) for name in names if name)), None)
    assert path, f"{names[-1]} was not found: tests/setup.sh installs it"
    return path


@pytest.fixture(scope="session")
def driver():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(driver):
    chosen = os.environ.get("ASKFIRST_TEST_CHROMIUM")
    path = find_program(chosen, "chromium-browser", "google-chrome", "chromium")
    no_third_party_cookies = "--test-third-party-cookie-phaseout"
    chromium = driver.chromium.launch(
        executable_path=path, args=[*QUIET_BROWSER, no_third_party_cookies]
    )
    yield chromium
    chromium.close()


@pytest.fixture(scope="session")
def firefox(driver):
    """The system's own Firefox, driven over WebDriver BiDi."""
    path = find_program("firefox-esr", "firefox")
    no_third_party_cookies = {"network.cookie.cookieBehavior": 1}
    launched = driver.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=no_third_party_cookies
    )
    yield launched
    launched.close()


@pytest.fixture
def phone(browser):
    """A page in a phone-sized browser that nobody has signed in to."""
    context = browser.new_context(viewport={"width": 390, "height": 844})
    yield context.new_page()
    context.close()


def pytest_sessionfinish(session):
    """A skipped test is a failure."""
    if hasattr(session.config, "workerinput"):
        return  # The process that started this worker hears of all its tests.
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if stats.get("skipped") or stats.get("xfailed"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
