"""Writes reference/commands.md from a binary's --help, and routes.md from its /openapi.json."""

import argparse
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HOW = "Change the doc comments in `src`, build, and run `python3 docs/generate.py`."
# The routes' tags, in the order of the page, with their headings.
TAGS = {
    "asks": "Asks",
    "callbacks": "Callbacks",
    "agents": "Agents",
    "approvals": "Standing answers and halts",
    "rules": "Rules",
    "people": "People",
    "channels": "Channels",
    "connections": "Connections",
    "toolbox": "Toolbox",
    "record": "History",
    "operations": "Operations",
    "aap": "AAP",
}
# Help would otherwise show the values of variables, and be wrapped to the terminal.
ENV = {k: v for k, v in os.environ.items() if not k.startswith("ASKFIRST_")} | {"COLUMNS": "9999"}


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([one_line(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def one_line(text: str) -> str:
    return " ".join(text.split())


def sentence(text: str) -> str:
    text = one_line(text)
    return text if not text or text.endswith(".") else f"{text}."


def link(heading: str) -> str:
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[`{heading}`](#{anchor})"


def help_sections(text: str) -> dict[str, list[tuple[str, str]]]:
    """What stands under each heading of a command's help, as names with their descriptions."""
    sections = {}
    for heading, body in re.findall(r"^(\S.*):\n((?: .*\n|\n)+)", text, re.M):
        # Only a description is indented by more than six spaces.
        items = re.split(r"^ {2,6}(?=\S)", body, flags=re.M)[1:]
        pairs = (re.split(r"\s{2,}", f"{item}  ", maxsplit=1) for item in items)
        sections[heading] = [(name, one_line(said)) for name, said in pairs]
    return sections


def flag_row(flag: str, said: str) -> list[str]:
    note = r" ?\[(env|default): ([^]]*?)=?\]"
    notes = dict(re.findall(note, said))
    variable = f"`{notes['env']}`" if "env" in notes else ""
    return [f"`{flag}`", sentence(re.sub(note, "", said)), notes.get("default", ""), variable]


def command(binary: Path, words: list[str], shown: dict[tuple[str, str], str]) -> Iterator[str]:
    """A command and those beneath it. `shown` says which command first had each flag."""
    name = " ".join(words)
    text = subprocess.check_output([*words, "--help"], executable=binary, env=ENV, encoding="utf-8")
    about, usage = text.split("Usage:")[0], text.split("Usage:")[1].split("\n\n")[0]
    sections = help_sections(text)
    beneath = [pair for pair in sections.pop("Commands", []) if pair[0] != "help"]

    if len(words) == 1:
        yield table(["Command", "Use"], ([link(f"{name} {it}"), sentence(s)] for it, s in beneath))
        sections = {}
    else:
        yield f"{'#' * len(words)} {name}"
        yield sentence(about)
        yield "\n".join(["```text", *map(str.strip, usage.strip().splitlines()), "```"])
    if arguments := [pair for pair in sections.pop("Arguments", []) if pair[1]]:
        yield "\n".join(f"- `{argument}`: {sentence(said)}" for argument, said in arguments)
    shared: dict[str, list[str]] = {}
    for heading, flags in sections.items():
        rows = []
        for flag, said in flags:
            if flag.endswith("--help"):
                continue
            if (first := shown.setdefault((flag, said), name)) == name:
                rows.append(flag_row(flag, said))
            else:
                shared.setdefault(first, []).append(f"`{flag.split(' <')[0]}`")
        if rows:
            yield table([heading, "Meaning", "Default", "Variable"], rows)
    for first, names in shared.items():
        yield f"It shares these with {link(first)}: {', '.join(names)}."
    for word, _ in beneath:
        yield from command(binary, [*words, word], shown)


def commands(binary: Path) -> Iterator[str]:
    yield f"This page is generated from `askfirst --help`. {HOW}"
    yield "# Commands"
    yield "[The server](server.md#settings) explains variables, and lists those that have no flag."
    yield from command(binary, ["askfirst"], {})


def openapi(binary: Path) -> Json:
    """The document that a throw-away server gives."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with tempfile.TemporaryDirectory() as data:
        serve = [str(binary), "serve", "--listen", address, "--data-dir", data]
        with subprocess.Popen(
            serve, env=ENV, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                deadline = time.monotonic() + 90
                while server.poll() is None and time.monotonic() < deadline:
                    try:
                        with direct.open(f"http://{address}/openapi.json", timeout=30) as reply:
                            return dict(json.load(reply))
                    except OSError:
                        time.sleep(0.05)
            finally:
                server.kill()
    raise SystemExit(f"{binary} serve did not start")


class Routes:
    """Writes an OpenAPI document out. Objects get a section each, and other schemas are inlined."""

    def __init__(self, document: Json) -> None:
        self.paths: Json = document["paths"]
        self.schemas: Json = document["components"]["schemas"]
        self.first_with: dict[str, str] = {}

    def forms(self, schema: Json) -> list[Json]:
        """What a schema may be, other than null."""
        return [it for it in schema.get("oneOf", [schema]) if it.get("type") != "null"]

    def has_section(self, schema: Json) -> bool:
        return any(key in schema for key in ["properties", "allOf", "oneOf"])

    def type_of(self, schema: Json) -> str:
        if "oneOf" in schema:
            return " or ".join(map(self.type_of, self.forms(schema)))
        if "$ref" in schema:
            name = schema["$ref"].rsplit("/", 1)[1]
            named = self.schemas[name]
            return link(name) if self.has_section(named) else self.type_of(named)
        if "enum" in schema:
            return ", ".join(f"`{value}`" for value in schema["enum"])
        if "items" in schema:
            return f"list of {self.type_of(schema['items'])}"
        if "properties" in schema:
            return f"object with {', '.join(f'`{it}`' for it in schema['properties'])}"
        if "maximum" in schema:
            return f"number from {schema.get('minimum', 0):,} to {schema['maximum']:,}"
        if schema.get("format") == "date-time":
            return "time"
        kind = schema.get("type", "JSON")
        return " or ".join(it for it in kind if it != "null") if isinstance(kind, list) else kind

    def once(self, owner: str, text: str) -> str:
        """A long table the first time, and after that a link to it."""
        first = self.first_with.setdefault(text, owner)
        is_short = text.count("\n") < 5
        return text if first == owner or is_short else f"Its fields are those of {link(first)}."

    def route(self, name: str, operation: Json) -> Iterator[str]:
        yield f"### `{name}`"
        yield sentence(f"{operation.get('summary', '')} {operation.get('description', '')}")
        rows = [
            [
                f"`{it['name']}`{' *' if it.get('required') else ''}",
                it["in"],
                self.type_of(it["schema"]),
                it.get("description", ""),
            ]
            for it in operation.get("parameters", [])
            if it["in"] != "path" or "description" in it
        ]
        if rows:
            yield self.once(name, table(["Parameter", "In", "Type", "Meaning"], rows))
        lines = [
            f"- Body: {self.type_of(body['schema'])}."
            for body in operation.get("requestBody", {}).get("content", {}).values()
        ]
        for status, reply in operation["responses"].items():
            bodies = [
                f" ({self.type_of(body['schema']) if '$ref' in body['schema'] else media})"
                for media, body in reply.get("content", {}).items()
            ]
            if status != "default":
                lines.append(f"- {status}{''.join(bodies)}: {sentence(reply['description'])}")
        yield "\n".join(lines)

    def fields(self, name: str, schema: Json) -> Iterator[str]:
        parts = schema.get("allOf", [schema])
        if others := [self.type_of(it) for it in parts if "$ref" in it]:
            yield f"It has the fields of {' and '.join(others)}."
        rows = [
            [
                f"`{field}`{' *' if field in part.get('required', []) else ''}",
                self.type_of(it),
                it.get("description") or self.forms(it)[0].get("description", ""),
            ]
            for part in parts
            for field, it in part.get("properties", {}).items()
        ]
        if rows:
            yield self.once(name, table(["Field", "Type", "Meaning"], rows))

    def page(self) -> Iterator[str]:
        yield f"This page is generated from `/openapi.json`. {HOW}"
        yield "# Routes"
        yield (
            "[The HTTP API](api.md) explains keys, asking and errors. A star marks a required "
            "field, and times are in RFC 3339."
        )
        by_tag: dict[str, list[tuple[str, Json]]] = {tag: [] for tag in TAGS}
        for path, operations in self.paths.items():
            for method, operation in operations.items():
                by_tag[operation["tags"][0]].append((f"{method.upper()} {path}", operation))
        for tag, routes in by_tag.items():
            yield f"## {TAGS[tag]}"
            for name, operation in routes:
                yield from self.route(name, operation)
        yield "## Schemas"
        for name, schema in self.schemas.items():
            if self.has_section(schema):
                yield f"### {name}"
                yield sentence(schema.get("description", ""))
                for number, form in enumerate(self.forms(schema)):
                    yield "Or:" if number else ""
                    yield from self.fields(name, form)


def main() -> None:
    docs = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=docs.parent / "target/debug/askfirst")
    parser.add_argument("--into", type=Path, default=docs / "reference")
    args = parser.parse_args()
    binary = args.binary.resolve()
    pages = {"commands.md": commands(binary), "routes.md": Routes(openapi(binary)).page()}
    for name, blocks in pages.items():
        (args.into / name).write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
