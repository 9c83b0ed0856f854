"""The five conversations, and what a perfect model knows about each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.cost.shop import PICKUP_POINTS

QUESTIONS = {
    "weight": "How heavy is the parcel, in kg?",
    "day": "On which day should we collect it?",
    "slot": "In the morning or the afternoon?",
}


@dataclass(frozen=True)
class Value:
    """An argument. The model may use it only once the request holds the text `seen_as`."""

    value: Any
    seen_as: str
    source: str | None = None  # the tool that returns it; else the user says it


@dataclass(frozen=True)
class Goal:
    """A tool whose result the answer needs. It is done once the request holds `facts`."""

    tool: str
    facts: tuple[str, ...]
    values: Mapping[str, Value] = field(default_factory=dict)
    when: str = ""  # a conditional step waits until the request holds this


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    messages: tuple[str, ...]
    answer: str
    goals: tuple[Goal, ...]
    values: Mapping[str, Value]
    search: str  # what to ask a tool search for
    shortcut: str | None = None  # a tool that meets all the goals, where one is offered
    questions: tuple[str, ...] = ()

    def check(self, replies: list[str]) -> None:
        """Each question must be asked in its turn, and the last reply must be the answer."""
        *asked, answer = replies
        in_turn = all(q in reply for q, reply in zip(self.questions, asked, strict=True))
        if not in_turn or answer.strip() != self.answer:
            raise AssertionError(f"{self.name} went wrong: {[reply[:300] for reply in replies]}")


def _said(value: Any) -> Value:
    return Value(value, str(value))


def _from(tool: str, value: Any) -> Value:
    return Value(value, str(value), tool)


_KETTLES = {"KT-210": "29.95", "KT-340": "44.95", "KT-500": "69.95"}

SCENARIOS = (
    Scenario(
        "S1",
        "one lookup, then an answer",
        messages=("How much is left on my gift card GC-4471-9020?",),
        answer="Your gift card has 37.25 euros left on it. You can spend that in one go or over "
        "several orders, at any time until the card expires on 30 June 2028.",
        goals=(Goal("get_gift_card", ("37.25", "2028-06-30")),),
        values={"code": _said("GC-4471-9020")},
        search="gift card balance",
    ),
    Scenario(
        "S2",
        "a three-step chain, two steps in parallel",
        messages=("If I send order 58213 back, what refund would I get, and how long do I have?",),
        answer="You would get 80.15 euros back, which is what you paid less a return fee of 4.75. "
        "To qualify, please send the order back by 28 March 2027.",
        goals=(Goal("quote_refund", ("80.15", "4.75", "2027-03-28")),),
        values={
            "order_number": _said(58213),
            "tracking": _from("get_order", "PX77120"),
            "category": _from("get_order", "lighting"),
            "paid": _from("get_order", 84.9),
            "delivered_on": _from("track_shipment", "2027-02-11"),
            "return_days": _from("get_return_policy", 45),
            "fee": _from("get_return_policy", 4.75),
        },
        search="get order, track shipment, return policy, quote refund",
    ),
    Scenario(
        "S3",
        "three missing fields over three replies",
        messages=(
            "What would it cost to have a parcel picked up from my home?",
            *("12.5 kg", "15 March 2027", "afternoon"),
        ),
        questions=tuple(QUESTIONS.values()),
        answer="A courier can collect your parcel from your home in the afternoon of 15 March "
        "2027. At that weight and time of day, the collection costs 11.75 euros.",
        goals=(Goal("quote_collection", ("11.75", "2027-03-15")),),
        values={
            "weight": _said(12.5),
            "day": Value("2027-03-15", "15 March 2027"),
            "slot": _said("afternoon"),
        },
        search="price courier collection parcel",
    ),
    Scenario(
        "S4",
        "a 300-item list, returned directly",
        messages=("Show me all your pickup points in Ireland.",),
        answer="\n".join(PICKUP_POINTS["Ireland"]),
        goals=(Goal("list_pickup_points", tuple(PICKUP_POINTS["Ireland"])),),
        values={"country": _said("Ireland")},
        search="list pickup points",
    ),
    Scenario(
        "S5",
        "three entities and a conditional step",
        messages=("Compare KT-210, KT-340 and KT-500. If one is sold out, when is it back?",),
        answer="The Brook holds 1.2 litres for 29.95 euros, the Fjord 1.7 for 44.95 and the Summit "
        "1.5 for 69.95. The Fjord is sold out, and is due back on 6 April 2027.",
        goals=(
            *(Goal("get_product", (p,), {"sku": _said(sku)}) for sku, p in _KETTLES.items()),
            Goal("get_restock_dates", ("2027-04-06",), when="Fjord"),
        ),
        values={"skus": Value(list(_KETTLES), "KT-210, KT-340 and KT-500")},
        search="compare products price stock restock dates",
        shortcut="compare_products",
    ),
)
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
