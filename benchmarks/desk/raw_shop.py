"""The tools that τ²-bench's retail tasks call, as plain functions that know nothing of cuegraph.

They share no code with the example, so the database that they leave is a check on it.
"""

from typing import Any, Literal

from cuegraph import Plugin, ToolError

Record = dict[str, Any]

WRITES = ("cancel_", "exchange_", "modify_", "return_", "transfer_")


def as_plugin(shop: RawShop, policy: str) -> Plugin:
    """All the wiring that there is: the policy, and which tools write."""
    plugin = Plugin("shop", instructions=policy)
    for name in vars(RawShop):
        if not name.startswith("_"):
            plugin.add(getattr(shop, name), writes=name.startswith(WRITES))
    return plugin


class RawShop:
    def __init__(self, database: Record) -> None:
        self.database = database

    def find_user_id_by_email(self, email: str) -> str:
        """Find a user's id by their e-mail address."""
        users = self.database["users"].items()
        return _first([key for key, user in users if user["email"].lower() == email.lower()])

    def find_user_id_by_name_zip(self, first_name: str, last_name: str, zip: str) -> str:
        """Find a user's id by their name and ZIP code."""
        wanted = ({"first_name": first_name, "last_name": last_name}, zip)
        users = self.database["users"].items()
        return _first([key for key, it in users if (it["name"], it["address"]["zip"]) == wanted])

    def get_user_details(self, user_id: str) -> Record:
        """A user's profile, payment methods and order ids."""
        return self._get("users", user_id)

    def get_order_details(self, order_id: str) -> Record:
        """An order's status, items, address and payments."""
        return self._get("orders", order_id)

    def get_product_details(self, product_id: str) -> Record:
        """A product's variants."""
        return self._get("products", product_id)

    def list_all_product_types(self) -> dict[str, str]:
        """Each product's name and id."""
        return {product["name"]: key for key, product in self.database["products"].items()}

    def cancel_pending_order(
        self, order_id: str, reason: Literal["no longer needed", "ordered by mistake"]
    ) -> Record:
        """Cancel a pending order, and refund it."""
        order = self._order(order_id, "pending")
        for payment in list(order["payment_history"]):
            self._charge(order, payment["payment_method_id"], -payment["amount"])
        order.update(status="cancelled", cancel_reason=reason)
        return order

    def return_delivered_order_items(
        self, order_id: str, item_ids: list[str], payment_method_id: str
    ) -> Record:
        """Request the return of a delivered order's items."""
        order = self._order(order_id, "delivered")
        original = order["payment_history"][0]["payment_method_id"]
        if payment_method_id != original and "balance" not in self._method(
            order, payment_method_id
        ):
            raise ToolError("A refund goes to the original payment method or to a gift card.")
        _items(order, item_ids)
        order.update(
            status="return requested",
            return_items=sorted(item_ids),
            return_payment_method_id=payment_method_id,
        )
        return order

    def exchange_delivered_order_items(
        self, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
    ) -> Record:
        """Request the exchange of a delivered order's items for other variants."""
        order = self._order(order_id, "delivered")
        _, difference = self._swaps(order, item_ids, new_item_ids, payment_method_id)
        order.update(
            status="exchange requested",
            exchange_items=sorted(item_ids),
            exchange_new_items=sorted(new_item_ids),
            exchange_payment_method_id=payment_method_id,
            exchange_price_difference=difference,
        )
        return order

    def modify_pending_order_items(
        self, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
    ) -> Record:
        """Replace a pending order's items with other variants."""
        order = self._order(order_id, "pending")
        swaps, difference = self._swaps(order, item_ids, new_item_ids, payment_method_id)
        self._charge(order, payment_method_id, difference)
        for item, variant in swaps:
            item.update({key: variant[key] for key in ("item_id", "price", "options")})
        order["status"] = "pending (item modified)"
        return order

    def modify_pending_order_address(
        self,
        order_id: str,
        address1: str,
        address2: str,
        city: str,
        state: str,
        country: str,
        zip: str,
    ) -> Record:
        """Change a pending order's shipping address."""
        order = self._order(order_id, "pending")
        order["address"].update(
            address1=address1, address2=address2, city=city, state=state, country=country, zip=zip
        )
        return order

    def modify_user_address(
        self,
        user_id: str,
        address1: str,
        address2: str,
        city: str,
        state: str,
        country: str,
        zip: str,
    ) -> Record:
        """Change a user's default address."""
        user = self._get("users", user_id)
        user["address"].update(
            address1=address1, address2=address2, city=city, state=state, country=country, zip=zip
        )
        return user

    def transfer_to_human_agents(self, summary: str) -> str:
        """Pass the user to a person."""
        return "Transferred."

    def _get(self, table: str, key: str) -> Record:
        if key not in self.database[table]:
            raise ToolError(f"{key} is not among the {table}.")
        record: Record = self.database[table][key]
        return record

    def _order(self, order_id: str, status: str) -> Record:
        if (order := self._get("orders", order_id))["status"] != status:
            raise ToolError(f"The order is not {status}.")
        return order

    def _method(self, order: Record, method_id: str) -> Record:
        methods: dict[str, Record] = self._get("users", order["user_id"])["payment_methods"]
        if method_id not in methods:
            raise ToolError("The user has no such payment method.")
        return methods[method_id]

    def _charge(self, order: Record, method_id: str, amount: float) -> None:
        if "balance" in (method := self._method(order, method_id)):
            method["balance"] = round(method["balance"] - amount, 2)
        kind = "payment" if amount > 0 else "refund"
        order["payment_history"].append(
            {"transaction_type": kind, "amount": abs(amount), "payment_method_id": method_id}
        )

    def _swaps(
        self, order: Record, item_ids: list[str], new_item_ids: list[str], method_id: str
    ) -> tuple[list[tuple[Record, Record]], float]:
        """Each item with its replacement, and the difference in price."""
        swaps = []
        for item, new_id in zip(_items(order, item_ids), new_item_ids, strict=True):
            variant = self._get("products", item["product_id"])["variants"].get(new_id)
            if not (variant and variant["available"]):
                raise ToolError(f"{new_id} is not an available variant of that product.")
            swaps.append((item, variant))
        difference = round(sum(new["price"] - old["price"] for old, new in swaps), 2)
        if self._method(order, method_id).get("balance", difference) < difference:
            raise ToolError("The gift card does not cover the difference.")
        return swaps, difference


def _first(user_ids: list[str]) -> str:
    if not user_ids:
        raise ToolError("There is no such user.")
    return user_ids[0]


def _items(order: Record, item_ids: list[str]) -> list[Record]:
    left = list(order["items"])
    try:
        return [left.pop([it["item_id"] for it in left].index(item_id)) for item_id in item_ids]
    except ValueError:
        raise ToolError("The order lacks one of those items.") from None
