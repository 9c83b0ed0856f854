"""A small MCP server, for `mcp_assistant.py`. It knows nothing of cuegraph."""

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("rooms", log_level="WARNING")
free = {"Atrium": 12, "Loft": 4}


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def free_rooms() -> dict[str, int]:
    """The meeting rooms that are free, each with its number of seats."""
    return free


@server.tool()
def book_room(room: str) -> str:
    """Book a meeting room."""
    if free.pop(room, None) is None:
        raise ValueError(f"{room} is not free.")
    return f"{room} is booked."


if __name__ == "__main__":
    server.run()
