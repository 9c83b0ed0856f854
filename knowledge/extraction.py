"""Asking a model for a page's entities and relations, and keeping what the page supports."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema, create_model

from cuegraph.knowledge.concepts import MAX_NAME_CHARS, Concept, normalize_label
from cuegraph.knowledge.documents import Page
from cuegraph.knowledge.facts import EXTRACTION, Facts, Origin
from cuegraph.knowledge.vocabulary import Vocabulary

_SPACED_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_TASK = """\
List the entities that a text names. Copy each name exactly, once, without the words around it.
For the type Bird, the text "Nesting of the great crested grebe (GCG) in Dutch lakes. \
Unlike coots, the GCG avoids open water." gives \
{"entities":{"Bird":["great crested grebe","GCG","coots"]}}.

Now the types are:"""
_MOST_ITEMS = 32  # in one list, for one short page; a small model would repeat itself for ever
_INFLECTED_FROM = 5  # a shorter name must stand as a whole word: "ALS" is not in "also"


class Extractor:
    """The prompt and reply type for one vocabulary, and the check on a reply."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.version = vocabulary.version
        self._types = {normalize_label(name): name for name, _ in vocabulary.entities}
        self._relations = {normalize_label(name): name for _, name, _ in vocabulary.relations}
        self.reply_type = self._reply_type()
        self._instructions = self._write_instructions()
        self._question = f"Which names of {', '.join(self._types.values())} are in this text?"

    def prompt(self, page: Page) -> str:
        """The instructions come first, so that servers can cache them."""
        return f"{self._instructions}\n\nText:\n{page.passage}\n\n{self._question}"

    def check(self, page: Page, reply: Any) -> tuple[Facts, list[str]]:
        """The facts that are of a declared type and occur in the page, and why others are not."""
        document, text = page.document, normalize_label(page.passage)
        facts = Facts(Origin(document.system, EXTRACTION, self.version, document.key, page.id))
        named: dict[str, list[Concept]] = {}
        discarded = []
        for given_type, labels in reply.entities.items():
            type = self._types.get(normalize_label(given_type))
            for label in labels:
                if type is None:
                    discarded.append(f"{label!r}: {given_type!r} is not a declared type")
                elif not _occurs(name := normalize_label(label), text):
                    discarded.append(f"{label!r} does not occur in the page")
                else:
                    concept = Concept(" ".join(label.split()), type)
                    named.setdefault(name, []).append(concept)
                    facts.add_concepts([concept])
        for found in getattr(reply, "relations", []):
            relation = self._relations.get(normalize_label(found.relation), "")
            supported = [
                (source, relation, target)
                for source in named.get(normalize_label(found.source), [])
                for target in named.get(normalize_label(found.target), [])
                if source.key != target.key
                and self.vocabulary.allows(source.type, relation, target.type)
            ]
            facts.add_relations(supported)
            if not supported:
                discarded.append(
                    f"{found.source!r} {found.relation} {found.target!r} is not a declared "
                    "relation between entities of the page"
                )
        return facts, list(dict.fromkeys(discarded))

    def _reply_type(self) -> type[BaseModel]:
        """The schema lists the declared types, but validation takes any, to avoid a retry."""
        names = {"type": "array", "items": {"type": "string"}, "maxItems": _MOST_ITEMS}
        types = [*self._types.values()]
        by_type = {"type": "object", "properties": dict.fromkeys(types, names), "required": types}
        fields: dict[str, Any] = {
            "entities": Annotated[dict[str, list[str]], WithJsonSchema(by_type)]
        }
        if self._relations:
            choice = Field(json_schema_extra={"enum": [*self._relations.values()]})
            edge: Any = create_model("Relation", source=str, relation=(str, choice), target=str)
            bound: Any = Field(default_factory=list, json_schema_extra={"maxItems": _MOST_ITEMS})
            fields["relations"] = (list[edge], bound)
        return create_model("Extraction", **fields)

    def _write_instructions(self) -> str:
        lines = [_TASK]
        lines += [f"- {n}: {about}" if about else f"- {n}" for n, about in self.vocabulary.entities]
        if self.vocabulary.relations:
            lines.append("Then list the relations between them that the text states:")
            lines += [
                f"- {source or 'source'} {name} {target or 'target'}"
                for source, name, target in self.vocabulary.relations
            ]
        return "\n".join(lines)


def _occurs(name: str, text: str) -> bool:
    if not any(map(str.isalnum, name)) or len(name) > MAX_NAME_CHARS:
        return False
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name[-1]) else ""
    if name[-1].isalpha() and (len(name) >= _INFLECTED_FROM or not name.isascii()):
        after = ""
    return bool(re.search(before + re.escape(name) + after, text))
