import asyncio
from dataclasses import replace

import pytest

from cuegraph import ApprovalError, ModelConnectionError, Plugin, Result
from cuegraph.testing import ScriptedModel, call
from support.serving import bearer, make_desk, say, serving
from support.shop import converse


@pytest.fixture
async def desk(storage):
    desk = make_desk(**storage)
    async with desk.assistant:
        yield desk


@pytest.fixture
async def client(desk, monkeypatch):
    keys = "manager-1/billing/manager:manager-key, agent-1:agent-key"
    monkeypatch.setenv("CUEGRAPH_STAFF_KEYS", keys)
    async with serving(desk.assistant) as client:
        client.headers.update(bearer("manager-key"))
        yield client


async def pages_of(client, path, **query):
    found, after = [], {}
    while page := (await client.get(path, params={**query, **after, "limit": 2})).json():
        found += page
        after = {"after_at": page[-1]["at"], "after_id": page[-1]["id"]}
    return found


async def test_an_approval_is_for_its_role_as_it_was_read_and_decided_once(client, desk):
    for thread, user in [("a", "customer-7"), ("b", "customer-8"), ("own", "manager-1")]:
        await desk.assistant.ask("A discount", thread=thread, user=user)
    first, _, own = await pages_of(client, "staff/approvals")

    async def approve(approval, key="manager-key", **body):
        path = f"staff/approvals/{approval['id']}/approve"
        return await client.post(path, json=body, headers=bearer(key))

    assert (await client.get("staff/approvals", headers=bearer("agent-key"))).json() == []
    assert (await approve(first, "agent-key")).json()["error"]["code"] == "not_your_role"
    assert "has changed" in (await approve(first, at=own["at"])).text
    assert "their own" in (await approve(own)).text
    racing = await asyncio.gather(*(approve(first, at=first["at"]) for _ in range(3)))
    assert sorted(response.status_code for response in racing) == [200, 409, 409]
    assert [it["thread"] for it in await pages_of(client, "staff/approvals")] == ["b", "own"]


async def test_an_approval_whose_amount_changed_after_it_was_read_is_refused(
    make_assistant, storage
):
    shop, totals = Plugin("shop"), [900]

    @shop.tool(writes=True, confirm=lambda: f"Refund {totals[-1]}?", approver="manager")
    def refund():
        """The user wants money back."""
        return Result.answer(f"Refunded {totals[-1]}.")

    async def request(total):
        totals.append(total)
        await converse(assistant, "A refund", "yes")
        [approval] = await pages_of(client, "staff/approvals")
        return approval

    async def approve(approval):
        path = f"staff/approvals/{approval['id']}/approve"
        return await client.post(path, json={"at": approval["at"]})

    assistant = make_assistant([shop], ScriptedModel(*[call(refund)] * 3), **storage)
    async with serving(assistant, staff_keys={"manager-1/manager": "key"}) as client:
        client.headers.update(bearer("key"))
        read = await request(900)
        assert await request(900) == read
        changed = await request(9000)

        assert "has changed" in (await approve(read)).text
        assert (await approve(changed)).json()["text"] == "Refunded 9000."


async def test_an_approval_that_changes_while_its_decision_waits_is_not_decided(desk):
    await desk.assistant.ask("A discount")
    [approval] = await desk.assistant.approvals()
    with pytest.raises(ApprovalError, match="has changed"):
        await desk.assistant.approve(replace(approval, text="What it said before"), by="manager-1")


async def test_a_mishap_in_any_turn_is_found(client, desk):
    for thread, messages in {
        "crashed": ["Crash"],
        "declined": ["Sing"],
        "gave up": ["Dose", "", "", ""],
        "fine": [],
    }.items():
        await converse(desk.assistant, *messages, "What is aspirin?", thread=thread)
    await converse(desk.assistant, "A person", thread="held")

    for having, expected in {
        "failed": ["crashed"],
        "declined": ["declined"],
        "given_up": ["gave up"],
        "handover": ["held"],
    }.items():
        assert [
            it["id"] for it in await pages_of(client, "staff/threads", having=having)
        ] == expected
    for path in ("staff/threads", "threads"):
        assert len(await pages_of(client, path)) == 5


async def test_the_cause_of_a_failure_is_for_staff_alone():
    model = ScriptedModel(ModelConnectionError("llm.internal is down"), call("crash"))
    desk = make_desk(model=model)
    async with desk.assistant, serving(desk.assistant, staff_keys=["key"]) as client:
        replies = [await say(client, "Hello"), await say(client, "Crash")]
        seen = [
            str(replies),
            *[(await client.get(f"threads/t{it}")).text for it in ("", "/messages")],
        ]
        turns = (await client.get("staff/threads/t/messages", headers=bearer("key"))).json()[
            "turns"
        ]

    assert [reply["cause"] for reply in replies] == ["model_error", None]
    assert [turn["errors"] for turn in turns] == [
        ["llm.internal is down"],
        ["crash: ConnectionError: the warehouse at 10.0.0.7 refused"],
    ]
    assert not any(secret in text for text in seen for secret in ("llm.internal", "warehouse"))


@pytest.mark.parametrize("storage", ["sqlite"], indirect=True)
async def test_documents_are_replaced_and_removed_only_by_their_own_id(client, desk, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "tents.md").write_text("Tents sleep two.")
    await desk.assistant.ingest(tmp_path / "docs")

    async def put(content, **query):
        return await client.put("staff/documents", params={"id": "a.md", **query}, content=content)

    await put(b"Old", metadata='{"team": "sales"}')
    await put(b"New")
    for refused, words in [
        (await put(b""), "empty"),
        (await put(b"x", metadata="[1]"), "must be a dict"),
        (await put(b"x", metadata="{"), "metadata"),
        (await put(b"x", id="a.exe"), "cannot be read"),
        (await put(b"Tents sleep three.", id="tents.md"), "docs/tents.md. Remove it"),
        (await put(b"caf\xe9 noir"), "not UTF-8"),
        (await client.delete("staff/documents", params={"id": tmp_path}), "no document"),
    ]:
        assert refused.is_client_error
        assert words in refused.json()["error"]["message"]

    listed = (await client.get("staff/documents")).json()
    assert [(it["name"], it["metadata"]) for it in listed] == [
        ("tents.md", {}),
        ("a.md", {"team": "sales"}),
    ]
    [passage] = (await client.get("staff/documents/passages", params={"id": "a.md"})).json()
    assert passage["text"] == "New"
