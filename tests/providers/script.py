"""The model behind every mock in the shop's conversation, as a function of the request."""

from providers.mock import Said

LOOKUP = "How much was order 1042?"
ANSWER = "Order 1042 came to 10.42 in all."
REFUND = "I want my money back for order 1042."
METHOD = "Put it back on my card, please."


def shop_model(seen):
    latest = max((LOOKUP, REFUND, METHOD), key=seen.text.rfind)
    if latest == LOOKUP:
        has_result = "10.42" in seen.text
        return Said(ANSWER) if has_result else Said(calls=[("order", {"number": 1042})])
    if latest == REFUND:
        return Said(calls=[("refund", {"number": 1042})])
    takes_method = (name for name, it in seen.tools.items() if "method" in it.get("properties", ()))
    return Said(calls=[(next(takes_method), {"method": "card"})])
