"""Answers that a reader can check: citations, figures, and walks over the graph."""

import pytest

from cuegraph import Concept, Document, Plugin, Result
from cuegraph.testing import ScriptedModel, call, go_on

pytestmark = pytest.mark.only("assistant")

KETTLE = Document("kettle", "# Kettle\n\n## Care\n\nDescale the kettle every 30 days.")
LAMP = Document("lamp", "# Lamp\n\nThe lamp has a warranty of 24 months.")


def number_of(title, request):
    """The number by which the model was shown a document's passage."""
    line = next(it for it in request.text.splitlines() if it.startswith("[") and title in it)
    return line[1 : line.index("]")]


@pytest.fixture
def library(make_assistant):
    async def make(*replies, plugins=(), **options):
        model = ScriptedModel(*replies)
        assistant = make_assistant(list(plugins), model, **options)
        await assistant.ingest([KETTLE, LAMP])
        return assistant, model

    return make


async def test_sources_are_the_cited_passages_in_the_order_of_their_marks(library):
    def answer(request):
        return (
            f"24 months [{number_of('Lamp', request)}]. 30 days [{number_of('Kettle', request)}]."
        )

    assistant, _ = await library(answer, lambda it: f"30 days [{number_of('Kettle', it)}].")
    both = await assistant.ask("Descale the kettle when? And the lamp?")
    assert both.text == "24 months [1]. 30 days [2]."
    assert [(it.source, it.title) for it in both.sources] == [
        ("lamp", "Lamp"),
        ("kettle", "Kettle"),
    ]
    assert "every 30 days" in both.sources[1].quote

    one = await assistant.ask("Descale the kettle when? And the lamp?")
    assert [source.source for source in one.sources] == ["kettle"]


async def test_a_comparison_searches_once_for_each_topic(library):
    shop = Plugin("shop")
    shop.add(lambda _: "9 to 5", name="hours", schema={})
    searches = [call("search_documents", query=it) for it in ("kettle", "lamp")]
    assistant, model = await library(searches, "They differ [1][2].", plugins=[shop])
    reply = await assistant.ask("Compare the two")
    assert {source.source for source in reply.sources} == {"kettle", "lamp"}
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "invented",
    [
        "Every 45 days [1].",
        "Every 30 days [7].",
        "See https://kettle.example [1].",
        "Use K200 [1].",
    ],
)
async def test_an_unsupported_figure_is_corrected_before_the_user_sees_it(library, invented):
    assistant, model = await library(f"Descale it. {invented} Then rinse.", "Every 30 days [1].")
    events = [event async for event in assistant.stream("When do I descale the kettle?")]
    streamed = "".join(event.text for event in events if event.type == "text")
    assert streamed == events[-1].reply.text == "Descale it. Every 30 days [1]."
    assert "nothing here supports" in model.requests[1].text


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("The lamp has 24 months [{kettle}].", False),
        ("Both: 30 days and 24 months [{kettle}][{lamp}].", True),
        ("The lamp has 24 months [{lamp}]. In 24 months, descale every 30 days [{kettle}].", True),
        ("Every 30 days. [{kettle}] The lamp has 24 months. [{lamp}]", True),
    ],
)
async def test_a_figure_must_stand_in_a_passage_that_is_cited(library, text, is_shown):
    def answer(request):
        return text.format(kettle=number_of("Kettle", request), lamp=number_of("Lamp", request))

    assistant, model = await library(answer, "I cannot say.")
    await assistant.ask("Descale the kettle when? And the lamp?")
    assert ("24 in the cited passage" not in model.requests[-1].text) == is_shown


LEAFLET = (
    "Take 50 mg a day for 3 to 5 days. Of 500 patients, 9 had a rash. Ring between 8:30 and 16:00."
)


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("Take 50 mg, for at least 3 days.", True),
        ("Nehmen Sie 50 Milligramm; 500 Personen nahmen teil.", True),
        ("Ring by 4:00 p.m.", True),
        ("Take 500 mg.", False),
        ("Take it for 9 days.", False),
        ("Ring from 9:30.", False),
    ],
)
async def test_a_figure_must_have_the_role_that_the_evidence_gives_it(
    make_assistant, text, is_shown
):
    assistant = make_assistant([], ScriptedModel(text, "See the leaflet."))
    await assistant.ingest(Document("leaflet", LEAFLET))
    reply = await assistant.ask("What do I take?")
    assert reply.text == (text if is_shown else "See the leaflet.")


async def test_a_role_from_an_earlier_turn_still_counts(make_assistant):
    clinic = Plugin("clinic")
    clinic.add(lambda: LEAFLET, name="leaflet")
    model = ScriptedModel(call("leaflet"), "Take 50 mg.", "Take 500 mg.", "See the leaflet.")
    assistant = make_assistant([clinic], model)
    await assistant.ask("What do I take?", thread="t")
    reply = await assistant.ask("Were there really 500 patients?", thread="t")
    assert reply.text == "See the leaflet."


async def test_a_figure_that_stays_unsupported_is_withheld(library):
    assistant, _ = await library("Every 45 days [1].", "Every 46 days [1].")
    reply = await assistant.ask("When do I descale the kettle?")
    assert (reply.status, reply.sources) == ("failed", [])
    assert reply.text.startswith("I have left out a part of this answer")


async def test_a_sum_is_supported_once_it_is_calculated(make_assistant):
    shop = Plugin("shop")
    shop.add(lambda _: {"kettle": 19.9, "lamp": 40.2}, name="prices", schema={})
    summing = call("calculate", expression="19.9 + 40.2")
    model = ScriptedModel(call("prices"), "It is 60.10.", summing, "It is 60.10.")
    reply = await make_assistant([shop], model).ask("What do both cost?")
    assert (reply.status, reply.text) == ("answered", "It is 60.10.")
    assert [step.tool for step in reply.steps] == ["prices", "calculate"]


@pytest.mark.parametrize("expression", ["__import__('os')", "9 ** 9 ** 9", "1 / 0", "'a' * 3", ""])
async def test_calculate_takes_only_sums_that_have_a_value(make_assistant, expression):
    shop = Plugin("shop")
    shop.add(lambda _: "9 to 5", name="hours", schema={})
    model = ScriptedModel(call("calculate", expression=expression), "I cannot work that out.")
    reply = await make_assistant([shop], model).ask("Work it out")
    assert [step.outcome for step in reply.steps] == ["failed"]


async def test_the_model_can_go_on_after_a_verbatim_answer(make_assistant):
    shop = Plugin("shop")
    shop.add(lambda _: Result.answer("Open."), name="hours", schema={})
    shop.add(lambda _: Result.answer("In town."), name="place", schema={})
    model = ScriptedModel([call("hours"), go_on()], call("place"))
    reply = await make_assistant([shop], model).ask("If you are open, where are you?")
    assert reply.text == "Open.\n\nIn town."


def walk(start, start_link, answer_type, answer_link=None, **more):
    links = {"start_link": start_link, "answer_link": answer_link or start_link}
    return call("query_graph", start=start, answer_type=answer_type, **links, **more)


ANN, BO, CY = (Concept(name, "Person") for name in ("Ann", "Bo", "Cy"))
HARBOUR, MEADOW, ANN_THE_FILM = (Concept(it, "Film") for it in ("Harbour", "Meadow", "Ann"))
FACTS = [
    *((film, "DIRECTED_BY", ANN) for film in (HARBOUR, MEADOW)),
    *((HARBOUR, "STARS", BO), (MEADOW, "STARS", CY), (ANN_THE_FILM, "STARS", CY)),
    (MEADOW, "RELEASED", Concept("1999", "Year")),
    *((ANN, "PARENT", BO), (BO, "PARENT", CY)),
]
BY_DIRECTOR = "Harbour → Person (directed by) → Film (directed by)"


@pytest.mark.parametrize(
    ("step", "text"),
    [
        (walk("harbour", "DIRECTED_BY", "Person"), "Harbour → Person (directed by): 1\n\n- Ann\n"),
        (walk("Bo", "STARS", "Film"), "Bo → Film (stars): 1\n\n- Harbour\n"),
        (walk("harbour", "DIRECTED_BY", "Film"), f"{BY_DIRECTOR}: 1\n\n- Meadow\n"),
        (walk("harbour", "DIRECTED_BY", "Film", count=True), f"{BY_DIRECTOR}: 1"),
        (
            walk("harbour", "DIRECTED_BY", "Person", "STARS"),
            f"{BY_DIRECTOR} → Person (stars): 1\n\n- Cy\n",
        ),
        (walk("Cy", "STARS", "Year"), "Cy → Film (stars) → Year (released): 1\n\n- 1999\n"),
        (walk("Bo", "PARENT", "Person"), "Bo → Person (parent): 1\n\n- Cy\n"),
        (
            walk("Cy", "PARENT (reversed)", "Person", long_way=["PARENT (reversed)"]),
            "Cy → Person (parent (reversed)) → Person (parent (reversed)): 1\n\n- Ann\n",
        ),
        (
            walk("Ann", "STARS", "Person", count=True),
            "Ann → Person (stars): 1\n\nAnn → Film (stars) → Person (stars): 0",
        ),
        (walk("Bo", "PARENT", "Year"), "No way."),
    ],
)
async def test_the_graph_tool_walks_the_links_that_the_model_names(make_assistant, step, text):
    films = Plugin("films")
    films.graph_tool()
    assistant = make_assistant([films], ScriptedModel(step, "No way."))
    await assistant.knowledge.upsert_relations(assistant.domain, FACTS)
    assert (await assistant.ask("What about Harbour, Ann, Bo and Cy?")).text == text


async def test_a_follow_up_is_also_searched_with_what_came_before(library):
    assistant, model = await library("Yes [1].", "Yes [1].", "Yes [1].")
    await assistant.ask("Tell me of the kettle", thread="t")
    assert (await assistant.ask("How often?", thread="t")).sources[0].source == "kettle"
    await assistant.ask("And the lamp?", thread="t")
    assert "24 months" in model.requests[-1].messages[-1].text
