"""A real browser on a real installation."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require

# The limit only ends a test that would hang.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


# Not for the session: Playwright runs an event loop, under which Django refuses to query.
@pytest.fixture(scope="module")
def browser():
    require(program := shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def console(browser):
    """Logs in to a stack. A script error, or a request to anywhere else, fails the test."""

    @contextmanager
    def console(stack, *, tolerate=None):
        faults = []

        def on_message(message):
            if message.type == "error" and not (tolerate and tolerate.search(message.text)):
                faults.append(message.text)

        def on_request(request):
            if not request.url.startswith((stack.url, "data:")):
                faults.append(request.url)

        with browser.new_context(base_url=stack.url) as context:
            context.set_default_timeout(PATIENCE_MS)
            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("console", on_message)
            page.on("request", on_request)
            page.goto("/admin/")
            page.get_by_label("Username").fill("admin")
            page.locator("[name=password]").fill(stack.password)
            page.get_by_role("button", name="Log in").click()
            page.wait_for_url("/admin/")
            yield page
        assert faults == []

    return console
