"""Giving what a reply holds to fields, so that a small model need only choose among the rest."""

from dataclasses import dataclass, field
from typing import Any

from cuegraph.understanding.answers.bare import runs_the_other_way, says_yes_or_no
from cuegraph.understanding.answers.finds import Find, finds_by_kind
from cuegraph.understanding.answers.questions import OpenQuestion
from cuegraph.understanding.fields import Field, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import Words
from cuegraph.understanding.support.choices import is_a_switch, naming

_MOST_FINDS = 12


@dataclass
class Candidates:
    """The values that code has `settled`, and for other fields the values `open` to the model.

    None in `open` leaves the wording to the model.
    """

    settled: dict[str, Any] = field(default_factory=dict)
    open: dict[str, list[Any] | None] = field(default_factory=dict)


def find_candidates(said: Passage, asked: OpenQuestion) -> Candidates:
    finds, rest = finds_by_kind(said, asked)
    placing = _Placing(said, asked, tidy=not asked.new_words(rest))
    for kind, its_finds in finds.items():
        fields = [one for one in asked.fields.values() if _kind(one) == kind]
        placing.assign(its_finds[:_MOST_FINDS], fields)
    for one in asked.fields.values():
        if _kind(one) == "choice":
            placing.choose(one)
    found = placing.found
    for name, one in asked.fields.items():
        untouched = name not in found.settled and name not in found.open
        named = _kind(one) == "other" and said.touches(placing.own_words(one))
        unread = name == asked.field and not found.settled and not finds.get(_kind(one))
        if untouched and (named or unread) and _kind(one) != "choice":
            # A small model would cut a note or a reason down to a word.
            prose = name == asked.field and not vocabulary.PROSE.isdisjoint(one.wording.name)
            found.open[name] = [said.text] if prose else None
    if any(word.lower() in vocabulary.DOUBTS for word in said.cased if not word.isupper()):
        return Candidates({}, {name: [value] for name, value in found.settled.items()} | found.open)
    return found


def _kind(one: Field) -> str:
    if one.closed or one.types == {"boolean"}:
        return "choice"
    if one.moment in ("date", "time"):
        return one.moment
    if one.numeric:
        return "number"
    return "place" if one.is_a_place and "string" in one.types else "other"


@dataclass
class _Placing:
    """`tidy` says that, its finds aside, the reply has no word that the request lacks."""

    said: Passage
    asked: OpenQuestion
    tidy: bool
    found: Candidates = field(default_factory=Candidates)

    def own_words(self, one: Field) -> set[str]:
        """The words of the field's name that point to it alone."""
        others = (other.wording.name for other in self.asked.fields.values() if other is not one)
        words = set(one.wording.name).difference(*others) - vocabulary.FUNCTION_WORDS
        words = words & one.wording.subject or words
        return {word for word in words if not self.asked.purpose.relatives(word)} or words

    def choose(self, one: Field) -> None:
        """A small model guesses at a choice that the reply does not name, so it gets none."""
        said, choices = self.said, one.choices or [True, False]
        if all(map(is_a_switch, choices)):
            answers = one.name == self.asked.field and says_yes_or_no(said)
            if answers or said.touches(self.own_words(one)):
                self.found.open[one.name] = choices
            return
        shares = [naming(choice, one, said) for choice in choices]
        if shares.count(1) == 1 and not said.negated:
            self.found.settled[one.name] = choices[shares.index(1)]
        elif any(shares) or (one.name == self.asked.field and self.answers_by_yes_or_no()):
            self.found.open[one.name] = choices

    def answers_by_yes_or_no(self) -> bool:
        return any(is_a_switch(one.label) for one in self.asked.options) and says_yes_or_no(
            self.said
        )

    def assign(self, finds: list[Find], fields: list[Field]) -> None:
        """Give each find to the field that the words beside it point to, else to an open one."""
        settled, left = self.found.settled, []
        for find in finds:
            able = [one for one in fields if _can_fill(find, one)]
            cued = [one for one in able if self.is_cued(find, one)]
            negated = not vocabulary.NEGATIONS.isdisjoint(find.before)
            whole = find.sure or not (cued and cued[0].is_a_place)
            if len(cued) == 1 and cued[0].name not in settled and whole and not negated:
                settled[cued[0].name] = find.value(cued[0])
            elif able:
                left.append((find, able))
        wanted = self.wanted([one for one in fields if one.name not in settled], len(left))
        pairs = [
            (find, one) for (find, able), one in zip(left, wanted, strict=False) if one in able
        ]
        if len(left) == len(wanted) == len(pairs) and all(self.is_plain(*pair) for pair in pairs):
            settled |= {one.name: find.value(one) for find, one in pairs}
            return
        for find, able in left:
            for one in self.wanted([one for one in able if one.name not in settled], 0):
                self.offer(find, one)

    def wanted(self, fields: list[Field], finds: int) -> list[Field]:
        """The fields that finds with no cue may fill. A known value yields only to a correction."""
        asked = [one for one in fields if one.name == self.asked.field]
        missing = [one for one in fields if one in asked or one.name not in self.asked.known]
        if not self.said.distinct.isdisjoint(vocabulary.CORRECTING) and finds < len(fields):
            return fields
        return (asked if finds == 1 else []) or missing or (fields if self.tidy else [])

    def is_plain(self, find: Find, one: Field) -> bool:
        """Whether a find with no cue is still surely the field's."""
        if not find.sure or not vocabulary.NEGATIONS.isdisjoint(find.before[-3:]):
            return False
        # A date, a time or "in Reno" says what it is, while a number or a name may be anything's.
        locates = one.is_a_place and not vocabulary.LOCATING.isdisjoint(find.before[-1:])
        return self.tidy or locates or one.moment is not None

    def offer(self, find: Find, one: Field) -> None:
        offered = self.found.open.get(one.name, [])
        if one.is_a_place and not find.sure and (one.name == self.asked.field or find.before):
            self.found.open[one.name] = None
        elif offered is not None and (find.sure or one.name == self.asked.field):
            self.found.open[one.name] = [*offered, find.value(one)]

    def is_cued(self, find: Find, one: Field) -> bool:
        lead = [word for word in find.before if word not in vocabulary.LINKS][-1:]
        if one.is_an_identifier and any(map(self.asked.purpose.relatives, telling(lead))):
            return True  # "order 1043"
        for group in (vocabulary.STARTS, vocabulary.ENDS):
            if not group.isdisjoint(one.wording.name) and not group.isdisjoint(lead):
                return True
        only_place = sum(other.is_a_place for other in self.asked.fields.values()) == 1
        if one.is_a_place and only_place and lead == ["in"]:
            return True
        own = self.own_words(one) - vocabulary.STARTS - vocabulary.ENDS
        return find.measured or Words(" ".join(find.after[:1] or find.before[-3:])).touches(own)


def _can_fill(find: Find, one: Field) -> bool:
    """ "Not 1042" and "before Friday" give no value, unless the field is called `before`."""
    rejected = vocabulary.REJECTING.intersection(find.before[-1:]) - set(one.wording.name)
    return not rejected and find.value(one) is not None and not runs_the_other_way(find.before, one)
