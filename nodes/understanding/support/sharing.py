"""One mention fills one field: "a flight to Paris" does not start in Paris too."""

from collections import defaultdict

from cuegraph.nodes.understanding.fields import Field
from cuegraph.nodes.understanding.language import vocabulary
from cuegraph.nodes.understanding.language.text import Words
from cuegraph.nodes.understanding.support.choices import is_a_switch
from cuegraph.nodes.understanding.support.evidence import Mention, Support


def borrowed(
    supported: dict[str, Support], fields: dict[str, Field], required: set[str]
) -> set[str]:
    """The fields whose value rests on words that were said about another field."""
    claims: dict[tuple[str, tuple[object, ...]], list[str]] = defaultdict(list)
    for name, support in supported.items():
        if support.mentions:
            places = ((id(one.passage), one.in_words, one.start) for one in support.mentions)
            # One "carrier" cannot make one parent a carrier and the other none.
            value = "" if is_a_switch(support.value) else str(support.value).casefold()
            claims[value, tuple(places)].append(name)
    losers: set[str] = set()
    for (_, places), names in claims.items():
        mentions = supported[names[0]].mentions
        if len(names) <= len(places) or any(map(_is_shared, mentions)):
            continue
        owners = [
            name
            for name in names
            if any(
                _is_cued(one, fields[name], [fields[n] for n in names if n != name])
                for one in mentions
            )
        ]
        needed = [name for name in names if name in required]
        # With no sign of whose it is, asking for both is better than guessing.
        losers |= set(names) - set(owners or (needed if len(needed) <= len(places) else ()))
    return losers


def _is_shared(mention: Mention) -> bool:
    before, after = mention.neighbours()
    return not vocabulary.SHARING.isdisjoint([*before, *after])


def _is_cued(mention: Mention, field: Field, rivals: list[Field]) -> bool:
    """Whether the words next to the mention point to this field and not to its rivals."""
    before, after = mention.neighbours()
    own = set(field.wording.name).difference(*(rival.wording.name for rival in rivals))
    for group in (vocabulary.STARTS, vocabulary.ENDS):
        if not group.isdisjoint(own) and not group.isdisjoint(before[-2:]):
            return True
    near = mention.passage.words[mention.start : mention.end] if mention.in_words else []
    if not mention.in_words:
        near = [mention.passage.digits[mention.start : mention.end]]
    return Words(" ".join([*before, *near, *after])).touches(own - vocabulary.FUNCTION_WORDS)
