"""`threads()`: whose, which, and a page at a time."""

from datetime import timedelta, timezone

import pytest

from cuegraph import InvalidInputError
from cuegraph.testing import ScriptedModel, call
from support.shop import make_shop


@pytest.fixture
async def assistant(make_assistant, storage):
    """Threads a to c are one user's, d is another's, and e is nobody's. Only b has a question."""
    model = ScriptedModel("Hello.", call("order"), *["Hello."] * 4)
    assistant = make_assistant(make_shop()[0], model, **storage)
    for thread, user in zip("abcde", ["u1", "u1", "u1", "u2", None], strict=True):
        await assistant.ask(f"This is\n{thread}", thread=thread, user=user)
    return assistant


async def listed(assistant, **filters):
    return "".join(thread.id for thread in await assistant.threads(**filters))


async def test_each_user_gets_only_their_own_newest_first(assistant):
    assert await listed(assistant, user="u1") == "cba"
    assert await listed(assistant, user="u3") == ""
    assert await listed(assistant) == "e"
    assert await listed(assistant, everyone=True) == "edcba"


async def test_a_thread_has_its_first_message_as_title_and_its_last_turns_time(assistant):
    await assistant.ask("Thanks", thread="a", user="u1")

    newest, *_ = await assistant.threads(user="u1")

    last_turn = (await assistant.history("a", user="u1"))[-1]
    assert (newest.id, newest.title) == ("a", "This is a")
    assert (newest.status, newest.at) == ("answered", last_turn.at)


async def test_threads_are_filtered_by_status_and_by_a_time_in_any_zone(assistant):
    [asking] = await assistant.threads(user="u1", status="asking")
    since = asking.at.astimezone(timezone(timedelta(hours=9)))

    assert asking.id == "b"
    assert await listed(assistant, everyone=True, since=since) == "edcb"


async def test_pages_skip_and_repeat_nothing_when_a_thread_is_added_between_them(assistant):
    first = await assistant.threads(everyone=True, limit=2)
    await assistant.ask("Hello", thread="f")

    assert [thread.id for thread in first] == ["e", "d"]
    assert await listed(assistant, everyone=True, limit=2, after=first[-1]) == "cb"


async def test_a_wrong_filter_is_named(make_assistant):
    assistant = make_assistant(make_shop()[0], ScriptedModel())

    with pytest.raises(InvalidInputError, match="limit"):
        await assistant.threads(limit=0)
    with pytest.raises(InvalidInputError, match="not both"):
        await assistant.threads(user="u1", everyone=True)
    with pytest.raises(InvalidInputError, match="status"):
        await assistant.threads(status="wating")
