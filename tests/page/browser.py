"""The browser, and what a user does in it. `RESIGHT_TEST_BROWSER=firefox` chooses the other one."""

import base64
import os
import shutil
import signal
from contextlib import contextmanager
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

IN_FIREFOX = os.environ.get("RESIGHT_TEST_BROWSER") == "firefox"
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # quickest first
NAMES = ["firefox-esr", "firefox"] if IN_FIREFOX else CHROMIUMS
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

SEND_FILE = """([type, name, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  const event = new Event(type, { bubbles: true, cancelable: true });
  event[type === "drop" ? "dataTransfer" : "clipboardData"] = transfer;
  document.body.dispatchEvent(event);
}"""

chromium_only = pytest.mark.skipif(IN_FIREFOX, reason="Firefox's driver cannot do this.")


def launch(playwright):
    if IN_FIREFOX:
        return playwright.firefox.launch(channel="moz-firefox", executable_path=BROWSER)
    return playwright.chromium.launch(executable_path=BROWSER, args=QUIET_FLAGS)


def choose(page, button, files):
    """Picks `{name: bytes}` in the file chooser that the button opens."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(
        [{"name": n, "mimeType": "image/jpeg", "buffer": data} for n, data in files.items()]
    )


def choose_folder(page, button, folder):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(folder)


def send(page, event, name, data):
    """Hands a file over by `drop` or by `paste`."""
    page.get_by_role("navigation").wait_for()
    page.evaluate(SEND_FILE, [event, name, base64.b64encode(data).decode()])


def drag(page, element, *shares):
    """Drags the mouse through points given as shares of the element's width and height."""
    box = element.bounding_box()
    first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def swipe(page, *points):
    """Moves a finger through points of the screen."""
    device = page.context.new_cdp_session(page)
    for i, (x, y) in enumerate(points):
        event = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        device.send("Input.dispatchTouchEvent", event)
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def go_to(page, view):
    page.get_by_role("link", name=view).click()


def confirm(page, label):
    page.get_by_role("dialog").last.get_by_role("button", name=label, exact=True).click()


def type_filter(page, text):
    box = page.get_by_label("Filter", exact=True)
    box.fill(text)
    box.press("Enter")


def names(page):
    """Of the cards, in their order."""
    return page.locator(".card .name")


def expect_hits(page, expected):
    """Waits for the search to end. `expected` is a count, or the names in order."""
    hits = page.locator(".results > :not([aria-busy]) .card .name")
    if isinstance(expected, int):
        expect(hits).to_have_count(expected)
    else:
        expect(hits).to_have_text(expected)


def pixels(element):
    return np.asarray(Image.open(BytesIO(element.screenshot())).convert("L"), float)


@contextmanager
def frozen(stack, *services):
    groups = [stack.pid(service) for service in services]
    try:
        for group in groups:
            os.killpg(group, signal.SIGSTOP)
        yield
    finally:
        for group in groups:
            os.killpg(group, signal.SIGCONT)
