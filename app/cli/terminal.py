"""All that the commands print: results on stdout, and everything else on stderr."""

import io
import json
import os
import re
import sys
from pathlib import Path

INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE

DIM, RED, YELLOW = "2", "31", "33"
_ERASE_LINE = "\x1b[K"
# Control characters could move the cursor, retitle the window or reorder what is shown.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def prepare() -> None:
    """A character that the terminal's encoding lacks is replaced, and stops nothing."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")


def inert(text: str) -> str:
    return _CONTROL.sub("", text)


def write(text: str) -> None:
    sys.stdout.write(inert(text))
    sys.stdout.flush()


def show(text: str = "") -> None:
    write(f"{text}\n")


def show_json(value: object) -> None:
    show(json.dumps(value, indent=2))


def note(text: str, color: str = DIM) -> None:
    text = inert(text)
    if is_interactive() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{color}m{text}\x1b[0m"
    status("")
    print(text, file=sys.stderr, flush=True)


def warning(text: str) -> None:
    note(f"warning: {_one_line(text)}", YELLOW)


def error(text: str) -> None:
    note(f"error: {_one_line(text)}", RED)


def status(text: str) -> None:
    """Show a passing line, which the next one replaces. The cursor must be at a line's start."""
    if is_interactive():
        # Half the width, since a line that wraps cannot be erased and a character may be wide.
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) // 2
        line = f"\x1b[{DIM}m{_one_line(inert(text))[:width]}\x1b[0m\r" if text else ""
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)


def is_interactive() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def place(source: str, page: int | None = None) -> str:
    """A source as the user would type it, with its page."""
    path, here = Path(source), Path.cwd()
    if path.is_relative_to(here):
        source = str(path.relative_to(here))
    return _one_line(source) if page is None else f"{_one_line(source)}, page {page}"


def _one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", text.strip())
