import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from cuegraph.understanding.check import Evidence, check_arguments

TODAY = date(2027, 1, 13)  # a Wednesday


def check(model, message, arguments, *, purpose="", **evidence):
    evidence = Evidence(message=message, today=TODAY, **evidence)
    return check_arguments(model.model_json_schema(), arguments, evidence, purpose=purpose)


def kept(name, kind, message, value, description=None, **evidence):
    """What a required field gets, or None if the user would be asked."""
    model = create_model("Request", **{name: (kind, Field(description=description))})
    return check(model, message, {name: value}, **evidence).values.get(name)


@pytest.mark.parametrize(
    ("name", "kind", "message", "value"),
    [
        ("number", int, "Refund order 1042.", 1042),
        ("number", int, "Refund #1042", 1042),
        ("number", int, "Mi van az 1042-es rendeléssel?", 1042),
        ("number", int, "订单1042怎么样了", 1042),
        ("number", int, "订单１０４２", 1042),
        ("number", int, "order 12345678901234567890", 12345678901234567890),
        ("count", int, "twenty-two tickets", 22),
        ("count", int, "a two-bedroom flat", 2),
        ("count", int, "two dozen eggs", 24),
        ("count", int, "Huszonkét jegyet kérek", 22),
        ("count", int, "hárman leszünk", 3),
        ("count", int, "kétezer-háromszáz darab", 2300),
        ("count", int, "我要二十二张票", 22),
        ("count", int, "两个人", 2),
        ("count", int, "I need 1,500 of them", 1500),
        ("children", int, "two adults and no children", 0),
        ("floor", int, "on the third floor", 3),
        ("amount", float, "send $1,500", 1500),
        ("amount", float, "send 12,000", 12000),
        ("amount", float, "send 1,234.50", 1234.5),
        ("amount", float, "Küldj 1 500 forintot", 1500),
        ("amount", float, "Küldj 5 ezer forintot", 5000),
        ("amount", float, "转3万元", 30000),
        ("amount", float, "revenue of $1.2M", 1_200_000),
        ("amount", float, "about 2 million", 2_000_000),
        ("amount", float, "1,5 liter", 1.5),
        ("amount", float, "pi is 3.142", 3.142),
        ("amount", float, "it is -4 outside", -4),
        ("amount", float, "a charge of 2e-9", 2e-9),
        ("rate", float, "at 5% a year", 0.05),
        ("rate", float, "at 5 percent", 5),
        ("rate", float, "利率百分之五", 0.05),
        ("weight_kg", float, "I weigh 150 lb", 68),
        ("weight_kg", float, "I weigh 70kg", 70),
        ("height_cm", int, "I am 5'11\"", 180),
        ("minutes", int, "for 1 hour 30 minutes", 90),
        ("minutes", int, "for half an hour", 30),
        ("age", float, "she is 6 months old", 0.5),
        ("year", int, "born on 3 March 1990", 1990),
        ("city", str, "Weather in paris?", "Paris"),
        ("city", str, "Milyen az idő Győrben?", "Győr"),
        ("city", str, "Milyen az ido Gyorben?", "Győr"),
        ("city", str, "Kalocsára megyek", "Kalocsa"),
        ("city", str, "北京今天天气怎么样", "北京"),
        ("city", str, "weather in Chcicago", "Chicago"),
        ("city", str, "weather in Boston", "Boston, MA"),
        ("city", str, "weather in Austin, Texas", "Austin, TX"),
        ("city", str, "weather in NYC", "New York"),
        ("patient", str, "Beszéltem Kovács Péterrel", "Péter Kovács"),
        ("patient", str, "Beszéltem Kováccsal", "Kovács"),
        ("patient", str, "Show May's record", "May"),
        ("condition", str, "Tell me about Marfan", "Marfan syndrome"),
        ("field", str, "I need a cardiologist", "Cardiology"),
        ("number", int, "orders 1042,1043", 1043),
        ("number", int, "订单 104 205", 205),
        ("nights", int, "for 1 night", 1),
        ("guests", int, "a table for 4 this evening", 4),
        ("drug", str, "我能吃aspirin吗", "aspirin"),
        ("shop", str, "order from mc donalds", "McDonald's"),
        ("code", str, "ticket ab 1234 please", "AB-1234"),
        ("phone", str, "call +36 30 123 4567", "+36301234567"),
        ("email", str, "Write to Ann@example.org.", "ann@example.org"),
        ("currency", str, "convert it to euros", "EUR"),
        ("country", str, "Németországba utazom", "DE"),
        ("language", str, "translate it to Danish", "da"),
        ("zone", str, "the time in New York", "America/New_York"),
        ("day", date, "on 3 March 2027", "2027-03-03"),
        ("day", date, "on March 3rd", "2027-03-03"),
        ("day", date, "on 25/03/2027", "2027-03-25"),
        ("day", date, "from 03/04/2027 to 25/04/2027", "2027-04-03"),
        ("day", date, "tomorrow", "2027-01-14"),
        ("day", date, "next Friday", "2027-01-15"),
        ("day", date, "next Friday", "2027-01-22"),
        ("day", date, "in three days", "2027-01-16"),
        ("day", date, "two weeks ago", "2026-12-30"),
        ("day", date, "sales since last month", "2026-12-01"),
        ("day", date, "Today is 2023-10-01. Book it for tomorrow", "2023-10-02"),
        ("day", date, "március 3-án", "2027-03-03"),
        ("day", date, "jövő kedden", "2027-01-19"),
        ("day", date, "két hét múlva", "2027-01-27"),
        ("day", date, "三月三日去", "2027-03-03"),
        ("day", date, "下周五", "2027-01-22"),
        ("end_date", date, "3 nights from March 3rd", "2027-03-06"),
        ("day", date, "in September 2027, on the 9th", "2027-09-09"),
        ("day", str, "on the 3rd of March 2027", "03/03/2027"),
        ("start", time, "at half past four in the afternoon", "16:30:00"),
        ("start", time, "délután fél négykor", "15:30"),
        ("start", time, "下午三点半", "15:30"),
        ("start", datetime, "tomorrow at 3pm", "2027-01-14T15:00:00Z"),
        ("start", str, "tomorrow at 15:32", "2027-01-14T15:32:00Z"),
        ("length", str, "for 5 mins", "5 minutes"),
        ("length", timedelta, "for 90 minutes", "PT1H30M"),
        ("years", int, "for 1,5 and 10 years", 5),
        ("points", list[int], "the points [200,300,400]", [200, 300, 400]),
        ("price", Decimal, "it costs 12.50", "12.50"),
        ("profit", int, "a loss of $1000", -1000),
        ("degrees", int, "零下5度", -5),
        ("weight_kg", float, "másfél kiló", 1.5),
        ("amount", float, "pay 5k", 5000),
        ("temperature", float, "a gas at 300K", 300),
        ("city", str, "weather in Pittsburg", "Pittsburgh"),
        ("city", str, "weather in Budapets", "Budapest"),
        ("topic", str, "tell me about colour", "color"),
        ("number", int, "I did not get order 1042", 1042),
        ("number", int, "Not sure about 1042", 1042),
        ("number", int, "Nem jött meg az 1042", 1042),
        ("number", int, "是不是1042发货了", 1042),
        ("number", int, "Not 1042. Oh, it is 1042 after all", 1042),
        ("number", int, "It is 1042, sorry for the delay", 1042),
        ("number", int, "whether or not 1042 shipped", 1042),
        ("number", int, "Order 1042. I meant to ask earlier", 1042),
        ("city", str, "My parcel is not in Paris yet", "Paris"),
        ("city", str, "Why not Paris?", "Paris"),
        ("day", date, "not before tomorrow", "2027-01-14"),
        ("old_number", int, "use 1043 instead of 1042", 1042),
        ("exclude", list[str], "any city, but not London", ["London"]),
        ("status", Literal["not_started", "done"], "tasks that are not started", "not_started"),
    ],
)
def test_a_value_that_the_user_gave_is_kept(name, kind, message, value):
    assert kept(name, kind, message, value) == value


@pytest.mark.parametrize(
    ("name", "kind", "message", "value"),
    [
        ("number", int, "Refund order 1042", 104),
        ("number", int, "Refund order 1042", 1043),
        ("number", str, "Refund order 1042", "104"),
        ("number", str, "Refund order 100042", "100043"),
        ("number", int, "Refund order 1042", "soon"),
        ("number", int, "Refund order 1", True),
        ("count", int, "tickets for March 13th", 13),
        ("count", int, "tickets for 10:30", 10),
        ("count", int, "First, get me tickets", 1),
        ("count", int, "how much CO2 is that", 2),
        ("count", int, "I want to buy the hat", 6),
        ("count", int, "请帮我查一下", 1),
        ("count", int, "jövő héten", 7),
        ("amount", float, "send 1,500", 1500),
        ("amount", float, "send 1,500", 1.5),
        ("amount", float, "send 1.500", 1.5),
        ("amount", float, "send $1,500,000", 500),
        ("amount", float, "send 2 million", 2),
        ("amount", float, "send -40", 40),
        ("amount", float, "send 5", 0.05),
        ("amount", float, "send 5", float("nan")),
        ("weight_kg", float, "I weigh 150 lb", 150),
        ("weight_kg", float, "I weigh 150 lb", 75),
        ("age", int, "she is 6 months old", 6),
        ("age", int, "she is 6 months old", 1),
        ("city", str, "What is the weather like?", "Paris"),
        ("city", str, "What is the weather in my city?", "my city"),
        ("city", str, "What is the weather here?", "here"),
        ("city", str, "The city is unknown", "unknown"),
        ("city", str, "Weather, please", ""),
        ("city", str, "Weather in San Jose", "San Francisco"),
        ("city", str, "Weather in Paris, Texas", "Paris, France"),
        ("city", str, "Weather in Portland, ME", "Portland, OR"),
        ("city", str, "北京今天天气怎么样", "南京"),
        ("patient", str, "Look up John", "John Doe"),
        ("patient", str, "Look up Annabel", "Anna"),
        ("patient", str, "Look up anna", "Annabel"),
        ("patient", str, "Anna Jones and Bob Smith", "Anna Smith"),
        ("patient", str, "Call Martin", "Martina"),
        ("patient", str, "Call Christopher", "Christine"),
        ("drug", str, "the prednisone dose", "prednisolone"),
        ("drug", Literal["prednisone", "prednisolone"], "the prednisone dose", "prednisolone"),
        ("condition", str, "hepatitis B", "hepatitis A"),
        ("condition", str, "hypertension", "hypotension"),
        ("pattern", str, "autosomal dominant inheritance", "autosomal recessive inheritance"),
        ("recipients", str, "Write to Alice", "Alice, Bob"),
        ("order_id", str, "Where is my order?", "order"),
        ("code", str, "ticket AB-1234", "AB-123"),
        ("code", str, "ticket AB-12-34", "AB-12"),
        ("marker", str, "she is HER2+", "HER2-"),
        ("email", str, "Write to jo.ann@example.org", "ann@example.org"),
        ("email", str, "Write to John at Example", "john@example.com"),
        ("day", date, "book a room", "2027-01-13"),
        ("day", date, "tomorrow", "2027-01-15"),
        ("day", date, "on 03/04/2027", "2027-03-04"),
        ("day", date, "on 03/04/2027", "2027-04-03"),
        ("day", date, "on 03/04/2027", "03/04/2027"),
        ("day", date, "on 3 March 2027", "2028-03-03"),
        ("day", date, "már 3 napja fáj", "2027-03-03"),
        ("start", time, "at 4 pm", "04:00"),
        ("start", datetime, "tomorrow at 3pm", "2027-01-14T15:07:00"),
        ("start", datetime, "tomorrow", "2027-01-14T09:00:00"),
        ("start", datetime, "tomorrow at 3pm", "2027-01-14T00:00:00"),
        ("length", timedelta, "for 90 minutes", "PT1H"),
        ("genes", list[str], "Tell me about BRCA1", ["BRCA1", "BRCA2"]),
        ("genes", list[str], "Tell me about genes", []),
        ("amount", float, "pay 5k", 5),
        ("amount", float, "pay 2m", 2),
        ("count", int, "print 5k flyers", 5),
        ("patient", str, "patient Daniela", "Daniel"),
        ("patient", str, "Call Andres", "Andrew"),
    ],
)
def test_a_value_that_the_user_did_not_give_is_dropped(name, kind, message, value):
    assert kept(name, kind, message, value) is None


@pytest.mark.parametrize(
    ("kind", "message", "written", "value"),
    [
        (int, "five of them", "5", 5),
        (int, "5 of them", 5.0, 5),
        (str, "order 1042", 1042, "1042"),
        (bool, "make that field true", "True", True),
        (Literal["card", "voucher"], "by card", "Card", "card"),
        (Literal["full_time", "part_time"], "part-time work", "Part time", "part_time"),
        (list[str], "about BRCA1", "BRCA1", ["BRCA1"]),
        (date, "see me tomorrow", "tomorrow", "2027-01-14"),
        (date, "see me on March 13", "2023-03-13", "2027-03-13"),
        (time, "at 3pm", "3pm", "15:00:00"),
        (datetime, "tomorrow at 3pm", "tomorrow at 3pm", "2027-01-14T15:00:00"),
        (timedelta, "for 2 hours", "2 hours", "PT2H"),
    ],
)
def test_a_value_is_put_in_its_fields_form(kind, message, written, value):
    found = kept("field", kind, message, written)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("locale", "amount", "day"),
    [("en_US", 1500, "2027-03-04"), ("en-GB", 1500, "2027-04-03"), ("de", 1.5, "2027-04-03")],
)
def test_a_locale_settles_what_is_ambiguous(locale, amount, day):
    for candidate in (1500, 1.5):
        found = kept("amount", float, "send 1,500", candidate, locale=locale)
        assert (found is not None) == (candidate == amount)
    for candidate in ("2027-03-04", "2027-04-03"):
        found = kept("day", date, "on 03/04/2027", candidate, locale=locale)
        assert (found is not None) == (candidate == day)


@pytest.mark.parametrize(
    ("kind", "message", "withdrawn", "meant"),
    [
        (int, "not 1042, I meant 1043", 1042, 1043),
        (int, "Refund 1043 not order #1042", 1042, 1043),
        (int, "Don't refund 1042, refund 1043", 1042, 1043),
        (int, "It isn't 1042 but 1043", 1042, 1043),
        (int, "1042... actually 1043", 1042, 1043),
        (int, "1043 instead of 1042", 1042, 1043),
        (int, "Refund 1042, sorry I meant 1043", 1042, 1043),
        (int, "Refund 1042, no, 1043", 1042, 1043),
        (int, "Nem az 1042-es, hanem az 1043-as", 1042, 1043),
        (int, "Az 1042-es helyett az 1043-as", 1042, 1043),
        (int, "不是1042，是1043", 1042, 1043),
        (int, "退1042，说错了，1043", 1042, 1043),
        (str, "Paris, not London", "London", "Paris"),
        (str, "Nem Győrben, hanem Pécsen", "Győr", "Pécs"),
        (str, "不要北京，要上海", "北京", "上海"),
        (date, "not tomorrow, on Friday", "2027-01-14", "2027-01-15"),
        (list[int], "1 and 2, but not 3", [1, 2, 3], [1, 2]),
        (Literal["card", "voucher"], "not by card", "card", "voucher"),
    ],
)
def test_a_withdrawn_value_is_asked_for(kind, message, withdrawn, meant):
    assert kept("order", kind, message, meant, purpose="refund") == meant
    assert kept("order", kind, message, withdrawn, purpose="refund") is None
    optional = create_model("Request", order=(kind | None, None))
    assert check(optional, message, {"order": withdrawn}, purpose="refund").unclear == ("order",)


def test_an_optional_list_with_an_invented_item_is_asked_for():
    model = create_model("Request", only=(list[int] | None, None))
    assert check(model, "Cancel 1042 and 1043", {"only": [1042, 1034]}).unclear == ("only",)
    assert check(model, "Cancel them", {"only": [1042, 1034]}).unclear == ()


def test_the_last_word_on_a_value_counts():
    assert not kept("number", int, "Not 1042", 1042, earlier=["1042"], returned=["1042"])
    assert not kept("number", int, "Refund it", 1042, earlier=["1042", "1043, not 1042"])
    assert kept("number", int, "1042 after all", 1042, earlier=["1043, not 1042"])


@pytest.mark.parametrize("message", ["Refund only the shipping", "Csak a postát", "只退运费"])
@pytest.mark.parametrize("arguments", [{}, {"amount": 5}])
def test_a_narrowed_request_does_not_get_the_whole_amount(message, arguments):
    model = create_model("Request", amount=(float | None, None))
    assert check(model, message, arguments).unclear == ("amount",)


def test_dates_are_read_in_the_locales_language():
    assert kept("day", date, "Ich komme am 3. März 2027", "2027-03-03", locale="de")
    assert not kept("day", date, "Ich komme am 3. März 2027", "2027-05-03", locale="de")


def test_earlier_messages_and_tool_results_are_evidence():
    result = '{"ids":[7,1042],"total":12.5,"city":"Győr","due":"2027-02-19","note":"a\\nAnna"}'
    assert kept("number", int, "Refund it", 1042, earlier=["Where is order 1042?"])
    assert kept("number", int, "Refund it", 1042, returned=[result])
    assert kept("amount", float, "Refund it", 12.5, returned=[result])
    assert kept("city", str, "Weather there?", "Győr", returned=[result])
    assert kept("patient", str, "Call her", "Anna", returned=[result])
    assert kept("day", date, "Remind me then", "2027-02-19", returned=[result])
    for part in (104, 42, 12, 19):
        assert not kept("number", int, "Refund it", part, returned=[result])


def test_results_are_not_read_when_the_message_is_enough():
    class Unread(list):
        def __iter__(self):
            raise AssertionError("read")

    assert kept("number", int, "Refund 1042", 1042, returned=Unread(["..."]))


def test_a_value_from_the_description_is_no_evidence():
    assert not kept("city", str, "Any new hotels?", "New York, NY", "Such as 'New York, NY'")


def test_a_code_that_the_description_explains_is_supported_by_its_meaning():
    meanings = "1 for cleaning, 2 for ironing"
    assert kept("service", int, "I need some ironing", 2, meanings) == 2
    assert kept("service", int, "I need some ironing", 1, meanings) is None


class Refund(BaseModel):
    number: int
    method: Literal["card", "voucher"] = Field(description="How to refund the order")
    amount: float | None = None
    limit: int = 10
    query: str = Field("", json_schema_extra={"x-inferred": True})


def refund(message, **arguments):
    returned = arguments.pop("returned", ())
    return check(Refund, message, arguments, purpose="Refund an order", returned=returned)


def test_unknown_names_and_nulls_are_dropped_and_inferred_fields_exempt():
    checked = refund("Refund 7", number=7, amount=None, colour="red", query="money back")
    assert (checked.values, checked.unclear) == ({"number": 7, "query": "money back"}, ())


@pytest.mark.parametrize("message", ["Refund half of order 7", "A 7-es felét kérem", "7号退一半"])
@pytest.mark.parametrize("amount", [None, 0.5, 25, 50])
def test_half_never_becomes_all(message, amount):
    checked = refund(message, number=7, amount=amount, returned=['{"total": 50}'])
    assert (checked.values, checked.unclear) == ({"number": 7}, ("amount",))


def test_an_invented_optional_value_is_asked_about_only_if_the_message_bears_on_it():
    assert refund("Refund order 7", number=7, amount=99).unclear == ()
    assert refund("Refund order 7 at half past 3", number=7).unclear == ()
    assert refund("Refund orders 7 and 8 from last quarter", number=7).unclear == ()
    assert refund("Refund $20 for order 7", number=7).unclear == ("amount",)
    assert refund("Refund 20 of order 7", number=7, amount=200).unclear == ("amount",)
    assert refund("Refund a smaller amount of order 7", number=7, amount=9).unclear == ("amount",)


def test_an_optional_choice_that_is_not_on_offer_is_asked_about():
    model = create_model("Request", colour=(Literal["red", "blue"], "red"))
    assert check(model, "A green one", {"colour": "green"}).unclear == ("colour",)
    assert check(model, "A big one", {"colour": "green"}).unclear == ()


def test_a_percentage_is_no_amount():
    assert refund("Refund 50% of order 7", number=7, amount=50).unclear == ("amount",)


def test_the_default_stands_unless_the_message_gives_another_value():
    assert refund("Refund orders 7 and 8", number=7, limit=10).values == {"number": 7, "limit": 10}
    assert refund("Refund order 7, limit 5", number=7, limit=10).unclear == ("limit",)


def test_a_required_choice_needs_something_that_bears_on_it():
    assert "method" not in refund("Refund order 7", method="card").values
    assert "method" not in refund("Refund order 7 as a voucher", method="card").values
    assert "method" not in refund("Refund order 7 in cash", method="cash").values
    assert refund("Refund order 7, not by card", method="voucher").values == {"method": "voucher"}
    assert refund("Refund 7, method: Visa", method="card").values == {"method": "card"}


def test_a_capable_model_may_read_a_choice_from_any_words_but_not_from_none():
    def method(message, **model):
        guess = {"number": 7, "method": "voucher"}
        checked = check(Refund, message, guess, purpose="Refund an order", **model)
        return checked.values.get("method")

    assert method("Refund order 7 as store credit", capable_model=True) == "voucher"
    assert method("A 7-est utalványban kérem vissza", capable_model=True) == "voucher"
    assert method("Refund order 7 as store credit") is None
    assert method("Please refund my order 7", capable_model=True) is None
    assert method("Refund order 7 by card", capable_model=True) is None


def test_an_optional_switch_needs_something_to_be_read_from():
    model = create_model("Request", number=(int, ...), express=(bool, False))
    guess = {"number": 7, "express": True}
    assert check(model, "Ship order 7", guess, purpose="Ship an order").values == {"number": 7}
    assert check(model, "Ship order 7 quickly", guess, purpose="Ship an order").values == guess


@pytest.mark.parametrize(
    ("message", "parents"),
    [
        ("我们的孩子患病的概率是多少", set()),
        ("母亲是携带者", {"母亲"}),
        ("我们都是携带者", {"母亲", "父亲"}),
    ],
)
def test_choices_in_chinese(message, parents):
    status = (Literal["携带者", "患者", "非携带者"], Field(description="是否携带致病基因"))
    model = create_model("Request", 母亲=status, 父亲=status)
    assert check(model, message, {"母亲": "携带者", "父亲": "携带者"}).values.keys() == parents
    assert not check(model, message, {"母亲": "患者"}).values


Status = Literal["carrier", "affected", "not a carrier"]


class Risk(BaseModel):
    condition: str
    mother: Status = Field(description="Status of the child's mother")
    father: Status = Field(description="Status of the child's father")


class SwitchedRisk(BaseModel):
    mother_is_carrier: bool
    father_is_carrier: bool


@pytest.mark.parametrize(
    ("message", "parents"),
    [
        ("What is the chance that our child has cystic fibrosis?", set()),
        ("What is the chance that our child is a carrier of cystic fibrosis?", set()),
        ("Cystic fibrosis: we are both carriers", {"mother", "father"}),
        ("The mother is a carrier of cystic fibrosis", {"mother"}),
        ("We asked, and my husband is a carrier of cystic fibrosis", {"father"}),
        ("The mother is a carrier, and the father is a carrier too", {"mother", "father"}),
    ],
)
def test_each_parents_status_must_be_said(message, parents):
    purpose = "The chance that a child inherits a condition"
    both = {"mother": "carrier", "father": "carrier"}
    assert check(Risk, message, both, purpose=purpose).values.keys() == parents
    both = {"mother_is_carrier": True, "father_is_carrier": True}
    found = check(SwitchedRisk, message, both, purpose=purpose).values
    assert {name.split("_")[0] for name in found} == parents


def test_what_is_said_of_one_parent_gives_the_other_no_status():
    message, guess = "The mother is a carrier", {"mother": "carrier", "father": "not a carrier"}
    assert check(Risk, message, guess).values == {"mother": "carrier"}
    assert check(Risk, message, guess | {"father": "affected"}).values == {"mother": "carrier"}


class Trip(BaseModel):
    origin: str
    destination: str
    adults: int
    nights: int


def test_one_mention_fills_one_field():
    guess = {"origin": "Paris", "destination": "Paris", "adults": 2, "nights": 2}
    assert check(Trip, "Fly to Paris, 2 nights", guess).values == {
        "destination": "Paris",
        "nights": 2,
    }
    assert check(Trip, "Paris, 2", guess).values == {}
    assert check(Trip, "From Paris to Paris, 2 adults, 2 nights", guess).values == guess


class Address(BaseModel):
    city: str
    floor: int | None = None


class Delivery(BaseModel):
    address: Address
    extras: dict[str, int] = {}


def test_nested_values_are_checked_too():
    guess = {"address": {"city": "Győr", "floor": 9}, "extras": {"bags": 5}}
    assert check(Delivery, "Deliver to Győr", guess).values == {"address": {"city": "Győr"}}
    assert check(Delivery, "To Győr, floor 9, 5 bags", guess).values == guess
    assert check(Delivery, "Deliver it to floor 9", guess).values == {}


def test_no_number_is_supported_by_another():
    chance = random.Random(0)
    for _ in range(500):
        said = chance.randrange(10 ** chance.randint(1, 9))
        frame = chance.choice(["order {}.", "#{}, please", "a {}-es rendelés", "订单{}号", "({})"])
        near = {said + 1, said // 10, said % 1000, said * 10, -said} - {said}
        assert kept("number", int, frame.format(said), said) == said
        assert kept("number", int, frame.format(said), chance.choice(sorted(near))) is None


def test_no_moment_is_supported_by_another():
    chance = random.Random(0)
    model = create_model("Request", start=(datetime, ...))
    for _ in range(200):
        said = datetime(2027, 1, 1, 13) + timedelta(days=chance.randrange(700))
        said += timedelta(minutes=chance.randrange(600))
        other = said + timedelta(
            **{chance.choice(["minutes", "hours", "days"]): chance.randint(1, 9)}
        )
        message = f"Meet on {said:%d %B %Y} at {said:%H:%M}"
        assert check(model, message, {"start": said.isoformat()}).values, message
        assert not check(model, message, {"start": other.isoformat()}).values, (message, other)


def test_nothing_that_a_model_or_a_user_writes_raises():
    chance = random.Random(1)
    pieces = ["9" * 5000, "1e999", "31/02/2027", "0000-00-00", "in 999 years", "-", "\x00", "½"]
    pieces += ["二十十", "99:99", "1,2,3", "²", "٣", "'", "@", "(", "1/0", "tomorrow", "Győr", "."]
    values = [*pieces, 0, -1, 1e308, 10**400, True, [], [[1]], [None], {}, {"city": []}]
    kinds = [int, float, str, bool, date, time, datetime, timedelta, Decimal, Status, Address]
    models = [
        create_model("Request", field=(kind, default))
        for kind in [*kinds, list[int], int | str, dict]
        for default in (..., None)
    ]
    schemas = [model.model_json_schema() for model in models]
    for _ in range(3000):
        message = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randrange(4)))
        evidence = Evidence(message=message, returned=[message], today=TODAY)
        checked = check_arguments(
            chance.choice(schemas), {"field": chance.choice(values)}, evidence
        )
        assert checked.values.keys() <= {"field"}
