"""Someone who follows a guide: takes its blocks one by one, in a scratch home."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig

from manual import blocks, code_spans
from packages import LEFT_OVER, QUIET
from server import BINARY, NODE_MODULES, ROOT, Server, eventually, free_port

# The lines that are left out, and why.
NOT_RUN = {
    "cargo install --locked --path .": "It compiles everything. test_main_job.py installs a build.",
    "docker compose up --build": "The tests have no Docker.",
    "tests/run": "It is what runs this test.",
}
# No registry is asked. The test tools, which are above the home, hold every package.
NPM = """#!/bin/sh
[ "$1" = install ] || exec "{npm}" "$@"
"""
NPX = """#!/bin/sh
[ "$1" != -y ] || shift
program=$(echo "$1" | sed 's|@modelcontextprotocol/|mcp-|')
shift
exec "{tools}/.bin/$program" "$@"
"""
OFFLINE = {
    "PIP_NO_INDEX": "1",
    # pip reads this one backwards.
    "PIP_NO_BUILD_ISOLATION": "0",
    "PYTHONPATH": sysconfig.get_path("purelib"),
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
# Each block gets a shell of its own, so that one can go on running. This carries the rest over.
SHELL = """
touch ~/.shell; . ~/.shell
trap '{ declare -px; declare -f; echo "cd $PWD"; } > ~/.shell' EXIT
set -e
"""


class Job:
    """A block that is running."""

    def __init__(self, process, log):
        self.process, self.log = process, log

    def prints(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log.read_text())
            assert match or not has_ended, f"{pattern} is not in:\n{self.log.read_text()}"
            return match

        return eventually(f"it prints {pattern}", found)

    def ends(self):
        assert self.process.wait(timeout=180) == 0, self.log.read_text()
        return self

    def replies(self):
        """The JSON values that it printed."""
        rest, values = self.ends().log.read_text(), []
        while rest := rest.strip():
            value, end = json.JSONDecoder().raw_decode(rest)
            values.append(value)
            rest = rest[end:]
        return values

    def stop(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Reader:
    def __init__(self, laptop, page):
        self.laptop, self.page, self.home = laptop, page, laptop.home
        self.source = self.home / "askfirst"
        shutil.copytree(ROOT / "sdk", self.source / "sdk", ignore=LEFT_OVER)
        (self.home.parent / "node_modules").symlink_to(NODE_MODULES)
        (self.home / "bin/askfirst").symlink_to(BINARY)
        (self.home / "bin/node").symlink_to(shutil.which("node"))
        laptop.provide("python3", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        laptop.provide("npm", NPM.format(npm=shutil.which("npm")))
        laptop.provide("npx", NPX.format(tools=NODE_MODULES))

        # The server is started by the guide. This calls its API, as the reader's taps would.
        self.server = Server(self.home / ".local/share/askfirst")
        self.server.url, self.app_port = laptop.url, free_port()
        self.env = laptop.env | QUIET | OFFLINE
        self.env |= {"ASKFIRST_PORT": str(laptop.port), "PORT": str(self.app_port)}
        self.env |= {"ASKFIRST_LISTEN": f"127.0.0.1:{laptop.port}"}
        self.jobs, self.left = [], []

    def open(self, file):
        """Begins a guide, in a new terminal."""
        self.file, self.left = file, blocks(file)
        self.values = {":8080": f":{self.laptop.port}"}
        self.values |= {":9000": f":{self.app_port}", ":3000": f":{self.app_port}"}
        (self.home / ".shell").unlink(missing_ok=True)

    def fill_in(self, values):
        """Gives the reader's own values for a guide's placeholders."""
        self.values |= values

    def filled(self, text):
        placeholders = "|".join(map(re.escape, sorted(self.values, key=len, reverse=True)))
        return re.sub(placeholders, lambda it: self.values[it[0]], text)

    def take(self, language):
        assert self.left, f"{self.file.name} has no more blocks"
        block = self.left.pop(0)
        assert block.language == language, f"the next block is:\n{block.text}"
        return self.filled(block.text)

    def execute(self, script, typed=""):
        log = self.home.parent / f"printed{len(self.jobs)}"
        with log.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-c", SHELL + script],
                env=self.env,
                cwd=self.source,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        with process.stdin:
            process.stdin.write(typed.encode())
        self.jobs.append(Job(process, log))
        return self.jobs[-1]

    def start(self, about, typed=""):
        """Pastes the next block. It must contain `about`, which keeps a story in step."""
        script = self.take("sh")
        assert about in script, f"the next block is:\n{script}"
        lines = [it for it in script.splitlines() if it.partition("#")[0].strip() not in NOT_RUN]
        self.pasted = "\n".join(lines)
        return self.execute(self.pasted, typed)

    def run(self, about, typed=""):
        return self.start(about, typed).ends()

    def again(self):
        return self.execute(self.pasted)

    def start_from_sentence(self, command):
        assert command in code_spans(self.file)
        return self.execute(self.filled(command))

    def sees(self, *jobs):
        """The next block is what each job prints. An ellipsis stands for anything."""
        for line in self.take("text").splitlines():
            for job in jobs:
                job.prints(".*".join(map(re.escape, line.split("…"))))

    def save(self, language, name):
        assert name in code_spans(self.file)
        (self.source / name).write_text(self.take(language))

    def reads_lines_of(self, example):
        """The next block is an excerpt: its lines of code are in that example, in order."""
        file = ROOT / example
        excerpt = self.take({".py": "python"}.get(file.suffix, file.suffix[1:]))
        lines = (it.strip() for it in file.read_text().splitlines())
        for line in map(str.strip, excerpt.splitlines()):
            assert not line or line.startswith(("#", "//")) or line in lines, (
                f"{example} lacks {line}"
            )

    def leaves_to(self, language, test):
        """The next block is run by a Rust test, which reads it from the guide."""
        self.take(language)
        source = (ROOT / test).read_text()
        assert f"guides/{self.file.name}" in source and f"```{language}" in source

    def finish(self):
        assert not self.left, f"nothing runs this block of {self.file.name}:\n{self.left[0].text}"

    def close(self):
        for job in self.jobs:
            job.stop()
            print(job.log.read_text())
        subprocess.run([self.home / "bin/systemctl", "--user", "stop"], env=self.env, check=True)
