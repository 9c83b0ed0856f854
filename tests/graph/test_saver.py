"""`LatestCheckpointSaver` under LangGraph's own conformance suite."""

import asyncio

import pytest
from graph.ways import GraphChat, config
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.conformance.spec import (
    test_delete_thread as delete_thread,
    test_get_tuple as get_tuple,
    test_list as listing,
    test_put as put,
    test_put_writes as put_writes,
)

from cuegraph.building import open_database, settings_from
from cuegraph.testing import ScriptedModel, call
from cuegraph.threads.saver import LatestCheckpointSaver
from support.shop import make_shop

SUITE = [
    *put.ALL_PUT_TESTS,
    *put_writes.ALL_PUT_WRITES_TESTS,
    *get_tuple.ALL_GET_TUPLE_TESTS,
    *listing.ALL_LIST_TESTS,
    *delete_thread.ALL_DELETE_THREAD_TESTS,
]
# Each of these reads back a checkpoint that a later one of its thread has replaced.
NEED_EARLIER_CHECKPOINTS = {
    "test_put_multiple_checkpoints_same_thread",
    "test_put_incremental_channel_update",
    "test_get_tuple_specific_checkpoint_id",
    "test_list_all",
    "test_list_by_thread",
    "test_list_ordering",
    "test_list_metadata_filter_single_key",
    "test_list_metadata_filter_step",
    "test_list_metadata_custom_keys",
    "test_list_before",
    "test_list_limit",
    "test_list_limit_plus_before",
    "test_list_combined_thread_and_filter",
}


@pytest.fixture
async def saver(storage):
    database = open_database(settings_from(storage))
    yield LatestCheckpointSaver(database)
    await database.aclose()


async def test_all_pass_but_those_that_need_earlier_checkpoints(saver):
    failures = {}
    for check in SUITE:
        try:
            await check(saver)
        except Exception as error:
            failures[check.__name__] = error

    assert failures.keys() == NEED_EARLIER_CHECKPOINTS, failures


async def test_parallel_tasks_lose_none_of_their_writes(saver):
    saved = await saver.aput(config(), empty_checkpoint(), {}, {})

    await asyncio.gather(*(saver.aput_writes(saved, [("n", n)], f"task {n}") for n in range(10)))

    pending = (await saver.aget_tuple(config())).pending_writes
    assert sorted(value for _, _, value in pending) == list(range(10))


async def test_a_graph_resumes_from_the_one_checkpoint_that_is_kept(saver, storage, make_assistant):
    assistant = make_assistant(
        make_shop()[0], ScriptedModel(call("refund", number=1042)), **storage
    )
    chat = GraphChat(assistant.graph.builder.compile(checkpointer=saver), None)

    await chat.send("Refund 1042")
    await chat.resume("card")

    assert (await chat.resume("yes")).text == "Refunded 10.42 by card."
    assert len([it async for it in saver.alist(config())]) == 1
