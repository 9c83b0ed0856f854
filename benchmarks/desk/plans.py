"""The calls that a strong model makes for a task, stage by stage, on each of the two desks."""

from benchmarks.desk.scripted import Call
from benchmarks.desk.tasks import Task

Plan = list[list[Call]]  # a stage's calls are made as soon as the request holds their values

IN_THE_EXAMPLE = {
    "cancel_pending_order": "cancel_order",
    "exchange_delivered_order_items": "swap_items",
    "modify_pending_order_address": "change_order_address",
    "modify_pending_order_items": "swap_items",
    "modify_user_address": "change_default_address",
    "return_delivered_order_items": "return_items",
    "transfer_to_human_agents": "hand_over",
    "find_user_id_by_email": "account",
    "find_user_id_by_name_zip": "account",
}


def on_raw_tools(task: Task, *, together: bool) -> Plan:
    orders = task.orders_to_read
    ordered = {it["product_id"] for key in orders for it in task.before["orders"][key]["items"]}
    products = [product["product_id"] for product in task.products_to_read]
    reads = [
        Call("get_user_details", {"user_id": task.user["user_id"]}),
        *(Call("get_order_details", {"order_id": key}) for key in orders),
        *([] if ordered.issuperset(products) else [Call("list_all_product_types", {})]),
        *(Call("get_product_details", {"product_id": key}) for key in products),
    ]
    return [*([call] for call in task.sign_ins), reads, *_staged(task.writes, together)]


def on_the_example(task: Task, *, together: bool) -> Plan:
    """Each tool takes the sign-in's fields, so the reads need not wait for a lone sign-in."""
    orders = [] if task.names_its_addresses else task.user["orders"]  # `account` has the items
    tries = [[_translated(call)] for call in task.sign_ins]
    reads = [
        *(tries.pop() if len(tries) == 1 else ()),
        *(Call("order", {"order_id": key}) for key in orders),
        *(Call("variants", {"product_name": it["name"]}) for it in task.products_to_read),
    ]
    return [*tries, reads, *_staged([_translated(call) for call in task.writes], together)]


def _staged(writes: list[Call], together: bool) -> Plan:
    return [writes] if together else [[call] for call in writes]


def _translated(call: Call) -> Call:
    given = {name: value for name, value in call.arguments.items() if name != "user_id"}
    if "first_name" in given:
        name = f"{given['first_name']} {given['last_name']}"
        given = {"full_name": name, "home_zip": given["zip"]}
    return Call(IN_THE_EXAMPLE[call.tool], given)
