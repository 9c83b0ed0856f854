"""No customer reaches a staff route, or another's thread, source or document."""

import re

import pytest
from fastapi import FastAPI, Header, HTTPException
from fastapi.routing import iter_route_contexts

from cuegraph import ConfigurationError, Document
from cuegraph.server import Staff, create_app, create_router
from cuegraph.testing import ScriptedModel, call
from support.serving import STAFF_KEYS, bearer, hosting, make_desk, respond, say, serving

CUSTOMERS = {"owner": "owner-key", "other": "other-key"}
SECRET = "zebra-4711"
SEARCH = "search_documents"
CHAT = {"messages": [{"role": "user", "content": "Search"}]}
RUN = {
    "threadId": "t",
    "runId": "r",
    "messages": [{"id": "1", "role": "user", "content": "Search"}],
}

# Every route: whom it is for, and a request that names what the owner has.
ROUTES = {
    "GET /": ("anyone", {}),
    "GET /console": ("anyone", {}),
    "GET /chat-assets/{name:path}": ("anyone", {}),
    "GET /health": ("anyone", {}),
    "GET /about": ("customer", {}),
    "GET /threads": ("customer", {}),
    "POST /threads": ("customer", {"json": {"message": "Search"}}),
    "GET /v1/models": ("customer", {}),
    "GET /v1/models/{model}": ("customer", {}),
    "POST /v1/chat/completions": ("customer", {"json": CHAT}),
    "POST /ag-ui": ("owner", {"json": RUN}),
    "GET /threads/{thread}": ("owner", {}),
    "GET /threads/{thread}/messages": ("owner", {}),
    "POST /threads/{thread}/messages": ("owner", {"json": {"message": "Search"}}),
    "POST /threads/{thread}/cancel": ("owner", {}),
    "GET /staff/me": ("staff", {}),
    "GET /staff/approvals": ("staff", {}),
    "POST /staff/approvals/{id}/approve": ("staff", {"json": {}}),
    "POST /staff/approvals/{id}/reject": ("staff", {"json": {}}),
    "GET /staff/threads": ("staff", {}),
    "GET /staff/threads/{thread:path}/messages": ("staff", {}),
    "POST /staff/threads/{thread:path}/messages": ("staff", {"json": {"text": "Hello"}}),
    "POST /staff/threads/{thread:path}/hand-back": ("staff", {}),
    "GET /staff/threads/{thread:path}/case": ("staff", {}),
    "GET /staff/documents": ("staff", {}),
    "GET /staff/documents/passages": ("staff", {"params": {"id": f"{SECRET}.md"}}),
    "PUT /staff/documents": ("staff", {"params": {"id": "new.md"}, "content": b"New"}),
    "DELETE /staff/documents": ("staff", {"params": {"id": f"{SECRET}.md"}}),
    "DELETE /threads/{thread}": ("owner", {}),
}


def searching(request):
    text = request.messages[-1].text
    if text.startswith("Search"):
        return "It is in the file [1]." if "<results>" in text else call(SEARCH, query="stripes")
    return respond(request)


@pytest.fixture
async def desk():
    desk = make_desk(model=ScriptedModel(*[searching] * 100), access=lambda ctx: {"for": ctx.user})
    document = Document(f"{SECRET}.md", f"The stripes are {SECRET}.", metadata={"for": "owner"})
    async with desk.assistant:
        await desk.assistant.ingest(document)
        yield desk


def host_app(assistant, staff=None):
    def user(authorization: str = Header("")):
        names = {f"Bearer {key}": name for name, key in CUSTOMERS.items()}
        if authorization not in names:
            raise HTTPException(401)
        return names[authorization]

    def manager(authorization: str = Header("")):
        return Staff("manager-1", ["manager"]) if authorization == "Bearer manager-key" else None

    app = FastAPI(openapi_url=None)
    app.include_router(create_router(assistant, user=user, staff=staff or manager))
    return app


def own_app(assistant):
    return create_app(assistant, api_keys=CUSTOMERS, staff_keys=STAFF_KEYS)


@pytest.mark.parametrize("make_app", [own_app, host_app])
async def test_every_route_lets_in_only_those_it_is_for(desk, make_app):
    app = make_app(desk.assistant)
    served = {
        f"{method} {it.path}" for it in iter_route_contexts(app.routes) for method in it.methods
    }
    assert served - {"GET /openapi.json"} == ROUTES.keys()

    async with hosting(app) as client:
        owner, key = bearer("owner-key"), {"Idempotency-Key": "the owner's"}
        await say(client, f"A discount for {SECRET}", headers=owner)
        for path in ("threads", "threads/t/messages"):
            cited = await client.post(path, json={"message": "Search"}, headers=owner | key)
            assert SECRET in cited.json()["sources"][0]["quote"]
        [approval] = await desk.assistant.approvals()
        values = {"thread": "t", "id": approval.id, "model": "cuegraph", "name": "api.js"}

        async def send(route, headers):
            method, path = re.sub(r"{(\w+).*?}", lambda it: values[it[1]], route).split()
            return await client.request(method, path, headers=headers, **ROUTES[route][1])

        for route, (whom, _) in ROUTES.items():
            for headers, allowed in [
                ({}, ["anyone"]),
                (bearer("other-key") | key, ["anyone", "customer"]),
            ]:
                response = await send(route, headers)
                assert response.status_code in ([200] if whom in allowed else [401, 403]), route
                assert SECRET not in response.text, route
            if whom == "staff":
                assert (await send(route, owner)).status_code in (401, 403), route

        assert len(await desk.assistant.history("t", user="owner")) == 2
        assert await desk.assistant.approvals() == [approval]
        assert await desk.assistant.knowledge.documents("retail") == [f"{SECRET}.md"]

        # The same requests do work for those they are for. The approval is decided only once.
        for route, (whom, _) in ROUTES.items():
            response = await send(route, bearer("manager-key") if whom == "staff" else owner)
            assert response.is_success or route.endswith("/reject"), (route, response.text)


async def test_with_no_staff_there_is_no_console(desk):
    async with serving(desk.assistant) as client:
        for path in ("console", "staff/me", "staff/threads", "staff/documents"):
            assert (await client.get(path)).status_code == 404


@pytest.mark.parametrize("given", ["other", True, False, {"id": "other"}])
async def test_a_dependency_that_gives_anything_but_staff_lets_nobody_in(desk, given, caplog):
    async with hosting(host_app(desk.assistant, staff=lambda: given)) as client:
        assert (await client.get("staff/threads")).status_code == 500
    assert "must give a Staff" in caplog.text


def test_a_key_or_a_role_that_could_let_others_in_is_refused(desk):
    with pytest.raises(ConfigurationError, match="also an API key"):
        create_app(desk.assistant, api_keys=["shared"], staff_keys=["agent-1:shared"])
    with pytest.raises(ConfigurationError, match="must be a list"):
        Staff("agent-1", "assistant manager")
