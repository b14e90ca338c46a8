"""Opens a page in Chromium, lets it settle, and takes its HTML and its picture."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path

from aiohttp import ClientSession
from django.conf import settings
from playwright.async_api import Browser, Error, Frame, Page

from ingest.web.browser import chromium
from ingest.web.client import guarded_session
from ingest.web.errors import CaptureFailed
from ingest.web.guard import parse_url, resolve
from ingest.web.relay import QUIET_SECONDS, Relay
from ingest.web.tiling import take_tiles
from retrieval.errors import Refused

UPLOAD_URL = "https://upload.invalid/"
VIEWPORT_HEIGHT = 1024
MAX_MARKUP_CHARS = 64 * 2**20
MAX_FRAME_DEPTH = 3
# Shares of the time limit. Past either, we go on with what there is.
LOADING_SHARE = 0.25
TILING_SHARE = 0.5

_PREPARE, _SCROLL, _SERIALISE = (
    files("ingest.web").joinpath(f"scripts/{name}.js").read_text()
    for name in ("prepare", "scroll", "serialise")
)


async def draw(
    markup: str, *, url: str, program: Path, notes: list[str]
) -> tuple[str, list[bytes]]:
    """Give the page's HTML after its scripts ran, and its tiles. Add to `notes` what is missing."""
    seconds = settings.EAGLE.pixelrag.render_timeout
    try:
        async with (
            _network_for(url) as session,
            chromium(program, notes) as (browser, is_confined),
            asyncio.timeout(seconds),
        ):
            runs_scripts = is_confined or settings.EAGLE.pixelrag.scripts_without_sandbox
            if not runs_scripts:
                notes.append(
                    "The page's scripts were not run. To run them without the sandbox, "
                    "set pixelrag.scripts_without_sandbox."
                )
            relay = Relay(markup, session, runs_scripts=runs_scripts)
            page = await _open(browser, relay, url or UPLOAD_URL)
            try:
                await asyncio.wait_for(_settle(page, relay), seconds * LOADING_SHARE)
            except TimeoutError:
                notes.append("The page was still loading when it was drawn.")
            relay.close()
            await page.wait_for_load_state("domcontentloaded")
            drawn = await _markup_of(page.main_frame)
            await _check_that_it_stayed(page, notes)
            tiles = await take_tiles(page, notes, seconds=seconds * TILING_SHARE)
            notes += relay.notes()
            return drawn, tiles
    except TimeoutError:
        raise CaptureFailed(f"Drawing the page took more than {seconds:g} s.") from None
    except Error as error:
        cause = error.message.partition("\n")[0][:200]
        raise CaptureFailed(f"Chromium could not draw the page ({cause}).") from error


@asynccontextmanager
async def _network_for(url: str) -> AsyncIterator[ClientSession | None]:
    if not url:
        yield None
        return
    # A public page's scripts must not read the private networks that the operator allows.
    allowed = []
    try:
        await resolve(str(parse_url(url).raw_host), allowed=())
    except Refused as refusal:
        if refusal.detail["code"] == "url_target_forbidden":
            allowed = settings.EAGLE.ingest.url_prefetch.allowed_networks
    async with guarded_session(allowed) as session:
        yield session


async def _open(browser: Browser, relay: Relay, url: str) -> Page:
    context = await browser.new_context(
        viewport={"width": settings.EAGLE.pixelrag.viewport_width, "height": VIEWPORT_HEIGHT},
        accept_downloads=False,
        service_workers="block",
        reduced_motion="reduce",
    )
    # One limit covers the whole drawing.
    context.set_default_timeout(0)
    await context.add_init_script(_PREPARE)
    await context.route(lambda _: True, relay.answer)
    page = await context.new_page()
    await page.goto(url, wait_until="commit")
    return page


async def _settle(page: Page, relay: Relay) -> None:
    config = settings.EAGLE.pixelrag
    await page.wait_for_load_state("load")
    await relay.quiet(at_least=QUIET_SECONDS)
    # A page may replace the functions that scrolling needs, and is still worth drawing.
    with suppress(Error):
        if relay.runs_scripts:
            await page.evaluate(_SCROLL, config.max_tiles * config.tile_height)
    await relay.quiet(at_least=0)


async def _markup_of(frame: Frame, depth: int = 0) -> str:
    frames = []
    for child in frame.child_frames if depth < MAX_FRAME_DEPTH else ():
        # A frame may be removed at any moment. One that failed to load shows Chromium's own words.
        with suppress(Error):
            element = await child.frame_element()
            if child.url and not child.url.startswith("chrome") and await element.is_visible():
                frames.append([element, await _markup_of(child, depth + 1)])
    options = {"frames": frames, "whole": depth == 0, "limit": MAX_MARKUP_CHARS}
    markup = await frame.evaluate(_SERIALISE, options)
    if not isinstance(markup, str):
        raise CaptureFailed("The page grew too large once its scripts ran.")
    return markup


async def _check_that_it_stayed(page: Page, notes: list[str]) -> None:
    # Going back in history is the one move that cannot be cancelled.
    if not page.url.startswith("http"):
        raise CaptureFailed("The page's scripts left the page.")
    if await page.evaluate("window.eagleTriedToLeave === true"):
        notes.append("The page tried to move to another address, which was not followed.")
