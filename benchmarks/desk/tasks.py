"""A retail task: what the customer says, and the calls and the database that it should lead to."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.desk.raw_shop import WRITES, RawShop, Record
from benchmarks.desk.scripted import Call
from cuegraph import ToolError

ADDRESS = ("address1", "address2", "city", "state", "zip", "country")


@dataclass
class Task:
    name: str
    script: str  # the task's own words for the customer
    actions: list[Call]
    file: Path  # the database
    before: Record

    @property
    def writes(self) -> list[Call]:
        return [call for call in self.actions if call.tool.startswith(WRITES)]

    @property
    def policy(self) -> str:
        return self.file.with_name("policy.md").read_text("utf-8")

    @cached_property
    def expected(self) -> Record:
        """The database after the task's writes. One that the shop refuses changes nothing."""
        shop = RawShop(json.loads(self.file.read_bytes()))
        for tool, arguments in self.writes:
            with suppress(ToolError):
                getattr(shop, tool)(**arguments)
        return shop.database

    @cached_property
    def user(self) -> Record:
        """The one whom the script names, by e-mail address or by name and ZIP code."""
        script = Text(self.script)
        users: list[Record] = list(self.before["users"].values())
        return next(
            user
            for user in users
            if script.holds(user["email"])
            or script.holds([user["address"]["zip"], *user["name"].values()])
        )

    @property
    def sign_ins(self) -> list[Call]:
        """The task's own tries, wrong ones included. A task with none gets one that works."""
        if tries := [call for call in self.actions if call.tool.startswith("find_")]:
            return tries
        if Text(self.script).holds(self.user["email"]):
            return [Call("find_user_id_by_email", {"email": self.user["email"]})]
        details = self.user["name"] | {"zip": self.user["address"]["zip"]}
        return [Call("find_user_id_by_name_zip", details)]

    @property
    def orders_to_read(self) -> list[str]:
        """Those that the customer names. If an order or an address must be searched for, all."""
        given = [call.arguments for call in self.actions]
        ids = [it["order_id"] for it in given if it.get("order_id") in self.user["orders"]]
        named = self.names_its_addresses and Text(self.script).holds(ids)
        return list(dict.fromkeys(ids)) if named else self.user["orders"]

    @property
    def names_its_addresses(self) -> bool:
        return Text(self.script).holds([call.arguments.get("address1") for call in self.actions])

    @property
    def products_to_read(self) -> list[Record]:
        given = [call.arguments for call in self.actions]
        ids = {it.get("product_id") for it in given}
        new_items = {item for it in given for item in it.get("new_item_ids", ())}
        products = self.before["products"].items()
        return [it for key, it in products if key in ids or new_items & it["variants"].keys()]


class Text:
    """Says whether values occur in a text, word for word, apart from case and punctuation."""

    def __init__(self, text: str) -> None:
        self._words = _words(text)

    def holds(self, value: Any) -> bool:
        if isinstance(value, list):
            return all(map(self.holds, value))
        return not value or _words(value) in self._words


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def load_tasks(folder: Path) -> list[Task]:
    file = folder / "db.json"
    before = json.loads(file.read_bytes())
    tasks = []
    for task in map(json.loads, (folder / "tasks.jsonl").read_text("utf-8").splitlines()):
        parts = map(task["customer"].get, ("known_info", "reason_for_call", "task_instructions"))
        actions = [Call(action["name"], action["arguments"]) for action in task["actions"]]
        tasks.append(Task(task["id"], " ".join(filter(None, parts)), actions, file, before))
    return tasks
