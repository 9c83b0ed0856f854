"""A shop's support desk, whose policy is enforced in code."""

from examples.retail.desk import desk
from examples.retail.pending import pending
from examples.retail.returns import returns
from examples.retail.store import Store
from examples.retail.swaps import swaps

__all__ = ["PLUGINS", "Store"]

PLUGINS = [desk, pending, returns, swaps]
