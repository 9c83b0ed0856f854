import hashlib
import json

import pytest
from hypothesis import given, strategies as st

from cuegraph import Context, CuegraphError, InvalidInputError, Plugin, Reply, Result
from cuegraph.evaluation import Case, case_from_thread, evaluate, load_cases
from cuegraph.evaluation.judging import matches
from cuegraph.evaluation.report import Rate
from cuegraph.testing import ScriptedModel, call, decline
from support.shop import converse, make_shop

shop = Plugin("shop")


@shop.tool()
async def order(number: int) -> Result:
    """The user asks about an order."""
    return Result.answer(f"Order {number} has shipped.")


CASES = """\
- message: Where is order 1042?
  group: orders
  calls: [{tool: order, arguments: {number: 1042}}]
  contains: [SHIPPED]
- message: Where is my order?
  asks: {tool: order, field: number}
- earlier: ["Where is my order?"]
  message: 7
  calls: [order]
- message: Who won in Győr?
  declines: true
"""


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


async def test_every_kind_of_expectation_can_pass(make_assistant, tmp_path):
    model = ScriptedModel([call("order", number=1042)], [call("order")], [call("order")], [])
    cases = load_cases(write(tmp_path / "cases.yaml", CASES))
    report = await evaluate(make_assistant([shop], model), cases)
    assert report.failures == []
    assert report.passed()
    assert list(report.figures()) == ["orders", "all"]
    assert "100% (51-100)" in str(report)


@pytest.mark.parametrize(
    ("expected", "reply", "problem", "wrong_run", "needless"),
    [
        ({"calls": [{"tool": "order", "arguments": {"number": 6}}]}, 5, "ran order(", True, False),
        ({"calls": ["order", "order"]}, 5, "did not run order", False, False),
        ({"calls": ["order"]}, 999, "ended asking for order.number", False, True),
        ({"declines": True}, 5, "ended answered, not declined", True, False),
        ({"asks": {"tool": "order"}, "calls": []}, 5, "not asking for order", True, False),
        ({"asks": {"tool": "order", "field": "day"}}, 999, "order.day", False, False),
        ({"contains": ["lost"]}, 5, "did not say 'lost'", False, False),
    ],
)
async def test_every_kind_of_expectation_can_fail(
    make_assistant, expected, reply, problem, wrong_run, needless
):
    assistant = make_assistant([shop], ScriptedModel([call("order", number=reply)]))
    report = await evaluate(assistant, [Case(message="Order 5, not 6", **expected)])
    [verdict] = report.failures
    assert problem in str(report)
    assert (verdict.wrong_run, verdict.needless_question) == (wrong_run, needless)
    assert not report.passed(0.01)
    assert json.loads(json.dumps(report.to_json()))["failures"][0]["id"] == "Order 5, not 6"


async def test_calls_pair_up_even_when_a_loose_one_comes_first(make_assistant):
    model = ScriptedModel([call("order", number=5), call("order", number=6)])
    exact = {"tool": "order", "arguments": {"number": 5}}
    case = Case(message="Orders 5 and 6", calls=["order", exact])
    assert (await evaluate(make_assistant([shop], model), [case])).passed()


@pytest.mark.parametrize(("setup", "calls_left"), [("same", 1), ("other model", 3)])
async def test_an_interrupted_run_resumes(make_assistant, tmp_path, setup, calls_left):
    cases = [Case(message=f"Order {number}", calls=["order"]) for number in (1, 2, 3)]
    replies = [[call("order", number=number)] for number in (1, 2, 3)]
    journal = tmp_path / "new" / "journal"
    with pytest.raises(AssertionError):  # the script runs out
        first = make_assistant([shop], ScriptedModel(*replies[:2]))
        await evaluate(first, cases, journal=journal, setup="same")
    journal.write_bytes(journal.read_bytes() + b'\n{"journal": 1, "key": "cut sh')

    model = ScriptedModel(*replies[-calls_left:])
    report = await evaluate(make_assistant([shop], model), cases, journal=journal, setup=setup)
    assert report.passed()
    assert len(model.requests) == calls_left
    assert not journal.exists()


@pytest.mark.parametrize(
    ("content", "message"), [('{"journal": 3}', "newer cuegraph"), ("My notes", "not an eval")]
)
async def test_a_file_that_is_not_our_journal_is_left_alone(
    make_assistant, tmp_path, content, message
):
    journal = write(tmp_path / "journal", content)
    with pytest.raises(CuegraphError, match=message):
        cases = [Case(message="Hi", declines=True)]
        await evaluate(make_assistant([shop], ScriptedModel()), cases, journal=journal)
    assert journal.read_text() == content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_alike_however_they_were_saved(tmp_path, encoding):
    clean = load_cases(write(tmp_path / "clean.yaml", CASES))
    entries = [case.model_dump() for case in clean]
    lines = "\n\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    for name, text in {"a.YML": CASES, "a.json": json.dumps(entries), "a.jsonl": lines}.items():
        assert load_cases(write(tmp_path / name, text.replace("\n", "\r\n"), encoding)) == clean


def test_yaml_leaves_what_users_type_as_text(tmp_path):
    path = write(tmp_path / "a.yaml", "- {earlier: [010, 12:30], message: no, declines: yes}")
    [case] = load_cases(path)
    assert (case.earlier, case.message, case.declines) == (("010", "12:30"), "no", True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "", "one or more cases"),
        ("a.yaml", "- message: Hi", "case 1: it expects nothing"),
        ("a.yaml", "- {message: Hi, declines: true, call: [x]}", "case 1: call: Extra"),
        ("a.yaml", "- {message: Hi, declines: true, waits: true}", "cannot go with"),
        ("a.yaml", "- {earlier: [{message: a, call: []}], message: b, calls: []}", "call: Extra"),
        ("a.yaml", "- {earlier: [{message: a}], message: b, calls: []}", "expects nothing"),
        ("a.yaml", "- {message: Hi, declines: true}\n" * 2, "2 cases named 'Hi'"),
        ("a.yaml", "- message: [", "Cannot read"),
        ("a.jsonl", '{"message": "Hi", "declines": true}\n{', "line 2 is not JSON"),
    ],
)
def test_a_bad_file_is_explained_in_one_line(tmp_path, name, content, message):
    with pytest.raises(InvalidInputError, match=message) as raised:
        load_cases(write(tmp_path / name, content))
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ("5", 5.0, True),
        ("true", True, True),
        (1, True, False),
        ("007", "7", False),
        ("1.5", "15", False),
        (10**18, 10**18 + 1, False),
        ("new  york", "New York", True),
        ({"$like": "Reno, NV"}, "reno nv", True),
        ({"$any": ["a", "b"]}, "B", True),
        ({"x": {"$any": [1], "$optional": "true"}}, {}, True),
        ({"x": {"$any": [1]}}, {}, False),
        ({}, {"x": 1}, False),
        ([1, 2], [2, 1], False),
    ],
)
def test_matching_values(expected, actual, same):
    assert matches(expected, actual) is same


def test_the_interval_is_wilsons():
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_interval_holds_the_share(count, rest):
    low, high = Rate(count, count + rest).interval
    assert 0 <= low <= count / (count + rest) + 1e-12 <= high <= 1


async def test_a_misspelt_tool_is_refused_before_any_model_call(make_assistant):
    case = Case(message="Order 7", calls=["ordr"])
    with pytest.raises(InvalidInputError, match=r"'ordr'.*order, refund"):
        await evaluate(make_assistant([make_shop()[0]], ScriptedModel()), [case])


REFUND = """\
- id: refund
  user: customer-42
  earlier:
    - message: Refund order 1042
      asks: {tool: refund, field: method}
    - card
  message: yes
  contains: [Refunded]
  writes: [{tool: refund, arguments: {method: card}}]
"""


@pytest.mark.parametrize(
    ("written", "instead", "problems"),
    [
        ("", "", []),
        ("field: method", "field: day", ["turn 1: ended asking for refund.method, not asking"]),
        ("- card", "- voucher", ["writes: did not run refund(", "writes: ran refund("]),
        ("[{tool: refund, arguments: {method: card}}]", "[]", ["writes: ran refund("]),
        ("message: yes", "message: no", ["turn 3: ", "turn 3: did not say", "writes: did not"]),
    ],
)
async def test_a_whole_conversation_is_judged(make_assistant, tmp_path, written, instead, problems):
    assistant = make_assistant([make_shop()[0]], ScriptedModel(call("refund", number=1042)))
    cases = load_cases(write(tmp_path / "a.yaml", REFUND.replace(written, instead)))

    [verdict] = (await evaluate(assistant, cases)).verdicts

    assert len(verdict.problems) == len(problems), verdict.problems
    assert all(map(str.startswith, verdict.problems, problems, strict=True)), verdict.problems
    assert verdict.wrong_run == any("writes: ran" in problem for problem in problems)
    assert await assistant.threads(everyone=True) == []


async def test_tools_see_the_cases_user_and_a_write_that_waits_has_not_run(make_assistant):
    plugin = Plugin("desk")

    @plugin.tool(writes=True, confirm=False, approver=lambda ctx: ctx.user != "owner" and "boss")
    async def discount(ctx: Context):
        """The user wants a discount."""
        return Result.answer(f"Granted to {ctx.user}.")

    assistant = make_assistant([plugin], ScriptedModel(call(discount), call(discount)))
    cases = [
        Case(message="A discount", user="guest", waits=True, calls=[], writes=[]),
        Case(message="A discount", user="owner", contains=["to owner"], writes=["discount"]),
    ]

    assert (await evaluate(assistant, cases)).failures == []
    assert await assistant.approvals() == []


async def test_a_search_may_come_before_declining(make_assistant, tmp_path):
    model = ScriptedModel(call("search_documents", query="yachts"), decline())
    assistant = make_assistant([shop], model)
    await assistant.ingest(write(tmp_path / "a.md", "Yachts moor here."), extract=False)

    report = await evaluate(assistant, [Case(message="Who sells yachts?", declines=True)])

    assert [step.outcome for step in report.verdicts[0].reply.steps] == ["ok"]
    assert report.failures == []


async def test_a_stored_thread_becomes_a_case_that_catches_a_change(make_assistant, tmp_path):
    script = [call("dose"), decline(), call("refund", number=1042)]
    messages = ["Dose", "40", "70.5", "no", "Who won: Győr?", "Refund 1042", "card", "yes"]
    assistant = make_assistant([make_shop()[0]], ScriptedModel(*script, *script))
    await converse(assistant, *messages, user="007")
    await assistant.post("t", "Anything else?", by="agent-7")

    case = await case_from_thread(assistant, "t", user="007")
    [saved] = load_cases(write(tmp_path / "a.yaml", case.to_yaml()))

    assert (saved.user, saved.messages) == ("007", messages)
    assert [it.tool for it in saved.writes] == ["refund"]
    assert (await evaluate(assistant, [saved])).failures == []
    changed = make_assistant([make_shop()[0]], ScriptedModel(script[0], *[decline()] * 4))
    assert "writes: did not run refund(" in str(await evaluate(changed, [saved]))
    with pytest.raises(InvalidInputError, match="'unused' has no finished turn"):
        await case_from_thread(assistant, "unused")


async def test_a_conversation_resumes_from_the_journal_with_all_its_turns(make_assistant, tmp_path):
    [refund] = load_cases(write(tmp_path / "a.yaml", REFUND))
    cases, journal = [refund, Case(message="Who won?", declines=True)], tmp_path / "journal"
    plugin, runs = make_shop()
    with pytest.raises(AssertionError):  # the script runs out
        first = make_assistant([plugin], ScriptedModel(call("refund", number=1042)))
        await evaluate(first, cases, journal=journal)

    second = make_assistant([plugin], ScriptedModel(decline()))

    assert (await evaluate(second, cases, journal=journal)).failures == []
    assert runs.count(("refund", 1042, "card")) == 1


async def test_a_journal_of_format_1_still_resumes(make_assistant, tmp_path):
    case = Case(earlier=["Where is my order?"], message="7", contains=["shipped"])
    key = hashlib.sha256(b'["v1", "Where is my order? / 7", "Where is my order?", "7"]')
    reply = {"thread": "t", "status": "answered", "text": "Order 7 has shipped.", "steps": []}
    entry = {"journal": 1, "key": key.hexdigest(), "reply": reply}
    journal = write(tmp_path / "journal", "\n" + json.dumps(entry))

    assistant = make_assistant([shop], ScriptedModel())

    assert (await evaluate(assistant, [case], journal=journal, setup="v1")).passed()


async def test_writes_that_could_never_be_judged_are_refused(make_assistant):
    async def stand_in(case):
        return Reply(thread="t", status="answered", text="Done.")

    cases = [Case(message="Order 7", writes=["order"])]
    with pytest.raises(InvalidInputError, match="write 'order', but the writes are: refund"):
        await evaluate(make_assistant([make_shop()[0]], ScriptedModel()), cases)
    with pytest.raises(InvalidInputError, match="Only an Assistant"):
        await evaluate(stand_in, cases)
