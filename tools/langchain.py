"""LangChain tools, which is also how an MCP server's tools come in."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.toolbox import as_tool, call_langchain_tool, text_of_result
from cuegraph.runtime.bridge import invoke
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.context import Context
from cuegraph.tools.results import ToolError


def adapt(
    tool: BaseTool, schema: JsonSchema | None, bind: Mapping[str, Any]
) -> tuple[Callable[..., Any], JsonSchema]:
    """A handler of one dict, and that dict's schema. The fields in `bind` are the host's."""

    async def handler(arguments: dict[str, Any], ctx: Context) -> str | None:
        bound = {name: await invoke(it, ctx) if callable(it) else it for name, it in bind.items()}
        try:
            message = await call_langchain_tool(tool, arguments | bound)
        except ToolException as error:
            raise ToolError(str(error)) from error
        text = text_of_result(message)
        if message.status == "error":
            raise ToolError(text)
        return None if text in ("", "null") else text

    own = as_tool(tool).spec.parameters
    if unknown := bind.keys() - own.get("properties", {}).keys():
        raise ConfigurationError(
            f"bind= names {min(unknown)!r}, which {tool.name!r} does not take."
        )
    schema = schema or own
    fields = {name: it for name, it in schema.get("properties", {}).items() if name not in bind}
    required = [name for name in schema.get("required", ()) if name not in bind]
    return handler, schema | {"properties": fields, "required": required}
