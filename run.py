"""Sets cuegraph up in this folder, with nothing but Python, and runs it.

    python3 run.py demo [FLAGS]    chat with the demo, on the local model
    python3 run.py studio [FLAGS]  serve the demo's graphs to LangGraph Studio
    python3 run.py test [FLAGS]    run the tests
    python3 run.py check           run the linters and the type checker
    python3 run.py setup           only install everything

uv goes into .tools/, and the packages into .venv/. Nothing needs root.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
TOOLS, VENV = ROOT / ".tools", ROOT / ".venv"
BIN = "Scripts" if os.name == "nt" else "bin"
UV = "uv>=0.14,<1"
STANDALONE_PIP = "https://bootstrap.pypa.io/pip/pip.pyz"

EVERYTHING = "--all-extras --group dev --group benchmarks"
NEEDS = {
    "demo": "--extra local",
    "studio": "--extra local --group studio",
    "test": EVERYTHING,
    "check": EVERYTHING,
    "setup": EVERYTHING,
}
CHECKS = ["ruff check", "ruff format --check", "mypy", "mypy run.py", "lint-imports"]


def main(command: str = "", *flags: str) -> None:
    if command not in NEEDS:
        print(__doc__)
        sys.exit(0 if command in ("", "-h", "--help") else 2)
    # uv compiles nothing as it installs, so with this set every start would be slow.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install(NEEDS[command].split())
    if command == "demo":
        become("cuegraph", "chat", "--demo", *flags)
    os.chdir(ROOT)
    if command == "studio":
        become("langgraph", "dev", *flags)
    if command == "test":
        become("pytest", *flags)
    if command == "check":
        failed = [check for check in CHECKS if subprocess.call(installed(*check.split()))]
        sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
    print(f"Ready. Try: {VENV / BIN / 'cuegraph'} --help")


def install(selection: list[str]) -> None:
    """Once all is there, this takes a moment and needs no network."""
    uv = shutil.which("uv", path=TOOLS / "bin") or install_uv()
    os.environ["PATH"] = os.pathsep.join(
        [str(VENV / BIN), str(Path(uv).parent), os.environ["PATH"]]
    )
    os.environ.setdefault("UV_SYSTEM_CERTS", "1")  # as a company's proxy needs
    if "PIP_INDEX_URL" in os.environ:
        os.environ.setdefault("UV_DEFAULT_INDEX", os.environ["PIP_INDEX_URL"])
    python = (ROOT / ".python-version").read_text().strip()  # uv finds it, or downloads it
    if not has_venv(python):
        run(uv, "venv", "--quiet", "--clear", "--seed", "--python", python, VENV)
    # Not `uv sync`, which would first resolve every extra, and download Spark to do so.
    run(uv, "pip", "install", "--python", VENV, "-e", ".", "-r", "pyproject.toml", *selection)


def has_venv(python: str) -> bool:
    if not shutil.which("python", path=VENV / BIN):
        return False
    return f"version_info = {python}" in (VENV / "pyvenv.cfg").read_text()


def install_uv() -> str:
    print(f"Installing uv into {TOOLS}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--upgrade", "--disable-pip-version-check", "--only-binary=uv"]
        os.environ.update(PIP_ROOT_USER_ACTION="ignore", PIP_REQUIRE_VIRTUALENV="no")
        run(*pip(Path(scratch)), "install", *options, "--target", TOOLS, UV)
    return shutil.which("uv", path=TOOLS / "bin") or sys.exit(f"pip left no uv in {TOOLS}.")


def pip(scratch: Path) -> list[str | Path]:
    """A command that runs pip, which Debian and Ubuntu leave out of their Python."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if subprocess.run([sys.executable, "-m", "venv", scratch], capture_output=True).returncode == 0:
        return [scratch / BIN / "python", "-m", "pip"]
    try:
        with urllib.request.urlopen(STANDALONE_PIP, timeout=60) as download:
            (scratch / "pip.pyz").write_bytes(download.read())
    except OSError as error:
        sys.exit(f"This Python has no pip, and downloading it failed ({error}). Install pip first.")
    return [sys.executable, scratch / "pip.pyz"]


def run(*command: str | Path) -> None:
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL):
        sys.exit(f"Set-up failed at: {' '.join(map(str, command))}")


def installed(program: str, *arguments: str) -> list[str]:
    return [str(VENV / BIN / program), *arguments]


def become(program: str, *arguments: str) -> NoReturn:
    """Hand over the terminal, so that Ctrl-C reaches the program alone."""
    command = installed(program, *arguments)
    if os.name == "nt":  # where exec would give the terminal back to the shell
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
