"""Asking by picture, part and drawing, and looking at a match."""

from io import BytesIO

import numpy as np
from PIL import ExifTags, Image, ImageOps
from playwright.sync_api import expect

from resight.contract.methods import METHODS
from tests.page.browser import choose, drag, send
from tests.page.photos import HOSTILE_ID, encoded, photo


def hits(page):
    return page.get_by_role("list", name="Hits").locator(".name")


def pixels(element):
    return np.asarray(Image.open(BytesIO(element.screenshot())).convert("L"), float)


def test_a_mirrored_and_turned_crop_is_laid_exactly_over_its_original(visit, gallery):
    query = ImageOps.mirror(photo("astronaut").rotate(20, Image.Resampling.BICUBIC).crop((90, 90, 420, 420)))
    page = visit(collection=gallery)
    choose(page, "Choose a picture", {"crop.png": encoded(query, "PNG")})
    expect(hits(page)).to_have_text(["astronaut.jpg"])
    page.get_by_role("button", name="Copy, mirrored").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".outline")).to_have_count(2)
    expect(dialog.get_by_label("Matched points")).to_be_checked()
    assert dialog.locator(".dots").get_attribute("d").count("M") > 20

    dialog.get_by_label("Overlay").check()
    dialog.get_by_label("Difference").check()
    difference = pixels(dialog.locator(".stage"))
    third = len(difference) // 3
    assert difference[third:-third, third:-third].mean() < 8
    assert difference[: third // 4].mean() > 50  # The query does not reach the top.


def test_a_box_is_in_pixels_of_the_upright_original(visit, gallery):
    upright = Image.new("RGB", (2400, 1200))
    upright.paste(photo("astronaut").resize((1200, 1200)), (0, 0))
    upright.paste(photo("camera").resize((1200, 1200)), (1200, 0))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    page = visit(collection=gallery)
    send(page, "drop", "both.jpg", encoded(upright.transpose(Image.Transpose.ROTATE_90), exif=exif))
    expect(hits(page)).to_have_count(2)

    drag(page, page.locator(".stage"), (0.55, 0.05), (1.1, 1.1))
    expect(hits(page)).to_have_text(["camera.jpg"])
    page.locator(".region").focus()
    for _ in range(28):
        page.keyboard.press("ArrowLeft")
    expect(hits(page)).to_have_text(["astronaut.jpg"])
    page.keyboard.press("Escape")
    expect(hits(page)).to_have_count(2)


def test_a_pasted_file_that_the_browser_cannot_show_finds_a_hostile_id(visit, gallery):
    page = visit(collection=gallery)
    send(page, "paste", "<i>scan.tif", encoded(photo("chelsea"), "TIFF"))
    expect(page.get_by_text("This browser cannot show the file")).to_be_visible()
    expect(hits(page)).to_have_text([HOSTILE_ID])
    hits(page).click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Matched points")).to_be_checked()
    expect(dialog.get_by_text("<script>alert(2)</script>")).to_be_visible()
    expect(page.locator("body :is(script, b, i, [onerror])")).to_have_count(0)

    dialog.get_by_role("button", name="More like this").click()
    expect(page.get_by_label("Similar")).to_be_checked()
    expect(hits(page)).to_have_count(4)

    page.get_by_text("Filter and method").click()
    page.get_by_label("Metadata filter").fill("shop = north | east, year >= 2012")
    page.keyboard.press("Enter")
    expect(hits(page)).to_have_text(["rocket.jpg"])


def test_no_match_and_a_refusal_are_explained(visit, gallery):
    page = visit(collection=gallery, refusals=[422])
    expect(page.get_by_label("Words")).to_have_count(0)
    send(page, "drop", "coins.jpg", encoded(photo("coins")))
    page.get_by_role("button", name="Show similar pictures").click()
    expect(hits(page)).to_have_count(5)
    send(page, "drop", "notes.jpg", b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("The file is not a picture")


def test_results_follow_strokes_with_one_search_in_flight(visit, gallery):
    page = visit(collection=gallery)
    flights = []
    page.on("request", lambda request: "/searches" in request.url and flights.append(1))
    page.on("response", lambda response: "/searches" in response.url and flights.append(-1))
    page.get_by_label("Sketch").check()
    pad = page.get_by_label("Drawing pad")
    drag(page, pad, (0.2, 0.2), (0.8, 0.2), (0.7, 0.8), (0.3, 0.8), (0.2, 0.2))
    one_stroke = pad.evaluate("pad => pad.toDataURL()")
    for x in (0.4, 0.5, 0.6):
        drag(page, pad, (x, 0.3), (x, 0.7))
    expect(hits(page)).to_have_count(5)
    assert max(np.cumsum(flights)) == 1

    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_text("Draw what you remember")).to_be_visible()
    for _ in range(4):
        page.get_by_role("button", name="Undo").click()
    assert pad.evaluate("pad => pad.toDataURL()") == one_stroke
    expect(hits(page)).to_have_count(5)


def test_a_phone_draws_by_touch_and_never_scrolls_sideways(visit, gallery):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
    page = visit(collection=gallery, refusals=[404], **phone)
    page.get_by_label("Sketch").tap()
    box = page.get_by_label("Drawing pad").bounding_box()
    device = page.context.new_cdp_session(page)
    for kind, x, y in [("touchStart", 40, 40), ("touchMove", 200, 60), ("touchMove", 120, 220)]:
        device.send(
            "Input.dispatchTouchEvent",
            {"type": kind, "touchPoints": [{"x": box["x"] + x, "y": box["y"] + y}]},
        )
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert pixels(page.get_by_label("Drawing pad"))[135:145, 155:165].min() < 100

    for view, content in {
        "Search": ".card",
        "Library": ".card",
        "Duplicates": ".notice h2",
        "Status": "table",
    }.items():
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("heading", name=view, exact=True)).to_be_attached()
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_the_page_offers_the_methods_of_the_contract(visit, gallery):
    page = visit(collection=gallery)
    for mode in ("match", "similar", "sketch"):
        page.get_by_role("radio", name=mode).check()
        offered = page.locator("details option").evaluate_all("options => options.map((o) => o.value)")
        best, *others = [name for name, method in METHODS.items() if method.mode == mode and name != "text"]
        assert set(offered) - {"", best} == set(others)
