"""`serve`."""

from argparse import Namespace

from cuegraph.cli import terminal
from cuegraph.cli.loading import mention_default_model, open_assistant
from cuegraph.server import serve as serve_assistant


async def serve(arguments: Namespace) -> int:
    async with open_assistant(arguments) as assistant:
        mention_default_model(assistant, arguments)
        await serve_assistant(
            assistant,
            host=arguments.host,
            port=arguments.port,
            allowed_hosts=arguments.allow_host,
            max_turns=arguments.max_turns,
            on_ready=lambda url: terminal.show(f"Serving on {url} (Ctrl-C stops it)"),
        )
    return 0
