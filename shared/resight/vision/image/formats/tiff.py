"""TIFF of any layout and depth. tifffile gives the samples, and the tags say what they mean."""

import logging
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import IO, Any

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffFileError, TiffPage

from resight.contract.files import Contents, Cursor
from resight.contract.status import Limits
from resight.vision.image import facts
from resight.vision.image.colour import Samples, from_samples, levelled
from resight.vision.image.formats import large
from resight.vision.image.formats.bitmap import open_header
from resight.vision.image.pages import Pages
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.refusals import check_size, too_large
from resight.vision.image.source import Batch
from resight.vision.image.view import Viewport, upright

COLOURS: dict[int, int] = {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4}  # or else 1
LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB)
FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)
# What libvips decodes: none, the three fax codes, LZW, JPEG, the two numbers of Deflate, PackBits and WebP.
STREAMED = (1, 2, 3, 4, 5, 7, 8, 32946, 32773, 50001)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It logs each oddity that it forgives.


class Tiff(Pages):
    """Pages form a chain through the file. Cursors keep their place in it, so that it is walked once."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._file, self._limits = file, limits
        # With these flags off, tifffile opens no companion files and reads only the first page.
        self._tiff = TiffFile(
            file, _multifile=False, is_ome=False, is_lsm=False, is_ndpi=False, is_scanimage=False
        )
        self.first: TiffPage = self._tiff.pages.first
        self._offsets = {0: self.first.offset}
        self._decoded: tuple[int, Image.Image] | None = None

    def inspect(self) -> Contents:
        count, page = len(self._chain), self._page_at(self._chain[0])
        self._offsets = dict(enumerate(self._chain))
        size = upright(_size(page), _orientation(page))
        found = facts.from_exif("tiff", *_tags(self.first), self.first.tags.valueof("XMP"))
        return Contents(size=size, facts=found, pages=count if count > 1 else None, frames=count)

    def numbered(self, cursor: Cursor) -> bool:
        return cursor.end != 1

    def sections(self, most: int) -> list[Cursor]:
        return [self._with_offset(cursor) for cursor in super().sections(most)]

    def read(self, longest: int, cursor: Cursor) -> Batch:
        assert cursor.offset and cursor.end
        self._offsets[int(cursor.position)] = cursor.offset
        batch = super().read(longest, cursor)
        if batch.cursor:
            return replace(batch, cursor=self._with_offset(batch.cursor))
        if cursor.last and self._is_cut_after(self._offset(int(cursor.end) - 1)):
            cut = f"The file breaks off after page {int(cursor.end)}. Any later pages are not indexed."
            return replace(batch, damage=f"{batch.damage} {cut}" if batch.damage else cut)
        return batch

    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        page = self._page_at(self._offset(index))
        stored = _size(page)
        check_size(stored, self._limits)
        view, profile = Viewport(stored, _orientation(page), longest, region), page.iccprofile
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
        if page.compression != COMPRESSION.NONE and end > self._tiff.filehandle.size:
            raise TiffFileError("the pixels end early")
        if page.nbytes > large.LARGE_BYTES and _can_stream(page):
            return large.draw_in_strips(
                self._file, "TIFF", view, profile, self._number_of(page), not _has_alpha(page)
            )
        if _needs_libtiff(page):
            image = open_header(self._file, self._limits)
            image.seek(self._number_of(page))
            return Viewport(view.size, 1, longest, region).picture(image, profile)  # Pillow turns it upright.
        if not self._decoded or self._decoded[0] != index:
            if max(page.nbytes, math.prod(page.chunks)) > 4 * self._limits.max_image_pixels:
                raise too_large(self._limits, "max_image_pixels", "pixels, counting each four bytes as one")
            self._decoded = None  # Frees the last page first.
            self._decoded = index, _image(page)
        return view.picture(self._decoded[1], profile)

    @cached_property
    def _chain(self) -> list[int]:
        """The offset of each page that can be reached."""
        offsets: list[int] = []
        with suppress(TiffFileError, struct.error):
            for offset in filter(self._is_page, self._directories(self.first.offset)):
                if len(offsets) == self._limits.max_pages:
                    raise too_large(self._limits, "max_pages", "pages")
                offsets.append(offset)
        return offsets or [self.first.offset]

    def _directories(self, offset: int) -> Iterator[int]:
        """The offsets of a directory and those after it."""
        layout, file, seen = self._tiff.tiff, self._tiff.filehandle, set()
        while offset and offset not in seen:
            seen.add(offset)
            yield offset
            file.seek(offset)
            (tags,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
            file.seek(offset + layout.tagnosize + tags * layout.tagsize)
            (offset,) = struct.unpack(layout.offsetformat, file.read(layout.offsetsize))

    def _page_at(self, offset: int) -> TiffPage:
        self._tiff.filehandle.seek(offset)
        return self.first if offset == self.first.offset else TiffPage(self._tiff, index=1)

    def _is_page(self, offset: int) -> bool:
        """Thumbnails, masks and the levels of a pyramid are in the chain too."""
        page = self._page_at(offset)
        if not page.imagewidth:
            raise TiffFileError("a directory holds no picture")
        return not (page.is_reduced or page.is_mask)

    def _offset(self, index: int) -> int:
        if index not in self._offsets:
            later = self._directories(self._offset(index - 1))
            next(later)
            self._offsets[index] = next(filter(self._is_page, later))
        return self._offsets[index]

    def _with_offset(self, cursor: Cursor) -> Cursor:
        return cursor.model_copy(update={"offset": self._offset(int(cursor.position))})

    def _number_of(self, page: TiffPage) -> int:
        directories = enumerate(self._directories(self.first.offset))
        return next(number for number, offset in directories if offset == page.offset)

    def _is_cut_after(self, offset: int) -> bool:
        try:
            for later in self._directories(offset):
                self._is_page(later)
        except TiffFileError, struct.error:
            return True
        return False


def _tags(page: TiffPage) -> tuple[facts.Tags, facts.Tags]:
    """As `facts.exif_tags`, which cannot read every kind of TIFF."""
    exif, gps = (
        found if isinstance(found := page.tags.valueof(name), dict) else {} for name in ("ExifTag", "GPSTag")
    )
    tags: facts.Tags = {code: exif.get(code.name) or page.tags.valueof(code) for code in facts.CODES}
    location: dict[int, Any] = {
        code: gps.get(code.name) for code in (GPS.GPSLatitudeRef, GPS.GPSLongitudeRef)
    }
    for code in (GPS.GPSLatitude, GPS.GPSLongitude):
        with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
            location[code] = [
                top / bottom for top, bottom in zip(gps[code.name][::2], gps[code.name][1::2], strict=True)
            ]
    return tags, location


def _size(page: TiffPage) -> Size:
    """With square pixels. A fax has half as many rows an inch as columns."""
    across, down = page.resolution
    is_fax = page.compression in FAX and down > 0 and 1.5 < across / down < 2.5
    return page.imagewidth, round(page.imagelength * across / down) if is_fax else page.imagelength


def _orientation(page: TiffPage) -> int:
    return facts.orientation_of({Base.Orientation: page.tags.valueof(Base.Orientation)})


def _needs_libtiff(page: TiffPage) -> bool:
    """tifffile leaves these in their own colour space."""
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG
    return is_ycbcr or page.compression == COMPRESSION.OJPEG or page.photometric in LAB


def _colours(page: TiffPage) -> int:
    return COLOURS.get(page.photometric, 1)


def _has_alpha(page: TiffPage) -> bool:
    """A further channel is alpha, unless the file says that it is not."""
    return page.samplesperpixel > _colours(page) and page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)


def _can_stream(page: TiffPage) -> bool:
    has_plain_samples = page.bitspersample in (1, 2, 4, 8, 16, 32) and page.photometric not in LAB
    has_tiled_planes = page.is_tiled and page.shaped[0] > 1
    extra = page.samplesperpixel - _colours(page)
    is_plain = has_plain_samples and not has_tiled_planes and extra <= 1
    return page.compression in STREAMED and is_plain and _size(page)[1] == page.imagelength


def _image(page: TiffPage) -> Image.Image:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, rows, columns, channels)
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return Image.fromarray(levelled(page.colormap.T)[samples[..., 0].astype(np.uint16)])
    count = min(_colours(page), samples.shape[2])
    colours = _eight_bit(samples[..., :count], page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        np.invert(colours, out=colours)
    if _has_alpha(page):
        alpha = _eight_bit(samples[..., count : count + 1], page.bitspersample)
        if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
            colours = (colours.astype(np.uint16) * 255 // np.maximum(alpha, 1)).clip(0, 255).astype(np.uint8)
        colours = np.concatenate([colours, alpha], axis=2)
    return from_samples(colours, inks=count == 4)


def _eight_bit(samples: Samples, bits: int) -> Samples:
    if samples.dtype.itemsize == 1 and samples.dtype.kind != "i":
        white = 2**bits - 1 if isinstance(bits, int) else 255  # RGB565 has bits for each channel.
        return samples if white == 255 else samples.view(np.uint8) * np.uint8(255 // white)
    return levelled(samples, white=2**bits - 1 if bits % 8 else None)
