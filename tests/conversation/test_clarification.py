"""Each kind of reply to a question."""

import datetime
from typing import Annotated

import pytest
from pydantic import BaseModel, model_validator

from cuegraph import Ask, Context, Needs, Phrases, Plugin, Result
from cuegraph.testing import ScriptedModel, call, drop, said
from support.openai_server import Failure, OpenAiServer
from support.shop import Order, converse, make_shop

AGE, WEIGHT = "What is the age in years?", "What is the weight in kg?"


@pytest.fixture
def shop(make_assistant):
    def make(*replies, **options):
        plugin, runs = make_shop()
        return make_assistant([plugin], ScriptedModel(*replies), **options), runs

    return make


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["42", "70", "yes"], (42, 70, True)),
        ([" 42 ", "1,5", " YES "], (42, 1.5, True)),
        (["0", "3.2", "no"], (0, 3.2, False)),
    ],
)
async def test_plain_replies_take_no_model_call(shop, replies, expected):
    assistant, runs = shop([call("dose")])
    assert (await converse(assistant, "A dose, please", *replies)).status == "answered"
    assert runs == [("dose", *expected)]


async def test_an_option_is_taken_by_its_number(shop):
    assistant, runs = shop([call("refund", number=9)])
    await converse(assistant, "Refund 9", "2", "yes")
    assert runs[-1] == ("refund", 9, "voucher")


async def test_one_step_and_one_look_read_several_fields(shop):
    assistant, runs = shop([call("dose")], [call("dose", age=30, weight=62, pregnant=said(False))])
    reply = await converse(assistant, "A dose", "she is 30, weighs 62 and is not pregnant")
    assert (reply.usage.model_calls, runs) == (2, [("dose", 30, 62, False)])


async def test_an_empty_reply_is_no_answer(shop):
    assistant, _ = shop([call("dose")])
    reply = await converse(assistant, "A dose", "")
    assert reply.text == f"I could not find the answer in that. {AGE}"


@pytest.mark.parametrize(("locale", "day"), [("en_GB", "2027-04-03"), ("en-US", "2027-03-04")])
async def test_an_ambiguous_date_is_asked_again_unless_a_locale_is_set(make_assistant, locale, day):
    plugin = Plugin("dates")

    @plugin.tool
    def book(day: datetime.date):
        return Result.answer(day.isoformat())

    unsure = make_assistant([plugin], ScriptedModel([call(book)]))
    reply = await converse(unsure, "Book", "03/04/2027")
    assert reply.status == "asking"
    assert reply.text.startswith("That could mean 2027-03-04 or 2027-04-03.")
    assert (await converse(unsure, "2027. 03. 03.")).text == "2027-03-03"

    sure = make_assistant([plugin], ScriptedModel([call(book)]), locale=locale)
    assert (await converse(sure, "Book", "03/04/2027")).text == day


async def test_an_invalid_value_is_asked_again_with_the_reason(shop):
    assistant, runs = shop([call("dose", age=400)])
    first = await converse(assistant, "A dose for age 400")
    assert first.text == f"I cannot use that as the age: it should be at most 120. {AGE}"
    assert (await converse(assistant, "40", "0")).text.endswith(f"greater than 0. {WEIGHT}")
    await converse(assistant, "70", "no")
    assert runs == [("dose", 40, 70, False)]


async def test_it_gives_up_after_three_tries_at_one_question(shop):
    assistant, runs = shop([call("dose")], [call("drug", name="zinc")])
    assert (await converse(assistant, "A dose", "400", "500", "40", "0", "0")).status == "asking"
    reply = await converse(assistant, "0")
    assert (reply.status, runs) == ("declined", [])
    assert reply.text == "I am sorry, I could not get what I need for dose, so I have left it."
    assert (await converse(assistant, "What is zinc?")).text == "zinc is a painkiller."


async def test_a_rule_across_fields_blames_the_latest_value(make_assistant):
    class Stay(BaseModel):
        first: int
        last: int

        @model_validator(mode="after")
        def ordered(self, info):
            if self.last - self.first > info.context["services"]["longest"]:
                raise ValueError("the stay is too long")
            return self

    plugin = Plugin("hotel")

    @plugin.tool
    def book(stay: Stay):
        return Result.answer(f"{stay.first}-{stay.last}")

    assistant = make_assistant([plugin], ScriptedModel([call(book)]), services={"longest": 7})
    reply = await converse(assistant, "Book", "5", "30")
    assert reply.text == "I cannot use that as the last: the stay is too long. What is the last?"
    assert (await converse(assistant, "9")).text == "5-9"


async def test_a_correction_replaces_an_earlier_value(shop):
    assistant, runs = shop([call("dose", age=30)], [call("dose", age=31)])
    assert (await converse(assistant, "A dose for age 30", "sorry, the age is 31")).text == WEIGHT
    await converse(assistant, "70", "no")
    assert runs == [("dose", 31, 70, False)]


async def test_a_rejected_correction_keeps_the_old_value(shop):
    assistant, runs = shop([call("dose", age=30)], [call("dose", age=310)])
    reply = await converse(assistant, "A dose for age 30", "sorry, the age is 310")
    assert reply.text.startswith("I cannot use that as the age") and reply.text.endswith(WEIGHT)
    await converse(assistant, "70", "no")
    assert runs == [("dose", 30, 70, False)]


async def test_a_request_does_not_run_on_a_disputed_value(shop):
    assistant, runs = shop([call("dose")], [call("dose", age=310, pregnant=said(False))])
    reply = await converse(assistant, "A dose", "30", "70", "not pregnant, and the age is 310")
    assert (reply.question.field, runs) == ("age", [])
    await converse(assistant, "31")
    assert runs == [("dose", 31, 70, False)]


@pytest.mark.parametrize("looks_it_up", [False, True])
async def test_a_correction_at_the_confirmation_is_confirmed_anew(shop, looks_it_up):
    reading = [call("order", number=1043)] * looks_it_up + [call("refund", number=1043)]
    assistant, runs = shop([call("refund", number=1042, method="card")], *reading)
    reply = await converse(assistant, "Refund order 1042 to my card", "Actually order 1043")
    assert reply.status == "asking"
    assert "1043" in reply.text and "1042" not in reply.text
    await converse(assistant, "yes")
    lookups = [("order", 1043)] * (2 + looks_it_up)  # the last is at the yes
    assert runs == [("order", 1042), *lookups, ("refund", 1043, "card")]


async def test_a_correction_discards_what_read_the_old_result(make_assistant):
    plugin, _ = make_shop()

    @plugin.tool(priority=15)
    def invoice(ctx: Context):
        return Result.answer(f"Invoice {ctx.prior.get('order', Order).number}.")

    model = ScriptedModel([call("refund", number=1), call(invoice)], [call("refund", number=2)])
    assistant = make_assistant([plugin], model)
    reply = await converse(assistant, "Refund 1, with an invoice", "Actually order 2")
    assert reply.text == "Invoice 2.\n\nCard or voucher?"
    assert (await converse(assistant, "card", "yes")).text == "Refunded 0.02 by card."


async def test_a_different_request_is_answered_and_the_question_comes_back(shop):
    assistant, runs = shop([call("dose")], [call("drug", name="aspirin")])
    reply = await converse(assistant, "A dose", "30", "what is aspirin?")
    assert (reply.status, reply.text) == ("asking", f"aspirin is a painkiller.\n\n{WEIGHT}")
    await converse(assistant, "70", "no")
    assert runs == [("drug", "aspirin"), ("dose", 30, 70, False)]


async def test_a_different_request_may_ask_its_own_questions_first(shop):
    assistant, _ = shop([call("dose")], [call("refund", number=7)])
    assert (await converse(assistant, "A dose", "first refund order 7")).text == "Card or voucher?"
    assert (await converse(assistant, "card", "yes")).text == f"Refunded 0.07 by card.\n\n{AGE}"


async def test_never_mind_drops_the_request(shop):
    assistant, runs = shop(
        [call("refund", number=7), call("order", number=7), call("dose", age=7)], drop()
    )
    reply = await converse(assistant, "Refund 7, and a dose for age 7", "never mind")
    assert (reply.status, reply.text) == ("cancelled", "All right, I have dropped that request.")
    assert runs == []


async def test_never_mind_with_a_new_request_is_never_a_value(shop):
    assistant, runs = shop([call("drug")], [drop(), call("drug", name="aspirin")])
    reply = await converse(assistant, "Tell me of a drug", "never mind, what is aspirin?")
    assert (reply.status, runs) == ("answered", [("drug", "aspirin")])
    assert reply.text == "All right, I have dropped that request.\n\naspirin is a painkiller."


async def test_what_was_found_is_said_before_the_question_and_only_once(shop):
    assistant, _ = shop([call("drug", name="zinc"), call("dose")], drop())
    reply = await converse(assistant, "What is zinc, and its dose?")
    assert reply.text == f"zinc is a painkiller.\n\n{AGE}"
    reply = await converse(assistant, "never mind")
    assert reply.text == "All right, I have dropped that request."


async def test_parallel_askers_take_turns_and_nothing_repeats(make_assistant):
    plugin, runs = Plugin("forms"), []

    def form(name):
        async def fill(a: Annotated[int, Ask(f"{name} a?")], b: Annotated[int, Ask(f"{name} b?")]):
            runs.append((name, a, b))
            return Result.answer(f"{name} done.")

        plugin.tool(name=name, priority=1)(fill)

    form("left"), form("right")
    plugin.add(lambda _: runs.append("clock") or "Noon", name="clock", priority=1, schema={})
    model = ScriptedModel([call("left"), call("right"), call("clock")], "It is noon.")
    assistant = make_assistant([plugin], model)

    texts = [(await converse(assistant, text)).text for text in ("Both", "1", "2", "3", "4")]
    assert texts[:4] == ["It is noon.\n\nleft a?", "left b?", "left done.\n\nright a?", "right b?"]
    assert texts[4] == "right done."
    assert runs == ["clock", ("left", 1, 2), ("right", 3, 4)]


@pytest.mark.only("assistant")
async def test_a_resent_reply_does_not_answer_the_next_question(shop):
    assistant, runs = shop([call("dose")])
    age = (await converse(assistant, "A dose")).question
    first = await converse(assistant, "30", reply_to=age.id)
    again = await converse(assistant, "30", reply_to=age.id)
    assert again.question == first.question

    await converse(assistant, "70", reply_to=first.question.id)
    late = await converse(assistant, "1", reply_to=age.id)
    assert late.text == "That question is no longer open.\n\nIs the patient pregnant?"
    done = await converse(assistant, "no", "no", reply_to=late.question.id)
    assert (done.text, runs) == ("Take 700 mg.", [("dose", 30, 70, False)])
    assert len(await assistant.history("t")) == 4


def surgery(free):
    plugin = Plugin("surgery")

    @plugin.tool
    def doctor(room: int):
        return {"slots": free.get(room, [])}

    async def slots(doctor, ctx):
        return doctor["slots"]

    @plugin.tool
    def book(
        doctor: Annotated[dict, Needs(doctor)], slot: Annotated[str, Ask("When?", options=slots)]
    ):
        return Result.answer(f"Booked {slot}.")

    return plugin


async def test_computed_options_are_the_only_values_taken(make_assistant):
    model = ScriptedModel([call("book", room=1, slot="Friday")], [call("book", slot="Sunday")])
    assistant = make_assistant([surgery({1: ["Monday", "Tuesday"]})], model)
    reply = await converse(assistant, "Room 1 on Friday")
    assert reply.text == "That is not one of the choices. When?"
    assert reply.question.options == ["Monday", "Tuesday"]
    assert (await converse(assistant, "make it Sunday please")).question.field == "slot"
    assert (await converse(assistant, "2")).text == "Booked Tuesday."


async def test_a_routed_value_among_the_options_needs_no_question(make_assistant):
    model = ScriptedModel([call("book", room=1, slot="monday")], [call("book", room=2)])
    assistant = make_assistant([surgery({1: ["Monday"]})], model)
    assert (await assistant.ask("Room 1 on monday")).text == "Booked Monday."
    assert "no slot to choose from" in (await assistant.ask("Room 2")).text


async def test_a_tool_may_ask_and_then_starts_again(make_assistant):
    plugin, starts = Plugin("files"), []

    @plugin.tool
    def find(word: str, record: int | None = None):
        starts.append(record)
        if record is None:
            return Result.ask("record", "Which one?", options={"Old lease": 17, "New lease": 58})
        return Result.answer(f"Record {record}.")

    assistant = make_assistant([plugin], ScriptedModel([call(find, word="lease")]))
    reply = await converse(assistant, "Find the lease")
    assert reply.question.options == ["Old lease", "New lease"]
    assert ((await converse(assistant, "new lease")).text, starts) == ("Record 58.", [None, 58])


@pytest.mark.parametrize(("reply", "expected"), [("40", "40.0"), ("skip", "None")])
async def test_half_never_becomes_all(make_assistant, reply, expected):
    plugin = Plugin("money")

    @plugin.tool
    def repay(order: int, amount: float | None = None):
        return Result.answer(str(amount))

    assistant = make_assistant([plugin], ScriptedModel([call(repay, order=7, amount=49.5)]))
    assert (await converse(assistant, "Refund half of order 7")).question.field == "amount"
    assert (await converse(assistant, reply)).text == expected


async def test_the_question_stays_open_when_the_model_fails(make_assistant):
    plugin, runs = make_shop()
    with OpenAiServer([call("dose")], Failure(401)) as server:
        assistant = make_assistant([plugin], server.options())
        reply = await converse(assistant, "A dose", "hard to say, does it matter?")
        assert (reply.status, reply.question.field) == ("failed", "age")
        await converse(assistant, "30", "70", "no")
    assert runs == [("dose", 30, 70, False)]


@pytest.mark.parametrize(
    ("options", "yes", "confirm", "never_mind", "dropped"),
    [
        ({"language": "hu"}, "Igen", "Mehet?", "mindegy, hagyjuk", "Rendben, elvetettem a kérést."),
        ({"language": "zh"}, "是", "是否继续？", "算了", "好的，已放弃这个请求。"),
        (
            {"phrases": Phrases(yes="ja", confirm="{request}: ja?", dropped="Gut.")},
            *("ja", "ja?", "never mind", "Gut."),
        ),
    ],
)
async def test_the_phrases_can_be_replaced(shop, options, yes, confirm, never_mind, dropped):
    assistant, runs = shop([call("refund", number=7)], [call("dose")], drop(), **options)
    assert (await converse(assistant, "7", "card")).text.endswith(confirm)
    await converse(assistant, yes)
    assert runs[-1] == ("refund", 7, "card")
    assert (await converse(assistant, "dose", never_mind)).text == dropped


async def test_with_no_options_on_one_day_another_is_asked_for(make_assistant):
    plugin = Plugin("workshop")

    def slots(day):
        return [] if day.weekday() == 6 else [datetime.time(9), datetime.time(14, 30)]

    @plugin.tool(writes=True)
    def book(
        day: Annotated[datetime.date, Ask("Which day?")],
        slot: Annotated[datetime.time, Ask("When?", options=slots)],
        pickup: bool = False,
    ): ...

    assistant = make_assistant([plugin], ScriptedModel([call(book)]))
    reply = await converse(assistant, "Book", "7 March 2027")
    assert reply.text == "There is no slot to choose from. Which day?"
    reply = await converse(assistant, "8 March 2027", "2:30pm")
    assert "book (day: 2027-03-08, slot: 14:30, pickup: no)" in reply.text


async def test_a_hesitant_yes_is_neither_a_yes_nor_a_new_request(shop):
    assistant, runs = shop([call("refund", number=7)], [])
    reply = await converse(assistant, "Refund 7", "card", "yes?")
    assert reply.text.startswith("I could not find the answer in that. I am about to run refund")
    assert runs == [("order", 7)]
