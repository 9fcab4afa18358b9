"""Real Chromium on the real stack. Any console error or policy violation fails the test."""

import re
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from resight.client import Upload
from tests.page.browser import CHROMIUM, launch
from tests.page.photos import GALLERY, HOSTILE_ID, HOSTILE_METADATA, encoded, photo

PATIENCE = 60_000
REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', (e) => console.error(e.violatedDirective))"


# Not for the session: while Playwright is open, no other test can run an event loop.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("The page's tests need `chromium` on PATH.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser, stack, new_collection):
    """Opens a page in a fresh profile. `refusals` are the HTTP error statuses that the test expects.

    It takes `new_collection` so that pages close before the collections that they show are deleted.
    """
    contexts, faults = [], []

    def open_page(path="/", *, collection=None, key=stack.key, refusals=(), **options):
        def on_console(message):
            status = re.search(r"responded with a status of (\d+)", message.text)
            if message.type == "error" and not (status and int(status[1]) in refusals):
                faults.append(f"{message.text} at {message.location['url']}")

        def on_request(request):
            if not request.url.removeprefix("blob:").startswith((stack.url, "data:")):
                faults.append(f"Asked elsewhere: {request.url}")

        stored = {"resight.token": key, "resight.collection": collection and collection.name}
        items = [{"name": name, "value": value} for name, value in stored.items() if value]
        state = {"cookies": [], "origins": [{"origin": stack.url, "localStorage": items}]}
        contexts.append(browser.new_context(base_url=stack.url, storage_state=state, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def gallery(client):
    """A few photos with the default model, which no test changes. The cat has a hostile id and metadata."""
    collection = client.collection(f"page-{uuid.uuid4().hex[:12]}")
    uploads = [
        Upload(encoded(photo(name)), id=f"photos/{name}.jpg", metadata={"shop": shop, "year": year})
        for name, (shop, year) in GALLERY.items()
    ]
    assert not collection.add(
        [*uploads, Upload(encoded(photo("chelsea")), id=HOSTILE_ID, metadata=HOSTILE_METADATA)]
    ).failed
    yield collection
    collection.drop()
