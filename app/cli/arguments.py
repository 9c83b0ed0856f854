"""The commands and their flags."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import NoReturn

from cuegraph.cli import terminal

DATA = ".cuegraph"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        terminal.error(f"{message}. See `{self.prog} --help`.")
        self.exit(2)


class _Version(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, *_: object) -> NoReturn:
        from importlib.metadata import version

        terminal.show(f"cuegraph {version('cuegraph')}")
        parser.exit()


def build_parser() -> ArgumentParser:
    root = _Parser(
        prog="cuegraph",
        description="Domain assistants from typed tools and documents.",
        epilog="To try it: cuegraph chat --demo",
        allow_abbrev=False,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_shared(root)
    root.set_defaults(demo=False, app=None, model=None, data=None, domain=None, verbose=False)
    root.set_defaults(docs=None)
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, module: str, summary: str, *, json: bool = True) -> ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=f"{module}:{name}")
        _add_shared(command)
        if json:
            command.add_argument("--json", action="store_true", help="print the result as JSON")
        return command

    _chat(add("chat", "conversation", "talk to the assistant", json=False))
    _ask(add("ask", "conversation", "send one message, and print the reply"))
    _ingest(add("ingest", "documents", "read files and folders into the knowledge store"))
    _search(add("search", "documents", "find passages in the ingested documents"))
    _connected(add("connected", "documents", "list the concepts one relation away"))
    _forget(add("forget", "documents", "erase a document, a folder or a conversation"))
    add("tools", "inspection", "list the tools and their fields")
    _graph(add("graph", "inspection", "print the graph as Mermaid", json=False))
    _eval(add("eval", "evaluation", "run regression cases through the assistant"))
    _case(add("case", "evaluation", "print a stored conversation as a regression case", json=False))
    _serve(add("serve", "service", "serve the HTTP API, the chat page and the console", json=False))
    return root


def _add_shared(parser: ArgumentParser) -> None:
    """With no defaults here, they are accepted before the command as well as after it."""
    add = parser.add_argument_group("shared options", argument_default=SUPPRESS).add_argument
    add("--demo", action="store_true", help="use the demo, a genetics helpdesk")
    add(
        "--app",
        type=_text,
        metavar="MODULE[:NAME]",
        help="a Plugin, a list, an Assistant or its maker",
    )
    add("--model", type=_text, metavar="NAME", help="a model's name, local or local:FILE.gguf")
    add("--data", type=_text, metavar="FOLDER", help=f"where to keep everything ({DATA})")
    add("--domain", type=_text, metavar="NAME", help="which domain, when there are several")
    add("--verbose", action="store_true", help="show the log and tracebacks")


def _add_docs(parser: ArgumentParser) -> None:
    parser.add_argument("--docs", type=_text, metavar="FOLDER", help="ingest this folder first")


def _chat(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--thread", type=_text, metavar="ID", help="the conversation to continue")
    add("--language", type=_text, metavar="CODE", help="of the assistant's own phrases, such as hu")
    add("--locale", type=_text, metavar="CODE", help="how you write numbers and dates: en_GB")
    add("--timezone", type=_text, metavar="NAME", help="yours, such as Asia/Tokyo")
    _add_docs(parser)


def _ask(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the message")
    _chat(parser)


def _ingest(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=_text, metavar="PATH", help="a file or a folder")
    add("--no-extract", dest="extract", action="store_false", help="skip the model's extraction")
    add("--no-embed", dest="embed", action="store_false", help="index keywords only")
    add("--prune", action="store_true", help="forget the documents that have left these folders")
    add("--spark", type=_text, metavar="MASTER", help="run on Spark, writing to Neo4j")


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="words, or a question")
    parser.add_argument("--limit", type=_between(1, 10_000), default=5, metavar="N", help="(5)")


def _connected(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("label", type=_text, metavar="LABEL", help="a concept's label or alias, in any case")
    add("--relation", type=_text, required=True, metavar="R", help="such as CAUSED_BY")
    add("--reverse", action="store_true", help="follow the relation backwards")
    add("--type", type=_text, metavar="T", help="list only the concepts of this type")


def _forget(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("path", nargs="?", type=_text, metavar="PATH", help="an ingested file or folder")
    add("--thread", type=_text, metavar="ID", help="a conversation")


def _graph(parser: ArgumentParser) -> None:
    parser.add_argument("--ingestion", action="store_true", help="the ingestion graph instead")


def _eval(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("cases", type=_text, metavar="CASES", help="a YAML, JSON or JSON Lines file")
    share = _between(0.0, 1.0)
    add("--min-right", type=share, default=1.0, metavar="SHARE", help="fail below this (1.0)")
    add("--concurrency", type=_between(1, 1_000), default=1, metavar="N", help="cases at once (1)")
    add("--fresh", action="store_true", help="do not resume an interrupted run")
    _add_docs(parser)


def _case(parser: ArgumentParser) -> None:
    parser.add_argument("thread", type=_text, metavar="THREAD", help="the conversation's id")
    parser.add_argument("--user", type=_text, metavar="ID", help="whose it is, if anyone's")


def _serve(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", type=_text, default="127.0.0.1", help="beyond loopback, set CUEGRAPH_API_KEYS")
    add("--port", type=_between(0, 65_535), default=8000, help="(8000; 0 takes a free one)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a proxy's public name")
    add("--allow-origin", action="append", default=[], metavar="URL", help="a site that may call")
    add("--max-turns", type=_between(1, 100_000), default=512, metavar="N", help="at once (512)")
    add("--max-turns-per-user", type=_between(1, 100_000), metavar="N", help="(an eighth of those)")
    _add_docs(parser)


def _text(value: str) -> str:
    """An unset shell variable gives an empty value, which must not pass for the default."""
    if not value.strip():
        raise ArgumentTypeError("it is empty")
    return value


def _between(low: float, high: float) -> Callable[[str], float]:
    def number(value: str) -> float:
        parsed = type(low)(value)
        if not low <= parsed <= high:
            raise ArgumentTypeError(f"{value} is not between {low} and {high}")
        return parsed

    return number
