"""Swapping items for other variants: in place before the order ships, as an exchange after."""

from typing import Annotated

from pydantic import BaseModel

from cuegraph import Ask, Context, Needs, Plugin, Result, ToolError
from examples.retail.desk import Customer, ItemIds, items_of, order, require_status
from examples.retail.records import Item, Order, PaymentMethod, User, named, total
from examples.retail.store import database, require_funds

swaps = Plugin("swaps")


class Swap(BaseModel):
    old: list[Item]
    new: list[Item]

    @property
    def difference(self) -> float:
        return round(total(self.new) - total(self.old), 2)


@swaps.tool(exclude=True, title="Check the items")
async def swappable(
    order: Annotated[Order, Needs(order)],
    item_ids: ItemIds,
    new_item_ids: Annotated[list[str], Ask("What would you like instead?")],
    ctx: Context,
) -> Swap:
    require_status(order, "pending", "delivered")
    if len(item_ids) != len(new_item_ids):
        raise ToolError("each item needs exactly one replacement.")
    swap = Swap(old=items_of(order, item_ids), new=[])
    for item, new_id in zip(swap.old, new_item_ids, strict=True):
        variants = database(ctx).products[item.product_id].variants
        others = [it for it in variants.values() if it.item_id != item.item_id]
        as_items = [item.model_copy(update=it.model_dump(exclude={"available"})) for it in others]
        if (new := named(as_items, new_id)) is None:
            raise ToolError(f"the {item.name} can be swapped only for another variant of it.")
        if not variants[new.item_id].available:
            raise ToolError(f"that {item.name} is out of stock.")
        swap.new.append(new)
    return swap


def own_methods(user: User) -> dict[str, str]:
    return {str(method): method.id for method in user.payment_methods.values()}


@swaps.tool(exclude=True, title="Check the payment method")
async def settling_method(
    user: Customer,
    swap: Annotated[Swap, Needs(swappable)],
    payment_method_id: Annotated[str, Ask("How shall we settle the difference?", own_methods)],
) -> PaymentMethod:
    method = user.payment_methods[payment_method_id]
    require_funds(method, swap.difference)
    return method


def confirmation(order: Order, swap: Swap, method: PaymentMethod) -> str:
    lines = "\n".join(f"- {old} → {new}" for old, new in zip(swap.old, swap.new, strict=True))
    direction = "is charged to" if swap.difference > 0 else "goes back to"
    return (
        f"Swap in order {order.order_id}:\n{lines}\n\n"
        f"${abs(swap.difference):,.2f} {direction} your {method}. After this, the order cannot "
        "be changed or cancelled. If these are all the items, shall I go ahead?"
    )


@swaps.tool(writes=True, title="Swap items", confirm=confirmation)
async def swap_items(
    order: Annotated[Order, Needs(order)],
    swap: Annotated[Swap, Needs(swappable)],
    method: Annotated[PaymentMethod, Needs(settling_method)],
    ctx: Context,
) -> Result:
    """Exchange items of a pending or delivered order for other variants. Do it last, and once."""
    if order.status == "delivered":
        ctx.services.update(
            order,
            status="exchange requested",
            exchange_items=sorted(item.item_id for item in swap.old),
            exchange_new_items=sorted(item.item_id for item in swap.new),
            exchange_payment_method_id=method.id,
            exchange_price_difference=swap.difference,
        )
        return Result.answer(
            "The exchange is requested. An e-mail will say how to send the items back."
        )

    items = list(order.items)
    places = [item.item_id for item in items]
    for old, new in zip(swap.old, swap.new, strict=True):
        place = places.index(old.item_id)
        items[place], places[place] = new, ""
    charge = (method.id, swap.difference)
    ctx.services.update(order, [charge], status="pending (item modified)", items=items)
    return Result.answer("The items are swapped.")
