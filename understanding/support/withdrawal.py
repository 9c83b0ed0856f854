"""A value that the user ruled out or took back was said, but is not meant."""

import re

from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.text import WORD, Words, any_of
from cuegraph.understanding.support.choices import is_a_switch
from cuegraph.understanding.support.evidence import Evidence, Mention, Support

# The last cue of the clause, and what stands between it and the value.
_RULED_OUT = re.compile(rf"(?s:.*)(?:{vocabulary.RULING_OUT})(?P<between>[\w\s#$£€¥'\"]*)$")
_TAKEN_BACK = re.compile(rf"(?:-?[a-z]{{1,4}})?(?:{vocabulary.TAKING_BACK})")
_NEGATIVE = re.compile(any_of(vocabulary.NEGATIONS))


def is_withdrawn(support: Support, field: Field, evidence: Evidence, purpose: Words) -> bool:
    """Whether the last message that holds the value holds it only as in "not 1042"."""
    if is_a_switch(support.value) or field.takes_what_is_ruled_out:
        return False
    if not any(passage.may_withdraw for passage in evidence.said):
        return False
    mentions = support.mentions or _inflected_mentions(support.value, evidence)
    latest = [one for one in mentions if one.passage is mentions[0].passage]
    # The choice "not started" has its own "not".
    if not latest or _NEGATIVE.search(str(support.value).casefold()):
        return False
    labels = {*field.wording.name, *purpose.words} - vocabulary.REJECTING
    return all(_is_ruled_out(mention, labels) for mention in latest)


def _inflected_mentions(value: object, evidence: Evidence) -> list[Mention]:
    if not isinstance(value, str) or not (written := Words(value)).words:
        return []
    return [
        Mention(passage, start, end, in_words=True)
        for passage in evidence.said
        for start, end in passage.find_inflected(written)
    ]


def _is_ruled_out(mention: Mention, labels: set[str]) -> bool:
    before, after = mention.surroundings()
    if _TAKEN_BACK.match(after):
        return True
    # "Not order 1042" rules it out, unlike "not sure about 1042" and "not before Friday".
    match = _RULED_OUT.match(before)
    return match is not None and all(
        word in vocabulary.LEADING_IN or word in labels for word in WORD.findall(match["between"])
    )
