"""The chat page: chats, sign-in, and what it does when something goes wrong."""

import asyncio
import re

from fastapi import Cookie, FastAPI, HTTPException
from fastapi.responses import PlainTextResponse
from playwright.async_api import expect

from cuegraph import ModelTimeoutError
from cuegraph.server import create_router
from cuegraph.testing import ScriptedModel, call
from support.browser import ask, box, button, in_the_browser, second_tab, send, turns, visit
from support.relay import Relay
from support.serving import hosting, make_desk, serving, until

pytestmark = in_the_browser

OFFLINE = "The connection to the server was lost"


async def at_a_confirmation(page, relay):
    await visit(page, relay.url)
    await ask(page, "Refund 1042")
    await button(page, "card").click()
    await expect(button(page, "yes")).to_be_visible()


async def out_of_date_tab(page):
    """A second tab that hears nothing more, until `unroute_all`. It can still send."""
    tab = await second_tab(page)
    await expect(turns(tab)).to_have_count(await turns(page).count())
    await tab.route("**/threads/*?after=*", lambda route: route.abort())
    return tab


async def stored(desk):
    [thread] = await desk.assistant.threads(everyone=True)
    return await desk.assistant.history(thread.id, user=thread.user)


async def until_stored(desk, count):
    async def has_them():
        return len(await stored(desk)) == count

    await until(has_them)


async def test_chats_are_listed_addressed_and_erased(page, relay, desk):
    await visit(page, relay.url)
    await button(page, "Explain the manual").click()
    await expect(page.locator(".text strong")).to_have_text("quite")
    await expect(page.locator("cite")).to_have_text("manual.pdf, page 3")
    first = page.url

    await page.get_by_role("link", name="New chat").click()
    await expect(page.get_by_text("How can I help?")).to_be_visible()
    await send(page, "Wait")
    await expect(page.get_by_text("counting sheep")).to_be_visible()
    await page.get_by_role("link", name="New chat").click()
    await expect(page.locator("#chats span")).to_have_text(["Wait", "Explain the manual"])
    desk.release.set()
    await expect(page.locator("#chats time")).to_have_count(2, timeout=10_000)  # before any poll
    await page.get_by_role("link", name="Wait").click()
    await expect(turns(page)).to_contain_text(["So far, so good."])
    assert not desk.stopped.is_set()

    await page.goto(first)
    await expect(page.locator(".said")).to_have_text(["Explain the manual"])
    other = await second_tab(page)
    await expect(turns(other)).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    await button(page, "Delete this chat").click()
    await expect(page.locator("#chats span")).to_have_text(["Wait"])
    await desk.assistant.ask("What is aspirin?", thread=first.partition("#")[2])
    await expect(other.locator(".said")).to_have_text(["What is aspirin?"])


async def test_a_turn_outlives_a_reload_shows_in_every_tab_and_stops_from_any(page, relay, desk):
    await visit(page, relay.url)
    await send(page, "Wait")
    await expect(page.get_by_text("So far, so good.")).to_be_visible()
    other = await second_tab(page)
    for tab in (other, page):
        await tab.reload()
        await expect(tab.locator("[aria-busy=true] .said")).to_have_text("Wait")
    assert not desk.stopped.is_set()

    await button(other, "Stop").click()
    await expect(turns(page)).to_contain_text(["Stopped."])
    await button(page, "Try again").click()
    await expect(page.get_by_text("counting sheep")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(other.locator("[data-status=cancelled]")).to_have_count(2)


async def test_a_yes_counts_only_for_a_confirmation_that_the_tab_showed(page, relay, desk):
    await visit(page, relay.url)
    await ask(page, "Refund 1042")
    behind = await out_of_date_tab(page)
    await button(page, "card").click()
    await expect(button(page, "yes")).to_be_visible()
    blank = await page.context.new_page()  # its history request fails
    await blank.route("**/threads/*?after=*", lambda route: route.abort())
    await visit(blank, page.url)

    for count, tab in enumerate([behind, blank], 3):
        await expect(tab.locator("#turns .confirmation")).to_have_count(0)
        await send(tab, "yes")
        await until_stored(desk, count)
    assert desk.refunds == []

    await behind.unroute_all()
    await expect(turns(behind)).to_have_count(4)
    await ask(behind, "yes")
    assert desk.refunds == [(1042, "card")]


async def test_an_out_of_date_tab_is_answered_and_its_buttons_do_nothing(page, relay, desk):
    await at_a_confirmation(page, relay)
    asking, clicking = await out_of_date_tab(page), await out_of_date_tab(page)
    await button(page, "no").click()
    await expect(turns(page)).to_have_count(3)

    await button(clicking, "yes").click()
    await expect(clicking.get_by_text("no longer open")).to_be_visible()
    await clicking.unroute_all()
    await expect(clicking.get_by_role("alert")).to_have_text("That question is no longer open.")
    await send(asking, "What is aspirin?")
    await expect(turns(page).last).to_contain_text("aspirin is a painkiller.")
    assert desk.refunds == []


async def test_a_yes_whose_reply_is_lost_is_caught_up_with(page, relay, desk):
    await at_a_confirmation(page, relay)
    relay.lose_reply_to(b'"message":"yes"', then_cut=True)
    await button(page, "yes").click()
    await expect(page.get_by_text(OFFLINE)).to_be_visible()
    await until_stored(desk, 3)
    await expect(button(page, "yes")).to_have_count(0)

    relay.restore()
    await expect(turns(page).last).to_contain_text("Refunded 10.42 by card.")
    await expect(page.get_by_text(OFFLINE)).to_be_hidden()
    assert desk.refunds == [(1042, "card")]


async def test_a_double_click_is_one_click(page, relay, desk):
    await visit(page, relay.url)
    await box(page).fill("Wait")
    await button(page, "Send").dblclick(delay=150)
    await desk.waiting.wait()
    desk.release.set()
    await expect(turns(page)).to_have_count(1)

    await ask(page, "Refund 1042")
    await button(page, "card").click()
    await button(page, "yes").dispatch_event("click", {"detail": 2})
    await ask(page, "no")
    assert [(turn.message, turn.reply.status) for turn in await stored(desk)] == [
        ("Wait", "answered"),
        ("Refund 1042", "asking"),
        ("card", "asking"),
        ("no", "cancelled"),
    ]


async def test_a_correction_that_is_being_read_survives_a_cut_and_a_reload(page):
    reading, release = asyncio.Event(), asyncio.Event()

    async def slowly(_):
        reading.set()
        await release.wait()
        return call("refund", number=1043)

    desk = make_desk(model=ScriptedModel(call("refund", number=1042), slowly))
    async with desk.assistant, serving(desk.assistant) as client, Relay(client) as relay:
        await at_a_confirmation(page, relay)
        await send(page, "Sorry, 1043")
        await reading.wait()
        relay.cut()
        await expect(page.get_by_text(OFFLINE)).to_be_visible()
        relay.restore()
        await page.reload()
        release.set()
        await expect(page.locator(".confirmation").last).to_contain_text("1043")
        await expect(turns(page)).to_have_count(3)


async def test_after_a_stopped_correction_it_shows_what_a_yes_is_for(page):
    reading = asyncio.Event()

    async def for_ever(_):
        reading.set()
        await asyncio.Future()

    desk = make_desk(model=ScriptedModel(call("refund", number=1042), for_ever))
    async with desk.assistant, serving(desk.assistant) as client, Relay(client) as relay:
        await at_a_confirmation(page, relay)
        await send(page, "Sorry, 1043")
        await reading.wait()
        await button(page, "Stop").click()
        await expect(page.locator("#choices .confirmation")).to_contain_text("1042")


async def test_when_packets_stop_it_says_so_and_its_controls_still_work(page, relay, desk):
    await visit(page, relay.url)
    await ask(page, "What is aspirin?")
    relay.stall()
    await send(page, "Add a note")
    await button(page, "Stop").click()
    await expect(page.get_by_text("has not confirmed this message")).to_be_visible()
    await expect(page.get_by_text(OFFLINE)).to_be_visible()
    await page.get_by_role("link", name="New chat").click()
    await expect(page.get_by_text("How can I help?")).to_be_visible()

    relay.cut()
    relay.restore()
    await page.go_back()
    await page.locator(".unsent").get_by_role("button", name="Try again").click()
    await expect(turns(page).last).to_contain_text("Added note 1.")
    assert desk.runs.count(("note",)) == 1


async def test_no_typed_text_is_lost(page, relay, desk):
    await visit(page, relay.url)
    await box(page).fill("A draft in a new chat")
    await page.reload()
    await expect(box(page)).to_have_value("A draft in a new chat")
    await ask(page, "What is aspirin?")
    other = await second_tab(page)
    for tab, draft in [(page, "One draft"), (other, "Another")]:
        await box(tab).fill(draft)
    for tab, draft in [(page, "One draft"), (other, "Another")]:
        await tab.reload()
        await expect(box(tab)).to_have_value(draft)

    await send(page, "x" * 20_001)
    await expect(page.get_by_role("alert")).to_have_text("A message may have 20,000 characters.")
    await expect(box(page)).to_have_value("x" * 20_001)

    await page.route("**/messages", lambda route: route.fulfill(status=500), times=1)
    await send(page, "Explain")
    await expect(page.get_by_role("alert")).to_have_text("Something went wrong on the server.")
    await box(page).fill("and more")
    await page.reload()
    await button(page, "Edit").click()
    await expect(box(page)).to_have_value("Explain\nand more")

    relay.cut()
    await box(page).press("Enter")
    await expect(page.get_by_text(OFFLINE)).to_be_visible()
    relay.restore()
    await expect(turns(page)).to_have_count(2)  # it is sent again, with no click


async def test_a_model_that_fails_or_hangs_is_named_and_can_be_tried_again(page):
    script = [ModelTimeoutError("slow.example"), lambda _: asyncio.sleep(60), call("whoami")]
    desk = make_desk(model=ScriptedModel(*script))
    async with desk.assistant, serving(desk.assistant) as client:
        await page.clock.install()
        await visit(page, client.base_url)
        failed = await ask(page, "Who am I?")
        await expect(failed).to_contain_text("The language model took too long to answer.")

        await button(page, "Try again").click()
        await expect(page.get_by_role("img", name="Working on it")).to_be_visible()
        await page.clock.fast_forward(11_000)
        await expect(page.get_by_text("taking longer than usual")).to_be_visible()
        await button(page, "Stop").click()
        await turns(page).nth(1).wait_for()
        await button(page, "Try again").click()
        await expect(turns(page).last).to_contain_text("You are None")


async def test_stop_says_that_a_sync_tool_goes_on(page, relay):
    await visit(page, relay.url)
    await send(page, "Grind")
    await expect(page.get_by_text("Grind the beans")).to_be_visible()
    await button(page, "Stop").click()
    await expect(turns(page)).to_contain_text(["cannot be interrupted, so it is still running"])
    await expect(page.locator(".steps li")).to_have_text("Grind the beansoutcome unknown")


async def test_after_signing_out_the_next_person_finds_nothing(page, desk):
    async with serving(desk.assistant, api_keys={"first": "one", "second": "two"}) as client:
        await page.goto(str(client.base_url))
        for key, note in [("wrong", "this tab only"), ("one", "not accepted")]:
            await expect(page.get_by_text(note)).to_be_visible()
            await page.get_by_label("API key").fill(key)
            await page.keyboard.press("Enter")
        await expect(await ask(page, "Who am I?")).to_contain_text("You are first")
        await expect(page.locator("#user")).to_have_text("first")
        await box(page).fill("My secret")
        address, other = page.url, await second_tab(page, "one")

        await button(page, "Sign out").click()
        for tab in (page, other):
            await expect(tab.get_by_text("this tab only")).to_be_visible()
            kept = await tab.evaluate("JSON.stringify([localStorage, sessionStorage])")
            assert "secret" not in kept
            assert '"one"' not in kept

        await visit(page, address, "two")
        await expect(page.get_by_role("alert")).to_have_text("That chat belongs to someone else.")
        await expect(page.locator("#user")).to_have_text("second")
        assert "Who am I" not in await page.content()


async def test_under_a_hosts_sign_in_a_change_of_user_clears_the_page(page, desk):
    def user(name: str = Cookie("")):
        if not name:
            raise HTTPException(401)
        return name

    app = FastAPI()
    router = create_router(desk.assistant, user=user, sign_out_url="/goodbye")
    app.include_router(router, prefix="/help")
    app.get("/goodbye")(lambda: PlainTextResponse("Goodbye"))

    async with hosting(app) as client:

        async def become(name):
            await page.context.add_cookies([{"name": "name", "value": name, "url": url}])

        url = str(client.base_url)
        await page.goto(f"{url}/help")
        await expect(page.get_by_text("Sign in to this site")).to_be_visible()
        await become("first")
        await button(page, "Try again").click()
        await expect(await ask(page, "Who am I?")).to_contain_text("You are first")
        await box(page).fill("My secret")

        await become("second")
        await expect(page.locator("#user")).to_have_text("second")
        await expect(turns(page)).to_have_count(0)
        await expect(box(page)).to_have_value("")
        await button(page, "Sign out").click()
        await expect(page).to_have_url(re.compile("/goodbye$"))
