"""Who the customer is, and what they may see."""

from typing import Annotated, Any

from pydantic import Field

from cuegraph import Ask, Context, GuardedCall, Inferred, Needs, Plugin, Result, ToolError
from examples.retail.records import Address, Item, Order, User, named
from examples.retail.store import database

# The rules are in the tools, so the model needs to know only how to find its way.
desk = Plugin(
    "desk",
    instructions="You work at a shop's support desk. Start with `account`. Item ids come from "
    "`account` and `variants`: never ask the customer for one. Put all the items of one order into "
    "one call. When a tool refuses, say why. Give no opinions.",
)


@desk.tool(remember=True, exclude=True, title="Sign in")
async def sign_in(
    ctx: Context, email: str = "", full_name: str = "", home_zip: str = ""
) -> str | Result:
    """The customer's id. It is remembered, so a conversation serves one customer."""
    users = database(ctx).users.values()
    if full_name and home_zip:
        named = [user for user in users if str(user.name).casefold() == full_name.casefold()]
        found = [user for user in named if user.address.zip == home_zip]
    elif email:
        found = [user for user in users if user.email.casefold() == email.casefold()]
    elif full_name:
        return Result.ask("home_zip", "What is your ZIP code?")
    else:
        return Result.ask("email", "What is your e-mail address? Or give your name and ZIP code.")
    if len(found) != 1:
        raise ToolError("I cannot find an account with those details.")
    ctx.state["customer"] = found[0].user_id
    return found[0].user_id


@desk.tool(exclude=True, title="Find your account")
async def customer(user_id: Annotated[str, Needs(sign_in)], ctx: Context) -> User:
    """The signed-in customer as they are now: an address or a balance may have changed."""
    return database(ctx).users[user_id]


Customer = Annotated[User, Needs(customer)]
ItemIds = Annotated[list[str], Field(min_length=1), Ask("Which items?")]


@desk.guard
async def own_orders_only(call: GuardedCall, ctx: Context) -> None:
    """Another's order gets the same answer as one that does not exist."""
    if "order_id" in call.arguments:
        number = call.arguments["order_id"].removeprefix("#").upper()
        found = database(ctx).orders.get(f"#{number}")
        if found is None or found.user_id != ctx.state.get("customer"):
            raise ToolError("there is no such order on your account.")


@desk.tool(title="Show your account")
async def account(user: Customer, ctx: Context) -> dict[str, Any]:
    """The customer's address, payment methods, and orders with their items."""
    orders = [database(ctx).orders[order_id] for order_id in user.orders]
    return user.model_dump(include={"name", "email", "address"}) | {
        "payment_methods": [
            method.model_dump(exclude_none=True) for method in user.payment_methods.values()
        ],
        "orders": {
            it.order_id: {
                "status": it.status,
                "paid_with": it.paid_with,
                "items": [f"{item.item_id}: {item}" for item in it.items],
            }
            for it in orders
        },
    }


@desk.tool(title="Show an order")
async def order(
    user: Customer,
    order_id: Annotated[str, Ask("Which order?", options=lambda user: user.orders)],
    ctx: Context,
) -> Order:
    """An order's address, payments and tracking."""
    return database(ctx).orders[order_id]


@desk.tool(title="Show a product")
async def variants(user: Customer, product_name: str, ctx: Context) -> list[dict[str, Any]] | str:
    """A product's variants that are in stock, with their prices."""
    products = {it.name.casefold(): it for it in database(ctx).products.values()}
    if (product := products.get(product_name.casefold())) is None:
        raise ToolError(f"we sell only these: {', '.join(products)}.")
    in_stock = [it for it in product.variants.values() if it.available]
    rows = [{"item_id": it.item_id, "price": it.price, **it.options} for it in in_stock]
    return rows or "It is sold out."


@desk.tool(
    writes=True,
    title="Change your default address",
    confirm=lambda address: f"Your default address will be {address}. Shall I go ahead?",
)
async def change_default_address(user: Customer, address: Address, ctx: Context) -> Result:
    """Change the account's address. Existing orders keep theirs."""
    database(ctx).users[user.user_id].address = address
    return Result.answer("The default address is changed.")


@desk.tool(title="Hand over to a person")
async def hand_over(summary: Annotated[str, Inferred]) -> Result:
    """Pass the customer to a person, only if no other tool can help."""
    return Result.handover(summary)


def require_status(order: Order, *allowed: str) -> None:
    if order.status not in allowed:
        raise ToolError(
            f"order {order.order_id} must be {' or '.join(allowed)} for that, "
            f"and its status is “{order.status}”."
        )


def items_of(order: Order, item_ids: list[str]) -> list[Item]:
    """An item may be named as often as it was ordered."""
    left, picked = list(order.items), []
    for item_id in item_ids:
        if (item := named(left, item_id)) is None:
            held = "; ".join(f"{it.item_id}: {it.label}" for it in order.items)
            raise ToolError(f"order {order.order_id} holds only the items {held}.")
        left.remove(item)
        picked.append(item)
    return picked
