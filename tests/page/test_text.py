"""What the chat page makes of text: markup, Markdown, values, sources and languages."""

import re
import tomllib
from pathlib import Path

import pytest
from playwright.async_api import expect

from cuegraph import Document, Phrases, Plugin, Source
from cuegraph.testing import ScriptedModel, call
from cuegraph.understanding import phrases
from support.browser import ask, box, button, in_the_browser, turns, visit
from support.openai_server import OpenAiServer
from support.serving import make_desk, serving

pytestmark = in_the_browser

LANGUAGES = Path(phrases.__file__).with_name("languages")


async def test_markup_and_remote_images_stay_inert(page, tmp_path):
    with OpenAiServer() as elsewhere:  # it notes every path that it is asked for
        markup = (
            f"<script>window.ran = true</script> <img src='{elsewhere.url}/a' "
            f"onerror='window.ran = true'> ![zebra]({elsewhere.url}/b) "
            "[click](javascript:window.ran=true) [or](data:text/html,x)"
        )
        (tmp_path / "<img src=x onerror=alert(1)>.md").write_text(f"Zebra stripes. `{markup}`")
        desk = make_desk(model=ScriptedModel([], lambda request: request.text, call("recite")))
        desk.recital, desk.sources = markup, [Source(markup), Source("javascript:window.ran=true")]
        await desk.assistant.ingest(tmp_path, extract=False, embed=False)

        async with desk.assistant, serving(desk.assistant) as client:
            await visit(page, client.base_url)
            from_document = await ask(page, "Zebra stripes?")
            from_tool = await ask(page, f"Recite {markup}")
            for _ in range(2):
                for place in [
                    from_document.locator(".text"),
                    from_tool.locator(".said"),
                    from_tool.locator(".text"),
                    from_tool.locator(".sources"),
                ]:
                    await expect(place).to_contain_text("<script>window.ran = true</script>")
                await expect(from_document.locator("cite")).to_contain_text("<img src=x")
                await expect(page.locator("#turns :is(script, img)")).to_have_count(0)
                await expect(page.locator("#turns a:not([href^='http'])")).to_have_count(0)
                assert await page.evaluate("window.ran") is None
                await page.reload()

            # The policy would stop both, even if the page's own code did not.
            inject = (
                "() => { try { document.body.innerHTML = '' } catch (error) { return error.name } }"
            )
            assert await page.evaluate(inject) == "TypeError"
            await page.evaluate(
                "src => new Promise(onerror => Object.assign(new Image(), { onerror, src }))",
                f"{elsewhere.url}/c",
            )
        assert elsewhere.other_paths == []


LINK = '<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>'
MARKDOWN = {
    "# Title\ntext\nmore": "<h2>Title</h2><p>text<br>more</p>",
    "**a** *b* `d*e*` ~~f~~": "<p><strong>a</strong> <em>b</em> <code>d*e*</code> <s>f</s></p>",
    "snake_case_name, 5 * 6 * 7, \\*x\\* &lt;": "<p>snake_case_name, 5 * 6 * 7, *x* &lt;</p>",
    "- a\n  - b\n- c": "<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul>",
    "1990. a\n2001. b": '<ol><li value="1990">a</li><li value="2001">b</li></ol>',
    "```py\n<b>": '<pre class="wide" tabindex="0"><code>&lt;b&gt;</code></pre>',
    "> a\n\n---": "<blockquote><p>a</p></blockquote><hr>",
    "[1]: policy.md": "<p>[1]: policy.md</p>",
    "请看https://a.example/x。再说": f"<p>请看{LINK.format('https://a.example/x')}。再说</p>",
    "|a|\n|-:|": (
        '<div class="wide" tabindex="0"><table><thead><tr>'
        '<th style="text-align: right;">a</th></tr></thead></table></div>'
    ),
}
RENDER = """async (texts) => {
    const { renderMarkdown } = await import("./chat-assets/markdown.js");
    return texts.map((text) => {
        const box = document.createElement("div");
        box.append(renderMarkdown(text));
        return { html: box.innerHTML, text: box.textContent };
    });
}"""


async def test_markdown(page, relay):
    await visit(page, relay.url)
    rendered = await page.evaluate(RENDER, list(MARKDOWN))
    assert [result["html"] for result in rendered] == list(MARKDOWN.values())

    marks = ["> ", "- ", "[", "**a ", "_a ", "a `", "[a](", " "]
    unclosed = await page.evaluate(RENDER, [mark * 20_000 + "end" for mark in marks])
    assert all(result["text"].strip().endswith("end") for result in unclosed)


async def test_the_values_of_a_write_are_shown_exactly(page, make_assistant):
    files = Plugin("files")

    @files.tool(writes=True)
    def delete(pattern: str, label: str):
        """The user wants files deleted."""

    values = "pattern: __pycache__/*.pyc, label: *draft*"
    model = ScriptedModel(call(delete, pattern="__pycache__/*.pyc", label="*draft*"))
    async with serving(make_assistant([files], model)) as client:
        await visit(page, client.base_url)
        asked = await ask(page, "Delete __pycache__/*.pyc with the label *draft*")
        assert await asked.locator(".reply").inner_text() == (
            f"I am about to run delete ({values}). Shall I go ahead?"
        )
        await expect((await ask(page, "yes")).locator(".text")).to_have_text(
            f"Done: delete ({values})."
        )


async def test_a_source_opens_to_its_passage(page, make_assistant):
    assistant = make_assistant([], ScriptedModel("You have 30 days [1]."))
    text = "# Policy\n\n## Returns\n\nA tent may be returned within 30 days."
    await assistant.ingest(Document("policy.md", text))
    async with serving(assistant) as client:
        await visit(page, client.base_url)
        turn = await ask(page, "When may a tent be returned?")
        passage = turn.get_by_text("A tent may be returned within 30 days.")
        await expect(passage).to_be_hidden()
        await button(page, "Source 1").click()
        await expect(passage).to_be_visible()
        await expect(passage).to_contain_text("Policy › Returns")
        await turn.get_by_text("policy.md").click()
        await expect(passage).to_be_hidden()


async def test_labels_follow_the_language(page):
    desk = make_desk(language="hu", phrases=Phrases(page={"welcome": "<b>Üdv</b></script>"}))
    async with desk.assistant, serving(desk.assistant) as client:
        await visit(page, client.base_url)
        await expect(page.locator("html")).to_have_attribute("lang", "hu")
        await expect(page.get_by_role("heading", level=2)).to_have_text("<b>Üdv</b></script>")
        await expect(await ask(page, "Explain")).to_contain_text("manual.pdf, 3. oldal")
        await expect(box(page)).to_have_accessible_name("Üzenet")

        await visit(page, f"{client.base_url}/?language=de-AT")
        await expect(page.locator("html")).to_have_attribute("lang", "de-AT")
        await expect(page.get_by_role("link", name="Neuer Chat")).to_be_visible()
        await ask(page, "Refund 1042")
        await button(page, "card").click()
        await button(page, "ja").click()
        await expect(turns(page).last).to_contain_text("Refunded")


@pytest.mark.parametrize("language", sorted(path.stem for path in LANGUAGES.glob("*.toml")))
async def test_each_language_has_every_label_with_its_placeholders(language):
    def placeholders(name):
        labels = tomllib.loads((LANGUAGES / f"{name}.toml").read_text())["page"]
        return {label: re.findall("{.*?}", text) for label, text in labels.items()}

    assert placeholders(language) == placeholders("en")
