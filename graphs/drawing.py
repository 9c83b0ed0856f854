"""A compiled graph that draws itself as SVG. LangGraph's own picture comes from a web service."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any, cast

from langgraph.graph import END, START
from langgraph.graph.state import CompiledStateGraph

ROW, HEIGHT, GAP, MARGIN, CHAR = 38, 28, 46, 28, 7.3
LINE = 'fill="none" stroke="#8a9694" shape-rendering="crispEdges"'
COLOURS = {  # fill, outline and text
    "end": ("#1c2222", "#1c2222", "#ffffff"),
    "step": ("#ffffff", "#8a9694", "#1c2222"),
    "group": ("#e2f1ed", "#0f766e", "#0b5751"),
    "tool": ("#0f766e", "#0f766e", "#ffffff"),
}


class DrawnGraph(CompiledStateGraph[Any, Any, Any, Any]):
    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        return {"text/plain": f"<graph {self.name}>", "image/svg+xml": draw(self)}


def drawing_itself[G: CompiledStateGraph[Any, Any, Any, Any]](graph: G) -> G:
    """`compile` offers no choice of class. Copies of the graph keep this one."""
    graph.__class__ = cast(type[G], DrawnGraph)
    return graph


@dataclass(eq=False)
class _Box:
    name: str
    kind: str
    column: int
    children: list[_Box] = field(default_factory=list)
    x: float = 0
    y: float = 0

    @property
    def label(self) -> str:
        return {START: "start", END: "end"}.get(self.name, self.name)

    @property
    def width(self) -> float:
        return round(len(self.label) * CHAR + 22)

    @property
    def right(self) -> float:
        return self.x + self.width


def draw(graph: CompiledStateGraph[Any, Any, Any, Any]) -> str:
    """A tree from left to right, with other edges led around it. Conditional ones are dashed."""
    shape = graph.get_graph()
    edges = {(edge.source, edge.target): edge.conditional for edge in shape.edges}
    boxes = _lay_out(list(shape.nodes), list(edges))
    rim = max(box.right for box in boxes.values()) + MARGIN / 2
    width, height = rim + MARGIN / 2, max(box.y for box in boxes.values()) + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
            f'viewBox="0 0 {width:g} {height:g}" role="img" font-size="12" '
            'font-family="ui-monospace, Menlo, Consolas, monospace">',
            f"<title>The {escape(graph.get_name())} graph</title>",
            '<marker id="cuegraph-head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" '
            'markerHeight="6" orient="auto-start-reverse"><path d="M0 0L8 4L0 8z" fill="#8a9694"/>'
            '</marker><rect width="100%" height="100%" rx="10" fill="#fbfaf8"/>',
            *_arrows(boxes, edges, rim),
            *map(_box, boxes.values()),
            "</svg>",
        ]
    )


def _lay_out(names: list[str], edges: list[tuple[str, str]]) -> dict[str, _Box]:
    """Each leaf has a row, and a parent stands level with the middle of its children."""
    # `clarify` takes the top row, so that the edge from `route` to `read_reply` crosses no box.
    order = {name: place for place, name in enumerate(names)} | {"clarify": -1}
    targets: dict[str, list[str]] = {name: [] for name in names}
    for source, target in sorted(edges, key=lambda edge: order[edge[1]]):
        targets[source].append(target)
    boxes: dict[str, _Box] = {}
    rows = iter(range(len(names)))

    def place(name: str, parent: _Box | None) -> _Box:
        box = boxes[name] = _Box(name, _kind(name, parent), parent.column + 1 if parent else 0)
        box.children = [place(target, box) for target in targets[name] if target not in boxes]
        if box.children:
            box.y = (box.children[0].y + box.children[-1].y) / 2
        else:
            box.y = MARGIN + HEIGHT / 2 + next(rows) * ROW
        return box

    place(START, None)
    left = MARGIN / 2
    for column in range(max(box.column for box in boxes.values()) + 1):
        members = [box for box in boxes.values() if box.column == column]
        for box in members:
            box.x = left
        forks = any(len(box.children) > 1 for box in members)
        left = max(box.right for box in members) + (1.5 * GAP if forks else 0.7 * GAP) // 1
    return boxes


def _kind(name: str, parent: _Box | None) -> str:
    if name in (START, END):
        return "end"
    if parent and parent.kind == "group":
        return "tool"
    return "group" if name.startswith("priority_") else "step"


def _arrows(
    boxes: dict[str, _Box], edges: dict[tuple[str, str], bool], rim: float
) -> Iterator[str]:
    for (start, end), conditional in edges.items():
        source, target = boxes[start], boxes[end]
        style = LINE + ' marker-end="url(#cuegraph-head)"' + ' stroke-dasharray="4 3"' * conditional
        top = MARGIN / (4 if source.children else 2)  # leaves share one line back to `plan`
        descent = f"V{top:g}H{target.x + target.width / 2:g}V{target.y - HEIGHT / 2:g}"
        if target in source.children:
            bend = target.x - GAP / 2
            path = f"M{source.right:g} {source.y:g}H{bend:g}V{target.y:g}H{target.x:g}"
        elif source in target.children:  # back along the same line
            path = f"M{target.right + 8:g} {target.y:g}H{target.right:g}"
            if len(target.children) > 1:  # on a shared line, a head must show which one returns
                path = f"M{source.x - 10:g} {source.y:g}H{source.x - GAP / 2:g}"
        elif source.children:
            path = f"M{source.x + source.width / 2:g} {source.y - HEIGHT / 2:g}{descent}"
        else:
            path = f"M{source.right:g} {source.y:g}H{rim:g}{descent}"
        yield f'<path d="{path}" {style}/>'


def _box(box: _Box) -> str:
    fill, outline, ink = COLOURS[box.kind]
    return (
        f'<rect x="{box.x:g}" y="{box.y - HEIGHT / 2:g}" width="{box.width:g}" height="{HEIGHT}" '
        f'rx="{HEIGHT // 2 if box.kind == "end" else 7}" fill="{fill}" stroke="{outline}"/>'
        f'<text x="{box.x + box.width / 2:g}" y="{box.y + 4:g}" text-anchor="middle" '
        f'fill="{ink}">{escape(box.label)}</text>'
    )
