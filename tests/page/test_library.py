"""Adding, browsing, editing and removing; duplicates; collections."""

import os
import re
import signal

from playwright.sync_api import expect

from resight.client import Upload
from tests.page.browser import choose, send
from tests.page.photos import HOSTILE_ID, HOSTILE_METADATA, blotches, encoded, photo


def names(page):
    return page.locator(".card .name")


def ids(collection):
    return [image.id for image in collection.images()]


def confirm(page, label):
    dialog = page.get_by_role("dialog").last
    expect(dialog).to_contain_text("Your files stay where they are.")
    dialog.get_by_role("button", name=label, exact=True).click()


def test_a_folder_is_added_with_the_reason_for_each_refusal(visit, collection, tmp_path):
    folder = tmp_path / "Été 2024"
    (folder / "day one").mkdir(parents=True)
    (folder / "day one" / "a.jpg").write_bytes(encoded(blotches(1)))
    (folder / "b.png").write_bytes(encoded(blotches(2), "PNG"))
    (folder / "broken.jpg").write_text("no picture")
    (folder / "film.mp4").write_text("not sent")
    page = visit("/#/library", collection=collection)
    expect(page.get_by_text("Add your first pictures")).to_be_visible()

    def pick():
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Add a folder").click()
        chooser.value.set_files(folder)

    def drop():
        device = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            device.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})

    for add, fate in ((pick, "2 added"), (drop, "2 here already")):
        add()
        upload = page.get_by_role("region", name="Upload")
        expect(upload).to_contain_text(f"{fate} · 1 refused · 1 skipped")
        expect(upload.get_by_role("listitem")).to_have_text(re.compile("broken.jpg.*not a picture"))
        upload.get_by_role("button", name="Dismiss").click()
    assert ids(collection) == ["Été 2024/b.png", "Été 2024/day one/a.jpg"]
    expect(page.locator(".card img")).to_have_count(2)


def test_another_file_of_the_same_name_replaces_nothing(visit, collection):
    first, second = (encoded(blotches(seed), "BMP") for seed in (1, 2))  # Of one size, too.
    page = visit("/#/library", collection=collection)
    choose(page, "Add files", {"scan.bmp": first})
    expect(names(page)).to_have_text(["scan.bmp"])
    send(page, "drop", "scan.bmp", second)
    expect(names(page)).to_have_text(["scan (2).bmp", "scan.bmp"])
    assert collection.original("scan.bmp") == first


def test_the_library_and_the_results_come_in_pages(visit, collection):
    collection.add([Upload(encoded(blotches(n)), id=f"{n:02}", metadata={"n": n}) for n in range(64)])
    page = visit("/#/library", collection=collection)
    expect(names(page)).to_have_count(60)
    expect(page.locator(".card img").first).to_be_visible()
    expect(page.locator(".card").last.locator("img")).to_have_count(0)
    page.get_by_role("button", name="Show more").click()
    expect(names(page)).to_have_text([f"{n:02}" for n in range(64)])

    page.get_by_label("Id starts with").fill("1")
    page.get_by_label("Metadata filter").fill("n > 15, n != 17")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["16", "18", "19"])
    page.get_by_label("Select 16").check()
    page.get_by_role("button", name="All shown").click()
    page.get_by_role("button", name="Remove from index").click()
    confirm(page, "Remove")
    expect(page.get_by_text("No picture fits")).to_be_visible()
    assert collection.info().images == 61

    page.get_by_role("link", name="Search").click()
    page.get_by_label("Sketch").check()
    choose(page, "Open a drawing", {"horse.png": encoded(photo("horse"), "PNG")})
    for shown in (24, 48):
        expect(names(page)).to_have_count(shown)
        page.get_by_role("button", name="Show more").click()
    expect(names(page)).to_have_count(61)
    expect(page.get_by_role("button", name="Show more")).to_have_count(0)


def test_hostile_metadata_is_edited_and_its_picture_removed_by_keyboard(visit, collection):
    data = encoded(blotches(1))
    collection.add(
        [Upload(data, id="0"), Upload(data, id=HOSTILE_ID, metadata=HOSTILE_METADATA | {"old": 1})]
    )
    page = visit("/#/library", collection=collection)
    page.locator(".card .open").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Download").press("Enter")
    assert download.value.path().read_bytes() == data

    dialog.get_by_role("button", name="Edit").press("Enter")
    editor = dialog.get_by_label("Metadata as JSON")
    edited = editor.input_value().replace('"old": 1', '"new": "<u>x</u>"')
    editor.fill("{oops")
    dialog.get_by_role("button", name="Save").press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("This is not JSON")
    editor.fill(edited)
    dialog.get_by_role("button", name="Save").press("Enter")
    expect(dialog.locator("dd", has_text="<u>x</u>")).to_be_visible()
    expect(dialog.locator("dd", has_text=str(HOSTILE_METADATA["big"]))).to_be_visible()
    assert collection.get(HOSTILE_ID).metadata == HOSTILE_METADATA | {"new": "<u>x</u>"}

    dialog.get_by_role("button", name="Remove from index").press("Enter")
    confirm(page, "Remove")
    expect(names(page)).to_have_text(["0"])
    expect(dialog).to_have_count(0)


def test_duplicates_are_found_reviewed_and_removed(visit, collection):
    coffee = photo("coffee")
    files = {
        "large": coffee,
        "small": coffee.resize((420, 280)),
        "smaller": coffee.resize((360, 240)),
        "other": photo("rocket"),
    }
    collection.add([Upload(encoded(image), id=id) for id, image in files.items()])
    page = visit("/#/duplicates", collection=collection, refusals=[404])
    expect(page.get_by_text("Not examined yet")).to_be_visible()
    page.get_by_role("button", name="Find duplicates").click()
    expect(page.locator(".card", has_text="Suggested keeper")).to_contain_text("large600 × 400")  # noqa: RUF001
    expect(names(page)).to_have_count(3)

    page.get_by_label("Remove large").check()
    expect(page.get_by_role("button", name="Remove 3 from index")).to_be_disabled()
    page.get_by_label("Remove small", exact=True).uncheck()
    page.get_by_role("button", name="Remove 2 from index").click()
    confirm(page, "Remove")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    assert ids(collection) == ["other", "small"]


def test_a_run_is_picked_up_after_a_reload_and_cancelled(visit, stack, collection):
    collection.add(encoded(blotches(1)))
    page = visit("/#/duplicates", collection=collection, refusals=[404])
    expect(page.get_by_text("Not examined yet")).to_be_visible()
    os.killpg(stack.pid("ranking"), signal.SIGSTOP)
    try:
        page.get_by_role("button", name="Find duplicates").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.reload()
        with page.expect_response("**/cancel"):
            page.get_by_role("button", name="Cancel").click()
    finally:
        os.killpg(stack.pid("ranking"), signal.SIGCONT)
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect(page.get_by_role("button", name="Find duplicates")).to_be_enabled()


def test_a_collection_is_made_watched_and_deleted(visit, client, new_collection):
    collection = new_collection()
    page = visit()
    page.get_by_role("button", name="New collection").click()
    page.get_by_label("Name").fill(collection.name)
    page.get_by_label("Model").select_option("none")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_label("Collection", exact=True)).to_have_value(collection.name)
    assert collection.info().settings.model == "none"

    page.get_by_role("link", name="Status").click()
    for service in ("extraction", "indexing", "ranking"):
        expect(page.get_by_role("region", name=service)).to_contain_text(re.compile(r"\d+ worker"))
    collection.add(encoded(blotches(1)))
    expect(page.get_by_role("row", name=f"add {collection.name} succeeded")).to_be_visible()
    page.get_by_role("button", name=f"Delete {collection.name}").click()
    confirm(page, "Delete")
    expect(page.get_by_label("Collection", exact=True)).not_to_have_value(collection.name)
    assert collection.name not in [each.name for each in client.collections()]
