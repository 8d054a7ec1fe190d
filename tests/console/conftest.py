import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.chromium import launch
from tests.service.running import PATIENCE, bearer, served

_PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    """No longer than a module: while Playwright is up, nothing else can run an event loop."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def service(folder):
    """`askalike serve`, with the keys `writer` and `reader`."""
    settings = {"api_key": "writer", "read_key": "reader", "refit_after": 1e6}
    with served("--workers", "1", store=folder, **settings) as program:
        yield program


@pytest.fixture
def api(service, collection_name):
    """The routes of a collection that does not exist yet."""
    url = f"{service.url}/v1/collections/{collection_name}"
    with httpx.Client(base_url=url, headers=bearer("writer"), timeout=PATIENCE) as client:
        yield client


@pytest.fixture
def page(browser, service):
    """A new tab. A script's error, a breach of the policy or a call elsewhere fails the test."""
    faults = []

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(base_url=service.url) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", on_message)
        page.on("request", lambda it: it.url.startswith(service.url) or faults.append(it.url))
        yield page
    assert faults == []


@pytest.fixture
def visit(page, collection_name):
    """Signs in, at a view of the test's collection."""

    def visit(view, key="writer"):
        page.goto(f"/#/{collection_name}/{view}")
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")

    return visit
