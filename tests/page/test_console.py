"""The console, with a customer's page beside it."""

from contextlib import AsyncExitStack

from playwright.async_api import expect

from cuegraph.evaluation import evaluate, load_cases
from cuegraph.testing import ScriptedModel, call, said
from examples.retail import PLUGINS, Store
from support.browser import (
    ask,
    box,
    button,
    in_the_browser,
    on_the_browsers_loop,
    send,
    turns,
    visit,
)
from support.relay import Relay
from support.serving import STAFF_KEYS, serving
from support.shop import converse

pytestmark = in_the_browser

RETURN = call("return_items", email="jane@example.com", order_id="#W5823", item_ids=said(["3031"]))


@on_the_browsers_loop
async def shop(make_assistant, postgres, new_profile):
    """The retail example on two replicas: a customer's page on one, and a console on the other."""
    async with AsyncExitStack() as stack:

        async def start(model, store):
            options = {"services": store, "database": postgres.new_database()}
            keys = {"api_keys": {"jane": "jane-key"}, "staff_keys": STAFF_KEYS}
            opened = []
            for path, key in [("", "jane-key"), ("console", "manager-key")]:
                server = serving(make_assistant(PLUGINS, model, **options), **keys)
                relay = await stack.enter_async_context(
                    Relay(await stack.enter_async_context(server))
                )
                page = await (await new_profile()).new_page()
                opened += [await visit(page, f"{relay.url}/{path}", key), relay]
            return opened

        yield start


async def test_a_large_return_is_approved_and_the_customer_sees_the_outcome(shop):
    store = Store()
    customer, network, console, office_network = await shop(ScriptedModel(RETURN), store)
    network.delay = 0.05

    await ask(customer, "I am jane@example.com. Take back the bicycle of order #W5823")
    await button(customer, "visa card ending in 4242").click()
    await expect(customer.locator(".confirmation")).to_contain_text("$640.00 goes back")
    await button(customer, "yes").click()
    await expect(customer.get_by_text("Waiting for staff")).to_be_visible()

    await expect(console.locator("#approvals-count")).to_have_text("1")
    await console.get_by_role("link", name="Return from order #W5823").click()
    await expect(console.locator(".approval")).to_contain_text("Bicycle (medium), $640.00")
    assert store.database.orders["#W5823"].status == "delivered"
    network.cut()
    office_network.lose_reply_to(b"/approve ")
    await button(console, "Approve").dblclick()
    await expect(console.get_by_text("Nothing is waiting for your approval.")).to_be_visible()
    await expect(console.get_by_text("Approved by manager-1")).to_have_count(1)

    network.restore()
    await expect(turns(customer).last).to_contain_text("The return is requested.")
    await expect(turns(customer).last).to_contain_text("Approved by manager-1")
    await expect(customer.get_by_text("Waiting for staff")).to_be_hidden()
    assert store.database.orders["#W5823"].return_items == ["3031"]
    assert office_network.lost == 1


async def test_a_hand_over_is_answered_and_handed_back(shop):
    model = ScriptedModel(call("hand_over", summary="A parcel is damaged."), "You are welcome.")
    customer, network, console, office_network = await shop(model, Store())
    network.delay = 0.05

    await ask(customer, "My parcel is damaged")
    await console.get_by_role("link", name="Hand-overs").click()
    await console.get_by_role("link", name="A parcel is damaged.").click()
    await ask(customer, "<b>Anyone</b> there?")
    await expect(console.locator(".said").last).to_have_text("<b>Anyone</b> there?")

    office_network.lose_reply_to(b"new one", then_cut=True)
    await send(console, "We will send a new one.")
    await expect(console.get_by_text("The server did not answer")).to_be_visible()
    office_network.restore()
    await expect(console.locator(".pane")).to_have_attribute("aria-busy", "false")
    await box(console).press("Enter")
    await expect(box(console)).to_have_value("")
    await button(console, "Hand back").click()
    await expect(console.get_by_text("Nobody is waiting for a person.")).to_be_visible()

    await expect(customer.locator("#turns .text").filter(visible=True)).to_have_text(
        [
            "I am handing you over to a person, who will answer here.",
            "We will send a new one.",
            "The assistant is back.",
        ]
    )
    await expect(customer.locator(".by").first).to_have_text("Staff · manager-1")
    await expect(await ask(customer, "Thanks")).to_contain_text("You are welcome.")
    assert "We will send a new one." in model.requests[-1].text


async def test_mishaps_are_found_explained_and_saved_as_a_case(page, relay, desk, tmp_path):
    for thread, messages in {
        "fine": ["What is aspirin?"],
        "a/b": ["Crash", "What is aspirin?"],
        "declined": ["Sing"],
        "given up": ["Dose", "", "", ""],
        "rejected": ["A discount"],
    }.items():
        await converse(desk.assistant, *messages, thread=thread)
    await visit(page, f"{relay.url}/console", "manager-key")
    await page.get_by_role("link", name="discount").click()
    await page.get_by_label("Reason for rejecting").fill("Not this month.")
    await button(page, "Reject").click()
    await expect(page.locator(".turn").last).to_contain_text("discount. Not this month.")

    await page.get_by_role("link", name="Conversations").click()
    await expect(page.locator("#list a")).to_have_count(5)
    for kind, title in {"Declined": "Sing", "Given up": "Dose", "Failed": "Crash"}.items():
        await page.get_by_label(kind, exact=True).check()
        await expect(page.locator("#list strong")).to_have_text([title])
    await page.get_by_role("link", name="Crash").click()
    await expect(page.get_by_text("ConnectionError: the warehouse at 10.0.0.7")).to_be_visible()
    await page.locator(".inspection summary").last.click()
    await expect(page.locator(".step").last).to_contain_text("nameaspirin")
    usage = (await desk.assistant.history("a/b"))[-1].reply.usage
    await expect(page.locator(".inspection").last).to_contain_text(f"{usage.tokens:,} tokens")

    await page.goto(f"{relay.url}/console#conversations/fine")
    await expect(page.get_by_role("heading", name="What is aspirin?")).to_be_visible()
    async with page.expect_download() as saved:
        await button(page, "Save as a test case").click()
    await (await saved.value).save_as(tmp_path / "case.yaml")
    [case] = load_cases(tmp_path / "case.yaml")
    assert case.calls[0].arguments == {"name": "aspirin"}
    assert (await evaluate(desk.assistant, [case])).passed(1.0)


async def test_documents_are_added_seen_and_removed(page, relay, desk):
    def file(name, content):
        return {"name": name, "mimeType": "application/octet-stream", "buffer": content}

    await visit(page, f"{relay.url}/console#documents", "agent-key")
    await page.get_by_text("Metadata for the files").click()
    await page.get_by_label("Metadata, as JSON").fill('{"team": "sales"}')
    async with page.expect_file_chooser() as chooser:
        await button(page, "Add").click()
    files = [
        file("tents #1.md", b"# Tents\n\nThey <i>sleep</i> two."),
        file("bad.txt", b"caf\xe9 noir"),
    ]
    await (await chooser.value).set_files(files)
    await expect(page.locator("#uploads")).to_contain_text("bad.txt cannot be read")
    await expect(page.locator("#list a")).to_have_text(["tents #1.mdteam: sales"])
    assert await desk.assistant.knowledge.search("retail", "tents", where={"team": "sales"})

    await page.get_by_role("link", name="tents").click()
    await expect(page.locator(".card p")).to_have_text("They <i>sleep</i> two.")
    page.once("dialog", lambda dialog: dialog.accept())
    await button(page, "Remove").click()
    await expect(page.get_by_text("There are no such documents.")).to_be_visible()
    assert await desk.assistant.knowledge.documents("retail") == []
