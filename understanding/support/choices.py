"""Support for booleans and choices, which rest on the model's reading of what was said."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cuegraph.understanding.fields import Field, spaced, split_name, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import is_calendar_word
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import WORD, Words, has_digit, terms_of
from cuegraph.understanding.support.codes import is_explained, stands_for
from cuegraph.understanding.support.evidence import Evidence, Mention, Support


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
    if len(label) == 1 and label.isascii() and label.isalpha():  # "size M", but not "I" or "a"
        return float(label.upper() in passage.cased[1:] or passage.words == words)
    if passage.has(Words(label)) and (telling(words) or len(label) > 2 or label in passage.cased):
        return 1.0
    if vocabulary.NEGATIONS.intersection(words) and not passage.negated:
        return 0.0
    terms = set(terms_of(spaced(label))) - vocabulary.FUNCTION_WORDS - vocabulary.NEGATIONS
    # A word that is only similar counts for less, so that a choice that was spelt out wins.
    if found := sum(passage.spells(term) or 0.9 * passage.touches([term]) for term in terms):
        return found / len(terms)
    return float(stands_for(label, field, passage) or is_explained(label, field, passage))


def support_choice(
    choice: Any, field: Field, evidence: Evidence, purpose: Words, *, leeway: Callable[[], bool]
) -> Support | None:
    """`leeway` says whether the model's reading may stand though no word is known to bear on it."""
    if is_a_switch(choice):
        for passage in evidence.said:
            if words := bearing(field, passage, purpose):
                subject = [word for word in field.wording.subject if passage.relatives(word)]
                return Support(choice, _mentions(subject or words, passage))
        return Support(choice) if leeway() else None
    rivals = [one for one in field.choices if one != choice and telling(split_name(str(one)))]
    rivals = [] if field.listed else rivals
    for passage in evidence.said:
        share = naming(choice, field, passage)
        if share < 1 and any(naming(rival, field, passage) == 1 for rival in rivals):
            # "Not by card" names the one choice that is not meant.
            return Support(choice) if passage.negated and (share or len(rivals) == 1) else None
        if share:
            terms = [term for term in terms_of(spaced(str(choice))) if telling([term])]
            key = [term for term in terms if passage.relatives(term)][-1:]
            return Support(choice, _mentions(key, passage))
    if len(field.choices) == 1 or bearing(field, evidence.latest, purpose) or leeway():
        return Support(choice)
    return Support(choice) if evidence.was_returned(f'"{choice}"') else None


def says_more(evidence: Evidence, purpose: Words, arguments: Mapping[str, Any]) -> bool:
    """Whether the user said anything that the tool and its arguments do not account for."""
    call = Words(f"{purpose.text} {arguments}".replace("_", " "))
    return any(
        not (call.relatives(word) or has_digit(word) or is_calendar_word(word))
        for passage in evidence.said
        for word in telling(WORD.findall(passage.digits)) - vocabulary.CARRIERS - vocabulary.POLITE
    )


def _mentions(terms: Iterable[str], passage: Passage) -> list[Mention]:
    kin = {said for term in terms for said in passage.relatives(term)}
    words = passage.words
    places = (at for at, word in enumerate(words) if kin & {word, "".join(words[at : at + 2])})
    return [Mention(passage, at, at + 1, in_words=True) for at in places]
