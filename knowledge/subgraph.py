"""A part of the knowledge graph that draws itself in a notebook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

from cuegraph.knowledge.concepts import Concept, Relation

_COLOURS = ["#4c78a8", "#f58518", "#54a24b", "#e45756", "#b279a2", "#72b7b2", "#9d755d"]
_COLUMN, _ROW, _BOX_WIDTH, _BOX_HEIGHT, _MARGIN = 350, 34, 210, 26, 10
_LABEL_CHARS = 30


@dataclass(frozen=True)
class Subgraph:
    """Concepts in `layers`, by their distance from the start. `truncated` says there are more."""

    layers: Sequence[Sequence[Concept]]
    relations: Sequence[Relation]
    truncated: bool = False

    @classmethod
    def around(
        cls,
        start: Sequence[Concept],
        touching: Callable[[Sequence[Concept], int], Sequence[Relation]],
        depth: int,
        limit: int,
    ) -> Self:
        """Grow outwards from `start`. `touching` gives the first relations of some concepts."""
        layers, seen = [start], {concept.key for concept in start}
        relations: dict[Relation, None] = {}
        while layers[-1] and len(layers) <= depth and len(relations) <= limit:
            relations |= dict.fromkeys(touching(layers[-1], limit + 1))
            ends = {end.key: end for s, _, t in list(relations)[:limit] for end in (s, t)}
            layers.append([end for key, end in ends.items() if key not in seen])
            seen.update(ends)
        return cls(list(filter(None, layers)), list(relations)[:limit], len(relations) > limit)

    @property
    def concepts(self) -> list[Concept]:
        return [concept for layer in self.layers for concept in layer]

    def _repr_svg_(self) -> str:
        rows = max(map(len, self.layers), default=0)
        places = {
            concept.key: (
                _MARGIN + column * _COLUMN,
                _MARGIN + (row + 0.5) * rows / len(layer) * _ROW,
            )
            for column, layer in enumerate(self.layers)
            for row, concept in enumerate(layer)
        }
        types = sorted({concept.type for concept in self.concepts})
        colours = {type: _COLOURS[index % len(_COLOURS)] for index, type in enumerate(types)}
        legend = [f'<tspan fill="{c}">■</tspan> {escape(type)}' for type, c in colours.items()]
        note = "more relations are not shown" if self.truncated else "" if rows else "no concepts"
        width, height = max(len(self.layers), 2) * _COLUMN, (rows + 1) * _ROW + _MARGIN
        return "".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
                '<rect width="100%" height="100%" fill="white"/>'
                '<marker id="cuegraph-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" '
                'markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z" fill="#888"/></marker>',
                *(_arrow(places[s.key], type, places[t.key]) for s, type, t in self.relations),
                *(_box(c, places[c.key], colours[c.type]) for c in self.concepts),
                f'<text x="{_MARGIN}" y="{height - _MARGIN}">{"  ".join([*legend, note])}</text>',
                "</svg>",
            ]
        )


def _box(concept: Concept, place: tuple[float, float], colour: str) -> str:
    x, y = place
    label = "".join(filter(str.isprintable, " ".join(concept.label.split())))
    short = label if len(label) <= _LABEL_CHARS else label[: _LABEL_CHARS - 1] + "…"
    return (
        f'<g><title>{escape(label)}</title><rect x="{x}" y="{y - _BOX_HEIGHT / 2:.0f}" rx="6" '
        f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" fill="{colour}"/><text fill="white" '
        f'x="{x + _BOX_WIDTH / 2}" y="{y + 4:.0f}" text-anchor="middle">{escape(short)}</text></g>'
    )


def _arrow(source: tuple[float, float], type: str, target: tuple[float, float]) -> str:
    (x1, y1), (x2, y2) = source, target
    x1, x2 = x1 + _BOX_WIDTH * (x1 <= x2), x2 + _BOX_WIDTH * (x2 <= x1)
    bend = x1 + 70 if x1 == x2 else (x1 + x2) / 2
    # The name stands at the end that is farther from the start, where the arrows have fanned out.
    x, y = (bend + 45, (y1 + y2) / 2) if x1 == x2 else max((x1, y1), (x2, y2))
    return (
        f'<path d="M{x1} {y1:.0f}C{bend} {y1:.0f} {bend} {y2:.0f} {x2} {y2:.0f}" fill="none" '
        f'stroke="#bbb" marker-end="url(#cuegraph-arrow)"/><text x="{x - 10}" y="{y - 4:.0f}" '
        f'text-anchor="end" font-size="9" fill="#555">{escape(type)}</text>'
    )
