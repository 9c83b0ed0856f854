"""cuegraph inside your own FastAPI service, behind your own sign-in.

    CUEGRAPH_MODEL=local uvicorn --factory examples.host_service:create_service

It logs the link that signs you in, which leads to the chat page at /assistant/.
"""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Cookie, FastAPI, HTTPException
from fastapi.responses import RedirectResponse

from cuegraph import Assistant, Context, Plugin, Result
from cuegraph.server import create_router

ORDERS = {"customer-42": ["1042: desk lamp", "1043: bookends"], "customer-43": ["2001: kettle"]}
TOKENS = {secrets.token_urlsafe(): customer for customer in ORDERS}  # in place of your sign-in

shop = Plugin("shop")


@shop.tool(examples=["What have I ordered?"])
async def my_orders(ctx: Context) -> Result:
    """The user asks what they have ordered."""
    # The host gives `ctx.user` and `ctx.services`. The model can neither see nor set them.
    return Result.answer("\n".join(f"- {order}" for order in ctx.services["orders"][ctx.user]))


async def current_customer(token: Annotated[str, Cookie()] = "") -> str:
    if token not in TOKENS:
        raise HTTPException(401, "Please sign in.")
    return TOKENS[token]


def create_service(model: Any = None) -> FastAPI:
    assistant = Assistant([shop], model=model, services={"orders": ORDERS})

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        for token, customer in TOKENS.items():
            logging.getLogger("uvicorn").info("To be %s, open /sign-in/%s", customer, token)
        async with assistant:
            yield

    app = FastAPI(lifespan=lifespan)
    app.include_router(create_router(assistant, user=current_customer), prefix="/assistant")

    @app.get("/sign-in/{token}")
    async def sign_in(token: str) -> RedirectResponse:
        response = RedirectResponse("/assistant/")
        response.set_cookie("token", token, httponly=True)
        return response

    return app
