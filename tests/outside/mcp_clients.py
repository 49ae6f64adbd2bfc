"""The official MCP clients for Python and TypeScript, behind one blocking interface.

Each talks to `command` on stdio, or to /mcp if there is no command. `era` is "legacy" for the
handshake, "auto" to let the SDK choose, or a protocol version.
"""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from server import BINARY, NODE_MODULES


@dataclass
class Session:
    tools: list[str]
    call: Callable[[str, dict], dict]


def environment(agent):
    """The agent's, with askfirst and the npm packages' programs on the PATH."""
    path = [str(Path(BINARY).parent), str(NODE_MODULES / ".bin"), os.environ["PATH"]]
    return agent.env() | {"PATH": os.pathsep.join(path)}


def typescript_command(source, directory):
    """Runs a copy of `source` from a place where its imports resolve."""
    (directory / "node_modules").symlink_to(NODE_MODULES)
    return ["tsx", shutil.copy(source, directory / f"{source.stem}.mts")]


@contextlib.contextmanager
def python(agent, era, command, _directory):
    @contextlib.asynccontextmanager
    async def connect():
        headers = {"Authorization": f"Bearer {agent.key}"}
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            if command:
                env = environment(agent)
                server = StdioServerParameters(command=command[0], args=command[1:], env=env)
            else:
                server = streamable_http_client(f"{agent.server.url}/mcp", http_client=http)
            async with Client(server, mode=era, read_timeout_seconds=90) as client:
                yield client

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connect()) as client:

        def call(name, arguments):
            return portal.call(client.call_tool, name, arguments).model_dump(by_alias=True)

        yield Session([tool.name for tool in portal.call(client.list_tools).tools], call)


@contextlib.contextmanager
def typescript(agent, era, command, directory):
    driver = typescript_command(Path(__file__).with_name("mcp_client.ts"), directory)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*driver, era, *command], env=environment(agent), **pipes) as process:

        def call(name, arguments):
            print(
                json.dumps({"name": name, "arguments": arguments}), file=process.stdin, flush=True
            )
            return json.loads(process.stdout.readline())

        listed = json.loads(process.stdout.readline())
        yield Session([tool["name"] for tool in listed["tools"]], call)
    assert process.returncode == 0
