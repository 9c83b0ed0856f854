"""Telling a bare answer from a reply that says more."""

import re
import unicodedata

from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import is_weekday
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import UNSPACED, WORD, Words, any_of, fold, words_of

_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_PHONE = re.compile(r"\+?[\d ()/-]{3,24}")
_IDENTIFIER = re.compile(r"(?=.*\d)#?[A-Za-z\d]+(?:[-_./:][A-Za-z\d]+)*|https?://\S+")
_ANSWER = re.compile(any_of(vocabulary.YES | vocabulary.NO | vocabulary.POLITE))
_POLITE = re.compile(any_of(vocabulary.POLITE))
_WAVERING = re.compile(vocabulary.WAVERING)
_HARMLESS = vocabulary.CARRIERS | vocabulary.CURRENCIES
_NO_PART_OF_AN_ANSWER = (
    vocabulary.FUNCTION_WORDS
    | vocabulary.NEGATIONS
    | vocabulary.NOT_AN_ANSWER
    | vocabulary.CARRIERS
    | vocabulary.POLITE
    | vocabulary.PLACEHOLDERS
    | vocabulary.YES
    | vocabulary.NO
) - {"y", "n"}
_HUNGARIAN_CASE = re.compile(rf"\w\w{vocabulary.HUNGARIAN_CASES}$")
_HUNGARIAN_SHORT_CASE = re.compile(rf"\w\w{vocabulary.HUNGARIAN_SHORT_CASES}$")


def trimmed(reply: str) -> str:
    """The reply without the spacing, quotes and full stop around it."""
    text = " ".join(unicodedata.normalize("NFC", reply).replace("\ufeff", "").split())
    text = re.sub(r"(?<!\.[A-Za-z])[.!。！]+$", "", text).strip()
    quoted = re.fullmatch(r"[\"'“„‘「]([^\"'“”]+)[\"'”’」]", text)
    return quoted[1] if quoted else text


def yes_or_no(said: Passage) -> bool | None:
    """A plain yes or no, with nothing beside it but courtesy."""
    if not said.plain:
        return None
    text = " ".join(said.words)
    text = re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", text)
    found = set(_ANSWER.findall(text)) - vocabulary.POLITE
    rest = set(WORD.findall(_ANSWER.sub(" ", text)))
    if found and found <= vocabulary.YES and rest <= vocabulary.PADDING:
        # "I'm good" and "I am fine" politely decline.
        return None if "i" in rest and found <= vocabulary.MILD else True
    return False if found and found <= vocabulary.NO and not rest else None


def wavers(reply: str) -> bool:
    """Whether a yes in the reply may be none: "is that ok", "ok...", "I will do it"."""
    return _WAVERING.search(fold(reply).strip()) is not None


def says_yes(said: Passage) -> bool:
    return not vocabulary.YES.isdisjoint(_ANSWER.findall(said.folded))


def says_yes_or_no(said: Passage) -> bool:
    """Whether there is a yes or a no anywhere in the reply."""
    found = set(_ANSWER.findall(said.folded)) - vocabulary.POLITE
    return bool(found) or said.negated


def adds_nothing(rest: str, field: Field) -> bool:
    """Whether the words around a value are only courtesy, a carrier or the field's own."""
    if re.search(r"[?<>=+*/%~]", rest):
        return False
    words = set(WORD.findall(_POLITE.sub(" ", rest))) - _HARMLESS
    if not words:
        return True
    own = Words(" ".join(field.wording.topic))
    words -= set(field.wording.name)
    return words.isdisjoint(vocabulary.NEGATIONS) and all(own.relatives(word) for word in words)


def runs_the_other_way(before: list[str], field: Field) -> bool:
    """Whether the reply says "from" where the field says "to", or the reverse."""
    words = [word for word in before if word not in vocabulary.LINKS][-1:]
    name = field.wording.name
    for said, named, opposite in (
        (vocabulary.STARTS, vocabulary.STARTS, vocabulary.ENDS),
        (vocabulary.ENDS, vocabulary.ENDS, vocabulary.STARTS),
    ):
        if not said.isdisjoint(words) and named.isdisjoint(name) and not opposite.isdisjoint(name):
            return True
    return False


def bare_text(said: Passage, field: Field) -> str | None:
    """The reply as a string field's value, if it is a name, an identifier or a short term."""
    tokens = said.text.split()
    if field.format in ("email", "uuid"):
        pattern = _EMAIL if field.format == "email" else _UUID
        found = pattern.findall(said.text)
        alone = len(found) == 1 and adds_nothing(fold(pattern.sub(" ", said.text)), field)
        return found[0] if alone else None
    if (
        _EMAIL.fullmatch(said.text)
        or _IDENTIFIER.fullmatch(said.text)
        or _PHONE.fullmatch(said.text)
    ):
        return said.text if said.words and not _is_inflected(said, field) else None
    if not said.plain or not said.words:
        return None
    if re.search(f"[{UNSPACED}]", said.text):
        short = len(said.words) <= 8 and not re.search(r"[,.!;:]", said.folded)
        wordy = any(word in said.text for word in vocabulary.CHINESE_NOT_AN_ANSWER)
        return said.text if short and not wordy else None
    if _is_inflected(said, field):
        return None
    if _is_a_term(tokens, field):
        return said.text
    return _carried(tokens, field)


def _is_inflected(said: Passage, field: Field) -> bool:
    """ "Győrben" answers the question, but the value is "Győr"."""
    if said.english:
        return False
    accented = re.search("[áéíóöőúüű]", (said.text + field.description).lower())
    hungarian = accented or (said.locale or "").startswith("hu")
    last = said.text.lower()
    return bool(_HUNGARIAN_CASE.search(last) or (hungarian and _HUNGARIAN_SHORT_CASE.search(last)))


def _is_a_term(tokens: list[str], field: Field) -> bool:
    """Whether the words are a name, or a term of up to three words, with no sentence in them."""
    text = " ".join(tokens)
    if re.search(r"[!;:\"]|[a-z]{4}\. ", text) or text.count(",") > field.is_a_place:
        return False
    words = words_of(text)
    if any(word in vocabulary.NAMED_DAYS or is_weekday(word) for word in words):
        return False
    name = all(not token[0].islower() for token in tokens)
    if len(tokens) > (6 if name else 3) or (not name and re.search(r"[\d,]", text)):
        return False
    if name and len(tokens) > 1:
        # "Order 1043" corrects another field, while "84 Ranch Drive" is an address.
        if tokens[-1].isdecimal() and len(tokens) == 2:
            return False
        if not text.isupper():
            # Inside a name, "Park" and "May" are no verbs; "Thank You" is no name.
            inner = [word for word in words[1:] if word in vocabulary.FUNCTION_WORDS]
            first = words[1] if words[0] == "the" and words[1:] else words[0]
            words = [first, *(word for word in inner if len(word) > 2)]
    return _NO_PART_OF_AN_ANSWER.isdisjoint(words) and not set(words) <= set(field.wording.name)


def _carried(tokens: list[str], field: Field) -> str | None:
    """The one name or identifier in a sentence that only carries it: "I am going to San Jose"."""
    named = [
        at
        for at, token in enumerate(tokens)
        if not token[0].islower() and not (_is_carrier(token) and _opens_a_sentence(tokens, at))
    ]
    if not named or named[-1] - named[0] != len(named) - 1:
        return None
    before, after = tokens[: named[0]], tokens[named[-1] + 1 :]
    name = " ".join(tokens[named[0] : named[-1] + 1]).rstrip(",.!")
    lead, rest = words_of(" ".join(before)), fold(" ".join(before + after))
    only_courtesy = not _POLITE.sub("", fold(" ".join(after))).strip(",.! ")
    if field.is_a_place:
        # In "The Hague" and "Golden Gate park", the plain word belongs to the name.
        fits = before not in (["The"], ["A"]) and adds_nothing(rest, field)
        fits &= bool(before) or only_courtesy
        fits &= not after or _is_carrier(after[0]) or tokens[named[-1]][-1] in ",.!"
    else:
        # Elsewhere the sentence may itself be the value: a note, a title.
        introduced = lead[-1:] in ([], ["is"], ["s"], ["its"]) or lead[-1] in field.wording.name
        fits = introduced and only_courtesy and adds_nothing(rest, field)
    if not fits or runs_the_other_way(lead, field):
        return None
    return name if _IDENTIFIER.fullmatch(name) or _is_a_term(name.split(), field) else None


def _is_carrier(token: str) -> bool:
    words = words_of(token)
    return all(word in vocabulary.CARRIERS or word in vocabulary.POLITE for word in words)


def _opens_a_sentence(tokens: list[str], at: int) -> bool:
    return at == 0 or tokens[at - 1][-1] in ".!" or words_of(tokens[at])[:1] == ["i"]
