import numpy as np
import pytest

from cuegraph.ai import ToolSpec
from cuegraph.ai.embeddings import EmbeddingError
from cuegraph.understanding.shortlist import Shortlist

SPECS = [
    *(ToolSpec(f"report_{n}", f"Show the report {n}.", {}) for n in range(200)),
    ToolSpec("trackParcel", "Where it is.", {}),
    ToolSpec("refund", "Give the money back.", {"properties": {"voucher": {}}}),
    ToolSpec("forecast", "查询天气预报", {}),
    ToolSpec("invoice", "Számla letöltése", {}),
]
NAMES = [spec.name for spec in SPECS]


class Meanings:
    """Embeds a text by whether it is about money."""

    async def embed(self, texts):
        about_money = [any(word in text for word in ("money", "Geld")) for text in texts]
        return np.array([[yes, not yes] for yes in about_money], np.float32)


class Unreachable:
    async def embed(self, texts):
        raise EmbeddingError("The endpoint answered 429.")


async def pick(*messages, embeddings=None, among=NAMES, **options):
    specs = await Shortlist(SPECS, embeddings).pick(messages, among=among, **options)
    return [spec.name for spec in specs]


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("track the parcels", "trackParcel"),
        ("I want a voucher", "refund"),
        ("明天天气怎么样", "forecast"),
        ("kerem a szamlamat letolteni", "invoice"),
    ],
)
async def test_words_find_the_tool_in_any_script(message, tool):
    assert await pick(message, size=1) == [tool]


async def test_tools_far_behind_the_best_are_left_out():
    assert len(await pick("I want a voucher")) == 4
    assert len(await pick("Show report 11 22 33 44 55 66")) == 6


async def test_a_small_catalog_is_offered_whole():
    assert await pick("refund", among=NAMES[:20], size=1) == NAMES[:20]


async def test_kept_tools_are_added_in_the_catalogs_order():
    assert await pick("refund", keep=["report_7", "hidden"], size=1) == ["report_7", "refund"]


async def test_a_tool_that_is_not_on_offer_is_never_picked():
    assert "refund" not in await pick("refund", among=NAMES[:50], keep=["refund"])


async def test_no_request_crowds_out_another():
    names = await pick("Track my parcel", "Show report 1 2 3 4 5 6 7 8 9, and a voucher", size=6)
    assert {"trackParcel", "refund"} <= set(names) and len(names) == 6


@pytest.mark.parametrize("messages", [["Geld zurück"], [""], []])
async def test_with_no_clue_the_list_is_as_long_as_a_request_allows(messages):
    names = await pick(*messages, keep=["invoice"])
    assert len(names) == 128 and "invoice" in names


async def test_embeddings_find_a_tool_by_meaning():
    assert await pick("Geld zurück", embeddings=Meanings(), size=1) == ["refund"]


async def test_words_serve_when_the_embeddings_fail():
    assert await pick("refund", embeddings=Unreachable(), size=1) == ["refund"]
