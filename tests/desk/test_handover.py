"""While a person has the thread, the assistant is silent."""

import pytest
from graph.bank import make_bank, payments

from cuegraph import Result
from cuegraph.testing import call

PAY, TO_A_PERSON = call("pay", amount=5), call("human")
HANDED_OVER = "I am handing you over to a person, who will answer here."


@pytest.fixture
def bank(tmp_path):
    bank = make_bank(tmp_path)

    @bank.tool
    def human():
        """The user wants a person."""
        return Result.handover("Upset about a fee.")

    return bank


async def test_after_a_handover_no_reply_confirms_anything(start, bank, tmp_path):
    chat = await start(bank, PAY, TO_A_PERSON, "Yes to what?")
    await chat.say("Pay 5")

    reply = await chat.say("Get me a person")

    assert (reply.status, reply.text, reply.question) == ("waiting", HANDED_OVER, None)
    for message in ("ok", "yes"):
        silence = await chat.say(message)
        assert (silence.status, silence.text) == ("waiting", "")
    await chat.hand_back()
    assert (await chat.say("yes")).text == "Yes to what?"
    assert payments(tmp_path) == []


async def test_a_handover_drops_the_other_calls_of_its_message(start, bank):
    chat = await start(bank, [PAY, TO_A_PERSON])

    assert (await chat.say("Pay 5, and get me a person")).text == HANDED_OVER
    assert (await chat.hand_back()).question is None


async def test_the_assistant_comes_back_knowing_what_was_said(start, bank):
    await (await start(bank, TO_A_PERSON)).say("Get me a person")
    chat = await start(bank, call("pay", amount=17))
    await chat.say("My bill is 17")
    posted = await chat.post("I have waived the fee.", by="agent-1")
    assert (posted.status, posted.text) == ("waiting", "I have waived the fee.")
    await chat.hand_back()

    reply = await chat.say("Pay my bill")

    [request] = chat.model.requests
    assert "My bill is 17" in request.text
    assert "I have waived the fee." in request.text
    assert reply.text == "I am about to run pay (amount: 17). Shall I go ahead?"


async def test_a_post_is_followed_by_the_question_that_was_open(start, bank):
    chat = await start(bank, PAY)
    asked = await chat.say("Pay 5")

    posted = await chat.post("Can I help?", by="agent-1")

    assert posted.text == f"Can I help?\n\n{asked.text}"
    assert posted.question.id != asked.question.id


@pytest.mark.parametrize("way", ["assistant-data", "assistant-database"], indirect=True)
async def test_staff_find_the_thread_and_its_summary_which_the_user_never_sees(start, bank):
    chat = await start(bank, TO_A_PERSON)
    assistant, reply = chat.assistant, await chat.say("Get me a person", user="customer")
    await chat.post("Hello.", by="agent-1")

    [waiting] = await assistant.threads(status="waiting", everyone=True)

    assert (waiting.id, waiting.user, waiting.handover) == ("t", "customer", "Upset about a fee.")
    assert "Upset" not in reply.model_dump_json()
    assert [turn.by for turn in await assistant.history("t", user="customer")] == [None, "agent-1"]
    await chat.hand_back()
    assert await assistant.threads(status="waiting", everyone=True) == []
