"""The plugin, and the names in its graph."""

from typing import Literal

from cuegraph import Plugin

NOTICE = "This is general information, not medical advice."
EXAMPLES = [
    "How common is Marfan syndrome?",
    "What is the chance that our child has cystic fibrosis?",
    "List all conditions with X-linked recessive inheritance",
    "Compare hemophilia, Huntington disease and PKU",
]

CONDITION, GENE, PATTERN = "Condition", "Gene", "InheritancePattern"
CAUSED_BY, INHERITED_AS = "CAUSED_BY", "INHERITED_AS"

Pattern = Literal[
    "autosomal dominant",
    "autosomal recessive",
    "X-linked dominant",
    "X-linked recessive",
    "X-linked",
    "Y-linked",
    "mitochondrial",
    "codominant",
]

genetics = Plugin(
    "genetics",
    domain="genetics",
    system="helpdesk",
    instructions="You are a genetics helpdesk. Give general information, never medical advice.",
)
