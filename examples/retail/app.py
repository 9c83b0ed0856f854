"""The assistant, for `cuegraph chat --app examples.retail.app`."""

import os

from cuegraph import Assistant
from examples.retail import PLUGINS, Store
from examples.retail.store import SAMPLE

store = Store(
    os.environ.get("RETAIL_DATABASE", SAMPLE),
    approval_above=float(os.environ.get("RETAIL_APPROVAL_ABOVE", 500)),
)
assistant = Assistant(PLUGINS, services=store)
