"""The generated pages of the reference, compared with the binary that they describe."""

import re
import subprocess
import sys

from server import BINARY, ROOT

PAGES = ["commands.md", "routes.md"]


def test_the_generated_pages_are_current(tmp_path):
    generate = [sys.executable, ROOT / "docs/generate.py", "--binary", BINARY, "--into", tmp_path]
    subprocess.run(generate, check=True)
    for page in PAGES:
        kept, made = (
            (directory / page).read_text().splitlines()
            for directory in [ROOT / "docs/reference", tmp_path]
        )
        assert kept == made, f"{page} is out of date, so run: python3 docs/generate.py"


def test_no_flag_that_a_shell_completes_is_missing():
    script = subprocess.check_output([BINARY, "completions", "fish"], text=True)
    flags = set(re.findall(r"^complete .* -l ([\w-]+)", script, re.M)) - {"help", "version"}
    listed = set(re.findall(r"--([\w-]+)", (ROOT / "docs/reference/commands.md").read_text()))
    assert "listen" in flags
    assert flags <= listed
