"""Reading an article about a condition with regular expressions."""

import re
from dataclasses import dataclass
from typing import Self, get_args

from cuegraph import Document
from cuegraph.demo.plugin import Pattern

SUFFIX = ".condition.md"

_SENTENCE_END = re.compile(r"(?<=[.?])\)? (?=\(?[A-Z])")
_ABBREVIATION = re.compile(r"\((?:[a-z]+ ){0,4}([A-Z][A-Z\d-]+)\)")

_PATTERNS = {pattern.lower(): pattern for pattern in get_args(Pattern)}
_PATTERN = rf"\b(?:{'|'.join(_PATTERNS)})\b"
# "inherited in an X pattern", "has X or Y inheritance"; not "males with an X disorder".
_STATES_PATTERN = re.compile(
    r"\b(?:inherited in|occurs? in|is usually in|ha[sd]|have|having|follows?|shown|is|are"
    r"|considered|classified as|described as|(?:considered|appears) to be|pattern called)"
    rf" (?:either )?(?:an? )?{_PATTERN}"
    rf"(?:(?:,| or|, or|, and| and)(?:, less commonly,)? (?:an? )?{_PATTERN})*",
    re.IGNORECASE,
)
_NOT_A_CLAIM = re.compile(
    r"^(?:A condition is considered|Unlike)|previously thought|once thought"
    r"|\b(?:not|never)(?: \w+){0,3} (?:inherited in|have an|follow an)"
)

_SYMBOL = r"(?<![\w/-])(?!(?:DNA|RNA|[IVX]+)\b)[A-Z][A-Z\d]+(?:orf\d+)?(?:-[A-Z\d]+)?(?![\w/-])"
_SYMBOLS = rf"{_SYMBOL}(?:(?:,|,? and|,? or|,? and/or) (?:the )?{_SYMBOL})*"
_NAMES_GENES = re.compile(
    rf"{_SYMBOLS}(?= genes?\b)"
    rf"|\bgenes?(?:[,:]|,? (?:including|called|known as|are))(?: the)? {_SYMBOLS}"
    rf"|\b[Mm]utations? in (?:either )?{_SYMBOLS}(?=[,.]| (?:cause|can|are|have|account))"
)
_ASIDE = re.compile(r" \([^()]*\)")
_BLAMES = re.compile(
    r"\bcaus(?:e|es|ed|ing)\b|\bresult(?:s|ing)? from|responsible for|\baccount(?:s|ing)? for"
    r"|\bdue to|(?:identified|found|reported) in|\bha(?:ve|s) (?:\w+ ){0,2}mutations? in"
    r"|mutations? .*(?:associated with|results? in|most common)|associated with mutations"
)
_IN_PASSING = re.compile(
    r"\b(?:do|does|did|is|are|has|have) not (?:\w+ ){0,2}(?:cause|have|found|identified|associated)"
    r"|\bno (?:\w+ )?mutation|\bwithout\b|other than|\bmodif(?:y|ies|ier)|severity|more severe"
    r"|\brisk\b|polymorphism|(?:another|other|similar|related) (?:\w+ )?(?:condition|disorder)"
    r"|provides? instructions|produced from|\bunclear|\bwhether"
)
_OPENS_WITH_CAUSE = re.compile(r"[Mm]utation|[Vv]ariations in|involved in|associated with|delet")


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
            if not _NOT_A_CLAIM.search(sentence)
            for claim in _STATES_PATTERN.findall(sentence)
            for name in re.findall(_PATTERN, claim, re.IGNORECASE)
        }
        if stated & {"X-linked dominant", "X-linked recessive"}:
            stated.discard("X-linked")
        return sorted(stated)

    @property
    def genes(self) -> list[str]:
        """The genes that it names as a cause, without those that it only mentions."""
        genes: set[str] = set()
        for number, sentence in enumerate(self._sentences("Genetic changes")):
            opens_with_cause = number == 0 and _OPENS_WITH_CAUSE.search(sentence)
            for clause in _ASIDE.sub("", sentence).split("; "):
                if opens_with_cause or (_BLAMES.search(clause) and not _IN_PASSING.search(clause)):
                    genes.update(re.findall(_SYMBOL, " ".join(_NAMES_GENES.findall(clause))))
        return sorted(genes)

    def _sentences(self, section: str) -> list[str]:
        return _SENTENCE_END.split(self.sections.get(section, ""))
