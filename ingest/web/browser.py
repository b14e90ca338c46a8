"""Runs a Chromium that has no network of its own, within a limit on memory, and ends it."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from django.conf import settings
from playwright.async_api import Browser, Error, async_playwright

from ingest.web import unprivileged
from ingest.web.errors import CaptureFailed

MEMORY_CHECK_SECONDS = 0.25
START_SECONDS = 60

_ARGUMENTS = (
    # No name resolves, nor any address written as a number. This stops what interception does not
    # see: WebSockets, WebTransport, preconnects, DNS prefetch, and WebRTC over TCP.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC's UDP needs no resolver. The browser and the headless shell spell this differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
)
# The rest of the environment holds the service's keys.
_INHERITED = ("PATH", "HOME", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")
_SCRATCH_FOLDERS = ("TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")


@asynccontextmanager
async def chromium(program: Path, notes: list[str]) -> AsyncIterator[tuple[Browser, bool]]:
    """Give the browser, and whether a page that took it over would be kept from our files."""
    with TemporaryDirectory(prefix="eagle-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch, "home")
        home.mkdir()
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= dict.fromkeys(_SCRATCH_FOLDERS, str(home))
        if is_confined := unprivileged.can_run(program, home):
            program = unprivileged.prepare(program, home, env)
        async with async_playwright() as playwright:
            # The folders are ours, since Playwright may exit before it has removed its own.
            launch = partial(
                playwright.chromium.launch_persistent_context,
                home,
                artifacts_dir=scratch,
                executable_path=program,
                args=_ARGUMENTS,
                env={**env},
                timeout=START_SECONDS * 1000,
            )
            try:
                profile = await launch(chromium_sandbox=True)
                is_confined = True
            except Error as error:
                if "sandboxing failed" not in error.message:
                    raise
                profile = await launch(chromium_sandbox=False)
                notes.append("Chromium ran without its sandbox, which cannot start here.")
            browser = profile.browser
            assert browser is not None
            process = await _main_process(browser)
            watch = asyncio.create_task(_kill_when_too_large(process))
            try:
                yield browser, is_confined
            except Error as error:
                if watch.done():
                    raise CaptureFailed(watch.result()) from error
                raise
            finally:
                watch.cancel()
                # Asked to close, a browser that hangs would keep us waiting.
                _kill(process)


async def _main_process(browser: Browser) -> psutil.Process:
    session = await browser.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    pid = next(process["id"] for process in processes if process["type"] == "browser")
    # In a PID namespace, as under Flatpak, its number would be another process's here.
    for child in psutil.Process().children(recursive=True):
        if child.pid == pid:
            return child
    raise CaptureFailed("Chromium runs where it cannot be stopped. Set pixelrag.chromium_path.")


async def _kill_when_too_large(process: psutil.Process) -> str:
    limit = settings.EAGLE.pixelrag.render_memory_bytes
    while sum(map(_private_bytes, _family(process))) <= limit:
        await asyncio.sleep(MEMORY_CHECK_SECONDS)
    _kill(process)
    return f"Drawing the page took more than {limit / 2**20:,.0f} MiB of memory."


def _private_bytes(process: psutil.Process) -> int:
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    # Only Linux says how much is shared, which would otherwise count once for each process.
    return int(memory.rss - getattr(memory, "shared", 0))


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _kill(process: psutil.Process) -> None:
    """Playwright gives the browser a process group, which holds even a child that is just born."""
    with suppress(ProcessLookupError):
        if process.is_running():
            os.killpg(os.getpgid(process.pid), signal.SIGKILL)
