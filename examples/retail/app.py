"""The assistant, for `cuegraph chat --app examples.retail.app:make_assistant`."""

import os
from typing import Any

from cuegraph import Assistant
from examples.retail import PLUGINS, Store
from examples.retail.store import SAMPLE


def make_assistant(**options: Any) -> Assistant:
    store = Store(
        os.environ.get("RETAIL_DATABASE", SAMPLE),
        approval_above=float(os.environ.get("RETAIL_APPROVAL_ABOVE", 500)),
    )
    return Assistant(PLUGINS, services=store, **options)
