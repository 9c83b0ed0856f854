"""D. Ingestion: the model extracts what needs reading, and a hook writes what must be exact."""

from cuegraph import Batch, Concept
from cuegraph.demo.articles import SUFFIX, Article
from cuegraph.demo.plugin import CAUSED_BY, CONDITION, GENE, INHERITED_AS, PATTERN, genetics

# These types are not the hook's, so a model's mistake cannot reach an exhaustive list.
genetics.extract(
    entities={
        "Disease": "a named disease, disorder or syndrome",
        "Symptom": "a sign or symptom that a patient has",
        "Treatment": "a drug, diet, operation or other therapy",
    },
    relations=[("Disease", "HAS_SYMPTOM", "Symptom"), ("Disease", "TREATED_WITH", "Treatment")],
)


@genetics.post_process(version=1)
def link_conditions(batch: Batch) -> None:
    """Link each article's condition to its genes and its inheritance patterns."""
    pages = batch.find_pages_by_name_suffix(batch.domain, batch.system, SUFFIX)
    for document in dict.fromkeys(page.document for page in pages):
        article = Article.read(document)
        condition = Concept(article.title, CONDITION)
        causes = [(condition, CAUSED_BY, Concept(gene, GENE)) for gene in article.genes]
        patterns = [(condition, INHERITED_AS, Concept(p, PATTERN)) for p in article.patterns]
        batch.upsert_concept(condition, aliases=article.abbreviations, document=document)
        batch.upsert_relations([*causes, *patterns], document=document)
