"""A language is one data file."""

import tomllib
from pathlib import Path

import pytest

from cuegraph import Phrases, understanding
from cuegraph.testing import call

SHIPPED = sorted((Path(understanding.__file__).parent / "languages").glob("*.toml"))
ITALIAN = """
yes = "sì"
ask_number = "Qual è {field}?"
confirm = "Sto per eseguire {request}. Procedo?"
"""


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_each_shipped_language_has_every_phrase(file):
    own, english = (tomllib.loads(it.read_text("utf-8")) for it in (file, file.with_stem("en")))
    assert own.keys() == english.keys()


async def test_a_further_language_asks_reads_and_confirms_from_its_file_alone(
    talk, one_field, tmp_path
):
    (file := tmp_path / "it.toml").write_text(ITALIAN, "utf-8")
    options = {"language": "it", "phrases": Phrases.from_file(file), "tool": {"writes": True}}
    asked = await talk(one_field(int), [call("note")], "Prendi nota", **options)
    assert asked.reply.text == "Qual è value?"
    done = await talk(one_field(int), [call("note")], "Prendi nota", "ventidue", "Sì", **options)
    assert (done.got, len(done.model.requests), done.model.looks) == ([{"value": 22}], 1, [])
