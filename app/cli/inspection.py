"""`tools` and `graph`. Neither opens a store or a model."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from cuegraph import Tool, build_ingestion_graph
from cuegraph.ai import ToolSpec
from cuegraph.cli import terminal
from cuegraph.cli.loading import build_assistant

_TRAITS = {"writes": "writes", "always": "always", "fallback": "fallback", "exclude": "not routed"}


async def tools(arguments: Namespace) -> int:
    async with build_assistant(arguments) as assistant:
        declared = {tool.name: tool for plugin in assistant.plugins for tool in plugin.tools}
        specs = assistant.tools
    if arguments.json:
        terminal.show_json([asdict(spec) for spec in specs])
    else:
        terminal.show("\n".join(_described(spec, declared.get(spec.name)) for spec in specs))
    return 0


async def graph(arguments: Namespace) -> int:
    async with build_assistant(arguments) as assistant:
        ingestion = build_ingestion_graph(assistant.plugins, knowledge=assistant.knowledge)
        drawing = (ingestion if arguments.ingestion else assistant.graph).get_graph()
    terminal.write(drawing.draw_mermaid())
    return 0


def _described(spec: ToolSpec, tool: Tool[..., Any] | None) -> str:
    required = spec.parameters.get("required", ())
    fields = [f if f in required else f"{f}?" for f in spec.parameters.get("properties", ())]
    traits = ["built in"]
    if tool:
        traits = [tool.plugin, *(word for name, word in _TRAITS.items() if getattr(tool, name))]
    purpose = " ".join(spec.description.split())
    return f"{spec.name}({', '.join(fields)})  [{', '.join(traits)}]\n    {purpose}"
