"""Runs a function in a process of its own, forked from one that has already imported cuegraph."""

import multiprocessing

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(
    [
        "cuegraph.assistant",
        "cuegraph.testing",
        "langgraph.checkpoint.sqlite.aio",
        "langgraph.store.sqlite.aio",
        "dateparser.search",
    ]
)


def start(function, *arguments):
    """`function` must live in a module of `support`, so that the new process can import it."""
    process = context.Process(target=function, args=arguments)
    process.start()
    return process


def finish(process):
    """The exit code, which is negative for a signal."""
    process.join(120)
    process.kill()
    code = process.exitcode
    process.close()
    return code
