"""The chat page, in real Chromium."""

import shutil

import pytest
from fastapi import FastAPI
from playwright.async_api import async_playwright, expect

from cuegraph import Source
from cuegraph.server import create_router
from cuegraph.testing import ScriptedModel, call
from support.openai_server import OpenAiServer
from support.requirements import unavailable
from support.serving import hosting, make_desk, serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=30_000)


@pytest.fixture
async def page():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        unavailable("Chromium is not on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, errors = await browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        await browser.close()
    assert errors == []


async def visit(page, url):
    await page.goto(str(url))
    await expect(page.get_by_text("What would you like to know?")).to_be_visible()


async def send(page, message):
    await page.get_by_label("Message").fill(message)
    await expect(page.get_by_label("Send")).to_be_enabled()
    await page.keyboard.press("Enter")


async def ask(page, message):
    """The finished turn."""
    turn = page.locator(".turn").nth(await page.locator(".turn").count())
    await send(page, message)
    await expect(turn).to_have_attribute("aria-busy", "false")
    return turn


async def test_ask_click_stop_and_reload(page, client, desk):
    await visit(page, client.base_url)
    await page.get_by_role("button", name="Explain the manual").click()
    await expect(page.locator(".text strong")).to_have_text("quite")
    await expect(page.locator("cite")).to_have_text("manual.pdf, page 3")

    await ask(page, "Refund 1042")
    await page.get_by_role("button", name="voucher").click()
    await expect(page.get_by_role("button", name="yes")).to_be_enabled()
    await page.reload()
    await expect(page.get_by_role("button", name="card")).to_be_disabled()
    await page.get_by_role("button", name="yes").dispatch_event("click", {"detail": 2})
    assert await page.locator(".turn").count() == 3, "the end of a double click is no consent"
    await page.get_by_role("button", name="yes").click()
    await expect(page.get_by_text("Refunded 10.42 by voucher.")).to_be_visible()
    assert desk.refunds == [(1042, "voucher")]

    await send(page, "Wait")
    await expect(page.get_by_text("counting sheep")).to_be_visible()
    await expect(page.get_by_text("So far, so good.")).to_be_visible()
    await page.get_by_label("Stop").click()
    await expect(page.get_by_text("Stopped.", exact=True)).to_be_visible()
    assert desk.stopped.is_set()

    shown = await page.locator("#turns").inner_text()
    await page.reload()
    await expect(page.locator("#turns")).to_have_text(shown, use_inner_text=True)

    await send(page, "Wait")
    await expect(page.get_by_text("counting sheep")).to_be_visible()
    await page.reload()
    await expect(page.locator("[data-status=cancelled]")).to_have_count(2)

    await send(page, "Wait")
    await expect(page.get_by_text("counting sheep")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(page.locator("[data-status=cancelled]")).to_have_count(3)

    page.once("dialog", lambda dialog: dialog.accept())
    async with page.expect_response(lambda response: response.request.method == "DELETE") as erased:
        await page.get_by_label("Delete this chat").click()
    assert await (await erased.value).json() == {"forgotten": True}
    await expect(page.locator(".turn")).to_have_count(0)


async def test_waiting_an_empty_reply_and_staff_turns(page, client, desk):
    await visit(page, client.base_url)
    await ask(page, "A person, please")
    silent = await ask(page, "Anyone there?")
    await expect(page.get_by_text("Waiting for staff").filter(visible=True)).to_have_count(1)
    await expect(silent.locator(".note")).to_be_visible()
    await expect(silent.locator(".text")).to_be_hidden()

    [thread] = await desk.assistant.threads(everyone=True)
    await desk.assistant.post(thread.id, "Yes, how can I help?", by="<b>agent-7</b>")
    await desk.assistant.hand_back(thread.id)
    await page.reload()

    await expect(page.locator(".by")).to_have_text(["Staff: <b>agent-7</b>", "Staff"])
    await expect(page.locator(".said")).to_have_text(["A person, please", "Anyone there?"])
    await expect(page.get_by_text("Yes, how can I help?")).to_be_visible()
    await expect(silent.locator(".reply")).to_be_hidden()
    await expect(page.get_by_text("Waiting for staff").filter(visible=True)).to_have_count(0)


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


MARKDOWN = {
    "# Title\ntext": "<h2>Title</h2><p>text</p>",
    "**a** *b* _c_ `d*e*` ~~f~~": (
        "<p><strong>a</strong> <em>b</em> <em>c</em> <code>d*e*</code> <del>f</del></p>"
    ),
    "**a *b* c** ***d***": "<p><strong>a <em>b</em> c</strong> <strong><em>d</em></strong></p>",
    "snake_case_name, 2*3*4, 5 * 6 * 7, \\*x\\*": "<p>snake_case_name, 2*3*4, 5 * 6 * 7, *x*</p>",
    "**not yet closed": "<p>**not yet closed</p>",
    "Two:\n- a\n  - b\n- c\n\nEnd": (
        "<p>Two:</p><ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul><p>End</p>"
    ),
    "1990. a\n2001. b": (
        '<ol start="1990"><li value="1990"><p>a</p></li><li value="2001"><p>b</p></li></ol>'
    ),
    "```py\n# x\n\n<b>": "<pre><code># x\n\n&lt;b&gt;</code></pre>",
    "> a\n\n---": "<blockquote><p>a</p></blockquote><hr>",
    "|a|b|\n|-|-|\n|1\\|2||": (
        "<table><thead><tr><th>a</th><th>b</th></tr></thead>"
        "<tbody><tr><td>1|2</td><td></td></tr></tbody></table>"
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


async def test_markdown(page, client):
    await visit(page, client.base_url)
    rendered = await page.evaluate(RENDER, list(MARKDOWN))
    assert [result["html"] for result in rendered] == list(MARKDOWN.values())

    unclosed = [
        mark * 20_000 + "end" for mark in ["> ", "- ", "[", "**a ", "_a ", "a `", "[a](", " "]
    ]
    assert all(result["text"].endswith("end") for result in await page.evaluate(RENDER, unclosed))


async def test_a_key_is_asked_for_on_a_phone(page, desk):
    await page.set_viewport_size({"width": 360, "height": 640})
    desk.recital = "w" * 500 + "\n\n```\n" + "code " * 100
    async with serving(desk.assistant, api_keys={"first": "right"}) as client:
        await page.goto(str(client.base_url))
        for key, note in [("wrong", "this tab only"), ("right", "not accepted")]:
            await expect(page.get_by_text(note)).to_be_visible()
            await page.get_by_label("API key", exact=True).fill(key)
            await page.keyboard.press("Enter")
        await expect(await ask(page, "Who am I?")).to_contain_text("You are first")
        await ask(page, "Recite")
        await page.reload()
        await expect(page.locator(".turn")).to_have_count(2)
        assert await page.evaluate("document.getElementById('scroller').scrollWidth") == 360


async def test_under_a_prefix_and_when_the_server_goes_away(page, desk):
    app = FastAPI()
    app.include_router(create_router(desk.assistant, user=lambda: 7), prefix="/help")
    async with hosting(app) as client:
        await visit(page, f"{client.base_url}/help")
        await expect(await ask(page, "Who am I?")).to_contain_text("You are 7")

    await page.context.set_offline(True)
    await send(page, "Are you there?")
    await expect(page.get_by_role("alert")).to_have_text("The connection to the server was lost.")
    await expect(page.get_by_label("Message")).to_have_value("Are you there?")
