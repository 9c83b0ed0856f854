"""What can be done to an order before it ships."""

from typing import Annotated, Literal

from cuegraph import Ask, Context, Needs, Plugin, Result
from examples.retail.desk import Customer, order, require_status
from examples.retail.records import Address, Order, PaymentMethod, User, listed, total
from examples.retail.store import require_funds

pending = Plugin("pending")


@pending.tool(exclude=True, title="Check the order")
async def pending_order(order: Annotated[Order, Needs(order)]) -> Order:
    """It runs before the confirmation, and again at the yes."""
    require_status(order, "pending")
    return order


PendingOrder = Annotated[Order, Needs(pending_order)]
Reason = Literal["no longer needed", "ordered by mistake"]


def refund_notice(user: User, order: Order) -> str:
    method = user.payment_methods[order.paid_with]
    return f"${total(order.items):,.2f} goes back to your {method} {method.refund_time}."


@pending.tool(
    writes=True,
    title="Cancel an order",
    confirm=lambda user, order, reason: (
        f"Cancel order {order.order_id} ({reason}):\n{listed(order.items)}\n\n"
        f"{refund_notice(user, order)} Shall I go ahead?"
    ),
)
async def cancel_order(
    user: Customer,
    order: PendingOrder,
    reason: Annotated[Reason, Ask("Why would you like to cancel it?")],
    ctx: Context,
) -> Result:
    """Cancel a whole pending order."""
    refund = (order.paid_with, -total(order.items))
    ctx.services.update(order, [refund], status="cancelled", cancel_reason=reason)
    return Result.answer(f"The order is cancelled. {refund_notice(user, order)}")


@pending.tool(
    writes=True,
    title="Change an order's address",
    confirm=lambda order, address: (
        f"Order {order.order_id} will go to {address}. Shall I go ahead?"
    ),
)
async def change_order_address(order: PendingOrder, address: Address, ctx: Context) -> Result:
    """Send a pending order to another address."""
    ctx.services.update(order, address=address)
    return Result.answer("The order's address is changed.")


def other_methods(user: User, order: Order) -> dict[str, str]:
    return {str(it): it.id for it in user.payment_methods.values() if it.id != order.paid_with}


@pending.tool(exclude=True, title="Check the payment method")
async def new_method(
    user: Customer,
    order: PendingOrder,
    payment_method_id: Annotated[str, Ask("How would you like to pay?", options=other_methods)],
) -> PaymentMethod:
    method = user.payment_methods[payment_method_id]
    require_funds(method, total(order.items))
    return method


@pending.tool(
    writes=True,
    title="Change an order's payment method",
    confirm=lambda user, order, method: (
        f"Order {order.order_id} will be charged to your {method}. "
        f"{refund_notice(user, order)} Shall I go ahead?"
    ),
)
async def change_payment(
    user: Customer,
    order: PendingOrder,
    method: Annotated[PaymentMethod, Needs(new_method)],
    ctx: Context,
) -> Result:
    """Pay for a pending order in another way."""
    amount = total(order.items)
    ctx.services.update(order, [(method.id, amount), (order.paid_with, -amount)])
    return Result.answer(f"The order is charged to the {method}. {refund_notice(user, order)}")
