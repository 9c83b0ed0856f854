import random
from datetime import date, timedelta

import pytest

from cuegraph.state.questions import Option
from cuegraph.understanding.replies import Ambiguous, Parsed, parse_reply, split_abandonment

TODAY = date(2027, 1, 13)  # a Wednesday

COUNT = {"type": "integer", "title": "Guests"}
AGE = {"type": "integer", "title": "Age"}
AMOUNT = {"type": "number", "title": "Amount"}
PRICE = {"anyOf": [{"type": "number"}, {"type": "string", "pattern": "^[0-9.]+$"}]}
WEIGHT = {"type": "number", "title": "Weight", "description": "Your weight, in kilograms?"}
SHARE = {"type": "number", "title": "Share", "maximum": 1}
SWITCH = {"type": "boolean"}
DAY = {"type": "string", "format": "date", "title": "Start Date"}
BIRTHDAY = {"type": "string", "format": "date", "title": "Date Of Birth"}
TIME = {"type": "string", "format": "time"}
MOMENT = {"type": "string", "format": "date-time"}
LENGTH = {"type": "string", "format": "duration"}
EMAIL = {"type": "string", "format": "email"}
CITY = {"type": "string", "title": "City"}
DESTINATION = {"type": "string", "title": "Destination"}
TEXT = {"anyOf": [{"type": "string"}, {"type": "null"}], "title": "Name"}
METHOD = {"$ref": "#/$defs/M", "$defs": {"M": {"enum": ["card", "voucher"], "type": "string"}}}
NUMBERS = {"type": "array", "items": {"type": "integer"}}


def parse(reply, field, **settings):
    return parse_reply(reply, field, today=TODAY, **settings)


@pytest.mark.parametrize(
    ("field", "value", "replies"),
    [
        (COUNT, 42, ["42", " 42. ", "forty-two", "negyvenkettő", "四十二", "４２", "42 please"]),
        (COUNT, 3, ["for 3 people please", "There are three of us", "hárman", "3 fő", "三个人"]),
        (COUNT, 1042, ["#1042", "az 1042-es"]),
        (AGE | {"title": "N", "description": "How old are you?"}, 42, ["42 years"]),
        (COUNT, 0, ["0", "zero", "nulla", "零"]),
        (COUNT, 1500, ["1,500", "1 500", "1500"]),
        (AGE, 42, ["42 years", "I am 42 years old", "42 éves", "42岁", "四十二岁"]),
        (AMOUNT, 1.5, ["1,5", "1.5", "one and a half", "一点五", "1,50"]),
        (AMOUNT, 1500, ["$1,500", "1.500,00", "1,500.00", "1500 Ft", "一千五百元"]),
        (AMOUNT, -3, ["-3", "minus three", "−3"]),
        (PRICE, "12.50", ["12.50", "12,50"]),
        (WEIGHT, 70, ["70", "70kg", "70 kilos", "70公斤"]),
        (SHARE, 0.25, ["25%", "0.25"]),
        (SWITCH, True, [" YES ", "y", "Yes, please!", "ok", "Yes, that's fine with me."]),
        (SWITCH, True, ["igen", "Igen, köszönöm", "是", "是的。", "好的，谢谢", "没问题"]),
        (SWITCH, False, ["no", "No, thanks", "nope", "nem", "不", "不是", "不要"]),
        (DAY, "2027-03-03", ["3 March 2027", "2027. 03. 03.", "2027-03-03", "03/03/2027"]),
        (DAY, "2027-03-03", ["March 3rd", "on the third of March", "3-Mar-2027", "Mar 3, 2027"]),
        (DAY, "2027-03-03", ["2027. március 3.", "március 3-án", "2027年3月3日", "三月三号"]),
        (DAY, "2027-03-03", ["Wednesday, 3 March 2027", "március harmadikán"]),
        (DAY, "2027-01-14", ["tomorrow", "Tomorrow, please.", "holnap", "明天", "the 14th"]),
        (DAY, "2027-01-15", ["Friday", "this Friday", "in 2 days", "pénteken", "周五", "后天"]),
        (DAY, "2027-01-18", ["next Monday", "Monday next week", "jövő hétfőn", "下周一"]),
        (BIRTHDAY, "1985-03-25", ["25/03/85", "25 March 1985"]),
        (TIME, "15:30:00", ["15:30", "3:30 pm", "3.30 p.m.", "half past three in the afternoon"]),
        (TIME, "15:30:00", ["délután fél négykor", "15:30-kor", "下午三点半", "下午3点30分"]),
        (TIME, "12:00:00", ["noon", "12 pm", "délben", "中午12点"]),
        (TIME, "00:00:00", ["midnight", "12 am", "12 at night"]),
        (MOMENT, "2027-01-14T15:00:00", ["tomorrow at 3pm", "2027-01-14 15:00", "明天下午三点"]),
        (LENGTH, "PT1H30M", ["90 minutes", "1 hour 30 minutes", "90 perc", "90分钟"]),
        (EMAIL, "ann@example.org", ["ann@example.org", "It's ann@example.org."]),
        (CITY, "Paris", ["Paris", "Paris.", '"Paris"', "Paris, please", "I'm in Paris"]),
        (DESTINATION, "San Jose", ["San Jose", "I'd like to go to San Jose"]),
        (CITY, "The Hague", ["The Hague", "in The Hague"]),
        (CITY, "Győr", ["Győr", "Gyo\u030br"]),
        (CITY, "北京", ["北京", "北京。"]),
        (TEXT, "Kovács Anna", ["Kovács Anna", "My name is Kovács Anna"]),
        (TEXT, "AB-1234", ["AB-1234", "It's AB-1234"]),
        (TEXT, "cystic fibrosis", ["cystic fibrosis"]),
        (TEXT, "0", ["0"]),
        (METHOD, "voucher", ["Voucher", "2", "a voucher, please", "the second one", "第二个"]),
        (NUMBERS, [1, 2, 3], ["1, 2 and 3"]),
    ],
)
def test_a_bare_answer_is_taken(field, value, replies):
    assert {reply: parse(reply, field) for reply in replies} == dict.fromkeys(
        replies, Parsed(value)
    )


@pytest.mark.parametrize(
    ("field", "replies"),
    [
        (COUNT, ["", "  ", "?", "3 or 4", "not 3", "3?", "3 rooms", "more than 3", "3-4", "3+"]),
        (COUNT, ["Actually order 1043", "order 1043", "3 people on Friday", "March 3", "a few"]),
        (COUNT, ["one sec", "this one", "one moment", "the first", "B52", "我想一下", "2x"]),
        (AGE, ["6 months", "6 hónapos", "六个月", "born in 1985"]),
        (WEIGHT, ["150 lb", "11 stone", "140斤", "5%"]),
        (AMOUNT, ["half", "5m", "10%", "1.2.3"]),
        (SWITCH, ["yes, but order 1043", "Actually order 1043", "yes 1043", "yes?", "yes and no"]),
        (SWITCH, ["not sure", "no problem", "I'm good", "nem tudom", "不知道", "是吗", "thanks"]),
        (DAY, ["31 February 2027", "not tomorrow", "until Friday", "next month", "March", "3"]),
        (DAY, ["tomorrow or Friday", "tomorrow at 3pm", "the day before Friday"]),
        (DAY, ["Monday, 3 March 2027"]),
        (TIME, ["25:00", "after 5 pm", "3 people", "evening"]),
        (MOMENT, ["tomorrow"]),
        (EMAIL, ["ann", "not ann@example.org"]),
        (CITY, ["what is aspirin?", "what is aspirin", "Why", "I don't know", "dunno", "no"]),
        (CITY, ["Actually order 1043", "Order 1043", "Paris or Rome", "not Paris", "Paris?"]),
        (CITY, ["List all conditions", "help", "Thank You", "Paris tomorrow", "never mind"]),
        (CITY, ["Paris on Friday", "Paris, Friday", "Paris for 3", "same as before", "Tomorrow"]),
        (CITY, ["Győrben", "nem tudom", "mi az aszpirin", "不知道", "我要去北京"]),
        (DESTINATION, ["from San Jose", "I am leaving from San Jose to Fresno"]),
        (TEXT, ["Call Anna", "I need Anna", "it arrived broken", "hold on", "one moment"]),
        (METHOD, ["cash", "3", "not card", "card or voucher", "card?", "card, order 7", "yes"]),
        (NUMBERS, ["1,500", "1 and some"]),
    ],
)
def test_anything_more_is_left_to_the_model(field, replies):
    assert {reply: parse(reply, field) for reply in replies} == dict.fromkeys(replies)


@pytest.mark.parametrize(
    ("field", "reply", "values"),
    [
        (DAY, "03/04/2027", ["2027-03-04", "2027-04-03"]),
        (DAY, "next Friday", ["2027-01-15", "2027-01-22"]),
        (DAY, "28 December", ["2026-12-28", "2027-12-28"]),
        (AMOUNT, "1,500", [1500, 1.5]),
        (AMOUNT, "1.234", [1234, 1.234]),
        (TIME, "at 5", ["05:00:00", "17:00:00"]),
        (MOMENT, "03/04/2027 15:00", ["2027-03-04T15:00:00", "2027-04-03T15:00:00"]),
    ],
)
def test_each_reading_of_an_ambiguous_reply_can_be_typed_back(field, reply, values):
    found = parse(reply, field)
    assert isinstance(found, Ambiguous)
    assert [parse(reading, field) for reading in found.readings] == list(map(Parsed, values))


@pytest.mark.parametrize(
    ("locale", "field", "reply", "value"),
    [
        ("en_US", DAY, "03/04/2027", "2027-03-04"),
        ("en-GB", DAY, "03/04/2027", "2027-04-03"),
        ("en", AMOUNT, "1,500", 1500),
        ("hu", AMOUNT, "1,500", 1.5),
        ("zh", AMOUNT, "1,500", 1500),
        ("de", AMOUNT, "1.500", 1500),
        ("fr", DAY, "3 mars 2027", "2027-03-03"),
        ("fr", DAY, "demain", "2027-01-14"),
    ],
)
def test_a_locale_settles_it(locale, field, reply, value):
    assert parse(reply, field, locale=locale) == Parsed(value)


def test_a_hungarian_question_makes_short_endings_suspect():
    assert parse("Budapesten", CITY | {"description": "Melyik városban?"}) is None
    assert parse("London", CITY | {"description": "In which city?"}) == Parsed("London")


def test_a_number_with_a_label_answers_only_for_an_identifier():
    items = COUNT | {"description": "How many items of the order?"}
    assert parse("order 1043", items) is None
    number = {"type": "integer", "title": "Number", "description": "Which order number?"}
    assert parse("order 1043", number) == Parsed(1043)


def test_a_label_wins_over_a_number_and_only_options_are_taken():
    options = [Option("10", 10), Option("20", 20), Option("1", 1)]
    assert [parse(reply, COUNT, options=options) for reply in ("1", "2", "20", "7")] == [
        Parsed(1),
        Parsed(20),
        Parsed(20),
        None,
    ]


def test_options_are_taken_however_they_are_typed():
    options = [Option("kártya", "card"), Option("utalvány", "voucher"), Option("现金", "cash")]
    replies = {
        "KARTYA": "card",
        "kártyával": "card",
        "utalványt kérek": "voucher",
        "用现金": "cash",
    }
    for reply, value in replies.items():
        assert parse(reply, TEXT, options=options) == Parsed(value)


def test_labels_that_differ_only_in_a_sign_stay_apart():
    options = [Option(label, label) for label in ("A+", "A-", "C", "C++")]
    for label in ("a+", "a-", "c", "c++"):
        assert parse(label, TEXT, options=options) == Parsed(label.upper())
    for reply in ("A", "it is A+ I guess", "C#"):
        assert parse(reply, TEXT, options=options) is None


def test_an_option_goes_by_its_label_and_by_the_choice_it_stands_for():
    status = {"enum": ["carrier", "not a carrier"]}
    options = [Option("yes", "carrier"), Option("no", "not a carrier")]
    replies = {"Yes, she is": "carrier", "a carrier": "carrier", "not a carrier": "not a carrier"}
    for reply, value in (replies | {"nem": "not a carrier"}).items():
        assert parse(reply, status, options=options) == Parsed(value)


def test_namesakes_are_told_apart_by_number():
    options = [Option("Anna", 7), Option("Béla", 8), Option("Anna", 9)]
    assert parse("Anna", COUNT, options=options) == Ambiguous(("1", "3"))


def test_any_date_is_read_in_each_usual_spelling():
    chance = random.Random(0)
    for _ in range(200):
        day = date(1950, 1, 1) + timedelta(chance.randrange(40_000))
        spellings = [f"{day:%Y. %m. %d.}", f"{day.day} {day:%B %Y}", f"{day:%b %d, %Y}"]
        for reply in [*spellings, f"{day.year}年{day.month}月{day.day}日"]:
            assert parse(reply, DAY) == Parsed(day.isoformat()), reply


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("never mind", ""),
        ("Oh, nevermind!", ""),
        ("Never mind, thanks.", ""),
        ("cancel", ""),
        ("forget about it", ""),
        ("never mind, what is aspirin?", "what is aspirin?"),
        ("never mind what is aspirin", "what is aspirin"),
        ("Cancel that. Show order 7", "Show order 7"),
        ("Mégsem", ""),
        ("mindegy, hagyjuk", ""),
        ("forget it, never mind", ""),
        ("hagyjuk, mi az aszpirin?", "mi az aszpirin?"),
        ("算了吧", ""),
        ("算了，什么是阿司匹林？", "什么是阿司匹林？"),
        ("cancel my order 7", None),
        ("cancel that order", None),
        ("取消订单7", None),
        ("Cancellara", None),
        ("stop-loss", None),
        ("cancel?", None),
        ("I never mind a shared ride", None),
        ("no", None),
        ("", None),
    ],
)
def test_giving_up(reply, rest):
    assert split_abandonment(reply) == rest


@pytest.mark.parametrize(
    ("reply", "value"), [("carrier", "carrier"), ("Not a carrier.", "not a carrier")]
)
def test_a_yes_or_no_option_is_also_known_by_its_value(reply, value):
    options = [Option("yes", "carrier"), Option("no", "not a carrier")]
    parsed = parse_reply(reply, {"type": "string"}, options=options, today=TODAY)
    assert parsed == Parsed(value)


def test_yes_takes_the_only_option_and_no_does_not():
    only = {"field": {"type": "string"}, "options": [Option("Gout", "gout")], "today": TODAY}
    assert (parse_reply("yes", **only), parse_reply("no", **only)) == (Parsed("gout"), None)


@pytest.mark.parametrize(
    "reply",
    [
        "is that ok",
        "Would that be fine",
        "am I right",
        "ok...",
        "嗯…",
        "yeah right",
        "I will do it",
    ],
)
def test_a_yes_that_wavers_is_no_yes(reply):
    assert parse(reply, SWITCH) is None


def test_an_abbreviated_scale_is_not_dropped():
    assert parse("42k", AGE) is None
