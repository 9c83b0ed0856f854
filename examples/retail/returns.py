"""Returns. A manager approves the large ones."""

from typing import Annotated

from cuegraph import Ask, Context, Needs, Plugin, Result
from examples.retail.desk import Customer, ItemIds, items_of, order, require_status
from examples.retail.records import Item, Order, User, listed, total

returns = Plugin("returns")


@returns.tool(exclude=True, title="Check the items")
async def returnable(order: Annotated[Order, Needs(order)], item_ids: ItemIds) -> list[Item]:
    require_status(order, "delivered")
    return items_of(order, item_ids)


def refund_methods(user: User, order: Order) -> dict[str, str]:
    """Money goes back the way it came, or to a gift card."""
    methods = user.payment_methods.values()
    return {
        str(it): it.id for it in methods if it.id == order.paid_with or it.source == "gift_card"
    }


@returns.tool(
    writes=True,
    title="Return items",
    confirm=lambda user, order, items, payment_method_id: (
        f"Return from order {order.order_id}:\n{listed(items)}\n\n${total(items):,.2f} goes back "
        f"to your {user.payment_methods[payment_method_id]}. Shall I go ahead?"
    ),
    approver=lambda items, ctx: "manager" if total(items) > ctx.services.approval_above else None,
)
async def return_items(
    user: Customer,
    order: Annotated[Order, Needs(order)],
    items: Annotated[list[Item], Needs(returnable)],
    payment_method_id: Annotated[str, Ask("Where should the refund go?", options=refund_methods)],
    ctx: Context,
) -> Result:
    """Return items of a delivered order for a refund."""
    ctx.services.update(
        order,
        status="return requested",
        return_items=sorted(item.item_id for item in items),
        return_payment_method_id=payment_method_id,
    )
    return Result.answer(
        "The return is requested. An e-mail will say how to send the items back.",
        data={"return": {"order": order.order_id, "refund": total(items)}},
    )
