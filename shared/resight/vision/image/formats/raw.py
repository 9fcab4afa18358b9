"""Camera raw: the camera's own preview if it is large enough, or else a quick development by LibRaw."""

import math
import re
from io import BytesIO
from typing import IO

import rawpy
from PIL import Image
from tifffile import PHOTOMETRIC, TiffPage

from resight.contract.files import Contents
from resight.contract.status import Limits
from resight.vision.image import facts
from resight.vision.image.formats.bitmap import open_header
from resight.vision.image.pages import Pages
from resight.vision.image.picture import Box, Picture
from resight.vision.image.refusals import check_size, unreadable
from resight.vision.image.source import whole
from resight.vision.image.view import Viewport, upright

# Raw files that are no plain TIFF: Canon's three, Olympus, Panasonic, Fujifilm, Minolta and Phase One.
SIGNATURE = r"II\*\x00.{4}(CR|IIII)|.{4}ftypcrx |.{6}HEAPCCDR|IIR[OS]|MMOR|IIU\x00|FUJIFILMCCD|\x00MRM"
VENDOR_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)
ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # in EXIF's numbers, for each of LibRaw's flips
SHAPE_TOLERANCE = 0.02  # A preview of another shape was cropped by the camera.
LEAST_PREVIEW = 0.75  # of the resolution asked for


def may_be_raw(first: TiffPage) -> bool:
    """Most raw formats are a TIFF whose first picture is a thumbnail, with the sensor's data below it."""
    is_mosaic = first.photometric == PHOTOMETRIC.CFA or first.compression in VENDOR_COMPRESSIONS
    return "DNGVersion" in first.tags or is_mosaic or ("Make" in first.tags and "SubIFDs" in first.tags)


class Raw(Pages):
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._data, self._limits = whole(file, limits), limits
        self._raw = rawpy.RawPy()
        self._raw.open_buffer(BytesIO(self._data))
        self._preview = self._read_preview()
        sizes = self._raw.sizes
        aspect = sizes.pixel_aspect
        self._stored = round(sizes.width * max(aspect, 1)), round(sizes.height / min(aspect, 1))
        self._orientation = ORIENTATIONS[sizes.flip & 7]
        check_size(self._stored, limits)

    def inspect(self) -> Contents:
        found = facts.from_exif("raw", *self._tags())
        # Old formats have their date elsewhere. LibRaw gives 1970 where there is none.
        if not found.taken and (taken := self._raw.other.timestamp) and taken.year > 1970:
            found.taken = taken.isoformat()
        return Contents(size=upright(self._stored, self._orientation), facts=found)

    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        view = Viewport(self._stored, self._orientation, longest, region)
        if self._preview:
            preview = open_header(BytesIO(self._preview), self._limits)
            across, down = preview.width / self._stored[0], preview.height / self._stored[1]
            if abs(across / down - 1) < SHAPE_TOLERANCE and across >= LEAST_PREVIEW * view.scale:
                preview.draft(
                    None, (math.ceil(self._stored[0] * view.scale), math.ceil(self._stored[1] * view.scale))
                )
                return view.picture(preview, preview.info.get("icc_profile"))
        try:
            pixels = self._raw.postprocess(half_size=view.scale <= 0.5, use_camera_wb=True, user_flip=0)
        except rawpy.LibRawFileUnsupportedError as error:
            if not self._preview:
                raise unreadable(
                    "This camera's raw format is not supported. Send a DNG or a JPEG."
                ) from error
            return view.picture(open_header(BytesIO(self._preview), self._limits))
        return view.picture(Image.fromarray(pixels))

    def close(self) -> None:
        self._raw.close()

    def _read_preview(self) -> bytes | None:
        """The largest JPEG in the file."""
        try:
            thumbnail = self._raw.extract_thumb()
        except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
            return None
        return bytes(thumbnail.data) if thumbnail.format == rawpy.ThumbFormat.JPEG else None

    def _tags(self) -> tuple[facts.Tags, facts.Tags]:
        data, preview = self._data, self._preview
        if data[4:8] == b"ftyp":  # Canon's CR3 has each EXIF directory in a box of its own.
            camera, exposure, location = (_directory(data, box) for box in (b"CMT1", b"CMT2", b"CMT4"))
            return {**camera, **exposure}, location
        if data[:2] in (b"II", b"MM"):  # Olympus and Panasonic change only TIFF's magic number.
            header = b"II*\0" if data[:2] == b"II" else b"MM\0*"
            return facts.exif_tags(lambda: facts.parse_exif(header + data[4:]))
        return facts.exif_tags(lambda: open_header(BytesIO(preview or b""), self._limits).getexif())


def _directory(data: bytes, box: bytes) -> facts.Tags:
    found = re.search(box + rb"II\*\0", data)
    return dict(facts.parse_exif(data[found.start() + 4 : found.start() + 65_536])) if found else {}
