"""Writes a note through a wrapped filesystem server: `python mcp_wrap.py DIRECTORY`.

Needs `pip install mcp` and `npm install -g @modelcontextprotocol/server-filesystem`.
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def show(progress: float, total: float | None, message: str | None) -> None:
    print(message, flush=True)


async def main(directory: str) -> None:
    env = {name: os.environ[name] for name in ("ASKFIRST_URL", "ASKFIRST_KEY")}
    args = ["mcp", "--wrap", "--name", "files", "--", "mcp-server-filesystem", directory]
    server = StdioServerParameters(command="askfirst", args=args, env=env)
    async with Client(server) as client:
        note = {"path": f"{directory}/note.txt", "content": "Hello"}
        result = await client.call_tool("write_file", note, progress_callback=show)
        print("Not written" if result.is_error else "Written")


asyncio.run(main(sys.argv[1]))
