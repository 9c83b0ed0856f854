"""Support for strings: names, identifiers and short phrases."""

import re
from itertools import islice, pairwise

from cuegraph.understanding.fields import Field, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import blank
from cuegraph.understanding.language.numerals import UNITS
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import UNSPACED_RUN, WORD, Words, derives, has_digit
from cuegraph.understanding.support import moments
from cuegraph.understanding.support.codes import is_abbreviation, says, stands_for
from cuegraph.understanding.support.evidence import MAX_MENTIONS, Evidence, Mention, Support

EMAIL = re.compile(r"(?<![\w.+-])[A-Za-z\d_.+-]+@[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)+", re.ASCII)
_REGION = re.compile(r"[A-Z][^\W\d]+\.?(?: [A-Z][^\W\d]+){0,2}|(?:[A-Z]\.){2}")
_IDENTIFIER = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]+", re.ASCII)
_DATED = re.compile(r"\d[:/.-]\d|\d ?[ap]\.?m\b|\b\d{4}\b", re.IGNORECASE)


def support_text(text: str, field: Field, evidence: Evidence) -> Support | None:
    written = evidence.read(text)
    if is_placeholder(written, field):
        return Support(text) if _is_meant_literally(written, field, evidence.latest) else None
    if "@" in text and (addresses := EMAIL.findall(written.folded)):
        said = {found for passage in evidence.said for found in EMAIL.findall(passage.folded)}
        if not all(one in said or evidence.was_returned(one) for one in addresses):
            return None
    if mentions := _mentions(written, evidence):
        return Support(text, mentions)
    if evidence.was_returned(text):
        return Support(text)
    if _DATED.search(text):
        written = evidence.read(moments.without_zone(text))
        spans = [(day.start, day.end) for day in written.calendar_dates]
        spans += [(clock.start, clock.end) for clock in moments.written_times(written)]
        if spans:
            rest = WORD.findall(blank(written.digits, spans))
            known = all(_is_said(word, evidence) or word in vocabulary.ISO_WORDS for word in rest)
            return moments.support_moment(text, written, field, evidence) if known else None
    if _IDENTIFIER.fullmatch(text):
        return None
    head = _without_region(text, field, evidence)
    if head != text:
        found = support_text(head, field, evidence)
        return found and Support(text, found.mentions)
    for passage in evidence.said:
        if _is_reworded(written, field, passage) or stands_for(text, field, passage):
            return Support(text)
    return None


def _mentions(written: Words, evidence: Evidence) -> list[Mention]:
    return [
        Mention(passage, start, end, in_words=True)
        for passage in evidence.said
        for start, end in passage.find(written)
    ]


def _is_said(word: str, evidence: Evidence) -> bool:
    return word in vocabulary.FUNCTION_WORDS or any(one.spells(word) for one in evidence.said)


def is_placeholder(written: Passage, field: Field) -> bool:
    """Whether the text only points at a value: "your city", "the order", "<name>"."""
    text = written.text.strip()
    # "US", "IT" and "A" are names, though "us", "it" and "a" are not.
    if text.isupper() and text.isalpha() and len(text) < 4 and written.folded not in ("na", "id"):
        return False
    own = field.wording.name
    if len(written.words) == 1 and text.istitle() and written.folded in vocabulary.ALSO_NAMES:
        return False
    if not written.words:
        return not text or text in ("?", "...", "-")
    return all(
        word in vocabulary.FUNCTION_WORDS
        or word in vocabulary.PLACEHOLDERS
        or any(word in (name, name + "s") for name in own)
        for word in written.words
    )


def _is_meant_literally(written: Passage, field: Field, message: Passage) -> bool:
    text = written.folded
    if text in UNITS:
        return stands_for(text, field, message)
    quoted = any(f"{mark}{text}{mark}" in message.folded for mark in "'\"")
    return bool(written.words) and (quoted or ("_" in text and text in message.folded))


def _without_region(text: str, field: Field, evidence: Evidence) -> str:
    """A model may say where a place is ("Boston, MA"), unless the user said otherwise."""
    head, comma, region = text.rpartition(",")
    if not (comma and _REGION.fullmatch(region.strip()) and field.mentions(vocabulary.PLACES)):
        return text
    for passage in evidence.said:
        own = re.search(rf"(?i:{re.escape(head)}), ?({_REGION.pattern})", passage.text)
        if own and not _same_region(own[1], region.strip(), field, evidence):
            return text
    return head


def _same_region(said: str, written: str, field: Field, evidence: Evidence) -> bool:
    first = said.split()[0].casefold()
    if first in vocabulary.FUNCTION_WORDS | vocabulary.NOT_AN_ANSWER and not said.isupper():
        return True
    # A state and a country do not contradict each other: "Austin, TX, USA".
    country = Field("country", {}, {})
    return any(
        stands_for(one, country, evidence.read(f"in {other}"))
        for one, other in ((said, written), (written, said))
    )


def _is_reworded(written: Passage, field: Field, passage: Passage) -> bool:
    """Whether the text is put together from the user's words.

    Every name and everything with a digit must be there, and most of the other words.
    """
    if not all(says(passage, run) for run in UNSPACED_RUN.findall(written.folded)):
        return False
    words = [word for word in written.cased if _is_content(word, written)]
    places = [_places(word, passage) for word in words]
    found = [bool(at) or _is_variant(word, passage) for word, at in zip(words, places, strict=True)]
    added = [word for word, is_found in zip(words, found, strict=True) if not is_found]
    if any(has_digit(word) or not word.islower() for word in added):
        return False
    own = telling(passage.distinct) - written.distinct - vocabulary.CARRIERS
    for (left, here), (right, there) in pairwise(zip(words, places, strict=True)):
        # "Anna Jones and Bob Smith" holds no Anna Smith.
        one_name = left.istitle() and right.istitle() and f"{left} {right}" in written.text
        if one_name and min((abs(one - two) for one in here for two in there), default=0) > 2:
            return False
        # In "autosomal recessive" for "autosomal dominant", a word is swapped rather than added.
        if right in added and any(own.intersection(passage.words[at + 1 : at + 2]) for at in here):
            return False
    added = [word for word in added if word not in field.wording.described.distinct]
    # A name may get its noun: "Marfan syndrome".
    named = found[:1] == [True] and words[0].istitle()
    return sum(found) + named > len(added) and any(found)


def _is_content(word: str, written: Passage) -> bool:
    # The ends of "vitamin A" and "Portland, OR" are no function words.
    is_a_code = (word.isupper() or len(word) == 1) and written.text.endswith(f" {word}")
    return is_a_code or word.casefold() not in vocabulary.FUNCTION_WORDS | {"city"}


def _places(word: str, passage: Passage) -> list[int]:
    forms = passage.forms(word.casefold())
    if word.istitle():  # Daniela is not Daniel with a Hungarian ending.
        forms.discard(f"{word.casefold()}a")
    places = (at for at, said in enumerate(passage.words) if said in forms) if forms else ()
    return list(islice(places, MAX_MENTIONS))


def _is_variant(word: str, passage: Passage) -> bool:
    if passage.has(Words(word)):
        return True
    if has_digit(word):
        own = Passage(word, passage.today, "en").numbers
        whole = len(own) == 1 and own[0].end - own[0].start == len(word) and word[0] != "0"
        return whole and any(value in passage.numbers_by_value for value in own[0].readings)
    if unit := UNITS.get(word):
        return any(number.unit == unit for number in passage.numbers)
    if word.isupper():
        return is_abbreviation(word, passage)
    return any(derives(word.casefold(), said) for said in passage.relatives(word.casefold()))
