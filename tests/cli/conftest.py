import json
import sys
from dataclasses import dataclass

import pytest

from cuegraph.cli import main
from support.openai_server import OpenAiServer

APP = '''
import time
from contextlib import asynccontextmanager
from cuegraph import Assistant, Context, Plugin, Result

plugin = Plugin("harbour", domain="harbour")

@plugin.tool
def tide(port: str) -> Result:
    """When the tide is high."""
    return Result.answer(f"High tide in {port} is at noon.")

@plugin.tool
def dredge(ctx: Context) -> None:
    """Takes for ever."""
    while not ctx.cancelled:
        ctx.progress("digging\\x1b]0;title\\x07")
        time.sleep(0.05)

@plugin.tool
def sink() -> None:
    """Fails."""
    raise KeyError("hull")

@plugin.tool
def harbour_master() -> Result:
    """The user wants a person."""
    return Result.handover("They want a person.")

@plugin.tool
def berth(number: int = 0) -> Result:
    """The user wants a berth."""
    return Result.answer("Booked.") if number else Result.ask("number", "Which?", ["2", "1"])

@plugin.tool(writes=True)
def leave() -> Result:
    """The user gives up their berth."""
    return Result.answer("Fair winds.")

plugins = [plugin]
assistant = Assistant(plugins)
number = 7

def make(**options: OnlyForTypeCheckers):
    return Assistant(plugins, **options)

async def make_later(**options):
    return Assistant(plugins, **options)

@asynccontextmanager
async def opened(**options):
    async with Assistant(plugins, **options) as made:
        yield made

@asynccontextmanager
async def opened_plugins():
    yield plugins
'''


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the module `harbour` and the folder `docs` in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "harbour.py").write_text(APP)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/mooring.md").write_text(
        "# Mooring\n\nMooring a yacht costs 12 euros a night."
    )
    (tmp_path / "docs/fuel.md").write_text("# Fuel\n\nThe diesel pump opens at six.")
    yield tmp_path
    sys.modules.pop("harbour", None)


@pytest.fixture
def model(monkeypatch):
    with OpenAiServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def cuegraph(capsys):
    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        return Run(status, *capsys.readouterr())

    return run
