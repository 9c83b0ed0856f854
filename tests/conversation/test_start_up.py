"""Mistakes in plugins and settings fail at start-up, naming the culprit."""

import sqlite3
from typing import TYPE_CHECKING, Annotated

import pytest
from pydantic import BaseModel

from cuegraph import Ask, Assistant, ConfigurationError, Limits, Needs, Plugin, Result, StorageError
from cuegraph.testing import ScriptedModel, call
from support.shop import make_shop

if TYPE_CHECKING:
    from decimal import Decimal


def duplicate(plugin):
    plugin.tool(name="order")(lambda: None)


def cycle(plugin):
    @plugin.tool
    def hen(egg: Annotated[int, Needs("egg")]): ...

    @plugin.tool
    def egg(hen: Annotated[int, Needs(hen)]): ...


def needs_a_write(plugin):
    @plugin.tool
    def receipt(refund: Annotated[str, Needs("refund")]): ...


def needs_a_later_tool(plugin):
    @plugin.tool(priority=10)
    def early(order: Annotated[str, Needs("order")]): ...


def needs_a_stranger(plugin):
    @plugin.tool
    def lonely(other: Annotated[str, Needs("nobody")]): ...


def untyped_service(plugin):
    @plugin.tool
    def query(connection: sqlite3.Connection): ...


def marker_as_default(plugin):
    question = Ask("Which?")

    @plugin.tool
    def pick(item: str = question): ...


def bare_marker(plugin):
    @plugin.tool
    def receipt(order: Annotated[dict, Needs]): ...


def marker_not_imported(plugin):
    @plugin.tool
    def receipt(order: Annotated[dict, Requires("order")]): ...  # noqa: F821


def type_not_imported(plugin):
    @plugin.tool
    def receipt(order: Annotated[Decimal, Needs("order")]): ...


def options_from_a_later_field(plugin):
    @plugin.tool
    def book(slot: Annotated[str, Ask("When?", options=lambda day: [])], day: str): ...


def greedy_decomposer(plugin):
    plugin.tool(name="parent")(lambda topic: None).decompose(lambda subject: [])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (duplicate, "Two tools are named 'order', in the plugins 'shop' and 'extra'"),
        (cycle, "hen -> egg -> hen"),
        (needs_a_write, "'receipt' needs 'refund', which writes"),
        (needs_a_later_tool, r"'early' \(priority 10\) needs 'order' \(priority 10\)"),
        (needs_a_stranger, "'lonely' needs 'nobody'"),
        (untyped_service, "'query' has a parameter.*Connection.*ctx.services"),
        (marker_as_default, r"item: Annotated\[TYPE, Ask"),
        (bare_marker, r"'receipt' has a bare Needs on 'order'. Write Needs\("),
        (marker_not_imported, "'order' in tool 'receipt' cannot be read.*'Requires'"),
        (type_not_imported, "'order' in tool 'receipt' cannot be read.*'Decimal'"),
        (options_from_a_later_field, "Declare 'day' before 'slot'"),
        (lambda _: Ask("Size?", "SML"), "'SML' as its options"),
        (lambda _: Result("Hello"), r"Result.answer\(text\)"),
        (lambda p: p.tool(name="a", roles="fast")(lambda: 0), "'a' uses 'fast'"),
        (greedy_decomposer, "takes 'subject', which tool 'parent' does not have"),
        (lambda p: p.tool(name="a", roles=["fast"])(lambda: 0), "'a' uses 'fast'.*roles="),
        (lambda p: p.tool(name="a", tool_groups=["web"])(lambda: 0), "'a' uses 'web'"),
        (lambda p: p.tool(name="a:b")(lambda: 0), "'a:b' cannot name a tool"),
        (lambda p: p.tool(name="a", write=True)(lambda: 0), "unknown option 'write'"),
        (lambda p: p.tool(name="a")(lambda **values: 0), "variadic keyword parameter 'values'"),
        (lambda p: p.add(lambda: 0, name="a", schema={}), "must take one dict"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(mistake, message):
    with pytest.raises(ConfigurationError, match=message):
        mistake(plugin := Plugin("extra"))
        Assistant([make_shop()[0], plugin])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": ["ordr"]}, "exclude= names 'ordr'"),
        ({"domain": "retial"}, "None of the plugins is for.*retial.*retail/web"),
        ({"modle": "x"}, "no option 'modle'"),
        ({"language": "not a language"}, "'language' is wrong"),
        ({"locale": "xx_YY"}, "'xx_YY' is no locale"),
        ({"limits": {"model_calls": 0}}, "'limits.model_calls' is wrong"),
        ({"database": "mysql://db"}, "postgresql://"),
    ],
)
def test_a_mistake_in_the_options_is_named(options, message):
    with pytest.raises(ConfigurationError, match=message):
        Assistant([make_shop()[0]], **options)


def test_annotations_may_name_local_things_and_a_result_any_type():
    plugin = Plugin("late")

    @plugin.tool
    def first(number: int): ...

    @plugin.tool
    def second(value: Annotated[int, Needs(first)]) -> Decimal: ...

    @plugin.tool
    def third(value: "Annotated[int, Needs(first)]"): ...  # noqa: UP037

    for tool in Assistant([plugin]).tools[1:3]:
        assert list(tool.parameters["properties"]) == ["number"]


type Number = Annotated[int, Ask("Your order's number?")]
type Looked[T] = Annotated[T, Needs("total")]


class Wanted(BaseModel):
    number: Number


def by_parameter(number: Number):
    return 59.9


def by_model(wanted: Wanted):
    return 59.9


@pytest.mark.parametrize("total", [by_parameter, by_model])
async def test_a_marker_holds_inside_a_type_alias(make_assistant, total):
    plugin = Plugin("aliased")
    plugin.add(total, name="total")

    @plugin.tool
    def quote(amount: Looked[float] | None):
        return Result.answer(f"{amount} goes back.")

    assistant = make_assistant([plugin], ScriptedModel(call(quote)))
    assert (await assistant.ask("What do I get back?", thread="t")).text == "Your order's number?"
    assert (await assistant.ask("7", thread="t")).text == "59.9 goes back."


def test_an_assistant_takes_the_plugins_of_its_domain_and_system():
    plugins = [
        Plugin("a", domain="retail", system="web"),
        Plugin("b", domain="retail", system="phone"),
        Plugin("c", domain="legal", system="web"),
        Plugin("d"),
    ]
    assistant = Assistant(plugins, domain="retail", system="web")
    assert [plugin.name for plugin in assistant.plugins] == ["a", "d"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arguments_win_over_the_environment_and_that_over_the_file(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    text = "domain: ősz\r\nsystem: file\r\nmodel: file\r\nlimits: {tokens: 1, subtasks: 1}\r\n"
    (tmp_path / "cuegraph.yaml").write_bytes(text.encode(encoding))
    for name, value in {"SYSTEM": "env", "MODEL": "env", "LIMITS_TOKENS": "2"}.items():
        monkeypatch.setenv(f"CUEGRAPH_{name}", value)

    settings = Assistant([], model="argument", limits=Limits(model_calls=3)).settings
    assert (settings.domain, settings.system, settings.model) == ("ősz", "env", "argument")
    assert settings.limits == Limits(subtasks=1, tokens=2, model_calls=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle: x", "'modle' in cuegraph.yaml is wrong: there is no such setting"),
        ("model: {api_key: sk-secret, temperature: hot}", "'model.temperature' in cuegraph.yaml"),
        ("model: {api_key: sk-secret", "not valid YAML at line 1"),
        ("- a list", "must hold settings"),
    ],
)
def test_a_mistake_in_the_file_is_named_without_its_secrets(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cuegraph.yaml").write_text(text)
    with pytest.raises(ConfigurationError, match=message) as raised:
        Assistant([])
    assert "sk-secret" not in str(raised.value)


@pytest.mark.only("assistant")
async def test_a_data_folder_that_cannot_be_used_is_named(make_assistant, tmp_path):
    (tmp_path / "threads.db").write_text(
        "This is not a database, but it is long enough to be read."
    )
    with pytest.raises(StorageError, match=r"threads\.db"):
        await make_assistant([], ScriptedModel(), data=tmp_path).ask("Hello")


@pytest.mark.only("assistant")
async def test_a_newer_format_is_refused(make_assistant, tmp_path):
    async with Assistant([], data=tmp_path) as assistant:
        await assistant.check()
    connection = sqlite3.connect(tmp_path / "threads.db", isolation_level=None)
    connection.execute("UPDATE cuegraph_format SET version = 99")
    connection.close()
    with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
        await make_assistant([], data=tmp_path).history("t")
