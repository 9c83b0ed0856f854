"""The desk benchmarks count rightly, and their scripted model cannot cheat."""

import json
import shutil

import pytest
from langchain_core.messages import HumanMessage

from benchmarks.accuracy.bench import option_parser
from benchmarks.cost.worker import isolated_environment
from benchmarks.desk import airline, peers, plans, retail, side_by_side
from benchmarks.desk.customer import MOST_GO_ONS, plain_wishes
from benchmarks.desk.scripted import Call
from benchmarks.desk.strong_model import StrongModel
from benchmarks.desk.tasks import load_tasks
from cuegraph.testing import call
from cuegraph.understanding.looks import VALUES_QUESTION
from examples.retail.store import SAMPLE
from support.openai_server import OpenAiServer

SWAP = {
    "order_id": "#W4410",
    "item_ids": ["1017"],
    "new_item_ids": ["1052"],
    "payment_method_id": "gift_card_7650",
}
CANCEL = {"order_id": "#W7735", "reason": "ordered by mistake"}


@pytest.fixture
def task(tmp_path):
    wishes = "You want a copper kettle in place of the steel one, and the other order cancelled."
    record = {
        "id": "1",
        "customer": {"known_info": "You are Jane Doe in 97205.", "reason_for_call": wishes},
        "actions": [
            {"name": "modify_pending_order_items", "arguments": SWAP},
            {"name": "cancel_pending_order", "arguments": CANCEL},
        ],
    }
    shutil.copy(SAMPLE, tmp_path / "db.json")
    (tmp_path / "policy.md").write_text("Help the customer.")
    (tmp_path / "tasks.jsonl").write_text(json.dumps(record))
    return load_tasks(tmp_path)[0]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("desk", [retail.on_raw_tools, retail.on_the_example])
async def test_a_task_is_solved_with_two_confirmations_and_no_other_help(task, desk, together):
    visit = await desk(task, together=together)
    assert task.expected["users"]["jane_doe"]["payment_methods"]["gift_card_7650"]["balance"] == 70
    assert visit.problems == []
    assert len(visit.replies) == 3
    assert visit.replies[0].usage.tokens


@pytest.mark.parametrize("peer", peers.PEERS)
async def test_a_peer_solves_the_task_on_the_same_model_in_as_many_calls(task, peer, monkeypatch):
    for name, value in isolated_environment().items():
        monkeypatch.setenv(name, value)
    desks = side_by_side.desks()
    ours, theirs = [
        await side_by_side.measure([task], *desks[it]) for it in (side_by_side.RAW, peer)
    ]
    assert (ours.solved, theirs.solved) == (1, 1)
    assert theirs.calls == 6 <= ours.calls


def test_the_model_passes_only_what_its_request_holds():
    model = StrongModel(plan=[[Call("swap", SWAP)]])
    _, calls = model.step([HumanMessage("Order #W4410 has 1017. It cost 10520.")], tools='["swap"]')
    assert calls == [Call("swap", {"order_id": "#W4410", "item_ids": ["1017"]})]


def test_the_model_vouches_only_for_the_tasks_values():
    claims = [{"tool": "swap", "field": "order_id", "value": it} for it in ("#W4410", "#W7735")]
    look = "\n".join(["<check>", VALUES_QUESTION, *map(json.dumps, claims), "</check>"])
    assert StrongModel(plan=[[Call("swap", SWAP)]]).invoke(look).text == "meant wrong"


async def test_a_model_that_looks_nothing_up_makes_the_desk_ask_for_ids(task, monkeypatch):
    monkeypatch.setattr(plans, "on_raw_tools", lambda task, together: [task.writes[:1]])
    task.actions.reverse()
    visit = await retail.on_raw_tools(task, together=True)
    assert visit.asked_for_ids == ["order_id"]
    assert (visit.solved, visit.go_ons) == (False, MOST_GO_ONS)


async def test_a_real_model_is_reached_through_the_cache(task, tmp_path, capsys):
    del task.actions[0]
    assert plain_wishes(task) == (
        "My e-mail address is jane@example.com. Cancel order #W7735: ordered by mistake."
    )
    with OpenAiServer(call("cancel_order", email="jane@example.com", **CANCEL), "Done.") as server:
        flags = {"base-url": server.url, "api-key": server.key, "model": "test"}
        flags |= {"cache": tmp_path / "cache", "transcripts": tmp_path / "transcripts"}
        options = option_parser(None, count=1).parse_args([f"--{k}={v}" for k, v in flags.items()])
        await retail.with_a_real_model([task], options)
    assert "Solved: 1 of 1" in capsys.readouterr().out


def recording(*numbers):
    messages = [{"role": "user", "content": "Cancel reservation ZFA04Y."}]
    for number in numbers:
        arguments = json.dumps({"reservation_id": number})
        calls = [{"function": {"name": "cancel_reservation", "arguments": arguments}}]
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        messages.append({"role": "tool", "content": "Cancelled."})
    return [*messages, {"role": "assistant", "content": "It is cancelled."}]


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        (["ZFA04Y"], None),
        (["ZFA04Y", "ZFA04Y"], "it repeats an earlier call"),
        (["ZFA05Y"], "the user was asked for reservation_id"),
    ],
)
async def test_a_replay_names_the_cause_of_a_miss(numbers, cause):
    messages = recording(*numbers)
    miss = await airline.replay(messages, airline.fields_of_tools([messages]), "")
    assert (miss and miss.rpartition(": ")[2]) == cause
