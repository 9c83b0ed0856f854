"""A customer who states their wishes, confirms what is shown, and answers what is asked."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.desk.raw_shop import Record
from benchmarks.desk.scripted import Call
from benchmarks.desk.tasks import ADDRESS, Task
from cuegraph import Assistant, Reply

GO_ON = "Please go on."
MOST_GO_ONS = 1
MOST_TURNS = 10
HANDOVERS = ("transfer_to_human_agents", "hand_over")


@dataclass
class Visit:
    """How one task's conversation went."""

    solved: bool = False
    replies: list[Reply] = field(default_factory=list)
    asked_for: list[str] = field(default_factory=list)
    go_ons: int = 0
    approvals: int = 0

    @property
    def asked_for_ids(self) -> list[str]:
        return [name for name in self.asked_for if name.endswith(("_id", "_ids"))]

    @property
    def problems(self) -> list[str]:
        return [
            *([] if self.solved else ["not the expected outcome"]),
            *(f"asked for {name}" for name in self.asked_for),
            *(['needed "go on"'] * self.go_ons),
        ]


async def visit(
    task: Task,
    opening: str,
    assistant: Assistant,
    database: Callable[[], Record],
    calls: list[Call],
    ask: Callable[..., Awaitable[Reply]] = Assistant.ask,
) -> Visit:
    """`calls` hold the customer's answers. A manager approves whatever waits, between turns."""
    result, message = Visit(), opening
    wants_a_person = any(call.tool in HANDOVERS for call in task.writes)
    for _ in range(MOST_TURNS):
        reply = await ask(assistant, message, thread=task.name)
        result.replies.append(reply)
        if question := reply.question:
            result.asked_for += [question.field] if question.field else []
            message = answer_for(question.field, calls) if question.field else "yes"
            continue
        for approval in await assistant.approvals():
            result.replies.append(await assistant.approve(approval.id, by="manager"))
            result.approvals += 1
        ran = {step.tool for it in result.replies for step in it.steps if step.outcome == "ok"}
        has_a_person = not ran.isdisjoint(HANDOVERS)
        result.solved = database() == task.expected and has_a_person == wants_a_person
        if result.solved or has_a_person or result.go_ons == MOST_GO_ONS:
            break
        result.go_ons += 1
        message = GO_ON
    return result


def answer_for(name: str, calls: list[Call]) -> str:
    value = next((call.arguments[name] for call in calls if name in call.arguments), "I told you.")
    return ", ".join(value) if isinstance(value, list) else value


def plain_wishes(task: Task) -> str:
    """The task's final wishes, with no item's or payment method's id, for a real model.

    Many scripts have the customer change their mind, which this customer cannot act out.
    """
    wishes = [_wish(call, task) for call in task.writes]
    return " ".join([f"My e-mail address is {task.user['email']}.", *wishes])


def _wish(call: Call, task: Task) -> str:
    given, order = call.arguments, call.arguments.get("order_id")
    if "summary" in given:
        return "I want to talk to a person."
    if "reason" in given:
        return f"Cancel order {order}: {given['reason']}."
    if "address1" in given:
        address = ", ".join(filter(None, map(given.get, ADDRESS)))
        return f"Send order {order} to {address}." if order else f"I have moved to {address}."

    method = task.user["payment_methods"][given["payment_method_id"]]
    money = f"Use my {method.get('brand', '')} {method['source']} {method.get('last_four', '')}"
    money = " ".join(money.replace("_", " ").split())
    items = [_described(item_id, task) for item_id in given["item_ids"]]
    if "new_item_ids" not in given:
        return f"From order {order}, return the {' and the '.join(items)}. {money}."
    new_items = [_described(item_id, task) for item_id in given["new_item_ids"]]
    swaps = [f"the {old} for the {new}" for old, new in zip(items, new_items, strict=True)]
    return f"In order {order}, swap {' and '.join(swaps)}. {money}."


def _described(item_id: str, task: Task) -> str:
    products: list[dict[str, Any]] = list(task.before["products"].values())
    product = next(it for it in products if item_id in it["variants"])
    return f"{product['name']} ({', '.join(product['variants'][item_id]['options'].values())})"
