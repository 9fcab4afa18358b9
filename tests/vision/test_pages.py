"""Pages, and the tiles of pages and strips."""

import re
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from resight.contract.errors import ResightError
from resight.contract.files import Place
from resight.contract.status import Limits
from resight.vision.image.reader import Reader
from resight.vision.image.tiles import MAX_STRIP_TILES, along_strip
from tests import documents
from tests.samples import photo
from tests.synthetic import encoded, scene
from tests.vision.reading import difference, opened, read_all, refusal

SHEETS = [scene(seed, (160, 120)) for seed in range(20)]


def tiles_of(file):
    return [picture for picture in read_all(file).pictures if picture.tile]


def is_near(box, expected, pixels=16):
    return np.abs(np.subtract(box, expected)).max() <= pixels


@pytest.mark.parametrize("sections", [1, 3])
@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_every_page_is_read_once(format, sections):
    read = read_all(documents.bound(SHEETS, format), sections, longest=160)
    assert (read.contents.pages, read.contents.size, read.damage) == (20, (160, 120), "")
    assert [picture.place for picture in read.pictures] == [Place(page=page) for page in range(1, 21)]
    assert max(map(difference, (picture.pixels for picture in read.pictures), SHEETS, strict=True)) < 12
    assert read.batches >= 3


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_a_page_or_a_region_of_it_is_rendered(format):
    with opened(documents.bound(SHEETS[:8], format)) as reader:
        part = reader.render(80, Place(page=7), (40, 20, 80, 60))
        assert difference(part.pixels, SHEETS[6].crop((40, 20, 120, 80))) < 14
        with pytest.raises(ResightError, match="no page 9"):
            reader.render(80, Place(page=9))


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_too_many_pages_are_refused_by_the_limits_name(format):
    error = refusal(documents.bound(SHEETS[:4], format), max_pages=3)
    assert error.code == "too_large" and "max_pages" in error.message


def test_a_pdf_with_a_password_is_refused_by_that_cause():
    key = b"<" + b"ab" * 32 + b">"
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O %s /U %s >> /Root" % (key, key)
    assert "password" in refusal(documents.bound(SHEETS[:1], "PDF").replace(b"/Root", lock)).message


def test_a_damaged_page_is_named_and_the_others_are_read():
    file = documents.bound(SHEETS[:3], "PDF")
    second = re.search(rb"/Kids \[ \d+ 0 R (\d+) 0 R", file)
    read = read_all(file[: second.start(1)] + b"0" * len(second[1]) + file[second.end(1) :])
    assert [picture.place.page for picture in read.pictures] == [1, 3]
    assert "Page 2 " in read.damage


def test_a_tiff_that_breaks_off_says_where():
    file = documents.bound(SHEETS[:10], "TIFF", compression=None)
    read = read_all(file[: len(file) * 55 // 100])
    assert [picture.place.page for picture in read.pictures] == [1, 2, 3, 4, 5]
    assert "Page 6 " in read.damage and "after page 6" in read.damage


def test_the_levels_of_a_pyramid_are_not_pages():
    file = BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        for step in (1, 2, 4):
            tiff.write(np.asarray(SHEETS[0])[::step, ::step], subfiletype=int(step > 1))
    read = read_all(file.getvalue())
    assert (read.contents.pages, [picture.place for picture in read.pictures]) == (None, [Place()])


def test_a_late_batch_of_a_tiff_does_not_walk_its_pages_again():
    class Counted(BytesIO):
        seeks = 0

        def seek(self, *arguments):
            self.seeks += 1
            return super().seek(*arguments)

    data = documents.bound([Image.new("L", (8, 8))] * 600, "TIFF")
    with opened(data) as reader:
        cursor = reader.sections(4)[3]
    with Reader(file := Counted(data), Limits()) as reader:
        assert reader.read(8, cursor).pictures[0].place.page == 451
    assert file.seeks < 300


def test_an_error_of_the_file_itself_is_not_called_damage():
    class Failing(BytesIO):
        def read(self, size=-1):
            if self.tell() > 2000:
                raise ResightError("store_unavailable", "The store is down.")
            return super().read(size)

    with pytest.raises(ResightError, match="store is down"):
        Reader(Failing(encoded(scene(1), "BMP")), Limits()).read(100)


@pytest.mark.parametrize("format", ["PDF", "TIFF", "JPEG", "PNG"])
def test_an_illustration_of_a_scanned_page_is_a_tile(format):
    sheet, box = documents.page(1, photo("chelsea"))
    (tile,) = tiles_of(
        encoded(
            documents.scanned(sheet, 1),
            format,
            **{"PDF": {"resolution": 150}, "TIFF": {"compression": "jpeg"}, "PNG": {"compress_level": 1}}.get(
                format, {}
            ),
        )
    )
    assert is_near(tile.box, box) and max(tile.pixels.shape) >= box[2]


def test_a_line_drawing_is_one_tile():
    drawing = Image.new("RGB", (248, 200), "white")
    pen = ImageDraw.Draw(drawing)
    pen.ellipse((0, 0, 120, 199), outline="black", width=2)
    pen.polygon((128, 199, 247, 199, 190, 0), outline="black", width=2)
    sheet, box = documents.page(2, drawing)
    (tile,) = tiles_of(encoded(sheet))
    assert is_near(tile.box, box)


def test_each_picture_of_a_contact_sheet_is_a_tile():
    sheet = Image.new("RGB", (1000, 700), "white")
    boxes = [(20 + 160 * column, 20 + 130 * row, 150, 120) for row in range(5) for column in range(6)]
    for box in boxes:
        sheet.paste(photo("coffee").resize(box[2:]).point(lambda level: level * 0.8), box[:2])
    read = read_all(encoded(sheet))
    assert read.batches > 1 and not read.pictures[0].tile
    assert [sum(is_near(tile.box, box, 4) for tile in read.pictures[1:]) for box in boxes] == [1] * 30


@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket", "camera", "horse", "hubble_deep_field"])
def test_a_photo_stays_one_picture_however_large(name):
    picture = photo(name).convert("RGB")
    assert not tiles_of(encoded(picture.resize((3000, 3000 * picture.height // picture.width))))


def test_objects_on_white_and_plain_text_stay_one_picture():
    products = Image.new("RGB", (1200, 900), "white")
    for left in (150, 700):
        ImageDraw.Draw(products).ellipse((left, 300, left + 350, 600), "brown")
    assert not tiles_of(encoded(products))
    assert not tiles_of(encoded(documents.scanned(documents.page(3)[0], 3)))


def test_a_receipt_is_a_page_and_a_panorama_of_its_shape_is_a_strip():
    receipt = documents.scanned(documents.page(3)[0].crop((0, 0, 560, 1754)), 3)
    assert not tiles_of(encoded(receipt))
    assert len(tiles_of(encoded(scene(1, receipt.size)))) == 3


def test_the_tiles_of_a_strip_have_its_full_detail():
    sheet = documents.strip(SHEETS[:16])
    whole, *tiles = read_all(encoded(sheet, "PNG", compress_level=1)).pictures
    assert whole.box == (0, 0, 500, 8000) and [tile.box for tile in tiles] == along_strip(sheet.size)
    for tile in tiles:
        x, y, width, height = tile.box
        assert tile.pixels.shape[0] == 512
        assert (
            difference(
                tile.pixels, sheet.crop((x, y, x + width, y + height)).resize(tile.pixels.shape[1::-1])
            )
            < 4
        )


@settings(derandomize=True, deadline=None)
@given(st.integers(32, 5000), st.floats(2.6, 190), st.booleans())
def test_tiles_cover_any_strip_and_overlap(width, aspect, upright):
    length = max(1000, round(width * aspect))
    boxes = along_strip((width, length) if upright else (length, width))
    spans = [(y, y + down) if upright else (x, x + across) for x, y, across, down in boxes]
    assert (spans[0][0], spans[-1][1]) == (0, length) and len(spans) <= MAX_STRIP_TILES
    assert all(end - start >= width / 2 - 1 for (_, end), (start, _) in pairwise(spans))
