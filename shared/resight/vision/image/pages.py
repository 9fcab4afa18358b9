"""Files that hold one or more pages. An ordinary picture is one page."""

import math
from abc import abstractmethod
from dataclasses import replace

from resight.contract.errors import ResightError
from resight.contract.files import Cursor, Place
from resight.vision.image.picture import Box, Picture, resized
from resight.vision.image.refusals import decoding
from resight.vision.image.source import Batch, Source, split
from resight.vision.image.tiles import tiles

BATCH_PICTURES = 6  # A batch ends with the page that reaches this many ...
MAX_BATCH_PICTURES = 12  # ... or in the middle of a page with many tiles.
SECTION_PAGES = 6
TILE_SIDE = 512  # A tile is drawn at half the working size, and at least at this size.
SHEET_PIXELS = 16_000_000  # Tiles are cut from one drawing of at most this size.


class Pages(Source):
    @abstractmethod
    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        """A page, counted from 0, or a region of it, at most `longest` pixels a side."""

    def numbered(self, cursor: Cursor) -> bool:
        """Whether the file is a document, whose pictures have a page number."""
        return False

    def embedded(self, index: int) -> list[Box]:
        """Where the file itself says that a page has pictures."""
        return []

    def sections(self, most: int) -> list[Cursor]:
        return split(self.contents.pages or 1, SECTION_PAGES, most)

    def render(self, longest: int, place: Place, region: Box | None) -> Picture:
        page, count = 1 if place.page is None else place.page, self.contents.pages or 1
        if not 1 <= page <= count:
            raise ResightError("invalid_request", f"There is no page {page}: the file has {count}.")
        picture = self.draw(page - 1, longest, region)
        return replace(picture, place=Place(page=page)) if self.contents.pages else picture

    def read(self, longest: int, cursor: Cursor) -> Batch:
        assert cursor.end
        index, done, numbered = int(cursor.position), cursor.pictures, self.numbered(cursor)
        pictures: list[Picture] = []
        lost: list[int] = []
        while index < cursor.end and len(pictures) + len(lost) < BATCH_PICTURES:
            try:
                with decoding():
                    found, more = self._page(
                        index, longest, done, MAX_BATCH_PICTURES - len(pictures), numbered
                    )
            except ResightError as error:
                none_is_readable = cursor.last and len(lost) + 1 == cursor.end
                if error.code != "unreadable_image" or none_is_readable:
                    raise
                found, more = [], False
                lost.append(index + 1)
            pictures += (replace(each, place=Place(page=index + 1)) if numbered else each for each in found)
            index, done = (index, done + len(found)) if more else (index + 1, 0)
        following = cursor.model_copy(update={"position": index, "pictures": done})
        progress = (index - cursor.start) / (cursor.end - cursor.start)
        return Batch(pictures, following if index < cursor.end else None, progress, _damage(lost))

    def draw_tiles(self, index: int, longest: int, boxes: list[Box]) -> list[Picture]:
        """Decodes once for all the boxes."""
        left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
        width = max(box[0] + box[2] for box in boxes) - left
        height = max(box[1] + box[3] for box in boxes) - top
        scale = min(longest / min(max(box[2:]) for box in boxes), math.sqrt(SHEET_PIXELS / (width * height)))
        sheet = self.draw(index, math.ceil(max(width, height) * scale), (left, top, width, height))
        return [_cut(sheet, box, longest) for box in boxes]

    def _page(
        self, index: int, longest: int, done: int, most: int, numbered: bool
    ) -> tuple[list[Picture], bool]:
        """Up to `most` of a page's pictures after the first `done`, and whether it has more."""
        page = self.draw(index, longest, None)
        boxes = tiles(page, numbered, self.embedded(index))
        pictures = [] if done else [page]
        if wanted := boxes[max(done - 1, 0) : done - 1 + most]:
            side = min(longest, max(TILE_SIDE, longest // 2))
            pictures += (replace(tile, tile=True) for tile in self.draw_tiles(index, side, wanted))
        return pictures, done + most <= len(boxes)


def _cut(sheet: Picture, box: Box, longest: int) -> Picture:
    down, across = sheet.pixels.shape[0] / sheet.box[3], sheet.pixels.shape[1] / sheet.box[2]
    x, y = box[0] - sheet.box[0], box[1] - sheet.box[1]
    pixels = sheet.pixels[
        int(y * down) : math.ceil((y + box[3]) * down), int(x * across) : math.ceil((x + box[2]) * across)
    ]
    return Picture(resized(pixels.copy(), min(longest, max(pixels.shape[:2]))), sheet.size, box)


def _damage(pages: list[int]) -> str | None:
    if len(pages) > 1:
        return f"Pages {', '.join(map(str, pages))} are damaged, and are not indexed."
    return f"Page {pages[0]} is damaged, and is not indexed." if pages else None
