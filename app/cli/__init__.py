"""The `cuegraph` command. It imports little until a command runs, so `--help` is instant."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from cuegraph.cli import terminal
from cuegraph.cli.arguments import build_parser
from cuegraph.runtime.errors import CuegraphError

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    terminal.prepare()
    arguments = Namespace()
    words = sys.argv[1:] if argv is None else argv
    try:
        return _run(build_parser().parse_args(words or ["--help"], arguments))
    except KeyboardInterrupt:
        terminal.note("Interrupted.")
        return terminal.INTERRUPTED
    except BrokenPipeError:
        # The reader has all it wants. Python's own flush at exit must not fail on the pipe too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return terminal.BROKEN_PIPE
    except Exception as error:
        if arguments.verbose:
            raise
        expected = isinstance(error, CuegraphError | OSError)
        terminal.error(str(error) if expected else f"{error!r}. Add --verbose for a traceback.")
        return 1


def _run(arguments: Namespace) -> int:
    import asyncio

    from cuegraph.cli.logs import logging_to_stderr

    module, function = arguments.command.split(":")
    command = getattr(import_module(f"{__name__}.{module}"), function)
    with logging_to_stderr(verbose=arguments.verbose):
        return int(asyncio.run(command(arguments)))
