"""Support for booleans and choices, which rest on the model's reading of what was said."""

from collections.abc import Iterable, Sequence
from typing import Any

from cuegraph.nodes.understanding.fields import Field, split_name, telling
from cuegraph.nodes.understanding.language import vocabulary
from cuegraph.nodes.understanding.language.passage import Passage
from cuegraph.nodes.understanding.language.text import Words
from cuegraph.nodes.understanding.support.codes import is_explained, stands_for
from cuegraph.nodes.understanding.support.evidence import Evidence, Mention, Support


def as_choice(value: Any, choices: Sequence[Any]) -> list[Any]:
    """The choices that the value is, if in another case, spacing or type."""
    exact = [one for one in choices if one == value and type(one) is type(value)]
    spelt = split_name(str(value))
    return exact or [one for one in choices if one == value or split_name(str(one)) == spelt != []]


def is_a_switch(choice: Any) -> bool:
    return str(choice).casefold() in ("true", "false", "yes", "no")


def bearing(field: Field, passage: Passage, purpose: Words) -> set[str]:
    """The passage's words that are about the field, rather than about the tool as a whole."""
    own = field.wording
    topic = own.subject | {word for word in own.topic if not purpose.relatives(word)}
    if not any(map(is_a_switch, field.choices or [True])):
        topic = frozenset(word for word in topic if not purpose.relatives(word))
    return {said for word in topic for said in passage.relatives(word)}


def naming(choice: Any, field: Field, passage: Passage) -> float:
    """How much of the choice's name the passage holds, from 0 to 1."""
    label = str(choice)
    words = split_name(label)
    if len(label) == 1 and label.isalpha():
        return float(label.upper() in passage.cased[1:] or passage.words == words)
    if passage.has(Words(label)) and (telling(words) or len(label) > 2 or label in passage.cased):
        return 1.0
    named = [word for word in words if word not in vocabulary.FUNCTION_WORDS]
    named = [word for word in named if word not in vocabulary.NEGATIONS]
    share = sum(passage.spells(word) or passage.touches([word]) for word in named)
    if not share and (stands_for(label, field, passage) or is_explained(label, field, passage)):
        return 1.0
    negated = not vocabulary.NEGATIONS.isdisjoint(words)
    if negated and passage.distinct.isdisjoint(vocabulary.NEGATIONS):
        return 0.0
    return share / len(named) if named else 0.0


def support_choice(
    choice: Any, field: Field, evidence: Evidence, purpose: Words, *, required: bool
) -> Support | None:
    if is_a_switch(choice):
        return _support_switch(choice, field, evidence, purpose, required)
    for passage in evidence.said:
        share = naming(choice, field, passage)
        if share < 1 and any(
            naming(other, field, passage) == 1 for other in _rivals(choice, field)
        ):
            # "Not by card" names the one choice that is not meant.
            negated = not passage.distinct.isdisjoint(vocabulary.NEGATIONS)
            return Support(choice) if negated and (share or len(field.choices) == 2) else None
        if share:
            key = [word for word in split_name(str(choice)) if telling([word])]
            key = [word for word in key if passage.relatives(word)][-1:]
            return Support(choice, _mentions(key, passage))
    if not required or len(field.choices) == 1 or bearing(field, evidence.latest, purpose):
        return Support(choice)
    return Support(choice) if evidence.was_returned(f'"{choice}"') else None


def _rivals(choice: Any, field: Field) -> list[Any]:
    return [other for other in field.choices if other != choice and telling(split_name(str(other)))]


def _support_switch(
    choice: Any, field: Field, evidence: Evidence, purpose: Words, required: bool
) -> Support | None:
    for passage in evidence.said:
        if words := bearing(field, passage, purpose):
            subject = [said for word in field.wording.subject for said in passage.relatives(word)]
            return Support(choice, _mentions(subject or words, passage))
    return None if required else Support(choice)


def _mentions(words: Iterable[str], passage: Passage) -> list[Mention]:
    kin = {said for word in words for said in passage.relatives(word)}
    places = (at for at, said in enumerate(passage.words) if said in kin)
    return [Mention(passage, at, at + 1, in_words=True) for at in places]
