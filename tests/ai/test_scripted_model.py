from datetime import date

import pytest
from langchain_core.messages import AIMessage

from cuegraph import Ai, ConfigurationError, ModelError, RateLimitError, TruncatedReplyError
from cuegraph.ai import ToolSpec
from cuegraph.testing import ScriptedModel, call

SPECS = [ToolSpec("book", "Book a day.", {})]


def book(): ...


async def test_each_kind_of_reply_in_order():
    async def echo(request):
        return request.text.upper()

    model = ScriptedModel(
        [call(book, day=date(2027, 3, 3), tool="saw"), call(SPECS[0])], call("book"), [], echo
    )
    runner = Ai(model).with_default_llm()
    assert await runner.request_calls("a", SPECS) == [
        call("book", day="2027-03-03", tool="saw"),
        call("book"),
    ]
    assert await runner.request_calls("b", SPECS) == [call("book")]
    assert await runner.request_calls("c", SPECS) == []
    assert await runner.with_temperature(0).generate_text("d") == "D"
    assert [request.text for request in model.requests] == list("abcd")
    assert (model.requests[0].tools, model.requests[3].options) == (["book"], {"temperature": 0})


async def test_faults_can_be_scripted():
    cut = AIMessage("Half", response_metadata={"finish_reason": "length"})
    runner = Ai(ScriptedModel(RateLimitError("Busy"), OSError, cut)).with_default_llm()
    for error in (RateLimitError, ModelError, TruncatedReplyError):
        with pytest.raises(error):
            [piece async for piece in runner.stream_text("Hi")]


async def test_running_out_fails_loudly_and_is_not_retried():
    model = ScriptedModel()
    with pytest.raises(AssertionError, match=r"no reply left for call 1.*Who") as caught:
        await Ai(model).with_default_llm().create_object_if_possible("Who?", int)
    assert not isinstance(caught.value, ModelError)
    assert len(model.requests) == 1


async def test_running_out_says_what_kind_of_reply_to_add():
    runner = Ai(ScriptedModel()).with_default_llm()
    with pytest.raises(AssertionError, match=r"offers book: add a call"):
        await runner.request_calls("Monday", SPECS)
    with pytest.raises(AssertionError, match="add the text"):
        await runner.generate_text("Hi")


def test_a_whole_script_in_one_list_is_refused():
    with pytest.raises(ConfigurationError, match="an argument of its own"):
        ScriptedModel([call(book), "Booked."])


async def test_it_is_a_chat_model_for_sync_code_too():
    assert ScriptedModel("Hello").invoke("Hi").text == "Hello"
