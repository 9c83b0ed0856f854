"""The check on figures, on MTRAG's answers that every rater found fully faithful.

python -m benchmarks.accuracy.figures DATA --part held-out

Each answer is checked as it is, and then with one of its numbers changed.
"""

import argparse
import json
import random
import re
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.accuracy.bench import in_part, share
from cuegraph.understanding.evidence import Conventions
from cuegraph.understanding.figures import Figures

CONVENTIONS = Conventions("en", None, datetime(2025, 1, 1, tzinfo=UTC))
_FIGURE = re.compile(r"(?<!^)(?<![\d.,])\d+(?:[.,]\d+)*", re.MULTILINE)  # but no list's numbers


def changed(answer: str, seeded: random.Random) -> str | None:
    """The answer with one digit of one number replaced by another."""
    if not (found := list(_FIGURE.finditer(answer))):
        return None
    number = seeded.choice(found)
    at = seeded.choice([i for i in range(*number.span()) if answer[i].isdigit()])
    return answer[:at] + seeded.choice("123456789".replace(answer[at], "")) + answer[at + 1 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mtrag/")
    parser.add_argument("--part", choices=["tuning", "held-out", "all"], default="tuning")
    parser.add_argument("--verbose", action="store_true", help="print each mistake")
    options = parser.parse_args()
    seeded, faithful, altered = random.Random(0), [], []
    with (options.data / "mtrag" / "rated_answers.jsonl").open(encoding="utf-8") as lines:
        records = [it for it in map(json.loads, lines) if in_part(it["id"], options.part)]
    for record in (it for it in records if set(it["faithfulness"]) == {4}):
        evidence = [*record["passages"], *(text for _, text in record["conversation"])]
        figures = Figures(evidence, CONVENTIONS)
        faithful.append(bool(unsupported := figures.unsupported(record["answer"])))
        if unsupported and options.verbose:
            print("held back:", record["id"], unsupported)
        if not unsupported and (other := changed(record["answer"], seeded)):
            altered.append(bool(figures.unsupported(other)))
    print(f"Faithful answers held back: {share(faithful)}")
    print(f"With one figure changed, held back: {share(altered)}")


if __name__ == "__main__":
    main()
