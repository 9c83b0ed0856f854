"""One mention fills one field: "a flight to Paris" does not start in Paris too."""

from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.text import Words
from cuegraph.understanding.support.choices import is_a_switch
from cuegraph.understanding.support.evidence import Mention, Support


def borrowed(
    supported: dict[str, Support], fields: dict[str, Field], required: set[str]
) -> set[str]:
    """The fields whose value rests only on words that were said about another field."""
    claims = {name: _claims(support, fields[name]) for name, support in supported.items()}
    losers = set()
    for name, own in claims.items():
        rivals = [other for other, theirs in claims.items() if own and own <= theirs]
        if len(rivals) <= len(own):
            continue
        mentions, contenders = supported[name].mentions, [fields[rival] for rival in rivals]
        owners = [
            field.name
            for field in contenders
            if any(_is_cued(mention, field, contenders) for mention in mentions)
        ]
        if not owners and any(map(_is_shared, mentions)):
            continue
        # With no sign of whose it is, asking for both is better than guessing.
        needed = [rival for rival in rivals if rival in required]
        if name not in (owners or (needed if len(needed) <= len(own) else ())):
            losers.add(name)
    return losers


def _claims(support: Support, field: Field) -> set[tuple[object, ...]]:
    # One "carrier" cannot make one parent a carrier and the other none.
    named = "choice" if field.choices and not field.numeric else str(support.value).casefold()
    what = "switch" if is_a_switch(support.value) else named
    return {(what, id(one.passage), one.in_words, one.start) for one in support.mentions}


def _is_shared(mention: Mention) -> bool:
    before, after = mention.neighbours()
    return not vocabulary.SHARING.isdisjoint([*before, *after])


def _is_cued(mention: Mention, field: Field, rivals: list[Field]) -> bool:
    """Whether the words next to the mention point to this field and not to its rivals."""
    before, after = mention.neighbours()
    others = (rival.wording.name for rival in rivals if rival is not field)
    own = set(field.wording.name).difference(*others)
    for group in (vocabulary.STARTS, vocabulary.ENDS, vocabulary.MAKERS):
        if not group.isdisjoint(own) and not group.isdisjoint(before[-2:]):
            return True
    said = mention.passage.words if mention.in_words else mention.passage.digits
    near = Words(" ".join([*before, "".join(said[mention.start : mention.end]), *after]))
    return near.touches(own - vocabulary.FUNCTION_WORDS)
