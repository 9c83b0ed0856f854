"""The package as a user gets it: installed outside the checkout, with no extras."""

import json
import subprocess
import zipfile

import pytest

from cuegraph.testing import call
from support.installs import ROOT, copy_of_checkout, new_environment, run, uv
from support.openai_server import OpenAiServer

PLUGIN_PROJECT = """
[project]
name = "tides"
version = "1"
[project.entry-points."cuegraph.plugins"]
tides = "tides:plugin"
"""
PLUGIN = '''
from cuegraph import Plugin, Result

plugin = Plugin("tides")

@plugin.tool
def high_tide(port: str) -> Result:
    """When the tide is high."""
    return Result.answer(f"High tide in {port} is at noon.")
'''


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = copy_of_checkout(tmp_path_factory.mktemp("source"))
    uv("build", source)  # by way of the source distribution, so that is checked too
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return new_environment(tmp_path_factory.mktemp("wheel") / "venv", wheel)


@pytest.fixture
def from_git(tmp_path_factory):
    source = copy_of_checkout(tmp_path_factory.mktemp("repository"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "All", cwd=source)
    return new_environment(tmp_path_factory.mktemp("git") / "venv", f"git+{source.as_uri()}")


def ask(programs, folder, message, routed, *flags):
    # With -m, the working folder comes first on the path, as it does for a host's own script.
    command = [programs / "python", "-m", "cuegraph", "ask", message, "--json", *flags]
    with OpenAiServer([routed]) as server:
        return json.loads(run(*command, cwd=folder, OPENAI_BASE_URL=server.url))


def test_the_wheel_holds_one_package_with_every_source_file(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    folders = [
        "ai",
        "app",
        "demo",
        "graphs",
        "knowledge",
        "nodes",
        "runtime",
        "state",
        "tools",
        "understanding",
    ]
    sources = run("git", "ls-files", "-co", "--exclude-standard", *folders, cwd=ROOT).split()
    present = [name for name in sources if (ROOT / name).exists()]

    assert packed == {f"cuegraph/{name.removeprefix('app/')}" for name in present}


@pytest.mark.parametrize("install", ["from_wheel", "from_git"])
def test_the_demo_runs_beside_modules_named_like_its_own(install, request, tmp_path):
    for name in ("state", "nodes", "graphs", "tools", "ai", "app", "demo", "knowledge"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('this module is the host\\'s')")
    routed = call("genetic_summary", condition="Marfan")

    reply = ask(request.getfixturevalue(install), tmp_path, "Marfan's gene?", routed, "--demo")

    assert "FBN1" in reply["text"]
    assert "site-packages" in reply["sources"][0]["source"]


def test_a_separately_packaged_plugin_is_discovered(from_wheel, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").write_text(PLUGIN_PROJECT)
    (project / "tides.py").write_text(PLUGIN)
    uv("pip", "install", "--python", from_wheel / "python", project)

    reply = ask(from_wheel, tmp_path, "High tide in Dover?", call("high_tide", port="Dover"))

    assert reply["text"] == "High tide in Dover is at noon."


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [(["serve"], "server"), (["chat", "--model", "local"], "local")],
)
def test_a_missing_extra_is_named_with_its_install_command(from_wheel, tmp_path, arguments, extra):
    command = [from_wheel / "cuegraph", *arguments]
    done = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)

    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].endswith(f'pip install ".[{extra}]"')
    assert "Traceback" not in done.stderr
