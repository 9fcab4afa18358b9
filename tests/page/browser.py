"""Chromium, and what a user does in it."""

import base64
import shutil

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

SEND_FILE = """([type, name, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
  document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_FLAGS)


def choose(page, button, files):
    """Picks `{name: bytes}` in the file chooser that the button opens."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(
        [{"name": n, "mimeType": "image/jpeg", "buffer": data} for n, data in files.items()]
    )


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
