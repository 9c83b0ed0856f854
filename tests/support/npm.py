"""JavaScript packages that tests use, fetched once and cached."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from support.requirements import unavailable

PACKAGES = ("@ag-ui/client@^1.0.5", "axe-core@^4.14.1")


@cache
def node_modules():
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cuegraph"
    folder = home / f"npm-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:8]}"
    if not (shutil.which("npm") and shutil.which("node")):
        unavailable("Node.js and npm are not on the PATH")
    if not folder.exists():
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as work:
            options = ["--prefix", f"{work}/new", "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run(["npm", "install", *options, *PACKAGES], capture_output=True)
            if done.returncode:
                unavailable(f"npm could not fetch {PACKAGES}: {done.stderr.decode()[-300:]}")
            with suppress(OSError):  # another test run was quicker
                Path(work, "new").rename(folder)
    return folder / "node_modules"
