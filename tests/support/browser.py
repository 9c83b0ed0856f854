"""Real Chromium, and what a user does on the chat page."""

import shutil
from contextlib import asynccontextmanager
from functools import partial

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from support.npm import node_modules
from support.requirements import unavailable

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"width": 360, "height": 700}

expect.set_options(timeout=30_000)

# A module's tests share one browser, and so one event loop.
in_the_browser = pytest.mark.asyncio(loop_scope="module")
on_the_browsers_loop = partial(pytest_asyncio.fixture, loop_scope="module")


@asynccontextmanager
async def chromium():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        unavailable("Chromium is not on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        await browser.close()


async def visit(page, url, key=None):
    await page.goto(str(url))
    if key:
        await page.get_by_label("API key").fill(key)
        await page.keyboard.press("Enter")
    await expect(page.locator("#app")).to_be_visible()
    return page


async def second_tab(page, key=None):
    return await visit(await page.context.new_page(), page.url, key)


def box(page):
    return page.locator("textarea")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def turns(page):
    return page.locator("#turns .turn")


async def send(page, message):
    await box(page).fill(message)
    await expect(page.locator(".composer button").last).to_be_enabled()
    await box(page).press("Enter")


async def ask(page, message):
    """The stored turn."""
    turn = turns(page).nth(await turns(page).count())
    await send(page, message)
    await expect(turn).to_be_attached()
    return turn


async def accessibility_faults(page):
    """What axe-core finds, of any impact, under all its default rules."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate((node_modules() / "axe-core" / "axe.min.js").read_text())
    found = await page.evaluate("axe.run({ preload: false })")
    assert any(rule["id"] == "color-contrast" for rule in found["passes"]), "it saw no text"
    return [
        (rule["id"], rule["impact"], [node["html"][:120] for node in rule["nodes"]])
        for rule in found["violations"]
    ]


async def sticks_out(page):
    """Whether anything makes the page, or its conversation, scroll sideways."""
    return await page.evaluate(
        """[...document.querySelectorAll("html, #scroller, .scroller, .rows")]
            .some((it) => it.scrollWidth > it.clientWidth)"""
    )
