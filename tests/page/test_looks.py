"""On a phone and a desktop, in light and dark, and by keyboard.

PAGE_PICTURES=folder keeps a screenshot of each view.
"""

import os

import pytest
from playwright.async_api import expect

from cuegraph import Document, Source
from support.browser import (
    PHONE,
    accessibility_faults,
    box,
    button,
    in_the_browser,
    send,
    sticks_out,
    turns,
    visit,
)
from support.relay import Relay
from support.serving import STAFF_KEYS, make_desk, serving
from support.shop import converse

pytestmark = in_the_browser

COLUMNS = ["Order", "Item", "Colour", "Size", "Price", "Status", "Note"]
ROW = ["W5823", "Tent", "green", "2 people", "$180.00", "delivered", "Left at the door, " * 4]
TABLE = "\n".join("|".join(["", *row, ""]) for row in (COLUMNS, ["-"] * 7, ROW, ROW))
RECITAL = f"## Orders\n\n{TABLE}\n\n{'w' * 120} https://shop.example\n\n```\n{'code ' * 40}\n```"
DEVICES = {
    "phone-dark": {"viewport": PHONE, "color_scheme": "dark", "is_mobile": True, "has_touch": True},
    "desktop-light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
}


@pytest.mark.parametrize("device", DEVICES)
async def test_each_view_fits_and_is_accessible(new_profile, device):
    async def check(view):
        if folder := os.environ.get("PAGE_PICTURES"):
            await page.screenshot(path=f"{folder}/{device}-{view}.png")
        assert (view, await accessibility_faults(page), await sticks_out(page)) == (view, [], False)

    desk = make_desk()
    desk.recital = RECITAL
    desk.sources = [Source("policy.md", 2, "Policy", "Returns", "Within 30 days."), Source("faq")]
    await desk.assistant.ingest(Document("policy.md", "# Policy\n\nWithin 30 days."))
    for thread, messages in {
        "table": ["Recite"],
        "person": ["Crash", "A person, please"],
        "discount": ["A discount, please"],
        "branch": ["Refund 1042", "card", "no", "Which branch is nearest?"],
    }.items():
        await converse(desk.assistant, *messages, thread=thread, user="customer-7")
    await desk.assistant.post("person", "Hello, how can I help?", by="agent-1")
    keys = {"api_keys": {"customer-7": "key"}, "staff_keys": STAFF_KEYS}
    page = await (await new_profile(**DEVICES[device])).new_page()

    async with desk.assistant, serving(desk.assistant, **keys) as client, Relay(client) as relay:
        await page.goto(relay.url)
        await page.get_by_label("API key").fill("key")
        await check("sign-in")
        await page.keyboard.press("Enter")
        await expect(page.locator("#chats a")).to_have_count(4)
        if "phone" in device:
            await button(page, "Chats").click()
        await check("start")

        await page.get_by_role("link", name="Recite").click()
        await page.get_by_text("policy.md").click()
        await check("table")
        cell = await page.get_by_role("cell", name="delivered").first.evaluate(
            "cell => { const all = new Range(); all.selectNodeContents(cell); "
            "return all.getClientRects().length }"
        )
        assert cell == 1, "a wide table scrolls, and squeezes no word"

        await page.goto(f"{relay.url}/#branch")
        await expect(page.locator(".options button")).to_have_count(40)
        await expect(page.get_by_text("Which branch?")).to_be_in_viewport()
        await check("options")

        await page.goto(f"{relay.url}/#person")
        await expect(page.get_by_text("Waiting for staff")).to_be_visible()
        relay.cut()
        await send(page, "Are you there?")
        await button(page, "Stop").click()
        await expect(page.get_by_text("was lost")).to_be_visible()
        await check("offline")
        relay.restore()

        await visit(page, f"{relay.url}/console#conversations", "manager-key")
        await expect(page.locator("#list a")).to_have_count(4)
        await check("console-list")
        for place, text in {
            "approvals/discount": "Waiting for approval",
            "handovers/person": "ConnectionError",
            "documents/policy.md": "Within 30 days.",
        }.items():
            await page.goto(f"{relay.url}/console#{place}")
            await expect(page.locator(".pane")).to_contain_text(text)
            await check(f"console-{place.partition('/')[0]}")


async def test_a_request_is_made_and_approved_by_keyboard_alone(page, relay, desk):
    async def press(control):
        """Tabs to it, sees that its focus shows, and presses Enter."""
        await expect(control).to_be_visible()
        for _ in range(25):
            await page.keyboard.press("Tab")
            if await control.evaluate("it => it === document.activeElement"):
                await expect(control).to_have_css("outline-style", "solid")
                return await page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {control}")

    await page.set_viewport_size(PHONE)
    await visit(page, relay.url)
    await page.keyboard.type("Refund 1042\n")
    await press(button(page, "voucher"))
    await press(button(page, "yes"))
    await expect(turns(page)).to_have_count(3)
    await expect(box(page)).to_be_focused()
    assert desk.refunds == [(1042, "voucher")]

    await press(button(page, "Chats"))
    await press(page.get_by_role("link", name="New chat"))
    await expect(box(page)).to_be_focused()
    await page.keyboard.type("A discount\n")
    await expect(turns(page)).to_have_count(1)

    await visit(page, f"{relay.url}/console", "manager-key")
    await press(page.get_by_role("link", name="discount"))
    await press(button(page, "Approve"))
    await expect(page.get_by_text("You have 10% off.")).to_be_visible()
