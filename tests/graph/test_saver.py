"""`LatestCheckpointSaver` under LangGraph's own conformance suite."""

import pytest
from langgraph.checkpoint.conformance.spec import (
    test_delete_thread as delete_thread,
    test_get_tuple as get_tuple,
    test_list as listing,
    test_put as put,
    test_put_writes as put_writes,
)

from cuegraph.building import open_database, settings_from
from cuegraph.threads.saver import LatestCheckpointSaver

SUITE = [
    *put.ALL_PUT_TESTS,
    *put_writes.ALL_PUT_WRITES_TESTS,
    *get_tuple.ALL_GET_TUPLE_TESTS,
    *listing.ALL_LIST_TESTS,
    *delete_thread.ALL_DELETE_THREAD_TESTS,
]
# Each of these reads back a checkpoint that a later one of its thread has replaced.
NEED_EARLIER_CHECKPOINTS = set()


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
