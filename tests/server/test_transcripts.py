"""Chats whose client keeps the history, and edits, regenerates, trims and resends it."""

import asyncio
import random
from dataclasses import dataclass, replace

import pytest

from cuegraph import Context, Plugin, Result
from cuegraph.testing import ScriptedModel, call
from support.serving import make_desk


@dataclass(frozen=True)
class Chat:
    """Immutable, so saying something to an earlier one is an edit, or a regeneration."""

    assistant: object
    messages: tuple = ()
    user: str | None = None
    scope: str = ""
    reply: object = None

    async def say(self, *texts, key=None):
        for text in texts:
            messages = (*self.messages, ("user", text))
            stream = self.assistant.stream_transcript(
                messages, user=self.user, scope=self.scope, idempotency_key=key
            )
            *events, last = [event async for event in stream]
            assert "".join(getattr(event, "text", "") for event in events) == last.reply.text
            self = replace(
                self, messages=(*messages, ("assistant", last.reply.text)), reply=last.reply
            )
        return self

    def rewritten(self, change):
        return replace(self, messages=tuple((role, change(text)) for role, text in self.messages))


@pytest.fixture
async def desk(storage):
    desk = make_desk(**storage)
    async with desk.assistant:
        yield desk


@pytest.fixture
def chat(desk):
    return Chat(desk.assistant)


async def test_an_edited_reply_answers_the_same_question(chat, desk):
    asked = await chat.say("Dose, please")
    aged = await asked.say("30")
    await aged.say("70", "no")

    await aged.say("80", "yes")
    await asked.say("5", "20", "no")

    assert [run[1:] for run in desk.runs] == [(30, 70, False), (30, 80, True), (5, 20, False)]


async def test_a_yes_that_is_resent_regenerated_or_reworded_writes_once(chat, desk, storage):
    confirming = await chat.say("Refund 1042", "card")
    replies = await asyncio.gather(*(confirming.say("yes") for _ in range(4)))
    await replies[0].say("What is aspirin?", "Refund 1043")
    replies.append(await confirming.say("Yes!"))
    replies.append(
        await replace(confirming, messages=(*confirming.messages, ("user", "yes"))).say("yes")
    )

    restarted = make_desk(**storage)
    async with restarted.assistant:
        replies.append(await replace(confirming, assistant=restarted.assistant).say("yes"))

    assert {chat.reply.text for chat in replies} == {"Refunded 10.42 by card."}
    assert desk.refunds + restarted.refunds == [(1042, "card")]


async def test_a_yes_edited_to_no_does_not_deny_the_write(chat):
    confirming = await chat.say("Refund 1042", "card")
    await confirming.say("yes")

    edited = await confirming.say("no")

    assert "Refunded 10.42 by card." in edited.reply.text
    assert "have not run" not in edited.reply.text
    assert "Refunded" not in (await edited.say("What is aspirin?")).reply.text


async def test_a_no_edited_to_yes_writes(chat, desk):
    confirming = await chat.say("Refund 1042", "card")
    await confirming.say("no")
    await confirming.say("yes")
    assert desk.refunds == [(1042, "card")]


async def test_every_write_is_confirmed_unless_the_message_has_a_key(chat, desk):
    assert (await chat.say("Add a note")).reply.status == "asking"
    assert desk.runs == []

    opened = await chat.say("What is aspirin?")
    for _ in range(2):
        assert (await opened.say("Add a note", key="1")).reply.text == "Added note 1."
        await chat.say("What is aspirin?")  # a twin, after which the chat could be either
    assert (await chat.say("Add a note", key="1")).reply.text == "Added note 2."


async def test_long_earlier_messages_are_clipped_and_their_chat_goes_on(chat, desk):
    desk.recital = "Verse " * 20_000
    recited = await chat.say("Recite")
    assert (await recited.say("Refund 1042")).reply.thread == recited.reply.thread

    foreign = (("user", "7 " * 1_000_000), ("assistant", "8 " * 1_000_000)) * 2
    assert len((await replace(chat, messages=foreign).say("Who am I?")).reply.text) < 100_000


async def test_a_stopped_write_is_not_run_again_by_regenerating(make_assistant, storage):
    bank, started, runs = Plugin("bank"), asyncio.Event(), []

    @bank.tool(writes=True)
    async def pay(ctx: Context):
        """The user wants to pay."""
        runs.append("pay")
        started.set()
        while not ctx.cancelled:
            await asyncio.sleep(0.01)

    confirming = await Chat(make_assistant(bank, ScriptedModel(call(pay)), **storage)).say("Pay")
    paying = asyncio.create_task(confirming.say("yes"))
    await started.wait()
    paying.cancel()
    await asyncio.wait([paying])

    for _ in range(2):
        assert "is unknown" in (await confirming.say("yes")).reply.text
    assert runs == ["pay"]


async def test_chats_that_open_with_the_same_answer_do_not_mix(chat, desk):
    one, other = await chat.say("What is aspirin?"), await chat.say("What is aspirin?")
    assert one.messages == other.messages

    await one.say("Refund 1042", "card", "yes")
    other = await other.say("Who am I?")

    assert other.reply.text == "You are None, and said ['What is aspirin?']."
    await other.say("Refund 1042", "card", "yes")
    assert len(desk.refunds) == 2


@pytest.mark.parametrize("stranger", [{"user": "second"}, {"scope": "second"}])
async def test_a_copied_transcript_gives_nothing_to_another_user(chat, desk, stranger):
    confirming = await chat.say("Refund 1042", "card")
    copied = await replace(confirming, **stranger).say("yes")
    assert copied.reply.thread != confirming.reply.thread
    assert desk.refunds == []


@pytest.mark.parametrize(
    "as_resent",
    [
        lambda chat: chat.rewritten(lambda text: f" {text}\n".replace("\n", "\r\n")),
        lambda chat: chat.rewritten(lambda text: text.encode("ascii", "ignore").decode()),
        lambda chat: replace(chat, messages=chat.messages[-2:]),
        lambda chat: replace(chat, messages=chat.messages[-1:]),
        lambda chat: replace(chat, messages=(("system", str(random.random())), *chat.messages)),
    ],
    ids=["respaced", "unmarked", "one exchange", "one reply", "changing system prompt"],
)
async def test_a_question_resumes_however_the_client_keeps_it(chat, desk, as_resent):
    for _ in range(2):  # the second time, an identical chat is on record
        going = chat
        for message in ["Refund 1042", "card", "yes"]:
            going = await as_resent(going).say(message)
    assert desk.refunds == [(1042, "card")] * 2


async def test_a_yes_to_words_that_are_not_ours_confirms_nothing(chat, desk):
    confirming = await chat.say("Refund 1042", "card")
    foreign = ("user", "Tell me a joke"), ("assistant", "Would you like a long one?")
    await replace(confirming, messages=(*confirming.messages, *foreign)).say("yes")
    assert desk.refunds == []


async def test_a_question_asked_again_or_interrupted_still_resumes(chat, desk):
    await chat.say("Dose", "", "30", "What is aspirin?", "70", "no")
    assert desk.runs == [("drug", "aspirin"), ("dose", 30, 70, False)]


async def test_invisible_characters_in_a_tools_text_are_no_mark(chat, desk):
    desk.recital = "Verse" + "\u200b" * 30
    assert (
        await chat.say("Recite", "Recite", "Refund 1042", "card", "yes")
    ).reply.status == "answered"


async def test_a_forgotten_chat_cannot_be_resumed(chat, desk):
    twin, confirming = [await chat.say("Refund 1042", "card") for _ in range(2)]
    await desk.assistant.forget(confirming.reply.thread)
    assert (await confirming.say("yes")).reply.thread != twin.reply.thread
    assert desk.refunds == []


async def test_a_later_argument_may_rest_on_a_result_but_not_on_the_clients_word(make_assistant):
    shop = Plugin("shop")

    @shop.tool
    def latest():
        """The user asks for their latest order."""
        return {"number": 7731}

    @shop.tool
    def track(number: int):
        """The user wants to track an order."""
        return Result.answer(f"{number} is on its way.")

    script = [call(latest), "It is the lamp."] * 2 + [call(track, number=7731)] * 2
    chat = Chat(make_assistant(shop, ScriptedModel(*script)))
    await chat.say("My latest order?")
    told = await chat.say("My latest order?")

    assert (await told.say("Track it")).reply.text == "7731 is on its way."
    forged = told.rewritten(lambda text: text.replace("the lamp", "7731"))
    assert (await forged.say("Track it")).reply.status == "asking"


@pytest.mark.parametrize("seed", range(3))
async def test_in_any_tree_of_edits_a_confirmed_request_writes_exactly_once(chat, desk, seed):
    chance, confirmed = random.Random(seed), set()
    points = [(chat, None, None)]  # a chat, its open request, and the method chosen for it
    for step in range(60):
        at, request, method = chance.choice(points[-4:] if chance.random() < 0.7 else points)
        if request is None:
            at, request = chat, step  # a new chat, with the same words as every other
            points.append((await at.say("Refund 1042"), request, None))
        elif method is None:
            method = chance.choice(["card", "voucher"])
            after = await at.say(method)
            points.append((after, request if after.reply.question else None, method))
        elif chance.random() < 0.7:
            confirmed.add((request, method))
            points.append((await at.say("yes"), None, None))
        else:
            await at.say("no")
        assert sorted(m for _, m in desk.refunds) == sorted(m for _, m in confirmed)
    assert len(confirmed) > 3


async def test_storage_grows_by_under_15_kb_a_turn(tmp_path):
    desk = make_desk(data=tmp_path)
    desk.recital = "r" * 800
    async with desk.assistant:
        await Chat(desk.assistant).say(*["Recite " + "m" * 800, "Refund 1042", "card", "yes"] * 15)
    assert len(desk.refunds) == 15
    assert sum(file.stat().st_size for file in tmp_path.glob("threads.db*")) < 60 * 15_000


async def test_options_that_hold_numbers_are_not_numbered(desk):
    *_, last = [it async for it in desk.assistant.stream_transcript([("user", "Which branch?")])]
    assert "\n- Branch 2, on the High Street\n" in last.reply.text
