from contextlib import AsyncExitStack

from cuegraph import Assistant
from support.browser import chromium, on_the_browsers_loop
from support.relay import Relay
from support.serving import STAFF_KEYS, make_desk, serving


@on_the_browsers_loop(scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@on_the_browsers_loop
async def new_profile(browser):
    """Makes browser profiles. An error that a page's script does not catch fails the test."""
    errors = []

    async def make(**options):
        profile = await browser.new_context(**options)
        profile.on("weberror", lambda failure: errors.append(failure.error))
        return profile

    yield make
    for profile in browser.contexts:
        await profile.close()
    assert errors == []


@on_the_browsers_loop
async def page(new_profile):
    return await (await new_profile()).new_page()


@on_the_browsers_loop
async def make_assistant():
    async with AsyncExitStack() as stack:

        def make(plugins, model, **options):
            return stack.push_async_exit(Assistant(plugins, model=model, **options))

        yield make


@on_the_browsers_loop
async def desk():
    desk = make_desk()
    async with desk.assistant:
        yield desk
        desk.ground.set()


@on_the_browsers_loop
async def relay(desk):
    async with serving(desk.assistant, staff_keys=STAFF_KEYS) as client, Relay(client) as relay:
        yield relay
