import random
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from cuegraph.understanding.evidence import DATED_CHARS, Conventions, Doubt, Evidence

NOW = datetime(2027, 1, 4, 10, 0, tzinfo=ZoneInfo("Europe/Budapest"))
KILOS = {"type": "number", "title": "Weight Kg"}
CENTS = {"type": "integer", "title": "Amount Cents"}
DOLLARS = {"type": "number", "title": "Amount Usd"}
PRICE = {"type": "number", "title": "Price"}
CABIN = {"enum": ["economy", "basic_economy"]}


def doubts(text, value, schema=None, *, data=(), language="en", locale=None):
    return Evidence([text], data, Conventions(language, locale, NOW)).doubts(value, schema or {})


def test_dates_are_read_only_in_the_latest_whole_messages():
    def is_doubted(day, *later):
        evidence = Evidence(["Come on 12 March", *later], [], Conventions("en", None, NOW))
        return bool(evidence.doubts(day, {}))

    assert not is_doubted("2027-03-12", "Thanks")
    for length in range(DATED_CHARS - 12, DATED_CHARS - 8):
        assert is_doubted("2027-03-02", "x" * length)
    assert is_doubted("2027-03-12", "x" * DATED_CHARS)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("To SAO  PAULO, please.", "São Paulo", "Paul"),
        ("It is dysphagia", "Dysphagia", "dysphasia"),
        ("我想去北京玩", "北京", "南京"),
        ("订单A1042呢", "A1042", "A104"),
        ("order 1042.", "#1042", "104"),
        ("order ab 1042", "AB-1042", "AB-104"),
        ("order ORD-1042", "ord1042", "1042"),
        ("seat A1-23", "A123", "A12-3"),
        ("call (555) 123 4567", "5551234567", "4567"),
        ("mail ann.lee@example.com.", "Ann.Lee@example.com", "lee@example.com"),
        ("mail ann.lee@example.com", "ann.lee@example.com", "annlee@example.com"),
        ("near 06129", "06129", 6129),
        ("order 1042", 1042, 104),
        ("it is -75 now", -75, 75),
        ("it is -$75 now", -75, 75),
        ("about 2.50", 2.5, 2),
        ("1,500,000 of them", 1_500_000, 500),
        ("twenty-two seats", 22, 2),
        ("two hundred seats", 200, 2),
        ("two seats", "2", "3"),
        ("3 rooms for 4 million", 3, 4),
        ("on March 5th, 2027", "2027-03-05", 2027),
        ("on 5 March", "2027-03-05", 5),
        ("on 2027-03-05", "2027-03-05", 3),
        ("at 5 pm", "17:00:00", 5),
        ("at 10:30 pm", "22:30", "10:30"),
        ("at 10:30", "10:30:00", 30),
        ("leave tomorrow, please", "2027-01-05", "2027-01-04"),
        ("the day after tomorrow", "2027-01-06", "2027-01-05"),
        ("born 22 June 1974", "1974-06-22", "2027-06-22"),
        ("on 25/03/2027", "2027-03-25", "2027-03-05"),
        ("tomorrow at 5pm", "2027-01-05T17:00:00+01:00", "2027-01-05T17:00:00Z"),
        ("for 2 hours 15 minutes", "PT2H15M", "PT2H"),
    ],
)
def test_only_what_was_written_is_supported(text, right, wrong):
    assert doubts(text, right) == []
    assert [doubt.value for doubt in doubts(text, wrong)] == [wrong]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("Buy red hat", 6), ("the red one", 1), ("A double room", 2), ("minus five", 5)],
        *[("1,500", 1500), ("1,500", 1.5), ("- 75", 75), ("75-", 75), ("5k", 5), ("2 1/2", 2)],
        *[("in October", "2027-10-01"), ("in October", "2027-10-04"), ("next week", "2027-01-11")],
        *[("03/04/2027", "2027-03-04"), ("03/04/2027", "2027-04-03"), ("Friday", "2027-01-08")],
        *[("22 Jun 74", "2027-06-22"), ("22 June three years ago", "2027-06-22")],
        *[("from 20 May 2041 to 23 May", "2027-05-23"), ("on 2 January", "2027-01-02")],
        *[("at 5:30", "05:30"), ("10:30 in the evening", "10:30"), ("5pm EST", "17:00")],
        *[("half an hour", "PT1H"), ("twenty two hours", "PT2H"), ("2 hours ago", "PT2H")],
        *[("true", True), ("", ""), ("a room", "A"), ("none", []), ("nan", float("nan"))],
    ],
)
def test_what_is_unclear_is_a_doubt(text, value):
    assert len(doubts(text, value)) == 1


@pytest.mark.parametrize(
    ("language", "locale", "text", "right", "wrong"),
    [
        ("en", "en_US", "1,500", 1500, 1.5),
        ("de", "de_DE", "1,500", 1.5, 1500),
        ("en", "en_GB", "on 03/04/2027", "2027-04-03", "2027-03-04"),
        ("en", "en_US", "on 03/04/2027", "2027-03-04", "2027-04-03"),
        ("hu", None, "hat jegyet, hát ötvenet nem", 6, 5),
        ("hu", None, "indulás 2027. március 5.", "2027-03-05", "2027-05-03"),
        ("de", None, "zweiundzwanzig Plätze", 22, 20),
        ("de", None, "bitte am 5. März 2027", "2027-03-05", 5),
        ("es", None, "salgo mañana", "2027-01-05", "2027-01-06"),
        ("zh", None, "我要二十三张票", 23, 3),
        ("zh-CN", None, "我2027年3月5日出发", "2027-03-05", 5),
        ("tlh", None, "6 seats, not seven", 6, 7),
    ],
)
def test_the_conventions_decide(language, locale, text, right, wrong):
    assert doubts(text, right, language=language, locale=locale) == []
    assert doubts(text, wrong, language=language, locale=locale)


@pytest.mark.parametrize(
    ("text", "value", "schema", "supported"),
    [
        ("I weigh 70kg", 70, KILOS, True),
        ("I weigh 70.", 70, KILOS, True),
        ("I weigh 150 lb", 150, KILOS, False),
        ("I weigh 150 lbs", 150, KILOS, False),
        ("2 hours", 2, {"description": "How long, in minutes."}, False),
        ("2 hours", 2, {"title": "Duration"}, False),
        ("2 hours", 2, {"title": "hours_ahead"}, True),
        ("Refund $18", 18, CENTS, False),
        ("Refund 18 dollars", 18, CENTS, False),
        ("Give $18", 18, DOLLARS, True),
        ("Give 80 euros", 80, DOLLARS, False),
        ("Under €80", 80, PRICE, True),
        ("Under 75¢", 75, PRICE, False),
        ("Take 5% off", 5, PRICE, False),
        ("basic economy", "economy", CABIN, False),
        ("economy", "economy", CABIN, True),
        ("It is urgent", 3, {"enum": [1, 3], "x-labels": ["low", "urgent"]}, True),
        ("It is urgent", 1, {"enum": [1, 3], "x-labels": ["low", "urgent"]}, False),
        ("", True, {"anyOf": [{"type": "boolean"}, {"type": "null"}], "x-inferred": True}, True),
    ],
)
def test_the_field_decides(text, value, schema, supported):
    assert (doubts(text, value, schema) == []) is supported


def test_data_supports_its_strings_keys_and_numbers():
    data = [{"card_77": {"left": 12.5, "at": "2027-03-05T09:00:00", "ok": True}}, ["New", "York"]]
    assert doubts("", ["card_77", 12.5, "2027-03-05", "York"], data=data) == []
    assert len(doubts("", [77, 1, 2027, "New York", "York New"], data=data)) == 5


def test_lists_and_objects_are_judged_leaf_by_leaf():
    person = {"type": "object", "properties": {"name": {}, "note": {"x-inferred": True}}}
    schema = {"anyOf": [{"type": "null"}, {"type": "array", "items": person}]}
    value = [{"name": "Ann", "note": "first"}, {"name": "Bo", "pet": "Ann"}]
    assert doubts("Ann", value, schema) == [Doubt((1, "name"), "Bo"), Doubt((1, "pet"), "Ann")]


@pytest.mark.parametrize(
    ("text", "value", "near"),
    [
        ("order W2378156", "#W2378165", True),
        ("ann.lee@example.com", "anne.lee@example.com", True),
        ("near 06129", "6129", True),
        ("near 06129", 6129, True),
        ("order W2378156", "W9999999", False),
        ("the day after 2027-03-05", "2027-03-06", False),
        ("dysphagia", "dysphasia", False),
    ],
)
def test_near_misses(text, value, near):
    assert doubts(text, value, {"type": "string"}) == [Doubt((), value, near)]


def test_any_text_can_be_checked_in_any_language():
    chance = random.Random(1)
    pieces = [*"0159 -.,:/$%\0²٣月", "March", " pm", "2027", " hours ", "99999999999", "in "]
    for language in ("en", "hu", "zh", "ar", "ja", "ru", "fr", "sw", "", "x/y"):
        for _ in range(40):
            text = "".join(chance.choices(pieces, k=chance.randrange(12)))
            values = [777, "1888-08-08", "Oslo", "08:47", "PT47M"]
            assert len(doubts(text, values, data=[text], language=language)) == len(values)


def test_a_value_that_is_there_as_it_is_needs_no_date_parser():
    program = """
import datetime, sys
from cuegraph.understanding.evidence import Conventions, Evidence
conventions = Conventions("en", None, datetime.datetime.now(datetime.UTC))
evidence = Evidence(["Oslo on 2027-03-05 at 10:30 for 2"], [], conventions)
assert evidence.doubts(["Oslo", "2027-03-05", "10:30:00", 2], {}) == []
assert "dateparser" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
