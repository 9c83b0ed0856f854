"""The chat page and the console. Their files hold no secret, so they need no key."""

from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable

from fastapi import APIRouter, Request, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from cuegraph.assistant import Assistant
from cuegraph.state.preferences import checked_preferences

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml", "txt": "text/plain"}
_HEADERS = {
    # Trusted Types with no policy: the browser refuses to parse any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_templates = Environment(
    loader=PackageLoader("cuegraph.server"), autoescape=True, undefined=StrictUndefined
)


def add_pages(
    router: APIRouter, assistant: Assistant, *, console: bool, sign_out_url: str | None
) -> None:
    def render(name: str, language: str, *, chosen: bool = False) -> Response:
        settings = {
            "labels": assistant.phrases(language).page,
            "language": language if chosen else None,
            "signOutUrl": sign_out_url,
        }
        html = _templates.get_template(name).render(
            lang=language.replace("_", "-"), labels=settings["labels"], settings=settings
        )
        return Response(html, headers=_HEADERS, media_type="text/html")

    async def chat_page(language: str | None = None) -> Response:
        chosen = (await checked_preferences({"language": language})).get("language")
        return render("chat.html", chosen or assistant.settings.language, chosen=bool(chosen))

    async def console_page() -> Response:
        return render("console.html", "en")

    assets = dict(_assets(files("cuegraph.server") / "static"))
    tags = {name: f'"{sha256(content).hexdigest()[:16]}"' for name, content in assets.items()}

    async def asset(name: str, request: Request) -> Response:
        if name not in assets:
            return Response(status_code=404)
        headers = {**_HEADERS, "ETag": tags[name]}
        if request.headers.get("if-none-match") == tags[name]:
            return Response(status_code=304, headers=headers)
        return Response(assets[name], headers=headers, media_type=_TYPES[name.rpartition(".")[2]])

    router.add_api_route("/", chat_page, include_in_schema=False)
    if console:
        router.add_api_route("/console", console_page, include_in_schema=False)
    router.add_api_route("/chat-assets/{name:path}", asset, include_in_schema=False)


def _assets(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for file in folder.iterdir():
        if file.is_dir():
            yield from _assets(file, f"{prefix}{file.name}/")
        elif file.name.rpartition(".")[2] in _TYPES:
            yield prefix + file.name, file.read_bytes()
