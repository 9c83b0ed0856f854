"""Builds this checkout and installs it elsewhere. uv's cache makes that quick."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.requirements import unavailable

ROOT = Path(__file__).parents[2]


def environment(**variables):
    """Without the developer's settings, which a module's fixture would otherwise see."""
    theirs = ("CUEGRAPH_", "OPENAI_", "NEO4J_", "LANGSMITH_", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return {**kept, "UV_SYSTEM_CERTS": "1", **variables}


def run(*command, cwd=None, **variables):
    """The output of a command that cannot see the checkout."""
    env = environment(**variables)
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    program = shutil.which("uv", path=ROOT / ".tools/bin") or shutil.which("uv")
    return run(program or unavailable("uv is not installed"), "--quiet", *arguments)


def copy_of_checkout(folder):
    """Building in place would leave files in the checkout, and pick up stale ones."""
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def new_environment(folder, *requirements):
    """The folder of its programs."""
    uv("venv", "--no-project", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, *requirements)
    return folder / ("Scripts" if os.name == "nt" else "bin")
