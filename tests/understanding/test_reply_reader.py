from datetime import date

import pytest

from cuegraph.ai import Ai, ToolCall, ToolSpec
from cuegraph.state.questions import Option
from cuegraph.testing import ScriptedModel, call
from cuegraph.understanding.reply_reader import OpenQuestion, Reading, read_reply
from cuegraph.understanding.routing import Router
from support.openai_server import OpenAiServer

TODAY = date(2027, 1, 13)  # a Wednesday


def spec(name, description, /, **fields):
    return ToolSpec(name, description, {"properties": fields, "required": list(fields)})


WHOLE, TEXT, DAY = {"type": "integer"}, {"type": "string"}, {"type": "string", "format": "date"}
REFUND = spec("refund", "Refund an order.", number=WHOLE, method={"enum": ["card", "voucher"]})
DRUG = spec("drug", "Explain what a drug is.", name=TEXT)
DOSE = spec("dose", "Work out a dose.", age=WHOLE, weight={"type": "number"})
TRIP = spec(
    "trip",
    "Book a trip.",
    origin=TEXT,
    destination=TEXT,
    start_date=DAY,
    end_date=DAY,
    travelers=WHOLE,
    insurance={"type": "boolean"},
)
ROUTER = Router([REFUND, DRUG, DOSE, TRIP])

METHOD = OpenQuestion(REFUND, "method", "Card or voucher?", {"number": 1042})
CONFIRM = OpenQuestion(REFUND, None, "Refund 1042 by card?", {"number": 1042, "method": "card"})
WEIGHT = OpenQuestion(DOSE, "weight", "What is the weight in kg?", {"age": 40})
ORIGIN = OpenQuestion(TRIP, "origin", "Where from?", {})
AGREE, GIVE_UP = call("confirm_open_request"), call("drop_open_request")


async def read(reply, asked, scripted):
    model = ScriptedModel(scripted)
    runner = Ai(model).with_default_llm()
    reading = await read_reply(ROUTER, runner, reply, asked=asked, history=(), today=TODAY)
    assert len(model.requests) == 1
    assert asked.text in model.requests[0].text
    return reading


async def read_on_a_small_model(reply, asked, *scripted):
    with OpenAiServer(*scripted) as server:
        ai = Ai(server.options(native_tools=False))
        reading = await read_reply(ROUTER, ai.with_default_llm(), reply, asked=asked, today=TODAY)
        await ai.aclose()
    assert len(server.requests) == len(scripted)
    return reading


@pytest.mark.parametrize(
    "scripted",
    [
        [call("refund", number=1042, method="voucher")],
        {"method": "voucher"},
        'Here you are: ```json\n{"method": "Voucher", "number": "1042"}\n```',
    ],
)
async def test_an_answer_may_rest_on_the_models_reading(scripted):
    assert await read("Store credit would do", METHOD, scripted) == Reading({"method": "voucher"})


async def test_a_correction_comes_with_the_answer():
    reading = await read(
        "Card, and it is 1043", METHOD, [call("refund", number=1043, method="card")]
    )
    assert reading == Reading({"number": 1043, "method": "card"})


async def test_an_unsupported_correction_is_named_and_not_taken():
    reading = await read("Actually order 1043", METHOD, [call("refund", number=1034)])
    assert reading == Reading(unclear=("number",))


async def test_values_that_the_reply_does_not_hold_are_dropped():
    guess = call("trip", origin="Győr", destination="Paris", travelers=1, insurance=False)
    assert await read("Győrből indulok", ORIGIN, [guess]) == Reading({"origin": "Győr"})


async def test_not_knowing_is_no_answer():
    assert await read("I don't know", METHOD, [call("refund", method="card")]) == Reading()


async def test_another_unit_must_be_converted():
    assert await read("150 lb", WEIGHT, [call("dose", weight=68)]) == Reading({"weight": 68})
    assert await read("150 lb", WEIGHT, [call("dose", weight=150)]) == Reading()
    assert await read_on_a_small_model("150 lb", WEIGHT) == Reading({"weight": 68.04})


async def test_a_reply_may_point_back_to_a_known_value():
    asked = OpenQuestion(TRIP, "end_date", "Until when?", {"start_date": "2027-03-03"})
    same = [call("trip", end_date="2027-03-03")]
    assert await read("The same day", asked, same) == Reading({"end_date": "2027-03-03"})
    assert await read("Whenever", asked, same) == Reading()


@pytest.mark.parametrize("picked", ["Anna Kiss", 7])
async def test_options_are_shown_by_label_and_read_as_their_value(picked):
    options = [Option("Anna Kiss", 7), Option("Béla Nagy", 8)]
    asked = OpenQuestion(REFUND, "number", "Whose order?", {}, options)
    assert await read("The lady's", asked, [call("refund", number=picked)]) == Reading(
        {"number": 7}
    )
    assert await read("Number 9", asked, [call("refund", number=9)]) == Reading()


async def test_a_different_request_giving_up_and_neither():
    other = await read("What is aspirin?", METHOD, [call("drug", name="aspirin")])
    assert other == Reading(other=[ToolCall("drug", {"name": "aspirin"})])
    assert await read("I'll keep it after all", METHOD, [GIVE_UP]) == Reading(abandoned=True)
    assert await read("Lovely weather", METHOD, []) == Reading()


async def test_the_model_may_confirm_an_unchanged_write():
    assert await read("Yes, it all looks splendid", CONFIRM, [AGREE]) == Reading(confirmed=True)
    assert await read("No, that's wrong", CONFIRM, []) == Reading(confirmed=False)


@pytest.mark.parametrize(
    ("reply", "scripted", "values"),
    [
        ("Yes, but order 1043", [AGREE, call("refund", number=1043)], {"number": 1043}),
        ("Yes, order 1043", [AGREE], {}),
        ("Yes, as a voucher", [AGREE], {}),
        ("Yes, half of it", [AGREE], {}),
        ("Is that safe?", [AGREE], {}),
        ("hmm", [AGREE], {}),
        ("show my orders", [AGREE], {}),
        ("is that ok", [AGREE], {}),
        ("yes, if it is free", [AGREE], {}),
        ("ok wait", [AGREE], {}),
        ("好吗", [AGREE], {}),
        ("Hmm, I wonder", [call("refund", number=1042, method="card")], {}),
    ],
)
async def test_a_write_is_never_confirmed_together_with_a_change(reply, scripted, values):
    assert await read(reply, CONFIRM, scripted) == Reading(values)


async def test_code_places_what_it_can_for_a_small_model():
    reply = "We are 3 people going to San Jose from Reno, from Friday until March 3rd."
    assert (await read_on_a_small_model(reply, ORIGIN)).values == {
        "origin": "Reno",
        "destination": "San Jose",
        "start_date": "2027-01-15",
        "end_date": "2027-03-03",
        "travelers": 3,
    }


async def test_a_small_model_chooses_among_what_is_left():
    with OpenAiServer({"insurance": False, "travelers": 9}) as server:
        ai = Ai(server.options(native_tools=False))
        reply = "From Reno, and no insurance"
        reading = await read_reply(ROUTER, ai.with_default_llm(), reply, asked=ORIGIN, today=TODAY)
        await ai.aclose()
    assert reading == Reading({"origin": "Reno", "insurance": False})
    offered = server.requests[0].body["json_schema"]["properties"]
    assert offered == {"insurance": {"enum": [True, False, None]}}


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        ("Actually order 1043", Reading({"number": 1043})),
        ("Not 1042, it is 1043", Reading({"number": 1043})),
        ("Yes, but as a voucher", Reading({"method": "voucher"})),
        ("Yes, refund that order", Reading(confirmed=True)),
        ("Yes, after my holiday", Reading()),
    ],
)
async def test_a_confirmation_on_a_small_model(reply, reading):
    assert await read_on_a_small_model(reply, CONFIRM) == reading


@pytest.mark.parametrize(
    "reply",
    ["I can't leave from Reno", "I am not in Reno any more", "From Reno or from Fresno"],
)
async def test_code_settles_nothing_that_the_reply_casts_doubt_on(reply):
    assert (await read_on_a_small_model(reply, ORIGIN, {"origin": None})).values == {}


async def test_a_choice_is_not_guessed_from_a_reply_about_something_else():
    guess = [call("refund", number=1043, method="card")]
    assert await read("Actually order 1043", METHOD, guess) == Reading({"number": 1043})
    assert await read_on_a_small_model("Actually order 1043", METHOD) == Reading({"number": 1043})
    assert await read_on_a_small_model("Store credit would do", METHOD) == Reading()


@pytest.mark.parametrize(
    ("reply", "parents"),
    [
        ("She is a carrier", ["mother"]),
        ("The father is a carrier", ["father"]),
        ("We are both carriers", ["mother", "father"]),
    ],
)
async def test_a_status_goes_to_the_parent_that_is_meant(reply, parents):
    status = {"enum": ["carrier", "affected", "not a carrier"]}
    options = [Option("yes", "carrier"), Option("no", "not a carrier")]
    risk = spec("risk", "", mother=status, father=status)
    asked = OpenQuestion(risk, "mother", "Is the mother a carrier?", {}, options)
    assert (await read_on_a_small_model(reply, asked)).values == dict.fromkeys(parents, "carrier")


async def test_a_correction_is_not_taken_for_the_answer():
    partial = spec("refund", "Refund an order.", number=WHOLE, items=WHOLE)
    asked = OpenQuestion(partial, "items", "How many items?", {"number": 1042})
    assert await read_on_a_small_model("Actually order 1043", asked) == Reading({"number": 1043})


@pytest.mark.parametrize(
    "place", ["655 Redwood highway", "The Studio Museum in Harlem", "Terminal 2"]
)
async def test_code_does_not_settle_on_a_part_of_a_name(place):
    asked = OpenQuestion(spec("ride", "Book a cab.", destination=TEXT), "destination", "Where?", {})
    reading = await read_on_a_small_model(f"Drive me to {place}.", asked, {"destination": place})
    assert reading == Reading({"destination": place})


async def test_a_number_in_another_request_is_no_answer():
    asked = OpenQuestion(DOSE, "age", "How old?", {})
    with OpenAiServer(respond=lambda _: "") as server:
        ai = Ai(server.options(native_tools=False))
        for reply in ("Refund order 42", "Where is parcel 42?", "My phone ends in 42"):
            reading = await read_reply(
                ROUTER, ai.with_default_llm(), reply, asked=asked, today=TODAY
            )
            assert reading.values == {}, reply
        await ai.aclose()
