"""A server on the official Python SDK whose one tool needs a second round, as 2026-07-28 allows."""

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult

server = MCPServer("notes")


@server.tool()
async def save(text: str, context: Context) -> str | InputRequiredResult:
    """Saves a note."""
    if context.request_state is None:
        return InputRequiredResult(request_state="second round")
    return f"Saved {text} in the {context.request_state}"


server.run()
