"""Asks for approval through `askfirst mcp`. Needs `pip install mcp`."""

import asyncio
import os

from mcp import Client, StdioServerParameters

REFUND = {"tool": "refund", "args": {"order": 42, "amount": 1999}}


async def main() -> None:
    env = {name: os.environ[name] for name in ("ASKFIRST_URL", "ASKFIRST_KEY")}
    server = StdioServerParameters(command="askfirst", args=["mcp"], env=env)
    async with Client(server) as client:
        while True:
            result = await client.call_tool("ask_approval", REFUND)
            reply = result.structured_content
            if reply is None:
                raise SystemExit(str(result.content))
            print(reply["message"], flush=True)
            if reply["status"] != "awaiting_approval":
                break
    if reply["status"] == "approved":
        print("Refunding", reply["args"])


asyncio.run(main())
