"""Running a graph from inside another, without becoming its subgraph."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def apart_from_the_calling_graph() -> Iterator[None]:
    """Of the caller's config, keeps only the host's callbacks.

    LangGraph's own would put the inner graph's text in the outer one's stream, and the rest of the
    config would make the two share checkpoints.
    """
    from langchain_core.runnables.config import (
        ensure_config,
        get_async_callback_manager_for_config,
        var_child_runnable_config,
    )

    callbacks = get_async_callback_manager_for_config(ensure_config()).copy()
    for handler in list(callbacks.handlers):
        if type(handler).__module__.startswith("langgraph."):
            callbacks.remove_handler(handler)
    token = var_child_runnable_config.set({"callbacks": callbacks})
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
