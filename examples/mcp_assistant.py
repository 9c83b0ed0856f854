"""An assistant whose tools come from an MCP server.

pip install langchain-mcp-adapters
CUEGRAPH_MODEL=local python examples/mcp_assistant.py
cuegraph serve --app examples/mcp_assistant.py:rooms
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools

from cuegraph import Assistant, Plugin

SERVER = str(Path(__file__).with_name("mcp_server.py"))


@asynccontextmanager
async def rooms() -> AsyncIterator[Plugin]:
    """Starts the server, and gives its tools as a plugin."""
    client = MultiServerMCPClient(
        {"rooms": {"transport": "stdio", "command": sys.executable, "args": [SERVER]}}
    )
    async with client.session("rooms") as session:
        plugin = Plugin("rooms")
        for tool in await load_mcp_tools(session):
            plugin.add(tool)  # without `readOnlyHint` it is a write, which the user confirms
        yield plugin


async def main() -> None:
    async with rooms() as plugin, Assistant(plugin) as assistant:
        while message := await asyncio.to_thread(input, "> "):
            print(await assistant.ask(message, thread="terminal"))


if __name__ == "__main__":
    asyncio.run(main())
