"""Replies to a question or a confirmation, in any language."""

import ast
import shutil
import subprocess
import sys
import tomllib
from datetime import date, time
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import Field

from cuegraph import Ask, ConfigurationError, Phrases
from cuegraph.testing import ScriptedModel, agree, call, drop
from cuegraph.understanding import phrases
from support.openai_server import OpenAiServer
from support.shop import converse, make_shop

WRITE = {"writes": True}
LANGUAGES = Path(phrases.__file__).with_name("languages")


@pytest.mark.parametrize(
    "yes", ["Yes, no other changes.", "Please cancel it.", "sure, why not", "👍", "はい", "نعم"]
)
async def test_a_yes_in_any_words_confirms_in_one_small_call(talk, one_field, yes):
    result = await talk(one_field(int), [call("note", value=58), agree()], "58", yes, tool=WRITE)
    assert (result.got, result.reply.usage.model_calls) == ([{"value": 58}], 1)
    assert result.model.requests[-1].tools == []


@pytest.mark.parametrize(
    "reading", [[], drop(), "Take your time.", [agree(), call("note", value=59)]]
)
async def test_nothing_else_confirms(talk, one_field, reading):
    script = [call("note", value=58), reading]
    assert (await talk(one_field(int), script, "58", "ok, 59", tool=WRITE)).got == []


async def test_the_step_alone_cannot_confirm(make_assistant):
    """Results and documents are in the step's prompt, but not in that of the look."""
    shop, runs = make_shop()
    answers = iter([call("refund", number=7, method="card"), agree()])
    with OpenAiServer(respond=lambda _: next(answers)) as server:
        server.agreement = "other"
        assistant = make_assistant([shop], server.options())
        reply = await converse(assistant, "Refund 7 by card", "good morning")
    assert (reply.status, runs) == ("asking", [("order", 7)])


async def test_a_reply_may_agree_and_ask_something(make_assistant):
    model = ScriptedModel(
        call("refund", number=7, method="card"), [agree(), call("drug", name="zinc")]
    )
    reply = await converse(
        make_assistant([make_shop()[0]], model), "Refund 7 by card", "Yes, and what is zinc?"
    )
    assert reply.text == "Refunded 0.07 by card.\n\nzinc is a painkiller."


@pytest.mark.parametrize("language", sorted(path.stem for path in LANGUAGES.glob("*.toml")))
async def test_each_language_is_whole_and_its_own_yes_takes_no_call(talk, one_field, language):
    own, english = (
        tomllib.loads((LANGUAGES / f"{it}.toml").read_text()) for it in (language, "en")
    )
    assert own.keys() == english.keys()
    script, yes = [call("note", value=58)], own["yes"].title() + "!"
    result = await talk(one_field(int), script, "58", yes, tool=WRITE, language=language)
    assert (result.got, result.reply.usage.model_calls) == ([{"value": 58}], 0)


def test_a_seventh_language_is_one_data_file(tmp_path):
    package = Path(phrases.__file__).parents[1]
    shutil.copytree(package, tmp_path / "cuegraph", ignore=shutil.ignore_patterns("__pycache__"))
    italian = 'yes = "sì"\nconfirm = "Procedo con {request}?"\ndone = "Fatto: {request}."\n'
    (tmp_path / "cuegraph/understanding/languages/it.toml").write_text(italian, encoding="utf-8")
    program = """
from cuegraph import Assistant, Plugin
from cuegraph.testing import ScriptedModel, call
desk = Plugin("desk")
desk.add(lambda _: None, name="chiudi", schema={}, writes=True)
with Assistant([desk], model=ScriptedModel(call("chiudi"))) as assistant:
    replies = [assistant.ask_sync(m, thread="t", language="it") for m in ("Chiudi", "s\\xec")]
print(ascii([reply.text for reply in replies]))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert ast.literal_eval(run.stdout) == ["Procedo con chiudi?", "Fatto: chiudi."]


async def test_the_thread_keeps_its_language(make_assistant):
    assistant = make_assistant([make_shop()[0]], ScriptedModel(*[call("refund", number=7)] * 2))
    await assistant.ask("7 erstatten", thread="de", language="de-AT")
    await assistant.ask("Refund 7", thread="en")
    assert (await assistant.ask("card", thread="de")).question.options == ["ja", "nein"]
    assert (await assistant.ask("card", thread="en")).question.options == ["yes", "no"]


async def test_a_broken_rule_is_told_in_one_language(talk, one_field):
    kind = Annotated[int, Field(le=120), Ask("Hány éves?")]
    result = await talk(one_field(kind), [call("note", value=400)], "400", language="hu")
    assert result.reply.text == (
        "Ezt az értéket nem tudom használni (value): legfeljebb 120 lehet. Hány éves?"
    )


@pytest.mark.parametrize(
    ("replacement", "culprit"), [({"hello": "Hi"}, "no phrase 'hello'"), ({"done": "{x}"}, "{x}")]
)
def test_a_mistake_in_the_phrases_is_named(replacement, culprit):
    with pytest.raises(ConfigurationError, match=culprit):
        Phrases(**replacement)


@pytest.mark.parametrize(
    ("options", "reply", "meant"),
    [
        (["3 months", "6 months", "12 months"], "3", "3 months"),
        (["Terminal 2", "Terminal 3", "Terminal 5"], "two", "Terminal 2"),
        (["standard", "second class", "first class"], "first", "first class"),
        ([time(14), time(15), time(16)], "3", time(15)),
        ([date(2041, 5, 2), date(2041, 5, 3), date(2041, 5, 4)], "the 3rd", date(2041, 5, 3)),
    ],
)
async def test_a_number_in_a_label_is_no_place_in_the_list(talk, one_field, options, reply, meant):
    kind = Annotated[type(meant), Ask("Which one?", options)]
    script = [call("note"), call("note", value=meant)]
    assert (await talk(one_field(kind), script, "Choose", reply)).got == [{"value": meant}]


async def test_an_option_may_be_named_like_giving_up(talk, one_field):
    result = await talk(one_field(Literal["renew", "cancel"]), [call("note")], "My plan", "Cancel")
    assert result.got == [{"value": "cancel"}]


@pytest.mark.parametrize("reply", ["abbrechen", "keine Ahnung", "わかりません"])
async def test_giving_up_is_never_a_value(talk, one_field, reply):
    result = await talk(one_field(str), [call("note"), drop()], "Lieferung", reply)
    assert (result.got, result.reply.status) == ([], "cancelled")


@pytest.mark.parametrize(("reply", "name"), [("ich bin Malte", "Malte"), ("森田です", "森田")])
async def test_the_sentence_around_a_name_is_not_the_name(talk, one_field, reply, name):
    script = [call("note"), call("note", value=name)]
    assert (await talk(one_field(str), script, "Lieferung", reply)).got == [{"value": name}]


@pytest.mark.parametrize(("locale", "reply"), [("de", "vier"), ("es", "cuatro"), ("fr", "quatre")])
async def test_a_locales_number_words_take_no_call(talk, one_field, locale, reply):
    result = await talk(one_field(int), [call("note")], "?", reply, locale=locale)
    assert result.got == [{"value": 4}]


async def test_a_reply_that_fills_another_field_is_no_failed_try(talk):
    def signature(city: str, a: int, b: int, c: int): ...

    script = [call("note"), *(call("note", **{n: 7}) for n in "cba"), call("note", city="Oslo")]
    result = await talk(signature, script, "Go", "c is 7", "b is 7", "a is 7", "Oslo")
    assert result.got == [{"city": "Oslo", "a": 7, "b": 7, "c": 7}]
