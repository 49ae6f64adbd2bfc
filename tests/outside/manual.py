"""Reads the project's Markdown."""

import re
from dataclasses import dataclass

from server import ROOT

README = ROOT / "README.md"
GUIDES = ROOT / "docs/guides"
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass
class Block:
    language: str
    text: str


def blocks(file):
    return [Block(*it) for it in FENCED.findall(file.read_text())]


def prose(file):
    """Its text without its fenced blocks."""
    return FENCED.sub("", file.read_text())


def code_spans(file):
    return [" ".join(it.split()) for it in re.findall(r"`([^`]+)`", prose(file))]
