"""LangChain tools, which is also how an MCP server's tools come in."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.toolbox import as_tool, call_langchain_tool, text_of_result
from cuegraph.tools.results import ToolError


def adapt(tool: BaseTool) -> tuple[Callable[..., Any], JsonSchema]:
    """A handler of one dict, and that dict's schema."""

    async def handler(arguments: dict[str, Any]) -> str | None:
        try:
            message = await call_langchain_tool(tool, arguments)
        except ToolException as error:
            raise ToolError(str(error)) from error
        text = text_of_result(message)
        if message.status == "error":
            raise ToolError(text)
        return None if text in ("", "null") else text

    return handler, as_tool(tool).spec.parameters
