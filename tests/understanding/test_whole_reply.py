from datetime import UTC, datetime

import pytest

from cuegraph.state.questions import Option
from cuegraph.understanding.evidence import Conventions
from cuegraph.understanding.whole_reply import Ambiguous, Parsed, read_whole_reply

TEXT, INTEGER, NUMBER = ({"type": kind} for kind in ("string", "integer", "number"))
DATE, TIME, STAMP, DURATION, EMAIL, UUID = (
    TEXT | {"format": form} for form in ("date", "time", "date-time", "duration", "email", "uuid")
)
AN_ID = "123e4567-e89b-12d3-a456-426614174000"


def read(reply, schema=TEXT, labels=(), language="en", locale=None):
    conventions = Conventions(language, locale, datetime(2027, 1, 4, 10, tzinfo=UTC))
    return read_whole_reply(reply, schema, [Option(str(x), x) for x in labels], conventions)


@pytest.mark.parametrize(
    ("schema", "reply", "value"),
    [
        (INTEGER, " 42. ", 42),
        (INTEGER, "Twenty two", 22),
        ({"anyOf": [NUMBER, {"type": "null"}]}, "-2.5", -2.5),
        (DATE, "22 June 1974", "1974-06-22"),
        (DATE, "2027-03-04", "2027-03-04"),
        (DATE, "25/03/2027", "2027-03-25"),
        (DATE, "Tomorrow", "2027-01-05"),
        (TIME, "5:30 pm", "17:30:00"),
        (TIME, "00:00", "00:00:00"),
        (STAMP, "March 5, 2027 at 17:00", "2027-03-05T17:00:00"),
        (STAMP, "2027-03-05T17:00", "2027-03-05T17:00:00"),
        (DURATION, "2h 15m", "PT2H15M"),
        (EMAIL, "Ann@example.com.", "Ann@example.com"),
        (UUID, AN_ID, AN_ID),
        (TEXT | {"pattern": r"^\d{5}$"}, "06129", "06129"),
    ],
)
def test_a_bare_value_is_parsed(schema, reply, value):
    assert read(reply, schema) == Parsed(value)


@pytest.mark.parametrize(
    ("schema", "replies"),
    [
        (TEXT, ["Oslo", "42", ""]),
        (NUMBER, ["$18", "80 euros", "5 kg", "5%", "5?", "- 75", "75-", "2 1/2", "1e3", "nan"]),
        (INTEGER, ["2.5", "007", "hat", "5 8 1 3", "2 100", "-", "second", "9" * 200, "3..."]),
        (DATE, ["22 Jun 74", "22/06/33", "22 June", "Friday", "the 23rd", "October", "May 2027"]),
        (DATE, ["next week", "31 February 2027", "5 March 2027 5pm", "Friday 5 2027", "2 days"]),
        (DATE, ["before 5 March 2027", "after tomorrow?", "not tomorrow", "ago 5 2027", "at"]),
        (TIME, ["5", "5:30", "25:00", "5pm EST", "half past 5 pm", "5-6 pm", "tomorrow 5pm"]),
        (
            STAMP,
            ["tomorrow midnight", "tomorrow", "5pm", "2027-03-05T17:00Z", "2027-03-05T17:00+02:00"],
        ),
        (DURATION, ["5", "half an hour", "2 hours ago", "2-3 hours", "a month", "-2 hours"]),
        (DURATION, ["1,500 hours", "1/2 an hour", "an hour and a half", "2 hours, 3 hours"]),
        (EMAIL, ["it is ann@example.com"]),
        (TEXT | {"pattern": "^.+$"}, ["cancel", "it is 5"]),
        ({"anyOf": [TEXT, INTEGER]}, ["731"]),
        (INTEGER | {"enum": [2, 4]}, ["3"]),
    ],
)
def test_the_rest_is_left_to_the_model(schema, replies):
    assert {reply: found for reply in replies if (found := read(reply, schema))} == {}


def test_the_locale_settles_what_is_ambiguous():
    assert read("1,500", NUMBER) == Ambiguous(["1.5", "1500"])
    assert read("1,500", NUMBER, locale="en_US") == Parsed(1500)
    assert read("1 500", NUMBER, locale="hu_HU") == Parsed(1500)
    assert read("03/04/2027", DATE) == Ambiguous(["2027-03-04", "2027-04-03"])
    assert read("03/04/2027", DATE, locale="en_GB") == Parsed("2027-04-03")


@pytest.mark.parametrize(
    ("language", "reply"),
    [("en", " GYOR. "), ("en", "2"), ("en", "second"), ("hu", "második"), ("zh", "二")],
)
def test_an_option_is_picked_by_its_label_or_number(language, reply):
    assert read(reply, labels=["Pécs", "Győr"], language=language) == Parsed("Győr")


@pytest.mark.parametrize(
    ("labels", "reply"),
    [
        (["3 months", "6 months", "12 months"], "3"),
        (["standard", "second class", "first class"], "first"),
        ([2, 4, 6], "3"),
        (["Pécs", "Győr"], "0"),
        (["Pécs", "Győr"], "Győr?"),
        (["kör", "kór"], "kor"),
    ],
)
def test_an_unclear_option_is_left_to_the_model(labels, reply):
    assert read(reply, labels=labels) is None
