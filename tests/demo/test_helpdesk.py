"""Each pattern of the demo, through the assistant."""

from contextlib import aclosing
from pathlib import Path

import pytest

from cuegraph import TextDelta, ToolProgress
from cuegraph.demo import NOTICE, genetics, load_sheets
from cuegraph.testing import ScriptedModel, call, decline, said


@pytest.mark.parametrize(
    ("chosen", "shown", "left_out"),
    [
        ({"topic": "frequency"}, "1 in 5,000", "aorta"),
        ({"topic": "treatment"}, "Beta blockers", "nearsighted"),
        ({"topic": "symptoms"}, "nearsighted", "Beta blockers"),
        ({}, "nearsighted", "Beta blockers"),
    ],
)
async def test_a_lookup_shows_only_the_section_that_the_model_chose(
    make_assistant, chosen, shown, left_out
):
    model = ScriptedModel([call("condition_facts", condition="Marfan", **chosen)], "So it is.")
    await load_sheets(assistant := make_assistant([genetics], model))

    reply = await assistant.ask("Lenne egy kérdésem: Marfan")

    assert shown in model.requests[1].text
    assert left_out not in model.requests[1].text
    assert reply.usage.model_calls == 2
    assert [Path(each.source).name for each in reply.sources] == ["marfan-syndrome.condition.md"]


@pytest.mark.parametrize(
    ("tool", "values", "section", "quoted"),
    [
        ("condition_facts", {"condition": "Marfan", "topic": "frequency"}, "Frequency", "5,000"),
        ("genetic_summary", {"condition": "Marfan"}, "Genetic changes, Inheritance", "FBN1"),
        ("recurrence_risk", {"condition": "LHON"}, "Inheritance", "fathers do not"),
        ("conditions_sharing_a_gene", {"condition": "Marfan"}, "Genetic changes", "FBN1"),
        (
            "compare_conditions",
            {"conditions": ["Marfan", "gout"]},
            "Genetic changes, Inheritance",
            "autosomal dominant",
        ),
    ],
)
async def test_a_source_quotes_the_sections_behind_the_answer(
    helpdesk, tool, values, section, quoted
):
    assistant = await helpdesk([call(tool, **values)], "So it is.")

    [source] = (await assistant.ask("What about Marfan, LHON and gout?")).sources

    assert source.section == section
    assert quoted in source.quote


async def test_the_chain_runs_in_priority_order(helpdesk):
    assistant = await helpdesk([call("genetic_summary", condition="hemophilia")])

    reply = await assistant.ask("What causes hemophilia?")

    assert [step.priority for step in reply.steps] == [10, 20, 20, 30]
    assert "F8 or F9" in reply.text
    assert "X-linked recessive" in reply.text
    assert reply.text.endswith(NOTICE)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("MARFAN  syndrome", "Marfan syndrome"),
        ("marfan", "Marfan syndrome"),
        ("Marfans", "Marfan syndrome"),
        ("Huntington’s", "Huntington disease"),
        ("CF", "Cystic fibrosis"),
        ("pku", "Phenylketonuria"),
        ("Duchenne muscular dystrophy", "Duchenne and Becker muscular dystrophy"),
        ("weill marchesani", "Weill-Marchesani syndrome"),
    ],
)
async def test_a_name_resolves_as_people_type_it(helpdesk, typed, meant):
    assistant = await helpdesk([call("genetic_summary", condition=typed)])

    assert (await assistant.ask(f"What causes {typed}?")).text.startswith(meant)


async def test_the_model_may_complete_a_name(helpdesk):
    assistant = await helpdesk([call("genetic_summary", condition=said("Marfan syndrome"))])

    assert "FBN1" in (await assistant.ask("What causes marfan?")).text


@pytest.mark.parametrize("typed", ["cystic fibrosys", "cistic fibrosis", "cystic fibrosis disease"])
async def test_a_misspelled_name_is_asked_about(helpdesk, typed):
    assistant = await helpdesk([call("genetic_summary", condition=typed)])

    asked = await assistant.ask(f"What causes {typed}?")
    reply = await assistant.ask("1", thread=asked.thread)

    assert asked.question.options == ["cystic fibrosis"]
    assert "CFTR" in reply.text


async def test_a_name_that_fits_several_is_asked_about(helpdesk, add_article):
    assistant = await helpdesk([call("genetic_summary", condition="dystrophy")])
    await add_article(assistant, "myotonic dystrophy", Information="It stiffens muscles.")

    asked = await assistant.ask("What causes dystrophy?")

    assert asked.question.options == [
        "Duchenne and Becker muscular dystrophy",
        "myotonic dystrophy",
    ]


@pytest.mark.parametrize("typed", ["World Cup", "Noonan syndrome"])
async def test_an_unknown_name_is_not_taken_for_another(helpdesk, typed):
    assistant = await helpdesk([call("genetic_summary", condition=typed)], decline())

    assert (await assistant.ask(f"What is {typed}?")).status == "declined"


async def test_the_risk_asks_about_each_parent(helpdesk):
    assistant = await helpdesk([call("recurrence_risk", condition="cystic fibrosis")])

    first = await assistant.ask("What is the chance that our child has cystic fibrosis?")
    second = await assistant.ask("yes", thread=first.thread)
    reply = await assistant.ask("yes", thread=first.thread)

    assert (first.question.field, second.question.field) == ("mother", "father")
    assert "25% that the child has the condition" in reply.text
    assert "autosomal recessive" in reply.sources[0].quote
    assert NOTICE in reply.text


async def test_a_status_that_the_model_made_up_is_asked_for(helpdesk):
    invented = call("recurrence_risk", condition="PKU", mother="carrier", father="carrier")
    assistant = await helpdesk([invented])

    reply = await assistant.ask("What is the chance that our child has PKU?")

    assert reply.question.field == "mother"


@pytest.mark.parametrize(
    ("condition", "explained"), [("Down syndrome", "by chance"), ("LHON", "fathers do not")]
)
async def test_a_risk_that_cannot_be_calculated_is_not(helpdesk, condition, explained):
    assistant = await helpdesk([call("recurrence_risk", condition=condition)])

    reply = await assistant.ask(f"Will our child have {condition}?")

    assert reply.text.startswith("I cannot calculate")
    assert explained in reply.text
    assert "%" not in reply.text


async def test_a_condition_with_two_patterns_gets_both_risks(helpdesk):
    assistant = await helpdesk([call("recurrence_risk", condition="Weill-Marchesani")])

    await assistant.ask("Will our child have Weill-Marchesani?", thread="t")
    await assistant.ask("affected", thread="t")
    reply = await assistant.ask("no", thread="t")

    assert "dominant inheritance, the chance is 50%" in reply.text
    assert "recessive inheritance, the chance is 0%" in reply.text
    assert "depends on the form" in reply.text


async def test_the_list_is_streamed_whole(helpdesk):
    assistant = await helpdesk([call("list_by_inheritance", pattern="X-linked")])

    events = [event async for event in assistant.stream("List the X-linked conditions")]

    streamed = "".join(event.text for event in events if isinstance(event, TextDelta))
    assert [line for line in streamed.splitlines() if line.startswith("- ")] == [
        "- Duchenne and Becker muscular dystrophy",
        "- hemophilia",
        "- Rett syndrome",
    ]


async def test_conditions_that_share_a_gene(helpdesk):
    assistant = await helpdesk([call("conditions_sharing_a_gene", condition="Marfan")])

    reply = await assistant.ask("What shares a gene with Marfan?")

    assert reply.text.splitlines()[2:] == [
        "- acromicric dysplasia (FBN1)",
        "- Weill-Marchesani syndrome (FBN1)",
    ]


@pytest.mark.parametrize(
    ("names", "shared", "carriers"),
    [(["Marfan", "acromicric dysplasia"], "FBN1", False), (["Marfan", "Rett", "CF"], "none", True)],
)
async def test_a_comparison_explains_carriers_only_if_needed(helpdesk, names, shared, carriers):
    assistant = await helpdesk([call("compare_conditions", conditions=names)])

    reply = await assistant.ask(f"Compare {', '.join(names)}")

    assert len(reply.sources) == len(names)
    assert f"all share: {shared}." in reply.text
    assert ("explain_carriers" in [step.tool for step in reply.steps]) == carriers
    assert ("its carriers" in reply.text) == carriers


async def test_a_comparison_names_what_it_could_not_find(helpdesk):
    assistant = await helpdesk([call("compare_conditions", conditions=["gout", "Marfan"])])

    reply = await assistant.ask("Compare gout and Marfan")

    assert "I have nothing on gout." in reply.text
    assert reply.text.endswith(NOTICE)


async def test_the_simulation_agrees_with_the_theory(helpdesk):
    assistant = await helpdesk([call("simulate_population", generations=2)])

    reply = await assistant.ask("Simulate 2 generations")

    carriers = float(reply.text.rpartition(" to ")[2].partition("%")[0])
    assert carriers == pytest.approx(3.85, abs=0.3)  # 2q / (1 + 2q), for q = 0.02


async def test_the_simulation_can_be_cancelled(helpdesk):
    assistant = await helpdesk([call("simulate_population")])

    async with aclosing(assistant.stream("Run the simulation", thread="t")) as events:
        async for event in events:
            if isinstance(event, ToolProgress):
                await assistant.cancel("t")

    assert event.reply.status == "cancelled"


async def test_a_sheet_gives_way_to_an_article_and_comes_back(helpdesk, add_article):
    assistant = await helpdesk()
    knowledge = assistant.knowledge

    async def genes():
        await load_sheets(assistant)
        found = await knowledge.find_connected_concepts("genetics", "hemophilia", "CAUSED_BY")
        return [gene.label for gene in found]

    cause = "Mutations in the F8 gene cause it."
    article = await add_article(assistant, "Hemophilia", Genetic_changes=cause)
    assert await genes() == ["F8"]
    await knowledge.forget("genetics", article)
    assert await genes() == ["F8", "F9"]
