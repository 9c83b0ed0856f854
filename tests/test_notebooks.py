"""The notebooks in a real kernel, and the pictures that they show."""

import re
from itertools import combinations
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

from cuegraph import Plugin, Reply, Source, Step, build_graph, build_ingestion_graph
from cuegraph.testing import ScriptedModel, call
from support.requirements import ROOT

SVG = "{http://www.w3.org/2000/svg}"

NO_NETWORK = """
import sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        attempts.append(arguments)
        raise PermissionError("No network")

attempts = []
sys.addaudithook(refuse_network)
"""

SHOWN = {
    "patterns": [
        ">priority_20</text>",
        "2 in parallel",
        "€2990 delivered",
        "How tall are you",
        "Booked: the Mule, set up for 182 cm, Saturday noon.",
        "Mule.md",
        "- Fern: €750",
        "shares parts with: Mule, Swift.",
        "twelve parts",
        "cancelled",
        "Order 7588 will be collected.",
    ],
    "models": ["datetime.date(2027, 3, 3)", "less than or equal to 5", "price of chain"],
    "knowledge": [">post_process</text>", ">FBN1</text>", ">burning pain</text>", "acromicric"],
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_with_no_key_and_no_network(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(NO_NETWORK))
    notebook.cells.append(nbformat.v4.new_code_cell("assert not attempts, attempts"))

    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
    shown = "".join(o.get("text") or "".join(o.data.values()) for o in outputs)
    assert [words for words in SHOWN[path.stem] if words not in shown] == []
    assert not re.search(r"<(img|image|script|link)\b", shown)


@pytest.mark.parametrize("tools", [0, 1, 60])
def test_a_graph_and_its_copies_draw_every_node_and_edge_apart(make_assistant, tools):
    plugin = Plugin("many")
    for n in range(tools):
        plugin.add(lambda _: None, name=f"tool{'_x' * (n % 7)}_{n}", priority=n % 5, schema={})
    assistant = make_assistant(plugin, ScriptedModel())

    for graph in [
        assistant.graph,
        build_graph(plugin, model=ScriptedModel()).with_config(tags=["a copy"]),
        build_ingestion_graph([plugin], knowledge=assistant.knowledge),
    ]:
        assert graph._repr_mimebundle_.__module__.startswith("cuegraph.")  # or it would go online
        picture = ElementTree.fromstring(graph._repr_mimebundle_()["image/svg+xml"])
        shape = graph.get_graph()
        labels = [text.text for text in picture.findall(f"{SVG}text")]
        assert sorted(labels) == sorted(name.strip("_") for name in shape.nodes)
        assert len(picture.findall(f"{SVG}path")) == len(shape.edges)
        boxes = [
            [float(box.get(name)) for name in ("x", "y", "width", "height")]
            for box in picture.findall(f"{SVG}rect[@x]")
        ]
        for (x, y, width, height), (x2, y2, width2, _) in combinations(boxes, 2):
            assert x + width < x2 or x2 + width2 < x or abs(y - y2) > height
        for path in picture.findall(f"{SVG}path"):
            if descent := re.search(r"V[\d.]+H([\d.]+)V([\d.]+)$", path.get("d")):
                at, bottom = map(float, descent.groups())
                assert not [y for x, y, width, _ in boxes if x < at < x + width and y < bottom]


async def test_the_timeline_groups_only_what_started_together(make_assistant):
    plugin = Plugin("three")
    for name in "abc":
        plugin.add(lambda _: None, name=name, description=name, schema={})
    model = ScriptedModel([call(name) for name in "abc"])

    reply = await make_assistant(plugin, model, limits={"parallel_tools": 2}).ask("All of them")

    assert re.findall(r"<th.*?>(.*?)</th>", reply._repr_html_()) == [
        "priority 0<br>2 in parallel",
        "priority 0",
    ]


def test_a_replys_text_stays_text():
    markup = '"><img src=x>'
    step = Step(markup, {"name": markup}, "ok", priority=0, started=0, seconds=0)
    reply = Reply(
        thread="t",
        status="failed",
        text=markup,
        error=markup,
        sources=[Source(markup)],
        steps=[step],
    )
    assert "<img" not in reply._repr_html_()
    assert reply._repr_html_().count("&quot;&gt;&lt;img src=x&gt;") == 5
