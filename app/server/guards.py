"""Who may call: not another site in the user's browser, and on a network only a key's holder."""

import hashlib
import ipaddress
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from cuegraph.runtime.errors import ConfigurationError
from cuegraph.server.errors import HttpError

KEYS_VARIABLE = "CUEGRAPH_API_KEYS"
STAFF_KEYS_VARIABLE = "CUEGRAPH_STAFF_KEYS"

Keys = Mapping[str, str] | Collection[str] | None


@dataclass(frozen=True)
class Staff:
    """Someone who may use the console. They decide the approvals of their `roles`."""

    id: str
    roles: Collection[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.roles, str):  # `in` would match any part of it
            raise ConfigurationError(f"roles must be a list, such as [{self.roles!r}].")


class SameOrigin:
    """Refuses what a browser sends for another site. Other clients send neither header."""

    def __init__(self, allowed: Collection[str]) -> None:
        self._allowed = allowed

    async def __call__(self, request: Request) -> None:
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if origin in self._allowed or site in ("same-origin", "none"):
            return
        own = request.headers.get("host", "").lower()
        if site or (origin and origin.partition("://")[2].lower() != own):
            message = (
                "Pages of other sites may not call this server, unless it allows their origin."
            )
            raise HttpError(403, "cross_origin", message)


async def require_json(request: Request) -> None:
    """Any site can post a form or plain text, but JSON only with the server's consent."""
    if (
        request.headers.get("content-type", "").partition(";")[0].strip().lower()
        != "application/json"
    ):
        raise HttpError(415, "not_json", "Send the body with Content-Type: application/json.")


class LocalUser:
    """With no keys there is one user, on this machine."""

    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        self._allowed = {_host_name(host) for host in allowed_hosts} - {""}

    async def __call__(self, request: Request) -> None:
        address = _ip((request.scope.get("server") or [""])[0])
        if address and not address.is_loopback:
            message = f"Without {KEYS_VARIABLE}, this server answers only on its own machine."
            raise HttpError(403, "not_local", message)
        # Another site can point its own name at 127.0.0.1, and then passes for the same origin.
        name = _host_name(request.headers.get("host", ""))
        if not (name == "localhost" or is_loopback(name) or name in self._allowed):
            message = f"This server does not answer to {name!r:.100}, unless it allows that host."
            raise HttpError(403, "unknown_host", message)


class KeyHolder(HTTPBearer):
    """The user behind a request's API key. A key with no name is a user of its own."""

    def __init__(self, keys: Keys, variable: str = KEYS_VARIABLE, kind: str = "API key") -> None:
        super().__init__(scheme_name=kind, auto_error=False)
        self.users: dict[str, str] = {}  # by the digests of their keys
        for place, (user, key) in enumerate(_named(keys, variable), 1):
            if not (key.isascii() and key.isprintable() and key) or " " in key:
                raise ConfigurationError(f"{kind} number {place} must be ASCII, with no spaces.")
            user = user or f"key-{_digest(f'user of {key}')[:16]}"
            if self.users.setdefault(_digest(key), user) != user:
                raise ConfigurationError(f"{kind} number {place} is given to two users.")

    def __len__(self) -> int:
        return len(self.users)

    async def __call__(self, request: HTTPConnection) -> Any:
        bearer = await super().__call__(request)
        # Looked up by digest, so that the time taken says nothing of any key.
        if user := bearer and self.users.get(_digest(bearer.credentials)):
            return user
        message = "That API key is wrong." if bearer else "Send an API key as a bearer token."
        raise HttpError(401, "invalid_api_key", message, {"WWW-Authenticate": "Bearer"})


class StaffKeyHolder(KeyHolder):
    """The member of staff behind a key. A name such as `kim/manager/billing` lists their roles."""

    def __init__(self, keys: Keys, customers: KeyHolder) -> None:
        super().__init__(keys, STAFF_KEYS_VARIABLE, "Staff key")
        if self.users.keys() & customers.users.keys():
            raise ConfigurationError("A staff key is also an API key. Give staff their own.")

    async def __call__(self, request: HTTPConnection) -> Any:
        name, *roles = (await super().__call__(request)).split("/")
        return Staff(name, roles)


class AdmitFirst:
    """Refuses a stranger before the body is read. FastAPI parses it before any dependency."""

    def __init__(self, app: ASGIApp, user: KeyHolder | LocalUser, staff: StaffKeyHolder) -> None:
        self._app = app
        self._user = user
        self._staff = staff

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope.get("method") == "POST":
            try:
                await self._admit(Request(scope))
            except HttpError as refusal:
                app = refusal.response()
        await app(scope, receive, send)

    async def _admit(self, request: Request) -> None:
        """Each route still checks which of the two it takes."""
        try:
            await self._staff(request)
        except HttpError:
            await self._user(request)


def is_loopback(address: str) -> bool:
    parsed = _ip(address)
    return bool(parsed and parsed.is_loopback)


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        address = ipaddress.ip_address(text)
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _named(keys: Keys, variable: str) -> list[tuple[str, str]]:
    """Users and their keys, from a mapping, or from entries like `key` and `user:key`."""
    if isinstance(keys, Mapping):
        return list(keys.items())
    if keys is None:
        keys = os.environ.get(variable, "")
    entries = filter(str.strip, keys.split(",")) if isinstance(keys, str) else keys
    parts = (entry.rpartition(":") for entry in entries)
    return [(user.strip(), key.strip()) for user, _, key in parts]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
