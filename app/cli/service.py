"""`serve`."""

from argparse import Namespace

from cuegraph.cli import terminal
from cuegraph.cli.loading import mention_default_model, open_assistant
from cuegraph.server import serve as serve_assistant
from cuegraph.server.standalone import RouterOptions


async def serve(arguments: Namespace) -> int:
    options = RouterOptions(
        allowed_origins=arguments.allow_origin,
        max_turns=arguments.max_turns,
        max_turns_per_user=arguments.max_turns_per_user,
    )
    if arguments.demo:
        from cuegraph.demo import EXAMPLES

        options["examples"] = EXAMPLES
    async with open_assistant(arguments) as assistant:
        mention_default_model(assistant, arguments)
        await serve_assistant(
            assistant,
            host=arguments.host,
            port=arguments.port,
            allowed_hosts=arguments.allow_host,
            on_ready=lambda url: terminal.show(f"Serving on {url} (Ctrl-C stops it)"),
            **options,
        )
    return 0
