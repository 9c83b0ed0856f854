"""The library's log, on the terminal."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cuegraph.cli import terminal


class _Handler(logging.Handler):
    def __init__(self, tracebacks: bool) -> None:
        super().__init__()
        self._tracebacks = tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        if self._tracebacks:
            terminal.note(self.format(record))
        elif record.exc_info:
            terminal.warning(f"{record.getMessage()}: {record.exc_info[1]!r} (see --verbose)")
        else:
            terminal.warning(record.getMessage())


@contextmanager
def logging_to_stderr(*, verbose: bool) -> Iterator[None]:
    """One line for each warning or error. With `verbose`, information and tracebacks too."""
    handler, logger = _Handler(verbose), logging.getLogger("cuegraph")
    level = logger.level
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        logger.setLevel(level)
