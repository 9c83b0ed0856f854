"""Reading an article about a condition with regular expressions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, get_args

from cuegraph import Document
from cuegraph.demo.plugin import Pattern

SUFFIX = ".condition.md"

_SENTENCE_END = re.compile(r"(?:(?<=[.?])|(?<=\.\))) (?=\(?[A-Z])")
_ABBREVIATION = re.compile(r"\((?:[a-z]+ ){0,4}([A-Z][A-Z\d-]+)\)")

_PATTERNS = {pattern.lower(): pattern for pattern in get_args(Pattern)}
_PATTERN = rf"(?:{'|'.join(_PATTERNS)})\b"
# "inherited in an X pattern" and "has X or Y inheritance", but not "males with an X disorder".
_STATES_PATTERN = re.compile(
    r"\b(?:inherited in|occurs? in|usually in|ha[sd]|have|having|follows?|shown|by its|is|are"
    r"|considered|classified as|described as|to be|called)"
    rf" (?:either )?(?:an? ?)?(?:autosomal )??{_PATTERN}"
    rf"(?:(?:,|,? or|,? and)(?:, less commonly,)? (?:an? )?{_PATTERN})*",
    re.IGNORECASE,
)
_DENIES_PATTERN = re.compile(
    r"^(?:A condition is considered|Unlike)|(?:previously|once) (?:thought|considered)"
    r"|\b(?:not|never)(?: \w+){0,3} (?:inherited in|have an|follow an)"
)

_SYMBOL = r"(?<![\w/-])(?!(?:[DR]NA|[IVX]+)\b)[A-Z][A-Z\d]+(?:orf\d+)?(?:-[A-Z\d]+)?(?![\w/-])"
_SYMBOLS = rf"{_SYMBOL}(?:(?:,| or) {_SYMBOL}){{0,40}}(?:,? (?:and|or) (?:the )?{_SYMBOL})?"
# "the A, B, or C gene", "two genes: A and B", "mutations in A cause".
_NAMES_GENES = re.compile(
    rf"{_SYMBOLS}(?= genes?\b| are the genes)"
    rf"|\bgenes?(?:[,:]|,? (?:including|called|such as|are))(?: the)? {_SYMBOLS}"
    rf"|\b[Mm]utations? in (?:either )?{_SYMBOLS}(?=[,.]| (?:cause|can|are|have|account))"
)
_ASIDE = re.compile(r" \([^()]{0,200}\)|, which provides [^,]{0,200},?")
_CLAUSE_END = re.compile(r"; |, (?:but|although|while|or by|which is) ")
_BLAMES = re.compile(
    r"\bcaus(?:e|es|ed|ing)\b|\bresult(?:s|ing)? (?:\w+ ){0,2}from|responsible for|\baccounts? for"
    r"|\bdue to|(?:identified|found|reported) in\b(?! DNA)|\bha(?:ve|s) (?:\w+ ){0,2}mutations? in"
    r"|mutations? .{0,80}(?:associated with|results? in|predispose)"
    r"|(?:commonly|frequently) (?:mutated|involved)|associated with (?:inherited )?mutations"
)
_DENIES_CAUSE = re.compile(
    r"\bnot (?:\w+ ){0,2}(?:caused?|have|found|identified|associated)\b|\bno (?:\w+ )?mutation"
)
_IN_PASSING = re.compile(
    rf"{_DENIES_CAUSE.pattern}|\bwithout\b|other than"
    r"|\bmodif(?:y|ies|ier)|severity|more severe|\brisk\b|polymorphism"
    r"|(?:another|other|similar|related) (?:\w+ )?(?:condition|disorder)|similar features"
    r"|provides? instructions for making an?|produced from|\bunclear|\bwhether"
)
_MUTATED = re.compile(r"[Mm]utat(?:ion|ed)|[Vv]ariations in|involved in|associated with|delet")


@dataclass(frozen=True)
class Article:
    """A `# title`, then `## sections` such as "Genetic changes" and "Inheritance"."""

    title: str
    sections: dict[str, str]

    @classmethod
    def read(cls, document: Document) -> Self:
        head, *parts = re.split(r"^##[ \t]+(.+)$", document.text, flags=re.MULTILINE)
        heading = re.search(r"^#[ \t]+(\S.*)$", head, flags=re.MULTILINE)
        title = heading[1] if heading else document.name[: -len(SUFFIX)].replace("-", " ")
        sections = {
            name.strip().capitalize(): " ".join(text.split())
            for name, text in zip(parts[::2], parts[1::2], strict=True)
        }
        return cls(title.strip() or document.name, sections)

    @property
    def abbreviations(self) -> list[str]:
        """As in "Phenylketonuria (PKU) is...", at the very start."""
        opening = self.sections.get("Information", "")
        if not opening.lower().startswith(self.title.lower()):
            return []
        found = _ABBREVIATION.match(opening[len(self.title) :].lstrip())
        return [found[1]] if found else []

    @property
    def patterns(self) -> list[str]:
        """The inheritance patterns that it states, for any form of the condition."""
        stated = {
            _PATTERNS[name.lower()]
            for sentence in self._sentences("Inheritance")
            if not _DENIES_PATTERN.search(sentence)
            for claim in _STATES_PATTERN.findall(sentence)
            for name in re.findall(_PATTERN, claim, re.IGNORECASE)
        }
        if stated & {"X-linked dominant", "X-linked recessive"}:
            stated.discard("X-linked")
        return sorted(stated)

    @property
    def genes(self) -> list[str]:
        """The genes that it names as a cause, without those that it only mentions."""
        clauses = [
            clause
            for sentence in self._sentences("Genetic changes")
            for clause in _CLAUSE_END.split(_ASIDE.sub("", sentence))
        ]
        direct = [clause for clause in clauses if not _IN_PASSING.search(clause)]
        blaming = [clause for clause in direct if _BLAMES.search(clause)]
        if _MUTATED.search(clauses[0]) and not _DENIES_CAUSE.search(clauses[0]):
            blaming.append(clauses[0])  # the opening names the cause, in whatever words
        return _genes_in(blaming) or _genes_in(c for c in direct if "mutations in" in c.lower())

    def _sentences(self, section: str) -> list[str]:
        return sentences(self.sections.get(section, ""))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def _genes_in(clauses: Iterable[str]) -> list[str]:
    lists = [found for clause in clauses for found in _NAMES_GENES.findall(clause)]
    return sorted(set(re.findall(_SYMBOL, " ".join(lists))))
