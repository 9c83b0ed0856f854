"""What to do when something that a test needs is missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def unavailable(reason):
    """Skip on a developer's machine, but fail in CI, where everything must be installed."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def public_data(name):
    """A public data set. These are not part of the project, so a missing one only skips."""
    path = Path(os.environ.get("CUEGRAPH_PUBLIC_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"set CUEGRAPH_PUBLIC_DATA to a folder that holds {name}")
    return path
