"""The shop's back end. It reads a JSON file, and keeps its changes in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cuegraph import Context, ToolError
from examples.retail.records import Database, Order, Payment, PaymentMethod

SAMPLE = Path(__file__).with_name("sample.json")


class Store:
    """A manager must approve a return that is worth more than `approval_above`."""

    def __init__(self, path: str | Path = SAMPLE, *, approval_above: float = 500) -> None:
        self.database = Database.model_validate_json(Path(path).read_bytes())
        self.approval_above = approval_above

    def update(
        self, order: Order, charges: Sequence[tuple[str, float]] = (), **changes: Any
    ) -> None:
        """Change the order and charge each payment method, or do nothing. Below 0 is a refund."""
        if self.database.orders[order.order_id] != order:  # another conversation came first
            raise ToolError("the order has just been changed.")
        methods = self.database.users[order.user_id].payment_methods
        for method_id, amount in charges:
            require_funds(methods[method_id], amount)

        history = list(order.payment_history)
        for method_id, amount in charges:
            if (balance := methods[method_id].balance) is not None:
                methods[method_id].balance = round(balance - amount, 2)
            history.append(
                Payment(
                    transaction_type="payment" if amount > 0 else "refund",
                    amount=abs(amount),
                    payment_method_id=method_id,
                )
            )
        changes["payment_history"] = history
        self.database.orders[order.order_id] = order.model_copy(update=changes)


def database(ctx: Context) -> Database:
    store: Store = ctx.services
    return store.database


def require_funds(method: PaymentMethod, amount: float) -> None:
    if method.balance is not None and method.balance < amount:
        raise ToolError(f"your {method} holds ${method.balance:,.2f}, less than ${amount:,.2f}.")
