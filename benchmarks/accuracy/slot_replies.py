"""Real replies to slot questions, from the Schema-Guided Dialogue set, read with no model.

python -m benchmarks.accuracy.slot_replies --data PATH [--part tuning] [--show]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.accuracy.gold_arguments import SGD, dialogues, share, specs_of
from cuegraph.ai.calls import ToolSpec
from cuegraph.state.questions import Option
from cuegraph.understanding.whole_reply import Ambiguous, Parsed, read_whole_reply


@dataclass(frozen=True)
class SlotReply:
    """`expected` holds the canonical value of each slot that the reply fills."""

    spec: ToolSpec
    asked: list[str]
    reply: str
    expected: dict[str, str]

    def is_right(self, value: Any) -> bool:
        """Whether this is the first slot's value, and the reply fills no other."""
        return self.expected == {self.asked[0]: str(value)[:5] if ":" in str(value) else str(value)}


def slot_replies(data: Path, part: str) -> Iterator[SlotReply]:
    specs = specs_of(data)
    for turns in dialogues(data, part):
        for system, user in zip(turns[1::2], turns[2::2], strict=False):
            actions, frame = system["frames"][0]["actions"], user["frames"][-1]
            if asked := [action["slot"] for action in actions if action["act"] == "REQUEST"]:
                spec = specs[frame["service"], frame["state"]["active_intent"]]
                asked.sort(key=list(spec.parameters["properties"]).index)
                informed = {
                    action["slot"]: action["canonical_values"][0]
                    for action in frame["actions"]
                    if action["act"] == "INFORM"
                }
                yield SlotReply(spec, asked, user["utterance"], informed)


def by_code(case: SlotReply) -> Parsed | Ambiguous | None:
    field = case.spec.parameters["properties"][case.asked[0]]
    options = [Option(choice, choice) for choice in field.get("enum", ())]
    return read_whole_reply(case.reply, field, options, SGD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out")
    parser.add_argument("--show", action="store_true", help="list what is read with no model")
    options = parser.parse_args()
    read = [(case, by_code(case)) for case in slot_replies(options.data, options.part)]
    taken = [(case, found.value) for case, found in read if isinstance(found, Parsed)]
    share("Read with no model", [isinstance(found, Parsed) for _, found in read])
    share("  of those, wrongly", [not case.is_right(value) for case, value in taken])
    share("Asked again as ambiguous", [isinstance(found, Ambiguous) for _, found in read])
    for case, value in taken if options.show else ():
        print(case.asked, repr(case.reply), value, case.expected)


if __name__ == "__main__":
    main()
