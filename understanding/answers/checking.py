"""The check on the values that a model read from a reply."""

import re
from collections.abc import Mapping
from typing import Any

from cuegraph.understanding.answers.bare import says_yes_or_no
from cuegraph.understanding.answers.questions import OpenQuestion
from cuegraph.understanding.check import Checked, Evidence, check_arguments
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import Words, any_of, fold

_UNSURE = re.compile(any_of(vocabulary.UNSURE))


def checked_answer(
    arguments: Mapping[str, Any], asked: OpenQuestion, evidence: Evidence
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The supported values that are new, and the other fields that are left in doubt."""
    known = {name: value for name, value in asked.known.items() if name != asked.field}
    new = {
        name: value
        for name, value in arguments.items()
        if name in asked.fields and value is not None and not _same(value, known.get(name))
    }
    if asked.field in new:
        new[asked.field] = _option_name(new[asked.field], asked)
        if _shrugs(evidence.latest, new[asked.field]):
            del new[asked.field]
    # Taken as required, a choice needs the reply to bear on it.
    supported = _check(new, asked, evidence, required=list(asked.fields)).values
    if asked.field in new.keys() - supported.keys():
        supported |= _own_answer(str(asked.field), new, supported, asked, evidence)
    values = {name: one for name, one in supported.items() if not _same(one, known.get(name))}
    if asked.options and asked.field in values:
        values[asked.field] = asked.choices[values[asked.field]]
    rejected = [name for name in new if name not in supported and name != asked.field]
    doubted = _check(new, asked, evidence, required=[]).unclear if rejected else ()
    return values, tuple(name for name in rejected if name in known or name in doubted)


def _option_name(picked: Any, asked: OpenQuestion) -> Any:
    """A model may give an option's label or its value."""
    by_label = [one.value for one in asked.options if _same(picked, one.label)]
    value = by_label[0] if by_label else picked
    return next((name for name, its in asked.choices.items() if _same(value, its)), picked)


def _own_answer(
    name: str,
    new: dict[str, Any],
    supported: dict[str, Any],
    asked: OpenQuestion,
    evidence: Evidence,
) -> dict[str, Any]:
    """The question bears on its own field, and owns what no other field has a claim to."""
    if any(_same(new[name], value) for value in supported.values()):
        return {}
    said, others = evidence.latest, Words(" ".join(map(str, supported.values())))
    says_more = bool(asked.new_words(said) - others.distinct) or says_yes_or_no(said)
    return _check({name: new[name]}, asked, evidence, required=[] if says_more else [name]).values


def _check(
    arguments: dict[str, Any], asked: OpenQuestion, evidence: Evidence, *, required: list[str]
) -> Checked:
    schema = asked.spec.parameters | {"properties": asked.properties, "required": required}
    return check_arguments(schema, arguments, evidence, purpose=asked.purpose.text)


def _same(value: Any, other: Any) -> bool:
    return other is not None and (value == other or str(value).casefold() == str(other).casefold())


def _shrugs(said: Passage, value: Any) -> bool:
    """Not knowing is no answer, unless the value says just that."""
    return bool(_UNSURE.search(said.folded)) and not _UNSURE.search(fold(str(value)))
