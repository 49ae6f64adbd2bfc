"""The README's first minutes, as a newcomer goes through them."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from manual import README, blocks
from playwright.sync_api import expect
from server import OWNER, PASSWORD, ROOT, clean_env, eventually, sign_in


def readme_curl(server, key):
    """Runs the README's curl as it is written, but for the port."""
    [command] = [it.text for it in blocks(README) if it.text.startswith("curl ")]
    command = command.replace("http://127.0.0.1:8080", server.url)
    env = clean_env(ASKFIRST_KEY=key, no_proxy="127.0.0.1")
    return json.loads(subprocess.check_output(["sh", "-c", command], env=env))


def do_the_main_job(server, page):
    def crash():
        server.kill()
        server.start()

    server.start()
    page.goto(
        eventually("a link is printed", lambda: re.search(r"http\S+\?t=\w+", server.log()))[0]
    )
    page.fill("[name=email]", OWNER)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Create account").click()
    key = re.search(r"afk_\w+", page.locator("pre").first.inner_text())[0]
    page.context.clear_cookies()
    crash()

    asked = readme_curl(server, key)
    assert asked["status"] == "awaiting_approval"
    crash()

    page.goto(asked["ask"]["url"])
    sign_in(page)
    expect(page.get_by_text("team@example.org", exact=True)).to_be_visible()
    crash()

    page.get_by_role("button", name="Approve once").click()
    expect(page.get_by_role("heading", name="Done")).to_be_visible()
    crash()

    approved = readme_curl(server, key)
    assert (approved["status"], approved["decided_by"]["person"]) == ("approved", OWNER)
    crash()

    assert readme_curl(server, key)["status"] == "awaiting_approval"
    assert page.goto(asked["ask"]["url"]).status == 409
    for private in (key, PASSWORD, asked["ask"]["url"].split("=")[1], "team@example.org"):
        assert private not in server.log()


def test_ask_answer_and_pick_up_with_a_kill_between_every_two_steps(
    make_server, database_url, phone
):
    do_the_main_job(make_server(database_url=database_url), phone)


def cargo_directory(name):
    metadata = subprocess.check_output(
        ["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=ROOT
    )
    return Path(json.loads(metadata)[name])


def cargo(*args, cwd):
    """Runs cargo with the checkout's compiled dependencies, leaving the checkout's binary alone."""
    env = os.environ | {"CARGO_BUILD_BUILD_DIR": str(cargo_directory("build_directory"))}
    subprocess.run(
        ["cargo", *args, "--locked", "--quiet", "--target-dir", cwd / "target"],
        cwd=cwd,
        env=env,
        check=True,
    )


def from_git(_):
    return ["--git", ROOT.as_uri(), "askfirst"]


def from_package(directory):
    cargo(
        "package",
        "--manifest-path",
        ROOT / "Cargo.toml",
        "--no-verify",
        "--allow-dirty",
        cwd=directory,
    )
    (crate,) = (directory / "target/package").glob("*.crate")
    with tarfile.open(crate) as archive:
        archive.extractall(directory)
    # At the same path each time, it compiles incrementally. The copies have new dates, where the
    # archive's never change, so cargo cannot take an old build for this one.
    source = cargo_directory("target_directory") / "tmp/package"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(directory / crate.stem, source, copy_function=shutil.copy)
    return ["--path", source]


@pytest.mark.parametrize("source", [from_git, from_package])
def test_an_installed_binary_does_the_main_job_outside_the_checkout(
    source, make_server, tmp_path, phone
):
    cargo("install", *source(tmp_path), "--debug", "--root", tmp_path, cwd=tmp_path)
    server = make_server()
    server.binary = tmp_path / "bin/askfirst"
    do_the_main_job(server, phone)
