"""When an optional field must be asked about, rather than take its default."""

import re
from typing import Any

from cuegraph.understanding.fields import Field, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.numerals import Number
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import Words, any_of
from cuegraph.understanding.support.choices import naming
from cuegraph.understanding.support.evidence import Evidence, Support
from cuegraph.understanding.support.names import is_placeholder
from cuegraph.understanding.support.withdrawal import is_withdrawn

_NARROWING = re.compile(any_of(vocabulary.NARROWING))


def is_in_doubt(
    field: Field, value: Any, kept: dict[str, Support], evidence: Evidence, purpose: Words
) -> bool:
    """Whether the message bears on a field whose `value` is unsupported, or None."""
    message = evidence.latest
    # An amount that is left out tends to mean "all", so here the model's silence is not trusted.
    if field.is_an_amount and _limits_the_amount(message, kept):
        return True
    if value is None or value in ("", [], {}):
        return False
    if is_withdrawn(Support(value), field, evidence, purpose):
        return True
    if field.choices and any(naming(choice, field, message) == 1 for choice in field.choices):
        return True
    # One invented item spoils a list, but the user did give the others.
    items = value if isinstance(value, list) else ()
    if any(telling(item.words) and message.has(item) for item in map(Words, map(str, items))):
        return True
    written = evidence.read(str(value))
    # A model that copies the default, or the description's example, has not tried to read a value.
    copied = value == field.get("default") or field.wording.described.has(written)
    spare = _spare_numbers(message, kept) if field.numeric else []
    if (copied and not written.calendar_dates) or is_placeholder(written, field):
        return any(_is_labelled(number, field, message) for number in spare)
    if spare or (field.numeric and message.asks_for_a_part):
        return True
    if field.closed and message.has(written):  # The user wants what is not among the choices.
        return True
    if field.moment or written.calendar_dates:
        said = message.times if field.moment == "time" else message.dates
        return not _taken(message, kept).issuperset(one.start for one in said)
    subject = field.wording.subject - _words_of_values(kept)
    return bool(subject) and all(
        message.relatives(word) and not purpose.relatives(word) for word in subject
    )


def _is_labelled(number: Number, field: Field, message: Passage) -> bool:
    before, after = message.around(number.start, number.end)
    beside = Words(" ".join([*before[-2:], *after[:1]]))
    return number.unit in field.wording.units or beside.touches(field.wording.subject)


def _limits_the_amount(message: Passage, kept: dict[str, Support]) -> bool:
    if message.asks_for_a_part:
        return not any(support.value in tuple(message.fractions) for support in kept.values())
    return bool(_NARROWING.search(message.folded)) or any(
        number.money or number.percent or message.digits.startswith(" of ", number.end)
        for number in _spare_numbers(message, kept)
    )


def _spare_numbers(message: Passage, kept: dict[str, Support]) -> list[Number]:
    """The message's numbers that no other field accounts for."""
    taken, spelt = _taken(message, kept), _words_of_values(kept)
    return [
        number
        for number in message.numbers
        if number.start not in taken and number.written not in spelt and not number.ordinal
    ]


def _taken(message: Passage, kept: dict[str, Support]) -> set[int]:
    mentions = (mention for support in kept.values() for mention in support.mentions)
    return {one.start for one in mentions if one.passage is message and not one.in_words}


def _words_of_values(kept: dict[str, Support]) -> frozenset[str]:
    return Words(" ".join(str(support.value) for support in kept.values())).distinct
