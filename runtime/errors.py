"""The root exception, and the errors that every layer shares."""

from collections.abc import Iterator
from contextlib import contextmanager


class CuegraphError(Exception):
    """The root of every error that cuegraph raises on purpose."""


class ConfigurationError(CuegraphError):
    """A plugin, setting or argument is wrong. The message names the culprit and the fix."""


class MissingExtraError(ConfigurationError):
    """A feature needs packages that are not installed."""


class InvalidInputError(CuegraphError):
    """A message, id or file cannot be used as it is."""


class LimitExceededError(CuegraphError):
    """An input or a turn went past one of the `Limits`."""


class TurnCancelledError(CuegraphError):
    """The turn was cancelled, so nothing more may start."""


class ThreadAccessError(CuegraphError):
    """The thread belongs to another user."""


class ApprovalError(CuegraphError):
    """An approval is unknown, was already decided, or is not this person's to decide."""


class StorageError(CuegraphError):
    """A database cannot be opened, read or written."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra ({error.name} is not installed). "
            f'In a clone of cuegraph, run: pip install ".[{extra}]"'
        ) from error
