import math
import threading
from datetime import date
from typing import Annotated, Any, Literal

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cuegraph import (
    Ai,
    ConfigurationError,
    InvalidLlmReturnTypeError,
    ModelHttpError,
    TruncatedReplyError,
)
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, Reply


class Person(BaseModel):
    name: str
    age: int = Field(ge=18)


ANNA = Person(name="Anna", age=34)
JSON = ANNA.model_dump_json()
NO_SCHEMAS = Failure(400, "This response_format type is unavailable now")
NO_TOOLS = Failure(400, "library/gemma does not support tools")


def mode_of(request):
    return (
        "json_schema"
        if "response_format" in request.body
        else "tool"
        if request.tools
        else "prompt"
    )


async def test_a_valid_reply_takes_one_call_with_a_strict_schema(either, server):
    server.add(ANNA)
    assert await either.create_object("Who?", Person) == ANNA
    (request,) = server.requests
    assert request.body["response_format"]["json_schema"]["strict"] is True
    assert '"minimum":18' in request.text


async def test_a_violation_gets_one_correction_that_names_the_field_and_the_rule(either, server):
    server.add({"name": "Anna", "age": 3}, ANNA)
    assert await either.create_object("Who?", Person) == ANNA
    first, second = server.requests
    assert second.messages[:-2] == first.messages
    assert second.messages[-2]["content"] == '{"name":"Anna","age":3}'
    assert "age: Input should be greater than or equal to 18" in second.messages[-1]["content"]


async def test_a_second_violation_raises_with_the_output_and_the_violations(either, server):
    server.respond = lambda _: {"age": 3}
    with pytest.raises(InvalidLlmReturnTypeError, match="Person") as caught:
        await either.create_object("Who?", Person)
    assert len(server.requests) == 2
    assert caught.value.output == '{"age":3}'
    assert [violation.split(":")[0] for violation in caught.value.violations] == ["name", "age"]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{JSON}\n```",
        f"Sure [see 1]! Here it is:\r\n```\r\n{JSON}\r\n```\r\nAnything else?",
        f'<think>Maybe {{"name": "Bob", "age": 50}}?</think>\n{JSON}',
        f'Maybe {{"name": "Bob", "age": 50}}?\n</think>\n\n```json\n{JSON}```',
        f"According to [1], the {{person}} is {JSON}.",
        f"\ufeff{JSON}",
    ],
)
async def test_fences_prose_and_thinking_are_seen_through(either, server, reply):
    server.add(reply)
    assert await either.create_object("Who?", Person) == ANNA


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (Person, f'Either {JSON} or {{"name": "Bob", "age": 50}}'),
        (Person, f'{{"name": "Bob", "age": 50, "friend": {JSON}, oops}}'),
        (list[int], "[[1, 2], [3"),
        (float, '{"result": NaN}'),
        (str, '{"result": "unfinis'),
        (list[Any], "[" * 100_000),
    ],
    ids=["two values", "broken object", "broken array", "nan", "broken text", "deep"],
)
async def test_a_doubtful_reply_is_never_guessed_at(runner, server, kind, reply):
    server.respond = lambda _: reply
    with pytest.raises(InvalidLlmReturnTypeError):
        await runner.create_object("Who?", kind)


async def test_tags_and_fences_inside_a_value_are_kept(runner, server):
    person = Person(name="<think>a</think> ```json {} ```", age=20)
    server.add(person, f"```json\n{person.model_dump_json()}\n```")
    assert [await runner.create_object("Who?", Person) for _ in range(2)] == [person, person]


class Stamped(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date
    result: int = 1


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        (int, {"result": 0}, 0),
        (bool, "false", False),
        (str, "plain words", "plain words"),
        (list[Person], [ANNA], [ANNA]),
        (list[int], [], []),
        (dict[int, str], {"result": [{"key": "1", "value": "a"}]}, {1: "a"}),
        (Literal["a", "b"], {"result": "b"}, "b"),
        (Person | None, {"result": None}, None),
        (Stamped, {"day": "2027-03-03", "result": None}, Stamped(day=date(2027, 3, 3))),
    ],
)
async def test_any_type_that_pydantic_validates(kind, reply, value):
    assert await Ai(ScriptedModel(reply)).with_default_llm().create_object("?", kind) == value


async def test_a_type_that_has_no_schema_is_named(runner):
    with pytest.raises(ConfigurationError, match="cannot create Thread"):
        await runner.create_object("?", threading.Thread)


async def test_each_rejected_mode_gives_way_to_the_next_and_that_is_remembered(either, server):
    answer = call("final_answer", name="Anna", age=34)
    server.add(NO_SCHEMAS, answer, answer, NO_TOOLS, JSON, JSON)
    for _ in range(4):
        assert await either.create_object("Who?", Person) == ANNA
    modes = ["json_schema", "tool", "tool", "tool", "prompt", "prompt"]
    assert [mode_of(request) for request in server.requests] == modes
    assert server.requests[1].body["tool_choice"] == "required"
    assert '"minimum":18' in server.requests[-1].text


@pytest.mark.filterwarnings("ignore:Invalid schema")
async def test_one_refused_schema_or_an_unrelated_error_changes_nothing(runner, server):
    server.add(Failure(400, "Invalid schema for response_format 'Person'"), JSON)
    server.add(Failure(404, "No such model"), JSON)
    await runner.create_object("Who?", Person)
    with pytest.raises(ModelHttpError, match="No such model"):
        await runner.create_object("Who?", Person)
    await runner.create_object("Who?", Person)
    modes = [mode_of(request) for request in server.requests]
    assert modes == ["json_schema", "tool", "json_schema", "json_schema"]


@pytest.mark.parametrize("mode", ["json_schema", "tool", "prompt"])
async def test_a_mode_can_be_chosen(runner, server, mode):
    server.add("nonsense", ANNA)
    assert await runner.with_options(structured_output=mode).create_object("?", Person) == ANNA
    assert [mode_of(request) for request in server.requests] == [mode, mode]


async def test_if_possible_gives_none_for_no_value_but_raises_for_faults(runner, server):
    server.add({"result": ANNA}, {"result": None}, "no", "still no")
    found = [await runner.create_object_if_possible("Who?", Person) for _ in range(3)]
    assert found == [ANNA, None, None]
    server.add(Failure(404), Reply('{"result": {"na', finish_reason="length"))
    for error in (ModelHttpError, TruncatedReplyError):
        with pytest.raises(error):
            await runner.create_object_if_possible("Who?", Person)
    assert len(server.requests) == 6


async def test_if_possible_has_the_model_decide_first_whether_there_is_a_value(runner, server):
    server.add({"found": False, "result": ANNA}, {"found": True, "result": ANNA})
    assert [await runner.create_object_if_possible("?", Person) for _ in range(2)] == [None, ANNA]
    schema = server.requests[0].body["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == schema["required"] == ["found", "result"]


async def test_validators_get_the_services_and_can_ask_the_model():
    def stocked_fruit(word, info):
        if word not in info.context["services"]["stock"]:
            raise ValueError("must be in stock")
        ai = info.context["ai"]
        assert ai.wait(ai.with_default_llm().evaluate_condition("It is a fruit", word))
        return word

    model = ScriptedModel("kiwi", "pear", {"result": True, "confidence": 1})
    runner = Ai(model, services={"stock": {"pear"}}).with_default_llm()
    kind = Annotated[str, AfterValidator(stocked_fruit)]
    assert await runner.create_object("A fruit", kind) == "pear"
    assert "must be in stock (got 'kiwi')" in model.requests[1].text


@pytest.mark.parametrize(
    ("holds", "confidence", "outcome"), [(True, 0.8, True), (True, 0.79, False), (False, 1, False)]
)
async def test_a_condition_must_be_true_and_confident(runner, server, holds, confidence, outcome):
    server.add({"result": holds, "confidence": confidence})
    assert await runner.evaluate_condition("It rains", "The street is wet") is outcome
    assert "It rains" in server.requests[0].text
    assert "The street is wet" in server.requests[0].text


async def test_typed_examples_go_into_the_prompt_as_json(runner, server):
    server.add(ANNA, ANNA)
    creating = runner.creating(Person)
    await creating.with_example("A retiree", Person(name="Győző", age=70)).from_prompt("Who?")
    await creating.from_prompt("Who?")
    assert "A retiree" in server.requests[0].text
    assert '{"name": "Győző", "age": 70}' in server.requests[0].text
    assert "Győző" not in server.requests[1].text
    for wrong in ("Anna", {"name": "Anna"}):
        with pytest.raises(ConfigurationError, match="not a valid Person"):
            creating.with_example("Wrong", wrong)


@pytest.mark.parametrize(
    ("mode", "generate", "shown"),
    [("json_schema", True, 1), ("json_schema", None, 0), ("prompt", None, 1), ("prompt", False, 0)],
)
async def test_generated_examples(runner, server, mode, generate, shown):
    server.add(ANNA)
    runner = runner if generate is None else runner.with_generate_examples(generate)
    await runner.with_options(structured_output=mode).create_object("Who?", Person)
    assert server.requests[0].text.count('{"name":"...","age":18}') == shown


async def test_templates_render_values_as_text(tmp_path):
    (tmp_path / "who.jinja").write_text("Who is {{ name }}?\r\n", encoding="utf-8-sig")
    model = ScriptedModel("text", ANNA)
    rendering = Ai(model, templates=tmp_path).with_default_llm().rendering("who")
    assert await rendering.generate_text(name="{{ 7 * 7 }} <b>") == "text"
    assert await rendering.create_object(Person, {"name": "she"}) == ANNA
    assert [request.text for request in model.requests] == [
        "Who is {{ 7 * 7 }} <b>?",
        "Who is she?",
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("undefined", "'nmae' is undefined"),
        ("escaping", "unsafe"),
        ("broken", "line 1"),
        ("absent", "no 'absent'"),
        ("../outside", "no '../outside'"),
    ],
)
async def test_a_bad_template_is_named_and_nothing_is_sent(tmp_path, name, cause):
    folder = tmp_path / "prompts"
    folder.mkdir()
    (tmp_path / "outside").write_text("private")
    (folder / "undefined").write_text("{{ nmae }}")
    (folder / "escaping").write_text("{{ name.__class__ }}")
    (folder / "broken").write_text("{% if %}")
    with pytest.raises(ConfigurationError, match=cause):
        await (
            Ai(ScriptedModel(), templates=folder)
            .with_default_llm()
            .rendering(name)
            .generate_text(name="x")
        )


def first_token(**chances):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    return Reply(top[0]["token"], finish_reason="length", logprobs=[top[0] | {"top_logprobs": top}])


async def test_on_llama_cpp_confidence_comes_from_token_probabilities(runner, server):
    server.props = {"chat_template": "", "default_generation_settings": {}}
    boast = {"result": True, "confidence": 1}
    server.add(first_token(Yes=0.6, No=0.3), first_token(Yes=0.5, yes=0.3, No=0.1))
    server.add(first_token(Hmm=0.9, No=0.1), boast)
    outcomes = [await runner.evaluate_condition("It rains", "Wet") for _ in range(3)]
    assert outcomes == [False, True, True]
    assert len(server.requests) == 4
