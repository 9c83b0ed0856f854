"""LangChain tools, which is also how an MCP server's tools come in."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from langchain_core.tools import BaseTool, ToolException

from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.toolbox import as_tool
from cuegraph.tools.results import ToolError


def adapt(tool: BaseTool) -> tuple[Callable[..., Any], JsonSchema]:
    """A handler of one dict, and that dict's schema."""

    async def handler(arguments: dict[str, Any]) -> str | None:
        # Only a whole tool call gets a message back, which says whether the tool failed.
        call = {"type": "tool_call", "id": uuid4().hex, "name": tool.name, "args": arguments}
        try:
            message = await tool.ainvoke(call)
        except ToolException as error:
            raise ToolError(str(error)) from error
        if message.status == "error":
            raise ToolError(message.text)
        return None if message.text in ("", "null") else str(message.text)

    return handler, as_tool(tool).spec.parameters
