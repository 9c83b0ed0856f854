"""The model behind every mock in the shop's conversation, as a function of the request."""

from providers.mock import Said

from cuegraph.testing import answer_to_a_look, call, said
from cuegraph.understanding.looks import AGREEMENT_QUESTION

LOOKUP = "How much was order 1042?"
ANSWER = "Order 1042 came to 10.42 in all."
REFUND = "I want my money back for the order after that."  # its number takes a second look
METHOD = "Put it back on my card, please."
CONSENT = "That is right, go ahead."
FORECAST = "What is the weather in Oslo?"


def shop_model(seen):
    last = seen.turns[-1][1]
    if seen.turns[0][1] == AGREEMENT_QUESTION:
        return Said("agrees" if CONSENT in last else "other")
    if judgement := answer_to_a_look(last, [call("refund", number=said(1043))]):
        return Said(judgement)
    if last.startswith(LOOKUP):
        return Said(ANSWER) if "10.42" in last else Said(calls=[("order", {"number": 1042})])
    if last.startswith(REFUND):
        return Said(calls=[("refund", {"number": 1043})])
    if last.startswith(METHOD):
        return Said(calls=[("refund", {"number": 1043, "method": "card"})])
    return Said(calls=[("weather", {"city": "Oslo", "day": None, "unit": None})])
