"""The shop's records, and how a customer reads them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict

from cuegraph import Ask


class Name(BaseModel):
    first_name: str
    last_name: str

    def __str__(self) -> str:
        return f"{self.first_name} {self.last_name}"


class Address(BaseModel):
    address1: Annotated[str, Ask("What is the street address?")]
    address2: str = ""
    city: str
    state: str
    zip: Annotated[str, Ask("What is the new ZIP code?")]
    country: str = "USA"

    def __str__(self) -> str:
        return ", ".join(filter(None, self.model_dump().values()))


class PaymentMethod(BaseModel):
    id: str
    source: Literal["credit_card", "gift_card", "paypal"]
    brand: str | None = None
    last_four: str | None = None
    balance: float | None = None  # only a gift card has one

    def __str__(self) -> str:
        if self.source == "credit_card":
            return f"{self.brand} card ending in {self.last_four}"
        return "PayPal account" if self.source == "paypal" else f"gift card {self.id[-4:]}"

    @property
    def refund_time(self) -> str:
        return "at once" if self.source == "gift_card" else "in 5 to 7 business days"


class User(BaseModel):
    user_id: str
    name: Name
    email: str
    address: Address
    payment_methods: dict[str, PaymentMethod]
    orders: list[str]


class Variant(BaseModel):
    item_id: str
    options: dict[str, str]
    price: float
    available: bool


class Product(BaseModel):
    product_id: str
    name: str
    variants: dict[str, Variant]


class Item(BaseModel):
    name: str
    product_id: str
    item_id: str
    price: float
    options: dict[str, str]

    @property
    def label(self) -> str:
        return f"{self.name} ({', '.join(self.options.values())})"

    def __str__(self) -> str:
        return f"{self.label}, ${self.price:,.2f}"


class Payment(BaseModel):
    transaction_type: Literal["payment", "refund"]
    amount: float
    payment_method_id: str


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")  # parcels, and a return's or an exchange's details

    order_id: str
    user_id: str
    status: str
    address: Address
    items: list[Item]
    payment_history: list[Payment]

    @property
    def paid_with(self) -> str:
        payments = [it for it in self.payment_history if it.transaction_type == "payment"]
        return payments[-1].payment_method_id


class Database(BaseModel):
    users: dict[str, User]
    products: dict[str, Product]
    orders: dict[str, Order]


def named(items: list[Item], text: str) -> Item | None:
    """The item with this id or name. A name that fits two different ones names neither."""
    wanted = text.casefold()
    found = [it for it in items if wanted in (it.item_id, it.name.casefold(), it.label.casefold())]
    return found[0] if len({it.item_id for it in found}) == 1 else None


def total(items: list[Item]) -> float:
    return round(sum(item.price for item in items), 2)


def listed(items: list[Item]) -> str:
    return "\n".join(f"- {item}" for item in items)
