"""The contract of search, on both stores."""

from pathlib import Path

import pytest

from cuegraph.ai.embeddings import EmbeddingError, Embeddings
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Document, Knowledge
from cuegraph.runtime.errors import ConfigurationError
from support.corpus import team_plugin, write
from support.openai_server import Failure, OpenAiServer
from support.requirements import public_data

HANDBOOK = {
    "leave.md": "# Annual leave\n\n## Allowance\n\nStaff have 25 days of paid leave a year.\n\n"
    "## Requests\n\nAsk your manager two weeks ahead. Unused days expire in March.",
    "expenses.md": "# Travel expenses\n\nTrain tickets are reimbursed within 30 days, up to 1,500 "
    "euros. Keep each receipt. Error E4711 means that a receipt is missing.",
    "it.md": "# Accounts\n\nCall IT to reset a password. The office opens at eight.",
    "cf.md": "# Cisztás fibrózis\n\n## Gyakoriság\n\nA betegség minden négyezredik újszülöttet "
    "érinti.\n\n## Kezelés\n\nA tüdő fertőzéseit antibiotikumokkal kezelik a győri kórházban.",
    "berlet.md": "# Bérletek\n\nA havi bérlet ára kilencezer forint. A diákok kedvezményt kapnak.",
    "marfan.md": "# 马凡综合征\n\n## 发病率\n\n全球大约每五千人中有一人患病。\n\n"
    "## 病因\n\n该病由FBN1基因突变引起，会影响心脏和眼睛。",
    "refund.md": "# 退款政策\n\n顾客可以在收到商品后七天内申请退款。世界各地的门店都受理。",
}
ANSWERS = {
    "How many days of leave do I get?": "25 days",
    "when does unused leave expire": "March",
    "Is a train ticket reimbursable?": "Train",
    "e4711": "E4711",
    "1500 euro": "1,500",
    "Who is IT?": "password",
    "Hogyan kezelik a cisztás fibrózist?": "antibiotikum",
    "Milyen gyakori a cisztás fibrózis?": "négyezredik",
    "tudo fertozes": "antibiotikum",
    "kórház": "győri",
    "Mi a havi bérlet ára?": "kilencezer",
    "Van kedvezmény diákoknak?": "diákok",
    "马凡综合征的发病率是多少？": "五千",
    "什么基因突变会引起马凡综合征": "FBN1",
    "如何申请退款？": "七天",
    "心脏": "心脏",
    "眼": "眼睛",
}
OFF_TOPIC = [
    "Who won the World Cup?",
    "How many days does it take to sail to Iceland?",
    "Ki nyerte a világbajnokságot?",
    "Milyen idő lesz holnap Budapesten?",
    "谁赢得了世界杯冠军？",
    "明天北京的天气怎么样？",
    "",
    "what is it?",
    '" OR * NEAR( AND title:x~ \\ \0 \ud800',
]


def names(hits):
    return [Path(hit.source).name for hit in hits]


def by_topic(text):
    """A stand-in for a model that knows two synonyms, and finds all texts rather alike."""
    holiday = "holiday" in text or "leave" in text
    money = "refunded" in text or "reimbursed" in text
    return [2.0, float(holiday), float(money), float(not holiday and not money)]


async def test_questions_find_their_passage_and_others_find_nothing(knowledge, folder, domain):
    write(folder, HANDBOOK)
    await ingest(folder, knowledge=knowledge, domain=domain)
    for question, answer in ANSWERS.items():
        hits = await knowledge.search(domain, question, 1, relevant_only=True)
        assert [answer in hit.text for hit in hits] == [True], question
    for question in OFF_TOPIC:
        assert await knowledge.search(domain, question, relevant_only=True) == [], question
    assert await knowledge.search(domain, OFF_TOPIC[1])
    assert await knowledge.search(domain + "2", "leave") == []
    assert names(
        await knowledge.search(domain, " ".join(f"w9{n:03}" for n in range(300)) + " receipt")
    ) == ["expenses.md"]


async def test_both_stores_rank_alike(knowledge, memory, folder, domain):
    write(folder, HANDBOOK)
    for store in (knowledge, memory):
        await ingest(folder, knowledge=store, domain=domain)
    for question in ANSWERS:
        assert await knowledge.search(domain, question) == await memory.search(domain, question)


async def test_one_file_is_enough_to_tell_what_is_relevant(memory, folder):
    await ingest(write(folder, {"leave.md": HANDBOOK["leave.md"]}), knowledge=memory)
    [hit] = await memory.search("default", "How long is annual leave?", 1, relevant_only=True)
    assert hit.text == "Annual leave > Allowance\nStaff have 25 days of paid leave a year."
    assert await memory.search("default", "Which year did the war end?", relevant_only=True) == []


async def test_vectors_find_other_words_and_never_mix(place, folder, domain):
    write(folder, {name: HANDBOOK[name] for name in ("leave.md", "expenses.md")})
    with OpenAiServer(embed=by_topic) as server:
        async with (
            place.open(embeddings=Embeddings("one", server.url)) as one,
            place.open(embeddings=Embeddings("other", server.url)) as other,
        ):
            await ingest(folder, knowledge=one, domain=domain, embed=False)
            assert (await one.search(domain, "holiday"), server.embedding_requests) == ([], [])
            assert (await ingest(folder, knowledge=one, domain=domain)).embedded == 3
            assert (await ingest(folder, knowledge=one, domain=domain)).embedded == 0
            found = await one.search(domain, "holiday", relevant_only=True)
            assert names(found) == ["leave.md", "leave.md"]
            assert await one.search(domain, "football", relevant_only=True) == []

            server.embed = lambda text: [*reversed(by_topic(text)), 0.0]
            with pytest.raises(ConfigurationError, match="now gives 5 numbers"):
                await one.search(domain, "holiday")
            assert await other.search(domain, "holiday") == []
            await ingest(folder / "expenses.md", knowledge=other, domain=domain)
            assert names(await other.search(domain, "refunded")) == ["expenses.md"]
            assert names(await other.search(domain, "unused days", 1)) == ["leave.md"]
            await ingest(folder, knowledge=other, domain=domain)
            assert names(await other.search(domain, "holiday", 1)) == ["leave.md"]
            await one.forget(domain, folder / "leave.md")
            assert names(await other.search(domain, "holiday")) == ["expenses.md"]
            assert await one.search(domain, "refunded") == []


async def test_a_refused_embedding_names_the_model_but_not_the_key():
    with OpenAiServer(embed=lambda text: Failure(401, f"Bad key {OpenAiServer.key}")) as server:
        model = Embeddings("small", server.url, server.key)
        with pytest.raises(EmbeddingError, match=r"'small' at 127\.0\.0\.1 refused") as refusal:
            await model.embed(["text"])
    assert server.key not in f"{refusal.value} {model}"


async def test_real_articles_answer_or_decline(memory):
    await ingest(public_data("ghr"), knowledge=memory)
    hits = await memory.search("default", "How common is Marfan syndrome?", 3, relevant_only=True)
    assert any("1 in 5,000" in hit.text for hit in hits)
    assert await memory.search("default", "Who won the World Cup?", relevant_only=True) == []


async def test_text_goes_to_no_endpoint_that_nobody_configured():
    with OpenAiServer() as server:
        assert (await Embeddings.beside("small", server.options()).embed(["a"])).shape == (1, 64)
        assert server.embedding_requests[0].headers["authorization"] == f"Bearer {server.key}"
    with pytest.raises(ConfigurationError, match="needs an endpoint"):
        await Embeddings("small").embed([" "])


SPELLINGS = {
    "The KT-310 has a warranty of two years.": ["KT310 warranty", "kt 310"],
    "The KT410 has a warranty.": ["KT-410 warranty"],
    "Hold the button to reset the Wi-Fi.": ["wifi"],
    "Our helpdesk reads email.": ["e-mail", "help desk"],
    "Call loadInvoiceLines first.": ["load invoice lines", "load_invoice_lines"],
    "Set max_open_files to ten.": ["maxOpenFiles", "maxopenfiles"],
    "The C# client needs a licence key and a proxy.": ["C# client"],
    "The C++ client is free.": ["c++ client"],
    "Plan A costs ten euros every month.": ["plan A"],
    "Plan B costs five.": ["plan B"],
    "Marfan syndrome affects the heart.": ["Marfn syndrome", "mrafan", "marfann", "morfan"],
    "Take vitamin D in winter, with a meal.": ["vitamin d"],
    "Take vitamin C.": ["what's vitamin c"],
    "The car rental price is low this week.": ["car rental price"],
    "The rental price.": ["rental price"],
    "Down syndrome is common.": ["down syndrom"],
    "Biotinidase deficiency is rare.": ["deficiecy"],
}


async def test_typos_and_separators_are_forgiven_but_not_digits(knowledge, domain):
    documents = [Document("x" * n, text) for n, text in enumerate(SPELLINGS, 1)]
    await ingest(documents, knowledge=knowledge, domain=domain)
    for text, queries in SPELLINGS.items():
        for query in queries:
            hits = await knowledge.search(domain, query, 1)
            assert [text in hit.text for hit in hits] == [True], query
    assert await knowledge.search(domain, "3100") == []


async def test_a_hit_says_where_it_is_without_this_machines_folders(knowledge, folder, domain):
    text = "# Rules\n\n## Leave\n\n### Sick\n\nPhone us."
    write(folder, {"hr/policy.md": text, "it/policy.md": text, "it/faq.md": "Phone us."})
    await ingest([folder, Document("wiki/7", "Phone us.")], knowledge=knowledge, domain=domain)
    hits = await knowledge.search(domain, "phone")
    assert {(hit.name, hit.title, hit.section) for hit in hits} == {
        ("hr/policy.md", "Rules", "Leave > Sick"),
        ("it/policy.md", "Rules", "Leave > Sick"),
        ("faq.md", "faq", ""),
        ("wiki/7", "7", ""),
    }
    assert [await knowledge.name_of(domain, hit.source) for hit in hits] == [h.name for h in hits]


async def test_keywords_answer_without_the_model_and_say_why_once(place, folder, domain, caplog):
    write(folder, HANDBOOK)
    with OpenAiServer(embed=by_topic) as server:
        async with place.open(embeddings=Embeddings("small", server.url)) as knowledge:
            await ingest(folder, knowledge=knowledge, domain=domain)
            server.embed = lambda text: Failure(429, "Slow down")
            assert names(await knowledge.search(domain, "receipt")) == ["expenses.md"]
    async with place.open() as knowledge:
        for _ in range(2):
            assert names(await knowledge.search(domain, "receipt")) == ["expenses.md"]
    refused, unset = caplog.messages
    assert "Slow down" in refused
    assert "embedded with the model 'small'" in unset


async def test_a_store_is_searched_with_the_local_model_that_embedded_it(
    place, domain, monkeypatch
):
    monkeypatch.setattr(Embeddings, "_encode_here", lambda _, texts: list(map(by_topic, texts)))
    documents = [Document(name, HANDBOOK[name]) for name in ("leave.md", "expenses.md")]
    async with place.open(embeddings="local") as knowledge:
        await ingest(documents, knowledge=knowledge, domain=domain)
    async with place.open() as knowledge:
        assert names(await knowledge.search(domain, "holiday", 1)) == ["leave.md"]


async def test_a_forgotten_document_leaves_no_word_on_disk(folder, tmp_path):
    write(folder, HANDBOOK)
    plugin = team_plugin("d")
    async with Knowledge.open(tmp_path / "data") as knowledge:
        secret = Document("x.team.md", "# Plans\n\nSite: zzyzxqj")
        await ingest([folder, secret], knowledge=knowledge, plugins=[plugin], extract=False)
        assert await knowledge.resolve("d", "zzyzxq")
        await knowledge.forget("d", "x.team.md")
        assert not any(b"yzxqj" in file.read_bytes() for file in (tmp_path / "data").iterdir())
