"""Answers that a reader can check: citations, figures, and who may see which document."""

import random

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


def linking():
    films = Plugin("films")
    films.graph_tool()

    @films.post_process
    def link(batch):
        for document in batch.documents:
            person, film = document.text.split(" directed ")
            fact = Concept(film, "Film"), "DIRECTED_BY", Concept(person, "Person")
            batch.upsert_relation(*fact, document=document)

    return films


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
    assistant = make_assistant([linking()], ScriptedModel(step, "No way."))
    await assistant.knowledge.upsert_relations(assistant.domain, FACTS)
    assert (await assistant.ask("What about Harbour, Ann, Bo and Cy?")).text == text


async def test_a_follow_up_is_also_searched_with_what_came_before(library):
    assistant, model = await library("Yes [1].", "Yes [1].", "Yes [1].")
    await assistant.ask("Tell me of the kettle", thread="t")
    assert (await assistant.ask("How often?", thread="t")).sources[0].source == "kettle"
    await assistant.ask("And the lamp?", thread="t")
    assert "24 months" in model.requests[-1].messages[-1].text


@pytest.mark.parametrize("seed", range(3))
async def test_nothing_restricted_reaches_a_prompt_a_reply_or_a_source(make_assistant, seed):
    seeded, teams = random.Random(seed), ["red", "green", "blue"]
    readers = {
        f"secret{letter * 4}": seeded.sample(teams, seeded.randint(0, 2)) for letter in "abcdef"
    }

    def model_step(request):
        if "<results>" in request.messages[-1].text:
            return "Here it is [1]."
        search = call("search_documents", query="somebody directed")
        return [search, walk("somebody", "DIRECTED_BY", "Film")]

    model = ScriptedModel(*[model_step] * 9)
    assistant = make_assistant([linking()], model, access=lambda ctx: {"team": ctx.user})
    await assistant.ingest(
        Document(film, f"somebody directed {film}", metadata={"team": its} if its else {})
        for film, its in readers.items()
    )
    for user in teams:
        before = len(model.requests)
        reply = await assistant.ask("What has somebody made?", user=user)
        shown = reply.model_dump_json() + "".join(it.text for it in model.requests[before:])
        assert {film for film in readers if film in shown} == {
            film for film, its in readers.items() if user in its
        }
