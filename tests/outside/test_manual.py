"""The manual's links, the commands in its guides' sentences, and its length."""

import re
import shlex
import subprocess
from collections import Counter
from urllib.parse import unquote

from manual import GUIDES, README, code_spans, prose
from server import BINARY, ROOT, clean_env

GENERATED = [ROOT / "docs/reference/commands.md", ROOT / "docs/reference/routes.md"]
MOST_WORDS = 30_000
LINK = re.compile(r'\]\(<?([^)\s>]+)|(?:src|href)="([^"]+)"|^\[[^]]+\]: +(\S+)', re.M)


def markdown_files():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.md"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / it for it in names if (ROOT / it).is_file()]


def anchors(file):
    """The anchors that GitHub gives its headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ +(.*)", prose(file), re.M):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links(file):
    """Each link into the project, as its text, its file and its anchor."""
    for found in LINK.findall(re.sub(r"`[^`]+`", "", prose(file))):
        link = "".join(found)
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            yield link, (file.parent / path).resolve() if path else file, anchor


def test_every_link_leads_to_a_file_and_every_anchor_to_a_heading():
    broken = [
        f"{file.relative_to(ROOT)}: {link}"
        for file in markdown_files()
        for link, target, anchor in links(file)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {target for _, target, _ in links(README)} == set()


def test_the_commands_that_the_guides_mention_have_those_flags():
    spans = {it for file in [README, *GUIDES.glob("*.md")] for it in code_spans(file)}
    commands = [shlex.split(it)[1:] for it in spans if it.startswith("askfirst ")]
    assert commands
    for words in commands:
        flags = words[: words.index("--")] if "--" in words else words
        done = subprocess.run(
            [BINARY, *flags, "--help"], env=clean_env(), capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr


def test_the_manual_is_short():
    pages = [it for it in [README, *ROOT.glob("docs/**/*.md")] if it not in GENERATED]
    assert sum(len(it.read_text().split()) for it in pages) <= MOST_WORDS
